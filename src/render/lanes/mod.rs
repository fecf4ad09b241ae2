//! Sixteen values at a time: the vector types of every kernel, and the arithmetic they share.
//!
//! Kernels use only operations that IEEE 754 defines exactly, on the same sixteen lanes whatever the
//! processor, so every instruction set gives the same bits.
//!
//! Code gets the processor's instructions only where it is inlined into [`kernel!`]. Hence the
//! `#[inline(always)]` on helpers and closures, and loops in place of `array::map`.

mod vectors;

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::__m256;

pub(super) use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x16, i32x16, mask32x16};

pub(super) use self::vectors::Vectors;

pub(super) const LANES: usize = 16;

pub(super) type Floats<S> = f32x16<S>;
pub(super) type Ints<S> = i32x16<S>;
pub(super) type Mask<S> = mask32x16<S>;

/// The instruction sets that the kernels are compiled for. Each costs build time, so those between the
/// baseline and AVX2, which few processors stop at, are left out.
#[derive(Clone, Copy, Debug)]
pub(super) enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Sse2(fearless_simd::Sse2),
    /// Whatever another kind of processor has.
    #[cfg(not(target_arch = "x86_64"))]
    Other(Level),
    /// Plain arithmetic, a lane at a time: the twin that the others are tested against.
    #[cfg(all(test, feature = "scalar-twin"))]
    Scalar(fearless_simd::Fallback),
}

impl Instructions {
    /// Those that this processor has, best first.
    #[cfg(target_arch = "x86_64")]
    pub fn available() -> Vec<Instructions> {
        let level = Level::new();
        let (avx512, avx2) = (level.as_avx512().map(Self::Avx512), level.as_avx2().map(Self::Avx2));
        [avx512, avx2, level.as_sse2().map(Self::Sse2)].into_iter().flatten().collect()
    }

    #[cfg(not(target_arch = "x86_64"))]
    pub fn available() -> Vec<Instructions> {
        vec![Instructions::Other(Level::new())]
    }
}

impl Default for Instructions {
    fn default() -> Instructions {
        Instructions::available()[0]
    }
}

