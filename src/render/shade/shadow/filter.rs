//! Reads a window of a page: percentage-closer filtering (Reeves et al. 1987) with a tent.

use std::sync::LazyLock;

use fearless_simd::{f32x8, u32x8};

use super::lookup::Located;
use super::page::{BORDER, PITCH, Page, Texels};
use crate::render::grid::{BLOCK, BLOCKS, SPAN};
use crate::render::lanes::*;

/// The side of the filter's window in texels.
const TAPS: usize = 2 * BORDER;
/// Into how many steps the filter's radius and its position within a texel are divided.
pub(super) const STEPS: usize = 16;
/// An edge is at its hardest where its caster is within the first of these, in grains, and no harder than usual
/// beyond the second. The filter would otherwise reach through a thin wall, to the light on its other side.
const CONTACT: (f32, f32) = (14.0, 40.0);
/// There, a window that is lit by less than the first share is dark, and by more than the second is fully lit.
const HARDEST: (f32, f32) = (0.55, 0.85);
/// Something within this many grains touches the surface. If the four middle texels are lit all the same, that is the
/// other side of a lit crease, and no shadow.
const TOUCHING: f32 = 4.0;

/// The weights of a tent filter, by its radius (from two texels to four) and then its position.
static TENTS: LazyLock<[[f32; TAPS]; STEPS * STEPS]> = LazyLock::new(|| {
    std::array::from_fn(|index| {
        let middle = |step: usize| (step as f32 + 0.5) / STEPS as f32;
        let (radius, center) =
            (2.0 + 2.0 * middle(index / STEPS), (BORDER - 1) as f32 + middle(index % STEPS));
        let weights: [f32; TAPS] = std::array::from_fn(|tap| (radius - (tap as f32 - center).abs()).max(0.0));
        weights.map(|weight| weight / weights.iter().sum::<f32>())
    })
});

/// Sixteen points of surfaces, each within its page.
#[derive(Default)]
pub(super) struct Taps {
    /// In texels from the page's corner.
    at: [LaneRow; 2],
    depth: LaneRow,
    /// How the surface's depth changes per texel.
    slope: [LaneRow; 2],
    /// The window's top left texel, and the surface's depth there.
    corner: [LaneRow<i32>; 2],
    corner_depth: LaneRow,
    /// Which of the [`TENTS`] weighs the columns, and which the rows.
    tents: [LaneRow<i32>; 2],
    blocks: LaneRow<i32>,
    /// How much depth changes over a grain towards the light. At zero, no edge is hardened.
    grain: LaneRow,
}

/// The texels that one lane reads.
struct TapWindow<'a, S: Simd> {
    left: usize,
    top: usize,
    across: f32x8<S>,
    down: &'a [f32; TAPS],
    /// The surface's depths along the first row, and what each row adds.
    surface: f32x8<S>,
    step: f32,
}

impl<S: Simd> TapWindow<'_, S> {
    #[inline(always)]
    fn line(&self, texels: &Texels, row: usize) -> f32x8<S> {
        f32x8::from_slice(self.across.simd, &texels[self.top + row][self.left..self.left + TAPS])
    }

    /// Weighs the sums of the columns.
    #[inline(always)]
    fn total(&self, columns: f32x8<S>) -> f32 {
        let (low, high) = (columns * self.across).split();
        let sums = low + high;
        (sums[0] + sums[2]) + (sums[1] + sums[3])
    }
}

