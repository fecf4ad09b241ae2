//! What the language's own constructs and operators do at run time. The checker puts calls of these in its tree;
//! a script cannot name them, so they are not in the table of built-ins.

pub(crate) mod actors;
pub(crate) mod contacts;
pub(crate) mod deformables;
pub(crate) mod keys;
pub(crate) mod lattices;
pub(crate) mod length;
pub(crate) mod lists;
pub(crate) mod memory;
mod models;
pub(crate) mod nodes;
pub(crate) mod poses;
pub(crate) mod rotations;
pub(crate) mod skeletons;
pub(crate) mod skins;
pub(crate) mod testing;
pub(crate) mod text;
pub(crate) mod values;
