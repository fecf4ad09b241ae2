//! Finding the individuals near a point, in time that does not grow with the population.
//!
//! They are sorted into cells, which are numbered line by line along x, and the numbers wrap around. The grid is
//! sized for where most of them are, and a stray far away only lands in some cell with others, where the test of
//! distance rejects it. Cells are short along x, so that a search reads one run of memory, cut close to the sphere,
//! for each of the nine lines around it.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, f64x8, i32x16, u32x8, u32x16};
use glam::DVec3;

/// Cells along x to one along y or z.
const FINENESS: usize = 4;
/// The cells that a search may cross along each axis. No grid is smaller, so it meets none twice.
const CROSSED: [usize; 3] = [2 * FINENESS + 1, 3, 3];
/// Before their number is rounded up to a power of two.
const CELLS_PER_INDIVIDUAL: usize = 4;
/// How many individuals the grid's size is judged from.
const SAMPLE: usize = 256;
/// The coordinate of the cell at the origin.
const MIDDLE: f64 = (1u32 << 31) as f64;
/// More than all that rounding can do to the square of a distance, in cells.
const MARGIN: f32 = 1e-5;

const LINES: usize = 9;
/// How far each line of a search is from the centre's, along y and z. The rest fills out the vector.
const UP: [i32; 16] = [-1, 0, 1, -1, 0, 1, -1, 0, 1, 0, 0, 0, 0, 0, 0, 0];
const AHEAD: [i32; 16] = [-1, -1, -1, 0, 0, 0, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0];

