//! Keeping a retargeted figure's soles on the floor, though its feet are of another shape than the performer's.

use std::sync::Arc;

use glam::{DQuat, DVec2, DVec3};

use super::Take;
use super::anatomy::Limb;
use super::contacts::{Foot, feet, floor_drift};
use super::ground::MovingFigure;
use super::leg::{knee_axis, reaching};
use super::series::{blurred, covering, ease, nearness, quantile};
use super::soles::Shoe;
use crate::engines::rig::Pose;
use crate::geometry::rotation::{rotation_between, rotation_vector};

/// In heights: a foot this much higher than the other bears little of the weight.
const UNLOADED: f64 = 0.01;
/// A foot that moves bears as little as one that is as high as it would get in these seconds.
const SWINGING: f64 = 0.05;
/// In heights: a capture's foot that seems to be much lower than this is on the floor.
const TOUCHING: f64 = 0.025;
/// The seconds over which the hips make up for the shape of the feet.
const SETTLING: f64 = 0.3;
/// How far, in radians, a foot is levelled to clear the floor before its leg bends.
const MOST_LEVELLING: f64 = 0.3;
/// The seconds over which that turn comes and goes.
const LEVELLING: f64 = 0.25;

pub(super) struct Floor {
    pub body: MovingFigure,
    pub legs: Vec<Limb>,
    /// One for each leg.
    pub shoes: Vec<Shoe>,
    /// The floor's height.
    pub ground: f64,
}

/// Long arms on short legs reach the floor too.
pub(super) struct Hand {
    arm: Limb,
    glove: Shoe,
    elbow: DVec3,
}

impl Hand {
    pub fn all(take: &Take, body: &MovingFigure) -> Vec<Hand> {
        let hand = |&arm: &Limb| {
            Some(Hand {
                arm,
                glove: Shoe::of_hand(arm, &body.anatomy, &take.rest)?,
                elbow: knee_axis(take, body, arm),
            })
        };
        body.anatomy.arms.iter().filter_map(hand).collect()
    }

    /// The pose with it out of the floor, or raised by `most`.
    pub fn raised(&self, pose: Pose, up: DVec3, floor: f64, most: f64) -> Pose {
        let depth = (floor - self.glove.height(&pose, up)).min(most);
        if depth <= 0.0 {
            return pose;
        }
        reaching(
            &pose,
            self.arm,
            self.elbow,
            (pose.position(self.arm.end) + up * depth, DQuat::IDENTITY),
            0.0,
        )
    }
}

impl Floor {
    /// `clearances` has, for each leg and each pose, how far its sole should be above the floor. The hips rise and
    /// sink for the foot that bears the weight, so that the legs point as they did.
    pub fn stood(&self, take: &Take, clearances: Vec<Vec<f64>>) -> Take {
        let Floor { body, legs, shoes, ground } = self;
        let lift = |at: usize| {
            let (before, after) = (at.saturating_sub(1), (at + 1).min(take.last()));
            let feet = legs.iter().zip(shoes).zip(&clearances).map(|((leg, shoe), clearance)| {
                let [from, to] = [before, after].map(|at| take.poses[at].position(leg.end));
                let speed = from.distance(to) / ((after - before) as f64 * take.step());
                let lift = ground + clearance[at] - shoe.height(&take.poses[at], body.up);
                // Of two feet that are down, the one that needs the hips lower counts: the other can bend.
                (lift, (clearance[at] + lift + SWINGING * speed) / (UNLOADED * body.anatomy.height))
            });
            let feet: Vec<(f64, f64)> = feet.collect();
            let least = feet.iter().map(|foot| foot.1).fold(f64::INFINITY, f64::min);
            let weighted =
                feet.iter().map(|(lift, idleness)| DVec2::new(*lift, 1.0) * libm::exp(least - idleness));
            let [sum, total] = weighted.sum::<DVec2>().into();
            body.up * sum / total
        };
        let lifts = blurred(&(0..=take.last()).map(lift).collect::<Vec<_>>(), SETTLING, take.step());
        let take = take.mapped(|at, pose| body.lifted(pose, lifts[at]));

        let turns = |(&leg, shoe): (&Limb, &Shoe)| -> Vec<DQuat> {
            let needed: Vec<f64> =
                take.poses.iter().map(|pose| self.levelling_needed(pose, leg, shoe)).collect();
            let shares = covering(&needed, LEVELLING, take.step());
            take.poses.iter().zip(shares).map(|(pose, share)| self.levelling(pose, leg, share)).collect()
        };
        let turns: Vec<Vec<DQuat>> = legs.iter().zip(shoes).map(turns).collect();
        let knees: Vec<DVec3> = legs.iter().map(|&leg| knee_axis(&take, body, leg)).collect();
        let hands = Hand::all(&take, body);
        take.mapped(|at, pose| {
            let depths: Vec<f64> = (0..legs.len())
                .map(|foot| self.depth(pose, legs[foot], &shoes[foot], turns[foot][at]))
                .collect();
            // A foot that is only a little too low bears weight, so the hips rise for that too.
            let rise = depths.iter().copied().fold(0.0, f64::max).min(UNLOADED * body.anatomy.height);
            let lifted = body.lifted(pose, body.up * rise);
            let mut clear = lifted.changed(|_, _| {});
            for (foot, &leg) in legs
                .iter()
                .enumerate()
                .filter(|&(foot, _)| turns[foot][at] != DQuat::IDENTITY || depths[foot] > rise)
            {
                let ankle = lifted.position(leg.end) + body.up * (depths[foot] - rise).max(0.0);
                clear = reaching(&clear, leg, knees[foot], (ankle, turns[foot][at]), 0.0);
            }
            for hand in &hands {
                clear = hand.raised(clear, body.up, *ground, f64::INFINITY);
            }
            body.anatomy.with_handles(&lifted, &clear)
        })
    }

