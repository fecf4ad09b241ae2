//! Lists.

use std::sync::LazyLock;

use glam::DVec3;

use super::joining::OF_RANGE;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::compiler::check::Checker;
use crate::compiler::check::table::Table;
use crate::compiler::check::tree::{Expr, Kind};
use crate::exec::{Fault, Machine, Native, Outcome};
use crate::ir::BinaryOp;
use crate::ir::value::{Ref, Type, Typed};

pub(crate) fn declare(table: &mut Table) {
    table.topic("Lists");
    table
        .add(
            "count(list)",
            "How many items a list has, or how many letters a string has.",
            "count([5, 6, 7]) == 3",
        )
        .generic::<(Typed,)>(count);
    table
        .add("sum(list)", "The sum of some numbers.", "sum([1, 2, 3]) == 6")
        .like(&["list"])
        .pure(|list: Vec<f64>| total(&list, 0.0));
    table
        .add("sum(list)", "The sum of some vectors.", "sum([(1, 0), (0, 2)]) == (1, 2)")
        .pure(|list: Vec<DVec3>| total(&list, DVec3::ZERO));
    table
        .add("mean(list)", "The average of some numbers.", "mean([1, 2, 6]) == 3")
        .like(&["list"])
        .pure(|list: Vec<f64>| first(&list, "mean").map(|_| total(&list, 0.0) / list.len() as f64));
    table
        .add("mean(list)", "The centre of some points.", "mean([(0, 0), (2, 4)]) == (1, 2)")
        .pure(|list: Vec<DVec3>| first(&list, "mean").map(|_| total(&list, DVec3::ZERO) / list.len() as f64));
    for (signature, op, word, doc, example, vector_example) in [
        (
            "min(list)",
            BinaryOp::Min,
            "smallest",
            "The smallest number.",
            "min([4, 2, 6]) == 2",
            "min([(1, 5), (2, 4)]) == (1, 4)",
        ),
        (
            "max(list)",
            BinaryOp::Max,
            "largest",
            "The largest number.",
            "max([4, 2, 6]) == 6",
            "max([(1, 5), (2, 4)]) == (2, 5)",
        ),
    ] {
        table.add(signature, doc, example).like(&["list"]).pure(move |list: Vec<f64>| {
            first(&list, word).map(|first| list.iter().fold(first, |a, b| op.apply(a, *b)))
        });
        table.add(signature, "That corner of the box around some points.", vector_example).pure(
            move |list: Vec<DVec3>| {
                let each = |a: DVec3, b: &DVec3| {
                    DVec3::new(op.apply(a.x, b.x), op.apply(a.y, b.y), op.apply(a.z, b.z))
                };
                first(&list, word).map(|first| list.iter().fold(first, each))
            },
        );
    }
    table
        .add("all(list)", "Whether every item is true.", "all([x > 0 for x in [1, 2]]) == true")
        .pure(|list: Vec<bool>| !list.contains(&false));
    table
        .add("any(list)", "Whether some item is true.", "any([x > 2 for x in [1, 2]]) == false")
        .pure(|list: Vec<bool>| list.contains(&true));
}

fn total<T: Copy + std::ops::Add<Output = T>>(list: &[T], zero: T) -> T {
    list.iter().fold(zero, |sum, item| sum + *item)
}

fn first<T: Copy>(list: &[T], what: &str) -> Outcome<T> {
    let empty = || {
        Fault::new(format!("an empty list has no {what}")).arg("list").hint("check `count(...) > 0` first")
    };
    list.first().copied().ok_or_else(empty)
}

fn count(checker: &mut Checker, mut args: Vec<Expr>, span: Span) -> Expr {
    static LETTERS: LazyLock<Native> = LazyLock::new(|| {
        let letters = Native::new(|machine: &mut Machine, text: Typed| {
            let text = &text.value.refs[0];
            // One that is growing keeps count.
            machine
                .charge_bytes(if let Ref::Text(text) = text { text.len() } else { 0 })
                .map(|()| text.letters() as f64)
        });
        Native { is_shallow: true, ..letters }
    });
    let list = args.remove(0);
    match &list.ty {
        Type::List(_) => Expr::new(Kind::Count(Box::new(list)), Type::NUMBER, span),
        Type::Range(_) => count(checker, vec![Expr::native(&OF_RANGE, vec![list], span)], span),
        Type::Text => Expr::native(&LETTERS, vec![list], span),
        other => {
            let error =
                Diagnostic::error(format!("`count` wants a list, not {}", other.described())).at(list.span);
            checker.fail(match other {
                Type::Vector => error.hint("a vector's size is `length(v)`"),
                Type::Individual(_) => {
                    error.hint("an actor is a population only if it has a `count` or a `rate`")
                }
                _ => error.hint("a list is written in square brackets: `[1, 2, 3]`"),
            })
        }
    }
}
