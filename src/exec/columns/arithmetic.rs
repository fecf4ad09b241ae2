//! The SIMD kernels. They use only operations that IEEE 754 defines exactly, so every processor gives the bits
//! that [`BinaryOp::apply`] and [`UnaryOp::apply`] do.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8, u64x8};

use super::{BLOCK, BLOCKS, Blocks, Mask, lanes};
use crate::ir::{BinaryOp, UnaryOp};

/// With no more blocks than this in a mask, it pays to skip the others.
const FEW_BLOCKS: u32 = 10;

/// For each byte of a mask, all ones in the lanes that it has. The compiler would turn a plain `select` into a masked
/// store, which is ten times slower on AMD's processors before Zen 4.
static SPREAD: [[u64; BLOCK]; 256] = {
    let (mut table, mut at) = ([[0; BLOCK]; 256], 0);
    while at < 256 * BLOCK {
        let (byte, bit) = (at / BLOCK, at % BLOCK);
        table[byte][bit] = (byte as u64 >> bit & 1).wrapping_neg();
        at += 1;
    }
    table
};

/// An index into the number registers.
pub(super) type Column = usize;

/// The block to spare keeps the same lanes of many columns from all wanting one set of the cache.
#[derive(Clone)]
#[repr(C, align(64))]
pub(super) struct Lanes([[f64; BLOCK]; BLOCKS], [f64; BLOCK]);

impl Lanes {
    pub const fn splat(number: f64) -> Lanes {
        Lanes([[number; BLOCK]; BLOCKS], [0.0; BLOCK])
    }

    /// Sets all the bits of the mask's lanes, and none of the others'.
    #[cfg(target_arch = "x86_64")]
    pub fn spread(&mut self, mask: Mask) {
        for (block, byte) in self.0.iter_mut().zip(mask.to_le_bytes()) {
            *block = SPREAD[usize::from(byte)].map(f64::from_bits);
        }
    }
}

impl std::ops::Deref for Lanes {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        self.0.as_flattened()
    }
}

impl std::ops::DerefMut for Lanes {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        self.0.as_flattened_mut()
    }
}

/// Moves and stores leave the lanes outside the mask as they were. A copy, and what is computed once, also fill the
/// first lane. Otherwise anything may be left there.
#[derive(Clone, Copy, Debug)]
#[rustfmt::skip]
pub(super) enum Arithmetic {
    Unary { op: UnaryOp, to: Column, a: Column },
    Binary { op: BinaryOp, to: Column, a: Column, b: Column },
    /// For operands that are the same in every lane.
    UnaryOnce { op: UnaryOp, to: Column, a: Column },
    BinaryOnce { op: BinaryOp, to: Column, a: Column, b: Column },
    Copy { to: Column, a: Column },
    Move { to: Column, a: Column },
    /// A move that fails if a number is not finite.
    Store { to: Column, a: Column },
    Sum { to: Column, formula: Formula, write: Write },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Formula {
    Plus(Column, Column),
    Minus(Column, Column),
    /// The first, and the product of the other two.
    PlusProduct(Column, Column, Column),
    MinusProduct(Column, Column, Column),
    /// The first, and the second over the third.
    PlusQuotient(Column, Column, Column),
}

/// How a sum is kept: as by a `Copy`, a `Move` or a `Store`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Write {
    All,
    Masked,
    Finite,
}

/// The condition of a branch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Test {
    pub comparison: BinaryOp,
    pub a: Column,
    pub b: Column,
}

impl Arithmetic {
    /// Those that it reads, and the one that it writes.
    pub fn columns(&mut self) -> (Vec<&mut Column>, &mut Column) {
        match self {
            Arithmetic::Sum { to, formula: Formula::Plus(a, b) | Formula::Minus(a, b), .. } => {
                (vec![a, b], to)
            }
            Arithmetic::Sum {
                to,
                formula:
                    Formula::PlusProduct(a, b, c)
                    | Formula::MinusProduct(a, b, c)
                    | Formula::PlusQuotient(a, b, c),
                ..
            } => (vec![a, b, c], to),
            Arithmetic::Binary { to, a, b, .. } | Arithmetic::BinaryOnce { to, a, b, .. } => (vec![a, b], to),
            Arithmetic::Unary { to, a, .. }
            | Arithmetic::UnaryOnce { to, a, .. }
            | Arithmetic::Copy { to, a }
            | Arithmetic::Move { to, a }
            | Arithmetic::Store { to, a } => (vec![a], to),
        }
    }
}

/// Returns whether every store was finite.
pub(super) fn compute(level: Level, code: &[Arithmetic], columns: &mut [Lanes], mask: Mask) -> bool {
    dispatch!(level, simd => compute_with(simd, code, columns, mask))
}

