//! The ticks of physics within a step. What the script says as a function of time is asked again for each, and so are the
//! forces of its rules; all else that rules do happens once in a step.

use std::sync::Arc;

use super::births::Stretch;
use super::{Populations, Stepper};
use crate::exec::state::{Population, State};
use crate::exec::{Machine, Outcome};
use crate::ir::actor::{Physical, slot};
use crate::ir::{ActorId, Effects, Part, Ref};
use crate::runtime::simulated::{Simulation, Tick};

/// In frames: just before or after a moment.
const INSTANT: f64 = 1e-6;
/// A value that changes by this share in an instant has jumped.
const SUDDEN: f64 = 1e-3;

/// One step, as its ticks see it.
pub(super) struct Step<'a> {
    pub number: usize,
    /// The watched actors before the rules, and those of simulated kinds whose rules push.
    pub before: &'a Arc<State>,
    pub unruled: Populations,
}

/// Which of an actor's code is run on the clock of the tick, and not on that of the step's start.
#[derive(Clone, Copy)]
struct Running {
    id: ActorId,
    rules: bool,
    settings: bool,
}

impl Stepper {
    /// The populations whose rules will be asked again, as they are before those have run.
    pub(super) fn unruled(&self, populations: &Populations) -> Populations {
        let kept = populations.iter().zip(&self.program.actors).map(|(population, actor)| {
            match actor.as_ref().and_then(|actor| actor.physical.as_ref()) {
                Some(physical) if physical.pushes_vary => population.clone(),
                _ => Arc::default(),
            }
        });
        kept.collect()
    }

    pub(super) fn take_ticks(&mut self, populations: &mut Populations, step: &Step) -> Outcome<()> {
        let Some(simulation) = self.simulation.as_mut() else { return Ok(()) };
        Arc::make_mut(simulation).begin_step(populations);
        let (substeps, machine) = (self.machine.run().settings().substeps, &mut self.sight.get_mut().machine);
        (machine.budget.control, machine.clock.input_horizon) =
            (self.machine.budget.control.clone(), self.machine.clock.input_horizon);
        let whole = Tick { step: step.number, substeps, index: 0, count: 1 };
        self.fit_ticks(populations, step, whole.frame_at(0.0))?;
        let count = self.simulation.as_ref().expect("it was seen above").ticks();
        let tick = |index: usize| Tick { index, count, ..whole };
        let actors = self.simulated_actors().into_iter();
        let running =
            actors.map(|id| self.running(id, populations, step, tick(0))).collect::<Outcome<Vec<_>>>()?;
        let outcome =
            (0..count).try_for_each(|index| self.take_tick(populations, step, &running, tick(index)));
        // Holding on to the state would make the next step copy it.
        self.sight.get_mut().forget();
        outcome.map_err(|fault| fault.on_frame(tick(0).frame_at(1.0).ceil()))
    }

    fn take_tick(
        &mut self,
        populations: &mut Populations,
        step: &Step,
        running: &[Running],
        tick: Tick,
    ) -> Outcome<()> {
        self.machine.budget.control.check()?;
        let (program, earlier) = (self.program.clone(), self.seen(populations, step.before));
        let (latest, sight) = (self.watched(populations), self.sight.get_mut());
        (sight.tick, sight.states) = (tick, [earlier.clone(), latest]);
        for &Running { id, settings, .. } in running {
            let physical = program.actor(id).physical.as_ref().expect("it is simulated");
            if let Some(function) = physical.settings.filter(|_| settings) {
                let middle = tick.frames().start.midpoint(tick.frames().end);
                let fresh = self.attempt(middle, &earlier, &populations[id.0], |it, rows| {
                    it.look_ahead(id, rows, 0, function)
                })?;
                fresh.into_iter().for_each(|fresh| populations[id.0] = Arc::new(fresh));
            }
            self.sight.get_mut().look_ahead(id, physical, &mut populations[id.0])?;
        }
        let simulation = Arc::make_mut(self.simulation.as_mut().expect("there are ticks"));
        simulation.take_tick(&program, populations, &self.sight, &self.pools)?;
        self.push_again(populations, step, running, tick)?;

        let part = tick.part();
        let (mut born, later) = (Vec::new(), self.watched(populations));
        let stretch = Stretch { step: step.number, part: part.clone(), before: &earlier, after: &later };
        for &Running { id, .. } in running {
            let population = &mut populations[id.0];
            self.grow_older(id, Arc::make_mut(population), tick);
            let (first, due) = (population.len, self.births_due(id, population, &stretch)?);
            self.add_newborns(id, population, &due, &stretch)?;
            let ages = Arc::make_mut(population).nums[slot::STEPS][first..].iter_mut();
            ages.zip(&due).for_each(|(age, due)| *age = part.end - due);
            born.extend((!due.is_empty()).then_some(id));
        }
        let simulation: &mut Simulation = Arc::make_mut(self.simulation.as_mut().expect("there are ticks"));
        simulation.remove_dead(&program, populations);
        // Joints may name bodies that are spawned at the end of the step, so the last births wait for those.
        if tick.is_last() { Ok(()) } else { self.admit(born, populations, tick.frames().end) }
    }

