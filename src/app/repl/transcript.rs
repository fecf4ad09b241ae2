//! Edits the one script that all entries so far make up. It is kept as text, so comments and layout survive.

use std::ops::Range;

use crate::base::{FileId, Span};
use crate::compiler::syntax::ast::{ExprKind, Stmt, StmtKind};
use crate::compiler::syntax::{format, parse};
use crate::runtime::script::Script;

/// What a statement defines. A later statement with the same subject replaces it.
#[derive(PartialEq, Eq)]
pub(super) enum Subject<'a> {
    Value(&'a str),
    Function(&'a str),
    /// A test or a `use`: its kind and its title.
    Titled(&'a str, &'a str),
    Settings,
}

pub(super) fn subject(statement: &Stmt) -> Option<Subject<'_>> {
    match &statement.kind {
        StmtKind::Assign { target, op: None, .. } => match &target.kind {
            ExprKind::Name(name) => Some(Subject::Value(name)),
            _ => None,
        },
        StmtKind::Bind(bind) => Some(Subject::Value(&bind.name.text)),
        StmtKind::Define(define) => Some(Subject::Function(&define.name.text)),
        StmtKind::Declare(declare) => match (&declare.name, &declare.title) {
            (Some(name), _) if declare.kind.text != "use" => Some(Subject::Value(&name.text)),
            (Some(title), _) | (_, Some(title)) => Some(Subject::Titled(&declare.kind.text, &title.text)),
            (None, None) => None,
        },
        StmtKind::Expr(call) => matches!(&call.kind, ExprKind::Call { name, .. } if name.text == "scene")
            .then_some(Subject::Settings),
        _ => None,
    }
}

pub(super) fn bytes(span: Span) -> Range<usize> {
    span.start as usize..span.end as usize
}

fn statements(text: &str) -> Vec<Stmt> {
    parse(FileId::default(), text).0.statements
}

/// Makes replacements that do not overlap.
pub(super) fn edited(text: &str, mut edits: Vec<(Range<usize>, String)>) -> String {
    edits.sort_by_key(|(range, _)| std::cmp::Reverse(range.start));
    let mut text = text.to_owned();
    edits.into_iter().for_each(|(range, replacement)| text.replace_range(range, &replacement));
    text
}

/// `script` with the statements of `entry` that are `kept`. A redefinition takes the place of the first
/// definition, where it has the same pen; the rest go at the end.
pub(super) fn extended(script: &str, entry: &str, kept: impl Fn(Span) -> bool) -> String {
    let mut earlier = statements(script);
    let (mut replaced, mut removed) = (Vec::new(), Vec::new());
    let mut adds_any = false;
    for statement in statements(entry) {
        let new_subject = subject(&statement).filter(|_| kept(statement.span));
        let mut texts = std::iter::once(entry[bytes(statement.span)].to_owned());
        let count = replaced.len();
        let same = earlier.extract_if(.., |old| new_subject.is_some() && subject(old) == new_subject);
        replaced.extend(same.map(|old| (bytes(old.span), texts.next().unwrap_or_default())));
        if replaced.len() > count || !kept(statement.span) {
            let Range { start, end } = bytes(statement.span);
            let has_line_to_itself =
                entry[..start].rsplit('\n').next() == Some("") && entry[end..].starts_with('\n');
            removed.push((start..end + usize::from(has_line_to_itself), String::new()));
        } else {
            adds_any = true;
        }
    }
    let mut script = edited(script, replaced);
    if adds_any {
        let rest = edited(entry, removed);
        script += if script.is_empty() || script.ends_with('\n') { "" } else { "\n" };
        script += &format(FileId::default(), &rest).unwrap_or(rest);
    }
    script
}

/// Whether a `param` of this name is in the text itself.
pub(super) fn binds(script: &str, name: &str) -> bool {
    statements(script).iter().any(|it| matches!(&it.kind, StmtKind::Bind(bind) if bind.name.text == name))
}

/// Writes the values given with `--set` into their params, so that they can be redefined and are saved.
pub(super) fn with_params(script: &str, params: &[(String, String)]) -> String {
    let edit = |statement: &Stmt| {
        let StmtKind::Bind(bind) = &statement.kind else { return None };
        let (_, value) = params.iter().rfind(|(name, _)| *name == bind.name.text)?;
        let unquoted = value.strip_prefix('"').and_then(|value| value.strip_suffix('"')).unwrap_or(value);
        let is_string = matches!(bind.value.kind, ExprKind::Text(_));
        Some((bytes(bind.value.span), if is_string { quoted(unquoted) } else { value.clone() }))
    };
    edited(script, statements(script).iter().filter_map(edit).collect())
}

/// A bare number from `--set` or a slider has the unit of the param's own value.
pub(super) fn with_unit(script: &Script, name: &str, value: &str) -> String {
    let is_time = script.parts().params.iter().any(|param| param.name == name && param.is_in_seconds());
    if is_time && value.parse::<f64>().is_ok() { format!("{value}s") } else { value.to_owned() }
}

/// As a script would write this string.
pub(super) fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', "\\\\").replace('"', "\\\"").replace('{', "\\{").replace('\n', "\\n");
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redefinition_stays_in_its_place_and_keeps_the_comments_around_it() {
        let script = "// how far\na = 1 // metres\ndefine a() = 2\nnode n { }\ncube()";
        let expected =
            "// how far\nparam a = 5 // metres\ndefine a() = 2\nnode n { cone() }\ncube()\nsphere()\n";
        assert_eq!(extended(script, "node n { cone() }; sphere()\nparam a = 5\n", |_| true), expected);
    }

    #[test]
    fn set_values_are_written_in() {
        let params = [("n", "2 * 3"), ("name", "a \"b\"")].map(|(name, value)| (name.into(), value.into()));
        let script = with_params("param n = 1 in 0..9\nparam name = \"x\"", &params);
        assert_eq!(script, "param n = 2 * 3 in 0..9\nparam name = \"a \\\"b\\\"\"");
    }
}
