//! The surfaces near each point: the tank's walls and the bodies' shapes.

use glam::{DVec3, Mat3, Vec3};

use super::kernel::{RADIUS, WALL_REACH, wall};
use super::{Fluid, Point, bounds_and_top_speed};
use crate::engines::physics::engine::{CoupledBodies, CoupledBody, CoupledShape, Gap};

/// Of two surfaces whose normals agree more than this, only the nearer counts.
const SAME_WAY: f32 = 0.95;
/// The slope that a moving surface is given where it pinches points against another.
const WEDGE: f32 = 0.3;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PointContact {
    /// Away from the surface.
    pub normal: Vec3,
    pub distance: f32,
    /// The surface's velocity, unless it is that of a free body.
    pub velocity: Vec3,
    /// The index of a free body.
    pub body: Option<u32>,
    /// From the body's centre.
    pub arm: Vec3,
    pub kind: ContactKind,
    /// How fast the point's density falls as it moves away.
    pub slope: f32,
    /// The impulse so far that keeps the point off the surface.
    pub push: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum ContactKind {
    #[default]
    Wall,
    Lid,
    Fixed,
    Moving,
}

/// A free body in the units of a substep.
#[derive(Clone, Copy, Debug)]
pub(super) struct FreeBody {
    velocity: Vec3,
    spin: Vec3,
    inverse_mass: f32,
    inverse_inertia: Mat3,
    impulse: Vec3,
    angular_impulse: Vec3,
}

impl FreeBody {
    pub fn new(body: &CoupledBody, fluid: &Fluid) -> FreeBody {
        let (mass, spacing) = (fluid.point_mass(), fluid.spacing);
        FreeBody {
            velocity: (body.velocity.linear / spacing).as_vec3(),
            spin: body.velocity.angular.as_vec3(),
            inverse_mass: (body.inverse_mass * mass) as f32,
            inverse_inertia: (body.inverse_inertia * (mass * spacing * spacing)).as_mat3(),
            impulse: Vec3::ZERO,
            angular_impulse: Vec3::ZERO,
        }
    }

    pub fn hand_over(&self, body: &mut CoupledBody, fluid: &Fluid) {
        let unit = fluid.point_mass() * fluid.spacing;
        body.push(self.impulse.as_dvec3() * unit, self.angular_impulse.as_dvec3() * (unit * fluid.spacing));
    }
}

impl PointContact {
    #[inline]
    pub fn surface_velocity(&self, bodies: &[FreeBody]) -> Vec3 {
        let Some(body) = self.body else { return self.velocity };
        let free = &bodies[body as usize];
        free.velocity + free.spin.cross(self.arm)
    }

    /// The speed that the surface gains from a unit impulse in a direction.
    #[inline]
    pub fn compliance(&self, direction: Vec3, bodies: &[FreeBody]) -> f32 {
        let Some(body) = self.body else { return 0.0 };
        let (free, moment) = (&bodies[body as usize], self.arm.cross(direction));
        free.inverse_mass + moment.dot(free.inverse_inertia * moment)
    }

    /// Gives the surface the opposite of an impulse that it gave the point.
    #[inline]
    pub fn react(&self, impulse: Vec3, bodies: &mut [FreeBody]) {
        let Some(body) = self.body else { return };
        let (free, moment) = (&mut bodies[body as usize], self.arm.cross(impulse));
        free.impulse -= impulse;
        free.angular_impulse -= moment;
        free.velocity -= impulse * free.inverse_mass;
        free.spin -= free.inverse_inertia * moment;
    }
}

/// Finds the contacts of one point after another.
pub(super) struct ContactFinder<'a> {
    fluid: &'a Fluid,
    near: &'a CoupledBodies,
    dt: f64,
    /// The shapes near the slab, and near the cell.
    in_slab: Vec<&'a CoupledShape>,
    in_cell: Vec<&'a CoupledShape>,
    found: Vec<PointContact>,
}

