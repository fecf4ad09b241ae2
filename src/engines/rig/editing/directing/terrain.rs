//! Puts a motion that was made for a level floor on uneven ground. It remembers nothing: it is shown the motion for a
//! while on either side of now, and so knows where each foot has come from and where it will land.

use std::ops::Range;
use std::sync::Arc;

use glam::{DAffine3, DMat2, DQuat, DVec2, DVec3, Vec3Swizzles};

use super::super::leg::reaching;
use super::super::poses::carried;
use super::super::series::ease;
use super::super::{Anatomy, Limb};
use super::footsteps::{Footsteps, Sample, Track};
use crate::engines::cheapest;
use crate::engines::rig::Pose;
use crate::geometry::rotation::rotation_between;

/// The seconds before and after now that it must be shown: a whole slow step before the hips begin to sink, and a swing after.
pub(crate) const WINDOW: [f64; 2] = [3.0, 1.6];
/// In seconds to either side: the body follows the mean of the ground under its feet, and sinks for a foot to reach.
const FOLLOWING: f64 = 0.45;
const SINKING: f64 = 0.18;
/// The share of its length to which a leg may be straightened, and the least by which its ankle stays below its top.
const STRAIGHTEST: f64 = 0.975;
const FOLDED: f64 = 0.3;
/// In legs. Feet that are much nearer together than this, as an animal's left and right are, hardly tilt the body.
const NARROW: f64 = 0.2;

/// A pose, and where its space is in the world. The floor that it was made for is level with that space's origin.
#[derive(Clone)]
pub(crate) struct Glimpse {
    pub pose: Arc<Pose>,
    pub space: DAffine3,
}

/// Glimpses of a motion that are `step` seconds apart, the first at `first` steps from time 0.
pub(crate) struct Stretch {
    pub glimpses: Vec<Glimpse>,
    pub step: f64,
    pub first: i64,
    /// Now, and how many steps that is from the first.
    pub now: Glimpse,
    pub at: f64,
}

struct Leg {
    limb: Limb,
    /// The joint of the foot that is furthest from the ankle.
    tip: Option<usize>,
    /// In the world.
    length: f64,
}

/// How the body is carried: tilted about the middle of its legs' tops, and then raised.
#[derive(Clone, Copy)]
struct Carriage {
    tilt: DQuat,
    rise: f64,
}

impl Glimpse {
    fn point(&self, joint: usize) -> DVec3 {
        self.space.transform_point3(self.pose.position(joint)) - DVec3::Y * self.space.translation.y
    }

    fn middle(&self, legs: &[Leg]) -> DVec3 {
        legs.iter().map(|leg| self.point(leg.limb.upper)).sum::<DVec3>() / legs.len() as f64
    }

    fn sample(&self, leg: &Leg, legs: &[Leg]) -> Sample {
        let (top, ankle) = (self.point(leg.limb.upper), self.point(leg.limb.end));
        let (heel, toe) = match leg.tip.map(|tip| self.point(tip)) {
            // A shoe reaches beyond its joints.
            Some(tip) => (ankle - 0.3 * (tip - ankle).with_y(0.0), tip + 0.25 * (tip - ankle).with_y(0.0)),
            None => {
                let across = self.point(legs[0].limb.upper) - self.point(legs[1 % legs.len()].limb.upper);
                let half = across.cross(DVec3::Y).normalize_or(DVec3::Z) * 0.15 * leg.length;
                (ankle - half, ankle + half)
            }
        };
        Sample { top, ankle, heel, toe }
    }
}

/// The samples within `radius` of a time, with the weights of a bell that moves smoothly with it.
fn around(at: f64, radius: f64, last: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
    let near = (at - radius).ceil() as i64..=(at + radius).floor() as i64;
    let weight = move |other: i64| ease(1.0 - (other as f64 - at).abs() / radius);
    let total: f64 = near.clone().map(weight).sum();
    near.map(move |other| (other.clamp(0, last as i64) as usize, weight(other) / total))
}

/// The greatest of some lower bounds and 0, and the least of their upper bounds.
fn tightest(bounds: impl Iterator<Item = (f64, f64)>) -> (f64, f64) {
    bounds.fold((0.0, f64::INFINITY), |all, one| (all.0.max(one.0), all.1.min(one.1)))
}

