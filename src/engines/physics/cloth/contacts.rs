//! Keeps cloth out of bodies. Each round finds the planes that its points, and its cells where a body is sharp,
//! could reach; each small step then holds them outside those planes, with friction.

use glam::DVec3;

use super::{Cloth, Conditions, MovingBody};
use crate::engines::physics::engine::{CoupledShape, Gap};
use crate::engines::physics::{RigidTransform, Twist};
use crate::geometry::Bounds;

/// Cloth that finds itself in a body comes out at this many metres a second, and is not shot out.
const ESCAPE_SPEED: f64 = 0.5;
/// To pinned cloth, no body is more than this many times its own mass. Otherwise most would tear through.
const HEAVIEST_LOAD: f64 = 3.0;
/// Pinned cloth pushes a body that is leaving it only this hard. Its threads lose little, and it would be a trampoline.
const REBOUND_SHARE: f64 = 0.2;

pub(super) struct Contacts {
    cells: Vec<PlaneContact<3>>,
    points: Vec<PlaneContact<1>>,
    escape_speed: f64,
}

/// Holds a weighted mean of `N` points outside a plane that moves with a body.
struct PlaneContact<const N: usize> {
    points: [usize; N],
    weights: [f64; N],
    mover: usize,
    /// From the body's centre.
    arm: DVec3,
    normal: DVec3,
    /// Of the plane along the normal, at the start of the round.
    height: f64,
    /// How deep it may be for now.
    allowance: f64,
    friction: f64,
    /// Of one point, as the body feels it.
    mass: f64,
}

/// One cloth and one shape, at the start of a round.
struct ClothAndShape<'a> {
    cloth: &'a Cloth,
    shape: &'a CoupledShape,
    mover: &'a MovingBody<'a>,
    place: RigidTransform,
    round: f64,
    /// What stands between them at rest, and what a point might gain on that for all that its velocity says.
    clearance: f64,
}

impl Contacts {
    /// Where cloth is squeezed between two shapes, the later wins.
    pub fn find(
        cloth: &Cloth,
        shapes: &[CoupledShape],
        movers: &[MovingBody],
        round: f64,
        conditions: Conditions,
    ) -> Contacts {
        let mut found =
            Contacts { cells: Vec::new(), points: Vec::new(), escape_speed: ESCAPE_SPEED * conditions.metre };
        let (mut gaps, reach) = (vec![None; cloth.points.len()], cloth.reach(round));
        let clearance = cloth.sheet.thickness() + 0.25 * cloth.sheet.diagonal();
        for shape in shapes {
            let mover = &movers[shape.body];
            let place = mover.place.then(shape.offset);
            let pair = ClothAndShape { cloth, shape, mover, place, round, clearance };
            if pair.measure(reach, &mut gaps) {
                found.points.extend(pair.at_points(&gaps));
                pair.at_cells(&gaps, &mut found.cells);
            }
        }
        found
    }

    /// `earlier` has the points before this small step.
    pub fn resolve(&mut self, cloth: &mut Cloth, earlier: &[DVec3], movers: &mut [MovingBody], h: f64) {
        let escape = self.escape_speed * h;
        self.cells.iter_mut().for_each(|it| it.resolve(cloth, earlier, &mut movers[it.mover], h, escape));
        self.points.iter_mut().for_each(|it| it.resolve(cloth, earlier, &mut movers[it.mover], h, escape));
    }
}

