//! Cuts code into the tokens that move as one in a morph. Grammars give only colours, and join what has the same.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use super::{Class, Classes};

/// The longest come first.
#[rustfmt::skip]
const OPERATORS: &[&str] = &[
    "===", "!==", "<<=", ">>=", "**=", "//=", "...", "..=", "<=>", "==", "!=", "<=", ">=", "~=", "+=", "-=", "*=", "/=", "%=", "&=",
    "|=", "^=", ":=", "->", "=>", "<-", "::", "..", "&&", "||", "++", "--", "<<", ">>", "**", "//", "??", "?.",
];

/// A string or a comment is cut only at its white space.
pub(super) fn split(source: &str, classes: &Classes) -> Classes {
    let class_at = |at: usize| {
        let next = classes.get(classes.partition_point(|(range, _)| range.end <= at));
        next.filter(|(range, _)| range.start <= at).map_or(Class::Plain, |(_, class)| *class)
    };
    let mut tokens: Classes = Vec::new();
    for (at, grapheme) in source.grapheme_indices(true).filter(|(_, it)| !it.chars().all(is_blank)) {
        let (class, end) = (class_at(at), at + grapheme.len());
        match tokens.last_mut() {
            Some((last, own)) if *own == class && goes_on(source, last, at..end, class) => last.end = end,
            _ => tokens.push((at..end, class)),
        }
    }
    tokens
}

fn is_blank(character: char) -> bool {
    character.is_whitespace() || character.is_control() || character == '\u{feff}'
}

fn goes_on(source: &str, last: &Range<usize>, next: Range<usize>, class: Class) -> bool {
    let (token, letter) = (&source[last.clone()], &source[next.clone()]);
    let is_word = |text: &str| text.starts_with(|first: char| first.is_alphanumeric() || first == '_');
    let is_leftward = |character| matches!(character, '\u{590}'..='\u{8ff}');
    let is_prose = matches!(class, Class::String | Class::Comment);
    let is_operator =
        |operator: &&str| operator.len() > token.len() && source[last.start..].starts_with(*operator);
    match &source[last.end..next.start] {
        "" => {
            is_prose
                || class == Class::Constant
                || is_word(token) && is_word(letter)
                || OPERATORS.iter().any(is_operator)
        }
        // Hebrew and Arabic words change places, so they are set together.
        " " => is_prose && token.ends_with(is_leftward) && letter.starts_with(is_leftward),
        _ => false,
    }
}
