//! How far each joint of a ragdoll can be bent. A skeleton's own limits hold. A joint that has none, as in a
//! capture, gets those of the part of the body that it seems to be, measured from the pose that it last aimed at.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use glam::DVec3;

use crate::engines::rig::editing::{Anatomy, Limb};
use crate::engines::rig::{Freedom, Limits, Pose};
use crate::geometry::rotation::signed_angle;

const DEGREE: f64 = PI / 180.0;
/// How far a knee or an elbow folds.
const FOLD: f64 = 145.0 * DEGREE;
/// A limb that is bent less than this does not show which way it folds.
const PLAINLY_BENT: f64 = 15.0 * DEGREE;

pub(super) struct JointPlay {
    /// In the joint's own space: what a hinge turns about, or what a ball joint twists about.
    pub axis: DVec3,
    /// `None` for a hinge.
    pub cone: Option<f64>,
    pub twist: Option<Range<f64>>,
    pub measure: Reference,
}

#[derive(Clone, Copy)]
pub(super) enum Reference {
    /// From the skeleton's rest.
    Rest,
    Aim,
    /// From the aim, but with the twist of a knee or an elbow, which stops where this limb is straight.
    Fold(Limb),
}

impl JointPlay {
    pub fn of(joint: usize, pose: &Pose, anatomy: &Anatomy) -> JointPlay {
        let declared = |limits: Limits| (limits.high - limits.low < TAU).then_some(limits.low..limits.high);
        let bone = match pose.joint(joint).socket.freedom {
            Freedom::Hinge { axis, limits } => {
                return JointPlay { axis, cone: None, twist: declared(limits), measure: Reference::Rest };
            }
            freedom @ Freedom::Ball { bone, cone, twist } if !freedom.is_free() => {
                let (cone, twist) = (Some(cone.min(PI)), declared(twist));
                return JointPlay { axis: bone, cone, twist, measure: Reference::Rest };
            }
            Freedom::Ball { bone, .. } => bone,
        };
        let legs = anatomy.legs.iter().map(|leg| (*leg, DVec3::NEG_Z));
        let mut limbs = legs.chain(anatomy.arms.iter().map(|arm| (*arm, DVec3::Z)));
        let (cone, twist) = match limbs.find(|(limb, _)| pose.skeleton().branch(limb.upper).contains(&joint))
        {
            Some((limb, way)) if limb.middle == joint => {
                let axis = folding_axis(limb, pose, anatomy.axes * way);
                let (cone, twist) = (Some(8.0 * DEGREE), Some(folding_range(limb, pose, axis)));
                return JointPlay { axis, cone, twist, measure: Reference::Fold(limb) };
            }
            Some((limb, _)) if limb.upper == joint => (75.0, 35.0),
            None if anatomy.legs.is_empty() => (60.0, 30.0),
            // The spine, the neck, hands and feet.
            _ => (28.0, 20.0),
        };
        let (cone, twist) = (Some(cone * DEGREE), Some(-twist * DEGREE..twist * DEGREE));
        JointPlay { axis: bone, cone, twist, measure: Reference::Aim }
    }
}

fn bones(limb: Limb, pose: &Pose) -> [DVec3; 2] {
    let inward = pose.rotation(limb.middle).conjugate();
    limb.bones(pose).map(|bone| (inward * bone).normalize_or(DVec3::Y))
}

/// `way` is where the limb's end goes when it starts to fold, in the figure at rest.
fn folding_axis(limb: Limb, pose: &Pose, way: DVec3) -> DVec3 {
    let [upper, lower] = bones(limb, pose);
    let bend = upper.cross(lower);
    if bend.length() > libm::sin(PLAINLY_BENT) {
        return bend.normalize();
    }
    let inward = pose.at_rest().rotation(limb.middle).conjugate();
    lower.cross(inward * way).normalize_or(lower.any_orthonormal_vector())
}

/// How much further than in this pose the limb can unfold, and fold.
pub(super) fn folding_range(limb: Limb, pose: &Pose, axis: DVec3) -> Range<f64> {
    let [upper, lower] = bones(limb, pose);
    let folded = signed_angle(axis, upper, lower);
    -folded.max(0.0) - DEGREE..(FOLD - folded).clamp(0.0, FOLD) + DEGREE
}
