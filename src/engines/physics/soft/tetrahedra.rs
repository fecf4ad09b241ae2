//! Fills shapes with tetrahedra. A grid over their bounds is carved to the shapes and then fitted to them, so a
//! box is filled exactly, and anything else with tetrahedra of about one size.

use std::sync::Arc;

use glam::{DVec3, USizeVec3};

use super::carve::carve;
use super::fit::fit;
use super::samples::Samples;
use crate::base::limits;
use crate::geometry::Bounds;
use crate::geometry::box_grid::BoxGrid;
use crate::scene::Piece;

/// About how many cells a body gets unless it asks: a cube has five along each side.
const USUAL_CELLS: f64 = 130.0;
/// However few elements that makes, as for a thin rod.
const MOST_CELLS_ALONG: usize = 1000;
/// About how many points are tested for being inside.
const SAMPLES: f64 = 150_000.0;

/// A solid at rest, in its own space.
#[derive(Debug)]
pub(crate) struct Tetrahedra {
    pub points: Vec<DVec3>,
    /// Each has a positive volume. Those of one cell are together.
    pub corners: Vec<[u32; 4]>,
    /// Counter-clockwise from outside.
    pub boundary: Arc<[[u32; 3]]>,
    /// That of the shapes themselves, where they overlap counted once.
    pub volume: f64,
    pub(super) grid: BoxGrid,
    /// By point, the corner of the grid that it began as.
    pub(super) crossings: Vec<USizeVec3>,
}

#[derive(Debug, PartialEq)]
pub(crate) enum Unfillable {
    /// The shapes are flat, or there are none.
    NoInside,
    /// It would take more than the limit, and `fitting` cells would not.
    TooFine { fitting: usize },
}

impl Tetrahedra {
    /// `cells` lie along the longest side of the shapes' bounds.
    pub fn fill(shapes: &[Piece], cells: Option<usize>) -> Result<Tetrahedra, Unfillable> {
        let triangles = triangles(shapes);
        let bounds = Bounds::of(triangles.as_flattened().iter().copied());
        let size = bounds.size();
        if bounds.is_empty() || size.min_element() <= 1e-6 * size.max_element() {
            return Err(Unfillable::NoInside);
        }
        let share = Samples::new(&triangles, BoxGrid::new(bounds, [24; 3].into())).share().max(1e-3);
        let finest_within = |most: f64, along: usize| {
            let is_within =
                |cells: &usize| BoxGrid::along_longest(bounds, *cells).len() as f64 * share <= most;
            (1..=along).rfind(is_within).unwrap_or(1)
        };
        let fitting = finest_within(limits::SOFT.get() as f64 / 5.0, MOST_CELLS_ALONG);
        let cells = cells.unwrap_or_else(|| finest_within(USUAL_CELLS, 24).min(fitting));
        if cells > fitting {
            return Err(Unfillable::TooFine { fitting });
        }

        let grid = BoxGrid::along_longest(bounds, cells);
        let each = (libm::cbrt(SAMPLES / grid.len() as f64) as usize).max(3);
        let samples = Samples::new(&triangles, BoxGrid::new(bounds, grid.cells * each));
        let volume = samples.share() * size.element_product();
        if volume == 0.0 {
            return Err(Unfillable::NoInside);
        }
        let mut solid = carve(grid, &samples, volume);
        fit(&mut solid, &triangles, &samples);
        Ok(solid)
    }

    pub fn bounds(&self) -> Bounds {
        self.grid.bounds
    }

    /// The sides of a cell.
    pub fn cell(&self) -> DVec3 {
        self.grid.step
    }

    /// The volume of each tetrahedron, with its corners at these points.
    pub fn volumes(&self, points: &[DVec3]) -> impl Iterator<Item = f64> {
        self.corners.iter().map(|corners| volume(corners.map(|at| points[at as usize])))
    }
}

/// Negative if it is inside out.
pub(super) fn volume([a, b, c, d]: [DVec3; 4]) -> f64 {
    (b - a).cross(c - a).dot(d - a) / 6.0
}

/// How the volume grows as each corner moves.
pub(super) fn volume_gradients([a, b, c, d]: [DVec3; 4]) -> [DVec3; 4] {
    [(d - b).cross(c - b), (c - a).cross(d - a), (d - a).cross(b - a), (b - a).cross(c - a)]
        .map(|it| it / 6.0)
}

fn triangles(shapes: &[Piece]) -> Vec<[DVec3; 3]> {
    let mut triangles = Vec::new();
    for Piece { mesh, transform, .. } in shapes {
        let is_mirrored = transform.matrix3.determinant() < 0.0;
        triangles.extend(mesh.triangles.iter().map(|corners| {
            let [a, b, c] =
                corners.map(|at| transform.transform_point3(mesh.positions[at as usize].as_dvec3()));
            if is_mirrored { [a, c, b] } else { [a, b, c] }
        }));
    }
    triangles
}
