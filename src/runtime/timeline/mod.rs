//! The simulated state at any frame, by stepping on from the nearest state that is known.

mod checkpoints;
mod stepper;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use checkpoints::Checkpoints;
use stepper::Stepper;
use web_time::Instant;

use crate::base::limits;
use crate::base::threads::lock;
use crate::exec::state::input::{Input, Recording};
use crate::exec::state::jumps::STEPS_AROUND;
use crate::exec::state::{Population, State, between, between_births};
use crate::exec::{Control, Fault, Outcome, Run};
use crate::ir::{ActorId, UnaryOp, show_number};
use crate::runtime::script::Options;
use crate::runtime::simulated::Simulation;

/// Steps that a large population takes at once in a seek. Longer leaps gain little, and report progress less often.
const LONGEST_LEAP: usize = 48;

pub(crate) struct Timeline {
    run: Arc<Run>,
    inner: Mutex<Inner>,
    printed: Mutex<Vec<String>>,
    /// The first frame whose input has changed since the last seek. It is apart from `inner`, so that giving input
    /// never waits for a seek.
    changed_input: Mutex<Option<usize>>,
}

/// All that is needed to go on from one step.
#[derive(Clone)]
struct Snapshot {
    state: Arc<State>,
    simulation: Option<Arc<Simulation>>,
    /// By actor, the cell size that it was last searched with. It chooses the order of stepping, which changes no
    /// result but the count of work.
    searched_by: Vec<Option<f64>>,
    /// The emitters that may jump, as they were at the last few steps.
    earlier: Vec<Arc<State>>,
}

impl Snapshot {
    /// A copy that does not share the spatial indices that drawing adds, which no budget counts.
    fn bare(&self) -> Snapshot {
        Snapshot { state: Arc::new(State::new(self.state.populations.clone())), ..self.clone() }
    }

    fn bytes(&self) -> usize {
        let states = self.earlier.iter().chain([&self.state]).map(|state| state.bytes());
        states.sum::<usize>() + self.simulation.as_ref().map_or(0, |simulation| simulation.bytes())
    }
}

struct Inner {
    stepper: Stepper,
    checkpoints: Checkpoints,
    /// The state last asked for, which the next step can change in place.
    latest: Option<(usize, Snapshot)>,
    /// By step, the states around the last fractional frame.
    around: BTreeMap<usize, Arc<State>>,
    /// The furthest step that has been taken. Taking an earlier one again prints nothing.
    furthest: Option<usize>,
}

impl Timeline {
    /// Its checkpoints take no more than `most_bytes`, or than the options allow.
    pub fn new(run: Arc<Run>, options: &Options, most_bytes: usize) -> Timeline {
        let (stepper, checkpoints) = (
            Stepper::new(&run, &options.language.kinds),
            Checkpoints::new(options.checkpoint_bytes.min(most_bytes)),
        );
        let inner = Inner { stepper, checkpoints, latest: None, around: BTreeMap::new(), furthest: None };
        Timeline { run, inner: Mutex::new(inner), printed: Mutex::default(), changed_input: Mutex::default() }
    }

    /// Takes over what has been simulated of a script whose births, steps and input are the same.
    pub fn adopt(&self, other: &Timeline) {
        let (mut own, other) = (self.current(), other.current());
        (own.checkpoints, own.latest, own.furthest) =
            (other.checkpoints.clone(), other.latest.clone(), other.furthest);
    }

    pub fn hold_input(&self, frame: usize, input: Input) {
        let mut changed = lock(&self.changed_input);
        if self.run.recording_mut().hold(frame, input) && self.run.program.reads_input {
            *changed = Some(changed.map_or(frame, |earlier| earlier.min(frame)));
        }
    }

    pub fn set_input(&self, recording: Recording) {
        let mut changed = lock(&self.changed_input);
        if *self.run.recording() != recording {
            (*self.run.recording_mut(), *changed) = (recording, Some(0));
        }
    }

