//! Which way a normal map's x runs at each corner of a mesh that does not say: Mikkelsen's MikkTSpace, as glTF asks.
//! Corners are merged where they share a vertex and their images are the same way round.

use glam::{Vec3, Vec4};

use crate::geometry::Mesh;

/// For each triangle and corner, the tangent, and the sign that makes normal × tangent point up the image.
pub(super) fn at_corners(mesh: &Mesh, triangles: &[[u32; 3]]) -> Vec<[Vec4; 3]> {
    if !mesh.tangents.is_empty() {
        return triangles.iter().map(|triangle| triangle.map(|at| mesh.tangents[at as usize])).collect();
    }
    let mut sums = vec![[Vec3::ZERO; 2]; mesh.positions.len()];
    let mut add = |triangle: &[u32; 3]| {
        let vertices = triangle.map(|vertex| vertex as usize);
        let (points, [first, second, third]) =
            (vertices.map(|at| mesh.positions[at]), vertices.map(|at| mesh.uvs[at]));
        let (edges, steps) =
            ([points[1] - points[0], points[2] - points[0]], [second - first, third - first]);
        let area = steps[0].perp_dot(steps[1]);
        let along = (edges[0] * steps[1].y - edges[1] * steps[0].y) * area.signum();
        let faces: Vec3 = vertices.iter().map(|&at| mesh.normals[at]).sum();
        // As v runs down, an image that is the right way round has its corners clockwise.
        let is_mirrored = (area > 0.0) != (faces.dot(edges[0].cross(edges[1])) < 0.0);
        for (corner, &vertex) in vertices.iter().enumerate().filter(|_| area != 0.0) {
            let [to_next, to_last] =
                [1, 2].map(|step| (points[(corner + step) % 3] - points[corner]).normalize_or_zero());
            let angle = libm::acosf(to_next.dot(to_last).clamp(-1.0, 1.0));
            let flat = along.reject_from_normalized(mesh.normals[vertex]).normalize_or_zero();
            sums[vertex][usize::from(is_mirrored)] += flat * angle;
        }
        is_mirrored
    };
    let mirrored: Vec<bool> = triangles.iter().map(&mut add).collect();
    let corner = |vertex: u32, is_mirrored: bool| {
        let (sum, normal) = (sums[vertex as usize][usize::from(is_mirrored)], mesh.normals[vertex as usize]);
        let tangent = sum.try_normalize().unwrap_or_else(|| normal.any_orthogonal_vector());
        tangent.extend(if is_mirrored { -1.0 } else { 1.0 })
    };
    let corners =
        |(triangle, is_mirrored): (&[u32; 3], bool)| triangle.map(|vertex| corner(vertex, is_mirrored));
    triangles.iter().zip(mirrored).map(corners).collect()
}
