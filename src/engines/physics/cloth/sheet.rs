//! The grid of a cloth, and the smooth surface through its points.

use glam::{DVec2, DVec3, USizeVec2};

use crate::geometry::Mesh;
use crate::geometry::noise::noise3;
use crate::geometry::shapes::{quads, surface};

/// A surface with fewer cells than this is drawn with each of them cut in four, again and again.
const FEWEST_DRAWN_CELLS: usize = 2000;
/// How far from flat a new cloth is, in cells. One that was quite flat would stand on its edge for ever.
const RIPPLE: f64 = 1e-3;

/// Points are in rows from the top, each from the left.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sheet {
    pub size: DVec2,
    pub cells: USizeVec2,
}

impl Sheet {
    /// Of points.
    pub fn columns(self) -> usize {
        self.cells.x + 1
    }

    pub fn len(self) -> usize {
        (self.cells + 1).element_product()
    }

    /// The column and the row of a point.
    pub fn crossing(self, at: usize) -> USizeVec2 {
        USizeVec2::new(at % self.columns(), at / self.columns())
    }

    /// Where a point is when the cloth is flat in xy, centred on the origin.
    pub fn flat(self, at: usize) -> DVec3 {
        let share = self.crossing(at).as_dvec2() / self.cells.as_dvec2();
        (DVec2::new(share.x - 0.5, 0.5 - share.y) * self.size).extend(0.0)
    }

    pub(super) fn rippled(self, at: usize, seed: u64) -> DVec3 {
        let flat = self.flat(at);
        let height = noise3(4.0 * flat / self.size.max_element() + 0.3, None, seed);
        flat.with_z(RIPPLE * self.cell().min_element() * height)
    }

    pub(super) fn cell(self) -> DVec2 {
        self.size / self.cells.as_dvec2()
    }

    pub(super) fn diagonal(self) -> f64 {
        self.cell().length()
    }

    /// How far it keeps from bodies, so that they do not show through between its points.
    pub(super) fn thickness(self) -> f64 {
        (0.12 * self.diagonal()).min(0.005 * self.size.max_element())
    }

    /// The corners of each cell.
    pub(super) fn quads(self) -> impl Iterator<Item = [usize; 4]> {
        quads(self.columns(), self.cells.y + 1)
    }
}

/// The surface through the points of a sheet. Its front faces +z when flat, and a texture covers it once.
pub(crate) fn smooth_mesh(mut points: Vec<DVec3>, mut cells: USizeVec2) -> Mesh {
    while cells.element_product() < FEWEST_DRAWN_CELLS {
        points = doubled_and_transposed(&points, cells.x + 1);
        points = doubled_and_transposed(&points, cells.y + 1);
        cells *= 2;
    }
    surface(points, cells.x + 1, Vec::new())
}

/// Puts a point between each two of a row, on the cubic through the four nearest. The rows become columns.
fn doubled_and_transposed(points: &[DVec3], columns: usize) -> Vec<DVec3> {
    let at_half = |row: &[DVec3], half: usize| {
        let at = half / 2;
        if half.is_multiple_of(2) {
            return row[at];
        }
        let (b, c) = (row[at], row[at + 1]);
        let a = if at > 0 { row[at - 1] } else { 2.0 * b - c };
        let d = if at + 2 < columns { row[at + 2] } else { 2.0 * c - b };
        (9.0 * (b + c) - (a + d)) / 16.0
    };
    (0..2 * columns - 1).flat_map(|half| points.chunks(columns).map(move |row| at_half(row, half))).collect()
}
