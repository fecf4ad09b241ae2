//! Nodes: opening them, and reading them.

pub(crate) mod reading;
pub(crate) mod statement;
