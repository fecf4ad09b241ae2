//! One thread's interpreter, and what built-ins and the world may ask of it.

use std::any::Any;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::actors::{CurrentIndividual, Spawn};
use super::budget::Budget;
use super::columns::Columns;
use super::crowd::Understudy;
use super::interpret::Activation;
use super::moments::Moments;
use super::placement::Drawing;
use super::state::State;
use super::state::input::Input;
use super::{Control, Fault, Outcome, Run};
use crate::base::{Diagnostic, limits, random};
use crate::ir::actor::Actor;
use crate::ir::{FunctionId, GlobalId, Layout, Ref, Value, Var, View};
use crate::scene::Picture;

/// What a machine cannot work out from the script alone.
pub(crate) trait Host: Send + Sync {
    /// The script's own file and all that it reads.
    fn files(&self) -> &[PathBuf];

    /// Whether `looks_like` rewrites its picture instead of comparing with it.
    fn updates_references(&self) -> bool;

    /// All the actors at a frame.
    fn state(&self, frame: f64, control: &Arc<Control>) -> Outcome<Arc<State>>;

    /// The finished picture of a frame.
    fn picture(&self, frame: f64, control: &Arc<Control>) -> Outcome<Arc<Picture>>;
}

pub(crate) struct Machine {
    /// Each call counts a reference to it, and threads would fight over a shared count.
    #[expect(clippy::redundant_allocation, reason = "the outer count is this thread's own")]
    pub(super) run: Arc<Arc<Run>>,
    pub(super) host: Option<Arc<dyn Host>>,
    pub(super) registers: Registers,
    pub budget: Budget,
    pub clock: Clock,
    pub drawing: Drawing,
    pub(super) me: CurrentIndividual,
    /// For the other threads that run a population.
    pub(super) helpers: Vec<Machine>,
    pub(super) understudy: Understudy,
    pub outbox: Outbox,
    pub locals: Locals,
}

/// Where the back ends keep values.
#[derive(Default)]
pub(super) struct Registers {
    pub nums: Vec<f64>,
    pub refs: Vec<Ref>,
    /// The first that no call in progress uses.
    pub top: Layout,
    pub calls: Vec<Activation>,
    /// The steps that the interpreter has to go before it notes which function is hot.
    pub until_sample: i64,
    /// How many `calls` machine code may make there be.
    pub deepest: usize,
    /// An error or a panic on its way out through machine code.
    pub failure: Option<Result<Fault, Mutex<Box<dyn Any + Send>>>>,
    pub columns: Option<Box<Columns>>,
    /// A native's arguments, and its or a function's result.
    pub args: Value,
    pub out: Value,
}

/// When it is, for the code that is running.
#[derive(Default)]
pub(crate) struct Clock {
    /// By [`Var`].
    pub(super) vars: [f64; Var::COUNT],
    /// What random numbers hash besides.
    pub(super) stream: u64,
    pub(super) moments: Moments,
    /// If there is one, it is the state at every frame.
    pub(super) timeless_state: Option<Arc<State>>,
    /// Input after this frame has not happened yet, as far as this machine can see.
    pub input_horizon: f64,
}

/// What the code has left for whoever ran it.
#[derive(Default)]
pub(crate) struct Outbox {
    /// What the rules have asked for in this step.
    pub spawns: Vec<Spawn>,
    pub printed: Vec<String>,
    /// Of the natives that are running, and still without their places.
    pub(super) warnings: Vec<Diagnostic>,
    /// How many `expect`s have been checked.
    pub expectations: usize,
    /// Left by a built-in that gave `false` and can say why, for the `expect` around it to call if it fails.
    pub why_false: Option<Box<dyn FnOnce() -> String + Send + Sync>>,
}

/// What topics keep from one call to the next, each under a type of its own.
#[derive(Default)]
pub(crate) struct Locals(Vec<Box<dyn Any + Send + Sync>>);

impl Locals {
    pub fn get<T: Any + Default + Send + Sync>(&mut self) -> &mut T {
        let at = self.0.iter().position(|it| it.is::<T>()).unwrap_or_else(|| {
            self.0.push(Box::<T>::default());
            self.0.len() - 1
        });
        self.0[at].downcast_mut().expect("it was found by its type")
    }
}

impl Machine {
    pub fn new(run: Arc<Run>, host: Option<Arc<dyn Host>>, control: Arc<Control>) -> Machine {
        let (registers, drawing, me, helpers, understudy, outbox, locals) = Default::default();
        let budget = Budget { control, work: 0, crowd_work: 0, is_in_crowd: false, cached_work: 0 };
        let (run, clock) = (Arc::new(run), Clock { input_horizon: f64::INFINITY, ..Clock::default() });
        let mut machine =
            Machine { run, host, registers, budget, clock, drawing, me, helpers, understudy, outbox, locals };
        machine.begin(0.0);
        machine
    }

