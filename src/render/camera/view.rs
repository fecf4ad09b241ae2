//! From the world to the screen.
//!
//! *Eye space* has the camera at its origin, x to the right, y down and z ahead, and a unit that follows the
//! scale of the shot, so that `f32` serves a millimetre as well as a kilometre. *Clip space* is the same with
//! x and y multiplied by the focal length; dividing those by z gives pixels from the picture's centre.
//!
//! *Depth* is 1/z, or -z without perspective: it is linear across the screen, greater is nearer, and it
//! needs no far plane.

use glam::{DAffine3, DMat3, DVec2, DVec3, IVec2};

use crate::scene::{Camera, Projection};

/// As a share of the distance from the camera to its target.
const NEAR: f64 = 1e-6;
/// What is nearer to a mirror than this, as a share of the same, is part of it.
const CLEARANCE: f64 = 1e-4;

#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    pub origin: DVec3,
    /// Turns the world's directions into eye space.
    pub rotation: DMat3,
    /// The length in the world of one unit of eye space. Without perspective, that of a pixel.
    pub unit: f64,
    /// In pixels; 1 without perspective.
    pub focal: f64,
    pub perspective: bool,
    /// What has a smaller z is cut away.
    pub near: f64,
    pub size: IVec2,
    /// It sees the world in a mirror, and only what is on the positive side of this plane of clip space.
    pub mirror: Option<(DVec3, f64)>,
    to_clip: DMat3,
}

impl View {
    pub fn new(camera: &Camera, size: IVec2) -> View {
        let sight = camera.target - camera.position;
        let rotation = looking(sight, camera.up);
        let rows = f64::from(size.y);
        match camera.projection {
            Projection::Perspective { fov } => {
                let unit = if sight.length().is_normal() { sight.length() } else { 1.0 };
                let focal = rows / 2.0 / libm::tan(fov.clamp(1e-6, 3.1) / 2.0);
                let to_clip = DMat3::from_diagonal(DVec3::new(focal, focal, 1.0) / unit) * rotation;
                let origin = camera.position;
                View {
                    origin,
                    rotation,
                    unit,
                    focal,
                    perspective: true,
                    near: NEAR,
                    size,
                    mirror: None,
                    to_clip,
                }
            }
            // What lies in the camera's own plane is still seen.
            Projection::Orthographic { height } => {
                View { near: -1e-3, ..View::parallel(camera.position, rotation, height / rows, size) }
            }
        }
    }

    /// A view without perspective that also sees what is behind its origin.
    pub fn parallel(origin: DVec3, rotation: DMat3, pixel: f64, size: IVec2) -> View {
        let (near, to_clip) = (f64::from(f32::MIN), rotation * pixel.recip());
        View {
            origin,
            rotation,
            unit: pixel,
            focal: 1.0,
            perspective: false,
            near,
            size,
            mirror: None,
            to_clip,
        }
    }

    /// A view in perspective of the `size` pixels about a `center` that may be far off its axis.
    pub fn off_center(
        origin: DVec3,
        rotation: DMat3,
        unit: f64,
        focal: f64,
        center: DVec2,
        size: IVec2,
    ) -> View {
        let to_clip = DMat3::from_cols(DVec3::X * focal, DVec3::Y * focal, (-center).extend(1.0))
            * rotation
            * unit.recip();
        View { origin, rotation, unit, focal, perspective: true, near: NEAR, size, mirror: None, to_clip }
    }

    /// What it sees in a plane that it is at a `height` above, pixel for pixel.
    pub fn reflected(&self, normal: DVec3, height: f64) -> View {
        let [x, y, z] = DVec3::AXES.map(|axis| axis.reflect(normal));
        let flip = DMat3::from_cols(x, y, z);
        let (rotation, to_clip) = (self.rotation * flip, self.to_clip * flip);
        let across = rotation * normal / DVec3::new(self.focal, self.focal, 1.0);
        let clearance = if self.perspective { CLEARANCE } else { CLEARANCE * f64::from(self.size.y) };
        let mirror = Some((across, -height / self.unit - clearance));
        View { origin: self.origin - normal * (2.0 * height), rotation, mirror, to_clip, ..*self }
    }

    pub fn overlay(size: IVec2) -> View {
        View::along(DVec3::NEG_Z, 2.0 / f64::from(size.y), size)
    }

    /// A parallel view from the world's origin.
    pub fn along(direction: DVec3, pixel: f64, size: IVec2) -> View {
        View::parallel(DVec3::ZERO, looking(direction, DVec3::Y), pixel, size)
    }

    #[inline]
    pub fn clip(&self, point: DVec3) -> DVec3 {
        self.to_clip * (point - self.origin)
    }

    /// From an object's own space to clip space.
    #[inline]
    pub fn clip_transform(&self, transform: &DAffine3) -> DAffine3 {
        DAffine3 { matrix3: self.to_clip * transform.matrix3, translation: self.clip(transform.translation) }
    }

    /// From an object's own space to eye space.
    pub fn eye_transform(&self, transform: &DAffine3) -> DAffine3 {
        let to_eye = self.rotation * self.unit.recip();
        DAffine3 {
            matrix3: to_eye * transform.matrix3,
            translation: to_eye * (transform.translation - self.origin),
        }
    }

