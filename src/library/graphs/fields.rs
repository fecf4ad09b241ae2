//! `field`: the arrows of a vector field.

use super::calling::{Caller, Function, Takes, drawing};
use super::colors::along;
use super::plotting::Plotting;
use crate::geometry::graphing::ticks::Step;
use crate::library::drawing::marks::arrow;
use crate::library::prelude::*;
use crate::library::values::by_key::AnyFunction;
use crate::scene::graph::{Graph, Style};

/// How many arrows lie along the box's longest side, by default and at most.
const IN_A_PLANE: [f64; 2] = [26.0, 200.0];
const IN_SPACE: [f64; 2] = [8.0, 40.0];
/// By default this share of the arrows is shorter than the longest, so that a pole does not shrink all the rest.
const SHORTER: f64 = 0.9;

pub(super) fn declare(library: &mut Library) {
    let native = Native::new(field).params(&["f", "count", "longest", "width", "upto"]);
    let field = drawing(library, native, Traits::WANTS_FINITE | Traits::MARK, Takes::Point, &[Type::Vector]);
    library
        .add(
            "field(f, count, longest, width, upto = 1)",
            "In a graph, arrows for a function that gives a vector for x and y, or for a point. About `count` lie along the \
             box. They grow and redden with the vector's length, up to `longest`, and never overlap.",
            "scene(flat: true)\ngraph { field((x, y) => (y, -sin(x) - 0.3 * y)) }",
        )
        .on(Scale::Share, &["upto"])
        .generic::<(AnyFunction, Option<f64>, Option<f64>, Option<f64>, f64)>(field);
}

/// The values along an axis at which there are arrows, and the distance between them. They keep step with round numbers.
fn stations(graph: &Graph, axis: usize, count: f64) -> (Vec<f64>, f64) {
    let (scale, wanted) = (graph.scales[axis], graph.window.size / count);
    if axis >= graph.style.axes() {
        return (vec![0.0], f64::INFINITY);
    }
    let unit = scale.unit.abs();
    let round = Step::round(wanted / unit).size;
    let step = round / (round * unit / wanted).round().max(1.0);
    let [low, high] = [scale.low(), scale.high()].map(|end| scale.warp(end));
    let inside = Step::of(step).multiples(low + 0.3 * step, high - 0.3 * step);
    (inside.map(|warped| scale.unwarp(warped)).collect(), step * unit)
}

fn field(
    context: &mut CallContext,
    f: Function,
    count: Option<f64>,
    longest: Option<f64>,
    width: Option<f64>,
    upto: f64,
) -> Outcome<()> {
    let (plotting, graph) = Plotting::within(context, "field")?;
    let [usual, most] = if graph.style == Style::Solid { IN_SPACE } else { IN_A_PLANE };
    let count = count.unwrap_or(usual);
    require((2.0..=most).contains(&count), "count", format_args!("be from 2 to {most}"))?;
    let [(xs, x_gap), (ys, y_gap), (zs, z_gap)] = [0, 1, 2].map(|axis| stations(&graph, axis, count));
    let (room, shift) = (x_gap.min(y_gap).min(z_gap), plotting.shift());

    let (mut caller, mut arrows, inward) = (Caller::new(context, &f), Vec::new(), shift.inverse());
    for index in 0..xs.len() * ys.len() * zs.len() {
        let (row, x) = (index / xs.len(), xs[index % xs.len()]);
        let point = DVec3::new(x, ys[row % ys.len()], zs[row / ys.len()]);
        let place = graph.place_or_end(point);
        if !graph.window.holds(place) {
            continue;
        }
        let vector = caller.call(inward.transform_point3(point));
        let way = graph.slopes(point) * shift.transform_vector3(vector);
        let way = (way / way.abs().max_element()).try_normalize();
        arrows.extend(way.map(|way| (place, way, libm::hypot(libm::hypot(vector.x, vector.y), vector.z))));
    }
    caller.finish()?;
    context.spend(64 * arrows.len())?;
    Fault::unless_shapes_fit(context.canvas().size() + 2 * arrows.len())?;

    let mut lengths: Vec<f64> = arrows.iter().map(|(.., length)| *length).collect();
    lengths.sort_by(f64::total_cmp);
    let usual = lengths.get((SHORTER * lengths.len() as f64) as usize).copied().unwrap_or(1.0);
    let longest = longest.map_or(Ok(usual), |longest| positive(longest, "longest"))?;
    let width =
        plotting.width(width.or(Some(room * if graph.style == Style::Solid { 0.045 } else { 0.075 })), 0.0);
    let ramp = plotting.theme.ramp();
    plotting.in_box(context.canvas(), ramp[0].to_linear(), 1.0, &mut |canvas| {
        for &(place, way, length) in &arrows {
            // By the root, so that weak places still show their direction.
            let strength = (length / longest).min(1.0);
            let half = 0.45 * room * strength.sqrt() * upto.clamp(0.0, 1.0) * way;
            let color = plotting.color.unwrap_or_else(|| along(&ramp, strength).to_linear());
            arrow(canvas, place - half, place + half, Some(width), color);
        }
    });
    Ok(())
}
