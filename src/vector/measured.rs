//! A path's contours with their lengths, so that a stretch can be cut out of one. Lengths are by Gauss-Legendre
//! quadrature, with nothing but arithmetic and square roots.

use std::ops::Range;

use kurbo::{BezPath, ParamCurve, ParamCurveDeriv, PathEl, PathSeg, Point, Vec2};

use crate::geometry::roots::solve_rising;

/// Curves that run on from one another. There is at least one, which may have no length.
pub(crate) struct Measured {
    pub curves: Vec<PathSeg>,
    pub is_closed: bool,
    /// The distance to the end of each curve.
    reached: Vec<f64>,
}

/// Unlike kurbo's, this has the same bits on every machine.
pub(crate) fn norm(vector: Vec2) -> f64 {
    vector.hypot2().sqrt()
}

/// Per unit of `t`.
pub(super) fn velocity(curve: PathSeg, t: f64) -> Vec2 {
    match curve {
        PathSeg::Line(line) => line.p1 - line.p0,
        PathSeg::Quad(quad) => quad.deriv().eval(t).to_vec2(),
        PathSeg::Cubic(cubic) => cubic.deriv().eval(t).to_vec2(),
    }
}

/// From its start to `t`.
fn length_to(curve: PathSeg, t: f64) -> f64 {
    const NODES_AND_WEIGHTS: [(f64, f64); 4] = [
        (0.183_434_642_495_649_8, 0.362_683_783_378_362),
        (0.525_532_409_916_329, 0.313_706_645_877_887_3),
        (0.796_666_477_413_626_7, 0.222_381_034_453_374_5),
        (0.960_289_856_497_536_3, 0.101_228_536_290_376_3),
    ];
    if let PathSeg::Line(line) = curve {
        return t * norm(line.p1 - line.p0);
    }
    let speed = |node: f64| norm(velocity(curve, t * (1.0 + node) / 2.0));
    let sum: f64 =
        NODES_AND_WEIGHTS.iter().map(|&(node, weight)| (speed(-node) + speed(node)) * weight).sum();
    sum * t / 2.0
}

/// The curves of each contour, and whether it is closed. The line that closes one is among them.
pub(crate) fn split(path: &BezPath) -> impl Iterator<Item = (Vec<PathSeg>, bool)> {
    let goes_on = |last: &PathEl, next: &PathEl| {
        !matches!((last, next), (_, PathEl::MoveTo(_)) | (PathEl::ClosePath, _))
    };
    let mut start = Point::ORIGIN;
    path.elements().chunk_by(goes_on).filter_map(move |elements| {
        // What follows a closing starts where that contour did.
        if let PathEl::MoveTo(point) = elements[0] {
            start = point;
        }
        let all = std::iter::once(PathEl::MoveTo(start)).chain(elements.iter().copied());
        let curves: Vec<PathSeg> = kurbo::segments(all).collect();
        (!curves.is_empty()).then(|| (curves, matches!(elements.last(), Some(PathEl::ClosePath))))
    })
}

/// Adds a contour to a path.
pub(crate) fn add_contour(path: &mut BezPath, curves: impl IntoIterator<Item = PathSeg>, is_closed: bool) {
    let mut curves = curves.into_iter().peekable();
    let Some(first) = curves.peek() else { return };
    path.move_to(first.start());
    path.extend(curves.map(|curve| curve.as_path_el()));
    if is_closed {
        path.close_path();
    }
}

impl Measured {
    pub fn contours(path: &BezPath) -> Vec<Measured> {
        let measured = |(curves, is_closed): (Vec<PathSeg>, bool)| {
            let mut total = 0.0;
            let reach = |&curve: &PathSeg| {
                total += length_to(curve, 1.0);
                total
            };
            Measured { reached: curves.iter().map(reach).collect(), curves, is_closed }
        };
        split(path).map(measured).collect()
    }

    pub fn length(&self) -> f64 {
        self.reached[self.reached.len() - 1]
    }

    pub fn point(&self, distance: f64) -> Point {
        let (index, t) = self.spot(distance, false);
        self.curves[index].eval(t)
    }

    /// Adds what lies between two distances to a path. All of a closed contour stays closed.
    pub fn add_stretch(&self, path: &mut BezPath, stretch: Range<f64>) {
        if stretch.start <= 0.0 && stretch.end >= self.length() {
            return add_contour(path, self.curves.iter().copied(), self.is_closed);
        }
        if stretch.start.max(0.0) >= stretch.end.min(self.length()) {
            return;
        }
        let ((first, from), (last, to)) = (self.spot(stretch.start, true), self.spot(stretch.end, false));
        let cut = |index: usize| {
            let within = if index == first { from } else { 0.0 }..if index == last { to } else { 1.0 };
            if within == (0.0..1.0) { self.curves[index] } else { self.curves[index].subsegment(within) }
        };
        add_contour(path, (first..=last).map(cut), false);
    }

    /// Which curve a distance leads to, and its `t` there. At a corner it is the one that leaves or that arrives.
    fn spot(&self, distance: f64, is_leaving: bool) -> (usize, f64) {
        let is_passed = |&reached: &f64| reached < distance || is_leaving && reached == distance;
        let index = self.reached.partition_point(is_passed).min(self.curves.len() - 1);
        let start = if index == 0 { 0.0 } else { self.reached[index - 1] };
        let (curve, left) = (self.curves[index], distance - start);
        let t = match left / (self.reached[index] - start) {
            share if share >= 1.0 => 1.0,
            share if share > 0.0 => {
                solve_rising(|t| (length_to(curve, t), norm(velocity(curve, t))), left, share)
            }
            _ => 0.0,
        };
        (index, t)
    }
}
