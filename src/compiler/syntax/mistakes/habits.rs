//! Words of other languages that would otherwise parse as declarations: `let x = 1`, `def f() { }`.

use crate::base::diagnostic::Diagnostic;
use crate::compiler::syntax::report::Report;
use crate::compiler::syntax::token::{Kind, Token};

const FUNCTION_WORDS: [&str; 7] = ["def", "fn", "fun", "func", "function", "proc", "void"];
const VARIABLE_WORDS: [&str; 6] = ["let", "var", "val", "const", "local", "auto"];
const TYPE_WORDS: [&str; 5] = ["float", "double", "int", "bool", "boolean"];
const ELSE_IF_WORDS: [&str; 3] = ["elif", "elsif", "elseif"];

/// Reports each such word, and leaves the tokens as they should have been written.
pub(in crate::compiler::syntax) fn respell_foreign_words(
    tokens: Vec<Token>,
    report: &mut Report,
) -> Vec<Token> {
    let mut kept: Vec<Token> = Vec::with_capacity(tokens.len());
    let mut rest = tokens.as_slice();
    while let [token, after @ ..] = rest {
        rest = after;
        let last = kept.last().map_or(Kind::LineEnd, |last| last.kind);
        if token.kind != Kind::Name
            || !matches!(last, Kind::LineEnd | Kind::Semicolon | Kind::OpenCurly | Kind::CloseCurly)
        {
            kept.push(*token);
            continue;
        }
        let (word, span) = (report.spelling(*token), report.span(*token));
        let is_mutable = word == "let" && after.first().is_some_and(|next| report.spelling(*next) == "mut");
        let is_one_of = |words: &[&str]| words.contains(&word) || TYPE_WORDS.contains(&word);
        match &after[usize::from(is_mutable)..] {
            [name @ Token { kind: Kind::Name, .. }, Token { kind: Kind::Assign, .. }, ..]
                if is_one_of(&VARIABLE_WORDS) =>
            {
                let error = Diagnostic::error(format!("a value is named without `{word}`")).at(span);
                report.add(error.hint(format!("write `{} = …`", report.spelling(*name))));
                rest = &after[usize::from(is_mutable)..];
            }
            [name @ Token { kind: Kind::Name, .. }, Token { kind: Kind::OpenRound, .. }, ..]
                if is_one_of(&FUNCTION_WORDS) =>
            {
                let error =
                    Diagnostic::error(format!("a function starts with `define`, not `{word}`")).at(span);
                report.add(error.hint(format!("write `define {}(…) {{ … }}`", report.spelling(*name))));
                kept.push(Token { kind: Kind::Define, ..*token });
            }
            _ if ELSE_IF_WORDS.contains(&word) && heads_block(after) => {
                report.add(
                    Diagnostic::error(format!("`{word}` is not part of Anim"))
                        .at(span)
                        .hint("write `else if`"),
                );
                kept.pop_if(|last| last.kind == Kind::LineEnd);
                kept.extend([Kind::Else, Kind::If].map(|kind| Token { kind, ..*token }));
            }
            _ => kept.push(*token),
        }
    }
    kept
}

/// Whether a condition and the start of a block follow.
fn heads_block(tokens: &[Token]) -> bool {
    let mut depth = 0;
    for token in tokens.iter().take_while(|token| token.kind != Kind::LineEnd) {
        match token.kind {
            Kind::OpenCurly | Kind::Colon if depth == 0 => return true,
            Kind::If | Kind::Semicolon | Kind::Assign if depth == 0 => return false,
            kind => depth += i32::from(kind.opens()) - i32::from(kind.closes()),
        }
        if depth < 0 {
            break;
        }
    }
    false
}