    /// Starts a request about `frame`. Nothing is remembered from earlier ones but constants.
    pub fn begin(&mut self, frame: f64) {
        (self.budget.work, self.budget.cached_work) = (limits::WORK.get() as i64, 0);
        self.clock.vars = [frame, 0.0, 0.0, 0.0, 0.0];
        self.clock.moments.reset(frame);
    }

    pub fn run(&self) -> &Arc<Run> {
        &self.run
    }

    pub fn frame(&self) -> f64 {
        self.clock.vars[Var::Frame as usize]
    }

    pub fn seed(&self) -> u64 {
        self.run.seed.get().copied().unwrap_or(0)
    }

    /// Charges for all that the lists and strings among a built-in's arguments hold.
    pub(super) fn charge_args(&mut self) -> Outcome<()> {
        self.budget.charge_reading(self.registers.args.view())
    }

    /// Whether a population may go on, which `work` alone would let it do for hours.
    pub(super) fn check_crowd(&self, actor: &Actor) -> Outcome<()> {
        let fault = if self.budget.crowd_work > limits::CROWD_WORK.get() {
            Fault::too_much_crowd_work(&actor.name)
        } else if limits::memory::is_exhausted() {
            Fault::out_of_memory()
        } else {
            return Ok(());
        };
        Err(fault.label(actor.span, "").on_frame(self.frame()))
    }

    pub fn input(&self) -> Input {
        self.run.recording().at(self.frame().min(self.clock.input_horizon))
    }

    /// The picture of the current frame.
    pub fn picture(&mut self) -> Outcome<Arc<Picture>> {
        self.host()?.picture(self.frame(), &self.budget.control)
    }

    pub fn host(&self) -> Outcome<&Arc<dyn Host>> {
        self.host
            .as_ref()
            .ok_or_else(|| Fault::new("this cannot be read while the simulation is being stepped"))
    }

    /// Runs `body` as a top-level item of its own, with its own random numbers.
    pub(super) fn as_item<T>(&mut self, stream: u64, body: impl FnOnce(&mut Machine) -> T) -> T {
        let outer = (self.clock.stream, self.clock.vars, self.drawing.within.take());
        self.clock.stream = random::combine(self.seed(), stream);
        (self.clock.vars[Var::Draws as usize], self.clock.vars[Var::DrawStep as usize]) = (0.0, 0.0);
        let result = body(self);
        (self.clock.stream, self.clock.vars, self.drawing.within) = outer;
        result
    }

    /// Runs a test's block.
    pub fn run_item(&mut self, function: FunctionId, stream: u64) -> Outcome<()> {
        self.as_item(stream, |machine| machine.call(function, View::default()))
    }

    /// Runs an item at another frame, with all the work that a frame may take.
    pub fn rehearse(&mut self, function: FunctionId, stream: u64, frame: f64) -> Outcome<()> {
        let work = std::mem::replace(&mut self.budget.work, limits::WORK.get() as i64);
        let outcome = self.at(frame, |machine| machine.run_item(function, stream));
        self.budget.work = work;
        outcome
    }

    /// The value of a global at the current frame.
    pub fn global(&mut self, id: GlobalId) -> Outcome<&Value> {
        self.compute_global(id)?;
        Ok(known_global(&self.run, &self.clock.moments, id).expect("it was just computed"))
    }

    pub(super) fn compute_global(&mut self, id: GlobalId) -> Outcome<()> {
        if known_global(&self.run, &self.clock.moments, id).is_some() {
            return Ok(());
        }
        let global = self.run.program.module.globals[id.0 as usize].clone();
        // Whoever reads a constant first must not be charged for it, or limits would depend on the order.
        let work = std::mem::replace(&mut self.budget.work, limits::WORK.get() as i64);
        if !global.is_constant {
            self.budget.work = work;
        }
        let outcome = self.as_item(global.stream, |machine| machine.call(global.function, View::default()));
        let value = std::mem::take(&mut self.registers.out);
        if global.is_constant {
            self.budget.work = work;
            outcome?;
            _ = self.run.constants[id.0 as usize].set(value);
        } else {
            outcome?;
            self.clock.moments.keep(id, value);
        }
        Ok(())
    }
}

pub(super) fn known_global<'a>(run: &'a Run, moments: &'a Moments, id: GlobalId) -> Option<&'a Value> {
    run.constants[id.0 as usize].get().or_else(|| moments.global(id))
}
