//! A rigid body near soft ones, as it goes through a tick again and gives way to them.

use glam::{DMat3, DVec3};

use super::contact::{Contact, Feature, Other};
use super::matrix::inverse;
use crate::engines::physics::engine::{Conditions, CoupledBody, CoupledShape};
use crate::engines::physics::{RigidTransform, Twist};
use crate::geometry::Bounds;
use crate::geometry::box_grid::cube_corner;

/// Between a body and what it rests on.
const SUPPORT_FRICTION: f64 = 0.5;
/// It stands on those of its corners that are within this share of its size of the lowest.
const FOOT_HEIGHT: f64 = 0.01;
/// What a body's supports are left to bear speeds it by no more than this many gravities, in case they give way.
const HEAVIEST_LOAD: f64 = 20.0;

pub(super) struct Mover<'a> {
    /// Among the bodies near.
    pub index: usize,
    pub body: &'a CoupledBody,
    /// Those that are near.
    pub shapes: &'a [CoupledShape],
    /// At the start of the step.
    pub place: RigidTransform,
    pub inertia: DMat3,
    /// How far it would go in this step if nothing soft were there.
    pub coast: Twist,
    outcome: Outcome,
}

/// What soft bodies have done to a rigid one.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    kick: Twist,
    shift: Twist,
    /// All that they gave it, some of which went on into its supports.
    impulse: Twist,
}

impl<'a> Mover<'a> {
    pub fn new(index: usize, body: &'a CoupledBody, shapes: &'a [CoupledShape]) -> Mover<'a> {
        let (inertia, (coast, outcome)) = (inverse(body.inverse_inertia), Default::default());
        Mover { index, body, shapes, place: body.start, inertia, coast, outcome }
    }

    pub fn is_free(&self) -> bool {
        self.body.inverse_mass > 0.0
    }

    /// A box that holds the velocities of its parts that are in a ball.
    pub fn velocity_range(&self, centre: DVec3, radius: f64) -> Bounds {
        let mut velocity = self.body.velocity;
        velocity.add(self.outcome.kick, 1.0);
        let size = |it: &CoupledShape| {
            it.offset.position.length() + it.own_bounds.min.abs().max(it.own_bounds.max.abs()).length()
        };
        let size = self.shapes.iter().map(size).fold(0.0, f64::max);
        let (arm, radius) =
            if size < radius { (DVec3::ZERO, size) } else { (centre - self.place.position, radius) };
        Bounds::of([velocity.at(arm)]).grown(0.5 * radius * velocity.angular.length())
    }

    /// Begins a step of `h` that ends `lateness` after the middle of the tick.
    pub fn begin(&mut self, h: f64, lateness: f64) {
        self.coast = Twist::default();
        self.coast.add(self.body.velocity, h);
        self.coast.add(self.outcome.kick, h);
        // A body that this holds still then ends the tick with no velocity.
        self.coast.add(self.body.acceleration, lateness * h);
    }

    /// The part of its weight that the engine's supports bore, which presses it on ours.
    pub fn weight(&self, conditions: Conditions) -> DVec3 {
        let pressing = |support: &DVec3| support * conditions.gravity.dot(*support).min(0.0);
        self.body.supports.first().map_or(DVec3::ZERO, pressing) / self.body.inverse_mass
    }

    /// Holds it to what it rests on, which goes as the engine had it go. In the island it has this number,
    /// and its travel the index `at`.
    pub fn supports(&self, number: usize, at: usize, h: f64, found: &mut Vec<Contact>) {
        for &normal in &self.body.supports {
            let (mut feet, mut size) = (Vec::new(), 0.0_f64);
            for shape in self.shapes {
                let place = self.place.then(shape.offset);
                size = size.max(shape.own_bounds.size().length());
                let beneath = nearest(shape, place.rotation.conjugate() * normal * (-100.0 * size));
                feet.extend(
                    corners(shape).chain(beneath).map(|foot| place.apply(foot) - self.place.position),
                );
            }
            let lowest = feet.iter().map(|foot| foot.dot(normal)).fold(f64::INFINITY, f64::min);
            for (foot, arm) in
                feet.into_iter().enumerate().filter(|(_, arm)| arm.dot(normal) < lowest + FOOT_HEIGHT * size)
            {
                found.push(Contact {
                    lever: Some((at, arm)),
                    drift: self.body.velocity.at(arm) * h,
                    slack: FOOT_HEIGHT * FOOT_HEIGHT * size,
                    friction: SUPPORT_FRICTION,
                    ..Contact::new(0, Feature::Foot(self.index, foot), Other::Support(number), -normal)
                });
            }
        }
    }

    /// Ends a step in which it moved so, and soft bodies pushed it so.
    pub fn finish(&mut self, moved: Twist, push: Twist, h: f64) {
        let moved = if push == Twist::default() { self.coast } else { moved };
        self.outcome.impulse.add(push, h);
        self.outcome.kick.add(moved, h.recip());
        self.outcome.kick.add(self.coast, -h.recip());
        self.outcome.shift.add(moved, 1.0);
        self.outcome.shift.add(self.body.velocity, -h);
        self.place = moved.applied_to(self.place);
    }

    /// `None` if nothing has been done to it.
    pub fn outcome(&self) -> Option<Outcome> {
        (self.is_free() && self.outcome.impulse != Twist::default()).then_some(self.outcome)
    }
}

impl Outcome {
    pub fn give_to(self, body: &mut CoupledBody, conditions: Conditions) {
        body.kick.add(self.kick, 1.0);
        body.shift.add(self.shift, 1.0);
        if !body.supports.is_empty() {
            let linear = self.impulse.linear - self.kick.linear / body.inverse_mass;
            let angular = self.impulse.angular - inverse(body.inverse_inertia) * self.kick.angular;
            let most = HEAVIEST_LOAD * conditions.gravity.length() * conditions.dt / body.inverse_mass;
            let share = (most / linear.length().max(f64::MIN_POSITIVE)).min(1.0);
            body.push(linear * share, angular * share);
        }
    }
}

/// The points of a shape that are nearest to the corners of its box, in its own space.
pub(super) fn corners(shape: &CoupledShape) -> impl Iterator<Item = DVec3> {
    let bounds = shape.own_bounds.grown(0.01 * shape.own_bounds.size().min_element());
    (0..8).filter_map(move |at| nearest(shape, bounds.min + bounds.size() * cube_corner(at).as_dvec3()))
}

fn nearest(shape: &CoupledShape, point: DVec3) -> Option<DVec3> {
    shape.gap_to_point(point, f64::INFINITY).map(|gap| point - gap.normal * gap.distance)
}
