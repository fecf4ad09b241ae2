//! The sun's shadow map, of which only the parts that some pixel asks for are ever drawn.
//!
//! It has a level for every texel size that is a power of two, each an endless grid of pages fixed in the
//! world. A pixel reads the level whose texels are about its own size. So shadows are as sharp on a small
//! subject as on the plain it stands on, and nothing that moves can make the shadow of a still thing shimmer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use glam::{DMat3, DVec2, DVec3, IVec2, Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::drawing::PageDrawing;
use super::page::{PITCH, Page};
use crate::base::threads::lock;
use crate::render::camera::View;
use crate::render::grid::TILE;
use crate::render::lanes::*;
use crate::render::prepare::Assets;
use crate::scene::Instance;

/// Levels run from minus this to this.
const MOST_LEVEL: i32 = 101;

/// *Sun space* is eye space turned to look along the sun's light.
pub(crate) struct Atlas<'a> {
    assets: &'a Assets<'a>,
    pub(super) view: &'a View,
    /// Turns the world's directions into sun space.
    rotation: DMat3,
    /// The rows of the rotation from eye space.
    pub(super) from_eye: [Vec3; 3],
    /// For each level, where the camera is in it: see [`Atlas::camera_at`].
    cameras: Vec<(DVec2, Vec2)>,
    casters: Vec<Casters>,
    /// Around all of them but the ground.
    pub(super) extent: (Vec2, Vec2),
    pub(super) ground: Option<Ground>,
    pages: Mutex<HashMap<PageKey, Slot>>,
    spare: &'a SparePages,
}

/// Holds a page once some thread has drawn it, or `None` if nothing is on it.
type Slot = Arc<OnceLock<Option<Box<Page>>>>;

/// The memory of the last frame's pages.
#[derive(Default)]
pub(crate) struct SparePages(Mutex<Vec<Box<Page>>>);

/// Sixteen instances, with their boxes in sun space.
struct Casters {
    instances: [u32; LANES],
    min: [LaneRow; 2],
    max: [LaneRow; 2],
}

/// The caster that is broadest to the sun. It cannot shadow what is above it, so for those points it is left
/// out, and most of a floor needs no pages at all.
pub(super) struct Ground {
    instance: u32,
    /// The sunny side of its box, in eye space: positive above.
    pub plane: Vec4,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PageKey {
    /// A texel is two to this power across.
    pub level: i32,
    /// Counted from the camera's.
    pub column: i32,
    pub row: i32,
    pub with_ground: bool,
}

/// What one thread needs to draw pages, and those it has used in this tile.
#[derive(Default)]
pub(crate) struct PageScratch {
    drawing: PageDrawing,
    recent: [Option<(PageKey, Slot)>; 32],
}

impl PageScratch {
    pub fn forget_pages(&mut self) {
        self.recent = Default::default();
    }
}

impl<'a> Atlas<'a> {
    /// `None` if nothing casts a shadow.
    pub fn new(
        assets: &'a Assets,
        view: &'a View,
        direction: DVec3,
        spare: &'a SparePages,
    ) -> Option<Atlas<'a>> {
        let rotation = View::along(direction, 1.0, IVec2::ONE).rotation;
        let sun = View::parallel(view.origin, rotation, view.unit, IVec2::ONE);
        let instances = &assets.scene.world.instances;
        let extent = |(index, instance): (usize, &Instance)| {
            let material = assets.materials.get(instance.paint.material);
            let bounds = assets.scene.mesh(instance).bounds;
            let transform = sun.clip_transform(&instance.transform);
            let center = transform.transform_point3(bounds.min.midpoint(bounds.max)).truncate();
            let reach = (transform.matrix3.abs() * (bounds.max - bounds.min) / 2.0).truncate();
            let casts =
                !(material.unlit || material.wire || material.additive) && instance.paint.color[3] > 0.0;
            (casts && reach.is_finite())
                .then(|| (index as u32, (center - reach).as_vec2(), (center + reach).as_vec2()))
        };
        let mut boxes: Vec<_> =
            instances.par_iter().enumerate().with_min_len(1024).filter_map(extent).collect();

        let area = |n: usize| (boxes[n].2 - boxes[n].1).element_product();
        let broadest = (0..boxes.len()).max_by(|&a, &b| area(a).total_cmp(&area(b)))?;
        let ground = Ground::new(assets, boxes[broadest].0, view, direction);
        if ground.is_some() {
            boxes.remove(broadest);
        }
        let camera_at = |level: i32| {
            let pages = (rotation * view.origin).truncate() * libm::scalbn(1.0, -level) / PITCH as f64;
            (pages - pages.floor(), ((pages - pages.floor()) * PITCH as f64).as_vec2())
        };
        let nothing = (Vec2::INFINITY, Vec2::NEG_INFINITY);
        let from_eye = (rotation * view.rotation.transpose()).as_mat3();
        Some(Atlas {
            assets,
            view,
            rotation,
            from_eye: [0, 1, 2].map(|row| from_eye.row(row)),
            cameras: (-MOST_LEVEL..=MOST_LEVEL).map(camera_at).collect(),
            spare,
            casters: boxes.chunks(LANES).map(Casters::new).collect(),
            extent: boxes.iter().fold(nothing, |(min, max), caster| (min.min(caster.1), max.max(caster.2))),
            ground,
            pages: Mutex::default(),
        })
    }