/// Evaluates `$body` with `$simd` as the token of some [`Instructions`].
macro_rules! dispatch {
    ($instructions:expr, $simd:ident => $body:expr) => {
        $crate::render::lanes::with_stack(|| match $instructions {
            #[cfg(target_arch = "x86_64")]
            $crate::render::lanes::Instructions::Avx512($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::render::lanes::Instructions::Avx2($simd) => $body,
            #[cfg(target_arch = "x86_64")]
            $crate::render::lanes::Instructions::Sse2($simd) => $body,
            #[cfg(all(test, feature = "scalar-twin"))]
            $crate::render::lanes::Instructions::Scalar($simd) => $body,
            #[cfg(not(target_arch = "x86_64"))]
            $crate::render::lanes::Instructions::Other(level) => fearless_simd::dispatch!(level, $simd => $body),
        })
    };
}
pub(super) use dispatch;

/// In the debug build of a program that uses the library, the inlined kernels would overflow a thread's own stack.
pub(super) fn with_stack<R>(work: impl FnOnce() -> R) -> R {
    const UNOPTIMISED_STACK_BYTES: usize = 64 << 20;
    if env!("ANIM_OPT_LEVEL") == "0" { stacker::grow(UNOPTIMISED_STACK_BYTES, work) } else { work() }
}

/// Compiles a block for the instruction set of `$simd`.
macro_rules! kernel {
    ($simd:ident, $body:block) => {
        $crate::render::lanes::run_kernel(
            $simd,
            #[inline(always)]
            || $body,
        )
    };
}
pub(super) use kernel;

/// Keeps each kernel a function of its own. With the baseline instructions they would all merge into one,
/// which takes minutes to optimise.
#[inline(never)]
pub(super) fn run_kernel<S: Simd, R>(simd: S, kernel: impl FnOnce() -> R) -> R {
    simd.vectorize(kernel)
}

/// A vector at rest, on a cache line of its own.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct LaneRow<T = f32>(pub [T; LANES]);

impl LaneRow<f32> {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Floats<S> {
        Floats::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: Floats<S>) {
        value.store_array(&mut self.0);
    }
}

impl LaneRow<i32> {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Ints<S> {
        Ints::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, value: Ints<S>) {
        value.store_array(&mut self.0);
    }
}

#[inline(always)]
pub(super) fn load<S: Simd, const N: usize>(simd: S, rows: &[LaneRow; N]) -> [Floats<S>; N] {
    let mut values = [floats(simd, 0.0); N];
    for n in 0..N {
        values[n] = rows[n].load(simd);
    }
    values
}

#[inline(always)]
pub(super) fn store<S: Simd, const N: usize>(rows: &mut [LaneRow; N], values: [Floats<S>; N]) {
    for n in 0..N {
        rows[n].store(values[n]);
    }
}

/// Whether the processor's own vectors have only four lanes. Moving values between lanes is then no faster
/// than a plain loop, and very slow to compile.
const fn is_narrow<S: Simd>() -> bool {
    <S::f32s as SimdBase<S>>::LEN <= 4
}

/// Adds some `lanes` to the first `count` values of a list that has a whole vector to spare.
#[inline(always)]
pub(super) fn append<S: Simd>(list: &mut [i32], count: &mut usize, values: Ints<S>, lanes: Mask<S>) {
    let free = &mut list[*count..*count + LANES];
    if const { is_narrow::<S>() } {
        free.iter_mut().zip(Ones(bits(lanes))).for_each(|(place, lane)| *place = values[lane]);
    } else {
        values.compress(lanes).store_slice(free);
    }
    *count += bits(lanes).count_ones() as usize;
}

/// The reverse of [`append`]: deals the first values of a list out to some `lanes`. The others get zero.
#[inline(always)]
pub(super) fn deal<S: Simd>(simd: S, list: &[f32], lanes: Mask<S>) -> Floats<S> {
    if const { is_narrow::<S>() } {
        let mut row = LaneRow::<f32>::default();
        Ones(bits(lanes)).zip(list).for_each(|(lane, value)| row.0[lane] = *value);
        row.load(simd)
    } else {
        Floats::from_slice(simd, &list[..LANES]).expand(lanes)
    }
}

/// Each lane's own number.
pub(super) const LANE: LaneRow<i32> = LaneRow([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);

#[inline(always)]
pub(super) fn floats<S: Simd>(simd: S, value: f32) -> Floats<S> {
    Floats::splat(simd, value)
}

#[inline(always)]
pub(super) fn ints<S: Simd>(simd: S, value: i32) -> Ints<S> {
    Ints::splat(simd, value)
}

#[inline(always)]
pub(super) fn bits<S: Simd>(mask: Mask<S>) -> u32 {
    mask.to_bitmask() as u32
}

/// The lowest lane that is set. There must be one.
#[inline(always)]
pub(super) fn first_lane<S: Simd>(mask: Mask<S>) -> usize {
    bits(mask).trailing_zeros() as usize % LANES
}

/// The positions of the ones in a number, lowest first.
pub(super) struct Ones(pub u32);

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let position = self.0.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(position as usize % LANES)
    }
}

/// Clamping that turns NaN into the bound. `max` and `min` do that on x86, but not everywhere.
pub(super) trait Clamp<S: Simd>: Sized {
    fn at_least(self, low: impl SimdInto<Self, S>) -> Self;
    fn at_most(self, high: impl SimdInto<Self, S>) -> Self;
    fn saturate(self) -> Self;
}

impl<S: Simd> Clamp<S> for Floats<S> {
    #[inline(always)]
    fn at_least(self, low: impl SimdInto<Self, S>) -> Self {
        let low = low.simd_into(self.simd);
        if cfg!(target_arch = "x86_64") { self.max(low) } else { self.simd_gt(low).select(self, low) }
    }

    #[inline(always)]
    fn at_most(self, high: impl SimdInto<Self, S>) -> Self {
        let high = high.simd_into(self.simd);
        if cfg!(target_arch = "x86_64") { self.min(high) } else { self.simd_lt(high).select(self, high) }
    }

    #[inline(always)]
    fn saturate(self) -> Self {
        self.at_least(0.0).at_most(1.0)
    }
}

/// Turns sixteen groups of four into a vector for each of the four.
#[inline(always)]
pub(super) fn unzip_fours<S: Simd>(simd: S, groups: [[f32; 4]; LANES]) -> [Floats<S>; 4] {
    let [a, b, c, d] = bytemuck::cast::<_, [[f32; LANES]; 4]>(groups);
    let [a, b, c, d] = load(simd, &[LaneRow(a), LaneRow(b), LaneRow(c), LaneRow(d)]);
    let (first, second) = (a.deinterleave(b), c.deinterleave(d));
    let ((x, z), (y, w)) = (first.0.deinterleave(second.0), first.1.deinterleave(second.1));
    [x, y, z, w]
}