impl Stretch {
    /// Holds still beyond any jump, as when an actor is sent back to the start or a clip's root snaps back.
    fn without_jumps(&mut self, legs: &[Leg]) {
        let places: Vec<DVec3> = self.glimpses.iter().map(|it| it.middle(legs)).collect();
        let moves: Vec<f64> = places.windows(2).map(|pair| pair[0].distance(pair[1])).collect();
        let is_jump = |at: &usize| {
            let others = [at.wrapping_sub(1), at + 1].map(|other| moves.get(other).copied().unwrap_or(0.0));
            moves[*at] > 0.5 * legs[0].length + 3.0 * others[0].max(others[1])
        };
        let (before, here) = (self.at as usize, self.now.middle(legs));
        let own = cheapest([before, before + 1], |at| places[*at].distance(here)).unwrap_or(before);
        let first = (0..own).rfind(is_jump).map_or(0, |jump| jump + 1);
        let last = (own..moves.len()).find(is_jump).unwrap_or(moves.len());
        self.glimpses = (0..places.len()).map(|at| self.glimpses[at.clamp(first, last)].clone()).collect();
    }

    /// The axis that a knee bends about, in the thigh's space. A leg that is straight bends as a person's does.
    fn knee_axis(&self, limb: Limb, sideways: DVec3) -> DVec3 {
        let bend = |(at, weight): (usize, f64)| {
            let pose = &self.glimpses[at].pose;
            let [thigh, shin] = limb.bones(pose).map(DVec3::normalize_or_zero);
            pose.rotation(limb.upper).conjugate() * thigh.cross(shin) * weight
        };
        let bends: DVec3 = around(self.at, 0.8 / self.step, self.glimpses.len() - 1).map(bend).sum();
        (bends + sideways * 0.3 * ease(1.0 - bends.length() / 0.2)).normalize_or(sideways)
    }

