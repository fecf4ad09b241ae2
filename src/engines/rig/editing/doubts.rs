//! Refusing to retarget what would come out wrong: a figure whose legs cannot be told, or one that is reflected.

use super::anatomy::{Anatomy, Limb};
use super::{Edited, refuse};
use crate::engines::rig::Pose;

/// As many joints as a message lists.
const MOST_LISTED: usize = 10;

/// A figure at rest, with which of its joints are paired or left out on purpose.
type Side<'a> = (&'a Pose, &'a Anatomy, &'a [bool]);

/// The limbs that it may have: its legs if they are too many, or else the long branches that are not accounted for.
fn candidates((rest, anatomy, is_settled): Side) -> Vec<Limb> {
    let mut limbs = if anatomy.legs.len() > 2 { anatomy.legs.clone() } else { anatomy.possible_limbs(rest) };
    limbs.retain(|limb| !is_settled[limb.upper] && !anatomy.arms.contains(limb));
    limbs
}

/// Where nothing is known of a figure, the topmost of its joints that are named for a side.
fn sided((rest, anatomy, is_settled): Side) -> Vec<usize> {
    let has_side = |joint: usize| anatomy.labels.sides[joint] != 0.0 && anatomy.labels.is_bone(joint);
    let is_top = |&joint: &usize| has_side(joint) && !rest.joint(joint).parent.is_some_and(has_side);
    let is_lost = |&joint: &usize| !is_settled[rest.skeleton().branch(joint)].contains(&true);
    let count = if anatomy.legs.is_empty() && anatomy.arms.is_empty() { is_settled.len() } else { 0 };
    (0..count).filter(is_top).filter(is_lost).collect()
}

/// A reflection along some axes but not all is no turn of the joint, so the limbs below it would bend the other way.
fn check_scales((rest, anatomy, _): Side, whose: &str) -> Edited<()> {
    let ends = anatomy.legs.iter().chain(&anatomy.arms).map(|limb| limb.end);
    let is_reflected =
        |&joint: &usize| !matches!(rest.locals()[joint].scale.is_negative_bitmask(), 0 | 0b111);
    match ends.flat_map(|end| rest.skeleton().ancestors(end)).find(is_reflected) {
        Some(joint) => refuse(
            format!(
                "{whose} joint `{}` is reflected by a negative scale, above a limb",
                rest.joint(joint).name
            ),
            "apply that scale in the program that made the file, and export it again",
        ),
        None => Ok(()),
    }
}

/// The clip's figure and then the skeleton's.
pub(super) fn check(sides: [Side; 2]) -> Edited<()> {
    for (unclear, whose) in ["the clip's", "this skeleton's"].into_iter().enumerate() {
        check_scales(sides[unclear], whose)?;
        let ((rest, anatomy, is_settled), (own, ..)) = (sides[1 - unclear], sides[unclear]);
        if !anatomy.is_biped()
            || anatomy.legs.iter().any(|leg| is_settled[leg.upper] || is_settled[leg.middle])
        {
            continue;
        }
        let limbs = candidates(sides[unclear]);
        let tops = if limbs.is_empty() {
            sided(sides[unclear])
        } else {
            limbs.iter().map(|limb| limb.upper).collect()
        };
        let [first, _, ..] = tops[..] else { continue };
        let mut listed: Vec<String> =
            tops.iter().take(MOST_LISTED).map(|&top| format!("`{}`", own.joint(top).name)).collect();
        listed.extend((tops.len() > MOST_LISTED).then(|| format!("{} more", tops.len() - MOST_LISTED)));

        let guess = limbs.first().map_or(vec![first], |limb| limb.joints().to_vec());
        let pair = |(known, guess): (usize, usize)| {
            let mut names = [&own.joint(guess).name, &rest.joint(known).name];
            names.rotate_left(unclear);
            format!("(from: {:?}, to: {:?})", names[0], names[1])
        };
        let pairs: Vec<String> = anatomy.legs[0].joints().into_iter().zip(guess).map(pair).collect();
        return refuse(
            format!(
                "cannot tell which are {whose} two legs; the limbs in doubt start at {}",
                listed.join(", ")
            ),
            format!(
                "pair the hip, knee and ankle of each leg, as in `map: [{}, ...]`, and likewise the arms; the rest follows",
                pairs.join(", ")
            ),
        );
    }
    Ok(())
}
