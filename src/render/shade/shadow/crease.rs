//! Tells a crease between two lit faces from the foot of a shadow.

use super::page::{BORDER, Page};
use super::taps::Taps;
use crate::render::lanes::*;

/// Up to sixteen points that something touches.
#[derive(Default)]
pub(super) struct Creases {
    /// For each, the four by four texels in the middle of its window.
    texels: [LaneRow; LANES],
    /// The surface's depth at the window's corner and its slopes, where the point is within the middle four, and a grain.
    numbers: [LaneRow; 6],
    pub count: usize,
}

impl Creases {
    #[inline(always)]
    pub fn push(&mut self, taps: &Taps, page: &Page, lane: usize) {
        let (at, texels) = (self.count % LANES, taps.texels(&page.depths, lane));
        for (row, line) in self.texels[at].0.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            line.copy_from_slice(&texels.row(BORDER - 2 + row)[BORDER - 2..BORDER + 2]);
        }
        for (row, number) in self.numbers.iter_mut().zip(taps.numbers(lane)) {
            row.0[at] = number;
        }
        self.count += 1;
    }

    /// 1 where what touches the surface has its lit side towards the point, and so casts no shadow on it.
    #[inline(always)]
    pub fn judge<S: Simd>(&self, simd: S) -> Floats<S> {
        let [start, across, down, within_x, within_y, grain] = load(simd, &self.numbers);
        let mut gaps = transpose(load(simd, &self.texels));
        for (n, gap) in gaps.iter_mut().enumerate() {
            *gap = *gap - (across * (BORDER - 2 + n % 4) as f32 + start) - down * (BORDER - 2 + n / 4) as f32;
        }
        let [_, n0, n1, _, w0, a, b, e0, w1, c, d, e1, _, s0, s1, _] = gaps;
        let (left, right, upper, lower) = (a.at_least(c), b.at_least(d), a.at_least(b), c.at_least(d));
        let (most, least) = (left.at_least(right), a.at_most(b).at_most(c.at_most(d)));
        let (is_left, is_upper, one) = (left.simd_gt(right), upper.simd_gt(lower), floats(simd, 1.0));
        // The thing's own slope, from its highest texel outwards, tells whether it still is above the surface at the
        // very point.
        let beside = is_left.select(is_upper.select(w0, w1), is_upper.select(e0, e1));
        let beyond = is_upper.select(is_left.select(n0, n1), is_left.select(s0, s1));
        let above = most
            - (beside - most).at_least(0.0) * is_left.select(within_x, one - within_x)
            - (beyond - most).at_least(0.0) * is_upper.select(within_y, one - within_y);
        let share = least.simd_gt(0.0).select(floats(simd, 0.0), (above * -2.0 / grain).saturate());
        most.simd_le(0.0).select(one, share)
    }
}
