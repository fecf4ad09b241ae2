//! Everything that is to be blended over a tile, block by block, and its sorting by depth in each pixel.

use crate::render::camera::Tolerance;
use crate::render::grid::BLOCKS;
use crate::render::lanes::*;
use crate::render::shade::LaneColor;

/// When a block has this many layers, the farther half become one. That bounds the memory and the sorting
/// that a heap of transparent things can take, at the price of order among what hardly shows.
const MOST_LAYERS: usize = 512;

/// One thing's part of a block.
#[derive(Clone, Copy)]
pub(super) struct Patch<S: Simd> {
    /// What is additive has an alpha of zero.
    pub color: LaneColor<S>,
    pub depth: Floats<S>,
    /// A bit for each sample that it covers.
    pub samples: Ints<S>,
    pub order: u32,
}

/// A patch at rest. Sorting trades lanes between layers, so each lane has its own order.
#[derive(Clone, Copy, Default)]
struct Layer {
    /// Red, green, blue, alpha, depth, and the bits of the samples and of the order.
    rows: [LaneRow; 7],
}

const DEPTH: usize = 4;
const SAMPLES: usize = 5;
const ORDER: usize = 6;

/// A layer, with the depth and the order by which it is roughly sorted.
#[derive(Clone, Copy)]
struct LayerEntry {
    depth: f32,
    order: u32,
    layer: u32,
}

#[derive(Clone, Default)]
struct Stack {
    layers: Vec<Layer>,
    entries: Vec<LayerEntry>,
    /// Some layer covers only some samples of a pixel.
    split: bool,
}

#[derive(Default)]
pub(crate) struct Layers {
    /// Some block has a layer.
    used: bool,
    stacks: Vec<Stack>,
    all_samples: i32,
    /// Of the tolerance of depth.
    least: f32,
}

impl Layers {
    pub fn clear(&mut self, all_samples: i32, tolerance: Tolerance) {
        if std::mem::take(&mut self.used) {
            for stack in &mut self.stacks {
                stack.layers.clear();
                stack.entries.clear();
                stack.split = false;
            }
        }
        self.stacks.resize(BLOCKS, Stack::default());
        (self.all_samples, self.least) = (all_samples, tolerance.least);
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        !self.used
    }

    #[inline(always)]
    pub(super) fn any(&self, block: usize) -> bool {
        !self.stacks[block].entries.is_empty()
    }

    #[inline(always)]
    pub(super) fn splits_pixels(&self, block: usize) -> bool {
        self.stacks[block].split
    }

    /// The least and the greatest depth of a block's layers. There must be some.
    #[inline(always)]
    pub(super) fn depths<S: Simd>(&self, simd: S, block: usize) -> (f32, f32) {
        let (mut farthest, mut nearest) = (floats(simd, f32::MAX), floats(simd, f32::MIN));
        for layer in &self.stacks[block].layers {
            let depth = layer.rows[DEPTH].load(simd);
            (farthest, nearest) = (depth.at_most(farthest), depth.at_least(nearest));
        }
        (farthest.reduce_min(), nearest.reduce_max())
    }

    #[inline(always)]
    pub(super) fn push<S: Simd>(&mut self, simd: S, block: usize, patch: Patch<S>) {
        let covers = patch.samples.simd_ne(0);
        if covers.all_false() {
            return;
        }
        self.used = true;
        if self.stacks[block].entries.len() == MOST_LAYERS {
            self.merge_farther_half(simd, block);
        }
        let (stack, depth) = (&mut self.stacks[block], patch.depth[first_lane(covers)]);
        stack.split |= (covers & patch.samples.simd_ne(self.all_samples)).any_true();
        stack.entries.push(LayerEntry { depth, order: patch.order, layer: stack.layers.len() as u32 });

        let mut layer = Layer::default();
        for (row, value) in layer.rows.iter_mut().zip(&patch.color) {
            row.store(*value);
        }
        // Lanes that it misses take a depth nearby, so that sorting has little to move.
        layer.rows[DEPTH].store(covers.select(patch.depth, floats(simd, depth)));
        layer.rows[SAMPLES].store(patch.samples.bitcast::<Floats<S>>());
        layer.rows[ORDER].store(ints(simd, patch.order as i32).bitcast::<Floats<S>>());
        stack.layers.push(layer);
    }

