//! Makes every bracket match, so that later passes can rely on it.
//!
//! Counting alone blames the outermost bracket and the end of the file. Indentation says where the
//! author meant each one to close, so it decides which bracket to report and where to mend it.

use super::report::ErrorLog;
use super::token::{Kind, Token};
use crate::base::Diagnostic;

pub(super) fn balance(tokens: Vec<Token>, report: &mut ErrorLog) -> Vec<Token> {
    if is_balanced(&tokens) { tokens } else { Mender::new(&tokens, report).run() }
}

fn is_balanced(tokens: &[Token]) -> bool {
    let mut wanted = Vec::new();
    for token in tokens {
        wanted.extend(token.kind.closer());
        if token.kind.closes() && wanted.pop() != Some(token.kind) {
            return false;
        }
    }
    wanted.is_empty()
}

/// The index of the bracket that matches the one at `index`, among balanced tokens.
pub(super) fn partner(tokens: &[Token], mut index: usize) -> usize {
    let forwards = tokens[index].kind.opens();
    let mut depth = 0;
    loop {
        depth += i32::from(tokens[index].kind.opens()) - i32::from(tokens[index].kind.closes());
        if depth == 0 {
            return index;
        }
        index = if forwards { index + 1 } else { index - 1 };
    }
}

#[derive(Clone, Copy)]
struct Margin {
    indent: u32,
    /// It holds text that could not be read, which may have hidden a bracket.
    damaged: bool,
}

struct Mender<'a, 't> {
    tokens: &'a [Token],
    /// For each token.
    lines: Vec<Margin>,
    /// For each token: it opens, and is closed in a place that agrees with the layout.
    well_closed: Vec<bool>,
    /// For each closing kind, how many more are opened than closed in the whole text.
    unclosed: [i32; 3],
    open: Vec<usize>,
    mended: Vec<Token>,
    report: &'a mut ErrorLog<'t>,
}

const CLOSERS: [(Kind, &str); 3] =
    [(Kind::CloseRound, ")"), (Kind::CloseSquare, "]"), (Kind::CloseCurly, "}")];

/// The place in [`CLOSERS`] of a bracket, opening or closing.
fn family(kind: Kind) -> Option<usize> {
    CLOSERS.iter().position(|(closer, _)| *closer == kind.closer().unwrap_or(kind))
}

impl<'a, 't> Mender<'a, 't> {
    fn new(tokens: &'a [Token], report: &'a mut ErrorLog<'t>) -> Self {
        let mut lines = Vec::with_capacity(tokens.len());
        for line in tokens.split_inclusive(|token| token.kind == Kind::LineEnd) {
            let damaged = line.iter().any(|token| token.kind == Kind::Unreadable);
            lines.extend(line.iter().map(|_| Margin { indent: report.indent(line[0]), damaged }));
        }
        let mut well_closed = vec![false; tokens.len()];
        let mut unclosed = [0; 3];
        let mut open: [Vec<usize>; 3] = Default::default();
        for (index, token) in tokens.iter().enumerate() {
            let Some(family) = family(token.kind) else { continue };
            unclosed[family] += if token.kind.opens() { 1 } else { -1 };
            if token.kind.opens() {
                open[family].push(index);
            } else if let Some(opener) = open[family].pop() {
                well_closed[opener] = lines[opener].indent == lines[index].indent;
            }
        }
        Mender { tokens, lines, well_closed, unclosed, open: Vec::new(), mended: Vec::new(), report }
    }

    fn run(mut self) -> Vec<Token> {
        for (index, &token) in self.tokens.iter().enumerate() {
            let follows_line_end = index > 0 && self.tokens[index - 1].kind == Kind::LineEnd;
            if follows_line_end && token.kind != Kind::LineEnd && token.start < token.end {
                while self.open.last().is_some_and(|&opener| self.ends_before(opener, index)) {
                    self.close_missing();
                }
            }
            if token.kind.closes() {
                self.close(index);
            } else {
                self.open.extend(token.kind.opens().then_some(index));
                self.mended.push(token);
            }
        }
        while !self.open.is_empty() {
            self.close_missing();
        }
        self.mended
    }

    fn is_short(&self, kind: Kind) -> bool {
        family(kind).is_some_and(|family| self.unclosed[family] > 0)
    }

