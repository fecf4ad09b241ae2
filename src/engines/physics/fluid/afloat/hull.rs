//! The room that a free body takes up.

use std::ops::Range;

use glam::{DMat3, DVec3, USizeVec3};

use crate::engines::physics::engine::{CoupledBodies, CoupledShape};
use crate::geometry::Bounds;
use crate::geometry::box_grid::BoxGrid;

/// What is narrower than this many spacings in two directions is small.
pub(in super::super) const SMALL: f64 = 2.5;
/// About the most samples that a body is cut into.
const MOST_SAMPLES: f64 = 200.0;
/// Along each side of a body, the places where a hold is looked for.
const HOLD_PROBES: usize = 5;
const MOST_HOLDS: usize = 8;

pub(in super::super) struct Hull {
    pub shapes: Range<usize>,
    /// Whether points pass through it.
    pub is_small: bool,
    /// The least side of its shapes.
    pub thickness: f64,
    /// The diameter of a ball that a thick fluid slows as much.
    pub girth: f64,
    /// In the body's space.
    bounds: Bounds,
}

/// A piece of a body, in the world.
pub(super) struct Sample {
    pub position: DVec3,
    pub volume: f64,
    pub height: f64,
    /// Those of the box round its shape.
    pub axes: DMat3,
    pub sides: DVec3,
}

/// By body; `None` for one that is not free and rigid.
pub(in super::super) fn hulls(near: &CoupledBodies, spacing: f64) -> Vec<Option<Hull>> {
    let (mut hulls, mut first) = (Vec::new(), 0);
    hulls.resize_with(near.bodies.len(), || None);
    for shapes in near.shapes.chunk_by(|a, b| a.body == b.body) {
        if near.bodies[shapes[0].body].volume > 0.0 {
            let bounds = shapes.iter().map(in_body).fold(Bounds::EMPTY, Bounds::union);
            let size = if let [only] = shapes { only.own_bounds.size() } else { bounds.size() };
            let mut hull = Hull {
                shapes: first..first + shapes.len(),
                is_small: middle_side(size) < SMALL * spacing,
                thickness: shapes
                    .iter()
                    .fold(f64::INFINITY, |least, it| it.own_bounds.size().min_element().min(least)),
                girth: size.element_sum() / 3.0,
                bounds,
            };
            // A cup with room for a point must hold it.
            hull.is_small =
                hull.is_small && (size.min_element() < spacing || hull.holds(near, spacing).is_empty());
            hulls[shapes[0].body] = Some(hull);
        }
        first += shapes.len();
    }
    hulls
}

pub(in super::super) fn middle_side(size: DVec3) -> f64 {
    size.element_sum() - size.min_element() - size.max_element()
}

impl Hull {
    pub(super) fn samples(&self, near: &CoupledBodies, spacing: f64, up: DVec3) -> Vec<Sample> {
        let (shapes, mut samples) = (&near.shapes[self.shapes.clone()], Vec::new());
        let body = &near.bodies[shapes[0].body];
        for shape in shapes {
            let (place, sides) = (body.place().then(shape.offset), shape.own_bounds.size());
            let (axes, (volume, centre)) = (DMat3::from_quat(place.rotation), shape.volume_and_centre());
            let grid =
                BoxGrid::new(shape.own_bounds, cells(sides, spacing, MOST_SAMPLES / shapes.len() as f64));
            let is_box = volume > 0.999 * sides.element_product();
            let inside = |point: DVec3| match (!is_box).then(|| shape.gap_to_point(point, f64::INFINITY)) {
                Some(Some(gap)) => (0.5 - gap.distance / (gap.normal * grid.step).length()).clamp(1e-6, 1.0),
                Some(None) => 0.5,
                None => 1.0,
            };
            let points = grid.every().map(|cell| grid.point(cell.as_dvec3() + 0.5));
            let points: Vec<(DVec3, f64)> = points.map(|point| (point, inside(point))).collect();
            // Together they have the shape's own volume and centre.
            let total: f64 = points.iter().map(|(_, weight)| weight).sum();
            let shift = centre - points.iter().map(|(point, weight)| point * *weight).sum::<DVec3>() / total;
            let height = (axes.transpose() * up * grid.step).length();
            for (point, weight) in points.into_iter().filter(|(_, weight)| *weight > 1e-4 * total) {
                let (position, volume) = (place.apply(point + shift), volume * weight / total);
                samples.push(Sample { position, volume, height, axes, sides });
            }
        }
        // The shapes that stand for a ring or a hollow mesh overlap.
        let scale = (body.volume / samples.iter().map(|sample| sample.volume).sum::<f64>()).min(1.0);
        samples.iter_mut().for_each(|sample| sample.volume *= scale);
        samples
    }

    /// Some places in the world where it has room for fluid or for air, with walls on all sides but one.
    pub(super) fn holds(&self, near: &CoupledBodies, spacing: f64) -> Vec<DVec3> {
        let shapes = &near.shapes[self.shapes.clone()];
        if shapes.len() == 1 {
            return Vec::new();
        }
        let (body, boxes) =
            (near.bodies[shapes[0].body].place(), shapes.iter().map(in_body).collect::<Vec<_>>());
        let reach = self.bounds.size().max_element();
        let is_wall = |point: DVec3, way: DVec3| {
            let path = Bounds::of([point, point + way * reach]);
            shapes.iter().zip(&boxes).filter(|(_, bounds)| bounds.meets(path)).any(|(shape, _)| {
                let inward = shape.offset.inverse();
                shape.gap_along(inward.apply(point), inward.rotation * way, reach).is_some()
            })
        };
        let ways = || DVec3::AXES.into_iter().flat_map(|axis| [axis, -axis]);
        let is_walled = |point: &DVec3| ways().filter(|way| !is_wall(*point, *way)).nth(1).is_none();
        let is_clear = |point: &DVec3| !shapes.iter().any(|shape| is_within(shape, *point, 0.4 * spacing));
        let grid = BoxGrid::new(self.bounds, USizeVec3::splat(HOLD_PROBES));
        let probes = grid.every().map(|cell| grid.point(cell.as_dvec3() + 0.5));
        // The centre of mass is low in a boat, however tall its mast.
        let holds = ways().map(|way| way * spacing).chain(probes).filter(is_clear).filter(is_walled);
        holds.take(MOST_HOLDS).map(|point| body.apply(point)).collect()
    }
}

/// Cells of half a spacing, or larger if there would be more than `most`.
fn cells(sides: DVec3, spacing: f64, most: f64) -> USizeVec3 {
    let mut cells = (sides / (0.5 * spacing) - 1e-3).ceil().clamp(DVec3::splat(2.0), DVec3::splat(32.0));
    while cells.element_product() > most.max(8.0) {
        let finest = cells.max_position();
        cells[finest] -= 1.0;
    }
    cells.as_usizevec3()
}

/// The box round a shape, in the space of its body.
fn in_body(shape: &CoupledShape) -> Bounds {
    Bounds::of(shape.own_bounds.corners().map(|corner| shape.offset.apply(corner)))
}

/// `point` is in the space of the shape's body.
fn is_within(shape: &CoupledShape, point: DVec3, margin: f64) -> bool {
    let point = shape.offset.inverse().apply(point);
    shape.own_bounds.distance_squared(point) <= margin * margin && shape.gap_to_point(point, margin).is_some()
}
