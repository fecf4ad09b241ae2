//! The standard shapes, as unit meshes that an instance's transform brings to size.

use std::f64::consts::PI;
use std::ops::RangeInclusive;
use std::sync::Arc;

use glam::{DVec2, DVec3, Vec2, Vec3};

use super::lathe::{Lathe, Ring, fill_convex, from_top, on_circle};
use crate::base::Recent;
use crate::geometry::Mesh;

/// A proportion that scaling cannot give, in a form that can be hashed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Ratio(u32);

impl Ratio {
    fn new(ratio: f64) -> Ratio {
        Ratio((ratio as f32).to_bits())
    }

    pub fn get(self) -> f64 {
        f64::from(f32::from_bits(self.0))
    }
}

/// Names a mesh. All are centred, and the round solids turn about y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Solid {
    /// Side 1.
    Cube,
    /// Radius 1, with half as many rings as segments.
    Sphere { segments: u32 },
    /// Radius 1, height 1.
    Cylinder { segments: u32 },
    /// Radius 1, height 1, tip up.
    Cone { segments: u32 },
    /// Radius 1, with a straight part `shaft` long between its two half spheres.
    Capsule { segments: u32, shaft: Ratio },
    /// Outer radius 1, of which the tube's radius is `tube`.
    Torus { segments: u32, tube: Ratio },
    /// 1 by 1 in xz, facing up.
    Plane,
    /// Radius 1 in xy, facing +z.
    Circle { segments: u32 },
    /// 1 by 1 in xy, facing +z.
    Rect,
}

impl Solid {
    /// Other counts are brought into this range.
    pub const SEGMENTS: RangeInclusive<u32> = 3..=1024;
    /// A round solid with fewer segments shows its corners, so bodies and rays meet it at its facets.
    pub const FEWEST_ROUND_SEGMENTS: u32 = 10;

    /// The mesh and the scale of a capsule that is `height` from tip to tip. One too short for its two
    /// half spheres is a flattened sphere.
    pub fn capsule(radius: f64, height: f64, segments: u32) -> (Solid, DVec3) {
        let shaft = (height / radius).abs() - 2.0;
        if shaft > 0.0 && (shaft as f32).is_finite() {
            let shaft = Ratio::new(shaft);
            (Solid::Capsule { segments, shaft }, DVec3::new(radius, height / (shaft.get() + 2.0), radius))
        } else {
            (Solid::Sphere { segments }, DVec3::new(radius, height / 2.0, radius))
        }
    }

    /// The mesh and the scale of a torus whose tube reaches `thickness` to every side of a circle.
    pub fn torus(radius: f64, thickness: f64, segments: u32) -> (Solid, DVec3) {
        let outer = radius.abs() + thickness.abs();
        let (tube, scale) = if thickness == 0.0 { (0.5, 0.0) } else { (thickness.abs() / outer, outer) };
        (Solid::Torus { segments, tube: Ratio::new(tube) }, DVec3::splat(scale))
    }

    pub fn mesh(self) -> Mesh {
        let valid = |segments: u32| segments.clamp(*Solid::SEGMENTS.start(), *Solid::SEGMENTS.end());
        match self {
            Solid::Cube => cube(),
            Solid::Sphere { segments } => sphere(valid(segments)),
            Solid::Cylinder { segments } => cylinder(valid(segments)),
            Solid::Cone { segments } => cone(valid(segments)),
            Solid::Capsule { segments, shaft } => capsule(valid(segments), shaft.get()),
            Solid::Torus { segments, tube } => torus(valid(segments), tube.get()),
            Solid::Plane => squares(&[(Vec3::X, Vec3::NEG_Z)], 0.0),
            Solid::Circle { segments } => circle(valid(segments)),
            Solid::Rect => {
                let corners = [(0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5), (0.5, -0.5)].map(glam::DVec2::from);
                Mesh { rim: super::rims::through(corners), ..squares(&[(Vec3::X, Vec3::Y)], 0.0) }
            }
        }
    }
}

/// Shares each solid's mesh between instances and frames.
#[derive(Debug)]
pub(crate) struct MeshCache {
    /// A loop mostly draws one solid many times, and this spares it the hashing.
    last: Option<(Solid, Arc<Mesh>)>,
    meshes: Recent<Solid, Arc<Mesh>>,
}

impl Default for MeshCache {
    fn default() -> MeshCache {
        MeshCache { last: None, meshes: Recent::new(96 << 20) }
    }
}

