//! Tells whether a mesh encloses a space.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::geometry::Mesh;

/// Every edge is crossed as often one way as the other, bit for bit: there is no hole and no crack.
pub(crate) fn is_watertight(mesh: &Mesh) -> bool {
    let mut balance = BTreeMap::new();
    for triangle in &mesh.triangles {
        // Adding zero turns -0 into 0.
        let [a, b, c] =
            triangle.map(|index| (mesh.positions[index as usize] + Vec3::ZERO).to_array().map(f32::to_bits));
        for (from, to) in [(a, b), (b, c), (c, a)] {
            *balance.entry((from.min(to), from.max(to))).or_insert(0) += from.cmp(&to) as i32;
        }
    }
    balance.values().all(|&crossings| crossings == 0)
}
