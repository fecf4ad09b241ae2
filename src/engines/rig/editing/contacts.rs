//! Finding when feet are planted. Every threshold is in the figure's own heights.

use std::ops::Range;
use std::sync::Arc;

use glam::DVec3;

use super::anatomy::Limb;
use super::belt::off_the_belt;
use super::ground::MovingFigure;
use super::poses::lowest_joint;
use super::series::{blurred, covering, quantile, runs};
use super::{Edited, Take, refuse};
use crate::engines::rig::Pose;

/// How far above its lowest a planted joint may be.
const CLEARANCE: f64 = 0.035;
/// A planted joint is slower than this many heights a second, or than this share of a swinging foot's speed.
const SLOW: f64 = 0.15;
const SHARE_OF_SWING: f64 = 0.25;
/// How far above its toes a heel has risen, from flat, when it is no longer down.
const PEELING: f64 = 0.004;
/// How far the floor may rise, and the seconds within which some foot comes down to it.
const MOST_DRIFT: f64 = 0.045;
const STRIDE: f64 = 1.5;
/// In seconds. A briefer plant, or a briefer break in one, is noise.
const BRIEFEST: f64 = 0.05;

/// A joint of a foot: where it is in each pose, and the poses in which it is planted.
pub(super) struct Sole {
    pub places: Vec<DVec3>,
    pub plants: Vec<Range<usize>>,
}

pub(super) struct Foot {
    pub leg: Limb,
    pub heel: Sole,
    /// The heel again, if the foot is one joint.
    pub toe: Sole,
}

impl Foot {
    /// For each pose, whether any of it is planted.
    pub fn is_down(&self) -> Vec<bool> {
        let mut is_down = vec![false; self.heel.places.len()];
        self.heel.plants.iter().chain(&self.toe.plants).for_each(|plant| is_down[plant.clone()].fill(true));
        is_down
    }

    /// The stretches of those poses.
    pub fn plants(&self) -> Vec<Range<usize>> {
        runs(self.is_down().into_iter())
    }
}

/// How far the floor is above its usual level in each pose, given the height of the lowest foot. A capture's floor is seldom quite level.
pub(super) fn floor_drift(lowest: &[f64], height: f64, step: f64) -> Vec<f64> {
    let top = quantile(lowest.iter().copied(), 0.2) + MOST_DRIFT * height;
    // A dip of a moment, such as a row of T-pose, is not the floor.
    let radius = ((BRIEFEST / step) as usize).min(lowest.len());
    let around = |at: usize| {
        lowest[at.saturating_sub(radius)..].iter().take(2 * radius + 1).copied().fold(f64::MIN, f64::max)
    };
    let lowest: Vec<f64> = (0..lowest.len()).map(around).collect();
    let depths = covering(&lowest.iter().map(|low| (top - low).max(0.0)).collect::<Vec<_>>(), STRIDE, step);
    let usual = quantile(depths.iter().copied(), 0.8);
    depths.into_iter().map(|depth| usual - depth).collect()
}

fn soles(take: &Take, body: &MovingFigure, joints: &[usize], drift: &[f64]) -> Vec<Sole> {
    let (step, height) = (take.step(), body.anatomy.height);
    let tracks: Vec<Vec<DVec3>> =
        joints.iter().map(|&joint| take.poses.iter().map(|pose| pose.position(joint)).collect()).collect();
    let lowest = |track: &[DVec3]| quantile(track.iter().map(|place| place.dot(body.up)), 0.1);
    let floor = tracks.iter().map(|track| lowest(track)).fold(f64::INFINITY, f64::min);
    let sole = |places: Vec<DVec3>| {
        let steady = blurred(&places, BRIEFEST, step);
        let speed = |at: usize| {
            let (before, after) = (at.saturating_sub(1), (at + 1).min(take.last()));
            steady[after].distance(steady[before]) / ((after - before) as f64 * step)
        };
        let slow = (SLOW * height).max(SHARE_OF_SWING * quantile((0..places.len()).map(speed), 0.9));
        let low = lowest(&places).min(floor + CLEARANCE * height) + CLEARANCE * height;
        let mut plants: Vec<Range<usize>> = Vec::new();
        for run in runs(
            (0..places.len())
                .map(|at| steady[at].dot(body.up) - drift[at].max(0.0) < low && speed(at) < slow),
        ) {
            match plants.last_mut() {
                Some(plant) if (run.start - plant.end) as f64 * step < BRIEFEST => plant.end = run.end,
                _ => plants.push(run),
            }
        }
        // `slow` lets a skating foot through, and with it the end of a landing and the start of a lift.
        for plant in &mut plants {
            let usual = (SLOW * height).max(2.0 * quantile(plant.clone().map(speed), 0.5));
            let mut settled = plant.clone().filter(|&at| speed(at) <= usual);
            let first = settled.next().unwrap_or(plant.start);
            *plant = first..settled.next_back().unwrap_or(first) + 1;
        }
        plants.retain(|plant| plant.len() as f64 * step >= BRIEFEST.min(take.duration));
        Sole { places, plants }
    };
    tracks.into_iter().map(sole).collect()
}

