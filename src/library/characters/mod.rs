//! Skeletons, poses, figures, models and clips.

mod bones;
mod building;
mod cameras;
mod clip_editing;
mod clip_fitting;
mod directing;
pub(super) mod figures;
mod fittings;
mod geometry;
mod joint_names;
pub(super) mod joints;
mod models;
mod parts;
mod poses;
mod skeletons;
mod skins;
mod triangulating;
mod values;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    skeletons::declare(library);
    poses::declare(library);
    bones::declare(library);
    figures::declare(library);
    skins::declare(library);
    models::declare(library);
    geometry::declare(library);
    parts::declare(library);
    fittings::declare(library);
    clip_editing::declare(library);
    clip_fitting::declare(library);
    triangulating::declare(library);
    directing::declare(library);
}
