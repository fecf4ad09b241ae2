//! Runs the parser until it succeeds, mending the tokens after each error.
//!
//! Brackets already match, so the statement around an error is known exactly. It is mended where the
//! mistake is a familiar one, and is otherwise replaced as a whole: one mistake, one message.

use std::ops::Range;

use lalrpop_util::ParseError;

use super::ast::Stmt;
use super::brackets::partner;
use super::build::Builder;
use super::grammar::ScriptParser;
use super::mistakes;
use super::mistakes::{Finding, Stuck};
use super::report::ErrorLog;
use super::token::{Kind, Token};

/// `None` if there were too many errors to go on.
pub(super) fn parse(mut tokens: Vec<Token>, report: &mut ErrorLog) -> Option<Vec<Stmt>> {
    // With a last line end, the parser always stops at a token.
    tokens.push(Token::missing(Kind::LineEnd, report.text.len() as u32));
    // A statement that holds unreadable text is replaced with no new error, so count the attempts too.
    for _ in 0..200 {
        let mut builder = Builder { file: report.file, text: report.text, errors: Vec::new() };
        let mut read = 0;
        let stream = tokens.iter().inspect(|_| read += 1).map(|token| (token.start, token.kind, token.end));
        match ScriptParser::new().parse(&mut builder, stream) {
            Ok(statements) => {
                builder.errors.into_iter().for_each(|error| report.add(error));
                return Some(statements);
            }
            Err(_) if report.is_full() => break,
            Err(ParseError::UnrecognizedToken { expected, .. }) => {
                mend(&mut tokens, read - 1, &expected, report)
            }
            Err(_) => mend(&mut tokens, read - 1, &[], report),
        }
    }
    None
}

fn mend(tokens: &mut Vec<Token>, at: usize, expected: &[String], report: &mut ErrorLog) {
    let (statement, is_key) = statement_around(tokens, at);
    let is_unreadable = |token: &Token| token.kind == Kind::Unreadable;
    let follows_from_reported = tokens[statement.start..statement.end.min(at + 2)].iter().any(is_unreadable)
        || report.has_bracket_error(tokens[statement.start], tokens[at]);
    if !follows_from_reported {
        let stuck = Stuck { tokens, at, statement: statement.clone(), is_key, expected, report };
        let Finding { error, repair } = mistakes::explain(&stuck);
        report.supersede(error);
        if let Some((range, replacement)) = repair {
            tokens.splice(range, replacement);
            return;
        }
    }
    let remains = remains(tokens, statement.clone(), at, is_key);
    tokens.splice(statement, remains);
}

/// The innermost statement or key that holds the token `at` or ends at it, and whether it is a key.
fn statement_around(tokens: &[Token], at: usize) -> (Range<usize>, bool) {
    // For each open bracket: its kind, and where its current statement starts.
    let mut open = vec![(Kind::OpenCurly, 0)];
    for (index, token) in tokens[..at].iter().enumerate() {
        if token.kind.opens() {
            open.push((token.kind, index + 1));
        } else if token.kind.closes() {
            open.pop();
        } else if let Some((inside, start)) = open.last_mut()
            && separates(token.kind, *inside)
        {
            *start = index + 1;
        }
    }
    let block = open.into_iter().rfind(|(kind, _)| matches!(kind, Kind::OpenCurly | Kind::OpenKeys));
    let (inside, start) = block.unwrap_or((Kind::OpenCurly, 0));
    let mut end = start;
    while end + 1 < tokens.len() && !tokens[end].kind.closes() && !separates(tokens[end].kind, inside) {
        end = if tokens[end].kind.opens() { partner(tokens, end) } else { end } + 1;
    }
    (start..end, inside == Kind::OpenKeys)
}

fn separates(kind: Kind, inside: Kind) -> bool {
    match inside {
        Kind::OpenCurly => matches!(kind, Kind::LineEnd | Kind::Semicolon),
        Kind::OpenKeys => matches!(kind, Kind::LineEnd | Kind::Comma),
        _ => false,
    }
}

/// What to parse in place of a statement or key that is beyond mending.
fn remains(tokens: &[Token], statement: Range<usize>, at: usize, is_key: bool) -> Vec<Token> {
    let first = tokens[statement.start];
    let whole = Token { end: tokens[statement.end.max(statement.start + 1) - 1].end, ..first };
    if is_key {
        return [Kind::Unreadable, Kind::Colon, Kind::Unreadable].map(|kind| Token { kind, ..whole }).into();
    }
    let mut remains = vec![Token { kind: Kind::Broken, ..whole }];
    remains.extend(defined_name(&tokens[statement.clone()]));
    let mut index = statement.start;
    while index < statement.end {
        let end = if tokens[index].kind.opens() { partner(tokens, index) } else { index };
        let is_block = matches!(tokens[index].kind, Kind::OpenCurly | Kind::OpenKeys);
        // A `{` that the parser stopped at, or that sits within a line, may not be a block at all.
        if is_block && index > at && tokens[index + 1].kind == Kind::LineEnd {
            remains.extend(&tokens[index..=end]);
        }
        index = end + 1;
    }
    remains
}

fn defined_name(statement: &[Token]) -> Option<Token> {
    let [first, second, ..] = *statement else { return None };
    match (first.kind, second.kind) {
        (Kind::Name | Kind::Define, Kind::Name) => Some(second),
        (Kind::Name, Kind::Assign) => Some(first),
        _ => None,
    }
}
