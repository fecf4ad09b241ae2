//! Finds where two soft bodies, or two parts of one, may meet in a step: points against faces, and ridges across ridges.

use glam::DVec3;

use super::contact::{Contact, Feature, Other};
use super::surface::{Surface, meeting, weights_in};
use crate::engines::physics::triangle::blend;
use crate::geometry::Bounds;

/// In cells. A point that is further behind a face is taken to be beyond the body, and not in it.
const DEEPEST: f64 = 0.5;
/// A point this far off a face, as a share of the face, still meets it, so that none slips between two.
const OVERHANG: f64 = 0.05;
/// A point meets only faces that it faces, by at least this cosine. Bodies stacked flush would catch on their sides.
const LEAST_FACING: f64 = 0.2;
/// Ridges with a smaller sine between them are left to their ends.
const LEAST_CROSSING: f64 = 0.2;
/// In cells. In one body, a point that is further behind a face has only been squeezed up to it from within.
const DEEPEST_IN_ITSELF: f64 = 0.1;

struct SoftPair<'a> {
    own: &'a Surface<'a>,
    other: &'a Surface<'a>,
    /// The widest gap that the step could close.
    reach: f64,
    depth: f64,
    thickness: f64,
}

/// The two may be one. Says whether they are tangled, or are so deep in each other that they may be by the next step.
pub(super) fn find(own: &Surface, other: &Surface, reach: f64, found: &mut Vec<Contact>) -> bool {
    let (is_alone, known) = (own.index == other.index, found.len());
    let depth = if is_alone { DEEPEST_IN_ITSELF } else { DEEPEST } * own.body.cell().min(other.body.cell());
    let thickness = own.body.thickness().min(other.body.thickness());
    let both =
        [(own, other), (other, own)].map(|(own, other)| SoftPair { own, other, reach, depth, thickness });
    let is_deep = |found: &[Contact]| !is_alone && found[known..].iter().any(|it| it.gap < -depth / 2.0);
    if !is_alone && (own.body.is_tangled || other.body.is_tangled) {
        let apart = (own.bounds.min + own.bounds.max - other.bounds.min - other.bounds.max)
            .normalize_or(DVec3::NEG_Y);
        both[0].untangle(apart, found);
        both[1].untangle(-apart, found);
        if is_deep(found) {
            return true;
        }
        found.truncate(known);
    }
    both[..if is_alone { 1 } else { 2 }].iter().for_each(|pair| pair.points_on_faces(found));
    both[0].ridges_on_ridges(found);
    is_deep(found)
}

