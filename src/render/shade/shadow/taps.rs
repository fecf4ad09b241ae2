//! The window of a page that each point reads, and the tent that weighs its texels.

use std::sync::LazyLock;

use fearless_simd::f32x8;

use super::lookup::Located;
use super::page::{BORDER, PITCH, Page, Texels};
use crate::render::grid::{BLOCK, BLOCKS, SPAN};
use crate::render::lanes::*;

/// The side of the filter's window in texels.
pub(super) const TAPS: usize = 2 * BORDER;
/// Into how many steps the filter's radius and its position within a texel are divided.
pub(super) const STEPS: usize = 16;

/// The weights of a tent filter, by its radius (from two texels to four) and then its position.
pub(super) static TENTS: LazyLock<[[f32; TAPS]; STEPS * STEPS]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let middle = |step: usize| (step as f32 + 0.5) / STEPS as f32;
        let (radius, center) =
            (2.0 + 2.0 * middle(index / STEPS), (BORDER - 1) as f32 + middle(index % STEPS));
        let weights: [f32; TAPS] = std::array::from_fn(|tap| (radius - (tap as f32 - center).abs()).max(0.0));
        weights.map(|weight| weight / weights.iter().sum::<f32>())
    })
});

/// Sixteen points of surfaces, each within its page.
#[derive(Default)]
pub(super) struct Taps {
    /// In texels from the page's corner.
    at: [LaneRow; 2],
    depth: LaneRow,
    /// How the surface's depth changes per texel.
    slope: [LaneRow; 2],
    /// The window's top left texel, and the surface's depth there.
    corner: [LaneRow<i32>; 2],
    corner_depth: LaneRow,
    /// Which of the [`TENTS`] weighs the columns, and which the rows.
    tents: [LaneRow<i32>; 2],
    blocks: LaneRow<i32>,
    /// How much depth changes over a grain towards the light.
    pub grain: LaneRow,
}

/// The texels that one lane reads.
pub(super) struct TapWindow<'a, S: Simd> {
    left: usize,
    top: usize,
    pub across: f32x8<S>,
    pub down: &'a [f32; TAPS],
    /// The surface's depths along the first row, and what each row adds.
    pub surface: f32x8<S>,
    pub step: f32,
}

impl<S: Simd> TapWindow<'_, S> {
    #[inline(always)]
    pub fn line(&self, texels: &Texels, row: usize) -> f32x8<S> {
        f32x8::from_slice(self.across.simd, &texels[self.top + row][self.left..self.left + TAPS])
    }

    /// How far a texel is above the surface.
    #[inline(always)]
    pub fn gap(&self, texels: &Texels, column: usize, row: usize) -> f32 {
        texels[self.top + row][self.left + column] - self.surface[column] - self.step * row as f32
    }

    /// A row and the next.
    #[inline(always)]
    pub fn lines(&self, texels: &Texels, row: usize) -> Floats<S> {
        self.line(texels, row).combine(self.line(texels, row + 1))
    }

    /// Weighs the sums of the columns.
    #[inline(always)]
    pub fn total(&self, columns: f32x8<S>) -> f32 {
        let (low, high) = (columns * self.across).split();
        let sums = low + high;
        (sums[0] + sums[2]) + (sums[1] + sums[3])
    }
}

impl Taps {
    /// The points are in texels from the page's corner, leaving out its border.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, Located { at, depth, slope, radius, grain_deep, .. }: Located<S>) {
        let (mut corner_depth, mut blocks) = (depth, ints(depth.simd, 0));
        for axis in [1, 0] {
            let at = at[axis].at_least(0.0).at_most(PITCH as f32 - 0.01);
            let within = at + 0.5 - (at + 0.5).floor();
            self.at[axis].store(at + BORDER as f32);
            self.corner[axis].store((at + 0.5).to_int::<Ints<S>>());
            self.tents[axis].store(radius * STEPS as i32 + (within * STEPS as f32).to_int::<Ints<S>>());
            corner_depth -= slope[axis] * (within + (BORDER - 1) as f32);
            blocks = blocks * SPAN as i32 + ((at.to_int::<Ints<S>>() + BORDER as i32) >> BLOCK.ilog2());
        }
        store(&mut self.slope, slope);
        self.depth.store(depth);
        self.corner_depth.store(corner_depth);
        self.blocks.store(blocks);
        self.grain.store(grain_deep);
    }

    /// Bounds on heights above the surface, all over each window: under what is opaque, and over everything.
    #[inline(always)]
    pub fn heights<S: Simd>(&self, simd: S, page: &Page) -> (Floats<S>, Floats<S>) {
        let mut bounds = [[0.0; 4]; LANES];
        for (bounds, &block) in bounds.iter_mut().zip(&self.blocks.0) {
            *bounds = page.bounds[block as usize % BLOCKS];
        }
        let [across, down, start, lowest] = unzip_fours(simd, bounds);
        let ([x, y], [dx, dy], depth) =
            (load(simd, &self.at), load(simd, &self.slope), self.depth.load(simd));
        let parting = ((dx - across).abs() + (dy - down).abs()) * BORDER as f32;
        let highest = across * x + down * y + start - (depth - parting);
        (lowest - (depth + (dx.abs() + dy.abs()) * BORDER as f32), highest)
    }

    /// Where a point is among the four middle texels of its window, from 0 to 1.
    #[inline(always)]
    pub fn within(&self, lane: usize) -> [f32; 2] {
        [0, 1].map(|axis| self.at[axis].0[lane] + 0.5 - (self.corner[axis].0[lane] + BORDER as i32) as f32)
    }

    #[inline(always)]
    pub fn window<'a, S: Simd>(
        &self,
        simd: S,
        tents: &'a [[f32; TAPS]; STEPS * STEPS],
        lane: usize,
    ) -> TapWindow<'a, S> {
        let columns = f32x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        TapWindow {
            left: (self.corner[0].0[lane] as usize).min(PITCH),
            top: (self.corner[1].0[lane] as usize).min(PITCH),
            across: f32x8::load_array_ref(simd, &tents[usize::from(self.tents[0].0[lane] as u8)]),
            down: &tents[usize::from(self.tents[1].0[lane] as u8)],
            surface: columns * self.slope[0].0[lane] + self.corner_depth.0[lane],
            step: self.slope[1].0[lane],
        }
    }
}