/// The lanes in which the comparison holds.
pub(super) fn holds(level: Level, comparison: BinaryOp, a: &Lanes, b: &Lanes) -> Mask {
    dispatch!(level, simd => holds_with(simd, comparison, a, b))
}

#[inline(always)]
fn holds_with<S: Simd>(simd: S, comparison: BinaryOp, a: &Lanes, b: &Lanes) -> Mask {
    macro_rules! each {
        ($compare:ident) => {{
            let mut halves = [0; 2];
            for (half, bits) in halves.iter_mut().enumerate() {
                for block in (half * BLOCKS / 2..(half + 1) * BLOCKS / 2).rev() {
                    let (a, b) =
                        (f64x8::load_array_ref(simd, &a.0[block]), f64x8::load_array_ref(simd, &b.0[block]));
                    *bits = *bits << BLOCK | a.$compare(b).to_bitmask();
                }
            }
            Mask::from(halves[0]) | Mask::from(halves[1]) << 64
        }};
    }
    match comparison {
        BinaryOp::Less => each!(simd_lt),
        BinaryOp::LessEqual => each!(simd_le),
        _ => each!(simd_eq) ^ if comparison == BinaryOp::Equal { 0 } else { Mask::MAX },
    }
}

#[inline(always)]
fn compute_with<S: Simd>(simd: S, code: &[Arithmetic], columns: &mut [Lanes], mask: Mask) -> bool {
    let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
    let (bytes, in_use) = (mask.to_le_bytes(), Blocks::of(mask));
    // It stays zero while all that is stored is finite.
    let mut total = zero;
    macro_rules! each {
        ($to:ident, |$($name:ident),+ $(; $active:ident)?| $result:expr) => {{
            // Lets the compiler drop the checks from the loops.
            assert!($to < columns.len() $(&& $name < columns.len())+);
            if in_use.0.count_ones() > FEW_BLOCKS {
                each!(@in 0..BLOCKS, $to, |$($name),+ $(; $active)?| $result)
            } else {
                each!(@in in_use, $to, |$($name),+ $(; $active)?| $result)
            }
        }};
        (@in $blocks:expr, $to:ident, |$($name:ident),+ $(; $active:ident)?| $result:expr) => {
            for block in $blocks {
                $(let $active = u64x8::load_array_ref(simd, &SPREAD[usize::from(bytes[block])]);)?
                let result = {
                    $(let $name = f64x8::load_array_ref(simd, &columns[$name].0[block]);)+
                    $result
                };
                result.store_slice(&mut columns[$to].0[block]);
            }
        };
    }
    macro_rules! keep {
        ($how:expr, $to:ident, |$($name:ident),+| $result:expr) => {{
            // Two, so that an addition need not wait for the one before.
            let mut sums = [zero; 2];
            match ($how, mask == Mask::MAX) {
                (Write::All, _) | (Write::Masked, true) => each!($to, |$($name),+| $result),
                (Write::Masked, false) => each!($to, |$($name),+, $to; active| choose(active, $result, $to)),
                (Write::Finite, true) => each!($to, |$($name),+| {
                    let result = $result;
                    sums = [sums[1] + result * zero, sums[0]];
                    result
                }),
                (Write::Finite, false) => each!($to, |$($name),+, $to; active| {
                    let result = $result;
                    sums = [sums[1] + choose(active, result * zero, zero), sums[0]];
                    choose(active, result, $to)
                }),
            }
            total += sums[0] + sums[1];
        }};
    }
    for instruction in code {
        match *instruction {
            Arithmetic::Binary { op, to, a, b } => match op {
                BinaryOp::Multiply => each!(to, |a, b| a * b),
                BinaryOp::Divide => each!(to, |a, b| a / b),
                BinaryOp::Min => each!(to, |a, b| (b.simd_lt(a) | !b.simd_eq(b)).select(b, a)),
                BinaryOp::Max => each!(to, |a, b| (a.simd_lt(b) | !b.simd_eq(b)).select(b, a)),
                BinaryOp::Less => each!(to, |a, b| a.simd_lt(b).select(one, zero)),
                BinaryOp::LessEqual => each!(to, |a, b| a.simd_le(b).select(one, zero)),
                BinaryOp::Equal => each!(to, |a, b| a.simd_eq(b).select(one, zero)),
                BinaryOp::NotEqual => each!(to, |a, b| a.simd_eq(b).select(zero, one)),
                _ => lane_by_lane(*instruction, columns, mask),
            },
            Arithmetic::Unary { op, to, a } => match op {
                UnaryOp::Negate => each!(to, |a| -a),
                UnaryOp::Not => each!(to, |a| a.simd_eq(zero).select(one, zero)),
                UnaryOp::Abs => each!(to, |a| a.abs()),
                UnaryOp::Floor => each!(to, |a| a.floor()),
                UnaryOp::Ceil => each!(to, |a| a.ceil()),
                UnaryOp::Sqrt => each!(to, |a| a.sqrt()),
                _ => lane_by_lane(*instruction, columns, mask),
            },
            Arithmetic::UnaryOnce { to, .. } | Arithmetic::BinaryOnce { to, .. } => {
                lane_by_lane(*instruction, columns, 1);
                let same = f64x8::splat(simd, columns[to][0]);
                columns[to].0.iter_mut().for_each(|block| same.store_slice(block));
            }
            Arithmetic::Copy { to, a } => each!(@in 0..BLOCKS, to, |a| a),
            Arithmetic::Move { to, a } => keep!(Write::Masked, to, |a| a),
            Arithmetic::Store { to, a } => keep!(Write::Finite, to, |a| a),
            Arithmetic::Sum { to, formula, write } => match formula {
                Formula::Plus(a, b) => keep!(write, to, |a, b| a + b),
                Formula::Minus(a, b) => keep!(write, to, |a, b| a - b),
                Formula::PlusProduct(a, b, c) => keep!(write, to, |a, b, c| a + b * c),
                Formula::MinusProduct(a, b, c) => keep!(write, to, |a, b, c| a - b * c),
                Formula::PlusQuotient(a, b, c) => keep!(write, to, |a, b, c| a + b / c),
            },
        }
    }
    total.simd_eq(zero).all_true()
}

