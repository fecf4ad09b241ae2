//! Blends fills and lines. Two that have no halfway, such as an image and a colour, are both drawn, as one fades
//! out and the other in.

use std::sync::Arc;

use kurbo::{Affine, Dashes, Point, Stroke, Vec2};

use super::flight::Flight;
use crate::geometry::blend::lerp;
use crate::geometry::color::Color;
use crate::vector::{Brush, Course, Gradient, Ink, Line};

/// Dashes whose patterns have no shorter common length than this do not blend.
const LONGEST_PATTERN: usize = 64;

/// The opacities of two things of which one takes the other's place. Together they stay nearly opaque.
pub(super) fn crossfade(t: f64) -> [f64; 2] {
    [1.0 - t * t, t * (2.0 - t)]
}

/// What each end's opacity is multiplied by when they do not blend.
fn fades<T>(ends: &[Option<T>; 2], t: f64) -> [f64; 2] {
    if ends.iter().all(Option::is_some) { crossfade(t) } else { [1.0 - t, t] }
}

/// Both are in one space.
pub(super) fn fills(mut ends: [Option<Brush>; 2], t: f64) -> [Option<Brush>; 2] {
    if let [Some(a), Some(b)] = &ends
        && let Some(brush) = brush(a, b, t)
    {
        return [Some(brush), None];
    }
    for (end, fade) in fades(&ends, t).into_iter().enumerate() {
        ends[end].iter_mut().for_each(|brush| brush.opacity *= fade);
    }
    ends
}

/// Each line comes with the end whose path its dashes go by. `starts_alike` is whether both would do.
pub(super) fn lines(
    ends: [Option<Line>; 2],
    t: f64,
    starts_alike: bool,
) -> [Option<(Line, Option<usize>)>; 2] {
    let is_dashed =
        ends.each_ref().map(|line| line.as_ref().is_some_and(|it| !it.style.dash_pattern.is_empty()));
    if let [Some(a), Some(b)] = &ends
        && (starts_alike || is_dashed != [true; 2])
        && let (Some(brush), Some(style)) = (brush(&a.brush, &b.brush, t), stroke(&a.style, &b.style, t))
    {
        return [Some((Line { brush, style }, is_dashed.iter().position(|&it| it))), None];
    }
    let (fades, mut order) = (fades(&ends, t), 0..);
    ends.map(|line| {
        let (end, mut line) = (order.next()?, line?);
        line.brush.opacity *= fades[end];
        Some((line, is_dashed[end].then_some(end)))
    })
}

/// With its width and dashes multiplied.
pub(super) fn scaled(mut line: Line, scale: f64) -> Line {
    let style = &mut line.style;
    let lengths = [&mut style.width, &mut style.dash_offset].into_iter().chain(&mut style.dash_pattern);
    lengths.for_each(|length| *length *= scale);
    line
}

fn stroke(a: &Stroke, b: &Stroke, t: f64) -> Option<Stroke> {
    // A width of 0 is a thin line, and not the limit of narrow ones.
    if (a.width == 0.0) != (b.width == 0.0) {
        return None;
    }
    let (dash_pattern, dash_offset) = match (&a.dash_pattern[..], &b.dash_pattern[..]) {
        ([], []) => (Dashes::new(), 0.0),
        (own, []) => (gaps_closed(own, t), a.dash_offset),
        ([], own) => (gaps_closed(own, 1.0 - t), b.dash_offset),
        (first, second) => {
            let is_whole =
                |count: &usize| [2, first.len(), second.len()].iter().all(|it| count.is_multiple_of(*it));
            let count = (1..=LONGEST_PATTERN).find(is_whole)?;
            let length = |at: usize| lerp(first[at % first.len()], second[at % second.len()], t);
            ((0..count).map(length).collect(), lerp(a.dash_offset, b.dash_offset, t))
        }
    };
    let (width, miter_limit) = (lerp(a.width, b.width, t), lerp(a.miter_limit, b.miter_limit, t));
    Some(Stroke { width, miter_limit, dash_pattern, dash_offset, ..(if t < 0.5 { a } else { b }).clone() })
}

/// The same dashes, each grown over this share of the gap after it.
fn gaps_closed(pattern: &[f64], share: f64) -> Dashes {
    let even = pattern.repeat(1 + pattern.len() % 2);
    even.chunks(2).flat_map(|it| [it[0] + it[1] * share, it[1] * (1.0 - share)]).collect()
}

