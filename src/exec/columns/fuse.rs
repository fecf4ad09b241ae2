//! Joins a product or a quotient, the sum that uses it and the move that keeps it into one instruction. Writing a
//! column is what an instruction's time goes on, so this nearly halves typical rules. Each operation still rounds by itself.

use super::arithmetic::{Arithmetic, Column, Formula, Write};
use crate::ir::BinaryOp;

/// How far apart two instructions may be to be joined.
const FURTHEST: usize = 32;

/// Removes the store of a finite constant that is soon stored over, as the zero that an acceleration starts from is.
pub(super) fn forward_constants(run: &mut Vec<Arithmetic>, is_finite_constant: &impl Fn(Column) -> bool) {
    for at in (0..run.len()).rev() {
        let Arithmetic::Store { to, a } = run[at] else { continue };
        let later = &mut run[at + 1..];
        let next = later.iter_mut().take(2 * FURTHEST).position(|it| *it.columns().1 == to);
        let Some(next) = next.filter(|_| is_finite_constant(a)) else { continue };
        let reads = later[..=next].iter_mut().flat_map(|it| it.columns().0);
        reads.filter(|read| **read == to).for_each(|read| *read = a);
        run.remove(at);
    }
}

/// `is_passing` tells whether a register is written once and read once.
pub(super) fn fuse(run: &mut Vec<Arithmetic>, is_passing: &impl Fn(Column) -> bool) {
    for instruction in std::mem::take(run) {
        let fused = match instruction {
            Arithmetic::Binary { op: op @ (BinaryOp::Add | BinaryOp::Subtract), to, a, b } => {
                let mut term = |column, wanted| {
                    take(run, column, is_passing, |it| match it {
                        Arithmetic::Binary { op, a, b, .. } if op == wanted => Some((a, b)),
                        _ => None,
                    })
                };
                let formula = match (op, term(b, BinaryOp::Multiply)) {
                    (BinaryOp::Add, Some((x, y))) => Formula::PlusProduct(a, x, y),
                    (BinaryOp::Add, None) => term(a, BinaryOp::Multiply)
                        .map(|(x, y)| Formula::PlusProduct(b, x, y))
                        .or_else(|| term(b, BinaryOp::Divide).map(|(x, y)| Formula::PlusQuotient(a, x, y)))
                        .unwrap_or(Formula::Plus(a, b)),
                    (_, Some((x, y))) => Formula::MinusProduct(a, x, y),
                    (_, None) => Formula::Minus(a, b),
                };
                Some(Arithmetic::Sum { to, formula, write: Write::All })
            }
            Arithmetic::Move { to, a } | Arithmetic::Store { to, a } => {
                let write = if matches!(instruction, Arithmetic::Move { .. }) {
                    Write::Masked
                } else {
                    Write::Finite
                };
                take(run, a, is_passing, |it| match it {
                    Arithmetic::Sum { formula, write: Write::All, .. } => {
                        Some(Arithmetic::Sum { to, formula, write })
                    }
                    _ => None,
                })
            }
            _ => None,
        };
        run.push(fused.unwrap_or(instruction));
    }
}

/// Removes the instruction that writes `column`, if `wanted` accepts it and it would give the same at the run's end.
fn take<T>(
    run: &mut Vec<Arithmetic>,
    column: Column,
    is_passing: &impl Fn(Column) -> bool,
    wanted: impl Fn(Arithmetic) -> Option<T>,
) -> Option<T> {
    let written = |mut instruction: Arithmetic| *instruction.columns().1;
    let back = run
        .iter()
        .rev()
        .take(FURTHEST)
        .position(|it| written(*it) == column)
        .filter(|_| is_passing(column))?;
    let at = run.len() - 1 - back;
    let mut producer = run[at];
    let (taken, (reads, _)) = (wanted(producer)?, producer.columns());
    let is_disturbed = run[at + 1..].iter().any(|later| reads.iter().any(|read| **read == written(*later)));
    (!is_disturbed).then(|| {
        run.remove(at);
        taken
    })
}
