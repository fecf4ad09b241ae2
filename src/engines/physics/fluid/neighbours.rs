//! Which of the points around a cell are within reach of one in it.

use std::ops::Range;

use wide::f32x4;

use super::kernel::REACH;

/// Three times as many as at rest. They bound the work where a script piles points on one spot.
pub(super) const MOST_NEIGHBOURS: usize = 96;
pub(super) const MOST_CANDIDATES: usize = 1024;
/// Fills the spare lanes. It is out of everyone's reach, and its square is finite.
const FAR: f32 = 1e15;

/// Has room for a last word of hits, and for padding.
pub(super) type Near = [u32; MOST_NEIGHBOURS + 64 + 4];

/// The points in and around a cell, laid out to be tested four at a time.
#[derive(Default)]
pub(super) struct Candidates {
    places: Vec<u32>,
    positions: Vec<[f32x4; 3]>,
}

impl Candidates {
    pub const NONE_NEAR: Near = [0; _];

    /// Places are counted from `window_start`.
    pub fn gather(&mut self, runs: &[Range<usize>; 9], positions: &[f32x4], window_start: usize) {
        self.places.clear();
        for run in runs {
            let end = run.end.min(run.start + MOST_CANDIDATES / 9);
            self.places.extend((run.start - window_start) as u32..(end - window_start) as u32);
        }
        self.positions.clear();
        let window = &positions[window_start..];
        let (fours, rest) = self.places.as_chunks::<4>();
        let mut add = |four: [f32x4; 4]| {
            let [x, y, z, _] = f32x4::transpose(four);
            self.positions.push([x, y, z]);
        };
        for &[a, b, c, d] in fours {
            add([window[a as usize], window[b as usize], window[c as usize], window[d as usize]]);
        }
        let mut last = [f32x4::splat(FAR); 4];
        last.iter_mut().zip(rest).for_each(|(lane, &place)| *lane = window[place as usize]);
        add(last);
    }

    /// Writes the places of the neighbours, the point itself among them, and returns how many there are.
    pub fn within_reach(&self, position: f32x4, near: &mut Near) -> usize {
        let [x, y, z, _] = position.to_array();
        let (x, y, z, mut count) = (f32x4::splat(x), f32x4::splat(y), f32x4::splat(z), 0);
        for (chunk, places) in self.positions.chunks(16).zip(self.places.chunks(64)) {
            let mut hits = 0u64;
            for [xs, ys, zs] in chunk.iter().rev() {
                let (dx, dy, dz) = (*xs - x, *ys - y, *zs - z);
                let is_near = (dx * dx + dy * dy + dz * dz).simd_lt(f32x4::splat(REACH * REACH));
                hits = hits << 4 | u64::from(is_near.to_bitmask());
            }
            while hits != 0 {
                near[count] = places[hits.trailing_zeros() as usize];
                (hits, count) = (hits & (hits - 1), count + 1);
            }
            if count >= MOST_NEIGHBOURS {
                return MOST_NEIGHBOURS;
            }
        }
        count
    }
}
