//! A tile's colours in linear light, and their way out into the picture.

use std::ops::Range;

use super::Layers;
use super::extras::Extras;
use super::layers::{Patch, splat};
use crate::geometry::color::Color;
use crate::render::camera::View;
use crate::render::float_frame::{FrameTile, TileRow, blocks_to_rows, rows_to_blocks};
use crate::render::grid::{BLOCK, BLOCKS, CENTER, FOUR, GridRect, MOST_SAMPLES, Pattern, SPAN, TILE};
use crate::render::lanes::*;
use crate::render::raster::Visibility;
use crate::render::shade::{LaneColor, Loans, Queue, Shading, Ticket};
use crate::render::srgb;

/// Samples of one patch are on different folds of it, if one is this many pixels' widths behind the other.
const FOLD: f32 = 2.5;

#[derive(Clone, Copy, Default)]
pub(crate) struct Background {
    pub pixel: [u8; 4],
    /// Multiplied by its alpha.
    light: [f32; 4],
}

impl Background {
    pub fn new(srgb: [f32; 4]) -> Background {
        let srgb = srgb.map(|value| if value > 0.0 { value.min(1.0) } else { 0.0 });
        let [red, green, blue, alpha] = Color::from_slice(&srgb.map(f64::from)).to_linear();
        let pixel = srgb.map(|value| (value * 255.0).round() as u8);
        Background { pixel, light: [red * alpha, green * alpha, blue * alpha, alpha] }
    }
}

pub(crate) struct TileColors {
    blocks: Box<[[LaneRow; 4]; BLOCKS]>,
    /// A block that is not shows the background, whatever it holds.
    touched: [bool; BLOCKS],
    background: Background,
    rounds: Vec<Round>,
    pub extras: Extras,
}

/// One triangle or patch for each pixel of a block, waiting in the queue.
struct Round {
    /// A bit for each sample that it covers.
    samples: LaneRow<i32>,
    block: usize,
    ticket: Ticket,
}

impl Default for TileColors {
    fn default() -> TileColors {
        let blocks = Box::new([[LaneRow::default(); 4]; BLOCKS]);
        TileColors {
            blocks,
            touched: [false; BLOCKS],
            background: Background::default(),
            rounds: Vec::new(),
            extras: Extras::default(),
        }
    }
}

impl TileColors {
    pub fn clear(&mut self, background: Background) {
        (self.touched, self.background) = ([false; BLOCKS], background);
    }

    pub fn keeps_veil(&self) -> bool {
        self.extras.keeps_veil
    }

    #[inline(always)]
    pub(super) fn get<S: Simd>(&self, simd: S, block: usize) -> LaneColor<S> {
        if self.touched[block % BLOCKS] {
            let [red, green, blue, alpha] = &self.blocks[block % BLOCKS];
            [red.load(simd), green.load(simd), blue.load(simd), alpha.load(simd)]
        } else {
            splat(simd, self.background.light)
        }
    }

    #[inline(always)]
    pub(super) fn set<S: Simd>(&mut self, block: usize, [red, green, blue, alpha]: LaneColor<S>) {
        self.touched[block % BLOCKS] = true;
        let rows = &mut self.blocks[block % BLOCKS];
        rows[0].store(red);
        rows[1].store(green);
        rows[2].store(blue);
        rows[3].store(alpha);
    }

    /// All the blocks, to be changed in place.
    #[inline(always)]
    pub(super) fn blocks<S: Simd>(&mut self, simd: S) -> (&mut [[LaneRow; 4]; BLOCKS], &mut Extras) {
        for block in 0..BLOCKS {
            if !self.touched[block] {
                self.set(block, self.get(simd, block));
            }
        }
        (&mut self.blocks, &mut self.extras)
    }

