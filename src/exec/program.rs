//! The code of a compiled script, which no run of it changes.

use std::sync::{Arc, OnceLock};

use super::Native;
use super::assemble::assemble;
use super::code::Code;
use super::columns::Plan;
use crate::base::source::{Sources, Span};
use crate::ir;
use crate::ir::actor::{Physical, Schema};
use crate::ir::native::Traits;
use crate::ir::value::{ActorId, Type, show_number};
use crate::ir::{Effects, FunctionId, GlobalId, Instruction, Module, RootName};

pub(crate) struct Program {
    pub module: Module,
    pub sources: Arc<Sources>,
    /// All those of the language, by their ids.
    natives: &'static [&'static Native],
    pub(super) code: Vec<Code>,
    pub(super) statements: Vec<Statement>,
    pub(super) roots: Vec<RootName>,
    /// `None` for one that nothing reads or draws.
    pub actors: Vec<Option<Actor>>,
    /// The order in which actors are born, so that each can read those it needs.
    pub birth_order: Vec<ActorId>,
    pub reads_input: bool,
    pub follows_nodes: bool,
    pub prints: bool,
    /// By function; made when it is first run for a population.
    pub(super) plans: Vec<OnceLock<Option<Plan>>>,
    costs: Vec<usize>,
}

/// A top-level statement that draws.
#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub function: FunctionId,
    pub stream: u64,
    /// The last statement above it whose transform is still in force.
    pub pen_from: Option<usize>,
    /// False for the statements of a file brought in by `use`.
    pub is_drawn: bool,
    /// It is a shot, or a loop or a branch of them.
    pub has_shots: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Actor {
    pub name: String,
    pub span: Span,
    pub stream: u64,
    pub is_single: bool,
    pub schema: Schema,
    /// The name, type and first slot of each field.
    pub fields: Vec<(String, Type, crate::ir::value::Layout)>,
    pub count: Option<(GlobalId, Span)>,
    pub rate: Option<(GlobalId, Span)>,
    /// Fills in a newborn's fields.
    pub birth: FunctionId,
    /// Whether newborns' places change with time, so that a step's births must be spread along the way.
    pub is_emitter_moving: bool,
    /// Runs the rules and moves it on.
    pub step: FunctionId,
    /// Whether any step or birth reads it other than through `self`.
    pub is_watched: bool,
    /// Whether no step reads it or adds to it, and its own steps read and add to no other.
    pub is_solitary: bool,
    pub physical: Option<Physical>,
}

impl Actor {
    /// One of its individuals, as an error names it.
    pub fn described(&self, id: f64) -> String {
        match self.is_single {
            true => format!("in `{}`", self.name),
            false => format!("in the `{}` with id {}", self.name, show_number(id)),
        }
    }
}

impl Program {
    pub fn new(
        module: Module,
        sources: Arc<Sources>,
        natives: &'static [&'static Native],
        statements: Vec<Statement>,
        roots: Vec<RootName>,
        actors: Vec<Option<Actor>>,
        birth_order: Vec<ActorId>,
    ) -> Program {
        let (mut effects, mut traits) = (Effects::empty(), Traits::empty());
        for function in &module.functions {
            ir::walk(&function.body, &mut |inst| {
                if let Instruction::Native(call) = inst {
                    effects |= call.effects;
                    traits |= natives[call.native.0 as usize].signature.traits;
                }
            });
        }
        Program {
            code: module.functions.iter().map(|function| assemble(function, natives)).collect(),
            plans: module.functions.iter().map(|_| OnceLock::new()).collect(),
            costs: module.functions.iter().map(|function| cost(&function.body)).collect(),
            reads_input: effects.contains(Effects::INPUT),
            prints: effects.contains(Effects::PRINTS),
            follows_nodes: traits.contains(Traits::FOLLOWS_NODES),
            module,
            sources,
            natives,
            statements,
            roots,
            actors,
            birth_order,
        }
    }

    pub(super) fn plan(&self, function: FunctionId) -> Option<&Plan> {
        let at = function.0 as usize;
        self.plans[at]
            .get_or_init(|| Plan::new(&self.module, self.natives, &self.module.functions[at]))
            .as_ref()
    }

    /// A guess at one individual's share of a function, in about tenths of a nanosecond when run in columns.
    pub(super) fn cost(&self, function: FunctionId) -> usize {
        self.costs[function.0 as usize]
    }

    pub fn step_prints(&self, actor: ActorId) -> bool {
        self.module.functions[self.actor(actor).step.0 as usize].prints
    }

    pub fn actor(&self, id: ActorId) -> &Actor {
        self.actors[id.0].as_ref().expect("an actor that code mentions is compiled")
    }
}

fn cost(body: &[Instruction]) -> usize {
    let each = body.iter().map(|inst| match inst {
        Instruction::Native(call) if call.effects.contains(Effects::STATE) => 3000,
        Instruction::Native(_) | Instruction::Call { .. } => 300,
        Instruction::Loop { body, .. } => 20 * cost(body),
        _ => 1 + inst.bodies().map(cost).iter().sum::<usize>(),
    });
    each.fold(0, usize::saturating_add).min(1 << 20)
}
