//! Booleans that keep curves. Each curve is cut into short chords on a grid of whole numbers, where i_overlay is exact,
//! and every chord remembers its curve. Runs of chords in the result become stretches of those curves again, and
//! Newton's method moves each corner to where its two curves truly cross.
//!
//! A curve is also cut wherever another's chords end on it. So an edge that two shapes share, as the results of earlier
//! booleans do, has the same chords in both, and leaves no seam or sliver.

use i_overlay::core::edge_data::{EdgeDataMerge, OverlayEdgeData};
use i_overlay::core::edge_overlay::{EdgeOverlay, InputEdge};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay::ShapeType;
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::i_float::int::point::IntPoint;
use kurbo::{BezPath, CubicBez, Line, ParamCurve, PathSeg, Point, QuadBez, Rect, Vec2};

use super::Spend;
use super::posts::{NEAR, Posts};
use crate::vector::Rule;
use crate::vector::measured::{add_contour, norm, split, velocity};

/// The steps of the grid across the shapes. A clip may reach 8 times as far from their middle before it is pressed in.
const STEPS: f64 = (1 << 26) as f64;
const FARTHEST: f64 = 8.0 * STEPS;
/// How far a chord may be from its curve, in steps: about 1/65,000 of the shapes' size.
const SAG: f64 = 1024.0;
const MOST_CHORDS_OF_A_CURVE: f64 = 1024.0;
const WORK_PER_EDGE: usize = 40;

/// Closed rings of edges. What they wind round is inside.
pub(super) type Region = Vec<Vec<Edge>>;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: IntPoint<i32>,
    pub to: IntPoint<i32>,
    pub on: ChordIndex,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct ChordIndex(u32);

impl<C> OverlayEdgeData<C> for ChordIndex {
    type Store = ();

    fn merge(both: EdgeDataMerge<C, ChordIndex>, _: &mut ()) -> ChordIndex {
        ChordIndex(both.lhs_data.0.min(both.rhs_data.0))
    }
}

struct Chord {
    curve: usize,
    /// The curve's `t` at each end.
    times: [f64; 2],
    ends: [IntPoint<i32>; 2],
}

/// A stretch of a curve, which may run backwards.
#[derive(Clone, Copy)]
struct Run {
    curve: usize,
    from: f64,
    to: f64,
}

pub(super) struct Chords<'a, E> {
    center: Point,
    /// The length of a step of the grid.
    step: f64,
    curves: Vec<PathSeg>,
    chords: Vec<Chord>,
    posts: Posts,
    spend: Spend<'a, E>,
}

pub(super) fn vector(point: IntPoint<i32>) -> Vec2 {
    Vec2::new(point.x.into(), point.y.into())
}

/// Anticlockwise is positive.
fn area(ring: &[Edge]) -> f64 {
    let start = vector(ring[0].from);
    ring.iter().map(|edge| (vector(edge.from) - start).cross(vector(edge.to) - start)).sum::<f64>() / 2.0
}

fn perimeter(ring: &[Edge]) -> f64 {
    ring.iter().map(|edge| norm(vector(edge.to) - vector(edge.from))).sum()
}

fn steps_round<'a>(edges: impl Iterator<Item = &'a Edge>) -> Option<Rect> {
    let each = edges.map(|edge| Rect::from_points(vector(edge.from).to_point(), vector(edge.to).to_point()));
    each.reduce(|all, one| all.union(one))
}

impl<'a, E> Chords<'a, E> {
    /// `paths` lie within `reach`, and may share edges.
    pub fn new(reach: Rect, paths: &[BezPath], spend: Spend<'a, E>) -> Result<Self, E> {
        let step = reach.width().max(reach.height()).max(1e-200) / STEPS;
        let (curves, chords, posts) = Default::default();
        let mut all = Chords { center: reach.center(), step, curves, chords, posts, spend };
        let mut points = Vec::new();
        for curve in paths.iter().flat_map(BezPath::segments) {
            let count = all.cuts(curve);
            all.spend(WORK_PER_EDGE * count)?;
            points.extend((0..=count).map(|index| all.on_grid(curve.eval(index as f64 / count as f64))));
        }
        all.posts = Posts::new(points);
        Ok(all)
    }

