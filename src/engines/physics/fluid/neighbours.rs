//! Which of the points around a cell are within reach of one in it. They are tested sixteen at a time.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, mask32x16, u32x16};
use glam::Vec3;

use super::kernel::REACH;

/// Three times as many as at rest. They bound the work where a script piles points on one spot.
pub(super) const MOST_NEIGHBOURS: usize = 96;
pub(super) const MOST_CANDIDATES: usize = 1024;
/// Fills the spare lanes. It is out of everyone's reach, and its square is finite.
const FAR: f32 = 1e15;
const LANES: [u32; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// A list for each axis, long enough that sixteen can be read from any point on.
#[derive(Default)]
pub(super) struct Positions([Vec<f32>; 3]);

/// Some points' places in a window, with a vector for each. Spare lanes follow them.
#[repr(align(64))]
pub(super) struct Selection<const ROOM: usize> {
    vectors: [[f32; ROOM]; 3],
    pub places: [u32; ROOM],
    pub count: usize,
}

/// The points that may be near some in a cell, with their positions.
pub(super) type Candidates = Selection<{ MOST_CANDIDATES + 32 }>;
/// The neighbours of one, with the offsets to them.
pub(super) type Near = Selection<{ MOST_NEIGHBOURS + 32 }>;

impl Positions {
    pub fn set(&mut self, positions: impl Iterator<Item = Vec3> + Clone) {
        for (axis, list) in self.0.iter_mut().enumerate() {
            list.clear();
            list.extend(positions.clone().map(|position| position[axis]));
            list.extend([FAR; 16]);
        }
    }

    #[inline(always)]
    pub fn at(&self, place: usize) -> Vec3 {
        Vec3::new(self.0[0][place], self.0[1][place], self.0[2][place])
    }
}

#[inline(always)]
pub(super) fn squares<S: Simd>([x, y, z]: [f32x16<S>; 3]) -> f32x16<S> {
    x * x + y * y + z * z
}

impl<const ROOM: usize> Selection<ROOM> {
    pub fn new() -> Self {
        Selection { vectors: [[0.0; ROOM]; 3], places: [0; ROOM], count: 0 }
    }

    /// Sixteen of the vectors, from one on.
    #[inline(always)]
    pub fn vectors<S: Simd>(&self, simd: S, first: usize) -> [f32x16<S>; 3] {
        let [x, y, z] = &self.vectors;
        [load(simd, x, first), load(simd, y, first), load(simd, z, first)]
    }

    /// Writes the chosen lanes from `at` on, and returns where they end.
    #[inline(always)]
    fn write<S: Simd>(
        &mut self,
        at: usize,
        chosen: mask32x16<S>,
        vectors: [f32x16<S>; 3],
        places: u32x16<S>,
    ) -> usize {
        let bits = chosen.to_bitmask();
        // Where vectors are narrower, it is quicker to join the halves in memory.
        let (halves, middle) =
            (chosen.token().split_mask32x16(chosen), at + (bits as u8).count_ones() as usize);
        macro_rules! pack {
            ($lanes:expr, $list:expr) => {
                if S::f32s::LEN >= 16 {
                    $lanes.compress(chosen).store_slice(&mut $list[at..at + 16]);
                } else {
                    $lanes.split().0.compress(halves.0).store_slice(&mut $list[at..at + 8]);
                    $lanes.split().1.compress(halves.1).store_slice(&mut $list[middle..middle + 8]);
                }
            };
        }
        pack!(vectors[0], self.vectors[0]);
        pack!(vectors[1], self.vectors[1]);
        pack!(vectors[2], self.vectors[2]);
        pack!(places, self.places);
        at + bits.count_ones() as usize
    }

    /// Keeps so many, and gives the spare lanes this place.
    #[inline(always)]
    fn end(&mut self, count: usize, place: u32) {
        self.count = count;
        self.vectors[0][count..count + 16].fill(FAR);
        self.places[count..count + 16].fill(place);
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, list: &[f32], first: usize) -> f32x16<S> {
    f32x16::from_slice(simd, &list[first..first + 16])
}

impl Candidates {
    /// Takes those of the `runs` that are within reach of the box round the points of the `cell`.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &mut self,
        simd: S,
        (cell, runs): (Range<usize>, &[Range<usize>; 9]),
        positions: &Positions,
        window_start: usize,
    ) {
        let (mut low, mut high) = (Vec3::INFINITY, Vec3::NEG_INFINITY);
        for place in cell {
            (low, high) = (positions.at(place).min(low), positions.at(place).max(high));
        }
        let ([xs, ys, zs], lanes, mut count) = (&positions.0, u32x16::load_array(simd, LANES), 0);
        for run in runs {
            let (mut first, end) = (run.start, run.end.min(run.start + MOST_CANDIDATES / 9));
            while first < end {
                let vectors = [load(simd, xs, first), load(simd, ys, first), load(simd, zs, first)];
                let mut gaps = vectors;
                for (axis, gap) in gaps.iter_mut().enumerate() {
                    *gap -= gap.max(low[axis]).min(high[axis]);
                }
                let chosen = squares(gaps).simd_lt(REACH * REACH) & lanes.simd_lt((end - first) as u32);
                count = self.write(count, chosen, vectors, lanes + (first - window_start) as u32);
                first += 16;
            }
        }
        self.end(count, 0);
    }

    /// Finds the neighbours of the point at the place `own`, which is not one of them. Spare lanes get that place.
    #[inline(always)]
    pub fn within_reach<S: Simd>(&self, simd: S, own: u32, position: Vec3, near: &mut Near) {
        let (mut first, mut count) = (0, 0);
        while first < self.count.min(MOST_CANDIDATES) && count < MOST_NEIGHBOURS {
            let ([x, y, z], places) =
                (self.vectors(simd, first), u32x16::from_slice(simd, &self.places[first..first + 16]));
            let offsets = [x - position.x, y - position.y, z - position.z];
            count = near.write(
                count,
                squares(offsets).simd_lt(REACH * REACH) & places.simd_ne(own),
                offsets,
                places,
            );
            first += 16;
        }
        near.end(count.min(MOST_NEIGHBOURS), own);
    }
}

impl Near {
    /// `keeps` is given the offset to each.
    pub fn retain(&mut self, keeps: impl Fn(Vec3) -> bool) {
        let (own, mut kept) = (self.places[self.count], 0);
        for index in 0..self.count {
            let offset = self.vectors.each_ref().map(|list| list[index]);
            self.vectors.iter_mut().zip(offset).for_each(|(list, part)| list[kept] = part);
            self.places[kept] = self.places[index];
            kept += usize::from(keeps(offset.into()));
        }
        self.end(kept, own);
    }
}
