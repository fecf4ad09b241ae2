//! The pen, all that it draws, the camera and the lights.

mod flat;
mod images;
mod l_systems;
mod lattices;
mod marks;
mod meshes;
mod overlay;
pub(super) mod pen;
mod solids;
mod trails;
mod view;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    pen::declare(library);
    images::declare(library);
    solids::declare(library);
    meshes::declare(library);
    flat::declare(library);
    marks::declare(library);
    trails::declare(library);
    l_systems::declare(library);
    view::declare(library);
    overlay::declare(library);
    lattices::declare(library);
}
