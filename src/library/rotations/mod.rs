//! Rotations.

pub(crate) mod functions;
pub(crate) mod operators;
