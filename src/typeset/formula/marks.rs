//! What is known of each thing that a formula draws.
//!
//! RaTeX carries nothing from its tree to its output but a colour. So each node is given a colour of its own, which is the
//! number of its *mark*. Marks are made in reading order.

use std::ops::Range;

use ratex_font::FontId;
use ratex_parser::{Mode, ParseNode};

use crate::geometry::color::Color;
use crate::vector::Shape;

pub(super) type MarkId = usize;

pub(super) struct Mark {
    pub range: Range<usize>,
    /// `None` is the pen's.
    pub color: Option<Color>,
    /// For what is not one glyph.
    pub likeness: u64,
    pub kind: Kind,
    /// Of a symbol, or the first of some text.
    pub character: Option<char>,
}

pub(super) enum Kind {
    /// All that it draws is one part.
    Whole,
    /// Each glyph or rule is a part.
    Several,
    /// A symbol that is struck out, with the mark of the stroke.
    Struck(MarkId),
    /// The brackets that grow round it have these marks.
    Bracketed { open: MarkId, close: MarkId },
    /// A stand-in was laid out for this glyph.
    Glyph(FontId, char),
    /// The same for text that KaTeX's fonts lack, which stands on y = 0 and has its sources already.
    Inset(Shape),
}

/// Black, which is what RaTeX gives to all that it does not colour, is no mark.
pub(super) fn written(mark: MarkId) -> String {
    format!("#{:06x}", mark + 1)
}

pub(super) fn color_of(mark: MarkId) -> ratex_types::color::Color {
    ratex_types::color::Color::from_hex(&written(mark)).unwrap_or(ratex_types::color::Color::BLACK)
}

pub(super) fn mark_of(color: ratex_types::color::Color) -> Option<MarkId> {
    let number = [color.r, color.g, color.b]
        .iter()
        .fold(0, |number, byte| 256 * number + (byte * 255.0).round() as usize);
    number.checked_sub(1)
}

pub(super) fn marked(node: ParseNode, mark: MarkId) -> ParseNode {
    ParseNode::Color { mode: Mode::Math, color: written(mark), body: vec![node], loc: None }
}
