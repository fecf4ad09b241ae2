//! Text, formulas and code.

mod code;
mod counter;
mod coverage;
mod fonts;
mod formulas;
pub(super) mod text;

pub(super) use text::lettering;

pub(super) use self::formulas::mathematical;
use super::Library;

pub(super) fn declare(library: &mut Library) {
    library.heading("Text, formulas and code");
    text::declare(library);
    counter::declare(library);
    fonts::declare(library);
    coverage::declare(library);
    formulas::declare(library);
    code::declare(library);
}
