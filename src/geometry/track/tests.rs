//! The properties that every curve must have, on random uneven keys.

use glam::DVec3;
use proptest::prelude::*;

use super::*;
use crate::geometry::rotation::{angle_between, turn_between, turned};
use crate::geometry::testing::{any_rotation, any_vector, seeded};

const CURVES: [Curve; 5] = [Curve::Linear, Curve::Step, Curve::Smooth, Curve::Spline, Curve::Natural];
const CUBICS: [Curve; 3] = [Curve::Smooth, Curve::Spline, Curve::Natural];
const REPEATS: [Repeat; 5] = [Repeat::Hold, Repeat::Loop, Repeat::Bounce, Repeat::Accumulate, Repeat::Extend];

/// Rising times, from below zero, and a value for each.
fn keys<T: std::fmt::Debug>(value: impl Strategy<Value = T>) -> impl Strategy<Value = (Vec<f64>, Vec<T>)> {
    let after_gap = |time: &mut f64, (gap, value): (f64, T)| {
        *time += gap;
        Some((*time, value))
    };
    let gaps = prop::collection::vec((0.5..4.0, value), 2..8);
    gaps.prop_map(move |keys| keys.into_iter().scan(-5.0, after_gap).unzip())
}

fn every_kind() -> impl Iterator<Item = (Curve, Repeat)> {
    CURVES.into_iter().flat_map(|curve| REPEATS.map(|repeat| (curve, repeat)))
}

fn numbers(times: &[f64], values: &[f64], curve: Curve, repeat: Repeat) -> impl Fn(f64) -> f64 + use<> {
    let track = Track::bake(vec![Channel::Number], times.to_vec(), values.to_vec(), &[], curve, repeat);
    move |time| value_at::<1>(&track, time)[0]
}

fn rotations(times: &[f64], keys: &[DQuat], curve: Curve, repeat: Repeat) -> impl Fn(f64) -> DQuat + use<> {
    let values = keys.iter().flat_map(DQuat::to_array).collect();
    let track = Track::bake(vec![Channel::Rotation], times.to_vec(), values, &[], curve, repeat);
    move |time| DQuat::from_array(value_at(&track, time))
}

fn value_at<const WIDTH: usize>(track: &Track, time: f64) -> [f64; WIDTH] {
    let mut out = [0.0; WIDTH];
    track.sample(&track.locate(time), &mut out);
    out
}

/// The slope and the acceleration just after `time`, or just before if `step` is negative. Exact for a cubic.
fn derivatives(curve: impl Fn(f64) -> f64, time: f64, step: f64) -> (f64, f64) {
    let [a, b, c, d] = [0.0, 1.0, 2.0, 3.0].map(|steps| curve(time + steps * step));
    let slope = (-11.0 * a + 18.0 * b - 9.0 * c + 2.0 * d) / (6.0 * step);
    (slope, (2.0 * a - 5.0 * b + 4.0 * c - d) / (step * step))
}

/// By how much the slope and the acceleration jump at `time`.
fn jumps(curve: impl Fn(f64) -> f64, time: f64) -> (f64, f64) {
    let (before, after) = (derivatives(&curve, time, -1e-4), derivatives(&curve, time, 1e-4));
    ((after.0 - before.0).abs(), (after.1 - before.1).abs())
}

