//! Lights, fog and exposure. Places and directions are relative to the pen.

use std::f64::consts::PI;

use glam::Vec3;

use crate::library::prelude::*;
use crate::scene::{Cone, Fog, Lamp, Sun};

/// Each light that reaches a pixel costs time there.
const MOST_LIGHTS: usize = 1024;
/// The exposure may be this many stops up or down.
const MOST_STOPS: f64 = 30.0;

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "sun(direction = (-1, -2, -1.5), color = white, strength = 1, size = 0deg, shadows)",
            "Parallel light that travels in `direction`. At strength 1 it shows white as white. `size` is the angle \
             across its disc, which softens shadows. Only the first sun casts them, unless `shadows` says otherwise. \
             Any light replaces the default lighting.",
            "sun(direction: (1, -1, 0), color: wheat, size: 5deg); sphere()",
        )
        .on(Scale::Angle, &["size"])
        .style(sun);
    library
        .add(
            "lamp(position = (0, 0, 0), color = white, strength = 1, size = 0, shadows = true, specular = 1)",
            "Light from a point, which fades with the square of the distance: 1 unit away, it is as bright as a sun of \
             the same strength. `size` is the width of its bulb, which softens shadows. `specular` multiplies its \
             highlights.",
            "lamp((1, 2, 1), color: orange, strength: 4); sphere()",
        )
        .style(|canvas: &mut Canvas, position: DVec3, color: Color, strength: f64, size: f64, shadows: bool, specular: f64| {
            add_lamp(canvas, Lamp { size, shadows, specular: specular.clamp(0.0, 1e6) as f32, ..Lamp::new(position, light(color, strength)) })
        });
    library
        .add(
            "spot(position, target = (0, 0, 0), angle = 45deg, color = white, strength = 1, blend = 0.25, size = 0, \
             shadows = true, specular = 1)",
            "A lamp that lights only a cone, `angle` wide in all. It fades over the outer `blend` of that.",
            "spot((0, 3, 1), target: (0, 0, 0), angle: 30deg, strength: 10); sphere()",
        )
        .on(Scale::Share, &["blend"])
        .style(spot);
    library
        .add(
            "light(position = (0, 0, 0), color = white, strength = 1)",
            "Light from a point that does not fade with distance, and casts no shadows.",
            "light(position: (2, 3, 2), color: orange); sphere()",
        )
        .style(|canvas: &mut Canvas, position: DVec3, color: Color, strength: f64| {
            add_lamp(
                canvas,
                Lamp { fades: false, shadows: false, ..Lamp::new(position, light(color, strength)) },
            )
        });
    library
        .add("ambient(k)", "How much light reaches every surface, from 0 to 1.", "ambient(0.4); sphere()")
        .on(Scale::Share, &["k"])
        .style(|canvas: &mut Canvas, k: f64| canvas.set_ambient(k.clamp(0.0, 1e6) as f32));
    library
        .add(
            "fog(color, distance = 20, start = 0)",
            "Fades things to a colour as they get farther from the camera, leaving 1/e of them after each `distance`. \
             The air is clear up to `start`.",
            "scene(background: silver)\nfog(silver, distance: 10); plane(100)",
        )
        .style(|canvas: &mut Canvas, color: Color, distance: f64, start: f64| {
            positive(distance, "distance")?;
            canvas.set_fog(Fog { color: light(color, 1.0), distance, start: not_negative(start, "start")? });
            Outcome::Ok(())
        });
    library
        .add(
            "exposure(stops)",
            "Brightens all that is lit: each stop doubles the light, and a negative one halves it.",
            "exposure(-1); sphere()",
        )
        .style(|canvas: &mut Canvas, stops: f64| {
            require(stops.abs() <= MOST_STOPS, "stops", "be from -30 to 30")?;
            canvas.set_exposure(libm::exp2(stops) as f32);
            Outcome::Ok(())
        });
}

fn sun(
    canvas: &mut Canvas,
    direction: DVec3,
    color: Color,
    strength: f64,
    size: f64,
    shadows: Option<bool>,
) -> Outcome<()> {
    let Some(direction) = canvas.pen_to_world().transform_vector3(direction).try_normalize() else {
        return Err(Fault::new("a sun needs a direction, and this is zero")
            .arg("direction")
            .hint("(0, -1, 0) shines straight down"));
    };
    require((0.0..=PI / 2.0).contains(&size), "size", "be an angle from 0 to 90deg, as in `5deg`")?;
    canvas.add_sun(Sun { size: size as f32, shadows, ..Sun::new(direction, light(color, strength)) });
    check_lights(canvas)
}

#[expect(clippy::too_many_arguments, reason = "they are the script's")]
fn spot(
    canvas: &mut Canvas,
    position: DVec3,
    target: DVec3,
    angle: f64,
    color: Color,
    strength: f64,
    blend: f64,
    size: f64,
    shadows: bool,
    specular: f64,
) -> Outcome<()> {
    require(target != position, "target", "differ from `position`")?;
    require((0.0..=PI).contains(&angle), "angle", "be from 0 to 180deg, as in `45deg`")?;
    let axis = canvas.pen_to_world().transform_vector3(target - position).normalize_or(DVec3::NEG_Y);
    let cone = Some(Cone { axis, inner: angle / 2.0 * (1.0 - blend.clamp(0.0, 1.0)), outer: angle / 2.0 });
    add_lamp(
        canvas,
        Lamp {
            size,
            shadows,
            specular: specular.clamp(0.0, 1e6) as f32,
            cone,
            ..Lamp::new(position, light(color, strength))
        },
    )
}

/// The pen's scale sizes the bulb, and leaves the strength alone.
fn add_lamp(canvas: &mut Canvas, lamp: Lamp) -> Outcome<()> {
    not_negative(lamp.size, "size")?;
    let (position, size) = (canvas.point_in_world(lamp.position), lamp.size * canvas.pen.magnification());
    canvas.add_lamp(Lamp { position, size, ..lamp });
    check_lights(canvas)
}

pub(super) fn light(color: Color, strength: f64) -> Vec3 {
    Vec3::from_slice(&color.to_linear()) * strength.clamp(0.0, 1e12) as f32
}

pub(crate) fn check_lights(canvas: &Canvas) -> Outcome<()> {
    if canvas.scene.lighting.suns.len() + canvas.scene.lighting.lamps.len() > MOST_LIGHTS {
        return Err(Fault::new(format!("a frame cannot have more than {MOST_LIGHTS} lights"))
            .hint("to make many things shine, use `material(glow: 1)`"));
    }
    Ok(())
}
