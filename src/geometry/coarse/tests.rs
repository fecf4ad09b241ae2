//! The levels of plain shapes, against their closed forms.

use glam::Vec2;

use super::*;
use crate::geometry::shapes::{Solid, is_watertight};
use crate::geometry::testing::{area, volume};

fn drawn(mesh: &Mesh, level: &Level) -> Mesh {
    let normals = level.lifts.iter().map(|&(vertex, _)| mesh.normals[vertex as usize]).collect();
    Mesh::new(level.points(mesh).map(Vec3::from).collect(), normals, level.lifted.clone())
}

/// A unit square of 16 by 16 cells.
fn sheet() -> Mesh {
    let positions: Vec<Vec3> =
        (0..17 * 17).map(|n| Vec3::new((n % 17) as f32, (n / 17) as f32, 0.0) / 16.0).collect();
    let cells = (0..16 * 16).map(|n| n / 16 * 17 + n % 16);
    let triangles = cells.flat_map(|at| [[at, at + 1, at + 18], [at, at + 18, at + 17]]).collect();
    Mesh::new(positions, vec![Vec3::Z; 17 * 17], triangles)
}

#[test]
fn a_ball_stays_closed_and_full_and_within_its_error() {
    let mesh = Solid::Sphere { segments: 32 }.mesh();
    for keeps in [Keeps::Form, Keeps::Shading, Keeps::Texture] {
        let ladders = Ladders::default();
        let levels = ladders.of(&mesh, &[], keeps);
        assert!(levels.last().unwrap().triangles.len() < 300, "{keeps:?}");
        for level in levels {
            let coarse = drawn(&mesh, level);
            let fullness = volume(&coarse) / volume(&mesh);
            assert!(is_watertight(&coarse), "{keeps:?}");
            assert!(coarse.triangles.len() < 60 || (fullness - 1.0).abs() < 0.03, "{keeps:?} {fullness}");
            let middles = coarse
                .triangles
                .iter()
                .map(|it| it.iter().map(|&at| coarse.positions[at as usize] / 3.0).sum());
            for point in middles.chain(coarse.positions.iter().copied()) {
                // The mesh itself is within 0.01 of the ball.
                assert!((Vec3::length(point) - 1.0).abs() < 0.01 + 1.5 * level.error, "{keeps:?} {point}");
            }
        }
    }
}

#[test]
fn a_thin_rod_does_not_waste_away() {
    let mut mesh = Solid::Cylinder { segments: 32 }.mesh();
    mesh = mesh.transformed(glam::DAffine3::from_scale(glam::DVec3::new(0.001, 1.0, 0.001)));
    for level in Ladders::default().of(&mesh, &[], Keeps::Shading) {
        assert!(area(&drawn(&mesh, level)) > 0.92 * area(&mesh));
    }
}

#[test]
fn a_flat_sheet_loses_its_inside_and_keeps_its_border() {
    let (mesh, ladders) = (sheet(), Ladders::default());
    let last = ladders.of(&mesh, &[], Keeps::Shading).last().unwrap();
    let coarse = drawn(&mesh, last);
    let is_on_border = |point: &&Vec3| point.x.fract() == 0.0 || point.y.fract() == 0.0;
    assert_eq!(coarse.positions.iter().filter(is_on_border).count(), 64);
    assert!(last.error < 1e-6 && coarse.triangles.len() < 100 && (area(&coarse) - 1.0).abs() < 1e-6);
}

#[test]
fn what_curves_on_a_flat_sheet_counts_as_error() {
    let mut mesh = sheet();
    mesh.uvs = mesh.positions.iter().map(|point| Vec2::splat(point.length_squared())).collect();
    let sway: Vec<Vec3> = mesh.positions.iter().map(|point| Vec3::X * point.length_squared()).collect();
    let error = |sway, keeps| Ladders::default().of(&mesh, sway, keeps).last().unwrap().error;
    assert!(
        error(&[], Keeps::Shading) < 1e-6
            && error(&[], Keeps::Texture) > 1e-3
            && error(&sway, Keeps::Form) > 1e-4
    );
}

#[test]
fn a_broken_mesh_gives_levels_or_none() {
    for seed in 1..200_usize {
        let mut mesh = Solid::Sphere { segments: 10 }.mesh();
        let (vertices, triangles) = (mesh.positions.len(), mesh.triangles.len());
        for n in (1..=seed % 7).map(|n| n * seed * 31) {
            mesh.triangles[n % triangles][n % 3] = (n * n % vertices) as u32;
            let again = mesh.triangles[n * 7 % triangles];
            mesh.triangles.push(again);
        }
        mesh.positions[seed % vertices] *= [1.0, 0.0, 1e30, f32::NAN][seed % 4];
        for level in Ladders::default().of(&mesh, &[], [Keeps::Form, Keeps::Texture][seed / 4 % 2]) {
            assert!(drawn(&mesh, level).triangles.len() < mesh.triangles.len());
        }
    }
}
