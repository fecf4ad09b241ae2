//! Tests of the parser and the formatter. The wording of each error is in `tests/mistakes`.

mod formatting;
mod parsing;
mod properties;

use super::ast::Block;
use super::parse;
use crate::base::FileId;

/// The tree of a text that has no errors, written out without its spans.
#[track_caller]
fn meaning(text: &str) -> String {
    let (tree, diagnostics) = parse(FileId(0), text);
    assert!(!diagnostics.iter().any(|diagnostic| diagnostic.is_error()), "{text}\n{diagnostics:#?}");
    without_spans(&tree)
}

fn without_spans(tree: &Block) -> String {
    let written = format!("{tree:?}");
    let mut pieces = written.split("Span {");
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, piece| text + piece.split_once('}').unwrap().1)
}
