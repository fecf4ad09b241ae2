//! What can be wrong in a formula, in our words and with its place.

use std::ops::Range;

use ratex_parser::environments::ENVIRONMENTS;
use ratex_parser::functions::FUNCTIONS;
use ratex_parser::{ParseError, Parser};

use super::script::{FLAG, Script};
use super::tokens::Token;
use super::{MOST_CHARACTERS, MOST_EMS};
use crate::base::{Flaw, nearest, suggest};
use crate::geometry::color::Color;

/// How deep RaTeX lets groups nest, and how many macros it expands.
const MOST_DEPTH: usize = 32;
const MOST_EXPANSIONS: usize = 1000;

pub(super) fn too_long(range: Range<usize>) -> Flaw {
    let message = format!("a formula cannot be longer than {MOST_CHARACTERS} characters");
    Flaw::new(range, message, "split it into several")
}

pub(super) fn too_large(range: Range<usize>) -> Flaw {
    let message = format!("the lengths in a formula cannot add up to more than {MOST_EMS} em");
    Flaw::new(range, message, "use a smaller length; `size` makes all of it larger")
}

pub(super) fn too_intricate(source: &str) -> Flaw {
    Flaw::new(0..source.len(), "this formula has too many pieces", "split it into several")
}

pub(super) fn bare_dollar(tokens: &[Token]) -> Flaw {
    let dollar = tokens.iter().find(|token| matches!(token.text, "$" | r"\("));
    let hint = r"for words with mathematics between `$` signs, use `sentence`; a dollar sign is `\$`";
    Flaw::new(dollar.map_or(0..0, |it| it.range.clone()), "a formula is mathematics already", hint)
}

pub(super) fn no_value(number: usize, range: Range<usize>) -> Flaw {
    let hint =
        r"`#1` stands for the first in `values: [a, b]`, and `#2` for the second; the sign itself is `\#`";
    Flaw::new(range, format!("there is no value for `#{number}`"), hint)
}

pub(super) fn unusable(token: &Token) -> Flaw {
    Flaw::new(token.range.clone(), "this character cannot be in a formula", "delete it")
}

pub(super) fn unopened(brace: &Token) -> Flaw {
    Flaw::new(brace.range.clone(), "this `}` closes nothing", r"remove it, or write `\}` to show one")
}

pub(super) fn unclosed(opener: &Token) -> Flaw {
    let hint = if opener.text == "{" { r"add a `}`, or write `\{` to show one" } else { "add a `]`" };
    Flaw::new(opener.range.clone(), format!("this `{}` is never closed", opener.text), hint)
}

pub(super) fn optional_argument(command: &Token) -> Flaw {
    let message = "a macro cannot have an optional argument";
    Flaw::new(command.range.clone(), message, "remove the second `[ ]`, and always give the argument")
}

pub(super) fn no_environment(name: &str, range: Range<usize>) -> Flaw {
    let mut names: Vec<&str> = ENVIRONMENTS.keys().copied().filter(|name| !name.ends_with('*')).collect();
    names.sort_unstable();
    let hint = suggest(name, names, "the environments are").unwrap_or_default();
    Flaw::new(range, format!("there is no environment `{name}`"), hint)
}

pub(super) fn no_color(name: &str, range: Range<usize>) -> Flaw {
    let hint = match nearest(name, Color::names()) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "write a name such as `tomato`, or `#ff8800`".to_owned(),
    };
    Flaw::new(range, format!("`{name}` is not a colour"), hint)
}

pub(super) fn no_bracket(range: Range<usize>) -> Flaw {
    let hint = r"write one such as `(`, `[`, `\{`, `|` or `\langle`, or `.` for none";
    Flaw::new(range, "a bracket that can grow must come here", hint)
}

pub(super) fn unsupported(range: Range<usize>) -> Flaw {
    Flaw::new(range, "a formula cannot hold this", "draw the picture beside the formula")
}

/// Between double quotes, `\nu` is a line break and a `u`.
pub(super) fn lost_backslash(source: &str) -> Option<Flaw> {
    let parser = Parser::new("");
    source.match_indices('\n').find_map(|(at, _)| {
        let end = at + 1 + source[at + 1..].bytes().take_while(u8::is_ascii_alphabetic).count();
        let command = format!(r"\n{}", &source[at + 1..end]);
        parser.gullet.is_defined(&command).then(|| {
            let message = format!(r"between double quotes, the `\n` of `{command}` is a line break");
            Flaw::new(
                at..end,
                message,
                format!("write LaTeX between backticks, which keep every character: `{command}`"),
            )
        })
    })
}

