//! How far a shape's ink reaches, with the widths, joins and caps of its lines. Dashes are taken as filled in.

use kurbo::{Affine, Cap, Join, ParamCurve, ParamCurveExtrema, PathEl, PathSeg, Point, Rect, Stroke, Vec2};

use super::shape::path_bounds;
use super::{Piece, Shape, norm};

impl Shape {
    /// The box round all that it draws. `None` if nothing shows.
    pub fn reach(&self) -> Option<Rect> {
        self.bounds_by(Piece::reach)
    }
}

impl Piece {
    pub fn reach(&self) -> Option<Rect> {
        let bounds = path_bounds(&self.path, self.transform)?;
        let Some(line) = self.line.as_ref().filter(|line| line.style.width > 0.0) else {
            return Some(bounds);
        };
        let mut nib = Nib { bounds, transform: self.transform, style: &line.style };
        for stroke in self.path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))) {
            nib.follow(stroke);
        }
        Some(nib.bounds)
    }
}

/// Grows a box round a line. The points that it is given are in the path's space.
struct Nib<'a> {
    bounds: Rect,
    transform: Affine,
    style: &'a Stroke,
}

impl Nib<'_> {
    fn follow(&mut self, stroke: &[PathEl]) {
        let (mut first, mut last) = (None, None);
        for segment in kurbo::segments(stroke.iter().copied()) {
            let Some([leaving, arriving]) = end_directions(segment) else { continue };
            self.cross(segment.start(), leaving);
            self.cross(segment.end(), arriving);
            for t in (self.transform * segment).extrema() {
                if let Some([_, direction]) = end_directions(segment.subsegment(0.0..t)) {
                    self.cross(segment.eval(t), direction);
                }
            }
            if let Some((point, before)) = last.replace((segment.end(), arriving)) {
                self.join(point, before, leaving);
            }
            first.get_or_insert((segment.start(), leaving));
        }
        let dot = || Some((stroke.first()?.end_point().filter(|_| stroke.len() > 1)?, Vec2::new(1.0, 0.0)));
        let Some(((start, leaving), (end, arriving))) = first.or_else(dot).zip(last.or_else(dot)) else {
            return;
        };
        if first.is_some() && stroke.last() == Some(&PathEl::ClosePath) {
            self.join(start, arriving, leaving);
        } else {
            self.cap(self.style.start_cap, start, -leaving);
            self.cap(self.style.end_cap, end, arriving);
        }
    }

    fn radius(&self) -> f64 {
        self.style.width / 2.0
    }

    fn touch(&mut self, point: Point) {
        self.bounds = self.bounds.union_pt(self.transform * point);
    }

    /// Both edges of the line, where it runs this way.
    fn cross(&mut self, point: Point, direction: Vec2) {
        let side = direction.turn_90() * self.radius();
        self.touch(point + side);
        self.touch(point - side);
    }

    fn disc(&mut self, point: Point) {
        let [a, b, c, d, ..] = self.transform.as_coeffs();
        let half = Vec2::new(norm(Vec2::new(a, c)), norm(Vec2::new(b, d))) * self.radius();
        let center = self.transform * point;
        self.bounds = self.bounds.union_pt(center - half).union_pt(center + half);
    }

    fn cap(&mut self, cap: Cap, point: Point, outward: Vec2) {
        match cap {
            Cap::Butt => {}
            Cap::Round => self.disc(point),
            Cap::Square => self.cross(point + outward * self.radius(), outward),
        }
    }

    fn join(&mut self, point: Point, before: Vec2, after: Vec2) {
        let half_cosine_squared = (1.0 + before.dot(after)) / 2.0;
        let limit = self.style.miter_limit;
        match self.style.join {
            Join::Round => self.disc(point),
            Join::Miter if half_cosine_squared * limit * limit > 1.0 => {
                let outward = (before + after).turn_90() * -before.cross(after).signum();
                self.touch(point + outward * (self.radius() / (2.0 * half_cosine_squared)));
            }
            _ => {}
        }
    }
}

/// The unit vectors along which it leaves its start and comes to its end. `None` if it is a point.
pub(super) fn end_directions(segment: PathSeg) -> Option<[Vec2; 2]> {
    let points = match segment {
        PathSeg::Line(line) => [line.p0, line.p0, line.p1, line.p1],
        PathSeg::Quad(quad) => [quad.p0, quad.p1, quad.p1, quad.p2],
        PathSeg::Cubic(cubic) => [cubic.p0, cubic.p1, cubic.p2, cubic.p3],
    };
    let direction = |ends: [(usize, usize); 3]| {
        let ways = ends.map(|(from, to)| points[to] - points[from]);
        let least = 1e-18 * ways.iter().map(|way| way.hypot2()).sum::<f64>();
        ways.into_iter().find(|way| way.hypot2() > least).map(|way| way / norm(way))
    };
    Some([direction([(0, 1), (0, 2), (0, 3)])?, direction([(2, 3), (1, 3), (0, 3)])?])
}
