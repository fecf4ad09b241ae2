//! The *patches* of a mesh: the sets of triangles that shared vertices join, and over which nothing jumps.

use super::Mesh;

/// For each vertex, the number of its patch. Empty if there are too many to number.
pub(crate) fn patches(mesh: &Mesh) -> Vec<u8> {
    // Each vertex leads to an earlier one of its patch, or to itself.
    let mut leads: Vec<u32> = (0..mesh.positions.len() as u32).collect();
    for triangle in &mesh.triangles {
        let firsts = triangle.map(|mut at| {
            while leads[at as usize] != at {
                leads[at as usize] = leads[leads[at as usize] as usize];
                at = leads[at as usize];
            }
            at
        });
        firsts.iter().for_each(|&first| leads[first as usize] = firsts[0].min(firsts[1]).min(firsts[2]));
    }
    let (mut patches, mut unused) = (Vec::with_capacity(leads.len()), 0..u8::MAX);
    for (vertex, lead) in leads.into_iter().enumerate() {
        let patch = if lead as usize == vertex { unused.next() } else { Some(patches[lead as usize]) };
        let Some(patch) = patch else { return Vec::new() };
        patches.push(patch);
    }
    patches
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::shapes::Solid;

    #[test]
    fn a_cube_has_six_and_a_cylinder_three() {
        let count = |solid: Solid| patches(&solid.mesh()).into_iter().max().unwrap() + 1;
        assert_eq!([Solid::Cube, Solid::Cylinder { segments: 32 }].map(count), [6, 3]);
    }
}
