//! The pen, all that it draws, the camera and the lights.

pub(crate) mod flat;
pub(crate) mod images;
pub(crate) mod l_systems;
pub(crate) mod lattices;
pub(crate) mod marks;
pub(crate) mod meshes;
pub(crate) mod pen;
pub(crate) mod solids;
pub(crate) mod trails;
pub(crate) mod view;
