//! How an actor's individuals are laid out, which the compiler settles and the simulation follows.

use std::marker::PhantomData;

use glam::DVec3;

use super::{Effects, FunctionId, GlobalId, Layout, Part, Type, show_number};
use crate::base::Span;

/// The fields that every individual has, in the order that [`slot`] expects.
pub(crate) mod fields {
    pub const ID: usize = 0;
    pub const POSITION: usize = 1;
    pub const VELOCITY: usize = 2;
    pub const HEADING: usize = 3;
    pub const ALIVE: usize = 4;
    pub const MASS: usize = 5;
    pub const LIFE: usize = 6;
    /// Steps lived.
    pub const STEPS: usize = 7;
    pub const ACCELERATION: usize = 8;
}

/// The first numbers of every individual's row.
pub(crate) mod slot {
    pub const ID: usize = 0;
    pub const POSITION: usize = 1;
    pub const VELOCITY: usize = 4;
    pub const HEADING: usize = 7;
    pub const ALIVE: usize = 10;
    pub const LIFE: usize = 12;
    pub const STEPS: usize = 13;
}

/// The `mass` that a newborn of physics has if the script gives none, until the engine has weighed it.
pub(crate) const MASS_FROM_SHAPES: f64 = -f64::MIN_POSITIVE;

/// A field of a simulated kind, whose values are `T`s.
pub(crate) struct Handle<T>(pub usize, pub PhantomData<fn() -> T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

pub(crate) const POSITION: Handle<DVec3> = Handle(fields::POSITION, PhantomData);
pub(crate) const VELOCITY: Handle<DVec3> = Handle(fields::VELOCITY, PhantomData);
/// What the rules have added up in this step.
pub(crate) const ACCELERATION: Handle<DVec3> = Handle(fields::ACCELERATION, PhantomData);
pub(crate) const ALIVE: Handle<bool> = Handle(fields::ALIVE, PhantomData);
pub(crate) const MASS: Handle<f64> = Handle(fields::MASS, PhantomData);
pub(crate) const LIFE: Handle<f64> = Handle(fields::LIFE, PhantomData);

/// A simulated kind, by its place among those of the language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct KindId(pub usize);

/// The shape of an individual's row.
#[derive(Clone, Debug, Default, PartialEq, Hash)]
pub(crate) struct Schema {
    pub row: Layout,
    /// The slots that outlast a step and have a column. The others are scratch, or nothing reads them.
    pub stored_nums: Vec<usize>,
    pub stored_refs: Vec<usize>,
    /// What changes smoothly between two steps. The rest holds its earlier value.
    pub blended: Vec<Blended>,
}

/// A field that changes smoothly between two steps.
#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Blended {
    pub part: Part,
    pub ty: Type,
    /// Whether rules assign it, and so may make it jump.
    pub may_jump: bool,
}

impl Schema {
    pub fn may_jump(&self) -> bool {
        self.blended.iter().any(|field| field.may_jump)
    }

    pub fn position_may_jump(&self) -> bool {
        self.blended.iter().any(|field| field.may_jump && field.part.nums.start == slot::POSITION)
    }
}

/// Its code is named by the checker's ids until it is lowered.
#[derive(Clone, Debug)]
pub(crate) struct Actor<Function = FunctionId, Global = GlobalId> {
    pub name: String,
    pub span: Span,
    pub stream: u64,
    pub is_single: bool,
    pub schema: Schema,
    /// The name, type and first slot of each field.
    pub fields: Vec<(String, Type, Layout)>,
    pub count: Option<(Global, Span)>,
    pub rate: Option<(Global, Span)>,
    /// Fills in a newborn's fields.
    pub birth: Function,
    pub emission: Emission,
    /// Runs the rules and moves it on.
    pub step: Function,
    /// The same for the rest of the step in which `rate` makes it. Only a plain actor has one.
    pub first_step: Option<Function>,
    /// Draws an individual's solid shapes, if a ray is cast at them.
    pub solids: Option<Function>,
    /// Whether any step or birth reads it other than through `self`.
    pub is_watched: bool,
    /// Whether no step reads it or adds to it, and its own steps read and add to no other.
    pub is_solitary: bool,
    pub physical: Option<Physical<Function>>,
}

impl Actor {
    /// One of its individuals, as an error names it.
    pub fn described(&self, id: f64) -> String {
        match self.is_single {
            true => format!("in `{}`", self.name),
            false => format!("in the `{}` with id {}", self.name, show_number(id)),
        }
    }
}

/// What differs between those that `rate` makes at different moments of one step.
#[derive(Clone, Debug, Default, Hash)]
pub(crate) struct Emission {
    /// Whether births read the clock, a node or an actor.
    pub is_birth_timed: bool,
    /// Whether the rules read the clock.
    pub are_rules_timed: bool,
    /// The actors that births read.
    pub sources: Vec<super::ActorId>,
}

/// What an actor has besides, if it is of a simulated kind.
#[derive(Clone, Debug)]
pub(crate) struct Physical<Function = FunctionId> {
    pub kind: KindId,
    /// Draws the statement's block, with the pen at the origin.
    pub look: Function,
    /// These set the fields that are wanted for the end of a tick, and the live ones that no rule assigns, if any change.
    pub look_ahead: Option<Function>,
    pub settings: Option<Function>,
    /// What `look`, `look_ahead` and the rules depend on. The first is empty unless it follows a place.
    pub look_reads: Effects,
    pub look_ahead_reads: Effects,
    pub rules_read: Effects,
    /// The fields that the rules add their pushes up in, and whether they ever do.
    pub pushes: Vec<Part>,
    pub pushes_vary: bool,
    /// All the fields but those that move with it.
    pub remembered: Vec<Part>,
    /// Whether it dies at the end of its `life`.
    pub is_mortal: bool,
    /// By field: where the script gives it or sets it.
    pub given: Vec<Option<Span>>,
    /// By field: whether the statement gives it.
    pub is_argument: Vec<bool>,
}
