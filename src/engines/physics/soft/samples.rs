//! Which points of a grid lie inside some shapes. The shapes may overlap, and have small holes.

use glam::{DVec2, DVec3, USizeVec3};

use crate::geometry::box_grid::{BoxGrid, between};

/// Where in its cell a ray passes: off centre, so that it misses the edges of tidy shapes.
const RAY: DVec2 = DVec2::new(0.500_137_1, 0.500_291_3);

pub(super) struct Samples {
    pub grid: BoxGrid,
    /// For the centre of each cell, along how many of the three axes it has surface on both sides.
    votes: Vec<u8>,
}

impl Samples {
    pub fn new(triangles: &[[DVec3; 3]], grid: BoxGrid) -> Samples {
        let mut samples = Samples { grid, votes: vec![0; grid.len()] };
        (0..3).for_each(|axis| samples.vote(triangles, axis));
        samples
    }

    pub fn is_inside(&self, cell: USizeVec3) -> bool {
        self.votes[self.grid.index(cell)] >= 2
    }

    /// The share of the grid's box that is inside.
    pub fn share(&self) -> f64 {
        self.votes.iter().filter(|votes| **votes >= 2).count() as f64 / self.votes.len() as f64
    }

    /// Whether a point of one shape's surface is deep in another shape.
    pub fn buries(&self, point: DVec3) -> bool {
        let cell = self.grid.cell_at(point);
        cell.min_element() > 0
            && (cell + 1).cmplt(self.grid.cells).all()
            && between(cell - 1, cell + 1).all(|cell| self.is_inside(cell))
    }

    /// Casts a ray along each row of cells, and counts the surfaces that it enters and leaves.
    fn vote(&mut self, triangles: &[[DVec3; 3]], axis: usize) {
        let (grid, u, v) = (self.grid, (axis + 1) % 3, (axis + 2) % 3);
        let mut rows: Vec<Vec<(f64, i32)>> = vec![Vec::new(); grid.cells[u] * grid.cells[v]];
        for triangle in triangles {
            let corners = triangle.map(|corner| (corner - grid.bounds.min) / grid.step);
            let [a, b, c] = corners.map(|corner| DVec2::new(corner[u], corner[v]) - RAY);
            let (area, low, high) = ((b - a).perp_dot(c - a), a.min(b).min(c).ceil(), a.max(b).max(c) + 1.0);
            for j in low.y as usize..(high.y as usize).min(grid.cells[v]) {
                for i in low.x as usize..(high.x as usize).min(grid.cells[u]) {
                    let ray = DVec2::new(i as f64, j as f64);
                    let side = |from: DVec2, to: DVec2| (from - ray).perp_dot(to - ray) / area;
                    let weights = DVec3::new(side(b, c), side(c, a), side(a, b));
                    if area != 0.0 && weights.min_element() >= 0.0 {
                        let depth = weights.dot(DVec3::from_array(corners.map(|corner| corner[axis])));
                        rows[i + j * grid.cells[u]].push((depth, if area < 0.0 { 1 } else { -1 }));
                    }
                }
            }
        }
        let stride = |axis: usize| grid.index(USizeVec3::AXES[axis]);
        for (row, crossings) in rows.iter_mut().enumerate() {
            crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
            let first = row % grid.cells[u] * stride(u) + row / grid.cells[u] * stride(v);
            let (all, mut passed) = (crossings.iter().map(|crossing| crossing.1).sum::<i32>(), 0);
            for [(from, turn), (to, _)] in crossings.array_windows() {
                passed += turn;
                if passed != 0 && passed != all {
                    for cell in (from + 0.5) as usize..((to + 0.5) as usize).min(grid.cells[axis]) {
                        self.votes[first + cell * stride(axis)] += 1;
                    }
                }
            }
        }
    }
}