    pub fn center(&self) -> Point {
        self.center
    }

    pub fn spend(&mut self, work: usize) -> Result<(), E> {
        (self.spend)(work)
    }

    pub fn bounds(&self, region: &Region) -> Option<Rect> {
        let steps = steps_round(region.iter().flatten())?.inflate(SAG, SAG);
        Some(steps.scale_from_origin(self.step) + self.center.to_vec2())
    }

    pub fn on_grid(&self, point: Point) -> IntPoint<i32> {
        let steps = |offset: f64| (offset / self.step).round().clamp(-FARTHEST, FARTHEST) as i32;
        IntPoint::new(steps(point.x - self.center.x), steps(point.y - self.center.y))
    }

    /// How many even chords a curve needs, by Wang's formula.
    fn cuts(&self, curve: PathSeg) -> usize {
        let bend = |a: Point, b: Point, c: Point| norm((a - b) + (c - b));
        let sag = match curve {
            PathSeg::Line(_) => 0.0,
            PathSeg::Quad(it) => bend(it.p0, it.p1, it.p2) / 4.0,
            PathSeg::Cubic(it) => bend(it.p0, it.p1, it.p2).max(bend(it.p1, it.p2, it.p3)) * 0.75,
        };
        ((sag / (SAG * self.step)).sqrt().ceil().min(MOST_CHORDS_OF_A_CURVE) as usize).max(1)
    }

    pub fn add(&mut self, curve: PathSeg, edges: &mut Vec<Edge>) -> Result<(), E> {
        let count = self.cuts(curve);
        let mut last = (0.0, self.posts.snapped(self.on_grid(curve.start())));
        let mut stops = Vec::new();
        for index in 1..=count {
            let t = index as f64 / count as f64;
            let end =
                self.posts.snapped(self.on_grid(if index == count { curve.end() } else { curve.eval(t) }));
            let chord = Chord { curve: self.curves.len(), times: [last.0, t], ends: [last.1, end] };
            let mut passed = 0;
            let near = self.posts.round(chord.ends, 2 * SAG as i32).inspect(|_| passed += 1);
            stops.extend(near.filter_map(|post| Some((self.time_of_post(curve, &chord, post)?, post))));
            self.spend(WORK_PER_EDGE * (1 + stops.len()) + passed)?;
            stops.sort_by(|a, b| a.0.total_cmp(&b.0));
            for (t, end) in stops.drain(..).chain([(t, end)]) {
                if end != last.1 {
                    edges.push(Edge { from: last.1, to: end, on: ChordIndex(self.chords.len() as u32) });
                    self.chords.push(Chord { times: [last.0, t], ends: [last.1, end], ..chord });
                    last = (t, end);
                }
            }
        }
        self.curves.push(curve);
        Ok(())
    }

    /// The `t` at which a curve passes through a post, if it does so between the ends of one of its chords.
    fn time_of_post(&self, curve: PathSeg, chord: &Chord, post: IntPoint<i32>) -> Option<f64> {
        let (from, along) = (vector(chord.ends[0]), vector(chord.ends[1]) - vector(chord.ends[0]));
        let share = (vector(post) - from).dot(along) / along.hypot2();
        let is_beside = share > 0.0 && share < 1.0 && norm(from + share * along - vector(post)) < 2.0 * SAG;
        if !is_beside || chord.ends.contains(&post) {
            return None;
        }
        let ([start, end], point) = (chord.times, self.center + self.step * vector(post));
        let mut t = start + share * (end - start);
        for _ in 0..3 {
            t += (point - curve.eval(t)).dot(velocity(curve, t)) / velocity(curve, t).hypot2();
        }
        (t > start && t < end && norm(point - curve.eval(t)) < f64::from(NEAR) * self.step).then_some(t)
    }

