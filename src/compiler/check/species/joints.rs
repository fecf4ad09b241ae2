//! The forms of the constraints.

use std::ops::Range;

use glam::{DQuat, DVec3};

use super::{Form, Property};
use crate::base::diagnostic::Diagnostic;
use crate::compiler::check::Checker;
use crate::compiler::check::actors::fields;
use crate::compiler::check::tree::{Expr, Kind};
use crate::compiler::syntax::ast;
use crate::compiler::syntax::ast::{ExprKind, StmtKind};
use crate::engines::physics::JointKind;
use crate::engines::physics::engine::Owner;
use crate::exec::Species;
use crate::exec::data::Data;
use crate::ir::value::Type;

pub(super) fn form(kind: JointKind) -> Form {
    let number = Property::new::<f64>;
    let [axis, limits] =
        [Property::new::<DVec3>("axis").hidden(), Property::new::<Range<f64>>("limits").hidden()];
    let [stiffness, damping] = ["stiffness", "damping"].map(|name| number(name).live());
    let mut properties: Vec<Property> =
        ["a", "b"].map(|name| Property::new::<Owner>(name).checked_by(joined_body).hidden()).into();
    properties.push(Property::new::<DVec3>("anchor").blended());
    let [far_anchor, length] =
        [Property::new::<DVec3>("anchor_b").blended(), number("length").live().blended()];
    match kind {
        JointKind::Hinge | JointKind::Slider => {
            let travel = if kind == JointKind::Hinge { "angle" } else { "offset" };
            properties.extend([axis.required(), limits, number("target").live(), stiffness, damping]);
            properties.extend([number("speed").live(), Property::result::<f64>(travel).blended().kept()]);
        }
        JointKind::Ball => {
            let twist = Property::new::<Range<f64>>("twist").hidden();
            let target = Property::new::<DQuat>("target").or("euler()").live();
            properties.extend([axis, limits, target, stiffness, damping, twist]);
            properties.push(Property::result::<DQuat>("rotation").blended());
        }
        JointKind::Weld => {}
        JointKind::Rope => properties.extend([far_anchor, length]),
        JointKind::Coil => properties.extend([far_anchor, length, stiffness, damping]),
    }
    properties.extend(Property::of_population());
    let drawing = match kind {
        JointKind::Rope => ["mark_drawing()", "end_link(self.anchor, self.anchor_b, self.length, false)"],
        JointKind::Coil => ["mark_drawing()", "end_link(self.anchor, self.anchor_b, self.length, true)"],
        _ => ["", ""],
    };
    Form { species: Species::Joint(kind), properties, rivals: Vec::new(), needs_shapes: false, drawing }
}

/// One body, as its [`Owner`]. The branches of an `if` may name bodies of different statements, as the first link of a
/// chain needs.
fn joined_body(checker: &mut Checker, arg: &ast::Expr, name: &str) -> Expr {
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
        let condition = checker.typed_argument(condition, Type::Bool, "if");
        let [then, otherwise] =
            [then, otherwise].map(|arg| ast::with_stack(|| joined_body(checker, arg, name)));
        return Expr::choice(condition, then, otherwise);
    }
    let (body, span) = (checker.value(arg), arg.span);
    let is_body = |actor: &crate::ir::value::ActorId| {
        matches!(checker.actors[actor.0].species(), Some(Species::Body | Species::Ragdoll))
    };
    let hint = match (&body.ty, body.ty.actor().filter(is_body)) {
        (ty, _) if ty.is_void() => return body,
        (Type::Individual(_), Some(actor)) => {
            let parts =
                vec![Expr::number(actor.0 as f64, span), checker.read_field(actor, body, fields::ID, span)];
            return Expr::new(Kind::Pack(parts), Owner::ty(), span);
        }
        (_, Some(_)) => format!("choose one of them, as in `{}[self.id]`", checker.quote(span)),
        (Type::Node, _) => {
            format!("make a body that follows it: `body hand(ride: {}) {{ ... }}`", checker.quote(span))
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
    checker.fail(error.hint(hint))
}
