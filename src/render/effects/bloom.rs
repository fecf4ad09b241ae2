//! Bloom, as a sum of ever wider blurs from a pyramid of halved pictures (Jimenez, "Next generation post processing in
//! Call of Duty: Advanced Warfare", 2014).
//!
//! Level n blurs about as a Gaussian of 1.2 × 2^n pixels does. Each is weighted by that width as a share of the picture,
//! so the glow is the same at any resolution; and all is linear up to the last step, so nothing small flickers.

use super::field::{Field, LineMut, each_line, pair_up};
use super::lens::Confusion;
use super::{MOST_LIGHT, add_scaled, inside, peak, scaled};
use crate::render::float_frame::{FloatFrame, FrameTile, TileRow, vectors_at};
use crate::render::grid::{TILE, Window};
use crate::render::lanes::*;
use crate::scene::Bloom;

/// The share of the spill that spreads, at a strength of 1. Chosen by eye, as is the next.
const SPREAD: f32 = 0.6;
/// How much of the glow there is at each width, in octaves down from that of the bloom's size.
const PROFILE: [f32; 7] = [0.0, 0.10, 0.16, 0.22, 0.26, 0.26, 0.0];
/// With a narrower blur, the rim of a small light's glow would pulse as it crossed the texels.
const BINOMIAL: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
/// After the colour: its sum times the radius by which the lens blurs it.
const BLUR: usize = 3;

/// Both pyramids start at half the frame's size.
#[derive(Default)]
pub(super) struct Glow {
    sources: Vec<Field>,
    /// Each holds the glow of its own level and of all the coarser.
    sums: Vec<Field>,
}

impl Glow {
    /// `None` if nothing glows.
    pub fn prepare(
        &mut self,
        instructions: Instructions,
        frame: &FloatFrame,
        bloom: Bloom,
        lens: Option<Confusion>,
    ) -> Option<&Glow> {
        if !frame.tiles.iter().any(glows) {
            return None;
        }
        let weights = weights(bloom.size * frame.size.y as f32);
        self.sources.resize_with(weights.len(), Field::default);
        self.sums.resize_with(weights.len(), Field::default);
        for level in 0..weights.len() {
            let (finer, [source, ..]) = self.sources.split_at_mut(level) else { break };
            source.resize_halved(frame.size, level + 1, 4);
            match finer.last() {
                None => {
                    each_line!(instructions, source, |simd, y, line| { collect(simd, frame, lens, y, line) })
                }
                Some(finer) => {
                    each_line!(instructions, source, |simd, y, line| { halve(simd, finer, y, line) })
                }
            }
        }
        for (level, source) in self.sources.iter().enumerate().rev() {
            let [sum, coarser @ ..] = &mut self.sums[level..] else { break };
            sum.resize_halved(frame.size, level + 1, 3);
            let (weight, width) = (weights[level] * SPREAD * bloom.strength, (2 << level) as f32);
            let level = Level { source, coarser: coarser.first(), weight, width };
            each_line!(instructions, sum, |simd, y, line| { level.sum(simd, y, line) });
        }
        Some(self)
    }

    /// The glow keeps its hue however strong it is, and fills what room each channel has left below white.
    pub fn add<S: Simd>(&self, simd: S, window: &Window, rows: &mut [TileRow<4>]) {
        let (origin, size) = (window.origin.as_usizevec2(), window.size.as_usizevec2());
        kernel!(simd, {
            for (y, row) in rows[..size.y].iter_mut().enumerate() {
                let sums = self.sums[0].doubled(origin.y + y);
                for vector in 0..size.x.div_ceil(LANES) {
                    let glow = sums.get::<S, 3>(simd, 0, origin.x + vector * LANES);
                    let glow = scaled(glow, floats(simd, 1.0) / (peak(&glow) + 1.0));
                    for (channel, glow) in row.iter_mut().zip(glow) {
                        let old = channel[vector].load(simd);
                        channel[vector].store(old + glow * (-old + 1.0).saturate());
                    }
                }
            }
        });
    }
}

fn glows(tile: &FrameTile) -> bool {
    tile.passes_white || !tile.spill.is_empty()
}

