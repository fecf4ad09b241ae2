//! Follows a `rate` through a stretch of time, to find the moments at which its births come due.

use std::ops::Range;

/// A rate is read this far inside a stretch, in steps, so that a change at either end is outside it.
const INSET: f64 = 1e-6;
/// A piece counts as straight if its middle strays by no more than this share of the rate.
const MOST_SAG: f64 = 1e-3;
/// Past this many halvings, a piece is followed only while it looks like a jump.
const BEND_HALVINGS: u32 = 3;
const JUMP_HALVINGS: u32 = 16;
/// The share of a piece's change that one half has to take for that.
const LOPSIDED: f64 = 0.9;
/// A rate that makes a whole number of births in some steps must not fall one short through rounding.
const SLACK: f64 = 1e-9;

/// A time in which the rate changes evenly. Times are shares of a step, and rates are in births a step.
pub(super) struct Piece {
    pub times: Range<f64>,
    pub rates: [f64; 2],
}

impl Piece {
    pub fn births(&self) -> f64 {
        self.rates[0].midpoint(self.rates[1]) * (self.times.end - self.times.start)
    }

    /// When it has earned this many.
    fn time_of(&self, births: f64) -> f64 {
        let [first, last] = self.rates;
        let then =
            (first * first + 2.0 * (last - first) / (self.times.end - self.times.start) * births).max(0.0);
        self.times.start + births / first.midpoint(then.sqrt())
    }
}

/// The rate through `part` of a step, at whose start it is `first`. Or `None` if that holds for the step: when `rate_at`
/// fails between frames, as `rates[frame]` does, or `first` is for that instant alone, as with `frame == 10`.
pub(super) fn pieces(
    part: &Range<f64>,
    first: f64,
    mut rate_at: impl FnMut(f64) -> Option<f64>,
) -> Option<Vec<Piece>> {
    let differs = |other: f64| (other - first).abs() > MOST_SAG * first.max(other).max(MOST_SAG);
    if differs(rate_at(INSET)?) && rate_at(-INSET).is_none_or(differs) {
        return None;
    }
    let rates = [rate_at(part.start + INSET)?, rate_at(part.end - INSET)?];
    let (mut pending, mut pieces) = (vec![(Piece { times: part.clone(), rates }, 0)], Vec::new());
    while let Some((Piece { times, rates: [start, end] }, halvings)) = pending.pop() {
        let time = times.start.midpoint(times.end);
        let middle = rate_at(time)?;
        let changes = [start, end].map(|rate| (rate - middle).abs());
        let is_lopsided = changes[0].max(changes[1]) > LOPSIDED * (changes[0] + changes[1]);
        let halves = [
            Piece { times: times.start..time, rates: [start, middle] },
            Piece { times: time..times.end, rates: [middle, end] },
        ];
        let strays = (middle - start.midpoint(end)).abs() > MOST_SAG * start.max(end);
        if strays && halvings < if is_lopsided { JUMP_HALVINGS } else { BEND_HALVINGS } {
            pending.extend(halves.into_iter().rev().map(|half| (half, halvings + 1)));
        } else if start == middle && middle == end {
            pieces.push(Piece { times, rates: [start, end] });
        } else {
            pieces.extend(halves);
        }
    }
    Some(pieces)
}

/// When each birth comes due. `owed` is the part of one that has been earned and not yet had.
pub(super) fn due(pieces: &[Piece], owed: &mut f64) -> Vec<f64> {
    let mut times = Vec::new();
    for piece in pieces {
        let earned = piece.births();
        let count = (*owed + earned + SLACK).floor();
        times.extend((1..=count as usize).map(|birth| match birth as f64 - *owed {
            wanted if wanted >= earned - SLACK => piece.times.end,
            wanted => piece.time_of(wanted).min(piece.times.end),
        }));
        *owed += earned - count;
    }
    times
}
