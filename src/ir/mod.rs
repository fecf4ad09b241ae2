//! The structured form that every back end is built from.
//!
//! Values are taken apart here: a vector is three separate numbers and a record is its fields, so there are
//! few instructions, and what nothing reads is never computed.
//!
//! A register is written by one instruction only, unless by `Move`, `MoveRef`, `Append` or `SetItem`. The column
//! interpreter relies on that: only those need a mask.

pub(crate) mod actor;
pub(crate) mod args;
pub(crate) mod data;
mod effects;
pub(crate) mod native;
mod ops;
mod ownership;
pub(crate) mod price;
mod prune;
pub(crate) mod value;

use std::ops::Range;

pub(crate) use data::Data;
pub(crate) use effects::Effects;
pub(crate) use native::{Accepts, Check, Core, Helper, NativeId, Sublanguage, Traits};
pub(crate) use ops::{BinaryOp, UnaryOp};
pub(crate) use ownership::settle_ownership;
pub(crate) use prune::{Uses, prune};
pub(crate) use value::{
    ActorId, Captured, ClosureId, Flat, Layout, List, Measure, Notation, Object, ObjectKind, Part, Ref,
    SharedList, Type, Typed, Unit, Value, View, show_number,
};

use crate::base::{Pass, Span};

pub(crate) type Reg = u32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FunctionId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct GlobalId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SiteId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Label(pub u32);

/// What the interpreter keeps beside its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Var {
    Frame,
    /// How many random numbers this item has drawn on this frame.
    Draws,
    /// The step that random numbers hash; 0 outside `rules`.
    DrawStep,
    /// Where `self` is in its population.
    Index,
    /// At a birth, the set of fields that `spawn` gave, as bits. In a first step, the share of a whole one that it is.
    Given,
}

impl Var {
    pub const COUNT: usize = Var::Given as usize + 1;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Num {
    Reg(Reg),
    Const(f64),
}

#[derive(Clone, Debug)]
pub(crate) enum Obj {
    Reg(Reg),
    /// A register that is not read again, so that its reference can be moved out.
    Last(Reg),
    Const(Ref),
}

/// What can hold a list that is changed in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Holder {
    Reg(Reg),
    /// A slot of `self`.
    Own(usize),
}

/// One `[index]` on the way into a list, with the fields that follow it.
#[derive(Clone, Debug)]
pub(crate) struct Pick<Index> {
    pub index: Index,
    /// Of each of the list's items.
    pub item: Layout,
    /// Where the next list, or the value itself, is in the item.
    pub start: Layout,
    pub site: SiteId,
}

/// Where the parts of a value come from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Operands {
    pub nums: Vec<Num>,
    pub refs: Vec<Obj>,
}

/// Consecutive registers that hold one value.
#[derive(Clone, Debug, Default)]
pub(crate) struct Regs {
    pub nums: Range<Reg>,
    pub refs: Range<Reg>,
}

#[derive(Clone, Debug)]
pub(crate) struct NativeCall {
    pub native: NativeId,
    pub effects: Effects,
    pub args: Operands,
    pub types: Vec<Type>,
    pub spans: Vec<Span>,
    pub to: Regs,
    pub site: SiteId,
    /// Whether it is given a script function to call.
    pub calls_back: bool,
}

