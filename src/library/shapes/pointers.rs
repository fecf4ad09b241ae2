//! Marks that point things out: angles, sides, braces, boxes and underlines, with places for their labels.

use std::f64::consts::{PI, TAU};

use kurbo::{Affine, Join, Point, Rect, Vec2};

use super::common::{bounds, copy, flat, spatial};
use super::figures::evened;
use super::strokes::{Nib, draw_evenly};
use crate::library::prelude::*;
use crate::library::writing::text::lettering;
use crate::typeset::text::TextStyle;
use crate::vector::figures::{self, direction};
use crate::vector::{Brush, Piece, Shape, norm, polyline};

#[derive(Clone, Copy)]
enum Side {
    Bottom,
    Top,
    Left,
    Right,
}

words!(Side: "bottom" Bottom, "top" Top, "left" Left, "right" Right, "below" Bottom, "above" Top);

/// Which way round an angle goes from its first arm.
#[derive(Clone, Copy)]
enum Way {
    Shorter,
    Longer,
    Anticlockwise,
    Clockwise,
}

words!(Way: "shorter" Shorter, "longer" Longer, "anticlockwise" Anticlockwise, "clockwise" Clockwise);

pub(super) fn declare(library: &mut Library) {
    library.heading("Pointing things out");
    angles(library);
    library
        .add(
            "side_mark(a, b, label, ticks, size = 0.06, width, upto = 1)",
            "Marks the middle of the side from `a` to `b`: with `ticks` across it, as equal sides have, and with a string or a shape, \
             `label`, to the right of the way. It has one tick by default, or none if it has a label.",
            "scene(flat: true)\nline((-1, 0), (1, 0)); side_mark((-1, 0), (1, 0), \"a\", ticks: 2)",
        )
        .on(Scale::Share, &["upto"])
        .mark(side_mark);
    braces(library);
    library
        .add(
            "surround(shape, margin = 0.04, width, radius = 0, upto = 1)",
            "A frame round a shape, `margin` clear of its bounds, with corners of this `radius`.",
            "words = shape(text(\"look here\", 0.3))\nfill(words); surround(part(words, \"here\"), upto: time)",
        )
        .on(Scale::Share, &["upto"])
        .mark(surround);
    library
        .add(
            "underline(shape, margin = 0.03, width, upto = 1)",
            "A line under a shape, `margin` clear of its bounds.",
            "words = shape(text(\"look here\", 0.3))\nfill(words); underline(part(words, \"here\"))",
        )
        .on(Scale::Share, &["upto"])
        .mark(underline);
}

fn angles(library: &mut Library) {
    library
        .add(
            "angle_mark(a, corner, b, radius = 0.15, width, label, arcs = 1, way = shorter, upto = 1)",
            "Marks the angle at `corner` with one or more arcs, and sets a string or a shape, `label`, beyond them. From `a` it goes \
             the `shorter` or the `longer` way round, `anticlockwise` or `clockwise`.",
            "scene(flat: true)\nangle_mark((1, 0), (0, 0), (1, 1), label: \"α\")",
        )
        .on(Scale::Share, &["upto"])
        .mark(angle_mark);
    library
        .add(
            "right_angle(a, corner, b, size = 0.1, width, upto = 1)",
            "Marks the angle at `corner` with a small square.",
            "right_angle((1, 0), (0, 0), (0, 1))",
        )
        .on(Scale::Share, &["upto"])
        .mark(
            |context: &mut CallContext,
             a: DVec3,
             corner: DVec3,
             b: DVec3,
             size: f64,
             width: Option<f64>,
             upto: f64| {
                not_negative(size, "size")?;
                let ([a, corner, b], z) = evened(context, [a, corner, b])?;
                let [a, b] = [a, b].map(|end| (end - corner) * (size / norm(end - corner)));
                let path = polyline([corner + a, corner + a + b, corner + b], false);
                // An arm of no length has no direction.
                let path = if path.is_finite() { path } else { kurbo::BezPath::new() };
                let lines = Nib { join: Join::Miter, ..flush(width) }.stroke_path(context, path)?;
                draw_on(context, lines, z, upto)
            },
        );
    library
        .add(
            "angle_point(a, corner, b, distance = 0.25, way = shorter)",
            "The point for an angle's label: this far from `corner`, half way round.",
            "angle_point((1, 1), (0, 0), (-1, 1), 2) ~= (0, 2)",
        )
        .pure(|a: DVec3, corner: DVec3, b: DVec3, distance: f64, Word(way): Word<Way>| {
            let (from, sweep) = turn([a, corner, b].map(flat), way).unwrap_or_default();
            corner + distance * spatial(direction(from + sweep / 2.0).to_point())
        });
}