/// The share of each level in a glow that reaches so many pixels. The first also takes what is finer than itself.
fn weights(reach: f32) -> Vec<f32> {
    let widest = libm::log2f((reach / 1.2).max(4.0));
    let weight = |level: usize| {
        let octaves = widest - level as f32;
        let at = |index: usize| PROFILE.get(index).copied().unwrap_or(0.0);
        at(octaves as usize) * (1.0 - octaves.fract()) + at(octaves as usize + 1) * octaves.fract()
    };
    let mut weights: Vec<f32> = (1..widest.ceil() as usize).map(weight).collect();
    if widest < PROFILE.len() as f32 {
        weights[0] = PROFILE.iter().sum::<f32>() - weights[1..].iter().sum::<f32>();
    }
    weights
}

/// A row of the frame's spill and light beyond white, at half the size.
fn collect<S: Simd>(simd: S, frame: &FloatFrame, lens: Option<Confusion>, y: usize, line: &mut LineMut) {
    let (size, zero) = (frame.size.as_usizevec2(), floats(simd, 0.0));
    kernel!(simd, {
        for x in line.vectors() {
            let tile = frame.tile_at(2 * x, 2 * y);
            if !glows(tile) {
                line.set(0, x as isize, [zero; 4]);
                continue;
            }
            let mut halves = [[zero; 4]; 2];
            for (half, sums) in halves.iter_mut().enumerate() {
                for y in 2 * y..size.y.min(2 * y + 2) {
                    let x = 2 * x + half * LANES;
                    add_scaled(sums, source(simd, tile, lens, x, y % TILE), inside(simd, x, size.x));
                }
            }
            line.set(0, x as isize, pair_up(halves));
        }
    });
}

#[inline(always)]
fn source<S: Simd>(simd: S, tile: &FrameTile, lens: Option<Confusion>, x: usize, y: usize) -> [Floats<S>; 4] {
    let (mut light, color) = ([floats(simd, 0.0); 4], vectors_at(simd, &tile.color[y], x));
    let spill = match tile.spill.get(y) {
        Some(row) => vectors_at(simd, row, x),
        None => [floats(simd, 0.0); 3],
    };
    // What passes white keeps the hue of the whole.
    let beyond = -(floats(simd, 1.0) / peak(&color).at_least(1.0)) + 1.0;
    for channel in 0..3 {
        light[channel] = (color[channel] * beyond + spill[channel]).at_least(0.0).at_most(MOST_LIGHT);
    }
    if let Some(lens) = lens {
        let [mut depth] = vectors_at(simd, &tile.depth[y], x);
        if let Some(row) = tile.veil.get(y) {
            let is_additive = peak(&color).simd_gt(1.0);
            depth = is_additive.select(vectors_at(simd, row, x)[5].at_least(depth), depth);
        }
        light[BLUR] = (light[0] + light[1] + light[2]) * lens.radius(depth).abs();
    }
    light
}

fn halve<S: Simd>(simd: S, finer: &Field, y: usize, line: &mut LineMut) {
    kernel!(simd, {
        let finer = finer.halved(y);
        for x in line.vectors() {
            line.set(0, x as isize, finer.get::<S, 4>(simd, 0, x));
        }
    });
}

struct Level<'a> {
    source: &'a Field,
    coarser: Option<&'a Field>,
    weight: f32,
    /// Of a texel, in pixels.
    width: f32,
}

impl Level<'_> {
    fn sum<S: Simd>(&self, simd: S, y: usize, line: &mut LineMut) {
        let coarser = self.coarser.map(|coarser| coarser.doubled(y));
        let lines = [-2, -1, 0, 1, 2].map(|step| self.source.line(y as isize + step));
        kernel!(simd, {
            for x in line.vectors() {
                let (mut sum, mut own) = ([floats(simd, 0.0); 3], [floats(simd, 0.0); 4]);
                if let Some(coarser) = coarser {
                    sum = coarser.get(simd, 0, x);
                }
                if self.weight > 0.0 {
                    for (line, weight) in lines.iter().zip(BINOMIAL) {
                        for (step, across) in (-2..).zip(BINOMIAL) {
                            add_scaled(
                                &mut own,
                                line.get_all(simd, 0, x as isize + step),
                                floats(simd, weight * across),
                            );
                        }
                    }
                    // A light that the lens has spread into a disc would get a sharp core back from the finer levels.
                    let blur = own[BLUR] / ((own[0] + own[1] + own[2]) * self.width).at_least(1e-20);
                    let weight = (-blur + 2.0).saturate() * self.weight;
                    add_scaled(&mut sum, [own[0], own[1], own[2]], weight);
                }
                line.set(0, x as isize, sum);
            }
        });
        line.repeat_ends();
    }
}
