//! Finds where a soft body may meet a rigid shape in a step: at its points, and at its faces where the shape is sharp
//! or small enough to pass between those.

use glam::{DAffine3, DVec3};

use super::contact::{Contact, Feature, Other};
use super::mover::Mover;
use super::surface::{Surface, weights_in};
use crate::engines::physics::engine::{CoupledShape, Gap};
use crate::engines::physics::triangle::blend;

/// Planes whose normals have a greater cosine are the same.
const SAME_PLANE: f64 = 0.99;
/// A place on a face that has more of one corner than this is left to that point.
const AT_A_CORNER: f64 = 0.98;
/// Within this many thicknesses, a contact is kept wherever it seems to be going.
const CLOSE: f64 = 3.0;
/// A body that is this many cells deep in a shape was born there, or put there.
const TANGLED: f64 = 0.2;

/// All but the contacts that it makes are in the shape's own space.
pub(super) struct SoftAndShape<'a> {
    surface: &'a Surface<'a>,
    shape: &'a CoupledShape,
    mover: &'a Mover<'a>,
    /// The mover's number in the island, and the index there of its travel.
    indices: (usize, usize),
    outward: DAffine3,
    inward: DAffine3,
    /// The widest gap that the step could close.
    reach: f64,
}

impl<'a> SoftAndShape<'a> {
    pub fn new(
        surface: &'a Surface,
        shape: &'a CoupledShape,
        mover: &'a Mover,
        indices: (usize, usize),
        reach: f64,
    ) -> SoftAndShape<'a> {
        let place = mover.place.then(shape.offset);
        SoftAndShape {
            surface,
            shape,
            mover,
            indices,
            outward: place.into(),
            inward: place.inverse().into(),
            reach,
        }
    }

    pub fn find(&self, found: &mut Vec<Contact>) {
        let known = found.len();
        if self.at_points_and_faces(found) && !self.shape.is_concave() {
            let usual = found.split_off(known);
            self.untangle(usual, found);
        }
    }

    /// Has all that is in the shape, or through it, leave on the side where the body mostly is. By their nearest ways
    /// out, some points would go to each side and hold it there.
    fn untangle(&self, usual: Vec<Contact>, found: &mut Vec<Contact>) {
        let (body, bounds) = (self.surface.body, self.surface.bounds);
        let centre = self.inward.transform_point3(bounds.min.midpoint(bounds.max));
        let up = self.inward.transform_vector3(DVec3::Y);
        let normal = self.shape.gap_to_point(centre, f64::INFINITY).map_or(up, |gap| gap.normal);
        let way = self.outward.transform_vector3(normal);
        found.extend(
            usual
                .into_iter()
                .filter(|it| !matches!(it.feature, Feature::Point(_)) && it.normal.dot(way) > 0.0),
        );
        let far = 2.0 * bounds.size().length() + self.shape.own_bounds.size().dot(normal.abs());
        for at in (0..body.points.len()).filter(|at| body.is_free[*at]) {
            if let Some(hit) = self.shape.gap_along(self.point(at) + normal * far, -normal, far + self.reach)
            {
                let gap = Gap { distance: hit.distance / hit.normal.dot(normal).max(1e-9) - far, normal };
                found.push(self.contact(Feature::Point(at), [at; 3], DVec3::X, gap));
            }
        }
    }

    /// Says whether the two are tangled.
    fn at_points_and_faces(&self, found: &mut Vec<Contact>) -> bool {
        let body = self.surface.body;
        let longest = |[a, b, c]: [DVec3; 3]| {
            a.distance_squared(b).max(b.distance_squared(c)).max(c.distance_squared(a))
        };
        let faces = self.surface.faces().map(|(_, face)| longest(face.map(|at| body.points[at])));
        let edge = faces.fold(0.0, f64::max).sqrt();
        let gaps: Vec<Option<Gap>> =
            (0..body.points.len()).map(|at| self.gap(at, self.reach + edge)).collect();
        let (mut is_tangled, deep) = (false, -TANGLED * body.cell());
        for (at, gap) in gaps.iter().enumerate() {
            if let Some(gap) = gap.filter(|gap| gap.distance < self.reach && body.is_free[at]) {
                self.at_point(at, gap, found);
                let is_backwards =
                    self.outward.transform_vector3(gap.normal).dot(self.surface.point_normals[at]) > 0.0;
                is_tangled |= gap.distance < if is_backwards { -CLOSE * body.thickness() } else { deep };
            }
        }
        let mut tips = None;
        for (face, points) in self.surface.faces() {
            let [Some(a), Some(b), Some(c)] = points.map(|at| gaps[at]) else { continue };
            // An edge or a tip shows as a face whose corners see the shape in different directions.
            let bulge = edge * longest([a.normal, b.normal, c.normal]).sqrt() / 2.0;
            let nearest = a.distance.min(b.distance).min(c.distance);
            let can_move = self.mover.is_free() || points.iter().any(|at| body.is_free[*at]);
            if bulge > body.thickness() && nearest > 0.0 && nearest - bulge < self.reach && can_move {
                let tips = tips.get_or_insert_with(|| corners(self.shape).collect::<Vec<_>>());
                is_tangled |= self.at_face(face, tips, found).is_some_and(|distance| distance < deep);
            }
        }
        is_tangled
    }

    fn point(&self, at: usize) -> DVec3 {
        self.inward.transform_point3(self.surface.body.points[at])
    }

    /// How a point will probably move past the shape.
    fn path(&self, at: usize) -> DVec3 {
        let arm = self.surface.body.points[at] - self.mover.place.position;
        self.inward.transform_vector3(self.surface.moves[at] - self.mover.coast.at(arm))
    }

    fn gap(&self, at: usize, reach: f64) -> Option<Gap> {
        let point = self.point(at);
        if self.shape.own_bounds.distance_squared(point) > reach * reach {
            return None;
        }
        // A point that is just on the surface has no direction from it, but one a little further in the body has.
        let thickness = self.surface.body.thickness();
        self.shape.gap_to_point(point, reach).filter(|gap| gap.distance.abs() > 0.01 * thickness).or_else(
            || {
                let inwards = self.inward.transform_vector3(self.surface.point_normals[at]) * -thickness;
                let gap = self.shape.gap_to_point(point + inwards, reach)?;
                Some(Gap { distance: gap.distance - gap.normal.dot(inwards), ..gap })
            },
        )
    }

    fn at_point(&self, at: usize, nearest: Gap, found: &mut Vec<Contact>) {
        let (point, path, thickness) = (self.point(at), self.path(at), self.surface.body.thickness());
        // A point that will cross the nearest plane may still pass the shape by.
        let is_sure =
            nearest.distance < CLOSE * thickness || nearest.distance + nearest.normal.dot(path) > 0.0;
        let mut planes = [is_sure.then_some(nearest), None, None];
        if nearest.distance > 0.0 && (!is_sure || self.shape.is_concave()) {
            planes[1] = self.shape.gap_along(point, path, self.reach.max(path.length()));
        }
        if nearest.distance > 0.0 && self.shape.is_concave() {
            // In a corner of the shape it needs the second wall too.
            let outwards = self.inward.transform_vector3(self.surface.point_normals[at]);
            planes[2] =
                self.shape.gap_along(point, outwards.reject_from_normalized(nearest.normal), self.reach);
        }
        for (index, gap) in planes.iter().enumerate() {
            let is_new =
                |gap: &Gap| planes[..index].iter().flatten().all(|it| it.normal.dot(gap.normal) < SAME_PLANE);
            found.extend(
                gap.filter(is_new).map(|gap| self.contact(Feature::Point(at), [at; 3], DVec3::X, gap)),
            );
        }
    }

    /// Gives the distance.
    fn at_face(&self, face: usize, tips: &[DVec3], found: &mut Vec<Contact>) -> Option<f64> {
        let points = self.surface.face(face);
        let (triangle, paths) = (points.map(|at| self.point(at)), points.map(|at| self.path(at)));
        let outwards = self.inward.transform_vector3(self.surface.face_normals[face]);
        let thickness = self.surface.body.thickness();
        let (mut weights, mut gap) = self.shape.gap_to_triangle(triangle, self.reach)?;
        let distance = gap.distance;
        // The plane that matters is the one that they have when they meet.
        let closing = -gap.normal.dot(blend(paths, weights));
        if gap.distance > CLOSE * thickness && closing > gap.distance {
            let ahead = blend(paths, weights) * ((gap.distance - thickness) / closing);
            if let Some((then, later)) = self.shape.gap_to_triangle(triangle.map(|it| it + ahead), self.reach)
            {
                (weights, gap) = (then, Gap { distance: later.distance - later.normal.dot(ahead), ..later });
            }
        }
        if gap.normal.dot(outwards) >= 0.0 {
            return Some(distance);
        }
        if weights.max_element() < AT_A_CORNER {
            found.push(self.contact(Feature::Face(face), points, weights, gap));
        }
        // One contact would leave a small box to rock.
        for (index, tip) in tips.iter().enumerate() {
            let (weights, distance) = (weights_in(triangle, *tip), outwards.dot(tip - triangle[0]));
            if weights.min_element() >= 0.0
                && (gap.distance.min(0.0) - thickness..self.reach).contains(&distance)
            {
                let gap = Gap { distance, normal: -outwards };
                found.push(self.contact(Feature::Corner(face, index), points, weights, gap));
            }
        }
        Some(distance)
    }

    fn contact(&self, feature: Feature, points: [usize; 3], weights: DVec3, gap: Gap) -> Contact {
        let (Surface { body, index, first, .. }, normal) =
            (self.surface, self.outward.transform_vector3(gap.normal));
        let place = blend(points.map(|at| body.points[at]), weights);
        let weighted = |at: usize| if at < 3 { (first + points[at], weights[at]) } else { (0, 0.0) };
        Contact {
            points: std::array::from_fn(weighted),
            lever: Some((self.indices.1, place - self.mover.place.position)),
            gap: gap.distance - body.thickness(),
            slack: body.thickness() / 2.0,
            friction: body.substance.friction.midpoint(self.shape.friction),
            ..Contact::new(*index, feature, Other::Mover(self.indices.0), normal)
        }
    }
}

/// The points of a shape that are nearest to the corners of its box, in its own space.
fn corners(shape: &CoupledShape) -> impl Iterator<Item = DVec3> {
    let bounds = shape.own_bounds.grown(0.01 * shape.own_bounds.size().min_element());
    let nearest =
        |point: DVec3| shape.gap_to_point(point, f64::INFINITY).map(|gap| point - gap.normal * gap.distance);
    bounds.corners().filter_map(nearest)
}
