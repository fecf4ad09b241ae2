//! The light that passes a window of a page: percentage-closer filtering (Reeves et al. 1987).

use fearless_simd::{f32x8, u32x8};

use super::page::{BORDER, Page, Texels};
use super::taps::{TAPS, TENTS, TapWindow, Taps};
use crate::render::lanes::*;

/// An edge is at its hardest where its caster is within the first of these, in grains, and no harder than usual
/// beyond the second. The filter would otherwise reach through a thin wall, to the light on its other side.
const CONTACT: (f32, f32) = (14.0, 40.0);
/// There, a window that is lit by less than the first share is dark, and by more than the second is fully lit.
const HARDEST: (f32, f32) = (0.55, 0.85);
/// Something within this many grains touches the surface, and may make a [`crease`] with it.
const TOUCHING: f32 = 4.0;
/// A window that is lit by less than this share is not looked at for a crease, which leaves about half of it lit.
const DIMMEST_CREASE: f32 = 0.05;

impl Taps {
    /// Sets the `light` of those `lanes` that the page shadows at all, as a part of the `known` share of the window.
    #[inline(always)]
    pub fn filter<S: Simd>(
        &self,
        simd: S,
        page: &Page,
        lanes: Mask<S>,
        known: Floats<S>,
        light: &mut LaneRow,
    ) {
        let ((lowest, highest), old) = (self.heights(simd, page), light.load(simd));
        let (lit, dark) = (highest.simd_lt(0.0), lowest.simd_gt(0.0));
        let (edge, old) = (lanes & !(lit | dark), (lanes & dark).select(floats(simd, 0.0), old));
        if edge.all_false() {
            return light.store(old);
        }
        let (tents, zero) = (&*TENTS, f32x8::splat(simd, 0.0));
        if let Some([depths, alphas]) = page.veil.as_deref().filter(|_| page.is_only_veil) {
            light.store(old);
            for lane in Ones(bits(edge)) {
                let window = self.window(simd, tents, lane);
                let (mut surface, mut sum) = (window.surface, zero);
                for (row, &weight) in window.down.iter().enumerate() {
                    sum += window.line(depths, row).simd_gt(surface).select(window.line(alphas, row), zero)
                        * weight;
                    surface += window.step;
                }
                light.0[lane] = 1.0 - window.total(sum);
            }
            return light.store(edge.select((light.load(simd) / known).saturate(), old));
        }
        // Each lane leaves four parts, which are put together for all the lanes at once.
        let [mut hidden, mut gaps] = [[[0.0; 4]; LANES]; 2];
        let [mut veiled, mut creases] = [LaneRow::<f32>::default(); 2];
        for lane in Ones(bits(edge)) {
            let window = self.window(simd, tents, lane);
            // Two rows at a time, since each sum waits for the one before. As a whole number, a negative gap is the
            // greatest.
            let (mut upper, mut lower) = (window.surface, window.surface + window.step);
            let (mut sum, mut more, mut least) = (zero, zero, u32x8::splat(simd, f32::MAX.to_bits()));
            for row in (0..TAPS).step_by(2) {
                let (first, second) =
                    (window.line(&page.depths, row) - upper, window.line(&page.depths, row + 1) - lower);
                sum += first.simd_gt(0.0).select(f32x8::splat(simd, window.down[row]), zero);
                more += second.simd_gt(0.0).select(f32x8::splat(simd, window.down[row + 1]), zero);
                least = least.min(first.bitcast::<u32x8<S>>().min(second.bitcast::<u32x8<S>>()));
                (upper, lower) = (upper + 2.0 * window.step, lower + 2.0 * window.step);
            }
            let (sums, least) = (((sum + more) * window.across).split(), least.split());
            (hidden[lane], gaps[lane]) =
                ((sums.0 + sums.1).to_array(), least.0.min(least.1).to_array().map(f32::from_bits));
            if let Some([depths, alphas]) = page.veil.as_deref() {
                let (mut surface, mut sum) = (window.surface, zero);
                for (row, &weight) in window.down.iter().enumerate() {
                    let only_veiled = window.line(depths, row).simd_gt(surface)
                        & window.line(&page.depths, row).simd_le(surface);
                    sum += only_veiled.select(window.line(alphas, row), zero) * weight;
                    surface += window.step;
                }
                veiled.0[lane] = window.total(sum);
            }
        }
        let ([a, b, c, d], one) = (unzip_fours(simd, gaps), floats(simd, 1.0));
        let grains = a.at_most(b).at_most(c.at_most(d)) / self.grain.load(simd);
        let contact = ((-grains + CONTACT.1) * (CONTACT.1 - CONTACT.0).recip()).saturate();
        let [a, b, c, d] = unzip_fours(simd, hidden);
        let open = one - ((a + c) + (b + d));
        let (open, passing) = ((open / known).at_most(1.0), (open - veiled.load(simd)) / known);
        let may_be_crease = grains.simd_lt(TOUCHING) & open.simd_gt(DIMMEST_CREASE) & open.simd_lt(HARDEST.1);
        for lane in Ones(bits(edge & may_be_crease)) {
            let window = self.window(simd, tents, lane);
            creases.0[lane] = crease(&window, &page.depths, self.within(lane), self.grain.0[lane]);
        }
        let crease = creases.load(simd) * (-grains + TOUCHING).saturate();
        let hardened = ((open + crease * HARDEST.0 - contact * HARDEST.0)
            / (one - contact * (1.0 + HARDEST.0 - HARDEST.1)))
            .saturate();
        light.store(edge.select(hardened * (passing.at_least(1e-6) / open.at_least(1e-6)).at_most(1.0), old));
    }
}

/// 1 if what touches the surface has its lit side towards the point, and so casts no shadow on it. The point is
/// `within` the four middle texels.
#[inline(always)]
fn crease<S: Simd>(window: &TapWindow<S>, depths: &Texels, within: [f32; 2], grain: f32) -> f32 {
    let gap = |[x, y]: [usize; 2]| window.gap(depths, x, y);
    let middle = [0, 1, 2, 3].map(|n| gap([BORDER - 1 + n % 2, BORDER - 1 + n / 2]));
    let (left, right) = (middle[0].max(middle[2]), middle[1].max(middle[3]));
    let (upper, lower) = (middle[0].max(middle[1]), middle[2].max(middle[3]));
    let (most, least) = (left.max(right), middle[0].min(middle[1]).min(middle[2].min(middle[3])));
    if most <= 0.0 || least > 0.0 {
        return f32::from(most <= 0.0);
    }
    let highest = [BORDER - usize::from(left > right), BORDER - usize::from(upper > lower)];
    // The thing's own slope tells whether it still is above the surface at the very point.
    let mut above = most;
    for axis in 0..2 {
        let (mut outer, is_after) = (highest, highest[axis] == BORDER);
        outer[axis] = if is_after { BORDER + 1 } else { BORDER - 2 };
        let distance = if is_after { 1.0 - within[axis] } else { within[axis] };
        above -= (gap(outer) - most).max(0.0) * distance;
    }
    (-2.0 * above / grain).clamp(0.0, 1.0)
}
