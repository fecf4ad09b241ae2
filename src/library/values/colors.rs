//! Making colours. The CSS names are values that the checker looks up itself.

use crate::compiler::check::table::{Scale, Table};
use crate::compiler::check::tree::{Expr, Kind};
use crate::geometry::color::Color;
use crate::ir::value::Type;

pub(crate) fn declare(table: &mut Table) {
    table.topic("Colours");
    table
        .add(
            "rgb(r, g, b, a = 1)",
            "A colour from sRGB components and opacity, each in 0..1. Every CSS colour name is a value too.",
            "rgb(1, 0, 0) == red",
        )
        .on(Scale::Channel, &["r", "g", "b", "a"])
        .generic::<(f64, f64, f64, f64)>(|_, parts, span| Expr::new(Kind::Pack(parts), Type::Color, span));
    table
        .add(
            "hsl(hue, saturation, lightness, a = 1)",
            "A colour from a hue, which is an angle, and the rest in 0..1.",
            "hsl(120deg, 1, 0.5) ~= lime",
        )
        .on(Scale::Angle, &["hue"])
        .on(Scale::Share, &["saturation", "lightness", "a"])
        .pure(Color::from_hsl);
}
