//! Runs RaTeX's parser, with the macros that it lacks.

use ratex_lexer::token::Token;
use ratex_parser::macro_expander::{MacroDefinition, MacroExpander};
use ratex_parser::{Mode, ParseError, ParseNode, ParseResult, Parser};

use super::mistakes;
use super::script::Script;
use crate::base::Flaw;

/// What LaTeX or its usual packages have, and RaTeX lacks.
const MACROS: &[(&str, &str)] = &[
    (r"\mbox", r"\text{#1}"),
    (r"\ensuremath", r"\TextOrMath{$#1$}{#1}"),
    (r"\DeclareMathOperator", r"\def#1{\operatorname{#2}}"),
    (r"\DeclareMathOperatorWithLimits", r"\def#1{\operatorname*{#2}}"),
];

pub(super) fn parse(script: &Script) -> Result<Vec<ParseNode>, Flaw> {
    let mut parser = Parser::new("");
    MACROS.iter().for_each(|(name, body)| parser.gullet.set_text_macro(name, body));
    parser.gullet.set_macro(r"\begin".into(), MacroDefinition::Function(begin));
    parser.gullet.push_tokens(script.stack());
    parser.switch_mode(if script.is_prose { Mode::Text } else { Mode::Math });
    parser.parse().map_err(|error| mistakes::translated(&error, script, &mut parser))
}

/// RaTeX makes room for as many columns as `alignat` asks for, however many that is. Macros can hide the number, so it is
/// looked at only once they are expanded. Tokens go last first.
fn begin(expander: &mut MacroExpander) -> ParseResult<Vec<Token>> {
    let mut argument = || {
        let written = expander.consume_arg(None)?.tokens;
        let tokens = expander.expand_tokens(written)?;
        let word: String = tokens.iter().rev().map(|token| token.text.trim()).collect();
        ParseResult::Ok((word, [vec![Token::new("}", 0, 0)], tokens, vec![Token::new("{", 0, 0)]].concat()))
    };
    let (name, mut tokens) = argument()?;
    if name.contains('\\') {
        return Err(ParseError::msg("An environment's name must be letters"));
    } else if name.starts_with("align") && name.contains("at") {
        let (pairs, count) = argument()?;
        pairs
            .parse::<u8>()
            .map_err(|_| ParseError::msg("The number of pairs of columns must be at most 255"))?;
        tokens.splice(..0, count);
    }
    tokens.push(Token { noexpand: true, ..Token::new(r"\begin", 0, 0) });
    Ok(tokens)
}
