//! Refusing to retarget when one figure walks on two legs and the other's cannot be told.

use super::anatomy::{Anatomy, Limb};
use super::{Edited, refuse};
use crate::engines::rig::Pose;

/// As many limbs as a message lists.
const MOST_LISTED: usize = 8;

/// A figure at rest, with which of its joints are paired or left out on purpose.
type Side<'a> = (&'a Pose, &'a Anatomy, &'a [bool]);

/// The limbs that it may have: its legs if they are too many, or else the long branches that are not accounted for.
fn candidates((rest, anatomy, is_settled): Side) -> Vec<Limb> {
    let mut limbs = if anatomy.legs.len() > 2 { anatomy.legs.clone() } else { anatomy.possible_limbs(rest) };
    limbs.retain(|limb| !is_settled[limb.upper] && !anatomy.arms.contains(limb));
    limbs
}

/// The clip's figure and then the skeleton's.
pub(super) fn check(sides: [Side; 2]) -> Edited<()> {
    for (unclear, whose) in ["the clip's", "this skeleton's"].into_iter().enumerate() {
        let ((rest, anatomy, is_settled), (own, ..)) = (sides[1 - unclear], sides[unclear]);
        if !anatomy.is_biped()
            || anatomy.legs.iter().any(|leg| is_settled[leg.upper] || is_settled[leg.middle])
        {
            continue;
        }
        let candidates = candidates(sides[unclear]);
        let Some(first) = candidates.first() else { continue };
        let names = |pose: &Pose, limb: &Limb| limb.joints().map(|joint| pose.joint(joint).name.clone());
        let mut listed: Vec<String> =
            candidates.iter().take(MOST_LISTED).map(|limb| names(own, limb).join(" > ")).collect();
        listed.extend(
            (candidates.len() > MOST_LISTED).then(|| format!("{} more", candidates.len() - MOST_LISTED)),
        );
        let mut ends = [names(rest, &anatomy.legs[0]), names(own, first)];
        ends.rotate_left(1 - unclear);
        let pairs: Vec<String> =
            ends[0].iter().zip(&ends[1]).map(|(from, to)| format!("(from: {from:?}, to: {to:?})")).collect();
        return refuse(
            format!(
                "cannot tell which two of {whose} limbs are its legs; in doubt are {}",
                listed.join("; ")
            ),
            format!(
                "pair the hip, knee and ankle of each leg, as in `map: [{}, ...]`, and likewise the arms; the rest follows",
                pairs.join(", ")
            ),
        );
    }
    Ok(())
}
