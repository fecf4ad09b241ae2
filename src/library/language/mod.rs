//! The statements that the compiler handles itself.

#[cfg(test)]
mod editor_grammar;
mod statements;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    statements::declare(library);
}
