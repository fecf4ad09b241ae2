//! Anim: a small language for animation, in which a script is a function of time.
//!
#![doc = include_str!("../docs/library.md")]
// Much is reached only from `app`.
#![cfg_attr(target_family = "wasm", allow(dead_code, unused_imports))]

mod api;
#[cfg(not(target_family = "wasm"))]
mod app;
mod base;
mod compiler;
mod engines;
mod exec;
#[cfg(all(test, not(fuzzing)))]
mod fuzzing;
#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
mod geometry;
mod ide;
mod io;
mod ir;
#[cfg(test)]
mod layers;
mod library;
mod render;
mod runtime;
mod scene;
mod typeset;
mod vector;

pub use api::Value;
#[cfg(not(target_family = "wasm"))]
#[doc(hidden)]
pub use app::main;
#[doc(hidden)]
pub use base::limits::memory::Meter;
pub use runtime::script::{Error, Script};
pub use scene::Picture;
