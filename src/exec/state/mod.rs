//! Simulated state, and the numerical work of crowds. Knows nothing of the language's syntax or bytecode.

mod between;
pub(crate) mod input;
pub(crate) mod jumps;
mod neighbours;
mod population;
mod rows;

use std::sync::{Arc, OnceLock};

pub(crate) use between::{between, between_births};
pub(crate) use neighbours::{Found, Grid, Query};
use population::gather;
pub(crate) use population::{Cohort, Population};
pub(crate) use rows::{Rows, RowsMut};

use crate::ir::ActorId;
use crate::ir::actor::slot;

/// Every actor at one step.
#[derive(Default)]
pub(crate) struct State {
    pub populations: Vec<Arc<Population>>,
    indices: Indices,
}

/// A spatial index of one population, for searches of about one radius.
pub(crate) struct Index {
    actor: ActorId,
    pub grid: Grid,
    population: Arc<Population>,
    /// By slot; each is made when it is first read.
    columns: Vec<OnceLock<Vec<f64>>>,
}

/// Those built so far, as a chain that threads can read without a lock.
#[derive(Default)]
struct Indices(OnceLock<Box<(Index, Indices)>>);

impl Index {
    /// One slot of all the individuals, by the grid's rows.
    pub fn column(&self, slot: usize) -> &[f64] {
        match slot.checked_sub(slot::POSITION) {
            Some(axis @ 0..3) => &self.grid.positions[axis],
            _ => self.columns[slot].get_or_init(|| self.grid.by_row(&self.population.nums[slot])),
        }
    }

    /// The population, cell by cell. Its columns are those that neighbours are read from, so they are sorted only once.
    pub fn sorted(&self) -> Population {
        let (population, order) = (&self.population, self.grid.order());
        let nums = population.remade_nums(|slot, to| to.extend(&self.column(slot)[..population.len]));
        population.with_columns(nums, gather(&population.refs, order))
    }
}

impl State {
    pub fn new(populations: Vec<Arc<Population>>) -> State {
        State { populations, indices: Indices::default() }
    }

    /// The populations, copied only where something else holds them.
    pub fn into_populations(self: Arc<State>) -> Vec<Arc<Population>> {
        Arc::try_unwrap(self).map_or_else(|shared| shared.populations.clone(), |state| state.populations)
    }

    pub fn bytes(&self) -> usize {
        self.populations.iter().map(|population| population.bytes()).sum()
    }

    /// An index of one population for searches of this radius.
    pub fn index(&self, actor: ActorId, radius: f64) -> &Index {
        let (cell, mut next) = (Grid::cell_size(radius), &self.indices);
        let build = || {
            let population = self.populations[actor.0].clone();
            let (grid, columns) =
                (Grid::new(population.positions(), cell), vec![OnceLock::new(); population.nums.len()]);
            Box::new((Index { actor, grid, population, columns }, Indices::default()))
        };
        loop {
            match &**next.0.get_or_init(build) {
                (index, _) if index.actor == actor && index.grid.cell == cell => return index,
                (_, rest) => next = rest,
            }
        }
    }

    /// The least cell size that a population has been searched with.
    pub fn finest_grid(&self, actor: ActorId) -> Option<f64> {
        let built = std::iter::successors(self.indices.0.get(), |link| link.1.0.get());
        built.filter(|link| link.0.actor == actor).map(|link| link.0.grid.cell).min_by(f64::total_cmp)
    }
}
