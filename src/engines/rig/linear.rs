//! Linear skinning, sixteen vertices at a time. It gives the bits that taking them one by one does.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::{Affine3A, Mat4, Vec3};

use super::skin::Influence;

const LANES: usize = 16;

type Vectors<S> = [f32x16<S>; 3];

/// The columns of a bone's matrix, each with a spare number.
pub(super) fn flattened(matrix: &Affine3A) -> [f32; LANES] {
    Mat4::from(*matrix).to_cols_array()
}

/// Moves as many whole sixteens of vertices as there are, and returns how many vertices that is.
pub(super) fn bend(
    matrices: &[[f32; LANES]],
    (influences, per_vertex): (&[Influence], usize),
    positions: &mut [Vec3],
    normals: &mut [Vec3],
) -> usize {
    let (positions, normals) = (positions.as_chunks_mut().0, normals.as_chunks_mut().0);
    let runs = positions.iter_mut().zip(normals).zip(influences.chunks_exact(LANES * per_vertex));
    dispatch!(Level::new(), simd => {
        for ((positions, normals), influences) in runs {
            bend_run(simd, blends(simd, matrices, influences, per_vertex), positions, normals);
        }
    });
    positions.len() * LANES
}

/// The columns of each vertex's matrix.
#[inline(always)]
fn blends<S: Simd>(
    simd: S,
    matrices: &[[f32; LANES]],
    influences: &[Influence],
    per_vertex: usize,
) -> [Vectors<S>; 4] {
    let mut columns = [[[0.0; 4]; LANES]; 4];
    for lane in 0..LANES {
        let mut sum = f32x16::splat(simd, 0.0);
        for four in influences[lane * per_vertex..][..per_vertex].as_chunks::<4>().0 {
            for &Influence { bone, weight } in four {
                sum += f32x16::load_array_ref(simd, &matrices[bone as usize]) * weight;
            }
        }
        for (column, own) in columns.iter_mut().zip(sum.to_array().as_chunks().0) {
            column[lane] = *own;
        }
    }
    [
        by_axis(simd, &columns[0]),
        by_axis(simd, &columns[1]),
        by_axis(simd, &columns[2]),
        by_axis(simd, &columns[3]),
    ]
}

#[inline(always)]
fn by_axis<S: Simd>(simd: S, vectors: &[[f32; 4]; LANES]) -> Vectors<S> {
    let mut quarters = [f32x16::splat(simd, 0.0); 4];
    for (quarter, numbers) in quarters.iter_mut().zip(vectors.as_flattened().as_chunks().0) {
        *quarter = f32x16::load_array_ref(simd, numbers);
    }
    let (first, second) = (quarters[0].deinterleave(quarters[1]), quarters[2].deinterleave(quarters[3]));
    let (x, z) = first.0.deinterleave(second.0);
    [x, first.1.unzip_low(second.1), z]
}

#[inline(always)]
fn bend_run<S: Simd>(
    simd: S,
    [x, y, z, shift]: [Vectors<S>; 4],
    positions: &mut [Vec3; LANES],
    normals: &mut [Vec3; LANES],
) {
    let (moved, own) = (product([x, y, z], read(simd, positions)), read(simd, normals));
    write(positions, [moved[0] + shift[0], moved[1] + shift[1], moved[2] + shift[2]]);
    let [x, y, z] = product([cross(y, z), cross(z, x), cross(x, y)], own);
    let shrink = (x * x + y * y + z * z).sqrt().recip();
    let turns = shrink.abs().simd_lt(f32::INFINITY);
    write(
        normals,
        [
            turns.select(x * shrink, own[0]),
            turns.select(y * shrink, own[1]),
            turns.select(z * shrink, own[2]),
        ],
    );
}

#[inline(always)]
fn product<S: Simd>([a, b, c]: [Vectors<S>; 3], [x, y, z]: Vectors<S>) -> Vectors<S> {
    [a[0] * x + b[0] * y + c[0] * z, a[1] * x + b[1] * y + c[1] * z, a[2] * x + b[2] * y + c[2] * z]
}

#[inline(always)]
fn cross<S: Simd>(a: Vectors<S>, b: Vectors<S>) -> Vectors<S> {
    [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]]
}

#[inline(always)]
fn read<S: Simd>(simd: S, vectors: &[Vec3; LANES]) -> Vectors<S> {
    let [mut x, mut y, mut z] = [[0.0; LANES]; 3];
    for (lane, vector) in vectors.iter().enumerate() {
        [x[lane], y[lane], z[lane]] = vector.to_array();
    }
    [f32x16::load_array(simd, x), f32x16::load_array(simd, y), f32x16::load_array(simd, z)]
}

#[inline(always)]
fn write<S: Simd>(vectors: &mut [Vec3; LANES], [x, y, z]: Vectors<S>) {
    for (lane, vector) in vectors.iter_mut().enumerate() {
        *vector = Vec3::new(x[lane], y[lane], z[lane]);
    }
}
