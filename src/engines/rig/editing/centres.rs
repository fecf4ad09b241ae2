//! Estimates where a performer's joints are from the markers on the skin.

use std::ops::Range;

use glam::DVec3;

use super::landmarks::{self, Around, Labels, Landmarks};
use super::series::quantile;
use super::{Edited, Markers, refuse};

/// A hip's centre from the middle of the pelvis's front markers, as shares of the distance between them: outwards,
/// down and back. These are Bell, Pedersen and Brand's (1990).
const HIP_FROM_PELVIS: [f64; 3] = [0.36, 0.30, 0.19];
/// From a marker on the outside of a joint to its centre, as shares of the distance between the hips.
const HALF_KNEE: f64 = 0.3;
const HALF_ANKLE: f64 = 0.22;
/// An ankle from its heel's marker, as shares of the way to the toe's: forwards and up.
const ANKLE_FROM_HEEL: [f64; 2] = [0.25, 0.12];

/// A place in every row.
pub(super) type Track = Vec<DVec3>;

/// Pairs are left and right.
pub(super) struct Centres {
    pub times: Vec<f64>,
    /// Hip, knee and ankle.
    pub legs: [[Track; 3]; 2],
    /// The way that each foot points, at whatever slope its markers give.
    pub feet: [Track; 2],
    /// On top of the shoulders.
    pub shoulders: Option<[Track; 2]>,
    pub neck: Option<Track>,
    /// Elbow and wrist.
    pub arms: [Option<[Track; 2]>; 2],
    /// Its left and its front.
    pub head: Option<[Track; 2]>,
}

/// Hands out markers without their gaps, and keeps track of when all of those are in view.
struct Finder<'a> {
    markers: &'a Markers,
    landmarks: Landmarks<'a>,
    in_view: Range<usize>,
}

fn each(first: &Track, second: &Track, combine: impl Fn(DVec3, DVec3) -> DVec3) -> Track {
    first.iter().zip(second).map(|(first, second)| combine(*first, *second)).collect()
}

fn middle(first: &Track, second: &Track) -> Track {
    each(first, second, DVec3::midpoint)
}

fn between(from: &Track, to: &Track) -> Track {
    each(from, to, |from, to| to - from)
}

pub(super) fn usual_distance(from: &Track, to: &Track) -> f64 {
    quantile(from.iter().zip(to).map(|(from, to)| from.distance(*to)), 0.5)
}

