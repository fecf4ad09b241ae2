//! Meshes that are transparent or additive.

use super::Layers;
use super::layers::Patch;
use crate::render::grid::BLOCKS;
use crate::render::lanes::*;
use crate::render::raster::{Setup, Visibility};
use crate::render::shade::{Loans, Shading, Ticket};
use crate::scene::Paint;

/// How many of a block's latest sheets a triangle looks through for free lanes.
const LOOK_BACK: usize = 4;

/// The fragments of one instance. Small triangles that lie side by side share a sheet, and so are shaded
/// and blended together.
#[derive(Default)]
pub(crate) struct Translucent {
    sheets: Vec<Vec<BlockSheet>>,
    touched: Vec<usize>,
    /// The block and the number of each sheet that is in the queue.
    queued: Vec<(usize, usize, Ticket)>,
}

#[derive(Clone, Copy, Default)]
struct BlockSheet {
    ids: LaneRow<i32>,
    samples: LaneRow<i32>,
    depth: LaneRow,
}

impl Translucent {
    /// Adds a packet whose records will start at `first`. Returns whether any of it shows.
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        setup: &Setup,
        visibility: &Visibility,
        first: usize,
        order: u32,
    ) -> bool {
        self.sheets.resize(BLOCKS, Vec::new());
        kernel!(simd, {
            let mut shows = false;
            for triangles in setup.batches() {
                for &visit in triangles.visits() {
                    let block = triangles.block(simd, visit);
                    let samples = visibility.test(simd, &block, order);
                    if samples.simd_ne(0).any_true() {
                        let id = ints(simd, first as i32 + block.lane());
                        self.add(simd, block.index, id, samples, block.center_depth());
                        shows = true;
                    }
                }
            }
            shows
        })
    }

    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, block: usize, id: Ints<S>, samples: Ints<S>, depth: Floats<S>) {
        let sheets = &mut self.sheets[block];
        if sheets.is_empty() {
            self.touched.push(block);
        }
        let (mut waiting, mut next) = (samples.simd_ne(0), sheets.len().saturating_sub(LOOK_BACK));
        while waiting.any_true() {
            if next == sheets.len() {
                sheets.push(BlockSheet::default());
            }
            let sheet = &mut sheets[next];
            let (old_ids, old_samples, old_depth) =
                (sheet.ids.load(simd), sheet.samples.load(simd), sheet.depth.load(simd));
            let free = waiting & old_samples.simd_eq(0);
            sheet.ids.store(free.select(id, old_ids));
            sheet.samples.store(free.select(samples, old_samples));
            sheet.depth.store(free.select(depth, old_depth));
            (waiting, next) = (waiting & !free, next + 1);
        }
    }

    /// Shades what was drawn, and turns it into layers.
    pub fn finish<S: Simd>(&mut self, simd: S, paint: &Paint, shading: &mut Shading, layers: &mut Layers) {
        let alpha = paint.color[3].min(1.0);
        let material = shading.shader.materials.get(paint.material);
        let (hides, is_glass) = (
            if material.additive { 0.0 } else { alpha },
            material.is_glass && shading.shader.lights.is_some(),
        );
        let sheets = &self.sheets;
        let mut waiting = self
            .touched
            .iter()
            .flat_map(|&block| (0..sheets[block].len()).map(move |n| (block, n)))
            .peekable();
        kernel!(simd, {
            while waiting.peek().is_some() {
                let queue = &mut shading.scratch.queue;
                queue.clear();
                while let Some((block, n)) = waiting.next_if(|_| !queue.is_full()) {
                    let BlockSheet { ids, samples, .. } = &sheets[block][n];
                    let ticket = queue.push(
                        simd,
                        shading.window.pattern,
                        block,
                        ids.load(simd),
                        samples.load(simd),
                        Loans::default(),
                    );
                    self.queued.push((block, n, ticket));
                }
                shading.run(simd);
                for (block, n, ticket) in self.queued.drain(..) {
                    let (samples, depth) =
                        (sheets[block][n].samples.load(simd), sheets[block][n].depth.load(simd));
                    let [red, green, blue, cover] = shading.scratch.queue.colors(simd, ticket, samples);
                    let samples = cover.simd_gt(0.0).select(samples, ints(simd, 0));
                    let color = [red * alpha, green * alpha, blue * alpha, cover * hides];
                    layers.push(simd, block, Patch { color, depth, samples, order: paint.order });
                    if is_glass {
                        let [red, green, blue] =
                            shading.scratch.queue.tints(simd, ticket, sheets[block][n].samples.load(simd));
                        layers.tint(block, samples, [red * alpha, green * alpha, blue * alpha]);
                    }
                    if shading.shader.spills {
                        let [red, green, blue] =
                            shading.scratch.queue.spill(simd, ticket, sheets[block][n].samples.load(simd));
                        layers.spill(block, samples, [red * alpha, green * alpha, blue * alpha]);
                    }
                }
            }
        });
        self.touched.drain(..).for_each(|block| self.sheets[block].clear());
    }
}
