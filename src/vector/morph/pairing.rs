//! Which point of one contour goes to which point of another. Several pairings are tried, and the one that
//! strains and tangles least is kept; the plain ones are favoured, since they keep a figure's symmetry.

use std::f64::consts::{FRAC_PI_2, PI};

use kurbo::{PathSeg, Point, Vec2};

use super::contour::{Contour, Corner, area, centred, looped_area};
use super::elastic::{self, Meeting, PULL};
use crate::vector::measured::norm;

const SAMPLES: usize = 96;
const CORRELATION_WORK: usize = SAMPLES * SAMPLES;
const JUDGING_WORK: usize = 2 * SAMPLES * SAMPLES;
/// How many ways round two closed contours are tried.
const STARTS: usize = 3;
/// How much less a pairing that speeds up and slows down must strain, to be chosen.
const PLAINNESS: f64 = 0.04;
/// How much more a pairing may strain that keeps the count of a polygon's sides, up to this count.
const SAME_SIDES: f64 = 0.35;
const MOST_SIDES: usize = 6;
/// The cosine between two sides of which one runs back against the other. A star's do not, against a circle.
const BACKWARDS: f64 = -0.5;
/// How much more than strain a tangle counts.
const TANGLE_COST: f64 = 4.0;

/// Points whose x is a share of the first contour and y of the second. Both rise, by 1 in all.
pub(super) struct Pairing {
    pub shares: Vec<Vec2>,
    /// The share of its area that turns inside out or collapses, at the worst.
    pub tangle: f64,
}

impl Pairing {
    fn of(shares: Vec<Vec2>) -> Pairing {
        Pairing { shares, tangle: 0.0 }
    }

    /// Through these, and round to the first again.
    fn round(mut shares: Vec<Vec2>) -> Pairing {
        shares.push(shares[0] + Vec2::new(1.0, 1.0));
        Pairing::of(shares)
    }

    /// The shares whose dot product with `axis` is `value`.
    pub fn find(&self, axis: Vec2, value: f64) -> Vec2 {
        let inner = &self.shares[1..self.shares.len() - 1];
        let at = inner.partition_point(|shares| shares.dot(axis) <= value);
        let (from, to) = (self.shares[at], self.shares[at + 1]);
        from.lerp(to, (value - from.dot(axis)) / (to - from).dot(axis).max(1e-300))
    }

    /// Points of both contours that go to each other.
    pub fn samples(&self, [a, b]: [&Contour; 2], count: usize) -> [Vec<Point>; 2] {
        let (axis, steps) = (Vec2::new(0.5, 0.5), (count - usize::from(!a.is_closed)) as f64);
        let shares = (0..count).map(|at| self.find(axis, self.shares[0].dot(axis) + at as f64 / steps));
        let (first, second) = shares.map(|shares| (a.point(shares.x), b.point(shares.y))).unzip();
        [first, second]
    }

    /// Both are closed and wind the same way, or both are open. In haste, only the plain pairings are tried.
    pub fn between(contours: [&Contour; 2], is_hasty: bool, work: &mut usize) -> Pairing {
        let [a, b] = contours;
        *work += CORRELATION_WORK + if is_hasty { 0 } else { JUDGING_WORK };
        if !a.is_closed && a.curves.len() == b.curves.len() {
            // They were made alike, as two graphs or two arcs are.
            let vertices = a.vertices().zip(b.vertices()).map(Vec2::from);
            return Pairing::round(vertices.collect());
        }
        let starts = if a.is_closed { likely_starts(contours) } else { vec![Vec2::ZERO] };
        if let Some(pairing) = side_to_side(contours, starts[0]) {
            return pairing;
        }
        let plain = Pairing::round(vec![starts[0]]);
        let is_round = || contours.iter().any(|contour| contour.corners().is_empty());
        if is_hasty
            || is_round()
                && plain.strain(contours).least_parallel > BACKWARDS
                && plain.worst_tangle(contours) == 0.0
        {
            return plain;
        }

        let [of_a, of_b] = contours.map(elastic::nodes);
        let mut tried: Vec<_> =
            as_polygons(contours).into_iter().map(|pairing| (pairing, -SAME_SIDES)).collect();
        *work += tried.len() * JUDGING_WORK;
        for start in starts {
            let meetings = if a.is_closed {
                elastic::round([&of_a, &of_b], start)
            } else {
                elastic::along([&of_a, &of_b])
            };
            let is_kept = |at: usize| meetings[at].is_of_corners || at == 0 && !a.is_closed;
            let corners: Vec<_> =
                (0..meetings.len() - 1).filter(|&at| is_kept(at)).map(|at| meetings[at].shares).collect();
            tried.push((Pairing::round(if corners.is_empty() { vec![start] } else { corners }), 0.0));
            tried.push((smoothed(&meetings), PLAINNESS));
            *work += 2 * (elastic::WORK + JUDGING_WORK);
        }
        for (pairing, cost) in &mut tried {
            pairing.tangle = pairing.worst_tangle(contours);
            *cost += pairing.strain(contours).cost + TANGLE_COST * pairing.tangle;
        }
        tried.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(plain, |(pairing, _)| pairing)
    }

