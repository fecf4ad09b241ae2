//! Everything that is to be blended over a tile, block by block, and its sorting by depth in each pixel.

mod groups;

use glam::Vec2;

pub(crate) use self::groups::Handing;
use self::groups::blended;
use super::colors::{count, over};
use super::extras::{Extras, SOLID, Veil};
use crate::render::camera::Tolerance;
use crate::render::grid::{BLOCKS, centers};
use crate::render::lanes::*;
use crate::render::shade::{Haze, LaneColor};
use crate::vector::Blend;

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

impl LayerEntry {
    #[inline(always)]
    fn by_depth(&self, other: &LayerEntry) -> std::cmp::Ordering {
        self.depth.total_cmp(&other.depth).then(self.order.cmp(&other.order))
    }
}

#[derive(Clone, Default)]
struct Stack {
    layers: Vec<Layer>,
    /// One for each layer, or none if no layer has any.
    spills: Vec<[LaneRow; 3]>,
    /// The same for what glass lets through of each channel, over what its alpha does.
    tints: Vec<[LaneRow; 3]>,
    /// The same for how groups are blended.
    blends: Vec<[Blend; LANES]>,
    entries: Vec<LayerEntry>,
    /// Some layer covers only some samples of a pixel.
    split: bool,
}

impl Stack {
    fn clear(&mut self) {
        self.layers.clear();
        self.spills.clear();
        self.tints.clear();
        self.blends.clear();
        self.entries.clear();
        self.split = false;
    }
}

#[derive(Default)]
pub(crate) struct Layers {
    /// Some block has a layer.
    used: bool,
    stacks: Vec<Stack>,
    all_samples: i32,
    /// Of the tolerance of depth.
    least: f32,
    /// The fog, and the tile's corner from the picture's centre.
    pub haze: Option<(Haze, Vec2)>,
    /// The least and the greatest depth of the layers that volumes may yet add to any block.
    pub awaited: Option<(f32, f32)>,
}

impl Layers {
    pub fn clear(&mut self, all_samples: i32, tolerance: Tolerance) {
        if std::mem::take(&mut self.used) {
            self.stacks.iter_mut().for_each(Stack::clear);
        }
        self.stacks.resize(BLOCKS, Stack::default());
        (self.all_samples, self.least) = (all_samples, tolerance.least);
    }

    #[inline(always)]
    pub(super) fn is_empty(&self) -> bool {
        !self.used && self.awaited.is_none()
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

    /// Lists the depths of at `most` so many of a block's layers, spread evenly from the back to the front.
    pub(super) fn some_depths(&mut self, block: usize, most: usize, depths: &mut Vec<LaneRow>) {
        let Stack { layers, entries, .. } = &mut self.stacks[block];
        if entries.len() > most {
            entries.sort_by(LayerEntry::by_depth);
        }
        let count = entries.len().min(most);
        let chosen = (0..count).map(|n| entries[n * (entries.len() - 1) / (count - 1).max(1)]);
        depths.clear();
        depths.extend(chosen.map(|entry| layers[entry.layer as usize].rows[DEPTH]));
    }

    #[inline(always)]
    pub(super) fn push<S: Simd>(&mut self, simd: S, block: usize, patch: Patch<S>) {
        if patch.samples.simd_ne(0).all_false() {
            return;
        }
        if self.stacks[block].entries.len() == MOST_LAYERS {
            self.merge_farther_half(simd, block);
        }
        self.add(simd, block, patch);
    }

    /// It must cover some sample.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, block: usize, patch: Patch<S>) {
        let covers = patch.samples.simd_ne(0);
        self.used = true;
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
        for list in [&mut stack.spills, &mut stack.tints] {
            if !list.is_empty() {
                list.push(Default::default());
            }
        }
        if !stack.blends.is_empty() {
            stack.blends.push([Blend::Normal; LANES]);
        }
    }

