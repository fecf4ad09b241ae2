//! Cholesky's factorisation of a matrix that has a 6 by 6 block for each body, and for each two that are linked.

use std::collections::BTreeSet;

pub(super) type Six = [f64; 6];
pub(super) type Block = [Six; 6];

/// Only its lower half is kept.
#[derive(Default, Clone)]
pub(super) struct SparseMatrix {
    /// By body, its place in the order of elimination. All else is by that.
    ranks: Vec<usize>,
    diagonal: Vec<Block>,
    /// Each column's run of `below`, and the row of each block there, rising.
    starts: Vec<usize>,
    rows: Vec<usize>,
    below: Vec<Block>,
    /// How many products of blocks a factorisation takes.
    pub cost: usize,
}

impl SparseMatrix {
    /// `None` if it would cost more than `most`. Bodies with the fewest links go first, so chains and trees fill nothing in.
    /// Links to any past the last are left out.
    pub fn new(bodies: usize, links: impl Iterator<Item = [usize; 2]>, most: usize) -> Option<SparseMatrix> {
        let mut links: Vec<_> = links.filter(|[a, b]| *a.max(b) < bodies).collect();
        links.dedup();
        if bodies + 2 * links.len() > most {
            return None;
        }
        let mut neighbours = vec![BTreeSet::new(); bodies];
        for [a, b] in links {
            neighbours[a].insert(b);
            neighbours[b].insert(a);
        }
        let mut queue: BTreeSet<(usize, usize)> = neighbours.iter().map(BTreeSet::len).zip(0..).collect();
        let (mut ranks, mut columns, mut cost) = (vec![0; bodies], Vec::new(), 0);
        while let Some((count, body)) = queue.pop_first() {
            cost += (count + 1) * (count + 2) / 2;
            if cost > most {
                return None;
            }
            let column = std::mem::take(&mut neighbours[body]);
            for &other in &column {
                queue.remove(&(neighbours[other].len(), other));
                neighbours[other].remove(&body);
                neighbours[other].extend(column.iter().filter(|it| **it != other));
                queue.insert((neighbours[other].len(), other));
            }
            ranks[body] = columns.len();
            columns.push(column);
        }
        let (mut starts, mut rows) = (vec![0], Vec::new());
        for column in columns {
            rows.extend(column.iter().map(|body| ranks[*body]));
            rows[starts[starts.len() - 1]..].sort_unstable();
            starts.push(rows.len());
        }
        let [diagonal, below] = [bodies, rows.len()].map(|count| vec![Block::default(); count]);
        Some(SparseMatrix { ranks, diagonal, starts, rows, below, cost })
    }

    /// Leaves only these blocks on the diagonal.
    pub fn reset(&mut self, diagonal: &[Block]) {
        self.below.fill(Block::default());
        self.ranks.iter().zip(diagonal).for_each(|(rank, block)| self.diagonal[*rank] = *block);
    }

    fn place(&self, row: usize, column: usize) -> usize {
        let start = self.starts[column];
        start + self.rows[start..self.starts[column + 1]].partition_point(|it| *it < row)
    }

    /// Adds `scale × u uᵀ`, where `u` has these parts for two bodies. One past the last is left out.
    pub fn add_square(&mut self, bodies: [usize; 2], parts: &[Six; 2], scale: f64) {
        let ranks = bodies.map(|body| self.ranks.get(body).copied());
        for (rank, part) in ranks.into_iter().zip(parts) {
            rank.into_iter().for_each(|rank| add_product(&mut self.diagonal[rank], part, part, scale));
        }
        if let [Some(a), Some(b)] = ranks {
            let (at, later) = (self.place(a.max(b), a.min(b)), usize::from(b > a));
            add_product(&mut self.below[at], &parts[later], &parts[1 - later], scale);
        }
    }

    /// In place. Says whether it could.
    pub fn factor(&mut self) -> bool {
        for column in 0..self.diagonal.len() {
            if !cholesky(&mut self.diagonal[column]) {
                return false;
            }
            let (pivot, run) = (self.diagonal[column], self.starts[column]..self.starts[column + 1]);
            self.below[run.clone()].iter_mut().flatten().for_each(|line| forward(&pivot, line));
            for first in run.clone() {
                let (row, block) = (self.rows[first], self.below[first]);
                subtract_product(&mut self.diagonal[row], &block, &block);
                for second in first + 1..run.end {
                    let (at, other) = (self.place(self.rows[second], row), self.below[second]);
                    subtract_product(&mut self.below[at], &other, &block);
                }
            }
        }
        true
    }

    /// Once it is factored. Both lists are by body.
    pub fn solve(&self, values: &mut [Six], scratch: &mut Vec<Six>) {
        scratch.resize(self.ranks.len(), [0.0; 6]);
        self.ranks.iter().zip(&*values).for_each(|(rank, value)| scratch[*rank] = *value);
        let run = |column: usize| self.starts[column]..self.starts[column + 1];
        for column in 0..self.ranks.len() {
            forward(&self.diagonal[column], &mut scratch[column]);
            let known = scratch[column];
            for at in run(column) {
                (0..6).for_each(|line| scratch[self.rows[at]][line] -= dot(&self.below[at][line], &known));
            }
        }
        for column in (0..self.ranks.len()).rev() {
            let mut value = scratch[column];
            for at in run(column) {
                let known = scratch[self.rows[at]];
                (0..6).for_each(|line| add_scaled(&mut value, &self.below[at][line], -known[line]));
            }
            let pivot = &self.diagonal[column];
            for line in (0..6).rev() {
                value[line] *= pivot[line][line];
                (0..line).for_each(|earlier| value[earlier] -= pivot[line][earlier] * value[line]);
            }
            scratch[column] = value;
        }
        self.ranks.iter().zip(values).for_each(|(rank, value)| *value = scratch[*rank]);
    }
}

#[inline(always)]
pub(super) fn dot(a: &Six, b: &Six) -> f64 {
    (a[0] * b[0] + a[2] * b[2] + a[4] * b[4]) + (a[1] * b[1] + a[3] * b[3] + a[5] * b[5])
}

#[inline(always)]
pub(super) fn add_scaled(to: &mut Six, a: &Six, s: f64) {
    *to = [
        to[0] + a[0] * s,
        to[1] + a[1] * s,
        to[2] + a[2] * s,
        to[3] + a[3] * s,
        to[4] + a[4] * s,
        to[5] + a[5] * s,
    ];
}

fn add_product(block: &mut Block, column: &Six, line: &Six, scale: f64) {
    block.iter_mut().zip(column).for_each(|(own, factor)| add_scaled(own, line, factor * scale));
}

/// Takes away `a bᵀ`.
fn subtract_product(block: &mut Block, a: &Block, b: &Block) {
    for (own, a) in block.iter_mut().zip(a) {
        own.iter_mut().zip(b).for_each(|(entry, b)| *entry -= dot(a, b));
    }
}

/// Leaves the lower factor, with the inverses of its diagonal.
fn cholesky(block: &mut Block) -> bool {
    for line in 0..6 {
        for column in 0..=line {
            let known: f64 = (0..column).map(|at| block[line][at] * block[column][at]).sum();
            let rest = block[line][column] - known;
            block[line][column] =
                if column < line { rest * block[column][column] } else { rest.sqrt().recip() };
        }
    }
    (0..6).all(|line| block[line][line].is_finite())
}

fn forward(factor: &Block, value: &mut Six) {
    for line in 0..6 {
        let known: f64 = (0..line).map(|at| factor[line][at] * value[at]).sum();
        value[line] = (value[line] - known) * factor[line][line];
    }
}
