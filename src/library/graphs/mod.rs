//! Graphs: axes, and what is drawn in their units.

use super::Library;

pub(super) fn declare(library: &mut Library) {
    library.heading("Graphs");
}
