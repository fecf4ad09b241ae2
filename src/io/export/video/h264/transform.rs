//! Turns what a prediction misses into levels and back, for `N` parts of 4×4 at once (section 8.5).
//!
//! A cost is a squared error, with the quantiser's step as 64, plus [`BIT`] for each bit that is likely to be written.

use std::ops::{Add, Sub};

use fearless_simd::prelude::*;

pub(super) const BIT: i32 = 550;
/// The places of a part's frequencies, in the order in which they are written.
pub(super) const ZIGZAG: [usize; 16] = [0, 1, 4, 8, 5, 2, 3, 6, 9, 12, 13, 10, 7, 11, 14, 15];
/// The parts are side by side, one to a lane.
type Numbers<const N: usize> = [[i32; N]; 16];
/// Each of a part's rows is a word.
pub(super) type Words<const N: usize> = [[i32; N]; 4];

/// For frequencies that are even both ways, one way, and neither.
const MULTIPLIERS: [[i32; 3]; 6] = [
    [13107, 8066, 5243],
    [11916, 7490, 4660],
    [10082, 6554, 4194],
    [9362, 5825, 3647],
    [8192, 5243, 3355],
    [7282, 4559, 2893],
];
const SCALES: [[i32; 3]; 6] =
    [[10, 13, 16], [11, 14, 18], [13, 16, 20], [14, 18, 23], [16, 20, 25], [18, 23, 29]];
/// Keeps sums of costs from overflowing.
const LARGEST_ERROR: i32 = 1500;

#[derive(Clone, Copy)]
pub(super) struct Quantiser {
    /// Six more doubles the step.
    pub number: i32,
    /// The part of a step, in 64ths, that is added before rounding down.
    pub rounding: i32,
}

/// A number for each of `N` parts.
pub(super) trait Lanes<S: Simd, const N: usize>: SimdInt<S, Element = i32, Array = [i32; N]> {}

impl<S: Simd, const N: usize, V: SimdInt<S, Element = i32, Array = [i32; N]>> Lanes<S, N> for V {}

/// For each part: its cost with its levels, and with none.
pub(super) struct Costs<const N: usize> {
    pub coded: [i32; N],
    pub bare: [i32; N],
}

/// Those of `N` parts.
#[derive(Clone, Copy)]
pub(super) struct Levels<const N: usize> {
    pub numbers: Numbers<N>,
    /// For each part, a bit for each level that is not 0, in the order in which they are written.
    pub places: [i32; N],
}

impl<const N: usize> Default for Levels<N> {
    fn default() -> Self {
        Levels { numbers: [[0; N]; 16], places: [0; N] }
    }
}

/// The parts of a block, in rows.
#[inline(always)]
pub(super) fn words<const W: usize>(samples: &[[u8; W]; 16]) -> Words<W> {
    let mut words = [[0; W]; 4];
    for (y, row) in samples.iter().enumerate() {
        for (x, four) in row.as_chunks().0.iter().enumerate() {
            words[y % 4][y / 4 * (W / 4) + x] = i32::from_le_bytes(*four);
        }
    }
    words
}

#[inline(always)]
pub(super) fn samples<const W: usize>(words: &Words<W>) -> [[u8; W]; 16] {
    let mut samples = [[0; W]; 16];
    for (y, row) in samples.iter_mut().enumerate() {
        for (x, four) in row.as_chunks_mut().0.iter_mut().enumerate() {
            *four = words[y % 4][y / 4 * (W / 4) + x].to_le_bytes();
        }
    }
    samples
}

/// Applies a step to each row of a square of 16, and then to each column.
macro_rules! both_ways {
    ($numbers:ident, $step:expr) => {
        for [a, b, c, d] in $numbers.as_chunks_mut().0 {
            [*a, *b, *c, *d] = $step([*a, *b, *c, *d]);
        }
        for x in 0..4 {
            [$numbers[x], $numbers[x + 4], $numbers[x + 8], $numbers[x + 12]] =
                $step([$numbers[x], $numbers[x + 4], $numbers[x + 8], $numbers[x + 12]]);
        }
    };
}

#[inline(always)]
fn forwards<T: Copy + Add<Output = T> + Sub<Output = T>>([a, b, c, d]: [T; 4]) -> [T; 4] {
    let (outer, inner) = (a - d, b - c);
    [(a + d) + (b + c), outer + outer + inner, (a + d) - (b + c), outer - inner - inner]
}

#[inline(always)]
fn backwards<S: Simd, V: SimdInt<S>>([a, b, c, d]: [V; 4]) -> [V; 4] {
    let (odd, other) = (b + (d >> 1), (b >> 1) - d);
    [a + c + odd, a - c + other, a - c - other, a + c - odd]
}

