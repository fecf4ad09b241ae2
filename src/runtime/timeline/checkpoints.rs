//! The states that are kept so that a seek need not start from the beginning. Which are kept changes how long a
//! seek takes, and never what it finds.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::Snapshot;
use crate::base::limits::memory::Exemption;

/// About how long a seek into what has been played should take.
const SPACING: Duration = Duration::from_millis(25);
/// Keeping a state costs a copy into fresh memory. This much stepping per byte makes that a small part of the time.
const NANOSECONDS_OF_WORK_PER_BYTE: u64 = 40;
/// The states most recently passed are kept too, for `delay` and trails, within these bounds.
const RECENT_STATES: usize = 1024;
const RECENT_BYTES: usize = 64 << 20;

#[derive(Clone, Default)]
pub(super) struct Checkpoints {
    /// By step, with their sizes.
    lasting: BTreeMap<usize, (Snapshot, usize)>,
    recent: BTreeMap<usize, (Snapshot, usize)>,
    /// The steps of `recent`, oldest first.
    arrivals: VecDeque<usize>,
    lasting_bytes: usize,
    recent_bytes: usize,
    budget: usize,
    exemption: Exemption,
    /// Doubles each time the budget is reached.
    thinning: u32,
    /// Spent stepping since the last lasting one was passed.
    effort: Duration,
}

impl Checkpoints {
    pub fn new(budget: usize) -> Checkpoints {
        Checkpoints { budget, thinning: 1, ..Checkpoints::default() }
    }

    /// The latest state that is not after `step`.
    pub fn before(&self, step: usize) -> Option<(usize, &Snapshot)> {
        let candidates = [&self.lasting, &self.recent].map(|kept| kept.range(..=step).next_back());
        let (step, (state, _)) = candidates.into_iter().flatten().max_by_key(|(step, _)| **step)?;
        Some((*step, state))
    }

    /// Offers the state at `step`, which took `effort` to make, on the way to the step `wanted`.
    pub fn offer(&mut self, step: usize, wanted: usize, state: &Snapshot, effort: Duration) {
        let (bytes, recent_budget) = (state.bytes(), RECENT_BYTES.min(self.budget / 4));
        self.effort += effort;
        let spacing = SPACING.max(Duration::from_nanos(bytes as u64 * NANOSECONDS_OF_WORK_PER_BYTE));
        if self.lasting.contains_key(&step) {
            self.effort = Duration::ZERO;
        } else if self.effort >= spacing.saturating_mul(self.thinning) && bytes <= self.budget - recent_budget
        {
            self.lasting.insert(step, (state.bare(), bytes));
            (self.lasting_bytes, self.effort) = (self.lasting_bytes + bytes, Duration::ZERO);
            while self.lasting_bytes > self.budget - recent_budget {
                self.thin();
            }
        }
        // Holding a large state would make the next step copy it, and one that is only passed through is seldom wanted.
        if bytes * (16 + 4 * (wanted - step)) <= recent_budget && !self.recent.contains_key(&step) {
            self.recent.insert(step, (state.bare(), bytes));
            self.arrivals.push_back(step);
            self.recent_bytes += bytes;
            while self.recent_bytes > recent_budget || self.arrivals.len() > RECENT_STATES {
                let oldest = self.arrivals.pop_front().and_then(|step| self.recent.remove(&step));
                self.recent_bytes -= oldest.map_or(0, |(_, bytes)| bytes);
            }
        }
        self.exemption = Exemption::of(self.lasting_bytes + self.recent_bytes);
    }

    pub fn discard_after(&mut self, step: usize) {
        let size =
            |gone: BTreeMap<usize, (Snapshot, usize)>| gone.values().map(|(_, bytes)| bytes).sum::<usize>();
        self.lasting_bytes -= size(self.lasting.split_off(&(step + 1)));
        self.recent_bytes -= size(self.recent.split_off(&(step + 1)));
        self.arrivals.retain(|kept| *kept <= step);
        self.exemption = Exemption::of(self.lasting_bytes + self.recent_bytes);
    }

    /// Drops every other one.
    fn thin(&mut self) {
        let mut is_kept = true;
        self.lasting.retain(|_, _| {
            is_kept = !is_kept;
            is_kept
        });
        self.lasting_bytes = self.lasting.values().map(|(_, bytes)| bytes).sum();
        self.thinning = self.thinning.saturating_mul(2);
    }
}
