//! Removing footskate: heels and toes are pinned while they are planted, and the legs and hips make that possible.

use glam::{DQuat, DVec3};

use super::anatomy::Limb;
use super::contacts::{Foot, feet};
use super::ground::MovingFigure;
use super::poses::{oriented, swung};
use super::series::{blurred, faded};
use super::{Edited, Take};
use crate::engines::rig::{Pose, wrapped};
use crate::geometry::rotation::{rotation_between, rotation_vector, signed_angle};

/// The share of its length to which a leg may be straightened. Nearer to 1, the knee snaps.
const STRAIGHTEST: f64 = 0.99;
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

/// How far the ankle may be from the hip: no straighter than the leg is already, or than is safe.
fn longest(pose: &Pose, leg: Limb) -> f64 {
    pose.position(leg.upper).distance(pose.position(leg.end)).max(STRAIGHTEST * leg.length(pose))
}

/// The axis that the knee bends about over the whole take, in the thigh's space. One pose cannot tell it, as the
/// leg may be straight.
fn knee_axis(take: &Take, body: &MovingFigure, leg: Limb) -> DVec3 {
    let bend = |pose: &Pose| {
        let [thigh, shin] = leg.bones(pose);
        pose.rotation(leg.upper).conjugate() * thigh.normalize_or_zero().cross(shin.normalize_or_zero())
    };
    let sideways = take.rest.rotation(leg.upper).conjugate() * body.anatomy.axes * DVec3::X;
    (take.poses.iter().map(|pose| bend(pose)).sum::<DVec3>() + 1e-6 * sideways).normalize_or(sideways)
}

fn reaching(pose: &Pose, leg: Limb, axis: DVec3, (target, turn): (DVec3, DQuat), stretch: f64) -> Pose {
    let (wanted, sole) = (target - pose.position(leg.upper), turn * pose.rotation(leg.end));
    let growth = (wanted.length() / longest(pose, leg)).clamp(1.0, 1.0 + stretch);
    let pose = pose.changed(|locals, _| {
        let below_hip = pose.skeleton().ancestors(leg.end).take_while(|&joint| joint != leg.upper);
        below_hip.chain([leg.end]).for_each(|joint| locals[joint].offset *= growth);
    });
    let (distance, axis) = (wanted.length().min(longest(&pose, leg)), pose.rotation(leg.upper) * axis);
    let [thigh, shin] = leg.bones(&pose);
    let (flat_thigh, flat_shin) = (thigh.reject_from_normalized(axis), shin.reject_from_normalized(axis));
    let bend = signed_angle(axis, flat_thigh, flat_shin);
    let gain = (distance * distance - (thigh + shin).length_squared()) / 2.0;
    let cosine = (flat_thigh.dot(flat_shin) + gain)
        / (flat_thigh.length() * flat_shin.length()).max(f64::MIN_POSITIVE);
    let further = wrapped(libm::acos(cosine.clamp(-1.0, 1.0)) - bend);
    let bent = swung(&pose, leg.middle, DQuat::from_axis_angle(axis, further));
    let aimed =
        swung(&bent, leg.upper, rotation_between(bent.position(leg.end) - bent.position(leg.upper), wanted));
    oriented(&aimed, |joint| (joint == leg.end).then_some(sole))
}

impl Take {
    /// `stretch` is the share of its length by which a leg may grow before the hips sink.
    pub fn planted(&self, ankles: Option<&[usize]>, blend: f64, stretch: f64) -> Edited<Take> {
        let body = MovingFigure::of(self);
        let feet = feet(self, &body, &self.legs(&body, ankles)?);
        let plan =
            |foot: &Foot| (foot.leg, knee_axis(self, &body, foot.leg), goals(foot, blend / self.step()));
        let plans: Vec<_> = feet.iter().map(plan).collect();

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
        // Widening each dip before it is blurred keeps it deep enough.
        let radius = ((SINKING / 2.0 / self.step()) as usize).min(self.last());
        let near = |at: usize| &shortfalls[at.saturating_sub(radius)..=(at + radius).min(self.last())];
        let dip = |at: usize| -body.up * near(at).iter().copied().fold(0.0, f64::max);
        let dips: Vec<DVec3> = (0..=self.last()).map(dip).collect();
        let dips = blurred(&dips, SINKING, self.step());

        Ok(self.mapped(|at, pose| {
            let mut pose = body.shifted(pose, dips[at]);
            for (leg, axis, goals) in &plans {
                pose = reaching(&pose, *leg, *axis, goals[at], stretch);
            }
            pose
        }))
    }
}
