//! Effects on the whole picture.

use crate::library::prelude::*;
use crate::scene::{Bloom, Occlusion};

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "bloom(strength = 1, size = 0.2)",
            "Spreads a glow around what gives off light or is brighter than white. `size` is about how far it reaches, \
             as a share of the picture's height.",
            "bloom(); material(emit: orange); sphere()",
        )
        .style(bloom);
    library
        .add(
            "occlusion(strength = 1, radius)",
            "Darkens creases, corners and the ground under things, which less of the light from all round reaches. Only \
             what is within `radius` counts; left out, that follows the scale of the shot.",
            "occlusion(); plane(10); translate(y: 0.5); cube()",
        )
        .style(occlusion);
}

fn bloom(canvas: &mut Canvas, strength: f64, size: f64) -> Outcome<()> {
    let strength = not_negative(strength, "strength")?.min(1e6) as f32;
    require(
        size > 0.0 && size <= 1.0,
        "size",
        "be more than 0 and at most 1: it is a share of the picture's height",
    )?;
    canvas.scene.lighting.bloom = Some(Bloom { strength, size: size as f32 });
    Ok(())
}

fn occlusion(canvas: &mut Canvas, strength: f64, radius: Option<f64>) -> Outcome<()> {
    let strength = not_negative(strength, "strength")?.min(1e6) as f32;
    let radius = radius.map(|radius| positive(radius, "radius")).transpose()?;
    let radius = radius.map(|radius| radius * canvas.pen.magnification());
    canvas.scene.lighting.occlusion = Some(Occlusion { strength, radius });
    Ok(())
}
