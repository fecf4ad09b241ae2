//! Finds a skeleton's legs, arms and hips, from the words in its joints' names and from its shape.

use glam::{DMat3, DQuat, DVec3};

use crate::engines::cheapest;
use crate::engines::rig::{Pose, Skeleton};
use crate::geometry::Bounds;

/// Two long bones: hip, knee and ankle, or shoulder, elbow and wrist.
#[derive(Clone, Copy)]
pub(crate) struct Limb {
    pub upper: usize,
    pub middle: usize,
    pub end: usize,
}

/// What the parts of a limb are called by the common rigs.
struct Vocabulary {
    upper: &'static [&'static str],
    middle: &'static [&'static str],
    end: &'static [&'static str],
    whole: &'static [&'static str],
}

const LEG: Vocabulary = Vocabulary {
    upper: &["upleg", "upperleg", "thigh", "femur"],
    middle: &["knee", "shin", "calf", "lowerleg", "lowleg", "tibia"],
    end: &["foot", "ankle"],
    whole: &["leg"],
};
const ARM: Vocabulary = Vocabulary {
    upper: &["uparm", "upperarm", "shldr", "humerus"],
    middle: &["elbow", "forearm", "lowerarm", "lowarm", "radius"],
    end: &["hand", "wrist"],
    whole: &["arm"],
};

pub(crate) struct Anatomy {
    /// Each joint's name in small letters, without its rig's prefix or punctuation.
    pub names: Vec<String>,
    /// From left to right.
    pub legs: Vec<Limb>,
    pub arms: Vec<Limb>,
    /// The joint that all the limbs hang from.
    pub hips: Option<usize>,
    /// At rest, turns +x to the figure's left, +y to its top and +z to its front.
    pub axes: DQuat,
    pub height: f64,
}

fn without_prefix(name: &str) -> &str {
    name.rsplit([':', '|']).next().unwrap_or(name)
}

pub(super) fn plain_name(name: &str) -> String {
    let letters = without_prefix(name).to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    letters.replace("mixamorig", "").replace("armature", "")
}

/// 1 for `LeftArm`, `lShldr` or `foot.L`, -1 for their opposites, and otherwise 0.
fn side(name: &str) -> f64 {
    let name = without_prefix(name);
    let is = |word: &str, letter: &str| {
        let is_marked = |part: &str| {
            let Some((first, rest)) = part.split_at_checked(1) else { return false };
            first.eq_ignore_ascii_case(letter) && (rest.is_empty() || rest.starts_with(char::is_uppercase))
        };
        name.to_lowercase().contains(word)
            || name.split(|letter: char| !letter.is_alphabetic()).any(is_marked)
    };
    if is("left", "l") {
        1.0
    } else if is("right", "r") {
        -1.0
    } else {
        0.0
    }
}

pub(super) fn nearest_axis(direction: DVec3) -> DVec3 {
    let axes = [DVec3::Y, DVec3::Z, DVec3::X, DVec3::NEG_Y, DVec3::NEG_Z, DVec3::NEG_X];
    cheapest(axes, |axis| 0.0 - axis.dot(direction)).unwrap_or(DVec3::Y)
}

/// The lowest joint that all of these hang from, or are.
pub(crate) fn common_ancestor(skeleton: &Skeleton, joints: &[usize]) -> Option<usize> {
    let first = *joints.first()?;
    let mut above = std::iter::once(first).chain(skeleton.ancestors(first));
    above.find(|&joint| joints.iter().all(|other| skeleton.branch(joint).contains(other)))
}

impl Limb {
    /// From the upper joint to the middle one, and from that to the end.
    pub fn bones(self, pose: &Pose) -> [DVec3; 2] {
        let middle = pose.position(self.middle);
        [middle - pose.position(self.upper), pose.position(self.end) - middle]
    }

    pub fn length(self, pose: &Pose) -> f64 {
        self.bones(pose).map(DVec3::length).iter().sum()
    }

    /// The first joint beyond the end, such as the ball of the foot.
    pub fn tip(self, rest: &Pose) -> Option<usize> {
        let (end, least) = (rest.position(self.end), 0.02 * self.length(rest));
        rest.skeleton().branch(self.end).find(|&joint| rest.position(joint).distance(end) > least)
    }

