//! The axes of a 3D graph, whose numbers and titles face the camera.

use super::axes::{AXIS_WIDTH, Axes, GRID_OPACITY, GRID_WIDTH, LABEL_GAP, TICK};
use super::labels::Lettering;
use super::marks::Room;
use crate::library::drawing::marks::arrow;
use crate::library::prelude::*;

/// In ems, since they are seen from further off than those of a plane.
const NUMBERS: f64 = 1.15;
/// In ems: how far an arrow's tip is past the box, and the length of its head.
const OVERSHOOT: f64 = 2.2;
const HEAD: f64 = 0.9;

pub(super) fn draw(context: &mut CallContext, axes: &Axes) -> Outcome<()> {
    let Axes { plotting, graph, ink, .. } = axes;
    let (em, half) = (graph.em, graph.window.half);
    let size = NUMBERS * em;
    let marks = axes.marks(&[(true, 4.2), (true, 4.2), (false, 3.0)].map(|(is_in_a_row, least)| Room {
        em,
        is_in_a_row,
        least,
    }))?;
    let origin = DVec3::from([0, 1, 2].map(|axis| axes.crossing(axis)));
    context.spend(100 * marks.iter().map(Vec::len).sum::<usize>())?;

    let (mut runs, mut grid) = (Vec::new(), Vec::new());
    for (axis, marks) in marks.iter().enumerate() {
        // Along the edges, y takes the right-hand one, where the default view shows it.
        let origin = if axes.is_on_edges && axis == 1 { origin.with_x(half.x) } else { origin };
        let (along, way) = (DVec3::AXES[axis], graph.scales[axis].unit.signum());
        let at = |place: f64| origin + (place - origin[axis]) * along;
        let across = [1, 0, 0][axis];
        let outwards = DVec3::AXES[across] * if origin[across] > 0.99 * half[across] { 1.0 } else { -1.0 };
        // An upright axis has its numbers to its left, and the others have theirs below, however it is seen.
        let side = if axis == 2 { DVec2::NEG_X } else { DVec2::NEG_Y };
        let aside = if axis == 2 { DVec3::ZERO } else { 0.6 * em * outwards };
        for mark in marks {
            let (point, grown) = (at(mark.place), axes.arrival(0.5 + way * mark.place / (2.0 * half[axis])));
            if grown == 0.0 {
                continue;
            }
            let length = TICK * em * grown * if mark.is_minor { 0.55 } else { 1.0 };
            runs.push(vec![point - length * outwards, point + length * outwards]);
            if axis < 2 {
                let reach = |end: f64| point + grown * (end - origin[across]) * DVec3::AXES[across];
                grid.push(vec![reach(-half[across]), reach(half[across])]);
            }
            let is_crossed = (mark.place - origin[axis]).abs() < em
                && (axis == 2 || origin[across].abs() < 0.99 * half[across]);
            if let Some(label) = mark.label.as_ref().filter(|_| axes.has_axes && !is_crossed) {
                let label = Lettering::of(context, label, size)?.beside(LABEL_GAP * em * side, side);
                label.pin(plotting, context.canvas(), point + aside, *ink, grown);
            }
        }
        if !axes.has_axes || axes.upto == 0.0 {
            continue;
        }
        let (start, end) = (at(-way * half[axis]), at(way * (half[axis] + OVERSHOOT * em)));
        let tip = start.lerp(end, axes.growth());
        let neck = tip - way * along * (1.5 * HEAD * em).min(tip.distance(start));
        runs.push(vec![start, neck.midpoint(tip)]);
        // All of this arrow is head but for a stub.
        plotting.in_box(context.canvas(), *ink, 1.0, &mut |canvas| {
            arrow(canvas, neck, tip, Some(1.6 * AXIS_WIDTH * em), *ink)
        });
        if let Some(title) = &axes.titles[axis] {
            let title = Lettering::title(context, title, size)?.beside(DVec2::ZERO, DVec2::ZERO);
            let clear = if axis == 2 { title.size().y } else { title.size().x } / size;
            title.pin(
                plotting,
                context.canvas(),
                end + way * along * em * (0.7 + 0.6 * clear),
                *ink,
                axes.arrival(1.0),
            );
        }
    }
    if axes.has_grid {
        plotting.lines(context.canvas(), &grid, GRID_WIDTH * em, axes.grid_ink, GRID_OPACITY[0]);
    }
    if axes.has_axes {
        plotting.lines(context.canvas(), &runs, AXIS_WIDTH * em, *ink, 1.0);
    }
    Ok(())
}
