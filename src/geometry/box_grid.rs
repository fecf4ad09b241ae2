//! A box cut into equal cells.

use glam::{DVec3, USizeVec3};

use super::Bounds;

#[derive(Clone, Copy, Debug)]
pub(crate) struct BoxGrid {
    pub bounds: Bounds,
    pub cells: USizeVec3,
    pub step: DVec3,
}

impl BoxGrid {
    /// `cells` lie along the longest side, and the other sides get cells of about the same size.
    pub fn along_longest(bounds: Bounds, cells: usize) -> BoxGrid {
        let cells = (bounds.size() / bounds.size().max_element() * cells as f64).round().as_usizevec3();
        BoxGrid::new(bounds, cells.max(USizeVec3::ONE))
    }

    pub fn new(bounds: Bounds, cells: USizeVec3) -> BoxGrid {
        BoxGrid { bounds, cells, step: bounds.size() / cells.as_dvec3() }
    }

    pub fn len(&self) -> usize {
        self.cells.element_product()
    }

    pub fn index(&self, cell: USizeVec3) -> usize {
        cell.x + self.cells.x * (cell.y + self.cells.y * cell.z)
    }

    /// In the order of [`BoxGrid::index`].
    pub fn every(&self) -> impl Iterator<Item = USizeVec3> + use<> {
        between(USizeVec3::ZERO, self.cells - 1)
    }

    /// The point at these coordinates, in cells.
    pub fn point(&self, at: DVec3) -> DVec3 {
        self.bounds.min + at * self.step
    }

    /// The cell that holds a point, or the nearest.
    pub fn cell_at(&self, point: DVec3) -> USizeVec3 {
        ((point - self.bounds.min) / self.step).as_usizevec3().min(self.cells - 1)
    }

    /// By cell, the items whose boxes reach into it.
    pub fn binned<T: Copy>(&self, items: impl Iterator<Item = (T, Bounds)>) -> Vec<Vec<T>> {
        let mut bins = vec![Vec::new(); self.len()];
        for (item, Bounds { min, max }) in items {
            between(self.cell_at(min), self.cell_at(max)).for_each(|cell| bins[self.index(cell)].push(item));
        }
        bins
    }

    /// The indices of the cells up to `reach` from that of a point.
    pub fn around(&self, point: DVec3, reach: usize) -> impl Iterator<Item = usize> {
        let cell = self.cell_at(point);
        between(cell.saturating_sub(USizeVec3::splat(reach)), (cell + reach).min(self.cells - 1))
            .map(|cell| self.index(cell))
    }
}

/// From one cell to another, both included, with x running fastest.
pub(crate) fn between(low: USizeVec3, high: USizeVec3) -> impl Iterator<Item = USizeVec3> {
    (low.z..high.z + 1).flat_map(move |z| {
        (low.y..high.y + 1).flat_map(move |y| (low.x..high.x + 1).map(move |x| USizeVec3::new(x, y, z)))
    })
}

/// The bits of a corner's number are its x, y and z.
pub(crate) fn cube_corner(corner: usize) -> USizeVec3 {
    USizeVec3::new(corner & 1, corner >> 1 & 1, corner >> 2)
}
