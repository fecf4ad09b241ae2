//! What a skeleton is as a body: its legs, arms, back and head, which way it faces, and how it stands at ease.
//! All of it comes from the joints' names, places and motion, and none from the bones' own axes.

mod bearing;
mod limbs;
mod names;
mod neutral;
mod riders;
mod stumps;
mod trunk;

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::poses::oriented;
use crate::engines::rig::{Pose, Skeleton};
use crate::geometry::Bounds;
pub(crate) use bearing::girdle;
pub(crate) use limbs::Limb;
pub(super) use names::plain_name;
pub(crate) use names::{Kind, Labels};
use neutral::{Evidence, Neutral};
use riders::Rider;
pub(crate) use stumps::missing_joints;

/// From the thumb to the little finger.
const FINGERS: [&[&str]; 5] = [
    &["thumb", "finger0"],
    &["index", "finger1"],
    &["mid", "finger2"],
    &["ring", "finger3"],
    &["pinky", "little", "finger4"],
];

#[derive(Clone, Debug)]
pub(crate) struct Anatomy {
    pub labels: Labels,
    /// From left to right.
    pub legs: Vec<Limb>,
    pub arms: Vec<Limb>,
    /// The joint that all the limbs hang from.
    pub hips: Option<usize>,
    /// From above the legs to the joint that the arms hang from.
    pub spine: Vec<usize>,
    /// From there to the head, which is its last.
    pub neck: Vec<usize>,
    pub head: Option<usize>,
    /// Turns +x to the figure's left, +y to its top and +z to its front: at rest, if it stands at rest.
    pub axes: DQuat,
    /// In the motion that it came with.
    pub up: DVec3,
    pub height: f64,
    pub neutral: Neutral,
    /// It has no T-pose or the like, so `neutral` is an estimate from its motion.
    pub is_estimated: bool,
    pub riders: Vec<Rider>,
}

/// The lowest joint that all of these hang from, or are.
pub(crate) fn common_ancestor(skeleton: &Skeleton, joints: &[usize]) -> Option<usize> {
    let first = *joints.first()?;
    let last = joints.iter().copied().max()?;
    let first = joints.iter().copied().fold(first, usize::min);
    // Joints are in depth-first order, so whatever holds the first and the last holds all.
    std::iter::once(last).chain(skeleton.ancestors(last)).find(|&joint| joint <= first)
}

/// The joints below `top`, down to and including `bottom`.
pub(super) fn chain(skeleton: &Skeleton, top: usize, bottom: usize) -> Vec<usize> {
    let upwards = std::iter::once(bottom).chain(skeleton.ancestors(bottom));
    let mut chain: Vec<usize> = upwards.take_while(|&joint| joint > top).collect();
    chain.reverse();
    chain
}

/// The joint that these limbs part at.
pub(super) fn fork<'a>(skeleton: &Skeleton, limbs: impl IntoIterator<Item = &'a Limb>) -> Option<usize> {
    let tops = limbs.into_iter().map(|limb| skeleton.joints()[limb.upper].parent.unwrap_or(limb.upper));
    common_ancestor(skeleton, &tops.collect::<Vec<_>>())
}

impl Anatomy {
    /// Worked out once for each skeleton, from its rest and the poses that its file shows.
    pub fn of(pose: &Pose) -> Arc<Anatomy> {
        pose.skeleton().anatomy.get_or_init(|| Arc::new(Anatomy::guided(pose, &[], &[]))).clone()
    }

    /// The same, unless it has neither a neutral stance nor poses of its own, and so must go by these.
    pub fn moving(pose: &Pose, motion: &[Arc<Pose>]) -> Arc<Anatomy> {
        let known = Anatomy::of(pose);
        if known.is_estimated && pose.skeleton().shown().is_empty() {
            return Arc::new(Anatomy::guided(pose, &[], motion));
        }
        known
    }

