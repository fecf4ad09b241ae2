//! Curves and shapes: keys, easing, rotations, paths, colours, noise and meshes. Knows nothing of the language.

pub(crate) mod blend;
pub(crate) mod box_grid;
pub(crate) mod coarse;
pub(crate) mod color;
pub(crate) mod easing;
mod euler;
pub(crate) mod extent;
pub(crate) mod graphing;
mod mesh;
pub(crate) mod noise;
mod patches;
pub(crate) mod path;
pub(crate) mod picture;
pub(crate) mod roots;
pub(crate) mod rotation;
pub(crate) mod shapes;
#[cfg(test)]
mod testing;
pub(crate) mod trace;
pub(crate) mod track;

pub(crate) use mesh::{Bounds, Mesh, color_between, premultiplied, tangent_at};
pub(crate) use patches::patches;
