//! More flat figures to go with `circle` and `rect`, and bent and dashed lines.

use std::f64::consts::{FRAC_PI_2, PI, TAU};

use kurbo::{Affine, BezPath, Point, Vec2};

use super::common::flat;
use super::strokes::{Heads, Nib, draw_evenly};
use crate::geometry::shapes;
use crate::library::drawing::meshes::finished;
use crate::library::prelude::*;
use crate::vector::{Brush, Piece, figures};

const MOST_CORNERS: f64 = 10_000.0;

pub(super) fn declare(library: &mut Library) {
    library.heading("More flat shapes");
    library
        .add("rect(size = 1, radius)", "A square whose corners are rounded.", "rect(2, radius: 0.3)")
        .sense(Sense::ByName, &["radius"])
        .shape(|context: &mut CallContext, size: f64, radius: f64| {
            rounded(context, DVec3::splat(size), radius)
        });
    library
        .add(
            "rect(size, radius)",
            "A rectangle whose corners are rounded, by at most half its shorter side.",
            "shape(rect((4, 2), radius: 1)).area ~= 4 + pi",
        )
        .sense(Sense::ByName, &["radius"])
        .shape(rounded);
    library
        .add(
            "ellipse(size = (1, 0.5))",
            "An ellipse of this width and height.",
            "shape(ellipse((4, 2))).area ~= 2 * pi",
        )
        .shape(|context: &mut CallContext, size: DVec3| {
            let circle = figures::arc(Point::ORIGIN, 0.5, 0.0, TAU);
            figure(context, Affine::scale_non_uniform(size.x.abs(), size.y.abs()) * circle)
        });
    library
        .add(
            "ring(radius = 0.5, inner)",
            "A disc with a hole, by default of half its radius.",
            "ring(1, 0.8)",
        )
        .shape(|context: &mut CallContext, radius: f64, inner: Option<f64>| {
            sector(context, radius, 0.0, TAU, inner.unwrap_or(radius / 2.0))
        });
    library
        .add(
            "sector(radius = 0.5, from = 0, to = 90deg, inner = 0)",
            "A slice of a disc between two angles, anticlockwise from x; or with an `inner` radius, of a ring.",
            "shape(sector(2, 0, 90deg)).area ~= pi",
        )
        .on(Scale::Angle, &["from", "to"])
        .shape(sector);
    library
        .add(
            "polygon(sides, radius = 0.5)",
            "A regular polygon that stands on a side, with its corners at `radius`.",
            "shape(polygon(4, 1)).area ~= 2",
        )
        .shape(|context: &mut CallContext, sides: f64, radius: f64| {
            let first = PI / sides - FRAC_PI_2;
            let radii = [not_negative(radius, "radius")?; 2];
            figure(context, figures::spiked(corners(sides, "sides", 3.0)?, radii, first))
        });
    library
        .add(
            "star(radius = 0.5, inner, points = 5)",
            "A star with a point at the top, and its notches at the radius `inner`.",
            "star(1, points: 6)",
        )
        .shape(|context: &mut CallContext, radius: f64, inner: Option<f64>, points: f64| {
            let count = 2 * corners(points, "points", 2.0)?;
            // From five points up, each edge lines up with another.
            let share = (libm::cos(TAU / points) / libm::cos(PI / points)).clamp(0.38, 0.7);
            let inner = inner.unwrap_or(radius * if points < 5.0 { 0.3 } else { share });
            let radii = [not_negative(radius, "radius")?, not_negative(inner, "inner")?];
            figure(context, figures::spiked(count, radii, FRAC_PI_2))
        });
    lines(library);
}

fn lines(library: &mut Library) {
    library
        .add(
            "arc(radius = 0.5, from = 0, to = 90deg, width, dash, arrow = none, upto = 1)",
            "A line round the pen between two angles: anticlockwise from x, or clockwise if `to` is the less. The rest is \
             as for `draw`.",
            "length(outline(shape(arc(2, 0, 90deg)))) ~= pi",
        )
        .on(Scale::Angle, &["from", "to"])
        .on(Scale::Share, &["upto"])
        .mark(arc);
    library
        .add(
            "line(a, b, width, bend = 0, dash, arrow = none, upto = 1)",
            "A flat line that may be dashed, as for `draw`. It is an arc that turns by the angle `bend`, and for a \
             positive one bulges to the left of the way from `a` to `b`.",
            "line((-1, 0), (1, 0), bend: 60deg, dash: 0.1)",
        )
        .sense(Sense::ByName, &["bend"]).on(Scale::Angle, &["bend"])
        .on(Scale::Share, &["upto"])
        .mark(line);
    library
        .add(
            "arrow(a, b, width, bend = 0, dash, arrow = end, upto = 1)",
            "The same with a head, or with `arrow: both`, two.",
            "arrow((-1, 0), (1, 0), bend: 90deg, upto: time)",
        )
        .sense(Sense::ByName, &["bend"])
        .on(Scale::Angle, &["bend"])
        .on(Scale::Share, &["upto"])
        .mark(arrow);
}

