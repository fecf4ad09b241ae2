//! The statements of physics, with a simulated kind for each.

pub(crate) mod contacts;
pub(crate) mod deformables;
pub(crate) mod pins;
pub(crate) mod rigid;
