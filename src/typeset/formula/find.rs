//! Finds a piece of a formula in the whole, by TeX's tokens and not by characters.

use std::ops::Range;

use ratex_parser::Parser;

use super::tokens::{
    Argument, Awaited, Token, arguments, end_of_item, has_bare_dollar, tokens, unwrapped, word,
};

/// What changes only the spacing or the size of what it stands by.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    " ", "~", "&", "$", r"\(", r"\)", r"\ ", r"\,", r"\:", r"\;", r"\!", r"\quad", r"\qquad", r"\limits", r"\displaystyle",
    r"\left", r"\middle", r"\right", r"\big", r"\Big", r"\bigg", r"\Bigg", r"\bigl", r"\Bigl", r"\biggl", r"\Biggl", r"\bigr",
    r"\Bigr", r"\biggr", r"\Biggr",
];

/// A token in one spelling for all that mean the same.
#[derive(Clone)]
struct Term {
    text: String,
    range: Range<usize>,
    /// It goes on with the number, the primes or the word of text, that the last term is in.
    is_joined: bool,
    is_text: bool,
}

/// The stretches of `whole` that spell `piece`, in order. One that cuts through a number or a word counts only if there
/// is no other.
pub(crate) fn find(whole: &str, piece: &str) -> Vec<Range<usize>> {
    let found = find_as(whole, piece, false);
    // Words with no `$` look like mathematics, in which a `%` would start a comment.
    if found.is_empty() && piece.contains('%') { find_as(whole, piece, true) } else { found }
}

fn find_as(whole: &str, piece: &str, is_prose: bool) -> Vec<Range<usize>> {
    // Its `$` signs tell a variable from a word.
    let says_mode = tokens(piece, false).iter().any(|token| token.text == "$");
    let is_alike = |(a, b): (&Term, &Term)| a.text == b.text && (a.is_text == b.is_text || !says_mode);
    let (whole, piece) = (terms(whole, is_prose), terms(piece, is_prose));
    let swapped = with_scripts_swapped(&piece);
    let matching = |may_cut: bool| {
        let (mut found, mut at) = (Vec::new(), 0);
        while let Some(here) = whole.get(at..at + piece.len()).filter(|here| !here.is_empty()) {
            let spells = |piece: &[Term]| here.iter().zip(piece).all(is_alike);
            let cuts = here[0].is_joined || whole.get(at + piece.len()).is_some_and(|next| next.is_joined);
            let is_found = (may_cut || !cuts) && (spells(&piece) || spells(&swapped));
            found.extend(is_found.then(|| here[0].range.start..here[here.len() - 1].range.end));
            at += if is_found { piece.len() } else { 1 };
        }
        found
    };
    Some(matching(false)).filter(|found| !found.is_empty()).unwrap_or_else(|| matching(true))
}

/// Every argument is in braces, and nothing else is.
fn terms(source: &str, is_prose: bool) -> Vec<Term> {
    let is_prose = is_prose || has_bare_dollar(unwrapped(&tokens(source, false)));
    let (all, parser) = (tokens(source, is_prose), Parser::new(""));
    let tokens = if is_prose { &all } else { unwrapped(&all) };
    let mut terms: Vec<Term> = Vec::new();
    let (mut awaited, mut is_text, mut at) = (Awaited::default(), is_prose, 0);
    // For each open group: what closes it, whether it is an argument, and the state outside it.
    let mut open: Vec<(&str, bool, Awaited, bool)> = Vec::new();
    while let Some(token) = tokens.get(at) {
        let term = move |text: &str| Term {
            text: text.to_owned(),
            range: token.range.clone(),
            is_joined: false,
            is_text,
        };
        at += 1;
        is_text ^= matches!(token.text, "$" | r"\(" | r"\)");
        if IGNORED.contains(&token.text) {
            continue;
        } else if matches!(token.text, r"\color" | r"\textcolor") {
            at = end_of_item(tokens, at);
            continue;
        } else if let Some((closer, is_argument, outer, was_text)) =
            open.pop_if(|group| group.0 == token.text)
        {
            terms.extend(is_argument.then(|| term(closer)));
            (awaited, is_text) = (outer, was_text);
            continue;
        }
        let argument = awaited.take(token.text);
        if argument == Some(Argument::Setting) {
            let end = end_of_item(tokens, at - 1);
            let range = token.range.start..tokens[end - 1].range.end;
            terms.push(Term { text: format!("{{{}}}", word(&tokens[at - 1..end])), range, ..term("") });
            at = end;
        } else if token.text == "{" || argument == Some(Argument::Optional) {
            terms.extend(argument.map(|_| term(token.text)));
            let closer = if token.text == "{" { "}" } else { "]" };
            open.push((closer, argument.is_some(), std::mem::take(&mut awaited), is_text));
            is_text |= argument == Some(Argument::Text);
        } else {
            let takes = arguments(token.text, &parser);
            let is_joined = argument.is_none() && joins(terms.last(), token, tokens.get(at), is_text);
            let own = Term { is_joined, ..term(&spelling(token.text)) };
            if argument.is_some() && takes.is_empty() {
                terms.extend([term("{"), own, term("}")]);
            } else {
                terms.push(own);
            }
            awaited.expect(takes);
        }
    }
    terms
}

fn joins(last: Option<&Term>, next: &Token, after: Option<&Token>, is_text: bool) -> bool {
    let Some(last) = last.filter(|last| last.range.end == next.range.start) else { return false };
    let both = |test: fn(char) -> bool| last.text.starts_with(test) && next.text.starts_with(test);
    let is_digit = |text: &str| text.starts_with(|first: char| first.is_ascii_digit());
    let is_point = is_digit(&last.text) && next.text == "." && after.is_some_and(|it| is_digit(it.text));
    let is_decimal = last.text == "." && last.is_joined && is_digit(next.text);
    is_point
        || is_decimal
        || both(|character| character.is_ascii_digit())
        || both(|character| character == '\'')
        || is_text && both(char::is_alphabetic)
}

fn spelling(token: &str) -> String {
    match token {
        r"\dfrac" | r"\tfrac" | r"\cfrac" => r"\frac".to_owned(),
        r"\ne" | "≠" => r"\neq".to_owned(),
        r"\{" | r"\lbrace" => r"\{".to_owned(),
        r"\}" | r"\rbrace" => r"\}".to_owned(),
        r"\_" => token.to_owned(),
        _ => ratex_font::get_symbol(token, ratex_font::Mode::Math)
            .filter(|symbol| symbol.group != ratex_font::symbols::Group::AccentToken)
            .and_then(|symbol| symbol.codepoint)
            .map_or(token.to_owned(), String::from),
    }
}

/// With `x_b^a` for `x^a_b`, and the other way round.
fn with_scripts_swapped(terms: &[Term]) -> Vec<Term> {
    let mut terms = terms.to_vec();
    let end_of_script = |terms: &[Term], at: usize| {
        terms.get(at).filter(|sign| matches!(&*sign.text, "^" | "_"))?;
        let mut depth = 0;
        let closes = |term: &Term| {
            depth += i32::from(term.text == "{") - i32::from(term.text == "}");
            depth == 0
        };
        Some(at + 2 + terms[at + 1..].iter().position(closes)?)
    };
    let mut at = 0;
    while at < terms.len() {
        let middle = end_of_script(&terms, at);
        match middle.and_then(|middle| Some((middle, end_of_script(&terms, middle)?))) {
            Some((middle, end)) => {
                terms[at..end].rotate_left(middle - at);
                at = end;
            }
            None => at += 1,
        }
    }
    terms
}
