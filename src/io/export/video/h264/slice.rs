//! Codes one frame, as bands that know nothing of each other and so can be coded at once.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::Level;
use glam::IVec2;
use rayon::prelude::*;

use super::choice::Chooser;
use super::frame::{Block, Decoded, Source};
use super::macroblock::{Macroblock, Motion, Neighbours};
use super::planes::Planes;
use super::syntax::Writer;

/// The most rows of blocks in a slice. Each slice has to learn its odds afresh, which takes bits.
const SLICE_ROWS: usize = 24;
/// Two of these must not differ by more than a block can say.
const QUANTISERS: Range<i32> = 11..37;

#[derive(Clone, Copy)]
pub(super) struct Reference<'a> {
    pub source: &'a Source,
    pub decoded: &'a Decoded,
    pub planes: &'a Planes,
}

pub(super) struct Task<'a> {
    pub source: &'a Source,
    /// The earlier and the later frame that it is predicted from.
    pub sides: [Option<Reference<'a>>; 2],
    /// Whether others are predicted from it.
    pub is_kept: bool,
    pub quantiser: i32,
    pub columns: usize,
}

pub(super) struct Slice {
    pub first_block: usize,
    pub bytes: Vec<u8>,
}

impl Task<'_> {
    pub fn is_key(&self) -> bool {
        self.sides[0].is_none()
    }

    #[inline(always)]
    pub fn is_still(&self, side: usize, block: usize) -> bool {
        self.sides[side].is_some_and(|it| self.source.is_still(it.source, block))
    }

    /// At a block's vector to the earlier frame, from how the one in its place moved in another.
    pub fn guess(&self, block: usize) -> Option<IVec2> {
        match self.sides {
            [_, Some(later)] => later.decoded.macroblocks[block].motion[0].map(|vector| vector / 2),
            [earlier, None] => earlier?.decoded.macroblocks[block].motion[0],
        }
    }

    /// What is decoded has no blocks unless it is kept.
    pub fn run(&self, level: Level) -> (Vec<Slice>, Decoded) {
        let (columns, count) = (self.columns, self.source.blocks.len());
        let length = (count / columns).div_ceil((count / columns).div_ceil(SLICE_ROWS)) * columns;
        let code = |index: usize| self.slice(level, index * length..count.min((index + 1) * length));
        let bands: Vec<_> = (0..count.div_ceil(length)).into_par_iter().map(code).collect();
        let (slices, bands): (Vec<Slice>, Vec<Decoded>) = bands.into_iter().unzip();
        let whole = bands.into_iter().reduce(|mut whole, mut band| {
            whole.blocks.append(&mut band.blocks);
            whole.macroblocks.append(&mut band.macroblocks);
            whole
        });
        (slices, whole.expect("a frame has a row"))
    }

    fn slice(&self, level: Level, range: Range<usize>) -> (Slice, Decoded) {
        let (columns, mut writer) =
            (self.columns, Writer::new(self.sides.iter().flatten().count(), self.quantiser));
        let (mut macroblocks, mut blocks) =
            (Vec::with_capacity(range.len()), Vec::with_capacity(range.len()));
        let mut choices = Default::default();
        for (at, column) in range.clone().zip((0..columns).cycle()) {
            let neighbours = Neighbours::of(&macroblocks, column, columns);
            let motion = neighbours.skipped_motion(self.sides[1].map(|later| &later.decoded.macroblocks[at]));
            writer.begin_block(at == range.start);
            if self.is_unchanged(motion, at) {
                writer.skip(&neighbours, true);
                blocks.extend(self.is_kept.then(|| self.in_place(motion, at)));
                macroblocks.push(Macroblock { motion, ..Macroblock::default() });
                continue;
            }
            let corner = 16 * IVec2::new(column as i32, (at / columns) as i32);
            self.source.blocks.get(at + 2).inspect(|block| block.fetch());
            self.sides.iter().flatten().for_each(|side| side.planes.fetch_ahead(corner));
            let quantiser = self.quantiser_of(&self.source.blocks[at], writer.quantiser());
            let around = self.is_kept.then(|| Neighbours::of(&blocks, column, columns));
            Chooser { task: self, level, at, corner, quantiser, neighbours, around }
                .choose(motion, &mut choices);
            let [choice, _] = &choices;
            writer.block(&choice.macroblock, &neighbours, &choice.residual, quantiser);
            blocks.extend(self.is_kept.then(|| Arc::new(choice.decoded(level, quantiser))));
            macroblocks.push(choice.macroblock);
        }
        (Slice { first_block: range.start, bytes: writer.finish() }, Decoded { blocks, macroblocks, columns })
    }

    /// The prediction of a block whose vectors are zero.
    #[inline(always)]
    fn in_place(&self, motion: Motion, block: usize) -> Arc<Block> {
        let of = |side: usize| motion[side].and(self.sides[side]).map(|it| &it.decoded.blocks[block]);
        match (of(0), of(1)) {
            (Some(earlier), Some(later)) if !Arc::ptr_eq(earlier, later) => Arc::new(earlier.mean(later)),
            (earlier, later) => earlier.or(later).expect("there is a vector").clone(),
        }
    }

    /// Whether this motion takes a block from frames in which it was just the same. In a drawn film, most are.
    #[inline(always)]
    fn is_unchanged(&self, motion: Motion, block: usize) -> bool {
        (0..2).all(|side| motion[side].is_none_or(|it| it == IVec2::ZERO && self.is_still(side, block)))
    }

    /// Finer where a block is smooth, since errors show most there. A small change from the `last` is not worth saying.
    fn quantiser_of(&self, block: &Block, last: i32) -> i32 {
        let samples = block.luma.as_flattened().iter().map(|sample| u32::from(*sample));
        let (sum, squares) = samples.fold((0, 0), |(sum, squares), it| (sum + it, squares + it * it));
        let energy = squares - sum * sum / 256;
        let wanted = self.quantiser + (3 * (energy.max(64).ilog2() as i32 - 14)).div_euclid(4);
        if wanted.abs_diff(last) <= 1 { last } else { wanted.clamp(QUANTISERS.start, QUANTISERS.end - 1) }
    }
}
