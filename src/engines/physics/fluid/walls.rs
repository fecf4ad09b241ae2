//! The last guard against leaks. The pressure is solved only roughly, and a body may not go where the fluid expected, so
//! a point whose path has crossed a surface is put back. It keeps its velocity, for the next solve to pass on to the body.

use glam::DVec3;

use super::Pool;
use crate::engines::physics::RigidTransform;
use crate::engines::physics::engine::{CoupledBodies, CoupledShape, Engine};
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
    /// After the bodies' step, takes the points along with any wall that has gone past them.
    pub fn follow_walls(&mut self, engine: &Engine) {
        let Some(walls) = self.walls.take().filter(|walls| !walls.shapes.is_empty()) else { return };
        let places = |body: usize| {
            let body = &walls.near.bodies[body];
            [body.place(), engine.place_of(body)]
        };
        let paths = self.points.iter().map(|it| Path { from: it.position, to: it.position, clearance: 0.0 });
        let mut paths: Vec<Path> = paths.collect();
        stop(&mut paths, &walls.near, &walls.shapes, places, self.fluid.spacing);
        for (point, path) in self.points.iter_mut().zip(paths).filter(|(_, path)| path.to != path.from) {
            point.position = self.fluid.kept_in_tank(path.to);
        }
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
        let corners =
            super::tank::corners(shape.own_bounds).flat_map(|it| places.map(|place| place.apply(it)));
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
