//! Text, formulas and code.

mod text;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    library.heading("Text, formulas and code");
    text::declare(library);
}
