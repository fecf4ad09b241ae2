//! How closely the points are packed, which says how much room each takes up.

use glam::Vec3;
use rayon::prelude::*;
use wide::f32x4;

use super::grid::{Blob, WIDTH};
use crate::engines::physics::fluid::cells::Cells;
use crate::engines::physics::fluid::kernel::{REACH, REST_DENSITY, lanes, spline, sum};
use crate::engines::physics::fluid::neighbours::Candidates;

/// A point with less than this share of the rest density swells, or a drop or a thread would be blurred away.
const SPARSE: f32 = 0.73;
/// A point with more neighbours than this is not sparse, nor is one with more in the cells around its own.
const MANY_NEIGHBOURS: usize = 24;
const MANY_CANDIDATES: usize = 150;

pub(super) struct Cloud {
    /// In cells of the grid. Only the first `real` are not reflections.
    centers: Vec<Vec3>,
    real: usize,
    /// A cell of the grid, in spacings.
    cell: Vec3,
    cells: Cells,
    /// In spacings, and in the order of `cells`.
    sorted: Vec<f32x4>,
}

impl Cloud {
    pub fn new(centers: Vec<Vec3>, real: usize, cell: Vec3) -> Cloud {
        let mut cells = Cells::default();
        cells.sort(centers.iter().map(|center| *center * cell), 0);
        let sorted = (0..centers.len()).map(|place| lanes(centers[cells.index(place)] * cell)).collect();
        Cloud { centers, real, cell, cells, sorted }
    }

    /// A blob for each point, in groups that lie close together.
    pub fn clumps(&self) -> Vec<Vec<Blob>> {
        let of_slab = |(slab, _)| {
            let (mut clumps, mut candidates, mut near) =
                (Vec::<Vec<Blob>>::new(), Candidates::default(), Candidates::NONE_NEAR);
            self.cells.for_each(slab, |cell, around| {
                let is_crowded = around.iter().map(|run| run.len()).sum::<usize>() > MANY_CANDIDATES;
                if !is_crowded {
                    candidates.gather(around, &self.sorted, 0);
                }
                for place in cell.clone() {
                    let count = (!is_crowded).then(|| candidates.within_reach(self.sorted[place], &mut near));
                    let few = count.filter(|count| *count <= MANY_NEIGHBOURS);
                    let density = few.map_or(1.0, |count| self.density(place, &near[..count]));
                    let swelling = (SPARSE / density.max(0.3)).max(1.0);
                    let center = self.centers[self.cells.index(place)];
                    let blob = Blob::new(center, swelling * swelling / self.cell.element_product());
                    // Cells that are very far apart can share a number.
                    let is_close = |other: &Blob| (other.first - blob.first).abs().max_element() < WIDTH;
                    if place == cell.start || !is_close(&clumps[clumps.len() - 1][0]) {
                        clumps.push(Vec::with_capacity(cell.end - place));
                    }
                    clumps.last_mut().expect("a cell starts a clump").push(blob);
                }
            });
            clumps
        };
        self.cells.slabs().into_par_iter().flat_map_iter(of_slab).collect()
    }

    /// How many points' worth of room has been lost where they are denser than at rest.
    pub fn squeezed(&self) -> f64 {
        let of_slab = |(slab, _)| {
            let (mut lost, mut candidates, mut near) = (0.0, Candidates::default(), Candidates::NONE_NEAR);
            self.cells.for_each(slab, |cell, around| {
                candidates.gather(around, &self.sorted, 0);
                for place in cell.filter(|place| self.cells.index(*place) < self.real) {
                    let count = candidates.within_reach(self.sorted[place], &mut near);
                    lost += 1.0 - 1.0 / f64::from(self.density(place, &near[..count])).max(1.0);
                }
            });
            lost
        };
        self.cells.slabs().into_par_iter().map(of_slab).collect::<Vec<f64>>().into_iter().sum()
    }

    /// As a share of that at rest.
    fn density(&self, place: usize, near: &[u32]) -> f32 {
        let mut density = f32x4::ZERO;
        for four in near.chunks(4) {
            let mut squares = [REACH * REACH; 4];
            for (square, &other) in squares.iter_mut().zip(four) {
                let apart = self.sorted[other as usize] - self.sorted[place];
                *square = sum(apart * apart);
            }
            density += spline(f32x4::from_array(squares).sqrt()).0;
        }
        sum(density) / REST_DENSITY
    }
}
