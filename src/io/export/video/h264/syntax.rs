//! Spells out a slice's blocks as bits, each with the context that its neighbours give it (sections 7.3.5 and 9.3.3).
//!
//! The numbers of the contexts are those of table 9-34.

use super::cabac::Cabac;
use super::headers::signed;
use super::macroblock::{Coded, Macroblock, Mode, Neighbours, PART_ORDER};
use super::residual::Residual;
use super::transform::{Levels, ZIGZAG};

type Around<'a> = Neighbours<'a, Macroblock>;

pub(super) struct Writer {
    cabac: Cabac,
    /// How many frames this one is predicted from.
    sides: usize,
    quantiser: i32,
    /// Whether the last block changed that.
    has_changed: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    LumaMeans,
    LumaDetail,
    Luma,
    ChromaMeans,
    ChromaDetail,
}

/// How many of the blocks to the left and above are there, and pass a test.
#[inline(always)]
fn count(around: &Around, test: impl Fn(&Macroblock) -> bool) -> usize {
    usize::from(around.left.is_some_and(&test)) + usize::from(around.above.is_some_and(&test))
}

impl Writer {
    pub fn new(sides: usize, quantiser: i32) -> Writer {
        Writer { cabac: Cabac::new(sides == 0, quantiser), sides, quantiser, has_changed: false }
    }

    pub fn quantiser(&self) -> i32 {
        self.quantiser
    }

    pub fn finish(self) -> Vec<u8> {
        self.cabac.finish()
    }

    #[inline(always)]
    pub fn begin_block(&mut self, is_first: bool) {
        if !is_first {
            self.cabac.go_on();
        }
    }

    /// Says whether a block is skipped.
    #[inline(always)]
    pub fn skip(&mut self, around: &Around, is_skipped: bool) {
        let first = if self.sides == 1 { 11 } else { 24 };
        self.cabac.put(first + count(around, |it| it.mode != Mode::Skipped), is_skipped);
        self.has_changed &= !is_skipped;
    }

    pub fn block(&mut self, block: &Macroblock, around: &Around, residual: &Residual, quantiser: i32) {
        if self.sides > 0 {
            self.skip(around, block.mode == Mode::Skipped);
        }
        match block.mode {
            Mode::Skipped => return,
            Mode::Direct => self.kind(block, around),
            Mode::Moved => {
                self.kind(block, around);
                self.vectors(block, around);
            }
            Mode::Whole(_) | Mode::Parts(_) => {
                self.kind(block, around);
                self.directions(block, around);
            }
        }
        if !matches!(block.mode, Mode::Whole(_)) {
            self.pattern(block, around);
        }
        let had_changed = std::mem::take(&mut self.has_changed);
        if block.has_quantiser() {
            let change = quantiser - std::mem::replace(&mut self.quantiser, quantiser);
            let context = |place: usize| [60 + usize::from(had_changed), 62, 63][place.min(2)];
            self.cabac.put_unary(signed(change), u32::MAX, context);
            self.has_changed = change != 0;
            self.residual(block, around, residual);
        }
    }

    fn kind(&mut self, block: &Macroblock, around: &Around) {
        if self.sides == 2 {
            let context = 27 + count(around, |it| !matches!(it.mode, Mode::Skipped | Mode::Direct));
            self.cabac.put(context, block.mode != Mode::Direct);
        }
        let bits: &[(usize, u8)] = match (self.sides, block.motion.map(|it| it.is_some())) {
            (0, _) => &[],
            (1, [false, _]) => &[(14, 1)],
            (1, _) => &[(14, 0), (15, 0), (16, 0)],
            _ if block.mode == Mode::Direct => &[],
            (_, [true, false]) => &[(30, 0), (32, 0)],
            (_, [false, true]) => &[(30, 0), (32, 1)],
            (_, [true, true]) => &[(30, 1), (31, 0), (32, 0), (32, 0), (32, 0)],
            (_, [false, false]) => &[(30, 1), (31, 1), (32, 1), (32, 0), (32, 1)],
        };
        bits.iter().for_each(|(context, bit)| self.cabac.put(*context, *bit == 1));
    }