#[inline(always)]
fn choose<S: Simd>(is_new: u64x8<S>, new: f64x8<S>, old: f64x8<S>) -> f64x8<S> {
    (new.bitcast::<u64x8<S>>() & is_new | old.bitcast::<u64x8<S>>() & !is_new).bitcast()
}

#[inline(never)]
fn lane_by_lane(instruction: Arithmetic, columns: &mut [Lanes], mask: Mask) {
    for lane in lanes(mask) {
        match instruction {
            Arithmetic::Unary { op, to, a } | Arithmetic::UnaryOnce { op, to, a } => {
                columns[to][lane] = op.apply(columns[a][lane])
            }
            Arithmetic::Binary { op, to, a, b } | Arithmetic::BinaryOnce { op, to, a, b } => {
                columns[to][lane] = op.apply(columns[a][lane], columns[b][lane]);
            }
            _ => unreachable!("moves and sums are SIMD"),
        }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub(in crate::exec::columns) const AWKWARD: [f64; 11] = [
        0.0,
        -0.0,
        1.0,
        -2.5,
        0.5,
        1e-310,
        1e308,
        4503599627370497.0,
        f64::INFINITY,
        f64::NEG_INFINITY,
        f64::NAN,
    ];

    #[test]
    fn every_instruction_set_agrees_with_plain_arithmetic() {
        use BinaryOp::*;
        let mut columns = vec![Lanes::splat(0.0); 3];
        for lane in 0..AWKWARD.len() * AWKWARD.len() {
            (columns[0][lane], columns[1][lane]) =
                (AWKWARD[lane / AWKWARD.len()], AWKWARD[lane % AWKWARD.len()]);
        }
        let binary = [Add, Subtract, Multiply, Divide, Min, Max, Less, LessEqual, Equal, NotEqual]
            .map(|op| Arithmetic::Binary { op, to: 2, a: 0, b: 1 });
        let unary =
            [UnaryOp::Negate, UnaryOp::Not, UnaryOp::Abs, UnaryOp::Floor, UnaryOp::Ceil, UnaryOp::Sqrt]
                .map(|op| Arithmetic::Unary { op, to: 2, a: 0 });
        let mut levels = vec![Level::new(), Level::fallback()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(
            Level::new()
                .as_avx2()
                .map(Level::Avx2)
                .into_iter()
                .chain(Level::new().as_sse2().map(Level::Sse2)),
        );
        for instruction in binary.into_iter().chain(unary) {
            let bits = |columns: &[Lanes]| {
                columns[2].iter().map(|it| if it.is_nan() { 1 } else { it.to_bits() }).collect::<Vec<_>>()
            };
            lane_by_lane(instruction, &mut columns, Mask::MAX);
            let plain = bits(&columns);
            let mut fused = vec![instruction];
            super::super::fuse::fuse(&mut fused, &|_| false);
            for level in &levels {
                columns[2] = Lanes::splat(7.0);
                compute(*level, &fused, &mut columns, Mask::MAX);
                assert_eq!(bits(&columns), plain, "{instruction:?} on {level:?}");
                if let Arithmetic::Binary { op: comparison, a, b, .. } = instruction
                    && comparison.compares()
                {
                    let found: Vec<usize> =
                        lanes(holds(*level, comparison, &columns[a], &columns[b])).collect();
                    assert_eq!(found, Vec::from_iter((0..plain.len()).filter(|lane| plain[*lane] != 0)));
                }
            }
        }
    }
}
