//! `mix`, for values of any type.

use super::Checker;
use super::tree::Expr;
use crate::base::diagnostic::Diagnostic;
use crate::base::source::Span;
use crate::ir::BinaryOp;
use crate::ir::value::{Flat, Type};
use crate::library::values::comparing::MIX;

pub(crate) fn mix(checker: &mut Checker, args: Vec<Expr>, span: Span) -> Expr {
    let Some(ty) = checker.common_type(&args[0], &args[1], "`mix` blends two values of one type") else {
        return Expr::unknown(span);
    };
    if !ty.is_keyable() || !Flat::has_channels(&ty) {
        let error = Diagnostic::error(format!("{} cannot be blended", ty.described())).at(args[0].span);
        return checker.fail(error.hint("to choose one or the other, write `if t < 0.5 { a } else { b }`"));
    }
    if !matches!(ty, Type::Number(_) | Type::Vector) {
        return Expr::native(&MIX, args, span).typed(ty.passed());
    }
    // Measured from the nearer end, so that it is exact at both, and wherever they are equal.
    let blend = checker.with_locals(args, span, |_, locals| {
        let [a, b, t] = [0, 1, 2].map(|at| move || locals[at].clone());
        let from = |end: Expr, along: Expr| {
            let way = Expr::binary(BinaryOp::Subtract, b(), a());
            Expr::binary(BinaryOp::Add, end, Expr::binary(BinaryOp::Multiply, way, along))
        };
        let back = Expr::binary(BinaryOp::Subtract, t(), Expr::number(1.0, span));
        Expr::choice(
            Expr::binary(BinaryOp::Less, t(), Expr::number(0.5, span)),
            from(a(), t()),
            from(b(), back),
        )
    });
    blend.typed(ty.passed())
}
