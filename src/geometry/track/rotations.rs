//! A rotation through its keys.
//!
//! Each key gets one angular velocity, in its own frame, which the segments on both sides share: so it is
//! continuous however the keys are spaced. About a fixed axis, each curve is that of the angle as a number.

use glam::{DQuat, DVec3};

use super::natural::NaturalSystem;
use super::numbers::HandSet;
use super::{Curve, KeyPlace, KeyTiming};
use crate::geometry::rotation::{direction, log, turn_between, turned};

#[derive(Clone, Debug)]
pub(super) struct RotationCurve {
    keys: Vec<DQuat>,
    /// Each segment's whole turn, the short way.
    turns: Vec<DVec3>,
    /// At each key. Empty if the segments are straight.
    velocities: Vec<DVec3>,
}

impl RotationCurve {
    pub fn bake(timing: &KeyTiming, keys: Vec<DQuat>) -> RotationCurve {
        let turns: Vec<DVec3> = keys.windows(2).map(|pair| turn_between(pair[0], pair[1])).collect();
        let chord = |segment: usize| turns[segment] / timing.span(segment);
        let velocities = match timing.curve {
            Curve::Linear | Curve::Step => Vec::new(),
            Curve::Smooth => (0..keys.len()).map(|key| monotone_velocity(timing, key, chord)).collect(),
            Curve::Spline => (0..keys.len()).map(|key| timing.spline_slope(key, chord)).collect(),
            Curve::Natural => natural_velocities(timing, &turns),
        };
        RotationCurve { keys, turns, velocities }
    }

    pub fn sample(&self, timing: &KeyTiming, place: &KeyPlace) -> DQuat {
        let (segment, span) = (place.segment, timing.span(place.segment));
        let (from, turn) = (self.keys[segment], self.turns[segment]);
        let t = place.fraction + place.overhang / span;
        let rotation = match self.velocities.get(segment..segment + 2) {
            Some(&[start, _]) if place.overhang < 0.0 => turned(from, start * place.overhang),
            Some(&[_, end]) if place.overhang > 0.0 => turned(self.keys[segment + 1], end * place.overhang),
            Some(&[start, end]) if t > 0.0 && t < 1.0 => match timing.curve {
                Curve::Natural => turned(from, cubic_turn(turn, start * span, end * span, t)),
                _ => from * spherical_bezier(turn, start * span, end * span, t),
            },
            _ => turned(from, turn * t),
        };
        if place.laps == 0.0 {
            return rotation;
        }
        let gain = self.keys[0] * turn_between(self.keys[0], self.keys[timing.segments()]);
        DQuat::from_scaled_axis(gain * place.laps) * rotation
    }
}

/// Shoemake's curve from no rotation to `turn`: de Casteljau's construction with arcs for lines. `start` and
/// `end` are its angular velocities per unit of t.
fn spherical_bezier(turn: DVec3, start: DVec3, end: DVec3, t: f64) -> DQuat {
    let last = DQuat::from_scaled_axis(turn);
    let mut points = [DQuat::IDENTITY, DQuat::from_scaled_axis(start / 3.0), turned(last, end / -3.0), last];
    for count in (1..4).rev() {
        for index in 0..count {
            // Not `slerp`: an arc that swapped to the short way part of the way through would make a jump.
            points[index] = turned(points[index], log(points[index].conjugate() * points[index + 1]) * t);
        }
    }
    points[0].normalize()
}

/// Along the bisector of the two turns, and slower the sharper the corner, to a stop at a right angle. That
/// keeps the Bézier's control points, and so the curve, no farther from either key than the other key is.
fn monotone_velocity(timing: &KeyTiming, key: usize, chord: impl Fn(usize) -> DVec3) -> DVec3 {
    if key == 0 || key == timing.segments() {
        return DVec3::ZERO;
    }
    let (before, after) = (chord(key - 1), chord(key));
    let (Some(arriving), Some(leaving)) = (direction(before), direction(after)) else { return DVec3::ZERO };
    let speed = timing.monotone_slope(key, before.length(), after.length());
    (arriving + leaving).normalize_or_zero() * (speed * arriving.dot(leaving).max(0.0))
}

