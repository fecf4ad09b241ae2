//! Bending a leg so that its ankle comes to a place.

use glam::{DQuat, DVec3};

use super::Take;
use super::anatomy::{Limb, chain};
use super::ground::MovingFigure;
use super::poses::{carried, oriented};
use crate::engines::rig::{Pose, wrapped};
use crate::geometry::rotation::{rotation_between, signed_angle};

/// The share of its length to which a leg may be straightened. Nearer to 1, the knee snaps.
pub(super) const STRAIGHTEST: f64 = 0.99;

/// How far the ankle may be from the hip: no straighter than the leg is already, or than is safe.
pub(super) fn longest(pose: &Pose, leg: Limb) -> f64 {
    pose.position(leg.upper).distance(pose.position(leg.end)).max(STRAIGHTEST * leg.length(pose))
}

/// The axis that the knee or elbow bends about over the whole take, in the thigh's space. One pose cannot tell it, as the
/// leg may be straight.
pub(super) fn knee_axis(take: &Take, body: &MovingFigure, leg: Limb) -> DVec3 {
    let bend = |pose: &Pose| {
        let [thigh, shin] = leg.bones(pose);
        pose.rotation(leg.upper).conjugate() * thigh.normalize_or_zero().cross(shin.normalize_or_zero())
    };
    let bends_about = if body.anatomy.arms.contains(&leg) { DVec3::NEG_X } else { DVec3::X };
    let sideways = body.anatomy.neutral.hanging[leg.upper].conjugate() * bends_about;
    (take.poses.iter().map(|pose| bend(pose)).sum::<DVec3>() + 1e-6 * sideways).normalize_or(sideways)
}

/// Puts the ankle at `target`, or as near as the leg gets by growing up to the share `stretch`, and turns the foot
/// further by `turn`. `axis` is the knee's, in the thigh's space.
pub(super) fn reaching(
    pose: &Pose,
    leg: Limb,
    axis: DVec3,
    (target, turn): (DVec3, DQuat),
    stretch: f64,
) -> Pose {
    let (skeleton, hip) = (pose.skeleton(), pose.position(leg.upper));
    let (wanted, is_loose) = (target - hip, leg.is_loose(skeleton));
    let growth = (wanted.length() / longest(pose, leg)).clamp(1.0, 1.0 + stretch);
    let (distance, axis) =
        (wanted.length().min(growth * longest(pose, leg)), pose.rotation(leg.upper) * axis);
    let [thigh, shin] = leg.bones(pose).map(|bone| bone * growth);
    let (flat_thigh, flat_shin) = (thigh.reject_from_normalized(axis), shin.reject_from_normalized(axis));
    let bend = signed_angle(axis, flat_thigh, flat_shin);
    let gain = (distance * distance - (thigh + shin).length_squared()) / 2.0;
    let cosine = (flat_thigh.dot(flat_shin) + gain)
        / (flat_thigh.length() * flat_shin.length()).max(f64::MIN_POSITIVE);
    let further = DQuat::from_axis_angle(axis, wrapped(libm::acos(cosine.clamp(-1.0, 1.0)) - bend));
    let further = if leg.is_stiff(skeleton) { DQuat::IDENTITY } else { further };
    let aim = rotation_between(thigh + further * shin, wanted);

    let grown = pose.changed(|locals, _| {
        let below_hip = chain(skeleton, leg.upper, if is_loose { leg.middle } else { leg.end });
        below_hip.into_iter().for_each(|joint| locals[joint].offset *= growth);
    });
    let turns = leg.joints().into_iter().zip([aim, aim * further, turn]);
    let bent = oriented(&grown, |joint| {
        turns.clone().find(|it| it.0 == joint).map(|it| it.1 * pose.rotation(joint))
    });
    if !is_loose {
        return bent;
    }
    let ankle = hip + aim * (thigh + further * shin);
    carried(&bent, &[leg.end], DQuat::IDENTITY, ankle - bent.position(leg.end))
}