    /// `ground` gives its height under a point, or `None` where there is none. There is at least one limb.
    pub fn grounded(
        mut self,
        anatomy: &Anatomy,
        limbs: &[Limb],
        ground: &mut dyn FnMut(DVec3) -> Option<f64>,
    ) -> Pose {
        let (Glimpse { pose, space }, rest) = (self.now.clone(), self.now.pose.at_rest());
        let leg = |&limb: &Limb| {
            let reach = |joint: &usize| -rest.position(*joint).distance(rest.position(limb.end));
            let tip = cheapest(rest.skeleton().branch(limb.end), reach)
                .filter(|_| anatomy.tip(limb, &rest).is_some());
            let length = limb.bones(&pose).iter().map(|bone| space.transform_vector3(*bone).length()).sum();
            Leg { limb, tip, length }
        };
        let legs: Vec<Leg> = limbs.iter().map(leg).collect();
        let (inverse, floor) = (space.inverse(), space.translation.y);
        if !inverse.is_finite() || legs.iter().any(|leg| !leg.length.is_normal()) {
            return pose.changed(|_, _| {});
        }
        self.without_jumps(&legs);
        let ground = &mut |point: DVec3| ground(point.with_y(floor)).unwrap_or(floor);
        let track = |leg: &Leg| {
            let samples = self.glimpses.iter().map(|it| it.sample(leg, &legs)).collect();
            Track { samples, step: self.step, first: self.first, length: leg.length }
        };
        let tracks: Vec<Track> = legs.iter().map(track).collect();

        let (last, [following, sinking]) =
            (self.glimpses.len() - 1, [FOLLOWING, SINKING].map(|it| it / self.step));
        let near = |radius: f64| -> Range<usize> {
            (self.at - radius).floor() as usize..((self.at + radius).ceil() as usize).min(last) + 1
        };
        let steps: Vec<Footsteps> =
            tracks.iter().map(|it| it.footsteps(near(2.0 * sinking), ground)).collect();
        let mut heights = vec![vec![0.0; last + 1]; legs.len()];
        for (heights, track) in heights.iter_mut().zip(&tracks) {
            for at in near(2.0 * sinking + following + 1.0) {
                heights[at] = ground(track.samples[at].heel).midpoint(ground(track.samples[at].toe));
            }
        }
        let carriage = |at: f64, tops: &[DVec3]| {
            let mean = |heights: &Vec<f64>| {
                around(at, following, last).map(|(at, weight)| heights[at] * weight).sum()
            };
            Carriage::over(tops, &heights.iter().map(mean).collect::<Vec<f64>>(), legs[0].length)
        };
        // How far the body must sink for all its feet to reach, and how far it can before a leg is folded up.
        let bounds = |at: usize| {
            let tops: Vec<DVec3> = tracks.iter().map(|track| track.samples[at].top).collect();
            let (carriage, middle) = (carriage(at as f64, &tops), self.glimpses[at].middle(&legs));
            let of_leg = |(track, steps): (&Track, &Footsteps)| {
                let Sample { top, ankle, .. } = track.samples[at];
                let (own, span) = (top - ankle, carriage.place(top, middle) - steps.goal(ankle, at as f64).0);
                // A leg that was locked straight gets some slack as soon as its foot is moved.
                let most = (own.length() - span.distance(own)).max(STRAIGHTEST * track.length);
                let shortfall = span.y - (most * most - span.xz().length_squared()).max(0.0).sqrt();
                (shortfall, span.y - (own.y - FOLDED * own.y.abs()).min(FOLDED * track.length))
            };
            tightest(tracks.iter().zip(&steps).map(of_leg))
        };
        let mut known = vec![(0.0, f64::INFINITY); last + 1];
        near(2.0 * sinking).for_each(|at| known[at] = bounds(at));
        // Widening each dip before it is blurred keeps it deep enough.
        let widest = |at: usize| {
            let (shortfall, room) = tightest(around(at as f64, sinking, last).map(|it| known[it.0]));
            shortfall.min(room)
        };
        let dip: f64 = around(self.at, sinking, last).map(|(at, weight)| widest(at) * weight).sum();

        let tops: Vec<DVec3> = legs.iter().map(|leg| self.now.point(leg.limb.upper)).collect();
        let (carriage, middle) = (carriage(self.at, &tops), self.now.middle(&legs));
        let own_turn = |turn: DQuat| {
            let axis =
                (inverse.matrix3 * turn.xyz()).normalize_or_zero() * space.matrix3.determinant().signum();
            DQuat::from_vec4((axis * turn.xyz().length()).extend(turn.w))
        };
        let (tilt, pivot) = (own_turn(carriage.tilt), inverse.transform_point3(middle + DVec3::Y * floor));
        let shift = inverse.transform_point3(middle + DVec3::Y * (carriage.rise - dip)) - tilt * pivot;
        let mut posed = carried(&pose, &pose.skeleton().roots().collect::<Vec<_>>(), tilt, shift);
        for (Leg { limb, .. }, steps) in legs.iter().zip(&steps) {
            let (goal, turn) = steps.goal(self.now.point(limb.end), self.at);
            // A knee that closed up would flip over.
            let (top, own) =
                (posed.position(limb.upper), pose.position(limb.upper) - pose.position(limb.end));
            let least = own.length().min(0.8 * FOLDED * limb.length(&pose));
            let goal = top + (inverse.transform_point3(goal) - top).clamp_length_min(least);
            let axis = self.knee_axis(*limb, anatomy.neutral.hanging[limb.upper].conjugate() * DVec3::X);
            posed = reaching(&posed, *limb, axis, (goal, own_turn(turn) * tilt.conjugate()), 0.0);
        }
        anatomy.with_handles(&pose, &posed)
    }
}

impl Carriage {
    /// The plane that best fits the ground's `heights` under the legs. A figure on two legs stays upright.
    fn over(tops: &[DVec3], heights: &[f64], length: f64) -> Carriage {
        let count = tops.len() as f64;
        let (middle, rise) = (tops.iter().sum::<DVec3>().xz() / count, heights.iter().sum::<f64>() / count);
        let (mut spread, mut lean) =
            (DMat2::IDENTITY * (NARROW * length * NARROW * length * count), DVec2::ZERO);
        for (top, height) in tops.iter().zip(heights).filter(|_| tops.len() > 2) {
            let away = top.xz() - middle;
            spread += DMat2::from_cols(away * away.x, away * away.y);
            lean += away * (height - rise);
        }
        let gradient = (spread.inverse() * lean).clamp_length_max(1.0);
        Carriage {
            tilt: rotation_between(DVec3::Y, DVec3::new(-gradient.x, 1.0, -gradient.y).normalize()),
            rise,
        }
    }

    fn place(self, point: DVec3, middle: DVec3) -> DVec3 {
        middle + self.tilt * (point - middle) + DVec3::Y * self.rise
    }
}
