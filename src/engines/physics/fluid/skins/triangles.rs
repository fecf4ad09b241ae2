//! Finding triangles, and how a point stands to one that may be moving.

use glam::DVec3;

use crate::engines::physics::triangle::{Corners, normal, scaled_weights};
use crate::geometry::Bounds;
use crate::geometry::box_grid::{BoxGrid, between};

/// A path that misses a triangle by this share of it hits it, so that none slips between two.
const OVERLAP: f64 = 0.02;
const BISECTIONS: usize = 16;

/// The boxes of some triangles, in a grid.
pub(super) struct TriangleIndex {
    boxes: Vec<Bounds>,
    grid: BoxGrid,
    bins: Vec<Vec<u32>>,
}

impl TriangleIndex {
    /// It will be asked about boxes of about this side.
    pub fn new(boxes: Vec<Bounds>, side: f64) -> TriangleIndex {
        let bounds = boxes.iter().copied().fold(Bounds::EMPTY, Bounds::union).grown(1e-3 * side);
        let mean = boxes.iter().map(|it| it.size().max_element()).sum::<f64>() / boxes.len() as f64;
        // At most a few cells for each triangle, however they lie.
        let cell = side.max(mean).max(libm::cbrt(bounds.size().element_product() / (8 * boxes.len()) as f64));
        let grid = BoxGrid::new(
            bounds,
            (bounds.size() / cell).ceil().max(DVec3::ONE).min(DVec3::splat(256.0)).as_usizevec3(),
        );
        let bins = grid.binned(boxes.iter().enumerate().map(|(at, bounds)| (at as u32, *bounds)));
        TriangleIndex { boxes, grid, bins }
    }

    /// Visits once each triangle whose box meets this one.
    pub fn for_each(&self, region: Bounds, mut visit: impl FnMut(usize)) {
        if !region.meets(self.grid.bounds) {
            return;
        }
        for cell in between(self.grid.cell_at(region.min), self.grid.cell_at(region.max)) {
            for &triangle in &self.bins[self.grid.index(cell)] {
                let own = self.boxes[triangle as usize];
                if own.meets(region) && self.grid.cell_at(own.min.max(region.min)) == cell {
                    visit(triangle as usize);
                }
            }
        }
    }
}

/// The weights of the corners that give the nearest point of a triangle's plane.
fn weights_in_plane(point: DVec3, corners: Corners) -> DVec3 {
    scaled_weights(corners, point) / normal(corners).length_squared()
}

/// The weights of the corners that give a triangle's nearest point.
pub(super) fn nearest(point: DVec3, corners: Corners) -> DVec3 {
    let weights = weights_in_plane(point, corners);
    if weights.cmpge(DVec3::ZERO).all() {
        return weights;
    }
    let mut best = (f64::INFINITY, DVec3::X);
    for opposite in (0..3).filter(|corner| weights[*corner] < 0.0 || weights.is_nan()) {
        let (from, to) = ((opposite + 1) % 3, (opposite + 2) % 3);
        let (edge, offset) = (corners[to] - corners[from], point - corners[from]);
        let along = (offset.dot(edge) / edge.length_squared().max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        let distance = offset.distance_squared(edge * along);
        if distance < best.0 {
            best = (distance, DVec3::AXES[from].lerp(DVec3::AXES[to], along));
        }
    }
    best.1
}

/// Where a point goes through a triangle while both move.
pub(super) struct Crossing {
    /// From 0 to 1.
    pub time: f64,
    pub weights: DVec3,
    /// 1 if it came from the side of the normal, and otherwise -1.
    pub side: f64,
}

pub(super) fn crossing([from, to]: [DVec3; 2], [start, end]: [Corners; 2]) -> Option<Crossing> {
    let at = |time: f64| (from.lerp(to, time), [0, 1, 2].map(|corner| start[corner].lerp(end[corner], time)));
    let is_over = |(point, corners): (DVec3, Corners)| (point - corners[0]).dot(normal(corners)) > 0.0;
    let was_over = is_over((from, start));
    if was_over == is_over((to, end)) {
        return None;
    }
    let (mut before, mut after) = (0.0, 1.0);
    for _ in 0..BISECTIONS {
        let middle = f64::midpoint(before, after);
        *if is_over(at(middle)) == was_over { &mut before } else { &mut after } = middle;
    }
    let (point, corners) = at(before);
    let weights = weights_in_plane(point, corners);
    let side = if was_over { 1.0 } else { -1.0 };
    weights.cmpge(DVec3::splat(-OVERLAP)).all().then_some(Crossing { time: before, weights, side })
}
