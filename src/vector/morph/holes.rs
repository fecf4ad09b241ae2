//! Which contours lie in which, and how a hole moves or closes without breaking out of what it is in.

use kurbo::{Affine, Point, Rect, Vec2};

use super::contour::{Contour, area, contains, spread};
use super::strand::{Life, SKETCH};
use crate::vector::Rule;

/// The shares of the time that a hole may take to close, in the order that they are tried.
const CLOSING_TIMES: [f64; 6] = [1.0, 0.75, 0.5, 0.3, 0.15, 0.06];
/// The holes that a hole is checked against, besides the outline round it.
const MOST_NEIGHBOURS: usize = 6;
pub(super) const FITTING_WORK: usize = 10_000;

/// A contour among those of its path.
pub(super) struct Nested {
    pub contour: Contour,
    pub sketch: Vec<Point>,
    pub center: Point,
    pub radius: f64,
    pub is_clockwise: bool,
    pub parent: Option<usize>,
}

impl Nested {
    pub fn transform(&mut self, similarity: Affine) {
        self.contour.transform(similarity);
        self.sketch.iter_mut().for_each(|point| *point = similarity * *point);
        (self.center, self.radius) = spread(&self.sketch);
    }
}

/// Largest first, and wound so that outlines run anticlockwise and holes clockwise. They fill what they did.
pub(super) fn nested(contours: Vec<Contour>, rule: Rule) -> Vec<Nested> {
    let sketched = |contour: Contour| {
        let sketch = contour.samples(SKETCH);
        let ((center, radius), area) = (spread(&sketch), if contour.is_closed { area(&sketch) } else { 0.0 });
        (Nested { contour, sketch, center, radius, is_clockwise: area < 0.0, parent: None }, area.abs())
    };
    let mut all: Vec<_> = contours.into_iter().map(sketched).collect();
    all.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.radius.total_cmp(&a.0.radius)));
    let mut all: Vec<Nested> = all.into_iter().map(|(nested, _)| nested).collect();
    let bounds = |it: &Nested| {
        it.sketch.iter().fold(Rect::from_points(it.center, it.center), |all, at| all.union_pt(*at))
    };
    let bounds: Vec<Rect> = all.iter().map(bounds).collect();
    let mut is_flipped = vec![false; all.len()];
    for at in 0..all.len() {
        if !all[at].contour.is_closed {
            continue;
        }
        let is_within = |&outer: &usize| {
            let inside =
                |point: &&Point| bounds[outer].contains(**point) && contains(&all[outer].sketch, **point);
            all[outer].contour.is_closed && all[at].sketch.iter().step_by(8).filter(inside).count() > 1
        };
        let parent = (0..at).rev().find(is_within);
        is_flipped[at] = match (parent, rule) {
            (None, _) => all[at].is_clockwise,
            (Some(parent), Rule::NonZero) => is_flipped[parent],
            (Some(parent), Rule::EvenOdd) => all[at].is_clockwise == all[parent].is_clockwise,
        };
        all[at].parent = parent;
        if is_flipped[at] {
            all[at].contour.reverse();
            all[at].is_clockwise ^= true;
        }
    }
    all
}

/// A strand as a polygon at both its ends.
pub(super) struct Sketch {
    pub ends: [Vec<Point>; 2],
    pub life: Life,
}

impl Sketch {
    fn at(&self, t: f64) -> Vec<Point> {
        let t = self.life.progress(t);
        self.ends[0].iter().zip(&self.ends[1]).map(|(a, b)| a.lerp(*b, t)).collect()
    }

    /// Where a point that is near it at one end has been dragged to by the other (Shepard's weighting).
    pub fn dragged(&self, point: Point, end: usize) -> Point {
        let (mut sum, mut total) = (Vec2::ZERO, 0.0);
        for (from, to) in self.ends[end].iter().zip(&self.ends[1 - end]) {
            let weight = 1.0 / ((*from - point).hypot2() + 1e-9);
            sum += (*to - *from) * weight;
            total += weight;
        }
        point + sum / total
    }

    /// Whether it keeps inside `outline` and out of `others`, as well as it does at its ends.
    pub fn fits(&self, outline: &Sketch, others: &[Sketch]) -> bool {
        let strays = |t: f64| {
            let outline = outline.at(t);
            let others: Vec<_> = others.iter().rev().take(MOST_NEIGHBOURS).map(|other| other.at(t)).collect();
            let own = self.at(t);
            let is_astray = |point: &&Point| {
                !contains(&outline, **point) || others.iter().any(|it| contains(it, **point))
            };
            let intruders =
                others.iter().flat_map(|it| it.iter().step_by(8)).filter(|point| contains(&own, **point));
            own.iter().step_by(3).filter(is_astray).count() + intruders.count()
        };
        let allowed =
            [0.0, 1.0].into_iter().filter(|&t| self.life.presence(t) == 1.0).map(strays).max().unwrap_or(0);
        let times = self.life.times();
        [0.5, 0.25, 0.75, 0.1, 0.9]
            .iter()
            .all(|share| strays(times.start + (times.end - times.start) * share) <= allowed)
    }

    /// The slowest way for a hole that only one end has to close to a point, and that point.
    pub fn closing(
        hole: &Nested,
        end: usize,
        outline: &Sketch,
        others: &[Sketch],
        work: &mut usize,
    ) -> (Sketch, Point) {
        let dragged = outline.dragged(hole.center, end);
        let towards = |time: f64, goal: Point| {
            let point = hole.center.lerp(goal, time);
            let mut ends = [hole.sketch.clone(), vec![point; hole.sketch.len()]];
            ends.rotate_left(end);
            (Sketch { ends, life: Life::lone(end, time) }, point)
        };
        let mut ways =
            CLOSING_TIMES.into_iter().flat_map(|time| [dragged, hole.center].map(|goal| towards(time, goal)));
        let fitting = ways.find(|(sketch, _)| {
            *work += FITTING_WORK;
            sketch.fits(outline, others)
        });
        fitting.unwrap_or_else(|| towards(CLOSING_TIMES[CLOSING_TIMES.len() - 1], dragged))
    }
}
