//! The steps that the column interpreter takes for one function.

use std::collections::BTreeMap;
use std::ops::Range;

use super::arithmetic::{Arithmetic, Column, Test};
use super::kernels::{Kernel, Kernels};
use crate::exec::Native;
use crate::exec::state::RowsMut;
use crate::ir::{ActorId, FunctionId, GlobalId, Layout, Ref, SiteId, Type, Var};

/// The registers of the interpreter's variables come first.
pub(super) const VARS: usize = Var::COUNT;

#[derive(Default)]
pub(in crate::exec) struct Plan {
    pub(super) steps: Vec<Step>,
    pub(super) size: Layout,
    pub(super) labels: usize,
    pub(super) tables: usize,
    pub(super) searches: usize,
    pub(super) constants: Vec<(Column, f64)>,
    /// The registers of the numbers of constant globals that it is sure to read, by global and place.
    pub(super) globals: BTreeMap<(u32, usize), Column>,
    /// Whether it has any action that may ask for something of the frame's.
    pub(super) has_actions: bool,
    /// The registers of the slots of `self` that it uses, and whether it writes each.
    pub(super) own_nums: BTreeMap<usize, (Column, bool)>,
    pub(super) own_refs: BTreeMap<usize, (usize, bool)>,
    /// Whether it needs the variables and random streams filled in.
    pub(super) is_random: bool,
    pub(super) uses_vars: bool,
    pub(super) drawings: Vec<Drawing>,
    pub(super) has_nodes: bool,
    /// Whether an individual may die in it.
    pub(super) kills: bool,
    pub(super) kernels: Kernels,
}

/// Up to this many bytes of a list, copying it costs less than leaving the columns.
const MOST_BYTES_TO_COPY: usize = 2048;

impl Plan {
    /// Whether it does the same at any frame and step.
    pub fn is_timeless(&self) -> bool {
        !self.uses_vars && !self.has_actions
    }

    /// Whether it replaces a long list of one of these individuals. It would copy that, where the bytecode may change it in place.
    pub fn would_copy_much(&self, rows: &RowsMut, range: Range<usize>) -> bool {
        let written = self.own_refs.iter().filter(|(_, (_, is_written))| *is_written);
        written
            .filter_map(|(slot, _)| rows.refs[*slot].get(range.clone()))
            .flatten()
            .any(|it| it.list().bytes() > MOST_BYTES_TO_COPY)
    }
}

pub(super) enum Step {
    Arithmetic(Vec<Arithmetic>),
    /// Arithmetic that can be one loop of machine code.
    Kernel(Kernel),
    /// Done for each lane; or for one, and copied to the rest, if `once`.
    Action {
        action: Action,
        args: Args,
        to: Args,
        once: bool,
    },
    /// An index into [`Plan::drawings`].
    Draw {
        drawing: usize,
        args: Args,
    },
    If {
        test: Test,
        then: Vec<Step>,
        otherwise: Vec<Step>,
    },
    /// With the work of one turn, for a whole chunk.
    Loop(Vec<Step>, usize),
    Block(usize, Vec<Step>),
    Exit(usize),
    /// Stands for a branch that only the bytecode can run.
    GiveUp,
}

pub(super) enum Action {
    Native(&'static Native, Vec<Type>, SiteId),
    Call(FunctionId),
    /// The part of it from here on.
    Global(GlobalId, Layout),
    Enclose,
    Disclose,
    Random,
    /// With `must_be_finite`, it is a store to `self`.
    Move {
        must_be_finite: bool,
    },
    /// `life` may be endless.
    StoreLife,
    Append {
        is_splice: bool,
    },
    Count,
    /// With the layout of an item, and where the part that is read starts in it.
    Item(Layout, Layout),
    /// The item for this turn of a loop, from the table of this number.
    NextItem(usize),
    Other(ActorId, Layout),
    /// `near` with no limit, in a whole population, for loops alone; and whether `self` is one of it. It gives the count.
    Search(SearchId, bool),
    /// Starts a turn of a loop over a search. Gives these slots of the neighbour, and then the neighbour itself if
    /// anything needs it as a value.
    NextNeighbour(SearchId, Vec<usize>),
}

#[derive(Clone, Copy)]
pub(super) struct SearchId {
    pub number: usize,
    pub actor: ActorId,
}

#[derive(Clone, Default)]
pub(super) struct Args {
    pub nums: Vec<Column>,
    pub refs: Vec<RefArg>,
}

#[derive(Clone)]
pub(super) enum RefArg {
    Const(Ref),
    /// A register whose first lane stands for all.
    Same(usize),
    Each(usize),
}

impl RefArg {
    pub fn is_same(&self) -> bool {
        !matches!(self, RefArg::Each(_))
    }
}

pub(super) struct Drawing {
    pub native: &'static Native,
    pub types: Vec<Type>,
    pub site: SiteId,
    /// Whether it fixes the place of the open node.
    pub places: bool,
    pub layout: Layout,
    /// Whether its arguments are the same for all.
    pub is_same: bool,
}
