//! What each token is to a reader, for whatever colours a script.

use super::token::{Kind, Token};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Plain,
    Keyword,
    Function,
    Literal,
    String,
    Comment,
    Mistake,
}

/// Of the token at `index`, by its neighbours alone.
pub(crate) fn role(code: &str, tokens: &[Token], index: usize) -> Role {
    let (token, last) = (tokens[index], index.checked_sub(1).map(|last| tokens[last].kind));
    let starts_statement = matches!(last, None | Some(Kind::LineEnd | Kind::Semicolon | Kind::OpenCurly));
    match (token.kind, tokens.get(index + 1).map(|next| next.kind)) {
        (Kind::OpenQuote | Kind::Characters | Kind::CloseQuote, _) => Role::String,
        (Kind::Comment, _) => Role::Comment,
        (Kind::Unreadable, _) if token.text(code).starts_with(['"', '`']) => Role::String,
        (Kind::Unreadable, _) => Role::Mistake,
        (Kind::Number | Kind::Color | Kind::True | Kind::False, _) => Role::Literal,
        (_, next) if last == Some(Kind::Dot) || next == Some(Kind::Colon) => Role::Plain,
        (kind, _) if kind.is_reserved() || kind == Kind::Arrow => Role::Keyword,
        // The first word of a declaration.
        (Kind::Name, Some(Kind::Name | Kind::OpenQuote | Kind::OpenCurly)) if starts_statement => {
            Role::Keyword
        }
        (Kind::Name, Some(Kind::OpenRound)) if last != Some(Kind::Name) => Role::Function,
        _ => Role::Plain,
    }
}
