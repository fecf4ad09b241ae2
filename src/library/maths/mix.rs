//! `mix`, for values of any type.

use crate::ir::{Flat, value};
use crate::library::prelude::*;

pub(crate) fn mix(context: &mut CheckContext, args: Vec<Expr>, span: Span, blend: Helper) -> Expr {
    let Some(ty) = context.common_type(&args[0], &args[1], "`mix` blends two values of one type") else {
        return Expr::unknown(span);
    };
    if !ty.is_keyable() || !Flat::has_channels(&ty) && !value::has_morphs(&ty) {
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
    let (ty, ends, mut out) = (a.joined_type(&b), [a.value.view(), b.value.view()], Value::default());
    value::mix(&ty, ends[0], ends[1], t, &mut out).map_err(|why| Fault::new(why).arg_at(1))?;
    if !value::has_morphs(&ty) {
        return Ok(out);
    }
    if !t.is_finite() {
        return Err(Fault::not_finite("`t`", &Type::NUMBER, Value::of_numbers(&[t]).view()).arg_at(2));
    }
    with_morphs(context, &ty, &out, ends, t)
}

/// A blend of `ends` whose shapes were held, with those morphed too.
pub(crate) fn with_morphs(
    context: &mut CallContext,
    ty: &Type,
    held: &Value,
    ends: [View; 2],
    t: f64,
) -> Outcome<Value> {
    let (mut out, mut spent) = (Value::default(), Ok(()));
    let mut spend = |work| {
        spent = context.spend(work);
        spent.is_ok()
    };
    value::morph(ty, held.view(), ends, t, &mut spend, &mut out);
    spent.map(|()| out)
}
