//! The code of a compiled script, which no run of it changes.

use std::sync::{Arc, OnceLock};

use super::Native;
use super::assemble::assemble;
use super::code::Code;
use super::columns::Plan;
use crate::base::Sources;
use crate::ir;
use crate::ir::actor::Actor;
use crate::ir::{ActorId, Effects, FunctionId, Instruction, Module, RootName, Statement, Traits};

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
