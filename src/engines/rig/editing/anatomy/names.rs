//! What a joint's name and its meshes say of it: which part of a body it is, on which side, and whether it is a bone at all.

use crate::engines::rig::Skeleton;

/// Words for the handles that an animator drags, which move no skin themselves.
const CONTROL: &[&str] = &[
    "ik",
    "fk",
    "ctrl",
    "ctl",
    "control",
    "pole",
    "target",
    "mch",
    "effector",
    "handle",
    "pivot",
    "footsteps",
];
/// Words for bones that only share out or collide for another's motion.
const HELPER: &[&str] = &["twist", "roll", "share", "helper", "tweak", "col", "heel"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Bone,
    Helper,
    Control,
    /// A file's node that only holds a mesh.
    Prop,
}

/// One entry for each joint.
#[derive(Clone, Debug)]
pub(crate) struct Labels {
    /// In small letters, without the rig's prefix or punctuation.
    pub names: Vec<String>,
    /// 1 for the left, -1 for the right, and otherwise 0.
    pub sides: Vec<f64>,
    pub kinds: Vec<Kind>,
    /// It is named as a control, even if some skin follows it.
    pub is_handle: Vec<bool>,
    /// Some of a skin follows it.
    pub is_weighted: Vec<bool>,
    /// Some mesh follows it, or a joint below it.
    pub moves_mesh: Vec<bool>,
}

fn without_prefix(name: &str) -> &str {
    name.rsplit([':', '|']).next().unwrap_or(name)
}

pub(crate) fn plain_name(name: &str) -> String {
    let letters = without_prefix(name).to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "");
    letters.replace("mixamorig", "").replace("armature", "")
}

/// In small letters. `kneeIK.l` has three, and `LHipJoint` has three.
fn words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for run in without_prefix(name).split(|letter: char| !letter.is_alphabetic()) {
        let letters: Vec<char> = run.chars().collect();
        for (at, letter) in letters.iter().enumerate() {
            let ends_capitals = letters.get(at + 1).is_some_and(|next| next.is_lowercase());
            if at == 0 || letter.is_uppercase() && (letters[at - 1].is_lowercase() || ends_capitals) {
                words.push(String::new());
            }
            words.last_mut().into_iter().for_each(|word| word.extend(letter.to_lowercase()));
        }
    }
    words
}

fn side(words: &[String]) -> f64 {
    let is = |whole: &str| words.iter().any(|word| word.starts_with(whole) || *word == whole[..1]);
    f64::from(is("left")) - f64::from(is("right"))
}

impl Labels {
    /// As if the joints had the names in `written`.
    pub fn of(skeleton: &Skeleton, written: &[&str]) -> Labels {
        let joints = skeleton.joints();
        let [mut is_weighted, mut has_solid, mut has_skin] = [(); 3].map(|()| vec![false; joints.len()]);
        for part in skeleton.parts.iter() {
            let Some(skin) = &part.skin else {
                has_solid[part.joint] = true;
                continue;
            };
            has_skin[part.joint] = true;
            for influence in (0..part.mesh.positions.len()).flat_map(|vertex| skin.influences(vertex)) {
                is_weighted[skin.bones[influence.bone as usize].joint] = true;
            }
        }
        let mut moves_mesh: Vec<bool> = is_weighted.iter().zip(&has_solid).map(|(a, b)| *a || *b).collect();
        for (joint, parent) in
            (0..joints.len()).rev().filter_map(|joint| Some((joint, joints[joint].parent?)))
        {
            moves_mesh[parent] |= moves_mesh[joint];
        }

        let words: Vec<Vec<String>> = written.iter().map(|name| words(name)).collect();
        let says =
            |joint: usize, list: &[&str]| words[joint].iter().any(|word| list.contains(&word.as_str()));
        let kind = |joint: usize| {
            // A mesh that hangs from another is a jointed figure's own hand or foot.
            let is_held = has_solid[joint] && joints[joint].parent.is_none_or(|parent| !has_solid[parent]);
            let is_leaf = skeleton.children(joint).is_empty();
            if skeleton.is_loaded && is_leaf && !is_weighted[joint] && (has_skin[joint] || is_held) {
                Kind::Prop
            } else if says(joint, CONTROL) && !is_weighted[joint] && !has_solid[joint] {
                Kind::Control
            } else if says(joint, HELPER) {
                Kind::Helper
            } else {
                Kind::Bone
            }
        };
        Labels {
            names: written.iter().map(|name| plain_name(name)).collect(),
            sides: words.iter().map(|words| side(words)).collect(),
            kinds: (0..joints.len()).map(kind).collect(),
            is_handle: (0..joints.len())
                .map(|joint| says(joint, CONTROL) && !has_solid[joint] && !has_skin[joint])
                .collect(),
            is_weighted,
            moves_mesh,
        }
    }

    pub fn is_bone(&self, joint: usize) -> bool {
        self.kinds[joint] == Kind::Bone
    }

    /// Whether it is a bone with one of these in its name.
    pub fn says(&self, joint: usize, words: &[&str]) -> bool {
        self.is_bone(joint) && words.iter().any(|word| self.names[joint].contains(word))
    }

    /// Those in the branch of `top` that say one of the words, and hang from none that does.
    pub fn topmost(&self, skeleton: &Skeleton, top: Option<usize>, words: &[&str]) -> Vec<usize> {
        let (mut left, mut found) = (skeleton.branch_or_all(top), Vec::new());
        while let Some(joint) = left.find(|&joint| self.says(joint, words)) {
            found.push(joint);
            left.start = skeleton.branch(joint).end;
        }
        found
    }

    /// Whether it only marks where a bone ends.
    pub fn is_end_site(&self, skeleton: &Skeleton, joint: usize) -> bool {
        ["end", "nub", "site", "null"].iter().any(|word| self.names[joint].ends_with(word))
            && !self.names[joint].ends_with("bend")
            && skeleton.branch(joint).all(|joint| skeleton.children(joint).len() <= 1)
    }
}
