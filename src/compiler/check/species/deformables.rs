//! The forms of `cloth`, `soft` and `fluid`.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::{Form, Property, When};
use crate::compiler::check::Checker;
use crate::compiler::check::tree::{Expr, Kind, literal};
use crate::compiler::syntax::ast;
use crate::compiler::syntax::ast::ExprKind;
use crate::engines::physics::soft::SoftMesh;
use crate::exec::Species;
use crate::exec::data::Data;
use crate::exec::native::Accepts;
use crate::geometry::Bounds;
use crate::ir::value::Type;
use crate::library::physics::pins::{EDGE_BITS, EDGES, Pins, SIDES};

fn number(name: &'static str) -> Property {
    Property::new::<f64>(name)
}

/// Only where it starts.
fn rotation() -> Property {
    Property::new::<DQuat>("rotation").or("euler()").hidden()
}

fn points() -> Property {
    Property::result::<Vec<DVec3>>("points").blended()
}

fn bounds() -> Property {
    Property::result::<Bounds>("bounds").blended()
}

pub(super) fn cloth() -> Form {
    let mut properties = vec![
        Property::of_actor("position"),
        Property::new::<DVec3>("size").or("(2, 2)"),
        Property::new::<DVec3>("cells"),
        Property::new::<Pins>("pin").checked_by(pins).hidden(),
        Property::ride(),
        Property::new::<DVec3>("wind").live(),
        number("gusts").or("0.5").live(),
        number("stretch").live(),
        number("shear").or("0.5").live(),
        number("bend").or("0.7").live(),
        number("friction").or("0.5"),
        Property::new::<bool>("self_collision"),
        rotation(),
        Property::of_actor("velocity"),
        Property::of_actor("mass"),
        points(),
        bounds(),
    ];
    properties.extend(Property::of_population().into_iter().chain(Property::of_contacts()));
    let drawing = ["material(specular: 0.03)", "draw_cloth(self.points, self.cells)"];
    Form { species: Species::Cloth, properties, rivals: Vec::new(), needs_shapes: false, drawing }
}

pub(super) fn soft() -> Form {
    let mut properties = vec![
        Property::of_actor("position"),
        number("stiffness").or("1e5"),
        number("poisson").or("0.4"),
        number("damping").or("1"),
        number("cells").hidden(),
        number("pin").checked_by(side).hidden(),
        Property::ride(),
        rotation(),
        Property::of_actor("velocity"),
        Property::new::<DVec3>("spin").hidden(),
        Property::of_actor("mass").read_only(),
        number("density").or("1000").hidden(),
        number("friction").or("0.5"),
        points(),
        bounds(),
        Property::result::<f64>("volume").blended(),
        Property::result::<Arc<SoftMesh>>("soft_mesh").hidden(),
    ];
    properties.extend(Property::of_population().into_iter().chain(Property::of_contacts()));
    let drawing = ["mark_drawing()", "bend_drawing(self.soft_mesh, self.points)"];
    Form {
        species: Species::Soft,
        properties,
        rivals: vec![super::body::MASS_OR_DENSITY],
        needs_shapes: true,
        drawing,
    }
}

/// Its `rate` and `life` are those of its points.
pub(super) fn fluid() -> Form {
    let properties = vec![
        Property::of_actor("position").when(When::Ahead),
        Property::new::<DVec3>("size").or("(1, 1, 1)"),
        Property::new::<DVec3>("tank"),
        number("spacing").or("0.05"),
        number("viscosity").or("0.001").live(),
        number("density").or("1000"),
        number("rate").live(),
        Property::of_actor("velocity").live(),
        Property::of_actor("life"),
        Property::of_actor("count"),
        // When points both come and go, two lists of one length need not hold the same ones.
        points().unless("life"),
        bounds(),
        Property::result::<f64>("volume").blended(),
    ];
    let drawing = [
        "translate(-self.position); material(shine: 90, specular: 0.7); mark_drawing()",
        "draw_fluid(self.points, self.spacing, self.tank)",
    ];
    Form { species: Species::Fluid, properties, rivals: Vec::new(), needs_shapes: false, drawing }
}

/// One of [`EDGES`], a list of them, or a list of points of the grid.
fn pins(checker: &mut Checker, arg: &ast::Expr, name: &str) -> Expr {
    let word_or_value = |checker: &mut Checker, item: &ast::Expr| match &item.kind {
        ExprKind::Name(word) => match checker.own_value(word, item.span) {
            Some(value) if value.ty == Type::Text || !EDGES.contains(&&**word) => value,
            _ => match checker.argument(item, &Accepts::Words(EDGES.into()), name) {
                wrong if wrong.ty.is_void() => wrong,
                _ => Expr::text(word, item.span),
            },
        },
        _ => checker.value(item),
    };
    let given = match &arg.kind {
        ExprKind::List(items) => {
            let items = items.iter().map(|item| word_or_value(checker, item)).collect();
            checker.list(items, "`pin` takes edges or points, not both", arg.span)
        }
        _ => word_or_value(checker, arg),
    };
    let words = Vec::<Arc<str>>::ty();
    let given = if given.ty == Type::Text {
        Expr::new(Kind::List(vec![given]), words.clone(), arg.span)
    } else {
        given
    };
    let parts = match given.ty == words {
        true => {
            let edges = checker.once(Expr::native(&EDGE_BITS, vec![given], arg.span));
            [literal(Vec::<DVec3>::new(), arg.span), edges]
        }
        false => [checker.conform(given, &Vec::<DVec3>::ty(), "`pin`"), Expr::number(0.0, arg.span)],
    };
    match parts.iter().find(|part| part.ty.is_void()) {
        Some(wrong) => wrong.clone(),
        None => Expr::new(Kind::Pack(parts.into()), Pins::ty(), arg.span),
    }
}

fn side(checker: &mut Checker, arg: &ast::Expr, name: &str) -> Expr {
    checker.argument(arg, &Accepts::Words(SIDES.map(|(word, _)| word).into()), name)
}
