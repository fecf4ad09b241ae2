//! Blurs one slice. Each texel is spread evenly over a disc of its own radius, which is done by gathering.
//!
//! A slice's cover is its share among what is in it or behind it. What is nearer has no say, so a surface goes on
//! behind a sharp thing, and takes no colour from it.

use super::SHARP;
use crate::render::effects::field::{Field, LineMut, vector};
use crate::render::effects::{add_scaled, scaled};
use crate::render::lanes::*;
use crate::render::shade::LaneColor;

// The channels of a slice. Its colours are multiplied by its weight, the share of the texel that is in it.
pub(super) const COLOR: usize = 0;
pub(super) const WEIGHT: usize = 4;
/// In texels, and negative before the plane of focus. Never smaller than [`SHARP`].
pub(super) const RADIUS: usize = 5;
/// One value for each vector: the greatest radius in it and its neighbours, or -1 if they are empty.
const REACH: usize = 6;
/// The share of the texel that is behind the slice.
pub(super) const BEHIND: usize = 7;
pub(super) const CHANNELS: usize = 8;

/// No radius is greater.
pub(super) const MOST_TEXELS: usize = 7;
/// Where less than this reaches a texel, the slice fades out.
const LEAST_WEIGHT: f32 = 0.004;

/// From a texel to those so many rows and columns away.
static DISTANCES: std::sync::LazyLock<[[f32; MOST_TEXELS + 1]; MOST_TEXELS + 1]> =
    std::sync::LazyLock::new(|| {
        std::array::from_fn(|y| std::array::from_fn(|x| ((x * x + y * y) as f32).sqrt()))
    });

#[derive(Clone, Copy)]
pub(super) struct Slice<'a> {
    pub field: &'a Field,
    /// What is blurred more does not spread over what is in front of it.
    pub is_solid: bool,
    /// The first channel of the colour of what is behind it, if it has that.
    pub behind_color: Option<usize>,
    /// The greatest radius, rounded up.
    pub span: usize,
}

pub(super) struct Blurred<S: Simd> {
    /// Multiplied by the cover.
    pub color: LaneColor<S>,
    pub cover: Floats<S>,
    /// What is behind it nearby: a colour times a weight, and the weight.
    pub behind: [Floats<S>; 5],
}

/// Fills in the reach of a row whose weights and radii have been written, from a vector before its start to one after.
#[inline(always)]
pub(super) fn note_reach<S: Simd>(simd: S, line: &mut LineMut) {
    let mut last = [-1.0f32; 2];
    for vector in -1..=line.width.div_ceil(LANES) as isize {
        let [weight, radius] = line.read().get_all(simd, WEIGHT, vector * LANES as isize);
        let own = weight.simd_gt(0.0).select(radius.abs(), floats(simd, -1.0)).reduce_max();
        *line.part(REACH, vector - 1) = [own.max(last[0]).max(last[1])];
        last = [last[1], own];
    }
}

/// The share of a disc's light that falls on a texel, to scale: a [`SHARP`] one leaves exactly 1 on its own.
#[inline(always)]
fn spread<S: Simd>(radius: Floats<S>, distance: f32) -> Floats<S> {
    (radius + (0.5 - distance)).saturate() / (radius * radius * 3.0 + 0.25)
}

/// The columns of a row that a disc can reach, as places in a part that starts a vector to the left, and their
/// distances.
#[inline(always)]
fn taps(distances: &[f32; MOST_TEXELS + 1], radius: f32) -> impl Iterator<Item = (usize, f32)> {
    let count = distances.iter().take_while(|&&distance| distance < radius + 0.5).count();
    (LANES + 1 - count..LANES + count)
        .map(|place| (place % (2 * LANES), distances[place.abs_diff(LANES) % (MOST_TEXELS + 1)]))
}

impl Slice<'_> {
    /// Sixteen texels of the blurred slice, or `None` if nothing reaches them.
    #[inline(always)]
    pub fn blur<S: Simd>(&self, simd: S, x: usize, y: usize) -> Option<Blurred<S>> {
        let (span, vector) = (self.span as isize, (x / LANES) as isize);
        for down in -span..span + 1 {
            if self.field.line(y as isize + down).part::<1>(REACH, vector)[0] + 0.5 > down.abs() as f32 {
                return Some(self.gather(simd, x as isize, y as isize));
            }
        }
        None
    }

    #[inline(never)]
    fn gather<S: Simd>(&self, simd: S, x: isize, y: isize) -> Blurred<S> {
        let (span, distances) = (self.span as isize, &*DISTANCES);
        kernel!(simd, {
            let zero = floats(simd, 0.0);
            let [weight, radius] = self.field.line(y).get_all(simd, WEIGHT, x);
            let solidity = if self.is_solid { weight } else { zero };
            let limit = radius.abs() + (-solidity + 1.0).at_least(0.0) * MOST_TEXELS as f32;

            let (mut color, mut weight, mut radii) = ([zero; 4], zero, zero);
            for down in -span..span + 1 {
                let (line, start) = (self.field.line(y + down), x - LANES as isize);
                let [reach] = *line.part(REACH, x / LANES as isize);
                let parts: [&[f32; 3 * LANES]; RADIUS + 1] = [
                    line.part(COLOR, start),
                    line.part(COLOR + 1, start),
                    line.part(COLOR + 2, start),
                    line.part(COLOR + 3, start),
                    line.part(WEIGHT, start),
                    line.part(RADIUS, start),
                ];
                for (place, distance) in taps(&distances[down.unsigned_abs()], reach) {
                    let radius = vector(simd, parts[RADIUS], place).at_most(limit).abs().at_least(SHARP);
                    let share = spread(radius, distance);
                    for channel in 0..4 {
                        color[channel] += vector(simd, parts[channel], place) * share;
                    }
                    let share = vector(simd, parts[WEIGHT], place) * share;
                    (weight, radii) = (weight + share, radii + share * radius);
                }
            }

            // What is behind is blurred as the slice is here, so that the two add up to the same everywhere.
            let radius = (radii / weight).at_least(SHARP).at_most(self.span as f32);
            let (reach, mut behind) = (radius.reduce_max(), [zero; 5]);
            let per_area = floats(simd, 1.0) / (radius * radius * 3.0 + 0.25);
            for down in -span..span + 1 {
                let (line, start) = (self.field.line(y + down), x - LANES as isize);
                let weights: &[f32; 3 * LANES] = line.part(BEHIND, start);
                let any =
                    vector(simd, weights, LANES - MOST_TEXELS) + vector(simd, weights, LANES + MOST_TEXELS);
                if any.simd_gt(0.0).all_false() {
                    continue;
                }
                for (place, distance) in taps(&distances[down.unsigned_abs()], reach) {
                    let share = (radius + (0.5 - distance)).saturate();
                    behind[4] += vector(simd, weights, place) * share;
                    if let Some(first) = self.behind_color {
                        let mut color = [behind[0], behind[1], behind[2], behind[3]];
                        add_scaled(&mut color, line.get_all(simd, first, start + place as isize), share);
                        behind = [color[0], color[1], color[2], color[3], behind[4]];
                    }
                }
            }
            let behind = scaled(behind, per_area);
            let total = (weight + behind[4]).at_least(LEAST_WEIGHT);
            Blurred { color: scaled(color, floats(simd, 1.0) / total), cover: weight / total, behind }
        })
    }
}
