//! What all else stands on: sources, diagnostics, limits, files and threads.

pub(crate) mod diagnostic;
pub(crate) mod files;
mod forward;
pub(crate) mod limits;
pub(crate) mod naming;
pub(crate) mod panics;
mod pass;
mod prefetch;
pub(crate) mod random;
mod recent;
mod shared;
mod source;
pub(crate) mod text_file;
pub(crate) mod threads;

pub(crate) use diagnostic::{Diagnostic, Flaw, Label, Style, listing, nearest, suggest};
pub(crate) use files::{Assets, Disk, Files, Info};
pub(crate) use forward::forward;
pub(crate) use pass::Pass;
pub(crate) use prefetch::prefetch;
pub(crate) use recent::Recent;
pub(crate) use shared::SharedVec;
pub(crate) use source::{FileId, PRELUDE, SourceFile, Sources, Span};
