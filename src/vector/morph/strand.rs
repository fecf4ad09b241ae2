//! One contour on its way: to another, or to or from a point.

use std::ops::Range;

use kurbo::{Affine, BezPath, CubicBez, Line, ParamCurve, PathEl, PathSeg, Point, Vec2};

use super::contour::Contour;
use super::pairing::Pairing;
use crate::vector::measured::norm;
use crate::vector::reach::end_directions;

/// The corners of the polygons that stand for it while it is planned.
pub(super) const SKETCH: usize = 64;
/// Shares that are nearer than this are one.
const SAME_SHARE: f64 = 1e-8;

/// A curve at both ends of the morph.
struct Span {
    ends: [CubicBez; 2],
    is_straight: bool,
    /// Whether it leaves the one before with no corner, at both ends.
    is_smooth: bool,
}

pub(super) struct Strand {
    spans: Vec<Span>,
    is_closed: bool,
    /// For each end, the span that its own path starts with, and whether that runs the other way. Dashes go by them.
    starts: [(usize, bool); 2],
    pub life: Life,
}

/// When a strand is there.
#[derive(Clone, PartialEq)]
pub(super) enum Life {
    Always,
    /// It shrinks to a point by this time.
    Until(f64),
    /// It grows from a point from this time.
    Since(f64),
}

impl Life {
    /// Of a contour that only this end has, and that takes this share of the time to come or go.
    pub fn lone(end: usize, share: f64) -> Life {
        if end == 0 { Life::Until(share) } else { Life::Since(1.0 - share) }
    }

    pub fn times(&self) -> Range<f64> {
        match *self {
            Life::Always => 0.0..1.0,
            Life::Until(time) => 0.0..time,
            Life::Since(time) => time..1.0,
        }
    }

    /// How far it is between its own ends.
    pub fn progress(&self, t: f64) -> f64 {
        let times = self.times();
        ((t - times.start) / (times.end - times.start)).clamp(0.0, 1.0)
    }

    /// The share of its full size that it has.
    pub fn presence(&self, t: f64) -> f64 {
        match self {
            Life::Always => 1.0,
            Life::Until(_) => 1.0 - self.progress(t),
            Life::Since(_) => self.progress(t),
        }
    }
}

impl Strand {
    /// Each contour is cut wherever the other has a vertex, so both keep their exact curves and corners.
    pub fn between(contours: [&Contour; 2], pairing: &Pairing) -> Strand {
        let (first, last) = (pairing.shares[0], pairing.shares[pairing.shares.len() - 1]);
        let mut cuts = pairing.shares.clone();
        let mut origins = [first; 2];
        for (end, axis) in [Vec2::new(1.0, 0.0), Vec2::new(0.0, 1.0)].into_iter().enumerate() {
            let cut =
                |share: f64| pairing.find(axis, first.dot(axis) + (share - first.dot(axis)).rem_euclid(1.0));
            cuts.extend(contours[end].vertices().map(cut));
            origins[end] = cut(0.0);
        }
        let sum = |shares: &Vec2| shares.x + shares.y;
        cuts.sort_by(|a, b| sum(a).total_cmp(&sum(b)));
        cuts.dedup_by(|later, kept| sum(later) - sum(kept) < SAME_SHARE);
        cuts.pop();
        cuts.push(last);

        let stretches =
            |cut: &[Vec2]| [contours[0].stretch(cut[0].x, cut[1].x), contours[1].stretch(cut[0].y, cut[1].y)];
        let mut spans: Vec<Span> = cuts.windows(2).map(stretches).map(Span::new).collect();
        for at in usize::from(!contours[0].is_closed)..spans.len() {
            let (before, own) = (&spans[(at + spans.len() - 1) % spans.len()], &spans[at]);
            let is_smooth = |end: usize| match [before, own].map(|span| end_directions(span.ends[end].into()))
            {
                [Some([_, arriving]), Some([leaving, _])] => arriving.dot(leaving) > 1.0 - 1e-5,
                _ => false,
            };
            spans[at].is_smooth = is_smooth(0) && is_smooth(1);
        }
        let start = |end: usize| {
            let before = cuts.partition_point(|cut| sum(cut) < sum(&origins[end]) - SAME_SHARE);
            (before % spans.len().max(1), contours[end].is_reversed)
        };
        Strand { starts: [0, 1].map(start), spans, is_closed: contours[0].is_closed, life: Life::Always }
    }

