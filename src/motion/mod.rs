//! The mathematics of movement: keys, easing, rotations, paths, colours, noise. Knows nothing of the language.

pub(crate) mod blend;
pub(crate) mod color;
pub(crate) mod easing;
mod euler;
pub(crate) mod extent;
pub(crate) mod noise;
pub(crate) mod path;
mod roots;
pub(crate) mod rotation;
#[cfg(test)]
mod testing;
pub(crate) mod trace;
pub(crate) mod track;