fn braces(library: &mut Library) {
    library
        .add(
            "brace(a, b, label, margin = 0.03, depth = 0.07, upto = 1)",
            "A curly brace, `margin` to the right of the way from `a` to `b`, with a string or a shape, `label`, at its tip. So from \
             left to right it is below.",
            "scene(flat: true)\nbrace((-1, 0), (1, 0), label: \"width\")",
        )
        .on(Scale::Share, &["upto"])
        .mark(|context: &mut CallContext, a: DVec3, b: DVec3, label: Option<Typed>, margin: f64, depth: f64, upto: f64| {
            let (ends, z) = evened(context, [a, b])?;
            brace(context, ends, z, label, margin, depth, upto)
        });
    library
        .add(
            "brace(shape, side = bottom, label, margin = 0.03, depth = 0.07, upto = 1)",
            "The same along the `bottom`, `top`, `left` or `right` of a shape.",
            "words = shape(text(\"a + b + c\", 0.2))\nfill(words); brace(part(words, \"a + b\"), top)",
        )
        .on(Scale::Share, &["upto"])
        .mark(
            |context: &mut CallContext,
             shape: Arc<Shape>,
             Word(side): Word<Side>,
             label: Option<Typed>,
             margin: f64,
             depth: f64,
             upto: f64| {
                let Some(bounds) = even_bounds(context, &shape)? else { return Ok(()) };
                brace(context, side.ends(bounds), 0.0, label, margin, depth, upto)
            },
        );
    library
        .add(
            "brace_point(a, b, distance = 0.18)",
            "The point for a brace's label: this far out from the middle of what it spans.",
            "brace_point((0, 0), (2, 0), 0.5) ~= (1, -0.5)",
        )
        .pure(|a: DVec3, b: DVec3, distance: f64| spatial(beside([a, b].map(flat), distance)).with_z(a.z));
    library
        .add(
            "brace_point(shape, side = bottom, distance = 0.18)",
            "The same along a side of a shape.",
            "brace_point(shape(rect(2)), right, 0.5) ~= (1.5, 0)",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, Word(side): Word<Side>, distance: f64| {
            Ok(spatial(beside(side.ends(bounds(context, &shape)?.unwrap_or_default()), distance)))
        });
}

impl Side {
    /// With the outside to the right of the way from one to the other.
    fn ends(self, Rect { x0, y0, x1, y1 }: Rect) -> [Point; 2] {
        let ends = match self {
            Side::Bottom => [(x0, y0), (x1, y0)],
            Side::Right => [(x1, y0), (x1, y1)],
            Side::Top => [(x1, y1), (x0, y1)],
            Side::Left => [(x0, y1), (x0, y0)],
        };
        ends.map(Point::from)
    }
}

/// For a line that ends on another.
fn flush(width: Option<f64>) -> Nib {
    Nib { cap: Some(kurbo::Cap::Butt), ..Nib::new(1.0, width) }
}

fn even_bounds(context: &mut CallContext, shape: &Shape) -> Outcome<Option<Rect>> {
    let shape = copy(context, shape).map(|shape| context.canvas().evening(0.0).shape(&shape))?;
    bounds(context, &shape)
}

/// Of length 1; down, if the ends are one point.
fn rightwards([a, b]: [Point; 2]) -> Vec2 {
    Some((a - b).turn_90() / norm(a - b)).filter(|way| way.is_finite()).unwrap_or(Vec2::new(0.0, -1.0))
}