/// Swaps rows and lanes: turns sixteen records into a vector for each field, and back.
#[inline(always)]
pub(super) fn transpose<S: Simd>(rows: [Floats<S>; LANES]) -> [Floats<S>; LANES] {
    #[cfg(target_arch = "x86_64")]
    if const { <S::f32s as SimdBase<S>>::LEN == 8 }
        && let Some(avx2) = rows[0].simd.level().as_avx2()
    {
        let (mut numbers, mut rows) = ([[0.0; LANES]; LANES], rows);
        for (numbers, row) in numbers.iter_mut().zip(&rows) {
            row.store_array(numbers);
        }
        let numbers: [[f32; LANES]; LANES] = bytemuck::cast(transpose_halves(avx2, bytemuck::cast(numbers)));
        for (numbers, row) in numbers.iter().zip(&mut rows) {
            *row = Floats::load_array_ref(row.simd, numbers);
        }
        return rows;
    }
    if const { is_narrow::<S>() } {
        transpose_plainly(&rows)
    } else {
        shuffle(shuffle(shuffle(shuffle(rows))))
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// AVX2 is quick only at moving values within a group of four, so this takes a third of the steps of [`shuffle`].
    #[inline(always)]
    fn transpose_halves(avx2: Avx2, rows: [[__m256; 2]; LANES]) -> [[__m256; 2]; LANES] {
        use std::arch::x86_64::{
            _mm256_permute2f128_ps, _mm256_shuffle_ps, _mm256_unpackhi_ps, _mm256_unpacklo_ps,
        };
        let mut columns = rows;
        macro_rules! fours {
            ($first:expr, $half:expr) => {{
                let (a, b, c, d) = (
                    rows[$first][$half],
                    rows[$first + 1][$half],
                    rows[$first + 2][$half],
                    rows[$first + 3][$half],
                );
                let (low, high) = (
                    [_mm256_unpacklo_ps(a, b), _mm256_unpacklo_ps(c, d)],
                    [_mm256_unpackhi_ps(a, b), _mm256_unpackhi_ps(c, d)],
                );
                [
                    _mm256_shuffle_ps::<0x44>(low[0], low[1]),
                    _mm256_shuffle_ps::<0xee>(low[0], low[1]),
                    _mm256_shuffle_ps::<0x44>(high[0], high[1]),
                    _mm256_shuffle_ps::<0xee>(high[0], high[1]),
                ]
            }};
        }
        macro_rules! eights {
            ($(($down:literal, $across:literal))*) => {$(
                let (upper, lower) = (fours!(8 * $down, $across), fours!(8 * $down + 4, $across));
                for at in 0..4 {
                    columns[8 * $across + at][$down] = _mm256_permute2f128_ps::<0x20>(upper[at], lower[at]);
                    columns[8 * $across + at + 4][$down] = _mm256_permute2f128_ps::<0x31>(upper[at], lower[at]);
                }
            )*};
        }
        eights!((0, 0)(0, 1)(1, 0)(1, 1));
        columns
    }
);

#[inline(never)]
fn transpose_plainly<S: Simd>(rows: &[Floats<S>; LANES]) -> [Floats<S>; LANES] {
    std::array::from_fn(|lane| Floats::from_fn(rows[0].simd, |row| rows[row][lane]))
}

/// A riffle of all 256 values, which rotates the eight bits of each one's place by one.
#[inline(always)]
fn shuffle<S: Simd>(r: [Floats<S>; LANES]) -> [Floats<S>; LANES] {
    macro_rules! riffle {
        ($($row:literal)*) => { [$(r[$row].zip_low(r[$row + 8]), r[$row].zip_high(r[$row + 8])),*] };
    }
    riffle!(0 1 2 3 4 5 6 7)
}

/// Of positive numbers, to within 4e-5.
#[inline(always)]
pub(super) fn log2<S: Simd>(x: Floats<S>) -> Floats<S> {
    let raw: Ints<S> = x.bitcast();
    let exponent = (raw - std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
    let t = (raw - (exponent << 23)).bitcast::<Floats<S>>() - 1.0;
    let series = (((t * 0.255_633_1 - 0.391_122_5) * t + 0.485_217_8) * t - 0.720_541_2) * t + 1.442_648;
    exponent.to_float::<Floats<S>>() + series * t
}

/// Of numbers up to 0, to within a part in 9,000.
#[inline(always)]
pub(super) fn exp2<S: Simd>(x: Floats<S>) -> Floats<S> {
    let x = x.at_least(-40.0).at_most(0.0);
    let whole = x.floor();
    let t = x - whole;
    let series = ((t * 0.079_085_7 + 0.224_516_3) * t + 0.696_390_6) * t + 0.999_896_7;
    (series.bitcast::<Ints<S>>() + (whole.to_int::<Ints<S>>() << 23)).bitcast()
}
