//! Works out each newborn's arguments as they are at its own moment within a step.
//!
//! A moment is costly and a column is cheap. So a run of newborns is born three times over: when its first, its middle
//! and its last come due. Where every field changes smoothly, each takes its own place on the parabola through those.
//! Otherwise the run is split, down to single births, and so nothing is ever blended across a jump.

use std::ops::Range;
use std::sync::Arc;

use super::Stepper;
use super::births::Stretch;
use crate::exec::Outcome;
use crate::exec::state::jumps::STEPS_AROUND;
use crate::exec::state::{Population, State, between};
use crate::ir::actor::{Actor, slot};
use crate::ir::value::equal;
use crate::ir::{ActorId, Part, View};

/// A field is smooth if its middle strays from the straight by no more than this share of its change. On a circle, the
/// parabola is then within 4 millionths of the radius.
const MOST_SAG: f64 = 0.01;
const MOST_PARTS: f64 = 8.0;
/// As many as there are births in trying a run.
const FEWEST_TO_BLEND: usize = 4;

/// An actor that births read, at the steps around theirs.
struct Source {
    id: ActorId,
    steps: Vec<Arc<Population>>,
    now: usize,
}

struct Nursery<'a> {
    stepper: &'a mut Stepper,
    stretch: &'a Stretch<'a>,
    id: ActorId,
    actor: &'a Actor,
    /// The population that they join.
    elders: &'a Population,
    due: &'a [f64],
    sources: Vec<Source>,
    spent: usize,
}

impl Stepper {
    /// One for each of the moments that are `due`, with the ids that follow those of `elders`.
    pub(super) fn newborns(
        &mut self,
        id: ActorId,
        elders: &Population,
        due: &[f64],
        stretch: &Stretch,
    ) -> Outcome<Population> {
        let program = self.program.clone();
        let actor = program.actor(id);
        let sources = actor.emission.sources.iter().filter(|id| program.actors[id.0].is_some());
        let sources = sources.map(|id| self.source(*id, stretch)).collect();
        self.machine.budget.control.check()?;
        let mut nursery = Nursery { stepper: self, stretch, id, actor, elders, due, sources, spent: 0 };
        if !actor.emission.is_birth_timed {
            return nursery.born_at(0..due.len(), stretch.part.end);
        }
        let mut born = Population::new(&actor.schema);
        nursery.add(0..due.len(), &mut born).map(|()| born)
    }

    /// Keeps what it takes to tell an emitter's jumps from its motion.
    pub(super) fn remember_emitters(&mut self, state: &State) {
        let mut kept = vec![Arc::default(); state.populations.len()];
        for id in self.program.actors.iter().flatten().flat_map(|actor| &actor.emission.sources) {
            if self.program.actors[id.0].as_ref().is_some_and(|source| source.schema.may_jump()) {
                kept[id.0] = state.populations[id.0].clone();
            }
        }
        self.earlier.drain(..self.earlier.len().saturating_sub(STEPS_AROUND - 1));
        self.earlier.push(Arc::new(State::new(kept)));
    }

    fn source(&mut self, id: ActorId, stretch: &Stretch) -> Source {
        let [before, after] = [stretch.before, stretch.after].map(|state| state.populations[id.0].clone());
        let actor = self.program.actor(id);
        if actor.physical.is_some() {
            // Beside a step of standing still, all that its velocity does not account for stands out.
            return Source { id, steps: vec![before.clone(), before, after], now: 1 };
        }
        if !actor.schema.may_jump() {
            return Source { id, steps: vec![before, after], now: 0 };
        }
        let mut steps: Vec<_> = self.earlier.iter().map(|state| state.populations[id.0].clone()).collect();
        let (now, mut next) = (steps.len(), Population::clone(&after));
        steps.extend([before, after]);
        // Only the next steps tell a jump from the start of a run, so they are tried out.
        let (spawned, printed) = (self.machine.outbox.spawns.len(), self.machine.outbox.printed.len());
        for step in (stretch.step + 1..).take(STEPS_AROUND) {
            self.begin(step, stretch.after);
            if self.machine.step(id, &mut next, None, step).is_err() {
                break;
            }
            steps.push(Arc::new(next.clone()));
        }
        self.machine.outbox.spawns.truncate(spawned);
        self.machine.outbox.printed.truncate(printed);
        Source { id, steps, now }
    }
}

