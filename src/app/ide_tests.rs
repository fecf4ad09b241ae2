//! What `ide` says of a broken script. Only `app` may name both it and the language.

use std::sync::Arc;

use crate::base::SourceFile;
use crate::ide::{Document, Hover, completions};
use crate::library::LANGUAGE;

/// It has a syntax error, a type error and an open bracket, and would never finish if it were run.
const BROKEN: &str = "\
speed = (1, 2, 3)
oops = 1 + * 2
wrong = speed + true
define spin() { while true { }; return 1 }
forever = spin()
define half(v) = v / 2
actor fish { state mood = \"calm\"; rules { print(self.mood, half(speed), forever) } }
sphere(length(speed.
";

fn document() -> Document {
    let source = SourceFile { name: "broken".into(), path: None, text: BROKEN.into() };
    Document { table: &LANGUAGE.table, assets: Arc::default(), source }
}

/// The type at the `|` of some words of the script, and the line of the definition.
fn hover(marked: &str) -> (String, usize) {
    let offset = BROKEN.find(&marked.replace('|', "")).unwrap() + marked.find('|').unwrap();
    let Hover { ty, definition, .. } = document().hover(offset);
    let line =
        definition.map_or(0, |(file, span)| 1 + file.text[..span.start as usize].matches('\n').count());
    (ty.map(|ty| ty.to_string()).unwrap_or_default(), line)
}

#[test]
fn gives_types_and_definitions_in_a_broken_script() {
    for (marked, ty, line) in [
        ("= s|peed + true", "vector", 1),
        ("s|peed = (", "vector", 1),
        ("= |v / 2", "vector", 6),
        ("h|alf(speed)", "vector", 6),
        ("self.m|ood", "string", 7),
        (", for|ever)", "number", 5),
        ("w|rong", "", 3),
        ("(1, |2", "number", 0),
    ] {
        assert_eq!(hover(marked), (ty.into(), line), "{marked}");
    }
}

#[test]
fn completes_in_a_broken_script() {
    let after = |words: &str| completions(&document(), BROKEN.find(words).unwrap() + words.len()).1;
    assert_eq!(after("length(speed."), ["x", "y", "z"]);
    assert_eq!(after("self.mo"), ["mood"]);
    assert_eq!(after(", forev"), ["forever"]);
}
