//! Making colours. The CSS names are values that the checker looks up itself.

use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Colours");
    library
        .add(
            "rgb(r, g, b, a = 1)",
            "A colour from sRGB components and opacity, each in 0..1. Every CSS colour name is a value too.",
            "rgb(1, 0, 0) == red",
        )
        .on(Scale::Channel, &["r", "g", "b", "a"])
        .generic::<(f64, f64, f64, f64)>(|_, parts, span| Expr::new(Kind::Pack(parts), Type::Color, span));
    library
        .add(
            "hsl(hue, saturation, lightness, a = 1)",
            "A colour from a hue, which is an angle, and the rest in 0..1.",
            "hsl(120deg, 1, 0.5) ~= lime",
        )
        .on(Scale::Angle, &["hue"])
        .on(Scale::Share, &["saturation", "lightness", "a"])
        .pure(Color::from_hsl);
}
