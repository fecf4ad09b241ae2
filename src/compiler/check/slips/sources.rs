//! Mistakes inside strings that a built-in reads as a language of their own, such as a formula's.

use std::collections::{BTreeSet, HashSet};

use super::origins::{Holder, Origin, Origins};
use crate::base::{Diagnostic, PRELUDE, Span};
use crate::compiler::check::Checker;
use crate::compiler::check::tree::{CodeId, Expr, Kind};
use crate::compiler::syntax::place_in_string;
use crate::ir::{Check, Core, Sublanguage, Type};

pub(super) fn slips(checker: &Checker, bodies: &BTreeSet<CodeId>) -> Vec<Diagnostic> {
    let (mut read, mut changed, mut parameters) = (Vec::new(), HashSet::new(), HashSet::new());
    for body in bodies {
        parameters.extend(checker.entries[body.0].body.params.iter().map(|(param, _)| Holder::Local(*param)));
        checker.entries[body.0].body.value.walk(&mut |expr| match &expr.kind {
            Kind::Native(native, args) => {
                read.extend(checker.table.signature(*native).sublanguage.map(|it| (it, args)))
            }
            Kind::Assign(local, ..) | Kind::Append(local, ..) => _ = changed.insert(Holder::Local(*local)),
            _ => {}
        });
    }
    if read.is_empty() {
        return Vec::new();
    }
    let (origins, mut found, mut reported) = (Origins::of(checker, bodies), Vec::new(), HashSet::new());
    for (Sublanguage { argument, check }, args) in read {
        // With each: whether it is sure to get there, as an item of a list or an argument of a function is not.
        let (mut waiting, mut seen) = (vec![(&args[argument], true)], changed.clone());
        while let Some((expr, is_sure)) = waiting.pop() {
            match origins.origin(expr) {
                Origin::Held(holder) if seen.insert(holder) => {
                    let is_sure =
                        is_sure && !parameters.contains(&holder) && !matches!(holder, Holder::Field(..));
                    waiting.extend(origins.given(holder).iter().map(|given| (*given, is_sure)));
                }
                Origin::Among(all) => {
                    let is_sure = is_sure && (all.len() == 1 || matches!(expr.kind, Kind::If { .. }));
                    waiting.extend(all.into_iter().map(|one| (one, is_sure)));
                }
                Origin::Itself if expr.span.file != PRELUDE && expr.ty == Type::Text => {
                    let slip = mistake(checker, expr, check, is_sure).or_else(|| lost_braces(checker, expr));
                    found.extend(slip.filter(|slip| reported.insert(slip.labels[0].span)));
                }
                _ => {}
            }
        }
    }
    found
}

fn mistake(checker: &Checker, string: &Expr, check: Check, is_sure: bool) -> Option<Diagnostic> {
    let (Kind::Literal(value), Span { file, start, .. }) = (&string.kind, string.span) else { return None };
    let (value, written) = (value.refs[0].text(), checker.sources.text(string.span));
    let flaw = check(value, written.starts_with('"'))?;
    let place = place_in_string(written, value, flaw.range)?;
    let span = Span::new(file, start as usize + place.start, start as usize + place.end);
    let slip = if is_sure { Diagnostic::error(flaw.message) } else { Diagnostic::warning(flaw.message) };
    Some(slip.at(span).hint(flaw.hint))
}

/// `"x^{10}"` is the string `x^10`.
fn lost_braces(checker: &Checker, string: &Expr) -> Option<Diagnostic> {
    let Kind::Native(native, pieces) = &string.kind else { return None };
    let is_lost = |[before, piece]: &&[Expr; 2]| match (&before.kind, &piece.kind) {
        (_, Kind::Literal(_)) => {
            matches!(piece.ty, Type::Number(_)) && checker.sources.text(piece.span).len() > 1
        }
        (Kind::Literal(text), _) => before.ty == Type::Text && text.refs[0].text().ends_with(['^', '_']),
        _ => false,
    };
    let [_, number] =
        pieces.array_windows().filter(|_| *native == checker.table.core(Core::JoinText).id).find(is_lost)?;
    let warning =
        Diagnostic::warning("between double quotes, the braces round this number are lost").at(number.span);
    Some(warning.hint("write LaTeX between backticks, which keep every character: `x^{10}`; for a value, `x^#1` and `values: [n]`"))
}
