//! What a joint holds, stops and drives, as numbers that depend on where its bodies are.

use std::f64::consts::TAU;

use glam::{DMat3, DQuat, DVec3};

use super::super::joints::{Joint, Motor};
use super::super::mover::Mover;
use super::rows::{Jacobian, Row};
use crate::engines::physics::{JointKind, RigidTransform};
use crate::geometry::rotation::rotation_vector;

/// The numbers that a joint's measures have, so that each finds its force of the last substep.
const PLACE: usize = 0;
const TURN: usize = 3;
const STOPS: usize = 6;
const MOTORS: usize = 9;
const EFFORTS: usize = 12;
const CALMING: usize = 15;
pub(in super::super) const MEASURES: usize = 18;

#[derive(Clone, Copy)]
pub(super) struct Measure {
    pub number: usize,
    pub value: f64,
    /// The value grows at this rate, less `speed`.
    pub jacobian: Jacobian,
    pub speed: f64,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// The value stays 0.
    Hold,
    /// It stays 0 or more.
    Stop,
    /// It is drawn to 0.
    Drive(Motor),
    /// It is pushed up with this force.
    Push(f64),
}

/// How far a turn goes about x, within half a turn of `near`.
pub(in super::super) fn twist_angle(turn: DQuat, near: f64) -> f64 {
    let angle = 2.0 * libm::atan2(turn.x, turn.w);
    angle + TAU * ((near - angle) / TAU).round()
}

impl Joint {
    /// Visits its measures, for bodies in these places, `ahead` seconds from now.
    pub(super) fn measure(&self, places: [RigidTransform; 2], ahead: f64, mut visit: impl FnMut(Measure)) {
        let frames @ [a, b] = [0, 1].map(|side| places[side].then(self.frames[side]));
        let (arms, apart) =
            ([0, 1].map(|side| frames[side].position - places[side].position), b.position - a.position);
        let ([first, second], turn) =
            (frames.map(|it| DMat3::from_quat(it.rotation)), a.rotation.conjugate() * b.rotation);
        let mut add =
            |number, (value, jacobian), speed, role| visit(Measure { number, value, jacobian, speed, role });
        let on_first = |way: DVec3| (apart.dot(way), Jacobian::along(way, [arms[0] + apart, arms[1]]));
        let squareness = |own: DVec3, other: DVec3| (own.dot(other), Jacobian::about(other.cross(own)));
        let twist = || {
            let cosine = first.x_axis.dot(second.x_axis);
            (
                twist_angle(turn, self.angle),
                Jacobian::about((first.x_axis + second.x_axis) / (1.0 + cosine).max(0.1)),
            )
        };
        let distance = || (apart.length(), Jacobian::along(apart.normalize_or(first.x_axis), arms));

        if matches!(self.kind, JointKind::Hinge | JointKind::Ball | JointKind::Weld) {
            for (axis, way) in DVec3::AXES.into_iter().enumerate() {
                add(PLACE + axis, (apart[axis], Jacobian::along(way, arms)), 0.0, Role::Hold);
            }
        } else if self.kind == JointKind::Slider {
            (1..3).for_each(|axis| add(PLACE + axis, on_first(first.col(axis)), 0.0, Role::Hold));
        }
        if matches!(self.kind, JointKind::Hinge | JointKind::Slider | JointKind::Weld) {
            (1..3).for_each(|axis| {
                add(TURN + axis, squareness(first.col(axis), second.x_axis), 0.0, Role::Hold)
            });
        }
        if matches!(self.kind, JointKind::Slider | JointKind::Weld) {
            add(TURN, squareness(first.z_axis, second.y_axis), 0.0, Role::Hold);
        }
        if let Some(cone) = self.cone {
            let (way, sine) = second.x_axis.cross(first.x_axis).normalize_and_length();
            let swing = libm::atan2(sine, first.x_axis.dot(second.x_axis));
            add(STOPS + 2, (cone - swing, Jacobian::about(way)), 0.0, Role::Stop);
        }

        if self.calming > 0.0 {
            let damper = Role::Drive(Motor { stiffness: 0.0, damping: self.calming, most: f64::INFINITY });
            (0..3)
                .for_each(|axis| add(CALMING + axis, (0.0, Jacobian::about(DVec3::AXES[axis])), 0.0, damper));
        }

        let (value, jacobian) = match self.kind {
            JointKind::Weld => return,
            JointKind::Slider => on_first(first.x_axis),
            JointKind::Rope | JointKind::Coil => distance(),
            JointKind::Hinge | JointKind::Ball | JointKind::Loose => twist(),
        };
        let back = Jacobian { linear: -jacobian.linear, angular: jacobian.angular.map(|it| -it) };
        if let Some(limits) = &self.limits {
            if self.kind != JointKind::Rope {
                add(STOPS, (value - limits.start, jacobian), 0.0, Role::Stop);
            }
            add(
                STOPS + 1,
                (limits.end + self.winding.change_in(ahead) - value, back),
                -self.winding.speed,
                Role::Stop,
            );
        }

        let drive = &self.drive;
        if !matches!(self.kind, JointKind::Ball | JointKind::Loose) {
            if drive.motors[0].is_on() {
                add(MOTORS, (value - drive.target, jacobian), drive.speed.x, Role::Drive(drive.motors[0]));
            }
            if self.effort.x != 0.0 {
                add(EFFORTS, (0.0, jacobian), 0.0, Role::Push(self.effort.x));
            }
            return;
        }
        if drive.motors.iter().any(|motor| motor.is_on()) {
            let (error, speed) =
                (rotation_vector(drive.rotation.conjugate() * turn), turn.conjugate() * drive.speed);
            for axis in 0..3 {
                let motor = Motor { most: drive.motors[axis].most * self.shares[axis], ..drive.motors[axis] };
                add(
                    MOTORS + axis,
                    (error[axis], Jacobian::about(second.col(axis))),
                    speed[axis],
                    Role::Drive(motor),
                );
            }
        }
        for axis in (0..3).filter(|axis| self.effort[*axis] != 0.0) {
            add(
                EFFORTS + axis,
                (0.0, Jacobian::about(DVec3::AXES[axis])),
                0.0,
                Role::Push(self.effort[axis]),
            );
        }
    }

