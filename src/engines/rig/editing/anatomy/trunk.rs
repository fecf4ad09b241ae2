//! Finds the hips, the spine, the neck and the head, from where the limbs part.

use super::{Anatomy, Limb, chain, common_ancestor, fork, girdle};
use crate::engines::rig::Pose;

impl Anatomy {
    pub(super) fn find_trunk(&mut self, rest: &Pose) {
        let (skeleton, labels) = (rest.skeleton(), &self.labels);
        let (Some(first), Some(mut hips)) =
            (self.legs.first(), fork(skeleton, self.legs.iter().chain(&self.arms)))
        else {
            return;
        };
        let base = hips;
        // Some rigs hang the legs from the spine, above a pelvis that must come along.
        while let Some(parent) = rest.joint(hips).parent
            && (labels.is_weighted[parent] || labels.says(parent, &["hip", "pelvis"]))
            && rest.position(parent).distance(rest.position(hips)) < 0.4 * first.length(rest)
        {
            hips = parent;
        }
        let limbs = || self.legs.iter().chain(&self.arms);
        let is_limb = |joint: usize| {
            let (branch, is_on) =
                (skeleton.branch(joint), |limb: &Limb| skeleton.branch(limb.upper).contains(&joint));
            limbs().any(|limb| branch.contains(&limb.upper) || is_on(limb))
        };
        let shoulders = fork(skeleton, &self.arms).filter(|_| self.arms.len() > 1);
        // With no name, the neck is the largest branch that rises between the arms. Some rigs part it from the spine lower down.
        let back =
            shoulders.into_iter().flat_map(|chest| chain(skeleton, base, chest).into_iter().chain([chest]));
        let is_neck = |&joint: &usize| {
            let rises =
                || (rest.position(joint) - girdle(&self.arms, rest)).length() < 0.4 * first.length(rest);
            labels.is_bone(joint)
                && labels.sides[joint] == 0.0
                && !is_limb(joint)
                && (rest.joint(joint).parent == shoulders || rises())
        };
        let branches = back.flat_map(|joint| skeleton.children(joint)).copied().filter(is_neck);
        let unnamed = branches.max_by_key(|&joint| (labels.moves_mesh[joint], skeleton.branch(joint).len()));
        // A handle may be called "head", beside the bones that carry the face.
        let is_real = |&joint: &usize| {
            let is_idle = !labels.moves_mesh[joint]
                && unnamed.is_some_and(|it| labels.moves_mesh[it] && !skeleton.branch(it).contains(&joint));
            !is_limb(joint) && !is_idle
        };
        let by_name = |word| {
            shoulders
                .into_iter()
                .chain([base])
                .flat_map(|top| labels.topmost(skeleton, Some(top), &[word]))
                .find(is_real)
        };
        let next = |&joint: &usize| {
            let bones = skeleton.children(joint).iter().copied();
            let mut bones =
                bones.filter(|&child| labels.is_bone(child) && !labels.is_end_site(skeleton, child));
            bones.next().filter(|_| bones.next().is_none())
        };
        let head = by_name("head")
            .or_else(|| std::iter::successors(by_name("neck").or(unnamed), next).take(3).last());
        let chest = shoulders.or_else(|| rest.joint(by_name("neck").or(head)?).parent).unwrap_or(base);
        self.spine = chain(skeleton, base, chest);
        let neck = |head: usize| Some(chain(skeleton, common_ancestor(skeleton, &[chest, head])?, head));
        self.neck = head.and_then(neck).unwrap_or_default();
        (self.hips, self.head) = (Some(hips), head);
    }
}
