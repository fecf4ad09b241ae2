//! Sprites. Each has a single depth, so once they are sorted most can be blended straight onto the tile.
//! Those behind all of a block's layers merge into one more, and only those in between become layers themselves.

use super::colors::{count, over};
use super::layers::Patch;
use super::{Layers, TileColors};
use crate::render::camera::View;
use crate::render::grid::{BLOCKS, Window, centers};
use crate::render::lanes::*;
use crate::render::prepare::{Assets, Bins, Disc, MOST_BATCHES};
use crate::render::raster::{Probe, Visibility, rank};
use crate::render::shade::LaneColor;
use crate::render::sorting::sort_by_high_half;
use crate::scene::Wrap;

/// The blocks of this many sprites are listed together and drawn in one loop, as those of triangles are.
const GROUP: usize = 32;

/// The sprites of one tile.
#[derive(Default)]
pub(crate) struct Sprites {
    /// From back to front. Empty if all are additive, and their order does not matter.
    sorted: Vec<Disc>,
    keys: Vec<u64>,
    spare_keys: Vec<u64>,
    /// Each is a sprite's place in its group times [`BLOCKS`], plus a block.
    visits: Vec<i32>,
    stamps: [DiscStamp; GROUP],
    limits: Vec<DepthLimits>,
    /// For each block, the sprites behind all its layers.
    behind: Vec<Option<[LaneRow; 4]>>,
}

/// The depths in one block at which a sprite needs different handling.
#[derive(Clone, Copy)]
struct DepthLimits {
    behind_layers: f32,
    before_layers: f32,
    before_opaque: f32,
    before_all: f32,
}

/// What each block of a sprite without a texture needs of it.
#[derive(Clone, Copy, Default)]
struct DiscStamp {
    /// From the tile's corner.
    center: [f32; 2],
    radius: f32,
    per_square_radius: f32,
    color: [f32; 4],
}

/// What drawing a tile's sprites reads.
#[derive(Clone, Copy)]
pub(crate) struct SpriteJob<'a> {
    pub discs: &'a Bins<Disc>,
    pub tile: usize,
    pub window: &'a Window,
    pub view: &'a View,
    pub assets: &'a Assets<'a>,
    pub visibility: &'a Visibility,
}

impl Sprites {
    /// Sorts the sprites, and adds the parts that are behind other layers to those. If the veil is kept, each needs
    /// its own depth there.
    pub fn begin<S: Simd>(&mut self, simd: S, job: SpriteJob, keeps_veil: bool, layers: &mut Layers) {
        self.sorted.clear();
        if !job.discs.of(job.tile).all(Disc::is_additive) {
            self.sort(job);
        }
        kernel!(simd, {
            self.survey(simd, job.visibility, layers);
            if layers.is_empty() {
                return;
            }
            self.behind.resize(BLOCKS, None);
            for group in groups(&self.sorted, job) {
                for &visit in list_blocks(simd, group, job.window, &mut self.visits) {
                    let (disc, block) = (&group[visit as usize / BLOCKS], visit as usize % BLOCKS);
                    let limits = &self.limits[block];
                    if disc.depth > limits.before_layers {
                        continue;
                    }
                    let (color, inside) = job.color(simd, disc, block);
                    if disc.depth < limits.behind_layers && !keeps_veil {
                        let rows = self.behind[block].get_or_insert_default();
                        let under = load(simd, rows);
                        store(rows, over(job.unhidden(simd, disc, block, limits, (color, inside)), under));
                    } else {
                        let (depth, samples) =
                            (floats(simd, disc.depth), job.samples(simd, disc, block, inside));
                        layers.push(simd, block, Patch { color, depth, samples, order: disc.paint.order });
                    }
                }
            }
            let (depth, samples) = (floats(simd, f32::MIN), ints(simd, job.window.all_samples()));
            for (block, behind) in self.behind.iter_mut().enumerate() {
                if let Some(rows) = behind.take() {
                    layers.push(simd, block, Patch { color: load(simd, &rows), depth, samples, order: 0 });
                }
            }
        });
    }

