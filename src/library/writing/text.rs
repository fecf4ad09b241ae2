//! `text` and `label`.

use crate::library::prelude::*;
use crate::scene::{INK, Label};
use crate::typeset::text::{self, Align, MOST_CHARACTERS, TextStyle};
use crate::vector::Shape;

words!(Align: "left" Left, "center" Center, "right" Right);

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "text(string, size, align = center, bold = false)",
            "Unlit lettering in the xy plane. `size` is the font's size: 1 if left out, or 0.1 in an `overlay` or a flat scene. \
             `align` says which part of each line is at the pen: `left`, `center` or `right`.",
            "text(\"frame {frame}\", size: 0.5, align: left)",
        )
        .mark(|context: &mut CallContext, string: Arc<str>, size: Option<f64>, align: Word<Align>, bold: bool| {
            lettering(context, &string, align.0, bold).map(|shape| context.canvas().lettering(shape, size))
        });
    library
        .add(
            "label(string, point = (0, 0, 0), size = 0.06, align = center, bold = false)",
            "Text pinned to a point: upright, never hidden, and of one `size` on the screen, whose height is 2.",
            "sphere(); label(\"the Moon\", (0, 0.7, 0))",
        )
        .mark(label);
}

fn lettering(context: &mut CallContext, string: &str, align: Align, bold: bool) -> Outcome<Arc<Shape>> {
    let length = string.chars().count();
    if length > MOST_CHARACTERS {
        let message = format!(
            "this string has {length} characters, and the most that can be drawn is {MOST_CHARACTERS}"
        );
        return Err(Fault::new(message).arg("string"));
    }
    // About the points in a letter's contours.
    context.spend(64 * length)?;
    Ok(text::set(string, TextStyle { align, bold }))
}

fn label(
    context: &mut CallContext,
    string: Arc<str>,
    point: DVec3,
    size: f64,
    align: Word<Align>,
    bold: bool,
) -> Outcome<()> {
    let shape = lettering(context, &string, align.0, bold)?;
    let canvas = context.canvas();
    let point = canvas.pen.transform.transform_point3(point);
    if canvas.pen.is_on_overlay || canvas.pen.is_traced {
        let transform = DAffine3::from_translation(point) * DAffine3::from_scale(DVec3::splat(size));
        canvas.art_at(shape, transform, true);
    } else if canvas.pen.magnification() > 0.0 {
        let paint = canvas.paint(INK);
        canvas.add_label(Label { shape, point, size: size as f32, paint });
    }
    Ok(())
}