    /// Shades the opaque triangles over what the tile holds, and blends the layers over those.
    pub fn paint<S: Simd>(
        &mut self,
        simd: S,
        visibility: &Visibility,
        shading: &mut Shading,
        layers: &mut Layers,
    ) {
        let mut start = 0;
        while start < BLOCKS {
            // Spelling out the usual patterns lets the loops over samples unroll.
            let (queue, pattern, view) =
                (&mut shading.scratch.queue, shading.window.pattern, shading.shader.view);
            let end = kernel!(simd, {
                match pattern.len() {
                    1 => self.ask(simd, CENTER, (visibility, view), start..BLOCKS, queue),
                    4 => self.ask(simd, FOUR, (visibility, view), start..BLOCKS, queue),
                    _ => self.ask(simd, pattern, (visibility, view), start..BLOCKS, queue),
                }
            });
            shading.run(simd);
            let rounds = std::mem::take(&mut self.rounds);
            kernel!(simd, {
                let mut rest = &rounds[..];
                for block in start..end {
                    let own;
                    (own, rest) = rest.split_at(rest.iter().take_while(|round| round.block == block).count());
                    if !own.is_empty() || layers.any(block) {
                        self.resolve(simd, block, own, shading, layers);
                    }
                }
            });
            if shading.shader.spills && self.extras.are_kept() {
                self.resolve_spill(simd, start..end, &rounds, shading, layers);
            }
            (self.rounds, start) = (rounds, end);
        }
    }

    /// Shades the opaque triangles in some blocks of a group with an order, and puts them behind its layers.
    pub fn add_surfaces<S: Simd>(
        &mut self,
        simd: S,
        visibility: &Visibility,
        shading: &mut Shading,
        (blocks, order): (GridRect, u32),
        layers: &mut Layers,
    ) {
        let (pattern, view) = (shading.window.pattern, shading.shader.view);
        for row in blocks.rows() {
            let (mut start, end) = (row * SPAN + blocks.columns().start, row * SPAN + blocks.columns().end);
            while start < end {
                let queue = &mut shading.scratch.queue;
                start = kernel!(simd, { self.ask(simd, pattern, (visibility, view), start..end, queue) });
                shading.run(simd);
                kernel!(simd, {
                    for &Round { samples: own, block, ticket } in &self.rounds {
                        let (queue, samples, mut depth) =
                            (&shading.scratch.queue, own.load(simd), LaneRow::<f32>::default());
                        for lane in Ones(bits(samples.simd_ne(0))) {
                            let id = visibility.ids(block)[own.0[lane].trailing_zeros() as usize].0[lane];
                            let (x, y) =
                                (block % SPAN * BLOCK + lane % BLOCK, block / SPAN * BLOCK + lane / BLOCK);
                            depth.0[lane] = shading.records.depth_at(
                                visibility.numbering.record(id),
                                x as f32 + 0.5,
                                y as f32 + 0.5,
                            );
                        }
                        let [red, green, blue, _] = queue.colors(simd, ticket, samples);
                        let color = [red, green, blue, floats(simd, 1.0)];
                        layers.push_behind(
                            simd,
                            block,
                            Patch { color, depth: depth.load(simd), samples, order },
                        );
                        if shading.shader.spills {
                            layers.spill(block, samples, queue.spill(simd, ticket, samples));
                        }
                    }
                });
            }
        }
    }

    /// Queues the fragments of as many of the `blocks` as fit, and returns where it stopped.
    #[inline(always)]
    fn ask<S: Simd>(
        &mut self,
        simd: S,
        pattern: Pattern,
        (visibility, view): (&Visibility, &View),
        blocks: Range<usize>,
        queue: &mut Queue,
    ) -> usize {
        queue.clear();
        self.rounds.clear();
        let (numbering, all) = (visibility.numbering, (1 << pattern.len()) - 1);
        let (per_depth, least) = if view.perspective { (FOLD / view.focal as f32, 0.0) } else { (0.0, FOLD) };
        for block in blocks.clone() {
            if queue.is_full() {
                return block;
            }
            let (ids, zero) = (&visibility.ids(block)[..pattern.len()], ints(simd, 0));
            let (first, mut varies) = (ids[0].load(simd), zero);
            for row in &ids[1..] {
                varies |= row.load(simd) ^ first;
            }
            if (varies | first >> 31).simd_eq(0).all_true() {
                let ticket = queue.push_whole(simd, block, numbering.records(first));
                self.rounds.push(Round { samples: LaneRow([all; LANES]), block, ticket });
                continue;
            }
            let (depths, mut waiting) = (&visibility.depths.of(block)[..pattern.len()], zero);
            for (sample, row) in ids.iter().enumerate() {
                waiting = row.load(simd).simd_ge(0).select(waiting | (1 << sample), waiting);
            }
            // Each round takes, in every pixel, the patch of the first sample that is still waiting.
            while waiting.simd_ne(0).any_true() {
                let (first, mut id, mut covered) = (waiting & -waiting, zero - 2, zero);
                let mut depth = floats(simd, 0.0);
                for (sample, (row, depths)) in ids.iter().zip(depths).enumerate() {
                    let is_first = first.simd_eq(1 << sample);
                    (id, depth) =
                        (is_first.select(row.load(simd), id), is_first.select(depths.load(simd), depth));
                }
                let (telling, fold) = (numbering.telling_bits(id), depth * per_depth + least);
                for (sample, (row, depths)) in ids.iter().zip(depths).enumerate() {
                    let is_near = (depths.load(simd) - depth).abs().simd_lt(fold);
                    let differs = (id ^ row.load(simd)) & is_near.select(telling, zero - 1);
                    covered = differs.simd_eq(0).select(covered | (1 << sample), covered);
                }
                covered &= waiting;
                waiting ^= covered;
                let faces = covered.simd_ne(0).select(numbering.even_patches(id), zero);
                let loans = Loans::new(faces, (covered, pattern.len()));
                let ticket = queue.push(simd, pattern, block, numbering.records(id), covered, loans);
                self.rounds.push(Round { samples: LaneRow(covered.to_array()), block, ticket });
            }
        }
        blocks.end
    }

