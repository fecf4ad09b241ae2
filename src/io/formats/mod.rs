//! Reads the files that a script can load. Knows nothing of the language.

pub(crate) mod acclaim;
pub(crate) mod bvh;
pub(crate) mod column;
#[cfg(not(target_family = "wasm"))]
mod fbx;
mod file;
pub(crate) mod font;
pub(crate) mod gltf;
mod hdr;
pub(crate) mod image;
pub(crate) mod image_sequence;
pub(crate) mod json;
pub(crate) mod kind;
mod layers;
pub(crate) mod markers;
pub(crate) mod model;
mod obj;
pub(crate) mod svg;
pub(crate) mod table;
mod tally;
#[cfg(test)]
mod tests;
mod tga;
mod words;

pub(crate) use words::escaped_for_xml;
