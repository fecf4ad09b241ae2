//! One square of the shadow map, and the filter that reads it.

use std::sync::LazyLock;

use fearless_simd::f32x8;

use crate::render::grid::{BLOCK, BLOCKS, SPAN, TILE, centers};
use crate::render::lanes::*;

/// A page is drawn like a tile. This many texels at each side repeat its neighbours', so that the filter
/// never needs two pages.
const BORDER: usize = 4;
/// The distance between pages in texels.
pub(super) const PITCH: usize = TILE - 2 * BORDER;
/// The side of the filter's window in texels.
const TAPS: usize = 2 * BORDER;
/// Into how many steps the filter's radius and its position within a texel are divided.
pub(super) const STEPS: usize = 16;

/// The weights of a tent filter, by its radius (from two texels to four) and then its position.
static TENTS: LazyLock<[[f32; TAPS]; STEPS * STEPS]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let middle = |step: usize| (step as f32 + 0.5) / STEPS as f32;
        let (radius, center) =
            (2.0 + 2.0 * middle(index / STEPS), (BORDER - 1) as f32 + middle(index % STEPS));
        let weights: [f32; TAPS] = std::array::from_fn(|tap| (radius - (tap as f32 - center).abs()).max(0.0));
        weights.map(|weight| weight / weights.iter().sum::<f32>())
    })
});

type Texels = [[f32; TILE]; TILE];

pub(super) struct Page {
    /// Of what is opaque: towards the sun, in texels from the camera.
    depths: Texels,
    /// If transparent things are over that: the depth of the nearest, and how much light they stop together.
    veil: Option<Box<[Texels; 2]>>,
    /// What bounds the depths in each block and the eight around it: the three terms of a plane that is
    /// above them all, and the least opaque one. Only a surface that passes between needs filtering.
    bounds: [[f32; 4]; BLOCKS],
}

impl Default for Page {
    fn default() -> Page {
        Page { depths: [[0.0; TILE]; TILE], veil: None, bounds: [[0.0; 4]; BLOCKS] }
    }
}

impl Page {
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, opaque: &[LaneRow], veil: Option<&Veil>) {
        copy_blocks(&mut self.depths, opaque);
        self.veil = veil.map(|veil| {
            let mut texels = self.veil.take().unwrap_or_else(|| Box::new([[[0.0; TILE]; TILE]; 2]));
            copy_blocks(&mut texels[0], &veil.depths);
            copy_blocks(&mut texels[1], &veil.alphas);
            texels
        });
        let (opaque, rows) = (&opaque[..BLOCKS], &veil.map_or(opaque, |veil| &veil.depths)[..BLOCKS]);
        // The middle of a window is never in the outermost blocks.
        for y in 1..SPAN - 1 {
            for block in y * SPAN + 1..(y + 1) * SPAN - 1 {
                let [a, b, c, d] = [0, 3, 12, 15].map(|corner| rows[block].0[corner]);
                let (across, down) = ((b - a) / 3.0, (c - a) / 3.0);
                let smooth = ((d - c) - (b - a)).abs() < 0.5 && across.abs() + down.abs() < 8.0;
                let (across, down) = if smooth { (across, down) } else { (0.0, 0.0) };
                let (mut highest, mut lowest) = (floats(simd, f32::MIN), floats(simd, f32::MAX));
                let (x, y) = centers(simd, block);
                for around in 0..9 {
                    let (dx, dy) = (around % 3 - 1, around / 3 - 1);
                    let other = (block as i32 + dy * SPAN as i32 + dx) as usize % BLOCKS;
                    let depths = rows[other].load(simd);
                    highest = highest.max(depths - (across * dx as f32 + down * dy as f32) * BLOCK as f32);
                    lowest = lowest.min(opaque[other].load(simd));
                }
                self.bounds[block] =
                    [across, down, (highest - (x * across + y * down)).reduce_max(), lowest.reduce_min()];
            }
        }
    }
}

/// The veil of a page that is being drawn, block by block.
#[derive(Default)]
pub(super) struct Veil {
    /// Where nothing is transparent, that of what is opaque.
    pub depths: Vec<LaneRow>,
    pub alphas: Vec<LaneRow>,
}

