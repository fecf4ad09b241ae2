//! The fluid's skin: a closed mesh around its points.
//!
//! Each point is blurred into a field, which is marched where it is half full. Only blocks of the grid that
//! have points near them exist, so spray and stray points cost little wherever they are.

mod block;
mod cloud;
mod grid;
mod pane;
mod skin;

use fearless_simd::Level;
use glam::DVec3;
use rayon::prelude::*;

use self::block::SampleBlock;
use self::grid::SampleGrid;
use self::skin::SewnPatches;
use super::Fluid;
use crate::engines::physics::RigidTransform;
use crate::geometry::Mesh;

impl Fluid {
    /// The mesh, and where in the world its origin is.
    pub fn surface(&self, positions: &[DVec3]) -> (RigidTransform, Mesh) {
        self.surface_with(Level::new(), positions)
    }

    pub(super) fn surface_with(&self, level: Level, positions: &[DVec3]) -> (RigidTransform, Mesh) {
        let place = self.tank.map(|tank| tank.place).unwrap_or_default();
        if positions.is_empty() {
            return (place, Mesh::new(Vec::new(), Vec::new(), Vec::new()));
        }
        let positions = &self.in_tank(positions);
        let grid = SampleGrid::new(self, positions);
        let clumps = grid.cloud(positions).clumps(level, &grid);
        let entries = grid.by_block(&clumps);
        let blocks: Vec<_> = entries.chunk_by(|a, b| a.0 == b.0).collect();
        let patch = |block: &mut SampleBlock, entries: &&[_]| block.patch(level, &grid, &clumps, entries);
        let patches: Vec<_> = blocks.par_iter().map_init(SampleBlock::new, patch).collect();
        (
            RigidTransform { position: place.apply(grid.origin), ..place },
            SewnPatches::new(&patches).finish(&grid),
        )
    }

    /// The room that the points take up: each has its mass ÷ the density measured around it. Where that is
    /// less than at rest the difference is air, and is not counted.
    pub fn volume(&self, positions: &[DVec3]) -> f64 {
        if positions.is_empty() {
            return 0.0;
        }
        let positions = &self.in_tank(positions);
        (positions.len() as f64 - SampleGrid::new(self, positions).cloud(positions).squeezed(Level::new()))
            * self.point_volume()
    }

    /// In the space of its tank, if it has one.
    fn in_tank(&self, positions: &[DVec3]) -> Vec<DVec3> {
        positions.iter().map(|&position| self.tank.map_or(position, |tank| tank.local(position))).collect()
    }
}