impl<'a> SoftPair<'a> {
    fn points_on_faces(&self, found: &mut Vec<Contact>) {
        let (own, other, margin) = (self.own, self.other, self.reach.max(self.depth));
        let points = boxes(own, own.body.mesh.outline.points.iter().map(|at| (*at, [*at])), other, margin);
        let pairs = meeting([grown(points, margin), boxes(other, other.faces(), own, margin)]);
        for pairs in pairs.chunk_by(|a, b| a[0] == b[0]) {
            let contacts = pairs.iter().filter_map(|&[point, face]| self.point_on_face(point, face));
            found.extend(contacts.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, contact)| contact));
        }
    }

    fn ridges_on_ridges(&self, found: &mut Vec<Contact>) {
        let (own, other, margin) = (self.own, self.other, self.reach.max(self.depth));
        let ridges = |of: &'a Surface, near| {
            boxes(of, of.body.mesh.outline.ridges.iter().map(|ridge| ridge.0).enumerate(), near, margin)
        };
        let pairs = meeting([grown(ridges(own, other), margin), ridges(other, own)]);
        let pairs = pairs.into_iter().filter(|[a, b]| own.index != other.index || a < b);
        found.extend(pairs.filter_map(|[a, b]| self.ridge_on_ridge(a, b)));
    }

    /// Has the points that are inside the other body all leave it the same way. By their nearest faces, some would go
    /// each way and lock the two together.
    fn untangle(&self, way: DVec3, found: &mut Vec<Contact>) {
        let (own, other, (u, v)) = (self.own, self.other, way.any_orthonormal_pair());
        let flat = |point: DVec3| DVec3::new(point.dot(u), point.dot(v), 0.0);
        let points =
            own.body.mesh.outline.points.iter().map(|at| (*at, Bounds::of([flat(own.body.points[*at])])));
        let faces = other
            .faces()
            .map(|(face, corners)| (face, Bounds::of(corners.map(|at| flat(other.body.points[at])))));
        for pairs in
            meeting([points.collect(), grown(faces.collect(), self.thickness)]).chunk_by(|a, b| a[0] == b[0])
        {
            let (at, point) = (pairs[0][0], own.body.points[pairs[0][0]]);
            let crossings = pairs.iter().filter_map(|&[_, face]| {
                let triangle = other.face(face).map(|at| other.body.points[at]);
                let weights = weights_in(triangle.map(flat), flat(point));
                let (ahead, facing) =
                    (way.dot(blend(triangle, weights) - point), other.face_normals[face].dot(way));
                let is_ahead = ahead > self.thickness * -facing.signum();
                (weights.min_element() > -1e-6 && facing.abs() > 1e-3 && is_ahead)
                    .then_some((ahead, facing, face, weights))
            });
            if let Some((ahead, 0.0.., face, weights)) = crossings.min_by(|a, b| a.0.total_cmp(&b.0)) {
                found.push(Contact { friction: 0.0, ..self.on_face(at, face, weights, way, -ahead) });
            }
        }
    }

    /// Points of one body that share a cell are kept apart by that.
    fn are_neighbours(&self, own: &[usize], other: &[usize]) -> bool {
        let crossings = &self.own.body.mesh.solid.crossings;
        let is_near = |a: usize, b: usize| crossings[a].chebyshev_distance(crossings[b]) <= 1;
        self.own.index == self.other.index && own.iter().any(|a| other.iter().all(|b| is_near(*a, *b)))
    }

    fn on_face(&self, at: usize, face: usize, weights: DVec3, normal: DVec3, distance: f64) -> Contact {
        let theirs = |corner: usize| (self.other.first + self.other.face(face)[corner], -weights[corner]);
        let points = [(self.own.first + at, 1.0), theirs(0), theirs(1), theirs(2)];
        self.contact(Feature::Point(at), points, normal, distance)
    }

    /// With how far it is from touching, either way.
    fn point_on_face(&self, at: usize, face: usize) -> Option<(f64, Contact)> {
        let (own, other) = (self.own, self.other);
        let (normal, corners) = (other.face_normals[face], other.face(face));
        if normal.dot(own.point_normals[at]) > -LEAST_FACING {
            return None;
        }
        let (point, triangle) = (own.body.points[at], corners.map(|at| other.body.points[at]));
        let distance = normal.dot(point - triangle[0]);
        if !(-self.depth..self.reach).contains(&distance) || self.are_neighbours(&[at], &corners) {
            return None;
        }
        // Where it is over the face when it gets there.
        let path = own.moves[at] - blend(corners.map(|at| other.moves[at]), DVec3::splat(1.0 / 3.0));
        let (ahead, closing) = (distance - self.thickness, -normal.dot(path));
        let time = if ahead > self.thickness && closing > ahead { ahead / closing } else { 0.0 };
        let weights = weights_in(triangle, point + path * time);
        let overhang = -weights.min_element().min(0.0);

        let remoteness = distance.abs() + overhang * self.depth;
        (overhang < OVERHANG).then(|| (remoteness, self.on_face(at, face, weights, normal, distance)))
    }

    fn ridge_on_ridge(&self, own_ridge: usize, other_ridge: usize) -> Option<Contact> {
        let (own, other) = (self.own, self.other);
        let ((ends, faces), (other_ends, other_faces)) =
            (own.body.mesh.outline.ridges[own_ridge], other.body.mesh.outline.ridges[other_ridge]);
        let ([a, b], [c, d]) =
            (ends.map(|at| own.body.points[at]), other_ends.map(|at| other.body.points[at]));
        let across = (b - a).cross(d - c);
        if across.length() <= LEAST_CROSSING * a.distance(b) * c.distance(d) {
            return None;
        }
        let [s, t] = [d - c, b - a].map(|edge| (c - a).cross(edge).dot(across) / across.length_squared());
        let (sides, other_sides) =
            (faces.map(|at| own.face_normals[at]), other_faces.map(|at| other.face_normals[at]));
        let normal = across.normalize() * across.dot(other_sides[0] + other_sides[1]).signum();
        // Each ridge must be the part of its body that is furthest towards the other.
        let leads = |[left, right]: [DVec3; 2], way: DVec3| {
            let middle = (left + right).normalize_or_zero();
            way.dot(middle) > left.dot(middle) - OVERHANG
        };
        let distance = normal.dot(a - c);
        let is_met = [s, t].iter().all(|it| (0.0..=1.0).contains(it))
            && (-self.depth / 2.0..self.reach).contains(&distance)
            && leads(sides, -normal)
            && leads(other_sides, normal)
            && !self.are_neighbours(&ends, &other_ends);
        let ([a, b], [c, d]) = (ends.map(|at| own.first + at), other_ends.map(|at| other.first + at));
        let points = [(a, 1.0 - s), (b, s), (c, t - 1.0), (d, -t)];
        is_met.then(|| self.contact(Feature::Edges(own_ridge, other_ridge), points, normal, distance))
    }

    fn contact(&self, feature: Feature, points: [(usize, f64); 4], normal: DVec3, distance: f64) -> Contact {
        Contact {
            points,
            gap: distance - self.thickness,
            slack: 3.0 * self.thickness,
            friction: self.own.body.substance.friction.midpoint(self.other.body.substance.friction),
            ..Contact::new(self.own.index, feature, Other::Soft(self.other.index), normal)
        }
    }
}

/// The boxes of those parts of a surface that are within a margin of another.
fn boxes<const N: usize>(
    surface: &Surface,
    parts: impl Iterator<Item = (usize, [usize; N])>,
    near: &Surface,
    margin: f64,
) -> Vec<(usize, Bounds)> {
    let boxes = parts.map(|(index, points)| (index, Bounds::of(points.map(|at| surface.body.points[at]))));
    boxes.filter(|(_, bounds)| bounds.meets(near.bounds.grown(margin))).collect()
}

fn grown(boxes: Vec<(usize, Bounds)>, margin: f64) -> Vec<(usize, Bounds)> {
    boxes.into_iter().map(|(index, bounds)| (index, bounds.grown(margin))).collect()
}
