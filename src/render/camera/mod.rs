//! The first stage: where the scene is seen from.

mod fit;
mod framing;
mod things;
mod view;

pub(crate) use fit::Survey;
pub(crate) use framing::DefaultView;
pub(crate) use things::{bottoms, tops};
pub(super) use view::{Clipper, Tolerance, View};
pub(crate) use view::{picture_axes, project};
