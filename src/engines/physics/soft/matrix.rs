//! A sparse symmetric matrix, with a 3 by 3 block for each two points of a solid that share a cell.

use glam::{DMat3, DVec3};

use super::cells::Cell;

/// Which blocks there are. Only those on and above the diagonal are kept.
#[derive(Debug)]
pub(super) struct Pattern {
    /// By row, its first slot, which is on the diagonal; and then the number of slots.
    starts: Vec<usize>,
    columns: Vec<u32>,
    /// For each cell in turn, the slots of its own upper triangle, row by row.
    pub cell_slots: Vec<u32>,
}

pub(super) struct BlockMatrix<'a> {
    pattern: &'a Pattern,
    pub blocks: Vec<DMat3>,
}

impl Pattern {
    pub fn new(cells: &[Cell], points: usize) -> Pattern {
        let pairs = || {
            cells.iter().flat_map(|Cell { points, .. }| {
                (0..points.len()).flat_map(move |a| points[a..].iter().map(move |b| (points[a], *b)))
            })
        };
        let mut all: Vec<(usize, usize)> = pairs().collect();
        all.sort_unstable();
        all.dedup();
        let starts = (0..=points).map(|row| all.partition_point(|pair| pair.0 < row)).collect();
        let columns = all.iter().map(|pair| pair.1 as u32).collect();
        let mut pattern = Pattern { starts, columns, cell_slots: Vec::new() };
        pattern.cell_slots = pairs().map(|(row, column)| pattern.slot(row, column) as u32).collect();
        pattern
    }

    pub fn slot(&self, row: usize, column: usize) -> usize {
        let columns = &self.columns[self.starts[row]..self.starts[row + 1]];
        self.starts[row] + columns.partition_point(|it| (*it as usize) < column)
    }
}

impl<'a> BlockMatrix<'a> {
    pub fn new(pattern: &'a Pattern) -> BlockMatrix<'a> {
        BlockMatrix { pattern, blocks: Vec::new() }
    }

    pub fn set_to_diagonal(&mut self, diagonal: impl Iterator<Item = f64>) {
        self.blocks.clear();
        self.blocks.resize(self.pattern.columns.len(), DMat3::ZERO);
        for (slot, value) in self.pattern.starts.iter().zip(diagonal) {
            self.blocks[*slot] = DMat3::from_diagonal(DVec3::splat(value));
        }
    }

    pub fn diagonal(&self, row: usize) -> DMat3 {
        self.blocks[self.pattern.starts[row]]
    }

    /// The blocks right of the diagonal, with their columns.
    pub fn beside(&self, row: usize) -> impl Iterator<Item = (usize, &DMat3)> {
        let slots = self.pattern.starts[row] + 1..self.pattern.starts[row + 1];
        self.pattern.columns[slots.clone()].iter().map(|column| *column as usize).zip(&self.blocks[slots])
    }

    /// Adds its product with `vector` to `sum`.
    pub fn multiply(&self, vector: &[DVec3], sum: &mut [DVec3]) {
        for (row, own) in vector.iter().enumerate() {
            let mut total = self.diagonal(row) * *own;
            for (column, block) in self.beside(row) {
                total += *block * vector[column];
                sum[column] += block.mul_transpose_vec3(*own);
            }
            sum[row] += total;
        }
    }
}

/// Of a symmetric matrix that is never negative, however near to singular.
pub(super) fn inverse(m: DMat3) -> DMat3 {
    let trace = m.x_axis.x + m.y_axis.y + m.z_axis.z;
    let scaled = m * trace.recip() + DMat3::from_diagonal(DVec3::splat(1e-12));
    if scaled.determinant() > 0.0 { scaled.inverse() * trace.recip() } else { DMat3::ZERO }
}