    fn directions(&mut self, block: &Macroblock, around: &Around) {
        let cabac = &mut self.cabac;
        let contexts = match self.sides {
            0 => [3 + count(around, |it| matches!(it.mode, Mode::Whole(_))), 6, 7, 8, 9, 10],
            1 => [17, 18, 19, 19, 20, 20],
            _ => [32, 33, 34, 34, 35, 35],
        };
        cabac.put(contexts[0], matches!(block.mode, Mode::Whole(_)));
        if let Mode::Whole(direction) = block.mode {
            cabac.go_on();
            cabac.put(contexts[1], block.luma_pattern() != 0);
            cabac.put_unary(block.chroma_pattern() as u32, 2, |place| contexts[2 + place]);
            cabac.put(contexts[4], direction & 2 != 0);
            cabac.put(contexts[5], direction & 1 != 0);
        } else if let Mode::Parts(directions) = block.mode {
            for part in PART_ORDER {
                let (direction, expected) = (directions[part], around.expected_direction(&directions, part));
                cabac.put(68, direction == expected);
                if direction != expected {
                    let other = direction - u8::from(direction > expected);
                    (0..3).for_each(|place| cabac.put(69, other >> place & 1 == 1));
                }
            }
        }
        let first = 64 + count(around, |it| it.chroma_direction != 0);
        cabac.put_unary(block.chroma_direction.into(), 3, |place| if place == 0 { first } else { 67 });
    }

    fn vectors(&mut self, block: &Macroblock, around: &Around) {
        for side in 0..2 {
            let Some(vector) = block.motion[side] else { continue };
            let surprise = vector - around.expected(side).unwrap_or_default();
            for (axis, first) in [(0, 40), (1, 47)] {
                let of = |it: Option<&Macroblock>| it.map_or(0, |it| usize::from(it.surprise[side][axis]));
                let (near, size) = (of(around.left) + of(around.above), surprise[axis].unsigned_abs());
                let class = usize::from(near > 2) + usize::from(near > 32);
                self.cabac
                    .put_unary(size, 9, |place| first + if place == 0 { class } else { 2 + place.min(4) });
                if size >= 9 {
                    self.cabac.put_exp_golomb(size - 9, 3);
                }
                if size > 0 {
                    self.cabac.put_even(surprise[axis] < 0);
                }
            }
        }
    }

    fn pattern(&mut self, block: &Macroblock, around: &Around) {
        let [left, above] = [around.left, around.above].map(|it| it.map_or(15, Macroblock::luma_pattern));
        let own = block.luma_pattern();
        for quarter in 0..4 {
            let left = if quarter & 1 == 0 { left } else { own } >> (quarter ^ 1) & 1;
            let above = if quarter & 2 == 0 { above } else { own } >> (quarter ^ 2) & 1;
            self.cabac.put(76 - left - 2 * above, own >> quarter & 1 == 1);
        }
        let [left, above] = [around.left, around.above].map(|it| it.map_or(0, Macroblock::chroma_pattern));
        let context =
            |place: usize| 77 + 4 * place + usize::from(left > place) + 2 * usize::from(above > place);
        self.cabac.put_unary(block.chroma_pattern() as u32, 2, context);
    }

