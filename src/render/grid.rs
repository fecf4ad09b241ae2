//! How a picture is divided: into tiles that threads own, blocks that fill a vector, and samples.

use glam::{IVec2, Vec2};

use super::lanes::*;

/// The side of a tile in pixels. Its buffers then fit a core's second-level cache.
pub(super) const TILE: usize = 64;
/// The side of a block in pixels. Its sixteen pixels, row by row, are the lanes of a vector.
pub(super) const BLOCK: usize = 4;
/// The side of a tile in blocks.
pub(super) const SPAN: usize = TILE / BLOCK;
pub(super) const BLOCKS: usize = SPAN * SPAN;
/// Vertices and samples lie on a grid of this many steps to a pixel.
pub(super) const SUBPIXELS: i32 = 16;
pub(super) const MOST_SAMPLES: usize = 16;

/// Where a pixel's samples lie, in subpixels from its top left corner.
pub(super) type Pattern = &'static [[i32; 2]];

pub(super) const CENTER: Pattern = &[[8, 8]];
pub(super) const FOUR: Pattern = &[[6, 2], [14, 6], [2, 10], [10, 14]];

/// The standard pattern of graphics cards that has the most samples, up to `samples`.
#[rustfmt::skip]
pub(super) fn pattern(samples: u32) -> Pattern {
    match samples {
        0..2 => CENTER,
        2..4 => &[[12, 12], [4, 4]],
        4..8 => FOUR,
        8..16 => &[[9, 5], [7, 11], [13, 9], [5, 3], [3, 13], [1, 7], [11, 15], [15, 1]],
        _ => &[
            [9, 9], [7, 5], [5, 10], [12, 7], [3, 6], [10, 13], [13, 11], [11, 3],
            [6, 14], [8, 1], [4, 2], [2, 12], [0, 8], [15, 4], [14, 15], [1, 0],
        ],
    }
}

/// A sample's offset in pixels from the centre of its pixel.
#[inline(always)]
pub(super) fn from_center([x, y]: [i32; 2]) -> [f32; 2] {
    [x as f32 / SUBPIXELS as f32 - 0.5, y as f32 / SUBPIXELS as f32 - 0.5]
}

/// For x and then y, a row for each column or row of blocks: what `$value` makes of each pixel's coordinate.
macro_rules! by_pixel {
    ($pixel:ident => $value:expr) => {{
        let mut table = [[LaneRow([0 as _; LANES]); SPAN]; 2];
        let mut n = 0;
        while n < 2 * SPAN * LANES {
            let (axis, block, lane) = (n / (SPAN * LANES), n / LANES % SPAN, n % LANES);
            let $pixel = block * BLOCK + if axis == 0 { lane % BLOCK } else { lane / BLOCK };
            table[axis][block].0[lane] = $value;
            n += 1;
        }
        table
    }};
}

/// The centres of a block's pixels, from the tile's corner.
#[inline(always)]
pub(super) fn centers<S: Simd>(simd: S, block: usize) -> (Floats<S>, Floats<S>) {
    static TABLE: [[LaneRow; SPAN]; 2] = by_pixel!(pixel => pixel as f32 + 0.5);
    (TABLE[0][block % SPAN].load(simd), TABLE[1][block / SPAN % SPAN].load(simd))
}

/// The top left corners of a block's pixels, in subpixels from the tile's.
#[inline(always)]
pub(super) fn corners<S: Simd>(simd: S, block: usize) -> (Ints<S>, Ints<S>) {
    static TABLE: [[LaneRow<i32>; SPAN]; 2] = by_pixel!(pixel => pixel as i32 * SUBPIXELS);
    (TABLE[0][block % SPAN].load(simd), TABLE[1][block / SPAN % SPAN].load(simd))
}

/// For each width up to four, the offsets of a rectangle's blocks from its first, row by row.
const RECTANGLES: [LaneRow<i32>; 4] = {
    let (mut table, mut n) = ([LaneRow([0; LANES]); 4], 0);
    while n < 4 * LANES {
        let (width, lane) = (n / LANES + 1, n % LANES);
        table[width - 1].0[lane] = (lane / width * SPAN + lane % width) as i32;
        n += 1;
    }
    table
};