impl Finder<'_> {
    fn has(&self, labels: Labels, side: usize) -> bool {
        self.landmarks.find(labels, side).is_some()
    }

    fn one(&mut self, labels: Labels, side: usize) -> Option<Track> {
        let marker = self.landmarks.find(labels, side)?;
        let (first, last) = (
            marker.places.iter().position(Option::is_some)?,
            marker.places.iter().rposition(Option::is_some)?,
        );
        self.in_view = self.in_view.start.max(first)..self.in_view.end.min(last + 1);
        let alone = Markers::new(self.markers.times.clone(), vec![marker.clone()]);
        alone.filled(f64::INFINITY).trajectories.pop()?.places.into_iter().collect()
    }

    fn both(&mut self, labels: Labels) -> Option<[Track; 2]> {
        if !(self.has(labels, 0) && self.has(labels, 1)) {
            return None;
        }
        Some([self.one(labels, 0)?, self.one(labels, 1)?])
    }

    fn midway(&mut self, first: Labels, second: Labels, side: usize) -> Option<Track> {
        if !(self.has(first, side) && self.has(second, side)) {
            return None;
        }
        Some(middle(&self.one(first, side)?, &self.one(second, side)?))
    }

    /// `inwards` moves a lone marker on the outside to the centre.
    fn joint(&mut self, around: &Around, side: usize, inwards: impl FnOnce(Track) -> Track) -> Option<Track> {
        (self.midway(around.outer, around.inner, side))
            .or_else(|| self.one(around.centre, side))
            .or_else(|| self.one(around.outer, side).map(inwards))
    }

    fn hips_in_pelvis(&mut self) -> Option<[Track; 2]> {
        if !(self.has(landmarks::PELVIS_FRONT, 0) && self.has(landmarks::PELVIS_FRONT, 1)) {
            return None;
        }
        let back = self.both(landmarks::PELVIS_BACK).map(|[left, right]| middle(&left, &right));
        let back = back.or_else(|| self.one(landmarks::SACRUM, 0))?;
        let [left, right] = self.both(landmarks::PELVIS_FRONT)?;
        let [out, down, behind] = HIP_FROM_PELVIS.map(|share| share * usual_distance(&left, &right));
        let hip = |row: usize, sign: f64| {
            let (front, leftwards) =
                (left[row].midpoint(right[row]), (left[row] - right[row]).normalize_or_zero());
            let up = (front - back[row]).cross(leftwards).normalize_or_zero();
            front + leftwards * (sign * out) - up * down - leftwards.cross(up) * behind
        };
        Some([1.0, -1.0].map(|sign| (0..back.len()).map(|row| hip(row, sign)).collect()))
    }

    /// Hip, knee and ankle, and the way that the foot points. `across` leads from this hip to the other.
    fn leg(
        &mut self,
        side: usize,
        hip: Track,
        across: &Track,
        is_on_skin: bool,
    ) -> Edited<([Track; 3], Track)> {
        let inwards = |share: f64| {
            move |marker| {
                each(&marker, across, |place, across| place + across * if is_on_skin { share } else { 0.0 })
            }
        };
        let (name, letter) = [("left", 'L'), ("right", 'R')][side];
        let toe = (self.midway(landmarks::TOE_INSIDE, landmarks::TOE_OUTSIDE, side))
            .or_else(|| self.one(landmarks::TOE, side))
            .or_else(|| self.one(landmarks::TOE_OUTSIDE, side).map(inwards(HALF_ANKLE)))
            .or_else(|| self.one(landmarks::TOE_INSIDE, side).map(inwards(-HALF_ANKLE)));
        let (heel, ankle) =
            (self.one(landmarks::HEEL, side), self.joint(&landmarks::ANKLE, side, inwards(HALF_ANKLE)));
        let knee = self.joint(&landmarks::KNEE, side, inwards(HALF_KNEE));
        let leftwards = |row: usize| across[row].normalize_or_zero() * [-1.0, 1.0][side];
        let foot = toe.zip(heel.as_ref().or(ankle.as_ref())).map(|(toe, back)| between(back, &toe));
        let over_heel = |(heel, foot): (&Track, &Track)| {
            let [forwards, up] = ANKLE_FROM_HEEL;
            (0..heel.len())
                .map(|row| heel[row] + foot[row] * forwards + foot[row].cross(leftwards(row)) * up)
                .collect()
        };
        let Some(ankle) = ankle.or_else(|| heel.as_ref().zip(foot.as_ref()).map(over_heel)) else {
            return missing(
                &format!("{name} ankle"),
                &format!("{letter}ANK, or {letter}HEE and {letter}TOE"),
            );
        };
        let (knee, foot) = match (knee, foot) {
            (Some(knee), Some(foot)) => (knee, foot),
            (None, Some(foot)) => (bent_knee(&hip, &ankle, &foot, leftwards), foot),
            (Some(knee), None) => {
                let square =
                    (0..knee.len()).map(|row| leftwards(row).cross(knee[row] - ankle[row])).collect();
                (knee, square)
            }
            (None, None) => return missing(&format!("{name} knee"), &format!("{letter}KNE")),
        };
        Ok(([hip, knee, ankle], foot))
    }

    fn centres(mut self) -> Edited<Centres> {
        let in_pelvis = self.hips_in_pelvis().or_else(|| self.both(landmarks::HIP));
        // A set with nothing on the pelvis marks the joints themselves, as pose estimators do.
        let is_on_skin = in_pelvis.is_some();
        let Some([left, right]) = in_pelvis.or_else(|| self.both(landmarks::NEAR_HIP)) else {
            return missing("hips", "LASI and RASI with SACR or with LPSI and RPSI, or LHip and RHip");
        };
        let across = [between(&left, &right), between(&right, &left)];
        let (left, left_foot) = self.leg(0, left, &across[0], is_on_skin)?;
        let (right, right_foot) = self.leg(1, right, &across[1], is_on_skin)?;
        let shoulders = self.both(landmarks::SHOULDER);
        let neck = shoulders
            .as_ref()
            .map(|[left, right]| middle(left, right))
            .or_else(|| self.one(landmarks::NECK, 0));
        let arms = [0, 1].map(|side| {
            let mut joint = |around| self.joint(around, side, |marker| marker);
            shoulders.as_ref().and_then(|_| Some([joint(&landmarks::ELBOW)?, joint(&landmarks::WRIST)?]))
        });
        let head =
            self.both(landmarks::HEAD_FRONT).zip(self.both(landmarks::HEAD_BACK)).map(|([a, b], [c, d])| {
                [between(&middle(&b, &d), &middle(&a, &c)), between(&middle(&c, &d), &middle(&a, &b))]
            });
        let rows = self.in_view;
        if rows.is_empty() {
            return refuse(
                "these markers are never all in view together",
                "`fill_gaps` holds each where it was last seen",
            );
        }
        let cut = |track: Track| track[rows.clone()].to_vec();
        let times = &self.markers.times[rows.clone()];
        Ok(Centres {
            times: times.iter().map(|time| time - times[0]).collect(),
            legs: [left, right].map(|leg| leg.map(cut)),
            feet: [left_foot, right_foot].map(cut),
            shoulders: shoulders.map(|pair| pair.map(cut)),
            neck: neck.map(cut),
            arms: arms.map(|arm| arm.map(|arm| arm.map(cut))),
            head: head.map(|axes| axes.map(cut)),
        })
    }
}

/// With no marker at the knee, the leg is taken to be all but straight when it is longest, and to bend over the foot.
fn bent_knee(hip: &Track, ankle: &Track, foot: &Track, leftwards: impl Fn(usize) -> DVec3) -> Track {
    let bone = 0.502 * quantile(hip.iter().zip(ankle).map(|(hip, ankle)| hip.distance(*ankle)), 0.97);
    let knee = |row: usize| {
        let (up, reach) = (hip[row] - ankle[row]).normalize_and_length();
        let front =
            (leftwards(row).cross(up) + foot[row].normalize_or_zero() / 2.0).reject_from_normalized(up);
        hip[row].midpoint(ankle[row])
            + front.normalize_or_zero() * (bone * bone - reach * reach / 4.0).max(0.0).sqrt()
    };
    (0..hip.len()).map(knee).collect()
}

fn missing<T>(part: &str, labels: &str) -> Edited<T> {
    refuse(
        format!("no markers that are mostly in view show the {part}; that takes labels such as {labels}"),
        "`.names` lists the labels; for a set of your own, use `fit_skeleton` with a `map`",
    )
}

impl Centres {
    /// Of the first performer whose legs are marked.
    pub fn of(markers: &Markers) -> Edited<Centres> {
        let attempt = |landmarks| Finder { markers, landmarks, in_view: 0..markers.times.len() }.centres();
        let mut attempts = Landmarks::of(markers).into_iter().map(attempt);
        let first = attempts
            .next()
            .unwrap_or_else(|| refuse("none of these markers is ever seen", "look at `positions`"));
        first.or_else(|refusal| attempts.find_map(Result::ok).ok_or(refusal))
    }
}
