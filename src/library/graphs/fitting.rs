//! Keeps a graph inside the box that `within` gives it, whatever its numbers, names and titles.

use kurbo::Rect;

use super::axes::{Axes, Names};
use super::marks::Wishes;
use crate::library::prelude::*;
use crate::scene::graph::Style;

/// The share of the room that the box keeps. Past that, the lettering shrinks instead, by so much in each round.
const LEAST_BOX: f64 = 0.5;
const SHRINKING: f64 = 0.9;
const MOST_ROUNDS: usize = 16;

/// The open graph has left room for short numbers. One that fits so stays as it is, and holds still as they change.
#[expect(clippy::too_many_arguments, reason = "they are the statement's")]
pub(super) fn fit(
    context: &mut CallContext,
    room: DVec3,
    axes: Option<bool>,
    edges: Option<bool>,
    x_title: Option<Typed>,
    y_title: Option<Typed>,
    x_ticks: Option<Typed>,
    y_ticks: Option<Typed>,
    x_names: Names,
    y_names: Names,
) -> Outcome<()> {
    let (plain, room) = (Axes::plain(context)?, room.truncate());
    let graph = plain.graph.clone();
    if axes == Some(false) || !matches!(graph.style, Style::Plane | Style::Line) || room.min_element() <= 0.0
    {
        return Ok(());
    }
    let wishes =
        [(x_ticks, x_names), (y_ticks, y_names), (None, None)].map(|(ticks, names)| Wishes { ticks, names });
    let mut axes =
        Axes { is_on_edges: edges == Some(true), titles: [x_title, y_title, None], wishes, ..plain };
    let is_line = graph.style == Style::Line;
    let first = DVec2::new(graph.scales[0].length, if is_line { 0.0 } else { graph.scales[1].length });
    let is_equal = !is_line && ((graph.scales[0].unit / graph.scales[1].unit).abs() - 1.0).abs() < 1e-9;
    let (mut size, mut reach) = (first, corners(axes.reach(context)?));
    for _ in 0..MOST_ROUNDS {
        if (reach[1] - reach[0]).cmple(room * (1.0 + 1e-9)).all() {
            break;
        }
        let left = room - (reach[1] - reach[0] - size);
        let em = axes.graph.em * if left.cmplt(LEAST_BOX * first).any() { SHRINKING } else { 1.0 };
        size = left.clamp(LEAST_BOX * first, first);
        if is_equal {
            size = first * (size / first).min_element();
        }
        axes.graph = Arc::new(graph.resized(size, em));
        reach = corners(axes.reach(context)?);
    }
    let shift = (-room / 2.0 - reach[0]).max(DVec2::ZERO) + (room / 2.0 - reach[1]).min(DVec2::ZERO);
    if shift != DVec2::ZERO || !Arc::ptr_eq(&graph, &axes.graph) {
        let canvas = context.canvas();
        canvas.close_graph();
        canvas.transform(DAffine3::from_translation(shift.extend(0.0)));
        canvas.open_graph(Arc::unwrap_or_clone(axes.graph));
    }
    Ok(())
}

fn corners(Rect { x0, y0, x1, y1 }: Rect) -> [DVec2; 2] {
    [DVec2::new(x0, y0), DVec2::new(x1, y1)]
}
