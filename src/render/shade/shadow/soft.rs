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
/// What would blur by fewer grains than this is *near*. Its shadow is kept apart, so that it stays sharp within the
/// penumbra of something far, and so that a hollow surface does not shadow itself.
const NEAR: f32 = 3.0;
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
        // In grains, towards the light.
        let near = (tangent.recip() * NEAR).at_most(1e6);
        for (coarseness, counts) in SEARCHES {
            let located = lookup.locate(simd, reader.map, grain * coarseness);
            lookup.place(located);
            // What is too near to blur this far is left to a finer search.
            let least = located.grain_deep * near * (1.0 / coarseness).max(1.0 / NEAR);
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
        let mut fine = lookup.locate(simd, reader.map, grain);
        lookup.place(fine);
        let (sharp, shadowed) = (lookup.read(simd, reader, lookup.lanes), weights.simd_gt(0.0));
        if shadowed.all_false() {
            return sharp;
        }
        (fine.depth, fine.grain_deep) = (fine.depth + near * fine.grain_deep, zero);
        lookup.place(fine);
        let sharp_of_far = lookup.read(simd, reader, bits(shadowed));

        let radius = (distances / weights * tangent).at_least(0.0).at_most(WIDEST);
        let coarseness = (radius * (1.0 / 9.0)).at_least(1.0);
        let mut located = lookup.locate(simd, reader.map, grain * coarseness);
        // In the level's own grains, of which the filter reaches four.
        let circle = (radius / coarseness - 4.0).at_least(0.0) * 1.35;
        // Under something far, the near part of the same wall must not count as a gap in it.
        let near = near * (sharp_of_far * 4.0).saturate();
        (located.depth, located.grain_deep) = (located.depth + near / coarseness * located.grain_deep, zero);
        let (wide, mut sum) = (shadowed & circle.simd_gt(0.0), zero);
        for place in PLACES.iter().filter(|_| wide.any_true()) {
            let (mut moved, step) = (located, circle * located.grain_across);
            for (axis, &share) in place.iter().enumerate() {
                moved.at[axis] += step * share;
                moved.depth += step * share * located.slope[axis];
            }
            lookup.place(moved);
            sum += lookup.read(simd, reader, bits(wide));
        }
        wide.select((sum * (1.0 / PLACES.len() as f32) - (sharp_of_far - sharp)).saturate(), sharp)
    })
}
