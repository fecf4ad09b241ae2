//! Decides which joint of one skeleton drives which of another.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::anatomy::{Anatomy, Kind, Limb, chain, fork};
use super::{Edited, Take, doubts, refuse};
use crate::engines::rig::{Part, Pose};

/// A joint that drives, and one that is driven. With only one of them, that one is left out on purpose.
pub(crate) type Pairing = (Option<usize>, Option<usize>);

const ROLES: [[&str; 3]; 2] = [["upperleg", "lowerleg", "foot"], ["upperarm", "lowerarm", "hand"]];

pub(crate) struct Matching {
    pub(super) target: Arc<Pose>,
    pub(super) from: Arc<Anatomy>,
    pub(super) to: Arc<Anatomy>,
    /// For each of the target's joints.
    pub(super) drivers: Vec<Option<usize>>,
    /// The source's and the target's.
    pub(super) limbs: Vec<(Limb, Limb)>,
    /// The names of the source's joints whose motion is lost, and of the target's that get none.
    pub unmatched: [Vec<String>; 2],
    /// The nodes of the target's meshes that are no part of its body, and so stay where they are.
    pub left_behind: Vec<String>,
}

/// The runs of joints that every humanoid has, in a fixed order. One that it lacks is empty, and so is a finger with
/// no joint that `is_used`. Each bone of a finger is a run of its own.
fn runs(rest: &Pose, anatomy: &Anatomy, is_used: impl Fn(usize) -> bool) -> Vec<Vec<usize>> {
    let skeleton = rest.skeleton();
    let Some(hips) = anatomy.hips else { return Vec::new() };
    let mut runs = vec![vec![hips], anatomy.spine.clone(), anatomy.neck.clone()];
    for (limbs, are_legs) in [(&anatomy.legs, true), (&anatomy.arms, false)] {
        for side in 0..2 {
            let mut parts = vec![Vec::new(); 20];
            if let (2, Some(top)) = (limbs.len(), fork(skeleton, limbs)) {
                let limb = limbs[side];
                parts[0] = chain(skeleton, top, limb.upper);
                parts[0].pop();
                [parts[1], parts[2]] = [vec![limb.upper], vec![limb.middle]];
                // Where the fingers hang from the forearm, the one that stands for the hand is not one.
                let beside =
                    skeleton.children(limb.middle).iter().filter(|&&joint| anatomy.labels.is_bone(joint));
                if are_legs || beside.count() < 3 || anatomy.labels.says(limb.end, &["hand", "wrist"]) {
                    parts[3].push(limb.end);
                }
                if are_legs {
                    parts[4].extend(anatomy.toes(limb, rest));
                } else if !parts[3].is_empty() {
                    for (finger, parts) in
                        anatomy.fingers(skeleton, limb).iter().zip(parts[5..].chunks_mut(3))
                    {
                        if finger.iter().any(|&joint| is_used(joint)) {
                            parts.iter_mut().zip(finger).for_each(|(part, &joint)| part.push(joint));
                        }
                    }
                }
            }
            runs.extend(parts);
        }
    }
    runs
}

/// Those that nothing is known of. A joint above a matched one is not among them, since its turn is passed on; nor is
/// a detail of a face, a hand or a foot, which few rigs share.
fn unmatched(rest: &Pose, anatomy: &Anatomy, is_matched: impl Fn(usize) -> bool) -> Vec<String> {
    let (skeleton, labels) = (rest.skeleton(), &anatomy.labels);
    let mut is_settled: Vec<bool> = (0..labels.names.len()).map(&is_matched).collect();
    for joint in (0..is_settled.len()).rev() {
        rest.joint(joint).parent.into_iter().for_each(|parent| is_settled[parent] |= is_settled[joint]);
    }
    let limbs = anatomy.legs.iter().chain(&anatomy.arms).flat_map(|limb| limb.joints());
    for top in limbs.chain(anatomy.head).filter(|&top| is_matched(top) && anatomy.is_biped()) {
        is_settled[skeleton.branch(top)].fill(true);
    }
    for rider in &anatomy.riders {
        is_settled[skeleton.branch(rider.joint)].fill(true);
    }
    let has_mesh = labels.is_weighted.contains(&true);
    let matters = |joint: usize| {
        labels.is_bone(joint)
            && !labels.is_end_site(skeleton, joint)
            && (labels.moves_mesh[joint] || !has_mesh)
    };
    let lost = skeleton.branch_or_all(anatomy.hips).filter(|&joint| !is_settled[joint] && matters(joint));
    // In a humanoid, a lost arm or tail is named by its first joint.
    let is_top = |&joint: &usize| {
        !anatomy.is_biped()
            || rest.joint(joint).parent.is_none_or(|parent| is_settled[parent] || !matters(parent))
    };
    lost.filter(is_top).map(|joint| rest.joint(joint).name.clone()).filter(|name| !name.is_empty()).collect()
}

fn left_behind(rest: &Pose, anatomy: &Anatomy) -> Vec<String> {
    let skeleton = rest.skeleton();
    let mut moves = vec![!anatomy.is_biped(); rest.locals().len()];
    for top in anatomy.riders.iter().map(|rider| rider.joint).chain(anatomy.hips) {
        moves[skeleton.branch(top)].fill(true);
    }
    let stays = |part: &&Part| match &part.skin {
        Some(skin) => !skin.bones.iter().any(|bone| moves[bone.joint]),
        None => !moves[part.joint],
    };
    let names: BTreeSet<&String> =
        skeleton.drawn_parts().filter(stays).map(|part| &rest.joint(part.joint).name).collect();
    names.into_iter().filter(|name| !name.is_empty()).cloned().collect()
}

