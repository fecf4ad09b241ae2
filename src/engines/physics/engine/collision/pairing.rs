//! Finds the pairs of shapes that could meet in the coming tick.

use std::sync::Arc;

use glam::DVec3;
use parry3d_f64::partitioning::{Bvh, BvhBuildStrategy};
use rayon::prelude::*;

use super::super::bodies::Body;
use super::super::{Engine, Freedom, aabb};
use super::{Clipper, Pair, PairKey};
use crate::geometry::Bounds;

/// How far a body may stray from its expected way unnoticed, as a share of its size.
const LEEWAY: f64 = 0.1;
/// A blow is passed on from body to body this many times, and keeps this share each time, so that it dies away in a heap.
const MOST_ROUNDS: usize = 8;
const PASSED_ON: f64 = 0.8;
const BODIES_TO_A_TASK: usize = 64;
const PAIRS_TO_A_TASK: usize = 128;
/// Among very many, it is followed only if it could send a body this many of its sizes.
const LEAST_KNOCK_IN_A_CROWD: f64 = 1.0;

/// The fixed bodies, by id.
pub(in super::super) type FixedTree = Option<Arc<(Bvh, Vec<super::super::BodyId>)>>;

/// Where a body can get to in the tick: along `travel`, and `slack` any way from that.
#[derive(Clone, Copy)]
struct Sweep {
    travel: DVec3,
    slack: f64,
    /// How much further a blow could send it.
    knock: f64,
}

/// How far a body may get in a tick from where its velocity would take it, if nothing strikes it hard.
fn stray(body: &Body, dt: f64) -> f64 {
    body.mover.acceleration.linear.length() * dt * dt
        + if body.mover.is_free() { LEEWAY * body.form.size } else { 0.0 }
}

impl Sweep {
    fn of(body: &Body, dt: f64) -> Sweep {
        let (mover, form) = (&body.mover, &body.form);
        let sway = match &form.parts[..] {
            [only] => only.sway(mover.place, mover.velocity),
            _ => mover.velocity.angular.length() * form.sway,
        };

        let slack = (sway * dt).min(2.0 * form.sway) + stray(body, dt);
        Sweep { travel: mover.velocity.linear * dt, slack, knock: 0.0 }
    }

    fn around(self, bounds: Bounds) -> Bounds {
        let (back, on) = (self.travel.min(DVec3::ZERO), self.travel.max(DVec3::ZERO));
        Bounds { min: bounds.min + back, max: bounds.max + on }.grown(self.slack + self.knock)
    }

    /// As seen from another.
    fn beside(self, other: Sweep) -> Sweep {
        Sweep {
            travel: self.travel - other.travel,
            slack: self.slack + other.slack,
            knock: self.knock + other.knock,
        }
    }
}

