//! The formatter. It sets spaces, indentation and blank lines, and keeps the author's line breaks.
//!
//! It works on tokens, so comments need no special care and nothing can be reordered.

use super::brackets::partner;
use super::report::ErrorLog;
use super::token::{Kind, Token};
use super::{lexer, lines, parse, raw, undecoded};
use crate::base::text_file::UNDECODED;
use crate::base::{Diagnostic, FileId};

const INDENT: &str = "  ";

/// Gives the errors instead if the text does not parse, or has bytes that did not decode, which writing it would lose.
pub(crate) fn format(file: FileId, text: &str) -> Result<String, Vec<Diagnostic>> {
    if let Some(at) = text.find(UNDECODED) {
        return Err(vec![undecoded(file, text, at)]);
    }
    let (_, diagnostics) = parse(file, text);
    if diagnostics.iter().any(Diagnostic::is_error) {
        return Err(diagnostics);
    }
    let tokens = tokens_to_print(&mut ErrorLog::new(file, text));
    let mut formatter = Formatter { text, open: Vec::new(), last: Kind::LineEnd, statement_indent: 0 };
    let lines = tokens.split(|token| token.kind == Kind::LineEnd).map(|line| formatter.line(line));
    Ok(print(&lines.collect::<Vec<_>>()))
}

/// The tokens with their comments and line ends, but with the kinds that the parser sees. A string is
/// one token, and semicolons that split nothing are gone.
fn tokens_to_print(report: &mut ErrorLog) -> Vec<Token> {
    let all = lexer::lex(report);
    let parsed =
        lines::filter(&lines::without_comments(all.clone(), report.text), report).unwrap_or_default();
    let mut printed: Vec<Token> = Vec::new();
    let mut index = 0;
    while let Some(mut token) = all.get(index).copied() {
        let place = parsed.partition_point(|parsed| parsed.start < token.start);
        let kind_at = |place: Option<usize>| {
            place.and_then(|place| parsed.get(place)).map_or(Kind::LineEnd, |token| token.kind)
        };
        let mut is_needed = true;
        match token.kind {
            Kind::OpenQuote => {
                index = partner(&all, index);
                token = Token { kind: Kind::Characters, end: all[index].end, ..token };
            }
            Kind::Semicolon => {
                let next = kind_at(Some(place + 1));
                let (last, splits) = (kind_at(place.checked_sub(1)), [Kind::LineEnd, Kind::Semicolon]);
                let follows_statement = !splits.contains(&last) && last != Kind::OpenCurly;
                let after = parsed[place..].iter().find(|token| !splits.contains(&token.kind));
                // Before a line that starts with `-`, it says that the line is meant to stand apart.
                let precedes_statement = after.is_some_and(|after| {
                    let is_on_line = || !report.text[token.end as usize..after.start as usize].contains('\n');
                    after.kind == Kind::Minus
                        || after.kind != Kind::CloseCurly && next != Kind::LineEnd && is_on_line()
                });
                is_needed = follows_statement && precedes_statement;
            }
            word if word.is_reserved() || word == Kind::Comma => token.kind = kind_at(Some(place)),
            _ => {}
        }
        printed.extend(is_needed.then_some(token));
        index += 1;
    }
    printed
}

#[derive(Default)]
struct PrintedLine<'t> {
    indent: usize,
    code: String,
    /// A `//` comment after the code.
    comment: Option<&'t str>,
    ends_with_opener: bool,
    starts_with_closer: bool,
}

struct OpenBracket {
    is_block: bool,
    /// Of the line that will hold its closer.
    indent: usize,
    /// `Formatter::statement_indent` outside it.
    statement_indent: usize,
}

struct Formatter<'t> {
    text: &'t str,
    open: Vec<OpenBracket>,
    /// The last token that was not a comment, or a line end if a statement has ended since.
    last: Kind,
    /// Of the line where the construct that a `{` would belong to began.
    statement_indent: usize,
}

