//! Decides which joint of one skeleton drives which of another.

use std::sync::Arc;

use super::anatomy::{Anatomy, Limb, common_ancestor};
use super::{Edited, refuse};
use crate::engines::rig::{Pose, Skeleton};

/// A joint that drives, and one that is driven. With only one of them, that one is left out on purpose.
pub(crate) type Pairing = (Option<usize>, Option<usize>);

pub(crate) struct Matching {
    pub(super) target: Arc<Pose>,
    pub(super) from: Anatomy,
    pub(super) to: Anatomy,
    /// For each of the target's joints.
    pub(super) drivers: Vec<Option<usize>>,
    /// The source's and the target's.
    pub(super) limbs: Vec<(Limb, Limb)>,
    /// The names of the source's joints whose motion is lost, and of the target's that get none.
    pub unmatched: [Vec<String>; 2],
}

/// The joints below `top`, down to and including `bottom`.
fn chain(skeleton: &Skeleton, top: usize, bottom: usize) -> Vec<usize> {
    let upwards = std::iter::once(bottom).chain(skeleton.ancestors(bottom));
    let mut chain: Vec<usize> = upwards.take_while(|&joint| joint > top).collect();
    chain.reverse();
    chain
}

/// The runs of joints that every humanoid has, in a fixed order. One that it lacks is empty.
fn runs(rest: &Pose, anatomy: &Anatomy) -> Vec<Vec<usize>> {
    let (skeleton, mut runs) = (rest.skeleton(), Vec::new());
    let Some(hips) = anatomy.hips else { return runs };
    let saying = |word: &'static str, top| {
        skeleton.branch(top).filter(move |&joint| anatomy.names[joint].contains(word))
    };
    let head = saying("head", hips).next().or(saying("neck", hips).next_back());
    let shoulders: Vec<usize> =
        anatomy.arms.iter().filter_map(|arm| skeleton.joints()[arm.upper].parent).collect();
    let chest = common_ancestor(skeleton, &shoulders).unwrap_or(hips);
    let neck = head.map_or(Vec::new(), |head| chain(skeleton, chest, head));
    runs.extend([vec![hips], chain(skeleton, hips, chest), neck]);
    for (limbs, top) in [(&anatomy.legs, hips), (&anatomy.arms, chest)] {
        for side in 0..2 {
            let mut parts = vec![Vec::new(); 10];
            if let Some(limb) = limbs.get(side).filter(|_| limbs.len() == 2) {
                parts[0] = chain(skeleton, top, limb.upper);
                parts[0].pop();
                [parts[1], parts[2], parts[3]] = [vec![limb.upper], vec![limb.middle], vec![limb.end]];
                parts[4].extend(saying("toe", limb.end).next().or(limb.tip(rest).filter(|_| top == hips)));
                for (part, finger) in parts[5..].iter_mut().zip(["thumb", "index", "mid", "ring", "pinky"]) {
                    part.extend(saying(finger, limb.end).filter(|&joint| !is_end_site(skeleton, joint)));
                }
            }
            runs.extend(parts);
        }
    }
    runs
}

/// Whether it only marks where a bone ends.
fn is_end_site(skeleton: &Skeleton, joint: usize) -> bool {
    let name = skeleton.joints()[joint].name.to_lowercase();
    skeleton.branch(joint).all(|joint| skeleton.children(joint).len() <= 1)
        && (name.ends_with("end") || name.ends_with("nub"))
}

/// Those that nothing is known of. A joint above a matched one is not among them: its turn is passed on.
fn unmatched(skeleton: &Skeleton, hips: Option<usize>, is_matched: impl Fn(usize) -> bool) -> Vec<String> {
    let body = skeleton.branch_or_all(hips);
    let lost =
        body.filter(|&joint| !skeleton.branch(joint).any(&is_matched) && !is_end_site(skeleton, joint));
    lost.map(|joint| skeleton.joints()[joint].name.clone()).filter(|name| !name.is_empty()).collect()
}

impl Matching {
    pub fn new(source: &Pose, target: Arc<Pose>, map: &[Pairing]) -> Edited<Matching> {
        // A mapped joint borrows its partner's name, so a map of the limbs is enough to find the spine.
        let own = [source, &*target]
            .map(|pose| pose.skeleton().joints().iter().map(|joint| joint.name.as_str()).collect::<Vec<_>>());
        let mut borrowed = own.clone();
        for (from, to) in map.iter().filter_map(|&(from, to)| from.zip(to)) {
            (borrowed[0][from], borrowed[1][to]) = (own[1][to], own[0][from]);
        }
        let [from, to] = [(source, 0), (&*target, 1)].map(|(pose, which)| {
            let (plain, helped) = (Anatomy::of(pose), Anatomy::called(pose, &borrowed[which]));
            let limbs = |anatomy: &Anatomy| anatomy.legs.len() + anatomy.arms.len();
            if limbs(&helped) > limbs(&plain) { helped } else { plain }
        });

        let mut drivers = vec![None; own[1].len()];
        let partners = runs(source, &from).into_iter().zip(runs(&target, &to));
        for (driving, driven) in partners.filter(|(driving, _)| !driving.is_empty()) {
            for (at, &joint) in driven.iter().enumerate() {
                drivers[joint] = Some(driving[((at + 1) * driving.len()).div_ceil(driven.len()) - 1]);
            }
        }
        for joint in target.skeleton().branch_or_all(to.hips).filter(|&joint| !to.names[joint].is_empty()) {
            let name = &to.names[joint];
            let earlier = to.names[..joint].iter().filter(|other| *other == name).count();
            let namesake = (0..from.names.len()).filter(|&other| from.names[other] == *name).nth(earlier);
            drivers[joint] = drivers[joint].or(namesake.filter(|&other| !drivers.contains(&Some(other))));
        }
        for &(driving, driven) in map {
            match driven {
                Some(driven) => drivers[driven] = driving,
                None => drivers.iter_mut().filter(|it| **it == driving).for_each(|driver| *driver = None),
            }
        }
        if drivers.iter().all(Option::is_none) {
            return refuse(
                "no joint of the clip matches one of this skeleton",
                "pair them with `map: [(from: \"Hips\", to: \"pelvis\"), ...]`",
            );
        }

        let pairs = from.legs.iter().zip(&to.legs).chain(from.arms.iter().zip(&to.arms));
        let driven = pairs.filter(|(from, to)| drivers[to.upper] == Some(from.upper));
        let limbs = driven.map(|(from, to)| (*from, *to)).collect();
        let drives = |joint| drivers.contains(&Some(joint)) || map.iter().any(|pair| pair.0 == Some(joint));
        let is_driven =
            |joint: usize| drivers[joint].is_some() || map.iter().any(|pair| pair.1 == Some(joint));
        let unmatched = [
            unmatched(source.skeleton(), from.hips, drives),
            unmatched(target.skeleton(), to.hips, is_driven),
        ];
        Ok(Matching { target, from, to, drivers, limbs, unmatched })
    }
}
