//! Finds where in another frame a block comes from: downhill from the best guess, in ever smaller steps.

use glam::IVec2;

use super::frame::Luma;
use super::inter::luma_distance;
use super::planes::Planes;

/// In quarter pixels. Every level of the standard that is used allows it.
const FURTHEST: i32 = 2000;
const MOST_STEPS: usize = 16;
/// A match that is worse than this many bits' worth is looked for further off.
const POOR_MATCH: i32 = 1000;
const WAYS: [IVec2; 4] = [IVec2::X, IVec2::NEG_X, IVec2::Y, IVec2::NEG_Y];

pub(super) struct Search<'a> {
    pub source: &'a Luma,
    pub planes: &'a Planes,
    pub corner: IVec2,
    pub expected: IVec2,
    /// The distance that is worth a bit.
    pub bit: i32,
    /// Whether the frame is so far off in time that the guesses may all be wrong.
    pub is_wide: bool,
}

/// About how many it takes to say that a vector is this far from what is expected.
#[inline(always)]
pub(super) fn vector_bits(surprise: IVec2) -> i32 {
    let bits = |part: i32| 2 * (32 - part.unsigned_abs().leading_zeros() as i32) + 1;
    bits(surprise.x) + bits(surprise.y) - 1
}

impl Search<'_> {
    pub fn run(&self, guesses: [Option<IVec2>; 4]) -> IVec2 {
        let mut best = (i32::MAX, IVec2::ZERO);
        let (mut tried, mut count) = ([IVec2::MAX; 6], 0);
        for guess in [self.expected, IVec2::ZERO].into_iter().chain(guesses.into_iter().flatten()) {
            // A start between pixels leads to blurred matches, which take more bits to mend.
            let guess = (guess + 2) & !3;
            if !tried[..count].contains(&guess) {
                (tried[count], count) = (guess, count + 1);
                self.attempt(guess, &mut best);
            }
        }
        let strides: &[i32] = match self.is_wide {
            true if best.0 > POOR_MATCH * self.bit => &[36, 12, 4, 2, 1],
            true => &[4, 2, 1],
            false => &[2, 1],
        };
        for stride in strides {
            let mut last = IVec2::MAX;
            for _ in 0..MOST_STEPS {
                let from = best.1;
                for way in WAYS {
                    if from + way * stride != last {
                        self.attempt(from + way * stride, &mut best);
                    }
                }
                if best.1 == from {
                    break;
                }
                last = from;
            }
        }
        self.attempt(self.expected, &mut best);
        best.1
    }

    #[inline(never)]
    fn attempt(&self, vector: IVec2, best: &mut (i32, IVec2)) {
        if vector.abs().max_element() < FURTHEST {
            let cost = luma_distance(self.planes, 4 * self.corner + vector, self.source)
                + self.bit * vector_bits(vector - self.expected);
            *best = std::hint::select_unpredictable(cost < best.0, (cost, vector), *best);
        }
    }
}
