//! The queue of a search that spreads outwards.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Points, of which the nearest comes out first.
#[derive(Default)]
pub(super) struct Front(BinaryHeap<Reverse<(u64, usize)>>);

impl Front {
    /// The bits of distances are in the same order as they are.
    pub fn push(&mut self, at: usize, distance: f64) {
        self.0.push(Reverse((distance.to_bits(), at)));
    }

    pub fn pop(&mut self) -> Option<(usize, f64)> {
        self.0.pop().map(|Reverse((bits, at))| (at, f64::from_bits(bits)))
    }
}
