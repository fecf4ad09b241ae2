//! One individual's fields, and errors that point at them.

use std::cell::RefCell;
use std::sync::Arc;

use glam::DVec3;

use super::{Sight, Tick};
use crate::base::Span;
use crate::engines::physics::engine::Owner;
use crate::exec::state::Population;
use crate::exec::{Fault, Machine, Outcome, Program};
use crate::ir::actor::{ALIVE, Actor, Handle, POSITION, Physical, VELOCITY, slot};
use crate::ir::{ActorId, Data, Effects, Object, Part, Value, View, show_number};
use crate::scene::Piece;

/// The most numbers in a field that is read here.
const WIDEST: usize = 16;
/// A positive setting must be within this factor of one, so that products of a few stay finite.
const RANGE: f64 = 1e15;

pub(crate) struct Row<'a> {
    pub(super) actor: &'a Actor,
    pub(super) actor_id: ActorId,
    pub(super) population: &'a mut Population,
    pub(super) index: usize,
    scratch: Value,
    pub tick: Tick,
    /// Only in `act`.
    sight: Option<&'a RefCell<Sight>>,
}

impl<'a> Row<'a> {
    pub(super) fn new(
        program: &'a Program,
        actor_id: ActorId,
        population: &'a mut Population,
        index: usize,
    ) -> Row<'a> {
        let (scratch, tick, sight) = Default::default();
        Row { actor: program.actor(actor_id), actor_id, population, index, scratch, tick, sight }
    }

    pub(super) fn during(self, tick: Tick, sight: Option<&'a RefCell<Sight>>) -> Row<'a> {
        Row { tick, sight, ..self }
    }

    /// In `act`, in seconds.
    pub fn tick_length(&self) -> f64 {
        let fps = self.sight.expect("it is in `act`").borrow().machine.run().settings().fps;
        1.0 / (fps * (self.tick.substeps * self.tick.count) as f64)
    }

    /// What its block's drawing, and its fields that look ahead, depend on.
    pub fn look_reads(&self) -> Effects {
        self.physical().look_reads
    }

    pub fn look_ahead_reads(&self) -> Effects {
        self.physical().look_ahead_reads
    }

    /// In `act`: reads it as if the tick ended on another frame. `None` if the script fails there.
    pub fn at<T>(&self, frame: f64, read: impl FnOnce(&Row) -> T) -> Option<T> {
        let mut alone = Population::new(&self.actor.schema);
        alone.append(self.population, self.index..self.index + 1);
        if let Some(function) = self.physical().look_ahead {
            let run =
                |machine: &mut Machine| machine.look_ahead(self.actor_id, &mut alone, self.index, function);
            self.sight?.borrow_mut().at(frame, run).ok()?;
        }
        let (population, scratch) = (&mut alone, Value::default());
        Some(read(&Row { population, index: 0, scratch, ..*self }))
    }

    /// In `act`: what its block draws at the end of the tick, or if that fails, of the step.
    pub fn pieces(&self) -> Outcome<Vec<Piece>> {
        let sight = &mut *self.sight.expect("it is in `act`").borrow_mut();

        let mut on = |frame: f64| {
            sight.at(frame, |machine| machine.pieces_of(self.actor_id, self.population, self.index, true))
        };
        on(self.tick.frames().end).or_else(|_| on(self.tick.frame_at(1.0)))
    }

    fn physical(&self) -> &'a Physical {
        self.actor.physical.as_ref().expect("only a simulated kind has rows")
    }

    pub fn owner(&self) -> Owner {
        Owner { actor: self.actor_id.0, id: self.population.nums[slot::ID][self.index] as usize }
    }

    pub fn name<T>(&self, field: Handle<T>) -> &'a str {
        &self.actor.fields[field.0].0
    }

    fn part(&self, field: usize) -> Part {
        let (_, ty, start) = &self.actor.fields[field];
        Part::new(*start, ty.layout())
    }

    /// An argument, or a result that is kept. An object that was not given must not be read.
    pub fn get<T: Data>(&self, field: Handle<T>) -> T {
        let (part, mut nums) = (self.part(field.0), [0.0; WIDEST]);
        let columns = &self.population.nums[part.nums.clone()];
        nums.iter_mut().zip(columns).for_each(|(number, column)| *number = column[self.index]);
        let refs: Vec<_> =
            self.population.refs[part.refs].iter().map(|column| column[self.index].clone()).collect();
        T::take(&mut View { nums: &nums[..columns.len()], refs: &refs })
    }

    /// `None` if nothing has set it.
    pub fn object<T: Object>(&self, field: Handle<Arc<T>>) -> Option<Arc<T>> {
        self.population.refs[self.part(field.0).refs.start].get(self.index)?.object()
    }

    pub fn set<T: Data>(&mut self, field: Handle<T>, value: T) {
        let part = self.part(field.0);
        self.scratch.clear();
        value.put(&mut self.scratch);
        self.population.set(self.index, &part, self.scratch.view());
    }

    /// Does nothing to a result that is not kept.
    pub fn change<T: Data>(&mut self, field: Handle<T>, changed: impl FnOnce(T) -> T) {
        if self.is_read(field) {
            self.set(field, changed(self.get(field)));
        }
    }

    pub fn nudge(&mut self, shift: DVec3, speed: DVec3) {
        self.change(POSITION, |it| it + shift);
        self.change(VELOCITY, |it| it + speed);
    }

    /// Whether the script gives it as an argument, or ever sets it.
    pub fn is_given<T>(&self, field: Handle<T>) -> bool {
        self.physical().given[field.0].is_some()
    }

    pub fn has_argument<T>(&self, field: Handle<T>) -> bool {
        self.physical().is_argument[field.0]
    }

    pub fn given<T: Data>(&self, field: Handle<T>) -> Option<T> {
        self.is_given(field).then(|| self.get(field))
    }

    /// Whether anything reads this result after this tick.
    pub fn is_wanted<T>(&self, field: Handle<T>) -> bool {
        (self.tick.is_last() || self.actor.is_watched || self.physical().pushes_vary) && self.is_read(field)
    }

    pub fn is_read<T>(&self, field: Handle<T>) -> bool {
        let part = self.part(field.0);
        self.population.nums[part.nums].iter().any(|column| !column.is_empty())
            || self.population.refs[part.refs].iter().any(|column| !column.is_empty())
    }

    /// An error at this argument, or else at the statement.
    pub fn fault<T>(&self, field: Handle<T>, message: impl Into<String>) -> Fault {
        self.fault_at(self.physical().given[field.0].unwrap_or(self.actor.span), message.into())
    }

    fn fault_at(&self, span: Span, message: String) -> Fault {
        Fault::new(message).label(span, "").of_individual(|| self.actor.described(self.owner().id as f64))
    }

    /// An error at the statement.
    pub fn own_fault(&self, message: impl Into<String>) -> Fault {
        self.fault_at(self.actor.span, message.into())
    }

    pub fn blown_up(&self) -> Fault {
        self.own_fault("the simulation blew up")
            .hint("look for a huge force, speed or stiffness, or a rule's drag on something far too light")
    }

    /// A number that `holds` accepts. `rule` goes after "must be".
    pub fn number(
        &self,
        field: Handle<f64>,
        holds: impl Fn(f64) -> bool,
        rule: &str,
        example: &str,
    ) -> Outcome<f64> {
        match self.get(field) {
            number if holds(number) => Ok(number),
            number => {
                let name = self.name(field);
                let message = format!("`{name}` must be {rule}, and this is {}", show_number(number));
                Err(self.fault(field, message).hint(format!("for example, `{name}: {example}`")))
            }
        }
    }

    pub fn positive(&self, field: Handle<f64>, example: &str) -> Outcome<f64> {
        self.number(field, |number| number > 0.0, "more than 0", example)?;
        self.number(field, |number| (1.0 / RANGE..=RANGE).contains(&number), "from 1e-15 to 1e15", example)
    }

    pub fn not_negative(&self, field: Handle<f64>, example: &str) -> Outcome<f64> {
        self.number(field, |number| number >= 0.0, "0 or more", example)?;
        self.number(field, |number| number <= RANGE, "at most 1e15", example)
    }

    pub fn share(&self, field: Handle<f64>, example: &str) -> Outcome<f64> {
        self.number(field, |number| (0.0..=1.0).contains(&number), "from 0 to 1", example)
    }

    /// It leaves at the end of this tick.
    pub fn die(&mut self) {
        self.set(ALIVE, false);
    }
}
