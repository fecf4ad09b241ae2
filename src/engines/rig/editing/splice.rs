//! Joining motions end to start, and a motion to itself.

use std::sync::Arc;

use super::ground::{MovingFigure, Stance, feature_distance, heading_of};
use super::poses::{displaced, mixed};
use super::series::ease;
use super::take::steps_in;
use super::{Edited, Take, refuse};
use crate::engines::cheapest;
use crate::engines::rig::{Pose, wrapped};

/// The seconds that two steps take, roughly.
const STRIDE: f64 = 1.1;
/// How far a straight stride sways, as a share of its length.
const STRAIGHT: f64 = 0.06;
/// In heights: how near a loop's legs come to where they started.
const SEAMLESS: f64 = 0.005;
/// The [`feature_distance`] of poses that are at the same point of a step.
const ALIKE: f64 = 0.02;

impl Take {
    /// `next` is moved to where this one ends, and the two overlap for `blend` seconds.
    pub fn joined(&self, next: &Take, blend: f64) -> Edited<Take> {
        self.must_match(&next.rest)?;
        let (body, blend) = (MovingFigure::of(self), blend.min(self.duration).min(next.duration));
        if body.up != MovingFigure::of(next).up {
            return refuse("these clips have different up axes", "`retarget` both to one pose");
        }
        let start = self.duration - blend;
        let (mut from, mut to) =
            (body.stance(&next.at(blend / 2.0)), body.stance(&self.at(start + blend / 2.0)));
        // Hips swing with each step, so where the steps do not match, two straight walks go by their courses.
        let features = |take: &Take, time: f64| {
            body.features(take, ((time / take.step()).round() as usize).min(take.last()))
        };
        if feature_distance(&features(next, blend / 2.0), &features(self, start + blend / 2.0)) > ALIKE
            && let Some(leaving) = next.course(&body, 0.0)
            && let Some(arriving) = self.course(&body, (self.duration - STRIDE).max(0.0))
        {
            (from.heading, to.heading) = (leaving, arriving);
        }
        let step = self.usual_step().min(next.usual_step());
        Take::sampled(&self.rest, start + next.duration, step, |time| {
            if time <= start {
                return self.at(time);
            }
            let moved = body.carried(&next.at(time - start), from, to);
            mixed(&self.at(time), &moved, ease((time - start) / blend))
        })
    }

    /// The heading of the stride from `start` on, if it goes straight and forwards.
    fn course(&self, body: &MovingFigure, start: f64) -> Option<f64> {
        let [first, middle, last] =
            [0.0, 0.5, 1.0].map(|share| body.stance(&self.at(start + share * STRIDE.min(self.duration))));
        let way = last.place - first.place;
        let is_straight = (middle.place - first.place).reject_from(way).length() < STRAIGHT * way.length();
        let is_forwards =
            [first, middle, last].iter().all(|stance| wrapped(stance.heading - heading_of(way)).abs() < 0.5);
        (way.length() > 0.25 * body.anatomy.height && is_straight && is_forwards).then(|| heading_of(way))
    }

    /// The stretch whose ends are most alike, of those that are a good part of the whole.
    pub fn best_cycle(&self) -> Take {
        let body = MovingFigure::of(self);
        let places: Vec<usize> =
            (0..self.last()).step_by(self.last() / 1500 + 1).chain([self.last()]).collect();
        let features: Vec<_> = places.iter().map(|&at| body.features(self, at)).collect();
        let (count, shortest) = (places.len(), (places.len() * 2 / 5).max(1));
        let pairs = (0..count).flat_map(|first| (first + shortest..count).map(move |last| (first, last)));
        // Of ends that are about as alike, those further apart keep more of the motion.
        let cost = |&(first, last): &(usize, usize)| {
            feature_distance(&features[first], &features[last]) - 0.005 * (last - first) as f64 / count as f64
        };
        cheapest(pairs, cost)
            .map_or_else(|| self.clone(), |(first, last)| self.between(places[first], places[last]))
    }

    /// Ends in the pose and the heading that it starts in. Each end gives way by half, over half of `blend`.
    pub fn looped(&self, blend: f64) -> Take {
        let body = MovingFigure::of(self);
        let (stances, last) = (body.stances(self), self.last());
        let (start, end) = (body.centred(&self.poses[0]), body.centred(&self.poses[last]));
        let unturn = -wrapped(stances[last].heading - stances[0].heading) / last as f64;
        let mut stance = stances[0];
        self.mapped(|at, pose| {
            if at > 0 {
                stance = stance.then(stances[at - 1].step_to(stances[at]));
                stance.heading += unturn;
            }
            let closed = self.giving_way(at, &body.centred(pose), [&start, &end], blend);
            body.carried(&closed, Stance::default(), stance)
        })
    }

    /// `pose`, which stands for the one at `at`, changed so that the take's two ends meet halfway.
    pub(super) fn giving_way(&self, at: usize, pose: &Pose, [start, end]: [&Pose; 2], blend: f64) -> Pose {
        let fade = (blend.min(self.duration) / 2.0 / self.step()).max(1.0);
        let share = (ease(1.0 - at as f64 / fade) - ease(1.0 - (self.last() - at) as f64 / fade)) / 2.0;
        if share < 0.0 { displaced(pose, end, start, -share) } else { displaced(pose, start, end, share) }
    }

    fn is_loop(&self, body: &MovingFigure) -> bool {
        let legs = &body.anatomy.legs;
        let (first, last) = (&self.poses[0], body.shifted(&self.poses[self.last()], -self.travel_of(body)));
        let mut joints = legs.iter().flat_map(|leg| leg.joints());
        !legs.is_empty()
            && joints.all(|joint| {
                first.position(joint).distance(last.position(joint)) < SEAMLESS * body.anatomy.height
            })
    }

    /// Makes an edit that looks ahead and behind, and keeps the number of poses. A loop stays one, as the middle of three laps.
    pub(super) fn seamlessly(&self, body: &MovingFigure, edit: impl Fn(&Take) -> Take) -> Take {
        let (last, gain) = (self.last(), self.travel_of(body));
        if !self.is_loop(body) || steps_in(&self.rest, 3.0 * self.duration, self.step()).is_err() {
            return edit(self);
        }
        let pose =
            |at: usize| Arc::new(body.shifted(&self.poses[at % last], gain * ((at / last) as f64 - 1.0)));
        let laps = Take::new(self.rest.clone(), (0..=3 * last).map(pose).collect(), 3.0 * self.duration);
        let lap = Take { duration: self.duration, ..edit(&laps).between(last, 2 * last) };
        let body = MovingFigure::of(&lap);
        // A foot that slides along and never lifts cannot both be pinned and loop.
        if !lap.is_loop(&body) {
            return edit(self);
        }
        let end = body.shifted(&lap.poses[last], -lap.travel_of(&body));
        lap.mapped(|at, pose| displaced(pose, &end, &lap.poses[0], at as f64 / last as f64))
    }

    /// A take that loops, walking on for that many laps.
    pub(super) fn repeated(&self, body: &MovingFigure, laps: f64) -> Edited<Take> {
        let gain = self.travel_of(body);
        Take::sampled(&self.rest, self.duration * laps, self.usual_step(), |time| {
            let lap = (time / self.duration.max(f64::MIN_POSITIVE)).floor();
            body.shifted(&self.at(time - lap * self.duration), gain * lap)
        })
    }
}
