//! From text to tokens, comments and line ends included.
//!
//! logos finds where each token starts. Strings, which nest, and whatever is misspelt are read here.

use logos::Logos;
use unicode_ident::{is_xid_continue, is_xid_start};

use super::report::ErrorLog;
use super::token::{Kind, Token};
use super::{literal, raw, spelling};
use crate::base::{Diagnostic, Span};

pub(super) fn lex(report: &mut ErrorLog) -> Vec<Token> {
    let text = report.text;
    let tokens = Vec::with_capacity(text.len() / 3);
    let mut lexer = Lexer { text, at: 0, tokens, strings: Vec::new(), held: Vec::new(), report };
    lexer.run();
    lexer.tokens
}

struct Lexer<'r, 't> {
    text: &'t str,
    at: usize,
    tokens: Vec<Token>,
    /// The strings that the lexer is inside, outermost first.
    strings: Vec<OpenString>,
    /// Errors inside those strings. They mean nothing if a string turns out to have no end.
    held: Vec<Diagnostic>,
    report: &'r mut ErrorLog<'t>,
}

struct OpenString {
    /// Indices of tokens.
    quote: usize,
    hole: Option<usize>,
    /// How many `{` are open inside the hole.
    depth: usize,
}

impl<'t> Lexer<'_, 't> {
    fn run(&mut self) {
        loop {
            let mut scanner = Kind::lexer(self.rest());
            let found = scanner.next();
            if !self.strings.is_empty() && matches!(found, None | Some(Ok(Kind::LineEnd))) {
                self.abandon_string();
                continue;
            }
            let Some(found) = found else { return };
            let start = self.at + scanner.span().start;
            self.at += scanner.span().end;
            match found {
                Ok(Kind::Number) => self.number(start),
                Ok(Kind::Color) => self.color(start),
                Ok(Kind::Comment) => self.comment(start),
                Ok(Kind::Foreign) => self.foreign(start),
                Ok(Kind::Minus) if self.rest().starts_with('-') => self.two_dashes(start),
                Ok(Kind::OpenQuote) if self.text[start..].starts_with('`') => self.raw_string(start),
                Ok(Kind::OpenQuote) => {
                    self.strings.push(OpenString { quote: self.tokens.len(), hole: None, depth: 0 });
                    self.push(Kind::OpenQuote, start);
                    self.characters();
                }
                Ok(kind @ (Kind::OpenCurly | Kind::CloseCurly)) => self.curly(kind, start),
                Ok(kind) if kind == Kind::Name || kind.is_reserved() => {
                    let kind = if self.take_word().is_empty() { kind } else { Kind::Name };
                    self.push(kind, start);
                }
                Ok(kind) => self.push(kind, start),
                Err(()) => self.unusual(start),
            }
        }
    }

    fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    fn rest_of_line(&self) -> &'t str {
        self.rest().split('\n').next().unwrap_or_default()
    }

    fn push(&mut self, kind: Kind, start: usize) {
        self.tokens.push(Token::new(kind, start, self.at));
    }

    fn since(&self, start: usize) -> Span {
        Span::new(self.report.file, start, self.at)
    }

    fn error(&mut self, error: Diagnostic) {
        if self.strings.is_empty() { self.report.add(error) } else { self.held.push(error) }
    }

    fn take_word(&mut self) -> &'t str {
        let rest = self.rest();
        let word = &rest[..rest.find(|next| !is_xid_continue(next)).unwrap_or(rest.len())];
        self.at += word.len();
        word
    }

    fn number(&mut self, start: usize) {
        self.take_word();
        if self.rest().starts_with('°') {
            self.at += '°'.len_utf8();
        }
        let text = &self.text[start..self.at];
        let is_whole = || text.bytes().all(|byte| byte.is_ascii_digit());
        let bare_point = self.rest().starts_with('.') && !self.rest().starts_with("..") && is_whole();
        if bare_point {
            self.at += 1;
            self.take_word();
            self.error(spelling::bare_point(text, self.since(start)));
        } else if literal::number(text).is_none() && !self.is_format() {
            self.error(spelling::bad_number(text, self.since(start)));
        } else {
            return self.push(Kind::Number, start);
        }
        self.push(Kind::Unreadable, start);
    }

    /// Whether the number just read is the `.2f` of `"{x:.2f}"`, which the parser explains better.
    fn is_format(&self) -> bool {
        self.strings.last().is_some_and(|string| string.depth == 0)
            && self.tokens.last().is_some_and(|last| last.kind == Kind::Colon)
            && self.rest().starts_with('}')
    }

    fn color(&mut self, start: usize) {
        let text = &self.text[start..self.at];
        if literal::color(text).is_some() {
            return self.push(Kind::Color, start);
        }
        let wants_value = |last: &Token| last.kind != Kind::LineEnd && !last.kind.ends_value();
        if text.len() > 1 && self.tokens.last().is_some_and(wants_value) {
            self.error(spelling::bad_color(text, self.since(start)));
            return self.push(Kind::Unreadable, start);
        }
        self.error(spelling::hash_comment(Span::new(self.report.file, start, start + 1)));
        self.at += self.rest_of_line().len();
        self.push(Kind::Comment, start);
    }

    fn comment(&mut self, start: usize) {
        if self.text[start..].starts_with("//") {
            self.at += self.rest_of_line().trim_end_matches([' ', '\t', '\r']).len();
        } else if let Some(length) = self.rest().find("*/") {
            self.at += length + 2;
        } else {
            let error =
                Diagnostic::error("this comment never ends").label(self.since(start), "it starts here");
            self.error(error.hint("end it with `*/`"));
            self.at = self.text.len();
            self.push(Kind::Comment, start);
            return self.push(Kind::Unreadable, self.at);
        }
        self.push(Kind::Comment, start);
    }

    /// `1--1` is arithmetic, but `n--` and a line that starts with `-- ` come from other languages.
    fn two_dashes(&mut self, start: usize) {
        let last = self.tokens.last().map_or(Kind::LineEnd, |last| last.kind);
        let after = &self.rest()[1..];
        let next = || after.trim_start_matches(' ').chars().next();
        let span = Span::new(self.report.file, start, start + 2);
        if last == Kind::LineEnd && after.starts_with(' ') {
            let error = Diagnostic::error("`--` does not start a comment").at(span);
            self.error(error.hint("start a comment with `//`"));
            self.at += self.rest_of_line().len();
            self.push(Kind::Comment, start);
        } else if last == Kind::Name && next().is_none_or(|next| "\r\n;)}".contains(next)) {
            self.at += 1;
            self.foreign(start);
        } else {
            self.push(Kind::Minus, start);
        }
    }

    fn curly(&mut self, kind: Kind, start: usize) {
        match self.strings.last_mut() {
            Some(string) if kind == Kind::OpenCurly => string.depth += 1,
            Some(string) if string.depth > 0 => string.depth -= 1,
            Some(string) => {
                string.hole = None;
                self.push(Kind::CloseHole, start);
                return self.characters();
            }
            None => {}
        }
        self.push(kind, start);
    }

    fn raw_string(&mut self, start: usize) {
        let fence = raw::fence(&self.text[start..]);
        self.at = start + fence;
        let within = if self.strings.is_empty() { self.rest() } else { self.rest_of_line() };
        let Some(length) = raw::length(within, fence) else {
            self.error(spelling::endless_raw_string(fence, self.since(start)));
            // A block most likely takes all that follows, and brackets that end a line belong to the code.
            let line = self.rest_of_line();
            let is_block = line.trim().is_empty() && !within.contains('`');
            self.at += if is_block { within.len() } else { line.trim_end_matches([')', ' ', '\r']).len() };
            return self.push(Kind::Unreadable, start);
        };
        self.push(Kind::OpenQuote, start);
        self.at += length;
        if length > 0 {
            self.push(Kind::Characters, self.at - length);
        }
        self.at += fence;
        self.push(Kind::CloseQuote, self.at - fence);
    }

    /// Reads on inside a string, up to its end or its next hole.
    fn characters(&mut self) {
        let start = self.at;
        let stop = loop {
            self.at += self.rest().find(['"', '{', '\\', '\n']).unwrap_or(self.rest().len());
            match self.rest().as_bytes().first() {
                Some(b'\\') => self.escape(),
                Some(b'"') => break Kind::CloseQuote,
                Some(b'{') => break Kind::OpenHole,
                _ => return self.abandon_string(),
            }
        };
        if self.at > start {
            self.push(Kind::Characters, start);
        }
        self.at += 1;
        self.push(stop, self.at - 1);
        if stop == Kind::CloseQuote {
            self.close_string();
        } else if let Some(string) = self.strings.last_mut() {
            string.hole = Some(self.tokens.len() - 1);
        }
    }

    /// A string with a mistake in it becomes one unreadable token, so that nothing is made of its text.
    fn close_string(&mut self) {
        let Some(string) = self.strings.pop() else { return };
        let Some(error) = std::mem::take(&mut self.held).into_iter().next() else { return };
        let start = self.tokens[string.quote].start as usize;
        self.tokens.truncate(string.quote);
        self.push(Kind::Unreadable, start);
        self.error(self.wants_backticks(start + 1, self.at - 1).unwrap_or(error));
    }

    fn wants_backticks(&self, start: usize, end: usize) -> Option<Diagnostic> {
        spelling::wants_backticks(&self.text[start..end], Span::new(self.report.file, start, end))
    }

    fn escape(&mut self) {
        let start = self.at;
        self.at += 1;
        if let Some((_, rest)) = literal::code_point(self.rest()) {
            self.at += self.rest().len() - rest.len();
        } else if let Some(character) = self.rest().chars().next().filter(|next| *next != '\n') {
            self.at += character.len_utf8();
            if literal::escape(character).is_none() {
                self.error(spelling::bad_escape(character, self.since(start)));
            }
        }
    }

    /// The line ended inside a string: reports it, and makes one token of it.
    fn abandon_string(&mut self) {
        let outermost = self.strings.swap_remove(0);
        let quote = self.tokens[outermost.quote];
        let hole = outermost.hole.map(|hole| self.tokens[hole]);
        self.strings.clear();
        self.held.clear();
        self.tokens.truncate(outermost.quote);
        self.at = quote.end as usize;
        let line = self.rest_of_line();
        let open_hole = hole.and_then(|hole| Some((hole, line.rfind('"')?)));
        let open_hole = open_hole.filter(|(hole, length)| self.at + length > hole.start as usize);
        if let Some((hole, length)) = open_hole {
            let error = Diagnostic::error("this `{` in a string is never closed").at(self.report.span(hole));
            let error = error.hint("put a value in as `\"lap {n}\"`, or write `\\{` for the bracket itself");
            self.error(self.wants_backticks(self.at, self.at + length).unwrap_or(error));
            self.at += length + 1;
        } else {
            let error = Diagnostic::error("this string never ends");
            let hint = "end it with `\"` on the same line; `\\n` is a line break inside a string";
            self.error(error.label(self.report.span(quote), "it starts here").hint(hint));
            // Brackets at the end of the line most likely belong to the code around the string.
            self.at += line.trim_end_matches([')', ']', '{', ' ', '\r']).len();
        }
        self.push(Kind::Unreadable, quote.start as usize);
    }

    /// A character that starts no ASCII token.
    fn unusual(&mut self, start: usize) {
        self.at = start;
        let Some(character) = self.rest().chars().next() else { return };
        self.at += character.len_utf8();
        if is_xid_start(character) {
            self.take_word();
            return self.push(Kind::Name, start);
        }
        let closers = spelling::closing_quotes(character);
        if !closers.is_empty()
            && let Some((length, closer)) = self.rest_of_line().match_indices(closers).next()
        {
            let content = &self.rest()[..length];
            self.at += length + closer.len();
            self.error(spelling::wrong_quotes(character, content, self.since(start)));
            return self.push(Kind::Unreadable, start);
        }
        self.foreign(start);
    }

    fn foreign(&mut self, start: usize) {
        let (kind, error) = spelling::foreign(&self.text[start..self.at], self.since(start));
        self.error(error);
        if let Some(kind) = kind {
            self.push(kind, start);
        }
    }
}
