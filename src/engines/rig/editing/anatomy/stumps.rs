//! Limbs that lack joints. Exports drop the tip of a last bone, and blocky figures have no knees or elbows. The mesh
//! shows how far such a limb reaches.

use glam::DVec3;

use super::limbs::{self, ARM, LEG, Vocabulary};
use super::{Kind, Labels};
use crate::engines::rig::editing::soles;
use crate::engines::rig::{Freedom, Joint, Limits, Pose, Socket};

/// A limb of one or two bones, and where its mesh ends in the space of the last.
struct Stump {
    last: usize,
    is_one_bone: bool,
    tip: DVec3,
}

fn stump(rest: &Pose, labels: &Labels, top: usize) -> Option<Stump> {
    let skeleton = rest.skeleton();
    let below = |joint: usize| skeleton.children(joint).iter().copied().find(|&child| labels.is_bone(child));
    let bones: Vec<usize> = std::iter::successors(Some(top), |&joint| below(joint)).take(3).collect();
    let (&last, moved) = (bones.last().filter(|_| bones.len() < 3)?, skeleton.branch(bones[bones.len() - 1]));
    let points: Vec<DVec3> = soles::points(rest, |joint| moved.contains(&joint))
        .map(|point| point - rest.position(last))
        .collect();
    let along = points.iter().sum::<DVec3>().try_normalize()?;
    let [near, far] = [f64::min, f64::max]
        .map(|pick| points.iter().map(|point| point.dot(along)).reduce(pick).unwrap_or(0.0));
    let tip = rest.placed()[last].transform.inverse().transform_vector3(along * far);
    // A mesh that is far from its node's origin is no limb that swings there.
    (near < 0.5 * far && tip.is_finite()).then_some(Stump { last, is_one_bone: bones.len() == 1, tip })
}

/// A left and a right one, or none.
fn pair(rest: &Pose, labels: &Labels, words: &Vocabulary, is_leg: bool) -> Vec<Stump> {
    let (skeleton, mut tops) = (rest.skeleton(), Vec::new());
    for side in [1.0, -1.0] {
        let is_named = |&joint: &usize| {
            let says = words.upper.iter().chain(words.whole).any(|word| labels.names[joint].contains(word));
            says && labels.sides[joint] == side
                && labels.kinds[joint] != Kind::Control
                && labels.moves_mesh[joint]
        };
        let Some(top) = (0..labels.names.len()).find(is_named) else { return Vec::new() };
        // A lone "leg" below a joint of its own side is a shin.
        let thigh = rest
            .joint(top)
            .parent
            .filter(|&above| is_leg && labels.sides[above] == side && skeleton.children(top).is_empty());
        tops.push(thigh.unwrap_or(top));
    }
    tops.into_iter().map(|top| stump(rest, labels, top)).collect::<Option<_>>().unwrap_or_default()
}

/// What its limbs lack, as runs of joints that each hang from the one before. The first of a run has its parent.
pub(crate) fn missing_joints(rest: &Pose) -> Vec<Vec<Joint>> {
    let written: Vec<&str> = rest.skeleton().joints().iter().map(|joint| joint.name.as_str()).collect();
    let labels = Labels::of(rest.skeleton(), &written);
    let [(has_legs, legs), (has_arms, arms)] = [(LEG, true), (ARM, false)].map(|(words, is_leg)| {
        let is_whole = limbs::named(rest, &labels, &words).len() > 1;
        (is_whole, if is_whole { Vec::new() } else { pair(rest, &labels, &words, is_leg) })
    });
    // Furniture has legs of one piece too.
    let is_figure =
        has_legs || legs.first().is_some_and(|leg| !leg.is_one_bone || has_arms || !arms.is_empty());
    let run = |Stump { last, is_one_bone, tip }: Stump| {
        let joint =
            |ending: &str, offset| Joint::free(format!("{}_{ending}", written[last]), Some(last), offset);
        if !is_one_bone {
            return vec![joint("end", tip)];
        }
        let (middle, limits) = (joint("middle", tip / 2.0), Limits { low: 0.0, high: 0.0 });
        let socket = Socket { freedom: Freedom::Hinge { axis: DVec3::X, limits }, ..middle.socket };
        vec![Joint { socket, ..middle }, joint("end", tip / 2.0)]
    };
    legs.into_iter().chain(arms).filter(|_| is_figure).map(run).collect()
}
