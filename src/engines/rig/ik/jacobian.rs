//! Damped least squares: every joint turns at once, by the least that would close the gap if the chain were linear.

use glam::{DMat3, DQuat, DVec3};

use super::chain::{Chain, ChainLink};
use crate::engines::outer;
use crate::geometry::rotation::rotation_vector;

/// What the end should do. A radian of `facing` counts as much as the distance given with it.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub position: DVec3,
    pub facing: Option<(DQuat, f64)>,
}

impl Aim {
    pub fn at(position: DVec3) -> Aim {
        Aim { position, facing: None }
    }

    fn gaps(self, chain: &Chain) -> (DVec3, DVec3) {
        let end = &chain.links[chain.bones()];
        let turn = |(facing, weight): (DQuat, f64)| rotation_vector(facing * end.facing.conjugate()) * weight;
        (self.position - end.position, self.facing.map_or(DVec3::ZERO, turn))
    }

    pub fn miss(self, chain: &Chain) -> f64 {
        let (position, facing) = self.gaps(chain);
        (position.length_squared() + facing.length_squared()).sqrt()
    }
}

/// Takes one step, shortened until it gets nearer. Returns false, and changes nothing, if none does.
pub(super) fn step(chain: &mut Chain, aim: Aim) -> bool {
    // Each projects onto the axes that its joint is still free to turn about.
    let hinges = chain.links.iter().map(ChainLink::hinge_axis);
    let mut free: Vec<DMat3> =
        hinges.map(|it| it.map_or(DMat3::IDENTITY, |axis| outer(axis, axis))).collect();
    let mut turns = solve(chain, aim, &free);
    // A joint at a limit drops out, so that the others make up for it. A ball joint has two limits to meet.
    for _ in 0..3 {
        if !block_at_limits(chain, &turns, &mut free) {
            break;
        }
        turns = solve(chain, aim, &free);
    }
    let miss = aim.miss(chain);
    let mut moved = chain.clone();
    for halvings in 0..8 {
        moved.links.copy_from_slice(&chain.links);
        for (link, turn) in moved.links.iter_mut().zip(&turns).filter(|(_, turn)| **turn != DVec3::ZERO) {
            link.spin(DQuat::from_scaled_axis(*turn / f64::from(1 << halvings)));
        }
        moved.place();
        if aim.miss(&moved) < miss {
            *chain = moved;
            return true;
        }
    }
    false
}

/// Steps until the aim is met to the last few digits, or the chain is as near as it gets from here.
pub(super) fn settle(chain: &mut Chain, aim: Aim) {
    for _ in 0..200 {
        let miss = aim.miss(chain);
        if miss <= 1e-11 * chain.length || !step(chain, aim) || miss - aim.miss(chain) < 1e-9 * miss {
            break;
        }
    }
}

/// Jᵀ (J Jᵀ + λ² I)⁻¹ gap, as a rotation vector for each joint. The 6×6 system is solved in 3×3 blocks.
fn solve(chain: &Chain, aim: Aim, free: &[DMat3]) -> Vec<DVec3> {
    // In units of the chain's length, so that determinants stay in range at any size.
    let (position_gap, facing_gap) = aim.gaps(chain);
    let (position_gap, facing_gap) = (position_gap / chain.length, facing_gap / chain.length);
    let weight = aim.facing.map_or(0.0, |(_, weight)| weight / chain.length);
    // Damping in proportion to the gap is steady where the chain is nearly straight, and fades near the answer.
    let damping = DMat3::IDENTITY * (0.2 * aim.miss(chain) / chain.length + 1e-12);
    let lever = |index: usize| {
        let arm = (chain.end() - chain.links[index].position) / chain.length;
        let axes = free[index];
        DMat3::from_cols(axes.x_axis.cross(arm), axes.y_axis.cross(arm), axes.z_axis.cross(arm))
    };

    let (mut moving, mut both, mut turning) = (damping, DMat3::ZERO, damping);
    for (index, &axes) in free.iter().enumerate() {
        let lever = lever(index);
        moving += lever * lever.transpose();
        both += lever * weight;
        turning += axes * (weight * weight);
    }
    let turning = turning.inverse();
    let pull =
        (moving - both * turning * both.transpose()).inverse() * (position_gap - both * turning * facing_gap);
    let twist = turning * (facing_gap - both.transpose() * pull);
    let turn = |index: usize| lever(index).transpose() * pull + free[index] * twist * weight;
    (0..free.len()).map(turn).map(|turn| if turn.is_finite() { turn } else { DVec3::ZERO }).collect()
}

/// Takes out of `free` the direction in which each joint is pressed against a limit. Returns whether any is.
fn block_at_limits(chain: &Chain, turns: &[DVec3], free: &mut [DMat3]) -> bool {
    const PROBE: f64 = 1e-4;
    let mut blocked = false;
    for ((mut link, turn), axes) in chain.links.iter().copied().zip(turns).zip(free) {
        let Some(direction) = turn.try_normalize().filter(|_| !link.socket.freedom.is_free()) else {
            continue;
        };
        let allowed = rotation_vector(link.spin(DQuat::from_scaled_axis(direction * PROBE))) / PROBE;
        let refused = *axes * (direction - allowed);
        if refused.length() > 1e-2 {
            *axes -= outer(refused, refused) / refused.length_squared();
            blocked = true;
        }
    }
    blocked
}
