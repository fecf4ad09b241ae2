//! Checks that the TextMate grammar in `editors/` has the language's words.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::compiler::syntax::token::RESERVED_WORDS;
use crate::library::LANGUAGE;

/// The alternatives that the patterns of one rule start with, as in `\b(and|or)\b`.
fn words_of(rule: &str) -> BTreeSet<String> {
    let grammar: Value =
        serde_json::from_str(include_str!("../../../editors/vscode/anim.tmLanguage.json")).unwrap();
    let patterns = grammar["repository"][rule]["patterns"].as_array().unwrap();
    let lists = patterns.iter().map(|pattern| pattern["match"].as_str().unwrap().split(['(', ')']).nth(1));
    lists.flat_map(|list| list.unwrap().split('|')).map(String::from).collect()
}

#[test]
fn it_has_the_reserved_words() {
    assert_eq!(words_of("reserved"), RESERVED_WORDS.map(String::from).into());
}

#[test]
fn it_has_the_built_in_values() {
    let values = LANGUAGE.table.all().iter().filter(|builtin| builtin.is_value());
    assert_eq!(words_of("values"), values.map(|builtin| builtin.name.to_owned()).collect());
}
