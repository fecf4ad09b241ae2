//! Says what went wrong where the parser stopped, in the words of a script's author.
//!
//! Each rule recognises one familiar mistake from the tokens around the stop. A rule that is sure of
//! what was meant also mends the tokens, so the rest of the statement is still checked.

mod blocks;
mod habits;
mod statements;
mod values;

use std::ops::Range;

pub(super) use habits::respell_foreign_words;

use super::brackets::partner;
use super::report::ErrorLog;
use super::token::{Kind, Token};
use crate::base::{Diagnostic, Span};

/// The place where the parser stopped.
pub(super) struct Stuck<'a> {
    pub tokens: &'a [Token],
    pub at: usize,
    /// The innermost statement or key around it.
    pub statement: Range<usize>,
    pub is_key: bool,
    /// The grammar's names, in quotes, of the tokens that could have come. Operators are missing from it
    /// when the stop is at a token that ends an expression elsewhere, such as `=` or `,`.
    pub expected: &'a [String],
    pub report: &'a ErrorLog<'a>,
}

pub(super) struct Finding {
    pub error: Diagnostic,
    /// Tokens to replace, and what with. With none, the statement is given up.
    pub repair: Option<(Range<usize>, Vec<Token>)>,
}

impl Finding {
    fn hint(self, hint: impl Into<String>) -> Finding {
        Finding { error: self.error.hint(hint), ..self }
    }

    fn mend(self, range: Range<usize>, replacement: impl Into<Vec<Token>>) -> Finding {
        Finding { repair: Some((range, replacement.into())), ..self }
    }
}

type Rule = fn(&Stuck) -> Option<Finding>;

pub(super) fn explain(stuck: &Stuck) -> Finding {
    let mut rules = [statements::RULES, blocks::RULES, values::RULES].into_iter().flatten();
    rules.find_map(|rule| rule(stuck)).unwrap_or_else(|| unfamiliar(stuck))
}

fn unfamiliar(stuck: &Stuck) -> Finding {
    let found = match stuck.kind(0) {
        Kind::LineEnd => "the line ends".to_owned(),
        Kind::OpenQuote => "found a string".to_owned(),
        _ => format!("found `{}`", stuck.text(0)),
    };
    let wanted = match () {
        _ if stuck.at == stuck.statement.start && stuck.is_key => "a key such as `10: value`",
        _ if stuck.at == stuck.statement.start => "a statement",
        _ if stuck.expects("number") => "a value",
        _ if stuck.expects(")") && stuck.expects(",") => "`,` or `)`",
        _ if stuck.expects("]") && stuck.expects(",") => "`,` or `]`",
        _ if stuck.expects("]") => "`]`",
        _ if stuck.expects("} in a string") => "`}`",
        _ if stuck.expects("line end") => "the end of the line",
        _ if stuck.expects("name") => "a name",
        _ if stuck.expects("{") || stuck.expects("{ of keys") => "`{`",
        _ if stuck.expects("in") => "`in`",
        _ => "`(`",
    };
    let after =
        if stuck.at > stuck.statement.start { format!(" after `{}`", stuck.text(-1)) } else { String::new() };
    let hint = match stuck.kind(0) {
        kind if matches!(kind, Kind::LineEnd | Kind::Semicolon) || kind.closes() => {
            "add what is missing".into()
        }
        Kind::OpenQuote => "add what is missing, or remove the string".to_owned(),
        _ => format!("add what is missing, or remove the `{}`", stuck.text(0)),
    };
    stuck.error(format!("expected {wanted}{after}, but {found}")).hint(hint)
}

impl<'a> Stuck<'a> {
    /// The token `offset` places from the stop. Beyond the text there are line ends.
    fn token(&self, offset: isize) -> Token {
        let token = self.at.checked_add_signed(offset).and_then(|index| self.tokens.get(index));
        token.copied().unwrap_or(Token::missing(Kind::LineEnd, 0))
    }

    fn kind(&self, offset: isize) -> Kind {
        self.token(offset).kind
    }

    fn text(&self, offset: isize) -> &'a str {
        self.report.spelling(self.token(offset))
    }

    /// Whether nothing stands between the token at `offset` and the next.
    fn touches_next(&self, offset: isize) -> bool {
        self.token(offset).end == self.token(offset + 1).start
    }

    /// The offset of the statement's first token.
    fn first(&self) -> isize {
        self.statement.start as isize - self.at as isize
    }

    fn expects(&self, name: &str) -> bool {
        self.expected.iter().any(|quoted| quoted.trim_matches('"') == name)
    }

    fn span(&self, tokens: Range<usize>) -> Span {
        self.report.span(self.tokens[tokens.start]).to(self.report.span(self.tokens[tokens.end - 1]))
    }

    /// The text of some tokens, to show in a hint, or `fallback` if there are none or too many.
    fn quote(&self, tokens: Range<usize>, fallback: &'a str) -> &'a str {
        if tokens.is_empty() {
            return fallback;
        }
        let span = self.span(tokens);
        let text = self.report.text.get(span.start as usize..span.end as usize);
        text.filter(|text| text.len() <= 40 && !text.contains('\n')).unwrap_or(fallback)
    }

    /// The stop and the token before it.
    fn last_two(&self) -> Range<usize> {
        self.at - 1..self.at + 1
    }

    /// The first `{` in `range` that lies in no bracket opened there.
    fn brace_in(&self, range: Range<usize>) -> Option<usize> {
        self.outermost(range).find(|index| self.tokens[*index].kind == Kind::OpenCurly)
    }

    /// The index after the token at `index`, or after the bracket that it opens.
    fn past(&self, index: usize) -> usize {
        1 + if self.tokens[index].kind.opens() { partner(self.tokens, index) } else { index }
    }

    /// The indices in `range` that lie in no bracket opened there. A bracket counts as its opener.
    fn outermost(&self, range: Range<usize>) -> impl Iterator<Item = usize> {
        let next = |&index: &usize| (index < self.tokens.len()).then(|| self.past(index));
        let is_inside = move |&index: &usize| index < range.end && !self.tokens[index].kind.closes();
        std::iter::successors(Some(range.start), next).take_while(is_inside)
    }

    /// The index of the innermost bracket that is open at the stop, within the statement.
    fn open_bracket(&self) -> Option<usize> {
        let mut index = self.at;
        while index > self.statement.start {
            index -= 1;
            if self.tokens[index].kind.opens() {
                return Some(index);
            } else if self.tokens[index].kind.closes() {
                index = partner(self.tokens, index);
            }
        }
        None
    }

    fn error(&self, message: impl Into<String>) -> Finding {
        self.error_at(0, message)
    }

    fn error_at(&self, offset: isize, message: impl Into<String>) -> Finding {
        let mut token = self.token(offset);
        // A line end is shown just after the last thing written, not after a comment.
        if token.kind == Kind::LineEnd {
            token = Token::missing(token.kind, self.token(offset - 1).end);
        }
        Finding { error: Diagnostic::error(message).at(self.report.span(token)), repair: None }
    }

    fn error_over(&self, tokens: Range<usize>, message: impl Into<String>) -> Finding {
        Finding { error: Diagnostic::error(message).at(self.span(tokens)), repair: None }
    }

    /// An error at the stop, where a token of `kind` was meant.
    fn meant(&self, kind: Kind, message: impl Into<String>) -> Finding {
        self.error(message).mend(self.at..self.at + 1, [Token { kind, ..self.token(0) }])
    }
}