impl Taps {
    /// The points are in texels from the page's corner, leaving out its border.
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, Located { at, depth, slope, radius, grain_deep, .. }: Located<S>) {
        let (mut corner_depth, mut blocks) = (depth, ints(depth.simd, 0));
        for axis in [1, 0] {
            let at = at[axis].at_least(0.0).at_most(PITCH as f32 - 0.01);
            let within = at + 0.5 - (at + 0.5).floor();
            self.at[axis].store(at + BORDER as f32);
            self.corner[axis].store((at + 0.5).to_int::<Ints<S>>());
            self.tents[axis].store(radius * STEPS as i32 + (within * STEPS as f32).to_int::<Ints<S>>());
            corner_depth -= slope[axis] * (within + (BORDER - 1) as f32);
            blocks = blocks * SPAN as i32 + ((at.to_int::<Ints<S>>() + BORDER as i32) >> BLOCK.ilog2());
        }
        store(&mut self.slope, slope);
        self.depth.store(depth);
        self.corner_depth.store(corner_depth);
        self.blocks.store(blocks);
        self.grain.store(grain_deep);
    }

    /// Which lanes are surely lit all over their windows, and which surely dark.
    #[inline(always)]
    fn sort<S: Simd>(&self, simd: S, page: &Page) -> (Mask<S>, Mask<S>) {
        let mut bounds = [[0.0; 4]; LANES];
        for (bounds, &block) in bounds.iter_mut().zip(&self.blocks.0) {
            *bounds = page.bounds[block as usize % BLOCKS];
        }
        let [across, down, start, lowest] = unzip_fours(simd, bounds);
        let ([x, y], [dx, dy], depth) =
            (load(simd, &self.at), load(simd, &self.slope), self.depth.load(simd));
        let parting = ((dx - across).abs() + (dy - down).abs()) * BORDER as f32;
        let lit = (depth - parting).simd_gt(across * x + down * y + start);
        (lit, (depth + (dx.abs() + dy.abs()) * BORDER as f32).simd_lt(lowest))
    }

    #[inline(always)]
    fn window<'a, S: Simd>(
        &self,
        simd: S,
        tents: &'a [[f32; TAPS]; STEPS * STEPS],
        lane: usize,
    ) -> TapWindow<'a, S> {
        let columns = f32x8::load_array(simd, [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
        TapWindow {
            left: (self.corner[0].0[lane] as usize).min(PITCH),
            top: (self.corner[1].0[lane] as usize).min(PITCH),
            across: f32x8::load_array_ref(simd, &tents[usize::from(self.tents[0].0[lane] as u8)]),
            down: &tents[usize::from(self.tents[1].0[lane] as u8)],
            surface: columns * self.slope[0].0[lane] + self.corner_depth.0[lane],
            step: self.slope[1].0[lane],
        }
    }

    /// Sets the `light` of those `lanes` that the page shadows at all.
    #[inline(always)]
    pub fn filter<S: Simd>(&self, simd: S, page: &Page, lanes: Mask<S>, light: &mut LaneRow) {
        let ((lit, dark), old) = (self.sort(simd, page), light.load(simd));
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
            return;
        }
        let [mut hidden, mut veiled, mut gaps, mut creases] = [LaneRow::<f32>::default(); 4];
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
            (hidden.0[lane], gaps.0[lane]) = (window.total(sum + more), f32::from_bits(least.reduce_min()));
            if gaps.0[lane] < TOUCHING * self.grain.0[lane] {
                let middle = |row: usize| {
                    let gaps = window.line(&page.depths, row) - window.surface - window.step * row as f32;
                    gaps[BORDER - 1] <= 0.0 && gaps[BORDER] <= 0.0
                };
                creases.0[lane] = f32::from(middle(BORDER - 1) && middle(BORDER));
            }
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
        let (one, grains) = (floats(simd, 1.0), gaps.load(simd) / self.grain.load(simd));
        let contact = ((-grains + CONTACT.1) * (CONTACT.1 - CONTACT.0).recip()).saturate();
        let open = one - hidden.load(simd);
        let crease = creases.load(simd) * (-grains + TOUCHING).saturate();
        let hardened = ((open + crease * HARDEST.0 - contact * HARDEST.0)
            / (one - contact * (1.0 + HARDEST.0 - HARDEST.1)))
            .saturate();
        light.store(edge.select(hardened * (one - veiled.load(simd) / open.at_least(1e-6)).saturate(), old));
    }

    /// For those `lanes` whose windows hold things more than their `least` in depth above the surface: the share of
    /// the window that they take, and that times their mean height.
    #[inline(always)]
    pub fn search<S: Simd>(
        &self,
        simd: S,
        page: &Page,
        lanes: Mask<S>,
        least: &LaneRow,
        found: &mut [LaneRow; 2],
    ) {
        let (tents, zero) = (&*TENTS, f32x8::splat(simd, 0.0));
        let depths = page.veil.as_deref().map_or(&page.depths, |[depths, _]| depths);
        for lane in Ones(bits(lanes & !self.sort(simd, page).0)) {
            let window = self.window(simd, tents, lane);
            let (mut surface, mut hidden, mut gaps) = (window.surface, zero, zero);
            for (row, &weight) in window.down.iter().enumerate() {
                let gap = window.line(depths, row) - surface;
                let weight = gap.simd_gt(least.0[lane]).select(f32x8::splat(simd, weight), zero);
                (hidden, gaps, surface) = (hidden + weight, gaps + gap * weight, surface + window.step);
            }
            (found[0].0[lane], found[1].0[lane]) = (window.total(hidden), window.total(gaps));
        }
    }
}