    /// A ball joint's three motors have one limit, which they share as they would each like to pull.
    pub(super) fn share_limit(&mut self, movers: [&Mover; 2]) {
        let most = self.drive.motors[0].most;
        if most.is_finite() && matches!(self.kind, JointKind::Ball | JointKind::Loose) {
            let mut wanted = DVec3::ZERO;
            self.measure(
                movers.map(|it| it.place),
                0.0,
                |Measure { number, value, jacobian, speed, role }| {
                    if let (Role::Drive(motor), MOTORS..EFFORTS) = (role, number) {
                        let rate = jacobian.rate(&movers[0].velocity, &movers[1].velocity);
                        wanted[number - MOTORS] = motor.stiffness * value + motor.damping * (rate - speed);
                    }
                },
            );
            self.shares = if wanted.length() > most { wanted.normalize().abs() } else { DVec3::ONE };
        }
    }

    /// In radians a second, how fast its pull in the first half of a substep of `h` makes its bodies quiver. One that turns
    /// about its centre also has to move the other's end.
    /// Also gives the stiffness against bending that the pull amounts to.
    pub(super) fn quivering(&self, movers: [&Mover; 2], h: f64) -> (f64, f64) {
        let is_link = matches!(self.kind, JointKind::Rope | JointKind::Coil);
        let pull = if is_link {
            (self.pushes[STOPS + 1] + self.pushes[MOTORS]).abs()
        } else {
            DVec3::from_slice(&self.pushes[PLACE..]).length()
        };
        let [a, b] = [0, 1].map(|side| {
            let (way, arm) = self.frames[side].position.normalize_and_length();
            let along = movers[side].axes.conjugate() * way;
            (arm, movers[side].inverse_moments.dot(1.0 - along * along) / 2.0)
        });
        let of = |(arm, lightness): (f64, f64), (other_arm, other): (f64, f64)| {
            let yielding = movers[0].inverse_mass + movers[1].inverse_mass + other_arm * other_arm * other;
            arm * lightness / (1.0 + if is_link { 0.0 } else { lightness * arm * arm / yielding })
        };
        let (pull, arms) =
            (pull / (h / 2.0), [a, b].map(|(arm, lightness)| if lightness > 0.0 { arm } else { 0.0 }));
        ((4.0 * pull * of(a, b).max(of(b, a))).sqrt(), pull * (arms[0] + arms[1]))
    }

    /// About how hard its motor, its spring or its rules push, at the ends of its bodies.
    pub(super) fn driving_force(&self) -> f64 {
        let slides = matches!(self.kind, JointKind::Slider | JointKind::Coil);
        self.forces[MOTORS..CALMING].iter().map(|it| it.abs()).sum::<f64>()
            / if slides { 1.0 } else { self.size }
    }

    /// In radians a second, how fast its spring rings; or 0 if that is damped enough for a substep of `h`.
    pub(super) fn ringing_rate(&mut self, movers: [&Mover; 2], h: f64) -> f64 {
        let Motor { stiffness, damping, .. } = self.drive.motors[0];
        if self.kind == JointKind::Coil {
            let (mut weight, pair) = (0.0, movers.map(|it| *it));
            self.measure(movers.map(|it| it.place), 0.0, |it| {
                weight = Row::new([0, 1], it.jacobian, &pair).weight
            });
            self.drive.frequency = (stiffness * weight).sqrt();
        }
        if damping < 4.0 * stiffness * h { self.drive.frequency } else { 0.0 }
    }
}
