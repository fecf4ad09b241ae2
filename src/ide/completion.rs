//! What could come next.

use super::calls::{OpenCall, open_call, overloads, significant_tokens};
use super::{Document, closed};
use crate::compiler::check::table::Table;
use crate::compiler::check::{Definition, DefinitionKind};
use crate::compiler::syntax::token::{Kind, RESERVED_WORDS, Token};
use crate::compiler::syntax::tokens;
use crate::geometry::color::Color;

/// Where the word that ends at `offset` starts, and what could stand in its place, in order.
pub(crate) fn completions(document: &Document, offset: usize) -> (usize, Vec<String>) {
    let (code, table) = (&document.source.text[..offset], document.table);
    if tokens(code).last().is_some_and(|last| last.kind == Kind::Comment) {
        return (code.len(), Vec::new());
    }
    let mut tokens = significant_tokens(code);
    let is_word = |token: &mut Token| {
        token.end as usize == code.len() && (token.kind == Kind::Name || token.kind.is_reserved())
    };
    let start = tokens.pop_if(is_word).map_or(code.len(), |word| word.start as usize);
    let prefix = &code[start..];
    let last = tokens.iter().rfind(|token| token.kind != Kind::LineEnd).map(|token| token.kind);

    let definitions = if last == Some(Kind::Dot) { Vec::new() } else { document.check(None).definitions };
    let mut found = match (last, open_call(code, &tokens)) {
        (Some(Kind::Dot), _) => fields(document, &tokens[..tokens.len() - 1], offset),
        (Some(Kind::OpenRound | Kind::Comma | Kind::Colon), Some(call)) if !call.is_nested => {
            arguments(&call, table, &definitions)
        }
        _ => Vec::new(),
    };
    found.retain(|candidate| candidate.starts_with(prefix));
    // What belongs in this very place is not buried among all the names there are.
    if last != Some(Kind::Dot) && !prefix.is_empty() {
        let is_crowded = !found.is_empty();
        let names = own_names(code, &tokens, &definitions)
            .into_iter()
            .chain(built_in_names(table, last).into_iter().filter(|_| !is_crowded));
        found.extend(names.filter(|name| name.starts_with(prefix)));
    }
    found.sort();
    found.dedup();
    (start, found)
}

fn arguments(call: &OpenCall, table: &Table, definitions: &[Definition]) -> Vec<String> {
    let mut found = Vec::new();
    for signature in overloads(call.name, table, definitions) {
        let words = signature.current(call).into_iter().flat_map(|index| &signature.params[index].2);
        found.extend(words.map(|word| (*word).to_owned()));
        if call.argument.is_none() {
            let unnamed = signature.params.iter().skip(call.position - call.named.len());
            found.extend(
                unnamed
                    .filter(|(name, ..)| !call.named.contains(&&**name))
                    .map(|(name, ..)| format!("{name}: ")),
            );
        }
    }
    found
}

/// The script's names, and those that the item being typed has introduced or used.
fn own_names(code: &str, tokens: &[Token], definitions: &[Definition]) -> Vec<String> {
    let mut depth = 0;
    let ends = tokens.iter().enumerate().filter(|(_, token)| {
        depth += i32::from(token.kind.opens()) - i32::from(token.kind.closes());
        depth == 0 && token.kind == Kind::LineEnd
    });
    let tokens = &tokens[ends.last().map_or(0, |(at, _)| at)..];
    let defined = definitions.iter().map(|definition| match definition.kind {
        DefinitionKind::Function(_) => format!("{}(", definition.name),
        _ => definition.name.clone(),
    });
    let is_value = |pair: &&[Token]| {
        pair[0].kind == Kind::Name
            && !matches!(pair[1].kind, Kind::OpenRound | Kind::Colon | Kind::Name | Kind::OpenCurly)
    };
    defined.chain(tokens.windows(2).filter(is_value).map(|pair| pair[0].text(code).to_owned())).collect()
}

fn built_in_names(table: &Table, last: Option<Kind>) -> Vec<String> {
    let named = table.all().iter().filter(|builtin| builtin.name.starts_with(char::is_alphabetic));
    let built_in = named.map(|builtin| {
        // After `via`, an easing is named and not called.
        let is_called =
            builtin.is_function() && !(last == Some(Kind::Via) && builtin.name.starts_with("ease"));
        format!("{}{}", builtin.name, if is_called { "(" } else { "" })
    });
    built_in.chain(RESERVED_WORDS.into_iter().chain(Color::names()).map(String::from)).collect()
}

/// The fields of the value that `tokens` end with.
fn fields(document: &Document, tokens: &[Token], cursor: usize) -> Vec<String> {
    let mut depth = 0;
    let mut is_part = |pair: &[Token]| {
        depth += i32::from(pair[1].kind.closes()) - i32::from(pair[1].kind.opens());
        let is_joined = pair[0].kind == Kind::Dot
            || pair[1].kind == Kind::Dot
            || pair[1].kind.opens() && pair[0].kind.ends_value();
        depth > 0 || is_joined
    };
    let first = tokens.windows(2).rposition(|pair| !is_part(pair)).map_or(0, |index| index + 1);
    let (Some(first), Some(last)) = (tokens.get(first), tokens.last()) else { return Vec::new() };
    let (text, end) = (&document.source.text, last.end as usize);
    let fields_at = |text: String, end: usize| {
        Some(document.with_text(text).hover(end - 1).fields).filter(|it| !it.is_empty())
    };
    let without_dot =
        format!("{}{}", &text[..end], text[cursor..].trim_start_matches(unicode_ident::is_xid_continue));
    // An unfinished `if` or `for` is not checked, so the value is also tried on a line of its own.
    let on_its_own = format!("{}\n{}", closed(&without_dot), &text[first.start as usize..end]);
    fields_at(without_dot, end)
        .or_else(|| fields_at(on_its_own.clone(), on_its_own.len()))
        .unwrap_or_default()
}