fn beside(ends: [Point; 2], distance: f64) -> Point {
    ends[0].midpoint(ends[1]) + distance * rightwards(ends)
}

/// How far a box reaches from its middle, in a direction.
fn reach(bounds: Rect, way: Vec2) -> f64 {
    (way.x.abs() * bounds.width() + way.y.abs() * bounds.height()) / 2.0
}

/// A string is set as `text` would set it, or as a sentence if it has mathematics.
fn shape_of(context: &mut CallContext, label: &Typed) -> Outcome<Shape> {
    match &label.ty {
        Type::Text => {
            let string = <Arc<str>>::take(&mut label.value.view());
            let setting = match crate::library::writing::mathematical(context, &string)
                .map_err(|it| it.arg("label"))?
            {
                Some(sentence) => sentence,
                None => lettering(context, &string, TextStyle::default()).map_err(|it| it.arg("label"))?,
            };
            Ok(copy(context, &setting.shape)?.transformed(Affine::scale(context.canvas().text_size())))
        }
        ty if ty.is_shape() => copy(context, &<Arc<Shape>>::take(&mut label.value.view())),
        ty => Err(Fault::new(format!("`label` must be a string or a shape, but is {}", ty.described()))
            .arg("label")
            .hint("put a value in a string, as in `\"{x}\"`; for mathematics, write `shape(formula(...))`")),
    }
}

/// Adds a label, whose middle goes where `place` says for its bounds.
fn add_label(
    context: &mut CallContext,
    mark: &mut Shape,
    label: Option<Typed>,
    place: &dyn Fn(Rect) -> Point,
) -> Outcome<()> {
    let Some(label) = label.map(|label| shape_of(context, &label)).transpose()? else { return Ok(()) };
    if let Some(bounds) = bounds(context, &label)? {
        mark.append(label.transformed(Affine::translate(place(bounds) - bounds.center())), None);
    }
    Ok(())
}

/// The angle of the first arm, and the turn from there to the second. `None` if an arm has no length.
fn turn([a, corner, b]: [Point; 3], way: Way) -> Option<(f64, f64)> {
    let (a, b) = (a - corner, b - corner);
    let shorter = libm::atan2(a.cross(b) + 0.0, a.dot(b));
    let is_longer = match way {
        Way::Shorter => false,
        Way::Longer => true,
        Way::Anticlockwise => shorter < 0.0,
        Way::Clockwise => shorter > 0.0,
    };
    let sweep = if is_longer { shorter - TAU.copysign(shorter) } else { shorter };
    (a != Vec2::ZERO && b != Vec2::ZERO).then(|| (libm::atan2(a.y, a.x), sweep))
}

#[expect(clippy::too_many_arguments, reason = "they are the built-in's")]
fn angle_mark(
    context: &mut CallContext,
    a: DVec3,
    corner: DVec3,
    b: DVec3,
    radius: f64,
    width: Option<f64>,
    label: Option<Typed>,
    arcs: f64,
    Word(way): Word<Way>,
    upto: f64,
) -> Outcome<()> {
    not_negative(radius, "radius")?;
    require(arcs.fract() == 0.0 && (1.0..=10.0).contains(&arcs), "arcs", "be a whole number from 1 to 10")?;
    let (points, z) = evened(context, [a, corner, b])?;
    let Some((from, sweep)) = turn(points, way) else { return Ok(()) };
    let spacing = (0.15 * radius).max(2.0 * width.unwrap_or(0.0));
    let each =
        (0..arcs as usize).map(|at| figures::arc(points[1], radius + at as f64 * spacing, from, sweep));
    let mut mark = flush(width).stroke_path(context, each.flatten().collect())?;
    add_label(context, &mut mark, label, &|bounds| {
        let middle = direction(from + sweep / 2.0);
        let clear = radius + arcs * spacing + reach(bounds, middle);
        // In a narrow angle it goes further out, to fit between the arms.
        let across =
            reach(bounds, direction(from).turn_90()).max(reach(bounds, direction(from + sweep).turn_90()));
        let fitting = 1.2 * across / libm::sin(sweep.abs().min(PI) / 2.0);
        // Where the arms end, there is room.
        let past_arms =
            norm(points[0] - points[1]).max(norm(points[2] - points[1])) + spacing + reach(bounds, middle);
        points[1] + middle * fitting.min(2.5 * clear).min(past_arms).max(clear)
    })?;
    draw_on(context, mark, z, upto)
}

