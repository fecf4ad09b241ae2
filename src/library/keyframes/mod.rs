//! Keyframe blocks and easing.

mod baked;
mod block;
mod easing;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    block::declare(library);
    easing::declare(library);
}
