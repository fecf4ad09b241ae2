//! Points on a triangle, by the weights of its corners.

use glam::DVec3;

pub(super) type Corners = [DVec3; 3];

/// Twice its area, along its normal.
pub(super) fn normal([a, b, c]: Corners) -> DVec3 {
    (b - a).cross(c - a)
}

pub(super) fn blend([a, b, c]: Corners, weights: DVec3) -> DVec3 {
    a * weights.x + b * weights.y + c * weights.z
}

/// The weights that give the nearest point of its plane, times the square of its [`normal`].
pub(super) fn scaled_weights(corners: Corners, point: DVec3) -> DVec3 {
    let (normal, [a, b, c]) = (normal(corners), corners.map(|corner| corner - point));
    DVec3::new(b.cross(c).dot(normal), c.cross(a).dot(normal), a.cross(b).dot(normal))
}

/// Of a point that is on it, but for rounding. `None` if it has no area.
pub(super) fn weights_on(corners: Corners, point: DVec3) -> Option<DVec3> {
    let weights = scaled_weights(corners, point).map(|weight| weight.max(0.0));
    Some(weights / weights.element_sum()).filter(|weights| weights.is_finite())
}
