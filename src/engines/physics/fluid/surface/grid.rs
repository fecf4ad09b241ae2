//! The samples of the field, and what each point adds to them.

use glam::{DVec3, IVec3, Vec3};
use wide::f32x4;

use super::block::CELLS;
use super::cloud::Cloud;
use crate::engines::physics::fluid::cells::Cells;
use crate::engines::physics::fluid::kernel::sum;
use crate::engines::physics::fluid::{Fluid, median};

/// A blob is this many samples wide, which is four spacings.
pub(super) const WIDTH: i32 = 8;
/// Points further from the rest than this many cells are too small to see, and are left out.
const FURTHEST: i32 = 1 << 22;

/// A tank's walls and floor lie exactly on samples.
pub(super) struct SampleGrid {
    pub origin: DVec3,
    pub cell: DVec3,
    /// The first and last samples in the tank.
    pub low: IVec3,
    pub high: IVec3,
    spacing: f64,
}

/// A point's share of the field: the product of a row of weights for each axis.
pub(super) struct Blob {
    pub first: IVec3,
    pub weights: [[f32; WIDTH as usize]; 3],
}

/// A block, and the index of a clump that reaches it.
pub(super) type BlockEntry = ([i32; 3], u32);

impl SampleGrid {
    pub fn new(fluid: &Fluid, positions: &[DVec3]) -> SampleGrid {
        let (spacing, furthest) = (fluid.spacing, DVec3::splat(f64::from(2 * FURTHEST)));
        let (mut corner, mut cell, mut counts) = (DVec3::ZERO, DVec3::splat(spacing / 2.0), None);
        if let Some(tank) = fluid.tank {
            let (size, walls) = (tank.size, tank.walls());
            let whole = (size / cell).round().max(DVec3::ONE);
            (corner, cell, counts) =
                (walls.min, (size / whole).with_y(cell.y), Some(whole.with_y(f64::INFINITY)));
        }
        // In whole blocks, so that the mesh does not depend on where the middle is.
        let middle = ((median(positions.iter().copied()) - corner) / cell / f64::from(CELLS)).round()
            * f64::from(CELLS);
        let (low, high) = counts.map_or((-furthest, furthest), |counts| (-middle, counts - middle));
        let (low, high) = (low.max(-furthest).as_ivec3(), high.min(furthest).as_ivec3());
        SampleGrid { origin: corner + middle * cell, cell, low, high, spacing }
    }

    /// The points that are not too far off, and after them their reflections in the tank's walls, which make the
    /// surface meet those squarely.
    pub fn cloud(&self, positions: &[DVec3]) -> Cloud {
        let in_cells = positions.iter().map(|position| ((*position - self.origin) / self.cell).as_vec3());
        let mut centers: Vec<Vec3> = in_cells.filter(|it| it.abs().max_element() < FURTHEST as f32).collect();
        let real = centers.len();
        for axis in 0..3 {
            for index in 0..centers.len() {
                for wall in [self.low[axis] as f32, self.high[axis] as f32] {
                    let mut image = centers[index];
                    if (image[axis] - wall).abs() < (WIDTH / 2) as f32 && centers.len() < Cells::MOST {
                        image[axis] = 2.0 * wall - image[axis];
                        centers.push(image);
                    }
                }
            }
        }
        Cloud::new(centers, real, (self.cell / self.spacing).as_vec3())
    }

    /// Sorted by block.
    pub fn by_block(&self, clumps: &[Vec<Blob>]) -> Vec<BlockEntry> {
        let mut entries = Vec::with_capacity(4 * clumps.len());
        for (index, clump) in clumps.iter().enumerate() {
            let (least, most) = clump.iter().fold((IVec3::MAX, IVec3::MIN), |(least, most), blob| {
                (least.min(blob.first), most.max(blob.first))
            });
            let first = (least.max(self.low) - 1).div_euclid(IVec3::splat(CELLS));
            let last = (most + WIDTH - 1).min(self.high).div_euclid(IVec3::splat(CELLS));
            for x in first.x..last.x + 1 {
                for y in first.y..last.y + 1 {
                    entries.extend((first.z..last.z + 1).map(|z| ([x, y, z], index as u32)));
                }
            }
        }
        entries.sort_by_key(|entry| entry.0);
        entries
    }
}

impl Blob {
    /// Its samples add up to `total`.
    pub fn new(center: Vec3, total: f32) -> Blob {
        let first = center.floor().as_ivec3() - (WIDTH / 2 - 1);
        let mut weights = [[0.0; WIDTH as usize]; 3];
        for (axis, row) in weights.iter_mut().enumerate() {
            let start = f32x4::splat(first[axis] as f32 - center[axis]);
            let halves = [[0.0, 1.0, 2.0, 3.0], [4.0, 5.0, 6.0, 7.0]].map(|steps| {
                let along = (start + f32x4::from_array(steps)) * (2.0 / WIDTH as f32);
                let bump = f32x4::ONE - along * along;
                bump * bump * bump
            });
            let scale = if axis == 0 { total } else { 1.0 } / sum(halves[0] + halves[1]);
            *row = bytemuck::cast([halves[0] * scale, halves[1] * scale]);
        }
        Blob { first, weights }
    }
}
