//! The fluid's skin: a closed mesh around its points.
//!
//! Each point is blurred into a field, which is marched where it is half full. Only blocks of the grid that
//! have points near them exist, so spray and stray points cost little wherever they are.

mod block;
mod cloud;
mod grid;
mod skin;

use glam::DVec3;
use rayon::prelude::*;

use self::block::SampleBlock;
use self::grid::SampleGrid;
use self::skin::SewnPatches;
use super::Fluid;
use crate::geometry::Mesh;

impl Fluid {
    /// The mesh is relative to the point that comes with it.
    pub fn surface(&self, positions: &[DVec3]) -> (DVec3, Mesh) {
        if positions.is_empty() {
            return (DVec3::ZERO, Mesh::new(Vec::new(), Vec::new(), Vec::new()));
        }
        let grid = SampleGrid::new(self, positions);
        let clumps = grid.cloud(positions).clumps();
        let entries = grid.by_block(&clumps);
        let blocks: Vec<_> = entries.chunk_by(|a, b| a.0 == b.0).collect();
        let patch = |block: &mut SampleBlock, entries: &&[_]| block.patch(&grid, &clumps, entries);
        let patches: Vec<_> = blocks.par_iter().map_init(SampleBlock::new, patch).collect();
        (grid.origin, SewnPatches::new(&patches).finish(&grid))
    }

    /// The room that the points take up: each has its mass ÷ the density measured around it. Where that is
    /// less than at rest the difference is air, and is not counted.
    pub fn volume(&self, positions: &[DVec3]) -> f64 {
        if positions.is_empty() {
            return 0.0;
        }
        (positions.len() as f64 - SampleGrid::new(self, positions).cloud(positions).squeezed())
            * self.point_volume()
    }
}