impl ClothAndShape<'_> {
    /// Finds the gap to each point that is near, and says whether any is.
    fn measure(&self, cloth_reach: Bounds, gaps: &mut [Option<Gap>]) -> bool {
        let (bounds, velocity) = (self.shape.own_bounds, self.mover.velocity);
        let centre = self.place.apply(bounds.min.midpoint(bounds.max));
        let radius = bounds.size().length() / 2.0;
        let speed =
            velocity.at(centre - self.mover.place.position).length() + velocity.angular.length() * radius;
        if cloth_reach.distance_squared(centre).sqrt() > radius + 2.0 * speed * self.round {
            return false;
        }
        let inward = glam::DAffine3::from(self.place.inverse());
        let near = self.cloth.sheet.diagonal() + self.clearance + 2.0 * speed * self.round;
        for ((gap, point), velocity) in gaps.iter_mut().zip(&self.cloth.points).zip(&self.cloth.velocities) {
            let (local, near) =
                (inward.transform_point3(*point), near + 2.0 * velocity.abs().element_sum() * self.round);
            let is_near = bounds.distance_squared(local) < near * near;
            let own = if is_near { self.shape.gap_to_point(local, near) } else { None };
            *gap = own.map(|gap| gap.turned(self.place.rotation));
        }
        gaps.iter().any(Option::is_some)
    }

    /// The widest gap that a point could close in this round.
    fn reach(&self, at: usize) -> f64 {
        let body = self.mover.velocity.at(self.cloth.points[at] - self.mover.place.position);
        self.clearance + 1.5 * self.round * self.cloth.velocities[at].distance(body)
    }

    fn at_points(&self, gaps: &[Option<Gap>]) -> impl Iterator<Item = PlaneContact<1>> {
        let near = gaps.iter().enumerate().filter_map(|(at, gap)| Some((at, (*gap)?)));
        let near = near.filter(|(at, gap)| self.cloth.freedoms[*at] > 0.0 && gap.distance < self.reach(*at));
        near.map(|(at, gap)| self.contact([at], [1.0], gap))
    }

    /// An edge or a tip can pass between points. It shows as a cell whose corners see the body in different directions.
    fn at_cells(&self, gaps: &[Option<Gap>], found: &mut Vec<PlaneContact<3>>) {
        let (Cloth { sheet, points, freedoms, .. }, inward) = (self.cloth, self.place.inverse());
        let (diagonal, thickness) = (sheet.diagonal(), sheet.thickness());
        for quad @ [a, b, c, d] in sheet.quads() {
            let (Some(first), Some(second), Some(third), Some(fourth)) = (gaps[a], gaps[b], gaps[c], gaps[d])
            else {
                continue;
            };
            let spread = first.normal.distance(fourth.normal).max(second.normal.distance(third.normal));
            let bulge = diagonal * spread / 2.0;
            let nearest = first.distance.min(second.distance).min(third.distance).min(fourth.distance);
            let is_pinned = || quad.iter().any(|at| freedoms[*at] == 0.0);
            // A cell at a pin cannot get out of the way, and one with a corner inside must get that out first.
            if bulge < thickness || nearest < 0.0 || nearest - bulge > self.reach(a) || is_pinned() {
                continue;
            }
            // The drawn surface lies between the two ways to cut a cell in half.
            for corners in [[a, b, c], [b, c, d], [a, b, d], [a, c, d]] {
                let triangle = corners.map(|at| inward.apply(points[at]));
                let touch = self.shape.gap_to_triangle(triangle, self.reach(a));
                if let Some((weights, gap)) = touch.filter(|(weights, _)| weights.max_element() < 0.98) {
                    found.push(self.contact(corners, weights.to_array(), gap.turned(self.place.rotation)));
                }
            }
        }
    }

    fn contact<const N: usize>(&self, points: [usize; N], weights: [f64; N], gap: Gap) -> PlaneContact<N> {
        let (cloth, Gap { distance, normal }) = (self.cloth, gap);
        let (point, depth) = (mean(&cloth.points, points, weights), cloth.sheet.thickness() - distance);
        let inverse_mass = self.mover.body.inverse_mass;
        let load = if cloth.pins.is_empty() || inverse_mass == 0.0 { 0.0 } else { inverse_mass.recip() };
        PlaneContact {
            points,
            weights,
            mover: self.shape.body,
            arm: point - normal * distance - self.mover.place.position,
            normal,
            height: normal.dot(point) + depth,
            allowance: depth.max(0.0),
            friction: cloth.fabric.friction.midpoint(self.shape.friction),
            mass: cloth.mass.max(load / HEAVIEST_LOAD) / cloth.points.len() as f64,
        }
    }
}

fn mean<const N: usize>(values: &[DVec3], points: [usize; N], weights: [f64; N]) -> DVec3 {
    (1..N).fold(values[points[0]] * weights[0], |sum, at| sum + values[points[at]] * weights[at])
}

impl<const N: usize> PlaneContact<N> {
    fn resolve(&mut self, cloth: &mut Cloth, earlier: &[DVec3], mover: &mut MovingBody, h: f64, escape: f64) {
        self.allowance = (self.allowance - escape).max(0.0);
        let point = mean(&cloth.points, self.points, self.weights);
        let depth = self.height + self.normal.dot(mover.moved.at(self.arm) - point) - self.allowance;
        if depth > 0.0 {
            let moved = point - mean(earlier, self.points, self.weights) - mover.velocity.at(self.arm) * h;
            let is_leaving = !cloth.pins.is_empty() && mover.velocity.at(self.arm).dot(self.normal) < 0.0;
            let mass = self.mass * if is_leaving { REBOUND_SHARE } else { 1.0 };
            let pressure = self.push(cloth, mover, (self.normal, depth), f64::INFINITY, mass, h);
            cloth.impulses[self.mover] += pressure * mass / h;
            let (way, slip) = moved.reject_from_normalized(self.normal).normalize_and_length();
            self.push(cloth, mover, (-way, slip), self.friction * pressure, mass, h);
        }
    }

    /// Moves the cloth this far in this direction, relative to the body, if it takes no more than the strongest
    /// push. Gives the push that it took.
    fn push(
        &self,
        cloth: &mut Cloth,
        mover: &mut MovingBody,
        (way, distance): (DVec3, f64),
        strongest: f64,
        mass: f64,
        h: f64,
    ) -> f64 {
        let is_loose = mover.body.inverse_mass > 0.0;
        let response = if is_loose { mover.response(self.arm, -way) } else { Twist::default() };
        let own: f64 =
            (0..N).map(|at| self.weights[at] * self.weights[at] * cloth.freedoms[self.points[at]]).sum();
        let push = (distance / (own - mass * response.at(self.arm).dot(way))).min(strongest);
        for (at, weight) in self.points.into_iter().zip(self.weights) {
            cloth.points[at] += way * (push * weight * cloth.freedoms[at]);
        }
        if is_loose {
            mover.give_way(response, push * mass, h);
        }
        push
    }
}
