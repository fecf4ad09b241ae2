//! One block of the grid: its samples, and the patch of surface that runs through it.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, mask32x16};
use glam::{IVec3, Vec3};

use super::grid::{Blob, BlockEntry, SampleGrid, WIDTH};
use super::pane::{Pane, WetCells};
use crate::geometry::shapes::{CubeEdge, cube_triangles};

/// Along each side. So a row of samples is one vector.
pub(super) const CELLS: i32 = 15;
const SAMPLES: usize = CELLS as usize + 1;
/// A blob is added to this many rows at a time, so a layer has room at each end for those that stick out.
const BAND: usize = WIDTH as usize / 2;
const LAYER: usize = SAMPLES + 2 * BAND;
/// For each wall, the corners of a cell that lie in it when the rest are outside.
const WALL_CORNERS: [u32; 6] = [0xaa, 0x55, 0xcc, 0x33, 0xf0, 0x0f];
const LEVEL: f32 = 0.5;

#[derive(Default)]
pub(super) struct BlockPatch {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
    pub panes: Vec<Pane>,
}

/// A sample, and the axis of the edge from it, or 3 for the sample itself.
pub(super) type Name = (IVec3, u8);

pub(super) struct Vertex {
    /// In cells.
    pub position: Vec3,
    /// A bit for each wall of the tank that it lies in: the low and the high one of x, then of y and z.
    pub walls: u8,
    /// If there may be others in the same place, what they have in common.
    pub name: Option<Name>,
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Row([f32; SAMPLES]);

pub(super) struct SampleBlock {
    /// Rows along x, by z and then y. All zero between uses.
    rows: Vec<[Row; LAYER]>,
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
            rows: vec![[Row::default(); LAYER]; SAMPLES],
            insides: [0; _],
            vertices: vec![[0; 3]; SAMPLES * SAMPLES * SAMPLES],
            corner: IVec3::ZERO,
        }
    }

    /// `entries` are those of one block.
    pub fn patch(
        &mut self,
        level: Level,
        grid: &SampleGrid,
        clumps: &[Vec<Blob>],
        entries: &[BlockEntry],
    ) -> BlockPatch {
        self.corner = IVec3::from(entries[0].0) * CELLS;
        let (low, high) =
            ((grid.low - self.corner).max(IVec3::ZERO), (grid.high - self.corner).min(IVec3::splat(CELLS)));
        let (mut first, mut last) = (IVec3::splat(CELLS), IVec3::ZERO);
        let in_tank = (0..=CELLS).filter(|x| (low.x..=high.x).contains(x)).fold(0, |bits, x| bits | 1 << x);
        dispatch!(level, simd => {
            for blob in entries.iter().flat_map(|entry| &clumps[entry.1 as usize]) {
                let start = blob.first - self.corner;
                let (from, to) = (start.max(low), (start + WIDTH - 1).min(high));
                if from.cmple(to).all() {
                    self.add(simd, blob, start, from, to);
                    (first, last) = (first.min(from), last.max(to));
                }
            }
            for z in first.z as usize..(last.z + 1) as usize {
                for y in first.y as usize..(last.y + 1) as usize {
                    let inside = f32x16::load_array(simd, self.rows[z][BAND + y].0).simd_gt(LEVEL);
                    self.insides[z * SAMPLES + y] = inside.to_bitmask() as u32 & in_tank;
                }
            }
        });
        // The surface is within a cell of the samples that were touched.
        let span = |axis: usize| (first[axis] - 1).max(0) as usize..(last[axis] + 2).min(CELLS + 1) as usize;
        let mut patch = BlockPatch::default();
        self.cut_edges(grid, span(1), span(2), &mut patch);
        self.join(grid, span(1), span(2), &mut patch);
        span(2).for_each(|z| self.rows[z].fill(Row::default()));
        self.insides.fill(0);
        patch
    }

    /// `from` and `to` are the first and last samples that count. It may touch a few rows past those.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, blob: &Blob, start: IVec3, from: IVec3, to: IVec3) {
        let (skipped, lanes) =
            ((from - start).as_usizevec3(), mask32x16::from_bitmask(simd, (2 << to.x) - (1 << from.x)));
        let across =
            f32x16::from_slice(simd, &blob.weights.as_flattened()[skipped.x..][..SAMPLES]).expand(lanes);
        let layers = &mut self.rows[from.z as usize..to.z as usize + 1];
        for (y, ups) in
            [start.y, start.y + BAND as i32].into_iter().zip(blob.weights[1].as_chunks::<BAND>().0)
        {
            if y > to.y || y + BAND as i32 <= from.y {
                continue;
            }
            let (y, band) = (
                (y + BAND as i32) as usize,
                [across * ups[0], across * ups[1], across * ups[2], across * ups[3]],
            );
            for (layer, deep) in layers.iter_mut().zip(&blob.weights[2][skipped.z..]) {
                for (row, weights) in layer[y..y + BAND].iter_mut().zip(band) {
                    row.0 = *(f32x16::load_array(simd, row.0) + weights * *deep);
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
        let value = |at: IVec3| self.rows[at.z as usize][BAND + at.y as usize].0[at.x as usize] - LEVEL;
        let (near, far) = (value(sample), value(sample + IVec3::AXES[axis]));
        let mut position = from.as_vec3();
        position[axis] += near / (near - far);
        let is_shared = sample[(axis + 1) % 3] % CELLS == 0 || sample[(axis + 2) % 3] % CELLS == 0;
        Vertex { position, walls, name: is_shared.then_some((from, axis as u8)) }
    }

    fn join(&self, grid: &SampleGrid, ys: Range<usize>, zs: Range<usize>, patch: &mut BlockPatch) {
        // The cells that lie just outside each wall.
        let layers: [i32; 6] =
            std::array::from_fn(|wall| ([grid.low - 1, grid.high][wall % 2] - self.corner)[wall / 2]);
        let mut wet = [WetCells::default(); 6];
        for z in zs.start..zs.end.saturating_sub(1) {
            for y in ys.start..ys.end.saturating_sub(1) {
                let row = z * SAMPLES + y;
                let [a, b, c, d] = [0, 1, SAMPLES, SAMPLES + 1].map(|step| self.insides[row + step]);
                let (any, all) = (a | b | c | d, a & b & c & d);
                for x in bits((any | any >> 1) & !(all & all >> 1) & ((1 << CELLS) - 1)) {
                    let case = (a >> x & 3) | (b >> x & 3) << 2 | (c >> x & 3) << 4 | (d >> x & 3) << 6;
                    let cell = [x, y, z];
                    let is_flat =
                        |wall: &usize| case == WALL_CORNERS[*wall] && cell[wall / 2] as i32 == layers[*wall];
                    if let Some(wall) = (0..6).find(is_flat) {
                        wet[wall][cell[(wall / 2 + 2) % 3]] |= 1 << cell[(wall / 2 + 1) % 3];
                        continue;
                    }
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
        for (wall, wet) in wet.into_iter().enumerate() {
            let vertex = |column: usize, row: usize| {
                let mut sample = [layers[wall] as usize, column, row];
                sample.rotate_right(wall / 2);
                self.vertices[(sample[2] * SAMPLES + sample[1]) * SAMPLES + sample[0]][wall / 2]
            };
            Pane::cover(wall, wet, vertex, &mut patch.panes);
        }
    }
}

/// The numbers of those that are set.
fn bits(mut word: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = word.trailing_zeros() as usize;
        word &= word.checked_sub(1)?;
        Some(lowest)
    })
}
