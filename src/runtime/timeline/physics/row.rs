//! One individual's fields by name, and errors that point at them.

use std::sync::Arc;

use glam::DVec3;

use crate::engines::physics::RigidTransform;
use crate::engines::physics::engine::{BodyId, Engine, Owner, Surface};
use crate::exec::data::Data;
use crate::exec::state::{Population, slot};
use crate::exec::{Actor, Fault, Outcome, Physical, Program};
use crate::ir::value::{ActorId, Object, Part, Value, View, show_number};

/// The most numbers in a field that is read here.
const WIDEST: usize = 16;
/// A positive setting must be within this factor of one, for the engine's single precision.
const RANGE: f64 = 1e15;

pub(super) struct Row<'a> {
    actor: &'a Actor,
    pub actor_id: ActorId,
    pub population: &'a mut Population,
    pub index: usize,
    scratch: Value,
}

impl<'a> Row<'a> {
    pub fn new(
        program: &'a Program,
        actor_id: ActorId,
        population: &'a mut Population,
        index: usize,
    ) -> Row<'a> {
        Row { actor: program.actor(actor_id), actor_id, population, index, scratch: Value::default() }
    }

    pub fn physical(&self) -> &'a Physical {
        self.actor.physical.as_ref().expect("only the actors of physics have members")
    }

    pub fn owner(&self) -> Owner {
        Owner { actor: self.actor_id.0, id: self.population.nums[slot::ID][self.index] as usize }
    }

    /// What sets its actor's random numbers apart.
    pub fn stream(&self) -> u64 {
        self.actor.stream
    }

    fn field(&self, name: &str) -> usize {
        let at = self.actor.fields.iter().position(|(known, ..)| known == name);
        at.unwrap_or_else(|| panic!("the form of `{}` has a field `{name}`", self.actor.name))
    }

    fn part(&self, name: &str) -> Part {
        let (_, ty, start) = &self.actor.fields[self.field(name)];
        Part::new(*start, ty.layout())
    }

    /// A setting, or a result that is kept. An object that was not given must not be read.
    pub fn get<T: Data>(&self, name: &str) -> T {
        let (part, mut nums) = (self.part(name), [0.0; WIDEST]);
        let columns = &self.population.nums[part.nums.clone()];
        nums.iter_mut().zip(columns).for_each(|(number, column)| *number = column[self.index]);
        let refs: Vec<_> =
            self.population.refs[part.refs].iter().map(|column| column[self.index].clone()).collect();
        T::take(&mut View { nums: &nums[..columns.len()], refs: &refs })
    }

    /// `None` if nothing has set it.
    pub fn object<T: Object>(&self, name: &str) -> Option<Arc<T>> {
        self.population.refs[self.part(name).refs.start].get(self.index)?.object()
    }

    pub fn set<T: Data>(&mut self, name: &str, value: T) {
        let part = self.part(name);
        self.scratch.clear();
        value.put(&mut self.scratch);
        self.population.set(self.index, &part, self.scratch.view());
    }

    /// Whether the script gives it as an argument, or ever sets it.
    pub fn is_given(&self, name: &str) -> bool {
        self.physical().given[self.field(name)].is_some()
    }

    pub fn has_argument(&self, name: &str) -> bool {
        self.physical().is_argument[self.field(name)]
    }

    pub fn given<T: Data>(&self, name: &str) -> Option<T> {
        self.is_given(name).then(|| self.get(name))
    }

    /// Whether anything reads this result.
    pub fn is_wanted(&self, name: &str) -> bool {
        let part = self.part(name);
        self.population.nums[part.nums].iter().any(|column| !column.is_empty())
            || self.population.refs[part.refs].iter().any(|column| !column.is_empty())
    }

    /// An error at the argument of this name, or else at the statement.
    pub fn fault(&self, name: &str, message: impl Into<String>) -> Fault {
        let span = self.physical().given[self.field(name)].unwrap_or(self.actor.span);
        let id = self.population.nums[slot::ID][self.index];
        Fault::new(message).label(span, "").of_individual(|| self.actor.described(id))
    }

    /// An error at the statement.
    pub fn own_fault(&self, message: impl Into<String>) -> Fault {
        self.fault("id", message)
    }

    pub fn blown_up(&self) -> Fault {
        self.own_fault("the simulation blew up").hint(
            "take smaller steps, as with `scene(substeps: 8)`; look too for a huge force, speed or stiffness",
        )
    }

    /// A number that `holds` accepts. `rule` goes after "must be".
    pub fn number(&self, name: &str, holds: impl Fn(f64) -> bool, rule: &str, example: &str) -> Outcome<f64> {
        match self.get(name) {
            number if holds(number) => Ok(number),
            number => {
                let message = format!("`{name}` must be {rule}, and this is {}", show_number(number));
                Err(self.fault(name, message).hint(format!("for example, `{name}: {example}`")))
            }
        }
    }

    pub fn positive(&self, name: &str, example: &str) -> Outcome<f64> {
        self.number(name, |number| number > 0.0, "more than 0", example)?;
        self.number(name, |number| (1.0 / RANGE..=RANGE).contains(&number), "from 1e-15 to 1e15", example)
    }

    pub fn not_negative(&self, name: &str, example: &str) -> Outcome<f64> {
        self.number(name, |number| number >= 0.0, "0 or more", example)?;
        self.number(name, |number| number <= RANGE, "at most 1e15", example)
    }

    pub fn share(&self, name: &str, example: &str) -> Outcome<f64> {
        self.number(name, |number| (0.0..=1.0).contains(&number), "from 0 to 1", example)
    }

    /// A vector's direction.
    pub fn direction(&self, name: &str) -> Outcome<DVec3> {
        self.get::<DVec3>(name).try_normalize().ok_or_else(|| {
            self.fault(name, format!("`{name}` has no direction"))
                .hint(format!("for example, `{name}: (0, 1, 0)`"))
        })
    }

    /// Its `position` and `rotation`.
    pub fn place(&self) -> RigidTransform {
        RigidTransform { position: self.get("position"), rotation: self.get("rotation") }
    }

    pub fn set_place(&mut self, place: RigidTransform) {
        self.set("position", place.position);
        self.set("rotation", place.rotation);
    }

    /// Its `bounce` and `friction`.
    pub fn surface(&self) -> Outcome<Surface> {
        Ok(Surface { bounce: self.share("bounce", "0.8")?, friction: self.not_negative("friction", "0.5")? })
    }

    /// Sets the fields of `Property::of_contacts`, if anything reads them.
    pub fn report_touches(&mut self, engine: &Engine, bodies: impl IntoIterator<Item = BodyId>) {
        if self.is_wanted("touches") || self.is_wanted("impact") {
            let touches = engine.touches(self.owner(), bodies);
            let owners = touches.owners.iter().flat_map(|owner| [owner.actor as f64, owner.id as f64]);
            self.set("touches", owners.collect::<Vec<f64>>());
            self.set("impact", touches.impulse);
        }
    }

    /// It leaves at the end of this step.
    pub fn die(&mut self) {
        self.set("alive", false);
    }
}
