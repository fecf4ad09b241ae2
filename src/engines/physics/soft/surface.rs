//! The outside of a soft body, as contacts need it.

use std::collections::BTreeMap;

use glam::DVec3;

use super::SoftBody;
use super::tetrahedra::Tetrahedra;
use crate::engines::physics::triangle::{self, Corners};
use crate::geometry::Bounds;

/// An edge is a ridge if the cosine between its faces' normals is less than this, at rest.
const RIDGE_COSINE: f64 = 0.87;

#[derive(Debug)]
pub(super) struct Outline {
    /// The points that are on it.
    pub points: Vec<usize>,
    /// The edges that stand out, each with its two faces.
    pub ridges: Vec<([usize; 2], [usize; 2])>,
}

/// A body at the start of a step.
pub(super) struct Surface<'a> {
    pub body: &'a SoftBody,
    /// Its number in the island, and the index there of its first point.
    pub index: usize,
    pub first: usize,
    /// By point, how far it will probably go.
    pub moves: &'a [DVec3],
    pub point_normals: Vec<DVec3>,
    pub face_normals: Vec<DVec3>,
    pub bounds: Bounds,
}

impl Outline {
    pub fn new(solid: &Tetrahedra) -> Outline {
        let (mut halves, mut ridges) = (BTreeMap::new(), Vec::new());
        let normal = |face: usize| area(&solid.points, solid.boundary[face]).normalize_or_zero();
        for (face, &[a, b, c]) in solid.boundary.iter().enumerate() {
            for [from, to] in [[a, b], [b, c], [c, a]].map(|edge| edge.map(|at| at as usize)) {
                let Some(other) = halves.remove(&(to, from)) else {
                    halves.insert((from, to), face);
                    continue;
                };
                let is_convex =
                    normal(face).cross(normal(other)).dot(solid.points[to] - solid.points[from]) > 0.0;
                if is_convex && normal(face).dot(normal(other)) < RIDGE_COSINE {
                    ridges.push(([from, to], [face, other]));
                }
            }
        }
        let mut points: Vec<usize> = solid.boundary.as_flattened().iter().map(|at| *at as usize).collect();
        points.sort_unstable();
        points.dedup();
        Outline { points, ridges }
    }
}

impl<'a> Surface<'a> {
    pub fn new(body: &'a SoftBody, index: usize, first: usize, moves: &'a [DVec3]) -> Surface<'a> {
        let (mut point_normals, mut face_normals) = (vec![DVec3::ZERO; moves.len()], Vec::new());
        for face in body.mesh.solid.boundary.iter() {
            let normal = area(&body.points, *face).normalize_or_zero();
            face.iter().for_each(|at| point_normals[*at as usize] += normal);
            face_normals.push(normal);
        }
        point_normals.iter_mut().for_each(|normal| *normal = normal.normalize_or_zero());
        let bounds = Bounds::of(body.points.iter().copied());
        Surface { body, index, first, moves, point_normals, face_normals, bounds }
    }

    pub fn face(&self, face: usize) -> [usize; 3] {
        self.body.mesh.solid.boundary[face].map(|at| at as usize)
    }

    pub fn faces(&self) -> impl Iterator<Item = (usize, [usize; 3])> {
        (0..self.face_normals.len()).map(|face| (face, self.face(face)))
    }
}

/// Twice a face's area, along its normal.
fn area(points: &[DVec3], face: [u32; 3]) -> DVec3 {
    triangle::normal(face.map(|at| points[at as usize]))
}

/// The weights of a triangle's corners that give the point of its plane that is nearest to `point`.
pub(super) fn weights_in(corners: Corners, point: DVec3) -> DVec3 {
    triangle::scaled_weights(corners, point)
        / triangle::normal(corners).length_squared().max(f64::MIN_POSITIVE)
}

/// The pairs of one from each list whose boxes meet, in order.
pub(super) fn meeting(lists: [Vec<(usize, Bounds)>; 2]) -> Vec<[usize; 2]> {
    let mut all: Vec<(usize, usize, Bounds)> = Vec::new();
    for (side, list) in lists.into_iter().enumerate() {
        all.extend(list.into_iter().map(|(at, bounds)| (side, at, bounds)));
    }
    let axis = Bounds::of(all.iter().map(|it| it.2.min)).size().max_position();
    all.sort_by(|a, b| a.2.min[axis].total_cmp(&b.2.min[axis]));
    let (mut open, mut pairs): ([Vec<(usize, Bounds)>; 2], Vec<_>) = Default::default();
    for (side, at, bounds) in all {
        open[1 - side].retain(|(other, its)| {
            if its.meets(bounds) {
                pairs.push(if side == 0 { [at, *other] } else { [*other, at] });
            }
            its.max[axis] >= bounds.min[axis]
        });
        open[side].push((at, bounds));
    }
    pairs.sort_unstable();
    pairs
}
