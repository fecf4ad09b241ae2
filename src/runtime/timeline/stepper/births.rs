//! Adds those that `rate` and `spawn` make. One that comes due within a step is born then, and lives through the rest of it.

use std::ops::Range;
use std::sync::Arc;

use super::rate::{self, Piece};
use super::{Populations, Stepper};
use crate::exec::state::{Cohort, Population, State};
use crate::exec::{Fault, Outcome};
use crate::ir::{ActorId, Part, show_number};

/// Rules that read the clock are run at no more than this many moments of a step, since each works out the script's values afresh.
const MOST_MOMENTS: usize = 8;
/// With less than this share of a step left, a newborn waits for the next: rules may divide by `dt`.
const LEAST_SHARE: f64 = 1e-6;

/// A part of one step.
pub(super) struct Stretch<'a> {
    pub step: usize,
    /// Within `0.0..1.0`, which is the whole step.
    pub part: Range<f64>,
    /// What births may read. Simulated kinds are as at the two ends of `part`, and plain actors as at those of the step.
    pub before: &'a Arc<State>,
    pub after: &'a Arc<State>,
}

impl Stepper {
    /// For each birth that `rate` owes in the stretch, how far through the step it comes due.
    pub(super) fn births_due(
        &mut self,
        id: ActorId,
        population: &mut Arc<Population>,
        stretch: &Stretch,
    ) -> Outcome<Vec<f64>> {
        let Some((rate, span)) = self.program.actor(id).rate else { return Ok(Vec::new()) };
        let settings = *self.machine.run().settings();
        let per_step = |rate: f64| rate.max(0.0) / (settings.fps * settings.substeps as f64);
        self.begin(stretch.step, stretch.before);
        let (first, frame) = (self.machine.global(rate)?.nums[0], self.machine.frame());
        if !first.is_finite() {
            return Err(Fault::new(format!("`rate` is not finite: it is {}", show_number(first)))
                .label(span, "")
                .on_frame(frame));
        }
        let printed = self.machine.outbox.printed.len();
        let pieces = rate::pieces(&stretch.part, per_step(first), |time| {
            self.begin_within(stretch.step, time, stretch.before);
            Some(self.machine.global(rate).ok()?.nums[0]).filter(|rate| rate.is_finite()).map(per_step)
        });
        self.machine.outbox.printed.truncate(printed);
        self.machine.budget.control.check()?;
        let held = || vec![Piece { times: stretch.part.clone(), rates: [per_step(first); 2] }];
        let (pieces, population) = (pieces.unwrap_or_else(held), Arc::make_mut(population));
        let count = (population.owed + pieces.iter().map(Piece::births).sum::<f64>()).floor();
        self.allowed(population.len as f64 + count, span).map_err(|fault| fault.on_frame(frame))?;
        population.newest = None;
        Ok(rate::due(&pieces, &mut population.owed))
    }

    /// Adds one for each of the moments that are `due`, as its arguments are then. A plain actor is taken on to the end of the
    /// step, and one of a simulated kind is left as it was born.
    pub(super) fn add_newborns(
        &mut self,
        id: ActorId,
        population: &mut Arc<Population>,
        due: &[f64],
        stretch: &Stretch,
    ) -> Outcome<()> {
        if due.is_empty() {
            return Ok(());
        }
        self.make_room(id, due.len())?;
        let mut members = self.newborns(id, population, due, stretch)?;
        let population = Arc::make_mut(population);
        population.births += due.len();
        if self.program.actor(id).first_step.is_none() {
            population.append(&members, 0..due.len());
            return Ok(());
        }
        let shares: Vec<f64> = due.iter().map(|time| 1.0 - time).collect();
        let mut first = 0;
        for dead in self.take_first_steps(id, &mut members, &shares, stretch)?.into_iter().chain([due.len()])
        {
            population.append(&members, first..dead);
            first = dead + 1;
        }
        population.newest = Some(Arc::new(Cohort { members, shares }));
        Ok(())
    }

