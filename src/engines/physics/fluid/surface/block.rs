//! One block of the grid: its samples, and the patch of surface that runs through it.

use std::ops::Range;

use glam::{IVec3, Vec3};
use wide::f32x4;

use super::grid::{Blob, BlockEntry, SampleGrid, WIDTH};
use crate::geometry::shapes::{CubeEdge, cube_triangles};

/// Along each side.
pub(super) const CELLS: i32 = 16;
const SAMPLES: usize = CELLS as usize + 1;
/// A row has room at each end for the part of a blob that sticks out.
const MARGIN: usize = WIDTH as usize;
const ROW: usize = 32;
const LEVEL: f32 = 0.5;

#[derive(Default)]
pub(super) struct BlockPatch {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

pub(super) struct Vertex {
    /// In cells.
    pub position: Vec3,
    /// A bit for each wall of the tank that it lies in: the low and the high one of x, then of y and z.
    pub walls: u8,
    /// If there may be others in the same place, what they have in common.
    pub name: Option<(IVec3, u8)>,
}

pub(super) struct SampleBlock {
    /// Rows along x, by z and then y. All zero between uses.
    rows: Vec<[f32; ROW]>,
    /// For each row, a bit for each sample that is inside.
    insides: [u32; SAMPLES * SAMPLES],
    /// The vertex on each edge that has one, by its lower sample and its axis.
    vertices: Vec<[u32; 3]>,
    /// Its first sample.
    corner: IVec3,
}

impl SampleBlock {
    pub fn new() -> SampleBlock {
        SampleBlock {
            rows: vec![[0.0; ROW]; SAMPLES * SAMPLES],
            insides: [0; _],
            vertices: vec![[0; 3]; SAMPLES * SAMPLES * SAMPLES],
            corner: IVec3::ZERO,
        }
    }

    /// `entries` are those of one block.
    pub fn patch(&mut self, grid: &SampleGrid, clumps: &[Vec<Blob>], entries: &[BlockEntry]) -> BlockPatch {
        self.corner = IVec3::from(entries[0].0) * CELLS;
        let (low, high) =
            ((grid.low - self.corner).max(IVec3::ZERO), (grid.high - self.corner).min(IVec3::splat(CELLS)));
        let (mut first, mut last) = (IVec3::splat(CELLS), IVec3::ZERO);
        for blob in entries.iter().flat_map(|entry| &clumps[entry.1 as usize]) {
            let start = blob.first - self.corner;
            let (from, to) = (start.max(low), (start + WIDTH - 1).min(high));
            if from.cmple(to).all() {
                self.add(blob, start, from, to);
                (first, last) = (first.min(from), last.max(to));
            }
        }
        // The surface is within a cell of the samples that were touched.
        let span = |axis: usize| (first[axis] - 1).max(0) as usize..(last[axis] + 2).min(CELLS + 1) as usize;
        let rows = || span(2).flat_map(|z| span(1).map(move |y| z * SAMPLES + y));
        let in_tank = (0..=CELLS).filter(|x| (low.x..=high.x).contains(x)).fold(0, |bits, x| bits | 1 << x);
        rows().for_each(|row| self.insides[row] = inside(&self.rows[row]) & in_tank);

        let mut patch = BlockPatch::default();
        self.cut_edges(grid, span(1), span(2), &mut patch);
        self.join(span(1), span(2), &mut patch);
        rows().for_each(|row| (self.rows[row], self.insides[row]) = ([0.0; ROW], 0));
        patch
    }

    fn add(&mut self, blob: &Blob, start: IVec3, from: IVec3, to: IVec3) {
        let [left, right]: [f32x4; 2] = bytemuck::cast(blob.weights[0]);
        let x = (start.x + MARGIN as i32) as usize;
        for z in from.z..to.z + 1 {
            let weight = blob.weights[2][(z - start.z) as usize];
            for y in from.y..to.y + 1 {
                let weight = f32x4::splat(weight * blob.weights[1][(y - start.y) as usize]);
                let row = &mut self.rows[z as usize * SAMPLES + y as usize];
                if let Some(samples) = row[x..].first_chunk_mut::<MARGIN>() {
                    let [a, b]: [f32x4; 2] = bytemuck::cast(*samples);
                    *samples = bytemuck::cast([a + left * weight, b + right * weight]);
                }
            }
        }
    }

