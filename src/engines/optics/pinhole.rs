//! A calibrated camera, as OpenCV models one. Pixels count from the top left, with y down.

use glam::{DMat3, DQuat, DVec2, DVec3, Vec3Swizzles};

use crate::geometry::rotation::look_rotation;

/// Undoing a lens's distortion takes more steps the stronger it is; these serve for a wide action camera.
const MOST_STEPS: usize = 100;

pub(crate) struct Pinhole {
    pub centre: DVec3,
    /// From an offset from the centre to a pixel times its depth, before distortion: K R.
    pub(super) matrix: DMat3,
    inverse: DMat3,
    pub size: DVec2,
    lens: Option<Lens>,
}

struct Lens {
    intrinsics: DMat3,
    inverse: DMat3,
    /// k1, k2, p1, p2, k3, k4, k5 and k6.
    terms: [f64; 8],
}

impl Lens {
    /// A point at unit depth is scaled by the first, and then shifted by the second.
    fn bending(&self, point: DVec2) -> (f64, DVec2) {
        let ([k1, k2, p1, p2, k3, k4, k5, k6], DVec2 { x, y }, r2) =
            (self.terms, point, point.length_squared());
        let radial = (1.0 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1.0 + r2 * (k4 + r2 * (k5 + r2 * k6)));
        let shift = DVec2::new(
            2.0 * p1 * x * y + p2 * (r2 + 2.0 * x * x),
            p1 * (r2 + 2.0 * y * y) + 2.0 * p2 * x * y,
        );
        (radial, shift)
    }

    fn distorted(&self, pixel: DVec2) -> DVec2 {
        let point = self.inverse.transform_point2(pixel);
        let (radial, shift) = self.bending(point);
        self.intrinsics.transform_point2(point * radial + shift)
    }

    fn undistorted(&self, pixel: DVec2) -> DVec2 {
        let bent = self.inverse.transform_point2(pixel);
        let mut point = bent;
        for _ in 0..MOST_STEPS {
            let ((radial, shift), before) = (self.bending(point), point);
            point = (bent - shift) / radial;
            if point.abs_diff_eq(before, 1e-13) {
                break;
            }
        }
        self.intrinsics.transform_point2(point)
    }
}

impl Pinhole {
    /// From a projection matrix of any scale and sign, as its first three columns and its last. `None` if it has no centre.
    pub fn projecting(matrix: DMat3, last: DVec3, size: DVec2) -> Option<Pinhole> {
        let factor = matrix.determinant().signum() / matrix.row(2).length();
        let matrix = matrix * factor;
        let inverse = Some(matrix).filter(|it| it.determinant().is_normal())?.inverse();
        let centre = DVec3::ZERO - inverse * last * factor;
        centre.is_finite().then_some(Pinhole { centre, matrix, inverse, size, lens: None })
    }

    /// A point of the world is at `rotation * point + translation` for the camera, which looks along +z.
    pub fn calibrated(
        intrinsics: DMat3,
        rotation: DQuat,
        translation: DVec3,
        size: DVec2,
        terms: [f64; 8],
    ) -> Option<Pinhole> {
        let plain =
            Pinhole::projecting(intrinsics * DMat3::from_quat(rotation), intrinsics * translation, size)?;
        let lens = (terms != [0.0; 8]).then(|| Lens { intrinsics, inverse: intrinsics.inverse(), terms });
        Some(Pinhole { lens, ..plain })
    }

    /// `fov` is vertical.
    pub fn looking(position: DVec3, target: DVec3, up: DVec3, fov: f64, size: DVec2) -> Option<Pinhole> {
        let focal = size.y / 2.0 / libm::tan(fov / 2.0);
        // Facing +z with +y up, +x is to the left.
        let intrinsics =
            DMat3::from_cols(DVec3::NEG_X * focal, DVec3::NEG_Y * focal, (size / 2.0).extend(1.0));
        let matrix = intrinsics * DMat3::from_quat(look_rotation(target - position, up).conjugate());
        Some(Pinhole { centre: position, ..Pinhole::projecting(matrix, DVec3::ZERO, size)? })
    }

    /// Turns +z to where it looks, and +y to the top of its picture.
    pub fn rotation(&self) -> DQuat {
        look_rotation(self.matrix.row(2), -self.matrix.row(1))
    }

    /// Where a point in front of it would fall with no distortion.
    pub(super) fn ideal(&self, point: DVec3) -> Option<DVec2> {
        let scaled = self.matrix * (point - self.centre);
        Some(scaled.xy() / scaled.z).filter(|pixel| scaled.z > 0.0 && pixel.is_finite())
    }

    pub(super) fn undistorted(&self, pixel: DVec2) -> DVec2 {
        self.lens.as_ref().map_or(pixel, |lens| lens.undistorted(pixel))
    }

    /// The unit direction through an undistorted pixel.
    pub(super) fn ray(&self, ideal: DVec2) -> DVec3 {
        (self.inverse * ideal.extend(1.0)).normalize_or_zero()
    }

    /// Where it sees a point, unless that is behind it or out of its picture.
    pub fn pixel(&self, point: DVec3) -> Option<DVec2> {
        let ideal = self.ideal(point)?;
        let pixel = self.lens.as_ref().map_or(ideal, |lens| lens.distorted(ideal));
        let is_inside = pixel.cmpge(DVec2::ZERO).all() && pixel.cmple(self.size).all();
        // Far from its axis, the lens's formula folds back into the picture.
        (is_inside && self.undistorted(pixel).distance(ideal) < 0.5).then_some(pixel)
    }
}
