//! Drawing shapes: their curves as lines, or their insides, in whole or in part.

use kurbo::{BezPath, Cap, Join, Rect, Stroke};

use super::common::{allow, copy, spatial};
use super::inks::{Coat, Gradient};
use super::outlines::curves_of;
use crate::geometry::path::Path;
use crate::library::prelude::*;
use crate::vector::{Brush, Piece, Shape, Stroking};

/// In ems of a graph's numbers, the size below which letters cannot be read.
const LEAST_LETTER: f64 = 0.3;
/// In one call. So many are finer than pixels unless the view is zoomed in far.
const MOST_DASHES: usize = 20_000;
/// An arrowhead's length, in widths of its line, as `arrow` has it; and at least, in sizes of the default text.
const HEAD: (f64, f64) = (4.5, 0.5);

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Heads {
    #[default]
    None,
    End,
    Start,
    Both,
}

words!(Heads: "none" None, "end" End, "start" Start, "both" Both);
words!(Cap: "round" Round, "butt" Butt, "square" Square);
words!(Join: "round" Round, "miter" Miter, "bevel" Bevel);

/// The arguments of `draw`.
pub(super) struct Nib {
    pub upto: f64,
    pub width: Option<f64>,
    pub from: f64,
    pub dash: Option<Typed>,
    pub offset: f64,
    pub arrow: Heads,
    pub head: Option<f64>,
    pub cap: Option<Cap>,
    pub join: Join,
    pub miter_limit: f64,
}

impl Nib {
    pub fn new(upto: f64, width: Option<f64>) -> Nib {
        let (from, dash, offset, arrow, head, cap) = Default::default();
        Nib { upto, width, from, dash, offset, arrow, head, cap, join: Join::Round, miter_limit: 4.0 }
    }

    /// The lines along a shape that is in the pen's even frame.
    pub fn stroke(&self, context: &mut CallContext, shape: &Shape) -> Outcome<Shape> {
        let width = not_negative(self.width.unwrap_or(0.0), "width")?;
        require(self.miter_limit >= 1.0, "miter_limit", "be 1 or more")?;
        let dashes = self.dash.as_ref().map_or(Ok(Vec::new()), dashes)?;
        let least_head = HEAD.1 * context.canvas().text_size();
        let head_length =
            self.head.map_or(Ok((HEAD.0 * width).max(least_head)), |it| not_negative(it, "head"))?;
        if self.width == Some(0.0) {
            return Ok(Shape::default());
        }
        // Round ends would eat into the gaps, but dots are nothing without them.
        let has_dots = dashes.iter().step_by(2).any(|&dash| dash == 0.0);
        let cap = self.cap.unwrap_or(if dashes.is_empty() || has_dots { Cap::Round } else { Cap::Butt });
        let style = Stroke::new(width).with_caps(cap).with_join(self.join).with_miter_limit(self.miter_limit);
        let arrow = if head_length > 0.0 { self.arrow } else { Heads::None };
        allow(context, 4 * shape.size())?;
        context.spend(shape.size() * dashes.len())?;
        let lines = shape.stroked(&Stroking {
            style: style.with_dashes(-self.offset, dashes),
            stretch: self.from.clamp(0.0, 1.0)..self.upto.clamp(0.0, 1.0),
            heads: [Heads::Start, Heads::End].map(|end| arrow == end || arrow == Heads::Both),
            head_length,
        });
        let count: usize =
            lines.pieces().filter_map(|it| Some(it.line.as_ref()?.dashes_along(&it.path))).sum();
        if count > MOST_DASHES {
            let fault = Fault::new(format!("this makes more than {MOST_DASHES} dashes")).arg("dash");
            return Err(fault.hint("`dash` is a length in the pen's units: make it longer"));
        }
        context.spend(100 * count)?;
        Ok(lines)
    }

    pub fn stroke_path(&self, context: &mut CallContext, path: BezPath) -> Outcome<Shape> {
        self.stroke(context, &Piece::filled(path, Brush::PEN).into())
    }
}

