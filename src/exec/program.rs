//! A compiled script: what all the machines that run it share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use super::assemble::assemble;
use super::code::Code;
use super::columns::Plan;
use super::state::Schema;
use super::state::input::Recording;
use super::{Execution, Native};
use crate::base::source::{Sources, Span};
use crate::engines::physics::JointKind;

use crate::geometry::color::Color;
use crate::ir;
use crate::ir::value::{ActorId, Type, Value, show_number};
use crate::ir::{Effects, FunctionId, GlobalId, Instruction, Module};

pub(crate) struct Program {
    pub module: Module,
    pub sources: Arc<Sources>,
    /// By [`ir::NativeId`].
    pub(super) natives: Vec<&'static Native>,
    pub(super) code: Vec<Code>,
    /// By global; filled for the constant ones as they are first read.
    pub(super) constants: Vec<OnceLock<Value>>,
    pub(super) statements: Vec<Statement>,
    pub(super) roots: Vec<RootName>,
    /// `None` for one that nothing reads or draws.
    pub actors: Vec<Option<Actor>>,
    /// The order in which actors are born, so that each can read those it needs.
    pub birth_order: Vec<ActorId>,
    /// Settled while loading: first the seed, which the other settings may need.
    pub seed: OnceLock<u64>,
    pub settings: OnceLock<Settings>,
    pub reads_input: bool,
    pub follows_nodes: bool,
    pub prints: bool,
    /// By function; made when it is first run for a population.
    plans: Vec<OnceLock<Option<Plan>>>,
    /// Whether the columns have ever given up, and left a chunk to the bytecode.
    has_fallen_back: AtomicBool,
    costs: Vec<usize>,
    pub execution: OnceLock<Execution>,
    recording: RwLock<Recording>,
}

/// What `scene(...)` says, or its defaults.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Settings {
    pub fps: f64,
    /// How many frames an export has.
    pub frames: usize,
    /// Whether the script gave the length. If not, a window plays on without end.
    pub has_length: bool,
    pub size: (usize, usize),
    pub background: Color,
    pub samples: u32,
    pub shadows: bool,
    pub substeps: usize,
    pub gravity: glam::DVec3,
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

/// A name for top-level nodes, and the statements that may place one of that name.
#[derive(Clone, Debug)]
pub(crate) struct RootName {
    pub name: String,
    pub statements: Vec<usize>,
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

/// What an actor has besides, if the engine moves it.
#[derive(Clone, Debug)]
pub(crate) struct Physical<Function = FunctionId> {
    pub species: Species,
    /// Draws the statement's block, with the pen at the origin.
    pub look: Function,
    /// Sets the fields that are wanted for the end of a step, if any change.
    pub look_ahead: Option<Function>,
    /// By field: where the script gives it or sets it.
    pub given: Vec<Option<Span>>,
    /// By field: whether the statement gives it.
    pub is_argument: Vec<bool>,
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
        natives: Vec<&'static Native>,
        statements: Vec<Statement>,
        roots: Vec<RootName>,
        actors: Vec<Option<Actor>>,
        birth_order: Vec<ActorId>,
    ) -> Program {
        let code = module.functions.iter().map(|function| assemble(function, &natives)).collect();
        let constants = module.globals.iter().map(|_| OnceLock::new()).collect();
        let (seed, settings) = (OnceLock::new(), OnceLock::new());
        let follows_nodes = natives.iter().any(|native| native.follows_nodes);
        let (mut reads_input, mut prints) = (false, false);
        for function in &module.functions {
            ir::walk(&function.body, &mut |inst| {
                if let Instruction::Native(call) = inst {
                    reads_input |= call.effects.contains(Effects::INPUT);
                    prints |= call.effects.contains(Effects::PRINTS);
                }
            });
        }
        let (recording, execution) = (RwLock::default(), OnceLock::new());
        let plans = module.functions.iter().map(|_| OnceLock::new()).collect();
        let costs = module.functions.iter().map(|function| cost(&function.body)).collect();
        Program {
            module,
            sources,
            natives,
            code,
            constants,
            statements,
            roots,
            actors,
            birth_order,
            seed,
            settings,
            reads_input,
            follows_nodes,
            prints,
            plans,
            has_fallen_back: AtomicBool::new(false),
            costs,
            execution,
            recording,
        }
    }

    pub(super) fn plan(&self, function: FunctionId) -> Option<&Plan> {
        let at = function.0 as usize;
        self.plans[at]
            .get_or_init(|| Plan::new(&self.module, &self.natives, &self.module.functions[at]))
            .as_ref()
    }

    /// A guess at one individual's share of a function, in about tenths of a nanosecond when run in columns.
    pub(super) fn cost(&self, function: FunctionId) -> usize {
        self.costs[function.0 as usize]
    }

    pub(super) fn note_fallback(&self) {
        self.has_fallen_back.store(true, Ordering::Relaxed);
    }

    /// Whether every function that was run for a population had a plan, and was run by it.
    #[cfg(test)]
    pub fn is_all_in_columns(&self) -> bool {
        self.plans.iter().filter_map(OnceLock::get).all(Option::is_some)
            && !self.has_fallen_back.load(Ordering::Relaxed)
    }

    pub fn step_prints(&self, actor: ActorId) -> bool {
        self.module.functions[self.actor(actor).step.0 as usize].prints
    }

    pub fn recording(&self) -> RwLockReadGuard<'_, Recording> {
        self.recording.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// What has been simulated from the old input is for the caller to discard.
    pub fn recording_mut(&self) -> RwLockWriteGuard<'_, Recording> {
        self.recording.write().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn actor(&self, id: ActorId) -> &Actor {
        self.actors[id.0].as_ref().expect("an actor that code mentions is compiled")
    }

    /// Joints and fluids come last, after the bodies that they join and flow round.
    pub fn physical_actors(&self) -> impl Iterator<Item = ActorId> + use<'_> {
        let those = |are_late: bool| {
            self.birth_order.iter().copied().filter(move |id| {
                let species = self.actor(*id).physical.as_ref().map(|physical| physical.species);
                species
                    .is_some_and(|species| matches!(species, Species::Joint(_) | Species::Fluid) == are_late)
            })
        };
        those(false).chain(those(true))
    }

    pub fn settings(&self) -> &Settings {
        self.settings.get().expect("settings are settled while loading, from constants alone")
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

/// What a statement of physics makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Species {
    Body,
    Joint(JointKind),
    Ragdoll,
    Cloth,
    Soft,
    Fluid,
}
