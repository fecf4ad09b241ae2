//! The surfaces near each point: the walls of tanks, the bodies' shapes and the skins.

use glam::{DVec3, Vec3};

use super::kernel::{RADIUS, WALL_REACH, wall};
use super::skins::Touch;
use super::{Fluid, Point, Solids, Tank, Units, bounds_and_top_speed};
use crate::engines::physics::engine::{CoupledShape, Gap};

/// Of two surfaces whose normals agree more than this, only the nearer counts.
const SAME_WAY: f32 = 0.95;
/// The slope that a moving surface is given where it pinches points against another.
const WEDGE: f32 = 0.3;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct PointContact {
    /// Away from the surface.
    pub normal: Vec3,
    pub distance: f32,
    /// The surface's, before the points have pushed it.
    pub velocity: Vec3,
    pub backing: Backing,
    /// From a body's centre, or the weights of a triangle's corners.
    pub arm: Vec3,
    /// The point's, in the shared units.
    pub mass: f32,
    pub kind: ContactKind,
    /// How fast the point's density falls as it moves away.
    pub slope: f32,
    /// The impulse so far that keeps the point off the surface.
    pub push: f32,
}

/// What gives way when a surface is pushed, by its indices among the movers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Backing {
    #[default]
    Firm,
    Body(u32),
    Skin([u32; 3]),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum ContactKind {
    /// Of the fluid's own tank, so there is none of it on the other side.
    #[default]
    Wall,
    Lid,
    Plain,
    Moving,
}

/// Finds the contacts of one point after another.
pub(super) struct ContactFinder<'a> {
    fluid: &'a Fluid,
    solids: &'a Solids,
    units: Units,
    dt: f64,

    /// The shapes near the slab, and near the cell.
    in_slab: Vec<&'a CoupledShape>,
    in_cell: Vec<&'a CoupledShape>,
    /// The bodies of the tanks that hold the point.
    holders: Vec<usize>,
    touches: Vec<Touch>,
    found: Vec<PointContact>,
}

