//! What could come next in code that is being typed: completions, and the signature of the open call.

use crate::base::diagnostic::Style;
use crate::compiler::check::DefinitionKind;
use crate::compiler::syntax::token::{Kind, RESERVED_WORDS, Token};
use crate::compiler::syntax::tokens;
use crate::exec::native::Accepts;
use crate::geometry::color::Color;
use crate::library::TABLE;
use crate::runtime::script::Script;

const MOST_SIGNATURES: usize = 3;

/// The innermost call that is open at the end of some code.
#[derive(Default)]
struct Call<'a> {
    name: &'a str,
    /// How many arguments come before the one being typed.
    position: usize,
    /// The name of the argument being typed.
    argument: Option<&'a str>,
    named: Vec<&'a str>,
    /// The cursor is inside a vector or a list within the argument.
    is_nested: bool,
}

/// One way to call a function.
struct Signature {
    /// Each parameter's name and default, and the words that it takes.
    params: Vec<(String, Option<String>, Vec<&'static str>)>,
}

fn significant_tokens(code: &str) -> Vec<Token> {
    let mut tokens = tokens(code);
    tokens.retain(|token| token.kind != Kind::Comment);
    tokens
}

fn open_call<'a>(code: &'a str, tokens: &[Token]) -> Option<Call<'a>> {
    let mut open: Vec<(Kind, Call)> = Vec::new();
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
                open.push((token.kind, Call { name: name.unwrap_or_default(), ..Call::default() }));
            }
            (kind, _) if kind.opens() => open.push((kind, Call::default())),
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
    Some(Call { is_nested: depth > 0, ..call })
}

/// A script's own function hides the built-ins of its name.
fn signatures(name: &str, script: &Script) -> Vec<Signature> {
    for definition in script.parts().definitions.iter().filter(|definition| definition.name == name) {
        if let DefinitionKind::Function(params) = &definition.kind {
            let params = params.iter().map(|(name, default)| (name.clone(), default.clone(), Vec::new()));
            return vec![Signature { params: params.collect() }];
        }
    }
    let callable = TABLE.named(name).filter(|builtin| builtin.signature.contains('('));
    let signature = |builtin: &crate::compiler::check::table::Builtin| {
        let params = builtin.params.iter().map(|param| {
            let words = if let Accepts::Words(words) = &param.accepts { words.clone() } else { Vec::new() };
            (param.name.to_owned(), param.default.map(String::from), words)
        });
        Signature { params: params.collect() }
    };
    callable.map(signature).collect()
}

pub(super) fn parameter(name: &str, default: Option<&str>) -> String {
    default.map_or(name.to_owned(), |default| format!("{name} = {default}"))
}

impl Signature {
    /// The index of the parameter that the argument being typed is for.
    fn current(&self, call: &Call) -> Option<usize> {
        match call.argument {
            Some(argument) => self.params.iter().position(|(name, ..)| name == argument),
            None => (call.named.is_empty() && call.position < self.params.len()).then_some(call.position),
        }
    }

    /// On one line. If it is too long, the parameters around the current one are kept.
    fn shown(&self, call: &Call, style: Style) -> String {
        let params: Vec<String> =
            self.params.iter().map(|(name, default, _)| parameter(name, default.as_deref())).collect();
        let current = self.current(call);
        let (mut first, mut end) = (0, params.len());
        let room = style.width.saturating_sub(call.name.len() + 12);
        while end - first > 1 && params[first..end].iter().map(|param| param.len() + 2).sum::<usize>() > room
        {
            if end - 1 > current.unwrap_or(call.position) + 1 { end -= 1 } else { first += 1 }
        }
        let mut parts = Vec::from_iter((first > 0).then(|| style.paint("2", "…")));
        parts.extend(
            (first..end)
                .map(|index| style.paint(if current == Some(index) { "1" } else { "2" }, &params[index])),
        );
        parts.extend((end < params.len()).then(|| style.paint("2", "…")));
        style.paint("2", &format!("{}(", call.name))
            + &parts.join(&style.paint("2", ", "))
            + &style.paint("2", ")")
    }
}

/// A line for each way to make the call that is open at the end of `code`.
pub(super) fn signature_lines(code: &str, script: &Script, style: Style) -> Vec<String> {
    let Some(call) = open_call(code, &significant_tokens(code)) else { return Vec::new() };
    let mut signatures = signatures(call.name, script);
    if signatures.iter().any(|signature| signature.current(&call).is_some()) {
        signatures.retain(|signature| signature.current(&call).is_some());
    }
    let mut lines: Vec<String> = signatures.iter().map(|signature| signature.shown(&call, style)).collect();
    lines.dedup();
    lines.truncate(MOST_SIGNATURES);
    lines
}

