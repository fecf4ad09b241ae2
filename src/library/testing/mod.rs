//! What tests use.

pub(crate) mod expect;
pub(crate) mod looks_like;
pub(crate) mod pixels;
