//! A decoded frame laid out for others to be predicted from: its luma at every half pixel, and its chroma, with
//! margins that repeat its edges (section 8.4.2.2.1).
//!
//! They are cut into upright strips that overlap, so that all that a block reads lies together in memory. They serve
//! one frame after another, and only what differs from the last is worked out again.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use glam::IVec2;
use rayon::prelude::*;

use super::frame::{Block, Decoded};
use crate::base::limits::memory::Exemption;
use crate::base::prefetch;

/// In pixels: a strip's width, how far on the next starts, and how far outside the frame the first does.
const WIDTH: usize = 64;
const STEP: usize = 48;
const MARGIN: i32 = 24;
/// Sixteen rows of a strip are worked out at once, from the middle of so many blocks across and two down.
const BLOCKS: usize = 5;

/// By whether the place is between columns, and twice whether it is between rows.
type LumaRow = [[u8; WIDTH]; 4];
/// Cb and Cr.
type ChromaRow = [[u8; WIDTH / 2]; 2];

#[derive(Default)]
pub(super) struct Planes {
    /// One strip after another.
    lumas: Vec<Aligned<LumaRow>>,
    chromas: Vec<Aligned<ChromaRow>>,
    /// A strip's.
    height: usize,
    /// The frame's, and its size in pixels.
    blocks: Vec<Arc<Block>>,
    size: IVec2,
    /// They may be larger than the pictures, but are no part of what a script asks for.
    _exemption: Exemption,
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Aligned<T>(T);

/// Sixteen by sixteen samples of luma.
#[derive(Clone, Copy)]
pub(super) struct Square<'a> {
    rows: &'a [Aligned<LumaRow>; 16],
    phase: usize,
    left: usize,
}

impl<'a> Square<'a> {
    #[inline(always)]
    pub fn row(self, y: usize) -> &'a [u8; 16] {
        self.rows[y].0[self.phase][self.left..].first_chunk().expect("strips overlap")
    }
}

impl Planes {
    fn new(size: IVec2) -> Planes {
        let height = (size.y + 2 * MARGIN) as usize;
        let count = height * ((size.x + MARGIN + 4) as usize / STEP + 1);
        let _exemption = Exemption::of(count * (size_of::<LumaRow>() + size_of::<ChromaRow>() / 2));
        let (lumas, chromas) = (vec![Aligned([[0; _]; _]); count], vec![Aligned([[0; _]; _]); count / 2]);
        Planes { lumas, chromas, height, blocks: Vec::new(), size, _exemption }
    }

    /// Every frame that they are given has one size.
    pub fn hold(&mut self, level: Level, frame: &Decoded) {
        let last = IVec2::new(frame.columns as i32, (frame.blocks.len() / frame.columns) as i32) - 1;
        let mut has_changed = vec![true; frame.blocks.len()];
        if self.blocks.is_empty() {
            *self = Planes { blocks: frame.blocks.clone(), ..Planes::new(16 * (last + 1)) };
        } else {
            for ((held, block), has_changed) in
                self.blocks.iter_mut().zip(&frame.blocks).zip(&mut has_changed)
            {
                if Arc::ptr_eq(held, block) { *has_changed = false } else { *held = block.clone() }
            }
        }
        let strips = (self.lumas.par_chunks_mut(self.height), self.chromas.par_chunks_mut(self.height / 2));
        strips.into_par_iter().enumerate().with_min_len(16).for_each(|(strip, (lumas, chromas))| {
            let index = |place: IVec2| place.y as usize * frame.columns + place.x as usize;
            for (row, (lumas, chromas)) in
                lumas.as_chunks_mut().0.iter_mut().zip(chromas.as_chunks_mut().0).enumerate()
            {
                let first = IVec2::new((strip * STEP / 16) as i32, row as i32) - 2;
                let wanted = |at: usize| first + IVec2::new((at % BLOCKS) as i32, (at / BLOCKS) as i32);
                let nearest = |place: IVec2| place.max(IVec2::ZERO).min(last);
                if (0..2 * BLOCKS).any(|at| has_changed[index(nearest(wanted(at)))]) {
                    let mut area = Area { luma: [[0; _]; _], chroma: [[[0; _]; _]; _] };
                    for (at, place) in (0..2 * BLOCKS).map(|at| (at, wanted(at))) {
                        area.lay(at, &frame.blocks[index(nearest(place))], place - nearest(place));
                    }
                    (0..BLOCKS)
                        .for_each(|at| frame.blocks[index(nearest(wanted(at) + 2 * IVec2::Y))].fetch());
                    dispatch!(level, _simd => area.cut(lumas, chromas));
                }
            }
        });
    }

    /// Starts to fetch a third of the rows that blocks in the next strip will read.
    #[inline(always)]
    pub fn fetch_ahead(&self, corner: IVec2) {
        let (row, left) = self.find(1, corner + IVec2::new(STEP as i32, 0));
        let (lumas, chromas) = (self.lumas.as_ptr(), self.chromas.as_ptr());
        let first = row + left / 16 * 8 - 4;
        (0..8 * 4).for_each(|line| prefetch(lumas.wrapping_add(first).wrapping_byte_add(WIDTH * line)));
        (0..4).for_each(|y| prefetch(chromas.wrapping_add(first / 2 + y)));
    }

