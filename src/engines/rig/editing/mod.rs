//! Editing recorded motion. An edit samples a clip into a [`Take`], changes its poses, and makes a new clip.

mod anatomy;
mod belt;
mod blend_space;
mod centres;
mod contacts;
pub(crate) mod directing;
mod doubts;
mod fit;
mod floor;
mod graph;
mod ground;
mod humanoid;
mod landmarks;
mod layers;
mod leg;
mod markers;
mod matching;
mod mirror;
mod planting;
mod poses;
mod retarget;
mod route;
mod series;
mod soles;
mod splice;
mod take;
mod upright;

pub(crate) use anatomy::{Anatomy, Limb, common_ancestor, missing_joints};
pub(crate) use blend_space::BlendSpace;
pub(crate) use graph::Graph;
pub(crate) use markers::{Markers, Trajectory};
pub(crate) use matching::{Matching, Pairing};
pub(crate) use take::Take;

/// Why an edit cannot be made, and what to do about it.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub message: String,
    pub hint: String,
}

pub(crate) type Edited<T> = Result<T, Refusal>;

fn refuse<T>(message: impl Into<String>, hint: impl Into<String>) -> Edited<T> {
    Err(Refusal { message: message.into(), hint: hint.into() })
}
