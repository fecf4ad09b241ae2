//! The shadow maps of a frame's lights, of which only the pages that some pixel asks for are ever drawn.
//!
//! A pixel reads the level whose texels are about its own size. So shadows are as sharp on a small subject as on the
//! plain it stands on, and nothing that moves can make the shadow of a still thing shimmer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use glam::{DMat3, IVec2};

use super::casters::{Caster, Casters};
use super::drawing::PageDrawing;
use super::lamp::LampMap;
use super::page::Page;
use super::sun::SunMap;
use crate::base::threads::lock;
use crate::render::camera::View;
use crate::render::grid::TILE;
use crate::render::lanes::*;
use crate::render::prepare::Assets;
use crate::render::shade::Lights;

/// How many pages a thread keeps at hand.
const RECENT: usize = 128;

pub(crate) struct Atlas<'a> {
    assets: &'a Assets<'a>,
    pub(super) view: &'a View,
    /// One for each sun and then each lamp, if it casts shadows.
    pub(super) maps: Vec<Option<ShadowMap>>,
    /// What the lamps choose their casters from.
    boxes: Vec<Caster>,
    pages: Mutex<HashMap<PageKey, Slot>>,
    spare: &'a SparePages,
}

pub(super) enum ShadowMap {
    Sun(SunMap),
    Lamp(LampMap),
}

/// Holds a page once some thread has drawn it, or `None` if nothing is on it.
type Slot = Arc<OnceLock<Option<Arc<Page>>>>;

/// The memory of the last frame's pages.
#[derive(Default)]
pub(crate) struct SparePages(Mutex<Vec<Arc<Page>>>);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct PageKey {
    pub light: u16,
    /// Of a lamp's cube.
    pub face: u8,
    /// A texel is two to this power across: in the world for a sun, and as an angle for a lamp.
    pub level: i32,
    /// Counted from the camera's page, or from the middle of a face.
    pub column: i32,
    pub row: i32,
    pub with_ground: bool,
}

/// What one thread needs to draw pages, and those it has used in this tile.
#[derive(Default)]
pub(crate) struct PageScratch {
    drawing: PageDrawing,
    found: Vec<u32>,
    held: Vec<Arc<Page>>,
    /// Each with its place among those, if anything is on it.
    recent: Vec<Option<(PageKey, Option<usize>)>>,
}

impl PageScratch {
    pub fn forget_pages(&mut self) {
        self.recent.clear();
        self.held.clear();
    }

    /// The page that [`Atlas::page`] gave this number.
    #[inline(always)]
    pub(super) fn held(&self, number: usize) -> &Page {
        &self.held[number]
    }
}

impl<'a> Atlas<'a> {
    pub fn new(assets: &'a Assets, view: &'a View, lights: &Lights, spare: &'a SparePages) -> Atlas<'a> {
        let lamps = &assets.scene.lighting.lamps;
        let suns = lights.world_suns.iter().map(|(sun, casts)| {
            let direction =
                sun.direction.try_normalize().filter(|_| *casts && sun.color.max_element() > 0.0)?;
            Some(ShadowMap::Sun(SunMap::new(assets, view, direction)))
        });
        let lamp_maps = lamps.iter().enumerate().map(|(number, lamp)| {
            lamp.shadows.then(|| ShadowMap::Lamp(LampMap::new(lamp, view, lights.reach_and_peak(number))))
        });
        let boxes = match lamps.iter().any(|lamp| lamp.shadows) {
            true => Caster::all(assets, &View::parallel(view.origin, DMat3::IDENTITY, view.unit, IVec2::ONE)),
            false => Vec::new(),
        };
        Atlas { assets, view, maps: suns.chain(lamp_maps).collect(), boxes, pages: Mutex::default(), spare }
    }

    #[inline(always)]
    pub(super) fn casters<'m>(&self, map: &'m ShadowMap) -> &'m Casters {
        match map {
            ShadowMap::Sun(sun) => &sun.casters,
            ShadowMap::Lamp(lamp) => lamp.casters(self.assets, self.view, &self.boxes),
        }
    }

    /// Its number in `scratch`, or `None` if nothing is on it. Whichever thread asks first draws it.
    #[inline(always)]
    pub(super) fn page<S: Simd>(&self, simd: S, key: PageKey, scratch: &mut PageScratch) -> Option<usize> {
        let chart =
            i32::from(key.light) * 5 + i32::from(key.face) * 3 + key.level + i32::from(key.with_ground) * 4;
        let index = ((key.column & 3) | (key.row & 3) << 2 | chart << 4) as usize % RECENT;
        if scratch.recent.get(index).and_then(Option::as_ref).is_none_or(|(recent, _)| *recent != key) {
            self.find(simd, key, index, scratch);
        }
        scratch.recent[index].as_ref()?.1
    }

    #[inline(never)]
    fn find<S: Simd>(&self, simd: S, key: PageKey, index: usize, scratch: &mut PageScratch) {
        let slot = lock(&self.pages).entry(key).or_default().clone();
        let page = slot.get_or_init(|| self.draw(simd, key, scratch));
        scratch.held.extend(page.clone());
        scratch.recent.resize(RECENT, None);
        scratch.recent[index] = Some((key, page.as_ref().map(|_| scratch.held.len() - 1)));
    }

    fn draw<S: Simd>(&self, simd: S, key: PageKey, scratch: &mut PageScratch) -> Option<Arc<Page>> {
        let map = self.maps[usize::from(key.light)].as_ref()?;
        let (casters, PageScratch { drawing, found, .. }) = (self.casters(map), scratch);
        found.clear();
        let ground = casters.ground.as_ref().filter(|_| key.with_ground).map(|ground| ground.instance);
        kernel!(simd, {
            let (view, frame) = match map {
                ShadowMap::Sun(sun) => {
                    let (view, frame) = sun.page_view(key, self.view);
                    casters.near(simd, frame.center, (TILE / 2 + 1) as f32 / frame.scale, found);
                    (view, Some(frame))
                }
                ShadowMap::Lamp(lamp) => {
                    let (view, sides) = lamp.page_view(key, self.view);
                    casters.within(simd, &sides, found);
                    (view, None)
                }
            };
            if found.is_empty() && ground.is_none() {
                return None;
            }
            drawing.clear(simd, &view);
            let has_hulls = frame
                .is_some_and(|frame| drawing.take_hulls(simd, self.assets, (&casters.each, found), frame));
            let others = ground.into_iter().chain(found.iter().map(|&at| casters.each[at as usize].instance));
            if !drawing.draw(simd, self.assets, others, &view) && !has_hulls {
                return None;
            }
            let spare = lock(&self.spare.0).pop();
            let mut page = spare.unwrap_or_default();
            drawing.finish(simd, Arc::make_mut(&mut page), &view);
            Some(page)
        })
    }
}

impl Drop for Atlas<'_> {
    fn drop(&mut self) {
        // They are only memory now, so the order in which the map gives them up does not matter.
        let mut pages = lock(&self.pages);
        lock(&self.spare.0)
            .extend(pages.drain().filter_map(|(_, slot)| Arc::into_inner(slot)?.into_inner()?));
    }
}
