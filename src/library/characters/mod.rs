//! Skeletons, poses, figures, models and clips.

pub(crate) mod clip_editing;
pub(crate) mod clip_fitting;
pub(crate) mod figures;
pub(crate) mod joints;
pub(crate) mod manual;
pub(crate) mod models;
pub(crate) mod poses;
pub(crate) mod skeletons;
pub(crate) mod skins;
pub(crate) mod values;