    /// Blends the rest over the finished tile.
    pub fn finish<S: Simd>(&mut self, simd: S, job: SpriteJob, colors: &mut TileColors) {
        kernel!(simd, {
            let ((blocks, extras), limits) = (colors.blocks(simd), &self.limits[..BLOCKS]);
            let before_all = limits.iter().fold(f32::MIN, |most, limits| most.max(limits.before_all));
            for group in groups(&self.sorted, job) {
                let visits = list_blocks(simd, group, job.window, &mut self.visits);
                if !extras.heed_sprites() && job.are_crisp(group, before_all) {
                    // The usual case has a loop with no branch in it.
                    for &visit in visits {
                        let (disc, block) = (&group[visit as usize / BLOCKS], visit as usize % BLOCKS);
                        let (stamp, under) = (DiscStamp::new(disc, job.window), load(simd, &blocks[block]));
                        store(&mut blocks[block], over(stamp.painted(stamp.disc(simd, block)), under));
                    }
                    continue;
                }
                let (mut plain, mut glows) = (true, !extras.keeps_veil);
                for (stamp, disc) in self.stamps.iter_mut().zip(group) {
                    *stamp = DiscStamp::new(disc, job.window);
                    plain &= job.is_plain(disc);
                    glows &= disc.is_additive();
                }
                for &visit in visits {
                    let (number, block) = (visit as usize / BLOCKS % GROUP, visit as usize % BLOCKS);
                    let (disc, stamp, rows) = (&group[number], &self.stamps[number], &mut blocks[block]);
                    if plain && glows && disc.depth > limits[block].before_all {
                        let coverage = stamp.glow(simd, block);
                        for (row, light) in rows[..3].iter_mut().zip(stamp.color) {
                            let old = row.load(simd);
                            row.store(old + coverage * light);
                        }
                    } else if disc.depth > limits[block].before_layers {
                        let color =
                            if plain { stamp.color(simd, block) } else { job.color(simd, disc, block) };
                        let color = job.unhidden(simd, disc, block, &limits[block], color);
                        let under = load(simd, rows);
                        if extras.heed_sprites() {
                            extras.cover(simd, block, under, color, disc.depth);
                        }
                        store(rows, over(color, under));
                    }
                }
            }
        });
    }

    /// At one depth, they stay in the order of drawing.
    fn sort(&mut self, job: SpriteJob) {
        const RUN_SHIFT: u32 = u32::BITS - MOST_BATCHES.ilog2();
        let mut runs: [&[Disc]; MOST_BATCHES] = Default::default();
        self.keys.clear();
        for (number, run) in job.discs.runs(job.tile).enumerate() {
            let key = |(disc, place): (&Disc, u64)| u64::from(rank(disc.depth)) << 32 | place;
            self.keys.extend(run.iter().zip((number as u64) << RUN_SHIFT..u64::MAX).map(key));
            runs[number] = run;
        }
        sort_by_high_half(&mut self.keys, &mut self.spare_keys);
        let disc = |place: u32| runs[(place >> RUN_SHIFT) as usize][(place % (1 << RUN_SHIFT)) as usize];
        self.sorted.extend(self.keys.iter().map(|&key| disc(key as u32)));
    }

    #[inline(always)]
    fn survey<S: Simd>(&mut self, simd: S, visibility: &Visibility, layers: &Layers) {
        self.limits.clear();
        let tolerance = visibility.depths.tolerance;
        for block in 0..BLOCKS {
            let (low, high) = match (layers.any(block), layers.awaited) {
                (true, awaited) => {
                    let (low, high) = layers.depths(simd, block);
                    awaited.map_or((low, high), |(farthest, nearest)| (low.min(farthest), high.max(nearest)))
                }
                (false, awaited) => awaited.unwrap_or((f32::MIN, f32::MIN)),
            };
            let mut nearest = floats(simd, f32::MIN);
            for row in visibility.depths.of(block) {
                nearest = nearest.max(row.load(simd));
            }
            let nearest = nearest.reduce_max();
            let (before_layers, before_opaque) = (high + tolerance.at(high), nearest + tolerance.at(nearest));
            let (behind_layers, before_all) = (low - tolerance.at(low), before_layers.max(before_opaque));
            self.limits.push(DepthLimits { behind_layers, before_layers, before_opaque, before_all });
        }
    }
}

