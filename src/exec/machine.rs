//! One thread's interpreter, and what built-ins and the world may ask of it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::actors::{CurrentIndividual, Spawn};
use super::columns::Registers;
use super::interpret::Activation;
use super::moments::Moments;
use super::origins::Loop;
use super::placement::{Running, Within};
use super::rigging::Rigging;
use super::state::State;
use super::state::input::Input;
use super::{Actor, Control, Fault, Outcome, Program};
use crate::base::{limits, random};
use crate::geometry::extent::Reading;
use crate::ir::value::{Layout, Ref, Value, View};
use crate::ir::{FunctionId, GlobalId, Var};
use crate::scene::{Canvas, Origins, Picture};

/// Reading or copying this much is one step of work.
pub(super) const BYTES_PER_STEP: usize = 32;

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
    pub(super) program: Arc<Arc<Program>>,
    pub(super) host: Option<Arc<dyn Host>>,
    pub control: Arc<Control>,
    pub(super) nums: Vec<f64>,
    pub(super) refs: Vec<Ref>,
    /// The first registers that no call in progress uses.
    pub(super) top: Layout,
    pub(super) calls: Vec<Activation>,
    pub(super) work: i64,
    /// What the individuals of the population that is being run have spent between them.
    pub(super) crowd_work: usize,
    /// By [`Var`].
    pub(super) vars: [f64; Var::COUNT],
    pub(super) stream: u64,
    pub(super) moments: Moments,
    pub(super) me: CurrentIndividual,
    /// If there is one, it is the state at every frame.
    pub(super) timeless_state: Option<Arc<State>>,
    /// The placements that wait for the one on the canvas.
    pub(super) running: Vec<Running>,
    pub(super) within: Option<Within>,
    pub(super) spare_canvases: Vec<Canvas>,
    /// For the other threads that run a population.
    pub(super) helpers: Vec<Machine>,
    pub(super) registers: Option<Box<Registers>>,
    /// What the rules have asked for in this step.
    pub spawns: Vec<Spawn>,

    pub canvas: Canvas,
    pub rigging: Rigging,
    /// Notes where what is drawn comes from, if an export has asked.
    pub origins: Option<Origins>,
    /// By function, for working out origins.
    pub(super) loops: HashMap<u32, Vec<Loop>>,
    /// A built-in's arguments, and its or a function's result.
    pub args: Value,
    pub out: Value,
    /// How many `expect`s have been checked.
    pub expectations: usize,
    /// Input after this frame has not happened yet, as far as this machine can see.
    pub input_horizon: f64,
    /// Left by a built-in that gave `false` and can say why, for the `expect` around it to call if it fails.
    pub why_false: Option<Box<dyn FnOnce() -> String + Send + Sync>>,
    /// What `print` wrote, for the caller to show.
    pub printed: Vec<String>,
    /// What a rehearsal has read of the clocks that it plays.
    pub readings: Vec<Reading>,
}

impl Machine {
    pub fn new(program: Arc<Program>, host: Option<Arc<dyn Host>>, control: Arc<Control>) -> Machine {
        let mut machine = Machine {
            program: Arc::new(program),
            host,
            control,
            nums: Vec::new(),
            refs: Vec::new(),
            top: Layout::default(),
            calls: Vec::new(),
            work: 0,
            crowd_work: 0,
            vars: [0.0; Var::COUNT],
            stream: 0,
            moments: Moments::default(),
            me: CurrentIndividual::default(),
            timeless_state: None,
            running: Vec::new(),
            within: None,
            spare_canvases: Vec::new(),
            helpers: Vec::new(),
            registers: None,
            spawns: Vec::new(),

            canvas: Canvas::default(),
            rigging: Rigging::default(),
            origins: None,
            loops: HashMap::new(),
            args: Value::default(),
            out: Value::default(),
            expectations: 0,
            input_horizon: f64::INFINITY,
            why_false: None,
            printed: Vec::new(),
            readings: Vec::new(),
        };
        machine.begin(0.0);
        machine
    }

    /// Starts a request about `frame`. Nothing is remembered from earlier ones but constants.
    pub fn begin(&mut self, frame: f64) {
        self.work = limits::WORK.get() as i64;
        self.vars = [frame, 0.0, 0.0, 0.0, 0.0];
        self.moments.reset(frame);
    }

    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    pub fn frame(&self) -> f64 {
        self.vars[Var::Frame as usize]
    }

    pub fn seed(&self) -> u64 {
        self.program.seed.get().copied().unwrap_or(0)
    }

    /// Counts work that a built-in does, in units of about one turn of a loop.
    pub fn spend(&mut self, work: usize) -> Outcome<()> {
        self.work = self.work.saturating_sub_unsigned(work as u64);
        self.check_work()
    }

    /// The steps of work since the request began, but for those of constants and populations.
    pub fn work_done(&self) -> usize {
        limits::WORK.get().saturating_sub(self.work.max(0) as usize)
    }

