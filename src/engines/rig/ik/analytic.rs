//! Two bones in closed form: the elbow sets the distance, then the shoulder sets the direction.

use glam::{DQuat, DVec3};

use super::chain::Chain;
use super::start;
use crate::engines::rig::wrapped;

/// The elbow bends the way that it is bent already if `way` is 1, and the other way if it is -1.
pub(super) fn solution(chain: &Chain, target: DVec3, pole: Option<DVec3>, way: f64) -> Chain {
    let mut chain = chain.clone();
    let straight_axis = start::axis_for_bending(&mut chain, target, pole);
    let (shoulder, elbow) = (chain.links[0], chain.links[1]);
    let axis = elbow.hinge_axis().or(chain.bend_axis()).unwrap_or(straight_axis);
    let (upper, lower) = (elbow.position - shoulder.position, chain.end() - elbow.position);
    let wanted = target - shoulder.position;

    // After the elbow turns by t, upper · lower is `along + cosine * cos(t) + sine * sin(t)`.
    let along = upper.dot(axis) * lower.dot(axis);
    let (cosine, sine) = (upper.dot(lower) - along, upper.dot(axis.cross(lower)));
    let needed = (wanted.length_squared() - upper.length_squared() - lower.length_squared()) / 2.0 - along;
    let (straightest, swing) = (libm::atan2(sine, cosine), libm::hypot(sine, cosine));
    let bend = if swing > 0.0 { libm::acos((needed / swing).clamp(-1.0, 1.0)) } else { 0.0 };
    let side = if straightest.abs() > 1e-6 { -straightest.signum() } else { start::roomier_side(&elbow) };

    chain.links[1].spin(DQuat::from_axis_angle(axis, wrapped(straightest + way * side * bend)));
    chain.place();
    chain.aim(0, chain.end(), target);
    chain
}
