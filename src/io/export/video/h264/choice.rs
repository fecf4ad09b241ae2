//! Chooses how to code one block: of the few ways that look likely, the one whose error and bits cost least.

use std::sync::Arc;

use fearless_simd::Level;
use glam::IVec2;

use super::frame::{Block, Luma, distance, means};
use super::inter;
use super::intra::{self, PartBorder};
use super::macroblock::{Coded, Macroblock, Mode, Motion, Neighbours, PART_ORDER};
use super::planes::Planes;
use super::residual::{Residual, mend_part};
use super::search::{Search, vector_bits};
use super::slice::Task;
use super::transform::{BIT, Levels, Quantiser};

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
/// No other motion is looked for if levels would mend less than this many bits' worth: in a frame that none is
/// predicted from, and in one that is kept.
const WORTH_SEARCH: [i32; 2] = [128, 16];

#[derive(Default)]
pub(super) struct Choice {
    pub macroblock: Macroblock,
    pub residual: Residual,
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

    /// Leaves its choice in `best`, and works in `other`. `skipped` is the motion that it would have if it were.
    pub fn choose(&self, skipped: Motion, [best, other]: &mut [Box<Choice>; 2]) {
        if self.task.is_key() {
            self.intra(None, best);
            return;
        }
        let is_between = self.task.sides[1].is_some();
        best.block.luma = self.luma(skipped);
        self.inter(if is_between { Mode::Direct } else { Mode::Moved }, skipped, best);
        let skipping = best.residual.bare_cost;
        let still = (0..2).find(|side| self.task.is_still(*side, self.at));
        let worth = WORTH_SEARCH[usize::from(self.task.is_kept)];
        if skipping - best.residual.cost > worth * BIT || still.is_some() {
            let motion = match still {
                Some(side) => {
                    let motion = std::array::from_fn(|at| (at == side).then_some(IVec2::ZERO));
                    other.block.luma = self.luma(motion);
                    motion
                }
                None => self.search(&mut other.block.luma),
            };
            let miss = |choice: &Choice| distance(&self.source().luma, &choice.block.luma);
            if motion != skipped && (still.is_some() || miss(other) <= miss(best)) {
                self.inter(Mode::Moved, motion, other);
                if other.cost < best.cost.min(skipping) {
                    std::mem::swap(best, other);
                }
            }
            if self.intra(Some(best), other) && other.cost < best.cost.min(skipping) {
                std::mem::swap(best, other);
            }
        }
        if skipping <= best.cost {
            best.macroblock = Macroblock { motion: skipped, ..Macroblock::default() };
        }
    }

    #[inline(always)]
    fn predict<const W: usize>(
        &self,
        motion: Motion,
        from: impl Fn(&Planes, IVec2) -> [[u8; W]; 16],
    ) -> [[u8; W]; 16] {
        let of = |side: usize, vector: IVec2| from(self.planes(side), 4 * self.corner + vector);
        match motion {
            [Some(back), Some(ahead)] => means(&of(0, back), &of(1, ahead)),
            [Some(back), None] => of(0, back),
            [None, ahead] => of(1, ahead.expect("there is a vector")),
        }
    }

    fn planes(&self, side: usize) -> &Planes {
        self.task.sides[side].expect("only a side that is there has a vector").planes
    }

    fn luma(&self, motion: Motion) -> Luma {
        self.predict(motion, inter::luma)
    }

    fn surprises(&self, motion: Motion) -> [Option<IVec2>; 2] {
        [0, 1].map(|side| Some(motion[side]? - self.neighbours.expected(side).unwrap_or_default()))
    }

    fn motion_bits(&self, motion: Motion) -> i32 {
        self.surprises(motion).into_iter().flatten().map(|surprise| 1 + vector_bits(surprise)).sum()
    }

    /// Fills in a `choice` that has the luma of this motion already.
    fn inter(&self, mode: Mode, motion: Motion, choice: &mut Choice) {
        let (Choice { macroblock, residual, block, cost }, source) = (choice, self.source());
        let quantiser = Quantiser { number: self.quantiser, rounding: INTER_ROUNDING };
        block.chroma = self.predict(motion, inter::chroma);
        residual.clear();
        residual.add_luma(self.level, [&source.luma, &block.luma], quantiser, false);
        residual.add_chroma(self.level, [&source.chroma, &block.chroma], quantiser);
        *macroblock = Macroblock { mode, motion, coded: residual.coded, ..Macroblock::default() };
        let mut bits = DIRECT_BITS;
        if mode == Mode::Moved {
            let size = |surprise: Option<IVec2>| surprise.unwrap_or_default().abs().min(IVec2::splat(255));
            macroblock.surprise = self.surprises(motion).map(|it| size(it).as_u8vec2().to_array());
            bits = MOVED_BITS + self.motion_bits(motion);
        }
        *cost = residual.cost + BIT * bits;
    }

