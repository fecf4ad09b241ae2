//! Light from all round: a colour, an image or a sky. Each is turned by the pen.

use std::f64::consts::PI;

use glam::DMat3;

use super::images::{Image, extent};
use super::lights::light;
use crate::library::prelude::*;
use crate::scene::nodes::scale_and_rotation;
use crate::scene::{Environment, EnvironmentSource, Sky};

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "environment(color, strength = 1, visible = false)",
            "Even light from all round, which metals also reflect. It replaces the default lighting, and the \
             background too if it is `visible`. The last `environment` or `sky` wins.",
            "environment(#aab); sphere()",
        )
        .style(|canvas: &mut Canvas, color: Color, strength: f64, visible: bool| {
            surround(canvas, EnvironmentSource::Even(light(color, 1.0)), strength, 0.0, visible, 0.0)
        });
    let of_image = Native::new(of_image).params(&["image", "strength", "turn", "visible", "blur", "index"]);
    let of_image = library.helper(of_image.marked(Traits::WANTS_FINITE).with(Effects::DRAWS));
    let extent = library.helper(Native::new(extent));
    library
        .add(
            "environment(image, strength = 1, turn = 0deg, visible, blur, index = frame)",
            "Light from an equirectangular image, with up at the top and -z in the middle, until you `turn` it about y. \
             An `.hdr` keeps its full range, and a sun in it casts shadows. It is the background if it is `visible`, \
             or is given a `blur` from 0 to 1. Of a sequence, it takes the picture at this `index`.",
            "environment(load(\"earth.jpg\"), blur: 0.3)\nmaterial(metal: 1, roughness: 0); sphere()",
        )
        .on(Scale::Angle, &["turn"])
        .on(Scale::Share, &["blur"])
        .generic::<(Image, f64, f64, Option<bool>, Option<f64>, f64)>(move |context, mut args, span| {
            context.with_shared(args[0].clone(), span, |context, image| {
                args[5] = args[5].clone().playing(Expr::native(extent, vec![image.clone()], span));
                args[0] = image;
                context.look(of_image, Pass::Draw, args, span)
            })
        });
    library
        .add(
            "sky(height = 40deg, turn = 135deg, haze = 0.2, ground = #cbbfa6, strength = 1, size = 0.9deg, \
             visible = true)",
            "A sky that lights the scene, with a sun that casts shadows. The sun stands at `height` above the horizon, \
             towards -z until you `turn` it about y, and is `size` across. It reddens as it sinks; below 0 come dusk, \
             then the moon and stars. `haze` runs from 0 to 1, and `ground` is the colour below the horizon.",
            "sky(height: 10deg); plane(20); translate(0, 0.5, 0); cube()",
        )
        .on(Scale::Angle, &["height", "turn", "size"])
        .on(Scale::Share, &["haze"])
        .style(sky);
}

fn of_image(
    canvas: &mut Canvas,
    image: Image,
    strength: f64,
    turn: f64,
    visible: Option<bool>,
    blur: Option<f64>,
    index: f64,
) -> Outcome<()> {
    let still = image.still_at(index).map_err(|message| Fault::new(message).arg("image"))?;
    let source = still.hdr.map_or(EnvironmentSource::Picture(still.picture), EnvironmentSource::Hdr);
    surround(canvas, source, strength, turn, visible.unwrap_or(blur.is_some()), blur.unwrap_or(0.0))
}

#[expect(clippy::too_many_arguments, reason = "they are the script's")]
fn sky(
    canvas: &mut Canvas,
    height: f64,
    turn: f64,
    haze: f64,
    ground: Color,
    strength: f64,
    size: f64,
    visible: bool,
) -> Outcome<()> {
    require((0.0..=PI / 2.0).contains(&size), "size", "be an angle from 0 to 90deg, as in `5deg`")?;
    let (haze, ground) =
        (haze.clamp(0.0, 1.0) as f32, light(ground, 1.0).clamp(glam::Vec3::ZERO, glam::Vec3::ONE));
    let sky = Sky { height, haze, ground, size: size as f32 };
    surround(canvas, EnvironmentSource::Sky(sky), strength, turn, visible, 0.0)
}

fn surround(
    canvas: &mut Canvas,
    source: EnvironmentSource,
    strength: f64,
    turn: f64,
    is_shown: bool,
    blur: f64,
) -> Outcome<()> {
    let (_, pen) = scale_and_rotation(&canvas.pen.transform);
    let rotation = DMat3::from_quat(pen * DQuat::from_rotation_y(turn));
    let (strength, blur) = (strength.clamp(0.0, 1e12) as f32, blur.clamp(0.0, 1.0) as f32);
    canvas.set_environment(Environment { source, strength, rotation, is_shown, blur });
    Ok(())
}