#[expect(clippy::too_many_arguments, reason = "they are the built-in's")]
fn side_mark(
    context: &mut CallContext,
    a: DVec3,
    b: DVec3,
    label: Option<Typed>,
    ticks: Option<f64>,
    size: f64,
    width: Option<f64>,
    upto: f64,
) -> Outcome<()> {
    let (ticks, half) = (ticks.unwrap_or(label.is_none().into()), not_negative(size, "size")? / 2.0);
    require(
        ticks.fract() == 0.0 && (0.0..=10.0).contains(&ticks),
        "ticks",
        "be a whole number from 0 to 10",
    )?;
    let (ends, z) = evened(context, [a, b])?;
    let (out, spacing) = (rightwards(ends), (0.7 * half).max(2.0 * width.unwrap_or(0.0)));
    let tick = |at: usize| {
        let along = out.turn_90() * spacing * (at as f64 - (ticks - 1.0) / 2.0);
        polyline([-half, half].map(|aside| beside(ends, aside) + along), false)
    };
    let mut mark = match ticks as usize {
        0 => Shape::default(),
        count => flush(width).stroke_path(context, (0..count).flat_map(tick).collect())?,
    };
    let clear = half * if ticks > 0.0 { 2.0 } else { 1.2 };
    add_label(context, &mut mark, label, &|bounds| beside(ends, clear + reach(bounds, out)))?;
    draw_on(context, mark, z, upto)
}

/// A mark and then its label, written on as `fill` would.
fn draw_on(context: &mut CallContext, mark: Shape, z: f64, upto: f64) -> Outcome<()> {
    if upto > 0.0 {
        context.spend(8 * mark.size())?;
        draw_evenly(context.canvas(), if upto < 1.0 { mark.written(upto) } else { mark }, z);
    }
    Ok(())
}

fn brace(
    context: &mut CallContext,
    ends: [Point; 2],
    z: f64,
    label: Option<Typed>,
    margin: f64,
    depth: f64,
    upto: f64,
) -> Outcome<()> {
    // A short brace is shallower, to keep its form.
    let depth = not_negative(depth, "depth")?.min(0.4 * norm(ends[1] - ends[0]));
    let out = rightwards(ends);
    let [a, b] = ends.map(|end| end + margin * out);
    let mut mark = Piece::filled(figures::brace(a, b, depth), Brush::PEN).into();
    add_label(context, &mut mark, label, &|bounds| beside(ends, margin + 1.5 * depth + reach(bounds, out)))?;
    draw_on(context, mark, z, upto)
}

fn surround(
    context: &mut CallContext,
    shape: Arc<Shape>,
    margin: f64,
    width: Option<f64>,
    radius: f64,
    upto: f64,
) -> Outcome<()> {
    not_negative(radius, "radius")?;
    let Some(bounds) = even_bounds(context, &shape)? else { return Ok(()) };
    let path = figures::rounded_rect(bounds.inflate(margin, margin).size().to_vec2(), radius);
    let path = Affine::translate(bounds.center().to_vec2()) * path;
    let lines = Nib { join: Join::Miter, ..Nib::new(upto, width) }.stroke_path(context, path)?;
    draw_evenly(context.canvas(), lines, 0.0);
    Ok(())
}

fn underline(
    context: &mut CallContext,
    shape: Arc<Shape>,
    margin: f64,
    width: Option<f64>,
    upto: f64,
) -> Outcome<()> {
    let Some(bounds) = even_bounds(context, &shape)? else { return Ok(()) };
    let path = polyline(Side::Bottom.ends(bounds.inflate(0.0, margin)), false);
    let lines = Nib::new(upto, width).stroke_path(context, path)?;
    draw_evenly(context.canvas(), lines, 0.0);
    Ok(())
}
