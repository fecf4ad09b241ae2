//! The camera and the lights. All are placed relative to the pen.

use std::f64::consts::PI;

use glam::Vec3;

use crate::library::prelude::*;
use crate::scene::{Camera, Lamp, Projection, Sun};

/// Each light costs time at every pixel.
const MOST_LIGHTS: usize = 256;

pub(super) fn declare(library: &mut Library) {
    library.heading("Camera and light");
    library
        .add(
            "camera(position, target = (0, 0, 0), fov = 45deg, height, up = (0, 1, 0))",
            "Looks from `position` at `target`, with a vertical field of view of `fov`. Given the `height` of the \
             view instead, it is orthographic. The last camera wins; with none, the view is fitted to the scene.",
            "camera(position: (0, 2, 6), target: (0, 0, 0)); cube()",
        )
        .style(camera);
    library
        .add(
            "sun(direction = (-1, -2, -1.5), color = white, strength = 1)",
            "Parallel light that travels in `direction`. The first sun casts shadows. Any sun or light replaces the \
             default lighting.",
            "sun(direction: (1, -1, 0), color: wheat); sphere()",
        )
        .style(|canvas: &mut Canvas, direction: DVec3, color: Color, strength: f64| {
            let Some(direction) = canvas.pen.transform.transform_vector3(direction).try_normalize() else {
                return Err(Fault::new("a sun needs a direction, and this is zero")
                    .arg("direction")
                    .hint("(0, -1, 0) shines straight down"));
            };
            canvas.add_sun(Sun { direction, color: light(color, strength) });
            check_lights(canvas)
        });
    library
        .add(
            "light(position = (0, 0, 0), color = white, strength = 1)",
            "Light from a point. It does not fade with distance.",
            "light(position: (2, 3, 2), color: orange); sphere()",
        )
        .style(|canvas: &mut Canvas, position: DVec3, color: Color, strength: f64| {
            let position = canvas.pen.transform.transform_point3(position);
            canvas.add_lamp(Lamp { position, color: light(color, strength) });
            check_lights(canvas)
        });
    library
        .add("ambient(k)", "How much light reaches every surface, from 0 to 1.", "ambient(0.4); sphere()")
        .on(Scale::Share, &["k"])
        .style(|canvas: &mut Canvas, k: f64| canvas.set_ambient(k.clamp(0.0, 1e6) as f32));
}

fn camera(
    canvas: &mut Canvas,
    position: DVec3,
    target: DVec3,
    fov: f64,
    height: Option<f64>,
    up: DVec3,
) -> Outcome<()> {
    let pen = canvas.pen.transform;
    let projection = match height {
        Some(height) if height > 0.0 => {
            Projection::Orthographic { height: height * pen.matrix3.y_axis.length() }
        }
        Some(_) => return Err(Fault::new("the `height` of the view must be more than 0").arg("height")),
        None if fov > 0.0 && fov < PI => Projection::Perspective { fov },
        None => {
            let hint = format!("angles are in radians unless marked: write `{}deg`", show_number(fov));
            let fault = Fault::new("`fov` must be between 0 and 180deg").arg("fov");
            return Err(if (PI..180.0).contains(&fov) { fault.hint(hint) } else { fault });
        }
    };
    let (position, target) = (pen.transform_point3(position), pen.transform_point3(target));
    canvas.set_camera(Camera { position, target, up: pen.transform_vector3(up), projection });
    Ok(())
}

fn light(color: Color, strength: f64) -> Vec3 {
    Vec3::from_slice(&color.to_linear()) * strength.clamp(0.0, 1e6) as f32
}

fn check_lights(canvas: &Canvas) -> Outcome<()> {
    if canvas.scene.lighting.suns.len() + canvas.scene.lighting.lamps.len() > MOST_LIGHTS {
        return Err(Fault::new(format!("a frame cannot have more than {MOST_LIGHTS} lights"))
            .hint("to make many things shine, use `material(glow: 1)`"));
    }
    Ok(())
}
