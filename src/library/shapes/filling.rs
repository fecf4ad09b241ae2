//! `fill`, and a shape's `.bounds`.

use crate::library::prelude::*;
use crate::scene::bounds_of;
use crate::vector::Shape;

pub(super) fn declare(library: &mut Library) {
    library.add("fill(shape)", "Draws a shape.", "fill(shape(circle()))").mark(
        |context: &mut CallContext, shape: Arc<Shape>| {
            context.spend(shape.size()).map(|()| context.canvas().art(shape))
        },
    );
    library
        .add(".bounds(shape)", "The box round a shape's curves.", "shape(rect(2)).bounds.max == (1, 1)")
        .pure(|shape: Arc<Shape>| bounds_of(&shape));
}
