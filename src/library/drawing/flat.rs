//! Flat shapes and text.

use super::meshes::{built_and_drawn, finished};
use super::solids::{draw, round};
use crate::geometry::shapes;
use crate::geometry::shapes::Solid;
use crate::library::prelude::*;
use crate::scene::text::{Align, Contours, MOST_CHARACTERS, TextStyle};
use crate::scene::{INK, Label, Outline, text};

/// The size of text that is given none: the world is usually some units across, and the screen is 2 high.
const WORLD_TEXT: f64 = 1.0;
const OVERLAY_TEXT: f64 = 0.1;

words!(Align: "left" Left, "center" Center, "right" Right);

pub(super) fn declare(library: &mut Library) {
    let polygon = built_and_drawn(library, Native::new(polygon), &["points"]);
    library.heading("Flat shapes and text");
    library.add("circle(radius = 0.5, segments = 96)", "A disc in the xy plane.", "circle(1)").shape(
        |canvas: &mut Canvas, radius: f64, segments: f64| {
            round(canvas, segments, |segments| (Solid::Circle { segments }, DVec3::splat(radius)))
        },
    );
    library
        .add("rect(size = 1)", "A square in the xy plane, centred on the pen.", "rect(2)")
        .shape(|canvas: &mut Canvas, size: f64| draw(canvas, Solid::Rect, DVec3::splat(size)));
    library
        .add("rect(size)", "A rectangle of this width and height.", "rect((16, 9))")
        .shape(|canvas: &mut Canvas, size: DVec3| draw(canvas, Solid::Rect, size.with_z(1.0)));
    library
        .add(
            "polygon(points)",
            "A filled outline in the xy plane. It may be concave, or cross itself.",
            "polygon([(0, 1), (-1, -1), (0, -0.4), (1, -1)])",
        )
        .generic::<(Vec<DVec3>,)>(polygon);
    library
        .add(
            "text(string, size, align = center, bold = false)",
            "Unlit lettering in the xy plane. `size` is the font's size: 1 if left out, or 0.1 in an `overlay`. \
             `align` says which part of each line is at the pen: `left`, `center` or `right`.",
            "text(\"frame {frame}\", size: 0.5, align: left)",
        )
        .mark(|context: &mut CallContext, string: Arc<str>, size: Option<f64>, align: Word<Align>, bold: bool| {
            let size = size.unwrap_or(if context.canvas().pen.is_on_overlay { OVERLAY_TEXT } else { WORLD_TEXT });
            let transform = context.canvas().pen.transform * DAffine3::from_scale(DVec3::splat(size));
            lettering(context, &string, align.0, bold).map(|contours| outline(context.canvas(), contours, transform))
        });
    library
        .add(
            "label(string, point = (0, 0, 0), size = 0.06, align = center, bold = false)",
            "Text pinned to a point: upright, never hidden, and of one `size` on the screen, whose height is 2.",
            "sphere(); label(\"the Moon\", (0, 0.7, 0))",
        )
        .mark(label);
}

fn polygon(context: &mut CallContext, points: Vec<DVec3>) -> Outcome<Arc<Mesh>> {
    let fault = |message: String| Fault::new(message).arg("points");
    if points.len() < 3 {
        return Err(fault(format!("a polygon needs at least 3 points, and this has {}", points.len())));
    }
    // Points that were turned within the plane may have picked up a rounding error.
    let depth = points[0].z;
    let tolerance = 1e-9 * points.iter().fold(0.0, |reach, point| point.abs().max_element().max(reach));
    if let Some(odd) = points.iter().position(|point| (point.z - depth).abs() > tolerance) {
        return Err(fault(format!("a polygon is flat in xy, but points 0 and {odd} differ in z"))
            .hint("turn the pen to the polygon's plane, or use `mesh(points, faces)`"));
    }
    let corners: Vec<DVec2> = points.iter().map(|point| point.truncate()).collect();
    finished(context, shapes::polygon(&corners, depth).map_err(fault)?)
}

fn lettering(context: &mut CallContext, string: &str, align: Align, bold: bool) -> Outcome<Contours> {
    let length = string.chars().count();
    if length > MOST_CHARACTERS {
        let message = format!(
            "this string has {length} characters, and the most that can be drawn is {MOST_CHARACTERS}"
        );
        return Err(Fault::new(message).arg("string"));
    }
    // About the points in a letter's contours.
    context.spend(64 * length)?;
    Ok(text::contours(string, TextStyle { align, bold }))
}

fn outline(canvas: &mut Canvas, contours: Contours, transform: DAffine3) {
    let outline = Outline { contours, transform, paint: canvas.paint(INK), is_text: true };
    canvas.add(outline);
}

fn label(
    context: &mut CallContext,
    string: Arc<str>,
    point: DVec3,
    size: f64,
    align: Word<Align>,
    bold: bool,
) -> Outcome<()> {
    let contours = lettering(context, &string, align.0, bold)?;
    let canvas = context.canvas();
    let point = canvas.pen.transform.transform_point3(point);
    if canvas.pen.is_on_overlay {
        let transform = DAffine3::from_translation(point) * DAffine3::from_scale(DVec3::splat(size));
        outline(canvas, contours, transform);
    } else if canvas.pen.magnification() > 0.0 {
        let paint = canvas.paint(INK);
        canvas.add_label(Label { contours, point, size: size as f32, paint });
    }
    Ok(())
}
