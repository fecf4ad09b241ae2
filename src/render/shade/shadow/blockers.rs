//! Sorts what is in a window of a page by its height above the surface, for the bands of a soft shadow.

use super::page::Page;
use super::taps::{TAPS, TENTS, Taps};
use crate::render::lanes::*;

/// The shares of a window that things take: all of them, those from some band on, and those from the next on.
#[derive(Default)]
pub(super) struct Blocked<T> {
    pub by_any: T,
    pub from_band: T,
    pub from_next: T,
}

impl Taps {
    /// Sets how much is `blocked` in those `lanes` where anything is. What is under the `least` height does not count.
    /// A band fades in from its `start` to twice that, where the next one starts.
    #[inline(always)]
    pub fn weigh<S: Simd>(
        &self,
        simd: S,
        page: &Page,
        lanes: Mask<S>,
        [least, start]: [Floats<S>; 2],
        blocked: &mut Blocked<LaneRow>,
    ) {
        let (lowest, highest) = self.heights(simd, page);
        let covered = lanes & lowest.simd_gt(start * 4.0);
        for share in [&mut blocked.by_any, &mut blocked.from_band, &mut blocked.from_next] {
            share.store(covered.select(floats(simd, 1.0), share.load(simd)));
        }
        let mixed = lanes & !(covered | highest.simd_lt(least));
        let (least, per_start) = (least.to_array(), start.recip().to_array());
        let tents = &*TENTS;
        for lane in Ones(bits(mixed)) {
            let (window, mut sums) = (self.window(simd, tents, lane), [floats(simd, 0.0); 3]);
            let opaque = self.texels(&page.depths, lane);
            for pair in 0..TAPS / 2 {
                let surface = window.surface(pair);
                let mut shares = match page.is_only_veil {
                    true => [floats(simd, 0.0); 3],
                    false => banded(opaque.pair(simd, pair) - surface, least[lane], per_start[lane]),
                };
                if let Some([depths, alphas]) = page.veil.as_deref() {
                    let veiled = banded(
                        self.texels(depths, lane).pair(simd, pair) - surface,
                        least[lane],
                        per_start[lane],
                    );
                    for (share, veiled) in shares.iter_mut().zip(veiled) {
                        *share += (-*share + 1.0) * veiled * self.texels(alphas, lane).pair(simd, pair);
                    }
                }
                for (sum, share) in sums.iter_mut().zip(shares) {
                    *sum += share * window.down(pair);
                }
            }
            for (share, sum) in
                [&mut blocked.by_any, &mut blocked.from_band, &mut blocked.from_next].into_iter().zip(sums)
            {
                share.0[lane] = window.total(sum);
            }
        }
    }
}

/// How much things at these `heights` count towards each part of [`Blocked`].
#[inline(always)]
fn banded<S: Simd>(heights: Floats<S>, least: f32, per_start: f32) -> [Floats<S>; 3] {
    let starts = heights * per_start;
    [
        heights.simd_gt(least).select(floats(heights.simd, 1.0), floats(heights.simd, 0.0)),
        (starts - 1.0).saturate(),
        (starts * 0.5 - 1.0).saturate(),
    ]
}
