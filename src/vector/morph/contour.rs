//! One contour of a path, with its points found by their share of its length.

use kurbo::{Affine, BezPath, Line, ParamCurve, PathSeg, Point, Vec2};

use crate::vector::measured::{norm, split};
use crate::vector::reach::end_directions;

/// The chords that a curve is measured by. A morph needs only an even pace, and no exact length.
const CHORDS: usize = 8;
/// The cosine of the least turn that makes a corner: 20 degrees.
const CORNER: f64 = 0.94;

#[derive(Clone)]
pub(super) struct Contour {
    /// There is at least one.
    pub curves: Vec<PathSeg>,
    /// The share of the length at each end of each chord, rising from 0 to 1.
    shares: Vec<f64>,
    pub is_closed: bool,
    /// Whether it runs against the path that it came from.
    pub is_reversed: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Corner {
    pub share: f64,
    /// From 0 for straight on to 2 for straight back, and negative to the right.
    pub turn: f64,
}

impl Contour {
    /// With no line to show its gap, an open contour is the same as a closed one.
    pub fn all_of(path: &BezPath, transform: Affine, has_line: bool) -> Vec<Contour> {
        let contour = |(curves, is_closed): (Vec<PathSeg>, bool)| {
            let mut curves: Vec<PathSeg> = curves.into_iter().map(|curve| transform * curve).collect();
            let gap = Line::new(curves[curves.len() - 1].end(), curves[0].start());
            let span = curves.iter().map(|curve| norm(curve.eval(0.5) - gap.p1)).fold(0.0, f64::max);
            let is_closed = is_closed || !has_line || norm(gap.p1 - gap.p0) < 1e-9 * span;
            curves.extend(is_closed.then_some(PathSeg::Line(gap)));
            Contour::new(curves, is_closed)
        };
        split(path).map(contour).collect()
    }

    fn new(mut curves: Vec<PathSeg>, is_closed: bool) -> Contour {
        let chords = |curve: PathSeg| {
            let at = move |chord: usize| curve.eval(chord as f64 / CHORDS as f64);
            (0..CHORDS).map(move |chord| norm(at(chord + 1) - at(chord)))
        };
        let (start, total) = (curves[0].start(), curves.iter().flat_map(|&curve| chords(curve)).sum::<f64>());
        curves.retain(|&curve| chords(curve).sum::<f64>() > 1e-7 * total);
        let mut shares = vec![0.0];
        for chord in curves.iter().flat_map(|&curve| chords(curve)) {
            shares.push(shares[shares.len() - 1] + chord);
        }
        if curves.is_empty() {
            curves.push(PathSeg::Line(Line::new(start, start)));
            shares = (0..=CHORDS).map(|chord| chord as f64).collect();
        }
        let total = shares[shares.len() - 1];
        shares.iter_mut().for_each(|share| *share /= total);
        Contour { curves, shares, is_closed, is_reversed: false }
    }

    pub fn reverse(&mut self) {
        self.curves.reverse();
        self.curves.iter_mut().for_each(|curve| *curve = curve.reverse());
        self.shares.reverse();
        self.shares.iter_mut().for_each(|share| *share = 1.0 - *share);
        self.is_reversed ^= true;
    }

    pub fn transform(&mut self, similarity: Affine) {
        self.curves.iter_mut().for_each(|curve| *curve = similarity * *curve);
    }

    /// A closed contour, opened near this share. The cut is not at a corner, whose join it would lose.
    pub fn opened(&self, share: f64) -> Contour {
        let index = self.curve_at(share.rem_euclid(1.0));
        let (curve, t) = (self.curves[index], self.t_on(index, share.rem_euclid(1.0)).clamp(0.05, 0.95));
        let others = self.curves[index + 1..].iter().chain(&self.curves[..index]).copied();
        let curves = [curve.subsegment(t..1.0)].into_iter().chain(others).chain([curve.subsegment(0.0..t)]);
        Contour { is_reversed: self.is_reversed, ..Contour::new(curves.collect(), false) }
    }

    /// The share at which each curve starts.
    pub fn vertices(&self) -> impl Iterator<Item = f64> {
        self.shares[..self.shares.len() - 1].iter().step_by(CHORDS).copied()
    }

