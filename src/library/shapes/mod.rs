//! Flat shapes as values: making, measuring, changing, placing and drawing them.

pub(super) mod anchors;
mod combining;
mod common;
mod copies;
mod extrude;
mod figures;
mod groups;
mod inks;
mod morphs;
mod outlines;
mod panels;
mod parts;
mod pointers;
mod screen;
mod strokes;
mod tables;
mod tracing;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    library.heading("Shapes as values");
    tracing::declare(library);
    outlines::declare(library);
    strokes::declare(library);
    combining::declare(library);
    copies::declare(library);
    morphs::declare(library);
    parts::declare(library);
    inks::declare(library);
    figures::declare(library);
    pointers::declare(library);
    extrude::declare(library);
    anchors::declare(library);
    tables::declare(library);
    panels::declare(library);
    groups::declare(library);
    screen::declare(library);
}