    /// The same for a line or a figure, which no shader has put in the fog.
    #[inline(always)]
    pub(super) fn push_mark<S: Simd>(&mut self, simd: S, block: usize, mut patch: Patch<S>) {
        if let Some((haze, corner)) = self.haze {
            let (x, y) = centers(simd, block);
            patch.color = haze.over(patch.color, haze.left([x + corner.x, y + corner.y], patch.depth));
        }
        self.push(simd, block, patch);
    }

    /// Gives a tint to the patch that was pushed last, which covers these `samples`.
    #[inline(always)]
    pub(super) fn tint<S: Simd>(&mut self, block: usize, samples: Ints<S>, tint: [Floats<S>; 3]) {
        if (samples.simd_ne(0) & (tint[0].abs() + tint[1].abs()).simd_gt(0.0)).any_true() {
            let Stack { layers, tints, .. } = &mut self.stacks[block];
            tints.resize(layers.len(), Default::default());
            store(&mut tints[layers.len() - 1], tint);
        }
    }

    /// Gives some spill to the patch that was pushed last, which covers these `samples`.
    #[inline(always)]
    pub(super) fn spill<S: Simd>(&mut self, block: usize, samples: Ints<S>, spill: [Floats<S>; 3]) {
        if (samples.simd_ne(0) & (spill[0] + spill[1] + spill[2]).simd_gt(0.0)).any_true() {
            let Stack { layers, spills, .. } = &mut self.stacks[block];
            spills.resize(layers.len(), Default::default());
            store(&mut spills[layers.len() - 1], spill);
        }
    }

    #[inline(never)]
    fn merge_farther_half<S: Simd>(&mut self, simd: S, block: usize) {
        let clear = vec![[floats(simd, 0.0); 4]; self.all_samples.count_ones() as usize];
        let color = self.blend_farthest(simd, block, Some(MOST_LAYERS / 2), &clear);
        let spill = self.spill_of_farthest(simd, block, MOST_LAYERS / 2);
        let Stack { layers, spills, tints, blends, entries, .. } = &mut self.stacks[block];
        entries.drain(..MOST_LAYERS / 2 - 1);
        if !blends.is_empty() {
            *blends = entries.iter().map(|entry| blends[entry.layer as usize]).collect();
            blends[0] = [Blend::Normal; LANES];
        }
        if !tints.is_empty() {
            *tints = entries.iter().map(|entry| tints[entry.layer as usize]).collect();
            tints[0] = Default::default();
        }
        if !spills.is_empty() {
            *spills = entries.iter().map(|entry| spills[entry.layer as usize]).collect();
            store(&mut spills[0], spill);
        }
        *layers = entries.iter().map(|entry| layers[entry.layer as usize]).collect();
        (0..).zip(entries).for_each(|(number, entry)| entry.layer = number);
        layers[0].rows[..4].copy_from_slice(&color.map(|channel| LaneRow(channel.to_array())));
        layers[0].rows[SAMPLES] = LaneRow([f32::from_bits(self.all_samples as u32); LANES]);
    }

    /// Blends a block's layers over the colours of its samples, and returns their mean. Unless the layers
    /// split pixels, one colour may stand for all.
    #[inline(always)]
    pub(super) fn blend<S: Simd>(
        &mut self,
        simd: S,
        block: usize,
        samples: &[LaneColor<S>],
        extras: &mut Extras,
    ) -> LaneColor<S> {
        let color = self.blend_farthest(simd, block, Some(MOST_LAYERS), samples);
        if extras.are_kept() {
            self.part(simd, block, samples, extras);
        }
        color
    }

