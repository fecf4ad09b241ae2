//! Takes all soft bodies through a tick, against the rigid ones as they have just moved. Those that may meet, or may
//! push the same body, make an island and are solved together.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::SoftBody;
use super::contact::Other;
use super::island::Island;
use super::mover::Mover;
use super::surface::meeting;
use crate::engines::physics::crowding_cell;
use crate::engines::physics::engine::{Conditions, CoupledBodies, During, Engine, Hold};
use crate::engines::physics::groups::Groups;
use crate::geometry::Bounds;

/// Steps the soft bodies, and pushes the rigid ones back.
pub(crate) fn step_among_bodies(bodies: Vec<&mut SoftBody>, engine: &mut Engine) {
    let conditions = engine.conditions();
    let reaches: Vec<Bounds> = bodies.iter().map(|body| reach(body, conditions)).collect();
    let region = reaches.iter().fold(Bounds::EMPTY, |all, reach| all.union(*reach));
    let mut near = engine.bodies_near(region, During::LastStep, None);
    let holds = engine.holds(&near);
    let mut islands = islands(bodies, &reaches, &near, &holds, engine);
    islands.par_iter_mut().for_each(Island::tick);
    let (mut outcomes, mut touches, mut soft_touches) = (Vec::new(), Vec::new(), Vec::new());
    for Island { bodies, movers, .. } in islands {
        outcomes.extend(movers.iter().filter_map(|mover| Some((mover.index, mover.outcome()?))));
        for body in &bodies {
            for (&other, &impulse) in &body.touches {
                match other {
                    Other::Mover(mover) => touches.push((body.owner, movers[mover].index, impulse)),
                    Other::Soft(other) => soft_touches.push(([body.owner, bodies[other].owner], impulse)),
                    Other::Support(_) => {}
                }
            }
        }
    }
    outcomes
        .into_iter()
        .for_each(|(body, outcome)| outcome.give_to(&mut near.bodies[body], &holds[body], conditions));
    near.touches = touches;
    engine.push_back(&near);
    soft_touches.into_iter().for_each(|(owners, impulse)| engine.note_touch(owners, impulse));
}

/// Where a body could get to in the tick.
fn reach(body: &SoftBody, Conditions { dt, gravity, .. }: Conditions) -> Bounds {
    let range = body.velocity_range(dt);
    let speed = range.min.abs().max(range.max.abs()).length() + (gravity + body.acceleration).length() * dt;
    Bounds::of(body.points.iter().copied()).grown(1.5 * speed * dt + 0.5 * body.cell())
}

fn islands<'a>(
    bodies: Vec<&'a mut SoftBody>,
    reaches: &[Bounds],
    near: &'a CoupledBodies,
    holds: &'a [Vec<Hold>],
    engine: &'a Engine,
) -> Vec<Island<'a>> {
    let (conditions, boxes) = (engine.conditions(), || reaches.iter().copied().enumerate().collect());
    let swept =
        near.shapes.iter().map(|it| it.bounds.grown(it.top_speed(&near.bodies[it.body]) * conditions.dt));
    let (pairs, shapes) = (meeting([boxes(), boxes()]), meeting([boxes(), swept.enumerate().collect()]));
    // The free rigid bodies are numbered after the soft ones.
    let mut groups = Groups::new(bodies.len() + near.bodies.len());
    let pushed = shapes.iter().map(|&[body, shape]| (body, near.shapes[shape].body));
    let pushed =
        pushed.filter(|(_, it)| near.bodies[*it].inverse_mass > 0.0).map(|(a, b)| [a, bodies.len() + b]);
    for pair in pairs.iter().copied().chain(pushed) {
        groups.join(pair);
    }
    // By body, its island and its number there.
    let (mut islands, mut homes): (Vec<Island>, Vec<(usize, usize)>) = Default::default();
    for (at, body) in bodies.into_iter().enumerate() {
        let home = homes.get(groups.leader(at)).map_or(islands.len(), |home| home.0);
        if home == islands.len() {
            let (bodies, burdens, movers, shapes, pairs) = Default::default();
            islands.push(Island { bodies, burdens, movers, shapes, pairs, conditions });
        }
        let island = &mut islands[home];
        homes.push((home, island.bodies.len()));
        island.burdens.push(engine.burdens_on(body.owner));
        island.shapes.push(Vec::new());
        island.bodies.push(body);
    }
    pairs
        .into_iter()
        .filter(|[a, b]| a <= b)
        .for_each(|[a, b]| islands[homes[a].0].pairs.push([homes[a].1, homes[b].1]));
    let mut numbers = BTreeMap::new();
    for [body, shape] in shapes {
        let ((home, body), rigid) = (homes[body], near.shapes[shape].body);
        let (island, first) = (&mut islands[home], near.shapes.partition_point(|it| it.body < rigid));
        let mover = *numbers.entry((home, rigid)).or_insert_with(|| {
            let shapes = &near.shapes[first..near.shapes.partition_point(|it| it.body <= rigid)];
            island.movers.push(Mover::new(rigid, &near.bodies[rigid], shapes, &holds[rigid]));
            island.movers.len() - 1
        });
        island.shapes[body].push((mover, shape - first));
    }
    islands
}

/// If bodies heaped in one place would make more than `most` contacts, the last of the largest heap.
pub(crate) fn find_overcrowded(bodies: &[&mut SoftBody], most: usize) -> Option<usize> {
    let home = |body: &SoftBody| crowding_cell(Bounds::of(body.points.iter().copied()));
    let mut homes: Vec<_> = bodies.iter().map(|body| home(body)).zip(0..).collect();
    homes.sort_unstable();
    let heaps = || homes.chunk_by(|a, b| a.0 == b.0);
    let points =
        |heap: &[(_, usize)]| heap.iter().map(|(_, at)| bodies[*at].mesh.outline.points.len()).sum::<usize>();
    let is_too_many = heaps().map(|heap| (heap.len() - 1) * points(heap)).sum::<usize>() > most;
    Some(heaps().filter(|_| is_too_many).max_by_key(|heap| heap.len())?.last()?.1)
}
