//! How many ticks there are to a step.

use crate::engines::physics::engine::TICK;

/// In a step, which are enough for one frame in ten seconds.
const MOST_TICKS: f64 = 1200.0;
/// The rules' forces may divide a tick into this many.
const MOST_PARTS: usize = 64;
/// In seconds: between two fittings, and until parts that are no longer needed are given up.
const FITTING_PERIOD: f64 = 1.0 / 15.0;
const PATIENCE: f64 = 2.0;

#[derive(Clone, Copy)]
pub(super) struct Ticking {
    steps_a_second: f64,
    usual: usize,
    /// Into which each usual tick is divided. A change costs a spring a little energy, so changes are kept rare.
    parts: usize,
    /// For how long half as many would have done.
    spare_for: f64,
    /// The strongest of the rules at the last fitting. Twice that may come from a force that has been switched on.
    pull: f64,
    has_newcomers: bool,
}

impl Ticking {
    pub fn new(steps_a_second: f64) -> Ticking {
        let usual = (TICK.recip() / steps_a_second - 1e-9).ceil().clamp(1.0, MOST_TICKS) as usize;
        Ticking { steps_a_second, usual, parts: 1, spare_for: 0.0, pull: 0.0, has_newcomers: false }
    }

    pub fn count(&self) -> usize {
        self.usual * self.parts
    }

    pub fn dt(&self) -> f64 {
        1.0 / (self.steps_a_second * self.count() as f64)
    }

    pub fn note_birth(&mut self) {
        self.has_newcomers = true;
    }

    pub fn is_due(&self, step: usize, pull: f64) -> bool {
        let period = (self.steps_a_second * FITTING_PERIOD).max(1.0) as usize;
        self.has_newcomers || pull > 2.0 * self.pull || step.is_multiple_of(period)
    }

    /// `wanted` is in ticks a second.
    pub fn fit(&mut self, wanted: f64, pull: f64, affordable_parts: usize) {
        let parts =
            (wanted / (self.steps_a_second * self.usual as f64)).ceil().min(MOST_PARTS as f64) as usize;
        let parts = parts.next_power_of_two().min(affordable_parts.max(1));
        self.spare_for = if parts < self.parts { self.spare_for + FITTING_PERIOD } else { 0.0 };
        if self.spare_for >= PATIENCE {
            (self.parts, self.spare_for) = (self.parts / 2, 0.0);
        }
        (self.parts, self.pull, self.has_newcomers) = (self.parts.max(parts), pull, false);
    }
}