    fn grow_older(&self, id: ActorId, population: &mut Population, tick: Tick) {
        let (actor, seconds) =
            (self.program.actor(id), 1.0 / (self.machine.run().settings().fps * tick.substeps as f64));
        let is_mortal = actor.physical.as_ref().is_some_and(|physical| physical.is_mortal);
        for index in 0..population.len {
            if population.is_alive(index) {
                let steps = crate::ir::UnaryOp::Snap
                    .apply(population.nums[slot::STEPS][index] + 1.0 / tick.count as f64);
                population.nums[slot::STEPS][index] = steps;
                // A life of a whole number of ticks must not last one more through rounding.
                if is_mortal && steps * seconds >= population.nums[slot::LIFE][index] - 1e-9 {
                    population.nums[slot::ALIVE][index] = 0.0;
                }
            }
        }
    }

    /// The watched actors: those of simulated kinds as they are, and the others as they were before the step.
    fn seen(&self, populations: &Populations, before: &State) -> Arc<State> {
        let mut seen = before.populations.clone();
        for id in self.simulated_actors().into_iter().filter(|id| self.program.actor(*id).is_watched) {
            seen[id.0] = populations[id.0].clone();
        }
        Arc::new(State::new(seen))
    }

    /// Runs code on a copy of a population, with no other effect. `None` if it fails, as `list[frame]` does between frames.
    fn attempt(
        &mut self,
        frame: f64,
        seen: &Arc<State>,
        population: &Population,
        run: impl FnOnce(&mut Machine, &mut Population) -> Outcome<()>,
    ) -> Outcome<Option<Population>> {
        let (machine, mut copy) = (self.sight.get_mut().begin(frame, seen), population.clone());
        match run(machine, &mut copy) {
            Err(fault) if fault.is_interruption() => Err(fault),
            outcome => Ok(outcome.ok().map(|()| copy)),
        }
    }

    pub(super) fn rules_again(
        &mut self,
        id: ActorId,
        frame: f64,
        seen: &Arc<State>,
        population: &Population,
        step: &Step,
    ) -> Outcome<Option<Population>> {
        self.attempt(frame, seen, population, |it, rows| it.step(id, rows, None, step.number).map(drop))
    }

    fn pushes_vary(&self, id: ActorId) -> bool {
        self.program.actor(id).physical.as_ref().is_some_and(|physical| physical.pushes_vary)
    }

    pub(super) fn pushing_actors(&self) -> Vec<ActorId> {
        self.simulated_actors().into_iter().filter(|id| self.pushes_vary(*id)).collect()
    }

    pub(super) fn pushing_or_watched(&self) -> Vec<ActorId> {
        let is_seen = |id: &ActorId| self.pushes_vary(*id) || self.program.actor(*id).is_watched;
        self.simulated_actors().into_iter().filter(is_seen).collect()
    }

    /// The populations as they were before the rules, but where the simulation has since moved them.
    pub(super) fn seen_by_rules(&self, populations: &Populations, step: &Step) -> Populations {
        let mut seen = step.before.populations.clone();
        for id in self.pushing_or_watched() {
            let physical = self.program.actor(id).physical.as_ref().expect("it is simulated");
            let earlier = if physical.pushes_vary { &step.unruled } else { &step.before.populations };
            seen[id.0] = Arc::new(rewound(&populations[id.0], &earlier[id.0], physical));
        }
        seen
    }

