//! Unit quaternions. Everything here is finite for equal, opposite and zero inputs, and treats q and -q alike.

use glam::{DMat3, DQuat, DVec3, DVec4};

pub(crate) use super::euler::{EulerOrder, euler, to_euler};

/// What rounding can leave of the `w` of a half turn, between angles of thousands of turns.
const HALF_TURN_ROUNDING: f64 = 1e-10;

/// Of q and -q, the one that turns by at most half a turn. An exact half turn goes about the axis whose first
/// component that is not zero is positive.
pub(crate) fn short_way(q: DQuat) -> DQuat {
    let leading = [q.w, q.x, q.y, q.z].into_iter().find(|&part| part != 0.0);
    if leading.is_some_and(|part| part < 0.0) { -q } else { q }
}

/// The axis times the angle, up to a full turn: unlike the rest, it tells q from -q.
pub(super) fn log(q: DQuat) -> DVec3 {
    let sine = q.xyz().length();
    if sine == 0.0 { DVec3::ZERO } else { q.xyz() * (2.0 * libm::atan2(sine, q.w) / sine) }
}

/// The axis times the angle, the short way round.
pub(crate) fn rotation_vector(q: DQuat) -> DVec3 {
    log(short_way(q))
}

/// The shortest turn from `a` to `b`, as an axis times an angle. The axis is in the frame of either.
pub(crate) fn turn_between(a: DQuat, b: DQuat) -> DVec3 {
    log(way_between(a, b))
}

/// What turns `a` to `b` the short way. Half a turn has none, and rounding must not choose: there the signs of the two
/// tell which way their angles were written, unless they were written as exact quaternions.
fn way_between(a: DQuat, b: DQuat) -> DQuat {
    let (turn, is_exact) = (a.conjugate() * b, DVec4::from(a) * DVec4::from(b) == DVec4::ZERO);
    if turn.w.abs() < HALF_TURN_ROUNDING && !is_exact { turn } else { short_way(turn) }
}

/// `q`, turned about an axis in its own frame: the inverse of [`turn_between`].
pub(crate) fn turned(q: DQuat, turn: DVec3) -> DQuat {
    q * DQuat::from_scaled_axis(turn)
}

/// The short way round, at constant speed. Exact at both ends, and carries on beyond them.
pub(crate) fn slerp(a: DQuat, b: DQuat, t: f64) -> DQuat {
    if t == 0.0 || a == b {
        a
    } else if t == 1.0 {
        b
    } else {
        turned(a, turn_between(a, b) * t)
    }
}

/// The same arc as [`slerp`], but faster in the middle.
pub(crate) fn nlerp(a: DQuat, b: DQuat, t: f64) -> DQuat {
    a * (DQuat::IDENTITY * (1.0 - t) + way_between(a, b) * t).normalize()
}

/// In 0..pi, and accurate near both.
pub(crate) fn angle_between(a: DQuat, b: DQuat) -> f64 {
    let b = if a.dot(b) < 0.0 { -b } else { b };
    4.0 * libm::atan2((a - b).length(), (a + b).length())
}

/// From one direction to another, in -pi..pi. Both are at right angles to the unit `axis`.
pub(crate) fn signed_angle(axis: DVec3, from: DVec3, to: DVec3) -> f64 {
    libm::atan2(from.cross(to).dot(axis), from.dot(to))
}

/// The axis may have any length; a zero axis turns nothing.
pub(crate) fn axis_angle(axis: DVec3, angle: f64) -> DQuat {
    direction(axis).map_or(DQuat::IDENTITY, |axis| DQuat::from_axis_angle(axis, angle))
}

/// Turns +z to `forward`, with +y as near to `up` as it can be. Looking along `up`, it is what tilting there
/// from +z would give. A zero `forward` turns nothing, and a zero `up` is +y.
pub(crate) fn look_rotation(forward: DVec3, up: DVec3) -> DQuat {
    let Some(z) = direction(forward) else { return DQuat::IDENTITY };
    let up = direction(up).unwrap_or(DVec3::Y);
    let side = up.cross(z);
    if side.length_squared() < 1e-24 {
        return rotation_between(DVec3::Z, z);
    }
    // Made square again, because a short cross product is mostly rounding.
    let y = z.cross(side).normalize();
    DQuat::from_mat3(&DMat3::from_cols(y.cross(z), y, z)).normalize()
}