    /// What a path fills. Its open contours are closed, as they are when it is drawn.
    pub fn filled(&mut self, path: &BezPath, rule: Rule) -> Result<Region, E> {
        let mut rings = Region::new();
        for (curves, _) in split(path) {
            let closing = Line::new(curves[curves.len() - 1].end(), curves[0].start());
            let mut ring = Vec::new();
            curves.into_iter().chain([closing.into()]).try_for_each(|curve| self.add(curve, &mut ring))?;
            rings.push(ring);
        }
        let fill = if rule == Rule::EvenOdd { FillRule::EvenOdd } else { FillRule::NonZero };
        self.resolved([&rings, &Region::new()], OverlayRule::Subject, fill)
    }

    pub fn overlay(&mut self, first: &Region, rule: OverlayRule, second: &Region) -> Result<Region, E> {
        self.resolved([first, second], rule, FillRule::NonZero)
    }

    /// Rings that do not cross: anticlockwise round what is inside, and clockwise round holes.
    fn resolved(&mut self, regions: [&Region; 2], rule: OverlayRule, fill: FillRule) -> Result<Region, E> {
        let rings = || regions.into_iter().flatten();
        let Some(bounds) = steps_round(rings().flatten()) else { return Ok(Region::new()) };
        let count: usize = rings().map(Vec::len).sum();
        // A scribble that is n times as long as its box is wide crosses itself about n² / 3 times.
        let turns = rings().map(|ring| perimeter(ring)).sum::<f64>() / bounds.width().max(bounds.height());
        self.spend(WORK_PER_EDGE * (count + (turns * turns / 3.0) as usize))?;

        let mut overlay = EdgeOverlay::<i32, ChordIndex>::new(count);
        for (region, side) in regions.into_iter().zip([ShapeType::Subject, ShapeType::Clip]) {
            for edge in region.iter().flatten() {
                overlay.add_edge(InputEdge { a: edge.from, b: edge.to, data: edge.on }, side);
            }
        }
        let mut region = Region::new();
        for island in overlay.build_vector_shapes(rule, fill) {
            for (index, ring) in island.iter().enumerate().filter(|(_, ring)| !ring.is_empty()) {
                let mut ring: Vec<Edge> =
                    ring.iter().map(|it| Edge { from: it.a, to: it.b, on: it.data }).collect();
                if (area(&ring) > 0.0) != (index == 0) {
                    ring.reverse();
                    ring.iter_mut().for_each(|edge| std::mem::swap(&mut edge.from, &mut edge.to));
                }
                region.push(ring);
            }
        }
        Ok(region)
    }

    pub fn path(&self, region: &Region) -> BezPath {
        let mut path = BezPath::new();
        for ring in region {
            let runs = self.runs(ring);
            // Curves that graze may leave slivers between their chords, which a stroke would show.
            let is_curved = runs.iter().any(|run| !matches!(self.curves[run.curve], PathSeg::Line(_)));
            if 2.0 * area(ring).abs() > perimeter(ring) * if is_curved { SAG } else { 2.0 } {
                add_contour(&mut path, self.joined(runs), true);
            }
        }
        path
    }

    /// The `t` of a point on a chord.
    pub fn time(&self, on: ChordIndex, point: Vec2) -> f64 {
        let Chord { times, ends, .. } = &self.chords[on.0 as usize];
        let along = vector(ends[1]) - vector(ends[0]);
        let share = ((point - vector(ends[0])).dot(along) / along.hypot2()).clamp(0.0, 1.0);
        times[0] * (1.0 - share) + times[1] * share
    }