fn unknown_command(name: &str, script: &Script, parser: &Parser) -> String {
    let is_known = |name: &str| parser.gullet.is_defined(name);
    // Macros cannot be listed, so the spellings that are one slip away are tried.
    let mut slips = Vec::new();
    for at in (1..=name.len()).filter(|_| name.is_ascii() && name.len() < 30) {
        let (before, after) = name.split_at(at);
        let rest = after.get(1..).unwrap_or_default();
        slips.push(format!("{before}{rest}"));
        slips.extend(rest.get(..1).map(|next| format!("{before}{next}{}{}", &after[..1], &rest[1..])));
        for letter in ('a'..='z').chain('A'..='Z') {
            slips.extend([format!("{before}{letter}{after}"), format!("{before}{letter}{rest}")]);
        }
    }
    let symbols = ('¡'..'⯿').filter_map(|it| {
        Some(ratex_font::symbols::get_symbol_by_codepoint(it, ratex_font::Mode::Math)?.name)
    });
    let own = script.entries.iter().filter(|entry| entry.is_defining).map(|entry| entry.token.text);
    let listed = symbols.chain(FUNCTIONS.keys().copied()).chain(own).filter(|name| name.starts_with('\\'));
    let known = listed.chain(slips.iter().map(String::as_str).filter(|slip| is_known(slip)));
    // `\pir` is more likely two things than one.
    let split = (3..name.len()).rev().find(|&at| name.is_ascii() && is_known(&name[..at]));
    let split = split.map(|at| format!("{} {}", &name[..at], &name[at..]));
    match (nearest(name, known), split) {
        (Some(near), Some(split)) => format!("did you mean `{near}`, or `{split}`?"),
        (Some(near), None) => format!("did you mean `{near}`?"),
        (None, Some(split)) => format!("did you mean `{split}`?"),
        (None, None) => format!(
            r"there are no packages; define it with `\def{name}{{...}}`, or write `\operatorname{{{}}}` for a name",
            &name[1..]
        ),
    }
}

