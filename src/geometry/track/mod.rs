//! Keyframes, baked once into flat arrays and then sampled in O(log keys).
//!
//! Sampling has two steps, so that the caller can ease the time in between: [`Track::locate`] finds the place
//! and [`Track::sample`] gives the value there.

mod natural;
mod numbers;
mod place;
mod rotations;
#[cfg(test)]
mod tests;

use glam::{DQuat, DVec4};
use numbers::{HandSet, NumberCurve};
pub(crate) use place::KeyPlace;
use rotations::RotationCurve;

use super::blend::{Channel, with_offsets};
use super::color::Color;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Curve {
    Linear,
    Step,
    /// Monotone cubic, flat at both ends.
    Smooth,
    /// Cubic Hermite, with each slope from the neighbouring keys.
    Spline,
    /// The C2 cubic spline.
    Natural,
}

/// What happens before the first key and after the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Repeat {
    Hold,
    Loop,
    Bounce,
    Accumulate,
    Extend,
}

/// Slopes set by hand at one key, per unit of time, each as wide as a value. Only numbers heed them.
#[derive(Clone, Debug)]
pub(crate) struct Slopes {
    pub key: usize,
    pub into: Option<Vec<f64>>,
    pub out_of: Option<Vec<f64>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Track {
    timing: KeyTiming,
    /// Key after key, as given: on a key these are copied out, so that it is hit exactly.
    values: Vec<f64>,
    width: usize,
    /// Each channel's curve, and where it starts in a value. Empty if nothing lies between the keys.
    curves: Vec<(ChannelCurve, usize)>,
}

/// What all the channels of a track share.
#[derive(Clone, Debug)]
struct KeyTiming {
    times: Vec<f64>,
    curve: Curve,
    repeat: Repeat,
}

#[derive(Clone, Debug)]
enum ChannelCurve {
    Number(NumberCurve),
    /// In premultiplied Oklab.
    Color(Box<[NumberCurve; 4]>),
    Rotation(RotationCurve),
}

impl Track {
    /// `times` rise strictly, and there is at least one. `values` holds one row of `channels` for each.
    pub fn bake(
        channels: Vec<Channel>,
        times: Vec<f64>,
        values: Vec<f64>,
        slopes: &[Slopes],
        curve: Curve,
        repeat: Repeat,
    ) -> Track {
        let width = channels.iter().map(|channel| channel.width()).sum();
        debug_assert!(!times.is_empty() && values.len() == times.len() * width);
        let timing = KeyTiming { times, curve, repeat };
        let bake_channel = |(channel, at): (Channel, usize)| {
            let keys = values.chunks_exact(width).map(|row| &row[at..]);
            let baked = match channel {
                Channel::Number => {
                    let (keys, hand_set) = (keys.map(|key| key[0]), HandSet::of_column(slopes, at, &timing));
                    ChannelCurve::Number(NumberCurve::bake(&timing, keys.collect(), &hand_set))
                }
                Channel::Color => {
                    let keys: Vec<DVec4> = keys.map(|key| Color::from_slice(key).to_oklab()).collect();
                    ChannelCurve::Color(Box::new(std::array::from_fn(|part| {
                        NumberCurve::bake(&timing, keys.iter().map(|key| key[part]).collect(), &HandSet::NONE)
                    })))
                }
                Channel::Rotation => {
                    let keys = keys.map(DQuat::from_slice).collect();
                    ChannelCurve::Rotation(RotationCurve::bake(&timing, keys))
                }
            };
            (baked, at)
        };
        let curves = with_offsets(&channels).filter(|_| timing.segments() > 0).map(bake_channel).collect();
        Track { timing, values, width, curves }
    }

    pub fn locate(&self, time: f64) -> KeyPlace {
        KeyPlace::find(&self.timing.times, self.timing.repeat, time)
    }

    pub fn is_stepped(&self) -> bool {
        self.timing.curve == Curve::Step
    }

    /// How far it is through its segment, for a value that has no slope: a curve then comes to rest at every key.
    /// There are at least two keys.
    pub fn progress(&self, place: &KeyPlace) -> f64 {
        let t = place.fraction;
        match self.timing.curve {
            Curve::Step => (place.held - place.segment) as f64,
            Curve::Linear => t + place.overhang / self.timing.span(place.segment),
            _ if place.is_between_keys() => t * t * (3.0 - 2.0 * t),
            _ => t,
        }
    }

    /// Fills the start of `out` with one value.
    pub fn sample(&self, place: &KeyPlace, out: &mut [f64]) {
        let mut place = *place;
        if self.timing.curve == Curve::Step || self.curves.is_empty() {
            (place.fraction, place.overhang) = ((place.held - place.segment) as f64, 0.0);
        }
        if let Some(key) = place.exact_key() {
            out[..self.width].copy_from_slice(&self.values[key * self.width..][..self.width]);
            return;
        }
        for (curve, at) in &self.curves {
            let out = &mut out[*at..];
            match curve {
                ChannelCurve::Number(curve) => out[0] = curve.sample(&self.timing, &place),
                ChannelCurve::Color(parts) => {
                    let oklab = parts.each_ref().map(|part| part.sample(&self.timing, &place));
                    out[..4].copy_from_slice(&Color::from_oklab(oklab.into()).to_array());
                }
                ChannelCurve::Rotation(curve) => curve.sample(&self.timing, &place).write_to_slice(out),
            }
        }
    }
}

impl KeyTiming {
    fn segments(&self) -> usize {
        self.times.len() - 1
    }

    fn span(&self, segment: usize) -> f64 {
        self.times[segment + 1] - self.times[segment]
    }

    /// Whether the first key and the last count as one, with the same slope.
    fn has_seam(&self) -> bool {
        matches!(self.repeat, Repeat::Loop | Repeat::Accumulate)
    }

    /// The segments that end and start at a key.
    fn segments_around(&self, key: usize) -> (Option<usize>, Option<usize>) {
        let before = key.checked_sub(1).or(self.has_seam().then_some(self.segments() - 1));
        let after = (key < self.segments()).then_some(key).or(self.has_seam().then_some(0));
        (before, after)
    }

    /// The slope at a key of a `spline`, from each segment's mean slope.
    fn spline_slope<T>(&self, key: usize, chord: impl Fn(usize) -> T) -> T
    where
        T: std::ops::Add<Output = T> + std::ops::Mul<f64, Output = T>,
    {
        match self.segments_around(key) {
            (Some(before), Some(after)) => {
                let share = self.span(before) / (self.span(before) + self.span(after));
                chord(before) * share + chord(after) * (1.0 - share)
            }
            _ => chord(key.saturating_sub(1)),
        }
    }

    /// The slope at an inner key of a `smooth` curve, from the mean slopes on either side: PCHIP's weighted
    /// harmonic mean, which is never more than three times either, or 0 at a turning point.
    fn monotone_slope(&self, key: usize, before: f64, after: f64) -> f64 {
        if before == 0.0 || after == 0.0 || (before < 0.0) != (after < 0.0) {
            return 0.0;
        }
        let (earlier, later) = (self.span(key - 1), self.span(key));
        3.0 * (earlier + later) / ((earlier + 2.0 * later) / before + (2.0 * earlier + later) / after)
    }
}