    /// The two whose mean is the luma of a block, from a place in quarter pixels.
    #[inline(always)]
    pub fn luma(&self, place: IVec2) -> [Square<'_>; 2] {
        let ((row, left), part) = (self.find(1, place >> 2), (place & 3).as_usizevec2());
        let (a, b) = (part / 2, (part + 1) / 2);
        let rows = &self.lumas[row..row + 17];
        let square = |x: usize, y: usize| Square {
            rows: rows[y / 2..].first_chunk().expect("there is one to spare"),
            phase: x % 2 + 2 * (y % 2),
            left: left + x / 2,
        };
        let [x, other_x] = std::hint::select_unpredictable((a.x + a.y) % 2 == 0, [b.x, a.x], [a.x, b.x]);
        [square(x, a.y), square(other_x, b.y)]
    }

    /// The nine samples of Cb (0) or Cr (1) in each of nine rows, from one of them.
    #[inline(always)]
    pub fn chroma<'a>(&'a self, sample: IVec2) -> impl Fn(usize, usize) -> &'a [u8] {
        let (row, left) = self.find(2, sample);
        let rows = &self.chromas[row..row + 9];
        move |plane, y| &rows[y].0[plane][left..left + 9]
    }

    /// The row and the column of a sample that is `size` pixels wide. Beyond the margin, all is as in it.
    #[inline(always)]
    fn find(&self, size: usize, sample: IVec2) -> (usize, usize) {
        let (least, most) = (IVec2::splat(-MARGIN / size as i32), (self.size + 4) >> (size as i32 - 1));
        let [x, y] = (sample.max(least).min(most) - least).as_uvec2().to_array().map(|it| it as usize);
        (x / (STEP / size) * (self.height / size) + y, x % (STEP / size))
    }
}

/// Blocks side by side.
struct Area {
    luma: [[u8; 16 * BLOCKS]; 32],
    chroma: [[[u8; 8 * BLOCKS]; 16]; 2],
}

impl Area {
    /// Puts in a block or, if the place is `beyond` it in a margin, the edge that faces that way.
    #[inline(always)]
    fn lay(&mut self, at: usize, block: &Block, beyond: IVec2) {
        #[inline(always)]
        fn lay<const W: usize, const ROW: usize>(
            rows: &[[u8; W]],
            at: usize,
            beyond: IVec2,
            into: &mut [[u8; ROW]],
        ) {
            let edge = |steps: i32| (steps != 0).then_some(if steps < 0 { 0 } else { W - 1 });
            let lines =
                into[at / BLOCKS * W..][..W].iter_mut().map(|line| &mut line.as_chunks_mut().0[at % BLOCKS]);
            if beyond == IVec2::ZERO {
                return lines.zip(&rows[..W]).for_each(|(line, row)| *line = *row);
            }
            for (y, line) in lines.enumerate() {
                let row = rows[edge(beyond.y).unwrap_or(y)];
                *line = edge(beyond.x).map_or(row, |x| [row[x]; W]);
            }
        }
        lay(&block.luma, at, beyond, &mut self.luma);
        lay(&block.chroma[..8], at, beyond, &mut self.chroma[0]);
        lay(&block.chroma[8..], at, beyond, &mut self.chroma[1]);
    }

    /// Sets rows of a strip to its middle. Half pixels are by the filter of six taps.
    #[inline(always)]
    fn cut(&self, lumas: &mut [Aligned<LumaRow>; 16], chromas: &mut [Aligned<ChromaRow>; 8]) {
        #[inline(always)]
        fn taps([a, b, c, d, e, f]: [&[u8]; 6]) -> [i16; WIDTH] {
            let mut sums = [0; WIDTH];
            for (x, sum) in sums.iter_mut().enumerate() {
                let pair = |one: &[u8], other: &[u8]| i16::from(one[x]) + i16::from(other[x]);
                *sum = pair(a, f) - 5 * pair(b, e) + 20 * pair(c, d);
            }
            sums
        }
        #[inline(always)]
        fn put(sums: &[i16; WIDTH], into: &mut [u8; WIDTH]) {
            into.iter_mut()
                .zip(sums)
                .for_each(|(sample, sum)| *sample = ((sum + 16) >> 5).clamp(0, 255) as u8);
        }
        let mut sums = [[0; WIDTH]; 16 + 5];
        for (sums, row) in sums.iter_mut().zip(&self.luma[6..]) {
            *sums = taps([&row[6..], &row[7..], &row[8..], &row[9..], &row[10..], &row[11..]]);
        }
        for (y, Aligned([whole, across, down, both])) in lumas.iter_mut().enumerate() {
            let (row, mut middles) = (|step: usize| &self.luma[6 + y + step][8..8 + WIDTH], [0; WIDTH]);
            for (x, middle) in middles.iter_mut().enumerate() {
                let pair = |step: usize| i32::from(sums[y + step][x] + sums[y + 5 - step][x]);
                *middle = ((pair(0) - 5 * pair(1) + 20 * pair(2)) >> 5) as i16;
            }
            whole.copy_from_slice(row(2));
            put(&sums[y + 2], across);
            put(&taps([row(0), row(1), row(2), row(3), row(4), row(5)]), down);
            put(&middles, both);
        }
        for (y, Aligned(planes)) in chromas.iter_mut().enumerate() {
            for (samples, rows) in planes.iter_mut().zip(&self.chroma) {
                samples.copy_from_slice(&rows[4 + y][4..4 + WIDTH / 2]);
            }
        }
    }
}
