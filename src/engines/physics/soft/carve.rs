//! Chooses the tetrahedra of a grid that make up a solid: every cell that holds any of it, less the tetrahedra
//! that are mostly air. Their outside is always a closed surface that does not touch itself, as collisions need.

use std::collections::BTreeMap;

use glam::USizeVec3;

use super::samples::Samples;
use super::tetrahedra::Tetrahedra;
use crate::geometry::box_grid::{BoxGrid, between, cube_corner};

/// A tetrahedron that is less full than this is carved away, if the solid beside it can stand in for it.
const FULL_ENOUGH: f64 = 0.45;

/// The faces of a tetrahedron of positive volume, counter-clockwise from outside, each opposite that corner.
const FACES: [[usize; 3]; 4] = [[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]];

/// `samples` divides each cell of `grid` evenly.
pub(super) fn carve(grid: BoxGrid, samples: &Samples, volume: f64) -> Tetrahedra {
    let fills = fills(grid, samples);
    let mut is_kept: Vec<bool> = fills.iter().map(|fills| fills.iter().any(|fill| *fill > 0.0)).collect();
    join_diagonals(grid, &mut is_kept);

    let corners = BoxGrid { cells: grid.cells + 1, ..grid };
    let (mut tetrahedra, mut fullness) = (Vec::new(), Vec::new());
    for cell in grid.every().filter(|cell| is_kept[grid.index(*cell)]) {
        for (tetrahedron, fill) in split(cell).into_iter().zip(fills[grid.index(cell)]) {
            tetrahedra.push(tetrahedron.map(|corner| corners.index(cell + cube_corner(corner)) as u32));
            fullness.push(fill);
        }
    }
    let mut tetrahedra = peel(tetrahedra, &fullness, corners.len());

    let (every_corner, mut crossings) = (corners.every().collect::<Vec<_>>(), Vec::new());
    let mut numbers = vec![None; corners.len()];
    for corner in tetrahedra.as_flattened_mut() {
        *corner = *numbers[*corner as usize].get_or_insert_with(|| {
            crossings.push(every_corner[*corner as usize]);
            crossings.len() as u32 - 1
        });
    }
    let boundary = Boundary::of(&tetrahedra, crossings.len()).faces.into_values().collect();
    let points = crossings.iter().map(|crossing| grid.point(crossing.as_dvec3())).collect();
    Tetrahedra { points, corners: tetrahedra, boundary, volume, grid, crossings }
}

/// Four tetrahedra at corners, tip first, and one in the middle. Neighbours are mirror images, so faces match.
pub(super) fn split(cell: USizeVec3) -> [[usize; 4]; 5] {
    match cell.element_sum() % 2 {
        0 => [[1, 0, 5, 3], [2, 0, 3, 6], [4, 0, 6, 5], [7, 3, 5, 6], [0, 3, 6, 5]],
        _ => [[0, 1, 2, 4], [3, 1, 7, 2], [5, 1, 4, 7], [6, 2, 7, 4], [1, 2, 4, 7]],
    }
}

/// By cell, the share of each of its tetrahedra that is inside.
fn fills(grid: BoxGrid, samples: &Samples) -> Vec<[f64; 5]> {
    let each = samples.grid.cells / grid.cells;
    let owners = [USizeVec3::ZERO, USizeVec3::X].map(|cell| {
        let owner = |sample: USizeVec3| {
            let at = (sample.as_dvec3() + 0.5) / each.as_dvec3();
            let is_near = |tip: usize| (at - cube_corner(tip).as_dvec3()).abs().element_sum() < 1.0;
            (sample, split(cell)[..4].iter().position(|corners| is_near(corners[0])).unwrap_or(4))
        };
        between(USizeVec3::ZERO, each - 1).map(owner).collect::<Vec<_>>()
    });
    let fill = |cell: USizeVec3| {
        let (mut inside, mut all) = ([0.0; 5], [0.0_f64; 5]);
        for &(sample, owner) in &owners[cell.element_sum() % 2] {
            all[owner] += 1.0;
            inside[owner] += f64::from(samples.is_inside(cell * each + sample));
        }
        std::array::from_fn(|owner| inside[owner] / all[owner].max(1.0))
    };
    grid.every().map(fill).collect()
}

