//! Predicts a block from the pixels above it and to its left (section 8.3).

use std::array::from_fn;
use std::sync::Arc;

use super::frame::{Block, Chroma, Luma};
use super::macroblock::{Neighbours, PART_ORDER};

/// What borders on a square of side `W`.
struct Border<const W: usize> {
    left: Option<[u8; W]>,
    above: Option<[u8; W]>,
    corner: u8,
}

impl<const W: usize> Border<W> {
    fn of(around: &Neighbours<Arc<Block>>, rows: impl Fn(&Block) -> &[[u8; W]]) -> Self {
        Border {
            left: around.left.map(|block| from_fn(|y| rows(block)[y][W - 1])),
            above: around.above.map(|block| rows(block)[W - 1]),
            corner: around.above_left.map_or(0, |block| rows(block)[W - 1][W - 1]),
        }
    }

    fn across(&self) -> Option<[[u8; W]; W]> {
        self.left.map(|left| left.map(|sample| [sample; W]))
    }

    fn down(&self) -> Option<[[u8; W]; W]> {
        self.above.map(|above| [above; W])
    }

    fn sloping(&self) -> Option<[[u8; W]; W]> {
        let (left, above, half) = (self.left?, self.above?, W / 2);
        let slope = |line: [u8; W]| {
            let before = |step: usize| if step == half { self.corner } else { line[half - 1 - step] };
            let rise =
                |step: usize| step as i32 * (i32::from(line[half - 1 + step]) - i32::from(before(step)));
            (if W == 16 { 5 } else { 34 } * (1..=half).map(rise).sum::<i32>() + 32) >> 6
        };
        let (across, down) = (slope(above), slope(left));
        let first =
            16 * (i32::from(left[W - 1]) + i32::from(above[W - 1]) + 1) - (half as i32 - 1) * (across + down);
        Some(from_fn(|y| {
            from_fn(|x| ((first + across * x as i32 + down * y as i32) >> 5).clamp(0, 255) as u8)
        }))
    }
}

fn level<const W: usize>(left: Option<[u8; W]>, above: Option<[u8; W]>) -> u8 {
    let sum = |line: Option<[u8; W]>| line.map_or(128 * W, |line| line.into_iter().map(usize::from).sum());
    ((sum(left.or(above)) + sum(above.or(left)) + W) / (2 * W)) as u8
}

/// By direction, where there is what it needs.
pub(super) fn whole_lumas(around: &Neighbours<Arc<Block>>) -> [Option<Luma>; 4] {
    let border = Border::of(around, |block| &block.luma);
    [border.down(), border.across(), Some([[level(border.left, border.above); 16]; 16]), border.sloping()]
}

pub(super) fn chromas(around: &Neighbours<Arc<Block>>) -> [Option<Chroma>; 4] {
    let [cb, cr] = [0, 8].map(|first| {
        let border = Border::of(around, |block| &block.chroma[first..]);
        let half = |line: Option<[u8; 8]>, which: usize| line.map(|line| line.as_chunks::<4>().0[which]);
        let levels = [(0, 0), (1, 0), (0, 1), (1, 1)].map(|(x, y)| {
            let (left, above) = (half(border.left, y), half(border.above, x));
            level(left.filter(|_| x <= y || above.is_none()), above.filter(|_| y <= x || left.is_none()))
        });
        [
            Some(from_fn(|y| from_fn(|x| levels[y / 4 * 2 + x / 4]))),
            border.across(),
            border.down(),
            border.sloping(),
        ]
    });
    from_fn(|direction| Some(bytemuck::cast([cb[direction]?, cr[direction]?])))
}

/// For each direction but the level one, and each pixel of a part, its place in [`PartBorder::samples`].
const PART_SOURCES: [[u8; 16]; 9] = {
    const TWO: usize = 16;
    const THREE: usize = 32;
    let (mut table, mut at) = ([[0; 16]; 9], 0);
    while at < 16 {
        let (x, y) = (at % 4, at / 4);
        let sources = [
            6 + x,
            4 - y,
            0,
            THREE + 7 + x + y,
            THREE + 5 + x - y,
            if 2 * x + 1 < y { THREE + 6 - y } else { TWO * (1 + y % 2) + 5 + x - y / 2 },
            if 2 * y + 1 < x { THREE + 4 + x } else { TWO * (1 + x % 2) + 4 + x % 2 + x / 2 - y },
            TWO * (1 + y % 2) + 6 + x + y / 2 + y % 2,
            if x + 2 * y > 5 { 1 } else { TWO * (1 + x % 2) + 3 - y - x / 2 },
        ];
        let mut direction = 0;
        while direction < 9 {
            table[direction][at] = sources[direction] as u8;
            direction += 1;
        }
        at += 1;
    }
    table
};

/// What borders on a part of 4×4.
pub(super) struct PartBorder {
    /// Up its left from 1, the corner at 5, and along the top; then the means of twos, and of threes.
    samples: [u8; 48],
    level: u8,
    has_left: bool,
    has_above: bool,
}

impl PartBorder {
    /// `own` has the parts that come before it.
    pub fn of(around: &Neighbours<Arc<Block>>, own: &Luma, part: usize) -> PartBorder {
        let (x, y) = (part % 4 * 4, part / 4 * 4);
        fn luma(block: Option<&Arc<Block>>) -> Option<&Luma> {
            block.map(|block| &block.luma)
        }
        let (left, above, corner) = match (x, y) {
            (0, 0) => (luma(around.left), luma(around.above), luma(around.above_left)),
            (0, _) => (luma(around.left), Some(own), luma(around.left)),
            (_, 0) => (Some(own), luma(around.above), luma(around.above)),
            _ => (Some(own), Some(own), Some(own)),
        };
        let beyond = match (x, y) {
            (12, 0) => luma(around.above_right),
            (_, 0) => above,
            _ => Some(own).filter(|_| x < 12 && PART_ORDER[part - 3] < PART_ORDER[part]),
        };
        let (column, row) = ((x + 15) % 16, (y + 15) % 16);
        let left = left.map(|luma| from_fn::<_, 4, _>(|step| luma[y + 3 - step][column]));
        let four = |luma: &Luma, x: usize| luma[row].as_chunks::<4>().0[x / 4 % 4];
        let above = above.map(|luma| four(luma, x));

        let mut samples = [0; 48];
        samples[1..5].copy_from_slice(&left.unwrap_or_default());
        samples[5] = corner.map_or(0, |luma| luma[row][column]);
        samples[6..10].copy_from_slice(&above.unwrap_or_default());
        let beyond = beyond.map_or([samples[9]; 4], |luma| four(luma, x + 4));
        samples[10..14].copy_from_slice(&beyond);
        (samples[0], samples[14]) = (samples[1], samples[13]);
        for at in 0..14 {
            let [a, b, c] = [0, 1, 2].map(|step| u16::from(samples[at + step]));
            (samples[16 + at], samples[33 + at]) =
                (((a + b + 1) >> 1) as u8, ((a + 2 * b + c + 2) >> 2) as u8);
        }
        PartBorder {
            samples,
            level: level(left, above),
            has_left: left.is_some(),
            has_above: above.is_some(),
        }
    }

    #[inline(always)]
    pub fn predict(&self, direction: usize) -> Option<[[u8; 4]; 4]> {
        let is_possible = match direction {
            2 => return Some([[self.level; 4]; 4]),
            0 | 3 | 7 => self.has_above,
            1 | 8 => self.has_left,
            _ => self.has_above && self.has_left,
        };
        is_possible.then(|| bytemuck::cast(PART_SOURCES[direction].map(|at| self.samples[usize::from(at)])))
    }
}
