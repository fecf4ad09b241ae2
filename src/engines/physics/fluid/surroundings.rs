//! The solid things that a fluid meets, in the world's units.

use glam::{DMat3, DQuat, DVec3};

use crate::engines::physics::{Gap, Outline, RigidTransform};
use crate::geometry::Bounds;

#[derive(Default)]
pub(crate) struct Surroundings {
    pub bodies: Vec<Body>,
    pub obstacles: Vec<Obstacle>,
}

/// One shape of a body, where it is at the start of the step.
pub(crate) struct Obstacle {
    pub outline: Box<dyn Outline>,
    pub place: RigidTransform,
    pub bounds: Bounds,
    pub body: usize,
}

/// The fluid's own idea of how a body moves during a step.
#[derive(Clone, Debug)]
pub(crate) struct Body {
    /// Of mass, at the start of the step.
    pub center: DVec3,
    pub velocity: DVec3,
    pub spin: DVec3,
    /// What everything but the fluid does to the velocity and the spin.
    pub acceleration: DVec3,
    pub spin_acceleration: DVec3,
    /// Zero if the fluid cannot move it.
    pub inverse_mass: f64,
    pub inverse_inertia: DMat3,
    /// Zero if it is not rigid and free.
    pub volume: f64,
    /// What it has had from the fluid, about its centre.
    pub impulse: DVec3,
    pub angular_impulse: DVec3,
    /// How it has moved since the start of the step.
    pub shift: DVec3,
    pub turn: DQuat,
}

impl Body {
    pub const FIXED: Body = Body {
        center: DVec3::ZERO,
        velocity: DVec3::ZERO,
        spin: DVec3::ZERO,
        acceleration: DVec3::ZERO,
        spin_acceleration: DVec3::ZERO,
        inverse_mass: 0.0,
        inverse_inertia: DMat3::ZERO,
        volume: 0.0,
        impulse: DVec3::ZERO,
        angular_impulse: DVec3::ZERO,
        shift: DVec3::ZERO,
        turn: DQuat::IDENTITY,
    };

    pub(super) fn accelerate(&mut self, dt: f64) {
        self.velocity += self.acceleration * dt;
        self.spin += self.spin_acceleration * dt;
    }

    pub(super) fn push(&mut self, impulse: DVec3, angular_impulse: DVec3) {
        self.impulse += impulse;
        self.angular_impulse += angular_impulse;
        self.velocity += impulse * self.inverse_mass;
        self.spin += self.inverse_inertia * angular_impulse;
    }

    pub(super) fn advance(&mut self, dt: f64) {
        self.shift += self.velocity * dt;
        if self.spin != DVec3::ZERO {
            self.turn = (DQuat::from_scaled_axis(self.spin * dt) * self.turn).normalize();
        }
    }
}

impl Obstacle {
    /// To a point of the world, if that is within `reach`.
    pub(super) fn gap(&self, point: DVec3, reach: f64) -> Option<Gap> {
        let gap = self
            .outline
            .gap_to_point(self.place.rotation.conjugate() * (point - self.place.position), reach)?;
        Some(Gap { normal: self.place.rotation * gap.normal, ..gap })
    }

    /// How far its furthest corner is from a point.
    fn radius_about(&self, center: DVec3) -> f64 {
        (self.bounds.max - center).max(center - self.bounds.min).length()
    }

    /// No part of it moves faster than this.
    pub(super) fn top_speed(&self, body: &Body) -> f64 {
        body.velocity.length() + body.spin.length() * self.radius_about(body.center)
    }

    /// Whether it can now be within `reach` of a box.
    pub(super) fn is_near(&self, body: &Body, other: Bounds, reach: f64) -> bool {
        let reach = reach + 2.0 * body.turn.xyz().length() * self.radius_about(body.center);
        Bounds { min: self.bounds.min + body.shift, max: self.bounds.max + body.shift }
            .grown(reach)
            .meets(other)
    }
}

impl Surroundings {
    /// Whether a point is inside an obstacle, or nearer to one than `margin`.
    pub fn covers(&self, point: DVec3, margin: f64) -> bool {
        let is_near =
            |it: &&Obstacle| it.is_near(&self.bodies[it.body], Bounds { min: point, max: point }, margin);
        self.obstacles.iter().filter(is_near).any(|obstacle| obstacle.gap(point, margin).is_some())
    }
}
