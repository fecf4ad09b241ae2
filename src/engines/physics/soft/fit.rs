//! Moves the points of carved tetrahedra until their outside lies on the shapes and holds the right volume.

use glam::DVec3;

use super::samples::Samples;
use super::tetrahedra::{Tetrahedra, volume};
use crate::geometry::Bounds;
use crate::geometry::box_grid::BoxGrid;

const ROUNDS: usize = 8;

/// No tetrahedron is made flatter or smaller than this, next to how it began: slivers are slow to solve.
const WORST_QUALITY: f64 = 0.3;

struct SolidFitter<'a> {
    solid: &'a mut Tetrahedra,
    first: Vec<DVec3>,
    /// For each point, the tetrahedra that it is a corner of.
    touching: Vec<Vec<[u32; 4]>>,
}

pub(super) fn fit(solid: &mut Tetrahedra, triangles: &[[DVec3; 3]], samples: &Samples) {
    let mut touching = vec![Vec::new(); solid.points.len()];
    for corners in &solid.corners {
        corners.iter().for_each(|corner| touching[*corner as usize].push(*corners));
    }
    let mut is_outer = vec![false; touching.len()];
    solid.boundary.as_flattened().iter().for_each(|corner| is_outer[*corner as usize] = true);
    let cells = solid.grid.binned(triangles.iter().map(|triangle| (triangle, Bounds::of(*triangle))));
    let surface = BinnedTriangles { grid: solid.grid, samples, cells };
    let mut fitting = SolidFitter { first: solid.points.clone(), solid, touching };
    for round in 0..ROUNDS {
        for (point, is_outer) in is_outer.iter().enumerate() {
            let (now, eased) = (fitting.solid.points[point], fitting.among_neighbours(point));
            // Early rounds go part of the way, so that the first points to move do not use up all the room.
            let share = (2.0 * (round + 1) as f64 / ROUNDS as f64).min(1.0);
            match is_outer.then(|| surface.nearest(now)) {
                Some(nearest) => fitting.shift(point, now.lerp(nearest.unwrap_or(now), share)),
                None => fitting.shift(point, eased),
            }
        }
    }
    (0..3).for_each(|_| fitting.inflate());
}

impl SolidFitter<'_> {
    /// Where a point would be had it moved as its neighbours have.
    fn among_neighbours(&self, point: usize) -> DVec3 {
        let others = self.touching[point].as_flattened().iter().map(|other| *other as usize);
        let moves =
            others.filter(|other| *other != point).map(|other| self.solid.points[other] - self.first[other]);
        self.first[point] + moves.sum::<DVec3>() / (3 * self.touching[point].len()) as f64
    }

    /// Moves a point as far towards a goal as its tetrahedra allow.
    fn shift(&mut self, point: usize, goal: DVec3) {
        let Bounds { min, max } = self.solid.bounds();
        let (start, goal) = (self.solid.points[point], goal.clamp(min, max));
        for share in [1.0, 0.5, 0.25, 0.125] {
            self.solid.points[point] = start.lerp(goal, share);
            if self.touching[point].iter().all(|corners| self.quality(*corners) >= WORST_QUALITY) {
                return;
            }
        }
        self.solid.points[point] = start;
    }

    fn quality(&self, corners: [u32; 4]) -> f64 {
        let [now, first] =
            [&self.solid.points, &self.first].map(|points| corners.map(|at| points[at as usize]));
        let size = |corners: [DVec3; 4]| {
            let centre = corners.iter().sum::<DVec3>() / 4.0;
            corners.iter().map(|corner| ((corner - centre) / self.solid.cell()).length_squared()).sum::<f64>()
        };
        let growth = (size(now) / size(first)).max(1.0);
        volume(now) / volume(first) / (growth * growth.sqrt())
    }

    /// Flat faces with their corners on a round shape hold too little, so they are moved out to straddle it.
    fn inflate(&mut self) {
        let Tetrahedra { points, boundary, .. } = &*self.solid;
        let (held, wanted) = (self.solid.volumes(points).sum::<f64>(), self.solid.volume);
        let mut gains = vec![DVec3::ZERO; points.len()];
        for face in boundary.iter() {
            let [a, b, c] = face.map(|at| points[at as usize]);
            face.iter().for_each(|at| gains[*at as usize] += (b - a).cross(c - a) / 6.0);
        }
        if held < 0.995 * wanted {
            let area: f64 = gains.iter().map(|gain| gain.length()).sum();
            let depth = ((wanted - held) / area).min(0.05 * self.solid.cell().max_element());
            for (point, gain) in gains.into_iter().enumerate() {
                self.shift(point, self.solid.points[point] + depth * gain.normalize_or_zero());
            }
        }
    }
}

/// The shapes' triangles, by the cells that they may pass through.
struct BinnedTriangles<'a> {
    grid: BoxGrid,
    samples: &'a Samples,
    cells: Vec<Vec<&'a [DVec3; 3]>>,
}

impl BinnedTriangles<'_> {
    /// The nearest point that shows from outside, if there is one within about a cell.
    fn nearest(&self, point: DVec3) -> Option<DVec3> {
        let (mut best, mut least) = (None, 1.5 * self.grid.step.length_squared());
        for cell in self.grid.around(point, 0).chain(self.grid.around(point, 1)) {
            for &&[a, b, c] in &self.cells[cell] {
                if (Bounds { min: a.min(b).min(c), max: a.max(b).max(c) }).distance_squared(point) < least {
                    let on = nearest_on_triangle(point, a, b, c);
                    if on.distance_squared(point) < least && !self.samples.buries(on) {
                        (best, least) = (Some(on), on.distance_squared(point));
                    }
                }
            }
        }
        best
    }
}

fn nearest_on_triangle(point: DVec3, a: DVec3, b: DVec3, c: DVec3) -> DVec3 {
    let (normal, edges) = ((b - a).cross(c - a), [(a, b - a), (b, c - b), (c, a - c)]);
    if edges.iter().all(|(from, along)| along.cross(point - from).dot(normal) > 0.0) {
        return point - (point - a).project_onto(normal);
    }
    let on_edge = |(from, along): (DVec3, DVec3)| {
        from + along
            * ((point - from).dot(along) / along.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
    };
    let nearer =
        |a: DVec3, b: DVec3| if b.distance_squared(point) < a.distance_squared(point) { b } else { a };
    edges.map(on_edge).into_iter().fold(a, nearer)
}
