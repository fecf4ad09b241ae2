//! Graphs: the `graph` statement, its axes, and the curves, areas, data and fields that are drawn in it.

mod areas;
mod axes;
mod calling;
mod colors;
mod curves;
mod data;
mod fields;
mod fitting;
mod labels;
mod marks;
mod plotting;
mod polar_axes;
mod ranges;
mod solid_axes;
mod statement;
mod surfaces;

use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Graphs");
    statement::declare(library);
    curves::declare(library);
    areas::declare(library);
    data::declare(library);
    fields::declare(library);
    surfaces::declare(library);
}
