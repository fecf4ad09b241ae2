//! Up to sixteen triangles that are ready to be drawn, and the blocks under them.
//!
//! Most triangles of a dense scene touch a few blocks or none, and a loop over each one's own would spend its
//! time in mispredicted branches. So the blocks of all sixteen are first listed together, and drawing is one
//! loop over that list.

use super::NOTHING;
use super::setup::Planes;
use crate::render::camera::Tolerance;
use crate::render::grid::{
    BLOCK, BLOCKS, MOST_SAMPLES, Pattern, SPAN, SUBPIXELS, centers, corners, from_center,
};
use crate::render::lanes::*;

/// The side of a block in subpixels.
const STEP: i32 = BLOCK as i32 * SUBPIXELS;
/// A triangle whose box has more blocks than this is listed by itself, a row at a time.
const FEW_BLOCKS: i32 = 12;

#[derive(Default)]
pub(crate) struct Triangles {
    /// A bit for each slot that holds one.
    pub(super) live: u32,
    /// The place of each in its packet.
    pub(super) lanes: LaneRow<i32>,
    /// For each edge, a plane in subpixels that is negative outside.
    pub(super) edges: [[LaneRow<i32>; 3]; 3],
    /// Left, top, right and bottom.
    pub(super) blocks: [LaneRow<i32>; 4],
    pub(super) depth: Planes,
    /// The least and the greatest depth of the corners.
    pub(super) range: [LaneRow; 2],
    tolerance: LaneRow,
    samples: [SamplePlanes; MOST_SAMPLES],
    /// Each is a slot times [`BLOCKS`] plus a block.
    visits: Vec<i32>,
    count: usize,
}

#[derive(Default)]
struct SamplePlanes {
    /// What the slopes of each edge must add up to at a pixel's top left corner, for this sample to be inside.
    needs: [LaneRow<i32>; 3],
    /// The constant term of the plane of its depth, over pixel centres.
    depth: LaneRow,
}

/// One triangle at the sixteen pixels of a block.
#[derive(Clone, Copy)]
pub(crate) struct TriangleBlock<'a, S: Simd> {
    pub index: usize,
    triangles: &'a Triangles,
    slot: usize,
    edges: [Ints<S>; 3],
    depth: Floats<S>,
}

impl Triangles {
    /// Derives the rest from what setting up has filled in.
    #[inline(always)]
    pub(super) fn finish<S: Simd>(&mut self, simd: S, pattern: Pattern, tolerance: Tolerance) {
        let [dx, dy, start] = load(simd, &self.depth);
        let (low, high) = (self.range[0].load(simd), self.range[1].load(simd));
        let rounding = start.at_least(low).at_most(high).abs() * Tolerance::RELATIVE + tolerance.least;
        self.tolerance.store(
            ((dx.abs() + dy.abs()).at_most(high - low) * Tolerance::SLOPE + rounding).at_most(-NOTHING),
        );
        for (sample, &offset) in self.samples.iter_mut().zip(pattern) {
            for (need, [dx, dy, start]) in sample.needs.iter_mut().zip(&self.edges) {
                need.store(-(dx.load(simd) * offset[0] + dy.load(simd) * offset[1] + start.load(simd)));
            }
            let [x, y] = from_center(offset);
            sample.depth.store(dx * x + dy * y + start);
        }
        self.list_blocks(simd);
    }

