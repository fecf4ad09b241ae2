//! Finds legs and arms: by the words in their names, or else as two long branches that are alike.

use glam::DVec3;

use super::chain;
use super::names::{Kind, Labels};
use crate::engines::cheapest;
use crate::engines::rig::{Freedom, Pose, Skeleton};

/// Two long bones: hip, knee and ankle, or shoulder, elbow and wrist. The end may be loose: hung from the root, as
/// for an animator to drag, and not from the middle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Limb {
    pub upper: usize,
    pub middle: usize,
    pub end: usize,
}

/// What the parts of a limb are called by the common rigs.
pub(super) struct Vocabulary {
    pub upper: &'static [&'static str],
    middle: &'static [&'static str],
    end: &'static [&'static str],
    pub whole: &'static [&'static str],
}

pub(super) const LEG: Vocabulary = Vocabulary {
    upper: &["upleg", "upperleg", "legupper", "thigh", "femur"],
    middle: &["knee", "shin", "calf", "lowerleg", "lowleg", "leglower", "tibia"],
    end: &["foot", "ankle"],
    whole: &["leg"],
};
pub(super) const ARM: Vocabulary = Vocabulary {
    upper: &["uparm", "upperarm", "armupper", "shldr", "humerus"],
    middle: &["elbow", "forearm", "lowerarm", "lowarm", "armlower", "radius"],
    end: &["hand", "wrist", "palm"],
    whole: &["arm"],
};

const TOES: &[&str] = &["toe", "ball"];

/// Guesses are compared in pairs, so more than this many are not looked at.
const MOST_LIMBS: usize = 1000;
/// The least share of the longest way through a skeleton that a limb without a name takes up.
const SHORTEST_LIMB: f64 = 0.25;
/// How much the lengths of a left and a right limb may differ.
const UNEVEN: f64 = 0.12;

impl Limb {
    /// From the upper joint to the middle one, and from that to the end.
    pub fn bones(self, pose: &Pose) -> [DVec3; 2] {
        let middle = pose.position(self.middle);
        [middle - pose.position(self.upper), pose.position(self.end) - middle]
    }

    pub fn length(self, pose: &Pose) -> f64 {
        self.bones(pose).map(DVec3::length).iter().sum()
    }

    pub fn joints(self) -> [usize; 3] {
        [self.upper, self.middle, self.end]
    }

    pub fn is_loose(self, skeleton: &Skeleton) -> bool {
        !skeleton.branch(self.middle).contains(&self.end)
    }

    /// Whether its middle cannot bend.
    pub fn is_stiff(self, skeleton: &Skeleton) -> bool {
        let freedom = skeleton.joints()[self.middle].socket.freedom;
        matches!(freedom, Freedom::Hinge { limits, .. } if limits.low == limits.high)
    }

    /// The joint and the two above it.
    pub fn ending_at(skeleton: &Skeleton, end: usize) -> Option<Limb> {
        let middle = skeleton.joints()[end].parent?;
        Some(Limb { upper: skeleton.joints()[middle].parent?, middle, end })
    }

    /// The joints that the end leads to: a foot's toes, or else the first bone beyond it.
    pub(super) fn tips(self, rest: &Pose, labels: &Labels) -> Vec<usize> {
        let (end, least) = (rest.position(self.end), 0.02 * self.length(rest));
        let is_beyond = |&joint: &usize| labels.is_bone(joint) && rest.position(joint).distance(end) > least;
        let mut toes = labels.topmost(rest.skeleton(), Some(self.end), TOES);
        toes.retain(is_beyond);
        if toes.is_empty() {
            toes.extend(rest.skeleton().branch(self.end).find(is_beyond));
        }
        toes
    }
}

/// The two bones in a row below `top` that are longest together.
fn longest_under(rest: &Pose, labels: &Labels, top: usize) -> Option<Limb> {
    let skeleton = rest.skeleton();
    let limbs = skeleton.branch(top).filter_map(|end| Limb::ending_at(skeleton, end));
    let inside = limbs.filter(|limb| limb.upper >= top && labels.is_bone(limb.end));
    cheapest(inside, |limb| -limb.bones(rest).map(DVec3::length).iter().product::<f64>())
}

/// Drops the guesses that lead through the trunk, or that move no mesh where others do.
fn plausible(mut guesses: Vec<Limb>, rest: &Pose, labels: &Labels) -> Vec<Limb> {
    let skeleton = rest.skeleton();
    guesses.retain(|limb| limb.length(rest) > 0.0 && labels.kinds[limb.middle] != Kind::Control);
    if guesses.iter().any(|limb| labels.moves_mesh[limb.middle]) {
        guesses.retain(|limb| labels.moves_mesh[limb.middle]);
    }
    // Of several ends on one limb, as a foot and a marker beside it, the first with the most on it is the real one.
    let rank =
        |limb: &Limb| (labels.moves_mesh[limb.end], skeleton.branch(limb.end).len(), usize::MAX - limb.end);
    let is_real = |limb: &&Limb| {
        let branch = skeleton.branch(limb.upper);
        guesses.iter().filter(|other| other != limb && branch.contains(&other.upper)).all(|other| {
            let are_two = labels.sides[other.end] * labels.sides[limb.end] < 0.0
                || labels.names[other.end] == labels.names[limb.end];
            other.middle == limb.middle && !are_two && rank(limb) > rank(other)
        })
    };
    guesses.iter().filter(is_real).copied().collect()
}

