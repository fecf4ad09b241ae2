//! The fluid's vector code against plain arithmetic, and against itself on other threads and instructions.

use std::collections::BTreeMap;

use fearless_simd::{Fallback, Level, dispatch};
use glam::{DVec3, Vec3};
use rayon::prelude::*;

use super::cells::Cells;
use super::kernel::{REACH, spline, splines};
use super::neighbours::{Candidates, Near, Positions};
use super::octet::SMALL_WINDOW;
use super::part::Part;
use super::relaxing::{Pass, Pressure};
use super::{Bounds, During, Engine, Fluid, Point, Pool, Solids, Tank, Units, substep};
use crate::base::threads::serially;
use crate::engines::physics::engine::TICK;

const GRAVITY: DVec3 = DVec3::new(0.0, -9.81, 0.0);

fn scattered(count: usize, size: f32) -> Vec<Vec3> {
    let part =
        |at: usize| xxhash_rust::xxh3::xxh3_64(&(at as u64).to_le_bytes()) as u16 as f32 / 65536.0 - 0.5;
    (0..count).map(|at| Vec3::new(part(3 * at), part(3 * at + 1), part(3 * at + 2)) * size).collect()
}

fn plain() -> Level {
    Level::Fallback(Fallback::new())
}

#[test]
fn neighbours_are_all_the_points_within_reach() {
    // A stray makes the box too large for the points to be counted into their cells.
    for strays in [vec![], vec![Vec3::splat(900.0)]] {
        let points = [scattered(1500, 11.0), strays].concat();
        let (mut cells, mut positions) = (Cells::default(), Positions::default());
        cells.sort(points.par_iter().copied(), 1);
        let sorted: Vec<Vec3> = (0..points.len()).map(|place| points[cells.index(place)]).collect();
        assert!((0..points.len()).map(|place| (cells.key(sorted[place]), cells.index(place))).is_sorted());
        positions.set(sorted.iter().copied());
        let (mut candidates, mut near) = (Candidates::new(), Near::new());
        dispatch!(Level::new(), simd => for (cell, around) in cells.of_slab(0..points.len()) {
            candidates.gather(simd, (cell.clone(), &around), &positions, 0);
            for own in cell {
                candidates.within_reach(simd, own as u32, sorted[own], &mut near);
                let is_near = |other: &usize| *other != own && sorted[*other].distance_squared(sorted[own]) < REACH * REACH;
                assert!(near.places[..near.count].iter().map(|it| *it as usize).eq((0..points.len()).filter(is_near)));
            }
        });
    }
}

#[test]
fn sixteen_weights_are_as_one() {
    let distances: [f32; 16] = std::array::from_fn(|at| 0.15 * at as f32);
    let (weights, slopes) = dispatch!(Level::new(), simd => {
        let (weights, slopes) = splines(fearless_simd::SimdInto::simd_into(distances, simd));
        (*weights, *slopes)
    });
    assert!(weights.into_iter().zip(slopes).eq(distances.map(spline)));
}

/// A column that has slumped for a while in a tank.
fn slumped(level: Level) -> Pool {
    let tank = Tank { size: DVec3::new(1.5, 1.0, 0.5), ..Tank::default() };
    let fluid = Fluid { spacing: 0.05, density: 1000.0, viscosity: 0.001, tank: Some(tank) };
    let block = fluid.block(DVec3::new(0.9, 0.5, 0.5)).into_iter();
    let points =
        block.map(|at| Point { position: at + DVec3::new(-0.3, 0.25, 0.0), ..Point::default() }).collect();
    let mut pool =
        Pool { fluid, points, acceleration: DVec3::ZERO, depth: 0.0, walls: None, clingers: Vec::new() };
    for _ in 0..30 {
        substep::take_substeps(level, &mut [&mut pool], &mut solids(tank), &[], GRAVITY, TICK);
    }
    pool
}

