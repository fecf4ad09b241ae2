//! Flat shapes as values: making, measuring, changing, placing and drawing them.

mod combining;
mod common;
mod copies;
mod extrude;
mod figures;
mod groups;
mod inks;
mod outlines;
mod parts;
mod pointers;
mod screen;
mod strokes;
mod tracing;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    library.heading("Shapes as values");
    tracing::declare(library);
    outlines::declare(library);
    strokes::declare(library);
    combining::declare(library);
    copies::declare(library);
    parts::declare(library);
    inks::declare(library);
    figures::declare(library);
    pointers::declare(library);
    extrude::declare(library);
    groups::declare(library);
    screen::declare(library);
}
