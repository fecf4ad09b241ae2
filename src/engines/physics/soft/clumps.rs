//! Solves a solid's equations as if it were a few rigid clumps of points.
//!
//! An iteration carries a push only to the next point, so alone it is slow to find how a stiff body moves and bends
//! as a whole. This gives those motions at once, as the coarse level of a preconditioner.

use glam::{DMat3, DVec3, USizeVec3};

use super::tetrahedra::Tetrahedra;
use crate::engines::physics::crossing;
use crate::geometry::box_grid::BoxGrid;

/// In points along each side.
const SMALLEST_CLUMP: usize = 3;
const MOST_CLUMPS: usize = 64;
/// A pivot that has shrunk to this share is rounding, as when a clump's points lie in a line.
const LEAST_PIVOT: f64 = 1e-14;

#[derive(Debug)]
pub(super) struct Clumps {
    /// By point.
    homes: Vec<usize>,
    /// By clump, one of its points, about which it turns.
    pivots: Vec<usize>,
}

/// Six equations for each clump.
pub(super) struct ClumpSystem<'a> {
    clumps: &'a Clumps,
    /// By point, from its clump's pivot.
    arms: Vec<DVec3>,
    /// The lower triangle is the matrix, and then Cholesky's factor with its diagonal inverted.
    rows: Vec<Vec<f64>>,
    /// By row, its first column that is not zero.
    firsts: Vec<usize>,
}

impl Clumps {
    pub fn new(solid: &Tetrahedra) -> Clumps {
        let (points, mut side) = (solid.grid.cells + 1, SMALLEST_CLUMP);
        loop {
            let grid = BoxGrid { cells: ((points + side / 2) / side).max(USizeVec3::ONE), ..solid.grid };
            let (mut numbers, mut pivots) = (vec![None; grid.len()], Vec::new());
            let home = |(at, crossing): (usize, &USizeVec3)| {
                *numbers[grid.index(crossing * grid.cells / points)].get_or_insert_with(|| {
                    pivots.push(at);
                    pivots.len() - 1
                })
            };
            let homes = solid.crossings.iter().enumerate().map(home).collect();
            if pivots.len() <= MOST_CLUMPS {
                return Clumps { homes, pivots };
            }
            side += 1;
        }
    }
}

impl<'a> ClumpSystem<'a> {
    pub fn new(clumps: &'a Clumps, points: &[DVec3]) -> ClumpSystem<'a> {
        let arms = points.iter().zip(&clumps.homes).map(|(point, home)| point - points[clumps.pivots[*home]]);
        let rows = (0..6 * clumps.pivots.len()).map(|row| vec![0.0; row / 6 * 6 + 6]).collect();
        ClumpSystem { clumps, arms: arms.collect(), rows, firsts: Vec::new() }
    }

    /// Takes in the block of the solid's matrix at a row and a column, and its mirror image if those differ.
    pub fn add(&mut self, a: usize, b: usize, block: DMat3) {
        let (own, other) = (self.clumps.homes[a], self.clumps.homes[b]);
        let turned = block * -crossing(self.arms[b]);
        let lever = |m: DMat3| {
            DMat3::from_cols(
                self.arms[a].cross(m.x_axis),
                self.arms[a].cross(m.y_axis),
                self.arms[a].cross(m.z_axis),
            )
        };
        for (i, j, part) in [(0, 0, block), (0, 3, turned), (3, 0, lever(block)), (3, 3, lever(turned))] {
            let mut put = |row: usize, column: usize, part: DMat3| {
                for (row, values) in self.rows[row..row + 3].iter_mut().zip(part.to_cols_array_2d()) {
                    row[column..column + 3].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
                }
            };
            if own >= other {
                put(6 * own + i, 6 * other + j, part.transpose());
            }
            if own <= other && a != b {
                put(6 * other + j, 6 * own + i, part);
            }
        }
    }

    pub fn factor(&mut self) {
        for at in 0..self.rows.len() {
            let (above, [row, ..]) = self.rows.split_at_mut(at) else { unreachable!("the row is there") };
            let first = row[..at].iter().position(|it| *it != 0.0).unwrap_or(at);
            for (column, earlier) in above.iter().enumerate().skip(first) {
                let shared = first.max(self.firsts[column])..column;
                row[column] = (row[column] - dot(&row[shared.clone()], &earlier[shared])) * earlier[column];
            }
            let pivot = row[at] - dot(&row[first..at], &row[first..at]);
            row[at] = if pivot > LEAST_PIVOT * row[at] { pivot.sqrt().recip() } else { 0.0 };
            self.firsts.push(first);
        }
    }

    /// Adds to `moves` how the clumps answer these forces. Pinned points take no part.
    pub fn solve(&self, forces: &[DVec3], is_free: &[bool], moves: &mut [DVec3]) {
        let free = || (0..forces.len()).filter(|at| is_free[*at]).map(|at| (at, 2 * self.clumps.homes[at]));
        let mut loads = vec![DVec3::ZERO; self.rows.len() / 3];
        for (at, home) in free() {
            loads[home] += forces[at];
            loads[home + 1] += self.arms[at].cross(forces[at]);
        }
        let mut values: Vec<f64> = loads.iter().flat_map(DVec3::to_array).collect();
        for (at, (row, &first)) in self.rows.iter().zip(&self.firsts).enumerate() {
            values[at] = (values[at] - dot(&row[first..at], &values[first..at])) * row[at];
        }
        for (at, (row, &first)) in self.rows.iter().zip(&self.firsts).enumerate().rev() {
            let value = values[at] * row[at];
            values[at] = value;
            values[first..at].iter_mut().zip(&row[first..at]).for_each(|(it, entry)| *it -= entry * value);
        }
        for (at, home) in free() {
            let [linear, angular] = [home, home + 1].map(|it| DVec3::from_slice(&values[3 * it..]));
            moves[at] += linear + angular.cross(self.arms[at]);
        }
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
