//! Carries drawn meshes along with the tetrahedra that fill them.
//!
//! Barycentric weights alone would crease a surface wherever it passes from one tetrahedron to the next. So each
//! point of the solid also has the mean deformation of the tetrahedra around it, and vertices blend those:
//! "Phong deformation", which follows a quadratic bend exactly.

use glam::{DMat3, DVec3, Mat3, Vec3};

use super::tetrahedra::Tetrahedra;
use crate::geometry::shapes::reshaped;
use crate::geometry::{Bounds, Mesh};

/// Finds the tetrahedron that holds a point.
#[derive(Debug)]
pub(super) struct Locator {
    /// By tetrahedron, the inverse of the three edges from its first corner.
    inverses: Vec<DMat3>,
    /// By cell of the grid, the tetrahedra that may reach into it.
    cells: Vec<Vec<u32>>,
}

/// How a point rides in the solid.
#[derive(Clone, Copy, Debug)]
pub(super) struct Binding {
    corners: [u32; 4],
    weights: [f32; 4],
    /// The point at rest, less half the place that the weights name.
    anchor: Vec3,
}

/// The solid at one moment: for each of its points, a deformation gradient and an offset.
pub(super) struct Deformation(Vec<(Mat3, Vec3)>);

fn edges(points: &[DVec3], corners: [u32; 4]) -> DMat3 {
    let [a, b, c, d] = corners.map(|at| points[at as usize]);
    DMat3::from_cols(b - a, c - a, d - a)
}

impl Locator {
    pub fn new(solid: &Tetrahedra) -> Locator {
        let margin = 1e-6 * solid.grid.step;
        let cells = solid.grid.binned((0..).zip(&solid.corners).map(|(tetrahedron, corners)| {
            let Bounds { min, max } = Bounds::of(corners.map(|at| solid.points[at as usize]));
            (tetrahedron, Bounds { min: min + margin, max: max - margin })
        }));
        let inverses = solid.corners.iter().map(|corners| edges(&solid.points, *corners).inverse());
        Locator { inverses: inverses.collect(), cells }
    }

    /// A point outside the solid is held by the tetrahedron that it is least far out of.
    pub fn bind(&self, solid: &Tetrahedra, point: DVec3) -> Binding {
        let weights = |tetrahedron: usize| {
            let along =
                self.inverses[tetrahedron] * (point - solid.points[solid.corners[tetrahedron][0] as usize]);
            glam::DVec4::new(1.0 - along.element_sum(), along.x, along.y, along.z)
        };
        let (mut best, mut depth, mut reach) = (0, f64::NEG_INFINITY, 0);
        while depth < -0.25 * (1 + reach * reach) as f64 && reach <= 2 * solid.grid.cells.max_element() {
            for &tetrahedron in solid.grid.around(point, reach).flat_map(|cell| &self.cells[cell]) {
                let least = weights(tetrahedron as usize).min_element();
                if least > depth {
                    (best, depth) = (tetrahedron as usize, least);
                }
            }
            reach = (2 * reach).max(1);
        }
        let (corners, weights) = (solid.corners[best], weights(best).max(glam::DVec4::ZERO));
        let weights = weights / weights.element_sum();
        let named: DVec3 = (0..4).map(|at| weights[at] * solid.points[corners[at] as usize]).sum();
        Binding { corners, weights: weights.as_vec4().to_array(), anchor: (point - 0.5 * named).as_vec3() }
    }

    /// The solid with its points here. The results are measured from `origin`.
    pub fn deformation(&self, solid: &Tetrahedra, points: &[DVec3], origin: DVec3) -> Deformation {
        let mut sums = vec![(DMat3::ZERO, 0.0); points.len()];
        for (corners, inverse) in solid.corners.iter().zip(&self.inverses) {
            let (gradient, weight) = (edges(points, *corners) * *inverse, inverse.determinant().recip());
            for at in corners {
                let (sum, whole) = &mut sums[*at as usize];
                (*sum, *whole) = (*sum + gradient * weight, *whole + weight);
            }
        }
        let at_points = sums.into_iter().zip(points).zip(&solid.points).map(|(((sum, whole), now), rest)| {
            let gradient = sum / whole;
            (gradient.as_mat3(), (now - origin - 0.5 * (gradient * *rest)).as_vec3())
        });
        Deformation(at_points.collect())
    }
}

impl Deformation {
    /// `bindings` has one for each vertex of `rest`.
    pub fn bend(&self, rest: &Mesh, bindings: &[Binding]) -> Mesh {
        let vertices = bindings.iter().zip(&rest.normals).map(|(binding, normal)| {
            let (mut gradient, mut offset) = (Mat3::ZERO, Vec3::ZERO);
            for (corner, weight) in binding.corners.into_iter().zip(binding.weights) {
                gradient += self.0[corner as usize].0 * weight;
                offset += self.0[corner as usize].1 * weight;
            }
            let position = offset + gradient * binding.anchor;
            let Mat3 { x_axis: x, y_axis: y, z_axis: z } = gradient;
            (position, (Mat3::from_cols(y.cross(z), z.cross(x), x.cross(y)) * *normal).normalize_or(*normal))
        });
        let (positions, normals) = vertices.unzip();
        reshaped(rest, positions, normals)
    }
}
