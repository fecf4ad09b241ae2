//! The samples of the field, and what each point adds to them.

use fearless_simd::f32x8;
use fearless_simd::prelude::*;
use glam::{DVec3, IVec3, Vec3};
use rayon::prelude::*;

use super::block::CELLS;
use super::cloud::Cloud;
use crate::engines::physics::fluid::cells::Cells;
use crate::engines::physics::fluid::{Fluid, median};

/// A blob is this many samples wide, which is four spacings.
pub(super) const WIDTH: i32 = 8;
/// The middle of the points is taken from about this many.
const ENOUGH_FOR_A_MIDDLE: usize = 100;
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
        let some = positions.iter().copied().step_by(positions.len().div_ceil(ENOUGH_FOR_A_MIDDLE));
        // In whole blocks, so that the mesh does not depend on where the middle is.
        let middle = ((median(some) - corner) / cell / f64::from(CELLS)).round() * f64::from(CELLS);
        let (low, high) = counts.map_or((-furthest, furthest), |counts| (-middle, counts - middle));
        let (low, high) = (low.max(-furthest).as_ivec3(), high.min(furthest).as_ivec3());
        SampleGrid { origin: corner + middle * cell, cell, low, high, spacing }
    }

    /// The points that are not too far off, and after them their reflections in the tank's walls, which stand for
    /// what those add to the density.
    pub fn cloud(&self, positions: &[DVec3]) -> Cloud {
        let in_cells = positions.iter().map(|position| ((*position - self.origin) / self.cell).as_vec3());
        let near = in_cells.filter(|it| it.abs().max_element() < FURTHEST as f32);
        let mut centers = Vec::with_capacity(2 * positions.len());
        centers.extend(near.map(|center| center.clamp(self.low.as_vec3(), self.high.as_vec3())));
        let real = centers.len();
        for axis in 0..3 {
            let count = centers.len();
            for wall in [self.low[axis] as f32, self.high[axis] as f32] {
                let near: Vec<Vec3> =
                    centers[..count].iter().copied().filter(|it| is_near(it[axis], wall)).collect();
                let images = near.into_iter().map(|it| it + Vec3::AXES[axis] * (2.0 * (wall - it[axis])));
                centers.extend(images.take(Cells::MOST - centers.len()));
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
        // One number is quicker to compare than four.
        let key = |(block, clump): &BlockEntry| {
            block.iter().rfold(0, |key, part| key << 32 | u128::from(*part as u32)) << 32 | u128::from(*clump)
        };
        entries.par_sort_unstable_by_key(key);
        entries
    }

    /// Its samples add up to `total`. What would stick out of the tank is folded back in, so that the surface meets the
    /// walls squarely.
    #[inline(always)]
    pub fn blob<S: Simd>(&self, simd: S, center: Vec3, total: f32) -> Blob {
        const AREA: f32 = 32.0 / 35.0 * (WIDTH / 2) as f32;
        let whole = center.as_ivec3().as_vec3();
        // `floor` would be a call to the library.
        let floor = Vec3::select(whole.cmpgt(center), whole - 1.0, whole);
        let (first, steps) =
            (floor - (WIDTH / 2 - 1) as f32, f32x8::load_array(simd, [0., 1., 2., 3., 4., 5., 6., 7.]));
        let mut blob = Blob { first: first.as_ivec3(), weights: Default::default() };
        for (axis, row) in blob.weights.iter_mut().enumerate() {
            let (samples, center) = (steps + first[axis], center[axis]);
            let mut weights = bump(samples - center);
            for wall in [self.low[axis] as f32, self.high[axis] as f32] {
                if is_near(center, wall) {
                    weights += bump(samples - (2.0 * wall - center));
                }
            }
            *row = *(weights * (if axis == 0 { total } else { 1.0 } / AREA));
        }
        blob
    }
}

/// Whether a blob reaches a wall.
#[inline(always)]
fn is_near(center: f32, wall: f32) -> bool {
    (center - wall).abs() < (WIDTH / 2) as f32
}

#[inline(always)]
fn bump<S: Simd>(offsets: f32x8<S>) -> f32x8<S> {
    let along = offsets * (2.0 / WIDTH as f32);
    let bump = (-(along * along) + 1.0).max(0.0);
    bump * bump * bump
}
