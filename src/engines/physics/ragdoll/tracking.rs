//! Draws a ragdoll towards a pose. Motors turn its joints, but cannot keep it on its feet: unseen strings do that,
//! pulling all its segments alike so that they do not shape it.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::play::{Reference, folding_range};
use super::segments::place_of;
use super::{LimbBody, Ragdoll, from_rest};
use crate::engines::physics::engine::{Engine, Motor};
use crate::engines::rig::{Pose, wrapped};
use crate::geometry::rotation::rotation_vector;

/// The strings' stiffness, as a share of the motors'.
const STRINGS: f64 = 0.1;
/// With motors this stiff, the strings bear all its weight.
const STANDING_STIFFNESS: f64 = 100.0;
/// In sizes of the figure. A target that is further off draws it no faster, and one that jumps does not fling it.
const LONGEST_STRING: f64 = 0.4;
/// In sizes of the figure, per second squared: for a person, about four times gravity.
const STRONGEST_PULL: f64 = 30.0;

#[derive(Clone, Copy)]
pub(crate) struct Effort {
    /// Its stiffness and damping are for each unit of inertia.
    pub motor: Motor,
    /// From 0, no strings, to 1.
    pub balance: f64,
}

impl Ragdoll {
    /// Sets the motors for the next step, at whose end it should be in `target`, or else where it last aimed. Gives the
    /// acceleration that the strings add.
    pub fn track(&mut self, engine: &mut Engine, target: Option<Arc<Pose>>, effort: Effort) -> DVec3 {
        let (dt, is_limp) = (engine.dt(), effort.motor.stiffness == 0.0);
        let last = self.aim.clone();
        self.aim = target.filter(|_| !is_limp).unwrap_or_else(|| last.clone());
        let root_strength = if is_limp { 0.0 } else { effort.balance };
        for limb in &self.limbs {
            // That of a root is one of the strings, and no muscle.
            let motor = match limb.parent {
                Some(_) => effort.motor,
                None => Motor { most: f64::INFINITY, ..effort.motor.times(root_strength) },
            };
            self.drive(limb, engine, &last, motor.times(limb.inertia));
        }
        let Some([position, velocity]) = self.centre(engine) else { return DVec3::ZERO };
        let [from, to] = [&last, &self.aim].map(|pose| self.centre_in(pose, engine));
        let stiffness = STRINGS * effort.balance * effort.motor.stiffness;
        let damping = 2.0 * stiffness.sqrt();
        // Taken implicitly, so that no stiffness is too much for the step.
        let size = self.size.max(engine.metre());
        let gap = (to - position - velocity * dt).clamp_length_max(LONGEST_STRING * size);
        let pull = stiffness * gap + damping * ((to - from) / dt - velocity);
        let lift = effort.balance * (effort.motor.stiffness / STANDING_STIFFNESS).min(1.0);
        (pull / (1.0 + damping * dt + stiffness * dt * dt)).clamp_length_max(STRONGEST_PULL * size)
            - lift * engine.gravity()
    }

    fn drive(&self, limb: &LimbBody, engine: &mut Engine, last: &Pose, motor: Motor) {
        let dt = engine.dt();
        if limb.is_hinge {
            let [from, to] = [last, &self.aim].map(|pose| pose.locals()[limb.joint].turn.angle);
            let (angle, turn) = (engine.joint_angle(limb.link), wrapped(to - from));
            return engine.drive(limb.link, angle + wrapped(from + turn / 2.0 - angle), turn / dt, motor);
        }
        let frame = |pose: &Pose| match (limb.measure, limb.parent) {
            (Reference::Rest, _) => limb.facing.conjugate() * from_rest(pose, limb.joint) * limb.facing,
            (_, parent) => {
                let above =
                    parent.map_or(DQuat::IDENTITY, |at| place_of(pose, self.limbs[at].joint).rotation);
                above.conjugate() * place_of(pose, limb.joint).rotation * limb.facing
            }
        };
        // A motor has one target for the whole step, so it gets the one for the middle.
        let (from, to) = (frame(last), frame(&self.aim));
        let (middle, turn) = (from.slerp(to, 0.5).normalize(), rotation_vector(from.conjugate() * to));
        if let Reference::Rest = limb.measure {
            return engine.drive_to(limb.link, middle, middle * turn / dt, [motor; 3]);
        }
        let twist = match limb.measure {
            Reference::Fold(folding) => Some(folding_range(folding, &self.aim, limb.facing * DVec3::X)),
            _ => None,
        };
        engine.recentre(limb.link, middle, twist);
        engine.drive_to(limb.link, DQuat::IDENTITY, turn / dt, [motor; 3]);
    }

    /// Where its centre of mass would be.
    fn centre_in(&self, pose: &Pose, engine: &Engine) -> DVec3 {
        let moment = |limb: &LimbBody| {
            engine.mass(limb.body) * place_of(pose, limb.joint).apply(engine.own_center_of_mass(limb.body))
        };
        self.limbs.iter().map(moment).sum::<DVec3>() / self.mass(engine)
    }
}
