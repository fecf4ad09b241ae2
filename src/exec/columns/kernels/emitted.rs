//! Holds a plan's kernels as machine code, and runs them.

use super::Kernel;
use super::graph::{Node, Place, nodes_of, scratch};
use super::x86::{Width, emit};
use crate::exec::columns::arithmetic::Lanes;
use crate::exec::columns::{Blocks, Mask};
use crate::exec::compiled::Executable;

pub(in crate::exec::columns) struct Emitted {
    code: Executable,
    width: Width,
    /// By kernel: for any mask, and for a full one.
    starts: Vec<[usize; 2]>,
    /// How many columns the kernels touch, of the plan's and of the scratch memory.
    columns: usize,
    scratch: usize,
}

/// One thread's memory for kernels, as [`scratch`] lays it out.
pub(in crate::exec::columns) struct Scratch {
    columns: Vec<Lanes>,
    /// The one that is spread out in it.
    mask: Mask,
}

impl Default for Scratch {
    fn default() -> Scratch {
        let mut columns = vec![Lanes::splat(0.0); scratch::FREE];
        (columns[scratch::ONE], columns[scratch::SIGN]) = (Lanes::splat(1.0), Lanes::splat(-0.0));
        Scratch { columns, mask: 0 }
    }
}

impl Emitted {
    pub(super) fn new(kernels: &[&Kernel]) -> Option<Emitted> {
        Emitted::of_width(kernels, Width::available().next()?)
    }

    fn of_width(kernels: &[&Kernel], width: Width) -> Option<Emitted> {
        let (mut code, mut starts, mut columns, mut scratch) =
            (Vec::new(), vec![[0; 2]; kernels.len()], 0, 0);
        for (kernel, is_full) in kernels.iter().flat_map(|kernel| [(kernel, false), (kernel, true)]) {
            let nodes = nodes_of(kernel, is_full);
            for node in &nodes {
                if let Node::Load(Place::Column(column)) | Node::Store(column, _) = node {
                    columns = columns.max(column + 1);
                }
            }
            starts[kernel.number][usize::from(is_full)] = code.len();
            scratch = scratch.max(emit(&nodes, width, &mut code));
        }
        Some(Emitted { code: Executable::new(&code)?, width, starts, columns, scratch })
    }

    /// Returns whether every store was finite.
    pub fn run(&self, kernel: &Kernel, columns: &mut [Lanes], scratch: &mut Scratch, mask: Mask) -> bool {
        if scratch.columns.len() < self.scratch {
            scratch.columns.resize(self.scratch, Lanes::splat(0.0));
        }
        let is_full = mask == Mask::MAX;
        if !is_full && std::mem::replace(&mut scratch.mask, mask) != mask {
            scratch.columns[scratch::ACTIVE].spread(mask);
        }
        let groups = match self.width {
            Width::Avx512 => Blocks::of(mask).0,
            Width::Avx if is_full => u32::MAX,
            Width::Avx => Blocks::of(mask).fold(0, |groups, block| groups | 0b11 << (2 * block)),
        };
        // What is the same in every lane is read from the first.
        let (start, columns) =
            (self.starts[kernel.number][usize::from(is_full)], &mut columns[..self.columns]);
        self.code.run_kernel(start, columns, &mut scratch.columns, groups | 1) == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::combine;
    use crate::exec::columns::arithmetic::tests::AWKWARD;
    use crate::exec::columns::arithmetic::{Arithmetic, Formula, Write, compute};
    use crate::exec::columns::lanes;
    use crate::exec::columns::plan::Step;
    use crate::ir::{BinaryOp, UnaryOp};

    /// More than there are registers.
    const COLUMNS: usize = 48;

    fn instruction(below: &mut impl FnMut(usize) -> usize) -> Arithmetic {
        use BinaryOp::*;
        use UnaryOp::*;
        let [to, a, b, c] = [0; 4].map(|_| below(COLUMNS));
        let sums = [
            Formula::Plus(a, b),
            Formula::Minus(a, b),
            Formula::PlusProduct(a, b, c),
            Formula::MinusProduct(a, b, c),
            Formula::PlusQuotient(a, b, c),
        ];
        match below(60) {
            0 => Arithmetic::Store { to, a },
            1..6 => Arithmetic::Move { to, a },
            6..10 => Arithmetic::Copy { to, a },
            10..22 => Arithmetic::Unary { op: [Negate, Not, Abs, Floor, Ceil, Sqrt][below(6)], to, a },
            22..42 => Arithmetic::Binary {
                op: [Multiply, Divide, Min, Max, Less, LessEqual, Equal, NotEqual][below(8)],
                to,
                a,
                b,
            },
            _ => {
                Arithmetic::Sum { to, formula: sums[below(5)], write: [Write::All, Write::Masked][below(2)] }
            }
        }
    }

    #[test]
    fn every_width_agrees_with_the_column_interpreter() {
        let mut state = 0;
        let mut below = |count: usize| {
            state = combine(state, 1);
            state as usize % count
        };
        for round in 0..300 {
            let code: Vec<_> = (0..[3, 30, 200][round % 3]).map(|_| instruction(&mut below)).collect();
            let kernel = Kernel::new(0, vec![Step::Arithmetic(code.clone())], &|_| usize::MAX);
            let mut start = vec![Lanes::splat(0.0); COLUMNS];
            start.iter_mut().flat_map(|it| it.iter_mut()).for_each(|it| *it = AWKWARD[below(AWKWARD.len())]);
            let mask = [Mask::MAX, 1 << below(128), (Mask::MAX / 7) >> below(120), Mask::MAX << below(128)]
                [below(4)];
            let seen = |is_finite: bool, columns: &[Lanes]| {
                let numbers = columns.iter().flat_map(|column| lanes(mask).map(|lane| column[lane]));
                (is_finite, Vec::from_iter(numbers.map(|it| if it.is_nan() { 1 } else { it.to_bits() })))
            };
            let mut plain = start.clone();
            let expected = seen(compute(fearless_simd::Level::new(), &code, &mut plain, mask), &plain);
            for width in Width::available() {
                let (emitted, mut columns) = (Emitted::of_width(&[&kernel], width).unwrap(), start.clone());
                let is_finite = emitted.run(&kernel, &mut columns, &mut Scratch::default(), mask);
                assert!(seen(is_finite, &columns) == expected, "round {round} on {width:?}: {code:?}");
            }
        }
    }
}
