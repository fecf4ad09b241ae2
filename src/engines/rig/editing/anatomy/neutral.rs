//! How each joint is turned when the figure stands at ease. With that, a joint's rotation in any pose tells how its
//! part of the body is turned, however the bone's own axes lie.
//!
//! A part's *frame* has +x to the figure's left, +y up and +z to the front when it stands with its limbs hanging.

use std::f64::consts::PI;
use std::ops::Range;

use glam::{DQuat, DVec3, DVec4, FloatExt};

use super::bearing::{PLAINLY_BENT, across, frame, nearest_axis};
use super::{Anatomy, Limb};
use crate::engines::rig::editing::poses::oriented;
use crate::engines::rig::editing::series::quantile;
use crate::engines::rig::{Freedom, Pose, roll_about};
use crate::geometry::rotation::{angle_between, rotation_between};

const DEGREE: f64 = PI / 180.0;
/// A trunk that leans less than the first of these is at ease, and one that leans more than the second does so on purpose.
const LEANING: [f64; 2] = [8.0 * DEGREE, 20.0 * DEGREE];
/// How much less upright than the best a pose may be, and still be averaged.
const NEARLY_AS_UPRIGHT: f64 = 15.0 * DEGREE;
/// The cosine of 37°, within which the arms of a performer's T-pose point outwards.
const SPREAD: f64 = 0.8;
/// A neutral stance is believed unless what is measured differs from it by more than these.
const HINGE_DOUBT: f64 = 25.0 * DEGREE;
const HAND_DOUBT: f64 = 35.0 * DEGREE;
const FOOT_DOUBT: f64 = 6.0 * DEGREE;
/// Where a thumb points from a hanging hand.
const THUMB: DVec3 = DVec3::new(0.0, -0.8, 0.6);

/// For each joint, its rotation in its part's frame.
#[derive(Clone, Debug, Default)]
pub(crate) struct Neutral {
    /// With the limbs as they were found, for joints that are compared with those of no limb.
    pub found: Vec<DQuat>,
    /// With the limbs straight down, the palms to the thighs and the soles flat.
    pub hanging: Vec<DQuat>,
}

/// What the stance is read from.
pub(super) struct Evidence<'a> {
    /// A pose that is neutral already, such as a T-pose, with the frame that it stands in.
    pub stance: Option<(&'a Pose, DQuat)>,
    /// The figure in motion, or else at rest.
    pub poses: &'a [&'a Pose],
    pub up: DVec3,
}

fn mean(rotations: impl Iterator<Item = DQuat>) -> DQuat {
    let sum = rotations.map(DVec4::from).fold(DVec4::ZERO, |sum, next| sum + next * sum.dot(next).signum());
    sum.try_normalize().map_or(DQuat::IDENTITY, DQuat::from_vec4)
}

/// Turns a frame so that what was along `axis` in it points along `to`.
fn aimed(frame: DQuat, axis: DVec3, to: DVec3) -> DQuat {
    rotation_between(frame * axis, to) * frame
}

/// Sets the neutral rotations of `joints` from poses, each with the frames of all its joints.
fn settle(neutral: &mut [DQuat], joints: Range<usize>, framed: &[(&Pose, Vec<DQuat>)]) {
    for joint in joints {
        neutral[joint] =
            mean(framed.iter().map(|(pose, frames)| frames[joint].conjugate() * pose.rotation(joint)));
    }
}

impl Anatomy {
    pub(super) fn neutral_from(&self, evidence: &Evidence) -> Neutral {
        let count = self.labels.names.len();
        let mut framed: Vec<(&Pose, Vec<DQuat>)> = match evidence.stance {
            Some((pose, axes)) => vec![(pose, vec![axes; count])],
            None => self
                .most_upright(evidence)
                .into_iter()
                .map(|pose| (pose, self.trunk_frames(pose, evidence.up)))
                .collect(),
        };
        let mut found = vec![DQuat::IDENTITY; count];
        settle(&mut found, 0..count, &framed);

        let limbs = self
            .legs
            .iter()
            .map(|leg| (leg, DVec3::X))
            .chain(self.arms.iter().map(|arm| (arm, DVec3::NEG_X)));
        for (&limb, bends_about) in limbs {
            let hinge = hinge(limb, bends_about, &framed[0], evidence);
            for (pose, frames) in &mut framed {
                let [upper, lower] = limb.bones(pose);
                let upper = frame(-upper, pose.rotation(limb.upper) * hinge * bends_about.x);
                frames[pose.skeleton().branch(limb.upper)].fill(upper);
                for joint in [limb.middle, limb.end] {
                    frames[pose.skeleton().branch(joint)].fill(aimed(upper, DVec3::NEG_Y, lower));
                }
            }
        }
        for &arm in &self.arms {
            framed
                .iter_mut()
                .for_each(|(pose, frames)| self.frame_hand(arm, pose, frames, evidence.stance.is_some()));
        }
        let mut hanging = found.clone();
        settle(&mut hanging, 0..count, &framed);
        for &leg in &self.legs {
            self.settle_foot(leg, &mut hanging, evidence);
        }
        Neutral { found, hanging }
    }