impl<'a> ContactFinder<'a> {
    pub fn new(fluid: &'a Fluid, near: &'a CoupledBodies, dt: f64, slab: &[Point]) -> ContactFinder<'a> {
        let mut finder =
            ContactFinder { fluid, near, dt, in_slab: Vec::new(), in_cell: Vec::new(), found: Vec::new() };
        if !near.shapes.is_empty() {
            finder.in_slab = near.shapes.iter().filter(finder.is_near(slab)).collect();
        }
        finder
    }

    fn is_near(&self, points: &[Point]) -> impl Fn(&&CoupledShape) -> bool + use<'a> {
        let (bounds, speed) = bounds_and_top_speed(points);
        let (bodies, reach, dt) = (&self.near.bodies, self.reach(speed), self.dt);
        move |shape| {
            let body = &bodies[shape.body];
            shape.is_near(body, bounds, reach + shape.top_speed(body) * dt)
        }
    }

    /// A surface further off than this neither presses on a point nor is reached by it in this substep.
    fn reach(&self, speed: f64) -> f64 {
        f64::from(WALL_REACH) * self.fluid.spacing + speed * self.dt
    }

    pub fn enter_cell(&mut self, points: &[Point]) {
        if !self.in_slab.is_empty() {
            let is_near = self.is_near(points);
            self.in_cell.clear();
            self.in_cell.extend(self.in_slab.iter().copied().filter(is_near));
        }
    }

    /// Adds the contacts of a point in the cell, nearest first. Returns what they add to its density.
    pub fn find(&mut self, point: &Point, contacts: &mut Vec<PointContact>) -> f32 {
        self.found.clear();
        self.find_on_tank(point);
        self.find_on_shapes(point);
        if self.found.is_empty() {
            return 0.0;
        }
        self.found.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        let (first, mut density) = (contacts.len(), 0.0);
        for mut contact in self.found.iter().copied() {
            let nearer = &contacts[first..];
            let alike = nearer.iter().fold(0.0, |most, other| other.normal.dot(contact.normal).max(most));
            if alike > SAME_WAY {
                continue;
            }
            if contact.kind != ContactKind::Lid {
                // What is solid behind one surface must not be counted again behind the next.
                let ((weight, slope), share) = (wall(contact.distance), 1.0 - alike);
                density += weight * share * (1.0 - density);
                contact.slope = slope * share;
            }
            contacts.push(contact);
        }
        wedge(&mut contacts[first..]);
        density
    }

    fn find_on_tank(&mut self, point: &Point) {
        let Some(walls) = self.fluid.walls() else { return };
        let (above, below) = (point.position - walls.min, walls.max - point.position);
        for axis in 0..3 {
            for (distance, sign) in [(above[axis], 1.0), (below[axis], -1.0)] {
                if distance < self.reach((-sign * point.velocity[axis]).max(0.0)) {
                    let kind = if axis == 1 && sign < 0.0 { ContactKind::Lid } else { ContactKind::Wall };
                    if kind == ContactKind::Wall || self.fluid.is_under_lid(point.position) {
                        let normal = Vec3::AXES[axis] * sign as f32;
                        let distance = (distance / self.fluid.spacing) as f32;
                        self.found.push(PointContact { kind, normal, distance, ..PointContact::default() });
                    }
                }
            }
        }
    }

    fn find_on_shapes(&mut self, point: &Point) {
        let spacing = self.fluid.spacing;
        for shape in &self.in_cell {
            let body = &self.near.bodies[shape.body];
            let arm = point.position - (body.start.position + body.travel);
            let velocity = body.velocity.at(arm);
            let reach = self.reach(point.velocity.distance(velocity));
            let at_start = body.start.position + body.turn.inverse() * arm;
            if shape.bounds.distance_squared(at_start) > reach * reach {
                continue;
            }
            let is_free = body.inverse_mass > 0.0;
            let kind =
                if is_free || velocity != DVec3::ZERO { ContactKind::Moving } else { ContactKind::Fixed };
            let Some(gap) = shape.gap(at_start, reach) else { continue };
            let Gap { distance, normal } = gap.turned(body.turn);
            self.found.push(PointContact {
                velocity: (velocity / spacing).as_vec3(),
                body: is_free.then_some(shape.body as u32),
                arm: ((arm - normal * distance) / spacing).as_vec3(),
                kind,
                normal: normal.as_vec3(),
                distance: (distance / spacing) as f32,
                ..PointContact::default()
            });
        }
    }
}

/// A single layer of points would bear any load, and keep a sunken box off the floor for ever. So a surface
/// that pinches a point is tilted to squeeze it out, away from the middle of the body.
fn wedge(contacts: &mut [PointContact]) {
    for index in 0..contacts.len() {
        let PointContact { normal, distance, arm, kind, .. } = contacts[index];
        let pinches =
            |it: &PointContact| it.normal.dot(normal) < -0.9 && it.distance + distance < 2.6 * RADIUS;
        if kind == ContactKind::Moving && contacts.iter().any(pinches) {
            let outwards = arm.reject_from_normalized(normal).normalize_or(normal.any_orthonormal_vector());
            contacts[index].normal = (normal + outwards * WEDGE).normalize();
        }
    }
}

impl Fluid {
    fn is_under_lid(&self, position: DVec3) -> bool {
        self.tank.is_some_and(|size| position.y <= size.y - 0.499 * self.spacing)
    }

    /// The nearest place to `to` that the tank allows a point which comes from `from`.
    pub fn kept_in_tank(&self, from: DVec3, to: DVec3) -> DVec3 {
        let Some(walls) = self.walls() else { return to };
        let margin = f64::from(RADIUS) * self.spacing;
        let highest = if self.is_under_lid(from) { walls.max } else { walls.max.with_y(f64::INFINITY) };
        to.min(highest - margin).max(walls.min + margin)
    }
}