fn corners(count: f64, name: &'static str, least: f64) -> Outcome<usize> {
    let is_allowed = count.fract() == 0.0 && (least..=MOST_CORNERS).contains(&count);
    require(is_allowed, name, format_args!("be a whole number from {least} to {MOST_CORNERS}"))?;
    Ok(count as usize)
}

fn rounded(context: &mut CallContext, size: DVec3, radius: f64) -> Outcome<()> {
    figure(context, figures::rounded_rect(Vec2::new(size.x, size.y), not_negative(radius, "radius")?))
}

fn sector(context: &mut CallContext, radius: f64, from: f64, to: f64, inner: f64) -> Outcome<()> {
    not_negative(radius, "radius")?;
    require((0.0..=radius).contains(&inner), "inner", "be from 0 to `radius`")?;
    figure(context, figures::sector(radius, inner, from % TAU, (to - from).clamp(-TAU, TAU)))
}

/// Among solids it is a lit surface, as a circle is.
fn figure(context: &mut CallContext, path: BezPath) -> Outcome<()> {
    context.spend(4 * path.elements().len())?;
    let size = path.control_box().size().max_side();
    if size == 0.0 {
        return Ok(());
    }
    let canvas = context.canvas();
    if canvas.pen.is_head_on() && canvas.material().texture().is_none() {
        canvas.flat_figure(Arc::new(Piece::filled(path, Brush::PEN).into()));
        return Ok(());
    }
    // A hole is reached by a slit of no width.
    let (mut corners, mut start) = (Vec::new(), Point::ORIGIN);
    kurbo::flatten(Affine::scale(1.0 / size) * &path, 2e-4, |element| {
        if let kurbo::PathEl::MoveTo(point) = element {
            start = point;
        }
        let point = element.end_point().unwrap_or(start);
        corners.push(DVec2::new(point.x, point.y).as_vec2().as_dvec2());
    });
    corners.dedup();
    if corners.first() == corners.last() {
        corners.pop();
    }
    if corners.len() >= 3 && size.is_finite() {
        let mesh = finished(context, shapes::polygon(&corners, 0.0).map_err(Fault::new)?)?;
        context.canvas().mesh(mesh, DAffine3::from_scale(DVec3::splat(size)));
    }
    Ok(())
}

#[expect(clippy::too_many_arguments, reason = "they are the built-in's")]
fn arc(
    context: &mut CallContext,
    radius: f64,
    from: f64,
    to: f64,
    width: Option<f64>,
    dash: Option<Typed>,
    Word(arrow): Word<Heads>,
    upto: f64,
) -> Outcome<()> {
    let path = figures::arc(Point::ORIGIN, not_negative(radius, "radius")?, from % TAU, to - from);
    let path = context.canvas().evening(0.0).path(path);
    let lines = Nib { dash, arrow, ..Nib::new(upto, width) }.stroke_path(context, path)?;
    draw_evenly(context.canvas(), lines, 0.0);
    Ok(())
}

/// Points of the pen's space in its even frame, and the z that they must share.
pub(super) fn evened<const COUNT: usize>(
    context: &mut CallContext,
    points: [DVec3; COUNT],
) -> Outcome<([Point; COUNT], f64)> {
    let reach = points.iter().fold(0.0, |reach, point| point.length().max(reach));
    if points.iter().any(|point| (point.z - points[0].z).abs() > 1e-9 * reach) {
        return Err(Fault::new("this is drawn flat in xy, but its points differ in z")
            .hint("turn the pen to its plane, and leave z out"));
    }
    let evening = context.canvas().evening(points[0].z);
    Ok((points.map(|point| evening.point(flat(point))), points[0].z))
}

#[expect(clippy::too_many_arguments, reason = "they are the built-in's")]
fn line(
    context: &mut CallContext,
    a: DVec3,
    b: DVec3,
    width: Option<f64>,
    bend: f64,
    dash: Option<Typed>,
    Word(arrow): Word<Heads>,
    upto: f64,
) -> Outcome<()> {
    require(bend.abs() < TAU, "bend", "be less than a whole turn, as `60deg` is")?;
    let ([a, b], z) = evened(context, [a, b])?;
    let lines =
        Nib { dash, arrow, ..Nib::new(upto, width) }.stroke_path(context, figures::bent_line(a, b, bend))?;
    draw_evenly(context.canvas(), lines, z);
    Ok(())
}

#[expect(clippy::too_many_arguments, reason = "they are the built-in's")]
fn arrow(
    context: &mut CallContext,
    a: DVec3,
    b: DVec3,
    width: Option<f64>,
    bend: f64,
    dash: Option<Typed>,
    arrow: Word<Heads>,
    upto: f64,
) -> Outcome<()> {
    let ([from, to], _) = evened(context, [a, b])?;
    let length = crate::vector::norm(to - from);
    let fitting = (length / 36.0).min(0.15 * context.canvas().text_size());
    line(context, a, b, width.or(Some(fitting)), bend, dash, arrow, upto)
}
