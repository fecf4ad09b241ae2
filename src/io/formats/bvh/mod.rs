//! Biovision's motion-capture format: a hierarchy of joints, then a row of numbers for each frame.

mod read;
mod write;

pub(super) use read::read;
pub(crate) use write::write;

/// An End Site has no name in the file, so it takes its parent's with this ending.
pub(super) const END_SUFFIX: &str = "_end";
