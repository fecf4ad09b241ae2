//! The points and sizes of the box round a shape, and putting one shape where it should be by them.

use kurbo::{Affine, Point, Rect, Vec2};

use super::common::{in_plane, spatial};
use super::copies::transformed;
use crate::library::prelude::*;
use crate::vector::layout::anchor_of;
use crate::vector::{Shape, norm};

/// The words for places on a box, with x and y from -1 to 1 across it.
const ANCHORS: [(&str, f64, f64); 11] = [
    ("center", 0.0, 0.0),
    ("left", -1.0, 0.0),
    ("right", 1.0, 0.0),
    ("top", 0.0, 1.0),
    ("bottom", 0.0, -1.0),
    ("top_left", -1.0, 1.0),
    ("top_right", 1.0, 1.0),
    ("bottom_left", -1.0, -1.0),
    ("bottom_right", 1.0, -1.0),
    ("above", 0.0, 1.0),
    ("below", 0.0, -1.0),
];

/// One of the words of `ANCHORS` from `FIRST` up to `END`.
pub(in crate::library) struct Place<const FIRST: usize, const END: usize>(pub Vec2);

impl<const FIRST: usize, const END: usize> Words for Place<FIRST, END> {
    fn words() -> Vec<&'static str> {
        ANCHORS[FIRST..END].iter().map(|(word, ..)| *word).collect()
    }

    fn of(index: usize) -> Self {
        let (_, x, y) = ANCHORS[FIRST + index];
        Place(Vec2::new(x, y))
    }
}

pub(super) type Anchor = Word<Place<0, 9>>;
pub(in crate::library) type Side = Word<Place<1, 11>>;
type Align = Word<Place<0, 5>>;

pub(super) fn declare(library: &mut Library) {
    library.heading("Layout");
    measures(library);
    library
        .add(
            "next_to(shape, other, side, gap = 0.05, align, direction)",
            "A copy beside another shape: on its `right` unless `side` says `left`, `above`, `below` or a corner such as \
             `top_left`, or `direction` gives a vector. Writing shares its baseline and the rest its centre, unless \
             `align` names an edge.",
            "next_to(shape(rect(1)), shape(circle(1)), above, gap: 0.25).bottom ~= (0, 1.25)",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, other: Arc<Shape>, side, gap, align, direction| {
            let bounds = room(context, &other)?;
            next_to(context, &shape, Beside { other: Some(&other), bounds, side, gap, align, direction })
        });
    library
        .add(
            "next_to(shape, point, side, gap = 0.05, align, direction)",
            "The same beside a point.",
            "next_to(shape(rect(1)), (2, 0), direction: (0, -1), gap: 0).top ~= (2, 0)",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, point: DVec3, side, gap, align, direction| {
            let bounds = Rect::from_origin_size(in_plane(point, "point")?, (0.0, 0.0));
            next_to(context, &shape, Beside { other: None, bounds, side, gap, align, direction })
        });
    library
        .add(
            "placed(shape, point, by = center)",
            "A copy whose `center`, or the edge or corner that `by` names, is at a point.",
            "placed(shape(rect(2)), (5, 5), by: top_left).center ~= (6, 4)",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, point: DVec3, Word(Place(by)): Anchor| {
            let offset = in_plane(point, "point")? - anchor_of(room(context, &shape)?, by);
            shifted(context, &shape, offset)
        });
    library
        .add(
            "aligned(shape, other, by = center)",
            "A copy whose centre, edge or corner is on that of another shape. For an edge it moves only across that edge.",
            "aligned(shape(rect(1)), moved(shape(rect(4)), (0, 9)), left).left ~= (-2, 0)",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, other: Arc<Shape>, Word(Place(by)): Anchor| {
            let frame = room(context, &other)?;
            aligned(context, &shape, frame, by)
        });
    let at_edge = library.helper(Native::new(at_edge).params(&["shape", "side", "margin", "right"]));
    library
        .add(
            "at_edge(shape, side, margin = 0.1)",
            "A copy at an edge or a corner of the screen, such as `top` or `bottom_left`. For an edge it moves only \
             across that edge.",
            "at_edge(shape(rect(0.5)), top).top ~= (0, 0.9)",
        )
        .generic::<(Arc<Shape>, Side, f64)>(move |context, mut args, span| {
            args.push(context.prelude_value("screen.right", span));
            Expr::native(at_edge, args, span)
        });
    fitting(library);
}

