//! Finds where a time falls among the keys, repeats included.

use super::Repeat;

/// A clock such as `time - start` may fall short of a key by this much, and must not make a step a frame late.
const ROUNDING: f64 = 1e-10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct KeyPlace {
    /// From the key of this index to the next.
    pub segment: usize,
    /// How far through the segment, in 0..1. Between keys it may be replaced by an eased one, of any size.
    pub fraction: f64,
    /// The key whose value shows if the value cannot be blended.
    pub held: usize,
    /// How many times the gain from the first key to the last is added.
    pub laps: f64,
    /// How long the curve goes on straight from its end: negative before the first key.
    pub(super) overhang: f64,
}

impl KeyPlace {
    pub fn is_between_keys(&self) -> bool {
        self.fraction > 0.0 && self.fraction < 1.0
    }

    /// The key whose very value this place has.
    pub(super) fn exact_key(&self) -> Option<usize> {
        let on_key =
            (self.fraction == 0.0 || self.fraction == 1.0) && self.laps == 0.0 && self.overhang == 0.0;
        on_key.then_some(self.segment + usize::from(self.fraction == 1.0))
    }

    pub fn find(times: &[f64], repeat: Repeat, time: f64) -> KeyPlace {
        let (first, last) = (times[0], times[times.len() - 1]);
        if times.len() == 1 {
            return KeyPlace { segment: 0, fraction: 0.0, held: 0, laps: 0.0, overhang: 0.0 };
        }
        let slack = ROUNDING * (last - first).min(1.0);
        if time >= first && time + slack < last {
            return KeyPlace::within(times, time, slack);
        }
        if matches!(repeat, Repeat::Hold | Repeat::Extend) {
            let end = time.clamp(first, last);
            let overhang = if repeat == Repeat::Extend { time - end } else { 0.0 };
            return KeyPlace { overhang, ..KeyPlace::within(times, end, slack) };
        }
        // Taking laps off rounds (0.3 - 3 * 0.1 is not 0), which must not make a step or a seam late.
        let slack = slack + 8.0 * f64::EPSILON * time.abs().max(first.abs()).max(last.abs());
        let laps = ((time - first + slack) / (last - first)).floor();
        let mut local = (time - laps * (last - first)).clamp(first, last);
        if repeat == Repeat::Bounce && laps % 2.0 != 0.0 {
            local = (last - (local - first)).clamp(first, last);
        }
        let place = KeyPlace::within(times, local, slack);
        if repeat != Repeat::Accumulate {
            place
        } else if laps == 1.0 && place.exact_key() == Some(0) {
            // The first key plus the gain is the last key, but only nearly.
            KeyPlace::within(times, last, 0.0)
        } else {
            KeyPlace { laps, ..place }
        }
    }

    /// For a time from the first key to the last. One within `slack` of a key is on it.
    fn within(times: &[f64], time: f64, slack: f64) -> KeyPlace {
        let held = times.partition_point(|&key| key <= time + slack).saturating_sub(1);
        let segment = held.min(times.len() - 2);
        let time = if (time - times[held]).abs() <= slack { times[held] } else { time };
        let fraction = (time - times[segment]) / (times[segment + 1] - times[segment]);
        KeyPlace { segment, fraction, held, laps: 0.0, overhang: 0.0 }
    }
}
