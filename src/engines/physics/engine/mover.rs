//! The part of a body that a substep changes, and its motion when nothing is in its way.

use glam::{DMat3, DQuat, DVec3};

use crate::engines::physics::{RigidTransform, Twist};

/// A body with three unlike moments turns about its own axes by no more than this at a time, in radians.
const TUMBLE: f64 = 0.02;
const MOST_TUMBLES: f64 = 64.0;
/// A body is as firm as the ground to one that it is this many times as heavy as.
const FIRM: f64 = 4.0;

/// A free body's origin is its centre of mass.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Mover {
    pub velocity: Twist,
    /// Both are zero unless it is free. The second is in the world.
    pub inverse_mass: f64,
    pub inverse_inertia: DMat3,
    pub place: RigidTransform,
    /// Its principal axes in its own space, and the inverses of its moments about them.
    pub axes: DQuat,
    pub inverse_moments: DVec3,
    /// Through this tick, besides that of `torque`.
    pub acceleration: Twist,
    pub torque: DVec3,
    /// No part of its outline has gone further than this, all told.
    pub odometer: f64,
    /// How far a turn of one radian can move its outline.
    pub sway: f64,
    /// Of its origin, in the last substep.
    pub last_move: DVec3,
}

impl Mover {
    pub fn is_free(&self) -> bool {
        self.inverse_mass > 0.0
    }

    pub fn is_firm_to(&self, other: &Mover) -> bool {
        FIRM * self.inverse_mass < other.inverse_mass
    }

    fn in_world(&self, principal: DVec3) -> DMat3 {
        let axes = DMat3::from_quat(self.place.rotation * self.axes);
        DMat3::from_cols(axes.x_axis * principal.x, axes.y_axis * principal.y, axes.z_axis * principal.z)
            * axes.transpose()
    }

    /// It must be free.
    pub fn inertia(&self) -> DMat3 {
        self.in_world(self.inverse_moments.recip())
    }

    pub fn refresh_inertia(&mut self) {
        self.inverse_inertia = self.in_world(self.inverse_moments);
    }

    /// It must be free.
    pub fn scale_inertia(&mut self, times: f64) {
        self.inverse_mass /= times;
        self.inverse_moments /= times;
        self.refresh_inertia();
    }

    /// At once, with no motion.
    pub fn put(&mut self, place: RigidTransform) {
        let turn = 2.0 * (place.rotation * self.place.rotation.conjugate()).xyz().length();
        self.odometer += place.position.distance(self.place.position) + turn * self.sway;
        (self.last_move, self.place) = (place.position - self.place.position, place);
        self.refresh_inertia();
    }

    /// Of the point of it that is here in the world.
    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity.at(point - self.place.position)
    }

    pub fn top_speed(&self) -> f64 {
        self.velocity.linear.length() + self.velocity.angular.length() * self.sway
    }

    pub fn strike(&mut self, impulse: Twist) {
        self.velocity.linear += impulse.linear * self.inverse_mass;
        self.velocity.angular += self.inverse_inertia * impulse.angular;
    }

    pub fn kick(&mut self, h: f64) {
        self.velocity.add(self.acceleration, h);
        self.velocity.angular += self.inverse_inertia * self.torque * h;
    }

    /// Coasts at a velocity that was its mean, and keeps the momentum that it has now.
    pub fn drift_at(&mut self, mean: Twist, h: f64) {
        let last = std::mem::replace(&mut self.velocity, mean);
        let momentum = (!self.is_round()).then(|| self.inertia() * last.angular);
        self.drift(h);
        self.velocity =
            Twist { angular: momentum.map_or(last.angular, |it| self.inverse_inertia * it), ..last };
    }

    /// Whether its inertia is the same about any axis.
    fn is_round(&self) -> bool {
        self.inverse_moments.max_element() - self.inverse_moments.min_element()
            <= 1e-12 * self.inverse_moments.x
    }

    pub fn place_after_drift(mut self, h: f64) -> RigidTransform {
        self.drift(h);
        self.place
    }

    /// Coasts, with its angular momentum as it is.
    pub fn drift(&mut self, h: f64) {
        self.odometer += self.top_speed() * h;
        self.last_move = self.velocity.linear * h;
        self.place.position += self.last_move;
        let (inverse, spin) = (self.inverse_moments, self.velocity.angular);
        if spin == DVec3::ZERO {
            return;
        }
        if self.is_round() {
            self.place.rotation = (DQuat::from_scaled_axis(spin * h) * self.place.rotation).normalize();
            return;
        }
        let frame = self.place.rotation * self.axes;
        let momentum = frame * (frame.conjugate() * spin / inverse);
        self.place.rotation = (tumbled(frame, momentum, inverse, h) * self.axes.conjugate()).normalize();
        self.refresh_inertia();
        self.velocity.angular = self.inverse_inertia * momentum;
    }
}

/// Euler's equations, split as McLachlan (1993) does into turns that are each exact: one about the angular momentum, and one
/// about each of the outer axes. It keeps that momentum, does not drift in energy, and is exact if two moments are equal.
fn tumbled(mut frame: DQuat, momentum: DVec3, inverse_moments: DVec3, h: f64) -> DQuat {
    let (first, last) = (inverse_moments.min_position(), inverse_moments.max_position());
    let middle = inverse_moments[3 - first - last];
    let rates = [first, last].map(|axis| inverse_moments[axis] - middle);
    let coupling = (rates[0] * rates[1]).abs().sqrt() * momentum.length() * h;
    let count = (coupling / TUMBLE).ceil().clamp(1.0, MOST_TUMBLES);
    for _ in 0..count as usize {
        for (axis, rate) in [(first, rates[0] / 2.0), (last, rates[1]), (first, rates[0] / 2.0)] {
            if rate.abs() > 1e-12 * middle {
                let angle = (frame * DVec3::AXES[axis]).dot(momentum) * rate * h / count;
                frame *= DQuat::from_axis_angle(DVec3::AXES[axis], angle);
            }
        }
    }
    DQuat::from_scaled_axis(momentum * middle * h) * frame
}
