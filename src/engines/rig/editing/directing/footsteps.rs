//! One foot's way over the ground: it keeps a footing from landing to lifting, and swings to the next clear of all between.

use std::ops::Range;

use glam::{DQuat, DVec3};

use super::super::series::ease;
use super::footing::{Footing, Ground};
use crate::geometry::rotation::slerp;

/// A planted foot is slower than this many legs a second, or than this share of the body's speed.
const SLOW: f64 = 0.25;
const SHARE_OF_BODY: f64 = 0.3;
/// In seconds. A foot that has neither landed nor lifted for `LONGEST` gets a new footing every `AFRESH`.
const LONGEST: f64 = 1.4;
const AFRESH: f64 = 0.3;
/// A foot is flat this long after it lands.
const SETTLING: f64 = 0.15;
/// The least time in which a foot rises over an edge, or comes down from one.
const QUICKEST: f64 = 0.12;
/// Before a riser a foot hangs back by up to this share of its stride, and past an edge that it descends it hurries.
const DETOUR: f64 = 0.17;
/// The share of a clip's own lift that counts towards clearing an edge. The rest is kept as room.
const CREDIT: f64 = 0.5;
/// How many times between two samples a swing is checked against the ground.
const CHECKS: usize = 2;

/// A leg at one moment: over its place in the world, but with the figure's floor at height 0.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    pub top: DVec3,
    pub ankle: DVec3,
    pub heel: DVec3,
    pub toe: DVec3,
}

/// Evenly spaced samples of a leg. Places in time are counted in them.
pub(super) struct Track {
    pub samples: Vec<Sample>,
    pub step: f64,
    /// The number of the first sample, counting from time 0, so that all frames agree on what falls where.
    pub first: i64,
    pub length: f64,
}

/// From one footing to the next, which is the same while the foot is planted.
struct Leap {
    during: Range<usize>,
    footings: [Footing; 2],
    /// How far out of its way it goes, and whether that is early in the leap or late.
    detour: DVec3,
    is_climb: bool,
    /// How far it rises above the plain way, and in what shares of the leap it rises and falls.
    hump: (f64, [f64; 2]),
}

pub(super) struct Footsteps(Vec<Leap>);

/// The `t` for which `ease(t)` is this.
fn unease(eased: f64) -> f64 {
    0.5 - libm::sin(libm::asin(1.0 - 2.0 * eased.clamp(0.0, 1.0)) / 3.0)
}

impl Leap {
    fn share(&self, at: f64) -> f64 {
        ((at - self.during.start as f64) / self.during.len() as f64).clamp(0.0, 1.0)
    }

    fn place(&self, point: DVec3, t: f64) -> DVec3 {
        let (height, [rising, falling]) = self.hump;
        let hump = height * (ease(t / rising) + ease((1.0 - t) / falling) - 1.0);
        // It is 1 at its peak, two fifths of the way.
        let early = if self.is_climb { t } else { 1.0 - t };
        let bulge = early * early * (1.0 - early) * (1.0 - early) * (1.0 - early) / 0.03456;
        let [from, to] = self.footings.map(|footing| footing.place(point));
        from.lerp(to, ease(t)) + self.detour * bulge + DVec3::Y * hump
    }

    /// At shares of the way, how far the heel or the toe is under the ground.
    fn depths(&self, track: &Track, ground: &mut Ground) -> Vec<(f64, f64)> {
        let (samples, count) =
            (&track.samples[self.during.start..=self.during.end], CHECKS * self.during.len());
        let ends: [fn(&Sample) -> DVec3; 2] = [|it| it.heel, |it| it.toe];
        let lowest = ends.map(|end| end(&samples[0]).y.min(end(&samples[samples.len() - 1]).y));
        let depth = |at: usize| {
            let (pair, t) = (&samples[at / CHECKS..], at as f64 / count as f64);
            let of_end = |(end, lowest): (&fn(&Sample) -> DVec3, f64)| {
                let point = end(&pair[0]).lerp(end(&pair[1]), (at % CHECKS) as f64 / CHECKS as f64);
                let placed = self.place(point.with_y(CREDIT * (point.y - lowest).max(0.0)), t);
                ground(placed) - placed.y
            };
            (t, ends.iter().zip(lowest).map(of_end).fold(0.0, f64::max))
        };
        (1..count).map(depth).collect()
    }

