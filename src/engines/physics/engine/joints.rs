//! Constraints between two bodies. A joint has a frame on each, and its axis is those frames' x.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use glam::{DQuat, DVec3};
use rapier3d::prelude::{
    GenericJoint, ImpulseJointHandle, JointAxesMask, JointAxis, MotorModel, RigidBody, RigidBodyHandle,
};

use super::{BodyId, Engine, place, pose};
use crate::engines::physics::{JointKind, RigidTransform};

/// Added to the engine's four for whatever is joined, so that chains do not stretch.
const EXTRA_SUBSTEPS: usize = 8;
/// Where there are joints, the passes in each of those that take out the speed that correcting an error put in. With the
/// engine's one, a car would bounce off a wall.
const STABILIZATION_PASSES: usize = 4;
/// Added to the engine's one pass that makes the corrections.
const EXTRA_PASSES: usize = 1;
const TURNS: [JointAxis; 3] = [JointAxis::AngX, JointAxis::AngY, JointAxis::AngZ];

#[derive(Clone, Copy, Debug)]
pub(crate) struct JointId {
    hold: ImpulseJointHandle,
    /// The engine ignores motors on the axes of a cone, so a joint that has one gets a twin for those.
    motor: ImpulseJointHandle,
}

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
}

impl Motor {
    pub fn times(self, factor: f64) -> Motor {
        Motor { stiffness: self.stiffness * factor, damping: self.damping * factor }
    }
}

impl Engine {
    pub fn add_joint(&mut self, new: NewJoint) -> JointId {
        let (locked, limited) = match new.kind {
            JointKind::Hinge => (JointAxesMask::LOCKED_REVOLUTE_AXES, JointAxis::AngX),
            JointKind::Ball => (JointAxesMask::LOCKED_SPHERICAL_AXES, JointAxis::AngX),
            JointKind::Slider => (JointAxesMask::LOCKED_PRISMATIC_AXES, JointAxis::LinX),
            JointKind::Weld => (JointAxesMask::LOCKED_FIXED_AXES, JointAxis::LinX),
            JointKind::Rope | JointKind::Coil => (JointAxesMask::empty(), JointAxis::LinX),
        };
        let mut joint = GenericJoint { locked_axes: locked, ..empty_joint() };
        // With nothing locked, it holds only a distance.
        joint.coupled_axes.set(JointAxesMask::LIN_AXES, locked.is_empty());
        if let Some(limits) = new.limits {
            joint.set_limits(limited, [limits.start as f32, limits.end as f32]);
        }
        if let Some(cone) = new.cone {
            joint.set_limits(JointAxis::AngY, [-1.0, cone as f32]);
            joint.coupled_axes |= JointAxesMask::ANG_Y | JointAxesMask::ANG_Z;
        }
        let [a, b] = new.bodies.map(|body| body.map_or(self.world_anchor, |body| body.0));
        let inward = |body: RigidBodyHandle| place(self.world.bodies[body].position()).inverse();
        joint.local_frame1 = pose(inward(a).then(new.frames[0]));
        joint.local_frame2 = pose(inward(b).then(new.frames[1]));
        for body in [a, b] {
            if self.world.bodies[body].is_dynamic() {
                self.world.bodies[body].set_additional_solver_iterations(EXTRA_SUBSTEPS);
                self.world.bodies[body].set_additional_pgs_iterations(EXTRA_PASSES);
            }
        }
        self.world.integration_parameters.num_internal_stabilization_iterations = STABILIZATION_PASSES;
        let hold = self.world.insert_impulse_joint(a, b, joint);
        let GenericJoint { local_frame1, local_frame2, .. } = joint;
        let twin = GenericJoint { local_frame1, local_frame2, ..empty_joint() };
        let motor = if new.cone.is_some() { self.world.insert_impulse_joint(a, b, twin) } else { hold };
        JointId { hold, motor }
    }

    pub fn remove_joint(&mut self, joint: JointId) {
        self.world.remove_impulse_joint(joint.hold);
        self.world.remove_impulse_joint(joint.motor);
    }

    /// Its two frames in the world, or `None` if one of its bodies is gone.
    pub fn joint_frames(&self, joint: JointId) -> Option<[RigidTransform; 2]> {
        let (data, [a, b]) = (&self.world.impulse_joints.get(joint.hold)?.data, self.joined(joint)?);
        Some([place(&(*a.position() * data.local_frame1)), place(&(*b.position() * data.local_frame2))])
    }

    fn joined(&self, joint: JointId) -> Option<[&RigidBody; 2]> {
        let joint = self.world.impulse_joints.get(joint.hold)?;
        Some([joint.body1(), joint.body2()].map(|body| &self.world.bodies[body]))
    }

