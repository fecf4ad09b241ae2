//! Joining strings, and reading one as a word.

use std::sync::{Arc, LazyLock};

use crate::base::diagnostic::nearest;
use crate::base::limits;
use crate::exec::native::Rest;
use crate::exec::{Fault, Machine, Native, Outcome};
use crate::ir::value::Notation;

/// The pieces of a string with values in it, or the two sides of `+`.
pub(crate) static JOIN: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|machine: &mut Machine, Rest(pieces): Rest| -> Outcome<Arc<str>> {
        let text: String = pieces.iter().map(|piece| piece.show(Notation::Prose)).collect();
        if text.len() > limits::STRING.get() {
            return Err(Fault::string_too_long());
        }
        // Writing out a number takes far longer than copying a string.
        let copied: usize =
            pieces.iter().filter_map(|it| it.value.refs.first()).map(|it| it.text().len()).sum();
        machine.spend(10 + 4 * text.len().saturating_sub(copied))?;
        Ok(text.into())
    })
});

/// The index of a word that a script chose at run time, by a string.
pub(crate) static WORD: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|text: Arc<str>, words: Vec<Arc<str>>| {
        words.iter().position(|word| *word == text).map(|index| index as f64).ok_or_else(|| {
            let hint = match nearest(&text, words.iter().map(|word| &**word)) {
                Some(word) => format!("did you mean \"{word}\"?"),
                None => format!("it takes one of: {}", words.join(", ")),
            };
            Fault::new(format!("\"{text}\" is not one of the words that this takes")).arg_at(0).hint(hint)
        })
    })
});
