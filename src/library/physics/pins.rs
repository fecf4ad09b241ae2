//! Where a cloth is held.

use crate::library::prelude::*;

/// The words for a cloth's `pin`.
pub(crate) const EDGES: [&str; 5] = ["left", "right", "top", "bottom", "corners"];

/// Some of those, as [`Pins::Edges`] has them.
pub(super) fn edge_bits(words: Vec<Arc<str>>) -> Outcome<f64> {
    let bit = |word: &Arc<str>| {
        EDGES.iter().position(|edge| **edge == **word).map(|at| 1u32 << at).ok_or_else(|| {
            let hint = suggest(word, EDGES, "it is one of").unwrap_or_default();
            Fault::new(format!("`pin` cannot be `{word}`")).hint(hint)
        })
    };
    words.iter().try_fold(0, |bits, word| Ok(bits | bit(word)?)).map(f64::from)
}

pub(crate) enum Pins {
    /// A bit for each of [`EDGES`].
    Edges(u32),
    /// Each a column and a row.
    Crossings(Vec<DVec3>),
}

impl Data for Pins {
    fn ty() -> Type {
        Type::record([("crossings".into(), Vec::<DVec3>::ty()), ("edges".into(), Type::NUMBER)])
    }

    fn take(from: &mut View) -> Pins {
        match (Vec::take(from), f64::take(from)) {
            (crossings, 0.0) => Pins::Crossings(crossings),
            (_, edges) => Pins::Edges(edges as u32),
        }
    }

    fn put(self, out: &mut Value) {
        let (crossings, edges) = match self {
            Pins::Edges(edges) => (Vec::new(), f64::from(edges)),
            Pins::Crossings(crossings) => (crossings, 0.0),
        };
        crossings.put(out);
        edges.put(out);
    }
}

/// One of [`EDGES`], a list of them, or a list of points of the grid.
pub(super) fn check(context: &mut CheckContext, arg: &ast::Expr, name: &str) -> Expr {
    let word_or_value = |context: &mut CheckContext, item: &ast::Expr| match &item.kind {
        ExprKind::Name(word) => match context.own_value(word, item.span) {
            Some(value) if value.ty == Type::Text || !EDGES.contains(&&**word) => value,
            _ => match context.argument(item, &Accepts::Words(EDGES.into()), name) {
                wrong if wrong.ty.is_void() => wrong,
                _ => Expr::text(word, item.span),
            },
        },
        _ => context.value(item),
    };
    let given = match &arg.kind {
        ExprKind::List(items) => {
            let items = items.iter().map(|item| word_or_value(context, item)).collect();
            context.list(items, "`pin` takes edges or points, not both", arg.span)
        }
        _ => word_or_value(context, arg),
    };
    let words = Vec::<Arc<str>>::ty();
    let given = if given.ty == Type::Text { Expr::list(vec![given], Type::Text, arg.span) } else { given };
    let parts = match given.ty == words {
        true => {
            let edges = context.apply_named("edge_bits", vec![given], arg.span);
            let edges = context.once(edges);
            [literal(Vec::<DVec3>::new(), arg.span), edges]
        }
        false => [context.conform(given, &Vec::<DVec3>::ty(), "`pin`"), Expr::number(0.0, arg.span)],
    };
    match parts.iter().find(|part| part.ty.is_void()) {
        Some(wrong) => wrong.clone(),
        None => Expr::new(Kind::Pack(parts.into()), Pins::ty(), arg.span),
    }
}
