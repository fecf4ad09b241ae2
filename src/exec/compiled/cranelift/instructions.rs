//! What the analysis and the translation need to know of each kind of bytecode.

use crate::exec::code::{Bytecode, Code, Slow};
use crate::ir::{Reg, UnaryOp};

/// A way to make a number that is whole if its operands are.
#[derive(Clone, Copy)]
pub(super) enum Formula {
    Same(Reg),
    Sum(Reg, Reg),
    Difference(Reg, Reg),
    Product(Reg, Reg),
    SumWithProduct(Reg, Reg, Reg),
    /// Rounded down, after being halved this many times. This and the next are whole whatever they are made from.
    Halved(Reg, u32),
    Rounded,
}

impl Formula {
    pub fn operands(self) -> Vec<Reg> {
        match self {
            Formula::Same(a) | Formula::Halved(a, _) => vec![a],
            Formula::Sum(a, b) | Formula::Difference(a, b) | Formula::Product(a, b) => vec![a, b],
            Formula::SumWithProduct(a, b, c) => vec![a, b, c],
            Formula::Rounded => vec![],
        }
    }
}

/// The register that the instruction at this place writes, and how.
pub(super) fn formula(code: &Code, at: usize) -> Option<(Reg, Formula)> {
    Some(match code.bytecode[at] {
        Bytecode::Move { to, a } => (to, Formula::Same(a)),
        Bytecode::Add { to, a, b } => (to, Formula::Sum(a, b)),
        Bytecode::Subtract { to, a, b } => (to, Formula::Difference(a, b)),
        Bytecode::Multiply { to, a, b } => (to, Formula::Product(a, b)),
        Bytecode::AddProduct { to, a, b, c } => (to, Formula::SumWithProduct(a, b, c)),
        Bytecode::Unary { op: UnaryOp::Floor, to, a }
            if let Some(&Bytecode::Divide { to: quotient, a: dividend, b }) = code.bytecode[..at].last()
                && quotient == a
                && dividend != a
                && let Some(divisor) = code.constant(b).filter(|it| f64::from(*it as u32) == *it)
                && (divisor as u32).is_power_of_two() =>
        {
            (to, Formula::Halved(dividend, (divisor as u32).ilog2()))
        }
        Bytecode::Unary { op: UnaryOp::Floor | UnaryOp::Ceil | UnaryOp::Round, to, .. }
        | Bytecode::Count { to, .. } => (to, Formula::Rounded),
        _ => return None,
    })
}

/// Where it may jump to, and whether it may also go on to the next.
pub(super) fn ways_on(instruction: &Bytecode) -> (Option<usize>, bool) {
    use Bytecode::*;
    match *instruction {
        Jump { target } | Charge { target, .. } => (Some(target as usize), false),
        JumpTrue { target, .. }
        | JumpLess { target, .. }
        | JumpLessEqual { target, .. }
        | JumpEqual { target, .. } => (Some(target as usize), true),
        Slow(ref slow) if let self::Slow::SkipBefore { target, .. } = **slow => (Some(target as usize), true),
        Return | ReturnNumber { .. } => (None, false),
        _ => (None, true),
    }
}

/// Whether it is left to the interpreter's own code, by a callback.
pub(super) fn is_apart(instruction: &Bytecode) -> bool {
    match instruction {
        Bytecode::Item(item) => !item.to.refs.is_empty(),
        Bytecode::SetItem(set) => !set.from.refs.is_empty(),
        Bytecode::Slow(slow) => match &**slow {
            Slow::Global { to, .. } | Slow::Other { to, .. } => !to.refs.is_empty() || to.nums.is_empty(),
            Slow::SetOwn { from, endless, .. } => *endless || !from.refs.is_empty(),
            Slow::Set { .. } => false,
            _ => true,
        },
        _ => false,
    }
}

/// The number registers that it reads, and those that it writes.
pub(super) fn registers(instruction: &Bytecode, code: &Code) -> (Vec<Reg>, Vec<Reg>) {
    use Bytecode::*;
    match *instruction {
        Move { to, a } | Unary { to, a, .. } => (vec![a], vec![to]),
        Add { to, a, b }
        | Subtract { to, a, b }
        | Multiply { to, a, b }
        | Divide { to, a, b }
        | Binary { to, a, b, .. } => (vec![a, b], vec![to]),
        AddProduct { to, a, b, c } => (vec![a, b, c], vec![to]),
        SinCos { sin, cos, a } => (vec![a], vec![sin, cos]),
        Jump { .. } | Charge { .. } => (vec![], vec![]),
        JumpTrue { a, .. } | ReturnNumber { a } => (vec![a], vec![]),
        JumpLess { a, b, .. } | JumpLessEqual { a, b, .. } | JumpEqual { a, b, .. } => (vec![a, b], vec![]),
        Get { to, .. } | Own { to, .. } | Count { to, .. } => (vec![], vec![to]),
        Item(ref item) => (
            item.outer.iter().chain([&item.last]).map(|pick| pick.index).collect(),
            item.to.nums.clone().collect(),
        ),
        SetItem(ref set) => {
            let indices = set.outer.iter().chain([&set.last]).map(|pick| pick.index);
            (indices.chain(set.from.nums.iter().copied()).collect(), vec![])
        }
        Call(ref call) => (call.args.nums.clone(), call.to.nums.clone().collect()),
        Return => (code.result.nums.clone(), vec![]),
        Slow(ref slow) => registers_of_slow(slow),
    }
}

fn registers_of_slow(slow: &Slow) -> (Vec<Reg>, Vec<Reg>) {
    use Slow::*;
    match slow {
        Native { args, to, .. } => (args.nums.clone(), to.nums.clone().collect()),
        Global { to, .. } | Disclose { to, .. } => (vec![], to.nums.clone().collect()),
        Enclose { values, .. } | Append { item: values, .. } | SetOwn { from: values, .. } => {
            (values.nums.clone(), vec![])
        }
        Set { a, .. } | Enter { frame: a, .. } => (vec![*a], vec![]),
        Draw { to } => (vec![], vec![*to]),
        Other { index, to, .. } => (vec![*index], to.nums.clone().collect()),
        MoveRef { .. } | Release(_) | OwnRef { .. } | Leave | SkipBefore { .. } => (vec![], vec![]),
    }
}
