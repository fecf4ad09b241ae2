//! The light that passes a window of a page: percentage-closer filtering (Reeves et al. 1987).
//!
//! A whole batch goes through each step before the next, so that no step waits for a loop whose length was misjudged.

use fearless_simd::u32x16;

use super::BATCH;
use super::atlas::PageScratch;
use super::crease::Creases;
use super::lookup::{Lookup, Reader};
use super::page::Page;
use super::taps::{TAPS, TENTS, Taps};
use crate::render::lanes::*;

/// An edge is at its hardest where its caster is within the first of these, in grains, and no harder than usual
/// beyond the second. The filter would otherwise reach through a thin wall, to the light on its other side.
const CONTACT: (f32, f32) = (14.0, 40.0);
/// There, a window that is lit by less than the first share is dark, and by more than the second is fully lit.
const HARDEST: (f32, f32) = (0.55, 0.85);
/// Something within this many grains touches the surface, and may make a crease with it.
const TOUCHING: f32 = 4.0;
/// A window that is lit by less than this share is not looked at for a crease, which leaves about half of it lit.
const DIMMEST_CREASE: f32 = 0.05;

/// The buffers of the filter.
#[derive(Default)]
pub(super) struct Filter {
    runs: Vec<Run>,
    windows: Box<[Windows; BATCH]>,
    creases: Creases,
    /// Which lookup and lane each of the creases is for.
    owners: [(usize, usize); LANES],
}

/// Some lanes of a lookup, on one page, that are neither surely lit nor surely dark.
#[derive(Clone, Copy)]
struct Run {
    lookup: usize,
    page: usize,
    lanes: u32,
}

/// What is in the windows of one lookup.
#[derive(Default)]
struct Windows {
    /// Each lane leaves four parts of these two, which are put together for all the lanes at once.
    hidden: [[f32; 4]; LANES],
    gaps: [[f32; 4]; LANES],
    veiled: LaneRow,
    open: LaneRow,
    passing: LaneRow,
    /// The least height of what is over the surface.
    grains: LaneRow,
    crease: LaneRow,
    /// A bit for each lane that is in a run, and for each that may be in a crease.
    edge: u32,
    touched: u32,
}

impl Filter {
    /// Sets the `light` of lookups that have been placed, as a part of the `known` share of each window.
    #[inline(never)]
    pub fn read<S: Simd>(&mut self, simd: S, lookups: &mut [Lookup], reader: &mut Reader) {
        kernel!(simd, {
            self.find_runs(simd, lookups, reader);
            if self.runs.is_empty() {
                return;
            }
            for run in &self.runs {
                let (taps, page) = (&lookups[run.lookup].taps, reader.pages.held(run.page));
                self.windows[run.lookup].scan(simd, taps, page, run.lanes);
            }
            let mut touched = 0;
            for (windows, lookup) in self.windows.iter_mut().zip(&*lookups).filter(|(it, _)| it.edge != 0) {
                windows.add_up(simd, lookup);
                touched |= windows.touched;
            }
            if touched != 0 {
                self.find_creases(simd, lookups, reader.pages);
            }
            for (windows, lookup) in self.windows.iter().zip(lookups).filter(|(it, _)| it.edge != 0) {
                let (edge, old) = (Mask::from_bitmask(simd, windows.edge.into()), lookup.light.load(simd));
                lookup.light.store(edge.select(windows.light(simd), old));
            }
        })
    }

    /// Also gives the other lanes their light.
    #[inline(always)]
    fn find_runs<S: Simd>(&mut self, simd: S, lookups: &mut [Lookup], reader: &mut Reader) {
        self.runs.clear();
        for (number, (lookup, windows)) in lookups.iter_mut().zip(self.windows.iter_mut()).enumerate() {
            let (mut waiting, mut dark) = (lookup.lanes & bits(lookup.known.load(simd).simd_gt(1e-4)), 0);
            windows.edge = 0;
            while waiting != 0 {
                let Some((page, lanes)) = lookup.next_page(simd, &mut waiting, reader) else { continue };
                let (lowest, highest) = lookup.taps.heights(simd, reader.pages.held(page));
                dark |= lanes & bits(lowest.simd_gt(0.0));
                let lanes = lanes & !(dark | bits(highest.simd_lt(0.0)));
                windows.edge |= lanes;
                if lanes != 0 {
                    self.runs.push(Run { lookup: number, page, lanes });
                }
            }
            lookup
                .light
                .store(Mask::from_bitmask(simd, dark.into()).select(floats(simd, 0.0), floats(simd, 1.0)));
            windows.veiled.store(floats(simd, 0.0));
        }
    }