    fn strain(&self, contours: [&Contour; 2]) -> Strain {
        let [a, b] = self.samples(contours, SAMPLES).map(|points| centred(&points));
        let (mut alike, mut parallel, mut least_parallel, mut lengths) = (0.0, 0.0, 1.0_f64, Vec2::ZERO);
        for (a, b) in a.windows(2).zip(b.windows(2)) {
            let (a, b) = (a[1] - a[0], b[1] - b[0]);
            let product = (norm(a) * norm(b)).max(1e-100);
            alike += a.dot(b) / product.sqrt();
            parallel += a.dot(b) / product / (SAMPLES - 1) as f64;
            least_parallel = least_parallel.min(a.dot(b) / product);
            lengths += Vec2::new(norm(a), norm(b));
        }
        let distance = a.iter().zip(&b).map(|(a, b)| (*a - *b).hypot2()).sum::<f64>() / SAMPLES as f64;
        let cost = 1.0 - alike / (lengths.x * lengths.y).max(1e-100).sqrt() + PULL * distance;
        Strain { cost, parallel, least_parallel }
    }

    fn worst_tangle(&self, contours: [&Contour; 2]) -> f64 {
        let [a, b] = self.samples(contours, SAMPLES).map(|points| centred(&points));
        let at = |t: f64| a.iter().zip(&b).map(|(a, b)| a.lerp(*b, t).to_point()).collect::<Vec<_>>();
        let ends = [at(0.0), at(1.0)];
        let [first, last] = ends.each_ref().map(|end| area(end));
        // An outline that crosses itself to begin with has no inside to keep.
        let is_simple = |end: &Vec<Point>| looped_area(end) < 0.01 * area(end).abs();
        if !contours[0].is_closed || !ends.iter().all(is_simple) {
            return 0.0;
        }
        let tangle = |t: f64| {
            let (polygon, expected) = (at(t), first + (last - first) * t);
            let least = if first.abs() < last.abs() { first } else { last };
            looped_area(&polygon) / expected.abs() + (0.6 - area(&polygon) / least).max(0.0)
        };
        [0.25, 0.5, 0.75].map(tangle).into_iter().fold(0.0, f64::max)
    }
}

struct Strain {
    /// 0 for a copy.
    cost: f64,
    /// The mean cosine between sides that go to each other, and the least.
    parallel: f64,
    least_parallel: f64,
}

/// A change of pace would show as a kink halfway, so it is spread out, except at corners.
fn smoothed(meetings: &[Meeting]) -> Pairing {
    let mut shares: Vec<Vec2> = meetings.iter().map(|it| it.shares).collect();
    for _ in 0..3 {
        for at in (1..shares.len() - 1).filter(|&at| !meetings[at].is_of_corners) {
            let (before, own, after) = (shares[at - 1], shares[at], shares[at + 1]);
            let sum = |shares: Vec2| shares.x + shares.y;
            shares[at] =
                own.lerp(before.lerp(after, sum(own - before) / sum(after - before).max(1e-300)), 0.5);
        }
    }
    Pairing::of(shares)
}