/// Adds cells until no two cells, and no two gaps, meet only at an edge or a corner.
fn join_diagonals(grid: BoxGrid, is_kept: &mut [bool]) {
    const CHEQUERS: [(u8, u8); 6] =
        [(0x0f, 0x09), (0xf0, 0x90), (0x33, 0x21), (0xcc, 0x84), (0x55, 0x41), (0xaa, 0x82)];
    let mut is_changed = true;
    while std::mem::take(&mut is_changed) {
        for first in grid.every() {
            let block: [usize; 8] =
                std::array::from_fn(|corner| grid.index((first + cube_corner(corner)).min(grid.cells - 1)));
            let kept = (0..8).fold(0, |kept, corner| kept | u8::from(is_kept[block[corner]]) << corner);
            let chequered =
                CHEQUERS.into_iter().find(|(side, pair)| [*pair, side ^ pair].contains(&(kept & side)));
            let is_opposed =
                [0x81, 0x42, 0x24, 0x18].into_iter().any(|pair: u8| kept == pair || kept == !pair);
            let added = chequered.map_or(if is_opposed { 0xff } else { 0 }, |(side, _)| side);
            (0..8).filter(|corner| added >> corner & 1 == 1).for_each(|corner| is_kept[block[corner]] = true);
            is_changed |= added != 0;
        }
    }
}

/// Takes away airy tetrahedra, emptiest first. A part thinner than a cell has no others, and keeps them.
fn peel(tetrahedra: Vec<[u32; 4]>, fills: &[f64], points: usize) -> Vec<[u32; 4]> {
    let mut is_solid = vec![false; points];
    for (corners, _) in tetrahedra.iter().zip(fills).filter(|(_, fill)| **fill >= FULL_ENOUGH) {
        corners.iter().for_each(|corner| is_solid[*corner as usize] = true);
    }
    let is_by_solid = |at: usize| tetrahedra[at].iter().any(|corner| is_solid[*corner as usize]);
    let is_airy = |&at: &usize| fills[at] == 0.0 || fills[at] < FULL_ENOUGH && is_by_solid(at);
    let mut airy: Vec<usize> = (0..fills.len()).filter(is_airy).collect();
    airy.sort_by(|a, b| fills[*a].total_cmp(&fills[*b]));

    let (mut outside, mut is_gone) = (Boundary::of(&tetrahedra, points), vec![false; fills.len()]);
    loop {
        let before = airy.len();
        airy.retain(|&at| {
            is_gone[at] = outside.can_lose(tetrahedra[at]);
            if is_gone[at] {
                let [a, b, c, d] = tetrahedra[at];
                outside.toggle([b, a, c, d]);
            }
            !is_gone[at]
        });
        if airy.len() == before {
            return (0..fills.len()).filter(|&at| !is_gone[at]).map(|at| tetrahedra[at]).collect();
        }
    }
}

/// The faces that belong to only one tetrahedron.
struct Boundary {
    /// By their corners in rising order.
    faces: BTreeMap<[u32; 3], [u32; 3]>,
    /// For each point, the point that follows it in each of its faces.
    next: Vec<Vec<u32>>,
}

impl Boundary {
    fn of(tetrahedra: &[[u32; 4]], points: usize) -> Boundary {
        let mut outside = Boundary { faces: BTreeMap::new(), next: vec![Vec::new(); points] };
        tetrahedra.iter().for_each(|corners| outside.toggle(*corners));
        outside
    }

    /// Adds a tetrahedron, or takes it away if it is given inside out.
    fn toggle(&mut self, corners: [u32; 4]) {
        let edges = |[a, b, c]: [u32; 3]| [(a as usize, b), (b as usize, c), (c as usize, a)];
        for face in FACES.map(|face| face.map(|corner| corners[corner])) {
            if let Some(hidden) = self.faces.remove(&sorted(face)) {
                for (from, to) in edges(hidden) {
                    let at = self.next[from].iter().position(|next| *next == to);
                    self.next[from].swap_remove(at.expect("a face's edges are listed"));
                }
            } else {
                self.faces.insert(sorted(face), face);
                edges(face).into_iter().for_each(|(from, to)| self.next[from].push(to));
            }
        }
    }

    /// Whether a tetrahedron can go without pinching, piercing or parting the rest.
    fn can_lose(&self, corners: [u32; 4]) -> bool {
        let is_bare = |at: &usize| self.faces.contains_key(&sorted(FACES[*at].map(|corner| corners[corner])));
        match (0..4).filter(is_bare).map(|at| corners[at]).collect::<Vec<_>>()[..] {
            [opposite] => self.next[opposite as usize].is_empty(),
            [from, to] => !self.next[from as usize].contains(&to),
            [_, _, _] => true,
            _ => false,
        }
    }
}

fn sorted(mut face: [u32; 3]) -> [u32; 3] {
    face.sort_unstable();
    face
}
