//! Numbers, vectors, blending and randomness.

mod mix;
mod numbers;
mod random;

pub(super) use mix::with_morphs;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    numbers::declare(library);
    random::declare(library);
}
