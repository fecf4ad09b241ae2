//! How closely the points are packed, which says how much room each takes up.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use glam::Vec3;
use rayon::prelude::*;

use super::grid::{Blob, SampleGrid, WIDTH};
use crate::engines::physics::fluid::cells::Cells;
use crate::engines::physics::fluid::kernel::{REST_DENSITY, spline, splines};
use crate::engines::physics::fluid::neighbours::{Candidates, Near, Positions, squares};

/// A point with less than this share of the rest density swells, or a drop or a thread would be blurred away.
const SPARSE: f32 = 0.73;
/// A point with more neighbours than this is not sparse, nor is one with more in the cells around its own.
const MANY_NEIGHBOURS: usize = 23;
const MANY_CANDIDATES: usize = 150;

pub(super) struct Cloud {
    /// In cells of the grid. Only the first `real` are not reflections.
    centers: Vec<Vec3>,
    real: usize,
    /// A cell of the grid, in spacings.
    cell: Vec3,
    cells: Cells,
    /// In spacings, and in the order of `cells`.
    sorted: Positions,
}

impl Cloud {
    pub fn new(centers: Vec<Vec3>, real: usize, cell: Vec3) -> Cloud {
        let (mut cells, mut sorted) = (Cells::default(), Positions::default());
        cells.sort(centers.par_iter().map(|center| *center * cell), 0);
        let positions: Vec<Vec3> =
            (0..centers.len()).map(|place| centers[cells.index(place)] * cell).collect();
        sorted.set(positions.into_iter());
        Cloud { centers, real, cell, cells, sorted }
    }

    fn is_real(&self, place: &usize) -> bool {
        self.cells.index(*place) < self.real
    }

    /// A blob for each real point, in groups that lie close together.
    pub fn clumps(&self, level: Level, grid: &SampleGrid) -> Vec<Vec<Blob>> {
        let of_slab = |(slab, _)| {
            let (mut clumps, mut candidates, mut near) =
                (Vec::<Vec<Blob>>::new(), Candidates::new(), Near::new());
            dispatch!(level, simd => for (cell, around) in self.cells.of_slab(slab) {
                let is_crowded = around.iter().map(|run| run.len()).sum::<usize>() > MANY_CANDIDATES;
                let (mut is_first, end) = (true, cell.end);
                for place in cell.clone().filter(|place| self.is_real(place)) {
                    let mut swelling = 1.0;
                    if !is_crowded {
                        if is_first {
                            candidates.gather(simd, (cell.clone(), &around), &self.sorted, 0);
                        }
                        candidates.within_reach(simd, place as u32, self.sorted.at(place), &mut near);
                        if near.count <= MANY_NEIGHBOURS {
                            swelling = (SPARSE / density(simd, &near).max(0.3)).max(1.0);
                        }
                    }
                    let center = self.centers[self.cells.index(place)];
                    let blob = grid.blob(simd, center, swelling * swelling / self.cell.element_product());
                    // Cells that are very far apart can share a number.
                    let is_close = |other: &Blob| (other.first - blob.first).abs().max_element() < WIDTH;
                    if std::mem::take(&mut is_first) || !is_close(&clumps[clumps.len() - 1][0]) {
                        clumps.push(Vec::with_capacity(end - place));
                    }
                    clumps.last_mut().expect("a cell starts a clump").push(blob);
                }
            });
            clumps
        };
        self.cells.slabs().into_par_iter().flat_map_iter(of_slab).collect()
    }

    /// How many points' worth of room has been lost where they are denser than at rest.
    pub fn squeezed(&self, level: Level) -> f64 {
        let of_slab = |(slab, _)| {
            let (mut lost, mut candidates, mut near) = (0.0, Candidates::new(), Near::new());
            dispatch!(level, simd => for (cell, around) in self.cells.of_slab(slab) {
                candidates.gather(simd, (cell.clone(), &around), &self.sorted, 0);
                for place in cell.filter(|place| self.is_real(place)) {
                    candidates.within_reach(simd, place as u32, self.sorted.at(place), &mut near);
                    lost += 1.0 - 1.0 / f64::from(density(simd, &near)).max(1.0);
                }
            });
            lost
        };
        self.cells.slabs().into_par_iter().map(of_slab).collect::<Vec<f64>>().into_iter().sum()
    }
}

/// As a share of that at rest.
#[inline(always)]
fn density<S: Simd>(simd: S, near: &Near) -> f32 {
    let mut density = f32x16::splat(simd, 0.0);
    for first in (0..near.count).step_by(16) {
        density += splines(squares(near.vectors(simd, first)).sqrt()).0;
    }
    (density.reduce_sum() + spline(0.0).0) / REST_DENSITY
}
