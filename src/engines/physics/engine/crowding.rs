//! Notices bodies heaped in one place, before the engine makes a contact for every pair of them.

use rapier3d::prelude::Collider;

use super::{Engine, Owner};

impl Engine {
    /// If more than `most` pairs of shapes lie in one place, whose the last shape of the largest heap is.
    ///
    /// Shapes of about one size are sorted into boxes no larger than they are, so any two in a box overlap.
    pub fn find_overcrowded(&self, most: usize) -> Option<Owner> {
        let pairs = |count: usize| count * count.saturating_sub(1) / 2;
        if pairs(self.world.colliders.len()) <= most {
            return None;
        }
        let home = |collider: &Collider| {
            let aabb = collider.compute_aabb();
            // Dropping the mantissa rounds down to a power of two.
            let side =
                aabb.extents().map(|extent| f32::from_bits(extent.to_bits() & f32::INFINITY.to_bits()));
            (side.to_array().map(f32::to_bits), (aabb.center() / side).floor().as_ivec3().to_array())
        };
        let mut shapes: Vec<_> =
            self.world.colliders.iter().map(|(handle, it)| (home(it), self.owner(handle))).collect();
        shapes.sort_unstable();
        let heaps = || shapes.chunk_by(|a, b| a.0 == b.0);
        let is_too_many = heaps().map(|heap| pairs(heap.len())).sum::<usize>() > most;
        heaps().filter(|_| is_too_many).max_by_key(|heap| heap.len())?.last()?.1
    }
}
