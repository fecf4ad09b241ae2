//! The shadow of a light that has a size.
//!
//! What is in the way is sorted into *bands* by the width of its penumbra, which doubles from one to the next. Each band
//! is filtered at its own width, on a level that suits it, so a sharp shadow stays sharp across a soft one. A map holds
//! only what is nearest the light, so the part of a window that wider bands hide is judged by the next wider window.

use super::blockers::Blocked;
use super::filter::Filter;
use super::lookup::{Located, Lookup, Reader};
use crate::render::lanes::*;

/// A band after the first, which the plain filter serves.
struct Band {
    /// In grains, to each side of a shadow's edge.
    penumbra: f32,
    /// How many grains make one of its level's.
    coarseness: f32,
    /// Where its windows are put, in its level's grains.
    places: &'static [[f32; 2]],
}

/// Four windows blur as a disc of 5.5 grains does, and one as a disc of 3.3.
const AROUND: &[[f32; 2]] = &[[3.0, 1.0], [-1.0, 3.0], [-3.0, -1.0], [1.0, -3.0]];
const BANDS: [Band; 3] = [
    Band { penumbra: 8.0, coarseness: 8.0 / 3.3, places: &[[0.0, 0.0]] },
    Band { penumbra: 16.0, coarseness: 16.0 / 5.5, places: AROUND },
    Band { penumbra: 32.0, coarseness: 32.0 / 5.5, places: AROUND },
];
/// In grains: how far the widest band's windows reach.
pub(super) const REACH: f32 = 42.0;
/// In a level's grains: a hollow surface may rise this far over its own plane within a window.
const HOLLOW: f32 = 2.0;

/// The share of the light that arrives. `tangent` is of the angle from the light's centre to its rim.
#[inline(never)]
pub(super) fn arriving<S: Simd>(
    simd: S,
    lookup: &mut Lookup,
    (reader, filter): (&mut Reader, &mut Filter),
    tangent: Floats<S>,
) -> Floats<S> {
    kernel!(simd, {
        let (grain, one) = (lookup.grain.load(simd), floats(simd, 1.0));
        // A thing begins to count in a band at the height that gives half its penumbra: this many times that penumbra.
        let per_penumbra = (tangent.recip() * 0.5).at_most(1e6);

        let fine = lookup.locate(simd, reader.map, grain);
        lookup.place(fine);
        let start = fine.grain_deep * per_penumbra * BANDS[0].penumbra;
        // The share of the last window that wider bands hide, and the share that lets light through.
        let mut unknown = lookup.blocked(simd, reader, lookup.lanes, [start; 2]).from_band;
        lookup.known.store(one - unknown);
        filter.read(simd, std::slice::from_mut(lookup), reader);
        let mut light = lookup.light.load(simd) * (one - unknown);

        for band in &BANDS {
            let is_sure = unknown.simd_le(0.0);
            let lanes = lookup.lanes & !bits(is_sure & light.simd_le(0.0));
            if lanes == 0 {
                break;
            }
            let located = lookup.locate(simd, reader.map, grain * band.coarseness);
            let start = located.grain_deep * per_penumbra * (band.penumbra / band.coarseness);
            let least = is_sure.select(start, (located.grain_deep * HOLLOW).at_most(start));
            let blocked = blocked_at(simd, lookup, reader, (located, band.places), lanes, [least, start]);
            light = light * (one - blocked.from_band) + unknown * (one - blocked.by_any);
            unknown = blocked.from_next;
        }
        light.saturate()
    })
}

/// The mean of the windows at some `places`.
#[inline(always)]
fn blocked_at<S: Simd>(
    simd: S,
    lookup: &mut Lookup,
    reader: &mut Reader,
    (located, places): (Located<S>, &[[f32; 2]]),
    lanes: u32,
    heights: [Floats<S>; 2],
) -> Blocked<Floats<S>> {
    let (zero, share) = (floats(simd, 0.0), 1.0 / places.len() as f32);
    let mut mean = Blocked { by_any: zero, from_band: zero, from_next: zero };
    for &place in places {
        let mut moved = located;
        for (axis, grains) in place.into_iter().enumerate() {
            moved.at[axis] += located.grain_across * grains;
            moved.depth += located.grain_across * grains * located.slope[axis];
        }
        lookup.place(moved);
        let blocked = lookup.blocked(simd, reader, lanes, heights);
        mean.by_any += blocked.by_any * share;
        mean.from_band += blocked.from_band * share;
        mean.from_next += blocked.from_next * share;
    }
    mean
}
