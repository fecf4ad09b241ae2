//! The call that is being typed, and the ways to make it.

use crate::compiler::check::table::{Builtin, Table};
use crate::compiler::check::{Definition, DefinitionKind};
use crate::compiler::syntax::token::{Kind, Token};
use crate::compiler::syntax::tokens;
use crate::ir::Accepts;

/// The innermost call that is open at the end of some code.
#[derive(Default)]
pub(crate) struct OpenCall<'a> {
    pub name: &'a str,
    /// How many arguments come before the one being typed.
    pub position: usize,
    /// The name of the argument being typed.
    pub argument: Option<&'a str>,
    pub named: Vec<&'a str>,
    /// The cursor is inside a vector or a list within the argument.
    pub is_nested: bool,
}

/// One way to call a function.
pub(crate) struct Overload {
    /// Each parameter's name and default, and the words that it takes.
    pub params: Vec<(String, Option<String>, Vec<&'static str>)>,
}

pub(super) fn significant_tokens(code: &str) -> Vec<Token> {
    let mut tokens = tokens(code);
    tokens.retain(|token| token.kind != Kind::Comment);
    tokens
}

pub(super) fn open_call<'a>(code: &'a str, tokens: &[Token]) -> Option<OpenCall<'a>> {
    let mut open: Vec<(Kind, OpenCall)> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        let before = |back: usize| index.checked_sub(back).map(|index| tokens[index]);
        let word = |back: usize| {
            before(back)
                .filter(|word| word.kind == Kind::Name || word.kind == Kind::Keyframes)
                .map(|word| word.text(code))
        };
        match (token.kind, open.last_mut()) {
            (Kind::OpenRound, _) => {
                let name = match before(2).map(|token| token.kind) {
                    Some(Kind::Define) => None,
                    // `test "title" (`
                    _ if before(1).is_some_and(|token| token.kind == Kind::CloseQuote) => word(4),
                    // `node name(`
                    _ => word(1).and(word(2)).or(word(1)),
                };
                open.push((token.kind, OpenCall { name: name.unwrap_or_default(), ..OpenCall::default() }));
            }
            (kind, _) if kind.opens() => open.push((kind, OpenCall::default())),
            (kind, _) if kind.closes() => drop(open.pop()),
            (Kind::Comma, Some((_, call))) => {
                call.position += 1;
                call.named.extend(call.argument.take());
            }
            (Kind::Colon, Some((_, call))) => call.argument = word(1),
            _ => {}
        }
    }
    let in_this_block = open.into_iter().rev().take_while(|(kind, _)| *kind != Kind::OpenCurly);
    let (depth, (_, call)) = in_this_block.enumerate().find(|(_, (_, call))| !call.name.is_empty())?;
    Some(OpenCall { is_nested: depth > 0, ..call })
}

/// A script's own function hides the built-ins of its name.
pub(super) fn overloads(name: &str, table: &Table, definitions: &[Definition]) -> Vec<Overload> {
    for definition in definitions.iter().filter(|definition| definition.name == name) {
        if let DefinitionKind::Function(params) = &definition.kind {
            let params = params.iter().map(|(name, default)| (name.clone(), default.clone(), Vec::new()));
            return vec![Overload { params: params.collect() }];
        }
    }
    let callable = table.named(name).filter(|builtin| builtin.signature.contains('('));
    let signature = |builtin: &Builtin| {
        let params = builtin.params.iter().map(|param| {
            let words = if let Accepts::Words(words) = &param.accepts { words.clone() } else { Vec::new() };
            (param.name.to_owned(), param.default.map(String::from), words)
        });
        Overload { params: params.collect() }
    };
    callable.map(signature).collect()
}

impl Overload {
    /// The index of the parameter that the argument being typed is for.
    pub fn current(&self, call: &OpenCall) -> Option<usize> {
        match call.argument {
            Some(argument) => self.params.iter().position(|(name, ..)| name == argument),
            None => (call.named.is_empty() && call.position < self.params.len()).then_some(call.position),
        }
    }
}

/// The call that is open at the end of `code`, and those ways to make it that have room for the argument being typed.
pub(crate) fn call_at_end<'a>(
    code: &'a str,
    table: &Table,
    definitions: &[Definition],
) -> Option<(OpenCall<'a>, Vec<Overload>)> {
    let call = open_call(code, &significant_tokens(code))?;
    let mut overloads = overloads(call.name, table, definitions);
    if overloads.iter().any(|it| it.current(&call).is_some()) {
        overloads.retain(|it| it.current(&call).is_some());
    }
    Some((call, overloads))
}
