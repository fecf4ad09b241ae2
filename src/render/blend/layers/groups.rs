//! Hands the layers of a group on to what is round it.
//!
//! A group of opacity α gives α of the picture with it, and 1 - α of the picture without. A layer of which the group's own
//! layers in front leave T is therefore multiplied by αT / (1 - α + αT). It keeps its depth, so other transparent things
//! may lie between a group's parts, and any number of groups may cross.

use super::{DEPTH, Layer, Layers, MOST_LAYERS, ORDER, Patch, SAMPLES, Stack};
use crate::render::blend::colors::count;
use crate::render::blend::figures::{changed, times};
use crate::render::grid::{BLOCKS, GridRect, MOST_SAMPLES};
use crate::render::lanes::*;
use crate::render::shade::LaneColor;
use crate::render::srgb;
use crate::vector::Blend;

/// How a group meets what is round it.
pub(crate) struct Handing<'a> {
    pub blocks: GridRect,
    pub opacity: f32,
    /// What a mask multiplies that by.
    pub shares: Option<&'a [LaneRow; BLOCKS]>,
    pub blend: Blend,
    pub order: u32,
}

impl Layers {
    /// Sorts a group's layers for good. Only its opaque surfaces may be added afterwards.
    pub fn settle<S: Simd>(&mut self, simd: S, blocks: GridRect) {
        kernel!(simd, {
            for block in blocks.blocks() {
                self.sort(simd, block);
            }
        });
    }

    /// Adds an opaque surface, which all the layers have been found to be in front of.
    #[inline(always)]
    pub(in crate::render::blend) fn push_behind<S: Simd>(
        &mut self,
        simd: S,
        block: usize,
        mut patch: Patch<S>,
    ) {
        for layer in &self.stacks[block].layers {
            let meets = (layer.samples(simd) & patch.samples).simd_ne(0);
            patch.depth = meets.select(layer.rows[DEPTH].load(simd).at_most(patch.depth), patch.depth);
        }
        if patch.samples.simd_ne(0).any_true() {
            self.add(simd, block, patch);
            self.stacks[block].entries.rotate_right(1);
        }
    }

    pub fn hand_over<S: Simd>(&mut self, simd: S, how: &Handing, outer: &mut Layers) {
        for block in how.blocks.blocks() {
            if !self.any(block) {
                continue;
            }
            // What is blended within a group must not reach what is behind it.
            if how.blend != Blend::Normal || !self.stacks[block].blends.is_empty() {
                self.collapse(simd, block, how.order);
            }
            self.fade(simd, block, how);
            self.move_block(simd, block, how.blend, outer);
        }
    }

    /// Makes a block's layers one, at the depth of the nearest.
    fn collapse<S: Simd>(&mut self, simd: S, block: usize, order: u32) {
        let all = self.all_samples.count_ones() as usize;
        let clear = [[floats(simd, 0.0); 4]; MOST_SAMPLES];
        let color =
            self.blend_farthest(simd, block, None, &clear[..if self.stacks[block].split { all } else { 1 }]);
        let spill = self.spill_of_farthest(simd, block, usize::MAX);
        kernel!(simd, {
            let (mut samples, mut depth) = (ints(simd, 0), floats(simd, f32::MIN));
            for layer in &self.stacks[block].layers {
                samples |= layer.samples(simd);
                depth = layer
                    .samples(simd)
                    .simd_ne(0)
                    .select(layer.rows[DEPTH].load(simd).at_least(depth), depth);
            }
            let scale = floats(simd, all as f32) / count(samples, all).at_least(1.0);
            self.stacks[block].clear();
            self.add(simd, block, Patch { color: times(color, scale), depth, samples, order });
            self.spill(block, samples, [spill[0] * scale, spill[1] * scale, spill[2] * scale]);
        });
    }