impl<'a> ContactFinder<'a> {
    /// `shapes` are those that points cannot pass through.
    pub fn new(
        fluid: &'a Fluid,
        (solids, shapes): (&'a Solids, &[&'a CoupledShape]),
        units: Units,
        dt: f64,
        slab: &[Point],
    ) -> ContactFinder<'a> {
        let (in_slab, in_cell, holders, touches, found) = Default::default();

        let mut finder =
            ContactFinder { fluid, solids, units, dt, in_slab, in_cell, holders, touches, found };
        if !shapes.is_empty() {
            finder.in_slab = shapes.iter().copied().filter(finder.is_near(slab)).collect();
        }
        finder
    }

    fn is_near(&self, points: &[Point]) -> impl Fn(&&CoupledShape) -> bool + use<'a> {
        let (bounds, speed) = bounds_and_top_speed(points);
        let (bodies, reach, dt) = (&self.solids.near.bodies, self.reach(speed), self.dt);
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
        self.holders.clear();
        for (tank, body) in &self.solids.tanks {
            if self.fluid.is_held(point, tank) {
                self.holders.extend(*body);
                self.find_on_tank(point, tank);
            }
        }
        self.find_on_shapes(point);
        self.find_on_skins(point);
        if self.found.is_empty() {
            return 0.0;
        }
        if self.found.len() > 1 {
            self.found.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        }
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
        for index in first..contacts.len() {
            if contacts[index].kind == ContactKind::Moving {
                contacts[index] = wedged(contacts[index], contacts[index].arm, &contacts[first..]);
            }
        }
        density
    }

    fn contact(&self, Gap { distance, normal }: Gap, velocity: DVec3, kind: ContactKind) -> PointContact {
        PointContact {
            normal: normal.as_vec3(),
            distance: (distance / self.fluid.spacing) as f32,
            velocity: (velocity / self.units.length).as_vec3(),
            mass: (self.fluid.point_mass() / self.units.mass) as f32,
            kind,
            ..PointContact::default()
        }
    }

    fn find_on_tank(&mut self, point: &Point, tank: &Tank) {
        let (walls, local, velocity) =
            (tank.walls(), tank.local(point.position), tank.velocity_at(point.position));
        let (above, below) = (local - walls.min, walls.max - local);
        let reach = self.reach((point.velocity - velocity).abs().element_sum());
        if above.min(below).min_element() >= reach {
            return;
        }
        let side = if self.fluid.owns(tank) { ContactKind::Wall } else { ContactKind::Plain };
        let (above, below) = (above.to_array(), below.to_array());
        for axis in 0..3 {
            for (distance, sign) in [(above[axis], 1.0), (below[axis], -1.0)] {
                let kind = if axis == 1 && sign < 0.0 { ContactKind::Lid } else { side };
                if distance < reach && (kind == side || tank.is_under_lid(local, self.fluid.spacing)) {
                    let normal = tank.place.rotation * (DVec3::AXES[axis] * sign);
                    if distance < self.reach((velocity - point.velocity).dot(normal).max(0.0)) {
                        self.found.push(self.contact(Gap { distance, normal }, velocity, kind));
                    }
                }
            }
        }
    }

    fn find_on_shapes(&mut self, point: &Point) {
        for shape in self.in_cell.iter().filter(|shape| !self.holders.contains(&shape.body)) {
            let body = &self.solids.near.bodies[shape.body];
            let arm = point.position - (body.start.position + body.travel);
            let velocity = body.velocity.at(arm);
            let reach = self.reach(point.velocity.distance(velocity));
            let at_start = body.start.position + body.turn.inverse() * arm;
            if shape.bounds.distance_squared(at_start) > reach * reach {
                continue;
            }
            let is_free = body.inverse_mass > 0.0;
            let kind =
                if is_free || velocity != DVec3::ZERO { ContactKind::Moving } else { ContactKind::Plain };
            let Some(gap) = shape.gap(at_start, reach).map(|gap| gap.turned(body.turn)) else { continue };
            self.found.push(PointContact {
                backing: if is_free { Backing::Body(shape.body as u32) } else { Backing::Firm },
                arm: ((arm - gap.normal * gap.distance) / self.units.length).as_vec3(),
                ..self.contact(gap, velocity, kind)
            });
        }
    }

    fn find_on_skins(&mut self, point: &Point) {
        let mut first_knot = 0;
        for skin in &self.solids.skins {
            skin.touches(point, self.fluid.spacing, self.dt, &mut self.touches);
            for touch in &self.touches {
                let contact = PointContact {
                    backing: Backing::Skin(touch.corners.map(|corner| first_knot + corner)),
                    arm: touch.weights.as_vec3(),
                    ..self.contact(touch.gap, touch.velocity, ContactKind::Plain)
                };
                let arm = (point.position - skin.bounds.min.midpoint(skin.bounds.max)).as_vec3();
                self.found.push(if skin.is_solid() { wedged(contact, arm, &self.found) } else { contact });
            }
            first_knot += skin.len() as u32;
        }
    }
}

impl PointContact {
    /// Whether something at this offset from the point, in its spacings, is on the other side of the surface.
    pub fn hides(&self, offset: Vec3) -> bool {
        self.kind != ContactKind::Lid
            && (0.0..WALL_REACH).contains(&self.distance)
            && offset.dot(self.normal) < -self.distance
    }
}

/// A single layer of points would bear any load, and keep a sunken box off the floor for ever. So a surface
/// that pinches a point against one of the `others` is tilted to squeeze it out, along `arm` from the middle of the body.
fn wedged(contact: PointContact, arm: Vec3, others: &[PointContact]) -> PointContact {
    let PointContact { normal, distance, .. } = contact;
    if !others.iter().any(|it| it.normal.dot(normal) < -0.9 && it.distance + distance < 2.6 * RADIUS) {
        return contact;
    }
    let outwards = arm.reject_from_normalized(normal).normalize_or(normal.any_orthonormal_vector());
    PointContact { normal: (normal + outwards * WEDGE).normalize(), ..contact }
}
