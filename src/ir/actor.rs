//! How an actor's individuals are laid out, which the compiler settles and the simulation follows.

use std::marker::PhantomData;

use glam::DVec3;

use super::FunctionId;
use super::value::{Layout, Part, Type};
use crate::base::source::Span;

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

/// What an actor has besides, if it is of a simulated kind.
#[derive(Clone, Debug)]
pub(crate) struct Physical<Function = FunctionId> {
    pub kind: KindId,
    /// Draws the statement's block, with the pen at the origin.
    pub look: Function,
    /// Sets the fields that are wanted for the end of a step, if any change.
    pub look_ahead: Option<Function>,
    /// By field: where the script gives it or sets it.
    pub given: Vec<Option<Span>>,
    /// By field: whether the statement gives it.
    pub is_argument: Vec<bool>,
}
