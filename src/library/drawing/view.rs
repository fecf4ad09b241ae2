//! The camera, which is placed relative to the pen.

use std::f64::consts::PI;

use crate::library::prelude::*;
use crate::scene::{Camera, Focus, Projection};

pub(super) fn declare(library: &mut Library) {
    library.heading("Camera and light");
    library
        .add(
            "camera(position, target = (0, 0, 0), fov = 45deg, height, up = (0, 1, 0), focus, aperture = 0)",
            "Looks from `position` at `target`, with a vertical field of view of `fov`. Given the `height` of the \
             view instead, it is orthographic. A lens as wide as `aperture` blurs what is not at the distance `focus`, \
             which is the target's if left out. The last camera wins; with none, the view is fitted to the scene. In a flat scene it shows `height` \
             round `position`.",
            "camera(position: (0, 2, 6), target: (0, 0, 0)); cube()",
        )
        .style(camera);
}

/// Its lengths are in the pen's units.
pub(crate) fn lens(canvas: &Canvas, focus: Option<f64>, aperture: f64) -> Outcome<Focus> {
    let (focus, scale) =
        (focus.map(|focus| positive(focus, "focus")).transpose()?, canvas.pen.magnification());
    Ok(Focus {
        distance: focus.map(|focus| focus * scale),
        aperture: not_negative(aperture, "aperture")? * scale,
    })
}

#[expect(clippy::too_many_arguments, reason = "they are the script's")]
fn camera(
    canvas: &mut Canvas,
    position: DVec3,
    target: DVec3,
    fov: f64,
    height: Option<f64>,
    up: DVec3,
    focus: Option<f64>,
    aperture: f64,
) -> Outcome<()> {
    let pen = canvas.pen_to_world();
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
    let focus = lens(canvas, focus, aperture)?;
    if canvas.pen.is_flat {
        // One that stands off the plane frames what it would in a scene with depth.
        let is_aloft = position.z != 0.0;
        let center = if is_aloft && target != DVec3::ZERO { target } else { position };
        let usual = if is_aloft { projection.height_at((position.z - target.z).abs()) } else { 2.0 };
        let height = height.unwrap_or(usual) * pen.matrix3.y_axis.length();
        canvas.set_camera(Camera::over(pen.transform_point3(center), height, pen.transform_vector3(up)));
        return Ok(());
    }
    let (position, target) = (pen.transform_point3(position), pen.transform_point3(target));
    canvas.set_camera(Camera { position, target, up: pen.transform_vector3(up), projection, focus });
    Ok(())
}
