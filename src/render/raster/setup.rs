//! Projects the sixteen triangles of a packet at once, drops those that cannot cover a sample of the tile,
//! and finds the edges and planes of the rest.

use glam::IVec2;

use super::triangles::Triangles;
use super::{Depths, TileJob, clip};
use crate::render::grid::{BLOCK, GridRect, SUBPIXELS};
use crate::render::lanes::*;
use crate::render::prepare::{Corners, Sides};

/// With its corners within this many pixels of the tile, a triangle's edges can be found in 32 bits.
const REACH: f32 = 1000.0;

/// A quantity that is linear across the screen: its change per pixel in x and y, and its value at the
/// tile's corner.
pub(crate) type Planes = [LaneRow; 3];

/// The triangles of one packet, a lane each.
#[derive(Default)]
pub(crate) struct Setup {
    pub depth: Planes,
    /// The barycentric weights of the second and third corners; with perspective, times depth.
    pub weights: [Planes; 2],
    /// A bit for each triangle that is seen from behind.
    pub backs: u32,
    /// The first holds the lanes themselves. The rest hold what clipping has left of the triangles that were
    /// too large or too near for that.
    batches: Vec<Triangles>,
    used: usize,
    pub(super) polygon: Vec<glam::DVec3>,
}

/// One corner of sixteen triangles.
#[derive(Clone, Copy)]
struct Corner<S: Simd> {
    clip: Vectors<S>,
    /// In pixels from the picture's centre.
    x: Floats<S>,
    y: Floats<S>,
    depth: Floats<S>,
}

impl<S: Simd> Corner<S> {
    #[inline(always)]
    fn new(simd: S, positions: &[LaneRow; 3], job: &TileJob) -> Self {
        let offset = Vectors::splat(simd, job.placement.offset);
        let clip = Vectors::load(simd, positions).transformed(&job.placement.rows).plus(offset);
        if job.view.perspective {
            let depth = floats(simd, 1.0) / clip.z;
            Corner { clip, x: clip.x * depth, y: clip.y * depth, depth }
        } else {
            Corner { clip, x: clip.x, y: clip.y, depth: -clip.z }
        }
    }
}

impl Setup {
    /// Returns whether anything is to be drawn.
    #[inline(always)]
    pub fn load<S: Simd>(&mut self, simd: S, packet: &Corners, job: &TileJob, depths: &Depths) -> bool {
        let [a, b, c] = &packet.0;
        let corners = [Corner::new(simd, a, job), Corner::new(simd, b, job), Corner::new(simd, c, job)];
        let [a, b, c] = corners;
        let (window, near) = (job.window, job.view.near as f32);
        let ahead = [a.clip.z.simd_ge(near), b.clip.z.simd_ge(near), c.clip.z.simd_ge(near)];
        let (mut whole, mut some) = (ahead[0] & ahead[1] & ahead[2], ahead[0] | ahead[1] | ahead[2]);
        if let Some((normal, offset)) = job.view.mirror {
            let (normal, least) = (normal.as_vec3(), -offset as f32);
            let [a, b, c] = [a.clip.along(normal), b.clip.along(normal), c.clip.along(normal)];
            whole &= a.at_most(b).at_most(c).simd_ge(least);
            some &= a.at_least(b).at_least(c).simd_ge(least);
        }
        let (left, right) =
            (a.x.min(b.x).min(c.x) - window.corner.x, a.x.max(b.x).max(c.x) - window.corner.x);
        let (top, bottom) =
            (a.y.min(b.y).min(c.y) - window.corner.y, a.y.max(b.y).max(c.y) - window.corner.y);
        let size = window.size.as_vec2() + 0.1;
        let finite = (a.x + a.y + b.x + b.y + c.x + c.y).abs().simd_lt(f32::INFINITY);
        let touches = right.simd_gt(-0.1) & bottom.simd_gt(-0.1) & left.simd_lt(size.x) & top.simd_lt(size.y);
        let touches = whole & finite & touches;
        let small = touches & left.min(top).simd_gt(-REACH) & right.max(bottom).simd_lt(REACH);
        let awkward = touches & !small | !whole & some;

        self.used = 1;
        if self.batches.is_empty() {
            self.batches.push(Triangles::default());
            self.batches[0].lanes = LANE;
        }
        self.batches[0].live = 0;
        if small.any_true() {
            self.load_small(simd, &corners, small, job, depths);
        }
        for lane in Ones(bits(awkward)) {
            let clip = [a.clip, b.clip, c.clip].map(|p| glam::Vec3::new(p.x[lane], p.y[lane], p.z[lane]));
            clip::load(self, packet, lane, clip, job);
        }
        for batch in &mut self.batches[..self.used] {
            if batch.live != 0 {
                batch.finish(simd, window.pattern, depths.tolerance);
            }
        }
        !self.batches().is_empty()
    }

    /// What is to be drawn.
    #[inline(always)]
    pub fn batches(&self) -> &[Triangles] {
        &self.batches[usize::from(self.batches[0].live == 0)..self.used]
    }

    /// A bit for each triangle that is drawn from its own lane.
    #[inline(always)]
    pub(super) fn unclipped(&self) -> u32 {
        self.batches[0].live
    }

    /// The greatest depth of each of those.
    #[inline(always)]
    pub(super) fn nearest(&self) -> &LaneRow {
        &self.batches[0].range[1]
    }