fn measures(library: &mut Library) {
    const POINTS: [[&str; 3]; 9] = [
        [
            ".center(shape)",
            "The middle of the box round all that it draws, with the widths of its lines.",
            "moved(shape(circle()), (1, 2)).center ~= (1, 2)",
        ],
        [
            ".left(shape)",
            "The point in the middle of that box's left side.",
            "shape(rect((4, 2))).left == (-2, 0)",
        ],
        [".right(shape)", "The middle of its right side.", "shape(rect((4, 2))).right.x == 2"],
        [".top(shape)", "The middle of its top.", "shape(rect((4, 2))).top == (0, 1)"],
        [".bottom(shape)", "The middle of its bottom.", "shape(rect((4, 2))).bottom == (0, -1)"],
        [".top_left(shape)", "A corner of it.", "shape(rect((4, 2))).top_left == (-2, 1)"],
        [".top_right(shape)", "A corner of it.", "shape(rect((4, 2))).top_right == (2, 1)"],
        [".bottom_left(shape)", "A corner of it.", "shape(rect((4, 2))).bottom_left == (-2, -1)"],
        [".bottom_right(shape)", "A corner of it.", "shape(rect((4, 2))).bottom_right == (2, -1)"],
    ];
    for ([signature, doc, example], (_, x, y)) in POINTS.into_iter().zip(ANCHORS) {
        library.add(signature, doc, example).pure(move |context: &mut CallContext, shape: Arc<Shape>| {
            room(context, &shape).map(|room| spatial(anchor_of(room, Vec2::new(x, y))))
        });
    }
    library
        .add(".width(shape)", "That box's width.", "bordered(shape(rect((4, 2))), 0.5).width ~= 4.5")
        .script::<(Arc<Shape>,), f64>("shape.size.x");
    library
        .add(".height(shape)", "Its height.", "shape(rect((4, 2))).height == 2")
        .script::<(Arc<Shape>,), f64>("shape.size.y");
    library.add(".size(shape)", "Both, as a vector.", "shape(rect((4, 2))).size == (4, 2)").pure(
        |context: &mut CallContext, shape: Arc<Shape>| {
            room(context, &shape).map(|room| DVec3::new(room.width(), room.height(), 0.0))
        },
    );
}

fn fitting(library: &mut Library) {
    library
        .add(
            "fitted(shape, width, height)",
            "A copy, scaled evenly about its centre to a width or a height, or to the largest that is within both.",
            "fitted(shape(rect((4, 2))), height: 1).size ~= (2, 1)",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, width: Option<f64>, height: Option<f64>| {
            if width.or(height).is_none() {
                let fault = Fault::new("`fitted` needs a size to fit");
                return Err(fault.hint("give `width:`, `height:` or both, or a shape to fit into"));
            }
            let width = width.map(|width| not_negative(width, "width")).transpose()?;
            let height = height.map(|height| not_negative(height, "height")).transpose()?;
            fitted(context, &shape, [width, height], None)
        });
    library
        .add(
            "fitted(shape, size)",
            "The same with both as a vector.",
            "fill(fitted(shape(text(\"Title\")), 0.8 * screen.size))",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, size: DVec3| {
            fitted(
                context,
                &shape,
                [Some(not_negative(size.x, "size")?), Some(not_negative(size.y, "size")?)],
                None,
            )
        });
    library
        .add(
            "fitted(shape, other, margin = 0)",
            "A copy, scaled evenly and moved to fit the box round another shape.",
            "fitted(shape(circle()), moved(shape(rect((6, 4))), (1, 0)), margin: 1).top ~= (1, 1)",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, other: Arc<Shape>, margin: f64| {
            finite(margin.is_finite(), "margin")?;
            let frame = room(context, &other)?;
            let size = [frame.width(), frame.height()].map(|side| Some((side - 2.0 * margin).max(0.0)));
            fitted(context, &shape, size, Some(frame.center()))
        });
}

