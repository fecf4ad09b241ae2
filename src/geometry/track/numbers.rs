//! One number through its keys: every curve is a cubic Hermite, and they differ only in their slopes.

use super::natural::NaturalSystem;
use super::{Curve, KeyPlace, KeyTiming, Slopes};
use crate::geometry::blend::lerp;

#[derive(Clone, Debug)]
pub(super) struct NumberCurve {
    values: Vec<f64>,
    /// For each segment, the slope at its start and at its end. Empty if all are straight.
    slopes: Vec<[f64; 2]>,
    /// Whether it stays between its keys, so that rounding must not take it past them.
    monotone: bool,
}

/// For each segment, the slopes that were set by hand at its start and at its end. Empty if there are none.
pub(super) struct HandSet {
    segments: Vec<[Option<f64>; 2]>,
}

impl HandSet {
    pub const NONE: HandSet = HandSet { segments: Vec::new() };

    pub fn of_column(slopes: &[Slopes], column: usize, timing: &KeyTiming) -> HandSet {
        let mut segments = vec![[None; 2]; if slopes.is_empty() { 0 } else { timing.segments() }];
        for slope in slopes {
            let (before, after) = timing.segments_around(slope.key);
            for (segment, end, row) in [(after, 0, &slope.out_of), (before, 1, &slope.into)] {
                let (Some(segment), Some(row)) = (segment, row) else { continue };
                // A slope reaches across the seam, unless the key over there has its own.
                if segment + end == slope.key || segments[segment][end].is_none() {
                    segments[segment][end] = Some(row[column]);
                }
            }
        }
        HandSet { segments }
    }

    /// `end` is 0 for the segment's start.
    pub fn get(&self, segment: usize, end: usize) -> Option<f64> {
        self.segments.get(segment)?[end]
    }
}

impl NumberCurve {
    pub fn bake(timing: &KeyTiming, values: Vec<f64>, hand_set: &HandSet) -> NumberCurve {
        let automatic = hand_set.segments.is_empty();
        if timing.curve == Curve::Step || (timing.curve == Curve::Linear && automatic) {
            return NumberCurve { values, slopes: Vec::new(), monotone: false };
        }
        let chord = |segment: usize| (values[segment + 1] - values[segment]) / timing.span(segment);
        let natural = (timing.curve == Curve::Natural).then(|| natural_slopes(timing, chord, hand_set));
        let slope = |segment: usize, end: usize| {
            let key = segment + end;
            hand_set.get(segment, end).unwrap_or_else(|| match (&natural, timing.curve) {
                (Some(natural), _) => natural[key],
                (_, Curve::Spline) => timing.spline_slope(key, chord),
                (_, Curve::Smooth) if key == 0 || key == timing.segments() => 0.0,
                (_, Curve::Smooth) => timing.monotone_slope(key, chord(key - 1), chord(key)),
                _ => chord(segment),
            })
        };
        let slopes = (0..timing.segments()).map(|segment| [slope(segment, 0), slope(segment, 1)]).collect();
        NumberCurve { values, slopes, monotone: timing.curve == Curve::Smooth && automatic }
    }

    pub fn sample(&self, timing: &KeyTiming, place: &KeyPlace) -> f64 {
        let (from, to) = (self.values[place.segment], self.values[place.segment + 1]);
        let span = timing.span(place.segment);
        let t = place.fraction + place.overhang / span;
        let value = match self.slopes.get(place.segment) {
            None => lerp(from, to, t),
            Some(&[start, _]) if place.overhang < 0.0 => from + start * place.overhang,
            Some(&[_, end]) if place.overhang > 0.0 => to + end * place.overhang,
            // An easing that overshoots goes on along the chord: the cubic itself would soon turn back.
            Some(_) if !(t > 0.0 && t < 1.0) => lerp(from, to, t),
            Some(&[start, end]) => {
                let rise = to - from;
                let bulge = t * (1.0 - t) * ((1.0 - t) * (start * span - rise) - t * (end * span - rise));
                let value = from + (rise * t + bulge);
                let is_bounded = self.monotone && rise.is_finite();
                if is_bounded { value.clamp(from.min(to), from.max(to)) } else { value }
            }
        };
        let gain = || self.values[timing.segments()] - self.values[0];
        if place.laps == 0.0 { value } else { value + place.laps * gain() }
    }
}

/// The slope at each key, on whichever side of it was not set by hand.
fn natural_slopes(timing: &KeyTiming, chord: impl Fn(usize) -> f64, hand_set: &HandSet) -> Vec<f64> {
    NaturalSystem::new(timing, hand_set).solve(|segment| {
        let [start, end] = [0, 1].map(|end| hand_set.get(segment, end).unwrap_or(0.0));
        let (chord, span) = (chord(segment), timing.span(segment));
        [(6.0 * chord - 4.0 * start - 2.0 * end) / span, (2.0 * start + 4.0 * end - 6.0 * chord) / span]
    })
}
