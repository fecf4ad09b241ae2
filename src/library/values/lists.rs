//! Lists.

use std::ops::Range;

use crate::exec::append;
use crate::exec::derivatives::Rule;
use crate::ir::value::map::KEYS;
use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.provide(Core::JoinLists, Native::in_place(join).moving(&[0, 1]));
    library.provide(Core::ListOfRange, Native::new(of_range));
    let letters = library.helper(Native::new(letters).marked(Traits::SHALLOW));
    library.heading("Lists");
    library
        .add(
            "count(list)",
            "How many items a list or an array has, how many keys a map has, how many letters a string has, or how many \
             parts a shape has.",
            "count([5, 6, 7]) == 3",
        )
        .generic::<(Typed,)>(move |context, mut args, span| count(context, args.remove(0), span, letters));
    library
        .add("sum(list)", "The sum of some numbers.", "sum([1, 2, 3]) == 6")
        .like(&["list"])
        .rule(rules::sum)
        .pure(|list: Vec<f64>| total(&list, 0.0));
    library
        .add("sum(list)", "The sum of some vectors.", "sum([(1, 0), (0, 2)]) == (1, 2)")
        .rule(rules::sum)
        .pure(|list: Vec<DVec3>| total(&list, DVec3::ZERO));
    library
        .add("mean(list)", "The average of some numbers.", "mean([1, 2, 6]) == 3")
        .like(&["list"])
        .rule(rules::mean)
        .pure(|list: Vec<f64>| first(&list, "mean").map(|_| total(&list, 0.0) / list.len() as f64));
    library
        .add("mean(list)", "The centre of some points.", "mean([(0, 0), (2, 4)]) == (1, 2)")
        .rule(rules::mean)
        .pure(|list: Vec<DVec3>| first(&list, "mean").map(|_| total(&list, DVec3::ZERO) / list.len() as f64));
    for (signature, op, rule, word, doc, example, vector_example) in [
        (
            "min(list)",
            BinaryOp::Min,
            rules::min as Rule,
            "smallest",
            "The smallest number.",
            "min([4, 2, 6]) == 2",
            "min([(1, 5), (2, 4)]) == (1, 4)",
        ),
        (
            "max(list)",
            BinaryOp::Max,
            rules::max,
            "largest",
            "The largest number.",
            "max([4, 2, 6]) == 6",
            "max([(1, 5), (2, 4)]) == (2, 5)",
        ),
    ] {
        library.add(signature, doc, example).like(&["list"]).rule(rule).pure(move |list: Vec<f64>| {
            first(&list, word).map(|first| list.iter().fold(first, |a, b| op.apply(a, *b)))
        });
        library.add(signature, "That corner of the box around some points.", vector_example).rule(rule).pure(
            move |list: Vec<DVec3>| {
                let each = |a: DVec3, b: &DVec3| {
                    DVec3::new(op.apply(a.x, b.x), op.apply(a.y, b.y), op.apply(a.z, b.z))
                };
                first(&list, word).map(|first| list.iter().fold(first, each))
            },
        );
    }
    library
        .add(
            "vector(list)",
            "The vector of a list or an array of 2 or 3 numbers.",
            "vector([1, 2]) == (1, 2, 0) and vector(array([1, 2, 3])) == (1, 2, 3)",
        )
        .moving(&[0])
        .pure(|list: Vec<f64>| match list[..] {
            [x, y] => Ok(DVec3::new(x, y, 0.0)),
            [x, y, z] => Ok(DVec3::new(x, y, z)),
            _ => Err(Fault::new(format!("a vector needs 2 or 3 numbers, and this list has {}", list.len()))
                .arg("list")
                .hint("take some of them with `slice(list, 0, 3)`")),
        });
    library
        .add("all(list)", "Whether every item is true.", "all([x > 0 for x in [1, 2]]) == true")
        .pure(|list: Vec<bool>| !list.contains(&false));
    library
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

fn count(context: &mut CheckContext, list: Expr, span: Span, letters: Helper) -> Expr {
    match &list.ty {
        Type::List(_) | Type::Array(_) => Expr::new(Kind::Count(Box::new(list)), Type::NUMBER, span),
        Type::Range(_) => count(context, context.core(Core::ListOfRange, vec![list], span), span, letters),
        Type::Map(_) => context.core(Core::KeyCount, vec![list.part(KEYS, Type::KEYS)], span),
        Type::Text => Expr::native(letters, vec![list], span),
        ty if ty.is_shape() => context.core(Core::PartCount, vec![list], span),
        other => {
            let error =
                Diagnostic::error(format!("`count` wants a list, not {}", other.described())).at(list.span);
            context.fail(match other {
                Type::Vector => error.hint("a vector's size is `length(v)`"),
                Type::Individual(_) => {
                    error.hint("an actor is a population only if it has a `count` or a `rate`")
                }
                _ => error.hint("a list is written in square brackets: `[1, 2, 3]`"),
            })
        }
    }
}

/// Allows a new list of this many items.
fn reserve(context: &mut CallContext, items: f64) -> Outcome<usize> {
    if items > limits::LIST.get() as f64 {
        return Err(Fault::list_too_long());
    }
    context.spend(items as usize / 4)?;
    context.budget().make_room(items as usize * size_of::<f64>())?;
    Ok(items as usize)
}

fn join(context: &mut CallContext, mut front: Typed, back: Typed) -> Outcome<Value> {
    append(&mut front.value.refs[0], back.value.view(), true, context.budget())?;
    Ok(front.value)
}

fn of_range(context: &mut CallContext, range: Range<f64>) -> Outcome<Vec<f64>> {
    let count = reserve(context, (range.end - range.start).ceil().max(0.0))?;
    Ok((0..count).map(|step| range.start + step as f64).collect())
}

fn letters(context: &mut CallContext, text: Typed) -> Outcome<usize> {
    let text = &text.value.refs[0];
    // One that is growing keeps count.
    let bytes = if let Ref::Text(text) = text { text.len() } else { 0 };
    context.budget().charge_bytes(bytes).map(|()| text.letters())
}
