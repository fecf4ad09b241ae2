//! A picture before the overlay is drawn and its light is rounded to bytes.
//!
//! It is kept tile by tile, so that a thread owns what it draws, and a tile holds only the channels that it needs.

use glam::IVec2;

use super::grid::{BLOCK, SPAN, TILE};
use super::lanes::*;
use crate::base::prefetch;

/// The vectors in a row of a tile.
pub(super) const ACROSS: usize = TILE / LANES;

/// One row of a tile's pixels, channel after channel.
pub(super) type TileRow<const N: usize> = [[LaneRow; ACROSS]; N];

#[derive(Default)]
pub(super) struct FloatFrame {
    pub size: IVec2,
    /// In rows from the top left.
    pub tiles: Vec<FrameTile>,
}

/// Each list has [`TILE`] rows, or none if it is not kept. What lies beyond the picture's edge means nothing.
#[derive(Default)]
pub(super) struct FrameTile {
    /// Linear light times alpha, and alpha. Additive light may take it over 1.
    pub color: Vec<TileRow<4>>,
    /// Whether it does.
    pub passes_white: bool,
    /// The view's depth of the nearest thing in the pixel that hides what is behind it, or else
    /// [`NOTHING`](super::raster::NOTHING).
    pub depth: Vec<TileRow<1>>,
    /// The light that the screen cannot show. Empty where there is none.
    pub spill: Vec<TileRow<3>>,
    /// The colour without the veil; then the veil's alpha and its mean depth. The *veil* is all that lies before
    /// `depth` and lets it show. Empty where there is none.
    pub veil: Vec<TileRow<6>>,
}

impl FrameTile {
    /// Keeps its own memory.
    pub fn copy_from(&mut self, other: &FrameTile) {
        self.color.clone_from(&other.color);
        self.depth.clone_from(&other.depth);
        self.spill.clone_from(&other.spill);
        self.veil.clone_from(&other.veil);
    }
}

impl FloatFrame {
    pub fn resize(&mut self, size: IVec2) {
        self.size = size;
        self.tiles.resize_with(self.columns() * (size.y as usize).div_ceil(TILE), FrameTile::default);
    }

    pub fn columns(&self) -> usize {
        (self.size.x as usize).div_ceil(TILE)
    }

    /// The number of the tile that holds a pixel.
    #[inline(always)]
    pub fn number_at(&self, x: usize, y: usize) -> usize {
        y / TILE * self.columns() + x / TILE
    }

    #[inline(always)]
    pub fn tile_at(&self, x: usize, y: usize) -> &FrameTile {
        &self.tiles[self.number_at(x, y)]
    }

    #[inline(always)]
    pub fn color_at(&self, x: usize, y: usize) -> [f32; 4] {
        pixel(&self.tile_at(x, y).color[y % TILE], x)
    }

    #[inline(always)]
    pub fn depth_at(&self, x: usize, y: usize) -> f32 {
        pixel(&self.tile_at(x, y).depth[y % TILE], x)[0]
    }
}

#[inline(always)]
fn pixel<const N: usize>(row: &TileRow<N>, x: usize) -> [f32; N] {
    let mut values = [0.0; N];
    for (value, channel) in values.iter_mut().zip(row) {
        *value = channel[x / LANES % ACROSS].0[x % LANES];
    }
    values
}

/// The sixteen pixels of a row that start at the picture's column `x`.
#[inline(always)]
pub(super) fn vectors_at<S: Simd, const N: usize>(simd: S, row: &TileRow<N>, x: usize) -> [Floats<S>; N] {
    let mut values = [floats(simd, 0.0); N];
    for n in 0..N {
        values[n] = row[n][x / LANES % ACROSS].load(simd);
    }
    values
}

/// Fetches them ahead of time, for a filter that goes along the picture's rows and so leaps from tile to tile.
#[inline(always)]
pub(super) fn prefetch_at<const N: usize>(rows: &[TileRow<N>], x: usize, y: usize) {
    if let Some(row) = rows.get(y) {
        for channel in row {
            prefetch(&channel[x / LANES % ACROSS]);
        }
    }
}

/// Lays a tile's blocks out as rows.
#[inline(always)]
pub(super) fn blocks_to_rows<'a, const N: usize>(
    block: impl Fn(usize) -> &'a [LaneRow; N],
    rows: &mut Vec<TileRow<N>>,
) {
    rows.resize(TILE, [[LaneRow::default(); ACROSS]; N]);
    for (y, rows) in rows.as_chunks_mut::<BLOCK>().0.iter_mut().enumerate() {
        for x in 0..SPAN {
            let (vector, part) = (x / BLOCK, x % BLOCK);
            for (channel, lanes) in block(y * SPAN + x).iter().enumerate() {
                let ([a, b, c, d], lines) = (&mut *rows, lanes.0.as_chunks::<BLOCK>().0);
                a[channel][vector].0.as_chunks_mut().0[part] = lines[0];
                b[channel][vector].0.as_chunks_mut().0[part] = lines[1];
                c[channel][vector].0.as_chunks_mut().0[part] = lines[2];
                d[channel][vector].0.as_chunks_mut().0[part] = lines[3];
            }
        }
    }
}

/// The reverse of [`blocks_to_rows`].
#[inline(always)]
pub(super) fn rows_to_blocks<const N: usize>(rows: &[TileRow<N>], blocks: &mut [[LaneRow; N]]) {
    for ([a, b, c, d], blocks) in rows.as_chunks::<BLOCK>().0.iter().zip(blocks.as_chunks_mut::<SPAN>().0) {
        for (x, block) in blocks.iter_mut().enumerate() {
            let (vector, part) = (x / BLOCK, x % BLOCK);
            for (channel, lanes) in block.iter_mut().enumerate() {
                let lines = lanes.0.as_chunks_mut::<BLOCK>().0;
                lines[0] = a[channel][vector].0.as_chunks().0[part];
                lines[1] = b[channel][vector].0.as_chunks().0[part];
                lines[2] = c[channel][vector].0.as_chunks().0[part];
                lines[3] = d[channel][vector].0.as_chunks().0[part];
            }
        }
    }
}
