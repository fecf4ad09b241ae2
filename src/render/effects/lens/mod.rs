//! Depth of field. Each pixel's light is spread over the circle of confusion of a thin lens (Potmesil and Chakravarty,
//! 1981), in slices of depth that are laid over each other (after Kraus and Strengert, 2007).
//!
//! The slice around the plane of focus is blurred at full size. Before and behind it, each further slice has half the
//! size of the last, so no disc is more than a few texels wide. What is solid and the veil over it each have their own
//! depth, and go through the slices side by side.

mod discs;
mod sharp;
mod slices;

use rayon::prelude::*;
pub(super) use sharp::SharpScratch;

use self::slices::{Side, Sorted};
use super::{MOST_LIGHT, add_scaled, inside, peak, scaled};
use crate::render::camera::View;
use crate::render::float_frame::{FloatFrame, FrameTile, prefetch_at, vectors_at};
use crate::render::grid::TILE;
use crate::render::lanes::*;
use crate::render::raster::NOTHING;
use crate::render::shade::LaneColor;
use crate::scene::{Camera, Tone};

/// Of a circle of confusion, as a share of the picture's height.
const MOST_RADIUS: f32 = 1.0 / 8.0;
/// A disc of this radius is its own pixel and no more.
const SHARP: f32 = 0.5;
/// Between these radii a pixel passes from the slice in focus to the next.
const FIRST_FADE: [f32; 2] = [2.0, 3.0];

/// From depth to the radius of the circle of confusion in pixels, which is negative before the plane of focus.
#[derive(Clone, Copy, Default)]
pub(super) struct Confusion {
    in_focus: f32,
    per_depth: f32,
    farthest: f32,
    most: f32,
}

impl Confusion {
    /// `None` if all is sharp.
    pub fn new(camera: &Camera, view: &View) -> Option<Confusion> {
        let focus = camera.focus.distance.unwrap_or(camera.position.distance(camera.target)) / view.unit;
        let radius = camera.focus.aperture / 2.0 / view.unit;
        let (in_focus, per_depth, farthest) = if view.perspective {
            (focus.recip(), radius * view.focal, 0.0)
        } else {
            (-focus, radius / focus, NOTHING)
        };
        let most = (view.size.y as f32 * MOST_RADIUS).max(SHARP);
        (radius > 0.0 && focus > 0.0).then_some(Confusion {
            in_focus: in_focus as f32,
            per_depth: per_depth as f32,
            farthest,
            most,
        })
    }

    #[inline(always)]
    pub fn radius<S: Simd>(&self, depth: Floats<S>) -> Floats<S> {
        ((-depth.at_least(self.farthest) + self.in_focus) * self.per_depth)
            .at_least(-self.most)
            .at_most(self.most)
    }
}

/// A frame's slices, other than the one in focus.
#[derive(Default)]
pub(super) struct Defocus {
    lens: Confusion,
    /// Light beyond white turns pale, and is not cut off.
    pales: bool,
    /// For each tile, by [`Part`].
    ranges: Vec<[Range; 2]>,
    near: Side,
    far: Side,
}

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Solid,
    Veil,
}

/// The radii in a tile. Both are zero if it has none.
#[derive(Clone, Copy, Default)]
struct Range {
    least: f32,
    most: f32,
    /// Some pixel of the slice in focus is not quite sharp.
    is_soft: bool,
}

/// Sixteen pixels of one part of a frame.
#[derive(Clone, Copy)]
struct Source<S: Simd> {
    color: LaneColor<S>,
    radius: Floats<S>,
    /// 1 where there is any, and 0 elsewhere.
    weight: Floats<S>,
}

impl Defocus {
    pub fn prepare(
        &mut self,
        instructions: Instructions,
        frame: &FloatFrame,
        lens: Confusion,
        tone: Tone,
    ) -> &Defocus {
        (self.lens, self.pales) = (lens, tone != Tone::None);
        let ranges = (0..frame.tiles.len()).into_par_iter().map(|tile| {
            [Part::Solid, Part::Veil]
                .map(|part| dispatch!(instructions, simd => Range::of(simd, frame, tile, part, &lens)))
        });
        ranges.collect_into_vec(&mut self.ranges);
        let sorted = Sorted { frame, ranges: &self.ranges, lens: &lens };
        self.far.prepare(instructions, sorted, false, None);
        self.near.prepare(instructions, sorted, true, self.far.sum());
        self
    }
}

