//! The last guard against leaks. The pressure is solved only roughly, and a body may not go where the fluid expected, so
//! a point whose path has crossed a surface is put back. It keeps its velocity, for the next solve to pass on to the body.

use glam::DVec3;

use super::Pool;
use super::contacts::{Backing, PointContact};
use super::part::Part;
use crate::engines::physics::RigidTransform;
use crate::engines::physics::engine::{CoupledBodies, CoupledBody, CoupledShape, Engine};
use crate::geometry::Bounds;

/// In spacings, how far from the surface it is put.
const MARGIN: f64 = 0.1;
/// In a corner, one surface turns a path into the next.
const MOST_TURNS: usize = 4;
/// So many paths share a box, to find the shapes near them.
const BUNDLE: usize = 32;

/// The bodies as a step of the fluid has left them, and which of their shapes stop points.
pub(crate) struct Walls {
    pub(super) near: CoupledBodies,
    pub(super) shapes: Vec<usize>,
}

/// A point that has lent a body this share of its mass as ballast.
#[derive(Clone, Copy)]
pub(crate) struct Clinger {
    point: usize,
    body: usize,
    share: f64,
}

pub(super) struct Path {
    pub from: DVec3,
    pub to: DVec3,
    /// No surface is nearer to its start than this.
    pub clearance: f64,
}

/// A shape that moves while the points do.
struct Wall<'a> {
    shape: &'a CoupledShape,
    /// From the world to its own space, before and after.
    inwards: [RigidTransform; 2],
    /// Round all that it passes through.
    bounds: Bounds,
}

impl Pool {
    /// After the bodies' step, takes the points along with a body that has not moved as expected.
    pub fn follow_walls(&mut self, engine: &Engine) {
        let Some(walls) = self.walls.take().filter(|walls| !walls.shapes.is_empty()) else { return };
        for &Clinger { point, body, share } in &std::mem::take(&mut self.clingers) {
            let (point, body) = (&mut self.points[point], &walls.near.bodies[body]);
            let arm = point.position - body.place().position;
            point.velocity += (engine.state_of(body).1.at(arm) - body.velocity.at(arm)) * share;
        }
        let places = |body: usize| {
            let body = &walls.near.bodies[body];
            [body.place(), engine.state_of(body).0]
        };
        let paths = self.points.iter().map(|it| Path { from: it.position, to: it.position, clearance: 0.0 });
        let mut paths: Vec<Path> = paths.collect();
        stop(&mut paths, &walls.near, &walls.shapes, places, self.fluid.spacing);
        for (point, path) in self.points.iter_mut().zip(paths).filter(|(_, path)| path.to != path.from) {
            point.position = self.fluid.kept_in_tank(path.to);
        }
    }
}

/// Makes each body as heavy, for the engine's step, as the points that press on it. A paper cup would otherwise be shot
/// away by any of their push that its supports do not take as expected. `shares` are those of the push that it feels.
pub(super) fn lend_ballast(
    parts: &[Part],
    pools: &mut [&mut Pool],
    bodies: &mut [CoupledBody],
    shares: &[f64],
) {
    let mut masses = vec![0.0; bodies.len()];
    for (part, pool) in parts.iter().zip(&mut *pools) {
        for slab in &part.sorted.slabs {
            for (index, row) in slab.coupled.iter().map(|index| (index, &slab.rows[*index])) {
                let pressed = |contact: &PointContact| match contact.backing {
                    Backing::Body(body) if contact.push + contact.slope * row.impulse > 0.0 => {
                        Some(body as usize)
                    }
                    _ => None,
                };
                if let Some(body) = slab.contacts[row.contacts.clone()].iter().find_map(pressed) {
                    let point = part.sorted.cells.index(slab.points.start + index);
                    masses[body] += shares[body] * part.fluid.point_mass();
                    pool.clingers.push(Clinger { point, body, share: shares[body] });
                }
            }
        }
    }
    for (body, mass) in bodies.iter_mut().zip(&masses).filter(|(_, mass)| **mass > 0.0) {
        body.ballast = (mass - body.inverse_mass.recip()).max(0.0);
    }
    for pool in pools {
        pool.clingers.iter_mut().for_each(|it| it.share *= bodies[it.body].ballast / masses[it.body]);
        pool.clingers.retain(|it| it.share > 0.0);
    }
}

/// Ends each path on the side that it starts on of each of these `shapes`. `places` are a body's, before and after.
pub(super) fn stop(
    paths: &mut [Path],
    near: &CoupledBodies,
    shapes: &[usize],
    places: impl Fn(usize) -> [RigidTransform; 2],
    spacing: f64,
) {
    let wall = |at: &usize| {
        let shape = &near.shapes[*at];
        let places = places(shape.body).map(|place| place.then(shape.offset));
        let corners = shape.own_bounds.corners().flat_map(|it| places.map(|place| place.apply(it)));
        Wall { shape, inwards: places.map(RigidTransform::inverse), bounds: Bounds::of(corners) }
    };
    let (walls, mut close): (Vec<Wall>, Vec<&Wall>) = (shapes.iter().map(wall).collect(), Vec::new());
    for bundle in paths.chunks_mut(BUNDLE) {
        let bounds = Bounds::of(bundle.iter().flat_map(|path| [path.from, path.to])).grown(spacing);
        close.clear();
        close.extend(walls.iter().filter(|wall| wall.bounds.meets(bounds)));
        for path in bundle {
            for turn in 0..=MOST_TURNS {
                let hits = close.iter().filter_map(|wall| Some((wall, wall.stop(path, MARGIN * spacing)?)));
                let Some((wall, (_, end))) = hits.min_by(|a, b| a.1.0.total_cmp(&b.1.0)) else { break };
                let [before, after] = wall.inwards;
                path.to =
                    after.inverse().apply(if turn < MOST_TURNS { end } else { before.apply(path.from) });
            }
        }
    }
}

impl Wall<'_> {
    /// If a path crosses it: after what share of the way, and where in its own space the path should end.
    #[inline]
    fn stop(&self, path: &Path, margin: f64) -> Option<(f64, DVec3)> {
        let around = |a: DVec3, b: DVec3| Bounds { min: a.min(b), max: a.max(b) };
        if !self.bounds.meets(around(path.from, path.to)) {
            return None;
        }
        let (from, to) = (self.inwards[0].apply(path.from), self.inwards[1].apply(path.to));
        let length = from.distance(to);
        if length <= path.clearance || !self.shape.own_bounds.meets(around(from, to)) {
            return None;
        }
        let gap = self.shape.gap_along(from, to - from, length).filter(|gap| gap.distance > 0.0)?;
        let closing = (from - to).dot(gap.normal);
        Some((gap.distance / closing, to + gap.normal * (closing - gap.distance + margin)))
    }
}