/// Of the means of a block's 16 parts. But for a factor, it is its own inverse.
pub(super) fn hadamard(mut means: [i32; 16]) -> [i32; 16] {
    let step = |[a, b, c, d]: [i32; 4]| [a + b + c + d, a + b - c - d, a - b - c + d, a - b + c - d];
    both_ways!(means, step);
    means
}

/// The same for the four of a plane of chroma.
pub(super) fn small_hadamard([a, b, c, d]: [i32; 4]) -> [i32; 4] {
    [a + b + c + d, a - b + c - d, a + b - c - d, a - b - c + d]
}

#[inline(always)]
pub(super) fn frequencies<S: Simd, V: Lanes<S, N>, const N: usize>(
    simd: S,
    source: &Words<N>,
    prediction: &Words<N>,
) -> [V; 16] {
    let mut numbers = [V::splat(simd, 0); 16];
    for (y, row) in numbers.as_chunks_mut::<4>().0.iter_mut().enumerate() {
        let (source, prediction) = (V::load_array(simd, source[y]), V::load_array(simd, prediction[y]));
        for (x, difference) in (0..).zip(row) {
            *difference = (source >> (8 * x) & 0xff) - (prediction >> (8 * x) & 0xff);
        }
    }
    both_ways!(numbers, forwards);
    numbers
}

impl Quantiser {
    #[inline(always)]
    pub fn scale(self, at: usize) -> i32 {
        SCALES[self.number as usize % 6][(at & 1) + (at >> 2 & 1)] << (self.number / 6)
    }

    /// Some frequencies' levels, and their costs with those and without. `extra` is 1 for a transform of means.
    #[inline(always)]
    pub fn levels<S: Simd, V: SimdInt<S, Element = i32>>(
        self,
        frequencies: V,
        at: usize,
        extra: i32,
    ) -> [V; 3] {
        let multiplier = MULTIPLIERS[self.number as usize % 6][(at & 1) + (at >> 2 & 1)];
        let exact = (frequencies.abs() * multiplier) >> (9 + self.number / 6 + extra) as u32;
        let (size, sign) = ((exact + self.rounding) >> 6, frequencies >> 31);
        let (error, lost) = (exact - (size << 6), exact.min(LARGEST_ERROR));
        let bits = size.min(8) + (size.min(1) << 2);
        [(size ^ sign) - sign, error * error + bits * BIT, lost * lost]
    }

    #[inline(always)]
    pub fn quantise<S: Simd, V: Lanes<S, N>, const N: usize>(
        self,
        frequencies: &[V; 16],
        into: &mut Levels<N>,
    ) -> Costs<N> {
        let simd = frequencies[0].token();
        let [mut coded, mut bare, mut length, mut places] = [V::splat(simd, 0); 4];
        for (order, at) in (0..).zip(ZIGZAG) {
            let [levels, with, without] = self.levels(frequencies[at], at, 0);
            (into.numbers[at], coded, bare) = (levels.to_array(), coded + with, bare + without);
            let is_zero = levels.simd_eq(0);
            length = is_zero.select(length, V::splat(simd, order));
            places = is_zero.select(places, places | 1 << order);
        }
        into.places = places.to_array();
        Costs { coded: (coded + BIT + length * (BIT / 3)).to_array(), bare: bare.to_array() }
    }

    /// Only the parts in `coded` count. `means` take the place of the first frequency.
    #[inline(always)]
    pub fn restore<S: Simd, V: Lanes<S, N>, const N: usize>(
        self,
        simd: S,
        (levels, coded): (&Levels<N>, u16),
        means: Option<[i32; N]>,
        mut words: Words<N>,
    ) -> Words<N> {
        let (coded, zero) = (V::Mask::from_bitmask(simd, coded.into()), V::splat(simd, 0));
        let mut numbers = [zero; 16];
        for (at, numbers) in numbers.iter_mut().enumerate() {
            *numbers = coded.select(V::load_array(simd, levels.numbers[at]), zero) * self.scale(at);
        }
        if let Some(means) = means {
            numbers[0] = V::load_array(simd, means);
        }
        both_ways!(numbers, backwards);
        for (words, row) in words.iter_mut().zip(numbers.as_chunks::<4>().0) {
            let (prediction, mut mended) = (V::load_array(simd, *words), zero);
            for (x, difference) in (0..).zip(row) {
                mended |=
                    ((prediction >> (8 * x) & 0xff) + ((*difference + 32) >> 6)).max(0).min(255) << (8 * x);
            }
            *words = mended.to_array();
        }
        words
    }
}
