//! Lists of what touches each tile, built on all threads and read in the order of drawing.

use glam::IVec2;
use rayon::prelude::*;

use crate::base::prefetch;
use crate::render::grid::{GridRect, TILE};

/// Each has a list for every tile, and every tile looks into each.
pub(crate) const MOST_BATCHES: usize = 16;

pub(crate) struct Bins<T> {
    batches: Vec<Batch<T>>,
}

/// What a run of neighbouring sources gave. Each tile has its own copy of an item, to read in sequence.
pub(crate) struct Batch<T> {
    tiles: Vec<Vec<T>>,
    columns: usize,
}

impl<T> Default for Bins<T> {
    fn default() -> Self {
        Bins { batches: Vec::new() }
    }
}

impl<T: Send> Bins<T> {
    /// Calls `add` for each of `count` sources. Fewer than `least` are not worth another thread.
    pub fn fill(
        &mut self,
        size: IVec2,
        count: usize,
        least: usize,
        add: impl Fn(usize, &mut Batch<T>) + Sync,
    ) {
        let (columns, rows) = ((size.x as usize).div_ceil(TILE), (size.y as usize).div_ceil(TILE));
        let length = count.div_ceil(MOST_BATCHES).max(least);
        self.batches.resize_with(count.div_ceil(length), || Batch { tiles: Vec::new(), columns });
        self.batches.par_iter_mut().enumerate().for_each(|(number, batch)| {
            batch.columns = columns;
            batch.tiles.resize_with(columns * rows, Vec::new);
            for list in &mut batch.tiles {
                // A crowd that moves would otherwise leave room for itself in every tile it has crossed.
                if list.capacity() > 4 * list.len() + 64 {
                    *list = Vec::new();
                }
                list.clear();
            }
            (number * length..count.min((number + 1) * length)).for_each(|source| add(source, batch));
        });
    }

    pub fn any(&self, tile: usize) -> bool {
        self.runs(tile).any(|run| !run.is_empty())
    }

    /// A tile's items, in several parts.
    pub fn runs(&self, tile: usize) -> impl Iterator<Item = &[T]> {
        self.batches.iter().map(move |batch| &batch.tiles[tile][..])
    }

    pub fn of(&self, tile: usize) -> impl Iterator<Item = &T> {
        self.runs(tile).flatten()
    }
}

impl<T: Clone> Batch<T> {
    #[inline(always)]
    pub fn push(&mut self, item: &T, pixels: GridRect) {
        let tiles = pixels.cells(TILE);
        if tiles.min == tiles.max {
            return self.push_to(item, tiles.min.y as usize, tiles.min.x as usize);
        }
        for row in tiles.rows() {
            tiles.columns().for_each(|column| self.push_to(item, row, column));
        }
    }

    #[inline(always)]
    fn push_to(&mut self, item: &T, row: usize, column: usize) {
        let list = &mut self.tiles[row * self.columns + column];
        list.push(item.clone());
        prefetch(list.as_ptr().wrapping_add(list.len() + 2));
    }
}