impl MeshCache {
    pub fn get(&mut self, solid: Solid) -> Arc<Mesh> {
        if let Some((_, mesh)) = self.last.as_ref().filter(|(last, _)| *last == solid) {
            return mesh.clone();
        }
        let mesh = self.meshes.get(&solid).unwrap_or_else(|| {
            let mesh = Arc::new(solid.mesh());
            let bytes = 2 * size_of_val(&*mesh.positions)
                + size_of_val(&mesh.uvs[..])
                + size_of_val(&mesh.triangles[..]);
            self.meshes.insert(solid, mesh.clone(), bytes);
            mesh
        });
        self.last = Some((solid, mesh.clone()));
        mesh
    }
}

/// Unit squares, each given by its right and up, `distance` in front of the origin. Each shows a whole texture.
fn squares(sides: &[(Vec3, Vec3)], distance: f32) -> Mesh {
    let (mut positions, mut normals, mut uvs, mut triangles) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for &(right, up) in sides {
        let (start, normal) = (positions.len() as u32, right.cross(up));
        for uv in [Vec2::Y, Vec2::ONE, Vec2::X, Vec2::ZERO] {
            positions.push(distance * normal + (uv.x - 0.5) * right + (0.5 - uv.y) * up);
            normals.push(normal);
            uvs.push(uv);
        }
        triangles.extend([[start, start + 1, start + 2], [start, start + 2, start + 3]]);
    }
    Mesh { uvs: uvs.into(), ..Mesh::new(positions, normals, triangles) }
}

fn cube() -> Mesh {
    let (x, y, z) = (Vec3::X, Vec3::Y, Vec3::Z);
    Mesh { closed: true, ..squares(&[(x, y), (-z, y), (-x, y), (z, y), (x, -z), (x, z)], 0.5) }
}

fn circle(segments: u32) -> Mesh {
    let rim: Vec<Vec2> = (0..segments).map(|step| on_circle(step, segments).as_vec2()).collect();
    let mut triangles = Vec::new();
    fill_convex(0, segments - 1, &mut triangles);
    let positions = rim.iter().map(|point| point.extend(0.0)).collect();
    let uvs = rim.iter().map(|point| 0.5 + Vec2::new(0.5, -0.5) * point).collect();
    // Fewer segments than the default were asked for, and so are meant to show.
    let outline = match segments {
        ..96 => super::rims::through((0..segments).map(|step| on_circle(step, segments))),
        _ => Some(Arc::new(super::unit_circle())),
    };
    Mesh { uvs, rim: outline, ..Mesh::new(positions, vec![Vec3::Z; rim.len()], triangles) }
}

fn sphere(segments: u32) -> Mesh {
    let rings = (segments / 2).max(2);
    let ring = |step| {
        let point = from_top(step, 2 * rings);
        Ring { point, normal: point, v: f64::from(step) / f64::from(rings) }
    };
    Lathe::new(segments).wall((0..=rings).map(ring)).finish()
}

fn capsule(segments: u32, shaft: f64) -> Mesh {
    let rings = (segments / 4).max(1);
    let ring = |step: u32, below: f64| {
        let normal = from_top(step, 4 * rings);
        let travelled = PI * f64::from(step) / f64::from(2 * rings) + below * shaft;
        Ring { point: normal + (0.5 - below) * shaft * DVec2::Y, normal, v: travelled / (PI + shaft) }
    };
    let (upper, lower) =
        ((0..=rings).map(|step| ring(step, 0.0)), (rings..=2 * rings).map(|step| ring(step, 1.0)));
    Lathe::new(segments).wall(upper.chain(lower)).finish()
}

fn torus(segments: u32, tube: f64) -> Mesh {
    // A multiple of four, so that the tube has its full width and height.
    let rings = (segments / 3).next_multiple_of(4);
    let ring = |step| {
        // Starting on the inside hides the texture's seam there.
        let normal = from_top(step + 3 * rings / 4, rings);
        Ring { point: (1.0 - tube) * DVec2::X + tube * normal, normal, v: f64::from(step) / f64::from(rings) }
    };
    Lathe::new(segments).wall((0..=rings).map(ring)).finish()
}

fn cylinder(segments: u32) -> Mesh {
    let ring = |v: f64| Ring { point: DVec2::new(1.0, 0.5 - v), normal: DVec2::X, v };
    Lathe::new(segments).lid(0.5).lid(-0.5).straight_wall(&[0.0, 1.0].map(ring)).finish()
}

