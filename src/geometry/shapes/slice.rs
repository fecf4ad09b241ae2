//! Cuts a coarse mesh into slabs, so that it has vertices to bend at. A cylinder has them only at its ends.

use std::collections::BTreeMap;

use crate::geometry::{Mesh, color_between, tangent_at};

/// The most cuts across any one axis.
const MOST_CUTS: f32 = 256.0;
/// Cuts across further axes are left out once there are this many triangles.
const ENOUGH_TRIANGLES: usize = 20_000;

/// The same surface, with no triangle much longer along each axis than that part of `spacing`.
pub(crate) fn sliced(mesh: &Mesh, spacing: glam::Vec3) -> Mesh {
    let size = mesh.bounds.size().as_vec3();
    let mut axes = [0, 1, 2];
    axes.sort_by(|&a, &b| (size[b] / spacing[b]).total_cmp(&(size[a] / spacing[a])));
    let mut mesh = mesh.clone();
    for axis in axes {
        let is_long = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize][axis]);
            a.max(b).max(c) - a.min(b).min(c) > 2.0 * spacing[axis]
        };
        let has_room = mesh.triangles.len() < ENOUGH_TRIANGLES;
        if spacing[axis] > 0.0 && has_room && mesh.triangles.iter().any(is_long) {
            let slabs = (size[axis] / spacing[axis]).round().min(MOST_CUTS);
            let place = |plane: u32| mesh.bounds.min[axis] as f32 + size[axis] * plane as f32 / slabs;
            Planes { axis, places: (0..=slabs as u32).map(place).collect() }.cut(&mut mesh);
        }
    }
    mesh
}

/// Two or more planes across one axis, in order.
pub(crate) struct Planes {
    pub axis: usize,
    pub places: Vec<f32>,
}

impl Planes {
    /// For each vertex, the number of the plane below it, plus how far it is towards the next.
    pub fn levels(&self, mesh: &Mesh) -> Vec<f32> {
        let level = |position: &glam::Vec3| {
            let along = position[self.axis];
            let above = self.places.partition_point(|&place| place <= along).clamp(1, self.places.len() - 1);
            let (bottom, top) = (self.places[above - 1], self.places[above]);
            let level = (above - 1) as f32 + ((along - bottom) / (top - bottom)).clamp(0.0, 1.0);
            // A vertex all but on a plane counts as on it, which avoids slivers.
            if (level - level.round()).abs() < 0.01 { level.round() } else { level }
        };
        mesh.positions.iter().map(level).map(|level| level.max(0.0)).collect()
    }

    pub fn cut(&self, mesh: &mut Mesh) {
        let levels = self.levels(mesh);
        let mut cuts = BTreeMap::new();
        for triangle in std::mem::take(&mut *mesh.triangles) {
            // The way round the triangle, through its corners and wherever its edges meet a plane.
            let mut outline: Vec<(u32, f32)> = Vec::new();
            for corner in 0..3 {
                let (from, to) = (triangle[corner], triangle[(corner + 1) % 3]);
                outline.push((from, levels[from as usize]));
                let [low, high] =
                    if levels[from as usize] < levels[to as usize] { [from, to] } else { [to, from] };
                let (bottom, top, first_cut) = (levels[low as usize], levels[high as usize], outline.len());
                for plane in bottom.floor() as i32 + 1..top.ceil() as i32 {
                    let [start, end] = [low, high].map(|vertex| mesh.positions[vertex as usize][self.axis]);
                    let fraction = (self.places[plane as usize] - start) / (end - start);
                    let cut = cuts.entry((low, high, plane));
                    let vertex = cut.or_insert_with(|| add_between(mesh, low, high, fraction));
                    outline.push((*vertex, plane as f32));
                }
                if from == high {
                    outline[first_cut..].reverse();
                }
            }
            if outline.len() == 3 {
                mesh.triangles.push(triangle);
                continue;
            }
            let [a, b, c] = triangle.map(|vertex| levels[vertex as usize]);
            for slab in a.min(b).min(c).floor() as i32..a.max(b).max(c).ceil() as i32 {
                let within =
                    outline.iter().filter(|(_, level)| (slab as f32..=slab as f32 + 1.0).contains(level));
                let piece: Vec<u32> = within.map(|&(vertex, _)| vertex).collect();
                mesh.triangles
                    .extend((2..piece.len()).map(|corner| [piece[0], piece[corner - 1], piece[corner]]));
            }
        }
    }
}

fn add_between(mesh: &mut Mesh, from: u32, to: u32, fraction: f32) -> u32 {
    let (from, to) = (from as usize, to as usize);
    mesh.positions.push(mesh.positions[from].lerp(mesh.positions[to], fraction));
    mesh.normals.push(mesh.normals[from].lerp(mesh.normals[to], fraction).normalize_or(mesh.normals[from]));
    for uvs in [&mut mesh.uvs, &mut mesh.second_uvs].into_iter().filter(|uvs| !uvs.is_empty()) {
        uvs.push(uvs[from].lerp(uvs[to], fraction));
    }
    if !mesh.tangents.is_empty() {
        let rough = mesh.tangents[from].lerp(mesh.tangents[to], fraction);
        mesh.tangents.push(tangent_at(mesh.normals[mesh.normals.len() - 1], rough));
    }
    if !mesh.colors.is_empty() {
        mesh.colors.push(color_between(mesh.colors[from], mesh.colors[to], fraction));
    }
    mesh.positions.len() as u32 - 1
}