    fn cut_edges(&mut self, grid: &SampleGrid, ys: Range<usize>, zs: Range<usize>, patch: &mut BlockPatch) {
        for z in zs {
            for y in ys.clone() {
                let row = z * SAMPLES + y;
                let here = self.insides[row];
                let cuts = [
                    (here ^ here >> 1) & ((1 << CELLS) - 1),
                    if y + 1 < SAMPLES { here ^ self.insides[row + 1] } else { 0 },
                    if z + 1 < SAMPLES { here ^ self.insides[row + SAMPLES] } else { 0 },
                ];
                for (axis, cuts) in cuts.into_iter().enumerate() {
                    for x in bits(cuts) {
                        self.vertices[row * SAMPLES + x][axis] = patch.vertices.len() as u32;
                        let sample = IVec3::new(x as i32, y as i32, z as i32);
                        patch.vertices.push(self.vertex(grid, sample, axis));
                    }
                }
            }
        }
    }

    /// Where the surface cuts the edge that starts at a sample. One that leaves the tank is cut at the wall.
    fn vertex(&self, grid: &SampleGrid, sample: IVec3, axis: usize) -> Vertex {
        let (from, to) = (self.corner + sample, self.corner + sample + IVec3::AXES[axis]);
        let (from, to) = (from.max(grid.low), to.min(grid.high));
        let mut walls = 0;
        for axis in 0..3 {
            walls |= (u8::from(to[axis] == grid.low[axis]) | u8::from(from[axis] == grid.high[axis]) << 1)
                << (2 * axis);
        }
        if from == to {
            let is_shared = walls.count_ones() > 1 || (from % CELLS).cmpeq(IVec3::ZERO).any();
            return Vertex { position: from.as_vec3(), walls, name: is_shared.then_some((from, 3)) };
        }
        let value =
            |at: IVec3| self.rows[at.z as usize * SAMPLES + at.y as usize][MARGIN + at.x as usize] - LEVEL;
        let (near, far) = (value(sample), value(sample + IVec3::AXES[axis]));
        let mut position = from.as_vec3();
        position[axis] += near / (near - far);
        let is_shared = sample[(axis + 1) % 3] % CELLS == 0 || sample[(axis + 2) % 3] % CELLS == 0;
        Vertex { position, walls, name: is_shared.then_some((from, axis as u8)) }
    }

    fn join(&self, ys: Range<usize>, zs: Range<usize>, patch: &mut BlockPatch) {
        for z in zs.start..zs.end.saturating_sub(1) {
            for y in ys.start..ys.end.saturating_sub(1) {
                let row = z * SAMPLES + y;
                let [a, b, c, d] = [0, 1, SAMPLES, SAMPLES + 1].map(|step| self.insides[row + step]);
                let (any, all) = (a | b | c | d, a & b & c & d);
                for x in bits((any | any >> 1) & !(all & all >> 1) & ((1 << CELLS) - 1)) {
                    let case = (a >> x & 3) | (b >> x & 3) << 2 | (c >> x & 3) << 4 | (d >> x & 3) << 6;
                    let vertex = |edge: &CubeEdge| {
                        let row = row + (edge.corner >> 1 & 1) + (edge.corner >> 2) * SAMPLES;
                        self.vertices[row * SAMPLES + x + (edge.corner & 1)][edge.axis]
                    };
                    for [a, b, c] in cube_triangles(case as usize) {
                        patch.triangles.push([vertex(a), vertex(b), vertex(c)]);
                    }
                }
            }
        }
    }
}

fn inside(row: &[f32; ROW]) -> u32 {
    let mut bits = 0;
    for four in row[MARGIN..MARGIN + SAMPLES.next_multiple_of(4)].as_chunks::<4>().0.iter().rev() {
        bits = bits << 4 | f32x4::from_array(*four).simd_gt(f32x4::splat(LEVEL)).to_bitmask();
    }
    bits
}

/// The numbers of those that are set.
fn bits(mut word: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = word.trailing_zeros() as usize;
        word &= word.checked_sub(1)?;
        Some(lowest)
    })
}