#[derive(Clone, Debug)]
#[rustfmt::skip]
pub(crate) enum Instruction {
    Move { to: Reg, from: Num },
    MoveRef { to: Reg, from: Obj },
    /// Drops a reference that is not read again.
    Release(Reg),
    Unary { op: UnaryOp, to: Reg, a: Num },
    Binary { op: BinaryOp, to: Reg, a: Num, b: Num },
    Get { to: Reg, var: Var },
    Set { var: Var, from: Num },
    Draw { to: Reg },
    /// Copies a part of it, from `start` on.
    Global { global: GlobalId, start: Layout, to: Regs, site: SiteId },
    Call { function: FunctionId, args: Operands, to: Regs, uses_self: bool, site: SiteId },
    Native(Box<NativeCall>),
    /// Packs what a function value captures into one reference.
    Enclose { to: Reg, values: Operands },
    Disclose { from: Obj, to: Regs },
    /// With `is_splice`, `item` is another list or string, and all of it is added.
    Append { list: Reg, item: Operands, is_splice: bool, site: SiteId },
    Count { to: Reg, list: Obj },
    /// With `is_next`, it is a `for` loop's: the index counts the turns, and the list stays the same.
    Item { list: Obj, path: Vec<Pick<Num>>, is_next: bool, to: Regs },
    /// Each list on the way is copied first if something else holds it. In `self`, it fails as `SetOwn` does.
    SetItem { list: Holder, path: Vec<Pick<Num>>, from: Operands, site: SiteId },
    /// Copies slots of `self`, from `start` on. With `is_last`, its references are replaced before they are read again.
    Own { start: Layout, to: Regs, is_last: bool },
    /// Fails if a number is not finite, unless `endless` allows infinity.
    SetOwn { start: Layout, from: Operands, endless: bool, site: SiteId },
    Other { actor: ActorId, start: Layout, index: Num, to: Regs, site: SiteId },
    If { condition: Num, then: Vec<Instruction>, otherwise: Vec<Instruction> },
    /// Repeats until an `Exit` leaves it.
    Loop { body: Vec<Instruction>, site: SiteId },
    Block { label: Label, body: Vec<Instruction> },
    /// Jumps to the end of the enclosing block of this label.
    Exit(Label),
    /// With `moves_self`, `self` is the same individual at that frame.
    At { frame: Num, is_shot: bool, moves_self: bool, body: Vec<Instruction>, site: SiteId },
    Look { pass: Pass, body: Vec<Instruction> },
}

/// The arguments are the first registers.
#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub body: Vec<Instruction>,
    pub result: Operands,
    pub parameters: Layout,
    pub registers: Layout,
    /// It does not use `self`, random numbers or the pen, and does not print.
    pub only_computes: bool,
    pub prints: bool,
    pub draws: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Global {
    pub function: FunctionId,
    pub is_constant: bool,
    /// What its random numbers hash.
    pub stream: u64,
}

/// A place where something can fail.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    pub span: Span,
    /// For a call or a read of a global, what the chain of calls says of it.
    pub note: Option<String>,
    /// The inlined call that it is in.
    pub caller: Option<SiteId>,
}

#[derive(Debug, Default)]
pub(crate) struct Module {
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub sites: Vec<Site>,
}

impl Obj {
    pub fn register(&self) -> Option<Reg> {
        if let Obj::Reg(reg) | Obj::Last(reg) = self { Some(*reg) } else { None }
    }
}

impl Operands {
    pub fn of(number: Num) -> Operands {
        Operands { nums: vec![number], refs: Vec::new() }
    }

    pub fn constant(value: &Value) -> Operands {
        let nums = value.nums.iter().copied().map(Num::Const).collect();
        Operands { nums, refs: value.refs.iter().cloned().map(Obj::Const).collect() }
    }

    pub fn as_constant(&self) -> Option<Value> {
        let num = |num: &Num| if let Num::Const(number) = num { Some(*number) } else { None };
        let obj = |obj: &Obj| if let Obj::Const(reference) = obj { Some(reference.clone()) } else { None };
        Some(Value {
            nums: self.nums.iter().map(num).collect::<Option<_>>()?,
            refs: self.refs.iter().map(obj).collect::<Option<_>>()?,
        })
    }

    pub fn part(&self, part: &Part) -> Operands {
        Operands { nums: self.nums[part.nums.clone()].to_vec(), refs: self.refs[part.refs.clone()].to_vec() }
    }

    /// Code after a `return` is never run, but it still needs operands of the right shape.
    pub fn shaped(mut self, layout: Layout) -> Operands {
        self.nums.resize(layout.nums, Num::Const(0.0));
        self.refs.resize(layout.refs, Obj::Const(Ref::Empty));
        self
    }

    pub fn extend(&mut self, more: Operands) {
        self.nums.extend(more.nums);
        self.refs.extend(more.refs);
    }

    pub fn layout(&self) -> Layout {
        Layout { nums: self.nums.len(), refs: self.refs.len() }
    }
}

impl Regs {
    pub fn start(&self) -> Layout {
        Layout { nums: self.nums.start as usize, refs: self.refs.start as usize }
    }

