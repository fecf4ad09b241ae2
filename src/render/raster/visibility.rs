//! The depth of every sample of a tile, and which triangle it belongs to.

use super::triangles::TriangleBlock;
use super::{Ids, Setup};
use crate::render::camera::Tolerance;
use crate::render::grid::{BLOCKS, GridRect, Pattern, SPAN, SUBPIXELS, from_center};
use crate::render::lanes::*;
use crate::render::prepare::Looks;

/// The depth of a sample that sees nothing.
pub(crate) const NOTHING: f32 = -1e30;

#[derive(Default)]
pub(crate) struct Depths {
    /// Block after block, with a row for each sample.
    pub rows: Vec<LaneRow>,
    pub pattern: Pattern,
    pub tolerance: Tolerance,
    /// The subpixels of a pixel that lie before its first sample and after its last, in x and y alike.
    pub(super) inset: (i32, i32),
}

impl Depths {
    #[inline(always)]
    pub fn clear<S: Simd>(&mut self, simd: S, pattern: Pattern, tolerance: Tolerance) {
        let offsets = pattern.as_flattened().iter();
        let (first, last) = offsets.fold((SUBPIXELS, 0), |(first, last), &at| (at.min(first), at.max(last)));
        (self.pattern, self.tolerance) = (pattern, tolerance);
        self.inset = (first, SUBPIXELS - 1 - last);
        self.rows.resize(BLOCKS * pattern.len(), LaneRow::default());
        for row in &mut self.rows {
            row.store(floats(simd, NOTHING));
        }
    }

    #[inline(always)]
    pub fn of(&self, block: usize) -> &[LaneRow] {
        &self.rows[block * self.pattern.len()..][..self.pattern.len()]
    }

    /// Whether every sample of these blocks already sees something nearer than `depth`.
    #[inline(always)]
    pub fn hide<S: Simd>(&self, simd: S, blocks: GridRect, depth: f32) -> bool {
        let (samples, columns) = (self.pattern.len(), blocks.columns());
        let limit = depth + 2.0 * self.tolerance.at(depth);
        for y in blocks.rows() {
            let mut farthest = floats(simd, f32::MAX);
            for row in &self.rows[(y * SPAN + columns.start) * samples..(y * SPAN + columns.end) * samples] {
                farthest = farthest.min(row.load(simd));
            }
            if farthest.simd_le(limit).any_true() {
                return false;
            }
        }
        true
    }
}

#[derive(Default)]
pub(crate) struct Visibility {
    pub depths: Depths,
    /// Laid out like the depths.
    ids: Vec<LaneRow<i32>>,
    pub numbering: Ids,
    /// The paint order of each sixteen records.
    pub orders: Vec<u32>,
}

/// What some blocks saw before a group was drawn.
#[derive(Default)]
pub(crate) struct SavedSamples {
    depths: Vec<LaneRow>,
    ids: Vec<LaneRow<i32>>,
    numbering: Ids,
}

/// A surface that is tested against what a block sees, and hides nothing itself.
#[derive(Clone, Copy)]
pub(crate) struct Probe<S: Simd> {
    /// At the pixels' centres.
    pub depth: Floats<S>,
    /// Its change per pixel in x and y.
    pub slope: [Floats<S>; 2],
    pub order: u32,
}

impl Visibility {
    #[inline(always)]
    pub fn clear<S: Simd>(&mut self, simd: S, pattern: Pattern, tolerance: Tolerance) {
        self.depths.clear(simd, pattern, tolerance);
        self.orders.clear();
        self.numbering = Ids::new(pattern.len() > 1);
        self.ids.resize(self.depths.rows.len(), LaneRow::default());
        for row in &mut self.ids {
            row.store(ints(simd, -1));
        }
    }

    #[inline(always)]
    pub fn ids(&self, block: usize) -> &[LaneRow<i32>] {
        let samples = self.depths.pattern.len();
        &self.ids[block * samples..][..samples]
    }

    /// Where each row of these blocks is kept.
    fn spans(&self, blocks: GridRect) -> impl Iterator<Item = std::ops::Range<usize>> + use<> {
        let (samples, columns) = (self.depths.pattern.len(), blocks.columns());
        blocks.rows().map(move |y| (y * SPAN + columns.start) * samples..(y * SPAN + columns.end) * samples)
    }

