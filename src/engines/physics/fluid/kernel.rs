//! How much a neighbour or a wall adds to the density at a point, and the vector arithmetic of the inner loops.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use glam::Vec3;
use wide::f32x4;

/// Points further apart than this do not feel each other.
pub(super) const REACH: f32 = 2.0;
/// The density in a cubic lattice of side 1.
pub(super) const REST_DENSITY: f32 = 1.0707;
/// How far a point keeps from a surface.
pub(super) const RADIUS: f32 = 0.5;
/// A surface further off than this adds nothing to the density.
pub(super) const WALL_REACH: f32 = 1.0;

const SCALE: f32 = 0.25 / std::f32::consts::PI;

/// The weight and its slope at a distance. It is the cubic spline, but straight from its steepest place inwards, so
/// that points which come close still push each other apart.
#[inline(always)]
pub(super) fn spline(distance: f32) -> (f32, f32) {
    let curved = distance.max(2.0 / 3.0);
    let (outer, inner) = ((REACH - curved).max(0.0), (1.0 - curved).max(0.0));
    let (outer_squared, inner_squared) = (outer * outer, inner * inner * 4.0);
    let slope = (inner_squared - outer_squared) * (3.0 * SCALE);
    let weight = (outer_squared * outer - inner_squared * inner) * SCALE;
    (weight + slope * (distance - curved), slope)
}

/// The same at sixteen.
#[inline(always)]
pub(super) fn splines<S: Simd>(distance: f32x16<S>) -> (f32x16<S>, f32x16<S>) {
    let curved = distance.max(2.0 / 3.0);
    let (outer, inner) = ((-curved + REACH).max(0.0), (-curved + 1.0).max(0.0));
    let (outer_squared, inner_squared) = (outer * outer, inner * inner * 4.0);
    let slope = (inner_squared - outer_squared) * (3.0 * SCALE);
    let weight = (outer_squared * outer - inner_squared * inner) * SCALE;
    (weight + slope * (distance - curved), slope)
}

/// The weight of a wall, and how fast that falls with distance. It fits the layer of points that would be the
/// mirror image of those beside it, so a lattice is at rest there.
pub(super) fn wall(distance: f32) -> (f32, f32) {
    const AT_RADIUS: f32 = 0.149;
    const SLOPE_AT_RADIUS: f32 = 1.0;
    if distance < RADIUS {
        return (AT_RADIUS + SLOPE_AT_RADIUS * (RADIUS - distance.max(0.0)), SLOPE_AT_RADIUS);
    }
    let depth = ((WALL_REACH - distance) / (WALL_REACH - RADIUS)).max(0.0);
    (AT_RADIUS * depth * depth * depth, SLOPE_AT_RADIUS * depth * depth)
}

/// A vector in the first three lanes. The fourth is always zero.
#[inline(always)]
pub(super) fn lanes(vector: Vec3) -> f32x4 {
    f32x4::from_array([vector.x, vector.y, vector.z, 0.0])
}

#[inline(always)]
pub(super) fn vector(lanes: f32x4) -> Vec3 {
    let [x, y, z, _] = lanes.to_array();
    Vec3::new(x, y, z)
}

/// In an order of our own, since that of `reduce_add` depends on the processor.
#[inline(always)]
pub(super) fn sum(lanes: f32x4) -> f32 {
    let [a, b, c, d] = lanes.to_array();
    (a + c) + (b + d)
}
