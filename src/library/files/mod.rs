//! Loading files.

mod load;
mod stage;
pub(crate) mod viewer;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    load::declare(library);
}
