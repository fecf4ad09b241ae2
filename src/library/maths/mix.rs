//! `mix`, for values of any type.

use crate::ir::{Flat, value};
use crate::library::prelude::*;

pub(crate) fn mix(context: &mut CheckContext, args: Vec<Expr>, span: Span, blend: Helper) -> Expr {
    let Some(ty) = context.common_type(&args[0], &args[1], "`mix` blends two values of one type") else {
        return Expr::unknown(span);
    };
    if !ty.is_keyable() || !Flat::has_channels(&ty) {
        let error = Diagnostic::error(format!("{} cannot be blended", ty.described())).at(args[0].span);
        return context.fail(error.hint("to choose one or the other, write `if t < 0.5 { a } else { b }`"));
    }
    if !matches!(ty, Type::Number(_) | Type::Vector) {
        return Expr::native(blend, args, span).typed(ty.passed());
    }
    // Measured from the nearer end, so that it is exact at both, and wherever they are equal.
    let blend = context.with_locals(args, span, |_, locals| {
        let [a, b, t] = [0, 1, 2].map(|at| move || locals[at].clone());
        let from = |end: Expr, along: Expr| {
            let way = b() - a();
            end + way * along
        };
        let back = t() - Expr::number(1.0, span);
        Expr::choice(
            Expr::binary(BinaryOp::Less, t(), Expr::number(0.5, span)),
            from(a(), t()),
            from(b(), back),
        )
    });
    blend.typed(ty.passed())
}

pub(super) fn blend(context: &mut CallContext, a: Typed, b: Typed, t: f64) -> Outcome<Value> {
    context.spend(30)?;
    let mut out = Value::default();
    value::mix(&a.joined_type(&b), a.value.view(), b.value.view(), t, &mut out)
        .map_err(|why| Fault::new(why).arg_at(1))?;
    Ok(out)
}
