//! How much of the sun reaches each fragment.

mod atlas;
mod drawing;
mod page;

pub(crate) use atlas::{Atlas, PageScratch, SparePages};
use glam::Vec3;

use self::atlas::PageKey;
use self::page::{PITCH, STEPS, Taps};
use super::{BATCH, Lens, Surface};
use crate::render::lanes::*;

/// A texel is between one and two *grains* across, and the filter reaches four grains to each side, whatever
/// the level, so no seam shows between levels. This many grains make the picture's height.
const GRAINS: f32 = 720.0;
/// The steepest slope, away from the sun, that a surface is followed along.
const STEEPEST: f32 = 12.0;

/// What one thread needs to look shadows up.
#[derive(Default)]
pub(super) struct ShadowScratch {
    pub pages: PageScratch,
    lookups: Box<[Lookup; BATCH]>,
}

/// Sixteen fragments on their way to the shadow map.
#[derive(Default)]
struct Lookup {
    /// A bit for each that may be in shadow, and for each that is under the ground.
    lanes: u32,
    under_ground: u32,
    /// In sun space.
    point: [LaneRow; 3],
    grain: LaneRow,
    level: LaneRow<i32>,
    /// The column and the row of the page, counted from the camera's.
    page: [LaneRow<i32>; 2],
    taps: Taps,
}

/// Sets how much of the sun reaches each of the `surfaces`.
#[inline(never)]
pub(super) fn cast<S: Simd>(
    simd: S,
    atlas: &Atlas,
    scratch: &mut ShadowScratch,
    surfaces: &mut [Surface],
    lens: Lens,
) {
    kernel!(simd, {
        for (lookup, surface) in scratch.lookups.iter_mut().zip(&*surfaces) {
            lookup.select(simd, atlas, surface, lens);
        }
        for (lookup, surface) in scratch.lookups.iter_mut().zip(&*surfaces) {
            if lookup.lanes != 0 {
                lookup.place(simd, atlas, surface, lens);
            }
        }
        for (lookup, surface) in scratch.lookups.iter().zip(surfaces) {
            lookup.read(simd, atlas, &mut scratch.pages, &mut surface.sunlit);
        }
    });
}

impl Lookup {
    /// Most of a floor is nowhere near a shadow.
    #[inline(always)]
    fn select<S: Simd>(&mut self, simd: S, atlas: &Atlas, surface: &Surface, lens: Lens) {
        let (position, pixels) = (lens.position(simd, surface), (atlas.view.size.y as f32 / GRAINS).max(0.5));
        let grain =
            if let Some(focal) = lens.focal { position.z * (pixels / focal) } else { floats(simd, pixels) };
        let (point, margin, (min, max)) = (position.transformed(&atlas.from_eye), grain * 12.0, atlas.extent);
        let across = (point.x + margin).simd_gt(min.x) & (point.x - margin).simd_lt(max.x);
        let near = across & (point.y + margin).simd_gt(min.y) & (point.y - margin).simd_lt(max.y);
        let under_ground = match &atlas.ground {
            Some(ground) => (position.along(ground.plane.truncate()) + ground.plane.w).simd_lt(grain * -0.25),
            None => Mask::splat(simd, false),
        };
        let facing =
            surface.is_lit(simd) & Vectors::load(simd, &surface.normal).along(atlas.from_eye[2]).simd_lt(0.0);
        self.lanes = bits(facing & (near | under_ground) & grain.simd_gt(0.0));
        self.under_ground = bits(under_ground);
        point.store(&mut self.point);
        self.grain.store(grain);
    }

    #[inline(always)]
    fn place<S: Simd>(&mut self, simd: S, atlas: &Atlas, surface: &Surface, lens: Lens) {
        // Each texel is compared with the plane of the triangle itself, so a surface cannot shadow itself.
        // The point is lifted off it a little, and more where the light grazes a faceted curve.
        let (normal, grain) =
            (lens.facet(simd, surface).normalized().transformed(&atlas.from_eye), self.grain.load(simd));
        let cosine = (-normal.z).at_least(1.0 / STEEPEST);
        let (grazing, steepness) = (floats(simd, 1.0) - cosine, -cosine.recip());
        let point =
            Vectors::load(simd, &self.point).plus(normal.scaled(grain * (grazing * grazing * 2.0 + 0.5)));

        // The exponent of the grain's size gives the level, and its leading digits the filter's radius.
        let size: Ints<S> = (grain * atlas.view.unit as f32).at_least(1e-30).at_most(1e30).bitcast();
        let (levels, radius) = ((size >> 23) - 126, (size >> (23 - STEPS.ilog2())) & (STEPS as i32 - 1));
        let per_length: Floats<S> = ((ints(simd, 127) - levels) << 23).bitcast();
        let texels = point.scaled(per_length * atlas.view.unit as f32);
        let (mut waiting, mut start) =
            (Mask::from_bitmask(simd, self.lanes.into()), Vectors::splat(simd, Vec3::ZERO));
        while waiting.any_true() {
            let level = levels[first_lane(waiting)];
            let (alike, camera) = (levels.simd_eq(level), atlas.camera_at(level).1);
            (start.x, start.y) = (
                alike.select(floats(simd, camera.x), start.x),
                alike.select(floats(simd, camera.y), start.y),
            );
            waiting &= !alike;
        }

        let (x, y, pitch) = (texels.x + start.x, texels.y + start.y, PITCH as f32);
        let (columns, rows) = ((x * pitch.recip()).floor(), (y * pitch.recip()).floor());
        self.lanes &= bits((columns.abs() + rows.abs()).simd_lt(1e9));
        self.level.store(levels);
        self.page[0].store(columns.to_int::<Ints<S>>());
        self.page[1].store(rows.to_int::<Ints<S>>());
        let slope = [normal.x * steepness, normal.y * steepness];
        self.taps.set([x - columns * pitch, y - rows * pitch], -texels.z, slope, radius);
    }

    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, atlas: &Atlas, pages: &mut PageScratch, light: &mut LaneRow) {
        let mut waiting = self.lanes;
        while let Some(first) = Ones(waiting).next() {
            let (level, column, row) = (self.level.0[first], self.page[0].0[first], self.page[1].0[first]);
            let with_ground = self.under_ground >> first & 1 != 0;
            let place = self.page[0].load(simd).simd_eq(column) & self.page[1].load(simd).simd_eq(row);
            let side = if with_ground { self.under_ground } else { !self.under_ground };
            let lanes = waiting & side & bits(place & self.level.load(simd).simd_eq(level));
            waiting &= !lanes;
            if let Some(page) = atlas.page(simd, PageKey { level, column, row, with_ground }, pages) {
                self.taps.filter(simd, page, Mask::from_bitmask(simd, lanes.into()), light);
            }
        }
    }
}
