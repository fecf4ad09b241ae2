//! Triangle meshes, shared by all the instances that draw them.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};

use super::box_grid::cube_corner;
use super::coarse::Posed;
use crate::base::SharedVec;

/// An axis-aligned box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub min: DVec3,
    pub max: DVec3,
}

impl Bounds {
    pub const EMPTY: Bounds = Bounds { min: DVec3::INFINITY, max: DVec3::NEG_INFINITY };

    pub fn of(points: impl IntoIterator<Item = DVec3>) -> Bounds {
        points.into_iter().fold(Bounds::EMPTY, |all, point| all.union(Bounds { min: point, max: point }))
    }

    pub fn union(self, other: Bounds) -> Bounds {
        Bounds { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn grown(self, margin: f64) -> Bounds {
        Bounds { min: self.min - margin, max: self.max + margin }
    }

    pub fn meets(self, other: Bounds) -> bool {
        self.min.cmple(other.max).all() && self.max.cmpge(other.min).all()
    }

    pub fn size(self) -> DVec3 {
        self.max - self.min
    }

    /// Zero for a point inside.
    #[inline]
    pub fn distance_squared(self, point: DVec3) -> f64 {
        point.distance_squared(point.clamp(self.min, self.max))
    }

    pub fn corners(self) -> impl Iterator<Item = DVec3> {
        (0..8).map(move |corner| self.min + self.size() * cube_corner(corner).as_dvec3())
    }

    pub fn is_empty(self) -> bool {
        self.min.x > self.max.x
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Mesh {
    pub positions: Vec<Vec3>,
    /// One per position, of unit length.
    pub normals: Vec<Vec3>,
    /// One per position, or none. (0, 0) is an image's top left; outside 0..1 it repeats.
    pub uvs: SharedVec<Vec2>,
    /// The same again, for the maps that ask for them.
    pub second_uvs: Vec<Vec2>,
    /// One per position, as in glTF. With none, the renderer works them out when a normal map needs them.
    pub tangents: Vec<Vec4>,
    /// One per position, or none: linear light and alpha, which multiply the paint.
    pub colors: Vec<Vec4>,
    /// Counter-clockwise seen from outside. The poses of a skin share these and the uvs, which keeps them in the cache.
    pub triangles: SharedVec<[u32; 3]>,
    /// A closed surface hides its own back faces. Any other is drawn and lit on both sides.
    pub closed: bool,
    pub bounds: Bounds,
    pub posed: Posed,
    /// The true outline of a circle, a rectangle or a polygon, which lies in xy.
    pub rim: Option<Arc<kurbo::BezPath>>,
}

impl Mesh {
    /// An open mesh with no texture coordinates or colours.
    pub fn new(positions: Vec<Vec3>, normals: Vec<Vec3>, triangles: Vec<[u32; 3]>) -> Mesh {
        // In single precision and a part at a time, since a skin makes a mesh on every frame.
        let (mut min, mut max) = ([f32::INFINITY; 3], [f32::NEG_INFINITY; 3]);
        for position in &positions {
            for (axis, part) in position.to_array().into_iter().enumerate() {
                min[axis] = if part < min[axis] { part } else { min[axis] };
                max[axis] = if part > max[axis] { part } else { max[axis] };
            }
        }
        let bounds = Bounds { min: Vec3::from(min).as_dvec3(), max: Vec3::from(max).as_dvec3() };
        let (uvs, second_uvs, tangents, colors, posed) = Default::default();
        Mesh {
            positions,
            normals,
            uvs,
            second_uvs,
            tangents,
            colors,
            triangles: triangles.into(),
            closed: false,
            bounds,
            posed,
            rim: None,
        }
    }

    /// The same for equal meshes, and all but certainly not for any others.
    pub fn fingerprint(&self) -> u64 {
        let vectors = self.positions.iter().chain(&self.normals).flat_map(Vec3::to_array);
        let uvs = self.uvs.iter().chain(&self.second_uvs).flat_map(Vec2::to_array);
        let others = uvs.chain(self.colors.iter().chain(&self.tangents).flat_map(Vec4::to_array));
        let words =
            vectors.chain(others).map(f32::to_bits).chain(self.triangles.as_flattened().iter().copied());
        words.fold(1, stirred)
    }

    /// The mesh that it is a pose of, or else itself.
    pub fn at_rest(&self) -> &Mesh {
        self.posed.0.as_ref().map_or(self, |(rest, _)| &rest.mesh)
    }

    /// Normals for its faces, given the mesh that it is a bent copy of. Edges that are sharp or smooth there stay so.
    pub fn normals_like(&self, unbent: &Mesh) -> Vec<Vec3> {
        let (alike, mut sums) = (unbent.first_alike(), vec![Vec3::ZERO; self.positions.len()]);
        for triangle in &self.triangles {
            let [a, b, c] = triangle.map(|vertex| self.positions[vertex as usize]);
            let normal = (b - a).cross(c - a);
            triangle.iter().for_each(|&vertex| sums[alike[vertex as usize]] += normal);
        }
        alike.iter().map(|&vertex| sums[vertex].normalize_or(unbent.normals[vertex])).collect()
    }

    /// For each vertex, the first with its position and normal. Those must turn together, or a texture's seam would show.
    pub fn first_alike(&self) -> Vec<usize> {
        let mut firsts = HashMap::with_capacity(self.positions.len());
        let bits = |vector: Vec3| (vector + 0.0).to_array().map(f32::to_bits);
        let key = |vertex: usize| [self.positions[vertex], self.normals[vertex]].map(bits);
        (0..self.positions.len()).map(|vertex| *firsts.entry(key(vertex)).or_insert(vertex)).collect()
    }

    /// Keeps its outside out, and its normal maps the right way up, once its vertices have been mirrored.
    pub fn mirror(&mut self) {
        self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
        self.tangents.iter_mut().for_each(|tangent| tangent.w = -tangent.w);
    }

    /// The same surface in another space, with its outside still out.
    pub fn transformed(mut self, transform: DAffine3) -> Mesh {
        let for_normals = transform.matrix3.inverse().transpose();
        for (position, normal) in self.positions.iter_mut().zip(&mut self.normals) {
            *position = transform.transform_point3(position.as_dvec3()).as_vec3();
            *normal = (for_normals * normal.as_dvec3()).as_vec3().normalize_or(*normal);
        }
        for (tangent, &normal) in self.tangents.iter_mut().zip(&self.normals) {
            let moved = transform.transform_vector3(tangent.truncate().as_dvec3()).normalize_or_zero();
            *tangent = tangent_at(normal, moved.as_vec3().extend(tangent.w));
        }
        if transform.matrix3.determinant() < 0.0 {
            self.mirror();
        }
        self.bounds = Bounds::of(self.positions.iter().map(|position| position.as_dvec3()));
        self
    }
}

/// A fingerprint with one more word in it.
pub(super) fn stirred(hash: u64, word: u32) -> u64 {
    (hash ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

/// The unit tangent at right angles to `normal` that is nearest to `rough`, with a sign of 1 or -1.
pub(crate) fn tangent_at(normal: Vec3, rough: Vec4) -> Vec4 {
    let along = rough.truncate().reject_from_normalized(normal).try_normalize();
    along.unwrap_or_else(|| normal.any_orthonormal_vector()).extend(if rough.w < 0.0 { -1.0 } else { 1.0 })
}

/// Colours are blended in this form, so that a clear one lends nothing of its hue.
pub(crate) fn premultiplied(color: Vec4) -> Vec4 {
    let alpha = color.w.clamp(0.0, 1.0);
    (color * alpha).with_w(alpha)
}

/// Between two colours with straight alpha, as the renderer blends them.
pub(crate) fn color_between(from: Vec4, to: Vec4, fraction: f32) -> Vec4 {
    let blend = premultiplied(from).lerp(premultiplied(to), fraction);
    if from.w == to.w || blend.w <= 0.0 { from.lerp(to, fraction) } else { (blend / blend.w).with_w(blend.w) }
}
