//! B-splines, rational or not, cut into Bézier spans at their knots.

use glam::{DVec3, DVec4};

use super::kinds::checked_points;
use super::{Path, PathError};

/// Cutting one span takes the cube of the degree.
const HIGHEST_DEGREE: usize = 64;

impl Path {
    /// With even knots, and clamped to its first and last points unless it is closed.
    pub fn bspline(points: Vec<DVec3>, degree: f64, closed: bool) -> Result<Path, PathError> {
        let degree = checked_degree(degree).map_err(|message| (1, message))?;
        let least = if closed { 3 } else { degree + 1 };
        let points = checked_points(points, least, closed, &format!("a B-spline of degree {degree}"))?;
        let mut weighted: Vec<DVec4> = points.iter().map(|point| point.extend(1.0)).collect();
        if !closed {
            return Ok(Path::cut_at_knots(degree, &weighted, &clamped_knots(points.len(), degree), points));
        }
        // Starting a little way back makes the path begin beside its first point.
        weighted.pop();
        let (ring, back) = (weighted.len(), (degree - 1) / 2);
        let wrapped: Vec<DVec4> =
            (0..ring + degree).map(|at| weighted[(at + ring - back % ring) % ring]).collect();
        let knots: Vec<f64> = (0..=wrapped.len() + degree).map(|knot| knot as f64).collect();
        Ok(Path::cut_at_knots(degree, &wrapped, &knots, points))
    }

    /// u from 0 to 1 covers the knots over which the curve is defined, whatever their scale.
    pub fn nurbs(
        points: Vec<DVec3>,
        weights: &[f64],
        degree: f64,
        knots: Option<&[f64]>,
    ) -> Result<Path, PathError> {
        let degree = checked_degree(degree).map_err(|message| (2, message))?;
        let points = checked_points(points, degree + 1, false, &format!("a NURBS curve of degree {degree}"))?;
        check_weights(weights, points.len()).map_err(|message| (1, message))?;
        let knots = knots.map_or_else(|| clamped_knots(points.len(), degree), <[f64]>::to_vec);
        check_knots(&knots, points.len(), degree).map_err(|message| (3, message))?;
        let weighted: Vec<DVec4> =
            points.iter().zip(weights).map(|(point, &w)| point.extend(1.0) * w).collect();
        Ok(Path::cut_at_knots(degree, &weighted, &knots, points))
    }

    fn cut_at_knots(degree: usize, weighted: &[DVec4], knots: &[f64], controls: Vec<DVec3>) -> Path {
        let (first, last) = (knots[degree], knots[weighted.len()]);
        let (mut spans, mut breaks) = (Vec::new(), vec![0.0]);
        let mut scratch = Vec::new();
        for (points, knots) in weighted.windows(degree + 1).zip(knots[1..].windows(2 * degree)) {
            let (from, to) = (knots[degree - 1], knots[degree]);
            let end = (to - first) / (last - first);
            if end == breaks[breaks.len() - 1] {
                continue;
            }
            breaks.push(end);
            // Bézier point k is de Boor's construction with the span's end for k levels and its start for the rest.
            for point in 0..=degree {
                points.clone_into(&mut scratch);
                for level in 0..degree {
                    let at = if level < point { to } else { from };
                    for index in 0..degree - level {
                        let (low, high) = (knots[index + level], knots[index + degree]);
                        scratch[index] = scratch[index].lerp(scratch[index + 1], (at - low) / (high - low));
                    }
                }
                spans.push(scratch[0]);
            }
        }
        Path::new(degree, spans, breaks, controls)
    }
}

fn clamped_knots(points: usize, degree: usize) -> Vec<f64> {
    (0..=points + degree).map(|knot| (knot.clamp(degree, points) - degree) as f64).collect()
}

fn checked_degree(degree: f64) -> Result<usize, String> {
    if degree.fract() == 0.0 && (1.0..=HIGHEST_DEGREE as f64).contains(&degree) {
        Ok(degree as usize)
    } else {
        Err(format!("the degree must be a whole number from 1 to {HIGHEST_DEGREE}, not {degree}"))
    }
}

fn check_weights(weights: &[f64], points: usize) -> Result<(), String> {
    if weights.len() != points {
        return Err(format!("{points} points need {points} weights, but this list has {}", weights.len()));
    }
    let wrong = weights.iter().enumerate().find(|(_, weight)| !(**weight > 0.0 && weight.is_finite()));
    let Some((index, weight)) = wrong else { return Ok(()) };
    Err(format!("weights must be more than 0, but the one at index {index} is {weight}"))
}

fn check_knots(knots: &[f64], points: usize, degree: usize) -> Result<(), String> {
    let needed = points + degree + 1;
    if knots.len() != needed {
        return Err(format!(
            "{points} points of degree {degree} need {needed} knots (points + degree + 1), but this list has {}",
            knots.len()
        ));
    }
    if let Some(index) = knots.iter().position(|knot| !(knot - knots[0]).is_finite()) {
        return Err(format!("the knot at index {index} is not finite"));
    }
    if let Some(index) = (1..needed).find(|&index| knots[index] < knots[index - 1]) {
        let (before, knot) = (knots[index - 1], knots[index]);
        return Err(format!("knots must never decrease, but {knot} at index {index} comes after {before}"));
    }
    let (first, last) = (knots[degree], knots[points]);
    if first == last {
        return Err(format!(
            "the curve runs from the knot at index {degree} to that at {points}, but both are {first}"
        ));
    }
    match knots.windows(degree + 1).find(|run| run[0] == run[degree] && run[0] > first && run[0] < last) {
        Some(&[knot, ..]) => Err(format!(
            "the knot {knot} would break the curve in two: an inner knot may appear at most {degree} times"
        )),
        _ => Ok(()),
    }
}
