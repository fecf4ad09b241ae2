//! Colours, and keeping all other control codes from a terminal.
//!
//! Painted text holds no escape, only a mark that is drawn at random for each run, so that no script, file or name
//! can hold it. Such text can be joined with any other, and [`for_terminal`] is the one place that makes escapes.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

static MARK: LazyLock<String> = LazyLock::new(|| format!("\0{:016x}", RandomState::new().hash_one(())));
const ESCAPE: &str = "\x1b[";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Style {
    pub color: bool,
    /// In columns.
    pub width: usize,
}

impl Style {
    pub const PLAIN: Style = Style { color: false, width: 110 };

    /// `code` is the parameter of an ANSI escape, such as `1;31`.
    pub fn paint(self, code: &str, text: &str) -> String {
        let mark = &*MARK;
        if self.color { format!("{mark}{code}m{text}{mark}0m") } else { text.to_owned() }
    }
}

/// Takes over the colours of a library that was given only [`printable`] text.
pub(super) fn adopt_colors(text: &str) -> String {
    text.replace(ESCAPE, &MARK)
}

/// Whether a terminal would obey it: a control code, or an order to reverse the text that follows.
pub(crate) fn is_command(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// As part of one line.
pub(crate) fn printable(text: &str) -> String {
    text.replace('\t', "  ").replace(is_command, "\u{fffd}")
}

/// With its line ends, tabs and paint, and `U+FFFD` for anything else that a terminal would obey.
pub(crate) fn for_terminal(text: &str) -> String {
    let is_unwanted = |character| is_command(character) && character != '\n' && character != '\t';
    let shown = |piece: &str| piece.replace("\r\n", "\n").replace(is_unwanted, "\u{fffd}");
    text.split(&*MARK).map(shown).collect::<Vec<_>>().join(ESCAPE)
}
