//! Moved, turned, scaled and warped copies of shapes.

use kurbo::{Affine, Point};

use super::common::{allow, copy, flat, in_plane, spatial};
use crate::library::prelude::*;
use crate::vector::Shape;
use crate::vector::figures::direction;

/// Past this, squares of coordinates overflow the renderer's numbers.
const FARTHEST: f64 = 1e18;

pub(super) fn declare(library: &mut Library) {
    library.heading("Copies of shapes");
    library
        .add("moved(shape, offset)", "A copy, moved.", "moved(shape(rect(2)), (3, 0)).bounds.max ~= (4, 1)")
        .pure(|context: &mut CallContext, shape: Arc<Shape>, offset: DVec3| {
            let offset = in_plane(offset, "offset")?.to_vec2();
            transformed(context, &shape, Affine::translate(offset), DVec3::ZERO)
        });
    library
        .add(
            "turned(shape, angle, about = (0, 0))",
            "A copy, turned anticlockwise about a point.",
            "turned(shape(rect((4, 2))), 90deg, about: (2, 1)).bounds.min ~= (2, -3)",
        )
        .on(Scale::Angle, &["angle"])
        .pure(|context: &mut CallContext, shape: Arc<Shape>, angle: f64, about: DVec3| {
            finite(angle.is_finite(), "angle")?;
            let x = direction(angle);
            transformed(context, &shape, Affine::new([x.x, x.y, -x.y, x.x, 0.0, 0.0]), about)
        });
    library
        .add(
            "scaled(shape, factor, about = (0, 0))",
            "A copy, scaled about a point, with the widths of its lines.",
            "scaled(shape(rect(1)), 3).area ~= 9",
        )
        .pure(|context: &mut CallContext, shape: Arc<Shape>, factor: f64, about: DVec3| {
            scaled(context, shape, DVec3::splat(factor), about)
        });
    library
        .add(
            "scaled(shape, factor, about = (0, 0))",
            "The same by a factor for x and one for y. A negative one mirrors.",
            "scaled(shape(rect(1)), (3, -2)).area ~= 6",
        )
        .pure(scaled);
    library
        .add(
            "warped(shape, move)",
            "A copy whose every point is moved by a function from a point to a point. Straight lines bend.",
            "warped(shape(rect(2)), p => p + (0, sin(3 * p.x))).area ~= 4 within 0.001",
        )
        .pure(warped);
}

fn scaled(context: &mut CallContext, shape: Arc<Shape>, factor: DVec3, about: DVec3) -> Outcome<Arc<Shape>> {
    finite(factor.is_finite(), "factor")?;
    transformed(context, &shape, Affine::scale_non_uniform(factor.x, factor.y), about)
}

pub(super) fn transformed(
    context: &mut CallContext,
    shape: &Shape,
    by: Affine,
    about: DVec3,
) -> Outcome<Arc<Shape>> {
    let about = in_plane(about, "about")?.to_vec2();
    let shape = copy(context, shape)?.transformed(Affine::translate(about) * by * Affine::translate(-about));
    if !shape.pieces().flat_map(|piece| piece.transform.as_coeffs()).all(|number| number.abs() < FARTHEST) {
        let fault = Fault::new("this copy would be too large, or too far away, to draw");
        return Err(fault.hint("look for a division by a number that is nearly zero"));
    }
    Ok(Arc::new(shape))
}

fn warped(
    context: &mut CallContext,
    shape: Arc<Shape>,
    function: Callback<DVec3, DVec3>,
) -> Outcome<Arc<Shape>> {
    allow(context, shape.size())?;
    let mut warp = |point: Point| {
        context.spend(20)?;
        match function.call(context, spatial(point))? {
            place if place.abs().cmplt(DVec3::splat(FARTHEST)).all() => Ok(flat(place)),
            _ => {
                let point = [point.x, point.y].map(show_number).join(", ");
                Err(Fault::new(format!("this function moves ({point}) to a place that is not finite"))
                    .arg("move")
                    .hint("look for a division by zero, or `sqrt` or `log` of a negative number"))
            }
        }
    };
    shape.warped(&mut warp).map(Arc::new)
}
