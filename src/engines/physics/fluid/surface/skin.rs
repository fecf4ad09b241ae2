//! The patches sewn into one mesh, with normals that hide the grain of the points.

use glam::Vec3;
use hashbrown::HashTable;
use rayon::prelude::*;
use wide::f32x4;

use super::block::{BlockPatch, Name};
use super::grid::SampleGrid;
use super::pane::Pane;
use crate::engines::physics::fluid::kernel::{lanes, vector};
use crate::geometry::Mesh;

/// How often normals are averaged with their neighbours'.
const SMOOTHINGS: usize = 11;
/// The most neighbours that count. A vertex has six as a rule, and makes up the number with itself.
const RING: usize = 8;
const VERTICES_TO_A_TASK: usize = 2048;

#[derive(Default)]
pub(super) struct SewnPatches {
    /// In cells.
    positions: Vec<Vec3>,
    /// The free surface.
    triangles: Vec<[u32; 3]>,
    /// The triangles that lie in each wall of the tank.
    walls: [Vec<[u32; 3]>; 6],
}

impl SewnPatches {
    pub fn new(patches: &[BlockPatch]) -> SewnPatches {
        let (mut skin, mut named) = (
            SewnPatches::default(),
            HashTable::<(Name, u32)>::with_capacity(patches.iter().map(|it| it.vertices.len() / 4).sum()),
        );
        skin.positions.reserve(patches.iter().map(|patch| patch.vertices.len() + patch.panes.len()).sum());
        skin.triangles.reserve(patches.iter().map(|patch| patch.triangles.len()).sum());
        let (mut indices, mut panes) = (Vec::new(), Vec::new());
        for patch in patches {
            indices.clear();
            for vertex in &patch.vertices {
                let next = skin.positions.len() as u32;
                let index = vertex.name.map_or(next, |name| {
                    named
                        .entry(hash(name), |it| it.0 == name, |it| hash(it.0))
                        .or_insert((name, next))
                        .get()
                        .1
                });
                if index == next {
                    skin.positions.push(vertex.position);
                }
                indices.push((index, vertex.walls));
            }
            for &[a, b, c] in &patch.triangles {
                let (a, b, c) = (indices[a as usize], indices[b as usize], indices[c as usize]);
                if a.0 != b.0 && b.0 != c.0 && c.0 != a.0 {
                    let wall = skin.walls.get_mut((a.1 & b.1 & c.1).trailing_zeros() as usize);
                    wall.unwrap_or(&mut skin.triangles).push([a.0, b.0, c.0]);
                }
            }
            let sewn = |vertex: &u32| indices[*vertex as usize].0;
            panes.extend(patch.panes.iter().map(|pane| Pane {
                wall: pane.wall,
                outline: pane.outline.iter().map(sewn).collect(),
                corners: pane.corners.each_ref().map(sewn),
            }));
        }
        skin.fill(panes);
        skin
    }

    /// Each pane keeps the vertices of its outline that anything else uses, or there would be cracks beside it.
    fn fill(&mut self, panes: Vec<Pane>) {
        let mut is_used = vec![false; self.positions.len()];
        let triangles = self.walls.iter().chain([&self.triangles]).flat_map(|it| it.as_flattened());
        triangles
            .chain(panes.iter().flat_map(|pane| &pane.corners))
            .for_each(|at| is_used[*at as usize] = true);
        for Pane { wall, mut outline, corners } in panes {
            outline.retain(|vertex| is_used[*vertex as usize]);
            if let [a, b, c, d] = outline[..] {
                self.walls[wall].extend([[a, b, c], [a, c, d]]);
                continue;
            }
            let middle = self.positions.len() as u32;
            self.positions
                .push(self.positions[corners[0] as usize].midpoint(self.positions[corners[2] as usize]));
            let ends = outline.iter().zip(outline.iter().cycle().skip(1));
            self.walls[wall].extend(ends.map(|(from, to)| [middle, *from, *to]));
        }
    }

    /// The free surface and each wall get vertices of their own, so the edges between them are sharp.
    pub fn finish(mut self, grid: &SampleGrid) -> Mesh {
        let (mut positions, mut renumbered) = (Vec::new(), vec![0; self.positions.len()]);
        let mut take = |triangles: &mut [[u32; 3]], positions: &mut Vec<Vec3>| {
            let first = positions.len() as u32;
            for corner in triangles.as_flattened_mut() {
                // One more than its new index, so that zero is none.
                let known = &mut renumbered[*corner as usize];
                if *known <= first {
                    positions.push(self.positions[*corner as usize] * grid.cell.as_vec3());
                    *known = positions.len() as u32;
                }
                *corner = *known - 1;
            }
        };
        take(&mut self.triangles, &mut positions);
        let mut normals = smooth_normals(&positions, &self.triangles);
        for (wall, triangles) in self.walls.iter_mut().enumerate() {
            take(triangles, &mut positions);
            normals.resize(positions.len(), Vec3::AXES[wall / 2] * if wall % 2 == 0 { -1.0 } else { 1.0 });
            self.triangles.append(triangles);
        }
        Mesh { closed: true, ..Mesh::new(positions, normals, self.triangles) }
    }
}

fn hash((sample, axis): Name) -> u64 {
    let parts = sample.extend(axis.into()).to_array();
    parts
        .into_iter()
        .fold(0, |hash: u64, part| (hash.rotate_left(26) ^ part as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

fn smooth_normals(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Vec3> {
    let count = positions.len().next_multiple_of(4);
    let (mut normals, mut sizes) = (vec![f32x4::ZERO; count], vec![0_u8; count]);
    let mut rings: Vec<[u32; RING]> = (0..count as u32).map(|own| [own; RING]).collect();
    for &[a, b, c] in triangles {
        let corner = positions[a as usize];
        let normal = lanes((positions[b as usize] - corner).cross(positions[c as usize] - corner));
        for (own, next) in [(a as usize, b), (b as usize, c), (c as usize, a)] {
            normals[own] += normal;
            if let Some(slot) = rings[own].get_mut(usize::from(sizes[own])) {
                (*slot, sizes[own]) = (next, sizes[own] + 1);
            }
        }
    }
    normals.as_chunks_mut().0.iter_mut().for_each(|four| *four = units(*four));
    let mut smoother = normals.clone();
    for _ in 0..SMOOTHINGS {
        let tasks = smoother.par_chunks_mut(VERTICES_TO_A_TASK).zip(rings.par_chunks(VERTICES_TO_A_TASK));
        tasks.for_each(|(smoother, rings)| smooth(&normals, rings, smoother));
        std::mem::swap(&mut normals, &mut smoother);
    }
    normals[..positions.len()].iter().map(|normal| vector(*normal).normalize_or(Vec3::Y)).collect()
}

fn smooth(normals: &[f32x4], rings: &[[u32; RING]], smoother: &mut [f32x4]) {
    for (four, rings) in smoother.as_chunks_mut().0.iter_mut().zip(rings.as_chunks::<4>().0) {
        let mut sums = [f32x4::ZERO; 4];
        for (sum, ring) in sums.iter_mut().zip(rings) {
            ring.iter().for_each(|other| *sum += normals[*other as usize]);
        }
        *four = units(sums);
    }
}

#[inline(always)]
fn units(four: [f32x4; 4]) -> [f32x4; 4] {
    let [x, y, z, zero] = f32x4::transpose(four);
    let scale = f32x4::ONE / (x * x + y * y + z * z + f32x4::splat(1e-36)).sqrt();
    f32x4::transpose([x * scale, y * scale, z * scale, zero])
}