    #[inline(always)]
    fn find_creases<S: Simd>(&mut self, simd: S, lookups: &[Lookup], pages: &PageScratch) {
        for at in 0..self.runs.len() {
            let Run { lookup, page, lanes } = self.runs[at];
            for lane in Ones(lanes & self.windows[lookup].touched) {
                self.owners[self.creases.count] = (lookup, lane);
                self.creases.push(&lookups[lookup].taps, pages.held(page), lane);
                if self.creases.count == LANES {
                    self.judge_creases(simd);
                }
            }
        }
        if self.creases.count > 0 {
            self.judge_creases(simd);
        }
    }

    #[inline(never)]
    fn judge_creases<S: Simd>(&mut self, simd: S) {
        let shares = kernel!(simd, { self.creases.judge(simd).to_array() });
        for (&(lookup, lane), share) in
            self.owners[..std::mem::take(&mut self.creases.count)].iter().zip(shares)
        {
            self.windows[lookup].crease.0[lane] = share;
        }
    }
}

impl Windows {
    #[inline(always)]
    fn scan<S: Simd>(&mut self, simd: S, taps: &Taps, page: &Page, lanes: u32) {
        let (tents, zero) = (&*TENTS, floats(simd, 0.0));
        for lane in Ones(if page.is_only_veil { 0 } else { lanes }) {
            let (window, texels) = (taps.window(simd, tents, lane), taps.texels(&page.depths, lane));
            // As a whole number, a negative gap is the greatest.
            let (mut sum, mut least) = (zero, u32x16::splat(simd, u32::MAX));
            for pair in 0..TAPS / 2 {
                let gaps = texels.pair(simd, pair) - window.surface(pair);
                sum = gaps
                    .simd_gt(0.0)
                    .select(if pair == 0 { window.down(0) } else { sum + window.down(pair) }, sum);
                least = least.min(gaps.bitcast::<u32x16<S>>());
            }
            let (sums, least) = (sum.split(), least.split());
            let (sums, least) = (((sums.0 + sums.1) * window.across).split(), least.0.min(least.1).split());
            self.hidden[lane] = (sums.0 + sums.1).to_array();
            self.gaps[lane] = least.0.min(least.1).to_array().map(f32::from_bits);
        }
        let Some([depths, alphas]) = page.veil.as_deref() else { return };
        for lane in Ones(lanes) {
            let (window, mut sum) = (taps.window(simd, tents, lane), zero);
            let (opaque, depths, alphas) =
                (taps.texels(&page.depths, lane), taps.texels(depths, lane), taps.texels(alphas, lane));
            for pair in 0..TAPS / 2 {
                let mut only_veiled = depths.pair(simd, pair).simd_gt(window.surface(pair));
                if !page.is_only_veil {
                    only_veiled &= opaque.pair(simd, pair).simd_le(window.surface(pair));
                }
                sum += only_veiled.select(alphas.pair(simd, pair), zero) * window.down(pair);
            }
            self.veiled.0[lane] = window.total(sum);
            if page.is_only_veil {
                (self.hidden[lane], self.gaps[lane]) = ([0.0; 4], [f32::MAX; 4]);
            }
        }
    }

    #[inline(always)]
    fn add_up<S: Simd>(&mut self, simd: S, lookup: &Lookup) {
        let (mut least, per_known) =
            (u32x16::splat(simd, f32::MAX.to_bits()), lookup.known.load(simd).recip());
        for gaps in unzip_fours(simd, self.gaps) {
            least = least.min(gaps.bitcast::<u32x16<S>>());
        }
        let grains = least.bitcast::<Floats<S>>().at_most(1e20) / lookup.taps.grain.load(simd);
        let [a, b, c, d] = unzip_fours(simd, self.hidden);
        let open = floats(simd, 1.0) - ((a + c) + (b + d));
        self.passing.store((open - self.veiled.load(simd)) * per_known);
        let open = (open * per_known).at_most(1.0);
        self.open.store(open);
        self.grains.store(grains);
        self.crease.store(floats(simd, 0.0));
        self.touched = self.edge
            & bits(grains.simd_lt(TOUCHING) & open.simd_gt(DIMMEST_CREASE) & open.simd_lt(HARDEST.1));
    }

    #[inline(always)]
    fn light<S: Simd>(&self, simd: S) -> Floats<S> {
        let (grains, open, one) = (self.grains.load(simd), self.open.load(simd), floats(simd, 1.0));
        let contact = ((-grains + CONTACT.1) * (CONTACT.1 - CONTACT.0).recip()).saturate();
        let crease = self.crease.load(simd) * (-grains + TOUCHING).saturate();
        let hardened = ((open + crease * HARDEST.0 - contact * HARDEST.0)
            / (one - contact * (1.0 + HARDEST.0 - HARDEST.1)))
            .saturate();
        hardened * (self.passing.load(simd).at_least(1e-6) / open.at_least(1e-6)).at_most(1.0)
    }
}