    /// Runs the newborns' rules for their shares of the step, and returns the rows of those that die, rising.
    fn take_first_steps(
        &mut self,
        id: ActorId,
        members: &mut Population,
        shares: &[f64],
        stretch: &Stretch,
    ) -> Outcome<Vec<usize>> {
        let (program, count) = (self.program.clone(), shares.partition_point(|share| *share >= LEAST_SHARE));
        let (actor, first) = (program.actor(id), stretch.before.populations[id.0].len);
        let mut seen = stretch.before.clone();
        // Rules may look for `self` among the others.
        if actor.is_watched && count > 0 {
            let mut populations = seen.populations.clone();
            Arc::make_mut(&mut populations[id.0]).append(members, 0..count);
            seen = Arc::new(State::new(populations));
        }
        let size = count.div_ceil(if actor.emission.are_rules_timed { MOST_MOMENTS } else { 1 }).max(1);
        let (mut stepped, mut dead, mut spent) = (Population::new(&actor.schema), Vec::new(), 0);
        for rows in (0..count).step_by(size).map(|start| start..count.min(start + size)) {
            let (spawned, printed) = (self.machine.outbox.spawns.len(), self.machine.outbox.printed.len());
            let mut step_at = |time: f64| {
                self.machine.outbox.spawns.truncate(spawned);
                self.machine.outbox.printed.truncate(printed);
                self.begin_within(stretch.step, time, &seen);
                let (mut group, part) =
                    (Population::new(&actor.schema), (stretch.step, &shares[rows.clone()]));
                group.append(members, rows.clone());
                let died = self.machine.run_newborns(
                    id,
                    (&mut group, first + rows.start),
                    Some(part),
                    &mut spent,
                )?;
                stepped.append(&group, 0..group.len);
                dead.extend(died.into_iter().map(|index| index - first));
                Ok::<(), Fault>(())
            };
            // None of them may see a time before its birth. But some rules, as with `list[frame]`, work only on a frame.
            match step_at(1.0 - shares[rows.end - 1]) {
                Err(fault) if !fault.is_final() => step_at(0.0)?,
                outcome => outcome?,
            }
        }
        stepped.append(members, count..members.len);
        *members = stepped;
        Ok(dead)
    }

    /// Adds those that rules have spawned, at the start of this step.
    pub(super) fn add_spawned(
        &mut self,
        populations: &mut Populations,
        seen: &Arc<State>,
        step: usize,
    ) -> Outcome<()> {
        let (program, mut spawns) = (self.program.clone(), std::mem::take(&mut self.machine.outbox.spawns));
        spawns.sort_by_key(|spawn| spawn.actor);
        for spawns in spawns.chunk_by(|a, b| a.actor == b.actor) {
            let id = spawns[0].actor;
            let (actor, population) = (program.actor(id), Arc::make_mut(&mut populations[id.0]));
            let first = population.len;
            self.begin(step, seen);
            self.allowed((first + spawns.len()) as f64, actor.span)
                .map_err(|fault| fault.on_frame(self.machine.frame()))?;
            self.make_room(id, spawns.len())?;
            population.grow(&actor.schema, spawns.len());
            for (index, spawn) in (first..).zip(spawns) {
                let mut values = spawn.values.view();
                for (_, ty, start) in spawn.fields.iter().map(|field| &actor.fields[*field as usize]) {
                    population.set(index, &Part::new(*start, ty.layout()), values.take(ty.layout()));
                }
            }
            let given: Vec<f64> = spawns.iter().map(|spawn| spawn.given).collect();
            self.machine.initialize_newborns(id, population, first, &given)?;
        }
        Ok(())
    }

    /// `time` is how far through the step.
    pub(super) fn begin_within(&mut self, step: usize, time: f64, seen: &Arc<State>) {
        self.machine.begin((step as f64 + time) / self.machine.run().settings().substeps as f64);
        self.machine.pin_state(Some(seen.clone()));
    }
}
