//! Collects the diagnostics of one text, and answers questions about its layout.

use super::token::{Kind, Token};
use crate::base::{Diagnostic, FileId, Span};

/// Past this many errors the text is probably not a script, and more would help nobody.
const MOST_ERRORS: usize = 50;

pub(super) struct ErrorLog<'t> {
    pub file: FileId,
    pub text: &'t str,
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    /// Where a bracket was missing, spare or of the wrong kind.
    bracket_errors: Vec<u32>,
}

impl<'t> ErrorLog<'t> {
    pub fn new(file: FileId, text: &'t str) -> ErrorLog<'t> {
        ErrorLog { file, text, diagnostics: Vec::new(), errors: 0, bracket_errors: Vec::new() }
    }

    pub fn add(&mut self, diagnostic: Diagnostic) {
        if !self.is_full() {
            self.errors += usize::from(diagnostic.is_error());
            self.diagnostics.push(diagnostic);
        }
    }

    /// Adds an error in place of those that lie inside its span.
    pub fn supersede(&mut self, error: Diagnostic) {
        let outer = error.labels[0].span;
        self.diagnostics.retain(|inner| !(outer.start + 1..outer.end).contains(&inner.labels[0].span.start));
        self.add(error);
    }

    pub fn add_bracket_error(&mut self, error: Diagnostic) {
        if !self.is_full() {
            self.bracket_errors.push(error.labels[0].span.start);
        }
        self.add(error);
    }

    /// Whether a bracket was reported between `first` and the end of the line that holds `last`.
    pub fn has_bracket_error(&self, first: Token, last: Token) -> bool {
        let rest = &self.text[last.start as usize..];
        let end = last.start + rest.find('\n').unwrap_or(rest.len()) as u32;
        self.bracket_errors.iter().any(|place| (first.start..end).contains(place))
    }

    pub fn is_full(&self) -> bool {
        self.errors >= MOST_ERRORS
    }

    /// The diagnostics in the order of the text, one for each place, and a mistake once for each line.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        let place = |diagnostic: &Diagnostic| diagnostic.labels[0].span.start;
        self.diagnostics.sort_by_key(|diagnostic| (place(diagnostic), !diagnostic.is_error()));
        self.diagnostics.dedup_by_key(|diagnostic| place(diagnostic));
        self.diagnostics.dedup_by(|later, earlier| {
            let is_same_line = || !self.text[place(earlier) as usize..place(later) as usize].contains('\n');
            later.message == earlier.message && later.hint == earlier.hint && is_same_line()
        });
        if self.is_full() {
            self.diagnostics.push(Diagnostic::error(format!("stopped after {MOST_ERRORS} errors")));
        }
        self.diagnostics
    }

    pub fn span(&self, token: Token) -> Span {
        Span { file: self.file, start: token.start, end: token.end }
    }

    pub fn spelling(&self, token: Token) -> &'t str {
        token.text(self.text)
    }

    pub fn starts_line(&self, token: Token) -> bool {
        let is_space = |letter: char| letter != '\n' && letter.is_whitespace();
        let before = self.text[..token.start as usize].trim_end_matches(is_space);
        let is_written = token.kind != Kind::LineEnd && token.start < token.end;
        is_written && (before.is_empty() || before.ends_with('\n'))
    }

    /// How far the line that holds `token` is indented. A tab counts as four spaces.
    pub fn indent(&self, token: Token) -> u32 {
        let line = self.text[..token.start as usize].rsplit('\n').next().unwrap_or_default();
        let margin = line.chars().take_while(|space| space.is_whitespace());
        margin.map(|space| if space == '\t' { 4 } else { 1 }).sum()
    }
}