pub(super) fn feet(take: &Take, body: &MovingFigure, legs: &[Limb]) -> Vec<Foot> {
    let heels: Vec<usize> = legs.iter().map(|leg| leg.end).collect();
    let toes: Vec<usize> =
        legs.iter().map(|leg| body.anatomy.tip(*leg, &take.rest).unwrap_or(leg.end)).collect();
    let lowest = |pose: &Arc<Pose>| lowest_joint(pose, heels.iter().chain(&toes).copied(), body.up);
    let drift =
        floor_drift(&take.poses.iter().map(lowest).collect::<Vec<_>>(), body.anatomy.height, take.step());
    let soles = soles(take, body, &heels, &drift).into_iter().zip(soles(take, body, &toes, &drift));
    let foot = |(&leg, (mut heel, toe)): (&Limb, (Sole, Sole))| {
        // A heel peels off too slowly for its speed to show it, and to hold it down would take a longer leg.
        let pitch = |at: usize| (heel.places[at] - toe.places[at]).dot(body.up) / body.anatomy.height;
        for plant in &mut heel.plants {
            let flat = quantile(plant.clone().map(pitch), 0.3);
            let down = plant.clone().rfind(|&at| pitch(at) <= flat + PEELING).map_or(plant.end, |at| at + 1);
            if toe.plants.iter().any(|it| it.contains(&down)) {
                plant.end = down;
            }
        }
        Foot { leg, heel, toe }
    };
    legs.iter().zip(soles).map(foot).collect()
}

impl Take {
    /// The legs that end at `ankles`, or else those that the skeleton's names show.
    pub(super) fn legs(&self, body: &MovingFigure, ankles: Option<&[usize]>) -> Edited<Vec<Limb>> {
        let known = &body.anatomy.legs;
        let leg = |&end: &usize| {
            let found = known.iter().copied().find(|leg| leg.end == end);
            if let Some(leg) = found.or(Limb::ending_at(self.rest.skeleton(), end)) {
                return Ok(leg);
            }
            let message = format!("`{}` has no knee and hip above it", self.rest.joint(end).name);
            refuse(message, "name the joint at the end of each leg")
        };
        match ankles {
            Some(ankles) => ankles.iter().map(leg).collect(),
            None if known.is_empty() => refuse(
                "no joint of this skeleton is named like a foot",
                "name the ankles, as in `feet: [\"paw_l\", \"paw_r\"]`",
            ),
            None => Ok(known.clone()),
        }
    }

    /// If it walks on the spot, the same take travelling.
    pub(super) fn unbelted(&self, body: &MovingFigure, legs: &[Limb]) -> Option<Take> {
        let soles = legs.iter().flat_map(|&leg| [Some(leg.end), body.anatomy.tip(leg, &self.rest)]).flatten();
        off_the_belt(self, body, &soles.collect::<Vec<_>>())
    }

    /// Each plant's ankle and seconds, in order of time.
    pub fn contacts(&self, ankles: Option<&[usize]>) -> Edited<Vec<(usize, Range<f64>)>> {
        let (body, mut contacts) = (MovingFigure::of(self), Vec::new());
        let time = |at: usize| self.duration * at as f64 / self.last() as f64;
        let legs = self.legs(&body, ankles)?;
        for foot in feet(self.unbelted(&body, &legs).as_ref().unwrap_or(self), &body, &legs) {
            for plant in foot.plants() {
                contacts.push((foot.leg.end, time(plant.start)..time(plant.end - 1)));
            }
        }
        contacts.sort_by(|a, b| a.1.start.total_cmp(&b.1.start));
        Ok(contacts)
    }
}
