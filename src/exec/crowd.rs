//! Runs an actor's code for all its individuals: in columns where the code allows, and on every core where there
//! is enough of it. Neither choice changes a bit of the result.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use glam::{DAffine3, DVec3};

use super::columns::{Chunk, Columns, LANES, Plan};
use super::state::{Population, Rows, RowsMut};
use super::{Fault, Machine, Outcome, Program};
use crate::base::threads::lock;
use crate::base::{Pass, limits, random, threads};
use crate::ir::actor::{Actor, slot};
use crate::ir::{ActorId, FunctionId, Ref, Var, View};
use crate::scene::{Pen, Piece};

/// With fewer individuals, most of a column's work would be wasted.
const FEWEST_FOR_COLUMNS: usize = 12;
/// Starting a thread takes about as long as this many units of [`Program::cost`].
const COST_OF_A_THREAD: usize = 1_000_000;
/// Each thread takes this many runs of individuals, so that none is left with all the slow ones.
const TASKS_PER_THREAD: usize = 8;

/// What random numbers hash in place of a step's number, outside the rules.
const AT_BIRTH: f64 = -1.0;
const WHILE_DRAWING: f64 = -2.0;

/// How code is run for a population. Tests compare the ways.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Execution {
    Fastest,
    /// One individual at a time, on one thread.
    #[cfg(test)]
    Plain,
    /// On this many threads, however little there is to do.
    #[cfg(test)]
    Threads(usize),
}

/// A machine that draws a population while this one is in the middle of other code.
#[derive(Default)]
pub(super) struct Understudy {
    machine: Option<Box<Machine>>,
    /// What this machine, and those that wait for it, are drawing in that way.
    drawing: Vec<ActorId>,
}

#[derive(Clone, Copy)]
struct Job<'a> {
    id: ActorId,
    actor: &'a Actor,
    function: FunctionId,
    plan: Option<&'a Plan>,
    threads: usize,
    stream: u64,
    /// If each chunk is to be taken through several steps while it is in the cache, the first and the one past the last.
    leap: Option<(usize, usize)>,
}

