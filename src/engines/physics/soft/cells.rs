//! The finite elements: one for each cell of the grid, made of the tetrahedra that are left in it.
//!
//! A cell has one strain, the mean over it, so it does not lock as tetrahedra do when they bend or keep their volume.
//! What that strain leaves out, the "hourglass" modes, has the stiffness that makes pure bending exact.

use glam::{DVec3, USizeVec3};

use super::carve::split;
use super::tetrahedra::{Tetrahedra, volume, volume_gradients};

#[derive(Debug)]
pub(super) struct Cell {
    /// From four to eight, in rising order.
    pub points: Vec<usize>,
    /// From the first point, at rest.
    pub offsets: [DVec3; 8],
    /// By point: the deformation gradient is the sum of the outer products of the points with these.
    pub gradients: [DVec3; 8],
    /// The stiffness between each two points, for a Young's modulus of 1. It resists no affine motion.
    pub hourglass: [[f64; 8]; 8],
    pub volume: f64,
}

/// With the share of the whole mass that each point carries.
pub(super) fn cells(solid: &Tetrahedra) -> (Vec<Cell>, Vec<f64>) {
    let home = |corners: &[u32; 4]| {
        corners.iter().fold(USizeVec3::MAX, |least, at| least.min(solid.crossings[*at as usize]))
    };
    let (mut cells, mut shares) = (Vec::new(), vec![0.0; solid.points.len()]);
    for own in solid.corners.chunk_by(|a, b| home(a) == home(b)) {
        let mut points: Vec<usize> = own.as_flattened().iter().map(|at| *at as usize).collect();
        points.sort_unstable();
        points.dedup();
        let mut parts: Vec<[usize; 4]> = own.iter().map(|corners| corners.map(|at| at as usize)).collect();
        let size = |corners: &[usize; 4]| volume(corners.map(|at| solid.points[at]));
        let mut weight = 1.0;
        if own.len() == 5 {
            // Either way to split a whole cell leans to one side, and their mean does not.
            let (home, mut by_corner) = (home(&own[0]), [0; 8]);
            for &at in &points {
                by_corner[(solid.crossings[at] - home).dot(USizeVec3::new(1, 2, 4))] = at;
            }
            let mirrored = split(home + USizeVec3::X).map(|corners| corners.map(|corner| by_corner[corner]));
            if mirrored.iter().all(|corners| size(corners) > 0.0) {
                parts.extend(mirrored);
                weight = 0.5;
            }
        }
        let (volume, mut gradients) = (weight * parts.iter().map(size).sum::<f64>(), [DVec3::ZERO; 8]);
        for corners in &parts {
            for (at, gradient) in corners.iter().zip(volume_gradients(corners.map(|at| solid.points[at]))) {
                gradients[points.partition_point(|it| it < at)] += gradient * (weight / volume);
                shares[*at] += weight * size(corners);
            }
        }
        let hourglass = hourglass(solid, &points, &gradients, volume);
        let offset = |at: &usize| solid.points[*at] - solid.points[points[0]];
        let offsets = std::array::from_fn(|at| points.get(at).map_or(DVec3::ZERO, offset));
        cells.push(Cell { points, offsets, gradients, hourglass, volume });
    }
    let whole: f64 = shares.iter().sum();
    (cells, shares.into_iter().map(|share| share / whole).collect())
}

/// Springs hold each point to where the mean strain would put it. A cell of length `L` that bends by moving each
/// corner `q` along itself stores `2EVq² / 3L²`, so each of eight springs has the stiffness `EV / 6L²`.
fn hourglass(solid: &Tetrahedra, points: &[usize], gradients: &[DVec3; 8], volume: f64) -> [[f64; 8]; 8] {
    // Cells are not quite cubes, and it is along its longest side that a body bends most.
    let (count, length) = (points.len(), solid.cell()[solid.bounds().size().max_position()]);
    let centre = points.iter().map(|at| solid.points[*at]).sum::<DVec3>() / count as f64;
    let stray = |point: usize, by: usize| {
        f64::from(point == by) - 1.0 / count as f64 - gradients[by].dot(solid.points[points[point]] - centre)
    };
    let (spring, mut stiffness) = (volume / (6.0 * length * length), [[0.0; 8]; 8]);
    for (a, row) in stiffness.iter_mut().enumerate().take(count) {
        for (b, entry) in row.iter_mut().enumerate().take(count) {
            *entry = spring * (0..count).map(|point| stray(point, a) * stray(point, b)).sum::<f64>();
        }
    }
    stiffness
}
