//! A rigid body near soft ones, as it goes through a tick again and gives way to them.

use glam::{DMat3, DVec3};

use super::contact::{Contact, Feature, Other};
use super::matrix::inverse;
use super::solver::Rigid;
use crate::engines::physics::engine::{Conditions, CoupledBody, CoupledShape, Hold};
use crate::engines::physics::{RigidTransform, Twist};
use crate::geometry::Bounds;

/// How far what holds a body may give in a step, as a share of the body's size.
const SLACK: f64 = 1e-4;
/// What a body's contacts are left to bear would speed it by no more than this many gravities, in case they part.
const HEAVIEST_LOAD: f64 = 20.0;

pub(super) struct Mover<'a> {
    /// Among the bodies near.
    pub index: usize,
    pub body: &'a CoupledBody,
    /// Those that are near.
    pub shapes: &'a [CoupledShape],
    holds: &'a [Hold],
    /// At the start of the step.
    pub place: RigidTransform,
    inertia: DMat3,
    /// How far it would go in this step if nothing soft were there.
    pub coast: Twist,
    outcome: Outcome,
}

/// What soft bodies have done to a rigid one.
#[derive(Clone, Copy, Default)]
pub(super) struct Outcome {
    kick: Twist,
    shift: Twist,
    /// All that they gave it, some of which went on into what holds it.
    impulse: Twist,
}

impl<'a> Mover<'a> {
    pub fn new(
        index: usize,
        body: &'a CoupledBody,
        shapes: &'a [CoupledShape],
        holds: &'a [Hold],
    ) -> Mover<'a> {
        let (inertia, (coast, outcome)) = (inverse(body.inverse_inertia), Default::default());
        Mover { index, body, shapes, holds, place: body.start, inertia, coast, outcome }
    }

    pub fn is_free(&self) -> bool {
        self.body.inverse_mass > 0.0
    }

    /// A box that holds the velocities of its parts that are in a ball.
    pub fn velocity_range(&self, centre: DVec3, radius: f64) -> Bounds {
        let mut velocity = self.body.velocity;
        velocity.add(self.outcome.kick, 1.0);
        let size = self.size();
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
        if self.holds.is_empty() {
            self.coast.add(self.body.acceleration, lateness * h);
        }
    }

    /// Adds the contacts with what holds it, which goes as the engine had it go, and gives it as the solver needs it.
    /// In the island it has this number, and its travel the index `at`.
    pub fn hold(&self, number: usize, at: usize, h: f64, gravity: DVec3, found: &mut Vec<Contact>) -> Rigid {
        let (mass, mut coast) = (self.body.inverse_mass.recip(), self.coast);
        // Its own weight presses it on them too. The rest of what they bore may have been ours.
        let pressed: f64 = self.holds.iter().filter_map(|hold| hold.force).sum();
        let own = (mass * gravity.length() / pressed.max(f64::MIN_POSITIVE)).min(1.0);
        for (index, hold) in self.holds.iter().enumerate() {
            let (arm, weight) =
                (self.place.rotation * hold.point, hold.normal * (-own * hold.force.unwrap_or(0.0)));
            coast.add(
                Twist { linear: weight / mass, angular: self.body.inverse_inertia * arm.cross(weight) },
                h * h,
            );
            found.push(Contact {
                lever: Some((at, arm)),
                drift: self.body.velocity.at(arm) * h,
                slack: SLACK * self.size(),
                friction: hold.friction,
                borne: weight,
                ..Contact::new(0, Feature::Hold(self.index, index), Other::Support(number), -hold.normal)
            });
        }
        Rigid { at, mass, inertia: self.inertia, coast: [coast.linear, coast.angular] }
    }

    /// No part of it that is near is further from its centre.
    fn size(&self) -> f64 {
        let size = |it: &CoupledShape| {
            it.offset.position.length() + it.own_bounds.min.abs().max(it.own_bounds.max.abs()).length()
        };
        self.shapes.iter().map(size).fold(0.0, f64::max)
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
    pub fn give_to(self, body: &mut CoupledBody, holds: &[Hold], conditions: Conditions) {
        body.kick.add(self.kick, 1.0);
        body.shift.add(self.shift, 1.0);
        if !holds.is_empty() {
            let linear = self.impulse.linear - self.kick.linear / body.inverse_mass;
            let angular = self.impulse.angular - inverse(body.inverse_inertia) * self.kick.angular;
            let most = HEAVIEST_LOAD * conditions.gravity.length() * conditions.dt / body.inverse_mass;
            let is_sure = holds.iter().all(|hold| hold.force.is_none());
            let share = if is_sure || linear.length() <= most { 1.0 } else { most / linear.length() };
            body.push(linear * share, angular * share);
        }
    }
}
