//! Runs a compiled script. Knows nothing of files, windows or clocks: what it cannot work out from the script
//! alone (simulated state, input, pixels) it asks its [`Host`] for.
//!
//! Nothing is evaluated until it is read. A top-level value is then kept in the [`moments::Moment`] of its
//! frame, or in the [`Run`] if it is constant, so items run in dependency order without a schedule, and
//! `at` is only a change of moment.

mod actors;
mod assemble;
mod budget;
mod code;
mod columns;
mod compiled;
mod context;
mod control;
mod crowd;
pub(crate) mod derivatives;
mod fault;
mod fonts;
mod growing;
mod interpret;
mod items;
mod machine;
mod moments;
pub(crate) mod native;
mod origins;
mod placement;
mod program;
mod run;
pub(crate) mod state;
mod warnings;
pub(crate) mod whereabouts;

pub(crate) use actors::Spawn;
pub(crate) use compiled::Compiling;
pub(crate) use context::CallContext;
pub(crate) use control::Control;
pub(crate) use crowd::Execution;
pub(crate) use fault::{Fault, Outcome};
pub(crate) use fonts::Fonts;
pub(crate) use growing::append;
pub(crate) use items::{position, replace_item};
pub(crate) use machine::{Host, Machine};
pub(crate) use native::{Callback, Native};
pub(crate) use program::Program;
pub(crate) use run::{Run, Settings, Stage};