fn angular_jumps(curve: impl Fn(f64) -> DQuat, time: f64) -> (f64, f64) {
    let parts = [0, 1, 2].map(|axis| jumps(|near| turn_between(curve(time), curve(near))[axis], time));
    (parts.iter().map(|part| part.0).sum(), parts.iter().map(|part| part.1).sum())
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_curve_hits_its_keys_exactly((times, keys) in keys((-9.0..9.0, any_rotation(), 0.0..1.0))) {
        let rows: Vec<[f64; 9]> =
            keys.iter().map(|&(n, q, c)| [n, q.x, q.y, q.z, q.w, c, 1.0 - c, 0.3, c]).collect();
        for (curve, repeat) in every_kind() {
            let channels = vec![Channel::Number, Channel::Rotation, Channel::Color];
            let track = Track::bake(channels, times.clone(), rows.concat(), &[], curve, repeat);
            for (key, &time) in times.iter().enumerate() {
                let shown = if repeat == Repeat::Loop { key % (times.len() - 1) } else { key };
                prop_assert_eq!(value_at(&track, time), rows[shown]);
                prop_assert_eq!(track.locate(time).held, shown);
            }
        }
    }

    #[test]
    fn cubics_have_no_kink_at_a_key_a_seam_or_an_extended_end((times, mut values) in keys(-9.0..9.0)) {
        for repeat in [Repeat::Extend, Repeat::Accumulate, Repeat::Loop] {
            if repeat == Repeat::Loop {
                values[times.len() - 1] = values[0];
            }
            for curve in CUBICS {
                for &time in &times {
                    let (slope, acceleration) = jumps(numbers(&times, &values, curve, repeat), time);
                    prop_assert!(slope < 1e-6, "{curve:?} {repeat:?} at {time}");
                    prop_assert!(curve != Curve::Natural || acceleration < 1e-3, "{repeat:?} at {time}");
                }
            }
        }
    }

    #[test]
    fn smooth_never_overshoots((times, keys) in keys((-9.0..9.0_f64, any_rotation())), t in 0.0..1.0) {
        let (values, quats): (Vec<f64>, Vec<DQuat>) = keys.into_iter().unzip();
        let number = numbers(&times, &values, Curve::Smooth, Repeat::Hold);
        let rotation = rotations(&times, &quats, Curve::Smooth, Repeat::Hold);
        for key in 1..times.len() {
            let time = times[key - 1] + (times[key] - times[key - 1]) * t;
            // Strictly onwards, which merely clamping an overshoot would not give.
            prop_assert!((number(time) - values[key - 1]) * (values[key] - number(time)) > 0.0);
            let apart = angle_between(quats[key - 1], quats[key]);
            prop_assert!(quats[key - 1..=key].iter().all(|&q| angle_between(q, rotation(time)) <= apart + 1e-9));
        }
    }

    #[test]
    fn angular_velocity_is_continuous((times, mut quats) in keys(any_rotation())) {
        for repeat in [Repeat::Extend, Repeat::Accumulate, Repeat::Loop] {
            if repeat == Repeat::Loop {
                quats[times.len() - 1] = quats[0];
            }
            for curve in CUBICS {
                let rotation = rotations(&times, &quats, curve, repeat);
                for &time in &times {
                    prop_assert!(angular_jumps(&rotation, time).0 < 1e-5, "{curve:?} {repeat:?} at {time}");
                }
            }
        }
    }

    #[test]
    fn natural_rotations_have_continuous_acceleration((times, turns) in keys(any_vector())) {
        let mut q = DQuat::IDENTITY;
        let quats: Vec<DQuat> = turns.iter().map(|&turn| { q = turned(q, turn * 0.3); q }).collect();
        for repeat in [Repeat::Extend, Repeat::Accumulate] {
            let rotation = rotations(&times, &quats, Curve::Natural, repeat);
            for &time in &times {
                prop_assert!(angular_jumps(&rotation, time).1 < 1e-3, "{repeat:?} at {time}");
            }
        }
    }

    #[test]
    fn the_sign_of_a_rotation_key_changes_nothing(
        (times, keys) in keys((any_rotation(), any::<bool>())),
        time in -30.0..30.0,
    ) {
        let plain: Vec<DQuat> = keys.iter().map(|key| key.0).collect();
        let flipped: Vec<DQuat> = keys.iter().map(|&(q, flip)| if flip { -q } else { q }).collect();
        for (curve, repeat) in every_kind() {
            let [a, b] = [&plain, &flipped].map(|quats| rotations(&times, quats, curve, repeat)(time));
            prop_assert!(angle_between(a, b) < 1e-12 && (a.length() - 1.0).abs() < 1e-12);
        }
    }

    #[test]
    fn about_one_axis_a_rotation_follows_its_angle((times, angles) in keys(-1.5..1.5), time in -30.0..30.0) {
        let about = |angle| DQuat::from_rotation_x(1.0) * DQuat::from_axis_angle(DVec3::new(0.6, 0.0, 0.8), angle);
        let quats: Vec<DQuat> = angles.iter().map(|&angle| about(angle)).collect();
        for (curve, repeat) in every_kind() {
            let expected = about(numbers(&times, &angles, curve, repeat)(time));
            let found = rotations(&times, &quats, curve, repeat)(time);
            prop_assert!(angle_between(found, expected) < 1e-9, "{curve:?} {repeat:?}");
        }
    }

    #[test]
    fn hand_set_slopes_hold_and_leave_a_natural_spline_c2_elsewhere(
        (times, values) in keys(-9.0..9.0),
        key in 0..7_usize,
    ) {
        let key = key % times.len();
        let slopes = [Slopes { key, into: Some(vec![2.0]), out_of: Some(vec![-1.0]) }];
        for curve in [Curve::Linear, Curve::Smooth, Curve::Spline, Curve::Natural] {
            let channels = vec![Channel::Number];
            let track = Track::bake(channels, times.clone(), values.clone(), &slopes, curve, Repeat::Accumulate);
            let number = |time| value_at::<1>(&track, time)[0];
            prop_assert!((derivatives(number, times[key], -1e-3).0 - 2.0).abs() < 1e-6, "{curve:?}");
            prop_assert!((derivatives(number, times[key], 1e-3).0 + 1.0).abs() < 1e-6, "{curve:?}");
            let laps = times.len() - 1;
            for other in (0..laps).filter(|other| curve == Curve::Natural && *other != key % laps) {
                prop_assert!(jumps(number, times[other]).1 < 1e-3);
            }
        }
    }
}

