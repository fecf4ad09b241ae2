//! Curves as runs of straight lines, by Wang's bound on how far a Bézier strays from its chords.

use glam::DVec2;
use kurbo::{CubicBez, ParamCurve, PathEl, Point, QuadBez, Rect};

/// A curve that needs more chords is halved first, so that what is out of sight can be skipped.
const MOST_CHORDS: f64 = 64.0;
const MOST_HALVINGS: u32 = 40;

/// Gives `each` the points of every subpath, and whether it is closed. They keep within `tolerance` of the curves
/// wherever those may be inside `seen`.
pub(crate) fn each_polyline(
    path: impl IntoIterator<Item = PathEl>,
    tolerance: f64,
    seen: Rect,
    mut each: impl FnMut(&mut Vec<Point>, bool),
) {
    let (mut points, mut start) = (Vec::with_capacity(256), Point::ZERO);
    let mut finish = |points: &mut Vec<Point>, is_closed: bool| {
        if points.len() > 1 {
            each(points, is_closed);
        }
        points.clear();
    };
    for element in path {
        if points.is_empty() {
            points.push(start);
        }
        let from = points[points.len() - 1];
        match element {
            PathEl::MoveTo(to) => {
                finish(&mut points, false);
                start = to;
            }
            PathEl::LineTo(to) => points.push(to),
            PathEl::QuadTo(a, to) => add(QuadBez::new(from, a, to).raise(), tolerance, seen, 0, &mut points),
            PathEl::CurveTo(a, b, to) => add(CubicBez::new(from, a, b, to), tolerance, seen, 0, &mut points),
            PathEl::ClosePath => finish(&mut points, true),
        }
    }
    finish(&mut points, false);
}

fn add(curve: CubicBez, tolerance: f64, seen: Rect, halvings: u32, points: &mut Vec<Point>) {
    let CubicBez { p0, p1, p2, p3 } = curve;
    let bend_squared = ((p0 - p1) + (p2 - p1)).hypot2().max(((p1 - p2) + (p3 - p2)).hypot2());
    // Most of a morph's curves are this short.
    if bend_squared < tolerance * tolerance / (0.75 * 0.75) {
        return points.push(p3);
    }
    let chords = (0.75 * bend_squared.sqrt() / tolerance).sqrt().ceil();
    let is_seen = Rect::from_points(p0, p3).union_pt(p1).union_pt(p2).overlaps(seen);
    if is_seen && chords.is_finite() && halvings < MOST_HALVINGS {
        if chords > MOST_CHORDS {
            let halves: [CubicBez; 2] = curve.subdivide().into();
            return halves.into_iter().for_each(|half| add(half, tolerance, seen, halvings + 1, points));
        }
        points.extend((1..chords as u32).map(|step| curve.eval(f64::from(step) / chords)));
    }
    points.push(p3);
}

/// Gives `each` the corners of closed polygons that fill the same part of `seen` as `path` does, and reach no
/// further, and the box round each.
pub(crate) fn each_polygon(
    path: impl IntoIterator<Item = PathEl>,
    tolerance: f64,
    seen: Rect,
    mut each: impl FnMut(&[Point], Rect),
) {
    each_polyline(path, tolerance, seen, |points, _| {
        let bounds = bounds_of(points).filter(|bounds| seen.contains_rect(*bounds)).or_else(|| {
            cut(points, seen);
            bounds_of(points)
        });
        if let Some(bounds) = bounds {
            each(points, bounds);
        }
    });
}

/// `None` if there are none, or one is no number.
fn bounds_of(points: &[Point]) -> Option<Rect> {
    let all = points.iter().map(|point| DVec2::new(point.x, point.y));
    let first = all.clone().next()?;
    let (min, max, sum) =
        all.fold((first, first, first), |(min, max, sum), it| (min.min(it), max.max(it), sum + it));
    (!sum.is_nan()).then(|| Rect::new(min.x, min.y, max.x, max.y))
}

/// Sutherland and Hodgman's clipping. A polygon that is not finite is dropped.
fn cut(points: &mut Vec<Point>, to: Rect) {
    for (is_x, edge, sign) in
        [(true, to.x0, 1.0), (true, to.x1, -1.0), (false, to.y0, 1.0), (false, to.y1, -1.0)]
    {
        let depth = |point: Point| sign * (if is_x { point.x } else { point.y } - edge);
        let corners = std::mem::take(points);
        for (from, next) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            let (here, there) = (depth(*from), depth(*next));
            points.extend((here >= 0.0).then_some(*from));
            if (here >= 0.0) != (there >= 0.0) {
                let (inside, outside) = if here >= 0.0 { (*from, *next) } else { (*next, *from) };
                let meeting = inside.lerp(outside, depth(inside) / (depth(inside) - depth(outside)));
                points.push(if is_x { Point::new(edge, meeting.y) } else { Point::new(meeting.x, edge) });
            }
        }
    }
    if !points.iter().all(|point| point.is_finite()) {
        points.clear();
    }
}
