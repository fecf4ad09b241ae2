//! Chooses how to code one block: of the few ways that look likely, the one whose error and bits cost least.

use std::sync::Arc;

use fearless_simd::Level;
use glam::IVec2;

use super::frame::{Block, distance};
use super::inter::predict;
use super::intra::{self, PartBorder};
use super::macroblock::{Coded, Macroblock, Mode, Motion, Neighbours, PART_ORDER};
use super::residual::{Residual, mend_part};
use super::search::{Search, vector_bits};
use super::slice::Task;
use super::transform::{BIT, Quantiser};

/// In 64ths of a step. What is predicted from another frame gains less from small levels.
const INTRA_ROUNDING: i32 = 24;
const INTER_ROUNDING: i32 = 18;
/// About how many bits each mode takes, before its vectors and levels.
const DIRECT_BITS: i32 = 6;
const MOVED_BITS: i32 = 6;
const WHOLE_BITS: i32 = 12;
const PARTS_BITS: i32 = 14;
/// A block that costs less than this many bits is not tried in parts, which is slow.
const WORTH_PARTS: i32 = 160;
/// No other motion is looked for if levels would mend less than this many bits' worth.
const WORTH_SEARCH: i32 = 16;

pub(super) struct Choice {
    pub macroblock: Macroblock,
    pub residual: Box<Residual>,
    /// The prediction, but with the luma already mended if that is in parts.
    block: Block,
    cost: i32,
}

/// A block and all that it can be predicted from.
pub(super) struct Chooser<'a> {
    pub task: &'a Task<'a>,
    pub level: Level,
    /// Its index in the frame, and its first pixel.
    pub at: usize,
    pub corner: IVec2,
    pub quantiser: i32,
    pub neighbours: Neighbours<'a, Macroblock>,
    /// `None` in a frame that is not decoded, since nothing is predicted from it.
    pub around: Option<Neighbours<'a, Arc<Block>>>,
}

impl Choice {
    fn keep_cheaper(&mut self, other: Choice) {
        if other.cost < self.cost {
            *self = other;
        }
    }

    /// As a player will have it.
    pub fn decoded(&self, level: Level, quantiser: i32) -> Block {
        let (mut block, quantiser) = (self.block, Quantiser { number: quantiser, rounding: 0 });
        if self.macroblock.coded != Coded::default() {
            if !matches!(self.macroblock.mode, Mode::Parts(_)) {
                self.residual.mend_luma(level, &mut block.luma, quantiser);
            }
            self.residual.mend_chroma(level, &mut block.chroma, quantiser);
        }
        block
    }
}