fn copy_blocks(texels: &mut Texels, blocks: &[LaneRow]) {
    for (lines, blocks) in texels.chunks_exact_mut(BLOCK).zip(blocks.chunks_exact(SPAN)) {
        for (y, line) in lines.iter_mut().enumerate() {
            for (texels, block) in line.as_chunks_mut::<BLOCK>().0.iter_mut().zip(blocks) {
                *texels = block.0.as_chunks().0[y];
            }
        }
    }
}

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
}

impl Taps {
    /// `at` is in texels from the page's corner, leaving out its border.
    #[inline(always)]
    pub fn set<S: Simd>(
        &mut self,
        at: [Floats<S>; 2],
        depth: Floats<S>,
        slope: [Floats<S>; 2],
        radius: Ints<S>,
    ) {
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
    }

    /// Sets the `light` of those `lanes` that the page shadows at all.
    #[inline(always)]
    pub fn filter<'a, S: Simd>(&self, simd: S, page: &'a Page, lanes: Mask<S>, light: &mut LaneRow) {
        let mut bounds = [[0.0; 4]; LANES];
        for (bounds, &block) in bounds.iter_mut().zip(&self.blocks.0) {
            *bounds = page.bounds[block as usize % BLOCKS];
        }
        let [a, b, c, d]: [LaneRow; 4] = bytemuck::cast::<_, [[f32; LANES]; 4]>(bounds).map(LaneRow);
        let (first, second) =
            (a.load(simd).deinterleave(b.load(simd)), c.load(simd).deinterleave(d.load(simd)));
        let ((across, start), (down, lowest)) =
            (first.0.deinterleave(second.0), first.1.deinterleave(second.1));

        let ([x, y], [dx, dy], depth) =
            (load(simd, &self.at), load(simd, &self.slope), self.depth.load(simd));
        let parting = ((dx - across).abs() + (dy - down).abs()) * BORDER as f32;
        let lit = (depth - parting).simd_gt(across * x + down * y + start);
        let dark = (depth + (dx.abs() + dy.abs()) * BORDER as f32).simd_lt(lowest);
        let old = light.load(simd);
        light.store((lanes & dark).select(floats(simd, 0.0), old));

        let (tents, zero) = (&*TENTS, f32x8::splat(simd, 0.0));
        let columns = f32x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        for lane in Ones(bits(lanes & !(lit | dark))) {
            let (left, top) =
                ((self.corner[0].0[lane] as usize).min(PITCH), (self.corner[1].0[lane] as usize).min(PITCH));
            let (across, down) = (
                &tents[usize::from(self.tents[0].0[lane] as u8)],
                &tents[usize::from(self.tents[1].0[lane] as u8)],
            );
            let (mut surface, mut hidden) =
                (columns * self.slope[0].0[lane] + self.corner_depth.0[lane], zero);
            let line = |texels: &'a Texels, row: usize| &texels[top + row][left..left + TAPS];
            if let Some([depths, alphas]) = page.veil.as_deref() {
                for (row, &weight) in down.iter().enumerate() {
                    let veiled = f32x8::from_slice(simd, line(depths, row)).simd_gt(surface);
                    let stopped = veiled.select(f32x8::from_slice(simd, line(alphas, row)), zero);
                    let blocked = f32x8::from_slice(simd, line(&page.depths, row)).simd_gt(surface);
                    hidden += blocked.select(zero + 1.0, stopped) * weight;
                    surface += self.slope[1].0[lane];
                }
            } else {
                // Two rows at a time, since each sum waits for the one before.
                let (mut lower, step, mut more) =
                    (surface + self.slope[1].0[lane], 2.0 * self.slope[1].0[lane], zero);
                for row in (0..TAPS).step_by(2) {
                    let blocked = f32x8::from_slice(simd, line(&page.depths, row)).simd_gt(surface);
                    hidden += blocked.select(f32x8::splat(simd, down[row]), zero);
                    let blocked = f32x8::from_slice(simd, line(&page.depths, row + 1)).simd_gt(lower);
                    more += blocked.select(f32x8::splat(simd, down[row + 1]), zero);
                    (surface, lower) = (surface + step, lower + step);
                }
                hidden += more;
            }
            let (low, high) = (hidden * f32x8::load_array_ref(simd, across)).split();
            let sums = low + high;
            light.0[lane] = 1.0 - ((sums[0] + sums[2]) + (sums[1] + sums[3]));
        }
    }
}