fn solids(tank: Tank) -> Solids {
    let near = Engine::new(GRAVITY, TICK).bodies_near(tank.bounds(), During::NextStep, None);
    Solids { near, riggings: Vec::new(), tanks: vec![(tank, None)], skins: Vec::new() }
}

#[test]
fn a_small_window_is_swept_as_a_large_one_is() {
    let mut pool = slumped(Level::new());
    let (fluid, units) = (pool.fluid, Units { length: 0.05, mass: pool.fluid.point_mass() });
    let solids = solids(fluid.tank.unwrap());
    let [small, large] = [true, false].map(|is_small| {
        let (pace, sorted, mut velocities) =
            (pool.pace(GRAVITY, TICK, &solids, true), Default::default(), Vec::new());
        let mut part =
            Part { level: Level::new(), fluid, pace, size: 1.0, places: 0..0, bounds: Bounds::EMPTY, sorted };
        part.sort(&pool, units, &mut velocities);
        part.find_neighbours(&solids, &[], units, TICK);
        velocities.resize(SMALL_WINDOW + 1, wide::f32x4::ZERO);
        let (pressure, before) = (Pressure::of(&part, TICK as f32), velocities.clone());
        let visit = if is_small { Pressure::visit::<false, true> } else { Pressure::visit::<false, false> };
        for pass in [Pass::Start, Pass::Relax] {
            visit(pressure, pass, &mut part.sorted.slabs[0], (&mut velocities, 0), &mut Default::default());
        }
        assert!(velocities != before);
        velocities
    });
    assert!(small == large);
}

#[test]
fn the_bits_depend_on_neither_threads_nor_instructions() {
    let run = |level: Level| {
        let pool = slumped(level);
        let positions: Vec<DVec3> = pool.points.iter().map(|point| point.position).collect();
        (pool.fluid.surface_with(level, &positions).1.fingerprint(), pool.points)
    };
    let (best, expected) = (Level::new(), serially(|| run(plain())));
    assert!(run(best) == expected);
    #[cfg(target_arch = "x86_64")]
    for level in [best.as_avx2().map(Level::Avx2), best.as_sse2().map(Level::Sse2)].into_iter().flatten() {
        assert!(run(level) == expected);
    }
}

#[test]
fn the_surface_has_no_cracks_and_holds_the_volume() {
    let pool = slumped(Level::new());
    let positions: Vec<DVec3> = pool.points.iter().map(|point| point.position).collect();
    let mesh = pool.fluid.surface(&positions).1;
    let (mut edges, mut volume) = (BTreeMap::new(), 0.0);
    for triangle in &mesh.triangles {
        let [a, b, c] = triangle.map(|at| mesh.positions[at as usize]);
        volume += f64::from(a.dot(b.cross(c))) / 6.0;
        for edge in [[a, b], [b, c], [c, a]].map(|edge| edge.map(|end| end.to_array().map(f32::to_bits))) {
            *edges.entry(edge.min([edge[1], edge[0]])).or_insert(0) += edge[0].cmp(&edge[1]) as i32;
        }
    }
    assert!(edges.values().all(|balance| *balance == 0));
    assert!((volume / (0.9 * 0.5 * 0.5) - 1.0).abs() < 0.05, "{volume}");
}

#[test]
fn a_wet_floor_has_few_triangles() {
    let tank = Tank { size: DVec3::ONE, ..Tank::default() };
    let fluid = Fluid { spacing: 0.05, density: 1000.0, viscosity: 0.0, tank: Some(tank) };
    let block: Vec<DVec3> =
        fluid.block(DVec3::new(1.0, 0.2, 1.0)).iter().map(|at| at + 0.1 * DVec3::Y).collect();
    let mesh = fluid.surface(&block).1;
    let floor = mesh.triangles.iter().filter(|triangle| mesh.normals[triangle[0] as usize] == Vec3::NEG_Y);
    assert!((2..100).contains(&floor.count()));
}