    /// Parts a block's sorted layers into the veil, and those that are solid or lie behind one that is.
    #[inline(never)]
    fn part<S: Simd>(&self, simd: S, block: usize, samples: &[LaneColor<S>], extras: &mut Extras) {
        let (Stack { layers, blends, entries, .. }, share) =
            (&self.stacks[block], 1.0 / samples.len() as f32);
        kernel!(simd, {
            let (zero, mut nearest) = (floats(simd, 0.0), extras.depths[block][0].load(simd));
            let (mut mean_under, mut mean) = ([zero; 4], Veil::clear(simd));
            for (sample, opaque) in samples.iter().enumerate() {
                let (mut color, mut under, mut veil) = (*opaque, *opaque, Veil::clear(simd));
                for entry in entries {
                    let layer = &layers[entry.layer as usize];
                    let (own, depth) = (layer.color(simd, sample), layer.rows[DEPTH].load(simd));
                    let is_solid = own[3].simd_ge(SOLID);
                    nearest = is_solid.select(depth.at_least(nearest), nearest);
                    if extras.keeps_veil {
                        let own =
                            blends.get(entry.layer as usize).map_or(own, |it| blended(simd, it, own, color));
                        (color, veil) = (over(own, color), veil.behind(own, depth));
                        for (under, color) in under.iter_mut().zip(color) {
                            *under = is_solid.select(color, *under);
                        }
                        veil.alpha = is_solid.select(zero, veil.alpha);
                        veil.weight = is_solid.select(zero, veil.weight);
                        veil.weighted_depth = is_solid.select(zero, veil.weighted_depth);
                    }
                }
                for (sum, under) in mean_under.iter_mut().zip(under) {
                    *sum += under * share;
                }
                mean.alpha += veil.alpha * share;
                mean.weight += veil.weight * share;
                mean.weighted_depth += veil.weighted_depth * share;
            }
            extras.depths[block][0].store(nearest);
            if extras.keeps_veil && mean.weight.simd_gt(0.0).any_true() {
                extras.set_veil(block, mean_under, mean);
            }
        });
    }

    /// Brings the depths forward to every layer that is more there than not. Each pixel must have one sample.
    pub fn raise_depths<S: Simd>(&self, simd: S, extras: &mut Extras) {
        kernel!(simd, {
            for (stack, [nearest]) in self.stacks.iter().zip(&mut extras.depths) {
                for layer in &stack.layers {
                    let (old, is_there) = (nearest.load(simd), layer.color(simd, 0)[3].simd_ge(0.5));
                    nearest.store(is_there.select(layer.rows[DEPTH].load(simd).at_least(old), old));
                }
            }
        });
    }

    /// The share of each pixel in which its `covered` samples, out of so many, show through a block's layers.
    #[inline(always)]
    pub(super) fn unhidden<S: Simd>(
        &self,
        simd: S,
        block: usize,
        covered: Ints<S>,
        samples: usize,
    ) -> Floats<S> {
        if !self.any(block) {
            return count(covered, samples) * (1.0 / samples as f32);
        }
        let mut sum = floats(simd, 0.0);
        for sample in 0..samples {
            let mut shown = ((covered >> sample as u32) & 1).to_float::<Floats<S>>();
            for layer in &self.stacks[block].layers {
                shown -= shown * layer.color(simd, sample)[3];
            }
            sum += shown;
        }
        sum * (1.0 / samples as f32)
    }

    /// Adds the spill of a block's layers, once they have been blended.
    #[inline(always)]
    pub(super) fn add_spill<S: Simd>(&self, simd: S, block: usize, sum: &mut [Floats<S>; 3]) {
        if !self.stacks[block].spills.is_empty() {
            let spill = self.spill_of_farthest(simd, block, MOST_LAYERS);
            *sum = [sum[0] + spill[0], sum[1] + spill[1], sum[2] + spill[2]];
        }
    }