    #[inline(always)]
    fn resolve<S: Simd>(
        &mut self,
        simd: S,
        block: usize,
        rounds: &[Round],
        shading: &Shading,
        layers: &mut Layers,
    ) {
        let (queue, samples) = (&shading.scratch.queue, shading.window.pattern.len());
        if let [round] = rounds
            && round.ticket.whole
            && !layers.any(block)
        {
            return self.set(block, queue.colors(simd, round.ticket, round.samples.load(simd)));
        }
        let under = self.get(simd, block);
        let color = if layers.splits_pixels(block) {
            let mut by_sample = [under; MOST_SAMPLES];
            for round in rounds {
                let covered = round.samples.load(simd);
                let shaded = queue.colors(simd, round.ticket, covered);
                for (sample, color) in by_sample[..samples].iter_mut().enumerate() {
                    let here = (covered & (1 << sample)).simd_ne(0);
                    for (value, shaded) in color.iter_mut().zip(&shaded) {
                        *value = here.select(*shaded, *value);
                    }
                }
            }
            layers.blend(simd, block, &by_sample[..samples], &mut self.extras)
        } else {
            let (mut color, share) = ([floats(simd, 0.0); 4], 1.0 / samples as f32);
            for round in rounds {
                let covered = round.samples.load(simd);
                let ([red, green, blue, _], weight) =
                    (queue.colors(simd, round.ticket, covered), count(covered, samples) * share);
                color = [
                    color[0] + red * weight,
                    color[1] + green * weight,
                    color[2] + blue * weight,
                    color[3] + weight,
                ];
            }
            color = over(color, under);
            if layers.any(block) { layers.blend(simd, block, &[color], &mut self.extras) } else { color }
        };
        self.set(block, color);
    }

    /// Does for the spill of some blocks what [`Self::resolve`] has done for their colours.
    fn resolve_spill<S: Simd>(
        &mut self,
        simd: S,
        blocks: Range<usize>,
        mut rounds: &[Round],
        shading: &Shading,
        layers: &Layers,
    ) {
        let (queue, samples) = (&shading.scratch.queue, shading.window.pattern.len());
        kernel!(simd, {
            for block in blocks {
                let own;
                (own, rounds) =
                    rounds.split_at(rounds.iter().take_while(|round| round.block == block).count());
                let mut sum = [floats(simd, 0.0); 3];
                if let Some(backdrop) = self.extras.take_spill(simd, block) {
                    let mut bare = ints(simd, shading.window.all_samples());
                    for round in own {
                        bare &= !round.samples.load(simd);
                    }
                    let weight = layers.unhidden(simd, block, bare, samples);
                    sum = [backdrop[0] * weight, backdrop[1] * weight, backdrop[2] * weight];
                }
                for round in own {
                    let covered = round.samples.load(simd);
                    let spill = queue.spill(simd, round.ticket, covered);
                    if (spill[0] + spill[1] + spill[2]).simd_gt(0.0).any_true() {
                        let weight = layers.unhidden(simd, block, covered, samples);
                        sum = [
                            sum[0] + spill[0] * weight,
                            sum[1] + spill[1] * weight,
                            sum[2] + spill[2] * weight,
                        ];
                    }
                }
                layers.add_spill(simd, block, &mut sum);
                self.extras.set_spill(block, sum);
            }
        });
    }

