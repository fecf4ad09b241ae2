//! Constraints between two bodies. A joint has a frame on each, and its axis is those frames' x.

use std::ops::Range;

use glam::{DQuat, DVec3};

use super::mover::Mover;
use super::solver::{MEASURES, twist_angle};
use super::{BodyId, Engine, WORLD, minmod};
use crate::engines::physics::{JointKind, RigidTransform, Twist};

/// A joint's load is its mean over the step, and not its last, if that is this many times as large: it has taken a blow.
const JOLT: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct JointId(u64);

pub(crate) struct NewJoint {
    pub kind: JointKind,
    /// `None` is the world.
    pub bodies: [Option<BodyId>; 2],
    /// In the world, as the bodies are now.
    pub frames: [RigidTransform; 2],
    /// Along a slider's axis, or about the others'.
    pub limits: Option<Range<f64>>,
    /// How far a ball joint's axis may swing.
    pub cone: Option<f64>,
}

/// A spring and a damper, in newtons and metres, or newton metres and radians.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Motor {
    pub stiffness: f64,
    pub damping: f64,
    /// The greatest force or torque of the two together.
    pub most: f64,
}

#[derive(Clone)]
pub(super) struct Joint {
    pub id: JointId,
    pub kind: JointKind,
    pub bodies: [BodyId; 2],
    /// Where its bodies are in the engine's list, while it holds anything; and in their island's.
    pub indices: Option<[usize; 2]>,
    pub slots: [usize; 2],
    pub is_gone: bool,
    /// The load that breaks it.
    pub strength: f64,
    pub is_broken: bool,
    /// In the spaces of the bodies' movers.
    pub frames: [RigidTransform; 2],
    /// What its errors are measured against.
    pub size: f64,
    /// A rope's length is their end, which is wound on.
    pub limits: Option<Range<f64>>,
    pub winding: Winding,
    pub cone: Option<f64>,
    pub drive: Drive,
    /// The part of their limit that each of a ball joint's motors has.
    pub shares: DVec3,
    /// A torque in the world for a ball joint. For the others, x is a force or torque on the axis.
    pub effort: DVec3,
    /// A hinge's, with its whole turns. For a ball joint, the middle of its limits.
    pub angle: f64,
    /// In radians a second, how fast its pull has lately made its bodies quiver about their centres.
    pub quiver: f64,
    /// The damping against bending that keeps a quiver stable which is too fast to follow.
    pub calming: f64,
    /// By measure: the force in the last substep, and the impulse in the first half of this one.
    pub forces: [f64; MEASURES],
    pub pushes: [f64; MEASURES],
    /// On the second body: the force in the last substep, and the impulse so far in the step.
    pub load: DVec3,
    pub impulse: DVec3,
    /// The same before this tick.
    pub impulse_before: DVec3,
}

/// How a rope's length is changing.
#[derive(Clone, Copy, Default)]
pub(super) struct Winding {
    pub speed: f64,
    pub acceleration: f64,
    /// Its mean speed in the last tick, and what that had gained on the one before.
    pace: f64,
    gain: f64,
}

impl Winding {
    pub fn change_in(self, time: f64) -> f64 {
        (self.speed + self.acceleration * time / 2.0) * time
    }
}

/// A ball joint has a `rotation`, a spin in its first frame, and a motor for each axis. The others have a `target`, and the
/// first of the rest.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Drive {
    pub target: f64,
    pub rotation: DQuat,
    pub speed: DVec3,
    pub motors: [Motor; 3],
    /// Of its spring, in radians a second.
    pub frequency: f64,
}

impl Motor {
    pub fn times(self, factor: f64) -> Motor {
        Motor { stiffness: self.stiffness * factor, damping: self.damping * factor, ..self }
    }

    pub(super) fn is_on(self) -> bool {
        self.stiffness > 0.0 || self.damping > 0.0
    }

    fn frequency(self, inertia: f64) -> f64 {
        if inertia > 0.0 { (self.stiffness / inertia).sqrt() } else { 0.0 }
    }
}