/// A rectangle of pixels, blocks or tiles, both corners included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct GridRect {
    pub min: IVec2,
    pub max: IVec2,
}

impl GridRect {
    /// The pixels of a picture of `size` that a box touches, if any.
    #[inline(always)]
    pub fn touching(min: Vec2, max: Vec2, size: IVec2) -> Option<GridRect> {
        let visible = max.x >= 0.0 && max.y >= 0.0 && min.x < size.x as f32 && min.y < size.y as f32;
        visible.then(|| GridRect { min: min.as_ivec2().max(IVec2::ZERO), max: max.as_ivec2().min(size - 1) })
    }

    /// The cells, `side` of this rectangle's units across, that it touches.
    #[inline(always)]
    pub fn cells(self, side: usize) -> GridRect {
        GridRect { min: self.min >> side.ilog2(), max: self.max >> side.ilog2() }
    }

    pub fn union(self, other: GridRect) -> GridRect {
        GridRect { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline(always)]
    pub fn meeting(self, other: GridRect) -> Option<GridRect> {
        let (min, max) = (self.min.max(other.min), self.max.min(other.max));
        min.cmple(max).all().then_some(GridRect { min, max })
    }

    /// The numbers of a tile's blocks, row by row.
    #[inline(always)]
    pub fn blocks(self) -> impl Iterator<Item = usize> {
        self.rows().flat_map(move |row| self.columns().map(move |column| (row * SPAN + column) % BLOCKS))
    }

    #[inline(always)]
    pub fn has_block(self, block: usize) -> bool {
        self.columns().contains(&(block % SPAN)) && self.rows().contains(&(block / SPAN))
    }

    /// Writes the numbers of a tile's blocks, plus `base`, into a list that has a vector to spare. Returns how many.
    #[inline(always)]
    pub fn list<S: Simd>(self, simd: S, base: usize, list: &mut [i32]) -> usize {
        let first = base as i32 + self.min.y * SPAN as i32 + self.min.x;
        let [width, height] = (self.max - self.min + 1).as_usizevec2().to_array();
        if width.max(height) <= BLOCK {
            (RECTANGLES[(width - 1) % 4].load(simd) + first).store_slice(&mut list[..LANES]);
        } else {
            for row in 0..height {
                (LANE.load(simd) + (first + (row * SPAN) as i32))
                    .store_slice(&mut list[row * width..][..LANES]);
            }
        }
        width * height
    }

    #[inline(always)]
    pub fn columns(self) -> std::ops::Range<usize> {
        self.min.x as usize..(self.max.x + 1) as usize
    }

    #[inline(always)]
    pub fn rows(self) -> std::ops::Range<usize> {
        self.min.y as usize..(self.max.y + 1) as usize
    }
}

/// The part of a picture that one tile shows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    /// Of the top left pixel, from the picture's top left.
    pub origin: IVec2,
    /// The same corner in pixels from the picture's centre.
    pub corner: Vec2,
    /// Less than a whole tile at the picture's right and bottom.
    pub size: IVec2,
    pub pattern: Pattern,
}

impl Window {
    pub fn new(origin: IVec2, picture: IVec2, pattern: Pattern) -> Window {
        let corner = origin.as_vec2() - picture.as_vec2() / 2.0;
        Window { origin, corner, size: (picture - origin).min(IVec2::splat(TILE as i32)), pattern }
    }

    /// The blocks under those of the picture's `pixels` that are in this tile.
    #[inline(always)]
    pub fn blocks(&self, pixels: GridRect) -> GridRect {
        let (min, max) = (pixels.min - self.origin, pixels.max - self.origin);
        GridRect { min: min.max(IVec2::ZERO), max: max.min(self.size - 1) }.cells(BLOCK)
    }

    /// The same for pixels that may all be elsewhere.
    #[inline(always)]
    pub fn blocks_under(&self, pixels: GridRect) -> Option<GridRect> {
        pixels
            .meeting(GridRect { min: self.origin, max: self.origin + self.size - 1 })
            .map(|own| self.blocks(own))
    }

    /// A bit for each sample of a pixel.
    #[inline(always)]
    pub fn all_samples(&self) -> i32 {
        (1 << self.pattern.len()) - 1
    }
}
