//! Several shapes into one: side by side as parts, or by booleans.

use super::common::{allow, copy};
use crate::library::prelude::*;
use crate::vector::{Boolean, Shape};

pub(super) fn declare(library: &mut Library) {
    let pair = |context: &mut CallContext, a: Arc<Shape>, b: Arc<Shape>| join(context, vec![a, b]);
    library.provide(Core::JoinShapes, Native::new(pair));
    library.heading("Combining shapes");
    library
        .add(
            "join(shapes)",
            "One shape with the parts of all, the later on top. For two, write `a + b`.",
            "count(join([moved(shape(circle(0.1)), (x, 0)) for x in 0..5])) == 5",
        )
        .pure(join);
    for (how, signature, doc, example) in [
        (
            Boolean::Union,
            "union(a, b)",
            "All that either shape covers, as one part with one outline, in the first colour of `a`.",
            "union(shape(rect((3, 1))), shape(rect((1, 3)))).area ~= 5",
        ),
        (
            Boolean::Intersect,
            "intersect(a, b)",
            "What lies inside `b` of `a`, whose parts and colours it keeps.",
            "intersect(shape(rect((3, 1))), shape(rect((1, 3)))).area ~= 1",
        ),
        (
            Boolean::Subtract,
            "subtract(a, b)",
            "What lies outside `b` of `a`, whose parts and colours it keeps.",
            "subtract(shape(rect(3)), shape(rect(1))).area ~= 8",
        ),
        (
            Boolean::Exclude,
            "exclude(a, b)",
            "What one shape covers and the other does not, as one part in the first colour of `a`.",
            "exclude(shape(rect((3, 1))), shape(rect((1, 3)))).area ~= 4",
        ),
    ] {
        library.add(signature, doc, example).pure(
            move |context: &mut CallContext, a: Arc<Shape>, b: Arc<Shape>| combined(context, &a, how, &b),
        );
    }
    library
        .add(
            "union(shapes)",
            "All that any shape of a list covers.",
            "union([moved(shape(rect(2)), (x, 0)) for x in 0..4]).area ~= 10",
        )
        .pure(|context: &mut CallContext, shapes: Vec<Arc<Shape>>| {
            let all = join(context, shapes)?;
            combined(context, &all, Boolean::Union, &Shape::default())
        });
}

fn join(context: &mut CallContext, shapes: Vec<Arc<Shape>>) -> Outcome<Arc<Shape>> {
    let (mut all, mut size) = (Shape::default(), 0);
    for shape in shapes {
        all.append(copy(context, &shape)?, None);
        size += shape.size();
    }
    if size > limits::MESH.get() {
        allow(context, size)?;
    }
    Ok(Arc::new(all))
}

fn combined(context: &mut CallContext, a: &Shape, how: Boolean, b: &Shape) -> Outcome<Arc<Shape>> {
    allow(context, a.size() + b.size())?;
    a.combined(how, b, &mut |work| context.spend(work)).map(Arc::new)
}