impl Engine {
    pub fn add_joint(&mut self, NewJoint { kind, bodies, frames, limits, cone }: NewJoint) -> JointId {
        let (id, bodies) = (JointId(self.new_number()), bodies.map(|body| body.unwrap_or(WORLD)));
        let turn = frames[0].rotation.conjugate() * frames[1].rotation;
        let middle = limits.as_ref().map_or(0.0, |limits| limits.start.midpoint(limits.end));
        let within = Some(twist_angle(turn, middle))
            .filter(|it| limits.as_ref().is_some_and(|limits| limits.contains(it)));
        let angle = if kind == JointKind::Hinge { within.unwrap_or(twist_angle(turn, 0.0)) } else { middle };
        let frames = [0, 1].map(|side| self.body(bodies[side]).mover.place.inverse().then(frames[side]));
        let free = (0..2).filter(|side| self.body(bodies[*side]).mover.is_free());
        let size = free
            .map(|side| self.body(bodies[side]).form.radius + frames[side].position.length())
            .reduce(f64::min);
        self.joints.push(Joint {
            id,
            kind,
            bodies,
            indices: None,
            slots: [0; 2],
            is_gone: false,
            strength: f64::INFINITY,
            is_broken: false,
            frames,
            size: size.unwrap_or(self.metre),
            limits,
            winding: Winding::default(),
            cone,
            drive: Drive::default(),
            shares: DVec3::ONE,
            effort: DVec3::ZERO,
            angle,
            quiver: 0.0,
            calming: 0.0,
            forces: [0.0; MEASURES],
            pushes: [0.0; MEASURES],
            load: DVec3::ZERO,
            impulse: DVec3::ZERO,
            impulse_before: DVec3::ZERO,
        });
        self.keep_apart(bodies, true);
        id
    }

    pub fn remove_joint(&mut self, id: JointId) {
        let joint = self.joint_mut(id);
        joint.is_gone = true;
        let bodies = joint.bodies;
        self.keep_apart(bodies, false);
    }

    fn joint(&self, id: JointId) -> &Joint {
        &self.joints[self.joints.partition_point(|joint| joint.id < id)]
    }

    fn joint_mut(&mut self, id: JointId) -> &mut Joint {
        let at = self.joints.partition_point(|joint| joint.id < id);
        &mut self.joints[at]
    }

    /// `None` if one of them is gone.
    fn joined(&self, id: JointId) -> Option<[&Mover; 2]> {
        let [a, b] = self.joint(id).bodies.map(|body| self.find(body));
        Some([&self.bodies[a?].mover, &self.bodies[b?].mover])
    }

    pub fn set_strength(&mut self, id: JointId, strength: f64) {
        if std::mem::replace(&mut self.joint_mut(id).strength, strength) > strength {
            self.wake_joint(id);
        }
    }

    pub fn is_broken(&self, id: JointId) -> bool {
        self.joint(id).is_broken
    }

    /// Its two frames in the world, or `None` if one of its bodies is gone.
    pub fn joint_frames(&self, id: JointId) -> Option<[RigidTransform; 2]> {
        let movers = self.joined(id)?;
        Some([0, 1].map(|side| movers[side].place.then(self.joint(id).frames[side])))
    }

    /// A hinge's, with its whole turns.
    pub fn joint_angle(&self, id: JointId) -> f64 {
        let known = self.joint(id).angle;
        self.joint_frames(id).map_or(known, |[a, b]| twist_angle(a.rotation.conjugate() * b.rotation, known))
    }

    /// How its second frame moves, as seen from the first body.
    pub fn joint_velocity(&self, id: JointId) -> Twist {
        let Some(([a, b], [_, frame])) = self.joined(id).zip(self.joint_frames(id)) else {
            return Twist::default();
        };
        let linear = b.velocity_at(frame.position) - a.velocity_at(frame.position);
        Twist { linear, angular: b.velocity.angular - a.velocity.angular }
    }

    /// The force that it puts on its second body.
    pub fn joint_load(&self, id: JointId) -> DVec3 {
        let (joint, time) = (self.joint(id), self.step_time.max(self.dt));
        if joint.impulse.length() > JOLT * joint.load.length() * time {
            joint.impulse / time
        } else {
            joint.load
        }
    }

    /// The mass that a push between its two bodies meets.
    pub fn joint_mass(&self, id: JointId) -> f64 {
        self.in_series(id, |mover| mover.inverse_mass.recip())
    }

    /// The inertia that a turn about one axis of its frame meets.
    pub fn joint_inertia(&self, id: JointId, axis: DVec3) -> f64 {
        let Some([frame, _]) = self.joint_frames(id) else { return 0.0 };
        let axis = frame.rotation * axis;
        self.in_series(id, |mover| {
            axis.dot(mover.inertia() * axis)
                + (mover.place.position - frame.position).cross(axis).length_squared() / mover.inverse_mass
        })
    }

    /// About the most that a torque about an axis of its frame can accelerate it.
    pub fn joint_give(&self, id: JointId, axis: DVec3) -> f64 {
        let Some((movers, [frame, _])) = self.joined(id).zip(self.joint_frames(id)) else { return 0.0 };
        let (own, pinned) = (frame.rotation * axis, self.joint_inertia(id, axis).recip());
        let unpinned: f64 = movers.iter().map(|mover| own.dot(mover.inverse_inertia * own)).sum();
        // In a chain of rods the pins move too, and it folds eight times as easily.
        unpinned.min(if movers.iter().all(|mover| mover.is_free()) { 8.0 * pinned } else { pinned })
    }

