//! Words of other languages that would otherwise parse as declarations: `let x = 1`, `def f() { }`.

use crate::base::Diagnostic;
use crate::compiler::syntax::report::ErrorLog;
use crate::compiler::syntax::token::{Kind, Token};

const FUNCTION_WORDS: [&str; 7] = ["def", "fn", "fun", "func", "function", "proc", "void"];
const VARIABLE_WORDS: [&str; 6] = ["let", "var", "val", "const", "local", "auto"];
const TYPE_WORDS: [&str; 5] = ["float", "double", "int", "bool", "boolean"];
const ELSE_IF_WORDS: [&str; 3] = ["elif", "elsif", "elseif"];

/// Reports each such word, and leaves the tokens as they should have been written.
pub(crate) fn respell_foreign_words(tokens: Vec<Token>, report: &mut ErrorLog) -> Vec<Token> {
    let mut kept: Vec<Token> = Vec::with_capacity(tokens.len());
    let mut rest = tokens.as_slice();
    while let [token, after @ ..] = rest {
        rest = after;
        let last = kept.last().map_or(Kind::LineEnd, |last| last.kind);
        let starts_statement =
            matches!(last, Kind::LineEnd | Kind::Semicolon | Kind::OpenCurly | Kind::CloseCurly);
        if token.kind != Kind::Name || !starts_statement {
            kept.push(*token);
            continue;
        }
        let (word, span) = (report.spelling(*token), report.span(*token));
        let is_mutable = word == "let" && after.first().is_some_and(|next| report.spelling(*next) == "mut");
        let is_one_of = |words: &[&str]| words.contains(&word) || TYPE_WORDS.contains(&word);
        let named = &after[usize::from(is_mutable)..];
        let name = named.first().filter(|name| name.kind == Kind::Name).map(|name| report.spelling(*name));
        let mut add =
            |message: String, hint: &str| report.add(Diagnostic::error(message).at(span).hint(hint));
        match (name, named.get(1).map(|next| next.kind)) {
            (Some(name), Some(Kind::Assign)) if is_one_of(&VARIABLE_WORDS) => {
                add(format!("a value is named without `{word}`"), &format!("write `{name} = …`"));
                rest = named;
            }
            (Some(name), Some(Kind::OpenRound)) if is_one_of(&FUNCTION_WORDS) => {
                let hint = format!("write `define {name}(…) {{ … }}`");
                add(format!("a function starts with `define`, not `{word}`"), &hint);
                kept.push(Token { kind: Kind::Define, ..*token });
            }
            _ if ELSE_IF_WORDS.contains(&word) && heads_block(after) => {
                add(format!("`{word}` is not part of Anim"), "write `else if`");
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
