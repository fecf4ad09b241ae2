//! Flat shapes as values: making, measuring, changing, placing and drawing them.

mod filling;
mod groups;
mod screen;
mod tracing;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    library.heading("Shapes as values");
    tracing::declare(library);
    filling::declare(library);
    groups::declare(library);
    screen::declare(library);
}
