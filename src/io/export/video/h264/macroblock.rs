//! How a block of 16×16 pixels is coded, and what its neighbours lead a player to expect of it (section 8.4.1).

use glam::IVec2;

/// In quarter pixels, to the earlier frame and to the later. With both, the two predictions are averaged.
pub(super) type Motion = [Option<IVec2>; 2];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Mode {
    /// It moves as expected, and has no residual.
    #[default]
    Skipped,
    /// The same with a residual. Only between two frames.
    Direct,
    Moved,
    /// Predicted from its own frame, in one direction.
    Whole(u8),
    /// The same with a direction for each part of 4×4, in rows.
    Parts([u8; 16]),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Macroblock {
    pub mode: Mode,
    pub motion: Motion,
    /// How far that is from what was expected, up to 255.
    pub surprise: [[u8; 2]; 2],
    pub chroma_direction: u8,
    pub coded: Coded,
}

/// A bit for each part that has levels, in rows.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Coded {
    pub luma: u16,
    pub luma_means: bool,
    pub chroma: u8,
    pub chroma_means: u8,
}

/// The parts of the luma in each of its quarters.
pub(super) const QUARTERS: [u16; 4] = [0x0033, 0x00cc, 0x3300, 0xcc00];
/// The order in which those parts are coded. It is its own inverse.
pub(super) const PART_ORDER: [usize; 16] = [0, 1, 4, 5, 2, 3, 6, 7, 8, 9, 12, 13, 10, 11, 14, 15];

/// Those that are in the same slice.
#[derive(Clone, Copy)]
pub(super) struct Neighbours<'a, T> {
    pub left: Option<&'a T>,
    pub above: Option<&'a T>,
    pub above_left: Option<&'a T>,
    pub above_right: Option<&'a T>,
}

impl Macroblock {
    pub fn is_intra(&self) -> bool {
        self.motion == [None; 2]
    }

    /// A bit for each quarter of the luma that has levels.
    pub fn luma_pattern(&self) -> usize {
        match self.mode {
            Mode::Whole(_) => 15 * usize::from(self.coded.luma != 0),
            _ => (0..4).map(|at| usize::from(self.coded.luma & QUARTERS[at] != 0) << at).sum(),
        }
    }

    pub fn chroma_pattern(&self) -> usize {
        if self.coded.chroma != 0 { 2 } else { usize::from(self.coded.chroma_means != 0) }
    }

    pub fn has_quantiser(&self) -> bool {
        matches!(self.mode, Mode::Whole(_)) || self.coded != Coded::default()
    }
}

impl<'a, T> Neighbours<'a, T> {
    /// Of the item in `column` that comes after those `before`, which start with a whole row.
    #[inline(always)]
    pub fn of(before: &'a [T], column: usize, columns: usize) -> Self {
        let back =
            |steps: usize, is_there: bool| before.get(before.len().wrapping_sub(steps)).filter(|_| is_there);
        Neighbours {
            left: back(1, column > 0),
            above: back(columns, true),
            above_left: back(columns + 1, column > 0),
            above_right: back(columns - 1, column + 1 < columns),
        }
    }
}

impl Neighbours<'_, Macroblock> {
    #[inline(always)]
    pub fn vectors(&self, side: usize) -> [Option<IVec2>; 3] {
        let vector = |neighbour: Option<&Macroblock>| neighbour.and_then(|it| it.motion[side]);
        [vector(self.left), vector(self.above), vector(self.above_right.or(self.above_left))]
    }

    /// `None` if none of them is predicted from that side, and then a vector is expected to be zero.
    #[inline(always)]
    pub fn expected(&self, side: usize) -> Option<IVec2> {
        match self.vectors(side) {
            [only, None, None] | [None, only, None] | [None, None, only] => only,
            [a, b, c] => {
                let (a, b, c) = (a.unwrap_or_default(), b.unwrap_or_default(), c.unwrap_or_default());
                Some(a.min(b).max(a.max(b).min(c)))
            }
        }
    }

    /// That of a skipped block. `later` is the one in its place in the later frame, if it is between two.
    #[inline(always)]
    pub fn skipped_motion(&self, later: Option<&Macroblock>) -> Motion {
        let Some(later) = later else {
            let rests = |it: Option<&Macroblock>| it.is_none_or(|it| it.motion[0] == Some(IVec2::ZERO));
            let vector = self.expected(0).filter(|_| !rests(self.left) && !rests(self.above));
            return [Some(vector.unwrap_or_default()), None];
        };
        let rests = later.motion[0].or(later.motion[1]).is_some_and(|it| it.abs().max_element() <= 1);
        match [self.expected(0), self.expected(1)] {
            [None, None] => [Some(IVec2::ZERO); 2],
            [earlier, later] if rests => [earlier.and(Some(IVec2::ZERO)), later.and(Some(IVec2::ZERO))],
            motion => motion,
        }
    }

    /// The direction that is expected of a part, after those of its `own` block that come before it.
    pub fn expected_direction(&self, own: &[u8; 16], part: usize) -> u8 {
        const LEVEL: u8 = 2;
        let of = |neighbour: Option<&Macroblock>, part: usize| {
            neighbour.map(|it| if let Mode::Parts(directions) = it.mode { directions[part] } else { LEVEL })
        };
        let left = if part & 3 > 0 { Some(own[part - 1]) } else { of(self.left, part + 3) };
        let above = if part >= 4 { Some(own[part - 4]) } else { of(self.above, part + 12) };
        left.min(above).unwrap_or(LEVEL)
    }
}
