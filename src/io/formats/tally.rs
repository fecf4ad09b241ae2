//! Counts the numbers that one model holds. A few bytes of a file can ask for any amount of them.

use std::cell::Cell;

use super::file::room_for;
use crate::base::limits::MESH;

/// A position, a normal and a place in a texture.
const NUMBERS_PER_POINT: usize = 8;

#[derive(Default)]
pub(super) struct Tally(Cell<usize>);

impl Tally {
    /// Call it before `numbers` more are made. The error is a sentence.
    pub fn spend(&self, numbers: usize) -> Result<(), String> {
        self.0.set(self.0.get().saturating_add(numbers));
        let most = MESH.get().saturating_mul(NUMBERS_PER_POINT);
        if self.0.get() > most {
            let fix = MESH.or_raise("simplify it");
            return Err(format!("the model is too large: it holds over {most} numbers; {fix}"));
        }
        // The numbers, and what is made of them.
        room_for(numbers.saturating_mul(3 * size_of::<f64>()))
    }
}
