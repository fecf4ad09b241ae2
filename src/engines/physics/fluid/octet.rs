//! Eight neighbours of a point, as two vectors of sixteen lanes: x, y, z and a zero for each of four.
//!
//! A sweep waits for memory more than for arithmetic, so their gradients are kept in 16 bits.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x16, i32x16};

/// A gradient is counted in so many steps to 1. It is never as much as a half.
const STEPS: f32 = 65536.0;
/// What [`Gradients::load`] gives must be multiplied by this.
pub(super) const GRADIENT_UNIT: f32 = 1.0 / (STEPS * STEPS);
/// In a window of no more points than this, all of [`Others`] fit in 16 bits.
pub(super) const SMALL_WINDOW: usize = 1 << 14;

/// Of a row's density, by each neighbour's position: of the first four in the low halves. Spare lanes have none.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Gradients([i32; 16]);

/// Where the neighbours' velocities start among the numbers of the window. Spare lanes have the point's own.
pub(super) type Others = [u32; 8];
pub(super) type Vectors<S> = [f32x16<S>; 2];

impl Gradients {
    /// From sixteen neighbours, a vector for each axis. It rounds those to what it keeps.
    #[inline(always)]
    pub fn of_sixteen<S: Simd>(parts: &mut [f32x16<S>; 3]) -> [Gradients; 2] {
        // Added to this, a number is rounded to a whole one, which is then in the low bits.
        const ROUNDER: f32 = (3 << 22) as f32;
        let zero = i32x16::splat(parts[0].token(), 0);
        let mut whole = [zero; 3];
        for (part, whole) in parts.iter_mut().zip(&mut whole) {
            let rounded = *part * STEPS + ROUNDER;
            (*part, *whole) = ((rounded - ROUNDER) * STEPS.recip(), rounded.bitcast::<i32x16<S>>() & 0xffff);
        }
        let (xz, y) = (whole[0].interleave(whole[2]), whole[1].interleave(zero));
        let ((a, b), (c, d)) = (xz.0.interleave(y.0), xz.1.interleave(y.1));
        [Gradients(*(a | b << 16)), Gradients(*(c | d << 16))]
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Vectors<S> {
        let both = i32x16::load_array(simd, self.0);
        [(both << 16_u32).to_float(), (both & !0xffff).to_float()]
    }
}

/// A number that is known to fit in 16 bits needs no check against a list that is known to be longer.
#[inline(always)]
fn lanes_of<const SMALL: bool>(other: u32) -> Range<usize> {
    let first = if SMALL { usize::from(other as u16) } else { other as usize };
    first..first + 4
}

#[inline(always)]
pub(super) fn gather<S: Simd, const SMALL: bool>(
    simd: S,
    window: &[wide::f32x4],
    others: &Others,
) -> Vectors<S> {
    let (numbers, mut eight) = (bytemuck::cast_slice(window), [f32x4::splat(simd, 0.0); 8]);
    for (vector, other) in eight.iter_mut().zip(others) {
        *vector = f32x4::from_slice(simd, &numbers[lanes_of::<SMALL>(*other)]);
    }
    let [a, b, c, d, e, f, g, h] = eight;
    [a.combine(b).combine(c.combine(d)), e.combine(f).combine(g.combine(h))]
}

/// Writes back the neighbours' `velocities`, less their `gradients` times a `scale`.
#[inline(always)]
pub(super) fn push<S: Simd, const SMALL: bool>(
    (velocities, gradients): (Vectors<S>, Vectors<S>),
    scale: f32,
    window: &mut [wide::f32x4],
    others: &Others,
) {
    let numbers = bytemuck::cast_slice_mut(window);
    for (half, others) in others.as_chunks::<4>().0.iter().enumerate() {
        let (low, high) = (velocities[half] - gradients[half] * scale).split();
        for (vector, other) in
            [low.split().0, low.split().1, high.split().0, high.split().1].into_iter().zip(others)
        {
            vector.store_slice(&mut numbers[lanes_of::<SMALL>(*other)]);
        }
    }
}

/// The sum of the four.
#[inline(always)]
pub(super) fn total<S: Simd>(vectors: f32x16<S>) -> wide::f32x4 {
    let (low, high) = vectors.split();
    let (low, high) = (low + high).split();
    (*(low + high)).into()
}

/// Gives all the lanes of each of the four their sum.
#[inline(always)]
pub(super) fn spread_sums<S: Simd>(vectors: f32x16<S>) -> f32x16<S> {
    let pairs = vectors + vectors.slide_within_blocks::<2>(vectors);
    pairs + pairs.slide_within_blocks::<1>(pairs)
}