fn dashes(dash: &Typed) -> Outcome<Vec<f64>> {
    let mut view = dash.value.view();
    let dashes = match dash.ty.plain() {
        Type::Number(_) => vec![f64::take(&mut view); 2],
        Type::Vector => DVec3::take(&mut view).truncate().to_array().into(),
        ty @ Type::List(_) if ty.fits(&<Vec<f64>>::ty()) => Data::take(&mut view),
        ty => {
            let fault = Fault::new(format!(
                "`dash` must be a length or a list of lengths, but is {}",
                ty.described()
            ));
            return Err(fault
                .arg("dash")
                .hint("write `0.05` for even dashes, or `[0.1, 0.03]` for a dash and a gap"));
        }
    };
    dashes.iter().try_for_each(|&dash| not_negative(dash, "dash").map(drop))?;
    finite((2.0 * dashes.iter().sum::<f64>()).is_finite(), "dash")?;
    Ok(if dashes.iter().all(|&dash| dash == 0.0) { Vec::new() } else { dashes })
}

pub(super) fn declare(library: &mut Library) {
    library.heading("Drawing shapes");
    library
        .add(
            "draw(shape, upto = 1, width, from = 0, dash, offset = 0, arrow = none, head, cap, join = round, miter_limit = 4)",
            "Strokes a shape's curves in the pen's colour, between the shares `from` and `upto` of their length. With no \
             `width` the line is thin. `dash` is a length, or a list of dashes and gaps, which `offset` moves along. \
             `arrow` puts a head of length `head` at the `end`, the `start` or `both`. `cap` is `round`, `butt` or \
             `square`, and `join` is `round`, `miter` or `bevel`.",
            "draw(shape(circle(1)), upto: time, width: 0.04, dash: 0.1, arrow: end)",
        )
        .on(Scale::Share, &["upto", "from"])
        .mark(draw::<Arc<Shape>>);
    library
        .add(
            "draw(path, upto = 1, width, from = 0, dash, offset = 0, arrow = none, head, cap, join = round, miter_limit = 4)",
            "The same for a path whose points share one z.",
            "draw(bezier([(0, 0), (1, 2), (2, 0)]), dash: 0.1, arrow: both)",
        )
        .on(Scale::Share, &["upto", "from"])
        .mark(draw::<Arc<Path>>);
    library
        .add(
            "fill(shape, upto = 1)",
            "Draws a shape in its own colours, and in the pen's where it has none. As `upto` goes from 0 to 1, one part \
             after another is traced and then filled.",
            "fill(shape(text(\"written\")), upto: time / 2s)",
        )
        .on(Scale::Share, &["upto"])
        .mark(fill);
    library
        .add("fill(shape, color, upto = 1)", "The same, all in one colour.", "fill(shape(star()), gold)")
        .on(Scale::Share, &["upto"])
        .mark(fill_with::<Color>);
    library
        .add(
            "fill(shape, color, upto = 1)",
            "The same with a gradient.",
            "fill(shape(star()), gradient([gold, red]))",
        )
        .on(Scale::Share, &["upto"])
        .mark(fill_with::<Arc<Gradient>>);
    library
        .add(
            "fill(path, upto = 1)",
            "The same for all that a flat path goes round.",
            "fill(bspline([(0, 1), (-1, -1), (1, -1)], closed: true))",
        )
        .on(Scale::Share, &["upto"])
        .mark(|context: &mut CallContext, path: Arc<Path>, upto: f64| {
            let ((shape, z), pen) = (path.curves(context)?, context.canvas().pen);
            context.canvas().pen.transform.translation += z * pen.transform.matrix3.z_axis;
            let outcome = fill(context, Arc::new(shape), upto);
            context.canvas().pen = pen;
            outcome
        });
}

/// What has curves to stroke.
trait Curves: Data + 'static {
    /// With the z that they lie at.
    fn curves(&self, context: &mut CallContext) -> Outcome<(Shape, f64)>;
}

impl Curves for Arc<Shape> {
    fn curves(&self, context: &mut CallContext) -> Outcome<(Shape, f64)> {
        Ok((copy(context, self)?, 0.0))
    }
}

impl Curves for Arc<Path> {
    fn curves(&self, context: &mut CallContext) -> Outcome<(Shape, f64)> {
        curves_of(context, self).map(|(path, z)| (Piece::filled(path, Brush::PEN).into(), z))
    }
}

