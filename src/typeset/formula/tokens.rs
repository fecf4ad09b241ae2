//! A formula's source as TeX's tokens, and the arguments that each command takes.

use std::ops::Range;

use ratex_parser::Parser;
use ratex_parser::functions::{ArgType, FUNCTIONS};
use ratex_parser::macro_expander::MacroDefinition;
use unicode_segmentation::UnicodeSegmentation;

#[derive(Clone, Debug)]
pub(super) struct Token<'a> {
    /// A run of white space is one space.
    pub text: &'a str,
    pub range: Range<usize>,
}

impl Token<'_> {
    pub fn is_command(&self) -> bool {
        self.text.starts_with('\\')
    }

    pub fn is_space(&self) -> bool {
        self.text == " "
    }
}

/// In prose, and after a digit, `%` is a percent sign: as a comment it would drop the rest of the line in silence.
pub(super) fn tokens(source: &str, is_prose: bool) -> Vec<Token<'_>> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut at = 0;
    while let Some(grapheme) = source[at..].graphemes(true).next() {
        let (start, rest) = (at, &source[at..]);
        let is_blank = |character: char| character.is_whitespace() || character.is_control();
        let letters =
            rest.strip_prefix('\\').unwrap_or_default().bytes().take_while(u8::is_ascii_alphabetic).count();
        let (length, text) = match grapheme {
            _ if rest.starts_with(is_blank) => {
                (rest.len() - rest.trim_start_matches(is_blank).len(), Some(" "))
            }
            "%" if is_prose || follows_number(&tokens) => (1, Some(r"\%")),
            "%" => {
                at += rest.find('\n').map_or(rest.len(), |end| end + 1);
                continue;
            }
            "\\" if rest[1..].starts_with(is_blank) => (rest.ceil_char_boundary(2), Some(r"\ ")),
            "\\" if &rest[1..=letters] == "verb" => (verbatim(rest).unwrap_or(letters + 1), None),
            "\\" => (rest.ceil_char_boundary(1 + letters.max(1)), None),
            _ => (grapheme.len(), None),
        };
        at += length;
        tokens.push(Token { text: text.unwrap_or(&rest[..length]), range: start..at });
    }
    tokens
}

fn follows_number(tokens: &[Token]) -> bool {
    let last = tokens.iter().rfind(|token| token.text != r"\,");
    last.is_some_and(|last| last.text.starts_with(|first: char| first.is_ascii_digit()))
}

/// The length of the `\verb|...|` that `text` starts with.
fn verbatim(text: &str) -> Option<usize> {
    let rest = text[r"\verb".len()..].trim_start_matches('*');
    let fence = rest.chars().next()?;
    let (_, after) = rest[fence.len_utf8()..].split_once(fence)?;
    Some(text.len() - after.len())
}

/// Without white space at its ends, or the `$`, `$$`, `\[` or `\(` round all of it.
pub(super) fn unwrapped<'t, 'a>(mut tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    loop {
        tokens = match tokens {
            [first, rest @ ..] if first.is_space() => rest,
            [rest @ .., last] if last.is_space() => rest,
            [first, inner @ .., last] => match (first.text, last.text) {
                (r"\[", r"\]") | (r"\(", r"\)") => inner,
                ("$", "$") if !has_bare_dollar(inner) || inner[0].text == "$" => inner,
                _ => return tokens,
            },
            _ => return tokens,
        };
    }
}

/// Whether mathematics starts outside all braces, as it does in a sentence.
pub(super) fn has_bare_dollar(tokens: &[Token]) -> bool {
    let mut depth = 0;
    tokens.iter().any(|token| {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        depth == 0 && matches!(token.text, "$" | r"\(")
    })
}

/// The end of the token or the group in braces that is next from `at`, past white space.
pub(super) fn end_of_item(tokens: &[Token], at: usize) -> usize {
    let mut depth = 0;
    let ends = |token: &Token| {
        depth += i32::from(token.text == "{") - i32::from(token.text == "}");
        depth <= 0 && !token.is_space()
    };
    tokens[at..].iter().position(ends).map_or(tokens.len(), |last| at + last + 1)
}

/// The characters of some tokens, without their spaces and braces.
pub(super) fn word(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.text).filter(|text| !matches!(*text, " " | "{" | "}")).collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Argument {
    /// In square brackets, if it is there.
    Optional,
    Math,
    Text,
    /// A colour, a length or a name.
    Setting,
}

pub(super) fn arguments(name: &str, parser: &Parser) -> Vec<Argument> {
    if let Some(function) = FUNCTIONS.get(name).filter(|function| !function.infix) {
        let kind = |at: usize| match function.arg_types.as_ref().and_then(|types| types.get(at)) {
            _ if at < function.num_optional_args => Argument::Optional,
            _ if function.node_type == "environment" => Argument::Setting,
            Some(ArgType::Color | ArgType::Size | ArgType::Url | ArgType::Raw) => Argument::Setting,
            Some(ArgType::Text | ArgType::HBox) => Argument::Text,
            _ => Argument::Math,
        };
        return (0..function.num_optional_args + function.num_args).map(kind).collect();
    }
    match (name, parser.gullet.get_macro(name)) {
        ("^" | "_", _) => vec![Argument::Math],
        (r"\operatorname" | r"\mbox", _) => vec![Argument::Text],
        (_, Some(MacroDefinition::Text(body))) => {
            let body = body.replace("##", "");
            (1..=9)
                .take_while(|number| body.contains(&format!("#{number}")))
                .map(|_| Argument::Math)
                .collect()
        }
        _ => Vec::new(),
    }
}

/// The arguments that commands still wait for, at one depth of braces. The next is last.
#[derive(Default)]
pub(super) struct Awaited(pub Vec<Argument>);

impl Awaited {
    /// The argument that a token starts, if any.
    pub fn take(&mut self, token: &str) -> Option<Argument> {
        while token != "[" && self.0.pop_if(|next| *next == Argument::Optional).is_some() {}
        self.0.pop()
    }

    pub fn expect(&mut self, arguments: Vec<Argument>) {
        self.0.extend(arguments.into_iter().rev());
    }
}
