//! The arithmetic of poses that edits share.

use glam::{DAffine3, DQuat, DVec3, DVec4};

use crate::engines::rig::Pose;
use crate::geometry::rotation::{rotation_vector, turned};

/// The weighted mean of poses of one skeleton. The weights sum to 1.
pub(super) fn mean(poses: &[(&Pose, f64)]) -> Pose {
    let first = poses[0].0;
    first.changed(|locals, weights| {
        for (joint, local) in locals.iter_mut().enumerate() {
            let (mut offset, mut scale, mut sum) = (DVec3::ZERO, DVec3::ZERO, DVec4::ZERO);
            for (pose, weight) in poses {
                let other = pose.locals()[joint];
                // Summing differences leaves what does not change exactly as it is.
                offset += (other.offset - local.offset) * *weight;
                scale += (other.scale - local.scale) * *weight;
                let side = other.turn.rotation.dot(local.turn.rotation).signum();
                sum += DVec4::from(other.turn.rotation) * (side * weight);
            }
            local.offset += offset;
            local.scale += scale;
            let rotation = sum.try_normalize().map_or(local.turn.rotation, DQuat::from_vec4);
            local.turn = first.joint(joint).socket.at_rotation(rotation, local.turn.angle);
        }
        for (morph, value) in weights.iter_mut().enumerate() {
            *value = poses.iter().map(|(pose, weight)| pose.weights()[morph] * weight).sum();
        }
    })
}

pub(super) fn mixed(from: &Pose, to: &Pose, t: f64) -> Pose {
    mean(&[(from, 1.0 - t), (to, t)])
}

/// `pose`, changed by `amount` of what changes `from` into `to`.
pub(super) fn displaced(pose: &Pose, from: &Pose, to: &Pose, amount: f64) -> Pose {
    pose.changed(|locals, weights| {
        for (joint, local) in locals.iter_mut().enumerate() {
            let (from, to) = (from.locals()[joint], to.locals()[joint]);
            local.offset += (to.offset - from.offset) * amount;
            local.scale += (to.scale - from.scale) * amount;
            let turn = rotation_vector(from.turn.rotation.conjugate() * to.turn.rotation) * amount;
            let rotation = turned(local.turn.rotation, turn).normalize();
            local.turn = pose.joint(joint).socket.at_rotation(rotation, local.turn.angle);
        }
        for (morph, weight) in weights.iter_mut().enumerate() {
            *weight += (to.weights()[morph] - from.weights()[morph]) * amount;
        }
    })
}

/// Turns each joint for which `wanted` gives a rotation in the figure's space, as far as its limits allow.
pub(super) fn oriented(pose: &Pose, wanted: impl Fn(usize) -> Option<DQuat>) -> Pose {
    pose.changed(|locals, _| {
        let mut rotations: Vec<DQuat> = Vec::with_capacity(locals.len());
        for (index, (local, joint)) in locals.iter_mut().zip(pose.skeleton().joints()).enumerate() {
            let above = joint.parent.map_or(DQuat::IDENTITY, |parent| rotations[parent]);
            if let Some(wanted) = wanted(index) {
                local.turn =
                    joint.socket.at_rotation((above.conjugate() * wanted).normalize(), local.turn.angle);
            }
            rotations.push(above * local.turn.rotation);
        }
    })
}

/// Turns one joint further, about the figure's axes.
pub(super) fn swung(pose: &Pose, joint: usize, by: DQuat) -> Pose {
    oriented(pose, |index| (index == joint).then(|| by * pose.rotation(joint)))
}

/// Turns these joints about the figure's origin and then shifts them. None hangs from another.
pub(super) fn carried(pose: &Pose, joints: &[usize], turn: DQuat, shift: DVec3) -> Pose {
    pose.changed(|locals, _| {
        for &index in joints {
            let mut position = turn * pose.position(index) + shift;
            let mut wanted = turn * pose.rotation(index);
            if let Some(above) = pose.placed_parent(index) {
                position = above.transform.inverse().transform_point3(position);
                wanted = above.rotation.conjugate() * wanted;
            }
            locals[index].offset = position;
            locals[index].turn =
                pose.joint(index).socket.at_rotation(wanted.normalize(), locals[index].turn.angle);
        }
    })
}

/// Puts each joint for which `wanted` has a place and a rotation in the figure's space there. It may be short.
pub(super) fn placed(pose: &Pose, wanted: &[Option<(DVec3, DQuat)>]) -> Pose {
    pose.changed(|locals, _| {
        let mut done: Vec<(DAffine3, DQuat)> = Vec::with_capacity(wanted.len());
        for ((local, joint), wanted) in locals.iter_mut().zip(pose.skeleton().joints()).zip(wanted) {
            let (space, above) =
                joint.parent.map_or((DAffine3::IDENTITY, DQuat::IDENTITY), |parent| done[parent]);
            if let Some((place, rotation)) = *wanted {
                local.offset = space.inverse().transform_point3(place);
                local.turn =
                    joint.socket.at_rotation((above.conjugate() * rotation).normalize(), local.turn.angle);
            }
            let own =
                DAffine3::from_scale_rotation_translation(local.scale, local.turn.rotation, local.offset);
            done.push((space * own, above * local.turn.rotation));
        }
    })
}

/// How far along `up` the lowest of these joints is.
pub(super) fn lowest_joint(pose: &Pose, joints: impl IntoIterator<Item = usize>, up: DVec3) -> f64 {
    joints.into_iter().map(|joint| pose.position(joint).dot(up)).fold(f64::INFINITY, f64::min)
}