fn groups<'a>(sorted: &'a [Disc], job: SpriteJob<'a>) -> impl Iterator<Item = &'a [Disc]> {
    let unsorted = job.discs.runs(job.tile).filter(|_| sorted.is_empty());
    unsorted.chain([sorted]).flat_map(|run| run.chunks(GROUP))
}

#[inline(always)]
fn list_blocks<'a, S: Simd>(simd: S, group: &[Disc], window: &Window, visits: &'a mut Vec<i32>) -> &'a [i32] {
    visits.resize(GROUP * BLOCKS + LANES, 0);
    let mut count = 0;
    for (number, disc) in group.iter().enumerate() {
        count += window.blocks(disc.pixels()).list(simd, number * BLOCKS, &mut visits[count..]);
    }
    &visits[..count]
}

impl DiscStamp {
    #[inline(always)]
    fn new(disc: &Disc, window: &Window) -> DiscStamp {
        let (center, radius) = ((disc.center - window.origin.as_vec2()).into(), disc.radius);
        DiscStamp { center, radius, per_square_radius: (radius * radius).recip(), color: disc.paint.color }
    }

    /// From its centre to a block's pixels.
    #[inline(always)]
    fn offsets<S: Simd>(&self, simd: S, block: usize) -> (Floats<S>, Floats<S>) {
        let (x, y) = centers(simd, block);
        (x - self.center[0], y - self.center[1])
    }

    /// An additive sprite falls smoothly to nothing at its rim.
    #[inline(always)]
    fn glow<S: Simd>(&self, simd: S, block: usize) -> Floats<S> {
        let (x, y) = self.offsets(simd, block);
        let rest = (floats(simd, 1.0) - (x * x + y * y) * self.per_square_radius).at_least(0.0);
        rest * rest
    }

    #[inline(always)]
    fn disc<S: Simd>(&self, simd: S, block: usize) -> Floats<S> {
        let (x, y) = self.offsets(simd, block);
        (floats(simd, self.radius + 0.5) - (x * x + y * y).sqrt()).saturate()
    }

    #[inline(always)]
    fn painted<S: Simd>(&self, coverage: Floats<S>) -> LaneColor<S> {
        let [red, green, blue, alpha] = self.color;
        [coverage * red, coverage * green, coverage * blue, coverage * alpha]
    }

    /// Its colour over a block, and the pixels that it touches.
    #[inline(always)]
    fn color<S: Simd>(&self, simd: S, block: usize) -> (LaneColor<S>, Mask<S>) {
        let coverage = if self.color[3] == 0.0 { self.glow(simd, block) } else { self.disc(simd, block) };
        (self.painted(coverage), coverage.simd_gt(0.0))
    }
}