    /// How far a sole is below the floor once its foot is turned.
    fn depth(&self, pose: &Pose, leg: Limb, shoe: &Shoe, turn: DQuat) -> f64 {
        let ankle = pose.position(leg.end);
        self.ground - shoe.height_at(pose, ankle, (ankle, turn), self.body.up)
    }

    /// That share of the furthest that a foot is turned towards level.
    fn levelling(&self, pose: &Pose, leg: Limb, share: f64) -> DQuat {
        let sole = pose.rotation(leg.end) * self.body.anatomy.neutral.hanging[leg.end].conjugate() * DVec3::Y;
        DQuat::from_scaled_axis(
            rotation_vector(rotation_between(sole, self.body.up)).clamp_length_max(MOST_LEVELLING) * share,
        )
    }

    /// The share of that turn which brings a sole out of the floor, or as near as it gets.
    fn levelling_needed(&self, pose: &Pose, leg: Limb, shoe: &Shoe) -> f64 {
        let [as_it_is, at_most] =
            [0.0, 1.0].map(|share| self.depth(pose, leg, shoe, self.levelling(pose, leg, share)));
        if as_it_is <= 0.0 || at_most >= as_it_is { 0.0 } else { (as_it_is / (as_it_is - at_most)).min(1.0) }
    }
}

impl Take {
    /// For each of the legs and each pose, how far the foot is above the floor.
    pub(super) fn clearances(&self, body: &MovingFigure, legs: &[Limb]) -> Vec<Vec<f64>> {
        let at_ease = body.anatomy.at_ease(&self.rest);
        let of_leg = |&leg: &Limb| {
            if let Some(shoe) = Shoe::of(leg, &body.anatomy, &self.rest) {
                return self.poses.iter().map(|pose| shoe.height(pose, body.up)).collect();
            }
            // Each joint is as far above the sole as it was in the flat foot of the figure at ease.
            let joints = self
                .rest
                .skeleton()
                .branch(leg.end)
                .filter(|&joint| body.anatomy.labels.is_bone(joint) || joint == leg.end);
            let rises: Vec<(usize, f64)> = joints
                .map(|joint| {
                    (
                        joint,
                        (at_ease.position(joint) - at_ease.position(leg.end))
                            .dot(body.anatomy.axes * DVec3::Y),
                    )
                })
                .collect();
            let lowest = |pose: &Arc<Pose>| {
                rises
                    .iter()
                    .map(|&(joint, rise)| pose.position(joint).dot(body.up) - rise)
                    .fold(f64::INFINITY, f64::min)
            };
            self.poses.iter().map(lowest).collect::<Vec<f64>>()
        };
        let heights: Vec<Vec<f64>> = legs.iter().map(of_leg).collect();
        let lower = |at: usize| heights.iter().map(|foot| foot[at]).fold(f64::INFINITY, f64::min);
        let lowest: Vec<f64> = (0..=self.last()).map(lower).collect();
        let drift = floor_drift(&lowest, body.anatomy.height, self.step());
        let floor = quantile(lowest.iter().zip(&drift).map(|(low, drift)| low - drift), 0.2);
        let clearance = |(height, drift): (&f64, &f64)| {
            let above = height - drift - floor;
            above * ease(above / (TOUCHING * body.anatomy.height))
        };
        // A foot that is planted is on the floor, whatever its joints' heights say.
        let unbelted = self.unbelted(body, legs);
        let of_foot = |(heights, foot): (&Vec<f64>, Foot)| {
            let downness = nearness(&foot.is_down(), SETTLING / 3.0 / self.step());
            heights
                .iter()
                .zip(&drift)
                .map(clearance)
                .zip(downness)
                .map(|(above, down)| above * (1.0 - down).max(0.0))
                .collect()
        };
        heights.iter().zip(feet(unbelted.as_ref().unwrap_or(self), body, legs)).map(of_foot).collect()
    }
}