pub(super) fn has_parallel_sides(contours: [&Contour; 2]) -> bool {
    contours.iter().all(|it| it.is_closed) && side_to_side(contours, likely_starts(contours)[0]).is_some()
}

/// Corner to corner, if they have as many and the sides between run the same ways.
fn side_to_side(contours: [&Contour; 2], start: Vec2) -> Option<Pairing> {
    let [a, b] = contours.map(Contour::corners);
    if a.is_empty() || a.len() != b.len() {
        return None;
    }
    let is_closed = contours[0].is_closed;
    let distance = |at: &usize| ((b[*at].share - a[0].share - start.y + 0.5).rem_euclid(1.0) - 0.5).abs();
    let first = if is_closed { (0..b.len()).min_by(|i, j| distance(i).total_cmp(&distance(j)))? } else { 0 };
    let shares = (!is_closed).then_some(Vec2::ZERO).into_iter().chain(corners_in_turn(&a, &b, first));
    Some(Pairing::round(shares.collect())).filter(|pairing| pairing.strain(contours).parallel > 0.97)
}

/// The first of `a` goes to this one of `b`.
fn corners_in_turn(a: &[Corner], b: &[Corner], first: usize) -> impl Iterator<Item = Vec2> {
    let again = b[..first].iter().map(|corner| corner.share + 1.0);
    a.iter()
        .map(|corner| corner.share)
        .zip(b[first..].iter().map(|corner| corner.share).chain(again))
        .map(Vec2::from)
}

/// Between two polygons with as many sides, each way to keep that many, so that a triangle stays a triangle.
fn as_polygons(contours: [&Contour; 2]) -> Vec<Pairing> {
    let [a, b] = contours.map(Contour::corners);
    let is_polygon =
        |it: &&Contour| it.is_closed && it.curves.iter().all(|curve| matches!(curve, PathSeg::Line(_)));
    if a.len() != b.len() || a.len() > MOST_SIDES || !contours.iter().all(is_polygon) {
        return Vec::new();
    }
    (0..b.len()).map(|first| Pairing::round(corners_in_turn(&a, &b, first).collect())).collect()
}

/// As a complex number: its length is 1 if one is a turned and scaled copy of the other, and its angle is the turn.
fn correlation<'a>(a: &[Vec2], b: impl Iterator<Item = &'a Vec2>) -> Vec2 {
    a.iter().zip(b).fold(Vec2::ZERO, |sum, (a, b)| sum + Vec2::new(a.dot(*b), a.cross(*b))) / a.len() as f64
}

/// For each sample of the closed contour `b` that `a`'s first may go to.
fn correlations(contours: [&Contour; 2]) -> Vec<Vec2> {
    let [a, b] = contours.map(|contour| centred(&contour.samples(SAMPLES)));
    (0..SAMPLES).map(|shift| correlation(&a, b[shift..].iter().chain(&b[..shift]))).collect()
}

/// The peaks of a closed curve of numbers, highest first: each one's place, by a parabola, and height.
fn peaks(heights: &[f64]) -> Vec<(f64, f64)> {
    let count = heights.len();
    let peak = |at: usize| {
        let [before, own, after] = [count - 1, 0, 1].map(|step| heights[(at + step) % count]);
        let offset = (after - before) / (2.0 * (2.0 * own - before - after));
        (own > before && own >= after).then_some((at as f64 + offset, own))
    };
    let mut peaks: Vec<_> = (0..count).filter_map(peak).collect();
    peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
    peaks
}

/// Where two closed contours may start together, likeliest first. There is at least one.
fn likely_starts(contours: [&Contour; 2]) -> Vec<Vec2> {
    let heights: Vec<f64> = correlations(contours).iter().map(|it| it.x).collect();
    let mut shifts: Vec<f64> =
        peaks(&heights).iter().map(|(at, _)| at / SAMPLES as f64).take(STARTS).collect();
    let best = shifts.first().copied().unwrap_or(0.0);
    if shifts.len() < 2 {
        shifts = vec![best, best + 0.15, best - 0.15];
    }
    shifts.into_iter().map(|shift| Vec2::new(0.0, shift.rem_euclid(1.0))).collect()
}

