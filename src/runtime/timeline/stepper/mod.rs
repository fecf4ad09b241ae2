//! One step of the simulation: every actor's rules and motion, then deaths, then the ticks of physics, then births.

mod births;
mod newborns;
mod rate;
mod stiffness;
mod ticks;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;

use births::Stretch;
use ticks::Step;

use super::Snapshot;
use crate::base::Span;
use crate::base::threads::StepPools;
use crate::exec::state::{Population, State};
use crate::exec::{Control, Fault, Machine, Outcome, Program, Run};
use crate::ir::{ActorId, Ref, show_number};
use crate::runtime::simulated::{Phase, Sight, SimulatedKind, Simulation};

/// A smaller population fits in the cache, in whatever order it is stepped.
const FEWEST_TO_SORT: usize = 1000;

/// A smaller one stays in the cache from one step to the next anyway.
const FEWEST_TO_LEAP: usize = 20_000;

type Populations = Vec<Arc<Population>>;

pub(super) struct Stepper {
    program: Arc<Program>,
    kinds: &'static [SimulatedKind],
    machine: Machine,
    sight: RefCell<Sight>,
    pools: StepPools,
    /// These three are those of the snapshot being stepped.
    simulation: Option<Arc<Simulation>>,
    searched_by: Vec<Option<f64>>,
    earlier: Vec<Arc<State>>,
    /// Whether this step has been taken before, and so has printed already.
    pub is_repeating: bool,
    pub printed: Vec<String>,
}

impl Stepper {
    pub fn new(run: &Arc<Run>, kinds: &'static [SimulatedKind]) -> Stepper {
        let machine = || Machine::new(run.clone(), None, Arc::default());
        let (program, (pools, simulation, searched_by, earlier, printed)) =
            (run.program.clone(), Default::default());
        Stepper {
            program,
            kinds,
            machine: machine(),
            sight: RefCell::new(Sight::new(machine())),
            pools,
            simulation,
            searched_by,
            earlier,
            is_repeating: false,
            printed,
        }
    }

    pub fn watch(&mut self, control: &Arc<Control>) {
        self.machine.budget.control = control.clone();
    }

    /// The state at birth.
    pub fn first(&mut self) -> Outcome<Snapshot> {
        let program = self.program.clone();
        let empty =
            program.actors.iter().map(|actor| actor.as_ref().map(|actor| Population::new(&actor.schema)));
        let mut populations: Populations = empty.map(|it| Arc::new(it.unwrap_or_default())).collect();
        (self.machine.clock.input_horizon, self.earlier) = (-1.0, Vec::new());
        (self.simulation, self.searched_by) =
            (Simulation::new(self.machine.run(), self.kinds).map(Arc::new), vec![None; program.actors.len()]);
        for &id in &program.birth_order {
            self.begin(0, &self.watched(&populations));
            let count = match program.actor(id).count {
                Some((count, span)) => match self.machine.global(count)?.nums[0] {
                    count if count >= 0.0 && count.fract() == 0.0 => self.allowed(count, span)?,
                    count => {
                        let message = format!(
                            "`count` must be a whole number from 0 up, and this is {}",
                            show_number(count)
                        );
                        return Err(Fault::new(message).label(span, "").hint("use `round`"));
                    }
                },
                None => usize::from(program.actor(id).is_single),
            };
            let population = Arc::make_mut(&mut populations[id.0]);
            self.make_room(id, count)?;
            population.grow(&program.actor(id).schema, count);
            self.machine.initialize_newborns(id, population, 0, &[])?;
            // Later births may read its mass. If its shapes read an actor that is not born yet, it is tried again below.
            let phase = self.simulation.as_ref().and_then(|it| it.phase(id));
            if phase.is_some_and(|phase| phase != Phase::BeforeBodies) {
                _ = self.admit([id], &mut populations, 0.0);
            }
        }
        self.admit(self.simulated_actors(), &mut populations, 0.0)?;
        self.finish(populations)
    }

    /// Whether some population is too large for the cache, and can be taken through several steps a part at a time.
    pub fn gains_by_leaping(&self, populations: &Populations) -> bool {
        self.program.birth_order.iter().any(|id| self.leaps(*id, populations))
    }

    fn leaps(&self, id: ActorId, populations: &Populations) -> bool {
        self.program.actor(id).is_solitary
            && populations[id.0].len >= FEWEST_TO_LEAP
            && !self.program.step_prints(id)
    }

    /// The state after these steps. If there are several, an error may be a false one.
    pub fn advance(&mut self, from: Snapshot, steps: Range<usize>) -> Outcome<Snapshot> {
        let mut populations = from.state.into_populations();
        (self.simulation, self.searched_by, self.earlier) = (from.simulation, from.searched_by, from.earlier);
        self.machine.outbox.printed.clear();
        let ids = (0..populations.len()).map(ActorId).filter(|id| self.program.actors[id.0].is_some());
        let (leaping, stepping): (Vec<ActorId>, _) =
            ids.partition(|id| steps.len() > 1 && self.leaps(*id, &populations));
        for id in leaping {
            self.machine.begin(0.0);
            let population = Arc::make_mut(&mut populations[id.0]);
            let dead = self.machine.leap(id, population, steps.clone())?;
            population.remove(&dead);
        }
        steps.into_iter().try_for_each(|step| self.step_all(&stepping, &mut populations, step))?;
        self.finish(populations)
    }

