//! Splits the text formats into words that know their places.

use std::path::Path;

use super::file;
use super::model::{ReadError, ReadResult};
use crate::base::text_file::is_decoded;

const NOTHING: &str = "nothing more";

/// A piece of one line.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    /// From 1.
    pub line: usize,
    whole_line: &'a str,
    pub file: &'a Path,
}

pub(super) fn lines<'a>(file: &'a Path, text: &'a str) -> impl Iterator<Item = Word<'a>> {
    text.split('\n').zip(1..).map(move |(text, line)| Word { text, line, whole_line: text, file })
}

/// Adds the likely cause to a fault on the last line of `text`, if that line has no end or lacks a word.
pub(super) fn blame_cut(fault: ReadError, text: &str) -> ReadError {
    let last_line = format!("line {},", text.trim_end().split('\n').count());
    if fault.place.starts_with(&last_line) && (!text.ends_with('\n') || fault.message.ends_with(NOTHING)) {
        return fault.reworded(|message| format!("{message}; is the file cut short?"));
    }
    fault
}

/// Whether it is how some C library prints infinity or "not a number": `nan`, `-nan(ind)`, `inf`, or Microsoft's
/// `-1.#IND00` and `1.#QNAN`, which may be rounded to `-1.#J` or `1.$`.
pub(super) fn is_not_finite(text: &str) -> bool {
    let text = text.trim_start_matches(['-', '+']).to_ascii_lowercase();
    ["nan", "qnan", "snan", "nanq", "inf", "infinity", "1.$"].contains(&text.as_str())
        || ["nan(", "1.#", "1,#"].iter().any(|start| text.starts_with(start))
}

/// Fit for an attribute in double quotes, or for an element. What XML cannot hold at all becomes a space.
pub(crate) fn escaped_for_xml(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '&' => out += "&amp;",
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '"' => out += "&quot;",
            '\n' => out += "&#10;",
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => out.push(' '),
            _ => out.push(letter),
        }
    }
    out
}

/// Most programs write every number with as many decimals as the last, which shows a cut inside the final one.
#[derive(Default)]
pub(super) struct Decimals {
    /// Of the numbers before the latest, and how many in a row had that.
    usual: (usize, usize),
    latest: Option<usize>,
}

impl Decimals {
    pub const CUT: &str =
        "the last number has fewer decimals than the others, and no line end; is the file cut short?";

    pub fn note(&mut self, number: &str) {
        let count = number.rsplit_once(['.', ',']).map_or(0, |(_, decimals)| decimals.len());
        if let Some(before) = self.latest.replace(count) {
            self.usual = (before, if before == self.usual.0 { self.usual.1 + 1 } else { 1 });
        }
    }

    pub fn is_last_short(&self) -> bool {
        let (usual, run) = self.usual;
        usual >= 2 && run >= 5 && self.latest < Some(usual)
    }
}

impl<'a> Word<'a> {
    /// `text` is a slice of the same line.
    pub fn part(self, text: &'a str) -> Word<'a> {
        Word { text, ..self }
    }

    /// Splits at white space, and at the NUL and Ctrl-Z that old programs end files with.
    pub fn words(self) -> impl Iterator<Item = Word<'a>> {
        let parts = self.text.split(|letter: char| letter.is_whitespace() || matches!(letter, '\0' | '\x1a'));
        parts.filter(|text| !text.is_empty()).map(move |text| self.part(text))
    }

    fn start(self) -> usize {
        self.text.as_ptr().addr() - self.whole_line.as_ptr().addr()
    }

    /// From the start of this word to the end of `last`, which is on the same line.
    pub fn to(self, last: Word<'a>) -> Word<'a> {
        self.part(&self.whole_line[self.start()..last.start() + last.text.len()])
    }

    /// The empty word just after this one.
    pub fn end(self) -> Word<'a> {
        self.part(&self.text[self.text.len()..])
    }

    /// Whether it is the very end of `text`, which it is a slice of.
    pub fn ends(self, text: &str) -> bool {
        self.text.as_bytes().as_ptr_range().end == text.as_bytes().as_ptr_range().end
    }

    pub fn is(self, keyword: &str) -> bool {
        self.text.eq_ignore_ascii_case(keyword)
    }

    pub fn fault(self, message: impl Into<String>) -> ReadError {
        let column = self.whole_line[..self.start()].chars().count() + 1;
        ReadError::new(self.file, format!("line {}, column {column}", self.line), message)
    }

    /// Stops here if the memory has run out, or would with `bytes` more.
    pub fn room_for(self, bytes: usize) -> ReadResult<()> {
        file::room_for(bytes).map_err(|message| self.fault(message))
    }

    /// An error that says what should stand here.
    pub fn expected(self, what: &str) -> ReadError {
        let shown: String = self.text.chars().take(30).collect();
        // A fault spells out the bytes that did not decode.
        let shown = if is_decoded(&shown) { shown.escape_debug().collect() } else { shown };
        let found = if shown.is_empty() { NOTHING.to_owned() } else { format!("`{shown}`") };
        self.fault(format!("expected {what}, but found {found}"))
    }

    /// Finite, even in single precision.
    pub fn number(self) -> ReadResult<f64> {
        let number = self.text.parse().ok().filter(|&number: &f64| (number as f32).is_finite());
        let what = || if self.text.contains(',') { "a number with a decimal point" } else { "a number" };
        number.ok_or_else(|| self.expected(what()))
    }
}