    /// The T-pose that a capture opens or closes with, or else its most upright moments.
    fn most_upright<'a>(&self, evidence: &Evidence<'a>) -> Vec<&'a Pose> {
        let slope = |direction: DVec3| libm::acos(direction.dot(evidence.up).clamp(-1.0, 1.0));
        let stoop = |pose: &Pose| slope(self.trunk(pose)) + 0.25 * slope(self.rise(pose));
        let is_t_pose = |pose: &&Pose| {
            let outwards = [1.0, -1.0].map(|side| side * across(&self.legs, pose));
            let is_out = |(arm, out): (&Limb, DVec3)| {
                arm.bones(pose).iter().all(|bone| bone.dot(out) > SPREAD * bone.length())
            };
            self.arms.len() == 2
                && self.arms.iter().zip(outwards).all(is_out)
                && stoop(pose) < NEARLY_AS_UPRIGHT
        };
        let mut ends = [evidence.poses.first(), evidence.poses.last()].into_iter().flatten().copied();
        if let Some(pose) = ends.find(is_t_pose) {
            return vec![pose];
        }
        let best = quantile(evidence.poses.iter().map(|pose| stoop(pose)), 0.1);
        let is_near = |pose: &&Pose| stoop(pose).total_cmp(&(best + NEARLY_AS_UPRIGHT)).is_le();
        evidence.poses.iter().copied().filter(is_near).collect()
    }

    /// The hips are square to the legs and the chest to the arms. The back leans with the trunk, and people hold
    /// their heads level.
    fn trunk_frames(&self, pose: &Pose, up: DVec3) -> Vec<DQuat> {
        let (skeleton, trunk) = (pose.skeleton(), self.trunk(pose).normalize_or(up));
        let lean = libm::acos(trunk.dot(up).clamp(-1.0, 1.0));
        let back = up.lerp(trunk, lean.smoothstep(LEANING[0], LEANING[1]));
        let hips = across(&self.legs, pose);
        let shoulders = across(&self.arms, pose).normalize_or(hips);
        let square = |up: DVec3, left: DVec3| aimed(frame(up, left), DVec3::X, left);
        let mut frames = vec![square(back, hips); pose.locals().len()];
        for (at, &joint) in self.spine.iter().enumerate() {
            let left = hips.lerp(shoulders, (at + 1) as f64 / self.spine.len() as f64);
            frames[skeleton.branch(joint)].fill(square(back, left));
        }
        for (at, &joint) in self.neck.iter().enumerate() {
            let held = back.lerp(up, (at + 1) as f64 / self.neck.len() as f64);
            frames[skeleton.branch(joint)].fill(frame(held, shoulders));
        }
        frames
    }

    /// A hand lies along its fingers, with the index in front. Each bone of a finger is then straightened.
    fn frame_hand(&self, arm: Limb, pose: &Pose, frames: &mut [DQuat], is_neutral: bool) {
        let (skeleton, fingers) = (pose.skeleton(), self.fingers(pose.skeleton(), arm));
        let knuckle = |finger: &Vec<usize>| Some(pose.position(*finger.first()?));
        if let (Some(index), Some(little)) = (knuckle(&fingers[1]), knuckle(&fingers[4]))
            && index.distance(little) > 0.02 * arm.length(pose)
        {
            let up = pose.position(arm.end) - index.midpoint(little);
            let measured = frame(up, up.cross(index - little));
            if !is_neutral || angle_between(measured, frames[arm.end]) > HAND_DOUBT {
                frames[skeleton.branch(arm.end)].fill(measured);
            }
        }
        for (finger, along) in fingers.iter().zip([THUMB].into_iter().chain([DVec3::NEG_Y; 4])) {
            for &joint in finger {
                let Some(&next) = skeleton.children(joint).first() else { continue };
                let straight = aimed(frames[joint], along, pose.position(next) - pose.position(joint));
                frames[skeleton.branch(joint)].fill(straight);
            }
        }
    }

    /// A foot is flat when its ankle is lowest. A mesh was made standing flat, which counts for more.
    fn settle_foot(&self, leg: Limb, neutral: &mut [DQuat], evidence: &Evidence) {
        let sole = |pose: &Pose, up: DVec3, knee: DQuat| {
            let tips = leg.tips(pose, &self.labels);
            let toes: DVec3 = tips.iter().map(|&tip| pose.position(tip) - pose.position(leg.end)).sum();
            let left = up.cross(toes.normalize_or_zero());
            frame(up, if left.length() > PLAINLY_BENT { left } else { knee * DVec3::X })
        };
        let shin = |pose: &Pose| pose.rotation(leg.middle) * neutral[leg.middle].conjugate();
        let flat = self.flat_footed(leg, evidence);
        let measured: Vec<(&Pose, DQuat)> =
            flat.iter().map(|&pose| (pose, sole(pose, evidence.up, shin(pose)))).collect();
        let of_joint = |framed: &[(&Pose, DQuat)], joint: usize| {
            mean(framed.iter().map(|(pose, sole)| sole.conjugate() * pose.rotation(joint)))
        };
        let framed = match evidence.stance {
            None if measured.is_empty() => return,
            None => measured,
            Some((pose, axes)) => {
                let (front, has_mesh) = (axes * DVec3::Z, self.labels.moves_mesh[leg.middle]);
                // Bare bones that rest with their legs splayed have their feet splayed too.
                let splay = roll_about(front, rotation_between(axes * DVec3::NEG_Y, leg.bones(pose)[1]));
                let up = DQuat::from_axis_angle(front, if has_mesh { 0.0 } else { splay }) * axes * DVec3::Y;
                let stated = vec![(pose, sole(pose, up, shin(pose)))];
                let doubt = angle_between(of_joint(&stated, leg.end), of_joint(&measured, leg.end));
                if has_mesh || measured.len() < 2 || doubt < FOOT_DOUBT { stated } else { measured }
            }
        };
        for joint in framed[0].0.skeleton().branch(leg.end) {
            neutral[joint] = of_joint(&framed, joint);
        }
    }

    /// The poses in which it stands on this foot, with the heel down.
    fn flat_footed<'a>(&self, leg: Limb, evidence: &Evidence<'a>) -> Vec<&'a Pose> {
        let height = |pose: &Pose, leg: Limb| pose.position(leg.end).dot(evidence.up) / leg.length(pose);
        let is_on_it = |pose: &&Pose| {
            self.stands(pose, evidence.up)
                && self.legs.iter().all(|&other| height(pose, leg) < height(pose, other) + 0.03)
        };
        let mut poses: Vec<&Pose> = evidence.poses.iter().copied().filter(is_on_it).collect();
        let low = quantile(poses.iter().map(|pose| height(pose, leg)), 0.4);
        poses.retain(|pose| height(pose, leg) <= low + 0.004);
        // A heel that has just landed is as low, but not for long.
        let up_in_foot = |pose: &Pose| pose.rotation(leg.end).conjugate() * evidence.up;
        let usual = DVec3::from_array(
            [0, 1, 2].map(|axis| quantile(poses.iter().map(|pose| up_in_foot(pose)[axis]), 0.5)),
        );
        let spread = quantile(poses.iter().map(|pose| up_in_foot(pose).distance(usual)), 0.6);
        poses.retain(|pose| up_in_foot(pose).distance(usual) <= spread);
        poses
    }
}

