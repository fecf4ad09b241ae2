//! Surfaces made by turning a profile about the y axis.

use std::f64::consts::FRAC_PI_2;

use glam::{DVec2, Vec2, Vec2Swizzles, Vec3};

use crate::geometry::Mesh;

/// A straight wall with no more sides than this is meant as a prism or pyramid, and keeps its edges.
const MOST_FACETS: u32 = 6;

/// A point of a profile: x is the distance from the axis.
#[derive(Clone, Copy)]
pub(super) struct Ring {
    pub point: DVec2,
    pub normal: DVec2,
    /// The texture's row.
    pub v: f64,
}

/// The cosine and sine of `step / steps` of a turn. Exact at the quarters, so that seams close and a unit
/// solid reaches exactly to 1.
pub(super) fn on_circle(step: u32, steps: u32) -> DVec2 {
    let (quarter, rest) = (4 * step / steps, 4 * step % steps);
    let (sin, cos) = libm::sincos(FRAC_PI_2 * f64::from(rest) / f64::from(steps));
    (0..quarter % 4).fold(DVec2::new(cos, sin), |point, _| point.perp())
}

/// A point of a circle that is followed from its top, outwards and down.
pub(super) fn from_top(step: u32, steps: u32) -> DVec2 {
    on_circle(step, steps).yx()
}

/// Triangulates a convex polygon by halving it again and again, which avoids the long slivers of a fan.
pub(super) fn fill_convex(first: u32, last: u32, triangles: &mut Vec<[u32; 3]>) {
    if last - first >= 2 {
        let middle = first.midpoint(last);
        triangles.push([first, middle, last]);
        fill_convex(first, middle, triangles);
        fill_convex(middle, last, triangles);
    }
}

#[derive(Default)]
pub(super) struct Lathe {
    segments: u32,
    /// The outward direction, as (x, z), at every half segment. It starts at the back, which puts the
    /// middle of a texture at the front.
    outward: Vec<DVec2>,
    positions: Vec<Vec3>,
    normals: Vec<Vec3>,
    uvs: Vec<Vec2>,
    triangles: Vec<[u32; 3]>,
}

impl Lathe {
    pub fn new(segments: u32) -> Lathe {
        let outward = (0..=2 * segments).map(|half| -from_top(half, 2 * segments));
        Lathe { segments, outward: outward.collect(), ..Lathe::default() }
    }

    /// Adds a smooth wall. Its profile runs downwards on the outside.
    pub fn wall(mut self, profile: impl IntoIterator<Item = Ring>) -> Lathe {
        let mut above: Option<(u32, bool)> = None;
        for ring in profile {
            let start = self.positions.len() as u32;
            // A pole has a vertex of its own for each segment, in the middle of that segment's texture.
            let is_pole = ring.point.x == 0.0;
            for half in (u32::from(is_pole)..=2 * self.segments).step_by(2) {
                self.vertex(&ring, half, half);
            }
            if let Some((top, top_is_pole)) = above {
                for segment in 0..self.segments {
                    let (top, bottom) = (top + segment, start + segment);
                    if !is_pole {
                        self.triangles.push([top, bottom, bottom + 1]);
                    }
                    if !top_is_pole {
                        self.triangles.push([top, bottom + u32::from(!is_pole), top + 1]);
                    }
                }
            }
            above = Some((start, is_pole));
        }
        self
    }

    /// Adds a wall whose profile is a straight line. With few segments, its faces are flat.
    pub fn straight_wall(mut self, profile: &[Ring]) -> Lathe {
        if self.segments > MOST_FACETS {
            return self.wall(profile.iter().copied());
        }
        let (top, bottom) = (profile[0], profile[profile.len() - 1]);
        // A face is steeper than the edges beside it, as its middle is nearer the axis.
        let inset = on_circle(1, 2 * self.segments).x;
        let normal = (bottom.normal * DVec2::new(1.0, inset)).normalize();
        let (top, bottom) = (Ring { normal, ..top }, Ring { normal, ..bottom });
        for left in (0..2 * self.segments).step_by(2) {
            let start = self.positions.len() as u32;
            self.vertex(&bottom, left, left + 1);
            self.vertex(&bottom, left + 2, left + 1);
            self.triangles.push([start, start + 1, start + 2]);
            if top.point.x == 0.0 {
                self.vertex(&top, left + 1, left + 1);
            } else {
                self.vertex(&top, left + 2, left + 1);
                self.vertex(&top, left, left + 1);
                self.triangles.push([start, start + 2, start + 3]);
            }
        }
        self
    }

    /// Adds a lid of radius 1 at height `y`, facing away from the origin.
    pub fn lid(mut self, y: f32) -> Lathe {
        let start = self.positions.len() as u32;
        let up = y.signum();
        for segment in 0..self.segments {
            let segment = if up > 0.0 { segment } else { self.segments - segment };
            let rim = self.outward[2 * segment as usize].as_vec2();
            self.positions.push(Vec3::new(rim.x, y, rim.y));
            self.normals.push(up * Vec3::Y);
            self.uvs.push(0.5 + 0.5 * Vec2::new(rim.x, up * rim.y));
        }
        fill_convex(start, start + self.segments - 1, &mut self.triangles);
        self
    }

    pub fn finish(self) -> Mesh {
        Mesh { uvs: self.uvs.into(), closed: true, ..Mesh::new(self.positions, self.normals, self.triangles) }
    }

    /// `place` and `facing` count half segments.
    fn vertex(&mut self, ring: &Ring, place: u32, facing: u32) {
        let turn = |flat: DVec2, half: u32| {
            let outward = flat.x * self.outward[half as usize];
            Vec3::new(outward.x as f32, flat.y as f32, outward.y as f32)
        };
        self.positions.push(turn(ring.point, place));
        self.normals.push(turn(ring.normal, facing));
        self.uvs.push(Vec2::new(place as f32 / (2 * self.segments) as f32, ring.v as f32));
    }
}