    fn residual(&mut self, block: &Macroblock, around: &Around, residual: &Residual) {
        let all = Coded { luma: !0, luma_means: true, chroma: !0, chroma_means: !0 };
        let outside = if block.is_intra() { all } else { Coded::default() };
        let [left, above] = [around.left, around.above].map(|it| it.map_or(outside, |it| it.coded));
        let (own, is_whole) = (block.coded, matches!(block.mode, Mode::Whole(_)));
        if is_whole && self.has(Kind::LumaMeans, [own, left, above].map(|it| it.luma_means.into())) {
            self.means(Kind::LumaMeans, ZIGZAG.map(|at| residual.luma_means[at]));
        }
        let (kind, pattern) = (if is_whole { Kind::LumaDetail } else { Kind::Luma }, block.luma_pattern());
        for part in (0..16).filter(|order| pattern >> (order / 4) & 1 == 1).map(|order| PART_ORDER[order]) {
            let left = if part & 3 == 0 { left.luma >> (part + 3) } else { own.luma >> (part - 1) };
            let above = if part < 4 { above.luma >> (part + 12) } else { own.luma >> (part - 4) };
            if self.has(kind, [own.luma >> part, left, above]) {
                self.part(kind, &residual.luma, part);
            }
        }
        for plane in (0..2).filter(|_| block.chroma_pattern() > 0) {
            if self.has(Kind::ChromaMeans, [own, left, above].map(|it| (it.chroma_means >> plane).into())) {
                self.means(Kind::ChromaMeans, residual.chroma_means[plane]);
            }
        }
        for part in (0..8).filter(|_| block.chroma_pattern() > 1) {
            let left = if part & 1 == 0 { left } else { own }.chroma >> (part ^ 1);
            let above = if part & 2 == 0 { above } else { own }.chroma >> (part ^ 2);
            if self.has(Kind::ChromaDetail, [own.chroma >> part, left, above].map(u16::from)) {
                self.part(Kind::ChromaDetail, &residual.chroma, part);
            }
        }
    }

    /// Says whether a part has levels. The lowest bits tell that of it, and of those to its left and above.
    fn has(&mut self, kind: Kind, [own, left, above]: [u16; 3]) -> bool {
        self.cabac.put(85 + 4 * kind as usize + usize::from((left & 1) + 2 * (above & 1)), own & 1 == 1);
        own & 1 == 1
    }

    fn means<const N: usize>(&mut self, kind: Kind, levels: [i32; N]) {
        let places = levels.iter().rfold(0, |places, level| 2 * places + u32::from(*level != 0));
        self.levels(kind, N, places, |at| levels[at]);
    }

    fn part<const N: usize>(&mut self, kind: Kind, levels: &Levels<N>, part: usize) {
        let first = usize::from(kind != Kind::Luma);
        let level = |at: usize| levels.numbers[ZIGZAG[(first + at) % 16]][part];
        self.levels(kind, 16 - first, levels.places[part] as u32 >> first, level);
    }

    /// `places` has a bit for each of the `count` levels that is not 0.
    #[inline(always)]
    fn levels(&mut self, kind: Kind, count: usize, mut places: u32, level: impl Fn(usize) -> i32) {
        let (first, sizes) = ([0, 15, 29, 44, 47][kind as usize], 227 + [0, 10, 20, 30, 39][kind as usize]);
        let (cabac, last) = (&mut self.cabac, places.ilog2() as usize);
        cabac.make_room();
        for at in 0..(last + 1).min(count - 1) {
            cabac.put(105 + first + at, places >> at & 1 == 1);
            cabac.put_if(places >> at & 1 == 1, 166 + first + at, at == last);
        }
        let (mut ones, mut larger) = (0, 0);
        while let Some(at) = places.checked_ilog2() {
            let level = level(at as usize);
            let (size, more) = (level.unsigned_abs() as usize - 1, sizes + 5 + larger.min(4));
            cabac.put(sizes + usize::from(larger == 0) * (1 + ones).min(4), size > 0);
            cabac.put_ones(more, size.clamp(1, 14) - 1);
            cabac.put_if((1..14).contains(&size), more, false);
            if size >= 14 {
                cabac.put_exp_golomb(size as u32 - 14, 0);
            }
            cabac.put_even(level < 0);
            (ones, larger, places) = (ones + 1, larger + usize::from(size > 0), places ^ 1 << at);
        }
    }
}