impl Engine {
    /// Brings `pairs` up to date, and marks the live ones. A body that is struck goes where its own speed would not take it,
    /// so the search is widened round those.
    pub(in super::super) fn find_pairs(&mut self, is_shared: bool) {
        let mut sweeps: Vec<Sweep> = self.bodies.iter().map(|body| Sweep::of(body, self.dt)).collect();
        let moving: Vec<usize> = (0..sweeps.len())
            .filter(|at| {
                self.bodies[*at].freedom != Freedom::Fixed && !self.bodies[*at].form.parts.is_empty()
            })
            .collect();
        let boxes: Vec<Bounds> = moving.iter().map(|at| self.bodies[*at].bounds()).collect();
        let swept = moving.iter().zip(&boxes).map(|(at, bounds)| aabb(sweeps[*at].around(*bounds)));
        let tree = Bvh::from_iter(BvhBuildStrategy::Binned, swept.enumerate());
        let (fixed, mut old) = (self.fixed_tree(), std::mem::take(&mut self.pairs));
        let mut is_due: Vec<bool> = self.bodies.iter().map(|body| body.mover.is_free()).collect();
        for round in 0..MOST_ROUNDS {
            let search = |(some, boxes): (&[usize], &[Bounds])| {
                let mut found = Vec::new();
                for (&at, bounds) in some.iter().zip(boxes).filter(|(at, _)| is_due[**at]) {
                    let region = aabb(sweeps[at].around(*bounds));
                    let near = tree.intersect_aabb(&region).map(|other| moving[other as usize]);
                    let near =
                        near.filter(|other| *other != at && (round > 0 || *other > at || !is_due[*other]));
                    let near = near
                        .chain(fixed.0.intersect_aabb(&region).map(|it| self.index(fixed.1[it as usize])));
                    near.for_each(|other| self.pair_shapes([at, other], &sweeps, &mut found));
                }
                found
            };
            // Later rounds have only a few bodies to search for.
            let found = if is_shared && round == 0 {
                let tasks = moving.par_chunks(BODIES_TO_A_TASK).zip(boxes.par_chunks(BODIES_TO_A_TASK));
                tasks.map(search).collect::<Vec<_>>().concat()
            } else {
                search((&moving, &boxes))
            };
            self.add_pairs(found, &mut old);
            self.measure_pairs(&sweeps, is_shared);
            is_due = self.pass_on_knocks(&mut sweeps);
            if !is_due.contains(&true) {
                break;
            }
        }
        // What has lost its support must fall.
        old.iter()
            .filter(|pair| pair.is_pressed())
            .flat_map(|pair| pair.key.bodies)
            .for_each(|id| self.wake(id));
    }

    fn fixed_tree(&mut self) -> Arc<(Bvh, Vec<super::super::BodyId>)> {
        let fixed = self.bodies.iter().filter(|it| it.freedom == Freedom::Fixed && !it.form.parts.is_empty());
        let build = || {
            let boxes = fixed.clone().map(|body| aabb(body.bounds())).enumerate();
            Arc::new((
                Bvh::from_iter(BvhBuildStrategy::Binned, boxes),
                fixed.clone().map(|it| it.id).collect(),
            ))
        };
        self.fixed_tree.get_or_insert_with(build).clone()
    }

    /// The first of the two is free.
    fn pair_shapes(&self, mut indices: [usize; 2], sweeps: &[Sweep], found: &mut Vec<(PairKey, [usize; 2])>) {
        let [first, second] = indices.map(|at| &self.bodies[at]);
        if self.are_kept_apart(first, second) {
            return;
        }
        if first.form.is_simple() && second.form.is_simple() {
            indices.sort_unstable();
            let key =
                PairKey { bodies: indices.map(|at| self.bodies[at].id), parts: [0; 2], triangles: [0; 2] };
            return found.push((key, indices));
        }
        if second.mover.is_free() && second.form.parts.len() < first.form.parts.len() {
            indices.reverse();
        }
        let ([few, many], sweep) =
            (indices.map(|at| &self.bodies[at]), sweeps[indices[0]].beside(sweeps[indices[1]]));
        for (own, part) in (0..).zip(&few.form.parts) {
            many.form.each_within(
                many.mover.place,
                sweep.around(part.bounds(few.mover.place)),
                |other, triangle| {
                    let mut key =
                        PairKey { bodies: [few.id, many.id], parts: [own, other], triangles: [0, triangle] };
                    let mut indices = indices;
                    if few.id > many.id {
                        (key.bodies, key.parts, key.triangles) =
                            ([many.id, few.id], [other, own], [triangle, 0]);
                        indices.reverse();
                    }
                    found.push((key, indices));
                },
            );
        }
    }