    /// Starts from a tile's part of a frame.
    pub fn read_floats<S: Simd>(&mut self, simd: S, rows: &[TileRow<4>]) {
        self.touched = [true; BLOCKS];
        kernel!(simd, { rows_to_blocks(rows, &mut self.blocks[..]) });
    }

    /// Writes the extras, and perhaps the light as it is, into a float frame.
    pub fn write_floats<S: Simd>(&mut self, simd: S, with_colors: bool, tile: &mut FrameTile) {
        let background = self.background.light.map(|value| LaneRow([value; LANES]));
        let color = |block: usize| if self.touched[block] { &self.blocks[block] } else { &background };
        kernel!(simd, {
            if with_colors {
                blocks_to_rows(color, &mut tile.color);
                let mut most = floats(simd, 0.0);
                for block in 0..BLOCKS {
                    let [red, green, blue, _] = load(simd, color(block));
                    most = red.at_least(green).at_least(blue).at_least(most);
                }
                tile.passes_white = most.simd_gt(1.0).any_true();
            } else {
                tile.color.clear();
            }
            self.extras.write(simd, color, tile);
        });
    }

    /// Writes 8-bit sRGB with straight alpha into the tile's rows of the picture.
    pub fn write<S: Simd>(&self, simd: S, rows: &mut [&mut [[u8; 4]]]) {
        kernel!(simd, {
            let empty = i32::from_le_bytes(self.background.pixel);
            let mut band = [[[0; 4]; TILE]; BLOCK];
            for (y, rows) in rows.chunks_mut(BLOCK).enumerate() {
                for x in 0..SPAN {
                    let block = y * SPAN + x;
                    let pixels =
                        if self.touched[block] { self.encode(simd, block, empty) } else { ints(simd, empty) };
                    let pixels: [[[u8; 4]; BLOCK]; BLOCK] = bytemuck::cast(pixels.to_array());
                    for (line, pixels) in band.iter_mut().zip(&pixels) {
                        line[x * BLOCK..][..BLOCK].copy_from_slice(pixels);
                    }
                }
                for (row, line) in rows.iter_mut().zip(&band) {
                    row.copy_from_slice(&line[..row.len()]);
                }
            }
        });
    }

    #[inline(always)]
    fn encode<S: Simd>(&self, simd: S, block: usize, empty: i32) -> Ints<S> {
        let [mut red, mut green, mut blue, mut alpha] = self.get(simd, block);
        let light = self.background.light;
        let bare = red.simd_eq(light[0])
            & green.simd_eq(light[1])
            & blue.simd_eq(light[2])
            & alpha.simd_eq(light[3]);
        let mut opacity = ints(simd, 255);
        if light[3] < 1.0 {
            // Additive light has no alpha of its own, and takes the least that can carry it.
            alpha = alpha.at_least(red).at_least(green).at_least(blue).saturate();
            let scale = floats(simd, 1.0) / alpha.at_least(1e-9);
            (red, green, blue) = (red * scale, green * scale, blue * scale);
            opacity = (alpha * 255.0 + 0.5).to_int();
        }
        let pixels = srgb::encode(red) | srgb::encode(green) << 8 | srgb::encode(blue) << 16 | opacity << 24;
        bare.select(ints(simd, empty), pixels)
    }
}

#[inline(always)]
pub(super) fn over<S: Simd>([red, green, blue, alpha]: LaneColor<S>, under: LaneColor<S>) -> LaneColor<S> {
    let through = floats(alpha.simd, 1.0) - alpha;
    [
        red + under[0] * through,
        green + under[1] * through,
        blue + under[2] * through,
        alpha + under[3] * through,
    ]
}

/// How many of the bits for `samples` samples are set.
#[inline(always)]
pub(super) fn count<S: Simd>(bits: Ints<S>, samples: usize) -> Floats<S> {
    if samples == 1 { bits.to_float() } else { bits.count_ones().to_float() }
}