    /// A free slot for a piece of a clipped triangle.
    pub(super) fn slot(&mut self) -> (&mut Triangles, usize) {
        if self.used == 1 || self.batches[self.used - 1].live.count_ones() as usize == LANES {
            self.used += 1;
            self.batches.resize_with(self.used.max(self.batches.len()), Triangles::default);
            self.batches[self.used - 1].live = 0;
        }
        let batch = &mut self.batches[self.used - 1];
        let slot = batch.live.count_ones() as usize;
        batch.live |= 1 << slot;
        (batch, slot)
    }

    #[inline(always)]
    fn load_small<S: Simd>(
        &mut self,
        simd: S,
        corners: &[Corner<S>; 3],
        small: Mask<S>,
        job: &TileJob,
        depths: &Depths,
    ) {
        let ([a, b, c], window, zero) = (corners, job.window, ints(simd, 0));
        let origin = (window.corner * SUBPIXELS as f32).as_ivec2();
        let x = [snap(a.x) - origin.x, snap(b.x) - origin.x, snap(c.x) - origin.x];
        let y = [snap(a.y) - origin.y, snap(b.y) - origin.y, snap(c.y) - origin.y];

        // With y down, a triangle seen from the front has a negative area.
        let area = (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0]);
        let (negative, positive) = (area.simd_lt(0), area.simd_gt(0));
        let (front, back) = if job.placement.mirrored { (positive, negative) } else { (negative, positive) };
        let mut live = small
            & match job.placement.sides {
                Sides::Fronts => front,
                Sides::Backs => back,
                Sides::Both => front | back,
            };

        // A triangle that falls between two rows or columns of samples has an empty range of pixels.
        let (before, after) = depths.inset;
        let left = ((x[0].min(x[1]).min(x[2]) + after) >> SUBPIXELS.ilog2()).max(0);
        let top = ((y[0].min(y[1]).min(y[2]) + after) >> SUBPIXELS.ilog2()).max(0);
        let right = ((x[0].max(x[1]).max(x[2]) - before) >> SUBPIXELS.ilog2()).min(window.size.x - 1);
        let bottom = ((y[0].max(y[1]).max(y[2]) - before) >> SUBPIXELS.ilog2()).min(window.size.y - 1);
        live &= left.simd_le(right) & top.simd_le(bottom);
        if live.all_false() {
            return;
        }

        let shift = BLOCK.ilog2();
        let (left, top, right, bottom) = (left >> shift, top >> shift, right >> shift, bottom >> shift);
        let nearest = a.depth.max(b.depth).max(c.depth);
        // The box of a mesh with only one packet has been tested already.
        if job.packets.corners.len() > 1 {
            let far = ints(simd, i32::MAX);
            let all = GridRect {
                min: IVec2::new(live.select(left, far).reduce_min(), live.select(top, far).reduce_min()),
                max: IVec2::new(
                    live.select(right, zero).reduce_max(),
                    live.select(bottom, zero).reduce_max(),
                ),
            };
            if depths.hide(simd, all, live.select(nearest, floats(simd, f32::MIN)).reduce_max()) {
                return;
            }
        }

        let depth = self.load_planes(simd, corners, job);
        self.backs = bits(back);
        let batch = &mut self.batches[0];
        batch.live = bits(live);
        store(&mut batch.depth, depth);
        for (row, value) in batch.blocks.iter_mut().zip([left, top, right, bottom]) {
            row.store(value);
        }
        store(&mut batch.range, [a.depth.min(b.depth).min(c.depth), nearest]);
        for (from, to) in [(0, 1), (1, 2), (2, 0)] {
            let (dx, dy) = (y[from] - y[to], x[to] - x[from]);
            let (dx, dy) = (negative.select(-dx, dx), negative.select(-dy, dy));
            // A sample exactly on an edge belongs to the triangle on its right, or else below it.
            let owns = dx.simd_gt(0) | dx.simd_eq(0) & dy.simd_gt(0);
            batch.edges[from][0].store(dx);
            batch.edges[from][1].store(dy);
            batch.edges[from][2].store(owns.select(zero, zero - 1) - dx * x[from] - dy * y[from]);
        }
    }

    /// From the corners before snapping, so that triangles in one plane agree on its depth. Returns
    /// the plane of that.
    #[inline(always)]
    fn load_planes<S: Simd>(&mut self, simd: S, [a, b, c]: &[Corner<S>; 3], job: &TileJob) -> [Floats<S>; 3] {
        let (bx, by, cx, cy) = (b.x - a.x, b.y - a.y, c.x - a.x, c.y - a.y);
        let area = bx * cy - cx * by;
        let scale = area.abs().simd_gt(1e-9).select(floats(simd, 1.0) / area, floats(simd, 0.0));
        let (x, y) = (a.x - job.window.corner.x, a.y - job.window.corner.y);
        let slopes = [[cy * scale, -cx * scale], [-by * scale, bx * scale]];

        let (to_b, to_c) = (b.depth - a.depth, c.depth - a.depth);
        let dx = slopes[0][0] * to_b + slopes[1][0] * to_c;
        let dy = slopes[0][1] * to_b + slopes[1][1] * to_c;
        let plane = [dx, dy, a.depth - (dx * x + dy * y)];
        store(&mut self.depth, plane);
        for (corner, depth) in [(0, b.depth), (1, c.depth)] {
            let [dx, dy] = slopes[corner];
            let (dx, dy) = if job.view.perspective { (dx * depth, dy * depth) } else { (dx, dy) };
            store(&mut self.weights[corner], [dx, dy, -(dx * x + dy * y)]);
        }
        plane
    }
}

#[inline(always)]
fn snap<S: Simd>(pixels: Floats<S>) -> Ints<S> {
    (pixels * SUBPIXELS as f32).round_ties_even().to_int()
}