pub(in crate::library) fn room(context: &mut CallContext, shape: &Shape) -> Outcome<Rect> {
    context.spend(8 * shape.size())?;
    Ok(shape.room())
}

fn shifted(context: &mut CallContext, shape: &Shape, by: Vec2) -> Outcome<Arc<Shape>> {
    transformed(context, shape, Affine::translate(by), DVec3::ZERO)
}

fn aligned(context: &mut CallContext, shape: &Shape, frame: Rect, by: Vec2) -> Outcome<Arc<Shape>> {
    let offset = anchor_of(frame, by) - anchor_of(room(context, shape)?, by);
    let across =
        if by == Vec2::ZERO { offset } else { Vec2::new(offset.x * by.x.abs(), offset.y * by.y.abs()) };
    shifted(context, shape, across)
}

fn at_edge(
    context: &mut CallContext,
    shape: Arc<Shape>,
    Word(Place(side)): Side,
    margin: f64,
    right: f64,
) -> Outcome<Arc<Shape>> {
    finite(margin.is_finite(), "margin")?;
    aligned(context, &shape, Rect::new(margin - right, margin - 1.0, right - margin, 1.0 - margin), side)
}

/// What `next_to` is told.
struct Beside<'a> {
    /// `None` for a point.
    other: Option<&'a Shape>,
    bounds: Rect,
    side: Option<Side>,
    gap: f64,
    align: Option<Align>,
    direction: Option<DVec3>,
}

fn next_to(context: &mut CallContext, shape: &Shape, beside: Beside) -> Outcome<Arc<Shape>> {
    let Beside { other, bounds, side, gap, align, direction } = beside;
    finite(gap.is_finite(), "gap")?;
    let own = room(context, shape)?;
    if let Some(direction) = direction {
        if side.is_some() || align.is_some() {
            let fault = Fault::new("`direction` takes the place of `side` and `align`").arg("direction");
            return Err(fault.hint("give only `direction`, or leave it out"));
        }
        let direction = in_plane(direction, "direction")?.to_vec2();
        require(direction.hypot2().is_normal(), "direction", "have a length")?;
        context.spend(30 * (shape.size() + other.map_or(0, Shape::size)))?;
        return shifted(context, shape, shape.way_beyond(other, bounds.center(), direction, gap));
    }
    let (side, align) = (side.map_or(Vec2::new(1.0, 0.0), |it| it.0.0), align.map(|it| it.0.0));
    let along = align.unwrap_or_default();
    if along.dot(side) != 0.0 {
        let hint = match (side.x, side.y) {
            (0.0, _) => "above or below, `align` is `left`, `center` or `right`",
            (_, 0.0) => "on the left or the right, `align` is `top`, `center` or `bottom`",
            _ => "at a corner, leave `align` out",
        };
        return Err(Fault::new("`align` must name an edge that runs across the gap").arg("align").hint(hint));
    }
    let mut offset =
        anchor_of(bounds, side + along) + side * (gap / norm(side)) - anchor_of(own, along - side);
    if let (None, 0.0, Some(own), Some(other)) =
        (align, side.y, shape.baseline, other.and_then(|it| it.baseline))
    {
        offset.y = other - own;
    }
    shifted(context, shape, offset)
}

fn fitted(
    context: &mut CallContext,
    shape: &Shape,
    size: [Option<f64>; 2],
    center: Option<Point>,
) -> Outcome<Arc<Shape>> {
    let own = room(context, shape)?;
    let sides = size.into_iter().zip([own.width(), own.height()]).filter(|(_, own)| *own > 0.0);
    let scale = match sides.filter_map(|(wanted, own)| Some(wanted? / own)).reduce(f64::min) {
        Some(scale) => scale,
        None if own.width() + own.height() == 0.0 => 1.0,
        None => {
            let (lacks, has) = if own.width() == 0.0 { ("width", "height") } else { ("height", "width") };
            return Err(Fault::new(format!("this shape has no {lacks} to scale"))
                .arg("shape")
                .hint(format!("give `{has}:`")));
        }
    };
    let by =
        Affine::translate(center.map_or(Vec2::ZERO, |center| center - own.center())) * Affine::scale(scale);
    transformed(context, shape, by, spatial(own.center()))
}
