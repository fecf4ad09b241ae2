//! The rings and spokes of a polar graph. Its x ticks are radii, and its y ticks are angles.

use std::f64::consts::TAU;

use super::axes::{AXIS_WIDTH, Axes, GRID_OPACITY, GRID_WIDTH, LABEL_GAP};
use super::labels::{Lettering, Taken};
use super::marks::{self, Room, Wishes};
use crate::geometry::graphing::Scale;
use crate::geometry::graphing::ticks::{self, Step};
use crate::library::prelude::*;

/// The straight lines that a ring is made of.
const CHORDS: f64 = 180.0;

fn way(angle: f64) -> DVec2 {
    DVec2::new(libm::cos(angle), libm::sin(angle))
}

pub(super) fn draw(context: &mut CallContext, axes: &Axes) -> Outcome<()> {
    let Axes { plotting, graph, ink, .. } = axes;
    let (em, radius) = (graph.em, graph.window.half.x);
    let room = Room { em, is_in_a_row: true, least: 2.7 };
    let outwards = Scale::new(0.0, graph.scales[0].high(), false, radius);
    let rings = marks::marks(&outwards, 0, &[], &axes.wishes[0], room, marks::round_step(&outwards, room))?;

    let usual = Wishes {
        ticks: Some(Typed { ty: Type::NUMBER, value: Value::of_numbers(&[TAU / 12.0]) }),
        names: None,
    };
    let wishes = if axes.wishes[1].ticks.is_some() || axes.wishes[1].names.is_some() {
        &axes.wishes[1]
    } else {
        &usual
    };
    let round = Scale::new(0.0, TAU, false, TAU * radius);
    let mut spokes = marks::marks(&round, 1, &[], wishes, room, Step::round(1.0))?;
    spokes.retain(|spoke| spoke.place < round.place(TAU * (1.0 - 1e-9)));
    context.spend(4 * CHORDS as usize * (rings.len() + 1) + spokes.len() * spokes.len())?;

    let ring = |radius: f64| -> Vec<DVec3> {
        let turn = TAU * axes.growth();
        let share = |chord: u32| f64::from(chord) / CHORDS;
        (0..=CHORDS as u32).map(|chord| (radius * way(turn * share(chord) % TAU)).extend(0.0)).collect()
    };
    let (mut taken, mut lettering, mut grid) = (Taken { rects: Vec::new(), em }, Vec::new(), Vec::new());
    // A step such as 10 degrees is no familiar part of π.
    let is_familiar = |spoke: &marks::Mark| (48.0 * round.value(spoke.place) / TAU + 1e-7).fract() < 1e-6;
    let is_awkward = wishes.names.is_none() && !spokes.iter().all(is_familiar);
    for spoke in &spokes {
        let angle = round.value(spoke.place);
        let (way, grown) = (way(angle), axes.arrival(angle / TAU));
        grid.extend((grown > 0.0).then(|| vec![DVec3::ZERO, (grown * radius * way).extend(0.0)]));
        let Some(label) = spoke.label.clone().filter(|_| axes.has_axes) else { continue };
        let label =
            if is_awkward { ticks::label((angle.to_degrees() * 1e6).round() / 1e6) + "°" } else { label };
        let side = (1.5 * way).clamp(DVec2::NEG_ONE, DVec2::ONE);
        let label = Lettering::of(context, &label, em)?.beside((radius + LABEL_GAP * em) * way, side);
        lettering.extend(taken.claim(&label).then_some((label, grown)));
    }
    for (mark, place) in
        rings.iter().map(|mark| (mark, mark.place + radius / 2.0)).filter(|(_, place)| *place > 1e-6 * radius)
    {
        grid.extend((axes.upto > 0.0).then(|| ring(place)));
        let Some(label) = mark.label.as_ref().filter(|_| axes.has_axes) else { continue };
        let label = Lettering::of(context, label, 0.9 * em)?
            .beside(DVec2::new(place - 0.25 * em, -0.35 * em), DVec2::NEG_ONE);
        lettering.extend(taken.claim(&label).then(|| (label, axes.arrival(place / radius))));
    }
    for (title, axis) in axes.titles[..2].iter().zip(DVec2::AXES).filter(|_| axes.has_axes) {
        let Some(title) = title else { continue };
        let edge =
            taken.rects.iter().map(|rect| axis.dot(DVec2::new(rect.x1, rect.y1))).fold(radius, f64::max);
        lettering.push((
            Lettering::title(context, title, em)?.beside((edge + 0.7 * em) * axis, axis),
            axes.arrival(1.0),
        ));
    }

    let canvas = context.canvas();
    if axes.has_grid {
        plotting.lines(canvas, &grid, GRID_WIDTH * em, axes.grid_ink, GRID_OPACITY[0]);
    }
    if axes.has_axes && axes.upto > 0.0 {
        let ray = vec![DVec3::ZERO, radius * axes.growth() * DVec3::X];
        plotting.lines(canvas, &[ray, ring(radius)], AXIS_WIDTH * em, *ink, 0.8);
    }
    lettering.iter().for_each(|(lettering, opacity)| lettering.draw(plotting, canvas, *ink, *opacity));
    Ok(())
}
