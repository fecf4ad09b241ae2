//! The clock, values at other times, shots, and the length of a film.

pub(super) mod clock;
mod length;
mod other_times;
mod shots;

use super::Library;

pub(super) fn declare(library: &mut Library) {
    clock::declare(library);
    other_times::declare(library);
    shots::declare(library);
    length::declare(library);
}
