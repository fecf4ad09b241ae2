//! Reading other files. It happens while checking, since what a file holds decides its type.

use std::sync::Arc;

use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::compiler::check::Checker;
use crate::compiler::check::table::Table;
use crate::compiler::check::tree::{Expr, literal};
use crate::compiler::syntax::ast;
use crate::io::formats::kind::{KINDS, Kind};
use crate::io::formats::model::Report;
use crate::io::formats::{kind, markers, model};
use crate::library::drawing::images;

pub(crate) fn declare(table: &mut Table) {
    table.topic("Files");
    table
        .add(
            "load(path)",
            "Reads BVH, glTF, GLB or OBJ as a model, CSV as markers, PNG or JPEG as an image, or numbered files such as \
             `\"film/%04d.png\"` as an image sequence. The path is relative to the script, and is written out or is a \
             `param`.",
            "texture(load(\"bricks.png\"))\ncube()",
        )
        .raw(load);
}

fn load(checker: &mut Checker, args: &[ast::Arg], span: Span) -> Expr {
    let Some((path, place)) = checker.path_argument("load", args, span) else { return Expr::unknown(span) };
    checker.load_once(&path, place, |checker| {
        let mut report = Report::default();
        let value = match Kind::of(&path) {
            Some(Kind::Image) => return images::load(checker, &path, span),
            Some(Kind::Markers) => markers::load(&path, &mut report).map(|it| literal(Arc::new(it), place)),
            Some(_) => model::load(&path, &mut report).map(|it| literal(Arc::new(it), place)),
            None => {
                let message = format!("cannot load {}: {}", path.display(), kind::why_unknown(&path));
                return Err(Diagnostic::error(message).hint(format!("`load` reads {KINDS}")));
            }
        };
        pass_on(report, checker, place);
        value.map_err(|fault| Diagnostic::error(format!("cannot load {fault}")))
    })
}

fn pass_on(report: Report, checker: &mut Checker, place: Span) {
    report.files.into_iter().for_each(|file| checker.watch(file));
    // One place shows one warning.
    let mut warnings = report.warnings.iter().map(ToString::to_string);
    if let Some(first) = warnings.next() {
        let others: Vec<String> = warnings.map(|warning| format!("also {warning}")).collect();
        checker.report(
            Diagnostic::warning(first).at(place).hint_if((!others.is_empty()).then(|| others.join("\n"))),
        );
    }
}
