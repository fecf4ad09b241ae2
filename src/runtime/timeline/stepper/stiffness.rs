//! Finds how sharply the forces of rules answer to motion, by running the rules on things that are put a little off.
//! A stiff spring or a strong drag needs shorter ticks, or it would overshoot further in each.

use std::sync::Arc;

use glam::DVec3;

use super::ticks::Step;
use super::{Populations, Stepper};
use crate::exec::Outcome;
use crate::exec::state::State;
use crate::ir::ActorId;
use crate::runtime::simulated::Nudge;

/// In a tick: the share of a speed that a drag may take, and the radians of a spring's phase.
const MOST_DRAG: f64 = 0.5;
const MOST_PHASE: f64 = 0.35;
/// In radians, or a thing's own sizes; and those a second. They are large enough that a force which only switches, or is
/// clamped, does not look stiff.
const SHIFT: f64 = 0.1;
const SPEED: f64 = 4.0;

impl Stepper {
    pub(super) fn fit_ticks(
        &mut self,
        populations: &mut Populations,
        step: &Step,
        frame: f64,
    ) -> Outcome<()> {
        let (actors, simulation) =
            (self.pushing_actors(), self.simulation.as_ref().expect("there are ticks"));
        let pulls = actors
            .iter()
            .flat_map(|id| simulation.pulls(&self.program, *id, Arc::make_mut(&mut populations[id.0])));
        let pull = greatest(pulls);
        if actors.is_empty() || !simulation.is_due_for_fitting(step.number, pull) {
            return Ok(());
        }
        let seen = self.seen_by_rules(populations, step);
        let mut pulls = |shift: f64, speed: f64| self.pulls(&seen, step, frame, Nudge { shift, speed });
        let (usual, shifted, hurried) = (pulls(0.0, 0.0)?, pulls(SHIFT, 0.0)?, pulls(0.0, SPEED)?);
        let drag = greatest_change(&usual, &hurried) / SPEED;
        let frequency = (greatest_change(&usual, &shifted) / SHIFT).sqrt();
        let simulation = Arc::make_mut(self.simulation.as_mut().expect("there are ticks"));
        simulation.fit_ticks((drag / MOST_DRAG).max(frequency / MOST_PHASE), pull);
        Ok(())
    }

    /// By actor, what its rules do to each individual after a nudge. One whose rules fail there has nothing.
    fn pulls(
        &mut self,
        seen: &Populations,
        step: &Step,
        frame: f64,
        nudge: Nudge,
    ) -> Outcome<Vec<Vec<DVec3>>> {
        let (program, mut seen) = (self.program.clone(), seen.clone());
        let simulation = self.simulation.clone().expect("there are ticks");
        if nudge != Nudge::default() {
            for id in self.pushing_or_watched() {
                simulation.nudge(&program, id, Arc::make_mut(&mut seen[id.0]), nudge, step.number);
            }
        }
        let (seen, actors) = (Arc::new(State::new(seen)), self.pushing_actors());
        let pulls = |id: ActorId| {
            let pushed = self.rules_again(id, frame, &seen, &seen.populations[id.0], step)?;
            Ok(pushed.map_or_else(Vec::new, |mut pushed| simulation.pulls(&program, id, &mut pushed)))
        };
        actors.into_iter().map(pulls).collect()
    }
}

fn greatest_change(before: &[Vec<DVec3>], after: &[Vec<DVec3>]) -> f64 {
    let pairs = before.iter().zip(after).flat_map(|(before, after)| before.iter().zip(after));
    greatest(pairs.map(|(before, after)| after - before))
}

fn greatest(pulls: impl Iterator<Item = DVec3>) -> f64 {
    pulls.map(|pull| pull.abs().max_element()).filter(|it| it.is_finite()).fold(0.0, f64::max)
}