#[test]
fn one_key_holds() {
    for (curve, repeat) in every_kind() {
        assert_eq!([-9.5, 3.0, 1e9].map(numbers(&[3.0], &[7.0], curve, repeat)), [7.0; 3]);
    }
}

#[test]
fn repeats_work_on_both_sides() {
    let at = |repeat| {
        [-7.0, -4.0, -1.0, 4.0, 5.0, 10.0].map(numbers(&[0.0, 4.0], &[1.0, 9.0], Curve::Linear, repeat))
    };
    assert_eq!(at(Repeat::Hold), [1.0, 1.0, 1.0, 9.0, 9.0, 9.0]);
    assert_eq!(at(Repeat::Loop), [3.0, 1.0, 7.0, 1.0, 3.0, 5.0]);
    assert_eq!(at(Repeat::Bounce), [3.0, 9.0, 3.0, 9.0, 7.0, 5.0]);
    assert_eq!(at(Repeat::Accumulate), [-13.0, -7.0, -1.0, 9.0, 11.0, 21.0]);
    assert_eq!(at(Repeat::Extend), at(Repeat::Accumulate));
}

#[test]
fn rounding_does_not_make_a_looped_step_late() {
    let step = numbers(&[0.0, 0.1, 0.3], &[0.0, 1.0, 2.0], Curve::Step, Repeat::Loop);
    for tenths in -300..300_i32 {
        assert_eq!(step(f64::from(tenths) / 10.0), f64::from(tenths.rem_euclid(3).min(1)), "at {tenths}");
    }
}

#[test]
fn a_time_that_is_not_a_number_gives_none() {
    for repeat in REPEATS {
        assert!(numbers(&[0.0, 1.0, 2.0], &[0.0, 1.0, 0.0], Curve::Smooth, repeat)(f64::NAN).is_nan());
    }
}

#[test]
fn a_track_with_no_channels_still_finds_its_key() {
    let track = Track::bake(Vec::new(), vec![0.0, 5.0, 9.0], Vec::new(), &[], Curve::Spline, Repeat::Bounce);
    assert_eq!([-1.0, 5.0, 9.0, 14.0].map(|time| track.locate(time).held), [0, 1, 2, 0]);
    assert_eq!(value_at::<0>(&track, 2.0).len(), 0);
}