    pub fn corners(&self) -> Vec<Corner> {
        let corner = |(index, share): (usize, f64)| {
            let before = self.curves[(index + self.curves.len() - 1) % self.curves.len()];
            let ([_, arriving], [leaving, _]) =
                (end_directions(before)?, end_directions(self.curves[index])?);
            let cosine = arriving.dot(leaving);
            (cosine < CORNER)
                .then(|| Corner { share, turn: (1.0 - cosine).copysign(arriving.cross(leaving)) })
        };
        self.vertices().enumerate().skip(usize::from(!self.is_closed)).filter_map(corner).collect()
    }

    /// A closed contour goes round again past 0 and 1.
    pub fn point(&self, share: f64) -> Point {
        let share = share - self.laps(share);
        let index = self.curve_at(share);
        self.curves[index].eval(self.t_on(index, share))
    }

    /// What lies between two shares that no vertex is between.
    pub fn stretch(&self, from: f64, to: f64) -> PathSeg {
        let laps = self.laps((from + to) / 2.0);
        let index = self.curve_at((from + to) / 2.0 - laps);
        self.curves[index].subsegment(self.t_on(index, from - laps)..self.t_on(index, to - laps))
    }

    /// Evenly spaced. Those of an open contour include both its ends.
    pub fn samples(&self, count: usize) -> Vec<Point> {
        let steps = (count - usize::from(!self.is_closed)) as f64;
        (0..count).map(|at| self.point(at as f64 / steps)).collect()
    }

    fn laps(&self, share: f64) -> f64 {
        if self.is_closed { share.floor() } else { 0.0 }
    }

    fn curve_at(&self, share: f64) -> usize {
        (self.shares.partition_point(|&own| own <= share).saturating_sub(1) / CHORDS)
            .min(self.curves.len() - 1)
    }

    fn t_on(&self, index: usize, share: f64) -> f64 {
        let shares = &self.shares[index * CHORDS..][..=CHORDS];
        let chord = shares[1..CHORDS].partition_point(|&own| own <= share);
        let within = (share - shares[chord]) / (shares[chord + 1] - shares[chord]).max(1e-300);
        (chord as f64 + within.clamp(0.0, 1.0)) / CHORDS as f64
    }
}

/// The mean of some points, and their root mean square distance from it, which is never 0.
pub(super) fn spread(points: &[Point]) -> (Point, f64) {
    let count = points.len() as f64;
    let center = (points.iter().fold(Vec2::ZERO, |sum, point| sum + point.to_vec2()) / count).to_point();
    let radius = (points.iter().map(|point| (*point - center).hypot2()).sum::<f64>() / count).sqrt();
    (center, radius.max(1e-100))
}

/// The points about their mean, at a root mean square distance of 1.
pub(super) fn centred(points: &[Point]) -> Vec<Vec2> {
    let (center, radius) = spread(points);
    points.iter().map(|point| (*point - center) / radius).collect()
}

fn edges(polygon: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    polygon.iter().copied().zip(polygon.iter().copied().cycle().skip(1))
}

/// Negative if it runs clockwise.
pub(super) fn area(polygon: &[Point]) -> f64 {
    edges(polygon).map(|(from, to)| (from - polygon[0]).cross(to - polygon[0])).sum::<f64>() / 2.0
}

pub(super) fn contains(polygon: &[Point], point: Point) -> bool {
    let crosses = |&(from, to): &(Point, Point)| {
        (from.y > point.y) != (to.y > point.y) && ((to - from).cross(point - from) > 0.0) == (to.y > from.y)
    };
    edges(polygon).filter(crosses).count() % 2 == 1
}

/// The area of the loops that it makes where it crosses itself.
pub(super) fn looped_area(polygon: &[Point]) -> f64 {
    let (whole, count, mut total) = (area(polygon), polygon.len(), 0.0);
    for first in 0..count {
        let (start, way) = (polygon[first], polygon[(first + 1) % count] - polygon[first]);
        for second in first + 2..count - usize::from(first == 0) {
            let (from, to) = (polygon[second], polygon[(second + 1) % count]);
            let straddles = |start: Point, way: Vec2, a: Point, b: Point| {
                way.cross(a - start) * way.cross(b - start) < 0.0
            };
            if straddles(start, way, from, to) && straddles(from, to - from, start, start + way) {
                let own = area(&polygon[first + 1..=second]);
                total += own.abs().min((whole - own).abs());
            }
        }
    }
    total
}
