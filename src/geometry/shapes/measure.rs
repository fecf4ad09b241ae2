//! What the tests of every shape ask of a mesh.

use glam::{DVec3, Vec3};

pub(super) use super::is_watertight;
use crate::geometry::Mesh;

fn corners(mesh: &Mesh) -> impl Iterator<Item = [DVec3; 3]> {
    mesh.triangles.iter().map(|triangle| triangle.map(|index| mesh.positions[index as usize].as_dvec3()))
}

/// Negative if the mesh is inside out.
pub(super) fn volume(mesh: &Mesh) -> f64 {
    corners(mesh).map(|[a, b, c]| a.dot(b.cross(c)) / 6.0).sum()
}

pub(super) fn area(mesh: &Mesh) -> f64 {
    corners(mesh).map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

/// Normals are of unit length and on the side that the winding says, and a closed mesh is so.
#[track_caller]
pub(super) fn assert_sound(mesh: &Mesh) {
    assert_eq!(mesh.normals.len(), mesh.positions.len());
    assert!(mesh.normals.iter().all(|normal| normal.is_normalized()));
    for (triangle, [a, b, c]) in mesh.triangles.iter().zip(corners(mesh)) {
        let normal: Vec3 = triangle.iter().map(|&index| mesh.normals[index as usize]).sum();
        assert!((b - a).cross(c - a).dot(normal.as_dvec3()) >= 0.0, "{a} {b} {c} is wound against {normal}");
    }
    assert!(!mesh.closed || is_watertight(mesh) && volume(mesh) > 0.0);
}
