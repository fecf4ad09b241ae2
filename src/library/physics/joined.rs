//! Finding the two bodies that a joint holds.

use crate::compiler::syntax::ast::StmtKind;
use crate::engines::physics::engine::{BodyId, Owner};
use crate::ir::actor::fields;
use crate::library::prelude::*;

/// One body, as its [`Owner`]. The branches of an `if` may name bodies of different statements, as the first link of a
/// chain needs.
pub(super) fn joined_body(context: &mut CheckContext, arg: &ast::Expr, name: &str) -> Expr {
    fn only_value(block: &ast::Block) -> Option<&ast::Expr> {
        if let [ast::Stmt { kind: StmtKind::Expr(value), .. }] = &block.statements[..] {
            Some(value)
        } else {
            None
        }
    }
    if let ExprKind::If { condition, then, otherwise: Some(otherwise) } = &arg.kind
        && let [Some(then), Some(otherwise)] = [then, otherwise].map(only_value)
    {
        let condition = context.typed_argument(condition, Type::Bool, "if");
        let [then, otherwise] =
            [then, otherwise].map(|arg| ast::with_stack(|| joined_body(context, arg, name)));
        return Expr::choice(condition, then, otherwise);
    }
    let (body, span) = (context.value(arg), arg.span);
    let is_body = |actor: &ActorId| context.form_of(*actor).is_some_and(|form| form.has_bodies);
    let hint = match (&body.ty, body.ty.actor().filter(is_body)) {
        (ty, _) if ty.is_void() => return body,
        (Type::Individual(_), Some(actor)) => {
            let parts =
                vec![Expr::number(actor.0 as f64, span), context.read_field(actor, body, fields::ID, span)];
            return Expr::new(Kind::Pack(parts), Owner::ty(), span);
        }
        (_, Some(_)) => format!("choose one of them, as in `{}[self.id]`", context.quote(span)),
        (Type::Node, _) => {
            format!("make a body that follows it: `body hand(ride: {}) {{ ... }}`", context.quote(span))
        }
        _ => "name a `body`, or a `ragdoll` with an `anchor` to choose its part; leave one end out to join the other to the world"
            .into(),
    };
    let described = match body.ty {
        Type::Individual(_) | Type::Myself(_) => "not a `body`".into(),
        _ => body.ty.described(),
    };
    let error =
        Diagnostic::error(format!("`{name}` must be one body")).label(span, format!("this is {described}"));
    context.fail(error.hint(hint))
}

/// Each end is the field that names its body, and the one that chooses a ragdoll's part.
pub(super) fn bodies(
    birth: &Birth,
    ends: [(Handle<Owner>, Handle<DVec3>); 2],
) -> Outcome<[Option<BodyId>; 2]> {
    let row = &birth.row;
    let find = |(body, anchor)| {
        let missing = || row.fault(body, "this body has died").hint("join bodies only while they are alive");
        row.given(body).map(|owner| birth.body_of(owner, row.given(anchor)).ok_or_else(missing)).transpose()
    };
    match [find(ends[0])?, find(ends[1])?] {
        [None, None] => {
            Err(row.own_fault("this joins nothing").hint("name its bodies, as in `(a: frame, b: wheel)`"))
        }
        [a, b] if a == b => {
            Err(row.fault(ends[1].0, "this joins a body to itself").hint("`a` and `b` must differ"))
        }
        bodies => Ok(bodies),
    }
}