    /// Whether `opener` should have been closed before the line that starts with the token `first`.
    fn ends_before(&self, opener: usize, first: usize) -> bool {
        let (kind, outer, indent) =
            (self.tokens[opener].kind, self.lines[opener].indent, self.lines[first].indent);
        let closes_it = kind.closer() == Some(self.tokens[first].kind);
        self.is_short(kind) && !self.well_closed[opener] && (indent < outer || indent == outer && !closes_it)
    }

    fn close(&mut self, index: usize) {
        let token = self.tokens[index];
        let kind_of = |opener: &usize| self.tokens[*opener].kind;
        let in_string = |opener: &&usize| family(kind_of(opener)).is_none() && family(token.kind).is_some();
        let mut in_reach = self.open.iter().rev().take_while(|opener| !in_string(opener));
        let depth = in_reach.position(|opener| kind_of(opener).closer() == Some(token.kind));
        let is_spare = family(token.kind).is_some_and(|family| self.unclosed[family] < 0);
        let innermost = self.open.last().copied();
        match (depth, innermost) {
            (Some(0), Some(opener)) if is_spare && self.is_too_deep_for(opener, index) => {
                return self.spare(index);
            }
            (Some(0), _) => {}
            (_, Some(opener)) if is_spare && self.is_short(kind_of(&opener)) => {
                return self.mismatch(opener, index);
            }
            (Some(depth), _) if !is_spare => (0..depth).for_each(|_| self.close_missing()),
            _ => return self.spare(index),
        }
        self.open.pop();
        self.mended.push(token);
    }

    fn is_too_deep_for(&self, opener: usize, closer: usize) -> bool {
        self.tokens[closer].kind == Kind::CloseCurly && self.lines[closer].indent > self.lines[opener].indent
    }

    fn spare(&mut self, index: usize) {
        let token = self.tokens[index];
        family(token.kind).into_iter().for_each(|family| self.unclosed[family] += 1);
        if !self.lines[index].damaged {
            let error = Diagnostic::error(format!("this `{}` closes nothing", self.report.spelling(token)));
            let hint = "remove it, or add the bracket that it should close";
            self.report.add_bracket_error(error.at(self.report.span(token)).hint(hint));
        }
    }

    fn mismatch(&mut self, opener: usize, index: usize) {
        let (opener, token) = (self.tokens[opener], self.tokens[index]);
        let (Some(wanted), Some(found)) = (family(opener.kind), family(token.kind)) else { return };
        self.unclosed[wanted] -= 1;
        self.unclosed[found] += 1;
        let (kind, closer) = CLOSERS[wanted];
        let message = format!("`{}` is closed by `{}`", self.report.spelling(opener), CLOSERS[found].1);
        let error = Diagnostic::error(message).at(self.report.span(token)).hint(format!("write `{closer}`"));
        self.report.add_bracket_error(error.label(self.report.span(opener), "opened here"));
        self.open.pop();
        self.mended.push(Token { kind, ..token });
    }

    /// Reports the innermost open bracket, and closes it after the last thing written.
    fn close_missing(&mut self) {
        let Some(index) = self.open.pop() else { return };
        let opener = self.tokens[index];
        let Some(closer) = opener.kind.closer() else { return };
        let place = self.mended.iter().rposition(|token| token.kind != Kind::LineEnd).unwrap_or(0);
        self.mended.insert(place + 1, Token::missing(closer, self.mended[place].end));
        let Some(family) = family(closer) else { return };
        self.unclosed[family] -= 1;
        // The lexer leaves an empty unreadable token after a comment that swallowed the rest of the text.
        let last = self.mended[place];
        if self.lines[index].damaged || last.kind == Kind::Unreadable && last.start == last.end {
            return;
        }
        let message = format!("this `{}` is never closed", self.report.spelling(opener));
        let mut error = Diagnostic::error(message).at(self.report.span(opener));
        let spans_lines = || self.report.text[opener.start as usize..last.end as usize].contains('\n');
        if closer == Kind::CloseCurly && !self.report.is_full() && spans_lines() {
            error = error.label(self.report.span(self.mended[place + 1]), "it seems to end here");
        }
        self.report.add_bracket_error(error.hint(format!("add the missing `{}`", CLOSERS[family].1)));
    }
}
