//! Anim: a small language for animation, in which a script is a function of time.
//!
#![doc = include_str!("../docs/library.md")]

mod app;
mod builtins;
mod check;
mod diagnostic;
mod export;
mod formats;
#[cfg(all(test, not(fuzzing)))]
mod fuzzing;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod intrinsics;
mod ir;
#[cfg(test)]
mod layers;
mod limits;
mod locking;
mod lower;
mod motion;
mod physics;
mod random;
mod render;
mod rig;
mod scene;
mod script;
mod sim;
mod source;
mod syntax;
mod text_file;
mod timeline;
mod value;
mod vm;
mod world;

#[doc(hidden)]
pub use app::main;
#[doc(hidden)]
pub use limits::memory::Meter;
pub use scene::Picture;
pub use script::{Error, Script};
pub use world::Value;
