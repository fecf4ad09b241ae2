//! Numbers, vectors, blending and randomness.

pub(crate) mod numbers;
pub(crate) mod random;
