//! Blends any value, once it is flattened to a row of numbers.

use glam::DQuat;

use super::color::Color;
use super::rotation::{slerp, turn_between, turned};

/// What a run of numbers in a flattened value means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Channel {
    Number,
    /// r, g, b, a.
    Color,
    /// x, y, z, w.
    Rotation,
}

impl Channel {
    pub fn width(self) -> usize {
        match self {
            Channel::Number => 1,
            Channel::Color | Channel::Rotation => 4,
        }
    }
}

/// Each channel, and where in the row it starts.
pub(super) fn with_offsets(channels: &[Channel]) -> impl Iterator<Item = (Channel, usize)> {
    channels
        .iter()
        .scan(0, |next, &channel| Some((channel, std::mem::replace(next, *next + channel.width()))))
}

/// Exact at both ends, and where `a` equals `b`.
#[inline]
pub(crate) fn lerp(a: f64, b: f64, t: f64) -> f64 {
    if t == 1.0 { b } else { a + (b - a) * t }
}

/// Writes `a` at t = 0 and `b` at t = 1, exactly, and carries on beyond them.
pub(crate) fn blend(channels: &[Channel], a: &[f64], b: &[f64], t: f64, out: &mut [f64]) {
    for (channel, at) in with_offsets(channels) {
        let (a, b, out) = (&a[at..], &b[at..], &mut out[at..]);
        match channel {
            Channel::Number => out[0] = lerp(a[0], b[0], t),
            Channel::Color => {
                out[..4].copy_from_slice(&Color::from_slice(a).mix(Color::from_slice(b), t).to_array());
            }
            Channel::Rotation => slerp(DQuat::from_slice(a), DQuat::from_slice(b), t).write_to_slice(out),
        }
    }
}

/// Moves `row` by a share of the way between two others. So if it is the first of them, this is [`blend`].
pub(crate) fn shift(channels: &[Channel], row: &mut [f64], [from, to]: [&[f64]; 2], share: f64) {
    for (channel, at) in with_offsets(channels) {
        let (own, from, to) = (&mut row[at..at + channel.width()], &from[at..], &to[at..]);
        match channel {
            Channel::Number => own[0] += (to[0] - from[0]) * share,
            Channel::Color => {
                let [color, from, to] = [own, from, to].map(|it| Color::from_slice(it).to_oklab());
                own.copy_from_slice(&Color::from_oklab(color + (to - from) * share).to_array());
            }
            Channel::Rotation => {
                let turn = turn_between(DQuat::from_slice(from), DQuat::from_slice(to));
                turned(DQuat::from_slice(own), turn * share).write_to_slice(own);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_channel_blends_in_its_own_way() {
        let channels = [Channel::Rotation, Channel::Number, Channel::Color];
        let half = 0.5_f64.sqrt();
        let a = [0.0, 0.0, 0.0, 1.0, 0.1, 1.0, 0.0, 0.0, 1.0];
        let b = [0.0, half, 0.0, half, 0.3, 0.0, 0.0, 1.0, 0.0];
        let at = |t| {
            let mut out = [0.0; 9];
            blend(&channels, &a, &b, t, &mut out);
            out
        };
        assert_eq!((at(0.0), at(1.0)), (a, b));
        let beyond = [0.0, 1.0, 0.0, 0.0, 0.5];
        assert!(at(2.0).iter().zip(beyond).all(|(found, expected)| (found - expected).abs() < 1e-12));
        let faded = [0.2, 1.0, 0.0, 0.0, 0.5];
        assert!(at(0.5)[4..].iter().zip(faded).all(|(found, expected)| (found - expected).abs() < 1e-12));
    }
}
