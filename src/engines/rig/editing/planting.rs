//! Removing footskate: heels and toes are pinned while they are planted, and the legs and hips make that possible.

use glam::{DQuat, DVec3};

use super::anatomy::Limb;
use super::contacts::{Foot, feet};
use super::floor::Hand;
use super::ground::MovingFigure;
use super::leg::{STRAIGHTEST, knee_axis, longest, reaching};
use super::series::{blurred, covering, ease, faded, nearness, quantile};
use super::soles::{NEARLY_LEVEL, Shoe};
use super::{Edited, Take};
use crate::geometry::rotation::{rotation_between, rotation_vector};

/// A foot that swings at `SWINGING` heights a second is `CLEARING` heights off the floor, from `LIFTING` seconds after it was planted.
const CLEARING: f64 = 0.006;
const SWINGING: f64 = 0.5;
const LIFTING: f64 = 0.1;
/// How far the hips may sink for a foot to reach, in heights, and the seconds that they take to sink and rise.
const DEEPEST: f64 = 0.06;
const SINKING: f64 = 0.4;

/// For each pose, where the ankle should be and how much further the foot should turn.
fn goals(foot: &Foot, fade: f64) -> Vec<(DVec3, DQuat)> {
    let (soles, count) = ([&foot.heel, &foot.toe], foot.heel.places.len());
    let mut plants: Vec<_> =
        (0..2).flat_map(|sole| soles[sole].plants.iter().map(move |plant| (sole, plant.clone()))).collect();
    plants.sort_by_key(|(_, plant)| plant.start);
    let mut pins = [vec![None::<DVec3>; count], vec![None; count]];
    for (sole, plant) in plants {
        let (own, other) = (&soles[sole].places, &soles[1 - sole].places);
        // The second of the two to land must be a foot's length from the first.
        let shared = plant.clone().take_while(|&at| pins[1 - sole][at].is_some()).count();
        let middle = plant.start + shared / 2;
        let pin = match pins[1 - sole][plant.start] {
            Some(first) => first + own[middle] - other[middle],
            None => own[plant.clone()].iter().sum::<DVec3>() / plant.len() as f64,
        };
        pins[sole][plant].fill(Some(pin));
    }
    let [heels, toes] = pins;
    let along = |at: usize| foot.toe.places[at] - foot.heel.places[at];
    let turn = |at: usize| {
        let (from, to) = (along(at).try_normalize()?, (toes[at]? - heels[at]?).try_normalize()?);
        Some(rotation_vector(rotation_between(from, to)))
    };
    let turns: Vec<DQuat> =
        faded((0..count).map(turn), fade).into_iter().map(DQuat::from_scaled_axis).collect();
    let shift = |at: usize| {
        Some(heels[at].or(toes[at].map(|toe| toe - turns[at] * along(at)))? - foot.heel.places[at])
    };
    let shifts = faded((0..count).map(shift), fade);
    (0..count).map(|at| (foot.heel.places[at] + shifts[at], turns[at])).collect()
}

/// Moves the goals along `up` so that a planted sole is on the floor, and one that swings is clear of it while the figure
/// `is_borne` by another.
fn onto_floor(
    goals: &mut [(DVec3, DQuat)],
    heights: &[f64],
    (foot, is_borne): (&Foot, &[bool]),
    body: &MovingFigure,
    blend: f64,
    step: f64,
) {
    let (mut drops, height) = (vec![None; goals.len()], body.anatomy.height);
    foot.plants().into_iter().flatten().for_each(|at| drops[at] = Some(body.up * -heights[at]));
    let [down, borne] = [&foot.is_down()[..], is_borne].map(|flags| nearness(flags, LIFTING / step));
    let drops = faded(drops.into_iter(), blend / step);
    let toe = blurred(&foot.toe.places, LIFTING, step);
    for (at, goal) in goals.iter_mut().enumerate() {
        let speed = toe[(at + 1).min(toe.len() - 1)].distance(toe[at.saturating_sub(1)]) / (2.0 * step);
        let least =
            CLEARING * height * (borne[at].min(1.0) - down[at]).max(0.0) * ease(speed / (SWINGING * height));
        goal.0 += body.up * drops[at].dot(body.up).max(least - heights[at]);
    }
}

