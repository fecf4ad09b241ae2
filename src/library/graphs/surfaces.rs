//! `surface`, for a function of two numbers.

use std::ops::Range;

use super::calling::{Caller, Function, Takes, drawing};
use super::colors::along;
use super::plotting::Plotting;
use crate::geometry::graphing::sheet::sheet;
use crate::library::drawing::meshes::{allow, finished};
use crate::library::prelude::*;
use crate::library::values::by_key::AnyFunction;
use crate::scene::graph::{Style, Z_UP};

const MOST_CELLS: f64 = 512.0;

type Over = Option<Range<f64>>;

pub(super) fn declare(library: &mut Library) {
    let native = Native::new(surface).params(&["f", "u", "v", "cells", "colors", "checks"]);
    let surface =
        drawing(library, native, Traits::WANTS_FINITE, Takes::TwoNumbers, &[Type::NUMBER, Type::Vector]);
    library
        .add(
            "surface(f, u, v, cells = 64, colors, checks = 0)",
            "The surface of a function of two numbers, which gives a height or a point. `u` and `v` are their ranges: by \
             default, the x and y of a 3D graph. It takes `colors` by height, or in turn on `checks` by `checks` squares.",
            "graph(x: -3..3, y: -3..3, z: -1..1) { surface((x, y) => sin(x) * cos(y), cells: 24) }",
        )
        .generic::<(AnyFunction, Over, Over, f64, Option<Vec<Color>>, f64)>(surface);
}

fn surface(
    context: &mut CallContext,
    f: Function,
    u: Over,
    v: Over,
    cells: f64,
    colors: Option<Vec<Color>>,
    checks: f64,
) -> Outcome<()> {
    let plotting = Plotting::of(context);
    let is_in_graph = plotting.graph.is_some();
    if is_in_graph && plotting.style() != Some(Style::Solid) {
        return Err(Fault::new("a surface needs a graph with a `z` axis")
            .hint("give the graph a range such as `z: -1..1`"));
    }
    if (u.is_none() || v.is_none()) && (f.gives_vector || !is_in_graph) {
        return Err(Fault::new("this surface needs a range for each of its function's numbers")
            .hint("write `surface(f, u: 0..tau, v: -1..1)`; only heights in a 3D graph can do without"));
    }
    require((1.0..=MOST_CELLS).contains(&cells), "cells", format_args!("be from 1 to {MOST_CELLS}"))?;
    require((0.0..=MOST_CELLS).contains(&checks), "checks", format_args!("be from 0 to {MOST_CELLS}"))?;
    require(colors.as_ref().is_none_or(|colors| !colors.is_empty()), "colors", "have at least one")?;
    let checks = checks as usize;
    let cells = (cells as usize).next_multiple_of(checks.max(1));
    allow(context, 4 * cells * cells).map_err(|fault| fault.arg("cells"))?;

    // Heights are sampled evenly over what shows of their ranges.
    let shown = plotting.shown();
    let ranges = [(u, 0), (v, 1)].map(|(range, axis)| {
        let (low, high) = (shown[0][axis], shown[1][axis]);
        let (ends, scale) = (range.map_or([low, high], |it| [it.start, it.end]), plotting.scale(axis));
        let is_height = is_in_graph && !f.gives_vector;
        let ends = if is_height { ends.map(|end| end.max(low).min(high)) } else { ends };
        let warps = Some(scale).filter(|_| is_height && low > 0.0);
        move |share: f64| {
            let [start, end] = ends.map(|end| warps.map_or(end, |scale| scale.warp(end)));
            let warped = start * (1.0 - share) + end * share;
            warps.map_or(warped, |scale| scale.unwarp(warped))
        }
    });

    // Within a sheet z is up, as it is in a graph's box. Outside a graph, y is.
    let inward = if !is_in_graph && f.gives_vector { Z_UP.transpose() } else { glam::DMat3::IDENTITY };
    let own = plotting.pen.color.map(Color::from_linear).filter(|color| color.r >= 0.0);
    let base = own.map_or(plotting.theme.series(0), |color| Color { a: 1.0, ..color });
    let colors = colors.unwrap_or_else(|| match (checks, own) {
        (0, None) => plotting.theme.ramp().into(),
        (0, Some(_)) => vec![base],
        _ => vec![base, base.mix(Color { r: 0.0, g: 0.0, b: 0.0, a: 1.0 }, 0.25)],
    });
    let shades: Vec<glam::Vec4> = match checks {
        0 => (0..=255).map(|level| along(&colors, f64::from(level) / 255.0).to_linear().into()).collect(),
        _ => colors.iter().map(|color| color.to_linear().into()).collect(),
    };
    let color = |cell: [usize; 2], point: DVec3, [low, high]: [f64; 2]| match checks {
        0 => shades[(255.0 * (point.z - low) / (high - low)).round() as usize],
        _ => shades[(cell[0] * checks / cells + cell[1] * checks / cells) % shades.len()],
    };
    let mut caller = Caller::new(context, &f);
    let mut place = |share: DVec2| {
        let at = DVec3::new(ranges[0](share.x), ranges[1](share.y), 0.0);
        let result = caller.call(at);
        plotting.place(inward * if f.gives_vector { result } else { at.with_z(result.x) })
    };
    let mesh = sheet(&mut place, cells, &plotting.window, &color);
    caller.finish()?;
    if !mesh.triangles.is_empty() {
        let mesh = finished(context, mesh)?;
        let turn = if is_in_graph { DAffine3::IDENTITY } else { DAffine3::from_mat3(Z_UP) };
        let tint = [1.0, 1.0, 1.0, plotting.pen.color.map_or(1.0, |color| color[3])];
        plotting.in_box(context.canvas(), tint, 1.0, &mut |canvas| canvas.mesh(mesh.clone(), turn));
    }
    Ok(())
}
