//! What all else stands on: sources, diagnostics, limits, files and threads.

pub(crate) mod diagnostic;
pub(crate) mod files;
mod forward;
pub(crate) mod limits;
pub(crate) mod pass;
pub(crate) mod random;
pub(crate) mod recent;
pub(crate) mod source;
pub(crate) mod text_file;
pub(crate) mod threads;

pub(crate) use forward::forward;