impl Chooser<'_> {
    fn source(&self) -> &Block {
        &self.task.source.blocks[self.at]
    }

    /// The distance that is worth a bit.
    fn bit(&self) -> i32 {
        ([16, 18, 20, 23, 25, 29][self.quantiser as usize % 6] << (self.quantiser / 6) >> 6).max(1)
    }

    /// `skipped` is the motion that it would have if it were.
    pub fn choose(&self, skipped: Motion) -> Choice {
        if self.task.is_key() {
            return self.intra(None).expect("a key frame is decoded");
        }
        let is_between = self.task.sides[1].is_some();
        let block = self.predict(skipped);
        let mut best = self.inter(if is_between { Mode::Direct } else { Mode::Moved }, skipped, block);
        let skipping = best.residual.bare_cost;
        let still = (0..2).find(|side| self.task.is_still(*side, self.at));
        if skipping - best.residual.cost > WORTH_SEARCH * BIT || still.is_some() {
            let (motion, block) = match still {
                Some(side) => {
                    let motion = std::array::from_fn(|at| (at == side).then_some(IVec2::ZERO));
                    (motion, self.predict(motion))
                }
                None => self.search(),
            };
            if motion != skipped {
                best.keep_cheaper(self.inter(Mode::Moved, motion, block));
            }
            if let Some(intra) = self.intra(Some(&best)) {
                best.keep_cheaper(intra);
            }
        }
        if skipping <= best.cost {
            (best.macroblock, best.block) = (Macroblock { motion: skipped, ..Macroblock::default() }, block);
        }
        best
    }

    fn predict(&self, motion: Motion) -> Block {
        let of = |side: usize| {
            Some(predict(self.level, self.task.sides[side]?.decoded, self.corner, motion[side]?))
        };
        match (of(0), of(1)) {
            (Some(earlier), Some(later)) => earlier.mean(&later),
            (earlier, later) => earlier.or(later).expect("there is a vector"),
        }
    }

    fn surprises(&self, motion: Motion) -> [Option<IVec2>; 2] {
        [0, 1].map(|side| Some(motion[side]? - self.neighbours.expected(side).unwrap_or_default()))
    }

    fn motion_bits(&self, motion: Motion) -> i32 {
        self.surprises(motion).into_iter().flatten().map(|surprise| 1 + vector_bits(surprise)).sum()
    }

    fn inter(&self, mode: Mode, motion: Motion, block: Block) -> Choice {
        let quantiser = Quantiser { number: self.quantiser, rounding: INTER_ROUNDING };
        let residual = Residual::of(self.level, self.source(), &block, quantiser);
        let mut macroblock = Macroblock { mode, motion, coded: residual.coded, ..Macroblock::default() };
        let mut bits = DIRECT_BITS;
        if mode == Mode::Moved {
            let size = |surprise: Option<IVec2>| surprise.unwrap_or_default().abs().min(IVec2::splat(255));
            macroblock.surprise = self.surprises(motion).map(|it| size(it).as_u8vec2().to_array());
            bits = MOVED_BITS + self.motion_bits(motion);
        }
        Choice { macroblock, block, cost: residual.cost + BIT * bits, residual }
    }

    fn search(&self) -> (Motion, Block) {
        let source = &self.source().luma;
        let find = |side: usize, guess: Option<IVec2>| {
            let frame = self.task.sides[side]?.decoded;
            let expected = self.neighbours.expected(side).unwrap_or_default();
            let [left, above, beyond] = self.neighbours.vectors(side);
            let search =
                Search { source, corner: self.corner, expected, bit: self.bit(), is_wide: self.task.is_kept };
            let vector = search.run(self.level, frame, [left, above, beyond, guess]);
            Some((vector, predict(self.level, frame, self.corner, vector)))
        };
        let (back, earlier) = find(0, self.task.guess(self.at)).expect("it is no key frame");
        let Some((ahead, later)) = find(1, Some(-back)) else { return ([Some(back), None], earlier) };
        let both = earlier.mean(&later);
        let ways = [
            ([Some(back), None], &earlier),
            ([None, Some(ahead)], &later),
            ([Some(back), Some(ahead)], &both),
        ];
        let cost = |(motion, block): &(Motion, &Block)| {
            distance(source, &block.luma)
                + distance(&self.source().chroma, &block.chroma)
                + self.bit() * self.motion_bits(*motion)
        };
        let (motion, block) = ways.into_iter().min_by_key(cost).expect("there are three");
        (motion, *block)
    }

    /// `None` if it has no hope against its `rival`.
    fn intra(&self, rival: Option<&Choice>) -> Option<Choice> {
        fn nearest<const W: usize>(
            source: &[[u8; W]; 16],
            ways: &[Option<[[u8; W]; 16]>],
        ) -> (u8, [[u8; W]; 16]) {
            let ways = (0..).zip(ways).filter_map(|(direction, way)| Some((direction, way.as_ref()?)));
            let (direction, way) = ways.min_by_key(|(_, way)| distance(source, way)).expect("one is level");
            (direction, *way)
        }
        let (around, source) = (self.around.as_ref()?, self.source());
        let to_beat = rival.map_or(i32::MAX, |rival| rival.cost);
        if to_beat < 2 * WHOLE_BITS * BIT {
            return None;
        }
        let (direction, luma) = nearest(&source.luma, &intra::whole_lumas(around));
        if rival.is_some_and(|it| distance(&source.luma, &luma) > 4 * distance(&source.luma, &it.block.luma))
        {
            return None;
        }
        let (chroma_direction, chroma) = nearest(&source.chroma, &intra::chromas(around));
        let (quantiser, mut residual) =
            (Quantiser { number: self.quantiser, rounding: INTRA_ROUNDING }, Box::<Residual>::default());
        residual.add_chroma(self.level, [&source.chroma, &chroma], quantiser);
        let chroma_cost = residual.cost;
        residual.add_luma(self.level, [&source.luma, &luma], quantiser, true);
        let (mode, coded) = (Mode::Whole(direction), residual.coded);
        let macroblock = Macroblock { mode, chroma_direction, coded, ..Macroblock::default() };
        let cost = residual.cost + WHOLE_BITS * BIT;
        let mut choice = Choice { macroblock, block: Block { luma, chroma }, cost, residual };
        if cost.min(to_beat) - chroma_cost > WORTH_PARTS * BIT {
            self.try_parts(around, &mut choice, chroma_cost + PARTS_BITS * BIT, cost.min(to_beat));
        }
        Some(choice)
    }

    /// Replaces the luma of `choice`, if all comes to less than `to_beat`. `cost` is that of the rest.
    fn try_parts(&self, around: &Neighbours<Arc<Block>>, choice: &mut Choice, mut cost: i32, to_beat: i32) {
        let quantiser = Quantiser { number: self.quantiser, rounding: INTRA_ROUNDING };
        let (mut luma, mut directions, mut levels, mut coded) = ([[0; 16]; 16], [0; 16], [[0; 16]; 16], 0);
        for part in PART_ORDER {
            let (x, y, border) = (part % 4, part / 4 * 4, PartBorder::of(around, &luma, part));
            let source = std::array::from_fn(|row| self.source().luma[y + row].as_chunks().0[x]);
            let expected = usize::from(self.neighbours.expected_direction(&directions, part));
            let bits = |direction: usize| if direction == expected { 1 } else { 4 };
            let (mut least, mut direction, mut prediction) = (i32::MAX, 0, source);
            for (way, samples) in (0..9).filter_map(|way| Some((way, border.predict(way)?))) {
                let cost = distance(&source, &samples) + self.bit() * bits(way);
                if cost < least {
                    (least, direction, prediction) = (cost, way, samples);
                }
            }
            let (part_cost, part_levels) = mend_part(self.level, source, &mut prediction, quantiser);
            cost += part_cost + BIT * bits(direction);
            if cost >= to_beat {
                return;
            }
            if let Some(part_levels) = part_levels {
                levels.iter_mut().zip(part_levels).for_each(|(levels, level)| levels[part] = level);
                coded |= 1 << part;
            }
            directions[part] = direction as u8;
            (0..4).for_each(|row| luma[y + row].as_chunks_mut().0[x] = prediction[row]);
        }
        choice.residual.coded = Coded { luma: coded, luma_means: false, ..choice.residual.coded };
        (choice.macroblock.mode, choice.macroblock.coded) = (Mode::Parts(directions), choice.residual.coded);
        (choice.residual.luma, choice.block.luma, choice.cost) = (levels, luma, cost);
    }
}
