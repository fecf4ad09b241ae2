//! Pictures in, files out: stills, films, plots and contact sheets. Knows nothing of the language.

mod apng;
pub(crate) mod compare;
mod exposure;
pub(crate) mod file;
pub(crate) mod film;
mod gif;
pub(crate) mod glb;
mod numbering;
mod onion;
pub(crate) mod paper;
pub(crate) mod plot;
pub(crate) mod png;
mod region;
mod resume;
pub(crate) mod sheet;
mod shutter;
pub(crate) mod svg;
mod target;
pub(crate) mod theme;
mod video;

pub(crate) use exposure::Exposure;
pub(crate) use numbering::Numbering;
pub(crate) use onion::onion_skin;
pub(crate) use resume::{Stamp, Survey};
pub(crate) use shutter::blurred;
pub(crate) use target::{Format, Target};
pub(crate) use video::padded;

/// For Ctrl-C, which runs no destructors: removes every trace of unfinished exports, then calls `exit`.
pub(crate) fn abandon_then(exit: impl FnOnce()) {
    video::stop_encoders_then(|| file::discard_drafts_then(exit));
}