    /// The mass that a push between its two bodies meets.
    pub fn joint_mass(&self, joint: JointId) -> f64 {
        self.in_series(joint, |body| body.mass().into())
    }

    /// The inertia that a turn about one axis of its frame meets.
    pub fn joint_inertia(&self, joint: JointId, axis: DVec3) -> f64 {
        let Some([frame, _]) = self.joint_frames(joint) else { return 0.0 };
        self.in_series(joint, |body| {
            let (mass, within) =
                (&body.mass_properties().local_mprops, place(body.position()).inverse().then(frame));
            let (axis, arm) = (within.rotation * axis, mass.local_com.as_dvec3() - within.position);
            let own = axis.dot(mass.reconstruct_inertia_matrix().as_dmat3() * axis);
            own + f64::from(mass.mass()) * arm.cross(axis).length_squared()
        })
    }

    fn in_series(&self, joint: JointId, of: impl Fn(&RigidBody) -> f64) -> f64 {
        let free = self.joined(joint).into_iter().flatten().filter(|body| body.is_dynamic());
        Some(free.map(|body| 1.0 / of(body)).sum::<f64>()).filter(|sum| *sum > 0.0).map_or(0.0, f64::recip)
    }

    /// Draws a slider, or the ends of a coil, towards a distance and a speed.
    pub fn drive_along(&mut self, joint: JointId, target: f64, speed: f64, motor: Motor) {
        self.change(joint.motor, |data| drive(data, JointAxis::LinX, target, speed, motor));
    }

    /// Draws a hinge towards an angle, by the shorter way, and a speed.
    pub fn drive_about(&mut self, joint: JointId, target: f64, speed: f64, motor: Motor) {
        let target = (target + PI).rem_euclid(TAU) - PI;
        self.change(joint.motor, |data| drive(data, JointAxis::AngX, target, speed, motor));
    }

    /// Draws a ball joint's second frame towards this turn from its first, and this spin. There is a motor for each axis.
    pub fn drive_to(&mut self, joint: JointId, target: DQuat, spin: DVec3, motors: [Motor; 3]) {
        // The engine measures each axis by itself, from that part of the quaternion.
        let parts = (target.xyz() * target.w.signum()).to_array();
        self.change(joint.motor, |data| {
            for (at, axis) in TURNS.into_iter().enumerate() {
                drive(data, axis, 2.0 * libm::asin(parts[at].clamp(-1.0, 1.0)), spin[at], motors[at]);
            }
        });
    }

    /// Turns a joint's first frame, from which its limits and its target are measured, on its body.
    pub fn recentre(&mut self, joint: JointId, rotation: DQuat, twist: Option<Range<f64>>) {
        self.change(joint.motor, |data| data.local_frame1.rotation = rotation.as_quat());
        self.change(joint.hold, |data| {
            data.local_frame1.rotation = rotation.as_quat();
            if let Some(twist) = twist {
                data.set_limits(JointAxis::AngX, [twist.start as f32, twist.end as f32]);
            }
        });
    }

    /// Those of these bodies that overlap now never collide with each other.
    pub fn ignore_overlaps(&mut self, bodies: &[BodyId]) {
        for (at, a) in bodies.iter().enumerate() {
            for b in &bodies[..at] {
                let is_joined = self.world.impulse_joints.joints_between(a.0, b.0).next().is_some();
                if !is_joined && self.overlap(*a, *b) {
                    self.world.insert_impulse_joint(a.0, b.0, empty_joint());
                }
            }
        }
    }

    pub fn set_rope_length(&mut self, joint: JointId, length: f64) {
        self.change(joint.hold, |data| _ = data.set_limits(JointAxis::LinX, [0.0, length as f32]));
    }

    /// Wakes its bodies only if something does change.
    fn change(&mut self, joint: ImpulseJointHandle, edit: impl FnOnce(&mut GenericJoint)) {
        let Some(old) = self.world.impulse_joints.get(joint).map(|joint| joint.data) else { return };
        let mut new = old;
        edit(&mut new);
        if new != old
            && let Some(joint) = self.world.impulse_joints.get_mut(joint, true)
        {
            joint.data = new;
        }
    }
}

/// It holds nothing, and only stops its bodies from colliding.
fn empty_joint() -> GenericJoint {
    GenericJoint { contacts_enabled: false, ..GenericJoint::new(JointAxesMask::empty()) }
}

fn drive(joint: &mut GenericJoint, axis: JointAxis, target: f64, speed: f64, motor: Motor) {
    // The engine takes a motor with no stiffness or damping for an infinitely strong one.
    if motor == Motor::default() {
        joint.motor_axes.remove(axis.into());
        return;
    }
    joint.set_motor(axis, target as f32, speed as f32, motor.stiffness as f32, motor.damping as f32);
    joint.set_motor_model(axis, MotorModel::ForceBased);
}
