//! Strings.

use crate::ir::Notation;
use crate::library::prelude::*;

/// Lines that `print` keeps from one request; a loop that prints without end must not fill the memory.
const MOST_PRINTED: usize = 100_000;

pub(super) fn declare(library: &mut Library) {
    library.provide(Core::JoinText, Native::new(join));
    library.provide(Core::WordIndex, Native::new(word_index));
    library.heading("Strings");
    library
        .add(
            "fixed(x, digits)",
            "A number as a string, with this many decimals. It rounds as `round` does.",
            "fixed(pi, 2) == \"3.14\"",
        )
        .pure(fixed);
    library
        .add("print(values)", "Writes its values on one line of standard error.", "print(\"frame\", frame)")
        .in_pass(Pass::Draw, Effects::PRINTS, Traits::empty(), print);
}

fn print(context: &mut CallContext, Rest(values): Rest) -> Outcome<()> {
    if context.outbox().printed.len() < MOST_PRINTED {
        let values: Vec<String> = values.iter().map(|value| value.show(Notation::Prose)).collect();
        let line = values.join(" ");
        context.spend(4 * line.len())?;
        context.outbox().printed.push(line);
    }
    Ok(())
}

/// The pieces of a string with values in it, or the two sides of `+`.
fn join(context: &mut CallContext, Rest(pieces): Rest) -> Outcome<Arc<str>> {
    let text: String = pieces.iter().map(|piece| piece.show(Notation::Prose)).collect();
    if text.len() > limits::STRING.get() {
        return Err(Fault::string_too_long());
    }
    // Writing out a number takes far longer than copying a string.
    let copied: usize = pieces.iter().filter_map(|it| it.value.refs.first()).map(|it| it.text().len()).sum();
    context.spend(10 + 4 * text.len().saturating_sub(copied))?;
    Ok(text.into())
}

/// Of a word that a script chose at run time, by a string.
fn word_index(text: Arc<str>, words: Vec<Arc<str>>) -> Outcome<usize> {
    words.iter().position(|word| *word == text).ok_or_else(|| {
        let hint = match nearest(&text, words.iter().map(|word| &**word)) {
            Some(word) => format!("did you mean \"{word}\"?"),
            None => format!("it takes one of: {}", words.join(", ")),
        };
        Fault::new(format!("\"{text}\" is not one of the words that this takes")).arg_at(0).hint(hint)
    })
}

fn fixed(x: f64, digits: f64) -> Outcome<Arc<str>> {
    let is_allowed = digits.fract() == 0.0 && (0.0..=20.0).contains(&digits);
    require(is_allowed, "digits", "be a whole number from 0 to 20")?;
    // Formatting alone would round a tie to the even digit.
    let scale = (0..digits as usize).fold(1.0, |scale, _| scale * 10.0);
    let x = if (x * scale).abs() < 1e15 { (x * scale).round() / scale } else { x };
    let text = format!("{x:.*}", digits as usize);
    // A small negative number would show as "-0.00".
    let is_zero = text.bytes().all(|byte| b"-0.".contains(&byte));
    Ok(if is_zero { text.trim_start_matches('-') } else { &text }.into())
}