/// RaTeX's error, from the parser that has just given it.
pub(super) fn translated(error: &ParseError, script: &Script, parser: &mut Parser) -> Flaw {
    let placed = error.loc.as_ref().and_then(|place| script.index(place));
    // What it has not read yet shows how far it came.
    let unread =
        std::iter::repeat_with(|| parser.gullet.pop_token()).take(script.entries.len() + MOST_EXPANSIONS);
    let next = unread.filter(|token| !token.is_eof()).find_map(|token| script.index(&token.loc));
    let is_written = |at: &usize| !script.range(*at).is_empty() && !matches!(script.text(*at), " " | FLAG);
    let before = |end: usize| (0..end).rev().filter(is_written);
    let reached = next.unwrap_or(script.entries.len());
    let last = |test: &dyn Fn(&str) -> bool| before(reached).find(|at| test(script.text(*at)));
    let at = placed.or(before(reached).next());
    let text = at.map_or("", |at| script.text(at));
    let command = || last(&|text| text.starts_with('\\') && text != r"\end" || matches!(text, "^" | "_"));
    let lone = |opener: &str, closer: &str| {
        let is_closed = |at: usize| script.partner(at, opener, closer).is_some_and(|end| is_written(&end));
        before(script.entries.len()).find(|&at| script.text(at) == opener && !is_closed(at))
    };
    let unknown = error.message.strip_prefix("Undefined control sequence: ");
    let says = |words: &str| error.message.contains(words);
    let (at, message, hint): (_, String, String) = match () {
        _ if let Some(name) = unknown.filter(|name| ratex_font::get_text_symbol(name).is_some()) => (
            at,
            format!("`{name}` belongs in text, and this is mathematics"),
            format!(r"write `\text{{{name}}}`"),
        ),
        _ if let Some(name) = unknown.filter(|name| ratex_font::get_math_symbol(name).is_none()) => {
            let at = last(&|text| text == name).filter(|_| text != name).or(at);
            let hint = match name {
                "\\" => r"a line ends with `\\`, and a backslash is `\backslash`".to_owned(),
                _ => unknown_command(name, script, parser),
            };
            (at, format!("there is no command `{name}`"), hint)
        }
        _ if says("Recursion limit") => (
            at,
            format!("a formula cannot be nested more than {MOST_DEPTH} deep"),
            "set the inner part as a formula of its own".into(),
        ),
        _ if says("limit exceeded") && !says("xpansion") => return too_intricate(script.source),
        _ if says("xpansion") => (
            command(),
            format!("this formula's macros grow too large, or expand more than {MOST_EXPANSIONS} times"),
            "look for a macro that uses itself, or split the formula into several".into(),
        ),
        _ if says("Double s") => (
            at,
            format!("this is a second {}", if says("super") { "superscript" } else { "subscript" }),
            "braces say which is meant: `x^{a^b}`, or `{x^a}^b`".into(),
        ),
        _ if says("Expected group")
            || says("Unexpected end of input")
            || says("Extra }")
            || says("Expected argument") =>
        {
            let at = placed.filter(|_| matches!(text, "^" | "_")).or_else(command);
            let message = format!("`{}` needs more after it", at.map_or("this", |at| script.text(at)));
            (at, message, r"give each argument in braces, as in `\frac{a}{b}` and `x^{2}`".into())
        }
        _ if says("with no arguments") => {
            (at, format!("`{text}` needs braces round it here"), format!("write `{{{text} ...}}`"))
        }
        _ if says(r"Expected '\right'") => (
            lone(r"\left", r"\right").or_else(|| last(&|text| text == r"\left")),
            r"this `\left` has no `\right` in its group or its cell".into(),
            r"add one; `\right.` shows nothing".into(),
        ),
        _ if says("elimiter") => return no_bracket(at.map_or(0..0, |at| script.range(at))),
        _ if let Some(begin) = lone(r"\begin", r"\end").filter(|_| says(r"\end") || says("Mismatch")) => {
            (Some(begin), "this environment never ends".into(), r"add an `\end` with the same name".into())
        }
        _ if says("Mismatch:") => (
            last(&|text| text == r"\end"),
            "this ends another environment than the one that is open".into(),
            r"give `\begin` and `\end` the same name".into(),
        ),
        _ if says("Expected '$'") || says(r"Expected '\)'") => (
            last(&|text| matches!(text, "$" | r"\(")),
            "this mathematics never ends".into(),
            r"close it with `$`; a dollar sign is `\$`".into(),
        ),
        _ if unknown.is_some() || says("in text mode") || says("Expected") && matches!(text, "^" | "_") => (
            at,
            format!("`{text}` belongs in mathematics, and this is text"),
            "put the mathematics between `$` signs".into(),
        ),
        _ if says("Expected") && placed.is_some() => {
            let hint = match text {
                r"\right" => {
                    r"it needs a `\left` in the same group or cell; `\left.` shows nothing".to_owned()
                }
                r"\end" => r"it needs a `\begin` before it".to_owned(),
                "&" => {
                    r"it splits a line into columns, outside all braces; the sign itself is `\&`".to_owned()
                }
                "#" | "$" => format!(r"the sign itself is `\{text}`"),
                _ => "remove it".to_owned(),
            };
            (at, format!("`{text}` cannot be here"), hint)
        }
        _ if says(r"\verb assertion") => {
            (at, r"this `\verb` never ends".into(), r"write `\verb|text|`".into())
        }
        _ if says("only one infix") => (
            last(&|text| FUNCTIONS.get(text).is_some_and(|function| function.infix)),
            "this is a second fraction in one group".into(),
            "put braces round one of them".into(),
        ),
        _ if says("column alignment") => (
            last(&|text| text == r"\begin"),
            "this table's columns are not all `l`, `c` or `r`".into(),
            r"list them first, with `|` for a rule: `\begin{array}{l|cr}`".into(),
        ),
        _ if says("Invalid color") => (
            command(),
            "this is given no colour".into(),
            "write a name such as `tomato`, or `#ff8800`".into(),
        ),
        _ if says("Invalid size") || says("Invalid unit") => (
            command(),
            "this is given no length".into(),
            "write a number and a unit, such as `0.5em` or `3pt`".into(),
        ),
        _ => {
            let mut message = error.message.replace(FLAG, "").replace('\'', "`");
            message.get_mut(..1).into_iter().for_each(str::make_ascii_lowercase);
            (at, message, "check the formula up to here; it may hold what KaTeX knows of LaTeX".into())
        }
    };
    Flaw::new(at.map_or(0..script.source.len(), |at| script.range(at)), message, hint)
}
