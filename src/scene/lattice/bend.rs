//! Bends meshes through a lattice, after cutting them finely enough to show it.

use std::sync::Arc;

use glam::{DAffine3, DMat3, DVec3, Vec3};
use rayon::prelude::*;

use super::Lattice;
use crate::base::Recent;
use crate::geometry::Mesh;
use crate::geometry::shapes::Planes;

/// About 50 microseconds of work.
const CHUNK: usize = 256;
/// An axis is left uncut if cutting it would make more triangles than this.
const MOST_TRIANGLES: f32 = 2e6;
/// Outside the box, each slab is this much thicker than the last.
const WIDENING: f64 = 1.25;
const MOST_PLANES_OUTSIDE: usize = 48;

/// The bits of everything that a result depends on.
type Key = Vec<u64>;

/// Keeps the meshes that were cut, and those that were bent, for the frames on which they are the same.
pub(crate) struct Bender {
    cut: Recent<Key, Arc<Mesh>>,
    bent: Recent<Key, Arc<Mesh>>,
}

impl Default for Bender {
    fn default() -> Bender {
        Bender { cut: Recent::new(64 << 20), bent: Recent::new(32 << 20) }
    }
}

impl Bender {
    /// `mesh`, which `transform` places in the lattice's space, bent and in that space. `moves` is the lattice's
    /// fingerprint.
    pub(super) fn bend(
        &mut self,
        lattice: &Lattice,
        moves: u64,
        mesh: &Mesh,
        transform: DAffine3,
    ) -> Arc<Mesh> {
        // A pen that moves leaves noise in the last bits, which would make a shape at rest in the lattice seem new.
        let grain = libm::ldexp(1.0, libm::ilogb(lattice.size.min_element()) - 34);
        let placing = transform.to_cols_array().map(|part| (part / grain).round() * grain + 0.0);
        let numbers = placing.into_iter().chain(lattice.size.to_array()).map(f64::to_bits);
        let others = lattice.cells.to_array().map(u64::from).into_iter();
        let shape: Key = numbers.chain(others).chain([mesh.fingerprint(), mesh.closed.into()]).collect();
        let whole = [&shape[..], &[moves]].concat();
        remembered(&mut self.bent, whole, || {
            let placed = || mesh.clone().transformed(DAffine3::from_cols_array(&placing));
            bent(lattice, &remembered(&mut self.cut, shape, || subdivided(lattice, placed())))
        })
    }
}

fn remembered(cache: &mut Recent<Key, Arc<Mesh>>, key: Key, make: impl FnOnce() -> Mesh) -> Arc<Mesh> {
    cache.get(&key).unwrap_or_else(|| {
        let mesh = Arc::new(make());
        cache.insert(key, mesh.clone(), 500 + 48 * mesh.positions.len() + 12 * mesh.triangles.len());
        mesh
    })
}

impl Lattice {
    /// Enough that a bend of half a turn across the box looks round.
    fn slabs_per_cell(&self, axis: usize) -> u32 {
        (24 / self.cells[axis]).clamp(2, 12)
    }

    /// The thickness along each axis of the slabs that shapes are cut into.
    pub(super) fn slab(&self) -> DVec3 {
        self.size / DVec3::from([0, 1, 2].map(|axis| f64::from(self.cells[axis] * self.slabs_per_cell(axis))))
    }

    fn planes(&self, axis: usize) -> Planes {
        let (half, slab) = (self.size[axis] / 2.0, self.slab()[axis]);
        let gaps = std::iter::successors(Some(slab), |gap| Some(gap * WIDENING)).take(MOST_PLANES_OUTSIDE);
        let outside: Vec<f64> = gaps.map(|gap| half + (gap * WIDENING - slab) / (WIDENING - 1.0)).collect();
        let slabs = self.cells[axis] * self.slabs_per_cell(axis);
        let inside = (0..=slabs).map(|plane| f64::from(plane) * slab - half);
        let places = outside.iter().rev().map(|place| -place).chain(inside).chain(outside.iter().copied());
        Planes { axis, places: places.map(|place| place as f32).collect() }
    }
}