    /// Starts on the first curve that was given, so that a morph or a dash does not jump as the shapes move.
    fn runs(&self, ring: &[Edge]) -> Vec<Run> {
        let goes_on = |last: &Run, next: &Run| {
            (last.curve, last.to, last.to > last.from) == (next.curve, next.from, next.to > next.from)
        };
        let mut runs: Vec<Run> = Vec::new();
        for edge in ring {
            let [from, to] = [edge.from, edge.to].map(|end| self.time(edge.on, vector(end)));
            let run = Run { curve: self.chords[edge.on.0 as usize].curve, from, to };
            match runs.last_mut() {
                Some(last) if goes_on(last, &run) => last.to = to,
                _ => runs.push(run),
            }
        }
        if let [first, .., last] = &mut runs[..]
            && goes_on(last, first)
        {
            first.from = last.from;
            runs.pop();
        }
        let order = |run: &Run| (run.curve, run.from.min(run.to).to_bits());
        let first = (0..runs.len()).min_by_key(|&index| order(&runs[index])).unwrap_or(0);
        runs.rotate_left(first);
        runs
    }

    fn joined(&self, mut runs: Vec<Run>) -> Vec<PathSeg> {
        let count = runs.len();
        let mut corners = Vec::with_capacity(count);
        for index in 0..count {
            let (last, next) = (runs[(index + count - 1) % count], runs[index]);
            let (corner, times) = self.corner([last.curve, next.curve], [last.to, next.from]);
            [runs[(index + count - 1) % count].to, runs[index].from] = times;
            corners.push(corner);
        }
        let mut curves: Vec<PathSeg> = Vec::with_capacity(count);
        for (index, run) in runs.iter().enumerate() {
            let curve = self.curves[run.curve].subsegment(run.from..run.to);
            let curve = with_ends(curve, corners[index], corners[(index + 1) % count]);
            match curves.last_mut() {
                _ if curve.start() == curve.end() && (run.to - run.from).abs() < 1e-3 => {}
                Some(last) if self.are_in_line(*last, curve) => {
                    *last = Line::new(last.start(), curve.end()).into()
                }
                _ => curves.push(curve),
            }
        }
        if let [first, .., last] = &mut curves[..]
            && self.are_in_line(*last, *first)
        {
            *first = Line::new(last.start(), first.end()).into();
            curves.pop();
        }
        curves
    }

    fn are_in_line(&self, first: PathSeg, second: PathSeg) -> bool {
        let (PathSeg::Line(first), PathSeg::Line(second)) = (first, second) else { return false };
        let (a, b) = (first.p1 - first.p0, second.p1 - second.p0);
        a.dot(b) > 0.0 && a.cross(b).abs() <= 1e-9 * a.dot(b)
    }

    /// Where two curves meet near these `t`s, and their `t`s there.
    fn corner(&self, curves: [usize; 2], times: [f64; 2]) -> (Point, [f64; 2]) {
        let [a, b] = curves.map(|curve| self.curves[curve]);
        let near = [a.eval(times[0]), b.eval(times[1])];
        if let Some(end) = times.iter().rposition(|&t| t == 0.0 || t == 1.0) {
            return (near[end], times);
        }
        let [mut s, mut t] = times;
        for _ in 0..5 {
            let (gap, along_a, along_b) = (b.eval(t) - a.eval(s), velocity(a, s), velocity(b, t));
            let turn = along_a.cross(along_b);
            (s, t) = (s + gap.cross(along_b) / turn, t + gap.cross(along_a) / turn);
        }
        // Curves that only graze have no one crossing to find.
        let found = a.eval(s);
        let is_found = norm(b.eval(t) - found) < self.step && norm(found - near[0]) < 128.0 * SAG * self.step;
        if is_found { (found, [s, t]) } else { (near[0].midpoint(near[1]), times) }
    }
}

/// A curve with its ends nudged, and its directions there kept.
fn with_ends(curve: PathSeg, start: Point, end: Point) -> PathSeg {
    match curve {
        PathSeg::Line(_) => Line::new(start, end).into(),
        PathSeg::Quad(it) => QuadBez::new(start, it.p1, end).into(),
        PathSeg::Cubic(it) => {
            CubicBez::new(start, it.p1 + (start - it.p0), it.p2 + (end - it.p3), end).into()
        }
    }
}