/// The least rotation that turns one direction to the other. Opposite directions turn about the axis nearest
/// to +y, so that what stood upright still does. A zero direction turns nothing.
pub(crate) fn rotation_between(from: DVec3, to: DVec3) -> DQuat {
    let (Some(from), Some(to)) = (direction(from), direction(to)) else { return DQuat::IDENTITY };
    // The sum of nearly opposite vectors is exact, where their cross product is not.
    let sum = from + to;
    let axis = from.cross(sum);
    if axis.length_squared() > 1e-28 {
        return axis_angle(axis, 2.0 * libm::atan2((from - to).length(), sum.length()));
    }
    if from.dot(to) > 0.0 {
        return DQuat::IDENTITY;
    }
    let axis = direction(from.cross(DVec3::Y).cross(from)).unwrap_or(DVec3::X);
    DQuat::from_xyzw(axis.x, axis.y, axis.z, 0.0)
}

/// The unit vector along `v`, however short or long it is. What is not finite stays so, for others to report.
pub(super) fn direction(v: DVec3) -> Option<DVec3> {
    (v != DVec3::ZERO).then(|| {
        let scaled = v / v.abs().max_element();
        scaled / scaled.length()
    })
}

#[cfg(test)]
mod tests {
    use std::f64::consts::PI;

    use proptest::prelude::*;

    use super::*;
    use crate::geometry::testing::{any_rotation, any_vector, seeded};

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn slerp_keeps_a_steady_pace_whatever_the_sign(a in any_rotation(), b in any_rotation(), t in 0.0..1.0) {
            let (between, whole) = (slerp(a, b, t), angle_between(a, b));
            prop_assert!((angle_between(a, between) - t * whole).abs() < 1e-12);
            prop_assert!((angle_between(between, b) - (1.0 - t) * whole).abs() < 1e-12);
            prop_assert_eq!(between, slerp(a, -b, t));
            prop_assert!(angle_between(nlerp(a, -b, 0.5), slerp(a, b, 0.5)) < 1e-12);
        }

        #[test]
        fn directions_are_met_even_when_nearly_opposite(from in any_vector(), nudge in any_vector()) {
            for size in [1.0, 1e-6, 1e-10, 1e-13, 1e-15, 0.0] {
                for to in [from + nudge * size, -from + nudge * size] {
                    let reached = rotation_between(from, to) * from.normalize();
                    prop_assert!(reached.distance(to.normalize()) < 1e-12, "{size}: {reached} {to}");
                    prop_assert!((look_rotation(to, from) * DVec3::Z).distance(to.normalize()) < 1e-12);
                }
            }
        }

        #[test]
        fn a_look_rotation_stands_upright(forward in any_vector(), up in any_vector()) {
            let rotation = look_rotation(forward, up);
            prop_assert!((rotation * DVec3::X).dot(up).abs() < 1e-12 && (rotation * DVec3::Y).dot(up) > 0.0);
        }
    }

    #[test]
    fn an_exact_half_turn_goes_the_same_way_for_either_sign() {
        let half_turn = DQuat::from_xyzw(0.0, 1.0, 0.0, 0.0);
        for end in [half_turn, -half_turn] {
            let halfway = slerp(DQuat::IDENTITY, end, 0.5);
            assert!(angle_between(halfway, DQuat::from_rotation_y(PI / 2.0)) < 1e-12);
        }
    }

    #[test]
    fn tiny_angles_are_measured() {
        assert!((angle_between(DQuat::IDENTITY, -DQuat::from_rotation_x(1e-12)) - 1e-12).abs() < 1e-24);
    }

    #[test]
    fn zero_directions_turn_nothing() {
        assert_eq!(look_rotation(DVec3::ZERO, DVec3::Y), DQuat::IDENTITY);
        assert_eq!(look_rotation(DVec3::Z, DVec3::ZERO), DQuat::IDENTITY);
        assert_eq!(rotation_between(DVec3::X, DVec3::ZERO), DQuat::IDENTITY);
        assert_eq!(axis_angle(DVec3::ZERO, 1.0), DQuat::IDENTITY);
    }
}
