//! Nodes: opening them, and reading them.

mod reading;
mod statement;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    reading::declare(library);
    statement::declare(library);
}
