//! Finds the hips, the spine, the neck and the head, from where the limbs part.

use super::{Anatomy, chain, fork};
use crate::engines::cheapest;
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
        let is_limb = |joint: usize| {
            let mut limbs = self.legs.iter().chain(&self.arms);
            limbs.any(|limb| skeleton.branch(joint).contains(&limb.upper))
        };
        let shoulders = fork(skeleton, &self.arms).filter(|_| self.arms.len() > 1);
        let by_name = |word| {
            labels
                .topmost(skeleton, Some(shoulders.unwrap_or(base)), &[word])
                .into_iter()
                .find(|&joint| !is_limb(joint))
        };
        // With no name, the neck is the largest branch between the arms, and the head is where that ends or parts.
        let unnamed = shoulders.and_then(|chest| {
            let others = skeleton
                .children(chest)
                .iter()
                .copied()
                .filter(|&child| labels.is_bone(child) && !is_limb(child));
            cheapest(others, |&child| -(skeleton.branch(child).len() as f64))
        });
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
        self.neck = head.map_or(Vec::new(), |head| chain(skeleton, chest, head));
        (self.hips, self.head) = (Some(hips), head);
    }
}
