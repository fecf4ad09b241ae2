//! Actors: their rules, neighbours, rays, steering, memories and input.

mod crossfade;
mod goal_fields;
mod input;
mod memory;
mod near;
mod neighbourhood;
mod performing;
pub(super) mod rays;
mod rules;
mod steering;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    rules::declare(library);
    performing::declare(library);
    near::declare(library);
    rays::declare(library);
    neighbourhood::declare(library);
    steering::declare(library);
    goal_fields::declare(library);
    memory::declare(library);
    input::declare(library);
}