/// The axis that a knee or an elbow bends about, in the upper joint's space. `bends_about` is that axis in the frame
/// of a hanging limb.
fn hinge(limb: Limb, bends_about: DVec3, (pose, frames): &(&Pose, Vec<DQuat>), evidence: &Evidence) -> DVec3 {
    let inward = pose.rotation(limb.upper).conjugate();
    let assumed = inward * aimed(frames[limb.upper], DVec3::NEG_Y, limb.bones(pose)[0]) * bends_about;
    if limb.is_stiff(pose.skeleton()) {
        return assumed;
    }
    if let Freedom::Hinge { axis, limits } = pose.joint(limb.middle).socket.freedom {
        let axis = inward * pose.rotation(limb.middle) * axis;
        let is_lopsided = (limits.low + limits.high).abs() > 30.0 * DEGREE;
        return axis * if is_lopsided { limits.low + limits.high } else { axis.dot(assumed) }.signum();
    }
    let bend = |pose: &&Pose| {
        let [upper, lower] = limb.bones(pose).map(DVec3::normalize_or_zero);
        pose.rotation(limb.upper).conjugate() * upper.cross(lower)
    };
    let bends = evidence.poses.iter().map(bend).filter(|bend| bend.length() > PLAINLY_BENT);
    let Some(measured) = bends.map(|bend| bend * bend.length()).sum::<DVec3>().try_normalize() else {
        return assumed;
    };
    let doubt = libm::acos(measured.dot(assumed).clamp(-1.0, 1.0));
    // A knee that bends backwards is a bird's, and no sign of a thigh that is turned right round.
    let is_believed = doubt < HINGE_DOUBT || bends_about.x > 0.0 && doubt > 120.0 * DEGREE;
    if evidence.stance.is_some() && is_believed { assumed } else { measured }
}

/// The pose that its largest skin was bound in, if it has one.
pub(super) fn bound(rest: &Pose) -> Option<Pose> {
    let skins = rest.skeleton().parts.iter().filter_map(|part| part.skin.as_ref());
    let mut rotations = vec![None; rest.locals().len()];
    for bone in &skins.max_by_key(|skin| skin.bones.len())?.bones {
        let rotation = bone.inverse_bind.inverse().to_scale_rotation_translation().1;
        rotations[bone.joint] = rotation.is_finite().then(|| rotation.normalize());
    }
    Some(oriented(rest, |joint| rotations[joint]))
}

/// The frame of a neutral stance.
pub(super) fn square_frame(anatomy: &Anatomy, pose: &Pose) -> DQuat {
    frame(
        nearest_axis(anatomy.rise(pose)),
        across(&anatomy.legs, pose).try_normalize().map_or(DVec3::ZERO, nearest_axis),
    )
}