    fn in_series(&self, id: JointId, of: impl Fn(&Mover) -> f64) -> f64 {
        let free = self.joined(id).into_iter().flatten().filter(|mover| mover.is_free());
        Some(free.map(|mover| 1.0 / of(mover)).sum::<f64>()).filter(|sum| *sum > 0.0).map_or(0.0, f64::recip)
    }

    /// Draws a hinge, a slider or the ends of a coil towards an angle or a distance, and a speed.
    pub fn drive(&mut self, id: JointId, target: f64, speed: f64, motor: Motor) {
        let inertia = match self.joint(id).kind {
            JointKind::Hinge => self.joint_inertia(id, DVec3::X),
            _ => self.joint_mass(id),
        };
        let (speed, frequency) = (DVec3::X * speed, motor.frequency(inertia));
        self.set_drive(id, Drive { target, speed, motors: [motor; 3], frequency, ..Drive::default() });
    }

    /// Draws a ball joint's second frame towards this turn from its first, and this spin. There is a motor for each axis.
    pub fn drive_to(&mut self, id: JointId, rotation: DQuat, speed: DVec3, motors: [Motor; 3]) {
        let frequencies =
            [0, 1, 2].map(|axis| motors[axis].frequency(self.joint_inertia(id, DVec3::AXES[axis])));
        let frequency = DVec3::from_array(frequencies).max_element();
        self.set_drive(id, Drive { target: 0.0, rotation, speed, motors, frequency });
    }

    /// Wakes its bodies only if more changes than rounding can explain, since a motor is scaled by how they stand.
    fn set_drive(&mut self, id: JointId, new: Drive) {
        let old = std::mem::replace(&mut self.joint_mut(id).drive, new);
        let differ = |a: f64, b: f64| (a - b).abs() > 1e-6 * a.abs().min(b.abs());
        let ([was, ..], [is, ..]) = (old.motors, new.motors);
        if (old.target, old.rotation, old.speed) != (new.target, new.rotation, new.speed)
            || differ(was.stiffness, is.stiffness)
            || differ(was.damping, is.damping)
            || differ(was.most, is.most)
        {
            self.wake_joint(id);
        }
    }

    fn wake_joint(&mut self, id: JointId) {
        self.joint(id).bodies.into_iter().for_each(|body| self.wake(body));
    }

    /// Sets what it pushes its second body with from now on, and its first the other way: a torque in the world for a ball
    /// joint, and for a hinge or a slider, x about or along its axis.
    pub fn set_effort(&mut self, id: JointId, effort: DVec3) {
        if std::mem::replace(&mut self.joint_mut(id).effort, effort) != effort {
            self.wake_joint(id);
        }
    }

    /// Has it push like that for so long, all at once.
    pub fn jolt(&mut self, id: JointId, effort: DVec3, time: f64) {
        let (Some([first, second]), joint) = (self.joint_frames(id), self.joint(id)) else { return };
        let (along, kind) = (first.rotation * DVec3::X * effort.x * time, joint.kind);
        for (body, sign) in joint.bodies.into_iter().zip([-1.0, 1.0]) {
            match kind {
                JointKind::Slider => self.strike(
                    body,
                    along * sign,
                    (second.position - self.center_of_mass(body)).cross(along * sign),
                ),
                JointKind::Hinge => self.strike(body, DVec3::ZERO, along * sign),
                _ => self.strike(body, DVec3::ZERO, effort * time * sign),
            }
        }
    }

    /// Turns a ball joint's first frame, from which its limits and its target are measured, on its body.
    pub fn recentre(&mut self, id: JointId, rotation: DQuat, twist: Option<Range<f64>>) {
        let joint = self.joint_mut(id);
        if let Some(twist) = twist {
            (joint.angle, joint.limits) = (twist.start.midpoint(twist.end), Some(twist));
        }
        if std::mem::replace(&mut joint.frames[0].rotation, rotation) != rotation {
            self.wake_joint(id);
        }
    }

    /// For the end of the next tick. A rope that is wound steadily moves its load, and one whose length jumps only places it.
    pub fn set_rope_length(&mut self, id: JointId, length: f64) {
        let (dt, joint) = (self.dt, self.joint_mut(id));
        let change = joint.limits.as_ref().map_or(0.0, |limits| length - limits.end);
        let rate = if change.abs() > 1e-12 * length { change / dt } else { 0.0 };
        let (last, gain) = (joint.winding, rate - joint.winding.pace);
        let steady = minmod(gain, last.gain);
        joint.winding = Winding {
            speed: minmod(rate, 2.0 * last.pace) - steady / 2.0,
            acceleration: steady / dt,
            pace: rate,
            gain,
        };
        joint.limits = Some(0.0..length - joint.winding.change_in(dt));
        if rate != 0.0 {
            self.wake_joint(id);
        }
    }
}