#[expect(clippy::too_many_arguments, reason = "they are the built-in's")]
fn draw<C: Curves>(
    context: &mut CallContext,
    what: C,
    upto: f64,
    width: Option<f64>,
    from: f64,
    dash: Option<Typed>,
    offset: f64,
    Word(arrow): Word<Heads>,
    head: Option<f64>,
    cap: Option<Word<Cap>>,
    Word(join): Word<Join>,
    miter_limit: f64,
) -> Outcome<()> {
    let nib =
        Nib { upto, width, from, dash, offset, arrow, head, cap: cap.map(|it| it.0), join, miter_limit };
    let (shape, z) = what.curves(context)?;
    warn_of_squashed_writing(context, &shape);
    let shape = context.canvas().evening(z).shape(&shape);
    let lines = nib.stroke(context, &shape)?;
    draw_evenly(context.canvas(), lines, z);
    Ok(())
}

/// Draws a shape that is in the pen's even frame, and lies at this z of its space. Where its pieces overlap, a
/// translucent pen blends them once.
pub(super) fn draw_evenly(canvas: &mut Canvas, mut shape: Shape, z: f64) {
    let (pen, count) = (canvas.pen, shape.pieces().count());
    if count == 0 {
        return;
    }
    let alpha = pen.ink()[3] * pen.opacity;
    if alpha < 1.0 && count > 1 {
        shape = shape.faded(alpha.into());
        canvas.pen.opacity = 1.0;
        canvas.pen.color = pen.color.map(|[r, g, b, _]| [r, g, b, 1.0]);
    }
    (canvas.pen.transform, canvas.pen.is_in_graph) = (canvas.evening(z).frame, false);
    canvas.art(Arc::new(shape));
    canvas.pen = pen;
}

/// A shape is in a graph's units, which seldom suit letters.
fn warn_of_squashed_writing(context: &mut CallContext, shape: &Shape) {
    let canvas = context.canvas();
    let Some(graph) = canvas.graph() else { return };
    let letters =
        shape.parts.iter().filter(|part| part.source.is_some()).flat_map(|part| part.pieces.first());
    let boxes: Vec<Rect> =
        letters.map(|it| it.transform.transform_rect_bbox(it.path.control_box())).collect();
    let Some(first) = boxes.first() else { return };
    let slopes = graph.slopes(canvas.pen.transform.transform_point3(spatial(first.center()))).abs();
    let pen = canvas.pen.transform.matrix3;
    let [x, y] = [pen.x_axis, pen.y_axis].map(|axis| (slopes * axis).length());
    // The script may have stretched the pen, to undo the graph's stretch or to add one of its own.
    let is_uneven = |x: f64, y: f64| x.max(y) > 1.1 * x.min(y);
    let size = boxes.iter().map(|it| it.width().max(it.height())).sum::<f64>() / boxes.len() as f64;
    let least = LEAST_LETTER * graph.em;
    let fate = match () {
        _ if is_uneven(slopes.x, slopes.y) && is_uneven(x, y) => "squash",
        _ if size * slopes.y < least && size * y < least && size * pen.y_axis.length() > 2.0 * least => {
            "shrink"
        }
        _ => return,
    };
    context.warn(Diagnostic::warning(format!("this writing is in the graph's units, which {fate} it")).hint(
        "to put it by a point, write `label(shape, point, side: above)`; to draw it at the pen, put it in `outside { }`",
    ));
}

fn fill(context: &mut CallContext, mut shape: Arc<Shape>, upto: f64) -> Outcome<()> {
    if upto <= 0.0 {
        return Ok(());
    }
    context.spend(shape.size())?;
    warn_of_squashed_writing(context, &shape);
    if upto < 1.0 {
        context.spend(8 * shape.size())?;
        shape = Arc::new(shape.written(upto));
    }
    let canvas = context.canvas();
    let (pen, (frame, stretch)) = (canvas.pen.transform, canvas.even_frame());
    let [x, _, shear, y, ..] = stretch.as_coeffs();
    let is_even = (x - 1.0).abs() + shear.abs() + (y - 1.0).abs() < 1e-9;
    if !is_even && shape.pieces().any(|piece| piece.line.is_some()) {
        (shape, canvas.pen.transform) = (Arc::new(shape.stretched(stretch)), frame);
    }
    canvas.art(shape);
    canvas.pen.transform = pen;
    Ok(())
}

fn fill_with<C: Coat>(context: &mut CallContext, shape: Arc<Shape>, color: C, upto: f64) -> Outcome<()> {
    let shape = color.coat(context, &shape, None)?;
    fill(context, Arc::new(shape), upto)
}
