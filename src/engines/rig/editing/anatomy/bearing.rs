//! Which way is up and which is left, from where a figure's joints are.

use glam::{DMat3, DQuat, DVec3};

use super::{Anatomy, Limb};
use crate::engines::cheapest;
use crate::engines::rig::Pose;

const AXES: [DVec3; 6] = [DVec3::Y, DVec3::Z, DVec3::X, DVec3::NEG_Y, DVec3::NEG_Z, DVec3::NEG_X];
/// Legs stand along an axis if they reach this share of their length along it.
const STANDING: f64 = 0.6;
/// The cosine of 6°, within which the bones of a neutral stance mirror one another.
const SYMMETRIC: f64 = 0.9945;
/// The sine of 15°. A knee or an elbow that is bent less does not show which way it bends.
pub(super) const PLAINLY_BENT: f64 = 0.26;

pub(super) fn nearest_axis(direction: DVec3) -> DVec3 {
    cheapest(AXES, |axis| 0.0 - axis.dot(direction)).unwrap_or(DVec3::Y)
}

/// Turns +y to `up`, and +x to as near `left` as it can.
pub(super) fn frame(up: DVec3, left: DVec3) -> DQuat {
    let up = up.normalize_or(DVec3::Y);
    let unnamed = if up.x.abs() < 0.9 { DVec3::X } else { DVec3::Z };
    let front = left.cross(up).try_normalize().unwrap_or_else(|| unnamed.cross(up).normalize());
    DQuat::from_mat3(&DMat3::from_cols(up.cross(front), up, front))
}

/// The middle of the joints that these limbs start at.
pub(crate) fn girdle(limbs: &[Limb], pose: &Pose) -> DVec3 {
    limbs.iter().map(|limb| pose.position(limb.upper)).sum::<DVec3>() / limbs.len() as f64
}

/// From the top of the right limb to that of the left one, of unit length, or zero.
pub(super) fn across(limbs: &[Limb], pose: &Pose) -> DVec3 {
    let [left, right] = limbs else { return DVec3::ZERO };
    let mut apart =
        left.joints().into_iter().zip(right.joints()).map(|(a, b)| pose.position(a) - pose.position(b));
    // Both may start at one point.
    apart.find(|apart| apart.length() > 1e-3 * left.length(pose)).map_or(DVec3::ZERO, DVec3::normalize)
}

impl Anatomy {
    /// Finds up and left, and puts the limbs in order.
    pub(super) fn find_bearing(&mut self, rest: &Pose, poses: &[&Pose]) {
        let at_rest = nearest_axis(self.rise(rest));
        let stands = self.legs.len() != 2 || self.stands(rest, at_rest);
        self.up = self.up_in(poses.iter().copied(), if stands { at_rest } else { DVec3::Y });
        let up = if stands { at_rest } else { self.up };
        let unnamed = frame(up, DVec3::ZERO) * DVec3::X;
        if self.legs.len() != 2 {
            let centre = self.hips.map_or(DVec3::ZERO, |hips| rest.position(hips));
            let leftwards =
                |limb: &Limb| (rest.position(limb.middle) - centre) * self.labels.sides[limb.middle];
            let across: DVec3 = self.legs.iter().chain(&self.arms).map(leftwards).sum();
            let left = across.reject_from_normalized(up).try_normalize().map_or(unnamed, nearest_axis);
            let leftness = |limb: &Limb| rest.position(limb.middle).dot(left);
            for limbs in [&mut self.legs, &mut self.arms] {
                limbs.sort_by(|a, b| leftness(b).total_cmp(&leftness(a)));
            }
            self.axes = frame(up, left);
            return;
        }

        if !self.leads_with_left(poses).unwrap_or_else(|| across(&self.legs, rest).dot(unnamed) >= 0.0) {
            self.legs.reverse();
        }
        let leftness = |arm: &Limb| {
            poses.iter().map(|pose| pose.position(arm.upper).dot(across(&self.legs, pose))).sum::<f64>()
        };
        let mut arms = self.arms.clone();
        arms.sort_by(|a, b| leftness(b).total_cmp(&leftness(a)));
        self.arms = arms;
        let left = across(&self.legs, rest).reject_from_normalized(up).try_normalize().filter(|_| stands);
        self.axes = frame(up, left.map_or(unnamed, nearest_axis));
    }

    /// From the feet to the hips, in lengths of a leg.
    pub(super) fn rise(&self, pose: &Pose) -> DVec3 {
        let rise = |leg: &Limb| (pose.position(leg.upper) - pose.position(leg.end)) / leg.length(pose);
        self.legs.iter().map(rise).sum::<DVec3>() / self.legs.len().max(1) as f64
    }

