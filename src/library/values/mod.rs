//! Lists, strings and colours, and what works on values of any type.

pub(crate) mod colors;
pub(crate) mod comparing;
pub(crate) mod interpolation;
pub(crate) mod joining;
pub(crate) mod lists;
pub(crate) mod rearranging;
pub(crate) mod strings;
