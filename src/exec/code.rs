//! Register bytecode. Registers hold bare numbers or references, and a function's constants are copied into
//! its last registers when it is called, so that every operand is a register.

use super::Native;
use crate::base::{Pass, Span};
use crate::ir::{
    ActorId, BinaryOp, FunctionId, GlobalId, Holder, Layout, Obj, Ref, Reg, Regs, SiteId, Type, UnaryOp, Var,
};

/// An index into [`Code::bytecode`].
pub(super) type Target = u32;

/// The commonest operations have their own instructions, to save a second dispatch.
#[derive(Debug)]
#[rustfmt::skip]
pub(super) enum Bytecode {
    Move { to: Reg, a: Reg },
    Add { to: Reg, a: Reg, b: Reg },
    Subtract { to: Reg, a: Reg, b: Reg },
    Multiply { to: Reg, a: Reg, b: Reg },
    Divide { to: Reg, a: Reg, b: Reg },
    /// `a + b * c`, rounded twice.
    AddProduct { to: Reg, a: Reg, b: Reg, c: Reg },
    Unary { op: UnaryOp, to: Reg, a: Reg },
    Binary { op: BinaryOp, to: Reg, a: Reg, b: Reg },
    /// Gives the bits that the two would apart, and reduces the angle once.
    SinCos { sin: Reg, cos: Reg, a: Reg },
    Jump { target: Target },
    /// These jump when the test comes out as `when`.
    JumpTrue { when: bool, a: Reg, target: Target },
    JumpLess { when: bool, a: Reg, b: Reg, target: Target },
    JumpLessEqual { when: bool, a: Reg, b: Reg, target: Target },
    JumpEqual { when: bool, a: Reg, b: Reg, target: Target },
    /// Counts work and jumps: back to the start of a loop, or on into a branch. The site is that of the loop around it.
    Charge { work: u32, target: Target, site: Option<SiteId> },
    Get { to: Reg, var: Var },
    Own { to: Reg, slot: u32 },
    Count { to: Reg, list: Box<Source> },
    Item(Box<Item>),
    SetItem(Box<SetItem>),
    Call(Box<Call>),
    Return,
    /// For a function whose result is one number, and that has no references to let go of.
    ReturnNumber { a: Reg },
    /// What needs more of the machine than its number registers.
    Slow(Box<Slow>),
}

#[derive(Debug)]
pub(super) struct Call {
    pub function: FunctionId,
    pub args: Gather,
    pub to: Regs,
    pub site: SiteId,
}

pub(super) type Pick = crate::ir::Pick<Reg>;

/// Where a list that is only looked into lies.
#[derive(Debug)]
pub(super) enum Source {
    Reg(Reg),
    Const(Ref),
    Own(usize),
    Global { global: GlobalId, slot: usize, site: SiteId },
}

#[derive(Debug)]
pub(super) struct Item {
    pub list: Source,
    pub outer: Vec<Pick>,
    pub last: Pick,
    pub to: Regs,
}

#[derive(Debug)]
pub(super) struct SetItem {
    pub list: Holder,
    pub outer: Vec<Pick>,
    pub last: Pick,
    pub from: Gather,
    pub site: SiteId,
}

#[derive(Debug)]
#[rustfmt::skip]
pub(super) enum Slow {
    Native { native: &'static Native, args: Gather, types: Vec<Type>, spans: Vec<Span>, to: Regs, site: SiteId },
    Global { global: GlobalId, start: Layout, to: Regs, site: SiteId },
    MoveRef { to: Reg, from: Obj },
    Release(Reg),
    Enclose { to: Reg, values: Gather },
    Disclose { from: Obj, to: Regs },
    Set { var: Var, a: Reg },
    Draw { to: Reg },
    Append { list: Reg, item: Gather, is_splice: bool, site: SiteId },
    OwnRef { to: Reg, slot: usize, is_last: bool },
    SetOwn { start: Layout, from: Gather, endless: bool, site: SiteId },
    Other { actor: ActorId, start: Layout, index: Reg, to: Regs, site: SiteId },
    Enter { frame: Reg, is_shot: bool, moves_self: bool, site: SiteId },
    Leave,
    SkipBefore { pass: Pass, target: Target },
}

/// The registers that a value is collected from.
#[derive(Debug, Default)]
pub(super) struct Gather {
    pub nums: Vec<Reg>,
    pub refs: Vec<Obj>,
}

#[derive(Debug, Default)]
pub(super) struct Code {
    pub bytecode: Vec<Bytecode>,
    /// Padded with zeros.
    pub constants: Vec<[f64; 4]>,
    /// Constants included.
    pub registers: Layout,
    pub result: Gather,
    /// What a call counts as.
    pub work: u32,
    pub draws: bool,
}

impl Code {
    /// What the register always holds, if it is a constant's.
    pub fn constant(&self, reg: Reg) -> Option<f64> {
        let constants = self.constants.as_flattened();
        (reg as usize + constants.len()).checked_sub(self.registers.nums).map(|at| constants[at])
    }
}
