//! The pen, all that it draws, the camera and the lights.

mod computed_images;
mod effects;
mod environments;
mod faces;
mod flat;
pub(super) mod geometry;
pub(super) mod images;
mod l_systems;
mod lattices;
pub(super) mod lights;
pub(super) mod marks;
mod materials;
pub(super) mod meshes;
mod overlay;
pub(super) mod pen;
mod solids;
mod trails;
pub(super) mod view;
pub(super) mod volumes;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    pen::declare(library);
    materials::declare(library);
    images::declare(library);
    computed_images::declare(library);
    solids::declare(library);
    meshes::declare(library);
    volumes::declare(library);
    geometry::declare(library);
    flat::declare(library);
    marks::declare(library);
    trails::declare(library);
    l_systems::declare(library);
    view::declare(library);
    lights::declare(library);
    environments::declare(library);
    effects::declare(library);
    overlay::declare(library);
    lattices::declare(library);
}
