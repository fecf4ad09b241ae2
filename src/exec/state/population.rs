//! The individuals of one actor, a column for each of their numbers.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use glam::DVec3;

use crate::base::threads;
use crate::ir::actor::{Schema, slot};
use crate::ir::value::map::Keys;
use crate::ir::{List, Part, Ref, SharedList, Value, View};

/// For fewer, starting a thread takes longer than it saves.
const FEWEST_TO_COPY_TOGETHER: usize = 10_000;

/// Individuals are in order of birth, so their ids rise.
#[derive(Default)]
pub(crate) struct Population {
    pub len: usize,
    /// By slot; empty for a slot that is not stored.
    pub nums: Vec<Vec<f64>>,
    pub refs: Vec<Vec<Ref>>,
    pub births: usize,
    /// The part of a birth that `rate` has earned and not yet had.
    pub owed: f64,
    /// Those that `rate` made in the step that led here.
    pub newest: Option<Arc<Cohort>>,
    everyone: OnceLock<Ref>,
}

/// Individuals that were born within one step, as they are at its end, with those that have died already.
pub(crate) struct Cohort {
    pub members: Population,
    /// The share of the step that came after each one's birth.
    pub shares: Vec<f64>,
}

impl Clone for Population {
    fn clone(&self) -> Population {
        let (nums, refs, newest) = (self.nums.clone(), self.refs.clone(), self.newest.clone());
        Population { nums, refs, newest, everyone: OnceLock::new(), ..*self }
    }
}

impl Population {
    pub fn new(schema: &Schema) -> Population {
        let (nums, refs) = (vec![Vec::new(); schema.row.nums], vec![Vec::new(); schema.row.refs]);
        Population { nums, refs, ..Population::default() }
    }

    pub fn bytes(&self) -> usize {
        let nums: usize = self.nums.iter().map(|column| size_of_val(&column[..]) + size_of_val(column)).sum();
        let held = |reference: &Ref| {
            size_of_val(reference)
                + reference.kept_bytes()
                + reference.list().estimated_bytes()
                + Keys::of(reference).estimated_bytes()
        };
        let newest = self.newest.as_ref().map_or(0, |it| it.members.bytes() + size_of_val(&it.shares[..]));
        size_of::<Population>()
            + newest
            + nums
            + self.refs.iter().flatten().map(held).fold(0, usize::saturating_add).min(usize::MAX >> 24)
    }

    /// The list of all the individuals.
    pub fn everyone(&self) -> &Ref {
        self.everyone
            .get_or_init(|| List::of_numbers((0..self.len).map(|index| index as f64).collect()).into())
    }

    pub fn is_everyone(&self, list: &SharedList) -> bool {
        matches!(self.everyone.get(), Some(Ref::List(everyone)) if SharedList::ptr_eq(everyone, list))
    }

    /// Only a single actor is kept once it is dead.
    pub fn is_alive(&self, index: usize) -> bool {
        self.nums[slot::ALIVE].get(index) != Some(&0.0)
    }

    pub fn positions(&self) -> [&[f64]; 3] {
        [0, 1, 2].map(|axis| &self.nums[slot::POSITION + axis][..])
    }

    /// Three slots of one individual.
    #[inline(always)]
    pub fn vector(&self, first: usize, index: usize) -> DVec3 {
        DVec3::new(self.nums[first][index], self.nums[first + 1][index], self.nums[first + 2][index])
    }

    /// Sets those of some slots that are stored.
    pub fn set(&mut self, index: usize, part: &Part, value: View) {
        let nums = self.nums[part.nums.clone()].iter_mut().zip(value.nums);
        nums.for_each(|(column, number)| column.get_mut(index).into_iter().for_each(|it| *it = *number));
        let refs = self.refs[part.refs.clone()].iter_mut().zip(value.refs);
        refs.for_each(|(column, reference)| {
            column.get_mut(index).into_iter().for_each(|it| *it = reference.clone())
        });
    }

    /// The same individuals, with their columns in another order.
    pub(super) fn with_columns(&self, nums: Vec<Vec<f64>>, refs: Vec<Vec<Ref>>) -> Population {
        Population { nums, refs, newest: None, everyone: OnceLock::new(), ..*self }
    }

    /// A copy in order of birth, of one whose rows are the individuals at these indices.
    pub fn scattered(&self, order: &[u32]) -> Population {
        let mut rows = vec![0; order.len()];
        (0..).zip(order).for_each(|(row, index)| rows[*index as usize] = row);
        let nums = self.remade_nums(|slot, to| {
            // Reading in order is quicker than writing in order, for what another core has just written.
            to.resize(self.len, 0.0);
            order.iter().zip(&self.nums[slot]).for_each(|(index, number)| to[*index as usize] = *number);
        });
        self.with_columns(nums, gather(&self.refs, &rows))
    }