    fn clear(&mut self, track: &Track, ground: &mut Ground) {
        let deepest = |depths: &[(f64, f64)]| {
            depths.iter().copied().fold((0.5, 0.0), |a, b| if b.1 > a.1 { b } else { a })
        };
        let mut depths = self.depths(track, ground);
        let need = ease(deepest(&depths).1 / (0.1 * track.length));
        if need > 0.01 {
            let stride = (self.footings[1].from - self.footings[0].from).clamp_length_max(1.5 * track.length);
            self.detour = stride * need * if self.is_climb { -DETOUR } else { DETOUR };
            depths = self.depths(track, ground);
        }
        let ((peak, height), gap) = (deepest(&depths), 1.0 / (CHECKS * self.during.len()) as f64);
        let quickest = (QUICKEST / (track.step * self.during.len() as f64)).min(0.5);
        let peak = peak.clamp(quickest, 1.0 - quickest);
        let mut shares = [peak, 1.0 - peak];
        // An edge may be anywhere between two checks.
        for (t, depth) in depths.into_iter().filter(|it| it.1 > 1e-3 * track.length) {
            for (share, left) in shares.iter_mut().zip([t - gap, 1.0 - t - gap]) {
                *share = share.min(left / unease(depth / height)).max(quickest);
            }
        }
        self.hump = (height, shares);
    }
}

impl Track {
    /// For each sample but the last, whether the foot stays down until the next.
    fn plants(&self) -> Vec<bool> {
        let gone = |at: usize, part: fn(&Sample) -> DVec3| {
            (part(&self.samples[at + 1]) - part(&self.samples[at])).with_y(0.0).length()
        };
        let count = self.samples.len() - 1;
        let slips: Vec<f64> =
            (0..count).map(|at| gone(at, |it| it.heel).min(gone(at, |it| it.toe))).collect();
        let is_down = |at: usize| {
            let body = gone(at, |it| it.top);
            // A galloping foot may be down for less than a step of the samples.
            let is_least = slips[at.saturating_sub(3)..(at + 4).min(count)].iter().all(|it| *it >= slips[at]);
            slips[at]
                < (SLOW * self.length * self.step).max(body * if is_least { 0.7 } else { SHARE_OF_BODY })
        };
        let down: Vec<bool> = (0..count).map(is_down).collect();
        // A slip of one step is no swing.
        (0..count).map(|at| down[at] || at > 0 && down[at - 1] && down.get(at + 1) == Some(&true)).collect()
    }

    fn footing(&self, at: usize, ground: &mut Ground) -> Footing {
        let [heel, toe] = [self.samples[at].heel, self.samples[at].toe].map(|end| end.with_y(0.0));
        // A foot that is on tiptoe still needs some room.
        let half = (toe - heel).normalize_or(DVec3::Z) * heel.distance(toe).max(0.15 * self.length) / 2.0;
        Footing::find(heel.midpoint(toe) - half, heel.midpoint(toe) + half, ground)
    }

    /// The leaps that cover the samples `wanted`.
    pub fn footsteps(&self, wanted: Range<usize>, ground: &mut Ground) -> Footsteps {
        let (down, last) = (self.plants(), self.samples.len() - 1);
        let count = |seconds: f64| (seconds / self.step).round().max(1.0) as usize;
        let changes = |at: usize| 0 < at && at < last && down[at] != down[at - 1];
        let is_afresh = |at: usize| {
            (self.first + at as i64) % count(AFRESH) as i64 == 0
                && !(at.saturating_sub(count(LONGEST))..=at + count(SETTLING)).any(changes)
        };
        let knots: Vec<usize> =
            (0..=last).filter(|&at| at == 0 || at == last || changes(at) || is_afresh(at)).collect();
        // The sample that decides a knot's footing. A foot lifts from the one that it had.
        let deciding = |knot: usize| {
            let at = knots[knot];
            let at = if (changes(at) || at == last) && down[at - 1] { knots[knot - 1] } else { at };
            at + if changes(at) {
                down[at..].iter().take(count(SETTLING)).take_while(|it| **it).count()
            } else {
                0
            }
        };
        let mut latest: Option<(usize, Footing)> = None;
        let mut leaps = Vec::new();
        for knot in
            (1..knots.len()).filter(|&knot| knots[knot] >= wanted.start && knots[knot - 1] < wanted.end)
        {
            let footings = [knot - 1, knot].map(deciding).map(|at| {
                let known = latest.filter(|known| known.0 == at);
                latest.insert(known.unwrap_or_else(|| (at, self.footing(at, ground)))).1
            });
            let (during, is_climb) = (knots[knot - 1]..knots[knot], footings[1].to.y >= footings[0].to.y);
            let mut leap = Leap { during, footings, detour: DVec3::ZERO, is_climb, hump: (0.0, [0.5; 2]) };
            if !down[leap.during.start] {
                leap.clear(self, ground);
            }
            leaps.push(leap);
        }
        Footsteps(leaps)
    }
}

impl Footsteps {
    /// Where an ankle goes at a time, and how much further its foot turns.
    pub fn goal(&self, ankle: DVec3, at: f64) -> (DVec3, DQuat) {
        let leap = self.0.iter().rfind(|leap| leap.during.start as f64 <= at).unwrap_or(&self.0[0]);
        let (t, [from, to]) = (leap.share(at), leap.footings);
        (leap.place(ankle, t), slerp(from.tilt, to.tilt, ease(t)))
    }
}
