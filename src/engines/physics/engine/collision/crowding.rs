//! Notices bodies heaped in one place, before the engine makes a contact for every pair of them.

use super::super::{Engine, Owner};
use crate::engines::physics::crowding_cell;

impl Engine {
    /// If more than `most` pairs of shapes lie in one place, whose the last shape of the largest heap is.
    pub fn find_overcrowded(&self, most: usize) -> Option<Owner> {
        let pairs = |count: usize| count * count.saturating_sub(1) / 2;
        let bodies = || self.bodies.iter().filter(|body| !body.is_gone);
        if pairs(bodies().map(|body| body.form.parts.len()).sum()) <= most {
            return None;
        }
        let shapes = bodies().flat_map(|body| {
            body.form.parts.iter().map(|part| (crowding_cell(part.bounds(body.mover.place)), body.owner))
        });
        let mut shapes: Vec<_> = shapes.collect();
        shapes.sort_unstable();
        let heaps = || shapes.chunk_by(|a, b| a.0 == b.0);
        let is_too_many = heaps().map(|heap| pairs(heap.len())).sum::<usize>() > most;
        heaps().filter(|_| is_too_many).max_by_key(|heap| heap.len())?.last()?.1
    }
}
