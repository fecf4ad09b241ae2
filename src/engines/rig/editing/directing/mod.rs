//! Directing a figure as it plays: which clip, over what ground, and looking where.

mod aiming;
mod footing;
mod footsteps;
mod moves;
mod performance;
mod repertoire;
mod terrain;

pub(crate) use aiming::Aim;
pub(crate) use moves::Ending;
pub(crate) use performance::{Performance, Steering};
pub(crate) use repertoire::Repertoire;
pub(crate) use terrain::{Glimpse, Stretch, WINDOW};

use glam::DVec3;

use super::{Anatomy, Limb};
use crate::engines::rig::Pose;

/// An arm is a foreleg if its end is no higher above the feet than this share of a leg's length.
const FOREFOOT: f64 = 0.25;

/// The limbs that a figure stands on at rest, from left to right and then the forelegs.
pub(crate) fn standing_limbs(anatomy: &Anatomy, rest: &Pose) -> Vec<Limb> {
    let height = |limb: &Limb| rest.position(limb.end).dot(anatomy.axes * DVec3::Y);
    let is_down =
        |arm: &&Limb| anatomy.legs.iter().any(|leg| height(arm) < height(leg) + FOREFOOT * leg.length(rest));
    anatomy.legs.iter().chain(anatomy.arms.iter().filter(is_down)).copied().collect()
}