    fn fade<S: Simd>(&mut self, simd: S, block: usize, how: &Handing) {
        let Stack { layers, spills, tints, entries, split, .. } = &mut self.stacks[block];
        let samples = if *split { self.all_samples.count_ones() as usize } else { 1 };
        kernel!(simd, {
            let (zero, one) = (floats(simd, 0.0), floats(simd, 1.0));
            let opacity =
                if let Some(shares) = how.shares { shares[block].load(simd) } else { one } * how.opacity;
            let mut left = [one; MOST_SAMPLES];
            for at in entries.iter().rev().map(|entry| entry.layer as usize) {
                let (mut sum, mut covered, through) = (zero, zero, one - layers[at].rows[3].load(simd));
                for (sample, left) in left[..samples].iter_mut().enumerate() {
                    let (here, shown) = (layers[at].covers(simd, sample), opacity * *left);
                    sum = here.select(sum + shown / (one - opacity + shown).at_least(1e-9), sum);
                    (covered, *left) =
                        (here.select(covered + 1.0, covered), here.select(*left * through, *left));
                }
                let share = sum / covered.at_least(1.0);
                let others = spills.get_mut(at).into_iter().chain(tints.get_mut(at)).flatten();
                for row in layers[at].rows[..4].iter_mut().chain(others) {
                    row.store(row.load(simd) * share);
                }
                let kept = share.simd_gt(0.0).select(layers[at].samples(simd), ints(simd, 0));
                layers[at].rows[SAMPLES].store(kept.bitcast::<Floats<S>>());
            }
        });
    }

    fn move_block<S: Simd>(&self, simd: S, block: usize, blend: Blend, outer: &mut Layers) {
        let Stack { layers, spills, tints, entries, .. } = &self.stacks[block];
        kernel!(simd, {
            for entry in entries {
                let (at, layer) = (entry.layer as usize, &layers[entry.layer as usize]);
                let (samples, depth) = (layer.samples(simd), layer.rows[DEPTH].load(simd));
                if samples.simd_ne(0).all_false() {
                    continue;
                }
                if outer.stacks[block].entries.len() == MOST_LAYERS {
                    outer.merge_farther_half(simd, block);
                }
                let [red, green, blue, alpha, ..] = load(simd, &layer.rows);
                outer.add(
                    simd,
                    block,
                    Patch { color: [red, green, blue, alpha], depth, samples, order: entry.order },
                );
                if let Some(spill) = spills.get(at) {
                    outer.spill(block, samples, load(simd, spill));
                }
                if let Some(tint) = tints.get(at) {
                    outer.tint(block, samples, load(simd, tint));
                }
                let Stack { layers, blends, .. } = &mut outer.stacks[block];
                let last = layers.len() - 1;
                layers[last].rows[ORDER] = layer.rows[ORDER];
                if blend != Blend::Normal {
                    blends.resize(layers.len(), [Blend::Normal; LANES]);
                    blends[last] = [blend; LANES];
                }
            }
        });
    }
}

impl Layer {
    #[inline(always)]
    fn samples<S: Simd>(&self, simd: S) -> Ints<S> {
        self.rows[SAMPLES].load(simd).bitcast()
    }
}

/// What a layer becomes before it is laid over `back`. They are mixed in sRGB, as in a flat scene.
#[inline(never)]
pub(super) fn blended<S: Simd>(
    simd: S,
    blends: &[Blend; LANES],
    own: LaneColor<S>,
    back: LaneColor<S>,
) -> LaneColor<S> {
    if *blends == [Blend::Normal; LANES] {
        return own;
    }
    kernel!(simd, {
        let mixed =
            srgb::decoded(simd, changed(simd, blends, srgb::encoded(simd, own), srgb::encoded(simd, back)));
        let mut color = own;
        for channel in 0..3 {
            // What is over its alpha is additive light.
            color[channel] = mixed[channel] + (own[channel] - own[3]).at_least(0.0);
        }
        color
    })
}
