//! The energy that a deformed solid stores, its forces and its stiffness.
//!
//! The material is "fixed corotated" (Stomakhin and others, 2012): `μ|F - R|² + λ(J - 1)² / 2`, where `F` is the
//! deformation gradient, `R` its rotation and `J` its determinant. It gives way under a finite load, so each tetrahedron
//! also resists being crushed flat.

use glam::{DMat3, DVec3};

use super::SoftMesh;
use super::cells::Cell;
use super::matrix::BlockMatrix;
use super::tetrahedra::{volume, volume_gradients};
use crate::engines::physics::outer;

/// Below this share of its volume a tetrahedron stores the cube of the shortfall, times `CRUSH_STIFFNESS` times `E`.
const LEAST_VOLUME: f64 = 0.4;
const CRUSH_STIFFNESS: f64 = 1000.0;
/// Hourglass modes stiffen by this times the square of a cell's strain, or a squashed body would go lumpy.
const HARDENING: f64 = 60.0;

/// Young's modulus and Lamé's constants.
#[derive(Clone, Copy)]
pub(super) struct Material {
    pub young: f64,
    mu: f64,
    lambda: f64,
}

/// A solid with its points in certain places.
#[derive(Default)]
pub(super) struct Strain {
    pub energy: f64,
    /// Of the energy, by point.
    pub gradient: Vec<DVec3>,
    cells: Vec<CellStrain>,
    /// Each crushed tetrahedron, the gradients of its volume, and its stiffness along those.
    crushed: Vec<([u32; 4], [DVec3; 4], f64)>,
}

struct CellStrain {
    rotation: DMat3,
    cofactors: DMat3,
    /// The greatest, along the cell's own axes.
    tension: f64,
    /// How many times as stiff its hourglass modes are as at rest.
    hardening: f64,
}

impl Material {
    pub fn new(young: f64, poisson: f64) -> Material {
        let mu = young / (2.0 * (1.0 + poisson));
        Material { young, mu, lambda: 2.0 * mu * poisson / (1.0 - 2.0 * poisson) }
    }
}

impl Strain {
    pub fn measure(&mut self, mesh: &SoftMesh, material: Material, points: &[DVec3]) {
        self.energy = 0.0;
        self.gradient.clear();
        self.gradient.resize(points.len(), DVec3::ZERO);
        self.cells.clear();
        self.crushed.clear();
        mesh.cells.iter().for_each(|cell| self.add_cell(cell, material, points));
        for (corners, rest) in mesh.solid.corners.iter().zip(&mesh.volumes) {
            self.add_crush(*corners, *rest, material, points);
        }
    }

    fn add_cell(&mut self, cell: &Cell, Material { young, mu, lambda }: Material, points: &[DVec3]) {
        let (mut local, mut f) = ([DVec3::ZERO; 8], DMat3::ZERO);
        for ((local, at), gradient) in local.iter_mut().zip(&cell.points).zip(cell.gradients) {
            *local = points[*at] - points[cell.points[0]];
            f += outer(*local, gradient);
        }
        let (rotation, cofactors) = (nearest_rotation(f), cofactors(f));
        let (stretch, swelling) = (f - rotation, f.x_axis.dot(cofactors.x_axis) - 1.0);
        self.energy += cell.volume * (mu * norm_squared(stretch) + 0.5 * lambda * swelling * swelling);

        // Taking out the affine part first keeps rounding from swamping the energy of a stiff body.
        for (local, rest) in local.iter_mut().zip(cell.offsets) {
            *local -= f * rest;
        }
        let springs =
            cell.hourglass.map(|row| (0..8).fold(DVec3::ZERO, |sum, b| sum + local[b] * row[b]) * young);
        let hourglass = 0.5 * springs.iter().zip(local).map(|(spring, stray)| spring.dot(stray)).sum::<f64>();
        let hardening = 1.0 + HARDENING * norm_squared(stretch);
        self.energy += hourglass * hardening;
        let stress =
            stretch * (2.0 * (mu + HARDENING * hourglass / cell.volume)) + cofactors * (lambda * swelling);
        for ((at, gradient), spring) in cell.points.iter().zip(cell.gradients).zip(springs) {
            self.gradient[*at] += stress * gradient * cell.volume + spring * hardening;
        }
        let tension = (0..3).map(|axis| stress.col(axis).dot(rotation.col(axis))).fold(0.0, f64::max);
        self.cells.push(CellStrain { rotation, cofactors, tension, hardening });
    }

