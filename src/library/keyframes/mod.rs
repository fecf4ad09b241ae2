//! Keyframe blocks and easing.

pub(crate) mod baked;
pub(crate) mod easing;
pub(crate) mod manual;