    /// What holds on one frame alone, as under `frame == 10`, holds through that step.
    fn running(
        &mut self,
        id: ActorId,
        populations: &Populations,
        step: &Step,
        tick: Tick,
    ) -> Outcome<Running> {
        let (program, start) = (self.program.clone(), tick.frames().start);
        let (actor, now) = (program.actor(id), &*populations[id.0]);
        let physical = actor.physical.as_ref().expect("it is simulated");
        let mut running = Running { id, rules: false, settings: false };
        if let Some(function) = physical.settings {
            for frame in [start + INSTANT, start - INSTANT] {
                if !running.settings {
                    let near = self
                        .attempt(frame, step.before, now, |it, rows| it.look_ahead(id, rows, 0, function))?;
                    let whole = [Part::new(Default::default(), actor.schema.row)];
                    running.settings = frame < 0.0 || near.is_some_and(|near| are_alike(now, &near, &whole));
                }
            }
        }
        if physical.pushes_vary && physical.rules_read.contains(Effects::TIME) {
            let soon = self.rules_again(id, start + INSTANT, step.before, &step.unruled[id.0], step)?;
            running.rules = soon.is_some_and(|soon| are_alike(now, &soon, &physical.pushes));
        }
        Ok(running)
    }

    /// Asks the rules for their forces where the tick has left things. With the mean of those and the ones before it, the tick
    /// is a step of Verlet's method, which keeps the energy of a spring or an orbit.
    fn push_again(
        &mut self,
        populations: &mut Populations,
        step: &Step,
        running: &[Running],
        tick: Tick,
    ) -> Outcome<()> {
        let program = self.program.clone();
        let physical = |id: ActorId| program.actor(id).physical.as_ref().expect("it is simulated");
        if !running.iter().any(|it| physical(it.id).pushes_vary) {
            return Ok(());
        }
        let seen = Arc::new(State::new(self.seen_by_rules(populations, step)));
        for &Running { id, rules, .. } in running.iter().filter(|it| physical(it.id).pushes_vary) {
            let frame = if rules { tick.frames().end - INSTANT } else { tick.frame_at(0.0) };
            if let Some(pushed) = self.rules_again(id, frame, &seen, &seen.populations[id.0], step)? {
                let population = Arc::make_mut(&mut populations[id.0]);
                for Part { nums, refs } in physical(id).pushes.iter().cloned() {
                    population.nums[nums.clone()].clone_from_slice(&pushed.nums[nums]);
                    population.refs[refs.clone()].clone_from_slice(&pushed.refs[refs]);
                }
                let simulation = Arc::make_mut(self.simulation.as_mut().expect("there are ticks"));
                simulation.correct(&program, id, population);
            }
        }
        Ok(())
    }
}

/// Each individual as it was before the rules, but where it has since moved to.
fn rewound(now: &Population, before: &Population, physical: &Physical) -> Population {
    let mut rewound = now.clone();
    let rows = (0..now.len).filter_map(|row| Some((row, before.index_of(now.nums[slot::ID][row])?)));
    let rows: Vec<(usize, usize)> = rows.collect();
    fn restore<T: Clone>(columns: &mut [Vec<T>], old: &[Vec<T>], rows: &[(usize, usize)]) {
        for (column, old) in columns.iter_mut().zip(old).filter(|(column, _)| !column.is_empty()) {
            rows.iter().for_each(|&(row, was)| column[row] = old[was].clone());
        }
    }
    for Part { nums, refs } in physical.remembered.iter().cloned() {
        restore(&mut rewound.nums[nums.clone()], &before.nums[nums], &rows);
        restore(&mut rewound.refs[refs.clone()], &before.refs[refs], &rows);
    }
    rewound
}

/// Whether these parts of each individual of `now` are much as they are in `other`, which has all of them.
fn are_alike(now: &Population, other: &Population, parts: &[Part]) -> bool {
    let is_near = |a: &f64, b: &f64| a == b || (a - b).abs() <= SUDDEN * a.abs().max(b.abs()).max(SUDDEN);
    let lists_match = |a: &Ref, b: &Ref| {
        let [a, b] = [a, b].map(|it| &it.list().items.nums);
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_near(a, b))
    };
    (0..now.len).all(|row| {
        let Some(there) = other.index_of(now.nums[slot::ID][row]) else { return false };
        parts.iter().cloned().all(|Part { nums, refs }| {
            nums.into_iter()
                .all(|at| now.nums[at].get(row).is_none_or(|it| is_near(it, &other.nums[at][there])))
                && refs
                    .into_iter()
                    .all(|at| now.refs[at].get(row).is_none_or(|it| lists_match(it, &other.refs[at][there])))
        })
    })
}
