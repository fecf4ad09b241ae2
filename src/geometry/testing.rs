//! What the tests of this folder share: random inputs, and measures of lines and meshes.

use glam::{DQuat, DVec3, Vec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Mesh;
use super::shapes::is_watertight;

/// The same few cases on every run.
pub(super) fn seeded() -> ProptestConfig {
    ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

pub(super) fn any_vector() -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(-3.0..3.0).prop_map(DVec3::from_array)
}

pub(super) fn any_rotation() -> impl Strategy<Value = DQuat> {
    any_vector().prop_map(DQuat::from_scaled_axis)
}

/// From 0 to 1 in `count` steps.
pub(super) fn fractions(count: u32) -> impl Iterator<Item = f64> {
    (0..=count).map(move |step| f64::from(step) / f64::from(count))
}

pub(super) fn chord_length(points: &[DVec3]) -> f64 {
    points.windows(2).map(|pair| pair[0].distance(pair[1])).sum()
}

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