    /// Leaves out those that are wholly outside an edge.
    #[inline(always)]
    fn list_blocks<S: Simd>(&mut self, simd: S) {
        self.visits.resize((BLOCKS + 1) * LANES, 0);
        let mut edges = [[ints(simd, 0); 3]; 3];
        for (edge, [dx, dy, start]) in edges.iter_mut().zip(&self.edges) {
            let (dx, dy) = (dx.load(simd) * STEP, dy.load(simd) * STEP);
            *edge = [dx, dy, start.load(simd) + dx.max(0) + dy.max(0)];
        }
        let [left, top, right, bottom] = &self.blocks;
        let (left, top, right, bottom) =
            (left.load(simd), top.load(simd), right.load(simd), bottom.load(simd));
        let live = Mask::from_bitmask(simd, self.live.into());
        let sizes = (right - left + 1) * (bottom - top + 1);
        let small = live & sizes.simd_le(FEW_BLOCKS);
        let (slots, mut count) = (LANE.load(simd) * BLOCKS as i32, 0);

        let (mut x, mut y, sizes) = (left, top, small.select(sizes, ints(simd, 0)));
        for step in 0..sizes.reduce_max() {
            let mut signs = ints(simd, 0);
            for [dx, dy, innermost] in edges {
                signs |= dx * x + dy * y + innermost;
            }
            append(
                &mut self.visits,
                &mut count,
                slots + y * SPAN as i32 + x,
                sizes.simd_gt(step) & signs.simd_ge(0),
            );
            let wraps = x.simd_eq(right);
            (x, y) = (wraps.select(left, x + 1), wraps.select(y + 1, y));
        }

        let x = LANE.load(simd);
        for slot in Ones(bits(live & !small)) {
            let within = x.simd_ge(left[slot]) & x.simd_le(right[slot]);
            for y in top[slot]..bottom[slot] + 1 {
                let mut signs = ints(simd, 0);
                for [dx, dy, innermost] in &edges {
                    signs |= x * dx[slot] + (dy[slot] * y + innermost[slot]);
                }
                append(
                    &mut self.visits,
                    &mut count,
                    x + (slots[slot] + y * SPAN as i32),
                    within & signs.simd_ge(0),
                );
            }
        }
        self.count = count;
    }

    /// What to pass to [`Triangles::block`].
    #[inline(always)]
    pub fn visits(&self) -> &[i32] {
        &self.visits[..self.count]
    }

    #[inline(always)]
    pub fn block<S: Simd>(&self, simd: S, visit: i32) -> TriangleBlock<'_, S> {
        let (slot, index) = (visit as usize / BLOCKS % LANES, visit as usize % BLOCKS);
        let ((x, y), mut edges) = (corners(simd, index), [ints(simd, 0); 3]);
        for (edge, [dx, dy, _]) in edges.iter_mut().zip(&self.edges) {
            *edge = x * dx.0[slot] + y * dy.0[slot];
        }
        let (x, y) = centers(simd, index);
        let depth = x * self.depth[0].0[slot] + y * self.depth[1].0[slot];
        TriangleBlock { index, triangles: self, slot, edges, depth }
    }
}

impl<S: Simd> TriangleBlock<'_, S> {
    /// The triangle's place in its packet.
    #[inline(always)]
    pub fn lane(&self) -> i32 {
        self.triangles.lanes.0[self.slot]
    }

    /// Which pixels have this sample inside.
    #[inline(always)]
    pub fn covers(&self, sample: usize) -> Mask<S> {
        let ([a, b, c], edges) = (&self.triangles.samples[sample % MOST_SAMPLES].needs, self.edges);
        edges[0].simd_ge(a.0[self.slot]) & edges[1].simd_ge(b.0[self.slot]) & edges[2].simd_ge(c.0[self.slot])
    }

    /// Snapping can put a sample just outside the true triangle, where the plane of one seen edge-on has
    /// run wild; hence the limits.
    #[inline(always)]
    pub fn depth(&self, sample: usize) -> Floats<S> {
        let Triangles { samples, range: [low, high], .. } = self.triangles;
        (self.depth + samples[sample % MOST_SAMPLES].depth.0[self.slot])
            .at_least(low.0[self.slot])
            .at_most(high.0[self.slot])
    }

    /// At the pixels' centres, where triangles in one plane agree, though a centre may be well outside.
    #[inline(always)]
    pub fn center_depth(&self) -> Floats<S> {
        let (low, high) = (self.triangles.range[0].0[self.slot], self.triangles.range[1].0[self.slot]);
        (self.depth + self.triangles.depth[2].0[self.slot])
            .at_least(low - (high - low))
            .at_most(high + (high - low))
    }

    /// How far another depth may be from this triangle's and still be in its plane.
    #[inline(always)]
    pub fn tolerance(&self) -> Floats<S> {
        floats(self.depth.simd, self.triangles.tolerance.0[self.slot])
    }
}