    #[inline(never)]
    fn merge_farther_half<S: Simd>(&mut self, simd: S, block: usize) {
        let clear = vec![[floats(simd, 0.0); 4]; self.all_samples.count_ones() as usize];
        let color = self.blend_farthest(simd, block, MOST_LAYERS / 2, &clear);
        let Stack { layers, entries, .. } = &mut self.stacks[block];
        entries.drain(..MOST_LAYERS / 2 - 1);
        *layers = entries.iter().map(|entry| layers[entry.layer as usize]).collect();
        (0..).zip(entries).for_each(|(number, entry)| entry.layer = number);
        layers[0].rows[..4].copy_from_slice(&color.map(|channel| LaneRow(channel.to_array())));
        layers[0].rows[SAMPLES] = LaneRow([f32::from_bits(self.all_samples as u32); LANES]);
    }

    /// Blends a block's layers over the colours of its samples, and returns their mean. Unless the layers
    /// split pixels, one colour may stand for all.
    #[inline(always)]
    pub(super) fn blend<S: Simd>(&mut self, simd: S, block: usize, samples: &[LaneColor<S>]) -> LaneColor<S> {
        self.blend_farthest(simd, block, MOST_LAYERS, samples)
    }

    #[inline(never)]
    fn blend_farthest<S: Simd>(
        &mut self,
        simd: S,
        block: usize,
        count: usize,
        samples: &[LaneColor<S>],
    ) -> LaneColor<S> {
        kernel!(simd, {
            self.sort(simd, block);
            let Stack { layers, entries, .. } = &self.stacks[block];
            let mut sum = [floats(simd, 0.0); 4];
            for (sample, under) in samples.iter().enumerate() {
                let mut color = *under;
                for entry in entries.iter().take(count) {
                    let rows = &layers[entry.layer as usize].rows;
                    let here = (rows[SAMPLES].load(simd).bitcast::<Ints<S>>() & (1 << sample)).simd_ne(0);
                    let through = floats(simd, 1.0) - rows[3].load(simd);
                    for (value, row) in color.iter_mut().zip(rows) {
                        *value = here.select(*value * through + row.load(simd), *value);
                    }
                }
                for (sum, value) in sum.iter_mut().zip(&color) {
                    *sum += *value * (1.0 / samples.len() as f32);
                }
            }
            sum
        })
    }

    /// From back to front: first whole layers, then an insertion sort in every lane at once.
    #[inline(always)]
    fn sort<S: Simd>(&mut self, simd: S, block: usize) {
        let Stack { layers, entries, .. } = &mut self.stacks[block];
        entries.sort_by(|a, b| a.depth.total_cmp(&b.depth).then(a.order.cmp(&b.order)));
        for last in 1..entries.len() {
            for pair in entries[..=last].windows(2).rev() {
                let indices = [pair[0].layer as usize, pair[1].layer as usize];
                let Ok([Layer { rows: back }, Layer { rows: front }]) = layers.get_disjoint_mut(indices)
                else {
                    break;
                };
                let depth = front[DEPTH].load(simd);
                let tolerance = depth.abs() * Tolerance::RELATIVE + self.least;
                let later = back[ORDER]
                    .load(simd)
                    .bitcast::<Ints<S>>()
                    .simd_gt(front[ORDER].load(simd).bitcast::<Ints<S>>());
                let swap = (back[DEPTH].load(simd) - depth).simd_gt(later.select(-tolerance, tolerance));
                if swap.all_false() {
                    break;
                }
                for (back, front) in back.iter_mut().zip(front) {
                    let (a, b) = (back.load(simd), front.load(simd));
                    back.store(swap.select(b, a));
                    front.store(swap.select(a, b));
                }
            }
        }
    }
}

/// A colour with straight alpha, as it is blended where it covers `coverage` of a pixel.
#[inline(always)]
pub(super) fn premultiply<S: Simd>(
    [red, green, blue, alpha]: LaneColor<S>,
    coverage: Floats<S>,
    additive: bool,
) -> LaneColor<S> {
    let alpha = alpha.saturate() * coverage;
    [red * alpha, green * alpha, blue * alpha, if additive { floats(alpha.simd, 0.0) } else { alpha }]
}

#[inline(always)]
pub(super) fn splat<S: Simd>(simd: S, [red, green, blue, alpha]: [f32; 4]) -> LaneColor<S> {
    [floats(simd, red), floats(simd, green), floats(simd, blue), floats(simd, alpha)]
}
