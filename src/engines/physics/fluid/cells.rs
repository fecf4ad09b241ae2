//! The points in order of the cell that they are in. Only cells with points cost anything.

use std::ops::Range;

use glam::Vec3;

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

#[derive(Default)]
pub(super) struct Cells {
    /// Each point's cell and then its index, sorted.
    entries: Vec<u64>,
    across: usize,
}

impl Cells {
    pub const MOST: usize = 1 << INDEX_BITS;

    /// The cells are in layers across the axis `across`.
    pub fn sort(&mut self, positions: impl Iterator<Item = Vec3>, across: usize) {
        self.across = across;
        self.entries.clear();
        for (index, position) in positions.enumerate() {
            self.entries.push(self.key(position) << INDEX_BITS | index as u64);
        }
        self.entries.sort_unstable();
    }

    /// The cell that a position is in.
    #[inline(always)]
    pub fn key(&self, position: Vec3) -> u64 {
        let number = |axis: usize| {
            let part = position[(self.across + axis) % 3];
            let cell = (part.clamp(-1e9, 1e9) as f64 / REACH as f64 + (PERIOD << 20) as f64) as i64;
            ((cell + PERIOD / 2) % PERIOD + 1) as u64
        };
        number(0) * LAYER + number(1) * ROW + number(2)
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

    /// Calls `visit` for each cell of a slab with its points, and with those of the 27 cells around it.
    pub fn for_each(&self, slab: Range<usize>, mut visit: impl FnMut(Range<usize>, &[Range<usize>; 9])) {
        let mut rows = std::array::from_fn(|row| {
            let start = self.first_from(middle(self.cell(slab.start), row) - 1);
            start..start
        });
        let advance = |place: &mut usize, to: u64| {
            while *place < self.entries.len() && self.cell(*place) < to {
                *place += 1;
            }
        };
        let mut start = slab.start;
        while start < slab.end {
            let (cell, mut end) = (self.cell(start), start);
            advance(&mut end, cell + 1);
            for (row, Range { start, end }) in rows.iter_mut().enumerate() {
                advance(start, middle(cell, row) - 1);
                advance(end, middle(cell, row) + 2);
            }
            visit(start..end, &rows);
            start = end;
        }
    }
}

/// Of one of the nine rows of three cells around a cell.
#[inline(always)]
fn middle(cell: u64, row: usize) -> u64 {
    cell + (row / 3) as u64 * LAYER + (row % 3) as u64 * ROW - LAYER - ROW
}
