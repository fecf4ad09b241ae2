//! Actors: their rules, neighbours, steering, memories and input.

pub(crate) mod goal_fields;
pub(crate) mod input;
pub(crate) mod memory;
pub(crate) mod near;
pub(crate) mod neighbourhood;
pub(crate) mod population;
pub(crate) mod rules;
pub(crate) mod springs;
pub(crate) mod steering;
