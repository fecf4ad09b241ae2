//! Lines, as the points within a radius of their segments.

use super::Layers;
use super::layers::Patch;
use crate::render::grid::{BLOCK, BLOCKS, GridRect, SPAN, Window, centers};
use crate::render::lanes::*;
use crate::render::prepare::Segment;
use crate::render::raster::{Probe, Visibility};
use crate::render::shade::Records;

/// One line so far. Each pixel keeps the segment that shows most there, so joins are blended only once, and the faint
/// end of a trail does not hide its start.
pub(crate) struct Ink {
    blocks: Box<[InkBlock; BLOCKS]>,
    touched: Vec<usize>,
    /// How the depth of the opaque surface changes per pixel, for the blocks where that is known yet.
    slopes: Box<[Option<[LaneRow; 2]>; BLOCKS]>,
}

#[derive(Clone, Copy, Default)]
struct InkBlock {
    used: bool,
    coverage: LaneRow,
    depth: LaneRow,
    samples: LaneRow<i32>,
    color: [LaneRow; 4],
}

impl Default for Ink {
    fn default() -> Ink {
        Ink {
            blocks: Box::new([InkBlock::default(); BLOCKS]),
            touched: Vec::new(),
            slopes: Box::new([None; BLOCKS]),
        }
    }
}

/// The point of a segment that is nearest to each of sixteen others.
struct Nearest<S: Simd> {
    /// From 0 at the start to 1 at the end.
    share: Floats<S>,
    /// From it to the other point.
    offset: [Floats<S>; 2],
    distance: Floats<S>,
    radius: Floats<S>,
}

impl<S: Simd> Nearest<S> {
    #[inline(always)]
    fn new(segment: &Segment, window: &Window, x: Floats<S>, y: Floats<S>) -> Self {
        let [from, to] = &segment.ends;
        let (start, step) = (from.pixel - window.origin.as_vec2(), to.pixel - from.pixel);
        let (x, y, scaled) = (x - start.x, y - start.y, step / step.length_squared().max(1e-12));
        let share = (x * scaled.x + y * scaled.y).saturate();
        let (x, y) = (x - share * step.x, y - share * step.y);
        let radius = share * (to.radius - from.radius) + from.radius;
        Nearest { share, offset: [x, y], distance: (x * x + y * y).sqrt(), radius }
    }
}

