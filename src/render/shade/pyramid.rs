//! A drawn picture at every power of two of blur, for glass and mirrors to look things up in.

use glam::{IVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::LaneColor;
use crate::render::float_frame::{ACROSS, FloatFrame};
use crate::render::grid::TILE;
use crate::render::lanes::*;

#[derive(Default)]
pub(crate) struct Pyramid {
    /// Each is half the size of the one before. Only the first `count` are of this picture.
    levels: Vec<Level>,
    count: usize,
}

#[derive(Default)]
struct Level {
    size: IVec2,
    pixels: Vec<Vec4>,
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
        self.count = if blurs { frame.size.min_element().ilog2() as usize + 1 } else { 1 };
        self.levels.resize_with(self.count.max(self.levels.len()), Level::default);
        self.levels[0].fill(frame.size, |y, row| {
            for (column, pixels) in row.chunks_mut(TILE).enumerate() {
                let tile = frame.tile_at(column * TILE, y);
                let [red, green, blue, alpha]: &[[f32; TILE]; 4] = &tile.color[y % TILE].map(flat);
                let depths = flat(tile.depth[y % TILE][0]);
                for (x, pixel) in pixels.iter_mut().enumerate() {
                    *pixel = Vec4::new(
                        red[x],
                        green[x],
                        blue[x],
                        fourth(column * TILE + x, y, alpha[x], depths[x]),
                    );
                }
                let Some([red, green, blue]) = tile.spill.get(y % TILE).map(|row| row.map(flat)) else {
                    continue;
                };
                for (x, pixel) in
                    pixels.iter_mut().enumerate().filter(|(x, _)| red[*x] + green[*x] + blue[*x] > 1.0)
                {
                    let spill = Vec3::new(red[x], green[x], blue[x]);
                    *pixel += (spill - spill / spill.max_element().max(1.0)).extend(0.0);
                }
            }
        });
        for level in 1..self.count {
            let ([.., larger], [smaller, ..]) = self.levels.split_at_mut(level) else { continue };
            let (width, height) = (larger.size.x as usize, larger.size.y as usize);
            // A tent over four pixels each way keeps the blur round and steady.
            smaller.fill((larger.size + 1) / 2, |y, row| {
                let [a, b, c, d] = [0, 1, 2, 3].map(|n| {
                    &larger.pixels[(2 * y + n).saturating_sub(1).min(height - 1) * width..][..width]
                });
                let column = |x: usize| a[x] + d[x] + (b[x] + c[x]) * 3.0;
                let (mut first, mut second) = (column(0), column(0));
                for (x, pixel) in row.iter_mut().enumerate() {
                    let (third, fourth) =
                        (column((2 * x + 1).min(width - 1)), column((2 * x + 2).min(width - 1)));
                    *pixel = (first + fourth + (second + third) * 3.0) * (1.0 / 64.0);
                    (first, second) = (third, fourth);
                }
            });
        }
    }

    /// About places in pixels from the top left, blurred over a `radius` of pixels. The other lanes get zero.
    #[inline(never)]
    pub(super) fn read<S: Simd>(
        &self,
        simd: S,
        [x, y]: [Floats<S>; 2],
        radius: Floats<S>,
        lanes: Mask<S>,
    ) -> LaneColor<S> {
        kernel!(simd, {
            let levels =
                log2(radius.at_least(0.0).at_most(1e6) + 1.0).at_least(0.0).at_most((self.count - 1) as f32);
            let mut rows = [LaneRow::<f32>::default(); 4];
            for lane in Ones(bits(lanes)) {
                let (place, level) = (Vec2::new(x[lane], y[lane]), levels[lane] as usize);
                let (mut color, blend) = (self.smooth(place, level), levels[lane] - level as f32);
                if blend > 1e-3 {
                    color += (self.smooth(place, level + 1) - color) * blend;
                }
                [rows[0].0[lane], rows[1].0[lane], rows[2].0[lane], rows[3].0[lane]] = color.to_array();
            }
            load(simd, &rows)
        })
    }

    /// A small level is read four times, or its pixels would show as diamonds.
    #[inline(always)]
    fn smooth(&self, place: Vec2, number: usize) -> Vec4 {
        let (level, place) = (&self.levels[number], place * f32::from_bits((127 - number as u32) << 23));
        if number < 2 {
            return level.at(place);
        }
        let across = Vec2::new(0.4, -0.4);
        (level.at(place - 0.4) + level.at(place + 0.4) + level.at(place - across) + level.at(place + across))
            * 0.25
    }
}

#[inline(always)]
fn flat(row: [LaneRow; ACROSS]) -> [f32; TILE] {
    bytemuck::cast(row.map(|lanes| lanes.0))
}

impl Level {
    fn fill(&mut self, size: IVec2, row: impl Fn(usize, &mut [Vec4]) + Sync) {
        self.size = size;
        self.pixels.resize(size.element_product() as usize, Vec4::ZERO);
        self.pixels
            .par_chunks_mut(size.x as usize)
            .with_min_len(16)
            .enumerate()
            .for_each(|(y, pixels)| row(y, pixels));
    }

    /// Bilinear, with the edges going on.
    #[inline(always)]
    fn at(&self, place: Vec2) -> Vec4 {
        let split = |at: f32, size: i32| {
            let at = (at - 0.5).max(0.0).min((size - 1) as f32);
            let before = at as i32;
            (before as usize, (before + 1).min(size - 1) as usize, at - before as f32)
        };
        let ((left, right, across), (top, bottom, down)) =
            (split(place.x, self.size.x), split(place.y, self.size.y));
        let line = |y: usize| {
            let row = &self.pixels[y * self.size.x as usize..];
            row[left] + (row[right] - row[left]) * across
        };
        let upper = line(top);
        upper + (line(bottom) - upper) * down
    }
}