impl Take {
    /// A walk on the spot is given its travel. `stretch` is the share of its length by which a leg may grow before the hips sink.
    pub fn planted(&self, ankles: Option<&[usize]>, blend: f64, stretch: f64) -> Edited<Take> {
        let body = MovingFigure::of(self);
        let legs = self.legs(&body, ankles)?;
        let unbelted = self.unbelted(&body, &legs);
        let take = unbelted.as_ref().unwrap_or(self);
        Ok(take.seamlessly(&body, |take| take.pinned(&body, &legs, blend, stretch)))
    }

    fn pinned(&self, body: &MovingFigure, legs: &[Limb], blend: f64, stretch: f64) -> Take {
        let feet = feet(self, body, legs);
        let plan =
            |foot: &Foot| (foot.leg, knee_axis(self, body, foot.leg), goals(foot, blend / self.step()));
        let mut plans: Vec<_> = feet.iter().map(plan).collect();

        let (shoes, mut floor) = (Shoe::all(legs, &body.anatomy, &self.rest).unwrap_or_default(), 0.0);
        if !shoes.is_empty() {
            let heights = plans.iter().zip(&shoes).map(|((leg, _, goals), shoe)| {
                let posed = self.poses.iter().zip(goals);
                posed
                    .map(|(pose, goal)| shoe.height_at(pose, pose.position(leg.end), *goal, body.up))
                    .collect()
            });
            let heights: Vec<Vec<f64>> = heights.collect();
            let lower = |at: usize| heights.iter().map(|foot| foot[at]).fold(f64::INFINITY, f64::min);
            let level = quantile((0..=self.last()).map(lower), 0.2);
            if level.abs() > NEARLY_LEVEL * body.anatomy.height {
                floor = level;
            }
            let mut is_borne = vec![false; self.poses.len()];
            feet.iter().flat_map(Foot::plants).for_each(|plant| is_borne[plant].fill(true));
            for ((plan, heights), foot) in plans.iter_mut().zip(&heights).zip(&feet) {
                let above: Vec<f64> = heights.iter().map(|height| height - floor).collect();
                onto_floor(&mut plan.2, &above, (foot, &is_borne), body, blend, self.step());
            }
        }

        let shortfall = |at: usize| {
            let pose = &self.poses[at];
            let of_leg = plans.iter().map(|(leg, _, goals)| {
                // A leg that was locked straight gets some slack as soon as its foot is moved.
                let slack = goals[at].0.distance(pose.position(leg.end));
                let most =
                    (longest(pose, *leg) - slack).max(STRAIGHTEST * leg.length(pose)) * (1.0 + stretch);
                let span = pose.position(leg.upper) - goals[at].0;
                span.dot(body.up)
                    - (most * most - span.reject_from_normalized(body.up).length_squared()).max(0.0).sqrt()
            });
            of_leg.fold(0.0, f64::max).min(DEEPEST * body.anatomy.height)
        };
        let shortfalls: Vec<f64> = (0..=self.last()).map(shortfall).collect();
        let dips = covering(&shortfalls, SINKING, self.step());

        let hands = if shoes.is_empty() { Vec::new() } else { Hand::all(self, body) };
        self.mapped(|at, pose| {
            let mut planted = body.lifted(pose, -body.up * dips[at]);
            for (leg, axis, goals) in &plans {
                planted = reaching(&planted, *leg, *axis, goals[at], stretch);
            }
            for hand in &hands {
                planted = hand.raised(planted, body.up, floor, dips[at]);
            }
            // A leg with no knee cannot shorten, so the hips ride over it.
            let stiff = legs.iter().zip(&shoes).filter(|(leg, _)| leg.is_stiff(pose.skeleton()));
            let depth = stiff.map(|(_, shoe)| floor - shoe.height(&planted, body.up)).fold(0.0, f64::max);
            body.anatomy.with_handles(
                pose,
                &if depth > 0.0 { body.lifted(&planted, body.up * depth) } else { planted },
            )
        })
    }
}
