//! The clock, values at other times, shots, and the length of a film.

pub(crate) mod clock;
pub(crate) mod length;
