//! Skeletons, poses, inverse kinematics, clips and skinning. Knows nothing of the language.

pub(crate) mod bind;
mod clip;
pub(crate) mod editing;
mod figure;
mod fittings;
mod freedom;
pub(crate) mod ik;
mod label;
mod linear;
mod model;
mod part;
mod pose;
mod skeleton;
mod skin;

pub(crate) use clip::{Clip, Interpolation, Keys, Property};
pub(crate) use figure::{DrawnFigures, Figure, bones};
pub(crate) use fittings::{Fittings, Light, LightKind, Marks, Setting, Shining, Sketch, Viewpoint};
pub(crate) use freedom::{Freedom, Limits, Socket, Turn, roll_about, wrapped};
pub(crate) use label::Label;
pub(crate) use model::Model;
pub(crate) use part::{Displacement, Part, Stage, Target};
pub(crate) use pose::Pose;
pub(crate) use skeleton::{Joint, Morph, Skeleton, make_unique};
pub(crate) use skin::{Bone, Influence, Skin, Skinning};
