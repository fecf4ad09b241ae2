//! Paths against closed forms, and the properties that every kind must have.

use std::f64::consts::{FRAC_1_SQRT_2, PI, TAU};

use glam::dvec3;
use proptest::prelude::*;

use super::*;
use crate::geometry::rotation::{angle_between, turn_between};
use crate::geometry::testing::{any_vector, chord_length, fractions, seeded};

fn any_points() -> impl Strategy<Value = Vec<DVec3>> {
    prop::collection::vec(any_vector(), 4..8)
}

fn smooth_kinds(points: &[DVec3], closed: bool) -> Vec<Path> {
    let points = || points.to_vec();
    let mut kinds = vec![
        Path::catmull_rom(points(), closed),
        Path::bspline(points(), 2.0, closed),
        Path::bspline(points(), 3.0, closed),
        Path::beta_spline(points(), 1.7, 2.0, closed),
    ];
    if !closed {
        let weights: Vec<f64> = points().iter().map(|point| 0.3 + point.x.abs()).collect();
        kinds.extend([Path::bezier(points()), Path::nurbs(points(), &weights, 3.0, None)]);
    }
    kinds.into_iter().map(Result::unwrap).collect()
}

/// Of radius 1, in xy, anticlockwise from +x.
fn circle() -> Path {
    let square = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0)];
    let weights: Vec<f64> = (0..9).map(|index| if index % 2 == 0 { 1.0 } else { FRAC_1_SQRT_2 }).collect();
    let knots = [0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 4].map(f64::from);
    Path::nurbs(square.map(|(x, y)| dvec3(x.into(), y.into(), 0.0)).to_vec(), &weights, 2.0, Some(&knots))
        .unwrap()
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn catmull_rom_passes_through_its_points(points in any_points(), closed in any::<bool>()) {
        let path = Path::catmull_rom(points.clone(), closed).unwrap();
        let spans = points.len() - usize::from(!closed);
        for (u, &point) in fractions(spans as u32).zip(points.iter().cycle()) {
            prop_assert_eq!(path.point(u), point);
        }
    }

    #[test]
    fn spans_join_without_a_gap_or_a_kink(points in any_points(), closed in any::<bool>()) {
        for path in smooth_kinds(&points, closed) {
            prop_assert_eq!(path.closed, closed);
            for &u in &path.breaks {
                prop_assert!(path.point(u - 1e-10).distance(path.point(u + 1e-10)) < 1e-6);
                prop_assert!(path.tangent(u - 1e-10).distance(path.tangent(u + 1e-10)) < 1e-5);
            }
        }
    }

    #[test]
    fn the_tangent_is_the_way_the_point_moves(points in any_points(), u in 0.01..0.99) {
        for path in smooth_kinds(&points, false) {
            let moved = (path.point(u + 1e-7) - path.point(u - 1e-7)).normalize();
            prop_assert!(path.tangent(u).distance(moved) < 1e-5);
        }
    }

    #[test]
    fn distance_agrees_with_many_short_chords(points in any_points(), u in 0.1..0.9) {
        for path in smooth_kinds(&points, false) {
            let covered = chord_length(&fractions(2000).map(|part| path.point(u * part)).collect::<Vec<_>>());
            let fraction = covered / path.length();
            prop_assert!(path.point_along(fraction).distance(path.point(u)) < 1e-3);
            prop_assert!((chord_length(&path.traced(fraction).concat()) / covered - 1.0).abs() < 1e-3);
        }
    }

    #[test]
    fn frames_face_along_the_path_and_close_up(points in any_points(), fraction in 0.01..0.99) {
        for (path, upright) in smooth_kinds(&points, true).iter().flat_map(|path| [(path, true), (path, false)]) {
            let rotation = |fraction| path.frame(fraction, upright).1;
            let moved = (path.point_along(fraction + 1e-7) - path.point_along(fraction - 1e-7)).normalize();
            prop_assert!((rotation(fraction) * DVec3::Z).distance(moved) < 1e-5);
            prop_assert!(angle_between(rotation(0.0), rotation(1.0)) < 1e-9);
            prop_assert!(!upright || (rotation(fraction) * DVec3::X).y.abs() < 1e-12);
        }
    }

    #[test]
    fn a_carried_frame_does_not_roll(points in any_points(), fraction in 0.0..0.99) {
        for path in smooth_kinds(&points, false) {
            let turn = turn_between(path.frame(fraction, false).1, path.frame(fraction + 1e-4, false).1);
            prop_assert!(turn.z.abs() < 1e-3 * turn.length() + 1e-9, "{turn}");
        }
    }

    #[test]
    fn a_plain_beta_spline_is_a_b_spline(points in any_points(), u in 0.0..1.0) {
        let beta = Path::beta_spline(points.clone(), 1.0, 0.0, true).unwrap();
        prop_assert!(beta.point(u).distance(Path::bspline(points, 3.0, true).unwrap().point(u)) < 1e-12);
    }

    #[test]
    fn repeated_points_leave_everything_finite(a in any_vector(), b in any_vector(), closed in any::<bool>()) {
        for points in [vec![a, a, a, b, b, b], vec![a, b, b, a, a], vec![a; 5], vec![DVec3::ZERO; 4]] {
            for path in smooth_kinds(&points, closed).iter().chain(&Path::polyline(points.clone(), closed)) {
                for u in fractions(8) {
                    let expected = if points.contains(&b) { 1.0 } else { 0.0 };
                    prop_assert!((path.tangent(u).length() - expected).abs() < 1e-9, "at {u} of {path:?}");
                    let (point, rotation) = path.frame(u, closed);
                    prop_assert!(point.is_finite() && rotation.is_normalized());
                    prop_assert!(path.traced(u).concat().iter().all(|point| point.is_finite()));
                }
            }
        }
    }
}

