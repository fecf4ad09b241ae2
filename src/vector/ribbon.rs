//! The region that a stroke covers, as a path to fill by the non-zero rule.

use kurbo::{Affine, BezPath, PathEl, Stroke, StrokeOpts, Vec2};

use super::norm;

/// More dashes than this in one path are too fine to see, and the line is drawn whole.
const MOST_DASHES: f64 = 50_000.0;
/// The finest tolerance, as a share of the path's size. The stroker's work has no other bound.
const FINEST: f64 = 1e-7;

/// In the path's own space, true to within `tolerance`.
pub(crate) fn ribbon(path: &BezPath, style: &Stroke, tolerance: f64) -> BezPath {
    let hull = path.control_box();
    let size = hull.width().max(hull.height()).max(style.width);
    if !(path.is_finite() && size.is_finite() && style.width > 0.0 && tolerance.is_finite()) {
        return BezPath::new();
    }
    // Worked out at unit size, as the stroker has small constants of its own.
    let to_unit = Affine::scale(1.0 / size) * Affine::translate(-hull.origin().to_vec2());
    let mut unit = Stroke { width: style.width / size, ..style.clone() };
    unit.dash_pattern.iter_mut().for_each(|length| *length /= size);
    let path = with_dots(to_unit * path);
    let period: f64 = unit.dash_pattern.iter().sum();
    if unit.dash_pattern.iter().all(|it| *it >= 0.0)
        && period.is_finite()
        && period * MOST_DASHES > reach(&path)
    {
        // An odd count of lengths takes two turns to repeat.
        let offset = (style.dash_offset / size).rem_euclid(2.0 * period);
        unit.dash_offset = if offset.is_finite() { offset } else { 0.0 };
        // A dash of no length is a dot.
        unit.dash_pattern.iter_mut().for_each(|length| *length = length.max(FINEST));
    } else {
        unit.dash_pattern.clear();
    }
    let mut ribbon = kurbo::stroke(path, &unit, &StrokeOpts::default(), (tolerance / size).max(FINEST));
    ribbon.apply_affine(Affine::translate(hull.origin().to_vec2()) * Affine::scale(size));
    ribbon
}

/// The dashes of a path, or all of it if it has none.
pub(crate) fn dashed(path: &BezPath, style: &Stroke) -> BezPath {
    let period: f64 = style.dash_pattern.iter().sum();
    if period > 0.0 && path.is_finite() && period * MOST_DASHES > reach(path) {
        let lengths: Vec<f64> = style.dash_pattern.iter().map(|length| length.max(1e-4 * period)).collect();
        kurbo::dash(path.iter(), style.dash_offset, &lengths).collect()
    } else {
        path.clone()
    }
}

/// No less than its length.
fn reach(path: &BezPath) -> f64 {
    let legs = |curve: kurbo::CubicBez| [curve.p1 - curve.p0, curve.p2 - curve.p1, curve.p3 - curve.p2];
    path.segments().flat_map(|segment| legs(segment.to_cubic())).map(norm).sum()
}

/// Gives each subpath of no length a little, so that its caps show.
fn with_dots(path: BezPath) -> BezPath {
    let mut elements = Vec::with_capacity(path.elements().len());
    for subpath in path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))) {
        match subpath {
            [PathEl::MoveTo(start), rest @ ..]
                if !rest.is_empty()
                    && rest.iter().all(|it| *it == PathEl::ClosePath || *it == PathEl::LineTo(*start)) =>
            {
                elements.extend([subpath[0], PathEl::LineTo(*start + Vec2::new(FINEST, 0.0))]);
            }
            _ => elements.extend_from_slice(subpath),
        }
    }
    BezPath::from_vec(elements)
}

/// The most that a transform lengthens anything, or a little more.
pub(crate) fn stretch_of(transform: Affine) -> f64 {
    let [a, b, c, d, ..] = transform.as_coeffs();
    (a * a + b * b).max(c * c + d * d).sqrt()
}
