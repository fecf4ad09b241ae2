//! What texts mean, and what is left of those with errors.

use std::f64::consts::PI;

use super::meaning;
use crate::base::FileId;
use crate::compiler::syntax::ast::*;
use crate::compiler::syntax::{parse, parse_expression};

#[track_caller]
fn expression(text: &str) -> Expr {
    let (value, diagnostics) = parse_expression(FileId(0), text);
    assert_eq!(diagnostics, [], "{text}");
    value
}

/// Writes an expression with brackets around every operation.
fn grouped(value: &Expr, text: &str) -> String {
    let inner = |value: &Expr| grouped(value, text);
    match &value.kind {
        ExprKind::Binary(op, left, right) => format!("({} {} {})", inner(left), op.symbol(), inner(right)),
        ExprKind::Unary(UnaryOp::Negate, value) => format!("(-{})", inner(value)),
        ExprKind::Unary(UnaryOp::Not, value) => format!("(not {})", inner(value)),
        ExprKind::Near { left, right, within: Some(within) } => {
            format!("({} ~= {} within {})", inner(left), inner(right), inner(within))
        }
        _ => text[value.span.start as usize..value.span.end as usize].to_owned(),
    }
}

fn error_places(text: &str) -> Vec<&str> {
    let (_, diagnostics) = parse(FileId(0), text);
    let spans = diagnostics.iter().filter_map(|diagnostic| Some(diagnostic.labels.first()?.span));
    spans.map(|span| &text[span.start as usize..span.end as usize]).collect()
}

#[test]
fn operators_bind_as_the_manual_says() {
    for (text, expected) in [
        ("a or b and not c == d", "(a or (b and (not (c == d))))"),
        ("a < b..c + d * e", "(a < (b .. (c + (d * e))))"),
        ("a - b - c / d % e", "((a - b) - ((c / d) % e))"),
        ("-2^2", "(-(2 ^ 2))"),
        ("2^-1 * 3", "((2 ^ (-1)) * 3)"),
        ("2^3^2", "(2 ^ (3 ^ 2))"),
        ("-a.b[0]^f(1)", "(-(a.b[0] ^ f(1)))"),
        ("a ~= b within c + 1 and d", "((a ~= b within (c + 1)) and d)"),
        ("0..5", "(0 .. 5)"),
        ("0.5.. .75", "(0.5 .. .75)"),
        ("1--1", "(1 - (-1))"),
        ("if a { 1 } else { 2 } + 3", "(if a { 1 } else { 2 } + 3)"),
    ] {
        assert_eq!(grouped(&expression(text), text), expected);
    }
}

#[test]
fn literals_have_their_values() {
    for (text, value, unit) in [
        (".5", 0.5, Suffix::None),
        ("1e-3", 0.001, Suffix::None),
        ("1_000", 1000.0, Suffix::None),
        ("180deg", PI, Suffix::Degrees),
        ("1e1s", 10.0, Suffix::Seconds),
        ("250ms", 0.25, Suffix::Seconds),
    ] {
        assert_eq!(expression(text).kind, ExprKind::Number(value, unit));
    }
    assert_eq!(expression("#f30").kind, ExprKind::Color([1.0, 0.2, 0.0, 1.0]));
    assert_eq!(expression("#FF330066").kind, ExprKind::Color([1.0, 0.2, 0.0, 0.4]));
    for name in ["θ1", "inθ", "größe", "_x", "define_it"] {
        assert_eq!(expression(name).kind, ExprKind::Name(name.to_owned()));
    }
}