/// How many are tested at once.
const BLOCK: usize = 8;
/// For each byte, the places of the bits that are set, and then zeros.
static SET_BITS: [[u32; BLOCK]; 256] = {
    let (mut table, mut at) = ([[0; BLOCK]; 256], 0);
    while at < 256 * BLOCK {
        let (byte, bit) = (at / BLOCK, at % BLOCK);
        if byte >> bit & 1 == 1 {
            table[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u32;
        }
        at += 1;
    }
    table
};

/// The individuals, cell by cell, are its *rows*. Those of the first few cells come again at the end, so that no
/// run wraps around, and then a block to spare.
pub(crate) struct Grid {
    /// What it was built for; see [`Grid::cell_size`].
    pub cell: f64,
    /// Cells per unit along each axis.
    density: DVec3,
    /// What a step along y and along z adds to a cell's number.
    strides: [u32; 2],
    /// One less than a power of two.
    last_cell: u32,
    /// Each cell's first row, and one more for the end.
    starts: Vec<u32>,
    /// By row, the individual's index in its population.
    pub indices: Vec<u32>,
    /// By row.
    pub positions: [Vec<f64>; 3],
    len: usize,
    level: Level,
}

/// One search.
#[derive(Clone, Copy)]
pub(crate) struct Query {
    centre: DVec3,
    except: u32,
}

impl Query {
    /// `except` is the index of one who is not to be found.
    pub fn new(centre: DVec3, except: Option<usize>) -> Query {
        Query { centre, except: except.map_or(u32::MAX, |index| index as u32) }
    }
}

/// Rows that are tested at once.
#[derive(Clone, Copy, Default)]
struct Block {
    query: u32,
    first: u32,
    /// Before the test, how many rows are left in its run. After it, a bit for each that is found.
    rows: u32,
}

/// The rows that searches have found, one after another.
#[derive(Default)]
pub(crate) struct Found {
    /// Past `len`, it is room to write whole blocks in.
    rows: Vec<u32>,
    len: usize,
    ends: Vec<usize>,
    runs: Vec<[Range<u32>; LINES]>,
    blocks: Vec<Block>,
}

impl Found {
    /// Where the rows of each of the latest queries end.
    pub fn ends(&self) -> &[usize] {
        &self.ends
    }

    pub fn rows(&self) -> &[u32] {
        &self.rows[..self.len]
    }

    pub fn rows_mut(&mut self) -> &mut [u32] {
        &mut self.rows[..self.len]
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Cuts the runs, which have this many rows, into blocks, and returns how many there are.
    #[inline(always)]
    fn cut_runs(&mut self, rows: usize) -> usize {
        let room = rows / BLOCK + LINES * self.runs.len() + 2;
        self.blocks.resize(room.max(self.blocks.len()), Block::default());
        let (blocks, mut count) = (&mut self.blocks[..], 0);
        for (query, runs) in (0..).zip(&self.runs) {
            for run in runs {
                let length = run.end - run.start;
                let block = |number: usize| {
                    let before = (number * BLOCK) as u32;
                    Block { query, first: run.start + before, rows: length.wrapping_sub(before) }
                };
                // Most runs are short, and writing blocks that are not needed is cheaper than asking.
                blocks[count..count + 2].copy_from_slice(&[block(0), block(1)]);
                let needed = (length as usize).div_ceil(BLOCK);
                (2..needed).for_each(|number| blocks[count + number] = block(number));
                count += needed;
            }
        }
        count
    }
}

impl Grid {
    /// The least of a few sizes per doubling that is not under `radius`, so that near radii share a grid, and a
    /// search's order depends on nothing but the radius and the positions.
    pub fn cell_size(radius: f64) -> f64 {
        const DROPPED: u64 = (1 << 50) - 1;
        f64::from_bits((radius.clamp(1e-100, 1e100).to_bits() + DROPPED) & !DROPPED)
    }

    pub fn new(positions: [&[f64]; 3], cell: f64) -> Grid {
        // A little wider than asked for, so that rounding never takes a search into a further cell.
        let density = DVec3::new(FINENESS as f64, 1.0, 1.0) / (cell * (1.0 + 10.0 * f64::from(MARGIN)));
        let (len, [width, height, depth]) = (positions[0].len(), size_for(positions, density));
        let cells = (width * height * depth).next_power_of_two();
        let mut grid = Grid {
            cell,
            density,
            strides: [width as u32, (width * height) as u32],
            last_cell: (cells - 1) as u32,
            starts: Vec::new(),
            indices: Vec::new(),
            positions: Default::default(),
            len,
            level: Level::new(),
        };

        let points = positions[0].iter().zip(positions[1]).zip(positions[2]);
        let homes: Vec<u32> =
            points.map(|((x, y), z)| grid.locate(DVec3::new(*x, *y, *z)).0 & grid.last_cell).collect();
        let (mut starts, mut indices, mut total) = (vec![0; cells + CROSSED[0]], vec![0; len], 0);
        homes.iter().for_each(|home| starts[*home as usize] += 1);
        for start in &mut starts[..cells] {
            total += *start;
            *start = total;
        }
        for (index, home) in homes.iter().enumerate().rev() {
            starts[*home as usize] -= 1;
            indices[starts[*home as usize] as usize] = index as u32;
        }
        (0..CROSSED[0]).for_each(|cell| starts[cells + cell] = total + starts[cell]);
        indices.extend_from_within(..starts[CROSSED[0] - 1] as usize);
        indices.extend([0; BLOCK]);
        (grid.starts, grid.indices) = (starts, indices);
        grid.positions = positions.map(|column| grid.by_row(column));
        grid
    }

    /// Each individual once, cell by cell.
    pub fn order(&self) -> &[u32] {
        &self.indices[..self.len]
    }

    /// One of the population's columns, put in the order of the rows.
    pub fn by_row(&self, column: &[f64]) -> Vec<f64> {
        self.indices.iter().map(|index| column.get(*index as usize).copied().unwrap_or(0.0)).collect()
    }

    /// The number of a point's cell, before it is wrapped, and how far into the cell the point is.
    #[inline(always)]
    fn locate(&self, point: DVec3) -> (u32, [f32; 3]) {
        // What lies beyond the last coordinate is drawn in to it, which takes no two points further apart.
        let along = |scaled: f64| {
            let place = if scaled > -MIDDLE { scaled + MIDDLE } else { 0.0 };
            let place = if place < 2.0 * MIDDLE { place } else { 2.0 * MIDDLE };
            let whole = place as i64;
            (whole as u32, (place - whole as f64) as f32)
        };
        let scaled = point * self.density;
        let (x, y, z) = (along(scaled.x), along(scaled.y), along(scaled.z));
        let line = y.0.wrapping_mul(self.strides[0]).wrapping_add(z.0.wrapping_mul(self.strides[1]));
        (line.wrapping_add(x.0), [x.1, y.1, z.1])
    }

    /// Runs of rows that between them hold, once each, all who are within `radius` of `centre`.
    pub fn runs(&self, centre: DVec3, radius: f64) -> [Range<u32>; LINES] {
        dispatch!(self.level, simd => self.runs_with(simd, centre, radius))
    }

    #[inline(always)]
    fn runs_with<S: Simd>(&self, simd: S, centre: DVec3, radius: f64) -> [Range<u32>; LINES] {
        let mut runs = [const { 0..0 }; LINES];
        if radius > self.cell {
            runs[0] = 0..self.len as u32;
            return runs;
        }
        let ((home, [x, y, z]), reach) = (self.locate(centre), (radius * self.density.y) as f32);
        let (up, ahead) = (i32x16::from_slice(simd, &UP), i32x16::from_slice(simd, &AHEAD));
        let (up_by, ahead_by): (f32x16<S>, f32x16<S>) = (up.to_float(), ahead.to_float());
        let (height, depth) = (up_by * (up_by * 0.5 + (0.5 - y)), ahead_by * (ahead_by * 0.5 + (0.5 - z)));
        let spare = -(height * height + depth * depth) + (reach * reach + MARGIN);
        let (is_reached, half) = (spare.simd_gt(0.0), spare.abs().sqrt() * FINENESS as f32);

        let leftmost = (up.bitcast::<u32x16<S>>() * self.strides[0]
            + ahead.bitcast::<u32x16<S>>() * self.strides[1]
            + home.wrapping_sub(FINENESS as u32))
            & self.last_cell;
        let (middle, none) = (x + FINENESS as f32, f32x16::splat(simd, 0.0));
        let first = is_reached.select(-half + middle, none).to_int::<i32x16<S>>();
        let end = is_reached.select(half + (middle + 1.0), none).to_int::<i32x16<S>>();
        let (first, end) = (leftmost + first.bitcast::<u32x16<S>>(), leftmost + end.bitcast::<u32x16<S>>());
        for (line, run) in runs.iter_mut().enumerate() {
            *run = self.starts[first[line] as usize]..self.starts[end[line] as usize];
        }
        runs
    }

    /// Adds to `found` all who are closer than `radius`. Returns how many were looked at.
    pub fn within(&self, query: Query, radius: f64, found: &mut Found) -> usize {
        self.within_each(&[query], radius, usize::MAX, found).expect("no bound was set")
    }

    /// The same for several, in turn. If that would look at more than `most`, it adds none.
    pub fn within_each(
        &self,
        queries: &[Query],
        radius: f64,
        most: usize,
        found: &mut Found,
    ) -> Option<usize> {
        dispatch!(self.level, simd => self.within_with(simd, queries, radius, most, found))
    }

    /// Each stage is one loop over all the queries. Nested loops would be a few turns long, and would spend their time
    /// in mispredicted branches.
    #[inline(always)]
    fn within_with<S: Simd>(
        &self,
        simd: S,
        queries: &[Query],
        radius: f64,
        most: usize,
        found: &mut Found,
    ) -> Option<usize> {
        found.runs.resize(queries.len(), [const { 0..0 }; LINES]);
        for (runs, query) in found.runs.iter_mut().zip(queries) {
            *runs = self.runs_with(simd, query.centre, radius);
        }
        let looked_at: usize =
            found.runs.as_flattened().iter().map(|run| (run.end - run.start) as usize).sum();
        if looked_at > most {
            return None;
        }
        let blocks = found.cut_runs(looked_at);
        let (blocks, indices, [xs, ys, zs]) =
            (&mut found.blocks[..blocks], &self.indices[..], &self.positions);
        let (xs, ys, zs) = (&xs[..indices.len()], &ys[..indices.len()], &zs[..indices.len()]);
        for block in blocks.iter_mut() {
            let (Query { centre, except }, at) = (&queries[block.query as usize], block.first as usize);
            let x = f64x8::from_slice(simd, &xs[at..at + BLOCK]) - centre.x;
            let y = f64x8::from_slice(simd, &ys[at..at + BLOCK]) - centre.y;
            let z = f64x8::from_slice(simd, &zs[at..at + BLOCK]) - centre.z;
            let is_near = (x * x + y * y + z * z).simd_lt(radius * radius).to_bitmask();
            let is_excepted = u32x8::from_slice(simd, &indices[at..at + BLOCK]).simd_eq(*except).to_bitmask();
            block.rows = (is_near & !is_excepted) as u32 & ((1 << block.rows.min(BLOCK as u32)) - 1);
        }

        found.rows.resize(found.rows.len().max(found.len + looked_at + BLOCK), 0);
        found.ends.clear();
        found.ends.resize(queries.len(), found.len);
        let (rows, ends, mut count) = (&mut found.rows[..], &mut found.ends[..], found.len);
        for block in blocks {
            let places = u32x8::from_slice(simd, &SET_BITS[usize::from(block.rows as u8)]);
            (places + block.first).store_slice(&mut rows[count..count + BLOCK]);
            count += block.rows.count_ones() as usize;
            ends[block.query as usize] = count;
        }
        // A query may have had no block.
        (1..ends.len()).for_each(|query| ends[query] = ends[query].max(ends[query - 1]));
        found.len = count;
        Some(looked_at)
    }
}

/// The cells along each axis that cover all but the strays; or fewer, if they would far outnumber the individuals.
fn size_for(positions: [&[f64]; 3], density: DVec3) -> [usize; 3] {
    let len = positions[0].len();
    let mut size = [0, 1, 2].map(|axis| {
        let mut sample: Vec<f64> = positions[axis].iter().step_by(len / SAMPLE + 1).copied().collect();
        sample.sort_unstable_by(f64::total_cmp);
        let strays = sample.len() / 64;
        let extent = sample.get(strays).map_or(0.0, |least| sample[sample.len() - 1 - strays] - least);
        ((1.2 * extent * density[axis]).min(1e6) as usize + CROSSED[axis]) | 1
    });
    while size.iter().product::<usize>() > CELLS_PER_INDIVIDUAL * len + CROSSED.iter().product::<usize>() {
        let longest = (0..3).max_by_key(|axis| size[*axis] - CROSSED[*axis]).unwrap_or(0);
        size[longest] = ((size[longest] * 2 / 3) | 1).max(CROSSED[longest]);
    }
    size
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::random::{combine, unit};

    #[test]
    fn a_search_finds_what_comparing_everyone_does() {
        for seed in 0..60 {
            let draw = |index: usize, salt: u64| unit(combine(combine(seed, salt), index as u64));
            let (count, spread) =
                (1 + (draw(0, 9) * 400.0) as usize, [0.0, 1.0, 8.0, 300.0][seed as usize % 4]);
            let offset = [0.0, -1e3, 1e13, 5e8, -MIDDLE / 4.0 - 4.0][seed as usize % 5];
            let mut columns = [0, 1, 2]
                .map(|axis| (0..count).map(|at| offset + spread * draw(at, axis)).collect::<Vec<f64>>());
            // Some on a lattice, exactly a radius apart, and one far from all.
            (0..count / 4)
                .for_each(|at| columns.iter_mut().for_each(|column| column[at] = column[at].round()));
            columns[seed as usize % 3][0] = 1e200;
            let point = |at: usize| DVec3::new(columns[0][at], columns[1][at], columns[2][at]);
            for radius in [0.3, 1.0, 2.5, 1e3, f64::INFINITY] {
                let mut grid = Grid::new([&columns[0], &columns[1], &columns[2]], Grid::cell_size(radius));
                grid.level = [Level::new(), Level::fallback()][seed as usize / 20 % 2];
                assert!(grid.starts.len() <= 2 * (CELLS_PER_INDIVIDUAL * count + 90));
                let (centres, mut all) = ((0..count).step_by(7), Found::default());
                let queries: Vec<Query> = centres.clone().map(|at| Query::new(point(at), Some(at))).collect();
                grid.within_each(&queries, radius, usize::MAX, &mut all);
                let starts = [&[0], all.ends()].concat();
                for (centre, ends) in centres.zip(starts.windows(2)) {
                    let mut found: Vec<u32> =
                        all.rows()[ends[0]..ends[1]].iter().map(|row| grid.indices[*row as usize]).collect();
                    found.sort_unstable();
                    let is_near = |at: &usize| {
                        *at != centre && (point(*at) - point(centre)).length_squared() < radius * radius
                    };
                    assert_eq!(
                        found,
                        (0..count).filter(is_near).map(|at| at as u32).collect::<Vec<_>>(),
                        "seed {seed}, radius {radius}"
                    );
                }
            }
        }
    }

    #[test]
    fn a_stray_does_not_make_searches_longer() {
        let mut columns =
            [0, 1, 2].map(|axis| (0..8000).map(|at| 40.0 * unit(combine(axis, at))).collect::<Vec<f64>>());
        columns[0][0] = 1e12;
        let grid = Grid::new([&columns[0], &columns[1], &columns[2]], 2.0);
        // A sphere of radius 2 holds about 4 of them.
        assert!(grid.within(Query::new(DVec3::splat(20.0), None), 2.0, &mut Found::default()) < 40);
    }
}