    /// Locks what has been simulated, without what new input has made stale.
    fn current(&self) -> MutexGuard<'_, Inner> {
        let mut inner = lock(&self.inner);
        if let Some(frame) = lock(&self.changed_input).take() {
            let last = frame * self.run.settings().substeps;
            inner.checkpoints.discard_after(last);
            inner.latest.take_if(|(step, _)| *step > last);
            inner.around.retain(|step, _| *step <= last);
            inner.furthest = inner.furthest.min(Some(last));
        }
        inner
    }

    pub fn take_printed(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.printed))
    }

    pub fn state(&self, frame: f64, control: &Arc<Control>) -> Outcome<Arc<State>> {
        let steps = UnaryOp::Snap.apply(frame.max(0.0) * self.run.settings().substeps as f64);
        if steps > limits::SEEK.get() as f64 {
            let (frame, most) = (show_number(frame), &limits::SEEK);
            return Err(Fault::new(format!(
                "frame {frame} is too far to simulate to: it is over {most} steps away"
            ))
            .hint(most.or_raise("ask for an earlier frame")));
        }
        let (step, fraction) = (steps as usize, steps.fract());
        let mut inner = self.current();
        let outcome = if fraction == 0.0 {
            inner.seek(step, control)
        } else {
            self.between(&mut inner, step, fraction, control)
        };
        control.report_seek(0, 0);
        lock(&self.printed).append(&mut inner.stepper.printed);
        outcome
    }

    fn between(
        &self,
        inner: &mut Inner,
        step: usize,
        fraction: f64,
        control: &Arc<Control>,
    ) -> Outcome<Arc<State>> {
        let (program, settings) = (&self.run.program, self.run.settings());
        let may_jump = |id: &ActorId| program.actor(*id).schema.may_jump();
        let reach = if program.birth_order.iter().any(may_jump) { STEPS_AROUND } else { 0 };
        let (first, last) = (step.saturating_sub(reach), step + 1 + reach);
        // With one to spare, since `velocity` asks on both sides of a step in turn.
        inner.around.retain(|kept, _| (first.saturating_sub(1)..=last + 1).contains(kept));
        let mut states = Vec::new();
        for wanted in first..=last {
            match inner.seek(wanted, control) {
                Ok(state) => states.push(inner.around.entry(wanted).or_insert(state).clone()),
                // It is no fault of this frame's.
                Err(fault) if wanted > step + 1 && !fault.is_interruption() => break,
                Err(fault) => return Err(fault),
            }
        }
        let (now, dt) = (step - first, 1.0 / (settings.fps * settings.substeps as f64));
        let mut state = State::new(states[now].populations.clone());
        for id in &program.birth_order {
            let (used, now) = if may_jump(id) { (&states[..], now) } else { (&states[now..now + 2], 0) };
            let steps: Vec<&Population> = used.iter().map(|state| &*state.populations[id.0]).collect();
            let actor = program.actor(*id);
            let between = if actor.first_step.is_some() { between_births } else { between };
            state.populations[id.0] = Arc::new(between(&steps, now, &actor.schema, fraction, dt));
        }
        Ok(Arc::new(state))
    }
}

impl Inner {
    fn seek(&mut self, wanted: usize, control: &Arc<Control>) -> Outcome<Arc<State>> {
        if let Some(state) = self.around.get(&wanted) {
            return Ok(State::new(state.populations.clone()).into());
        }
        let mut has_leapt = false;
        match self.travel(wanted, control, Some(&mut has_leapt)) {
            Err(fault) if has_leapt && !fault.is_interruption() => self.travel(wanted, control, None),
            outcome => outcome,
        }
    }

    /// Given `has_leapt` to set, it may take several steps at once.
    fn travel(
        &mut self,
        wanted: usize,
        control: &Arc<Control>,
        mut has_leapt: Option<&mut bool>,
    ) -> Outcome<Arc<State>> {
        let kept = self.checkpoints.before(wanted);
        if let Some((_, snapshot)) = kept.filter(|(step, _)| *step == wanted) {
            return Ok(snapshot.bare().state);
        }
        let is_nearest =
            |(step, _): &mut (usize, _)| *step <= wanted && kept.is_none_or(|(kept, _)| kept <= *step);
        let start = self.latest.take_if(is_nearest).or(kept.map(|(step, snapshot)| (step, snapshot.clone())));
        self.stepper.watch(control);
        let (first, mut snapshot) = match start {
            Some(start) => start,
            None => (0, self.record(0, wanted, Stepper::first)?),
        };
        let mut step = first;
        while step < wanted {
            if let Err(interruption) = control.check() {
                self.latest = Some((step, snapshot));
                return Err(interruption);
            }
            control.report_seek((step - first) as u64, (wanted - first) as u64);
            // A leap prints all its steps or none.
            let limit = self.furthest.filter(|furthest| *furthest > step).unwrap_or(wanted).min(wanted);
            let gains = self.stepper.gains_by_leaping(&snapshot.state.populations);
            let end = match has_leapt.as_deref_mut().filter(|_| gains) {
                Some(has_leapt) => {
                    *has_leapt = true;
                    limit.min(step + LONGEST_LEAP)
                }
                None => step + 1,
            };
            snapshot = self.record(end, wanted, |stepper| stepper.advance(snapshot, step..end))?;
            step = end;
        }
        Ok(self.latest.insert((wanted, snapshot)).1.state.clone())
    }

    fn record(
        &mut self,
        step: usize,
        wanted: usize,
        make: impl FnOnce(&mut Stepper) -> Outcome<Snapshot>,
    ) -> Outcome<Snapshot> {
        self.stepper.is_repeating = self.furthest.is_some_and(|furthest| step <= furthest);
        let since = Instant::now();
        let snapshot = make(&mut self.stepper)?;
        self.furthest = self.furthest.max(Some(step));
        self.checkpoints.offer(step, wanted, &snapshot, since.elapsed());
        Ok(snapshot)
    }
}