    /// Moves those that are known from `old`, and makes the rest. Both lists stay in order.
    #[expect(clippy::vec_box, reason = "as in the engine's own list")]
    fn add_pairs(&mut self, mut found: Vec<(PairKey, [usize; 2])>, old: &mut Vec<Box<Pair>>) {
        found.retain(|(key, _)| self.pairs.binary_search_by_key(key, |pair| pair.key).is_err());
        found.sort_unstable_by_key(|(key, _)| *key);
        found.dedup();
        let (mut known, is_first) = (std::mem::take(old).into_iter().peekable(), self.pairs.is_empty());
        self.pairs.reserve(found.len());
        for (key, indices) in found {
            let bodies = indices.map(|at| &self.bodies[at]);
            old.extend(std::iter::from_fn(|| known.next_if(|pair| pair.key < key)));
            let pair = known.next_if(|pair| pair.key == key && !bodies.iter().any(|body| body.is_reshaped));
            let mut pair = pair.unwrap_or_else(|| {
                let parts = [0, 1].map(|side| &bodies[side].form.parts[key.parts[side] as usize]);
                let mut pair = Pair::new(key, parts, bodies.map(|body| body.surface));
                pair.is_traced = bodies.iter().any(|body| body.keeps_touches);
                Box::new(pair)
            });
            (pair.indices, pair.is_live) = (indices, false);
            self.pairs.push(pair);
        }
        old.extend(known);
        if !is_first {
            self.pairs.sort_by_key(|pair| pair.key);
        }
    }

    /// Marks those that could meet.
    fn measure_pairs(&mut self, sweeps: &[Sweep], is_shared: bool) {
        let (all, dt) = (&self.bodies, self.dt);
        let measure = |pairs: &mut [Box<Pair>]| {
            let mut clipper = Clipper::default();
            for pair in pairs.iter_mut().filter(|pair| !pair.is_live) {
                let ([a, b], bodies) = (pair.indices, pair.indices.map(|at| &all[at]));
                let (forms, movers) = (bodies.map(|body| &*body.form), bodies.map(|body| &body.mover));
                let Sweep { travel, slack, knock } = sweeps[a].beside(sweeps[b]);
                if pair.clearance(movers) > travel.length() + slack + knock {
                    pair.points.clear();
                    continue;
                }
                pair.measure_clearance(forms, movers, dt, &mut clipper);
                pair.closing = pair.closing_speed(movers) * dt;
                pair.is_live = pair.clearance(movers)
                    <= pair.closing + stray(bodies[0], dt) + stray(bodies[1], dt) + knock;
            }
        };
        if is_shared {
            self.pairs.par_chunks_mut(PAIRS_TO_A_TASK).for_each(measure)
        } else {
            measure(&mut self.pairs)
        }
    }

    /// Gives the bodies that could be knocked further than was thought.
    fn pass_on_knocks(&self, sweeps: &mut [Sweep]) -> Vec<bool> {
        let mut is_knocked = vec![false; sweeps.len()];
        let least = if self.awake > Engine::CROWD { LEAST_KNOCK_IN_A_CROWD } else { LEEWAY };
        let mut knock = |sweeps: &mut [Sweep], at: usize, distance: f64| {
            let body = &self.bodies[at];
            if body.mover.is_free() && distance > 1.25 * sweeps[at].knock + least * body.form.size {
                (sweeps[at].knock, is_knocked[at]) = (distance, true);
            }
        };
        for pair in self.pairs.iter().filter(|pair| pair.is_live) {
            let ([a, b], clearance) =
                (pair.indices, pair.clearance(pair.indices.map(|at| &self.bodies[at].mover)).max(0.0));
            for (struck, striker) in [(a, b), (b, a)] {
                knock(
                    sweeps,
                    struck,
                    (2.0 * (pair.closing - clearance)).max(PASSED_ON * (sweeps[striker].knock - clearance)),
                );
            }
        }
        for [a, b] in self.joints.iter().filter_map(|joint| joint.indices) {
            knock(sweeps, a, PASSED_ON * sweeps[b].knock);
            knock(sweeps, b, PASSED_ON * sweeps[a].knock);
        }
        is_knocked
    }
}
