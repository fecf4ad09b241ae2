//! The named easings as plain functions.

use crate::geometry::easing::{Easing, Shape};
use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Easing");
    for name in Easing::names() {
        let easing = Easing::named(name).expect("it is one of the names");
        let doc = format!("Takes `t` from 0 to 1 {}. It also follows `via`.", manner(easing));
        let example = format!("x = keyframes {{ 0: 0, 10: 1 via {name} }}\nat(x, frame: 3) == {name}(0.3)");
        // The table lasts as long as the program does.
        library
            .add(format!("{name}(t)").leak(), doc.leak(), example.leak())
            .pure(move |t: f64| easing.apply(t));
    }
}

fn manner(easing: Easing) -> String {
    let (shape, place) = match easing {
        Easing::In(shape) => (shape, "at the start"),
        Easing::Out(shape) => (shape, "at the end"),
        Easing::InOut(shape) => (shape, "at both ends"),
        _ => return "in one jump, at the end".into(),
    };
    match shape {
        Shape::Sine => format!("slowly {place}, along a sine wave: the gentlest easing"),
        Shape::Quadratic => format!("slowly {place}, like t²"),
        Shape::Cubic => format!("slowly {place}, like t³"),
        Shape::Quart => format!("slowly {place}, like t⁴"),
        Shape::Quint => format!("slowly {place}, like t⁵"),
        Shape::Expo => format!("very slowly {place}, exponentially"),
        Shape::Circ => format!("slowly {place}, along a quarter circle"),
        Shape::Back => format!("with an overshoot of a tenth {place}"),
        Shape::Elastic => format!("with a spring's wobble {place}"),
        Shape::Bounce => format!("with three bounces {place}"),
    }
}