/// A cubic in the turn itself, from zero to `turn`. Unlike a spherical Bézier it can wind round any number of
/// times, as a natural spline does beside a quick move.
fn cubic_turn(turn: DVec3, start: DVec3, end: DVec3, t: f64) -> DVec3 {
    let end = rate_of_turn(turn, end);
    turn * t + ((start - turn) * (1.0 - t) - (end - turn) * t) * (t * (1.0 - t))
}

/// Turns about different axes do not add, so the equations are not linear. Solving the linear ones again and
/// again for what is left over converges, unless the motion is wild: then the best try stands, and only the
/// angular acceleration has jumps.
fn natural_velocities(timing: &KeyTiming, turns: &[DVec3]) -> Vec<DVec3> {
    let system = NaturalSystem::new(timing, &HandSet::NONE);
    let correct = |velocities: &[DVec3]| {
        let accelerations =
            |at: usize| end_accelerations(turns[at], timing.span(at), velocities[at], velocities[at + 1]);
        let corrections = system.solve(accelerations);
        (corrections.iter().map(|it| it.length_squared()).sum::<f64>(), corrections)
    };
    let (size, mut velocities) = correct(&vec![DVec3::ZERO; timing.times.len()]);
    let (mut error, mut corrections) = correct(&velocities);
    let mut stride = 1.0;
    for _ in 0..100 {
        if error <= 1e-20 * size || stride < 0.1 {
            break;
        }
        let tried: Vec<DVec3> =
            velocities.iter().zip(&corrections).map(|(&v, &by)| v + by * stride).collect();
        match correct(&tried) {
            (less, next) if less < error => (velocities, error, corrections) = (tried, less, next),
            _ => stride /= 2.0,
        }
    }
    velocities
}

/// The angular acceleration at both ends of a [`cubic_turn`] that takes `span`, given the velocities there.
fn end_accelerations(turn: DVec3, span: f64, start: DVec3, end: DVec3) -> [DVec3; 2] {
    let (chord, rate) = (turn / span, rate_of_turn(turn, end));
    const NUDGE: f64 = 1e-4;
    let ahead = rate.normalize_or_zero() * NUDGE;
    let drift = angular_velocity(turn + ahead, rate) - angular_velocity(turn - ahead, rate);
    [
        (6.0 * chord - 4.0 * start - 2.0 * rate) / span,
        angular_velocity(turn, (2.0 * start + 4.0 * rate - 6.0 * chord) / span)
            + drift * (rate.length() / (2.0 * NUDGE)),
    ]
}

/// Below this angle, the limits at zero are more accurate than the formulas.
const SMALL_TURN: f64 = 1e-3;

/// The angular velocity, in the turned frame, while `turn` changes at `rate`.
fn angular_velocity(turn: DVec3, rate: DVec3) -> DVec3 {
    let angle = turn.length();
    let (once, twice) = if angle < SMALL_TURN {
        (0.5, 1.0 / 6.0)
    } else {
        ((1.0 - libm::cos(angle)) / (angle * angle), (angle - libm::sin(angle)) / (angle * angle * angle))
    };
    rate - turn.cross(rate) * once + turn.cross(turn.cross(rate)) * twice
}

/// The inverse of [`angular_velocity`].
fn rate_of_turn(turn: DVec3, velocity: DVec3) -> DVec3 {
    let angle = turn.length();
    let twice = if angle < SMALL_TURN {
        1.0 / 12.0
    } else {
        (1.0 - angle / 2.0 / libm::tan(angle / 2.0)) / (angle * angle)
    };
    velocity + turn.cross(velocity) / 2.0 + turn.cross(turn.cross(velocity)) * twice
}
