//! The pen: its transform and its style.

use glam::DMat3;

use crate::geometry::rotation::look_rotation;
use crate::library::prelude::*;
use crate::scene::nodes::scale_and_rotation;

pub(super) fn declare(library: &mut Library) {
    library.provide(Core::Push, Native::new(Canvas::push).with(Effects::DRAWS));
    library.provide(Core::Pop, Native::new(Canvas::pop).with(Effects::DRAWS));
    transforms(library);
    styles(library);
}

fn transforms(library: &mut Library) {
    library.heading("Moving the pen");
    let translate = |canvas: &mut Canvas, by: DVec3| move_pen(canvas, DAffine3::from_translation(by));
    let scale = |canvas: &mut Canvas, by: DVec3| move_pen(canvas, DAffine3::from_scale(by));
    library.add("translate(v)", "Moves the pen.", "translate((1, 2, 0)); cube()").transform(translate);
    library
        .add("translate(x = 0, y = 0, z = 0)", "Moves the pen.", "translate(y: 2); cube()")
        .transform(move |canvas: &mut Canvas, x: f64, y: f64, z: f64| translate(canvas, DVec3::new(x, y, z)));
    for (signature, doc, example, turn) in [
        (
            "rotate_x(angle)",
            "Turns the pen about its x axis: y towards z.",
            "rotate_x(30deg); cube()",
            DAffine3::from_rotation_x as fn(f64) -> DAffine3,
        ),
        (
            "rotate_y(angle)",
            "Turns the pen about its y axis: z towards x.",
            "rotate_y(time); cube()",
            DAffine3::from_rotation_y,
        ),
        (
            "rotate_z(angle)",
            "Turns the pen about its z axis: x towards y.",
            "rotate_z(30deg); cube()",
            DAffine3::from_rotation_z,
        ),
    ] {
        library
            .add(signature, doc, example)
            .on(Scale::Angle, &["angle"])
            .transform(move |canvas: &mut Canvas, angle: f64| canvas.transform(turn(angle)));
    }
    library
        .add("rotate(rotation)", "Turns the pen.", "rotate(euler(x: 20deg, y: time)); cube()")
        .transform(|canvas: &mut Canvas, rotation: DQuat| canvas.transform(DAffine3::from_quat(rotation)));
    library
        .add("scale(k)", "Scales what the pen draws.", "scale(2); cube()")
        .sense(Sense::Size, &["k"])
        .transform(move |canvas: &mut Canvas, k: f64| scale(canvas, DVec3::splat(k)));
    library
        .add("scale(v)", "Scales along each axis. A negative factor mirrors.", "scale((2, 1, 1)); cube()")
        .sense(Sense::Size, &["v"])
        .transform(scale);
    library
        .add("scale(x = 1, y = 1, z = 1)", "Scales along each axis.", "scale(y: 3); cube()")
        .sense(Sense::Size, &["x"])
        .transform(move |canvas: &mut Canvas, x: f64, y: f64, z: f64| scale(canvas, DVec3::new(x, y, z)));
    library
        .add(
            "squash(k, along = (0, 1, 0))",
            "Scales by `k` along a direction and the other way across it, so that volumes are kept: under 1 \
             squashes, and over 1 stretches. A zero direction does nothing.",
            "node dough { squash(0.25); cube() }\ndough.bounds.max ~= (1, 0.125, 1)",
        )
        .transform(squash);
    library
        .add(
            "face(direction)",
            "Turns the pen so that its front, +z, points this way, staying upright. Zero does nothing.",
            "node fish { face((1, 0, 0)); cube() }\nfish.rotation ~= euler(y: 90deg)",
        )
        .transform(|canvas: &mut Canvas, direction: DVec3| {
            canvas.transform(DAffine3::from_quat(look_rotation(direction, DVec3::Y)));
        });
    library
        .add(
            "look_at(point)",
            "Turns the pen so that its front points at a place in the world, staying upright in the world.",
            "node eye(position: (0, 0, 2)) { look_at((2, 0, 2)); cube() }\neye.rotation ~= euler(y: 90deg)",
        )
        .transform(look_at);
    library
        .add(
            "transform(rows)",
            "Moves the pen by a 4×4 matrix, given as four lists of four numbers. The last column is the translation.",
            "transform([[1, 0.5, 0, 0], [0, 1, 0, 2], [0, 0, 1, 0], [0, 0, 0, 1]]); cube()",
        )
        .transform(by_matrix);
}