    /// As if each joint in `roles` had the name that is given with it.
    pub fn guided(pose: &Pose, roles: &[(&str, usize)], motion: &[Arc<Pose>]) -> Anatomy {
        let (rest, skeleton) = (pose.at_rest(), pose.skeleton());
        let shown: Vec<Pose> = skeleton
            .shown()
            .iter()
            .map(|locals| rest.changed(|own, _| own.copy_from_slice(locals)))
            .collect();
        let mut poses: Vec<&Pose> = shown.iter().collect();
        if poses.is_empty() {
            poses.extend(motion.iter().step_by(motion.len() / Skeleton::MOST_SHOWN + 1).map(Arc::as_ref));
        }
        poses.retain(|pose| pose.is_finite());
        if poses.is_empty() {
            poses.push(&rest);
        }

        let mut anatomy = Anatomy::with_limbs(&rest, roles);
        anatomy.pass_over_stiff_wrists(&poses);
        anatomy.find_trunk(&rest);
        anatomy.find_bearing(&rest, &poses);

        let bound = neutral::bound(&rest).filter(|_| anatomy.is_biped());
        let stance = if anatomy.is_biped() {
            let square = [&rest].into_iter().chain(&bound).find(|pose| anatomy.is_neutral(pose));
            square.map(|pose| (pose, neutral::square_frame(&anatomy, pose)))
        } else {
            Some((&rest, anatomy.axes))
        };
        anatomy.is_estimated = stance.is_none();
        anatomy.neutral = anatomy.neutral_from(&Evidence { stance, poses: &poses, up: anatomy.up });
        anatomy.height = anatomy.height_of(&rest);
        anatomy.riders = riders::find(&anatomy, &rest);
        anatomy
    }

    /// Limbs that are all in a table of roles count before any that only have telling names.
    fn with_limbs(rest: &Pose, roles: &[(&str, usize)]) -> Anatomy {
        let skeleton = rest.skeleton();
        let mut merged: Vec<&str> = skeleton.joints().iter().map(|joint| joint.name.as_str()).collect();
        let mut listed = vec![""; merged.len()];
        let stated = skeleton.roles.iter().map(|(role, joint)| (role.as_str(), *joint));
        for (role, joint) in stated.chain(roles.iter().copied()) {
            (merged[joint], listed[joint]) = (role, role);
        }
        let labels = Labels::of(skeleton, &merged);
        let listed = Labels { names: listed.into_iter().map(plain_name).collect(), ..labels.clone() };
        let [mut legs, mut arms] = [limbs::LEG, limbs::ARM].map(|words| {
            let [sure, likely] = [&listed, &labels].map(|labels| limbs::named(rest, labels, &words));
            if sure.len() >= likely.len().min(2) { sure } else { likely }
        });

        if legs.is_empty() || legs.len() == 2 && arms.is_empty() {
            let is_new = |pair: &[Limb; 2]| {
                let mut known = legs.iter().chain(&arms).flat_map(|limb| limb.joints());
                !known.any(|joint| pair.iter().any(|limb| limb.joints().contains(&joint)))
            };
            let mut pairs = limbs::pairs(rest, &labels);
            pairs.retain(is_new);
            // Legs part nearer to the root than arms do.
            pairs.sort_by_key(|pair| fork(skeleton, pair).map(|fork| skeleton.ancestors(fork).count()));
            match (legs.len(), arms.len(), &pairs[..]) {
                (0, 0, [lower, upper]) => (legs, arms) = (lower.to_vec(), upper.to_vec()),
                (0, 2, [lower]) => legs = lower.to_vec(),
                (2, 0, [upper]) => arms = upper.to_vec(),
                _ => {}
            }
        }
        Anatomy {
            labels,
            legs,
            arms,
            hips: None,
            spine: Vec::new(),
            neck: Vec::new(),
            head: None,
            axes: DQuat::IDENTITY,
            up: DVec3::Y,
            height: 1.0,
            neutral: Neutral::default(),
            is_estimated: false,
            riders: Vec::new(),
        }
    }

    /// A "wrist" that never bends is half way down the forearm, as in ASF files, and its hand is the real one.
    fn pass_over_stiff_wrists(&mut self, poses: &[&Pose]) {
        for arm in &mut self.arms {
            let hands = self.labels.topmost(poses[0].skeleton(), Some(arm.end), &["hand"]);
            let [hand] = hands[..] else { continue };
            let is_straight = |pose: &&Pose| {
                let [forearm, beyond] = Limb { upper: arm.middle, middle: arm.end, end: hand }.bones(pose);
                forearm.dot(beyond) >= 0.999 * forearm.length() * beyond.length()
            };
            if poses.len() > 1 && poses.iter().all(is_straight) {
                arm.end = hand;
            }
        }
    }

    fn height_of(&self, rest: &Pose) -> f64 {
        let at_ease = self.is_estimated.then(|| self.at_ease(rest));
        let (pose, skeleton) = (at_ease.as_ref().unwrap_or(rest), rest.skeleton());
        let body = skeleton.branch_or_all(self.hips).filter(|&joint| self.labels.kinds[joint] != Kind::Prop);
        let size =
            Bounds::of(body.chain(self.legs.iter().map(|leg| leg.end)).map(|joint| pose.position(joint)))
                .size();
        let height =
            if self.hips.is_some() { size.dot(self.axes * DVec3::Y).abs() } else { size.max_element() };
        if height > 0.0 { height } else { 1.0 }
    }

