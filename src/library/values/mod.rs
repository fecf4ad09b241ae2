//! Lists, strings and colours, and what works on values of any type.

mod colors;
mod comparing;
mod lists;
mod rearranging;
mod strings;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    lists::declare(library);
    rearranging::declare(library);
    strings::declare(library);
    colors::declare(library);
    comparing::declare(library);
}
