//! The window of a page that each point reads, and the tent that weighs its texels.

use std::sync::LazyLock;

use fearless_simd::f32x8;

use super::lookup::Located;
use super::page::{BORDER, PITCH, Page, Texels};
use crate::render::grid::{BLOCK, BLOCKS, SPAN, TILE};
use crate::render::lanes::*;

/// The side of the filter's window in texels.
pub(super) const TAPS: usize = 2 * BORDER;
/// Into how many steps the filter's radius and its position within a texel are divided.
pub(super) const STEPS: usize = 16;

/// The weights of a tent filter, by its radius (from two texels to four) and then its position.
pub(super) struct Tents {
    across: [[f32; TAPS]; STEPS * STEPS],
    /// The same, spread over the pairs of rows.
    down: Box<[[LaneRow; TAPS / 2]; STEPS * STEPS]>,
}

pub(super) static TENTS: LazyLock<Tents> = LazyLock::new(|| {
    let across: [[f32; TAPS]; STEPS * STEPS] = std::array::from_fn(|index| {
        let middle = |step: usize| (step as f32 + 0.5) / STEPS as f32;
        let (radius, center) =
            (2.0 + 2.0 * middle(index / STEPS), (BORDER - 1) as f32 + middle(index % STEPS));
        let weights: [f32; TAPS] = std::array::from_fn(|tap| (radius - (tap as f32 - center).abs()).max(0.0));
        weights.map(|weight| weight / weights.iter().sum::<f32>())
    });
    let spread = |tent: [f32; TAPS]| {
        std::array::from_fn(|pair| LaneRow(std::array::from_fn(|lane| tent[2 * pair + lane / TAPS])))
    };
    Tents { across, down: Box::new(across.map(spread)) }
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
    corner: LaneRow<i32>,
    corner_depth: LaneRow,
    /// How that changes from one pair of rows to the next.
    pair_step: LaneRow,
    /// Where the point is among the four middle texels, from 0 to 1.
    within: [LaneRow; 2],
    /// Which of the [`TENTS`] weighs the columns, and which the rows.
    tents: [LaneRow<i32>; 2],
    blocks: LaneRow<i32>,
    /// How much depth changes over a grain towards the light.
    pub grain: LaneRow,
}

/// The weights of one lane's window, and the surface under it. Rows are taken in pairs, which fill a vector.
pub(super) struct TapWindow<'a, S: Simd> {
    pub across: f32x8<S>,
    down: &'a [LaneRow; TAPS / 2],
    /// The surface's depths along the first pair, and what each pair adds.
    surface: Floats<S>,
    step: Floats<S>,
}

/// A page's texels, from the first of a window to its last.
pub(super) struct TapTexels<'a>(&'a [f32]);

impl TapTexels<'_> {
    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &self.0[row * TILE..][..TAPS]
    }

    #[inline(always)]
    pub fn pair<S: Simd>(&self, simd: S, pair: usize) -> Floats<S> {
        f32x8::from_slice(simd, self.row(2 * pair)).combine(f32x8::from_slice(simd, self.row(2 * pair + 1)))
    }
}

impl<S: Simd> TapWindow<'_, S> {
    #[inline(always)]
    pub fn surface(&self, pair: usize) -> Floats<S> {
        let mut surface = self.surface;
        for _ in 0..pair {
            surface += self.step;
        }
        surface
    }

    /// The weights of a pair's rows.
    #[inline(always)]
    pub fn down(&self, pair: usize) -> Floats<S> {
        self.down[pair].load(self.across.simd)
    }

    /// Weighs the sums of the columns.
    #[inline(always)]
    pub fn total(&self, columns: Floats<S>) -> f32 {
        let (even, odd) = columns.split();
        let (low, high) = ((even + odd) * self.across).split();
        let sums = low + high;
        (sums[0] + sums[2]) + (sums[1] + sums[3])
    }
}

impl Taps {
    /// The points are in texels from the page's corner, leaving out its border.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, Located { at, depth, slope, radius, grain_deep, .. }: Located<S>) {
        let (mut corner_depth, mut corner, mut blocks) = (depth, ints(depth.simd, 0), ints(depth.simd, 0));
        for axis in [1, 0] {
            let at = at[axis].at_least(0.0).at_most(PITCH as f32 - 0.01);
            let within = at + 0.5 - (at + 0.5).floor();
            self.at[axis].store(at + BORDER as f32);
            self.within[axis].store(within);
            corner = corner * TILE as i32 + (at + 0.5).to_int::<Ints<S>>();
            self.tents[axis].store(radius * STEPS as i32 + (within * STEPS as f32).to_int::<Ints<S>>());
            corner_depth -= slope[axis] * (within + (BORDER - 1) as f32);
            blocks = blocks * SPAN as i32 + ((at.to_int::<Ints<S>>() + BORDER as i32) >> BLOCK.ilog2());
        }
        store(&mut self.slope, slope);
        self.pair_step.store(slope[1] * 2.0);
        self.depth.store(depth);
        self.corner_depth.store(corner_depth);
        self.corner.store(corner);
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

    /// What a lane's crease is judged by.
    #[inline(always)]
    pub fn numbers(&self, lane: usize) -> [f32; 6] {
        let Taps { corner_depth, slope: [across, down], within: [x, y], grain, .. } = self;
        [corner_depth.0[lane], across.0[lane], down.0[lane], x.0[lane], y.0[lane], grain.0[lane]]
    }

    #[inline(always)]
    pub fn texels<'a>(&self, texels: &'a Texels, lane: usize) -> TapTexels<'a> {
        let first = (self.corner.0[lane] as u32 as usize).min(PITCH * TILE + PITCH);
        TapTexels(&texels.as_flattened()[first..first + (TAPS - 1) * TILE + TAPS])
    }

    #[inline(always)]
    pub fn window<'a, S: Simd>(&self, simd: S, tents: &'a Tents, lane: usize) -> TapWindow<'a, S> {
        let (columns, rows): (Floats<S>, Floats<S>) =
            ((LANE.load(simd) & 7).to_float(), (LANE.load(simd) >> 3).to_float());
        let step = floats(simd, self.pair_step.0[lane]);
        TapWindow {
            across: f32x8::load_array_ref(simd, &tents.across[usize::from(self.tents[0].0[lane] as u8)]),
            down: &tents.down[usize::from(self.tents[1].0[lane] as u8)],
            surface: columns * self.slope[0].0[lane] + self.corner_depth.0[lane] + rows * 0.5 * step,
            step,
        }
    }
}