fn brush(a: &Brush, b: &Brush, t: f64) -> Option<Brush> {
    let ink = match (&a.ink, &b.ink) {
        (a, b) if a == b => a.clone(),
        (&Ink::Solid { color: first, of_pen: from }, &Ink::Solid { color: second, of_pen: to }) => {
            // Each colour counts as far as the pen leaves it to show.
            let (early, late) = ((1.0 - t) * (1.0 - from), t * (1.0 - to));
            let share = if early + late > 0.0 { late / (early + late) } else { t };
            Ink::Solid { color: first.mix(second, share), of_pen: lerp(from, to, t) }
        }
        (Ink::Gradient(own), &Ink::Solid { color, of_pen: 0.0 }) => towards(own, color, t),
        (&Ink::Solid { color, of_pen: 0.0 }, Ink::Gradient(own)) => towards(own, color, 1.0 - t),
        (Ink::Gradient(a), Ink::Gradient(b)) => Ink::Gradient(Arc::new(gradient(a, b, t)?)),
        _ => return None,
    };
    Some(Brush { ink, opacity: lerp(a.opacity, b.opacity, t) })
}

fn towards(gradient: &Gradient, color: Color, t: f64) -> Ink {
    let stops = gradient.stops.iter().map(|&(at, own)| (at, own.mix(color, t))).collect();
    Ink::Gradient(Arc::new(Gradient { stops, ..*gradient }))
}

fn gradient(a: &Gradient, b: &Gradient, t: f64) -> Option<Gradient> {
    let circle = |a: (Point, f64), b: (Point, f64)| (a.0.lerp(b.0, t), lerp(a.1, b.1, t));
    let (course, ends) = match (a.course, b.course) {
        (Course::Linear { from, to }, Course::Linear { from: other_from, to: other_to }) => {
            let course = Course::Linear { from: Point::new(-0.5, 0.0), to: Point::new(0.5, 0.0) };
            (course, [ramp(from, to, a.transform), ramp(other_from, other_to, b.transform)])
        }
        (Course::Radial { from, to }, Course::Radial { from: other_from, to: other_to }) => (
            Course::Radial { from: circle(from, other_from), to: circle(to, other_to) },
            [a.transform, b.transform],
        ),
        (
            Course::Sweep { center, from, to },
            Course::Sweep { center: other, from: other_from, to: other_to },
        ) => {
            let (center, from, to) =
                (center.lerp(other, t), lerp(from, other_from, t), lerp(to, other_to, t));
            (Course::Sweep { center, from, to }, [a.transform, b.transform])
        }
        _ => return None,
    };
    let blends = a.beyond == b.beyond && ends[0].determinant() * ends[1].determinant() > 0.0;
    let pivot = match course {
        Course::Linear { .. } => Point::ORIGIN,
        Course::Radial { to: (center, _), .. } | Course::Sweep { center, .. } => center,
    };
    (blends && !a.stops.is_empty() && !b.stops.is_empty()).then(|| Gradient {
        course,
        stops: stops(&a.stops, &b.stops, t),
        beyond: a.beyond,
        transform: Flight::new(ends, pivot).at(t, 0.0),
    })
}

/// The turn, scale and move that put a unit gradient along x where this one is.
fn ramp(from: Point, to: Point, transform: Affine) -> Affine {
    let [a, b, c, d, ..] = transform.inverse().as_coeffs();
    let rate = (to - from) / (to - from).hypot2();
    let slope = Vec2::new(a * rate.x + b * rate.y, c * rate.x + d * rate.y);
    let (way, middle) = (slope / slope.hypot2(), transform * from.midpoint(to));
    Affine::new([way.x, way.y, -way.y, way.x, middle.x, middle.y])
}

/// In turn. The gradient with fewer repeats some, which changes nothing in it.
fn stops(a: &[(f64, Color)], b: &[(f64, Color)], t: f64) -> Vec<(f64, Color)> {
    let count = a.len().max(b.len());
    let stop = |at: usize| {
        let (a, b) = (a[at * a.len() / count], b[at * b.len() / count]);
        (lerp(a.0, b.0, t), a.1.mix(b.1, t))
    };
    (0..count).map(stop).collect()
}
