//! The outlines of common figures. Closed ones run anticlockwise.

use std::f64::consts::{FRAC_PI_2, FRAC_PI_8, TAU};

use kurbo::{Affine, BezPath, Point, Vec2};

use super::measured::norm;
use super::polyline;

/// The unit vector at an angle from x.
pub(crate) fn direction(angle: f64) -> Vec2 {
    // Exact at the quarters, so that the bounds of round things are.
    let quarters = angle / FRAC_PI_2;
    if quarters == quarters.round() {
        let (x, y) =
            [(1.0, 0.0), (0.0, 1.0), (-1.0, 0.0), (0.0, -1.0)][quarters.rem_euclid(4.0) as usize % 4];
        return Vec2::new(x, y);
    }
    Vec2::new(libm::cos(angle), libm::sin(angle))
}

/// Goes on round a circle from the angle `from`, where the path is, in cubics that are true to 1e-7 of the radius.
fn add_arc(path: &mut BezPath, center: Point, radius: f64, from: f64, sweep: f64) {
    let count = (sweep.abs() / FRAC_PI_8 - 1e-9).ceil().max(1.0);
    let handle = 4.0 / 3.0 * libm::tan(sweep / count / 4.0);
    for index in 0..count as usize {
        let [a, b] = [index, index + 1].map(|at| radius * direction(from + sweep * (at as f64 / count)));
        path.curve_to(center + a + handle * a.turn_90(), center + b - handle * b.turn_90(), center + b);
    }
}

/// Clockwise if `sweep` is negative. A whole turn or more is a closed circle.
pub(crate) fn arc(center: Point, radius: f64, from: f64, sweep: f64) -> BezPath {
    let mut path = BezPath::new();
    if sweep != 0.0 {
        let start = center + radius * direction(from);
        path.move_to(start);
        add_arc(&mut path, center, radius, from, sweep.clamp(-TAU, TAU));
        if sweep.abs() >= TAU {
            // On its very start, so that no tiny line closes it.
            if let Some(kurbo::PathEl::CurveTo(.., end)) = path.elements_mut().last_mut() {
                *end = start;
            }
            path.close_path();
        }
    }
    path
}

/// What lies between two radii and two angles.
pub(crate) fn sector(outer: f64, inner: f64, from: f64, sweep: f64) -> BezPath {
    let (from, sweep) = if sweep < 0.0 { (from + sweep, -sweep) } else { (from, sweep) };
    let mut path = arc(Point::ORIGIN, outer, from, sweep);
    if sweep >= TAU && inner > 0.0 {
        path.extend(arc(Point::ORIGIN, inner, from, -TAU));
    } else if sweep < TAU && sweep > 0.0 {
        path.line_to((inner * direction(from + sweep)).to_point());
        if inner > 0.0 {
            add_arc(&mut path, Point::ORIGIN, inner, from + sweep, -sweep);
        }
        path.close_path();
    }
    path
}

/// About the origin. The radius is at most half the shorter side.
pub(crate) fn rounded_rect(size: Vec2, radius: f64) -> BezPath {
    let half = Vec2::new(size.x.abs(), size.y.abs()) / 2.0;
    let radius = radius.min(half.x).min(half.y);
    let mut path = BezPath::new();
    for (quarter, (x, y)) in [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)].into_iter().enumerate() {
        let (center, from) =
            (Point::new(x * (half.x - radius), y * (half.y - radius)), quarter as f64 * FRAC_PI_2);
        let start = center + radius * direction(from);
        match path.current_position() {
            None => path.move_to(start),
            Some(last) if last != start => path.line_to(start),
            Some(_) => {}
        }
        if radius > 0.0 {
            add_arc(&mut path, center, radius, from, FRAC_PI_2);
        }
    }
    path.close_path();
    path
}

/// Corners at even angles from `first`, which take turns at the radii.
pub(crate) fn spiked(corners: usize, radii: [f64; 2], first: f64) -> BezPath {
    let corner = |at: usize| (radii[at % 2] * direction(first + TAU * at as f64 / corners as f64)).to_point();
    polyline((0..corners).map(corner), true)
}

/// A circular arc between two points, along which the direction turns clockwise by `bend`, less than a whole turn.
pub(crate) fn bent_line(a: Point, b: Point, bend: f64) -> BezPath {
    if bend.abs() < 1e-6 || a == b {
        return polyline([a, b], false);
    }
    let center = a.midpoint(b) - (b - a).turn_90() / (2.0 * libm::tan(bend / 2.0));
    let out = a - center;
    arc(center, norm(out), libm::atan2(out.y, out.x), -bend)
}

/// A curly brace from `a` to `b`, whose tip is `depth` to the right of the way between them, and less than that way is long. As in TeX's, its arms
/// are of even weight, and thin out into the curls.
pub(crate) fn brace(a: Point, b: Point, depth: f64) -> BezPath {
    let half = norm(b - a) / 2.0;
    if half == 0.0 {
        return BezPath::new();
    }
    let weight = 0.19 * depth;
    let (curl, hair) = ((0.95 * depth).min(half / 2.0), 0.14 * weight);
    let (near, far) = ((depth - weight) / 2.0, (depth + weight) / 2.0);
    // One arm, with x from the tip to an end and y towards the tip: out along the far side, and back along the near.
    let arm = |side: f64| {
        let at = |x: f64, y: f64| Point::new(side * x, y);
        let mut arm = BezPath::new();
        arm.move_to(at(hair, depth));
        arm.curve_to(at(0.2 * curl, far + 0.25 * near), at(0.5 * curl, far), at(curl, far));
        arm.line_to(at(half - curl, far));
        arm.curve_to(at(half - 0.45 * curl, far), at(half - 0.12 * curl, 0.6 * far), at(half, 0.0));
        arm.line_to(at(half - 2.0 * hair, 0.0));
        arm.curve_to(at(half - 0.22 * curl, 0.75 * near), at(half - 0.5 * curl, near), at(half - curl, near));
        arm.line_to(at(curl, near));
        arm.curve_to(at(0.5 * curl, near), at(0.17 * curl, near + 0.25 * far), at(0.0, depth - 0.9 * weight));
        arm
    };
    let mut path = arm(1.0);
    path.extend(arm(-1.0).reverse_subpaths().iter().skip(1));
    path.close_path();
    let (along, middle) = ((b - a) / (2.0 * half), a.midpoint(b));
    Affine::new([along.x, along.y, along.y, -along.x, middle.x, middle.y]) * path
}
