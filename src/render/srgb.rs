//! From the linear light in which pictures are computed to sRGB, in which they are stored.

use super::lanes::*;
use super::shade::LaneColor;

/// The nearest 8-bit value. The curve is a least-squares fit in the fourth root, within 0.011 of a step;
/// rounding leans up by a little more than that, so that an exact half goes up as it does in `round`.
#[inline(always)]
pub(super) fn encode<S: Simd>(light: Floats<S>) -> Ints<S> {
    (level(light) + 0.515).to_int()
}

/// From 0 to 255.
#[inline(always)]
fn level<S: Simd>(light: Floats<S>) -> Floats<S> {
    let light = light.saturate();
    let square = light.sqrt();
    // The even powers are at hand, so little has to wait for the second root.
    let (even, odd) = (light * 20.108_23 + square * 284.923_5 - 16.535_16, square * -83.989_83 + 50.500_4);
    let curve = square.sqrt() * odd + even;
    light.simd_lt(0.003_130_8).select(light * (12.92 * 255.0), curve)
}

/// In sRGB from 0 to 1, and multiplied by its alpha as it was.
#[inline(always)]
pub(super) fn encoded<S: Simd>(simd: S, mut color: LaneColor<S>) -> LaneColor<S> {
    let (alpha, scale) = (color[3], floats(simd, 1.0) / color[3].at_least(1e-9));
    for channel in &mut color[..3] {
        *channel = level(*channel * scale) * (alpha * (1.0 / 255.0));
    }
    color
}

/// The reverse of [`encoded`], within a fortieth of a step.
#[inline(always)]
pub(super) fn decoded<S: Simd>(simd: S, mut color: LaneColor<S>) -> LaneColor<S> {
    let (alpha, scale) = (color[3], floats(simd, 1.0) / color[3].at_least(1e-9));
    for channel in &mut color[..3] {
        let own = (*channel * scale).saturate();
        let curve = exp2(log2((own + 0.055) * (1.0 / 1.055)) * 2.4);
        *channel = own.simd_le(0.040_45).select(own * (1.0 / 12.92), curve) * alpha;
    }
    color
}