    /// Where the camera is within its own page of a level: as a share of the page, and in texels.
    #[inline(always)]
    pub(super) fn camera_at(&self, level: i32) -> (DVec2, Vec2) {
        self.cameras[(level + MOST_LEVEL) as usize]
    }

    /// `None` if nothing is on it. Whichever thread asks first draws it.
    #[inline(always)]
    pub(super) fn page<'s, S: Simd>(
        &self,
        simd: S,
        key: PageKey,
        scratch: &'s mut PageScratch,
    ) -> Option<&'s Page> {
        let index = ((key.column & 3)
            | (key.row & 3) << 2
            | ((key.level ^ i32::from(key.with_ground)) & 1) << 4) as usize;
        if scratch.recent[index].as_ref().is_none_or(|(recent, _)| *recent != key) {
            scratch.recent[index] = Some((key, self.find(simd, key, scratch)));
        }
        scratch.recent[index].as_ref()?.1.get()?.as_deref()
    }

    #[inline(never)]
    fn find<S: Simd>(&self, simd: S, key: PageKey, scratch: &mut PageScratch) -> Slot {
        let slot = lock(&self.pages).entry(key).or_default().clone();
        slot.get_or_init(|| self.draw(simd, key, scratch));
        slot
    }

    fn draw<S: Simd>(&self, simd: S, key: PageKey, scratch: &mut PageScratch) -> Option<Box<Page>> {
        let (texel, size) = (libm::scalbn(1.0, key.level), IVec2::splat(TILE as i32));
        let pages = IVec2::new(key.column, key.row).as_dvec2() + 0.5 - self.camera_at(key.level).0;
        let center = pages * (PITCH as f64 * texel);
        let origin = self.view.origin + self.rotation.transpose() * center.extend(0.0);
        let view = View::parallel(origin, self.rotation, texel, size);
        let reach = (TILE / 2 + 1) as f64 * texel;
        let (min, max) =
            (((center - reach) / self.view.unit).as_vec2(), ((center + reach) / self.view.unit).as_vec2());

        kernel!(simd, {
            let mut found: Vec<u32> =
                self.ground.iter().filter(|_| key.with_ground).map(|it| it.instance).collect();
            for casters in &self.casters {
                let across =
                    casters.min[0].load(simd).simd_le(max.x) & casters.max[0].load(simd).simd_ge(min.x);
                let down =
                    casters.min[1].load(simd).simd_le(max.y) & casters.max[1].load(simd).simd_ge(min.y);
                for lane in Ones(bits(across & down)) {
                    found.push(casters.instances[lane]);
                }
            }
            if !scratch.drawing.draw(simd, self.assets, &found, &view) {
                return None;
            }
            let spare = lock(&self.spare.0).pop();
            let mut page = spare.unwrap_or_default();
            scratch.drawing.finish(simd, &mut page);
            Some(page)
        })
    }
}

impl Casters {
    fn new(boxes: &[(u32, Vec2, Vec2)]) -> Casters {
        let (min, max) = ([LaneRow([f32::INFINITY; LANES]); 2], [LaneRow([f32::NEG_INFINITY; LANES]); 2]);
        let mut casters = Casters { instances: [0; LANES], min, max };
        for (lane, &(instance, min, max)) in boxes.iter().enumerate() {
            casters.instances[lane] = instance;
            [casters.min[0].0[lane], casters.min[1].0[lane]] = min.into();
            [casters.max[0].0[lane], casters.max[1].0[lane]] = max.into();
        }
        casters
    }
}

impl Ground {
    fn new(assets: &Assets, index: u32, view: &View, light: DVec3) -> Option<Ground> {
        let instance = &assets.scene.world.instances[index as usize];
        let bounds = assets.scene.mesh(instance).bounds;
        let edges = instance.transform.matrix3 * DMat3::from_diagonal(bounds.max - bounds.min);
        let faces = [(1, 2), (2, 0), (0, 1)].map(|(a, b)| edges.col(a).cross(edges.col(b)));
        let broadest = faces.into_iter().max_by(|a, b| a.dot(light).abs().total_cmp(&b.dot(light).abs()))?;
        let normal = (broadest * -broadest.dot(light).signum()).try_normalize()?;
        let center = instance.transform.transform_point3(bounds.min.midpoint(bounds.max)) - view.origin;
        let height = normal.dot(center) + (edges.transpose() * normal).abs().element_sum() / 2.0;
        let plane = (view.rotation * normal).extend(-height / view.unit).as_vec4();
        Some(Ground { instance: index, plane })
    }
}

impl Drop for Atlas<'_> {
    fn drop(&mut self) {
        // They are only memory now, so the order in which the map gives them up does not matter.
        let mut pages = lock(&self.pages);
        *lock(&self.spare.0) =
            pages.drain().filter_map(|(_, slot)| Arc::into_inner(slot)?.into_inner()?).collect();
    }
}
