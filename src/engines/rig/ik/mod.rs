//! Inverse kinematics. The answer depends on the pose and the goal alone, never on an earlier frame.
//!
//! A method runs from a start (see [`start`]) until it is within a thousandth of the chain's length or stalls;
//! a few least-squares steps then finish the job. If that misses, it runs again from fixed bent poses.

mod analytic;
mod chain;
mod jacobian;
mod start;
mod sweeps;
#[cfg(test)]
mod tests;

use glam::{DQuat, DVec3};

use self::chain::Chain;
use self::jacobian::Aim;
use super::{Pose, Skeleton};
use crate::geometry::rotation::rotation_vector;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    /// For two bones only.
    Analytic,
    Ccd,
    Jacobian,
    Fabrik,
}

/// In the figure's space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Goal {
    pub target: DVec3,
    /// A point that the chain bends towards.
    pub pole: Option<DVec3>,
    /// How the end should be turned. The target comes first where both cannot be had.
    pub rotation: Option<DQuat>,
}

/// These are fractions of the chain's length.
const NEAR_ENOUGH: f64 = 1e-3;
const MET: f64 = 1e-7;
/// A restart must beat what there is by this much, or equally good answers would take turns.
const CLEARLY_NEARER: f64 = 1e-4;
/// No iteration aims further than this from where the end is, which spreads the bend along the chain.
const STRIDE: f64 = 0.1;

const MOST_ITERATIONS: usize = 400;
const RESTARTS: usize = 16;

/// How many bones lie between `end` and the nearest joint above it that branches, or else the top.
pub(crate) fn default_bones(skeleton: &Skeleton, end: usize) -> usize {
    // A model's node that only holds a mesh is no limb.
    let is_prop = |joint: usize| {
        skeleton.is_loaded
            && skeleton.children(joint).is_empty()
            && skeleton.parts.iter().any(|part| part.joint == joint)
    };
    let limbs = |joint: usize| skeleton.children(joint).iter().filter(|&&child| !is_prop(child)).count();
    skeleton.ancestors(end).take_while(|&joint| limbs(joint) <= 1).count()
}

/// Turns the `bones` joints above `end`, of which there are that many and at least one.
pub(crate) fn reach(pose: &Pose, end: usize, bones: usize, method: Option<Method>, mut goal: Goal) -> Pose {
    let skeleton = pose.skeleton();
    let mut joints: Vec<usize> = std::iter::once(end).chain(skeleton.ancestors(end).take(bones)).collect();
    joints.reverse();
    if let Some(above) = pose.placed_parent(joints[0]) {
        let inward = above.transform.inverse();
        goal = Goal {
            target: inward.transform_point3(goal.target),
            pole: goal.pole.map(|pole| inward.transform_point3(pole)),
            rotation: goal.rotation.map(|rotation| above.rotation.conjugate() * rotation),
        };
    }

    let mut chain = Chain::new(pose, &joints);
    // A limb scaled to nothing stays as it is.
    if chain.length > 0.0 && goal.target.is_finite() {
        let suited = if chain.bones() == 2 { Method::Analytic } else { Method::Jacobian };
        chain = solve(&chain, method.unwrap_or(suited), goal);
    }
    if let Some(rotation) = goal.rotation {
        turn_end(&mut chain, goal.target, rotation);
    }
    pose.changed(|locals, _| {
        joints.iter().zip(&chain.links).for_each(|(&joint, link)| locals[joint].turn = link.turn)
    })
}