    /// Whether it has two legs, so that it can be understood in any pose.
    pub fn is_biped(&self) -> bool {
        self.legs.len() == 2 && self.hips.is_some()
    }

    /// The figure standing along `axes`, with its limbs hanging.
    pub fn at_ease(&self, rest: &Pose) -> Pose {
        let is_body = |joint| self.is_of_body(rest.skeleton(), joint);
        let turned = oriented(rest, |joint| is_body(joint).then(|| self.axes * self.neutral.hanging[joint]));
        riders::following(&self.riders, rest, &turned)
    }

    /// The pose, unless it is a heap of bones: then the figure stands at ease.
    pub fn unfolded(&self, pose: &Arc<Pose>) -> Arc<Pose> {
        let is_heap = self.is_biped() && !self.stands(pose, self.axes * DVec3::Y);
        if is_heap { Arc::new(self.at_ease(pose)) } else { pose.clone() }
    }

    /// Whether it hangs from the hips, or from the loose end of a limb.
    pub fn is_of_body(&self, skeleton: &Skeleton, joint: usize) -> bool {
        skeleton.branch_or_all(self.hips).contains(&joint)
            || self.legs.iter().chain(&self.arms).any(|limb| skeleton.branch(limb.end).contains(&joint))
    }

    /// Each joint that a bone leads to, with the one that it leads from. None leads from a root on the ground to the
    /// hips, or to the handles of a rig, since such a bone would stretch as the figure walks off.
    pub fn bones(&self, skeleton: &Skeleton) -> Vec<(usize, usize)> {
        let mut parents: Vec<Option<usize>> = skeleton.joints().iter().map(|joint| joint.parent).collect();
        if let Some(hips) = self.hips.filter(|_| self.legs.len() > 1) {
            skeleton
                .ancestors(hips)
                .for_each(|holder| skeleton.children(holder).iter().for_each(|&child| parents[child] = None));
            for rider in &self.riders {
                parents[rider.joint] = rider.is_limb_end.then_some(rider.host);
            }
        }
        let is_drawn = |&(joint, _): &(usize, _)| {
            !self.is_biped()
                || self.labels.kinds[joint] != Kind::Control
                || skeleton.branch(joint).any(|below| self.labels.is_bone(below))
        };
        parents
            .into_iter()
            .enumerate()
            .filter(is_drawn)
            .filter_map(|(joint, parent)| Some((joint, parent?)))
            .collect()
    }

    /// `after`, with what hangs from the root kept on the bones that it was on in `before`.
    pub fn with_riders(&self, before: &Pose, after: &Pose) -> Pose {
        riders::following(&self.riders, before, after)
    }

    /// The same, but loose feet and hands stay where `after` has them.
    pub fn with_handles(&self, before: &Pose, after: &Pose) -> Pose {
        riders::following(
            &self.riders[self.riders.partition_point(|rider| rider.is_limb_end)..],
            before,
            after,
        )
    }

    /// The first joint beyond a limb's end, such as the ball of the foot.
    pub fn tip(&self, limb: Limb, rest: &Pose) -> Option<usize> {
        limb.tips(rest, &self.labels).first().copied()
    }

    /// The toes of a foot, if they are one joint.
    pub fn toes(&self, leg: Limb, rest: &Pose) -> Option<usize> {
        <[usize; 1]>::try_from(leg.tips(rest, &self.labels)).ok().map(|[toes]| toes)
    }

    /// Up to three bones of each finger, from the thumb on. One that it lacks has none.
    pub fn fingers(&self, skeleton: &Skeleton, arm: Limb) -> [Vec<usize>; 5] {
        // MakeHuman counts its fingers from 1, and 3ds Max from 0.
        let counts_from_one = skeleton.branch(arm.end).any(|joint| self.labels.says(joint, &["finger5"]));
        std::array::from_fn(|finger| {
            let numbered = format!("finger{}", finger + 1);
            let words = if counts_from_one { &[numbered.as_str()] } else { FINGERS[finger] };
            let is_bone = |&joint: &usize| {
                let is_in_palm = finger > 0 && self.labels.says(joint, &["carpal", "inhand", "middlehand"]);
                self.labels.says(joint, words) && !is_in_palm && !self.labels.is_end_site(skeleton, joint)
            };
            skeleton.branch(arm.end).skip(1).filter(is_bone).take(3).collect()
        })
    }

    /// The pairs of long branches that could be limbs, for saying what is in doubt.
    pub fn possible_limbs(&self, rest: &Pose) -> Vec<Limb> {
        limbs::pairs(rest, &self.labels).into_iter().flatten().collect()
    }
}