    /// What x and y in clip space are divided by.
    #[inline]
    pub fn divisor(&self, clip: DVec3) -> f64 {
        if self.perspective { clip.z } else { 1.0 }
    }

    /// Pixels from the picture's top left, and depth.
    #[inline]
    pub fn screen(&self, clip: DVec3) -> DVec3 {
        let scale = self.divisor(clip).recip();
        let pixel = clip.truncate() * scale + self.size.as_dvec2() / 2.0;
        pixel.extend(if self.perspective { scale } else { -clip.z })
    }

    /// The bounds of what is seen, up to `reach` pixels from the centre.
    pub fn clipper(&self, reach: DVec2) -> Clipper {
        let side = |across: DVec2, reach: f64| {
            if self.perspective { (across.extend(reach), 0.0) } else { (across.extend(0.0), reach) }
        };
        Clipper([
            (DVec3::Z, -self.near),
            side(DVec2::X, reach.x),
            side(DVec2::NEG_X, reach.x),
            side(DVec2::Y, reach.y),
            side(DVec2::NEG_Y, reach.y),
            self.mirror.unwrap_or((DVec3::ZERO, 1.0)),
        ])
    }

    /// How far apart two depths may be and still count as one plane.
    pub fn tolerance(&self) -> Tolerance {
        let least = if self.perspective { 0.0 } else { self.size.y as f32 * Tolerance::RELATIVE };
        Tolerance { least }
    }
}

/// Covers what `f32` loses on the way from a mesh to a sample's depth.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tolerance {
    /// For depths near zero.
    pub least: f32,
}

impl Tolerance {
    /// As a share of the depth itself.
    pub const RELATIVE: f32 = 4e-6;
    /// As a share of the change in depth from one pixel to the next.
    pub const SLOPE: f32 = 1.0 / 256.0;

    #[inline(always)]
    pub fn at(self, depth: f32) -> f32 {
        depth.abs() * Tolerance::RELATIVE + self.least
    }
}

/// The near plane, four sides and a mirror in clip space, each as a normal and an offset that are positive inside.
pub(crate) struct Clipper(pub [(DVec3, f64); 6]);

impl Clipper {
    /// The shares of a segment's length between which it is inside.
    #[inline]
    pub fn kept(&self, from: DVec3, to: DVec3) -> Option<DVec2> {
        let mut kept = DVec2::new(0.0, 1.0);
        for (normal, offset) in self.0 {
            let (start, end) = (normal.dot(from) + offset, normal.dot(to) + offset);
            match (start >= 0.0, end >= 0.0) {
                (true, true) => {}
                (true, false) => kept.y = kept.y.min(start / (start - end)),
                (false, true) => kept.x = kept.x.max(start / (start - end)),
                (false, false) => return None,
            }
        }
        (kept.x <= kept.y).then_some(kept)
    }

    /// Cuts away the parts of a polygon that are outside.
    pub fn cut(&self, polygon: &mut Vec<DVec3>) {
        for (normal, offset) in self.0 {
            let inside = |point: DVec3| normal.dot(point) + offset;
            if polygon.iter().all(|&point| inside(point) >= 0.0) {
                continue;
            }
            // Always measured from the inner end, so two polygons that share an edge cut it at the same point.
            let crossing = |inner: DVec3, outer: DVec3| {
                inner + (outer - inner) * (inside(inner) / (inside(inner) - inside(outer)))
            };
            let count = polygon.len();
            for index in 0..count {
                let (from, to) = (polygon[index], polygon[(index + 1) % count]);
                match (inside(from) >= 0.0, inside(to) >= 0.0) {
                    (true, true) => polygon.push(from),
                    (true, false) => polygon.extend([from, crossing(from, to)]),
                    (false, true) => polygon.push(crossing(to, from)),
                    (false, false) => {}
                }
            }
            polygon.drain(..count);
        }
    }
}

/// The rotation into eye space. Straight up or down, the picture is turned as if the camera had tilted
/// there from looking along -z.
fn looking(sight: DVec3, up: DVec3) -> DMat3 {
    let ahead = sight.normalize_or(DVec3::NEG_Z);
    let right = [up.normalize_or_zero(), DVec3::Y]
        .into_iter()
        .map(|up| ahead.cross(up))
        .find(|right| right.length_squared() > 1e-18)
        .unwrap_or(DVec3::X)
        .reject_from_normalized(ahead)
        .normalize();
    DMat3::from_cols(right, ahead.cross(right), ahead).transpose()
}

/// The directions that are right and up in the picture.
pub(crate) fn picture_axes(camera: &Camera) -> (DVec3, DVec3) {
    let rotation = looking(camera.target - camera.position, camera.up);
    (rotation.row(0), -rotation.row(1))
}

/// Where `point` appears, in pixels from the picture's top left corner. `None` if it is behind the camera.
pub(crate) fn project(camera: &Camera, width: usize, height: usize, point: DVec3) -> Option<DVec2> {
    let view = View::new(camera, IVec2::new(width as i32, height as i32));
    let clip = view.clip(point);
    (clip.z >= view.near).then(|| view.screen(clip).truncate())
}