/// Of two open contours, as they run and with one reversed.
fn both_ways(contours: [&Contour; 2]) -> [Vec2; 2] {
    let [a, b] = contours.map(|contour| centred(&contour.samples(SAMPLES)));
    [correlation(&a, b.iter()), correlation(&a, b.iter().rev())]
}

/// The same two, both closed or both open, and running the same way.
pub(super) fn made_alike([a, b]: [&Contour; 2]) -> [Contour; 2] {
    let mut both = [a.clone(), b.clone()];
    if !a.is_closed && !b.is_closed {
        let [forward, backward] = both_ways([a, b]);
        if backward.x > forward.x + 0.2 {
            both[1].reverse();
        }
    } else if a.is_closed != b.is_closed {
        let (open, closed) = if a.is_closed { (1, 0) } else { (0, 1) };
        let best_cut = |both: &[Contour; 2]| {
            let heights: Vec<f64> =
                correlations([&both[open], &both[closed]]).iter().map(|it| it.x).collect();
            peaks(&heights).first().copied().unwrap_or_default()
        };
        let forward = best_cut(&both);
        both[open].reverse();
        let mut cut = best_cut(&both);
        if forward.1 >= cut.1 {
            both[open].reverse();
            cut = forward;
        }
        both[closed] = both[closed].opened(cut.0 / SAMPLES as f64);
    }
    both
}

/// The least angle by which the second is a turned copy of the first, or near enough that it should turn; or 0.
pub(super) fn turn_between(contours: [&Contour; 2]) -> f64 {
    let angle = |it: Vec2| libm::atan2(it.y, it.x);
    // `unturned` is how far they differ as they stand.
    let is_copy = |it: Vec2, unturned: f64| 1.0 - norm(it) < if unturned > 0.25 { 0.04 } else { 0.003 };
    match contours.map(|contour| contour.is_closed) {
        [true, true] => {
            let all = correlations(contours);
            let unturned = 1.0 - all.iter().map(|it| it.x).fold(-1.0, f64::max);
            let between = |at: f64| {
                let (from, to) = (
                    all[at.rem_euclid(SAMPLES as f64) as usize % SAMPLES],
                    all[(at + 1.0) as usize % SAMPLES],
                );
                let mixed = from.lerp(to, at - at.floor());
                mixed * (norm(from).max(norm(to)) / norm(mixed))
            };
            let lengths: Vec<f64> = all.iter().map(|it| norm(*it)).collect();
            let copies: Vec<Vec2> = peaks(&lengths).into_iter().map(|(at, _)| between(at)).collect();
            // Anything thin is nearly its own half turn, but an arrow must keep its head.
            let least = copies.first().map_or(0.0, |it| 1.0 - norm(*it));
            let is_among_best =
                |it: &Vec2| 1.0 - norm(*it) < (1.3 * least + 2e-4).min(0.25 * unturned - 2e-4);
            let copies = copies.into_iter().filter(|it| is_copy(*it, unturned) && is_among_best(it));
            copies
                .map(angle)
                .min_by(|a, b| (a.abs() - 1e-3 * a).total_cmp(&(b.abs() - 1e-3 * b)))
                .unwrap_or(0.0)
        }
        [false, false] => {
            let ways = both_ways(contours);
            let [forward, backward] =
                ways.map(|it| is_copy(it, 1.0 - ways[0].x.max(ways[1].x)).then(|| angle(it)));
            // A line drawn from its other end has not turned, and a graph that is flipped should go through flat.
            let backward = backward.filter(|angle| angle.abs() < FRAC_PI_2);
            forward.filter(|angle| angle.abs() < 0.9 * PI).or(backward).or(forward).unwrap_or(0.0)
        }
        _ => 0.0,
    }
}
