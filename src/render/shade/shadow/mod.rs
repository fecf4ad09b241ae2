//! How much of a light reaches each fragment.

mod atlas;
mod blockers;
mod casters;
mod drawing;
mod filter;
mod lamp;
mod lookup;
mod page;
mod soft;
mod sun;
mod taps;

pub(crate) use atlas::{Atlas, PageScratch, SparePages};

use self::lookup::{Lookup, Reader};
use super::BATCH;
use super::surface::Surface;
use crate::render::lanes::*;

/// In grains: how far the filter and the lift off a surface reach together.
const MARGIN: f32 = 14.0;

/// What one thread needs to look shadows up.
#[derive(Default)]
pub(super) struct ShadowScratch {
    pub pages: PageScratch,
    lookups: Box<[Lookup; BATCH]>,
}

/// Dims what arrives of the light of this number. It `is_soft` if it has a size that shows.
#[inline(never)]
pub(super) fn cast<S: Simd>(
    simd: S,
    atlas: &Atlas,
    (light, is_soft): (usize, bool),
    scratch: &mut ShadowScratch,
    surfaces: &mut [Surface],
) {
    let Some(map) = &atlas.maps[light] else { return };
    let mut reader = Reader { atlas, map, light: light as u16, pages: &mut scratch.pages };
    let margin = if is_soft { MARGIN + soft::REACH } else { MARGIN };
    kernel!(simd, {
        for (lookup, surface) in scratch.lookups.iter_mut().zip(&*surfaces) {
            lookup.select(simd, &reader, surface, margin);
        }
        for lookup in scratch.lookups[..surfaces.len()].iter_mut().filter(|it| it.lanes != 0 && !is_soft) {
            lookup.place(lookup.locate(simd, map, lookup.grain.load(simd)));
        }
        for (lookup, surface) in scratch.lookups.iter_mut().zip(surfaces).filter(|(it, _)| it.lanes != 0) {
            let share = match is_soft {
                true => soft::arriving(simd, lookup, &mut reader, surface.spread.load(simd) * 2.0),
                false => lookup.read(simd, &mut reader, floats(simd, 1.0)),
            };
            let arriving = surface.arriving.load(simd);
            surface.arriving.store(arriving * share);
        }
    });
}
