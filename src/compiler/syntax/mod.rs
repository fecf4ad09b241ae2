//! From text to a tree with spans. Knows nothing of types or names.
//!
//! The passes are `lexer`, `brackets`, `lines`, and the parser that LALRPOP makes from `grammar/`, which
//! `recovery` drives. Each reports what it finds wrong and mends it, so that the next sees sound input.

pub(crate) mod ast;
mod brackets;
mod build;
mod format;
mod lexer;
mod lines;
mod literal;
mod mistakes;
mod raw;
mod recovery;
mod report;
mod roles;
mod spelling;
#[cfg(test)]
mod tests;
pub(crate) mod token;
mod walk;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/anim.rs"
);

use ast::{Block, Expr, ExprKind, Stmt, StmtKind};
pub(crate) use format::format;
pub(crate) use literal::place_in_string;
use report::ErrorLog;
pub(crate) use roles::{Role, role};
use token::Token;

use crate::base::limits::memory;
use crate::base::text_file::{UNDECODED, not_utf8};
use crate::base::{Diagnostic, FileId, Span};

/// About what a token comes to take, in all the trees and code that are made of it.
const BYTES_PER_TOKEN: usize = 512;

/// Always gives a tree: what does not parse is reported, and becomes an `Error` node.
pub(crate) fn parse(file: FileId, text: &str) -> (Block, Vec<Diagnostic>) {
    let mut report = ErrorLog::new(file, text);
    let tokens = lexer::lex(&mut report);
    let span = Span::new(file, 0, text.len());
    let unparsed =
        || Block { statements: vec![Stmt { kind: StmtKind::Error { defines: None }, span }], span };
    // Any other error could come of the misreading, so this one stands alone.
    if let Some(at) = undecoded_outside_comments(text, &tokens) {
        return (unparsed(), vec![undecoded(file, text, at)]);
    }
    let tokens = lines::without_comments(tokens, text);
    if let Some(last) = tokens.last().filter(|_| !memory::has_room(tokens.len() * BYTES_PER_TOKEN)) {
        let (clause, hint) = memory::complaint();
        let error =
            Diagnostic::error(format!("a script this long {clause}")).at(report.span(*last)).hint(hint);
        return (unparsed(), vec![error]);
    }
    let tokens = brackets::balance(tokens, &mut report);
    let statements = lines::filter(&tokens, &mut report)
        .map(|tokens| mistakes::respell_foreign_words(tokens, &mut report))
        .and_then(|tokens| recovery::parse(tokens, &mut report))
        .unwrap_or_else(|| unparsed().statements);
    (Block { statements, span }, report.finish())
}

fn undecoded_outside_comments(text: &str, tokens: &[Token]) -> Option<usize> {
    let is_in_comment = |at: usize| {
        let token = tokens.get(tokens.partition_point(|token| token.end as usize <= at));
        token.is_some_and(|token| token.kind == token::Kind::Comment && token.start as usize <= at)
    };
    text.match_indices(UNDECODED).map(|(at, _)| at).find(|at| !is_in_comment(*at))
}

/// The error for the bytes from `at` on that did not decode.
fn undecoded(file: FileId, text: &str, at: usize) -> Diagnostic {
    not_utf8(Span::new(file, at, text.len() - text[at..].trim_start_matches(UNDECODED).len()))
}

/// The tokens of any text, with its comments and line ends, for tools that read what is still being typed.
pub(crate) fn tokens(text: &str) -> Vec<Token> {
    lexer::lex(&mut ErrorLog::new(FileId::default(), text))
}

/// Parses a text that should be one expression.
pub(crate) fn parse_expression(file: FileId, text: &str) -> (Expr, Vec<Diagnostic>) {
    let (block, mut diagnostics) = parse(file, text);
    let mut statements = block.statements.into_iter();
    let error = match (statements.next(), statements.next()) {
        (Some(Stmt { kind: StmtKind::Expr(value), .. }), None) => return (value, diagnostics),
        (None, _) => Diagnostic::error("the expression is empty").at(block.span),
        (_, Some(second)) => {
            Diagnostic::error("expected one expression").label(second.span, "this is a second")
        }
        (Some(Stmt { kind: StmtKind::Assign { .. }, span }), None) => {
            let error = Diagnostic::error("expected an expression, but this is a definition");
            error.at(span).hint("compare with `==`")
        }
        (Some(statement), None) => {
            Diagnostic::error("expected an expression, but this is a statement").at(statement.span)
        }
    };
    if !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.push(error);
    }
    (Expr { kind: ExprKind::Error, span: block.span }, diagnostics)
}
