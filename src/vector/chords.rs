//! Curves as runs of straight lines, by Wang's bound on how far a Bézier strays from its chords.

use kurbo::{BezPath, CubicBez, ParamCurve, PathEl, Point, QuadBez, Rect};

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
    let (mut points, mut start) = (Vec::new(), Point::ZERO);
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
    let bend = ((p0 - p1) + (p2 - p1)).hypot2().max(((p1 - p2) + (p3 - p2)).hypot2()).sqrt();
    let chords = (0.75 * bend / tolerance).sqrt().ceil();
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

/// Closed polygons that fill the same part of `seen` as `path` does, and reach no further.
pub(crate) fn polygons(path: impl IntoIterator<Item = PathEl>, tolerance: f64, seen: Rect) -> BezPath {
    let mut polygons = Vec::new();
    each_polyline(path, tolerance, seen, |points, _| {
        let is_inside = |point: &Point| seen.overlaps(Rect::from_points(*point, *point));
        if !points.iter().all(is_inside) {
            cut(points, seen);
        }
        if let [first, others @ ..] = &points[..] {
            polygons.push(PathEl::MoveTo(*first));
            polygons.extend(others.iter().copied().map(PathEl::LineTo));
            polygons.push(PathEl::ClosePath);
        }
    });
    BezPath::from_vec(polygons)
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
