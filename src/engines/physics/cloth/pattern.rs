//! Carries the shapes that a cloth was cut from along with its points, with their colours, textures and hard edges.
//!
//! Each point has the mean deformation of the triangles round it, and a vertex blends those of three points: "Phong
//! deformation", which is smooth where the triangles are not.

use glam::{DMat3, DVec3, Mat3, Vec3};

use crate::geometry::Mesh;
use crate::geometry::shapes::reshaped;

#[derive(Debug)]
pub(crate) struct Pattern {
    /// Each at rest, with a binding for each vertex.
    shapes: Vec<(Mesh, Vec<Binding>)>,
    /// The corners of each, the inverse of its frame at rest, and its area.
    triangles: Vec<([usize; 3], DMat3, f64)>,
}

#[derive(Clone, Copy, Debug)]
struct Binding {
    corners: [u32; 3],
    weights: [f32; 3],
    /// The vertex at rest, less half the place that the weights name.
    anchor: Vec3,
}

/// Two edges and the normal.
fn frame(points: &[DVec3], corners: [usize; 3]) -> DMat3 {
    let [a, b, c] = corners.map(|at| points[at]);
    DMat3::from_cols(b - a, c - a, (b - a).cross(c - a).normalize_or_zero())
}

impl Pattern {
    /// `nearest` has a point for each vertex of the meshes, one after another.
    pub(super) fn new(
        meshes: Vec<Mesh>,
        mut nearest: impl Iterator<Item = usize>,
        rest: &[DVec3],
        triangles: &[[usize; 3]],
    ) -> Pattern {
        let measured = |&corners: &[usize; 3]| {
            let frame = frame(rest, corners);
            (corners, frame.inverse(), frame.determinant() / 2.0)
        };
        let (triangles, mut around): (Vec<_>, _) =
            (triangles.iter().map(measured).collect(), vec![Vec::new(); rest.len()]);
        for triangle in &triangles {
            triangle.0.iter().for_each(|at| around[*at].push(triangle));
        }
        let bind = |vertex: DVec3, point: usize| {
            let on_triangles = around[point].iter().map(|&&(corners, inverse, _)| {
                let along = inverse * (vertex - rest[corners[0]]);
                let weights = DVec3::new(1.0 - along.x - along.y, along.x, along.y).max(DVec3::ZERO);
                let weights = weights / weights.element_sum();
                (corners, weights, (0..3).map(|at| rest[corners[at]] * weights[at]).sum::<DVec3>())
            });
            let (corners, weights, named) = on_triangles
                .min_by(|a, b| a.2.distance_squared(vertex).total_cmp(&b.2.distance_squared(vertex)))
                .unwrap_or(([point; 3], DVec3::X, rest[point]));
            let anchor = (vertex - 0.5 * named).as_vec3();
            Binding { corners: corners.map(|at| at as u32), weights: weights.as_vec3().to_array(), anchor }
        };
        let bound = |mesh: Mesh| {
            let bindings = mesh
                .positions
                .iter()
                .zip(&mut nearest)
                .map(|(it, point)| bind(it.as_dvec3(), point))
                .collect();
            // Its inside can come into view.
            (Mesh { closed: false, ..mesh }, bindings)
        };
        Pattern { shapes: meshes.into_iter().map(bound).collect(), triangles }
    }

    /// Each shape, when the points that were at `rest` are at `points`.
    pub fn draped(&self, rest: &[DVec3], points: &[DVec3]) -> Vec<Mesh> {
        let mut sums = vec![(DMat3::ZERO, 0.0); points.len()];
        for &(corners, inverse, area) in &self.triangles {
            let gradient = frame(points, corners) * inverse * area;
            corners.iter().for_each(|&at| sums[at] = (sums[at].0 + gradient, sums[at].1 + area));
        }
        let at_point = |(at, (sum, area)): (usize, (DMat3, f64))| {
            let gradient = if area > 0.0 { sum / area } else { DMat3::IDENTITY };
            (gradient.as_mat3(), (points[at] - 0.5 * (gradient * rest[at])).as_vec3())
        };
        let deformations: Vec<_> = sums.into_iter().enumerate().map(at_point).collect();
        let vertex = |(binding, normal): (&Binding, &Vec3)| {
            let (mut gradient, mut offset) = (Mat3::ZERO, Vec3::ZERO);
            for (corner, weight) in binding.corners.into_iter().zip(binding.weights) {
                gradient += deformations[corner as usize].0 * weight;
                offset += deformations[corner as usize].1 * weight;
            }
            (offset + gradient * binding.anchor, (gradient * *normal).normalize_or(*normal))
        };
        let shape = |(mesh, bindings): &(Mesh, Vec<Binding>)| {
            let (positions, normals) = bindings.iter().zip(&mesh.normals).map(vertex).unzip();
            reshaped(mesh, positions, normals)
        };
        self.shapes.iter().map(shape).collect()
    }
}