/// Cuts across each axis along which some triangle is longer than half a cell.
fn subdivided(lattice: &Lattice, mut mesh: Mesh) -> Mesh {
    for axis in 0..3 {
        let planes = lattice.planes(axis);
        let levels = planes.levels(&mesh);
        let span = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|vertex| levels[vertex as usize]);
            a.max(b).max(c) - a.min(b).min(c)
        };
        let spans = mesh.triangles.iter().map(span);
        let (longest, pieces) =
            spans.fold((0.0_f32, 0.0), |(most, sum), span| (most.max(span), sum + 2.0 * span));
        if longest > (lattice.slabs_per_cell(axis) as f32 / 2.0).min(4.0) && pieces < MOST_TRIANGLES {
            planes.cut(&mut mesh);
        }
    }
    mesh
}

fn bent(lattice: &Lattice, mesh: &Mesh) -> Mesh {
    let (mut positions, mut normals) = (mesh.positions.clone(), mesh.normals.clone());
    let bend = |(position, normal): (&mut Vec3, &mut Vec3)| {
        let (place, derivative) = lattice.map(position.as_dvec3());
        // The cofactors keep a normal at right angles to the surface, and on the side that its triangles face.
        let DMat3 { x_axis: x, y_axis: y, z_axis: z } = derivative;
        let turned = DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * normal.as_dvec3();
        *position = place.as_vec3();
        *normal = turned.try_normalize().map_or(*normal, |turned| turned.as_vec3());
        usize::from(derivative.determinant() < 0.0)
    };
    let chunks = positions.par_chunks_mut(CHUNK).zip(normals.par_chunks_mut(CHUNK));
    let mirrored: usize =
        chunks.map(|(positions, normals)| positions.iter_mut().zip(normals).map(bend).sum::<usize>()).sum();

    let (mut triangles, is_all_mirrored) = (mesh.triangles.to_vec(), mirrored == positions.len());
    if is_all_mirrored {
        triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        normals.iter_mut().for_each(|normal| *normal = -*normal);
    }
    // Where space is folded over, part of the inside shows.
    let closed = mesh.closed && (mirrored == 0 || is_all_mirrored);
    let (uvs, second_uvs, colors) = (mesh.uvs.clone(), mesh.second_uvs.clone(), mesh.colors.clone());
    Mesh { uvs, second_uvs, colors, closed, ..Mesh::new(positions, normals, triangles) }
}

#[cfg(test)]
mod tests {
    use glam::UVec3;

    use super::*;
    use crate::geometry::shapes::{Solid, is_watertight};

    fn through(solid: Solid, scale: f64, moved: impl Fn(DVec3) -> DVec3) -> Arc<Mesh> {
        let lattice = Lattice::new(DVec3::splat(2.0), UVec3::splat(4), |p| Ok::<_, ()>(moved(p))).unwrap();
        Bender::default().bend(&lattice, 0, &solid.mesh(), DAffine3::from_scale(DVec3::splat(scale)))
    }

    #[test]
    fn a_stretched_and_mirrored_sphere_has_the_normals_of_an_ellipsoid() {
        let radii = Vec3::new(-3.0, 1.0, 0.5);
        let mesh = through(Solid::Sphere { segments: 64 }, 1.0, |p| p * radii.as_dvec3());
        for (position, normal) in mesh.positions.iter().zip(&mesh.normals) {
            assert!(normal.distance((position / (radii * radii)).normalize()) < 1e-3, "at {position}");
        }
    }

    #[test]
    fn a_twisted_cube_that_overhangs_the_box_has_no_cracks_and_faces_as_its_normals_do() {
        let mesh = through(Solid::Cube, 2.6, |p| glam::DQuat::from_rotation_y(0.6 * p.y) * p);
        assert!(is_watertight(&mesh) && mesh.closed);
        for triangle in &mesh.triangles {
            let [a, b, c] = triangle.map(|vertex| mesh.positions[vertex as usize]);
            let facing = (b - a).cross(c - a);
            let normal = mesh.normals[triangle[0] as usize];
            assert!(facing.length() < 1e-3 || facing.normalize().dot(normal) > 0.97);
        }
    }
}