impl Ink {
    pub fn draw<'a, S: Simd>(
        &mut self,
        simd: S,
        segments: impl Iterator<Item = &'a Segment>,
        window: &Window,
        opaque: (&Visibility, &Records),
        perspective: bool,
        layers: &mut Layers,
    ) {
        self.slopes.iter_mut().for_each(|slopes| *slopes = None);
        let mut segments = segments.peekable();
        kernel!(simd, {
            while let Some(segment) = segments.next() {
                let ((min, max), origin) = (segment.extent(), window.origin.as_vec2());
                if let Some(pixels) = GridRect::touching(min - origin, max - origin, window.size) {
                    self.add(simd, segment, pixels.cells(BLOCK), window, opaque, perspective);
                }
                if segments.peek().is_none_or(|next| next.line != segment.line) {
                    self.finish(simd, segment, layers);
                }
            }
        });
    }

    #[inline(always)]
    fn add<S: Simd>(
        &mut self,
        simd: S,
        segment: &Segment,
        blocks: GridRect,
        window: &Window,
        (visibility, records): (&Visibility, &Records),
        perspective: bool,
    ) {
        let [from, to] = &segment.ends;
        let middles = (LANE.load(simd).to_float::<Floats<S>>() + 0.5) * BLOCK as f32;
        // Half a block's diagonal, and the half pixel of the soft edge.
        let reach = from.radius.max(to.radius) + 2.7;
        for row in blocks.rows() {
            let nearest = Nearest::new(segment, window, middles, floats(simd, middles[row % SPAN]));
            for column in
                Ones(bits(nearest.distance.simd_lt(reach)) & ((2 << blocks.max.x) - (1 << blocks.min.x)))
            {
                let block = (row * SPAN + column) % BLOCKS;
                let (x, y) = centers(simd, block);
                let Nearest { share, offset, distance, radius } = Nearest::new(segment, window, x, y);
                let coverage = (radius + 0.5 - distance).at_most(radius * 2.0).saturate();
                let inside = coverage.simd_gt(0.0);
                if inside.all_false() {
                    continue;
                }

                // A line is tested as a ribbon that lies parallel to the surface behind it. One drawn on a
                // floor then shows in its whole width, however the floor slopes.
                let depth = share * (to.depth - from.depth) + from.depth;
                let slope = self.slope(simd, block, visibility, records);
                let ribbon = depth + slope[0] * offset[0] + slope[1] * offset[1];
                let samples = visibility.probe(
                    simd,
                    block,
                    inside,
                    Probe { depth: ribbon, slope, order: segment.order },
                );

                let ink = &mut self.blocks[block];
                if !std::mem::replace(&mut ink.used, true) {
                    self.touched.push(block);
                    (ink.coverage, ink.samples, ink.color[3]) = Default::default();
                }
                let (old, old_depth, old_samples) =
                    (ink.coverage.load(simd), ink.depth.load(simd), ink.samples.load(simd));
                let share =
                    if perspective && from.color != to.color { share * to.depth / depth } else { share };
                let shown = coverage * (share * (to.color[3] - from.color[3]) + from.color[3]);
                let old_shown = old * ink.color[3].load(simd);
                let better = samples.simd_ne(0)
                    & (shown.simd_gt(old_shown) | shown.simd_eq(old_shown) & ribbon.simd_ge(old_depth));
                ink.coverage.store(better.select(coverage, old));
                ink.depth.store(better.select(ribbon, old_depth));
                ink.samples.store(better.select(samples, old_samples));
                for (channel, row) in ink.color.iter_mut().enumerate() {
                    let color = share * (to.color[channel] - from.color[channel]) + from.color[channel];
                    let old = row.load(simd);
                    row.store(better.select(color, old));
                }
            }
        }
    }

    /// That of the farthest surface in each pixel, which at a silhouette is the one a line may lie on.
    #[inline(always)]
    fn slope<S: Simd>(
        &mut self,
        simd: S,
        block: usize,
        visibility: &Visibility,
        records: &Records,
    ) -> [Floats<S>; 2] {
        if let Some([across, down]) = &self.slopes[block] {
            return [across.load(simd), down.load(simd)];
        }
        let (mut farthest, mut ids) = (floats(simd, f32::MAX), ints(simd, -1));
        for (depth, id) in visibility.depths.of(block).iter().zip(visibility.ids(block)) {
            let farther = id.load(simd).simd_ge(0) & depth.load(simd).simd_lt(farthest);
            (farthest, ids) =
                (farther.select(depth.load(simd), farthest), farther.select(id.load(simd), ids));
        }
        let mut rows = [LaneRow::<f32>::default(); 2];
        for lane in Ones(bits(ids.simd_ge(0))) {
            [rows[0].0[lane], rows[1].0[lane]] = records.depth_slope(visibility.numbering.record(ids[lane]));
        }
        self.slopes[block] = Some(rows);
        [rows[0].load(simd), rows[1].load(simd)]
    }

    #[inline(always)]
    fn finish<S: Simd>(&mut self, simd: S, last: &Segment, layers: &mut Layers) {
        for block in self.touched.drain(..) {
            let ink = &mut self.blocks[block];
            ink.used = false;
            let [red, green, blue, alpha] = &ink.color;
            let coverage = ink.coverage.load(simd);
            let hides = if last.additive { floats(simd, 0.0) } else { alpha.load(simd) * coverage };
            let color =
                [red.load(simd) * coverage, green.load(simd) * coverage, blue.load(simd) * coverage, hides];
            let (depth, samples) = (ink.depth.load(simd), ink.samples.load(simd));
            layers.push_mark(simd, block, Patch { color, depth, samples, order: last.order });
        }
    }
}
