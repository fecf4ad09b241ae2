//! Where a tick is in its step, and asking the script about other moments of that step.

use std::ops::Range;
use std::sync::Arc;

use crate::exec::state::{Population, State};
use crate::exec::{Machine, Outcome};
use crate::ir::ActorId;
use crate::ir::actor::Physical;

#[derive(Clone, Copy, Default)]
pub(crate) struct Tick {
    /// The number of its step, and how many of those make a frame.
    pub step: usize,
    pub substeps: usize,
    /// Its own number in the step, and how many there are.
    pub index: usize,
    pub count: usize,
}

/// A machine whose printing and spawning come to nothing.
pub(crate) struct Sight {
    pub machine: Machine,
    pub tick: Tick,
    /// What is seen within the step, and at its end, when the plain actors have moved.
    pub states: [Arc<State>; 2],
}

impl Tick {
    pub fn is_first(self) -> bool {
        self.index == 0
    }

    pub fn is_last(self) -> bool {
        self.index + 1 >= self.count
    }

    /// As shares of the step.
    pub fn part(self) -> Range<f64> {
        self.index as f64 / self.count as f64..(self.index + 1) as f64 / self.count as f64
    }

    /// At this share of the step.
    pub fn frame_at(self, share: f64) -> f64 {
        (self.step as f64 + share) / self.substeps as f64
    }

    pub fn frames(self) -> Range<f64> {
        self.frame_at(self.part().start)..self.frame_at(self.part().end)
    }
}

impl Sight {
    pub fn new(machine: Machine) -> Sight {
        Sight { machine, tick: Tick::default(), states: Default::default() }
    }

    pub fn begin(&mut self, frame: f64, seen: &Arc<State>) -> &mut Machine {
        self.machine.outbox = Default::default();
        self.machine.begin(frame);
        self.machine.pin_state(Some(seen.clone()));
        &mut self.machine
    }

    pub fn forget(&mut self) {
        self.states = Default::default();
        self.begin(0.0, &Arc::default());
    }

    fn state_at(&self, frame: f64) -> Arc<State> {
        self.states[usize::from(frame >= self.tick.frame_at(1.0))].clone()
    }

    /// Sets the fields that are wanted for the end of the tick. Those that mean nothing between frames get the step's end.
    pub fn look_ahead(
        &mut self,
        id: ActorId,
        physical: &Physical,
        population: &mut Arc<Population>,
    ) -> Outcome<()> {
        let (end, last) = (self.tick.frames().end, self.tick.frame_at(1.0));
        let mut run = |frame: f64| {
            let machine = self.begin(frame, &self.state_at(frame));
            physical
                .look_ahead
                .map_or(Ok(()), |function| machine.look_ahead(id, Arc::make_mut(population), 0, function))
        };
        match run(end) {
            Err(fault) if end < last && !fault.is_interruption() => run(last),
            outcome => outcome,
        }
    }

    pub(super) fn at<T>(&mut self, frame: f64, run: impl FnOnce(&mut Machine) -> Outcome<T>) -> Outcome<T> {
        let state = self.state_at(frame);
        self.machine.at(frame, |machine| {
            machine.pin_state(Some(state));
            run(machine)
        })
    }
}
