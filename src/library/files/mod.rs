//! Loading files.

mod load;
pub(crate) mod viewer;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    load::declare(library);
}