fn cone(segments: u32) -> Mesh {
    let ring = |v: f64| Ring { point: DVec2::new(v, 0.5 - v), normal: DVec2::ONE.normalize(), v };
    // Triangles that meet at the tip disagree about its normal. A ring near it keeps their streaks short.
    Lathe::new(segments).lid(-0.5).straight_wall(&[0.0, 0.2, 1.0].map(ring)).finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::testing::{area, assert_sound, volume};

    fn closed_solids(segments: u32) -> [(Solid, f64); 6] {
        [
            (Solid::Cube, 1.0),
            (Solid::Sphere { segments }, 4.0 / 3.0 * PI),
            (Solid::Cylinder { segments }, PI),
            (Solid::Cone { segments }, PI / 3.0),
            (Solid::capsule(1.0, 5.0, segments).0, 4.0 / 3.0 * PI + 3.0 * PI),
            (Solid::torus(0.75, 0.25, segments).0, 2.0 * PI * PI * 0.75 * 0.25 * 0.25),
        ]
    }

    #[test]
    fn solids_are_watertight_and_face_outwards_at_any_detail() {
        for segments in [0, 3, 4, 5, 6, 7, 10, 32, 33] {
            for (solid, _) in closed_solids(segments) {
                let mesh = solid.mesh();
                assert!(mesh.closed && mesh.uvs.len() == mesh.positions.len(), "{solid:?}");
                assert_sound(&mesh);
            }
        }
    }

    #[test]
    fn volumes_approach_the_closed_forms() {
        for (solid, expected) in closed_solids(256) {
            assert!((volume(&solid.mesh()) / expected - 1.0).abs() < 2e-3, "{solid:?}");
        }
    }

    #[test]
    fn flat_shapes_are_open_and_have_their_area() {
        let circle = Solid::Circle { segments: 512 };
        for (solid, expected) in [(Solid::Plane, 1.0), (Solid::Rect, 1.0), (circle, PI)] {
            let mesh = solid.mesh();
            assert_sound(&mesh);
            assert!(!mesh.closed && (area(&mesh) - expected).abs() < 1e-4, "{solid:?}");
        }
        assert_eq!(Solid::Plane.mesh().normals[0], Vec3::Y);
    }

    #[test]
    fn bounds_are_exact() {
        for ((solid, scale), corner) in [
            ((Solid::Sphere { segments: 32 }, DVec3::ONE), DVec3::ONE),
            ((Solid::Cone { segments: 32 }, DVec3::ONE), DVec3::new(1.0, 0.5, 1.0)),
            (Solid::capsule(0.5, 3.0, 32), DVec3::new(0.5, 1.5, 0.5)),
            (Solid::capsule(2.0, 1.0, 32), DVec3::new(2.0, 0.5, 2.0)),
            (Solid::torus(3.0, 1.0, 32), DVec3::new(4.0, 1.0, 4.0)),
        ] {
            let bounds = solid.mesh().bounds;
            assert_eq!((scale * bounds.min, scale * bounds.max), (-corner, corner), "{solid:?}");
        }
    }

    #[test]
    fn a_sphere_has_half_as_many_rings_as_segments() {
        assert_eq!(Solid::Sphere { segments: 32 }.mesh().triangles.len(), 960);
    }

    #[test]
    fn the_middle_of_a_texture_faces_the_front_the_right_way_round() {
        let mesh = Solid::Sphere { segments: 8 }.mesh();
        let uv_at = |point| mesh.uvs[mesh.positions.iter().position(|&other| other == point).unwrap()];
        assert_eq!((uv_at(Vec3::Z), uv_at(Vec3::X)), (Vec2::splat(0.5), Vec2::new(0.75, 0.5)));
        assert_eq!(uv_at(Vec3::Y).y, 0.0);
    }

    #[test]
    fn the_cache_shares_meshes_and_lets_go_of_passing_ones() {
        let mut cache = MeshCache { last: None, meshes: Recent::new(1 << 20) };
        let cube = cache.get(Solid::Cube);
        let first = Arc::downgrade(&cache.get(Solid::torus(1.0, 0.1, 32).0));
        for frame in 1..100 {
            cache.get(Solid::torus(1.0, 0.1 + f64::from(frame) / 1000.0, 32).0);
            assert!(Arc::ptr_eq(&cube, &cache.get(Solid::Cube)));
        }
        assert!(first.upgrade().is_none());
    }
}
