//! Where a solver starts. The first start is a continuous function of the target, which is what keeps motion
//! smooth with no memory between frames; the others are fixed.

use std::f64::consts::PI;

use glam::{DQuat, DVec3};

use super::chain::{Chain, ChainLink, across};
use crate::engines::rig::{Freedom, Limits};

/// The chain swung as a whole towards the target, and bent first if it is straight and too long. All that is
/// left to solve is a distance, so the elbow has no reason to change sides as the target goes round.
pub(super) fn first(chain: &Chain, target: DVec3, pole: Option<DVec3>, side: f64) -> Chain {
    let mut chain = chain.clone();
    let axis = axis_for_bending(&mut chain, target, pole);
    let (span, distance) = (chain.end().distance(chain.root()), target.distance(chain.root()));
    if span > (1.0 - 1e-9) * chain.length && distance < span && chain.bones() > 1 {
        // Equal bones, each bent by b, span about 1 - (n² - 1) b² / 24 of their length. Most of that is enough.
        let bones = chain.bones() as f64;
        let bend = side * 0.8 * (24.0 * (1.0 - distance / span) / (bones * bones - 1.0)).sqrt();
        for index in 1..chain.bones() {
            let link = &mut chain.links[index];
            link.spin(DQuat::from_axis_angle(link.hinge_axis().unwrap_or(axis), bend * roomier_side(link)));
        }
        chain.place();
    }
    chain.aim(0, chain.end(), target);
    chain
}

/// The axis about which a straight chain's ball joints should bend. With a pole it depends on where the chain
/// points, so the chain is first swung towards the target: that way it need not be twisted afterwards.
pub(super) fn axis_for_bending(chain: &mut Chain, target: DVec3, pole: Option<DVec3>) -> DVec3 {
    let towards_pole = pole.and_then(|pole| {
        chain.aim(0, chain.end(), target);
        (pole - chain.root()).cross(chain.end() - chain.root()).try_normalize()
    });
    towards_pole.unwrap_or_else(|| across(chain.end() - chain.root()))
}

/// 1, or -1 for a hinge that has more room to turn backwards.
pub(super) fn roomier_side(link: &ChainLink) -> f64 {
    match link.socket.freedom {
        Freedom::Hinge { limits, .. } if link.turn.angle - limits.low > limits.high - link.turn.angle => -1.0,
        _ => 1.0,
    }
}

/// Every bone pointed at the target, as far as limits allow.
pub(super) fn stretched(chain: &Chain, target: DVec3) -> Chain {
    let mut chain = chain.clone();
    chain.aim(0, chain.end(), target);
    // Straightening first and swinging after rolls the bones as a solution just within reach does.
    for index in 1..chain.bones() {
        let (before, here) = (chain.links[index - 1].position, chain.links[index].position);
        chain.aim(index, chain.links[index + 1].position, 2.0 * here - before);
    }
    chain.aim(0, chain.end(), target);
    chain
}

/// The bent pose of that number: evenly scattered within the limits, and the same on every call.
pub(super) fn scattered(chain: &Chain, number: usize, target: DVec3) -> Chain {
    let mut chain = chain.clone();
    let mut state = number as u64;
    let mut draw = |limits: Limits| {
        // SplitMix64, without its last shift.
        state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let fraction =
            ((bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 11) as f64 / (1u64 << 53) as f64;
        let Limits { low, high } =
            if limits == Limits::NONE { Limits { low: -PI, high: PI } } else { limits };
        low + (high - low) * fraction
    };
    let bones = chain.bones();
    for link in &mut chain.links[..bones] {
        link.turn = match link.socket.freedom {
            Freedom::Hinge { limits, .. } => link.socket.at_angle(draw(limits)),
            Freedom::Ball { bone, cone, twist } => {
                let axis = DQuat::from_axis_angle(bone, draw(Limits::NONE)) * across(bone);
                let lean = DQuat::from_axis_angle(axis, draw(Limits { low: 0.0, high: cone.min(PI / 2.0) }));
                let roll = if twist == Limits::NONE { 0.0 } else { draw(twist) };
                link.socket.at_rotation(link.socket.rest * lean * DQuat::from_axis_angle(bone, roll), 0.0)
            }
        };
    }
    chain.place();
    chain.aim(0, chain.end(), target);
    chain
}
