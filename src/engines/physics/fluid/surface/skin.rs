//! The patches sewn into one mesh, with normals that hide the grain of the points.

use std::collections::HashMap;

use glam::Vec3;
use wide::f32x4;

use super::block::BlockPatch;
use super::grid::SampleGrid;
use crate::engines::physics::fluid::kernel::{lanes, sum, vector};
use crate::geometry::Mesh;

/// How often normals are averaged with their neighbours'.
const SMOOTHINGS: usize = 12;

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
        let (mut skin, mut named) = (SewnPatches::default(), HashMap::new());
        let mut indices = Vec::new();
        for patch in patches {
            indices.clear();
            for vertex in &patch.vertices {
                let next = skin.positions.len() as u32;
                let index = vertex.name.map_or(next, |name| *named.entry(name).or_insert(next));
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
        }
        skin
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

fn smooth_normals(positions: &[Vec3], triangles: &[[u32; 3]]) -> Vec<Vec3> {
    let mut normals = vec![f32x4::ZERO; positions.len()];
    for &[a, b, c] in triangles {
        let (a, b, c) = (a as usize, b as usize, c as usize);
        let normal = lanes((positions[b] - positions[a]).cross(positions[c] - positions[a]));
        normals[a] += normal;
        normals[b] += normal;
        normals[c] += normal;
    }
    let unit = |normal: f32x4| normal * (1.0 / sum(normal * normal).max(1e-36).sqrt());
    let mut sums = vec![f32x4::ZERO; positions.len()];
    for _ in 0..SMOOTHINGS {
        for (normal, sum) in normals.iter_mut().zip(&mut sums) {
            (*sum, *normal) = (unit(*normal), f32x4::ZERO);
        }
        for &[a, b, c] in triangles {
            let (a, b, c) = (a as usize, b as usize, c as usize);
            let total = sums[a] + sums[b] + sums[c];
            normals[a] += total;
            normals[b] += total;
            normals[c] += total;
        }
    }
    normals.into_iter().map(|normal| vector(normal).normalize_or(Vec3::Y)).collect()
}