    /// New columns of numbers, which `fill` is given empty, with their slot, for each slot that is stored.
    pub(super) fn remade_nums(&self, fill: impl Fn(usize, &mut Vec<f64>) + Sync) -> Vec<Vec<f64>> {
        let mut nums: Vec<Vec<f64>> =
            self.nums.iter().map(|column| Vec::with_capacity(column.len())).collect();
        let stored = nums.iter_mut().enumerate().filter(|(slot, _)| !self.nums[*slot].is_empty());
        threads::for_each(stored, self.len >= FEWEST_TO_COPY_TOGETHER, |(slot, to)| fill(slot, to));
        nums
    }

    /// Must be called by whatever changes the individuals.
    pub(super) fn forget_derived(&mut self) {
        self.everyone.take();
    }

    pub fn index_of(&self, id: f64) -> Option<usize> {
        self.nums[slot::ID].binary_search_by(|other| other.total_cmp(&id)).ok()
    }

    pub fn load(&self, schema: &Schema, index: usize, row: &mut Value) {
        row.nums.resize(schema.row.nums, 0.0);
        row.refs.resize(schema.row.refs, Ref::Empty);
        schema.stored_nums.iter().for_each(|&slot| row.nums[slot] = self.nums[slot][index]);
        schema.stored_refs.iter().for_each(|&slot| row.refs[slot] = self.refs[slot][index].clone());
    }

    pub(super) fn store(&mut self, schema: &Schema, index: usize, row: &Value) {
        schema.stored_nums.iter().for_each(|&slot| self.nums[slot][index] = row.nums[slot]);
        schema.stored_refs.iter().for_each(|&slot| self.refs[slot][index] = row.refs[slot].clone());
    }

    /// Adds individuals that have only their ids.
    pub fn grow(&mut self, schema: &Schema, count: usize) {
        self.forget_derived();
        self.nums[slot::ID].extend((self.births..self.births + count).map(|id| id as f64));
        (self.len, self.births) = (self.len + count, self.births + count);
        for &slot in &schema.stored_nums {
            match &mut self.nums[slot] {
                // Untouched zeros cost nothing until the threads that fill them in get to them.
                column if column.capacity() == 0 => *column = vec![0.0; self.len],
                column => column.resize(self.len, 0.0),
            }
        }
        schema.stored_refs.iter().for_each(|&slot| self.refs[slot].resize(self.len, Ref::Empty));
    }

    /// Adds a run of another population's individuals, who are younger than all of these.
    pub fn append(&mut self, other: &Population, rows: Range<usize>) {
        fn extend<T: Clone>(columns: &mut [Vec<T>], others: &[Vec<T>], rows: Range<usize>) {
            for (column, other) in columns.iter_mut().zip(others) {
                column.extend_from_slice(other.get(rows.clone()).unwrap_or_default());
            }
        }
        self.forget_derived();
        extend(&mut self.nums, &other.nums, rows.clone());
        extend(&mut self.refs, &other.refs, rows.clone());
        self.len += rows.len();
    }

    /// Removes the individuals at these rising indices, keeping the order of the rest.
    pub fn remove(&mut self, dead: &[usize]) {
        self.forget_derived();
        // Each run of survivors, and how far it moves up.
        let gaps = || {
            dead.iter()
                .zip(dead.iter().skip(1).chain([&self.len]))
                .zip(1..)
                .map(|((gap, next), shift)| (gap + 1..*next, shift))
        };
        if !dead.is_empty() {
            for column in self.nums.iter_mut().filter(|column| !column.is_empty()) {
                gaps()
                    .filter(|(run, _)| !run.is_empty())
                    .for_each(|(run, shift): (_, usize)| column.copy_within(run.clone(), run.start - shift));
                column.truncate(self.len - dead.len());
            }
            for column in self.refs.iter_mut().filter(|column| !column.is_empty()) {
                gaps().for_each(|(run, shift)| run.for_each(|index| column.swap(index, index - shift)));
                column.truncate(self.len - dead.len());
            }
            self.len -= dead.len();
        }
    }
}

pub(super) fn gather<T: Clone>(columns: &[Vec<T>], order: &[u32]) -> Vec<Vec<T>> {
    let one =
        |column: &Vec<T>| order[..column.len()].iter().map(|index| column[*index as usize].clone()).collect();
    columns.iter().map(one).collect()
}