/// A joint that is paired with part of a limb is that part too, so a map of the limbs is enough to find the spine.
fn anatomies(source: &Take, target: &Pose, map: &[Pairing]) -> [Arc<Anatomy>; 2] {
    let plain = [Anatomy::moving(&source.rest, &source.poses), Anatomy::of(target)];
    let limbs = |which: usize, kind: usize| [&plain[which].legs, &plain[which].arms][kind];
    let role = |which: usize, joint: usize| {
        let part = |kind: usize| {
            limbs(which, kind).iter().find_map(|limb| limb.joints().iter().position(|&it| it == joint))
        };
        (0..2).find_map(|kind| Some((kind, part(kind)?)))
    };
    let mut lent = [Vec::new(), Vec::new()];
    for (from, to) in map.iter().filter_map(|&(from, to)| from.zip(to)) {
        match (role(0, from), role(1, to)) {
            (Some((kind, _)), Some((other, _))) if kind != other => {}
            (_, Some((kind, part))) if limbs(0, kind).len() < limbs(1, kind).len() => {
                lent[0].push((ROLES[kind][part], from))
            }
            (Some((kind, part)), _) => lent[1].push((ROLES[kind][part], to)),
            _ => {}
        }
    }
    [(&*source.rest, &source.poses[..], 0), (target, &[], 1)].map(|(rest, motion, which)| {
        match &lent[which][..] {
            [] => plain[which].clone(),
            roles => Arc::new(Anatomy::guided(rest, roles, motion)),
        }
    })
}

/// Gives each joint that has no driver yet the unused one of its name. Those that share a name are paired in order.
fn add_namesakes(drivers: &mut [Option<usize>], from: &Anatomy, to: &Anatomy, target: &Pose) {
    let mut is_used = vec![false; from.labels.names.len()];
    drivers.iter().flatten().for_each(|&driver| is_used[driver] = true);
    let mut namesakes = BTreeMap::<&str, Vec<usize>>::new();
    for (joint, name) in from.labels.names.iter().enumerate().rev().filter(|(_, name)| !name.is_empty()) {
        namesakes.entry(name).or_default().push(joint);
    }
    for joint in target.skeleton().branch_or_all(to.hips) {
        let namesake = namesakes.get_mut(to.labels.names[joint].as_str()).and_then(Vec::pop);
        let is_worn = to.is_biped() && to.labels.kinds[joint] == Kind::Prop;
        drivers[joint] = drivers[joint].or(namesake.filter(|&other| !is_used[other] && !is_worn));
    }
}

impl Matching {
    pub fn new(source: &Take, target: Arc<Pose>, map: &[Pairing]) -> Edited<Matching> {
        let [from, to] = anatomies(source, &target, map);
        let moves = |joint: usize| {
            let rest = source.rest.locals()[joint];
            source
                .poses
                .iter()
                .any(|pose| !pose.locals()[joint].turn.rotation.abs_diff_eq(rest.turn.rotation, 1e-4))
        };
        let mut drivers = vec![None; target.locals().len()];
        let partners = runs(&source.rest, &from, |joint| from.is_estimated || moves(joint))
            .into_iter()
            .zip(runs(&target, &to, |_| true));
        for (driving, driven) in partners.filter(|(driving, _)| !driving.is_empty()) {
            for (at, &joint) in driven.iter().enumerate() {
                drivers[joint] = Some(driving[((at + 1) * driving.len()).div_ceil(driven.len()) - 1]);
            }
        }
        add_namesakes(&mut drivers, &from, &to, &target);
        for &(driving, driven) in map {
            match driven {
                Some(driven) => drivers[driven] = driving,
                None => drivers.iter_mut().filter(|it| **it == driving).for_each(|driver| *driver = None),
            }
        }

        let (mut drives, mut is_driven) =
            (vec![false; from.labels.names.len()], drivers.iter().map(Option::is_some).collect::<Vec<_>>());
        drivers
            .iter()
            .chain(map.iter().map(|pair| &pair.0))
            .flatten()
            .for_each(|&joint| drives[joint] = true);
        map.iter().filter_map(|pair| pair.1).for_each(|joint| is_driven[joint] = true);
        doubts::check([(&source.rest, &from, &drives), (&target, &to, &is_driven)])?;
        if drivers.iter().all(Option::is_none) {
            return refuse(
                "no joint of the clip matches one of this skeleton",
                "pair them with `map: [(from: \"Hips\", to: \"pelvis\"), ...]`",
            );
        }

        let partner = |limbs: &[Limb], driven: &Limb| {
            Some((*limbs.iter().find(|limb| drivers[driven.upper] == Some(limb.upper))?, *driven))
        };
        let legs = to.legs.iter().filter_map(|leg| partner(&from.legs, leg));
        let limbs = legs.chain(to.arms.iter().filter_map(|arm| partner(&from.arms, arm))).collect();
        let unmatched = [
            unmatched(&source.rest, &from, |joint| drives[joint]),
            unmatched(&target, &to, |joint| is_driven[joint]),
        ];
        let left_behind = left_behind(&target, &to);
        Ok(Matching { target, from, to, drivers, limbs, unmatched, left_behind })
    }
}