    fn add_crush(&mut self, corners: [u32; 4], rest: f64, material: Material, points: &[DVec3]) {
        let now = corners.map(|at| points[at as usize]);
        if volume(now) < LEAST_VOLUME * rest {
            let (shortfall, gradients) = (LEAST_VOLUME - volume(now) / rest, volume_gradients(now));
            let modulus = CRUSH_STIFFNESS * material.young * shortfall;
            self.energy += modulus * shortfall * shortfall * rest;
            for (at, gradient) in corners.into_iter().zip(gradients) {
                self.gradient[at as usize] -= gradient * (3.0 * modulus * shortfall);
            }
            self.crushed.push((corners, gradients, 6.0 * modulus / rest));
        }
    }

    /// Adds the part of the energy's second derivative that is never negative, `times` over.
    pub fn add_stiffness(&self, mesh: &SoftMesh, material: Material, times: f64, matrix: &mut BlockMatrix) {
        let mut slots = mesh.pattern.cell_slots.iter();
        for (cell, strain) in mesh.cells.iter().zip(&self.cells) {
            let (weight, g) = (times * cell.volume, &cell.gradients);
            let (turned, swollen) = (g.map(|g| strain.rotation * g), g.map(|g| strain.cofactors * g));
            let (taut, springs) =
                (weight * (material.mu + strain.tension), times * material.young * strain.hardening);
            for a in 0..cell.points.len() {
                let (shear, bulk) =
                    (turned[a] * (weight * material.mu), swollen[a] * (weight * material.lambda));
                for (b, slot) in (a..cell.points.len()).zip(&mut slots) {
                    let even = DVec3::splat(taut * g[a].dot(g[b]) + springs * cell.hourglass[a][b]);
                    matrix.blocks[*slot as usize] +=
                        outer(turned[b], shear) + outer(bulk, swollen[b]) + DMat3::from_diagonal(even);
                }
            }
        }
        for (corners, gradients, stiffness) in &self.crushed {
            for (a, b) in (0..16).map(|at| (at / 4, at % 4)).filter(|(a, b)| corners[*a] <= corners[*b]) {
                matrix.blocks[mesh.pattern.slot(corners[a] as usize, corners[b] as usize)] +=
                    outer(gradients[a] * (times * stiffness), gradients[b]);
            }
        }
    }
}

fn cofactors(DMat3 { x_axis: x, y_axis: y, z_axis: z }: DMat3) -> DMat3 {
    DMat3::from_cols(y.cross(z), z.cross(x), x.cross(y))
}

fn norm_squared(m: DMat3) -> f64 {
    m.x_axis.length_squared() + m.y_axis.length_squared() + m.z_axis.length_squared()
}

/// Adding a matrix's cofactors to it keeps its singular vectors and evens out its singular values. That also turns
/// the least of them positive, if the matrix is inside out.
fn nearest_rotation(mut m: DMat3) -> DMat3 {
    for _ in 0..60 {
        let (size, turned) = (norm_squared(m), cofactors(m));
        if size < 1e-30 {
            break;
        }
        let scale = (if m.x_axis.dot(turned.x_axis) > 0.0 { 3.0 } else { 1.0 } / size).sqrt();
        let (own, other) = (m * scale, turned * (scale * scale));
        m = (own + other) * 0.5;
        // The error is squared each time.
        if norm_squared(own - other) < 1e-14 {
            return m;
        }
    }
    DMat3::IDENTITY
}
