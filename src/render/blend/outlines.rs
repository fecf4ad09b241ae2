//! Filled outlines, with the exact area of each pixel that they cover.
//!
//! Every edge adds, to each pixel it crosses, the signed area between itself and the pixel's right side,
//! and the rest of its height to the next pixel. A running sum along the row then gives the covered area.

use glam::Vec2;

use crate::render::grid::{BLOCK, BLOCKS, GridRect, SPAN, TILE, Window};
use crate::render::lanes::*;
use crate::render::prepare::{RUN, Region};
use crate::vector::Rule;

/// Less is what rounding leaves of a sum that should be zero.
pub(super) const FAINTEST: f32 = 1e-4;

pub(super) struct Coverage {
    /// By column and then row, so that four rows are summed at once. All zero between regions.
    changes: Box<[[f32; TILE]; TILE + 1]>,
    /// Of the last region, in the blocks that were returned for it.
    pub areas: Box<[LaneRow; BLOCKS]>,
}

impl Default for Coverage {
    fn default() -> Coverage {
        Coverage { changes: Box::new([[0.0; TILE]; TILE + 1]), areas: Box::new([LaneRow::default(); BLOCKS]) }
    }
}

impl Coverage {
    /// Works out the areas of a region `within` some blocks. Returns those where it may have any.
    pub fn cover<S: Simd>(
        &mut self,
        simd: S,
        region: &Region,
        window: &Window,
        within: GridRect,
    ) -> Option<GridRect> {
        let blocks = window.blocks_under(region.pixels)?.meeting(within)?;
        if !self.add_region(region, window.origin.as_vec2(), blocks) {
            return None;
        }
        kernel!(simd, {
            for row in blocks.rows() {
                let mut sums = [0.0; BLOCK];
                for column in blocks.columns() {
                    let mut areas = LaneRow::<f32>::default();
                    for x in 0..BLOCK {
                        for (y, sum) in sums.iter_mut().enumerate() {
                            *sum += std::mem::take(&mut self.changes[column * BLOCK + x][row * BLOCK + y]);
                            areas.0[y * BLOCK + x] = *sum;
                        }
                    }
                    let mut winding = areas.load(simd);
                    if region.rule == Rule::EvenOdd {
                        winding -= (winding * 0.5 + 0.5).floor() * 2.0;
                    }
                    self.areas[(row * SPAN + column) % BLOCKS].store(winding.abs().saturate());
                }
            }
        });
        self.changes[blocks.columns().end * BLOCK].fill(0.0);
        Some(blocks)
    }

    /// Returns whether any of it is in the `blocks`. If not, it leaves no changes.
    fn add_region(&mut self, region: &Region, origin: Vec2, blocks: GridRect) -> bool {
        let (min, max) = ((blocks.min * BLOCK as i32).as_vec2(), ((blocks.max + 1) * BLOCK as i32).as_vec2());
        let meets =
            |[low, high]: [Vec2; 2]| (high - origin).cmpgt(min).all() && (low - origin).cmplt(max).all();
        let mut is_crossed = false;
        // A closed contour adds nothing outside its own box.
        for contour in region.contours.iter().filter(|contour| meets(contour.bounds)) {
            let last = contour.points.len() - 1;
            for (run, start) in (0..last).step_by(RUN).enumerate() {
                let points = &contour.points[start..=last.min(start + RUN)];
                // Outside the blocks, only its ends matter.
                if contour.runs.get(run).is_some_and(|&bounds| !meets(bounds)) {
                    self.add_edge(points[0] - origin, points[points.len() - 1] - origin, min, max);
                    continue;
                }
                for &[from, to] in points.array_windows() {
                    is_crossed = is_crossed || meets([from.min(to), from.max(to)]);
                    self.add_edge(from - origin, to - origin, min, max);
                }
            }
        }
        let first = min.x as usize;
        let is_empty = !is_crossed && self.changes[first].iter().all(|change| change.abs() < 0.5);
        if is_empty {
            // What is at either side, or a rounding error from it.
            [first, first + 1, max.x as usize - 1, max.x as usize]
                .iter()
                .for_each(|&x| self.changes[x].fill(0.0));
        }
        !is_empty
    }

    /// Only what falls between `min` and `max` is kept, and what is left of them counts at their left side.
    fn add_edge(&mut self, from: Vec2, to: Vec2, min: Vec2, max: Vec2) {
        let (upper, lower, sign) = if from.y < to.y { (from, to, 1.0) } else { (to, from, -1.0) };
        let (mut top, bottom) = (upper.y.max(min.y), lower.y.min(max.y));
        let x_at = |y: f32| upper.x + (lower.x - upper.x) * ((y - upper.y) / (lower.y - upper.y));
        while top < bottom {
            let row = top as usize;
            let next = bottom.min((row + 1) as f32);
            let (a, b, height) = (x_at(top), x_at(next), sign * (next - top));
            let (mut left, right) = (a.min(b), a.max(b));
            let mut add = |x: f32, height: f32| {
                let x = x.clamp(min.x, max.x);
                let column = (x as usize).min(max.x as usize - 1);
                self.changes[column][row] += height * ((column + 1) as f32 - x);
                self.changes[column + 1][row] += height * (x - column as f32);
            };
            let width = right - left;
            if width < 1e-4 {
                add(left, height);
            }
            while width >= 1e-4 && left < right.min(max.x) {
                let end = right.min(if left < min.x { min.x } else { (left as usize + 1) as f32 });
                add(left.midpoint(end), height * ((end - left) / width));
                left = end;
            }
            top = next;
        }
    }
}