    pub fn save(&self, blocks: GridRect, saved: &mut SavedSamples) {
        saved.depths.clear();
        saved.ids.clear();
        saved.numbering = self.numbering;
        for span in self.spans(blocks) {
            saved.depths.extend_from_slice(&self.depths.rows[span.clone()]);
            saved.ids.extend_from_slice(&self.ids[span]);
        }
    }

    pub fn restore(&mut self, blocks: GridRect, saved: &SavedSamples) {
        let has_lost_patches = saved.numbering.has_patches() && !self.numbering.has_patches();
        for (row, span) in self.spans(blocks).enumerate() {
            let kept = row * span.len()..(row + 1) * span.len();
            self.depths.rows[span.clone()].copy_from_slice(&saved.depths[kept.clone()]);
            self.ids[span.clone()].copy_from_slice(&saved.ids[kept]);
            if has_lost_patches {
                self.ids[span]
                    .iter_mut()
                    .flat_map(|row| &mut row.0)
                    .for_each(|id| *id = saved.numbering.record(*id));
            }
        }
        if !has_lost_patches {
            self.numbering = saved.numbering;
        }
    }

    /// Leaves in these blocks only the triangles of the packets that were drawn after so many.
    pub fn forget_before(&mut self, packets: usize, blocks: GridRect) {
        let (numbering, first) = (self.numbering, (packets * LANES) as i32);
        for span in self.spans(blocks) {
            for row in &mut self.ids[span] {
                row.0 = row.0.map(|id| if numbering.record(id) < first { -1 } else { id });
            }
        }
    }

    /// Draws a packet whose records will start at the next free number. Returns whether any of it shows.
    pub fn draw<S: Simd>(&mut self, simd: S, setup: &Setup, order: u32, looks: (&Looks, bool)) -> bool {
        kernel!(simd, {
            let first = (self.orders.len() * LANES) as i32;
            self.numbering.make_room(first, &mut self.ids);
            let own = &self.numbering.of_packet(simd, first, setup, looks).to_array();
            // Spelling out the usual counts lets the loop over samples unroll.
            match self.depths.pattern.len() {
                1 => self.draw_with::<S, 1>(simd, setup, own, 1, order),
                4 => self.draw_with::<S, 4>(simd, setup, own, 4, order),
                samples => self.draw_with::<S, 1>(simd, setup, own, samples, order),
            }
        })
    }

    /// Takes `RUN` samples at a time, and looks for ties once for them all.
    #[inline(always)]
    fn draw_with<S: Simd, const RUN: usize>(
        &mut self,
        simd: S,
        setup: &Setup,
        own: &[i32; LANES],
        samples: usize,
        order: u32,
    ) -> bool {
        let (orders, mut shown) = ((&self.orders[..], self.numbering), Mask::splat(simd, false));
        let (all_depths, all_ids) =
            (&mut self.depths.rows[..BLOCKS * samples], &mut self.ids[..BLOCKS * samples]);
        for triangles in setup.batches() {
            for &visit in triangles.visits() {
                let block = triangles.block(simd, visit);
                let (id, tolerance) = (ints(simd, own[block.lane() as usize % LANES]), block.tolerance());
                let depths = &mut all_depths[block.index * samples..][..samples];
                let ids = &mut all_ids[block.index * samples..][..samples];
                for first in (0..samples).step_by(RUN) {
                    let (mut leads, mut closest) = ([tolerance; RUN], floats(simd, f32::MAX));
                    for n in 0..RUN {
                        let (old, inside) = (depths[first + n].load(simd), block.covers(first + n));
                        let depth = inside.select(block.depth(first + n), floats(simd, f32::MIN));
                        // Whichever wins a tie, the nearer depth stays. So the next triangle need not wait for the test.
                        depths[first + n].store(depth.at_least(old));
                        leads[n] = depth - old;
                        closest = leads[n].abs().at_most(closest);
                        let (wins, old) = (leads[n].simd_gt(tolerance), ids[first + n].load(simd));
                        ids[first + n].store(wins.select(id, old));
                        shown |= wins;
                    }
                    if closest.simd_le(tolerance).any_true() {
                        std::hint::cold_path();
                        for (lead, ids) in leads.into_iter().zip(&mut ids[first..]) {
                            let ties = lead.abs().simd_le(tolerance);
                            let (wins, old) =
                                (depth_test(ties, lead, tolerance, order, ids, orders), ids.load(simd));
                            ids.store(wins.select(id, old));
                            shown |= wins;
                        }
                    }
                }
            }
        }
        shown.any_true()
    }