/// Where the last word of `code` starts, and what could stand in its place, in order.
pub(super) fn completions(code: &str, script: &Script) -> (usize, Vec<String>) {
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

    let mut found = match (last, open_call(code, &tokens)) {
        (Some(Kind::Dot), _) => fields(code, &tokens[..tokens.len() - 1], script),
        (Some(Kind::OpenRound | Kind::Comma | Kind::Colon), Some(call)) if !call.is_nested => {
            arguments(&call, script)
        }
        _ => Vec::new(),
    };
    found.retain(|candidate| candidate.starts_with(prefix));
    // What belongs in this very place is not buried among all the names there are.
    if last != Some(Kind::Dot) && !prefix.is_empty() {
        let is_crowded = !found.is_empty();
        let names = own_names(code, &tokens, script)
            .into_iter()
            .chain(built_in_names(last).into_iter().filter(|_| !is_crowded));
        found.extend(names.filter(|name| name.starts_with(prefix)));
    }
    found.sort();
    found.dedup();
    (start, found)
}

fn arguments(call: &Call, script: &Script) -> Vec<String> {
    let mut found = Vec::new();
    for signature in signatures(call.name, script) {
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

/// The script's names, and those that the entry itself has introduced or used.
fn own_names(code: &str, tokens: &[Token], script: &Script) -> Vec<String> {
    let defined = script.parts().definitions.iter().map(|definition| match definition.kind {
        DefinitionKind::Function(_) => format!("{}(", definition.name),
        _ => definition.name.clone(),
    });
    let is_value = |pair: &&[Token]| {
        pair[0].kind == Kind::Name
            && !matches!(pair[1].kind, Kind::OpenRound | Kind::Colon | Kind::Name | Kind::OpenCurly)
    };
    defined.chain(tokens.windows(2).filter(is_value).map(|pair| pair[0].text(code).to_owned())).collect()
}

fn built_in_names(last: Option<Kind>) -> Vec<String> {
    let named = TABLE.all().iter().filter(|builtin| builtin.name.starts_with(char::is_alphabetic));
    let built_in = named.map(|builtin| {
        // After `via`, an easing is named and not called.
        let is_called =
            builtin.is_function() && !(last == Some(Kind::Via) && builtin.name.starts_with("ease"));
        format!("{}{}", builtin.name, if is_called { "(" } else { "" })
    });
    built_in.chain(RESERVED_WORDS.into_iter().chain(Color::names()).map(String::from)).collect()
}

/// The fields of the value that `tokens` end with.
fn fields(code: &str, tokens: &[Token], script: &Script) -> Vec<String> {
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
    let value = &code[first.start as usize..last.end as usize];
    let fields_of = |script: Result<Script, _>| {
        script.map_or(Vec::new(), |script| script.parts().queries[0].fields.clone())
    };
    let Some(path) = value.strip_prefix("self").filter(|_| first.kind == Kind::SelfValue) else {
        return fields_of(script.with_queries(&[value.to_owned()]));
    };
    // The actor is not finished yet, so a bare one stands in for it.
    let mut found =
        fields_of(Script::from_source("actor a").and_then(|bare| bare.with_queries(&[format!("a{path}")])));
    let states = tokens.windows(2).filter(|pair| path.is_empty() && pair[0].text(code) == "state");
    found.extend(states.map(|pair| pair[1].text(code).to_owned()));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script() -> Script {
        Script::from_source(
            "rotAngle = 1\npose = (lean: 1, lift: (0, 1, 0))\ndefine bob(height, period = 40) = 1",
        )
        .unwrap()
    }

    #[test]
    fn completes_names_fields_arguments_and_words() {
        for (code, expected) in [
            ("2 * rotA", &["rotAngle"][..]),
            ("smooths", &["smoothstep("]),
            ("define f(reach_x) = reach_", &["reach_x"]),
            ("1 + pose.l", &["lean", "lift"]),
            ("f([pose][0].lift.", &["x", "y", "z"]),
            ("actor b {\n  state mood = 1\n  rules { self.mo", &["mood"]),
            ("bob(", &["height: ", "period: "]),
            ("bob(1, ", &["period: "]),
            ("bob(period: bob(1, 2),\n", &["height: "]),
            ("node car(pi", &["pivot: "]),
            ("euler(1, order: xyz, intr", &["intrinsic: "]),
            ("to_euler(r, order: zy", &["zyx", "zyz"]),
            ("// rotA", &[]),
        ] {
            assert_eq!(completions(code, &script()).1, expected, "{code}");
        }
    }

    #[test]
    fn hints_at_the_innermost_open_call() {
        let hint = |code| signature_lines(code, &script(), Style::PLAIN);
        assert_eq!(hint("sin(bob((1, 2"), ["bob(height, period = 40)"]);
        assert_eq!(hint("bob(1)"), [""; 0]);
        assert_eq!(hint("bob(if a { b"), [""; 0]);
        let narrow = signature_lines("scene(seed: ", &script(), Style { color: false, width: 50 });
        assert!(narrow[0].contains("seed = 0") && narrow[0].chars().count() < 50, "{narrow:?}");
    }
}