fn squash(canvas: &mut Canvas, k: f64, along: DVec3) -> Outcome<()> {
    if k <= 0.0 {
        return Err(Fault::new(format!("`k` must be more than 0, and this is {}", show_number(k)))
            .arg("k")
            .hint("1 changes nothing, and 0.5 squashes to half the height"));
    }
    let Some(axis) = along.try_normalize() else { return Ok(()) };
    let across = 1.0 / k.sqrt();
    let [x, y, z] =
        DVec3::AXES.map(|v| k * v.project_onto_normalized(axis) + across * v.reject_from_normalized(axis));
    move_pen(canvas, DAffine3::from_cols(x, y, z, DVec3::ZERO))
}

fn look_at(canvas: &mut Canvas, point: DVec3) {
    let pen = canvas.pen_to_world();
    let (sight, inverse) = (point - pen.translation, pen.matrix3.inverse());
    // A pen that is scaled flat has no inverse.
    let into_pen =
        if inverse.is_finite() { inverse } else { DMat3::from_quat(scale_and_rotation(&pen).1.inverse()) };
    canvas.transform(DAffine3::from_quat(look_rotation(into_pen * sight, into_pen * DVec3::Y)));
}

fn by_matrix(canvas: &mut Canvas, rows: Vec<Vec<f64>>) -> Outcome<()> {
    if rows.len() != 4 || rows.iter().any(|row| row.len() != 4) {
        return Err(Fault::new("a transform has four rows of four numbers").arg("rows"));
    }
    if rows[3] != [0.0, 0.0, 0.0, 1.0] {
        return Err(Fault::new("the last row of a transform must be [0, 0, 0, 1]")
            .arg("rows")
            .hint("points are columns here, so the translation goes in the last column"));
    }
    let [x, y, z, translation] = [0, 1, 2, 3].map(|at| DVec3::new(rows[0][at], rows[1][at], rows[2][at]));
    move_pen(canvas, DAffine3::from_cols(x, y, z, translation))
}

fn styles(library: &mut Library) {
    library.heading("Style");
    library
        .add("color(c)", "Sets the colour of what is drawn next.", "color(tomato); cube()")
        .shortcut(Shortcut::Direct(|canvas, nums| color(canvas, Color::from_slice(nums))))
        .style(color);
    library
        .add(
            "opacity(a)",
            "Multiplies the pen's opacity, so that a whole group fades.",
            "opacity(0.5); cube()",
        )
        .on(Scale::Share, &["a"])
        .shortcut(Shortcut::Direct(|canvas, nums| opacity(canvas, nums[0])))
        .style(opacity);
}

// A call would copy the colour in a way that stalls the processor.
#[inline(always)]
fn color(canvas: &mut Canvas, color: Color) {
    canvas.pen.color = Some(color.to_linear());
}

fn opacity(canvas: &mut Canvas, opacity: f64) {
    canvas.pen.opacity *= opacity.clamp(0.0, 1.0) as f32;
}

/// Finite transforms can still multiply to one that is not.
pub(crate) fn move_pen(canvas: &mut Canvas, by: DAffine3) -> Outcome<()> {
    canvas.transform(by);
    match canvas.pen.transform.is_finite() {
        true => Ok(()),
        false => Err(Fault::new("the pen's transform is not finite after this")
            .hint("look for a scale that keeps growing")),
    }
}