impl<'t> Formatter<'t> {
    fn line(&mut self, tokens: &[Token]) -> PrintedLine<'t> {
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { return Default::default() };
        let goes_on = self.end_line();
        let mut indent =
            self.open.last().map_or(0, |bracket| bracket.indent + usize::from(!first.kind.closes()));
        if !goes_on {
            self.statement_indent = indent;
        }
        indent += usize::from(goes_on);
        let (starts_with_closer, ends_with_opener) = (first.kind.closes(), last.kind.opens());
        let mut line = PrintedLine { indent, starts_with_closer, ends_with_opener, ..PrintedLine::default() };
        let mut is_after_sign = false;
        for (index, &token) in tokens.iter().enumerate() {
            let spelling = token.text(self.text);
            if index > 0 && spelling.starts_with("//") {
                line.comment = Some(spelling);
                break;
            }
            if index > 0 && self.is_spaced(tokens, index, is_after_sign) {
                line.code.push(' ');
            }
            if spelling.starts_with('`') {
                line.code += &raw::indented(spelling, &INDENT.repeat(indent), INDENT);
            } else {
                line.code += spelling;
            }
            is_after_sign = token.kind == Kind::Minus && !self.last_ends_value();
            self.follow(token, &mut indent);
        }
        line
    }

    /// Passes a line end, and says whether a statement goes on over it.
    fn end_line(&mut self) -> bool {
        let in_block = self.open.last().is_none_or(|bracket| bracket.is_block);
        if in_block && !self.last.continues_line() {
            self.last = Kind::LineEnd;
        }
        in_block && self.last.continues_line()
    }

    fn last_ends_value(&self) -> bool {
        self.last.ends_value() || self.last == Kind::Characters
    }

    /// Keeps track of brackets. `indent` is what a bracket opened next would be closed at.
    fn follow(&mut self, token: Token, indent: &mut usize) {
        match token.kind {
            Kind::Comment => {
                if token.text(self.text).contains('\n') {
                    self.end_line();
                }
                return;
            }
            Kind::If | Kind::Keyframes => self.statement_indent = *indent,
            kind if kind.opens() => {
                let (is_block, statement_indent) = (kind == Kind::OpenCurly, self.statement_indent);
                let indent = if is_block { statement_indent } else { *indent };
                self.open.push(OpenBracket { is_block, indent, statement_indent });
            }
            kind if kind.closes() => {
                if let Some(bracket) = self.open.pop() {
                    (*indent, self.statement_indent) = (bracket.indent, bracket.statement_indent);
                }
            }
            _ => {}
        }
        self.last = token.kind;
    }

    /// Whether a space goes before the token at `index` of a line.
    fn is_spaced(&self, tokens: &[Token], index: usize, is_after_sign: bool) -> bool {
        use Kind::*;
        let (last, next) = (tokens[index - 1], tokens[index]);
        // `a + 1 .. b` reads better than `a + 1..b`, so a range keeps spaces that it has on both sides.
        let is_wide_range = |dots: usize| {
            let is_apart =
                |left: usize| tokens.get(left + 1).is_some_and(|right| tokens[left].end < right.start);
            let is_code = |at: usize| tokens[at].kind != Comment;
            dots > 0 && is_apart(dots - 1) && is_apart(dots) && is_code(dots - 1) && is_code(dots + 1)
        };
        let starts_with_point =
            |index: usize| tokens.get(index).is_some_and(|token| token.text(self.text).starts_with('.'));
        match (last.kind, next.kind) {
            (_, Comma | ReasonComma | Semicolon | Colon | CloseRound | CloseSquare)
            | (OpenRound | OpenSquare, _) => false,
            // Joined, these would read as other tokens.
            (Comment, _) | (_, Comment) | (Number, Dot) | (Minus, Minus) => true,
            (DotDot, _) => is_wide_range(index - 1) || starts_with_point(index),
            (_, DotDot) => is_wide_range(index) || starts_with_point(index + 1),
            (Dot | Caret, _)
            | (_, Dot | Caret)
            | (Name | Keyframes | CloseRound | CloseSquare, OpenRound) => false,
            (_, OpenSquare) if self.last_ends_value() => false,
            _ => !is_after_sign,
        }
    }
}

fn print(lines: &[PrintedLine]) -> String {
    let mut text = String::new();
    let mut last: Option<&PrintedLine> = None;
    let mut is_after_blank = false;
    // Comments after the code of neighbouring lines start in one column.
    let is_aligned = |line: &PrintedLine| line.comment.is_some() && !line.code.contains('\n');
    for run in lines.chunk_by(|a, b| is_aligned(a) && is_aligned(b) && a.indent == b.indent) {
        let width = run.iter().map(|line| line.code.chars().count()).max().unwrap_or(0);
        for line in run {
            if line.code.is_empty() {
                is_after_blank = true;
                continue;
            }
            if is_after_blank && last.is_some_and(|last| !last.ends_with_opener) && !line.starts_with_closer {
                text.push('\n');
            }
            text += &INDENT.repeat(line.indent);
            text += &line.code;
            if let Some(comment) = line.comment {
                text += &" ".repeat(width + 1 - line.code.chars().count());
                text += comment;
            }
            text.push('\n');
            (last, is_after_blank) = (Some(line), false);
        }
    }
    text
}
