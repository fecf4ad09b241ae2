//! The geometry of arrows and grids.

use glam::{DAffine3, DQuat, DVec2, DVec3, Vec2};

use super::Solid;

/// The length and the radius of an arrow's head, in widths of its shaft.
const HEAD: (f64, f64) = (4.5, 1.8);
const ARROW_SEGMENTS: u32 = 12;

/// An arrow too short for its head shrinks as a whole.
fn fitting_width(width: f64, length: f64) -> f64 {
    width.min(length / (1.5 * HEAD.0))
}

/// A shaft and a head whose tip is at `to`.
pub(crate) fn arrow(from: DVec3, to: DVec3, width: f64) -> Option<[(Solid, DAffine3); 2]> {
    let (direction, length) = ((to - from).try_normalize().filter(|_| width > 0.0)?, from.distance(to));
    let width = fitting_width(width, length);
    let rotation = DQuat::from_rotation_arc(DVec3::Y, direction);
    let part = |radius: f64, start: f64, end: f64| {
        let center = from + start.midpoint(end) * direction;
        DAffine3::from_scale_rotation_translation(DVec3::new(radius, end - start, radius), rotation, center)
    };
    let neck = length - HEAD.0 * width;
    Some([
        (Solid::Cylinder { segments: ARROW_SEGMENTS }, part(width / 2.0, 0.0, neck)),
        (Solid::Cone { segments: ARROW_SEGMENTS }, part(HEAD.1 * width, neck, length)),
    ])
}

/// The outline of the same arrow, seen from the side.
pub(crate) fn flat_arrow(from: DVec2, to: DVec2, width: f64) -> Option<Vec<Vec2>> {
    let ahead = (to - from).try_normalize().filter(|_| width > 0.0)?;
    let width = fitting_width(width, from.distance(to));
    let neck = to - HEAD.0 * width * ahead;
    let corners =
        [(from, -0.5), (neck, -0.5), (neck, -HEAD.1), (to, 0.0), (neck, HEAD.1), (neck, 0.5), (from, 0.5)];
    Some(corners.map(|(middle, aside)| (middle + aside * width * ahead.perp()).as_vec2()).into())
}

/// The lines of a grid in xz, `size` across, at every multiple of `step`, each with that multiple.
pub(crate) fn grid(size: DVec2, step: f64) -> impl Iterator<Item = (i32, [DVec3; 2])> {
    let half = size / 2.0;
    let lines = move |across: DVec3, reach: f64, along: DVec3| {
        // The margin keeps the line on the edge when the division comes out a hair short.
        let count = (reach / step + 1e-9) as i32;
        (-count..=count)
            .map(move |index| (index, [-along, along].map(|end| f64::from(index) * step * across + end)))
    };
    lines(DVec3::X, half.x, half.y * DVec3::Z).chain(lines(DVec3::Z, half.y, half.x * DVec3::X))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_arrow_runs_from_tail_to_tip_in_any_direction() {
        let from = DVec3::new(1.0, 2.0, 3.0);
        for offset in [DVec3::X, DVec3::NEG_Y, DVec3::new(1e-3, 0.0, -2e-3)] {
            let [(_, shaft), (_, head)] = arrow(from, from + offset, 0.05).unwrap();
            let end = |part: DAffine3, y: f64| part.transform_point3(y * DVec3::Y);
            assert!(end(shaft, -0.5).distance(from) < 1e-12);
            assert!(end(head, 0.5).distance(from + offset) < 1e-12);
            assert!(end(shaft, 0.5).distance(end(head, -0.5)) < 1e-12);
        }
        assert!(arrow(from, from, 0.05).is_none());
    }

    #[test]
    fn a_grid_reaches_its_edges() {
        assert_eq!(grid(DVec2::new(0.6, 0.25), 0.1).count(), 7 + 3);
    }
}
