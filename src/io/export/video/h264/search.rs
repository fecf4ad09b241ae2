//! Finds where in another frame a block comes from: downhill from the best guess, in ever smaller steps.

use fearless_simd::{Level, dispatch};
use glam::IVec2;

use super::frame::{Decoded, Luma, distance};
use super::inter::{Area, Window};

/// In pixels. Every level of the standard that is used allows it.
const FURTHEST: i32 = 500;
const MOST_STEPS: usize = 16;
/// A match that is worse than this many bits' worth is looked for further off.
const POOR_MATCH: i32 = 1000;
const WAYS: [IVec2; 4] = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y];

pub(super) struct Search<'a> {
    pub source: &'a Luma,
    pub corner: IVec2,
    pub expected: IVec2,
    /// The distance that is worth a bit.
    pub bit: i32,
    /// Whether the frame is so far off in time that the guesses may all be wrong.
    pub is_wide: bool,
}

/// About how many it takes to say that a vector is this far from what is expected.
#[inline(always)]
pub(super) fn vector_bits(surprise: IVec2) -> i32 {
    let bits = |part: i32| 2 * (32 - part.unsigned_abs().leading_zeros() as i32) + 1;
    bits(surprise.x) + bits(surprise.y) - 1
}

impl Search<'_> {
    pub fn run(&self, level: Level, frame: &Decoded, guesses: [Option<IVec2>; 4]) -> IVec2 {
        let mut area = Area::of(frame);
        let pixels = self.in_pixels(&mut area, guesses);
        let window = area.window(level, self.corner + pixels);
        dispatch!(level, _simd => self.refine(&window, 4 * pixels))
    }

    #[inline(always)]
    fn cost(&self, prediction: &Luma, vector: IVec2) -> i32 {
        distance(self.source, prediction) + self.bit * vector_bits(vector - self.expected)
    }

    fn in_pixels(&self, area: &mut Area, guesses: [Option<IVec2>; 4]) -> IVec2 {
        let mut attempt = |pixels: IVec2, best: &mut (i32, IVec2)| {
            if pixels != best.1 && pixels.abs().max_element() < FURTHEST {
                area.cover(self.corner + pixels);
                let cost = self.cost(&area.block(self.corner + pixels), 4 * pixels);
                *best = if cost < best.0 { (cost, pixels) } else { *best };
            }
        };
        let mut best = (i32::MAX, IVec2::MAX);
        let (mut tried, mut count) = ([IVec2::MAX; 6], 0);
        for guess in [self.expected, IVec2::ZERO].into_iter().chain(guesses.into_iter().flatten()) {
            let pixels = (guess + 2) >> 2;
            if !tried[..count].contains(&pixels) {
                (tried[count], count) = (pixels, count + 1);
                attempt(pixels, &mut best);
            }
        }
        let strides: &[i32] = if best.0 > POOR_MATCH * self.bit && self.is_wide { &[9, 3, 1] } else { &[1] };
        for stride in strides {
            let mut last = IVec2::MAX;
            for _ in 0..MOST_STEPS {
                let from = best.1;
                for pixels in WAYS.map(|way| from + way * stride).into_iter().filter(|it| *it != last) {
                    attempt(pixels, &mut best);
                }
                if best.1 == from {
                    break;
                }
                last = from;
            }
        }
        best.1
    }

    #[inline(always)]
    fn refine(&self, window: &Window, middle: IVec2) -> IVec2 {
        let mut best = (self.cost(&window.at(IVec2::ZERO), middle), middle);
        let mut tried = 1_u128 << 40;
        for stride in [2, 2, 1, 1, 0] {
            let from = best.1;
            for way in WAYS {
                let vector = if stride > 0 { from + way * stride } else { self.expected };
                let offset = vector - middle;
                if offset.abs().max_element() <= 4 && tried >> (40 + 9 * offset.y + offset.x) & 1 == 0 {
                    tried |= 1 << (40 + 9 * offset.y + offset.x);
                    let cost = self.cost(&window.at(offset), vector);
                    best = if cost < best.0 { (cost, vector) } else { best };
                }
            }
        }
        best.1
    }
}
