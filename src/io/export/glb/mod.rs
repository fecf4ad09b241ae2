//! The animated scene as binary glTF.
//!
//! A script draws each frame afresh, while glTF has one tree of nodes that move. So a [`Snapshot`] names each thing
//! drawn by where in the script it came from, and a [`GlbBuilder`] follows those names through time. It also looks
//! between the frames, which is the only way to tell a jump from fast motion.

mod animation;
mod builder;
mod document;
mod forms;
mod looks;
mod materials;
mod snapshot;
mod track;
mod variants;
mod viewing;
mod write;

pub(crate) use builder::GlbBuilder;
pub(crate) use snapshot::Snapshot;
