//! The kinds of path whose spans take equal shares of u.

use glam::DVec3;

use super::span::coincide;
use super::{Path, PathError, ends_meet};

/// Every point of a Bézier curve depends on all of them, so a longer one would take minutes to draw.
const MOST_BEZIER_POINTS: usize = 5000;

impl Path {
    pub fn polyline(points: Vec<DVec3>, closed: bool) -> Result<Path, PathError> {
        let points = checked_points(points, 2, closed, "a polyline")?;
        Ok(Path::of_even_spans(points.windows(2).map(|pair| [pair[0], pair[1]]).collect(), points))
    }

    /// From `p1` to `p4`, with the velocities `r1` and `r4` there.
    pub fn hermite(p1: DVec3, p4: DVec3, r1: DVec3, r4: DVec3) -> Result<Path, PathError> {
        if let Some(index) = [p1, p4, r1, r4].iter().position(|vector| !vector.is_finite()) {
            return Err((index, "this vector is not finite".into()));
        }
        Path::bezier(hermite_span(p1, p4, r1, r4).to_vec())
    }

    pub fn bezier(points: Vec<DVec3>) -> Result<Path, PathError> {
        let points = checked_points(points, 2, false, "a Bézier curve")?;
        if points.len() > MOST_BEZIER_POINTS {
            let message =
                format!("a Bézier curve has at most {MOST_BEZIER_POINTS} points; a B-spline has no limit");
            return Err((0, message));
        }
        let weighted = points.iter().map(|point| point.extend(1.0)).collect();
        Ok(Path::new(points.len() - 1, weighted, vec![0.0, 1.0], points))
    }

    /// Centripetal, so that no span loops or has a cusp. A point given twice running makes a corner.
    pub fn catmull_rom(points: Vec<DVec3>, closed: bool) -> Result<Path, PathError> {
        let points = checked_points(points, 2, closed, "a Catmull-Rom spline")?;
        let count = points.len() - 1;
        // Each span lasts the square root of its chord: this is that time, and its mean velocity.
        let leg = |span: usize| {
            let (from, to) = (points[span % count], points[span % count + 1]);
            let time = from.distance(to).sqrt();
            (!coincide(from, to) && time > 0.0).then(|| (time, (to - from) / time))
        };
        let span = |span: usize| {
            let Some((time, velocity)) = leg(span) else { return [points[span]; 4] };
            let shared_with = |neighbour: Option<usize>| match neighbour.and_then(leg) {
                Some((other_time, other)) => velocity.lerp(other, time / (time + other_time)) * time,
                None => velocity * time,
            };
            let before = (closed || span > 0).then_some(span + count - 1);
            let after = (closed || span + 1 < count).then_some(span + 1);
            hermite_span(points[span], points[span + 1], shared_with(before), shared_with(after))
        };
        Ok(Path::of_even_spans((0..count).map(span).collect(), points))
    }

    /// Barsky's: with a bias of 1 and no tension it is the uniform cubic B-spline. Each span is shaped by four
    /// points in a row, so an open one stops short of its first and last.
    pub fn beta_spline(points: Vec<DVec3>, bias: f64, tension: f64, closed: bool) -> Result<Path, PathError> {
        let points = checked_points(points, if closed { 3 } else { 4 }, closed, "a beta-spline")?;
        if !(bias > 0.0 && bias.is_finite()) {
            return Err((1, format!("the bias must be more than 0, not {bias}; 1 is even")));
        }
        if !(tension >= 0.0 && tension.is_finite()) {
            return Err((2, format!("the tension must be 0 or more, not {tension}")));
        }
        let cubed = bias * bias * bias;
        let total = tension + 2.0 * cubed + 4.0 * bias * (bias + 1.0) + 2.0;
        let distinct = points.len() - usize::from(closed);
        // Where two spans meet beside a point, and the velocity with which the first of them arrives.
        let joint = |index: usize| {
            let [before, own, after] =
                [index + distinct - 1, index, index + 1].map(|it| points[it % distinct]);
            let (back, on) = ((before - own) / total, (after - own) / total);
            (own + 2.0 * (cubed * back + on), 6.0 * (on - bias * bias * back))
        };
        let span = |index: usize| {
            let ((from, arriving), (to, leaving)) = (joint(index), joint(index + 1));
            hermite_span(from, to, arriving * bias, leaving)
        };
        let spans = if closed { 0..distinct } else { 1..distinct - 2 };
        Ok(Path::of_even_spans(spans.map(span).collect(), points))
    }

    /// Chains of cubics, one after another. There is at least one cubic in each, and at least one chain.
    pub fn of_chains(chains: &[Vec<[DVec3; 4]>]) -> Path {
        let (mut spans, mut hops) = (Vec::new(), Vec::new());
        for chain in chains {
            hops.extend((!spans.is_empty()).then_some(spans.len()));
            spans.extend_from_slice(chain);
        }
        let mut controls = spans.as_flattened().to_vec();
        controls.dedup();
        Path { hops, ..Path::of_even_spans(spans, controls) }
    }

    fn of_even_spans<const POINTS: usize>(spans: Vec<[DVec3; POINTS]>, controls: Vec<DVec3>) -> Path {
        let breaks = (0..=spans.len()).map(|span| span as f64 / spans.len() as f64).collect();
        let weighted = spans.as_flattened().iter().map(|point| point.extend(1.0)).collect();
        Path::new(POINTS - 1, weighted, breaks, controls)
    }
}

fn hermite_span(from: DVec3, to: DVec3, start_velocity: DVec3, end_velocity: DVec3) -> [DVec3; 4] {
    [from, from + start_velocity / 3.0, to - end_velocity / 3.0, to]
}

/// Checks a path's first argument. A closed ring comes back ending on its first point, whether or not it was
/// given so.
pub(super) fn checked_points(
    mut points: Vec<DVec3>,
    least: usize,
    closed: bool,
    kind: &str,
) -> Result<Vec<DVec3>, PathError> {
    if let Some(index) = points.iter().position(|point| !point.is_finite()) {
        return Err((0, format!("the point at index {index} is not finite")));
    }
    if points.len() < least {
        return Err((0, format!("{kind} needs at least {least} points, but this list has {}", points.len())));
    }
    if closed {
        if ends_meet([points[points.len() - 1], points[0]], &points) {
            points.pop();
        }
        points.push(points[0]);
    }
    Ok(points)
}
