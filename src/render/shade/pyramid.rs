//! A drawn picture at every power of two of blur, for glass and mirrors to look things up in.

use glam::{IVec2, Vec3, Vec4};
use rayon::prelude::*;

use super::LaneColor;
use crate::render::float_frame::{ACROSS, FloatFrame};
use crate::render::grid::TILE;
use crate::render::lanes::*;

/// Half of the binomial filter that makes each level from the one before, from the outside in. It is wide enough that
/// an enlarged level shows no diamonds.
const BINOMIAL: [f32; 4] = [1.0 / 128.0, 7.0 / 128.0, 21.0 / 128.0, 35.0 / 128.0];

#[derive(Default)]
pub(crate) struct Pyramid {
    /// Of the first level. Each is half the size of the one before, rounded up.
    size: IVec2,
    /// Level after level.
    pixels: Vec<Vec4>,
    starts: Vec<usize>,
}

impl Pyramid {
    /// Takes a frame's light, with what of it is beyond white. `fourth` gives a pixel's last channel, from its
    /// column, row, alpha and depth.
    pub fn fill(
        &mut self,
        frame: &FloatFrame,
        blurs: bool,
        fourth: impl Fn(usize, usize, f32, f32) -> f32 + Sync,
    ) {
        let count = if blurs { frame.size.min_element().ilog2() + 1 } else { 1 };
        let sizes: Vec<_> =
            (0..count).map(|level| (((frame.size - 1) >> level) + 1).as_usizevec2()).collect();
        let mut end = 0;
        self.starts.clear();
        for size in &sizes {
            self.starts.push(end);
            end += size.element_product();
        }
        self.size = frame.size;
        self.pixels.resize(end, Vec4::ZERO);
        for (level, size) in sizes.iter().enumerate() {
            let (before, own) = self.pixels.split_at_mut(self.starts[level]);
            let rows = own[..size.element_product()].par_chunks_mut(size.x).with_min_len(16).enumerate();
            match level.checked_sub(1) {
                None => rows.for_each(|(y, row)| copy_row(frame, y, row, &fourth)),
                Some(larger) => rows.for_each_init(Vec::new, |columns, (y, row)| {
                    halve_row(&before[self.starts[larger]..], sizes[larger].x, y, columns, row);
                }),
            }
        }
    }

    /// About places in pixels from the top left, blurred over a `radius` of pixels. The other lanes get zero.
    #[inline(never)]
    pub(super) fn read<S: Simd>(
        &self,
        simd: S,
        place: [Floats<S>; 2],
        radius: Floats<S>,
        lanes: Mask<S>,
    ) -> LaneColor<S> {
        kernel!(simd, {
            let level = log2(radius.at_least(0.0).at_most(1e6) + 1.0)
                .at_least(0.0)
                .at_most((self.starts.len() - 1) as f32);
            let (mut color, blend) =
                (self.bilinear(simd, place, level.floor().to_int(), lanes), level - level.floor());
            let between = lanes & blend.simd_gt(1e-3);
            if between.any_true() {
                let coarser = self.bilinear(simd, place, level.ceil().to_int(), between);
                for (value, coarser) in color.iter_mut().zip(coarser) {
                    *value = between.select(*value + (coarser - *value) * blend, *value);
                }
            }
            color
        })
    }

    /// The edges go on.
    #[inline(always)]
    fn bilinear<S: Simd>(
        &self,
        simd: S,
        place: [Floats<S>; 2],
        level: Ints<S>,
        lanes: Mask<S>,
    ) -> LaneColor<S> {
        let (scale, zero): (Floats<S>, _) = (((ints(simd, 127) - level) << 23).bitcast(), ints(simd, 0));
        let (mut firsts, mut steps, mut shares, mut stride) = (zero, [zero; 2], place, zero + 1);
        for axis in 0..2 {
            let last = ints(simd, self.size[axis] - 1) >> level;
            let at = (place[axis] * scale - 0.5).at_least(0.0).at_most(last.to_float::<Floats<S>>());
            let before: Ints<S> = at.to_int();
            (firsts, shares[axis]) = (firsts + before * stride, at - at.floor());
            (steps[axis], stride) = (before.simd_lt(last).select(stride, zero), last + 1);
        }
        let (levels, firsts, [right, down]) =
            (level.to_array(), firsts.to_array(), [steps[0].to_array(), steps[1].to_array()]);
        let ([across, along], mut colors) = ([shares[0].to_array(), shares[1].to_array()], [[0.0; 4]; LANES]);
        for lane in Ones(bits(lanes)) {
            let first = self.starts[levels[lane] as usize] + firsts[lane] as usize;
            let line = |at: usize| {
                self.pixels[at] + (self.pixels[at + right[lane] as usize] - self.pixels[at]) * across[lane]
            };
            let upper = line(first);
            colors[lane] = (upper + (line(first + down[lane] as usize) - upper) * along[lane]).to_array();
        }
        unzip_fours(simd, colors)
    }
}

fn copy_row(frame: &FloatFrame, y: usize, row: &mut [Vec4], fourth: &impl Fn(usize, usize, f32, f32) -> f32) {
    let flat = |row: [LaneRow; ACROSS]| -> [f32; TILE] { bytemuck::cast(row.map(|lanes| lanes.0)) };
    for (column, pixels) in row.chunks_mut(TILE).enumerate() {
        let tile = frame.tile_at(column * TILE, y);
        let ([red, green, blue, alpha], [depths]) =
            (tile.color[y % TILE].map(flat), tile.depth[y % TILE].map(flat));
        for (x, pixel) in pixels.iter_mut().enumerate() {
            *pixel = Vec4::new(red[x], green[x], blue[x], fourth(column * TILE + x, y, alpha[x], depths[x]));
        }
        let Some([red, green, blue]) = tile.spill.get(y % TILE).map(|row| row.map(flat)) else { continue };
        for (x, pixel) in pixels.iter_mut().enumerate().filter(|(x, _)| red[*x] + green[*x] + blue[*x] > 1.0)
        {
            let spill = Vec3::new(red[x], green[x], blue[x]);
            *pixel += (spill - spill / spill.max_element().max(1.0)).extend(0.0);
        }
    }
}

/// Filters down the `columns` of a larger level, and then along them.
fn halve_row(larger: &[Vec4], width: usize, y: usize, columns: &mut Vec<Vec4>, row: &mut [Vec4]) {
    let last = larger.len() / width - 1;
    let lines: [&[Vec4]; 8] =
        std::array::from_fn(|n| &larger[(2 * y + n).saturating_sub(3).min(last) * width..][..width]);
    columns.clear();
    columns.resize(3, Vec4::ZERO);
    let [a, b, c, d, e, f, g, h] = lines.map(|line| &line[..width]);
    columns.extend((0..width).map(|x| weigh([a[x], b[x], c[x], d[x], e[x], f[x], g[x], h[x]])));
    let (first, end) = (columns[3], columns[width + 2]);
    columns[..3].fill(first);
    columns.resize(width + 8, end);
    for (pixel, taps) in row.iter_mut().zip(columns.array_windows().step_by(2)) {
        *pixel = weigh(*taps);
    }
}

#[inline(always)]
fn weigh([a, b, c, d, e, f, g, h]: [Vec4; 8]) -> Vec4 {
    (a + h) * BINOMIAL[0] + (b + g) * BINOMIAL[1] + ((c + f) * BINOMIAL[2] + (d + e) * BINOMIAL[3])
}