pub(super) fn named(rest: &Pose, labels: &Labels, words: &Vocabulary) -> Vec<Limb> {
    let skeleton = rest.skeleton();
    // Twist joints may lie between the ones that bend.
    let above = |joint: usize, words| {
        let by_name = skeleton.ancestors(joint).filter(|&above| labels.says(above, words)).last();
        by_name.or_else(|| skeleton.ancestors(joint).find(|&above| labels.kinds[above] != Kind::Helper))
    };
    let tops = |words| {
        Some(labels.topmost(skeleton, None, words))
            .filter(|tops| tops.len() <= MOST_LIMBS)
            .unwrap_or_default()
    };
    let ends = tops(words.end);
    let from_end = |&end: &usize| {
        let middle = above(end, words.middle)?;
        // A "foot" may only hold markers, beside the bones that lead to the toes.
        let toe = |top: usize| labels.topmost(skeleton, Some(top), TOES).first().copied();
        let is_bare = !labels.is_weighted[end] && labels.moves_mesh[middle] && toe(end).is_none();
        let to_toe =
            is_bare.then(|| toe(middle)).flatten().map_or(Vec::new(), |toe| chain(skeleton, middle, toe));
        let end = to_toe.into_iter().find(|&joint| labels.is_bone(joint)).unwrap_or(end);
        Some(Limb { upper: above(middle, words.upper)?, middle, end })
    };
    let loose_end = |upper: usize, middle: usize| {
        let away = |&end: &usize| rest.position(end).distance(rest.position(middle));
        let fits = |end: &usize| {
            labels.sides[*end] * labels.sides[middle] >= 0.0
                && !skeleton.branch(*end).contains(&upper)
                && away(end) < 2.5 * away(&upper)
        };
        cheapest(ends.iter().copied().filter(fits), away)
    };
    let from_middle = |middle: usize| {
        let upper = above(middle, words.upper)?;
        let below = skeleton.children(middle).iter().copied().filter(|&child| labels.is_bone(child));
        let furthest = cheapest(below, |&child| -rest.position(child).distance(rest.position(middle)));
        Some(Limb { upper, middle, end: loose_end(upper, middle).or(furthest)? })
    };
    let from_top = |top: usize| {
        let whole = longest_under(rest, labels, top);
        let (upper, middle) = match whole {
            Some(limb) => (limb.upper, limb.middle),
            None => (top, skeleton.children(top).iter().copied().find(|&child| labels.is_bone(child))?),
        };
        // A "leg" of one bone, below a joint of its own side, is a shin.
        let is_one_sided = |limb: &Limb| labels.sides[limb.upper] * labels.sides[top] > 0.0;
        let as_shin = Limb::ending_at(skeleton, middle).filter(is_one_sided);
        loose_end(upper, middle).map(|end| Limb { upper, middle, end }).or(whole).or(as_shin)
    };
    let guesses: [Vec<Limb>; 3] = [
        ends.iter().filter_map(from_end).collect(),
        tops(words.middle).into_iter().filter_map(from_middle).collect(),
        tops(words.whole).into_iter().filter_map(from_top).collect(),
    ];
    let guesses = guesses.map(|guesses| plausible(guesses, rest, labels));
    let first_with = |fewest: usize| guesses.iter().find(|limbs| limbs.len() >= fewest);
    first_with(2).or(first_with(1)).cloned().unwrap_or_default()
}

/// The pairs of long branches that leave one joint and are alike, parents' first. Only lengths count, so any pose will do.
pub(super) fn pairs(rest: &Pose, labels: &Labels) -> Vec<[Limb; 2]> {
    let (skeleton, has_mesh) = (rest.skeleton(), labels.is_weighted.contains(&true));
    let counts = |joint: usize| {
        matches!(labels.kinds[joint], Kind::Bone | Kind::Helper) && (labels.moves_mesh[joint] || !has_mesh)
    };
    let branches = |joint: usize| skeleton.children(joint).iter().copied().filter(|&child| counts(child));
    let (mut reaches, mut longest) = (vec![0.0; labels.kinds.len()], 0.0_f64);
    for joint in (0..reaches.len()).rev() {
        for child in branches(joint) {
            let reach = reaches[child] + rest.position(child).distance(rest.position(joint));
            // The way to the only branch may lead from the floor, and is no part of the body.
            if reaches[joint] > 0.0 {
                longest = longest.max(reaches[joint] + reach);
            }
            reaches[joint] = f64::max(reaches[joint], reach);
        }
    }
    let mut pairs = Vec::new();
    for joint in 0..reaches.len() {
        let long: Vec<usize> =
            branches(joint).filter(|&top| reaches[top] > SHORTEST_LIMB * longest).collect();
        if !(2..=MOST_LIMBS).contains(&long.len()) {
            continue;
        }
        let is_plain = |&top: &usize| {
            let is_long = |&child: &usize| reaches[child] > SHORTEST_LIMB * longest;
            skeleton.branch(top).all(|joint| branches(joint).filter(is_long).count() < 2)
        };
        let limbs = long.into_iter().filter(is_plain).filter_map(|top| longest_under(rest, labels, top));
        let limbs: Vec<Limb> = limbs.collect();
        let alike = |limb: &Limb| -> Vec<Limb> {
            let is_alike = |other: &&Limb| {
                let bones = limb.bones(rest).into_iter().zip(other.bones(rest));
                bones.map(|(a, b)| (a.length() - b.length()).abs()).sum::<f64>() < UNEVEN * limb.length(rest)
            };
            limbs.iter().filter(is_alike).copied().collect()
        };
        for limb in &limbs {
            if let [first, second] = alike(limb)[..]
                && first == *limb
            {
                pairs.push([first, second]);
            }
        }
    }
    pairs
}
