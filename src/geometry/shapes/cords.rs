//! The lines that ropes and springs are drawn along.

use std::f64::consts::TAU;

use glam::DVec3;

const POINTS_IN_A_ROPE: usize = 24;
const TURNS: usize = 10;
const POINTS_IN_A_TURN: usize = 16;
/// The straight part at each end of a spring, as a part of the whole.
const LEAD: f64 = 0.1;

/// A parabola of this length that hangs from two points, or the straight line if it is too short to sag.
pub(crate) fn slack_line(a: DVec3, b: DVec3, length: f64) -> Vec<DVec3> {
    let point = move |sag: f64, at: usize| {
        let t = at as f64 / POINTS_IN_A_ROPE as f64;
        a.lerp(b, t) - DVec3::Y * sag * 4.0 * t * (1.0 - t)
    };
    let length_with =
        |sag: f64| (0..POINTS_IN_A_ROPE).map(|at| point(sag, at).distance(point(sag, at + 1))).sum::<f64>();
    if length <= a.distance(b) * 1.001 {
        return vec![a, b];
    }
    let (mut least, mut most) = (0.0, length);
    for _ in 0..24 {
        let middle = (least + most) / 2.0;
        (least, most) = if length_with(middle) < length { (middle, most) } else { (least, middle) };
    }
    (0..=POINTS_IN_A_ROPE).map(|at| point(least, at)).collect()
}

pub(crate) fn helix(a: DVec3, b: DVec3, radius: f64) -> Vec<DVec3> {
    // Turned from straight down, so that a hanging spring does not flip as it sways.
    let turn = glam::DQuat::from_rotation_arc(DVec3::NEG_Y, (b - a).normalize_or(DVec3::NEG_Y));
    let steps = TURNS * POINTS_IN_A_TURN;
    let coils = (0..=steps).map(|at| {
        let (angle, t) = (TAU * at as f64 / POINTS_IN_A_TURN as f64, at as f64 / steps as f64);
        a.lerp(b, LEAD + (1.0 - 2.0 * LEAD) * t)
            + turn * DVec3::new(libm::cos(angle), 0.0, libm::sin(angle)) * radius
    });
    [a, a.lerp(b, LEAD)].into_iter().chain(coils).chain([b.lerp(a, LEAD), b]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slack_line_has_its_length_and_hangs_down() {
        let points = slack_line(DVec3::ZERO, DVec3::new(2.0, 1.0, 0.0), 3.0);
        let length = crate::geometry::testing::chord_length(&points);
        assert!((length - 3.0).abs() < 1e-4, "{length}");
        assert!(points[points.len() / 2].y < 0.0);
    }
}
