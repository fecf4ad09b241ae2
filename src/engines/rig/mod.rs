//! Skeletons, poses, inverse kinematics, clips and skinning. Knows nothing of the language.

pub(crate) mod bind;
mod clip;
pub(crate) mod editing;
mod figure;
mod freedom;
pub(crate) mod ik;
mod part;
mod pose;
mod skeleton;
mod skin;

use std::sync::Arc;

use glam::DVec3;

pub(crate) use clip::{Clip, Interpolation, Keys, Property};
pub(crate) use figure::{DrawnFigures, Figure, bones};
pub(crate) use freedom::{Freedom, Limits, Socket, Turn, roll_about, wrapped};
pub(crate) use part::{Displacement, Part, Stage, Target};
pub(crate) use pose::Pose;
pub(crate) use skeleton::{Joint, Morph, Skeleton, make_unique};
pub(crate) use skin::{Bone, Influence, Skin, Skinning};

/// What a file of joints, meshes or motion holds.
#[derive(Debug)]
pub(crate) struct Model {
    pub rest: Arc<Pose>,
    pub clips: Vec<Arc<Clip>>,
    /// The metres in one unit, if the file says.
    pub unit: Option<f64>,
    /// The axis that points up, if the file says.
    pub up: Option<DVec3>,
}
