//! Meshes given as points and faces of any number of corners.

use glam::{DVec2, DVec3, Vec3};

use super::polygon::triangulate;
use crate::geometry::Mesh;

#[derive(Clone, Copy)]
pub(crate) enum Shading<'a> {
    /// Each face has vertices of its own, and so keeps its edges.
    Flat,
    /// Normals blend across the faces that share a point.
    Smooth,
    /// A normal for each point.
    Given(&'a [DVec3]),
}

pub(crate) fn polyhedron(points: &[DVec3], faces: &[Vec<u32>], shading: Shading) -> Mesh {
    faceted(points, faces.iter().map(Vec::as_slice), shading).0
}

/// Each face lists three or more indices of `points`. Also gives the point that each vertex is.
pub(crate) fn faceted<'a>(
    points: &[DVec3],
    faces: impl Iterator<Item = &'a [u32]>,
    shading: Shading,
) -> (Mesh, Vec<usize>) {
    let smooth = !matches!(shading, Shading::Flat);
    // Which point each vertex is, and the reverse for a smooth mesh. Points that no face uses get none.
    let (mut sources, mut vertex_of_point) = (Vec::new(), vec![None; points.len()]);
    let (mut normals, mut triangles) = (Vec::new(), Vec::new());
    let (mut corners, mut vertices) = (Vec::new(), Vec::new());
    for face in faces {
        corners.clear();
        corners.extend(face.iter().map(|&point| points[point as usize]));
        let needs_normal = face.len() > 3 || !matches!(shading, Shading::Given(_));
        let normal = if needs_normal { face_normal(&corners) } else { DVec3::ZERO };
        vertices.clear();
        for (corner, &point) in face.iter().enumerate() {
            let vertex = vertex_of_point[point as usize].filter(|_| smooth).unwrap_or_else(|| {
                sources.push(point as usize);
                normals.push(DVec3::ZERO);
                sources.len() - 1
            });
            vertex_of_point[point as usize] = Some(vertex);
            match shading {
                Shading::Flat => normals[vertex] += normal,
                Shading::Smooth => normals[vertex] += corner_angle(&corners, corner) * normal,
                Shading::Given(given) => normals[vertex] = given[point as usize],
            }
            vertices.push(vertex as u32);
        }
        if is_convex(&corners, normal) {
            triangles.extend(vertices[1..].array_windows().map(|&[b, c]| [vertices[0], b, c]));
        } else {
            let right = normal.any_orthonormal_vector();
            let flatten = |corner: &DVec3| DVec2::new(corner.dot(right), corner.dot(normal.cross(right)));
            let pieces = triangulate(&corners.iter().map(flatten).collect::<Vec<_>>());
            triangles.extend(pieces.iter().map(|piece| piece.map(|corner| vertices[corner as usize])));
        }
    }
    let positions = sources.iter().map(|&point| points[point].as_vec3()).collect();
    (Mesh::new(positions, unit_normals(&normals), triangles), sources)
}

/// `mesh` with its vertices elsewhere, and without tangents, which would no longer fit.
pub(crate) fn reshaped(mesh: &Mesh, positions: Vec<Vec3>, normals: Vec<Vec3>) -> Mesh {
    let (uvs, second_uvs, colors) = (mesh.uvs.clone(), mesh.second_uvs.clone(), mesh.colors.clone());
    Mesh {
        uvs,
        second_uvs,
        colors,
        closed: mesh.closed,
        triangles: mesh.triangles.clone(),
        ..Mesh::new(positions, normals, Vec::new())
    }
}

pub(super) fn unit_normals(sums: &[DVec3]) -> Vec<Vec3> {
    sums.iter().map(|sum| sum.normalize_or(DVec3::Y).as_vec3()).collect()
}

/// The direction of the area vector, which is right for concave and slightly bent faces too.
fn face_normal(corners: &[DVec3]) -> DVec3 {
    let area: DVec3 = corners.array_windows().map(|[a, b]| (a - corners[0]).cross(b - corners[0])).sum();
    area.normalize_or_zero()
}

/// The edges into and out of a corner.
fn edges_at(corners: &[DVec3], corner: usize) -> (DVec3, DVec3) {
    let (before, after) = ((corner + corners.len() - 1) % corners.len(), (corner + 1) % corners.len());
    (corners[corner] - corners[before], corners[after] - corners[corner])
}

/// Weighting by angle makes a point's normal independent of how its faces were split.
fn corner_angle(corners: &[DVec3], corner: usize) -> f64 {
    let (into, out) = edges_at(corners, corner);
    libm::atan2(into.cross(out).length(), -into.dot(out))
}

fn is_convex(corners: &[DVec3], normal: DVec3) -> bool {
    let turns_left = |(into, out): (DVec3, DVec3)| into.cross(out).dot(normal) > 0.0;
    corners.len() == 3
        || normal == DVec3::ZERO
        || (0..corners.len()).all(|corner| turns_left(edges_at(corners, corner)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::box_grid::cube_corner;
    use crate::geometry::shapes::is_watertight;
    use crate::geometry::testing::{area, assert_sound, volume};

    fn cube(shading: Shading) -> Mesh {
        let points: Vec<DVec3> = (0..9).map(|corner| cube_corner(corner).as_dvec3()).collect();
        let faces = [[0, 2, 3, 1], [4, 5, 7, 6], [0, 1, 5, 4], [2, 6, 7, 3], [0, 4, 6, 2], [1, 3, 7, 5]];
        polyhedron(&points, &faces.map(Vec::from), shading)
    }

    #[test]
    fn a_cube_keeps_its_edges_and_leaves_out_a_spare_point() {
        let mesh = cube(Shading::Flat);
        assert_sound(&mesh);
        assert!(is_watertight(&mesh) && (volume(&mesh) - 1.0).abs() < 1e-12);
        assert!(mesh.normals.iter().all(|normal| normal.abs().max_element() == 1.0));
        assert_eq!(mesh.bounds.max, DVec3::ONE);
    }

    #[test]
    fn a_smooth_cube_has_diagonal_normals() {
        let mesh = cube(Shading::Smooth);
        assert_eq!(mesh.positions.len(), 8);
        for (position, normal) in mesh.positions.iter().zip(&mesh.normals) {
            assert!(normal.abs_diff_eq((position - 0.5).normalize(), 1e-6));
        }
    }

    #[test]
    fn a_concave_face_is_filled_in_any_plane() {
        let dart = [(0., 0.), (2., 1.), (4., 0.), (2., 3.)].map(|(a, b)| DVec3::new(0.6 * a, b, -0.8 * a));
        for face in [vec![0, 1, 2, 3], vec![2, 1, 0, 3]] {
            let mesh = polyhedron(&dart, &[face], Shading::Flat);
            assert_sound(&mesh);
            assert!((area(&mesh) - 4.0).abs() < 1e-6);
        }
    }
}
