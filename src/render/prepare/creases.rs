//! The sharp outer edges of a plain solid. Real ones are a little rounded, and catch the light; the default light
//! shows them so, by bending the normals near them.

use std::collections::HashMap;

use glam::Vec3;

use crate::geometry::Mesh;

/// A mesh with more triangles has been modelled, and has the edges that its maker wanted.
pub(super) const MOST_TRIANGLES: usize = 256;
/// The cosine of the least angle between normals that makes an edge sharp.
const SHARP: f32 = 0.8;

/// For each triangle and corner: the normal beyond the opposite edge, or zero if that is no such edge.
pub(super) fn beyond_edges(mesh: &Mesh) -> Vec<[Vec3; 3]> {
    let place = |vertex: u32| (mesh.positions[vertex as usize] + 0.0).to_array().map(f32::to_bits);
    let normal =
        |from: u32, to: u32| (mesh.normals[from as usize] + mesh.normals[to as usize]).normalize_or_zero();
    let edges = |&[a, b, c]: &[u32; 3]| [[b, c, a], [c, a, b], [a, b, c]];
    let all = mesh.triangles.iter().flat_map(edges);
    let normals: HashMap<_, _> =
        all.map(|[from, to, _]| ((place(from), place(to)), normal(from, to))).collect();
    let beyond = |[from, to, corner]: [u32; 3]| {
        let inward = mesh.positions[corner as usize] - mesh.positions[from as usize];
        let is_crease = |other: &Vec3| other.dot(normal(from, to)).abs() < SHARP && other.dot(inward) < 0.0;
        normals.get(&(place(to), place(from))).copied().filter(is_crease).unwrap_or(Vec3::ZERO)
    };
    mesh.triangles.iter().map(|triangle| edges(triangle).map(beyond)).collect()
}