impl Range {
    fn of<S: Simd>(simd: S, frame: &FloatFrame, number: usize, part: Part, lens: &Confusion) -> Range {
        let (tile, size) = (&frame.tiles[number], frame.size.as_usizevec2());
        if part == Part::Veil && tile.veil.is_empty() {
            return Range::default();
        }
        let (left, top) = (number % frame.columns() * TILE, number / frame.columns() * TILE);
        kernel!(simd, {
            let (mut least, mut most, mut is_soft) =
                (floats(simd, 0.0), floats(simd, 0.0), Mask::splat(simd, false));
            for y in 0..TILE.min(size.y - top) {
                for x in (left..size.x.min(left + TILE)).step_by(LANES) {
                    let (radius, weight) = lens.radius_of(simd, tile, part, x, y);
                    let radius = radius * weight * inside(simd, x, size.x);
                    (least, most) = (radius.at_most(least), radius.at_least(most));
                    is_soft |= radius.abs().simd_gt(SHARP) & radius.abs().simd_lt(FIRST_FADE[1]);
                }
            }
            Range { least: least.reduce_min(), most: most.reduce_max(), is_soft: is_soft.any_true() }
        })
    }

    /// The greatest radius on one side of the plane of focus.
    #[inline(always)]
    fn widest(&self, is_near: bool) -> f32 {
        if is_near { -self.least } else { self.most }
    }
}

impl Confusion {
    /// [`Source::radius`] and [`Source::weight`], in a row of a tile.
    #[inline(always)]
    fn radius_of<S: Simd>(
        &self,
        simd: S,
        tile: &FrameTile,
        part: Part,
        x: usize,
        y: usize,
    ) -> (Floats<S>, Floats<S>) {
        let (zero, one) = (floats(simd, 0.0), floats(simd, 1.0));
        match (part, tile.veil.get(y)) {
            (Part::Solid, _) => (self.radius(vectors_at(simd, &tile.depth[y], x)[0]), one),
            (Part::Veil, None) => (zero, zero),
            (Part::Veil, Some(row)) => {
                let depth = vectors_at(simd, row, x)[5];
                (self.radius(depth), depth.simd_gt(NOTHING).select(one, zero))
            }
        }
    }

    #[inline(always)]
    fn source<S: Simd>(&self, simd: S, tile: &FrameTile, part: Part, x: usize, y: usize) -> Source<S> {
        let (radius, weight) = self.radius_of(simd, tile, part, x, y);
        prefetch_at(&tile.color, x, y + 2);
        prefetch_at(&tile.depth, x, y + 2);
        let mut color = [floats(simd, 0.0); 4];
        match (part, tile.veil.get(y)) {
            (Part::Solid, None) => color = vectors_at(simd, &tile.color[y], x),
            (Part::Veil, None) => {}
            (_, Some(row)) => {
                let [red, green, blue, alpha, hides, _] = vectors_at(simd, row, x);
                color = [red, green, blue, alpha];
                if part == Part::Veil {
                    let mut own = vectors_at(simd, &tile.color[y], x);
                    add_scaled(&mut own, color, hides - 1.0);
                    color = [own[0], own[1], own[2], hides];
                }
            }
        }
        if let Some(row) = tile.spill.get(y) {
            // The colour already shows spill up to white. The rest comes in as there is a disc to show it in.
            let spill = vectors_at(simd, row, x);
            let mut share = (-(floats(simd, 1.0) / peak(&spill)) + 1.0).saturate();
            share *= unsharpness(radius);
            let share = if part == Part::Veil { share * color[3] } else { share };
            add_scaled(&mut color, [spill[0], spill[1], spill[2], floats(simd, 0.0)], share);
        }
        for value in &mut color {
            *value = value.at_least(-1.0).at_most(MOST_LIGHT);
        }
        Source { color: scaled(color, weight), radius, weight }
    }
}

/// From 0 for what is sharp to 1 for what has a disc of some size.
#[inline(always)]
fn unsharpness<S: Simd>(radius: Floats<S>) -> Floats<S> {
    ((radius.abs() - SHARP) * (1.0 / FIRST_FADE[1])).saturate()
}

/// The share of a pixel that has left the slice in focus, on the side where `radius` is positive.
#[inline(always)]
fn blurred_share<S: Simd>(radius: Floats<S>) -> Floats<S> {
    ((radius - FIRST_FADE[0]) * (1.0 / (FIRST_FADE[1] - FIRST_FADE[0]))).saturate()
}