#[test]
fn strings_nest_and_escape() {
    let value = expression(r#""\{\"\\\n} // {if a { "x{1}" } else { "}" }}!""#);
    let ExprKind::Text(parts) = &value.kind else { panic!("{value:?}") };
    let [TextPart::Literal(start), TextPart::Value(choice), TextPart::Literal(end)] = &parts[..] else {
        panic!("{parts:?}")
    };
    assert_eq!((start.as_str(), end.as_str()), ("{\"\\\n} // ", "!"));
    assert!(matches!(choice.kind, ExprKind::If { .. }));
}

#[test]
fn lines_go_on_only_where_the_manual_says() {
    for (split, joined) in [
        ("a = \n 1 + // why\n\n 2", "a = 1 + 2"),
        ("f(\n1\n- 2,\n[3,\n],\n)", "f(1 - 2, [3])"),
        ("if a { b }\n// or\nelse { c }", "if a { b } else { c }"),
        ("keyframes {\n0:\n1,\n2: 3 via\ne\n}", "keyframes { 0: 1, 2: 3 via e }"),
        ("param a = 1 in\n0..2", "param a = 1 in 0..2"),
        ("f(if a {\nb\nc\n})", "f(if a { b; c })"),
        ("a\n(b)\n[c]", "a; (b); [c]"),
        ("a /* one\ntwo */ b", "a; b"),
        ("\u{feff}a\u{a0}=\t1\r\nb", "a = 1; b"),
    ] {
        assert_eq!(meaning(split), meaning(joined));
    }
}

#[test]
fn reserved_words_are_names_after_a_dot_and_as_arguments() {
    let renamed = meaning("f(a: 1, b: c.a)\nd.b\ne").replace("\"a\"", "\"for\"").replace("\"b\"", "\"in\"");
    assert_eq!(meaning("f(for: 1, in: c.for)\nd.in\ne"), renamed);
}

#[test]
fn declarations_have_every_shape() {
    let text =
        "node a(x: 1) { }\njoint b(1)\nuse \"f\"\ntest \"t\" (frame: 1) { }\nrules { }\nshot(0, 1) { }";
    let (tree, diagnostics) = parse(FileId(0), text);
    assert_eq!(diagnostics, []);
    let shape = |statement: &Stmt| match &statement.kind {
        StmtKind::Declare(it) => (it.name.is_some(), it.title.is_some(), it.args.len(), it.body.is_some()),
        other => panic!("{other:?}"),
    };
    let expected = [
        (true, false, 1, true),
        (true, false, 1, false),
        (false, true, 0, false),
        (false, true, 1, true),
        (false, false, 0, true),
        (false, false, 2, true),
    ];
    assert_eq!(tree.statements.iter().map(shape).collect::<Vec<_>>(), expected);
}

#[test]
fn a_broken_statement_keeps_its_name_and_its_neighbours() {
    let text = "a = 1\nb = 2 * / 3\nnode c(1 2) {\n  d = ,\n}\ne = 5";
    assert_eq!(error_places(text), ["/", "1 2", ","]);
    let (tree, _) = parse(FileId(0), text);
    let defined = tree.statements.iter().map(|statement| match &statement.kind {
        StmtKind::Error { defines } => defines.as_ref().unwrap().text.as_str(),
        _ => "sound",
    });
    assert_eq!(defined.collect::<Vec<_>>(), ["sound", "b", "c", "sound"]);
}

#[test]
fn long_chains_need_little_stack() {
    let work = || {
        for (start, link, end) in [
            ("x = 1", " + 1", ""),
            ("x = 1", "^1", ""),
            ("x = a", ".b[0]", ""),
            ("x = 1", " + 1", " +* 2"),
            ("if a { }", "\nelse if a { }", ""),
            ("x = keyframes {", "\n0: 1", "}"),
        ] {
            let (tree, diagnostics) = parse(FileId(0), &format!("{start}{}{end}", link.repeat(20_000)));
            assert_eq!(tree.clone().statements.len(), 1);
            assert_eq!(diagnostics.len(), usize::from(end.contains('*')));
        }
    };
    std::thread::Builder::new().stack_size(256 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn nesting_stops_at_256() {
    for (open, close) in [("(", ")"), ("[", "]"), ("rules { ", "}"), ("not ", "")] {
        let nested = |depth: usize| format!("{}x{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(error_places(&nested(256)), [""; 0]);
        assert_eq!(error_places(&nested(257)).len(), 1);
        assert_eq!(error_places(&nested(20_000)).len(), 1);
    }
}

#[test]
fn a_text_that_is_no_script_gets_a_bounded_report() {
    for line in ["@\n", "a b c d\n", "(\n", ")", "\"\n"] {
        let (_, diagnostics) = parse(FileId(0), &line.repeat(2_000));
        assert!((1..=51).contains(&diagnostics.len()), "{line}");
    }
}