    /// The joint and the two above it.
    pub fn ending_at(skeleton: &Skeleton, end: usize) -> Option<Limb> {
        let middle = skeleton.joints()[end].parent?;
        Some(Limb { upper: skeleton.joints()[middle].parent?, middle, end })
    }
}

fn limbs(rest: &Pose, names: &[String], words: &Vocabulary) -> Vec<Limb> {
    let skeleton = rest.skeleton();
    let says = |joint: usize, words: &[&str]| words.iter().any(|word| names[joint].contains(word));
    let topmost = |words: &[&str]| -> Vec<usize> {
        let is_first =
            |&joint: &usize| says(joint, words) && !skeleton.ancestors(joint).any(|above| says(above, words));
        (0..names.len()).filter(is_first).collect()
    };
    // Twist joints may lie between the ones that bend.
    let above = |joint: usize, words| {
        skeleton.ancestors(joint).filter(|&above| says(above, words)).last().or(rest.joint(joint).parent)
    };
    let from_end = |end| {
        let middle = above(end, words.middle)?;
        Some(Limb { upper: above(middle, words.upper)?, middle, end })
    };
    let longest_under = |top: usize| {
        let limbs = skeleton.branch(top).filter_map(|end| Limb::ending_at(skeleton, end));
        let inside = limbs.filter(|limb| limb.upper >= top);
        cheapest(inside, |limb| -limb.bones(rest).map(DVec3::length).iter().product::<f64>())
    };
    let from_middle = |middle| from_end(*skeleton.children(middle).last()?);
    let guesses: [Vec<Limb>; 3] = [
        topmost(words.end).into_iter().filter_map(from_end).collect(),
        topmost(words.middle).into_iter().filter_map(from_middle).collect(),
        topmost(words.whole).into_iter().filter_map(longest_under).collect(),
    ];
    // Controls that are named for feet hang from the root, and so share their upper joints.
    let real = |all: Vec<Limb>| -> Vec<Limb> {
        let ends_under =
            |limb: &Limb| all.iter().filter(|other| skeleton.branch(limb.upper).contains(&other.end)).count();
        all.iter().copied().filter(|limb| ends_under(limb) == 1 && limb.length(rest) > 0.0).collect()
    };
    guesses.into_iter().map(real).find(|limbs| !limbs.is_empty()).unwrap_or_default()
}

impl Anatomy {
    pub fn of(rest: &Pose) -> Anatomy {
        let names: Vec<&str> = rest.skeleton().joints().iter().map(|joint| joint.name.as_str()).collect();
        Anatomy::called(rest, &names)
    }

    /// As if the joints had these names.
    pub fn called(rest: &Pose, written: &[&str]) -> Anatomy {
        let names: Vec<String> = written.iter().map(|name| plain_name(name)).collect();
        let (mut legs, mut arms) = (limbs(rest, &names, &LEG), limbs(rest, &names, &ARM));
        let tops = legs.iter().chain(&arms).map(|limb| rest.joint(limb.upper).parent.unwrap_or(limb.upper));
        let hips = common_ancestor(rest.skeleton(), &tops.collect::<Vec<_>>()).filter(|_| !legs.is_empty());
        let up = nearest_axis(legs.iter().map(|leg| rest.position(leg.upper) - rest.position(leg.end)).sum());

        let centre = hips.map_or(DVec3::ZERO, |hips| rest.position(hips));
        let leftwards = |limb: &Limb| (rest.position(limb.middle) - centre) * side(written[limb.middle]);
        let across: DVec3 = legs.iter().chain(&arms).map(leftwards).sum();
        let unnamed = if up.x == 0.0 { DVec3::X } else { DVec3::Z };
        let left = across.reject_from_normalized(up).try_normalize().map_or(unnamed, nearest_axis);
        let leftness = |limb: &Limb| rest.position(limb.middle).dot(left);
        for limbs in [&mut legs, &mut arms] {
            limbs.sort_by(|a, b| leftness(b).total_cmp(&leftness(a)));
        }

        let size = Bounds::of(rest.skeleton().branch_or_all(hips).map(|joint| rest.position(joint))).size();
        let height = if hips.is_some() { size.dot(up).abs() } else { size.max_element() };
        let axes = DQuat::from_mat3(&DMat3::from_cols(left, up, left.cross(up)));
        Anatomy { names, legs, arms, hips, axes, height: if height > 0.0 { height } else { 1.0 } }
    }
}
