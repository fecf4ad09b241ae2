//! The pen's material.

use super::lights::light;
use crate::library::prelude::*;
use crate::scene::{Finish, Given};

/// The roughness of glass and mirrors, until the script gives one.
const POLISHED: f32 = 0.0;
/// The renderer numbers them in 23 bits.
const MOST_MATERIALS: usize = 5_000_000;

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "material(shine, specular, glow, unlit, wire, additive, roughness, metal, emit, strength, glass, ior, thin, coat, mirror, soft)",
            "Sets how surfaces take the light, and keeps what is left out. `roughness` (0.5), `metal`, `glass`, a clear \
             `coat` and a flat `mirror` run from 0 to 1; `ior` (1.5) is how much glass bends light, unless it is `thin`. `emit` is a colour \
             given off, times `strength` (1), and `glow` a multiple of the surface's own. `shine` (30) is another way to say roughness, and \
             `specular` (0.15) brightens reflections. `unlit` shows the plain colour; `wire` draws only edges; \
             `additive` adds to what is behind; `soft` fades sprites where they meet a surface.",
            "color(gold); material(metal: 1, roughness: 0.3); sphere()",
        )
        .on(Scale::Share, &["roughness", "metal", "glass", "coat", "mirror"])
        .shortcut(Shortcut::Material)
        .style(material);
}

#[expect(clippy::too_many_arguments, reason = "they are the script's")]
fn material(
    canvas: &mut Canvas,
    shine: Option<f64>,
    specular: Option<f64>,
    glow: Option<f64>,
    unlit: Option<bool>,
    wire: Option<bool>,
    additive: Option<bool>,
    roughness: Option<f64>,
    metal: Option<f64>,
    emit: Option<Color>,
    strength: Option<f64>,
    glass: Option<f64>,
    ior: Option<f64>,
    thin: Option<bool>,
    coat: Option<f64>,
    mirror: Option<f64>,
    soft: Option<f64>,
) -> Outcome<()> {
    if shine.is_some() && roughness.is_some() {
        let fault = Fault::new("`shine` and `roughness` are two ways to say one thing").arg("shine");
        return Err(fault.hint("keep `roughness`, which runs from 0 for a mirror to 1 for chalk"));
    }
    require(
        ior.is_none_or(|ior| ior >= 1.0),
        "ior",
        "be at least 1: water is 1.33, glass 1.5 and diamond 2.42",
    )?;
    if canvas.scene.materials.len() > MOST_MATERIALS {
        let fault = Fault::new("a frame cannot have more than 5 million different materials");
        return Err(fault.hint("vary `color`, which costs nothing, or round what is given to `material`"));
    }
    let (amount, share) = (|it: f64| it.clamp(0.0, 1e6) as f32, |it: f64| it.clamp(0.0, 1.0) as f32);
    let mut material = canvas.material().clone();
    let (finish, given) = (&mut material.finish, &mut material.given);
    let roughness = roughness.map(share).or(shine.map(amount).map(Finish::roughness_of_shine));
    for (new, old, part) in [
        (roughness, &mut finish.roughness, Given::ROUGHNESS),
        (specular.map(amount).map(Finish::specular_of_brightness), &mut finish.specular, Given::SPECULAR),
        (metal.map(share), &mut finish.metal, Given::METAL),
        (glass.map(share), &mut finish.glass, Given::GLASS),
        (ior.map(amount), &mut finish.ior, Given::IOR),
        (coat.map(share), &mut finish.coat, Given::COAT),
        (strength.map(amount), &mut finish.strength, Given::empty()),
        (glow.map(amount), &mut finish.glow, Given::empty()),
        (mirror.map(share), &mut finish.mirror, Given::empty()),
        (soft.map(amount), &mut finish.soft, Given::empty()),
    ] {
        if let Some(new) = new {
            (*old, *given) = (new, *given | part);
        }
    }
    if let Some(emit) = emit {
        (finish.emit, *given) = (light(emit, 1.0), *given | Given::EMIT);
    }
    if let Some(thin) = thin {
        (finish.is_solid, *given) = (!thin, *given | Given::THIN);
    } else if glass.is_some() && !given.contains(Given::THIN) {
        finish.is_solid = true;
    }
    if (glass.is_some() || mirror.is_some()) && !given.contains(Given::ROUGHNESS) {
        let is_polished = finish.glass > 0.0 || finish.mirror > 0.0;
        finish.roughness = if is_polished { POLISHED } else { Finish::default().roughness };
    }
    material.unlit = unlit.unwrap_or(material.unlit);
    material.wire = wire.unwrap_or(material.wire);
    material.additive = additive.unwrap_or(material.additive);
    canvas.set_material(material);
    Ok(())
}
