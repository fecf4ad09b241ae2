//! glTF 2.0, as JSON with files beside it or as one binary file.

mod accessors;
mod animations;
mod container;
mod dials;
mod draco;
mod extensions;
mod fittings;
mod humanoid;
mod json;
mod materials;
mod meshes;
mod meshopt;
mod metering;
mod nodes;
mod textures;

pub(super) use nodes::read;

const FLOAT: usize = 5126;
const UNSIGNED_SHORT: usize = 5123;
const UNSIGNED_INT: usize = 5125;