impl SpriteJob<'_> {
    /// Makes layers of all of these, as a group needs.
    pub fn add_layers<S: Simd>(&self, simd: S, discs: &mut [&Disc], layers: &mut Layers) {
        discs.sort_by_key(|disc| rank(disc.depth));
        kernel!(simd, {
            for &disc in discs.iter() {
                for block in self.window.blocks(disc.pixels()).blocks() {
                    let (color, inside) = self.color(simd, disc, block);
                    let (depth, samples) =
                        (floats(simd, disc.depth), self.samples(simd, disc, block, inside));
                    layers.push(simd, block, Patch { color, depth, samples, order: disc.paint.order });
                }
            }
        });
    }

    #[inline(always)]
    fn is_plain(&self, disc: &Disc) -> bool {
        self.assets.materials.get(disc.paint.material).texture.is_none() && self.softness(disc) == 0.0
    }

    /// Whether they are all plain discs of one material, in front of a `depth`.
    #[inline(always)]
    fn are_crisp(&self, group: &[Disc], depth: f32) -> bool {
        let Some(first) = group.first().filter(|first| !first.is_additive() && self.is_plain(first)) else {
            return false;
        };
        // Discs that are not additive have been sorted, so the first is the farthest.
        first.depth > depth && group.iter().all(|disc| disc.paint.material == first.paint.material)
    }

    #[inline(always)]
    fn softness(&self, disc: &Disc) -> f32 {
        self.assets.scene.materials[disc.paint.material as usize].finish.soft
    }

    /// Like [`DiscStamp::color`], for a sprite that may have a texture or be soft.
    #[inline(always)]
    fn color<S: Simd>(&self, simd: S, disc: &Disc, block: usize) -> (LaneColor<S>, Mask<S>) {
        let (mut color, inside) = self.textured(simd, disc, block);
        if self.softness(disc) > 0.0 {
            let fade = self.fade(simd, disc, block);
            color = [color[0] * fade, color[1] * fade, color[2] * fade, color[3] * fade];
        }
        (color, inside)
    }

    /// How much of a soft sprite is left, over the samples in which it is in front of what is opaque.
    #[inline(always)]
    fn fade<S: Simd>(&self, simd: S, disc: &Disc, block: usize) -> Floats<S> {
        let per_pixel = (2.0 * disc.radius * self.softness(disc)).recip();
        let (mut sum, mut seen) = (floats(simd, 0.0), floats(simd, 0.0));
        for row in self.visibility.depths.of(block) {
            // The gap is measured as the sprite is: in pixels at its own distance.
            let (surface, own) = (row.load(simd), floats(simd, disc.depth));
            let gap = if self.view.perspective {
                (own / surface.at_least(1e-20) - 1.0) * self.view.focal as f32
            } else {
                own - surface
            };
            let share = (gap * per_pixel).saturate();
            sum += share * share * (share * -2.0 + 3.0);
            seen = share.simd_gt(0.0).select(seen + 1.0, seen);
        }
        sum / seen.at_least(1.0)
    }

    #[inline(always)]
    fn textured<S: Simd>(&self, simd: S, disc: &Disc, block: usize) -> (LaneColor<S>, Mask<S>) {
        let stamp = DiscStamp::new(disc, self.window);
        let material = self.assets.materials.get(disc.paint.material);
        let Some(texture) = &material.texture else {
            return stamp.color(simd, block);
        };
        let ((x, y), edge) = (stamp.offsets(simd, block), floats(simd, disc.radius + 0.5));
        let coverage = (edge - x.abs()).saturate() * (edge - y.abs()).saturate();
        let (step, zero, inside) =
            (floats(simd, 0.5 / disc.radius), floats(simd, 0.0), coverage.simd_gt(0.0));
        let (at, steps) = ([x * step + 0.5, y * step + 0.5], [[step, zero], [zero, step]]);
        let mut color = texture.image.sample(simd, at, steps, [Wrap::Clamp; 2], texture.is_blocky, inside);
        for (value, paint) in color.iter_mut().zip(stamp.color) {
            *value *= coverage * paint;
        }
        (color, inside)
    }

    /// Fades a sprite's colour by the share of each pixel in which something opaque hides it.
    #[inline(always)]
    fn unhidden<S: Simd>(
        &self,
        simd: S,
        disc: &Disc,
        block: usize,
        limits: &DepthLimits,
        (color, inside): (LaneColor<S>, Mask<S>),
    ) -> LaneColor<S> {
        if disc.depth > limits.before_opaque {
            return color;
        }
        let samples = self.window.pattern.len();
        let share = count(self.samples(simd, disc, block, inside), samples) * (1.0 / samples as f32);
        [color[0] * share, color[1] * share, color[2] * share, color[3] * share]
    }

    #[inline(always)]
    fn samples<S: Simd>(&self, simd: S, disc: &Disc, block: usize, inside: Mask<S>) -> Ints<S> {
        let (depth, slope) = (floats(simd, disc.depth), [floats(simd, 0.0); 2]);
        self.visibility.probe(simd, block, inside, Probe { depth, slope, order: disc.paint.order })
    }
}
