//! Properties of the parser and the formatter, on random scripts and on damaged ones.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::meaning;
use crate::base::{FileId, SourceFile, Sources, Style};
use crate::compiler::syntax::token::Kind;
use crate::compiler::syntax::{format, parse, tokens};

/// A grammar written apart from the parser's. A word in capitals is one of the rules, and the first
/// choice of each leads to an end. `_` is a place where the line may break.
#[rustfmt::skip]
const RULES: &[(&str, &[&str])] = &[
    ("LINES", &["", "STATEMENT", "STATEMENT END LINES", "END STATEMENT END STATEMENT END LINES"]),
    ("END", &["\n", "\n", ";", "; \n", "\n \n \n", "//c\n", "/*a\n*/"]),
    ("BLOCK", &["{ LINES }"]),
    ("STATEMENT", &[
        "push", "VALUE", "a = _ VALUE", "a . x += _ VALUE", "define f ( a , _ b = VALUE ) BLOCK", "define g ( ) = _ VALUE",
        "for i in _ VALUE BLOCK", "while VALUE BLOCK", "return VALUE", "expect SUM ~= _ SUM within _ SUM", "node n ( ARGS ) BLOCK",
        "param p = VALUE in _ SUM .. SUM", "test \"t\" ( ARGS ) BLOCK", "rules BLOCK", "shot ( ARGS ) BLOCK",
    ]),
    ("VALUE", &["SUM", "SUM", "SUM <= _ SUM", "not VALUE", "SUM .. _ SUM", "SUM or _ VALUE"]),
    ("SUM", &["ATOM", "ATOM", "ATOM - _ SUM", "ATOM * _ SUM", "ATOM ^ _ SUM", "- SUM"]),
    ("ATOM", &[
        "1", ".5", "2s", "θ", "self", "#f80", "\"a//{b}\"", "`\\a{//`", "`\n\ta\r\n\n\t\tb`", "```a`\n\tb```",
        "ATOM . in", "ATOM . y", "ATOM [ _ VALUE _ ]", "f ( ARGS )",
        "( _ SUM _ - _ SUM _ , VALUE )", "[ VALUE _ for i in SUM _ if VALUE ]", "if VALUE BLOCK _ else BLOCK",
        "keyframes ( ARGS ) { _ - 1 : _ VALUE \n 2s : VALUE via _ e , _ }",
    ]),
    ("ARGS", &["", "_ VALUE _", "VALUE , _ if : _ VALUE , _"]),
    ("_", &["", "", "", "\n", "\n \n", "//c\n"]),
];

fn expand(word: &'static str, choices: &mut impl Iterator<Item = Index>, words: &mut Vec<&'static str>) {
    match RULES.iter().find(|(name, _)| *name == word) {
        Some((_, forms)) => {
            let form = choices.next().map_or(forms[0], |choice| *choice.get(forms));
            form.split(' ').filter(|word| !word.is_empty()).for_each(|word| expand(word, choices, words));
        }
        None => words.push(word),
    }
}

fn words() -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(any::<Index>(), 0..120).prop_map(|choices| {
        let (mut choices, mut words) = (choices.into_iter().peekable(), Vec::new());
        while choices.peek().is_some() {
            ["STATEMENT", "END"].into_iter().for_each(|rule| expand(rule, &mut choices, &mut words));
        }
        words
    })
}

fn spaced(words: &[&str], gaps: &[&str]) -> String {
    words.iter().zip(gaps.iter().cycle()).flat_map(|(word, gap)| [*word, *gap]).collect()
}

fn comments(text: &str) -> Vec<&str> {
    tokens(text).iter().filter(|token| token.kind == Kind::Comment).map(|token| token.text(text)).collect()
}

fn check_formatting(text: &str) {
    let formatted = format(FileId(0), text).unwrap_or_else(|errors| panic!("{text}\n{errors:#?}"));
    assert_eq!(meaning(&formatted), meaning(text), "{text}\n{formatted}");
    assert_eq!(comments(&formatted), comments(text));
    assert_eq!(format(FileId(0), &formatted).as_ref(), Ok(&formatted), "{text}");
}

#[rustfmt::skip]
const DAMAGE: &[&str] = &[
    "", "", "", "(", ")", "[", "]", "{", "}", "\"", "\"{", "`", "'", "“", "\n", "\n  ", ":", ":\n  ", ",", ";", "=", "<", ".", "..",
    "-", "+", "%", "#", "/*", "\\", "&&", "°", "\u{7}", "1", "x", "if", "else", "elif", "for", "define", "def", "let",
    "keyframes", "via", "push", "then", "end",
];

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn formatting_is_idempotent_and_keeps_meaning_and_comments(
        words in words(),
        gaps in prop::collection::vec(select(&[" ", " ", "  ", "\t", " /*c*/ "][..]), 1..9),
    ) {
        check_formatting(&spaced(&words, &gaps));
    }

    #[test]
    fn a_damaged_script_gets_errors_that_can_be_shown(
        mut words in words(),
        damage in prop::collection::vec((any::<Index>(), 0..2usize, select(DAMAGE)), 1..4),
        gaps in prop::collection::vec(select(&[" ", " ", " ", ""][..]), 1..9),
    ) {
        for (place, removed, word) in damage {
            let place = place.index(words.len() + 1);
            words.splice(place..words.len().min(place + removed), [word]);
        }
        let text = spaced(&words, &gaps);
        let (tree, diagnostics) = parse(FileId(0), &text);
        let mut sources = Sources::default();
        sources.add(SourceFile { name: "a.anim".to_owned(), path: None, text: text.clone() });
        for diagnostic in diagnostics.iter().filter(|diagnostic| !diagnostic.labels.is_empty()) {
            prop_assert!(diagnostic.render(&sources, Style::PLAIN).contains("a.anim:"), "{text}");
        }
        if !diagnostics.iter().any(|diagnostic| diagnostic.is_error()) {
            let is_whole = !format!("{tree:?}").contains("kind: Error");
            prop_assert!(is_whole, "{text}");
            check_formatting(&text);
        }
    }
}