    pub fn operands(&self) -> Operands {
        Operands {
            nums: self.nums.clone().map(Num::Reg).collect(),
            refs: self.refs.clone().map(Obj::Reg).collect(),
        }
    }

    pub fn layout(&self) -> Layout {
        Layout { nums: self.nums.len(), refs: self.refs.len() }
    }
}

impl Instruction {
    /// The instruction lists directly inside this one.
    pub fn bodies(&self) -> [&[Instruction]; 2] {
        match self {
            Instruction::If { then, otherwise, .. } => [then, otherwise],
            Instruction::Loop { body, .. }
            | Instruction::Block { body, .. }
            | Instruction::At { body, .. }
            | Instruction::Look { body, .. } => [body, &[]],
            _ => [&[], &[]],
        }
    }

    /// Calls `visit` on each number that this instruction itself reads.
    pub fn each_read(&self, mut visit: impl FnMut(Num)) {
        match self {
            Instruction::Move { from: a, .. }
            | Instruction::Unary { a, .. }
            | Instruction::Set { from: a, .. }
            | Instruction::Other { index: a, .. }
            | Instruction::If { condition: a, .. }
            | Instruction::At { frame: a, .. } => visit(*a),
            Instruction::Binary { a, b, .. } => [*a, *b].into_iter().for_each(visit),
            Instruction::Call { args, .. }
            | Instruction::Append { item: args, .. }
            | Instruction::Enclose { values: args, .. }
            | Instruction::SetOwn { from: args, .. } => {
                args.nums.iter().copied().for_each(visit);
            }
            Instruction::Native(call) => call.args.nums.iter().copied().for_each(visit),
            Instruction::Item { path, .. } => path.iter().map(|pick| pick.index).for_each(visit),
            Instruction::SetItem { path, from, .. } => {
                path.iter().map(|pick| pick.index).chain(from.nums.iter().copied()).for_each(visit)
            }
            _ => {}
        }
    }

    /// The references that this instruction itself reads.
    pub fn refs_read(&self) -> &[Obj] {
        match self {
            Instruction::MoveRef { from: one, .. }
            | Instruction::Disclose { from: one, .. }
            | Instruction::Count { list: one, .. }
            | Instruction::Item { list: one, .. } => std::slice::from_ref(one),
            Instruction::Call { args, .. }
            | Instruction::Append { item: args, .. }
            | Instruction::Enclose { values: args, .. }
            | Instruction::SetItem { from: args, .. }
            | Instruction::SetOwn { from: args, .. } => &args.refs,
            Instruction::Native(call) => &call.args.refs,
            _ => &[],
        }
    }

    /// The reference registers that this instruction itself fills anew.
    pub fn refs_written(&self) -> Range<Reg> {
        match self {
            Instruction::MoveRef { to, .. } | Instruction::Enclose { to, .. } => *to..*to + 1,
            Instruction::Global { to, .. }
            | Instruction::Call { to, .. }
            | Instruction::Disclose { to, .. }
            | Instruction::Item { to, .. }
            | Instruction::Own { to, .. }
            | Instruction::Other { to, .. } => to.refs.clone(),
            Instruction::Native(call) => call.to.refs.clone(),
            _ => 0..0,
        }
    }
}

/// Calls `visit` on every instruction, outer ones first.
pub(crate) fn walk<'a>(body: &'a [Instruction], visit: &mut impl FnMut(&'a Instruction)) {
    for inst in body {
        visit(inst);
        inst.bodies().into_iter().for_each(|inner| walk(inner, visit));
    }
}

/// A name for top-level nodes, and the statements that may place one of that name.
#[derive(Clone, Debug)]
pub(crate) struct RootName {
    pub name: String,
    pub statements: Vec<usize>,
}

/// A top-level statement that draws.
#[derive(Clone, Debug)]
pub(crate) struct Statement<Function = FunctionId> {
    pub function: Function,
    pub stream: u64,
    /// The last statement above it whose transform is still in force.
    pub pen_from: Option<usize>,
    /// False for the statements of a file brought in by `use`.
    pub is_drawn: bool,
    /// It is a shot, or a loop or a branch of them.
    pub has_shots: bool,
}