    /// For each pixel, a bit for each sample where a triangle that hides nothing is seen.
    #[inline(always)]
    pub fn test<S: Simd>(&self, simd: S, block: &TriangleBlock<S>, order: u32) -> Ints<S> {
        let mut seen = ints(simd, 0);
        for (sample, (old, ids)) in self.depths.of(block.index).iter().zip(self.ids(block.index)).enumerate()
        {
            let lead = block.depth(sample) - old.load(simd);
            let wins = depth_test(
                block.covers(sample),
                lead,
                block.tolerance(),
                order,
                ids,
                (&self.orders, self.numbering),
            );
            seen = wins.select(seen | (1 << sample), seen);
        }
        seen
    }

    /// For each of the pixels `inside`, a bit for each sample where the probe is seen.
    #[inline(always)]
    pub fn probe<S: Simd>(&self, simd: S, block: usize, inside: Mask<S>, probe: Probe<S>) -> Ints<S> {
        let (depths, ids, [dx, dy]) = (self.depths.of(block), self.ids(block), probe.slope);
        let rounding = probe.depth.abs() * Tolerance::RELATIVE + self.depths.tolerance.least;
        let tolerance = (dx.abs() + dy.abs()) * Tolerance::SLOPE + rounding;
        let mut seen = ints(simd, 0);
        for (sample, &offset) in self.depths.pattern.iter().enumerate() {
            let [x, y] = from_center(offset);
            let lead = probe.depth + dx * x + dy * y - depths[sample].load(simd);
            let wins = depth_test(
                inside,
                lead,
                tolerance,
                probe.order,
                &ids[sample],
                (&self.orders, self.numbering),
            );
            seen = wins.select(seen | (1 << sample), seen);
        }
        seen
    }
}

/// A whole number that sorts as the depth does.
#[inline(always)]
pub(crate) fn rank(depth: f32) -> u32 {
    let bits = (depth + 0.0).to_bits();
    if bits >> 31 == 0 { bits | 1 << 31 } else { !bits }
}

/// The depths after some `lanes` have won. A plain `select` would become a masked store, which stalls the next
/// triangle that reads the block.
#[inline(always)]
pub(crate) fn raise<S: Simd>(old: Floats<S>, new: Floats<S>, lanes: Mask<S>) -> Floats<S> {
    lanes.select(new, floats(old.simd, NOTHING)).at_least(old)
}

/// The depth test: the nearer wins, and of two in one plane the later. `lead` is the new depth less the old.
#[inline(always)]
fn depth_test<S: Simd>(
    inside: Mask<S>,
    lead: Floats<S>,
    tolerance: Floats<S>,
    order: u32,
    ids: &LaneRow<i32>,
    orders: (&[u32], Ids),
) -> Mask<S> {
    let wins = inside & lead.simd_ge(-tolerance);
    let ties = wins & lead.simd_le(tolerance);
    if ties.any_true() {
        wins ^ Mask::from_bitmask(lead.simd, drawn_later(bits(ties), order, ids, orders))
    } else {
        wins
    }
}

/// Those of the `lanes` that hold something later than `order`.
#[inline(always)]
fn drawn_later(lanes: u32, order: u32, ids: &LaneRow<i32>, (orders, numbering): (&[u32], Ids)) -> u64 {
    std::hint::cold_path();
    let mut later = 0;
    for lane in Ones(lanes) {
        let record = numbering.record(ids.0[lane]) as usize;
        later |= u64::from(orders.get(record / LANES).is_some_and(|&old| old > order)) << lane;
    }
    later
}
