//! The points in order of the cell that they are in. Only cells with points cost anything.

use std::ops::Range;

use glam::{UVec3, Vec3};
use rayon::prelude::*;

use super::POINTS_TO_A_TASK;
use super::kernel::REACH;
use super::neighbours::MOST_CANDIDATES;

const INDEX_BITS: u32 = 22;
const AXIS_BITS: u32 = 14;
/// Along an axis, cells repeat after this many, which leaves a spare number at each end for their neighbours.
const PERIOD: i64 = (1 << AXIS_BITS) - 2;
const ROW: u64 = 1 << AXIS_BITS;
const LAYER: u64 = ROW << AXIS_BITS;
/// A slab has at least this many points, to be worth a thread's while.
const SLAB_POINTS: usize = 600;
/// Points are counted into their cells if the box round them has at most this many cells for each.
const COMPACT: usize = 8;

#[derive(Default)]
pub(super) struct Cells {
    /// Each point's cell and then its index, sorted.
    entries: Vec<u64>,
    across: usize,
    /// What sorting needs.
    numbers: Vec<UVec3>,
    starts: Vec<u32>,
}

impl Cells {
    pub const MOST: usize = 1 << INDEX_BITS;

    /// The cells are in layers across the axis `across`.
    pub fn sort(&mut self, positions: impl IndexedParallelIterator<Item = Vec3>, across: usize) {
        let Cells { entries, numbers, starts, .. } = self;
        positions
            .with_min_len(POINTS_TO_A_TASK)
            .map(|position| number(position, across))
            .collect_into_vec(numbers);
        self.across = across;
        let entry = |(index, number): (usize, &UVec3)| key(*number) << INDEX_BITS | index as u64;
        let around = |(low, high): (UVec3, UVec3), number: &UVec3| (low.min(*number), high.max(*number));
        let (low, high) = numbers.iter().fold((UVec3::MAX, UVec3::ZERO), around);
        let size = high.saturating_sub(low) + 1;
        entries.clear();
        if size.as_u64vec3().element_product() > (COMPACT * numbers.len()) as u64 {
            entries.extend(numbers.iter().enumerate().map(entry));
            return entries.sort_unstable();
        }
        let rank = |number: &UVec3| (*number - low).dot(UVec3::new(size.y * size.z, size.z, 1)) as usize;
        starts.clear();
        starts.resize(size.element_product() as usize, 0);
        numbers.iter().for_each(|number| starts[rank(number)] += 1);
        starts.iter_mut().fold(0, |total, start| total + std::mem::replace(start, total));
        entries.resize(numbers.len(), 0);
        for (index, number) in numbers.iter().enumerate() {
            let start = &mut starts[rank(number)];
            entries[*start as usize] = entry((index, number));
            *start += 1;
        }
    }

    /// The cell that a position is in.
    #[inline(always)]
    pub fn key(&self, position: Vec3) -> u64 {
        key(number(position, self.across))
    }

    /// The places of the points in a cell and the 26 around it.
    pub fn around(&self, cell: u64) -> [Range<usize>; 9] {
        std::array::from_fn(|row| {
            let start = self.first_from(middle(cell, row) - 1);
            let most = (start + MOST_CANDIDATES / 9).min(self.entries.len());
            start..(start..most).find(|place| self.cell(*place) > middle(cell, row) + 1).unwrap_or(most)
        })
    }

    /// Which point is at a place in the order.
    #[inline(always)]
    pub fn index(&self, place: usize) -> usize {
        (self.entries[place] & ((1 << INDEX_BITS) - 1)) as usize
    }

    #[inline(always)]
    fn cell(&self, place: usize) -> u64 {
        self.entries[place] >> INDEX_BITS
    }

    fn first_from(&self, cell: u64) -> usize {
        self.entries.partition_point(|entry| entry >> INDEX_BITS < cell)
    }

    /// Runs of whole layers, each with the wider run that holds all its neighbours. Those of every other slab
    /// do not overlap.
    pub fn slabs(&self) -> Vec<(Range<usize>, Range<usize>)> {
        let (mut slabs, mut start) = (Vec::new(), 0);
        while start < self.entries.len() {
            let first = self.cell(start) / LAYER;
            let last = self.cell((start + SLAB_POINTS).min(self.entries.len() - 1)) / LAYER;
            let after = last.max(first + 1) + 1;
            let end = self.first_from(after * LAYER);
            let window = self.first_from((first - 1) * LAYER)..self.first_from((after + 1) * LAYER);
            slabs.push((start..end, window));
            start = end;
        }
        slabs
    }

    /// Each cell of a slab with its points, and with those of the 27 cells around it.
    #[inline(always)]
    pub fn of_slab(&self, slab: Range<usize>) -> impl Iterator<Item = (Range<usize>, [Range<usize>; 9])> {
        let mut rows: [Range<usize>; 9] = std::array::from_fn(|row| {
            let start = self.first_from(middle(self.cell(slab.start), row) - 1);
            start..start
        });
        let mut next = slab.start;
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let start = Some(next).filter(|start| *start < slab.end)?;
                let cell = self.cell(start);
                next = self.first_after(start, cell + 1);
                for (row, run) in rows.iter_mut().enumerate() {
                    *run = self.first_after(run.start, middle(cell, row) - 1)
                        ..self.first_after(run.end, middle(cell, row) + 2);
                }
                Some((start..next, rows.clone()))
            },
        )
    }

    /// The same as `first_from`, for a cell that starts a little after `place`.
    #[inline(always)]
    fn first_after(&self, mut place: usize, cell: u64) -> usize {
        let is_before = |entry: &u64| *entry >> INDEX_BITS < cell;
        while let Some(some) = self.entries[place..].first_chunk::<16>() {
            let count = some.partition_point(is_before);
            place += count;
            if count < some.len() {
                return place;
            }
        }
        place + self.entries[place..].partition_point(is_before)
    }
}

/// Of a position's cell: its layer, its row and its place in that.
#[inline(always)]
fn number(position: Vec3, across: usize) -> UVec3 {
    let [x, y, z] = position.to_array().map(|part| {
        let cell = (part.clamp(-1e9, 1e9) as f64 / REACH as f64 + (PERIOD << 20) as f64) as i64;
        ((cell + PERIOD / 2) as u64 % PERIOD as u64) as u32 + 1
    });
    match across {
        0 => UVec3::new(x, y, z),
        1 => UVec3::new(y, z, x),
        _ => UVec3::new(z, x, y),
    }
}

#[inline(always)]
fn key(number: UVec3) -> u64 {
    u64::from(number.x) * LAYER + u64::from(number.y) * ROW + u64::from(number.z)
}

/// Of one of the nine rows of three cells around a cell.
#[inline(always)]
fn middle(cell: u64, row: usize) -> u64 {
    cell + (row / 3) as u64 * LAYER + (row % 3) as u64 * ROW - LAYER - ROW
}
