//! Numbers, vectors, blending and randomness.

mod mix;
mod numbers;
mod random;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    numbers::declare(library);
    random::declare(library);
}
