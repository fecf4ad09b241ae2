//! Marks: unlit things that explain a scene more than they are part of it.

use super::solids::level_size;
use crate::geometry::shapes;
use crate::library::prelude::*;
use crate::scene::{Art, INK, Material, Paint, Sprite};
use crate::vector::{Brush, Piece, polyline};

/// How many times its own width an arrow is long, if it is given none.
const ARROW_SLIMNESS: f64 = 36.0;
const MOST_GRID_STEPS: f64 = 2000.0;
/// A grey (#808aa0) in linear light that shows on dark and light backgrounds.
const GRID_COLOR: [f32; 4] = [0.2159, 0.2541, 0.3515, 1.0];
/// The opacity of a grid's lines, but for the two through the origin.
const GRID_FAINTNESS: f32 = 0.45;
/// Red, green and blue (#f05a5a, #6cc860 and #5a96f5) in linear light.
const AXIS_COLORS: [[f32; 4]; 3] =
    [[0.871, 0.102, 0.102, 1.0], [0.150, 0.578, 0.117, 1.0], [0.102, 0.305, 0.913, 1.0]];

pub(super) fn declare(library: &mut Library) {
    library.heading("Marks");
    library
        .add(
            "line(a, b, width)",
            "A line with round ends. With no `width` it is thin on the screen, at any distance.",
            "line((0, 0), (2, 1), width: 0.05)",
        )
        .mark(|canvas: &mut Canvas, a: DVec3, b: DVec3, width: Option<f64>| canvas.stroke([a, b], width));
    library
        .add(
            "arrow(a, b, width)",
            "An arrow from `a` with its tip at `b`. With no `width`, it has one to suit its length.",
            "arrow((0, 0, 0), (1, 2, 0))",
        )
        .mark(|canvas: &mut Canvas, a: DVec3, b: DVec3, width: Option<f64>| {
            arrow(canvas, a, b, width, canvas.pen.ink());
        });
    library
        .add(
            "sprite(size = 0.1)",
            "A dot, `size` across, that faces the camera: far cheaper than a sphere. With a texture it is a square, \
             and with `material(additive: true)` a soft glow.",
            "for i in 0..500 { push; translate(random_direction()); sprite(0.04); pop }",
        )
        .shortcut(Shortcut::Direct(|canvas, nums| sprite(canvas, nums[0]))).mark(sprite);
    library
        .add(
            "grid(size = 10, step = 1)",
            "Level lines, `step` apart, over a square around the pen.",
            "grid(); cube()",
        )
        .mark(|canvas: &mut Canvas, size: f64, step: f64| grid(canvas, DVec2::splat(size), step));
    library
        .add("grid(size, step = 1)", "The same over a rectangle, x by z.", "grid((8, 4), step: 0.5)")
        .mark(|canvas: &mut Canvas, size: DVec3, step: f64| grid(canvas, level_size(size), step));
    library
        .add(
            "axes(size = 1)",
            "The pen's x, y and z, as a red, a green and a blue arrow.",
            "rotate_y(time); axes()",
        )
        .mark(|canvas: &mut Canvas, size: f64| {
            for (axis, color) in DVec3::AXES.into_iter().zip(AXIS_COLORS) {
                arrow(canvas, DVec3::ZERO, size * axis, None, color);
            }
        });
}

pub(crate) fn arrow(canvas: &mut Canvas, from: DVec3, to: DVec3, width: Option<f64>, color: [f32; 4]) {
    // Like a line, it is laid between its ends in the world, so that a stretched pen does not bend its head.
    let ([from, to], outside) = ([from, to].map(|end| canvas.point_in_world(end)), canvas.pen_outside());
    let pen = std::mem::replace(&mut canvas.pen, outside);
    arrow_in_the_world(canvas, from, to, width, color);
    canvas.pen = pen;
}

fn arrow_in_the_world(canvas: &mut Canvas, from: DVec3, to: DVec3, width: Option<f64>, color: [f32; 4]) {
    let pen = canvas.pen;
    let width = width.map_or(from.distance(to) / ARROW_SLIMNESS, |width| width * pen.magnification());
    if pen.is_head_on() {
        // Flat, since a solid one would stand out of the screen and cover what is drawn after it.
        let corners = shapes::flat_arrow(from.truncate(), to.truncate(), width);
        let paint =
            Paint { color: [color[0], color[1], color[2], color[3] * pen.opacity], ..canvas.paint(INK) };
        let transform = DAffine3::from_translation(from.z * DVec3::Z);
        if let Some(corners) = corners {
            let corners = corners.into_iter().map(|it| kurbo::Point::new(it.x.into(), it.y.into()));
            let shape = Arc::new(Piece::filled(polyline(corners, true), Brush::PEN).into());
            canvas.add(Art { shape, transform, paint, is_text: false });
        }
        return;
    }
    let Some(parts) = shapes::arrow(from, to, width) else { return };

    canvas.set_material(Material {
        unlit: true,
        wire: false,
        is_line: true,
        maps: Vec::new(),
        ..canvas.material().clone()
    });
    (canvas.pen.transform, canvas.pen.color) = (DAffine3::IDENTITY, Some(color));
    for (solid, transform) in parts {
        canvas.solid(solid, transform);
    }
}

fn sprite(canvas: &mut Canvas, size: f64) {
    let (position, size) =
        (canvas.pen.transform.translation.as_vec3(), (size * canvas.pen.magnification()) as f32);
    if size > 0.0 {
        let paint = canvas.paint(if canvas.material().texture().is_some() { [1.0; 4] } else { INK });
        canvas.add(Sprite { position, size, paint });
    }
}

fn grid(canvas: &mut Canvas, size: DVec2, step: f64) -> Outcome<()> {
    let size = size.abs();
    positive(step, "step")?;
    if size.max_element() / step > MOST_GRID_STEPS {
        return Err(Fault::new(format!("a grid cannot be more than {MOST_GRID_STEPS} steps across"))
            .hint("give it a larger `step` or a smaller `size`"));
    }
    let pen = canvas.pen;
    canvas.pen.color.get_or_insert(GRID_COLOR);
    for (index, ends) in shapes::grid(size, step) {
        canvas.pen.opacity = if index == 0 { pen.opacity } else { pen.opacity * GRID_FAINTNESS };
        canvas.stroke(ends, None);
    }
    canvas.pen = pen;
    Ok(())
}
