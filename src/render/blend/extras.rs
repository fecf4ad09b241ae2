//! What a float frame keeps of a tile besides its colours: depth, spill and the veil.

use crate::render::float_frame::{FrameTile, blocks_to_rows};
use crate::render::grid::BLOCKS;
use crate::render::lanes::*;
use crate::render::raster::{Depths, NOTHING};
use crate::render::shade::LaneColor;

/// A layer that is at least this opaque hides what is behind it, and is no part of the veil.
pub(super) const SOLID: f32 = 0.98;

/// Each list has an item for every block, or is empty.
#[derive(Default)]
pub(crate) struct Extras {
    pub(super) depths: Vec<[LaneRow; 1]>,
    /// Empty until some block has any.
    spills: Vec<[LaneRow; 3]>,
    pub(super) keeps_veil: bool,
    /// Empty until some block has one. The colour under it, and then a [`Veil`].
    veils: Vec<Option<([LaneRow; 4], [LaneRow; 3])>>,
    /// The veils on their way out.
    finished: Vec<[LaneRow; 6]>,
}

/// Things that let what is behind them show, taken as one. Each counts towards its depth by how much it shows.
#[derive(Clone, Copy)]
pub(super) struct Veil<S: Simd> {
    pub alpha: Floats<S>,
    pub weight: Floats<S>,
    pub weighted_depth: Floats<S>,
}

impl<S: Simd> Veil<S> {
    #[inline(always)]
    pub fn clear(simd: S) -> Self {
        Veil { alpha: floats(simd, 0.0), weight: floats(simd, 0.0), weighted_depth: floats(simd, 0.0) }
    }

    /// With one more thing in front.
    #[inline(always)]
    pub fn behind(self, [red, green, blue, alpha]: LaneColor<S>, depth: Floats<S>) -> Self {
        let (through, weight) = (-alpha + 1.0, red.at_least(green).at_least(blue) + alpha);
        Veil {
            alpha: self.alpha * through + alpha,
            weight: self.weight * through + weight,
            weighted_depth: self.weighted_depth * through + weight * depth,
        }
    }
}

impl Extras {
    /// Unless `keeps_depth`, nothing is kept.
    pub fn clear(&mut self, keeps_depth: bool, keeps_veil: bool) {
        self.depths.clear();
        self.depths.resize(if keeps_depth { BLOCKS } else { 0 }, [LaneRow([NOTHING; LANES])]);
        self.spills.clear();
        self.veils.clear();
        self.keeps_veil = keeps_veil;
    }

    #[inline(always)]
    pub(super) fn are_kept(&self) -> bool {
        !self.depths.is_empty()
    }

    /// Whether a sprite that is blended straight onto the tile has to be [added](Self::cover).
    #[inline(always)]
    pub(super) fn heed_sprites(&self) -> bool {
        self.keeps_veil || !self.spills.is_empty()
    }

    /// Takes the nearest of each pixel's samples.
    pub fn take_depths<S: Simd>(&mut self, simd: S, depths: &Depths) {
        kernel!(simd, {
            for (block, [nearest]) in self.depths.iter_mut().enumerate() {
                let mut depth = floats(simd, NOTHING);
                for row in depths.of(block) {
                    depth = row.load(simd).at_least(depth);
                }
                nearest.store(depth);
            }
        });
    }

    #[inline(always)]
    pub(super) fn set_spill<S: Simd>(&mut self, block: usize, spill: [Floats<S>; 3]) {
        if (spill[0] + spill[1] + spill[2]).simd_gt(0.0).any_true() {
            self.spills.resize(BLOCKS, Default::default());
            store(&mut self.spills[block], spill);
        }
    }

    /// Leaves the block without any.
    #[inline(always)]
    pub(super) fn take_spill<S: Simd>(&mut self, simd: S, block: usize) -> Option<[Floats<S>; 3]> {
        Some(load(simd, &std::mem::take(self.spills.get_mut(block)?)))
    }

    #[inline(always)]
    pub(super) fn set_veil<S: Simd>(&mut self, block: usize, under: LaneColor<S>, veil: Veil<S>) {
        self.veils.resize(BLOCKS, None);
        let (color, rows) = self.veils[block].get_or_insert_default();
        store(color, under);
        store(rows, [veil.alpha, veil.weight, veil.weighted_depth]);
    }

    /// Notes that a sprite is about to be blended over a block that has the colour `under`.
    #[inline(always)]
    pub(super) fn cover<S: Simd>(
        &mut self,
        simd: S,
        block: usize,
        under: LaneColor<S>,
        color: LaneColor<S>,
        depth: f32,
    ) {
        for row in self.spills.get_mut(block).into_iter().flatten() {
            let spill = row.load(simd);
            row.store(spill - spill * color[3]);
        }
        if self.keeps_veil {
            let (under, veil) = match self.veils.get(block) {
                Some(Some((under, rows))) => {
                    let [alpha, weight, weighted_depth] = load(simd, rows);
                    (load(simd, under), Veil { alpha, weight, weighted_depth })
                }
                _ => (under, Veil::clear(simd)),
            };
            self.set_veil(block, under, veil.behind(color, floats(simd, depth)));
        }
    }

    /// `color` gives the finished colours of a block.
    #[inline(always)]
    pub(super) fn write<'a, S: Simd>(
        &mut self,
        simd: S,
        color: impl Fn(usize) -> &'a [LaneRow; 4],
        tile: &mut FrameTile,
    ) {
        blocks_to_rows(|block| &self.depths[block], &mut tile.depth);
        if self.spills.is_empty() {
            tile.spill.clear();
        } else {
            blocks_to_rows(|block| &self.spills[block], &mut tile.spill);
        }
        if self.veils.is_empty() {
            return tile.veil.clear();
        }
        self.finished.resize(BLOCKS, Default::default());
        for (block, (rows, veil)) in self.finished.iter_mut().zip(&self.veils).enumerate() {
            let (under, [alpha, weight, weighted_depth]) = match veil {
                Some((under, rows)) => (under, load(simd, rows)),
                None => (color(block), [floats(simd, 0.0); 3]),
            };
            // Under and veil must make up the finished colour exactly, though each is a mean over samples.
            let (mut under, whole) = (load(simd, under), load(simd, color(block)));
            under[3] =
                alpha.simd_lt(0.999).select(((whole[3] - alpha) / (-alpha + 1.0)).saturate(), under[3]);
            for channel in 0..4 {
                rows[channel].store(weight.simd_gt(0.0).select(under[channel], whole[channel]));
            }
            rows[4].store(alpha);
            rows[5].store(weight.simd_gt(0.0).select(weighted_depth / weight, floats(simd, NOTHING)));
        }
        blocks_to_rows(|block| &self.finished[block], &mut tile.veil);
    }
}
