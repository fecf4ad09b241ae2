//! From the linear light in which pictures are computed to sRGB, in which they are stored.

use super::lanes::*;

/// The nearest 8-bit value. The curve is a least-squares fit in the fourth root, within 0.011 of a step;
/// rounding leans up by a little more than that, so that an exact half goes up as it does in `round`.
#[inline(always)]
pub(super) fn encode<S: Simd>(light: Floats<S>) -> Ints<S> {
    let light = light.saturate();
    let square = light.sqrt();
    // The even powers are at hand, so little has to wait for the second root.
    let (even, odd) = (light * 20.108_23 + square * 284.923_5 - 16.535_16, square * -83.989_83 + 50.500_4);
    let curve = square.sqrt() * odd + even;
    (light.simd_lt(0.003_130_8).select(light * (12.92 * 255.0), curve) + 0.515).to_int()
}