    #[inline(never)]
    fn spill_of_farthest<S: Simd>(&self, simd: S, block: usize, count: usize) -> [Floats<S>; 3] {
        let Stack { layers, spills, entries, split, .. } = &self.stacks[block];
        let samples = if *split { self.all_samples.count_ones() as usize } else { 1 };
        kernel!(simd, {
            let mut sum = [floats(simd, 0.0); 3];
            for sample in (0..samples).filter(|_| !spills.is_empty()) {
                let mut spill = [floats(simd, 0.0); 3];
                for entry in entries.iter().take(count) {
                    let layer = &layers[entry.layer as usize];
                    let (here, through) = (layer.covers(simd, sample), -layer.rows[3].load(simd) + 1.0);
                    for (value, row) in spill.iter_mut().zip(&spills[entry.layer as usize]) {
                        *value = here.select(*value * through + row.load(simd), *value);
                    }
                }
                for (sum, value) in sum.iter_mut().zip(spill) {
                    *sum += value * (1.0 / samples as f32);
                }
            }
            sum
        })
    }

    /// Sorts the layers and blends `count` of them. With none, it blends all as they lie.
    #[inline(never)]
    fn blend_farthest<S: Simd>(
        &mut self,
        simd: S,
        block: usize,
        count: Option<usize>,
        samples: &[LaneColor<S>],
    ) -> LaneColor<S> {
        kernel!(simd, {
            if count.is_some() {
                self.sort(simd, block);
            }
            let Stack { layers, tints, blends, entries, .. } = &self.stacks[block];
            let mut sum = [floats(simd, 0.0); 4];
            for (sample, under) in samples.iter().enumerate() {
                let mut color = *under;
                for entry in entries.iter().take(count.unwrap_or(usize::MAX)) {
                    let rows = &layers[entry.layer as usize].rows;
                    let here = (rows[SAMPLES].load(simd).bitcast::<Ints<S>>() & (1 << sample)).simd_ne(0);
                    let through = floats(simd, 1.0) - rows[3].load(simd);
                    let behind = color;
                    let mut own =
                        [rows[0].load(simd), rows[1].load(simd), rows[2].load(simd), rows[3].load(simd)];
                    if let Some(blends) = blends.get(entry.layer as usize) {
                        std::hint::cold_path();
                        own = blended(simd, blends, own, behind);
                    }
                    for (value, own) in color.iter_mut().zip(own) {
                        *value = here.select(*value * through + own, *value);
                    }
                    if let Some(tint) = tints.get(entry.layer as usize) {
                        for channel in 0..3 {
                            let tinted = color[channel] + behind[channel] * tint[channel].load(simd);
                            color[channel] = here.select(tinted, color[channel]);
                        }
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
        let Stack { layers, spills, tints, blends, entries, .. } = &mut self.stacks[block];
        entries.sort_by(LayerEntry::by_depth);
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
                trade(simd, swap, back, front);
                for list in [&mut *spills, &mut *tints] {
                    if let Ok([back, front]) = list.get_disjoint_mut(indices) {
                        trade(simd, swap, back, front);
                    }
                }
                if let Ok([back, front]) = blends.get_disjoint_mut(indices) {
                    Ones(bits(swap)).for_each(|lane| std::mem::swap(&mut back[lane], &mut front[lane]));
                }
            }
        }
    }
}

impl Layer {
    #[inline(always)]
    fn covers<S: Simd>(&self, simd: S, sample: usize) -> Mask<S> {
        (self.rows[SAMPLES].load(simd).bitcast::<Ints<S>>() & (1 << sample)).simd_ne(0)
    }

    /// Clear where it misses the sample.
    #[inline(always)]
    fn color<S: Simd>(&self, simd: S, sample: usize) -> LaneColor<S> {
        let (here, mut color) = (self.covers(simd, sample), [floats(simd, 0.0); 4]);
        for (value, row) in color.iter_mut().zip(&self.rows) {
            *value = here.select(row.load(simd), *value);
        }
        color
    }
}

#[inline(always)]
fn trade<S: Simd, const N: usize>(
    simd: S,
    lanes: Mask<S>,
    back: &mut [LaneRow; N],
    front: &mut [LaneRow; N],
) {
    for (back, front) in back.iter_mut().zip(front) {
        let (a, b) = (back.load(simd), front.load(simd));
        back.store(lanes.select(b, a));
        front.store(lanes.select(a, b));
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