impl Nursery<'_> {
    fn add(&mut self, rows: Range<usize>, born: &mut Population) -> Outcome<()> {
        let prints = self.stepper.program.module.functions[self.actor.birth.0 as usize].prints;
        if rows.len() < FEWEST_TO_BLEND || prints {
            return rows.into_iter().try_for_each(|row| self.add_one(row, born));
        }
        let times = [rows.start, rows.start + rows.len() / 2, rows.end - 1].map(|row| self.due[row]);
        let tries: Outcome<Vec<_>> = times.iter().map(|time| self.born_at(rows.clone(), *time)).collect();
        let roughness = match tries {
            Ok(mut tries) => {
                let roughness = roughness(self.actor, &tries, times);
                if roughness <= 1.0 {
                    blend(&mut tries, times, &self.due[rows.clone()]);
                    born.append(&tries[1], 0..rows.len());
                    return Ok(());
                }
                roughness
            }
            Err(fault) if fault.is_final() => return Err(fault),
            Err(_) => f64::INFINITY,
        };
        let size = rows.len().div_ceil(roughness.ceil().min(MOST_PARTS) as usize);
        rows.clone().step_by(size).try_for_each(|start| self.add(start..rows.end.min(start + size), born))
    }

    fn add_one(&mut self, row: usize, born: &mut Population) -> Outcome<()> {
        let printed = self.stepper.machine.outbox.printed.len();
        let one = match self.born_at(row..row + 1, self.due[row]) {
            // The arguments may have no meaning until the end, as `list[frame]` has none.
            Err(fault) if !fault.is_final() => {
                self.stepper.machine.outbox.printed.truncate(printed);
                self.born_at(row..row + 1, self.stretch.part.end)?
            }
            one => one?,
        };
        born.append(&one, 0..1);
        Ok(())
    }

    fn born_at(&mut self, rows: Range<usize>, time: f64) -> Outcome<Population> {
        let (schema, seen) = (&self.actor.schema, self.state_at(time));
        let mut born = Population::new(schema);
        born.births = self.elders.births + rows.start;
        born.grow(schema, rows.len());
        self.stepper.begin_within(self.stretch.step, time, &seen);
        let index = seen.populations[self.id.0].len + rows.start;
        self.stepper.machine.run_newborns(self.id, (&mut born, index), None, &mut self.spent)?;
        Ok(born)
    }

    fn state_at(&self, time: f64) -> Arc<State> {
        let (Stretch { part, after, .. }, settings) = (self.stretch, self.stepper.machine.run().settings());
        if self.sources.is_empty() || time == 1.0 {
            return Arc::clone(after);
        }
        let (mut populations, dt) =
            (after.populations.clone(), 1.0 / (settings.fps * settings.substeps as f64));
        for Source { id, steps, now } in &self.sources {
            let actor = self.stepper.program.actor(*id);
            let (mut schema, mut known) = (actor.schema.clone(), 0.0..1.0);
            if actor.physical.is_some() {
                // It may ride what jumps.
                schema.blended.iter_mut().for_each(|it| it.may_jump = it.part.nums.start == slot::POSITION);
                known = part.clone();
            }
            if time < known.end {
                let (steps, length) = (Vec::from_iter(steps.iter().map(|it| &**it)), known.end - known.start);
                populations[id.0] =
                    Arc::new(between(&steps, *now, &schema, (time - known.start) / length, dt * length));
            }
        }
        Arc::new(State::new(populations))
    }
}

/// How many times too far the least smooth field strays, among the same newborns at three times.
fn roughness(actor: &Actor, tries: &[Population], times: [f64; 3]) -> f64 {
    let (along, mut most) = ((times[1] - times[0]) / (times[2] - times[0]), 0.0f64);
    for (_, ty, start) in &actor.fields {
        let part = Part::new(*start, ty.layout());
        let columns = |slot: usize| [0, 1, 2].map(|at| &tries[at].nums[slot][..]);
        let changing: Vec<_> = part.nums.clone().map(columns).filter(|[a, b, c]| a != b || b != c).collect();
        for row in 0..if changing.is_empty() { 0 } else { tries[0].len } {
            let (mut sag, mut change, mut is_whole) = (0.0f64, 0.0f64, true);
            for [a, b, c] in changing.iter().map(|columns| columns.map(|column| column[row])) {
                let strays = (a + (c - a) * along - b).abs() - 1e-12 * b.abs();
                (sag, change) = (sag.max(strays), change.max((c - a).abs()));
                is_whole &= [a, b, c].iter().all(|it| *it == *it as i64 as f64 || it.is_infinite());
                if strays.is_nan() && (a != b || b != c) {
                    return f64::INFINITY;
                }
            }
            // A count goes up in steps, however evenly.
            if is_whole && change > 0.0 {
                return f64::INFINITY;
            }
            most = most.max(sag / (MOST_SAG * change));
        }
        // Lists, text and the like are not blended, so they must not change.
        if part.refs.clone().any(|slot| !tries[0].refs[slot].is_empty()) {
            let mut rows = [0, 1, 2].map(|_| Default::default());
            for row in 0..tries[0].len {
                tries.iter().zip(&mut rows).for_each(|(it, into)| it.load(&actor.schema, row, into));
                let field = |at: usize| -> View { rows[at].view().part(&part) };
                if !(equal(ty, field(0), field(1)) && equal(ty, field(1), field(2))) {
                    return f64::INFINITY;
                }
            }
        }
    }
    if along > 0.0 && along < 1.0 { most } else { f64::INFINITY }
}

/// Moves each row of the middle try to its own time.
fn blend(tries: &mut [Population], [start, middle, end]: [f64; 3], due: &[f64]) {
    let [first, blended, last] = tries else { unreachable!("there are three") };
    for ((column, first), last) in blended.nums.iter_mut().zip(&first.nums).zip(&last.nums) {
        for (((b, a), c), time) in column.iter_mut().zip(first).zip(last).zip(due) {
            if a != b || b != c {
                let (early, late) = ((*b - a) / (middle - start), (c - *b) / (end - middle));
                *b += (time - middle) * (early + (late - early) * (time - start) / (end - start));
            }
        }
    }
}