    fn step_all(&mut self, actors: &[ActorId], populations: &mut Populations, step: usize) -> Outcome<()> {
        let (before, unruled) = (self.watched(populations), self.unruled(populations));
        let ids = || actors.iter().copied();
        self.begin(step, &before);
        // The state of a frame depends only on earlier input, so new input never undoes the step just taken.
        self.machine.clock.input_horizon = self.machine.frame();
        self.machine.outbox.spawns.clear();
        for id in ids() {
            self.step(id, &mut populations[id.0], &before, step)?;
        }
        ids().for_each(|id| self.searched_by[id.0] = before.finest_grid(id));

        self.take_ticks(populations, &Step { number: step, before: &before, unruled })?;

        let after = self.watched(populations);
        let stretch = Stretch { step, part: 0.0..1.0, before: &before, after: &after };
        let program = self.program.clone();
        for id in ids().filter(|id| program.actor(*id).physical.is_none()) {
            let due = self.births_due(id, &mut populations[id.0], &stretch)?;
            self.add_newborns(id, &mut populations[id.0], &due, &stretch)?;
        }
        self.add_spawned(populations, &after, step + 1)?;
        self.remember_emitters(&before);
        self.admit(
            self.simulated_actors(),
            populations,
            (step + 1) as f64 / self.machine.run().settings().substeps as f64,
        )
    }

    fn simulated_actors(&self) -> Vec<ActorId> {
        self.simulation.iter().flat_map(|it| it.actors.iter()).map(|(id, _)| *id).collect()
    }

    /// Brings the newborns of these actors into the engine.
    fn admit(
        &mut self,
        actors: impl IntoIterator<Item = ActorId>,
        populations: &mut Populations,
        frame: f64,
    ) -> Outcome<()> {
        for id in actors {
            if self.simulation.as_ref().is_some_and(|it| it.first_newborn(id, &populations[id.0]).is_some()) {
                self.machine.begin(frame);
                self.machine.pin_state(Some(Arc::new(State::new(populations.clone()))));
                let simulation = Arc::make_mut(self.simulation.as_mut().expect("it was seen above"));
                simulation.admit(id, Arc::make_mut(&mut populations[id.0]), &mut self.machine)?;
            }
        }
        Ok(())
    }

    /// The actors that steps read. The others are left out, so that they can change in place.
    fn watched(&self, populations: &Populations) -> Arc<State> {
        let seen = populations.iter().zip(&self.program.actors).map(|(population, actor)| match actor {
            Some(actor) if actor.is_watched => population.clone(),
            _ => Arc::default(),
        });
        Arc::new(State::new(seen.collect()))
    }

    fn begin(&mut self, step: usize, seen: &Arc<State>) {
        self.machine.begin(step as f64 / self.machine.run().settings().substeps as f64);
        self.machine.pin_state(Some(seen.clone()));
    }

    fn finish(&mut self, populations: Populations) -> Outcome<Snapshot> {
        // Code that is only tried out may have been interrupted, and taken for code that fails. That state must not be kept.
        self.machine.budget.control.check()?;
        self.machine.begin(0.0);
        let printed = self.machine.outbox.printed.drain(..);
        self.printed.extend(printed.filter(|_| !self.is_repeating));
        Ok(Snapshot {
            state: Arc::new(State::new(populations)),
            simulation: self.simulation.take(),
            searched_by: self.searched_by.clone(),
            earlier: std::mem::take(&mut self.earlier),
        })
    }

    fn step(
        &mut self,
        id: ActorId,
        population: &mut Arc<Population>,
        before: &State,
        step: usize,
    ) -> Outcome<()> {
        // Those who are near one another read the same neighbours, so they are stepped together.
        let is_worth_sorting = population.len >= FEWEST_TO_SORT && !self.program.step_prints(id);
        if let Some(cell) = self.searched_by[id.0].filter(|_| is_worth_sorting) {
            let (index, spawned) = (before.index(id, cell), self.machine.outbox.spawns.len());
            let (order, mut stepped) = (index.grid.order(), index.sorted());
            if let Ok(dead) = self.machine.step(id, &mut stepped, Some(order), step) {
                let mut stepped = stepped.scattered(order);
                stepped.remove(&dead);
                *population = Arc::new(stepped);
                return Ok(());
            }
            // The error to report is that of the first individual in order of birth.
            self.machine.outbox.spawns.truncate(spawned);
        }
        let population = Arc::make_mut(population);
        let dead = self.machine.step(id, population, None, step)?;
        population.remove(&dead);
        Ok(())
    }

    /// Allows the memory for this many more individuals.
    fn make_room(&self, id: ActorId, individuals: usize) -> Outcome<()> {
        let actor = self.program.actor(id);
        let each = size_of::<f64>() * actor.schema.stored_nums.len()
            + size_of::<Ref>() * actor.schema.stored_refs.len();
        self.machine.budget.make_room(individuals * each).map_err(|fault| fault.label(actor.span, ""))
    }

    fn allowed(&self, individuals: f64, span: Span) -> Outcome<usize> {
        match individuals > crate::base::limits::POPULATION.get() as f64 {
            true => Err(Fault::too_many_individuals(individuals).label(span, "")),
            false => Ok(individuals as usize),
        }
    }
}