    /// From the hips to the shoulders or the head, of unit length, or zero.
    pub(super) fn trunk(&self, pose: &Pose) -> DVec3 {
        let top = if self.arms.is_empty() {
            self.head.map(|head| pose.position(head))
        } else {
            Some(girdle(&self.arms, pose))
        };
        top.map_or(DVec3::ZERO, |top| (top - girdle(&self.legs, pose)).normalize_or_zero())
    }

    /// Whether its legs are under it. Bones that all lie along one axis, as some captures rest, are not.
    pub(crate) fn stands(&self, pose: &Pose, up: DVec3) -> bool {
        self.rise(pose).dot(up) > STANDING && self.trunk(pose).dot(up) > -0.3
    }

    /// Whether it stands square on an axis, with each limb the image of the other, as in a T-pose.
    pub(crate) fn is_neutral(&self, pose: &Pose) -> bool {
        let left = nearest_axis(across(&self.legs, pose));
        let is_even = |limbs: &Vec<Limb>| {
            let [first, second] = limbs[..] else { return true };
            let mut bones = first.bones(pose).into_iter().zip(second.bones(pose));
            bones.all(|(a, b)| a.reflect(left).dot(b) >= SYMMETRIC * a.length() * b.length())
        };
        self.stands(pose, nearest_axis(self.rise(pose))) && [&self.legs, &self.arms].into_iter().all(is_even)
    }

    /// The axis that it stands along in these poses. If it lies on the floor or does not stand, that is `likely`.
    pub(crate) fn up_in<'a>(&self, poses: impl Iterator<Item = &'a Pose> + Clone, likely: DVec3) -> DVec3 {
        let share = |test: &dyn Fn(&Pose) -> bool| {
            poses.clone().filter(|pose| test(pose)).count() as f64 / poses.clone().count() as f64
        };
        let heights = |pose: &Pose, up: DVec3| {
            let heights = self.legs.iter().chain(&self.arms).flat_map(|limb| limb.joints());
            let heights = heights.map(|joint| pose.position(joint).dot(up) / self.legs[0].length(pose));
            heights.fold((f64::MAX, f64::MIN), |(low, high), height| (low.min(height), high.max(height)))
        };
        let most_often = |test: &dyn Fn(&Pose, DVec3) -> bool, least: f64| {
            let weight = |up: DVec3| if up == likely { 4.0 } else { 1.0 };
            let shares = AXES.map(|up| (up, weight(up) * share(&|pose| test(pose, up))));
            cheapest(shares, |found| -found.1).filter(|found| found.1 > least).map(|found| found.0)
        };
        let lies = |pose: &Pose| matches!(heights(pose, likely), (-0.1..0.3, 0.0..0.8));
        if self.legs.is_empty() {
            return likely;
        }
        most_often(&|pose, up| self.stands(pose, up) && (-0.2..0.4).contains(&heights(pose, up).0), 0.2)
            .or_else(|| (share(&lies) > 0.5).then_some(likely))
            .or_else(|| most_often(&|pose, up| self.stands(pose, up), 0.5))
            .unwrap_or(likely)
    }

    /// Whether the first of two legs is the left one, if anything shows it. Toes point forwards whatever the names
    /// say, and names count before knees, which may be a bird's.
    fn leads_with_left(&self, poses: &[&Pose]) -> Option<bool> {
        let mean = |of: &dyn Fn(&Pose, Limb) -> f64| {
            let all = poses.iter().flat_map(|pose| self.legs.iter().map(move |leg| of(pose, *leg)));
            all.sum::<f64>() / (2 * poses.len()) as f64
        };
        let toes = mean(&|pose, leg| {
            let Some(tip) = self.tip(leg, pose) else { return 0.0 };
            let front = across(&self.legs, pose).cross(-leg.bones(pose)[1].normalize_or_zero());
            (pose.position(tip) - pose.position(leg.end)).normalize_or_zero().dot(front)
        });
        let knees = mean(&|pose, leg| {
            let [thigh, shin] = leg.bones(pose).map(DVec3::normalize_or_zero);
            thigh.cross(shin).dot(across(&self.legs, pose))
        });
        let names = self.labels.sides[self.legs[0].middle] - self.labels.sides[self.legs[1].middle];
        [toes, names, knees].into_iter().find(|sign| sign.abs() > PLAINLY_BENT).map(|sign| sign > 0.0)
    }
}
