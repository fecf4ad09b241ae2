//! `text` and `label`.

use kurbo::{Affine, Rect, Vec2};

use super::fonts::FontList;
use crate::library::prelude::*;
use crate::library::shapes::anchors::{Side, room};
use crate::scene::{INK, Label};
use crate::typeset::text::{self, Align, MOST_CHARACTERS, Setting, TextStyle};
use crate::vector::layout::anchor_of;
use crate::vector::{Shape, norm};

words!(Align: "left" Left, "center" Center, "right" Right);

/// A line's height is in ems, so one that is larger was meant in other units.
const MOST_LINE_HEIGHT: f64 = 20.0;
/// Their usual height, in ems.
const CAPITALS: f64 = 0.73;

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "text(string, size, align = center, bold = false, italic = false, width, line_height = 1.25, font, weight, \
             tabular = false)",
            "Unlit lettering in the xy plane. `size` is the font's size: 1 if left out, or 0.1 in an `overlay` or a flat scene. \
             `align` says which part of each line is at the pen: `left`, `center` or `right`. Lines are wrapped to `width`, and \
             are `line_height` ems apart. `font` is one from `load`, or a list of them. `weight` runs from 1 to 1000, where bold \
             is 700. With `tabular`, all digits are equally wide.",
            "text(\"frame {frame}\", size: 0.5, align: left)",
        )
        .mark(|context: &mut CallContext, string: Arc<str>, size: Option<f64>, align, bold, italic, width, height, font, weight, tabular| {
            let em = size.unwrap_or(context.canvas().text_size());
            let style = style(em, (align, bold, italic, width, height, font, weight, tabular))?;
            let shape = lettering(context, &string, style)?.shape.clone();
            // Variables of a shell, as in `$HOME/$USER`, are meant as they are.
            if super::formulas::has_mathematics(&string) && string.contains(['\\', '^']) {
                let warning = Diagnostic::warning("this text is drawn as it is written, with its `$` signs");
                context.warn(warning.hint("for words with mathematics, write `sentence(...)`"));
            }
            context.canvas().lettering(shape, size);
            Outcome::Ok(())
        });
    library
        .add(
            "label(string, point = (0, 0, 0), size = 0.06, align = center, bold = false, italic = false, width, \
             line_height = 1.25, font, weight, tabular = false, side, gap = 0.05)",
            "Text pinned to a point: upright, never hidden, and of one `size` on the screen, whose height is 2. With a \
             `side`, such as `above`, `left` or `top_right`, it is `gap` clear of the point. The other arguments are as for `text`.",
            "sphere(); label(\"the Moon\", (0, 0.7, 0))",
        )
        .mark(|context: &mut CallContext, string: Arc<str>, point, size: f64, align, bold, italic, width, height, font, weight, tabular, side: Option<Side>, gap: f64| {
            let style = style(size, (align, bold, italic, width, height, font, weight, tabular))?;
            let mut shape = lettering(context, &string, style)?.shape.clone();
            if super::formulas::has_mathematics(&string) {
                let warning = Diagnostic::warning("this label is drawn as it is written, with its `$` signs");
                context.warn(warning.hint("for mathematics, write `label(shape(sentence(...)), point)`"));
            }
            if let Some(side) = side.filter(|_| size != 0.0) {
                // No lower than its capitals, so that labels line up whatever their letters.
                let (own, top) = (room(context, &shape)?, shape.baseline.map_or(0.0, |y| y + CAPITALS));
                let offset = clear_of_point(own.union(Rect::new(own.x0, -top, own.x1, top)), side, gap / size);
                shape = Arc::new(Shape::clone(&shape).transformed(Affine::translate(offset)));
            }
            pin(context.canvas(), shape, point, size);
            Outcome::Ok(())
        });
    library
        .add(
            "label(shape, point = (0, 0, 0), size = 0.1, side, gap = 0.05, upto = 1)",
            "The same for a shape, which is centred on the point or is on one `side` of it. Writing of the default size \
             comes out at `size`, and the rest in proportion. `upto` writes it on.",
            "sphere(); label(shape(formula(`4 \\pi r^2`)), (0, 0.5, 0), side: above)",
        )
        .on(Scale::Share, &["upto"])
        .mark(shape_label);
}

