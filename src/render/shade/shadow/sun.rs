//! A sun's shadow map. It has a level for every texel size that is a power of two, each an endless grid of pages
//! fixed in the world. *Sun space* is eye space turned to look along the light.

use glam::{DMat3, DVec2, DVec3, IVec2, Vec2, Vec3};

use super::atlas::PageKey;
use super::casters::{Caster, Casters, Ground};
use super::hulls::PageFrame;
use super::lookup::{Located, STEEPEST, level_and_radius, lifted};
use super::page::PITCH;
use crate::render::camera::View;
use crate::render::grid::TILE;
use crate::render::lanes::*;
use crate::render::prepare::Assets;

/// Levels run from minus this to this.
const MOST_LEVEL: i32 = 101;

pub(super) struct SunMap {
    /// Turns the world's directions into sun space.
    rotation: DMat3,
    /// The rows of the rotation from eye space.
    pub from_eye: [Vec3; 3],
    /// For each level, where the camera is within its own page: as a share of the page, and in texels.
    cameras: Vec<(DVec2, Vec2)>,
    /// Of eye space, in the world.
    unit: f32,
    pub casters: Casters,
    /// Around all of them but the ground.
    extent: (Vec2, Vec2),
}

impl SunMap {
    pub fn new(assets: &Assets, view: &View, direction: DVec3) -> SunMap {
        let rotation = View::along(direction, 1.0, IVec2::ONE).rotation;
        let boxes = Caster::all(assets, &View::parallel(view.origin, rotation, view.unit, IVec2::ONE));
        let lit_side = |faces: [DVec3; 3], _| {
            let broadest =
                faces.into_iter().max_by(|a, b| a.dot(direction).abs().total_cmp(&b.dot(direction).abs()))?;
            Some(broadest * -broadest.dot(direction).signum())
        };
        let casters =
            Casters::new(boxes, |reach| reach.x * reach.y, |at| Ground::new(assets, at, view, lit_side));
        let camera_at = |level: i32| {
            let pages = (rotation * view.origin).truncate() * libm::scalbn(1.0, -level) / PITCH as f64;
            (pages - pages.floor(), ((pages - pages.floor()) * PITCH as f64).as_vec2())
        };
        let around = |(min, max): (Vec2, Vec2), it: &Caster| {
            (min.min((it.center - it.reach).truncate()), max.max((it.center + it.reach).truncate()))
        };
        let from_eye = (rotation * view.rotation.transpose()).as_mat3();
        SunMap {
            rotation,
            from_eye: [0, 1, 2].map(|row| from_eye.row(row)),
            cameras: (-MOST_LEVEL..=MOST_LEVEL).map(camera_at).collect(),
            unit: view.unit as f32,
            extent: casters.each.iter().fold((Vec2::INFINITY, Vec2::NEG_INFINITY), around),
            casters,
        }
    }

    /// Which points are within a `margin` of where a shadow other than the ground's may fall.
    #[inline(always)]
    pub fn is_near<S: Simd>(&self, point: Vectors<S>, margin: Floats<S>) -> Mask<S> {
        let (min, max) = self.extent;
        let across = (point.x + margin).simd_gt(min.x) & (point.x - margin).simd_lt(max.x);
        across & (point.y + margin).simd_gt(min.y) & (point.y - margin).simd_lt(max.y)
    }

    #[inline(always)]
    pub fn locate<S: Simd>(
        &self,
        point: Vectors<S>,
        normal: Vectors<S>,
        grain: Floats<S>,
        lanes: Mask<S>,
    ) -> Located<S> {
        let (simd, cosine) = (grain.simd, (-normal.z).at_least(1.0 / STEEPEST));
        let (levels, radius, per_length) =
            level_and_radius((grain * self.unit).at_least(1e-30).at_most(1e30));
        let texels = lifted(point, normal, cosine, grain).scaled(per_length * self.unit);
        let (mut waiting, mut start) = (lanes, [floats(simd, 0.0); 2]);
        while waiting.any_true() {
            let level = levels[first_lane(waiting)];
            let (alike, camera) = (levels.simd_eq(level), self.cameras[(level + MOST_LEVEL) as usize].1);
            start = [
                alike.select(floats(simd, camera.x), start[0]),
                alike.select(floats(simd, camera.y), start[1]),
            ];
            waiting &= !alike;
        }
        let (steepness, grain) = (-cosine.recip(), grain * per_length * self.unit);
        Located {
            face: ints(simd, 0),
            level: levels,
            radius,
            at: [texels.x + start[0], texels.y + start[1]],
            depth: -texels.z,
            slope: [normal.x * steepness, normal.y * steepness],
            grain_across: grain,
            grain_deep: grain,
        }
    }

    /// What draws a page's triangles, and where it is in sun space.
    pub fn page_view(&self, key: PageKey, eye: &View) -> (View, PageFrame) {
        let texel = libm::scalbn(1.0, key.level);
        let pages = IVec2::new(key.column, key.row).as_dvec2() + 0.5
            - self.cameras[(key.level + MOST_LEVEL) as usize].0;
        let center = pages * (PITCH as f64 * texel);
        let origin = eye.origin + self.rotation.transpose() * center.extend(0.0);
        let frame = PageFrame { center: (center / eye.unit).as_vec2(), scale: (eye.unit / texel) as f32 };
        (View::parallel(origin, self.rotation, texel, IVec2::splat(TILE as i32)), frame)
    }
}