    /// Also sets `luma` to what it predicts.
    fn search(&self, luma: &mut Luma) -> Motion {
        let (source, corner, bit) = (&self.source().luma, self.corner, self.bit());
        let find = |side: usize, guess: Option<IVec2>| {
            let (planes, expected) = (self.planes(side), self.neighbours.expected(side).unwrap_or_default());
            let [left, above, beyond] = self.neighbours.vectors(side);
            let search = Search { source, planes, corner, expected, bit, is_wide: self.task.is_kept };
            let vector = search.run([left, above, beyond, guess]);
            (vector, inter::luma(planes, 4 * corner + vector))
        };
        let (back, earlier) = find(0, self.task.guess(self.at));
        if self.task.sides[1].is_none() {
            *luma = earlier;
            return [Some(back), None];
        }
        let (ahead, later) = find(1, Some(-back));
        let both = means(&earlier, &later);
        let ways = [
            ([Some(back), None], &earlier),
            ([None, Some(ahead)], &later),
            ([Some(back), Some(ahead)], &both),
        ];
        let cost =
            |(motion, luma): &&(Motion, &Luma)| distance(source, luma) + bit * self.motion_bits(*motion);
        let (motion, best) = ways.iter().min_by_key(cost).expect("there are three");
        *luma = **best;
        *motion
    }

    /// Fills in `choice`, unless it has no hope against its `rival`.
    fn intra(&self, rival: Option<&Choice>, choice: &mut Choice) -> bool {
        fn nearest<const W: usize>(
            source: &[[u8; W]; 16],
            ways: &[Option<[[u8; W]; 16]>],
        ) -> (u8, [[u8; W]; 16]) {
            let ways = (0..).zip(ways).filter_map(|(direction, way)| Some((direction, way.as_ref()?)));
            let (direction, way) = ways.min_by_key(|(_, way)| distance(source, way)).expect("one is level");
            (direction, *way)
        }
        let (source, to_beat) = (self.source(), rival.map_or(i32::MAX, |rival| rival.cost));
        let Some(around) = self.around.as_ref().filter(|_| to_beat >= 2 * WHOLE_BITS * BIT) else {
            return false;
        };
        let (direction, luma) = nearest(&source.luma, &intra::whole_lumas(around));
        if rival.is_some_and(|it| distance(&source.luma, &luma) > 3 * distance(&source.luma, &it.block.luma))
        {
            return false;
        }
        let (chroma_direction, chroma) = nearest(&source.chroma, &intra::chromas(around));
        let (quantiser, residual) =
            (Quantiser { number: self.quantiser, rounding: INTRA_ROUNDING }, &mut choice.residual);
        residual.clear();
        residual.add_chroma(self.level, [&source.chroma, &chroma], quantiser);
        let chroma_cost = residual.cost;
        residual.add_luma(self.level, [&source.luma, &luma], quantiser, true);
        let (mode, coded) = (Mode::Whole(direction), residual.coded);
        choice.macroblock = Macroblock { mode, chroma_direction, coded, ..Macroblock::default() };
        let cost = residual.cost + WHOLE_BITS * BIT;
        (choice.block, choice.cost) = (Block { luma, chroma }, cost);
        if cost.min(to_beat) - chroma_cost > WORTH_PARTS * BIT {
            self.try_parts(around, choice, chroma_cost + PARTS_BITS * BIT, cost.min(to_beat));
        }
        true
    }

    /// Replaces the luma of `choice`, if all comes to less than `to_beat`. `cost` is that of the rest.
    fn try_parts(&self, around: &Neighbours<Arc<Block>>, choice: &mut Choice, mut cost: i32, to_beat: i32) {
        let quantiser = Quantiser { number: self.quantiser, rounding: INTRA_ROUNDING };
        let (mut luma, mut directions, mut levels, mut coded) =
            ([[0; 16]; 16], [0; 16], Levels::default(), 0);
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
                (0..16).for_each(|at| levels.numbers[at][part] = part_levels.numbers[at][0]);
                levels.places[part] = part_levels.places[0];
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
