//! Loops over `near`, in columns. No list is made: each lane keeps the rows that it found in the spatial index, and
//! its neighbours' fields are read by row, from copies in which those who are near in space are near in memory.

use glam::DVec3;

use super::arithmetic::{Column, Lanes};
use super::{BLOCK, Blocks, LANES, Mask, lanes};
use crate::base::limits::memory;
use crate::exec::state::{Found, Query, State};
use crate::ir::ActorId;

/// Lanes that between them would look at more are left to the bytecode, which holds the finds of one at a time.
const MOST_LOOKED_AT: usize = 1 << 24;

/// What one call of `near` found, for each lane.
#[derive(Default)]
pub(super) struct Search {
    queries: Vec<Query>,
    found: Found,
    /// By lane, where its rows start.
    starts: Vec<u32>,
    /// A radius that gives the index which the rows are of. If the lanes needed different ones, it is `None`, and
    /// the rows are the population's own.
    radius: Option<f64>,
}

/// The row of each lane's neighbour on this turn of a loop.
pub(super) type Turn = [u32; LANES];

impl Search {
    /// `args` are the radius, the index of `self` and its position, and `is_own` says whether `self` is one of
    /// `actor`. Returns how many were looked at, or `None` if it gives up.
    pub fn run(
        &mut self,
        state: &State,
        (actor, is_own): (ActorId, bool),
        [radii, own, x, y, z]: [&Lanes; 5],
        counts: &mut Lanes,
        mask: Mask,
    ) -> Option<usize> {
        let first = radii[mask.trailing_zeros() as usize];
        let is_one_radius = first > 0.0 && lanes(mask).all(|lane| radii[lane] == first);
        self.radius = is_one_radius.then_some(first);
        self.found.clear();
        self.starts.resize(LANES, 0);
        let query = |lane: usize| {
            Query::new(DVec3::new(x[lane], y[lane], z[lane]), is_own.then_some(own[lane] as u32 as usize))
        };
        let mut looked_at = 0;
        if is_one_radius {
            self.queries.clear();
            self.queries.extend(lanes(mask).map(query));
            looked_at = state.index(actor, first).grid.within_each(
                &self.queries,
                first,
                MOST_LOOKED_AT,
                &mut self.found,
            )?;
        }
        let mut start = 0;
        for (number, lane) in lanes(mask).enumerate() {
            let radius = Some(radii[lane]).filter(|radius| !radius.is_nan())?;
            if !is_one_radius && radius > 0.0 {
                let grid = &state.index(actor, radius).grid;
                looked_at += grid.within(query(lane), radius, &mut self.found);
                // Each radius may have needed an index of its own.
                (looked_at <= MOST_LOOKED_AT && !memory::is_exhausted()).then_some(())?;
                self.found.rows_mut()[start..].iter_mut().for_each(|row| *row = grid.indices[*row as usize]);
            }
            let end = if is_one_radius { self.found.ends()[number] } else { self.found.rows().len() };
            (self.starts[lane], counts[lane]) = (u32::try_from(start).ok()?, f64::from((end - start) as u32));
            start = end;
        }
        Some(looked_at)
    }

    /// Lanes whose loops have ended are given some other lane's neighbour, which spares [`gather`] a test.
    pub fn turn(&self, number: usize, mask: Mask) -> Turn {
        let (rows, starts, mut turn) = (&self.found.rows()[number..], &self.starts[..LANES], [0; LANES]);
        let Some(last) = rows.len().checked_sub(1) else { return turn };
        for block in Blocks::of(mask) {
            for lane in block * BLOCK..(block + 1) * BLOCK {
                turn[lane] = rows[last.min(starts[lane] as usize)];
            }
        }
        turn
    }

    /// The neighbours as values, which are their indices in the population.
    pub fn identify(&self, state: &State, actor: ActorId, turn: &Turn, to: &mut Lanes, mask: Mask) {
        let indices = self.radius.map(|radius| &state.index(actor, radius).grid.indices);
        for lane in lanes(mask) {
            to[lane] = f64::from(indices.map_or(turn[lane], |indices| indices[turn[lane] as usize]));
        }
    }

    /// One slot of all the individuals, by row.
    pub fn field<'a>(&self, state: &'a State, actor: ActorId, slot: usize) -> &'a [f64] {
        match self.radius {
            Some(radius) => state.index(actor, radius).column(slot),
            None => &state.populations[actor.0].nums[slot],
        }
    }
}

/// Fills each of `to` from the field of that number, which `field` gives, at each lane's row. All the rows of a block
/// with any lane in the mask must exist.
pub(super) fn gather<'a>(
    columns: &mut [Lanes],
    to: &[Column],
    field: impl Fn(usize) -> &'a [f64],
    rows: &Turn,
    mask: Mask,
) {
    // Most fields are vectors, whose parts can share the reading and checking of a row.
    let (vectors, rest) = to.as_chunks::<3>();
    for (vector, first) in vectors.iter().zip((0..).step_by(3)) {
        gather_some(columns, *vector, [first, first + 1, first + 2].map(&field), rows, mask);
    }
    for (column, number) in rest.iter().zip(3 * vectors.len()..) {
        gather_some(columns, [*column], [field(number)], rows, mask);
    }
}

#[inline(never)]
fn gather_some<const N: usize>(
    columns: &mut [Lanes],
    to: [Column; N],
    fields: [&[f64]; N],
    rows: &Turn,
    mask: Mask,
) {
    let mut to = columns.get_disjoint_mut(to).expect("a value's parts have a register each");
    let fields = fields.map(|field| &field[..fields[0].len()]);
    for block in Blocks::of(mask) {
        for lane in block * BLOCK..(block + 1) * BLOCK {
            let row = rows[lane] as usize;
            to.iter_mut().zip(fields).for_each(|(to, field)| to[lane] = field[row]);
        }
    }
}
