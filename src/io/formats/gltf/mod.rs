//! glTF 2.0, as JSON with files beside it or as one binary file.

mod accessors;
mod animations;
mod container;
mod draco;
mod humanoid;
mod json;
mod materials;
mod meshes;
mod meshopt;
mod nodes;

pub(super) use nodes::read;

const FLOAT: usize = 5126;
const UNSIGNED_SHORT: usize = 5123;
const UNSIGNED_INT: usize = 5125;