    /// Counts the work of reading or copying this many bytes.
    pub fn charge_bytes(&mut self, bytes: usize) -> Outcome<()> {
        self.spend(bytes / BYTES_PER_STEP)?;
        // The count of memory is shared between threads, and `spend` sees to small amounts.
        if bytes > 1 << 20 { self.make_room(bytes) } else { Ok(()) }
    }

    /// Charges for all that the lists and strings among a built-in's arguments hold.
    pub(super) fn charge_args(&mut self) -> Outcome<()> {
        match self.args.view().bulk((self.work.max(0) as usize).saturating_mul(BYTES_PER_STEP)) {
            0..BYTES_PER_STEP => Ok(()),
            bytes => self.charge_bytes(bytes),
        }
    }

    /// Allows this many more bytes to be taken at once.
    pub fn make_room(&self, bytes: usize) -> Outcome<()> {
        if limits::memory::has_room(bytes) { Ok(()) } else { Err(Fault::out_of_memory()) }
    }

    #[inline]
    pub(super) fn check_work(&self) -> Outcome<()> {
        if self.work <= 0 {
            return Err(Fault::too_much_work());
        }
        if limits::memory::is_exhausted() {
            return Err(Fault::out_of_memory());
        }
        self.control.check()
    }

    /// Adds the work done since there was `allowed` left to the population's.
    pub(super) fn note_crowd_work(&mut self, allowed: i64) {
        self.crowd_work = self.crowd_work.saturating_add(allowed.abs_diff(self.work) as usize);
    }

    /// Whether a population may go on, which `work` alone would let it do for hours.
    pub(super) fn check_crowd(&self, actor: &Actor) -> Outcome<()> {
        let fault = if self.crowd_work > limits::CROWD_WORK.get() {
            Fault::too_much_crowd_work(&actor.name)
        } else if limits::memory::is_exhausted() {
            Fault::out_of_memory()
        } else {
            return Ok(());
        };
        Err(fault.label(actor.span, "").on_frame(self.frame()))
    }

    pub fn input(&self) -> Input {
        self.program.recording().at(self.frame().min(self.input_horizon))
    }

    /// The picture of the current frame.
    pub fn picture(&mut self) -> Outcome<Arc<Picture>> {
        self.host()?.picture(self.frame(), &self.control)
    }

    pub fn host(&self) -> Outcome<&Arc<dyn Host>> {
        self.host
            .as_ref()
            .ok_or_else(|| Fault::new("this cannot be read while the simulation is being stepped"))
    }

    /// Runs `body` as a top-level item of its own, with its own random numbers.
    pub(super) fn as_item<T>(&mut self, stream: u64, body: impl FnOnce(&mut Machine) -> T) -> T {
        let outer = (self.stream, self.vars, self.within.take());
        self.stream = random::combine(self.seed(), stream);
        (self.vars[Var::Draws as usize], self.vars[Var::DrawStep as usize]) = (0.0, 0.0);
        let result = body(self);
        (self.stream, self.vars, self.within) = outer;
        result
    }

    /// Runs a test's block.
    pub fn run_item(&mut self, function: FunctionId, stream: u64) -> Outcome<()> {
        self.as_item(stream, |machine| machine.call(function, View::default()))
    }

    /// Runs an item at another frame, with all the work that a frame may take.
    pub fn rehearse(&mut self, function: FunctionId, stream: u64, frame: f64) -> Outcome<()> {
        let work = std::mem::replace(&mut self.work, limits::WORK.get() as i64);
        let outcome = self.at(frame, |machine| machine.run_item(function, stream));
        self.work = work;
        outcome
    }

    /// The value of a global at the current frame.
    pub fn global(&mut self, id: GlobalId) -> Outcome<&Value> {
        self.compute_global(id)?;
        Ok(known_global(&self.program, &self.moments, id).expect("it was just computed"))
    }

    pub(super) fn compute_global(&mut self, id: GlobalId) -> Outcome<()> {
        if known_global(&self.program, &self.moments, id).is_some() {
            return Ok(());
        }
        let global = self.program.module.globals[id.0 as usize].clone();
        // Whoever reads a constant first must not be charged for it, or limits would depend on the order.
        let work = std::mem::replace(&mut self.work, limits::WORK.get() as i64);
        if !global.is_constant {
            self.work = work;
        }
        let outcome = self.as_item(global.stream, |machine| machine.call(global.function, View::default()));
        let value = std::mem::take(&mut self.out);
        if global.is_constant {
            self.work = work;
            outcome?;
            _ = self.program.constants[id.0 as usize].set(value);
        } else {
            outcome?;
            self.moments.keep(id, value);
        }
        Ok(())
    }
}

pub(super) fn known_global<'a>(
    program: &'a Program,
    moments: &'a Moments,
    id: GlobalId,
) -> Option<&'a Value> {
    program.constants[id.0 as usize].get().or_else(|| moments.global(id))
}