/// The arguments that `text` and `label` share.
type Options = (Word<Align>, bool, bool, Option<f64>, f64, Option<FontList>, Option<f64>, bool);

/// A width to wrap to. It has nine digits, so that a size and a width that grow together are set once and break alike.
pub(super) fn in_ems(width: Option<f64>, size: f64) -> Outcome<Option<f64>> {
    width.map(|width| Ok((positive(width, "width")? / size.abs() * 1e9).round() / 1e9)).transpose()
}

fn style(
    size: f64,
    (align, bold, italic, width, line_height, font, weight, tabular): Options,
) -> Outcome<TextStyle> {
    let width = in_ems(width, size)?.unwrap_or(f64::INFINITY);
    require(
        (0.0..=MOST_LINE_HEIGHT).contains(&line_height),
        "line_height",
        format_args!("be from 0 to {MOST_LINE_HEIGHT}"),
    )
    .map_err(|fault| fault.hint("it is in ems: 1.25 is usual, and 2 is double spacing"))?;
    require(weight.is_none_or(|weight| (1.0..=1000.0).contains(&weight)), "weight", "be from 1 to 1000")
        .map_err(|fault| fault.hint("400 is regular, and 700 is bold"))?;
    Ok(TextStyle {
        align: align.0,
        bold,
        italic,
        weight,
        font: FontList::font(font)?,
        width,
        line_height,
        tabular,
    })
}

/// Sets a string for a built-in: in the style's font, then the pen's and the scene's, and with a warning if none will do.
pub(in crate::library) fn lettering(
    context: &mut CallContext,
    string: &str,
    style: TextStyle,
) -> Outcome<Arc<Setting>> {
    let length = string.chars().count();
    if length > MOST_CHARACTERS {
        let message = format!(
            "this string has {length} characters, and the most that can be drawn is {MOST_CHARACTERS}"
        );
        return Err(Fault::new(message).arg("string").hint("draw it a page at a time"));
    }
    let pen = context.canvas().pen.font;
    let style = TextStyle { font: style.font.then(&context.fonts().get(pen)), ..style };
    // About the points in a letter's contours.
    context.spend(64 * length)?;
    let setting = text::setting(string, &style);
    context.spend(setting.shape.size().saturating_sub(64 * length))?;
    text::warning(&setting.missing).into_iter().for_each(|warning| context.warn(warning));
    Ok(setting)
}

fn shape_label(
    context: &mut CallContext,
    shape: Arc<Shape>,
    point: DVec3,
    size: f64,
    side: Option<Side>,
    gap: f64,
    upto: f64,
) -> Outcome<()> {
    if upto <= 0.0 || size == 0.0 {
        return Ok(());
    }
    let (own, em) = (room(context, &shape)?, context.canvas().text_size_in_shapes());
    let centered = Rect::from_center_size((0.0, 0.0), own.size() / em);
    let offset = side.map_or(Vec2::ZERO, |side| clear_of_point(centered, side, gap / size));
    let to_ems = Affine::translate(-own.center().to_vec2()).then_scale(1.0 / em).then_translate(offset);
    context.spend(8 * shape.size())?;
    let shown = if upto < 1.0 { shape.written(upto) } else { Shape::clone(&shape) };
    pin(context.canvas(), Arc::new(shown.transformed(to_ems)), point, size);
    Ok(())
}

/// The move that puts a box on one side of the origin. For an edge, it is only across that edge.
fn clear_of_point(bounds: Rect, side: Side, gap: f64) -> Vec2 {
    let side = side.0.0;
    let offset = side * (gap / norm(side)) - anchor_of(bounds, -side).to_vec2();
    Vec2::new(offset.x * side.x.abs(), offset.y * side.y.abs())
}

/// `shape` is in ems.
fn pin(canvas: &mut Canvas, shape: Arc<Shape>, point: DVec3, size: f64) {
    let point = canvas.pen.transform.transform_point3(point);
    if canvas.pen.is_on_overlay || canvas.pen.is_traced {
        let transform = DAffine3::from_translation(point) * DAffine3::from_scale(DVec3::splat(size));
        canvas.art_at(shape, transform, true);
    } else if canvas.pen.magnification() > 0.0 {
        let paint = canvas.paint(INK);
        canvas.add_label(Label { shape, point, size: size as f32, paint });
    }
}
