//! Filled outlines, with the exact area of each pixel that they cover.
//!
//! Every edge adds, to each pixel it crosses, the signed area between itself and the pixel's right side,
//! and the rest of its height to the next pixel. A running sum along the row then gives the covered area.

use glam::Vec2;

use super::Layers;
use super::layers::{Patch, premultiply, splat};
use crate::render::grid::{BLOCK, BLOCKS, SPAN, TILE, Window, centers};
use crate::render::lanes::*;
use crate::render::prepare::ScreenFigure;
use crate::render::raster::{Probe, Visibility};

/// Less is what rounding leaves of a sum that should be zero.
const FAINTEST: f32 = 1e-4;

/// All zero between figures.
pub(crate) struct Coverage {
    /// By column and then row, so that four rows are summed at once.
    changes: Box<[[f32; TILE]; TILE + 1]>,
}

impl Default for Coverage {
    fn default() -> Coverage {
        Coverage { changes: Box::new([[0.0; TILE]; TILE + 1]) }
    }
}

impl Coverage {
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        figure: &ScreenFigure,
        additive: bool,
        window: &Window,
        visibility: &Visibility,
        layers: &mut Layers,
    ) {
        let (origin, blocks) = (window.origin.as_vec2(), window.blocks(figure.pixels));
        let (min, max) = ((blocks.min * BLOCK as i32).as_vec2(), ((blocks.max + 1) * BLOCK as i32).as_vec2());
        for contour in &figure.contours {
            // A closed contour adds nothing outside its own box.
            if (contour.max - origin).cmpgt(min).all() && (contour.min - origin).cmplt(max).all() {
                let mut from = contour.points[contour.points.len() - 1] - origin;
                for &point in &contour.points {
                    self.add_edge(from, point - origin, min, max);
                    from = point - origin;
                }
            }
        }

        let plane = figure.plane.with_z(figure.plane.dot(origin.as_dvec2().extend(1.0))).as_vec3();
        kernel!(simd, {
            let (slope, order) = ([floats(simd, plane.x), floats(simd, plane.y)], figure.paint.order);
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
                    let (coverage, block) =
                        (areas.load(simd).abs().saturate(), (row * SPAN + column) % BLOCKS);
                    let inside = coverage.simd_gt(FAINTEST);
                    if inside.any_true() {
                        let (x, y) = centers(simd, block);
                        let depth = x * plane.x + y * plane.y + plane.z;
                        let samples = visibility.probe(simd, block, inside, Probe { depth, slope, order });
                        let color = premultiply(splat(simd, figure.paint.color), coverage, additive);
                        layers.push_mark(simd, block, Patch { color, depth, samples, order });
                    }
                }
            }
        });
        self.changes[max.x as usize].fill(0.0);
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