impl Machine {
    fn job<'a>(
        &mut self,
        program: &'a Program,
        id: ActorId,
        function: FunctionId,
        count: usize,
        draw_step: f64,
    ) -> Job<'a> {
        let actor = program.actor(id);
        let plan = if count >= FEWEST_FOR_COLUMNS { program.plan(function) } else { None };
        let cost = count * program.cost(function) * if plan.is_some() { 1 } else { 4 };
        let worthwhile = (cost / COST_OF_A_THREAD).min(count.div_ceil(LANES));
        let (plan, threads) = match self.run.execution.get().copied().unwrap_or(Execution::Fastest) {
            // Origins are read from the bytecode's calls.
            _ if self.drawing.origins.is_some() => (None, 1),
            Execution::Fastest if worthwhile > 1 => (plan, worthwhile.min(threads::count())),
            Execution::Fastest => (plan, 1),
            #[cfg(test)]
            Execution::Plain => (None, 1),
            #[cfg(test)]
            Execution::Threads(threads) => (plan, threads),
        };
        // Lines must be printed in the order of the individuals.
        let threads = if program.module.functions[function.0 as usize].prints { 1 } else { threads };
        (self.clock.vars[Var::DrawStep as usize], self.budget.crowd_work) = (draw_step, 0);
        let stream = random::combine(self.seed(), actor.stream);
        Job { id, actor, function, plan, threads, stream, leap: None }
    }

    /// Fills in the newborns from `first` on. `given` has, for each, the fields that `spawn` has filled in.
    pub fn initialize_newborns(
        &mut self,
        id: ActorId,
        population: &mut Population,
        first: usize,
        given: &[f64],
    ) -> Outcome<()> {
        let program = &*self.run.program.clone();
        let job = self.job(program, id, program.actor(id).birth, population.len - first, AT_BIRTH);
        self.update(job, population.rows_mut(first).newborn(given)).map(|_| ())
    }

    /// Runs a birth, or with `shares` the first part of the step of this number, for some of those that `rate` makes. They
    /// will be the individuals from `index` on. Returns the indices of those that die, rising. The work adds to `spent`.
    pub fn run_newborns(
        &mut self,
        id: ActorId,
        (newborns, index): (&mut Population, usize),
        first_step: Option<(usize, &[f64])>,
        spent: &mut usize,
    ) -> Outcome<Vec<usize>> {
        let program = &*self.run.program.clone();
        let actor = program.actor(id);
        let (function, draw_step, given) = match first_step.zip(actor.first_step) {
            Some(((step, shares), function)) => (function, step as f64 + 1.0, shares),
            None => (actor.birth, AT_BIRTH, &[][..]),
        };
        let (job, spawned) =
            (self.job(program, id, function, newborns.len, draw_step), self.outbox.spawns.len());
        self.budget.crowd_work = *spent;
        let dead = self.update(job, newborns.rows_mut(0).numbered_from(index).newborn(given));
        *spent = self.budget.crowd_work;
        self.outbox.spawns[spawned..].sort_by_key(|spawn| spawn.parent);
        let mut dead = dead?;
        dead.sort_unstable();
        Ok(dead)
    }

    /// Takes every individual through the step of this number, and returns the indices of those that die, rising.
    /// With an `order`, the population's rows are its individuals in that order.
    pub fn step(
        &mut self,
        id: ActorId,
        population: &mut Population,
        order: Option<&[u32]>,
        step: usize,
    ) -> Outcome<Vec<usize>> {
        let program = &*self.run.program.clone();
        let actor = program.actor(id);
        if actor.is_single && !population.is_alive(0) {
            return Ok(Vec::new());
        }
        let job = self.job(program, id, actor.step, population.len, step as f64 + 1.0);
        let spawned = self.outbox.spawns.len();
        let mut dead = self.update(job, population.rows_mut(0).in_order(order))?;
        self.outbox.spawns[spawned..].sort_by_key(|spawn| spawn.parent);
        dead.sort_unstable();
        Ok(if actor.is_single { Vec::new() } else { dead })
    }

    /// Has the individuals from the index `first` on work out some settings that the engine wants.
    pub fn look_ahead(
        &mut self,
        id: ActorId,
        population: &mut Population,
        first: usize,
        function: FunctionId,
    ) -> Outcome<()> {
        if population.len == 0 || !population.is_alive(0) {
            return Ok(());
        }
        let program = &*self.run.program.clone();
        let job = self.job(program, id, function, population.len, 0.0);
        self.update(job, population.rows_mut(0).numbered_from(first)).map(drop)
    }

    /// What a physical individual's block draws, with the pen at the origin. State is read as it is now whatever
    /// time is asked for, since this is part of a step.
    pub fn pieces_of(
        &mut self,
        id: ActorId,
        population: &Population,
        index: usize,
        wants_hulls: bool,
    ) -> Outcome<Vec<Piece>> {
        let (program, printed) = (&*self.run.program.clone(), self.outbox.printed.len());
        let look = program.actor(id).physical.as_ref().expect("only physics has pieces").look;
        let job = self.job(program, id, look, 1, WHILE_DRAWING);
        self.drawing.canvas.begin(Pass::Measure, self.run.settings().pen());
        self.drawing.canvas.wants_hulls = wants_hulls;
        (self.me.actor, self.clock.timeless_state) = (Some(id), self.clock.moments.state().cloned());
        let outcome = self.run_individual(job, &population.rows(index..index + 1), 0);
        (self.clock.timeless_state, self.drawing.canvas.wants_hulls) = (None, false);
        self.outbox.printed.truncate(printed);
        let pieces = outcome.map(|()| self.drawing.canvas.pieces());
        // An earlier pass would skip what the rules print.
        self.drawing.canvas.pass = Pass::Draw;
        pieces
    }

    /// The solids that an actor's individuals draw now, in the world; and where each one's start, with the end of the last.
    pub fn solids_of(&mut self, id: ActorId) -> Outcome<(Vec<Piece>, Vec<usize>)> {
        let (program, population) = (&*self.run.program.clone(), self.population(id)?.clone());
        let actor = program.actor(id);
        if self.understudy.drawing.contains(&id) {
            return Err(Fault::new(format!(
                "the shapes of `{}` depend on a ray that is cast at them",
                actor.name
            ))
            .hint("cast it in `rules`, and keep what it meets in a `state`"));
        }
        if actor.is_single && population.len == 0 {
            return Err(Fault::new(format!("`{}` is not born yet", actor.name)));
        }
        let kept = self.understudy.machine.take();
        let mut other = kept
            .unwrap_or_else(|| Box::new(Machine::new(self.run().clone(), self.host.clone(), Arc::default())));
        other.begin(self.frame());
        other.pin_state(self.clock.moments.state().cloned());
        (other.budget.control, other.clock.input_horizon) =
            (self.budget.control.clone(), self.clock.input_horizon);
        other.clock.timeless_state = self.clock.timeless_state.clone();
        other.understudy.drawing = [&self.understudy.drawing[..], &[id]].concat();
        other.drawing.canvas.begin(Pass::Measure, Pen::default());
        other.me.actor = Some(id);
        let job = other.job(program, id, actor.solids.expect("the checker saw the ray"), 1, WHILE_DRAWING);
        let (rows, mut starts) = (population.rows(0..population.len), vec![0]);
        let outcome = (0..population.len).try_for_each(|row| {
            if population.is_alive(row) {
                let transform = DAffine3::from_translation(population.vector(slot::POSITION, row));
                other.drawing.canvas.pen = Pen { transform, ..other.run.settings().pen() };
                other.run_individual(job, &rows, row)?;
            }
            starts.push(other.drawing.canvas.scene.world.instances.len());
            Ok(())
        });
        let (pieces, work) = (other.drawing.canvas.pieces(), other.budget.crowd_work + population.len);
        // Holding on to the state would make the next step copy it.
        other.begin(0.0);
        other.clock.timeless_state = None;
        other.outbox.printed.clear();
        self.understudy.machine = Some(other);
        outcome.and_then(|()| self.budget.spend(work)).map(|()| (pieces, starts))
    }

    /// Takes a population that has nothing to do with any other through several steps, and returns who dies in them.
    /// The dead are stepped on with the rest, so an error may be none of the script's.
    pub fn leap(
        &mut self,
        id: ActorId,
        population: &mut Population,
        steps: Range<usize>,
    ) -> Outcome<Vec<usize>> {
        let program = &*self.run.program.clone();
        let job = self.job(program, id, program.actor(id).step, population.len, 0.0);
        let mut dead =
            self.update(Job { leap: Some((steps.start, steps.end)), ..job }, population.rows_mut(0))?;
        dead.sort_unstable();
        dead.dedup();
        Ok(dead)
    }

    fn update(&mut self, job: Job, mut rows: RowsMut) -> Outcome<Vec<usize>> {
        let mut dead = Vec::new();
        if job.threads == 1 {
            return self.update_rows(job, &mut rows, &mut dead).map(|()| dead);
        }
        let task_size = rows.len.div_ceil(job.threads * TASKS_PER_THREAD).next_multiple_of(LANES);
        let (queue, has_failed) = (Mutex::new((0, rows)), AtomicBool::new(false));
        let next_task = || {
            let (taken, rest) = &mut *lock(&queue);
            *taken += 1;
            rest.take_front(task_size)
                .filter(|_| !has_failed.load(Ordering::Relaxed))
                .map(|rows| (*taken, rows))
        };
        let outcomes = self.together(job.threads, |machine, _| {
            let mut dead = Vec::new();
            while let Some((task, mut rows)) = next_task() {
                if let Err(fault) = machine.update_rows(job, &mut rows, &mut dead) {
                    has_failed.store(true, Ordering::Relaxed);
                    return Err((task, fault));
                }
            }
            Ok(dead)
        });
        for helper in &mut self.helpers {
            self.outbox.spawns.append(&mut helper.outbox.spawns);
        }
        self.check_crowd(job.actor)?;
        // Tasks are taken in order and always finished, so the earliest failure is the one a single thread finds.
        let mut failures = Vec::new();
        outcomes
            .into_iter()
            .for_each(|outcome| outcome.map_or_else(|it| failures.push(it), |more| dead.extend(more)));
        failures.into_iter().min_by_key(|(task, _)| *task).map_or(Ok(dead), |(_, fault)| Err(fault))
    }

    fn update_rows(&mut self, job: Job, rows: &mut RowsMut, dead: &mut Vec<usize>) -> Outcome<()> {
        self.each_chunk(job, rows.len, |machine, range, registers| {
            if job.plan.filter(|plan| !plan.would_copy_much(rows, range.clone())).is_some_and(|plan| {
                machine.update_in_columns(job, plan, rows, range.clone(), registers, dead)
            }) {
                return Ok(());
            }
            machine.each_step(job, false, |machine| {
                range.clone().try_for_each(|row| {
                    machine.load_individual(job, rows, row);
                    // Only a step that fails is sure to be thrown away whole.
                    if job.function == job.actor.step {
                        rows.release(row);
                    }
                    machine.run_loaded(job)?;
                    rows.store(row, &mut machine.me.row);
                    dead.extend((machine.me.row.nums[slot::ALIVE] == 0.0).then(|| rows.index(row)));
                    Ok(())
                })
            })
        })
    }

    /// Returns whether it could. If not, it has changed nothing.
    fn update_in_columns(
        &mut self,
        job: Job,
        plan: &Plan,
        rows: &mut RowsMut,
        range: Range<usize>,
        registers: &mut Columns,
        dead: &mut Vec<usize>,
    ) -> bool {
        let (spawned, died) = (self.outbox.spawns.len(), dead.len());
        // The chunk stays in the registers from its first step to its last.
        Chunk::new(plan, registers, self, range.clone()).load(rows, job.stream);
        let outcome = self.each_step(job, plan.is_timeless(), |machine| {
            let mut chunk = Chunk::new(plan, registers, machine, range.clone());
            if !chunk.run() {
                return Err(Fault::new("this must be run one individual at a time"));
            }
            dead.extend(chunk.dead().map(|row| rows.index(row)));
            Ok(())
        });
        if outcome.is_ok() {
            Chunk::new(plan, registers, self, range).store(rows);
        } else {
            self.run.note_fallback();
            self.outbox.spawns.truncate(spawned);
            dead.truncate(died);
        }
        outcome.is_ok()
    }

    /// Calls `run` once; or in a leap, at each of its steps.
    fn each_step(
        &mut self,
        job: Job,
        is_timeless: bool,
        mut run: impl FnMut(&mut Machine) -> Outcome<()>,
    ) -> Outcome<()> {
        let Some((first, end)) = job.leap else { return run(self) };
        if is_timeless {
            return (first..end).try_for_each(|_| run(self));
        }
        let substeps = self.run.settings().substeps as f64;
        (first..end).try_for_each(|step| {
            let frame = step as f64 / substeps;
            (self.clock.vars[Var::DrawStep as usize], self.clock.input_horizon) = (step as f64 + 1.0, frame);
            self.at(frame, &mut run)
        })
    }

    fn each_chunk(
        &mut self,
        job: Job,
        len: usize,
        mut run: impl FnMut(&mut Machine, Range<usize>, &mut Columns) -> Outcome<()>,
    ) -> Outcome<()> {
        let mut registers = self.registers.columns.take().unwrap_or_default();
        job.plan.into_iter().for_each(|plan| registers.prepare(plan));
        self.me.actor = Some(job.id);
        let was_in_crowd = std::mem::replace(&mut self.budget.is_in_crowd, true);
        let outcome = (0..len).step_by(LANES).try_for_each(|start| {
            self.budget.control.check()?;
            run(self, start..len.min(start + LANES), &mut registers)?;
            self.check_crowd(job.actor)
        });
        self.budget.is_in_crowd = was_in_crowd;
        registers.release();
        self.registers.columns = Some(registers);
        outcome
    }

    fn run_individual<N: AsRef<[f64]>, R: AsRef<[Ref]>>(
        &mut self,
        job: Job,
        rows: &Rows<N, R>,
        row: usize,
    ) -> Outcome<()> {
        self.load_individual(job, rows, row);
        self.run_loaded(job)
    }

    fn load_individual<N: AsRef<[f64]>, R: AsRef<[Ref]>>(&mut self, job: Job, rows: &Rows<N, R>, row: usize) {
        rows.load(row, &mut self.me.row);
        let id = self.me.row.nums[slot::ID];
        // The dead are never run, and a population has no column for it.
        self.me.row.nums[slot::ALIVE] = 1.0;
        self.clock.stream = random::combine_number(job.stream, id);
        self.clock.vars[Var::Draws as usize] = 0.0;
        (self.clock.vars[Var::Index as usize], self.clock.vars[Var::Given as usize]) =
            (rows.index(row) as f64, rows.given(row));
    }

    fn run_loaded(&mut self, job: Job) -> Outcome<()> {
        self.check_crowd(job.actor)?;
        let id = self.me.row.nums[slot::ID];
        self.budget.work = limits::WORK.get() as i64;
        self.call(job.function, View::default())
            .map_err(|fault| fault.of_individual(|| job.actor.described(id)))?;
        self.budget.note_crowd_work(limits::WORK.get() as i64);
        Ok(())
    }

    /// Runs `look` for every living individual, with the pen at its position.
    pub fn draw_actor(&mut self, id: ActorId, look: FunctionId) -> Outcome<()> {
        let (program, population) = (&*self.run.program.clone(), self.population(id)?.clone());
        if program.actor(id).is_single && !population.is_alive(0) {
            return Ok(());
        }
        let job = self.job(program, id, look, population.len, WHILE_DRAWING);
        let (pen, material, work) =
            (self.drawing.canvas.pen, self.drawing.canvas.material().clone(), self.budget.work);
        // Whole chunks, so that the work counted does not depend on the number of threads.
        let share = population.len.div_ceil(job.threads).next_multiple_of(LANES);
        let outcomes = self.together(job.threads, |machine, thread| {
            if thread > 0 {
                machine.drawing.canvas.begin(Pass::Draw, pen);
                machine.drawing.canvas.set_material(material.clone());
            }
            let [start, end] = [thread, thread + 1].map(|at| population.len.min(at * share));
            machine.draw_rows(job, &population.rows(start..end))
        });
        self.check_crowd(job.actor)?;
        outcomes.into_iter().collect::<Outcome<()>>()?;
        self.helpers[..job.threads - 1]
            .iter_mut()
            .for_each(|helper| self.drawing.canvas.absorb(&mut helper.drawing.canvas));
        (self.drawing.canvas.pen, self.budget.work) = (pen, work);
        Fault::unless_shapes_fit(self.drawing.canvas.size())
    }

    fn draw_rows(&mut self, job: Job, rows: &Rows<&[f64], &[Ref]>) -> Outcome<()> {
        let pen = Pen { transform: DAffine3::IDENTITY, ..self.drawing.canvas.pen };
        let positions = [0, 1, 2].map(|axis| rows.nums[slot::POSITION + axis]);
        self.each_chunk(job, rows.len, |machine, range, registers| {
            let mut chunk = job.plan.map(|plan| Chunk::new(plan, registers, machine, range.clone()));
            // If the replay fails, so will the bytecode, and the picture is never shown.
            if chunk.as_mut().is_some_and(|chunk| {
                chunk.load(rows, job.stream);
                chunk.run() && chunk.replay(pen, positions)
            }) {
                return Ok(());
            }
            job.plan.inspect(|_| machine.run.note_fallback());
            range.into_iter().try_for_each(|row| {
                machine.drawing.canvas.pen = pen;
                machine.drawing.canvas.pen.transform.translation =
                    DVec3::from(positions.map(|column| column[row]));
                machine.run_individual(job, rows, row)
            })
        })
    }

    /// Runs `work` on this machine, as thread 0, and on helpers that see the same frame and state.
    fn together<T: Send>(
        &mut self,
        threads: usize,
        work: impl Fn(&mut Machine, usize) -> T + Sync,
    ) -> Vec<T> {
        if threads == 1 {
            return vec![work(self, 0)];
        }
        let mut helpers = std::mem::take(&mut self.helpers);
        let new_helper = || Machine::new(self.run().clone(), self.host.clone(), self.budget.control.clone());
        helpers.resize_with(helpers.len().max(threads - 1), new_helper);
        for helper in &mut helpers[..threads - 1] {
            helper.begin(self.frame());
            helper.pin_state(self.clock.moments.state().cloned());
            (helper.budget.control, helper.clock.vars) = (self.budget.control.clone(), self.clock.vars);
            (helper.clock.input_horizon, helper.budget.crowd_work) = (self.clock.input_horizon, 0);
        }
        let machines = [&mut *self].into_iter().chain(&mut helpers[..threads - 1]).enumerate().collect();
        let results = threads::together(machines, |(thread, machine)| work(machine, thread));
        for helper in &mut helpers[..threads - 1] {
            self.budget.crowd_work += helper.budget.crowd_work;
            // Holding on to the state would make the next step copy it.
            helper.begin(0.0);
            helper.outbox.printed.clear();
        }
        self.helpers = helpers;
        results
    }
}
