//! The triangles between some edges, each with its look.
//!
//! i_overlay cuts the edges where they cross, and spade makes a constrained Delaunay triangulation of them. Unlike
//! clipping the ears of each colour by itself, that leaves no corner in the middle of another triangle's side.

use std::collections::{BTreeMap, HashMap};

use glam::{DVec2, IVec2};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::i_float::int::point::IntPoint;
use i_overlay::string::clip::ClipRule;
use i_overlay::string::overlay::StringOverlay;
use spade::handles::{FixedFaceHandle, InnerTag};
use spade::{ConstrainedDelaunayTriangulation, HierarchyHintGenerator, Point2, Triangulation as _};

use super::looks::Looks;
use super::{Allowance, Unextrudable};
use crate::base::random::combine;

pub(super) type Edge = [IVec2; 2];

type Triangulation = ConstrainedDelaunayTriangulation<Point2<f64>, (), (), (), HierarchyHintGenerator<f64>>;

/// What cutting an edge and triangulating it count for.
const WORK_PER_EDGE: usize = 400;

/// A side of a triangle that shows, beyond which something else does, or nothing.
#[derive(Clone, Copy)]
pub(super) struct Border {
    /// The triangle is on its left.
    pub ends: [u32; 2],
    pub look: u32,
    pub beyond: Option<u32>,
}

#[derive(Default)]
pub(super) struct Plan {
    pub points: Vec<IVec2>,
    /// Those that show, counter-clockwise.
    pub triangles: Vec<([u32; 3], u32)>,
    pub borders: Vec<Border>,
    /// Once they were cut.
    pub edge_count: usize,
}

impl Plan {
    /// The `loose` points are corners too.
    pub fn new(
        edges: &[Edge],
        loose: &[IVec2],
        looks: &mut Looks,
        allowance: &mut Allowance,
    ) -> Result<Plan, Unextrudable> {
        let count = edges.len() + loose.len();
        let count = count + 2 * crossings(edges, count, allowance)?;
        allowance.allow(count)?;
        allowance.spend(WORK_PER_EDGE * count)?;
        let whole = triangulated(&cut(edges), loose)?;

        let points = whole.vertices().map(|it| IVec2::new(it.position().x as i32, it.position().y as i32));
        let mut plan =
            Plan { points: points.collect(), edge_count: whole.num_constraints(), ..Plan::default() };
        let found = looks_of_triangles(&whole, looks, allowance)?;
        for face in whole.inner_faces() {
            let Some(look) = found[face.index()] else { continue };
            plan.triangles.push((face.vertices().map(|it| it.index() as u32), look));
            for side in face.adjacent_edges() {
                let beyond = found[side.rev().face().index()];
                if beyond != Some(look) {
                    plan.borders.push(Border {
                        ends: side.vertices().map(|it| it.index() as u32),
                        look,
                        beyond,
                    });
                }
            }
        }
        Ok(plan)
    }

    /// Each once, and divided to the spacing of a look beside it.
    pub fn borders(&self, spacings: &BTreeMap<u32, f64>) -> Vec<Edge> {
        let mut edges = Vec::new();
        for border in self.borders.iter().filter(|border| border.beyond < Some(border.look)) {
            let [from, to] = border.ends.map(|end| self.points[end as usize].as_dvec2());
            let beside = border.beyond.iter().chain([&border.look]).filter_map(|look| spacings.get(look));
            let count = beside.fold(1.0, |most, spacing| (from.distance(to) / spacing).ceil().max(most));
            let at = |step: u32| from.lerp(to, f64::from(step) / count).round().as_ivec2();
            edges.extend((0..count as u32).map(|step| [at(step), at(step + 1)]));
        }
        edges
    }

    /// Points in rows and columns, inside the looks that have a spacing.
    pub fn lattice(&self, spacings: &BTreeMap<u32, f64>) -> Vec<IVec2> {
        let mut points = Vec::new();
        for (corners, look) in &self.triangles {
            let Some(&spacing) = spacings.get(look) else { continue };
            let [a, b, c] = corners.map(|corner| self.points[corner as usize].as_dvec2() / spacing - 0.5);
            let (min, max) = (a.min(b).min(c).ceil().as_ivec2(), a.max(b).max(c).floor().as_ivec2());
            for point in
                (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| IVec2::new(x, y).as_dvec2()))
            {
                if [(a, b), (b, c), (c, a)].iter().all(|(from, to)| (to - from).perp_dot(point - from) >= 0.0)
                {
                    points.push(((point + 0.5) * spacing).as_ivec2());
                }
            }
        }
        points
    }
}

