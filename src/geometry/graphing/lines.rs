//! Lines through points: thinning them out, drawing them on, and dashing them.

use glam::DVec3;

/// Each has two points or more, and none is joined to the next.
pub(crate) type Runs = Vec<Vec<DVec3>>;

/// Thinning goes by this many points at a time, since on a zigzag its work grows as their square.
const POINTS_AT_ONCE: usize = 128;

pub(super) fn distance_to_segment(point: DVec3, a: DVec3, b: DVec3) -> f64 {
    let along = b - a;
    let share = (point - a).dot(along) / along.length_squared();
    point.distance(if share > 0.0 { a + share.min(1.0) * along } else { a })
}

/// Leaves out the points that move the line by less than `tolerance`, by Douglas and Peucker's method.
pub(crate) fn thinned(points: &[DVec3], tolerance: f64) -> Vec<DVec3> {
    let mut kept: Vec<DVec3> = points.first().copied().into_iter().collect();
    let (mut from, mut ends) = (0, Vec::new());
    while from + 1 < points.len() {
        let to = ends.pop().unwrap_or((from + POINTS_AT_ONCE).min(points.len() - 1));
        let off = (from + 1..to).map(|at| (at, distance_to_segment(points[at], points[from], points[to])));
        match off.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, distance)| *distance > tolerance) {
            Some((furthest, _)) => ends.extend([to, furthest]),
            None => {
                kept.push(points[to]);
                from = to;
            }
        }
    }
    kept
}

pub(crate) fn length(runs: &[Vec<DVec3>]) -> f64 {
    runs.iter().flat_map(|run| run.array_windows()).map(|[a, b]| a.distance(*b)).sum()
}

/// The first `share` of the length of them all.
pub(crate) fn upto(runs: Runs, share: f64) -> Runs {
    if share >= 1.0 {
        return runs;
    }
    let (mut left, mut drawn) = (share * length(&runs), Vec::new());
    for mut run in runs {
        if left <= 0.0 {
            break;
        }
        for at in 1..run.len() {
            let step = run[at - 1].distance(run[at]);
            left -= step;
            if left <= 0.0 {
                run[at] = run[at].lerp(run[at - 1], -left / step);
                run.truncate(at + 1);
                break;
            }
        }
        drawn.push(run);
    }
    drawn
}

/// Dashes of the length `on`, with `off` between them. Each run starts with a dash.
pub(crate) fn dashed(runs: &[Vec<DVec3>], on: f64, off: f64) -> Runs {
    let mut dashes = Vec::new();
    for run in runs {
        let (mut dash, mut left) = (Some(vec![run[0]]), on);
        for &[a, b] in run.array_windows() {
            let (step, mut gone) = (a.distance(b), 0.0);
            while step - gone > left {
                gone += left;
                let point = a.lerp(b, gone / step);
                (dash, left) = match dash {
                    Some(mut ended) => {
                        ended.push(point);
                        dashes.push(ended);
                        (None, off)
                    }
                    None => (Some(vec![point]), on),
                };
            }
            left -= step - gone;
            dash.iter_mut().for_each(|dash| dash.push(b));
        }
        dashes.extend(dash);
    }
    dashes
}
