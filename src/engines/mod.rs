//! The solvers: rigs, physics and crowds. They know nothing of the language.

pub(crate) mod crowd;
pub(crate) mod physics;
pub(crate) mod rig;