/// Counted by a sweep along x, so that a tangle is refused before it fills the memory.
fn crossings(edges: &[Edge], points: usize, allowance: &mut Allowance) -> Result<usize, Unextrudable> {
    let mut edges: Vec<Edge> = edges.iter().map(|&[a, b]| if a.x <= b.x { [a, b] } else { [b, a] }).collect();
    edges.sort_unstable_by_key(|edge| edge[0].x);
    let parts = |[a, b]: Edge, ends: Edge| {
        let [one, other] = ends.map(|end| (b - a).as_i64vec2().perp_dot((end - a).as_i64vec2()).signum());
        one * other < 0
    };
    let mut count = 0;
    for (at, &edge) in edges.iter().enumerate() {
        let (low, high) = (edge[0].y.min(edge[1].y), edge[0].y.max(edge[1].y));
        let later = &edges[at + 1..];
        let beside = &later[..later.partition_point(|other| other[0].x < edge[1].x)];
        let is_level = |[a, b]: &&Edge| a.y.min(b.y) < high && a.y.max(b.y) > low;
        count +=
            beside.iter().filter(is_level).filter(|&&other| parts(edge, other) && parts(other, edge)).count();
        allowance.spend(beside.len() / 4)?;
        allowance.allow(points + 2 * count)?;
    }
    Ok(count)
}

/// So that they meet only at their ends.
fn cut(edges: &[Edge]) -> Vec<Edge> {
    let mut overlay = StringOverlay::<i32>::new(edges.len());
    edges.iter().for_each(|edge| overlay.add_string_line(edge.map(|end| IntPoint::new(end.x, end.y))));
    let paths =
        overlay.clip_string_lines(FillRule::NonZero, ClipRule { invert: true, boundary_included: true });
    let sides = paths.iter().flat_map(|path| path.array_windows::<2>());
    sides.map(|side| side.map(|end| IVec2::new(end.x, end.y))).collect()
}

/// A point at a time, since spade's loading in bulk goes through a hash set, whose order changes from run to run.
fn triangulated(edges: &[Edge], loose: &[IVec2]) -> Result<Triangulation, Unextrudable> {
    let mut points: Vec<IVec2> = edges.as_flattened().iter().chain(loose).copied().collect();
    // Shuffled, they take few flips each.
    points
        .sort_by_cached_key(|point| (combine(combine(1, point.x as u64), point.y as u64), point.x, point.y));
    points.dedup();
    let (mut whole, mut handles) = (Triangulation::new(), HashMap::with_capacity(points.len()));
    for point in points {
        let handle = whole.insert(Point2::new(point.x.into(), point.y.into()));
        handles.insert(point, handle.map_err(|_| Unextrudable::OutOfRange)?);
    }
    for [from, to] in edges.iter().filter(|[from, to]| from != to) {
        whole.try_add_constraint(handles[from], handles[to]);
    }
    Ok(whole)
}

/// By spade's numbers. The triangles that no edge parts have the look of the middle of the fattest.
fn looks_of_triangles(
    whole: &Triangulation,
    looks: &mut Looks,
    allowance: &mut Allowance,
) -> Result<Vec<Option<u32>>, Unextrudable> {
    let (mut found, mut is_reached) = (vec![None; whole.num_all_faces()], vec![false; whole.num_all_faces()]);
    let mut members: Vec<FixedFaceHandle<InnerTag>> = Vec::new();
    for first in whole.fixed_inner_faces() {
        if std::mem::replace(&mut is_reached[first.index()], true) {
            continue;
        }
        members.clear();
        members.push(first);
        let (mut next, mut fattest, mut is_outside) = (0, (-1.0, DVec2::ZERO), false);
        while let Some(face) = members.get(next).map(|&member| whole.face(member)) {
            next += 1;
            let [a, b, c] = face.positions().map(|point| DVec2::new(point.x, point.y));
            let fatness = (b - a).perp_dot(c - a) / (a.distance(b) + b.distance(c) + c.distance(a));
            if fatness > fattest.0 {
                fattest = (fatness, (a + b + c) / 3.0);
            }
            for side in face.adjacent_edges().into_iter().filter(|side| !side.is_constraint_edge()) {
                match side.rev().face().as_inner() {
                    Some(other) if std::mem::replace(&mut is_reached[other.index()], true) => {}
                    Some(other) => members.push(other.fix()),
                    None => is_outside = true,
                }
            }
        }
        let look = if is_outside { None } else { looks.at(fattest.1, allowance)? };
        members.iter().for_each(|member| found[member.index()] = look);
    }
    Ok(found)
}