#[test]
fn a_nurbs_circle_is_exact() {
    let circle = circle();
    assert!((circle.length() - TAU).abs() < 1e-9);
    for fraction in fractions(37).map(|fraction| 3.0 * fraction - 1.0) {
        assert!((circle.point(fraction).length() - 1.0).abs() < 1e-14);
        let (sine, cosine) = libm::sincos(TAU * fraction);
        assert!(circle.point_along(fraction).distance(dvec3(cosine, sine, 0.0)) < 1e-9);
    }
}

#[test]
fn a_carried_frame_goes_over_a_loop_without_flipping() {
    let circle = circle();
    let start = circle.frame(0.0, false).1;
    for fraction in fractions(40) {
        let expected = DQuat::from_rotation_z(TAU * fraction) * start;
        assert!(angle_between(circle.frame(fraction, false).1, expected) < 1e-8);
    }
    assert!(angle_between(circle.frame(0.0, true).1, circle.frame(1e-6, true).1) < 1e-4);
    assert!(angle_between(circle.frame(0.499, true).1, circle.frame(0.501, true).1) > PI - 0.1);
}

#[test]
fn a_cusp_is_measured() {
    // (t^2, t^3) for t in -1..2.
    let (from, to) = (dvec3(1.0, -1.0, 0.0), dvec3(4.0, 8.0, 0.0));
    let path = Path::hermite(from, to, dvec3(-6.0, 9.0, 0.0), dvec3(12.0, 36.0, 0.0));
    let from_cusp = |t: f64| (libm::pow(4.0 + 9.0 * t * t, 1.5) - 8.0) / 27.0;
    assert!((path.unwrap().length() - from_cusp(1.0) - from_cusp(2.0)).abs() < 1e-7);
}

#[test]
fn a_bezier_of_very_high_degree_keeps_its_precision() {
    // The Bernstein polynomial of x^2 is x^2 + x(1 - x)/n.
    let path = Path::bezier(fractions(3000).map(|x| dvec3(x, x * x, 0.0)).collect()).unwrap();
    for x in fractions(7) {
        assert!(path.point(x).distance(dvec3(x, x * x + x * (1.0 - x) / 3000.0, 0.0)) < 1e-12);
    }
}

#[test]
fn a_place_that_is_not_a_number_gives_none() {
    let circle = circle();
    let points = [circle.point(f64::NAN), circle.point_along(f64::NAN), circle.frame(f64::NAN, false).0];
    assert!(points.iter().all(|point| point.is_nan()));
}
