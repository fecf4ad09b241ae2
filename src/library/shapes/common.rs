//! What the built-ins that make shapes have in common: points, and the price of a copy.

use kurbo::{Point, Rect};

use crate::library::prelude::*;
use crate::vector::Shape;

/// About what a curve, or a part, takes.
const BYTES_PER_CURVE: usize = 64;
const BYTES_PER_PART: usize = 400;

pub(super) fn flat(point: DVec3) -> Point {
    Point::new(point.x, point.y)
}

pub(super) fn spatial(point: Point) -> DVec3 {
    DVec3::new(point.x, point.y, 0.0)
}

/// A point of a shape's plane, from the argument `name`.
pub(super) fn in_plane(point: DVec3, name: &'static str) -> Outcome<Point> {
    finite(point.is_finite(), name)?;
    if point.z.abs() > 1e-9 * point.length() {
        let fault = Fault::new(format!("shapes are flat, but `{name}` has a z of {}", show_number(point.z)));
        return Err(fault.arg(name).hint("leave z out, and move or turn the pen before drawing"));
    }
    Ok(flat(point))
}

/// Allows a shape with this many curves to be made.
pub(super) fn allow(context: &mut CallContext, curves: usize) -> Outcome<()> {
    if curves > limits::MESH.get() {
        let fault = Fault::new(format!("a shape cannot have more than {} curves", limits::MESH));
        return Err(fault.hint(limits::MESH.or_raise("make it simpler")));
    }
    context.spend(4 * curves)?;
    context.budget().make_room(curves * BYTES_PER_CURVE)
}

/// A copy that shares its curves.
pub(super) fn copy(context: &mut CallContext, shape: &Shape) -> Outcome<Shape> {
    let count = shape.parts.len() + shape.pieces().count() + shape.layers.len();
    context.spend(10 * count)?;
    context.budget().make_room(count * BYTES_PER_PART)?;
    Ok(shape.clone())
}

pub(super) fn bounds(context: &mut CallContext, shape: &Shape) -> Outcome<Option<Rect>> {
    context.spend(4 * shape.size())?;
    Ok(shape.bounds())
}
