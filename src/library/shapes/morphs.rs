//! `mix` on shapes, with what a script may choose. Without choices, `mix` and keyframes come by way of [`morphed`].

use std::f64::consts::TAU;

use super::parts::chosen;
use crate::library::prelude::*;
use crate::vector::Shape;
use crate::vector::morph::{Style, blend};

pub(super) fn declare(library: &mut Library) {
    library
        .add(
            "mix(a, b, t, pairs, lag = 0, arc = 0)",
            "A morph between two shapes. Each of `pairs` is `[from, to]`: parts of `a`, named as `part` names them, and \
             the parts of `b` that they become. The last part sets off when the share `lag` of the time has gone. Flights \
             bend anticlockwise by the angle `arc`.",
            "a = shape(text(\"x + 1\")); b = shape(text(\"1 + y\"))\nfill(mix(a, b, time, pairs: [[\"x\", \"y\"]], arc: 90deg))",
        )
        .on(Scale::Angle, &["arc"])
        .pure(mix);
}

pub(super) fn morphed(a: &Shape, b: &Shape, t: f64, work: &mut usize) -> Arc<Shape> {
    Arc::new(blend([a, b], t, &Style::default(), work))
}

fn mix(
    context: &mut CallContext,
    a: Arc<Shape>,
    b: Arc<Shape>,
    t: f64,
    pairs: Option<Typed>,
    lag: f64,
    arc: f64,
) -> Outcome<Arc<Shape>> {
    finite(t.is_finite(), "t")?;
    require((0.0..1.0).contains(&lag), "lag", "be 0 or more, and less than 1")?;
    require(arc.abs() <= 0.75 * TAU, "arc", "be between -270deg and 270deg")?;
    let pairs = pairs.map_or(Ok(Vec::new()), |pairs| groups(context, [&a, &b], &pairs))?;
    let mut work = 0;
    let shape = blend([&a, &b], t, &Style { pairs, lag, arc }, &mut work);
    context.spend(work)?;
    Ok(Arc::new(shape))
}

/// The indices of the parts that each pair names.
fn groups(context: &mut CallContext, shapes: [&Shape; 2], pairs: &Typed) -> Outcome<Vec<[Vec<usize>; 2]>> {
    let misshapen = || {
        let fault = Fault::new("`pairs` must be a list of pairs, each `[from, to]`").arg("pairs");
        fault.hint("write `pairs: [[\"x\", \"y\"]]`, or with indices `pairs: [[0, 2], [1, 0]]`")
    };
    let Type::List(pair) = &pairs.ty else { return Err(misshapen()) };
    let mut groups = Vec::new();
    for ends in pairs.value.refs[0].list().iter(pair.layout()) {
        let Type::List(which) = &**pair else { return Err(misshapen()) };
        let ends = ends.refs[0].list();
        if ends.len != 2 {
            return Err(misshapen());
        }
        let mut group = |end: usize| -> Outcome<Vec<usize>> {
            let which = Typed { ty: (**which).clone(), value: ends.item(end, which.layout()).to_value() };
            let is_chosen = chosen(context, shapes[end], &which, None).map_err(|fault| fault.arg("pairs"))?;
            Ok((0..is_chosen.len()).filter(|&at| is_chosen[at]).collect())
        };
        groups.push([group(0)?, group(1)?]);
    }
    Ok(groups)
}
