//! Joints that hang from the root but belong with the body: loose feet, the handles of a rig, and skin bones that
//! copied others by constraints which the file has lost.

use glam::DVec3;

use super::Anatomy;
use crate::engines::cheapest;
use crate::engines::rig::Pose;
use crate::engines::rig::editing::poses::placed;

/// How far from the nearest bone, in heights, a joint can be and still belong with it. Poles for knees stand well off.
const FURTHEST: f64 = 0.5;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Rider {
    pub joint: usize,
    pub host: usize,
    /// A loose foot keeps to its ankle's place, but turns as it likes.
    pub is_limb_end: bool,
}

/// Loose ends come first, since others may ride on them.
pub(super) fn find(anatomy: &Anatomy, rest: &Pose) -> Vec<Rider> {
    let (skeleton, labels) = (rest.skeleton(), &anatomy.labels);
    let limbs = || anatomy.legs.iter().chain(&anatomy.arms);
    let loose = limbs().filter(|limb| limb.is_loose(skeleton));
    let mut riders: Vec<Rider> =
        loose.map(|limb| Rider { joint: limb.end, host: limb.middle, is_limb_end: true }).collect();
    let Some(hips) = anatomy.hips.filter(|_| anatomy.is_biped()) else { return riders };

    let trunk: Vec<usize> =
        [hips].into_iter().chain(anatomy.spine.iter().chain(&anatomy.neck).copied()).collect();
    let mut bones: Vec<[usize; 2]> = trunk.windows(2).map(|pair| [pair[0], pair[1]]).collect();
    bones.extend(trunk.last().map(|&top| [top, skeleton.children(top).first().copied().unwrap_or(top)]));
    for &limb in limbs() {
        let tip = anatomy.tip(limb, rest).unwrap_or(limb.end);
        bones.extend([[limb.upper, limb.middle], [limb.middle, limb.end], [limb.end, tip]]);
    }
    // Other figures in the file, and its scenery, have roots of their own.
    let family = skeleton.branch(skeleton.ancestors(hips).take(2).last().unwrap_or(hips));
    // What leads to a limb or the head, or hangs from one, is moved already.
    let mut is_placed = vec![false; labels.kinds.len()];
    for top in limbs().flat_map(|limb| [limb.upper, limb.end]).chain(anatomy.head) {
        is_placed[skeleton.branch(top)].fill(true);
        skeleton.ancestors(top).for_each(|above| is_placed[above] = true);
    }
    let body = skeleton.branch(hips);
    for joint in family.filter(|&joint| !is_placed[joint]) {
        let is_skin = labels.is_weighted[joint]
            && !body.contains(&joint)
            && !skeleton.branch(joint).any(|below| labels.says(below, &["hips"]));
        if !is_skin && !labels.is_handle[joint] {
            continue;
        }
        let next = skeleton.children(joint).first().filter(|_| is_skin).unwrap_or(&joint);
        let middle = rest.position(joint).midpoint(rest.position(*next));
        let away = |bone: &[usize; 2]| {
            let [from, to] = bone.map(|joint| rest.position(joint));
            let along = (middle - from).dot(to - from) / from.distance_squared(to).max(f64::MIN_POSITIVE);
            // Where two bones meet, the one that starts there is nearer.
            middle.distance(from.lerp(to, along.clamp(0.0, 0.95)))
        };
        let host =
            cheapest(bones.iter().copied(), away).filter(|bone| away(bone) < FURTHEST * anatomy.height);
        riders.extend(host.map(|[host, _]| Rider { joint, host, is_limb_end: false }));
    }
    riders
}

/// `after`, with each rider where it was on its host in `before`.
pub(crate) fn following(riders: &[Rider], before: &Pose, after: &Pose) -> Pose {
    let (ends, others) = riders.split_at(riders.partition_point(|rider| rider.is_limb_end));
    let follow = |riders: &[Rider], after: &Pose| {
        let mut wanted = vec![None; if riders.is_empty() { 0 } else { after.locals().len() }];
        for &Rider { joint, host, is_limb_end } in riders {
            let turn = after.rotation(host) * before.rotation(host).conjugate();
            let place: DVec3 = after.position(host) + turn * (before.position(joint) - before.position(host));
            wanted[joint] = Some((
                place,
                if is_limb_end { after.rotation(joint) } else { turn * before.rotation(joint) },
            ));
        }
        placed(after, &wanted)
    };
    follow(others, &follow(ends, after))
}
