//! The shadow of a light that has a size: percentage-closer soft shadows (Fernando 2005).
//!
//! A search finds how far away the things in the way are, which gives the width of the penumbra. The map is then
//! filtered that widely, at a coarser level, so the cost does not grow with the width.

use super::lookup::{Lookup, Reader};
use crate::render::lanes::*;

/// How many times coarser than the fragment's own each search is, and how much what it finds counts.
const SEARCHES: [(f32, f32); 3] = [(1.0, 1.0), (3.2, 0.3), (10.0, 0.1)];
/// In grains, to each side of a shadow's edge.
pub(super) const WIDEST: f32 = 36.0;
/// The steepest that a surface may rise from its plane without shadowing itself.
const HOLLOW: f32 = 0.6;
/// Where the filter is put within the penumbra: on a circle, and the same turned and half as large.
const PLACES: [[f32; 2]; 8] = [
    [0.92, 0.38],
    [-0.38, 0.92],
    [-0.92, -0.38],
    [0.38, -0.92],
    [0.21, 0.51],
    [-0.51, 0.21],
    [-0.21, -0.51],
    [0.51, -0.21],
];

/// The share of the light that arrives. `tangent` is of the angle from the light's centre to its rim.
#[inline(never)]
pub(super) fn arriving<S: Simd>(
    simd: S,
    lookup: &mut Lookup,
    reader: &mut Reader,
    tangent: Floats<S>,
) -> Floats<S> {
    kernel!(simd, {
        let (grain, zero, one) = (lookup.grain.load(simd), floats(simd, 0.0), floats(simd, 1.0));
        let (mut weights, mut distances, mut unseen) = (zero, zero, one);
        for (coarseness, counts) in SEARCHES {
            let located = lookup.locate(simd, reader.map, grain * coarseness);
            lookup.place(located);
            // What is too near to blur this far is left to a finer search.
            let least = if coarseness > 1.0 { located.grain_deep / tangent } else { zero };
            let (mut found, least) = ([LaneRow::default(); 2], LaneRow(least.to_array()));
            let mut waiting = lookup.lanes & bits(unseen.simd_gt(1e-3));
            while waiting != 0 {
                if let Some((page, lanes)) = lookup.next_page(simd, &mut waiting, reader) {
                    lookup.taps.search(
                        simd,
                        page,
                        Mask::from_bitmask(simd, lanes.into()),
                        &least,
                        &mut found,
                    );
                }
            }
            let [hidden, gaps] = load(simd, &found);
            weights += hidden * unseen * counts;
            distances += gaps / located.grain_deep * unseen * (counts * coarseness);
            unseen *= (one - hidden).at_least(0.0);
        }
        let shadowed = weights.simd_gt(0.0);
        if shadowed.all_false() {
            return one;
        }

        let radius = (distances / weights * tangent).at_least(0.0).at_most(WIDEST);
        let coarseness = (radius * (1.0 / 9.0)).at_least(1.0);
        let mut located = lookup.locate(simd, reader.map, grain * coarseness);
        // In the level's own grains, of which the filter reaches four.
        let circle = (radius / coarseness - 4.0).at_least(0.0) * 1.35;
        // So wide a filter leaves its plane where a surface is hollow, and would take that for a caster.
        located.depth += (circle + (coarseness - 1.0).at_most(1.0) * 4.0) * located.grain_deep * HOLLOW;
        located.grain_deep = circle.simd_gt(0.0).select(zero, located.grain_deep);
        let places = if (shadowed & circle.simd_gt(0.0)).any_true() { &PLACES[..] } else { &PLACES[..1] };
        let (mut sum, mut first) = (zero, None);
        for place in places {
            let (mut moved, step) = (located, circle * located.grain_across);
            for (axis, &share) in place.iter().enumerate() {
                moved.at[axis] += step * share;
                moved.depth += step * share * located.slope[axis];
            }
            lookup.place(moved);
            let lanes = if first.is_none() { shadowed } else { shadowed & circle.simd_gt(0.0) };
            let light = lookup.read(simd, reader, bits(lanes));
            sum += light;
            first.get_or_insert(light);
        }
        (shadowed & circle.simd_gt(0.0)).select(sum * (1.0 / PLACES.len() as f32), first.unwrap_or(one))
    })
}