fn solve(chain: &Chain, method: Method, goal: Goal) -> Chain {
    let (target, pole) = (chain.shadow_of(goal.target), goal.pole);
    let finish = |mut chain: Chain| {
        jacobian::settle(&mut chain, Aim::at(target));
        if let Some(pole) = pole {
            // Limits may stop the roll part of the way, and the target comes first.
            let mut rolled = chain.clone();
            rolled.face(pole);
            jacobian::settle(&mut rolled, Aim::at(target));
            if rolled.miss(target) <= chain.miss(target) + MET * chain.length {
                return rolled;
            }
        }
        chain
    };
    let faces_pole =
        |chain: &Chain| pole.is_none_or(|pole| chain.bulge().dot(pole - chain.root()) >= -MET * chain.length);
    let beyond = target.distance(chain.root()) - chain.length;
    let is_best_possible = |chain: &Chain| chain.miss(target) <= beyond.max(0.0) + MET * chain.length;

    let attempt = |number: usize| match (method, number) {
        (Method::Analytic, 0 | 1) => analytic::solution(chain, target, pole, [1.0, -1.0][number]),
        (_, 0) if beyond >= 0.0 => start::stretched(chain, target),
        (_, 0) => iterate(start::first(chain, target, pole, 1.0), method, target),
        (_, 1) if beyond >= 0.0 => iterate(start::first(chain, target, pole, 1.0), method, target),
        (_, 1) => iterate(start::first(chain, target, pole, -1.0), method, target),
        _ => iterate(start::scattered(chain, number, target), method, target),
    };
    let mut best = finish(attempt(0));
    // Out of reach or with two bones there are few places to stall, and a miss is usually for good.
    let restarts = if beyond >= 0.0 || method == Method::Analytic { RESTARTS / 4 } else { RESTARTS };
    for number in 1..=restarts {
        if is_best_possible(&best) && faces_pole(&best) {
            break;
        }
        let other = finish(attempt(number));
        let gain = (best.miss(target) - other.miss(target)) / chain.length;
        let only_it_meets = is_best_possible(&other) && !is_best_possible(&best) && gain > 100.0 * MET;
        if gain > CLEARLY_NEARER || only_it_meets || gain > -MET && faces_pole(&other) && !faces_pole(&best) {
            best = other;
        }
    }
    best
}

/// Runs the method alone, until it is near enough or gains no more.
fn iterate(mut chain: Chain, method: Method, target: DVec3) -> Chain {
    const PATIENCE: usize = 10;
    let mut earlier_miss = f64::INFINITY;
    for iteration in 0..MOST_ITERATIONS {
        let miss = chain.miss(target);
        if miss <= NEAR_ENOUGH * chain.length {
            break;
        }
        if iteration % PATIENCE == 0 && miss > 0.995 * std::mem::replace(&mut earlier_miss, miss) {
            break;
        }
        let step = chain.end() + (target - chain.end()).clamp_length_max(STRIDE * chain.length);
        match method {
            Method::Ccd => sweeps::ccd(&mut chain, step),
            Method::Fabrik => sweeps::fabrik(&mut chain, step),
            Method::Jacobian | Method::Analytic => {
                if !jacobian::step(&mut chain, Aim::at(step)) {
                    break;
                }
            }
        }
    }
    chain
}

/// The end takes as much of `rotation` as it can, and the joints above it help with the rest.
fn turn_end(chain: &mut Chain, target: DVec3, rotation: DQuat) {
    let end = chain.bones();
    let spin_end = |chain: &mut Chain| {
        let link = &mut chain.links[end];
        link.spin(rotation * link.facing.conjugate());
        rotation_vector(rotation * link.facing.conjugate()).length()
    };
    let mut askew = spin_end(chain);
    let (placed, miss) = (chain.clone(), chain.miss(target));
    for number in 0..RESTARTS {
        if askew < 1e-6 || chain.length == 0.0 {
            break;
        }
        let mut helped = if number == 0 { placed.clone() } else { start::scattered(&placed, number, target) };
        jacobian::settle(&mut helped, Aim { position: target, facing: Some((rotation, 0.3 * chain.length)) });
        jacobian::settle(&mut helped, Aim::at(target));
        let left = spin_end(&mut helped);
        // Only an exact answer is worth leaving the neighbourhood of the first for.
        if helped.miss(target) <= miss + MET * chain.length && left < if number == 0 { askew } else { 1e-6 } {
            (*chain, askew) = (helped, left);
        }
    }
}
