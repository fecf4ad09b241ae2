//! A drawn picture at every power of two of blur, for glass and mirrors to look things up in.

use glam::{IVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::LaneColor;
use crate::render::float_frame::FloatFrame;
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
    /// Takes a frame's light, with what of it is beyond white. `fourth` gives a pixel's last channel, from its alpha.
    pub fn fill(
        &mut self,
        frame: &FloatFrame,
        blurs: bool,
        fourth: impl Fn(usize, usize, f32) -> f32 + Sync,
    ) {
        self.count = if blurs { frame.size.min_element().ilog2() as usize + 1 } else { 1 };
        self.levels.resize_with(self.count.max(self.levels.len()), Level::default);
        self.levels[0].fill(frame.size, |x, y| {
            let (color, spill) = (frame.color_at(x, y), Vec3::from(frame.spill_at(x, y)));
            let peak = spill.max_element();
            let beyond = if peak > 1.0 { spill - spill / peak } else { Vec3::ZERO };
            (Vec3::from_slice(&color) + beyond).extend(fourth(x, y, color[3]))
        });
        for level in 1..self.count {
            let ([.., larger], [smaller, ..]) = self.levels.split_at_mut(level) else { continue };
            // A tent over four pixels each way keeps the blur round and steady.
            smaller.fill((larger.size + 1) / 2, |x, y| {
                let corner = IVec2::new(x as i32, y as i32).as_vec2() * 2.0 + 1.0;
                let around = [[-0.75, -0.75], [0.75, -0.75], [-0.75, 0.75], [0.75, 0.75]];
                around.into_iter().fold(Vec4::ZERO, |sum, step| sum + larger.at(corner + Vec2::from(step)))
                    * 0.25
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
        let (level, place) = (&self.levels[number], place / (1 << number) as f32);
        if number < 2 {
            return level.at(place);
        }
        let across = Vec2::new(0.4, -0.4);
        (level.at(place - 0.4) + level.at(place + 0.4) + level.at(place - across) + level.at(place + across))
            * 0.25
    }
}

impl Level {
    fn fill(&mut self, size: IVec2, pixel: impl Fn(usize, usize) -> Vec4 + Sync) {
        self.size = size;
        self.pixels.resize(size.element_product() as usize, Vec4::ZERO);
        self.pixels.par_chunks_mut(size.x as usize).with_min_len(16).enumerate().for_each(|(y, row)| {
            row.iter_mut().enumerate().for_each(|(x, value)| *value = pixel(x, y));
        });
    }

    /// Bilinear, with the edges going on.
    #[inline(always)]
    fn at(&self, place: Vec2) -> Vec4 {
        let split = |at: f32, size: i32| {
            let at = (at - 0.5).max(0.0).min((size - 1) as f32);
            (at as usize, (at as usize + 1).min(size as usize - 1), at - at as usize as f32)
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