    /// Of a contour that is a point at the other end.
    pub fn lone(contour: &Contour, life: Life, point: Point) -> Strand {
        let dot = PathSeg::Line(Line::new(point, point));
        let span = |&curve: &PathSeg| {
            Span::new(if matches!(life, Life::Until(_)) { [curve, dot] } else { [dot, curve] })
        };
        let spans = contour.curves.iter().map(span).collect();
        Strand { spans, is_closed: contour.is_closed, starts: [(0, contour.is_reversed); 2], life }
    }

    pub fn size(&self) -> usize {
        self.spans.len()
    }

    /// Its vertices and the middles of its curves, at both ends.
    pub fn landmarks(&self) -> impl Iterator<Item = [Point; 2]> {
        self.spans.iter().flat_map(|span| [0.0, 0.5, 1.0].map(|t| span.ends.map(|end| end.eval(t))))
    }

    pub fn bytes(&self) -> usize {
        size_of::<Strand>() + size_of_val(&*self.spans)
    }

    /// Whether the paths of both ends start at one place on it, and run one way.
    pub fn starts_alike(&self) -> bool {
        self.starts[0] == self.starts[1]
    }

    /// Adds it to a path, starting and running as the path of `like` does, if that is given.
    pub fn add_to(&self, path: &mut BezPath, t: f64, transform: Affine, like: Option<usize>) {
        let t = self.life.progress(t);
        let mut curves: Vec<CubicBez> = self.spans.iter().map(|span| transform * span.at(t)).collect();
        // Two smooth curves that are paced differently would blend to one with a kink.
        for at in (0..curves.len()).filter(|&at| self.spans[at].is_smooth) {
            let before = at.checked_sub(1).unwrap_or(curves.len() - 1);
            let (joint, back, on) = (curves[at].p0, curves[before].p2, curves[at].p1);
            let way = match (self.spans[before].is_straight, self.spans[at].is_straight) {
                (true, true) => continue,
                (true, false) => joint - back,
                (false, true) => on - joint,
                (false, false) => on - back,
            };
            let way = way / norm(way).max(1e-100);
            curves[before].p2 = joint - way * norm(joint - back);
            curves[at].p1 = joint + way * norm(on - joint);
        }
        let (start, is_reversed) = like.map_or((0, false), |end| self.starts[end]);
        let Some(last) = start.checked_sub(1).or(curves.len().checked_sub(1)) else { return };
        let (count, first) = (curves.len(), if is_reversed { curves[last].p3 } else { curves[start].p0 });
        let element = |step: usize| {
            let at = start + if is_reversed { count - 1 - step } else { step };
            let at = if at < count { at } else { at - count };
            let CubicBez { p0, p1, p2, p3 } = curves[at];
            let (p1, p2, p3) = if is_reversed { (p2, p1, p0) } else { (p1, p2, p3) };
            // Rounding must not leave a tiny side before the closing, whose direction would spoil the join.
            let p3 = if self.is_closed && step + 1 == count { first } else { p3 };
            if self.spans[at].is_straight { PathEl::LineTo(p3) } else { PathEl::CurveTo(p1, p2, p3) }
        };
        path.push(PathEl::MoveTo(first));
        path.extend((0..count).map(element));
        path.extend(self.is_closed.then_some(PathEl::ClosePath));
    }
}

impl Span {
    fn new(ends: [PathSeg; 2]) -> Span {
        let cubic = |segment: PathSeg| match segment {
            PathSeg::Line(Line { p0, p1 }) => {
                CubicBez::new(p0, p0.lerp(p1, 1.0 / 3.0), p0.lerp(p1, 2.0 / 3.0), p1)
            }
            _ => segment.to_cubic(),
        };
        Span {
            ends: ends.map(cubic),
            is_straight: ends.iter().all(|it| matches!(it, PathSeg::Line(_))),
            is_smooth: false,
        }
    }

    fn at(&self, t: f64) -> CubicBez {
        let [a, b] = self.ends;
        CubicBez::new(a.p0.lerp(b.p0, t), a.p1.lerp(b.p1, t), a.p2.lerp(b.p2, t), a.p3.lerp(b.p3, t))
    }
}
