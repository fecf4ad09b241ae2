//! Bends a mesh with a skeleton. Each vertex is on its own, so any number of threads gives the same bits.

use std::sync::{Arc, Mutex};

use glam::{Affine3A, DAffine3, DMat3, DQuat, Mat3A, Quat, Vec3, Vec3A, Vec4};
use rayon::prelude::*;

use super::{Pose, linear};
use crate::base::threads::lock;
use crate::geometry::Mesh;
use crate::geometry::coarse::{Posed, Rest};
use crate::geometry::shapes::reshaped;

/// About 20 microseconds of work, several times what handing it to a thread costs.
const CHUNK: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Skinning {
    /// Blends the places that the bones would each take a vertex to. Pinches where a joint twists.
    Linear,
    /// Blends the bones' screw motions, which keeps the volume.
    DualQuaternion,
    /// Each vertex follows its heaviest bone alone.
    Rigid,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bone {
    pub joint: usize,
    /// From the mesh's space to the joint's, as they were bound.
    pub inverse_bind: DAffine3,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Influence {
    pub bone: u32,
    pub weight: f32,
}

#[derive(Clone, Debug)]
pub(crate) struct Skin {
    /// At least one.
    pub bones: Vec<Bone>,
    /// `per_vertex` for each vertex, which is a multiple of four: heaviest first, summing to 1.
    influences: Vec<Influence>,
    per_vertex: usize,
    /// The meshes that it has bent: as a rule, one.
    rests: Arc<Mutex<Vec<Arc<Rest>>>>,
}

impl Skin {
    /// Each vertex's weights are scaled to sum to 1. One with none follows the first bone it names.
    pub fn new(bones: Vec<Bone>, mut influences: Vec<Influence>, per_vertex: usize) -> Skin {
        for vertex in influences.chunks_exact_mut(per_vertex) {
            vertex.iter_mut().for_each(|influence| influence.weight = influence.weight.max(0.0));
            vertex.sort_by(|a, b| b.weight.total_cmp(&a.weight));
            let sum: f32 = vertex.iter().map(|influence| influence.weight).sum();
            if sum > 0.0 {
                vertex.iter_mut().for_each(|influence| influence.weight /= sum);
            } else {
                vertex[0].weight = 1.0;
            }
        }
        Skin { bones, influences, per_vertex, rests: Arc::default() }
    }

    #[inline(always)]
    fn slots(&self, vertex: usize) -> &[Influence] {
        &self.influences[vertex * self.per_vertex..][..self.per_vertex]
    }

    /// Those of some weight, heaviest first.
    pub fn influences(&self, vertex: usize) -> impl Iterator<Item = Influence> {
        self.slots(vertex).iter().copied().take_while(|influence| influence.weight > 0.0)
    }

    /// Whether the pose turns it inside out, to judge by its first vertex.
    pub fn is_mirrored(&self, pose: &Pose) -> bool {
        let lead = self.influences.first().map(|influence| self.bones[influence.bone as usize]);
        lead.is_some_and(|bone| {
            (pose.placed()[bone.joint].transform * bone.inverse_bind).matrix3.determinant() < 0.0
        })
    }

    /// What ties [`Skin::deform`]'s result to `mesh`. A mirrored one has other triangles, and no tie.
    pub fn posed(&self, mesh: &Arc<Mesh>, pose: &Pose) -> Posed {
        let stretch = |bone: &Bone| {
            let axes = pose.placed()[bone.joint].transform.matrix3 * bone.inverse_bind.matrix3;
            axes.x_axis.length_squared().max(axes.y_axis.length_squared()).max(axes.z_axis.length_squared())
        };
        let stretch = self.bones.iter().map(stretch).fold(0.0, f64::max).sqrt() as f32;
        Posed((!self.is_mirrored(pose)).then(|| (self.rest(mesh), stretch)))
    }

    fn rest(&self, mesh: &Arc<Mesh>) -> Arc<Rest> {
        let mut rests = lock(&self.rests);
        rests.retain(|rest| Arc::strong_count(&rest.mesh) > 1);
        rests.iter().find(|rest| Arc::ptr_eq(&rest.mesh, mesh)).cloned().unwrap_or_else(|| {
            // Any directions do, if those of different bones are unlike.
            let pull = |Influence { bone, weight }| {
                ((Vec3::new(0.819, 0.671, 0.55) * bone as f32).fract() - 0.5).normalize_or(Vec3::X) * weight
            };
            let sway =
                (0..mesh.positions.len()).map(|vertex| self.influences(vertex).map(pull).sum()).collect();
            rests.push_mut(Arc::new(Rest::new(mesh.clone(), sway))).clone()
        })
    }

    /// The mesh in the figure's space.
    pub fn deform(&self, mesh: &Mesh, pose: &Pose, skinning: Skinning) -> Mesh {
        let motion = |bone: &Bone| pose.placed()[bone.joint].transform * bone.inverse_bind;
        let motions: Vec<DAffine3> = self.bones.iter().map(motion).collect();
        let heaviest = |vertex: usize| self.influences[vertex * self.per_vertex].bone as usize;
        let matrices: Vec<Affine3A> = motions.iter().map(DAffine3::as_affine3a).collect();
        let none = |_, _: &mut [Vec3], _: &mut [Vec3]| 0;
        let mut bent = match skinning {
            Skinning::Rigid => moved(mesh, &none, |vertex| matrices[heaviest(vertex)]),
            Skinning::Linear => {
                let flat: Vec<_> = matrices.iter().map(linear::flattened).collect();
                let by_sixteens = |first: usize, positions: &mut [Vec3], normals: &mut [Vec3]| {
                    let influences = (&self.influences[first * self.per_vertex..], self.per_vertex);
                    linear::bend(&flat, influences, positions, normals)
                };
                moved(mesh, &by_sixteens, |vertex| self.blend(&matrices, vertex))
            }
            Skinning::DualQuaternion => {
                let screws: Vec<Screw> = motions.iter().map(Screw::of).collect();
                let lead = |vertex: usize| screws[heaviest(vertex)].real;
                moved(mesh, &none, |vertex| Screw::blend(&screws, lead(vertex), self.influences(vertex)))
            }
        };
        if self.is_mirrored(pose) {
            bent.mirror();
            bent.normals.iter_mut().for_each(|normal| *normal = -*normal);
        }
        bent
    }

    #[inline(always)]
    fn blend(&self, matrices: &[Affine3A], vertex: usize) -> Affine3A {
        // Four at a time and zeros too: a loop that stopped early would be mispredicted at every vertex.
        let mut sum = Affine3A::ZERO;
        for four in self.slots(vertex).as_chunks::<4>().0 {
            for &Influence { bone, weight } in four {
                let matrix = &matrices[bone as usize];
                sum.matrix3 += matrix.matrix3 * weight;
                sum.translation += matrix.translation * weight;
            }
        }
        sum
    }
}

/// Given the number of a chunk's first vertex, and its positions and normals, it moves some from the start, and tells how many.
type Shortcut<'a> = &'a (dyn Fn(usize, &mut [Vec3], &mut [Vec3]) -> usize + Sync);

fn moved(mesh: &Mesh, shortcut: Shortcut, transform_of: impl Fn(usize) -> Affine3A + Sync) -> Mesh {
    let (mut positions, mut normals) = (mesh.positions.clone(), mesh.normals.clone());
    let mut tangents = mesh.tangents.clone();
    let mut tangent_chunks: Vec<&mut [Vec4]> = tangents.chunks_mut(CHUNK).collect();
    tangent_chunks.resize_with(positions.len().div_ceil(CHUNK), Default::default);
    let chunks = positions.par_chunks_mut(CHUNK).zip(normals.par_chunks_mut(CHUNK)).zip(tangent_chunks);
    chunks.enumerate().for_each(|(chunk, ((positions, normals), tangents))| {
        let done = shortcut(chunk * CHUNK, positions, normals);
        for (index, tangent) in tangents.iter_mut().enumerate() {
            let (transform, along) = (transform_of(chunk * CHUNK + index), tangent.truncate());
            *tangent = transform.transform_vector3(along).normalize_or(along).extend(tangent.w);
        }
        for (index, (position, normal)) in positions.iter_mut().zip(normals).enumerate().skip(done) {
            let transform = transform_of(chunk * CHUNK + index);
            *position = transform.transform_point3(*position);
            // The cofactors keep a normal at right angles to a surface that is stretched.
            let Mat3A { x_axis: x, y_axis: y, z_axis: z } = transform.matrix3;
            let turned = y.cross(z) * normal.x + z.cross(x) * normal.y + x.cross(y) * normal.z;
            let shrink = turned.length_recip();
            if shrink.is_finite() {
                *normal = (turned * shrink).into();
            }
        }
    });
    Mesh { tangents, ..reshaped(mesh, positions, normals) }
}

/// A stretch, then a rigid motion as a unit dual quaternion.
struct Screw {
    stretch: Mat3A,
    real: Vec4,
    dual: Vec4,
}

impl Screw {
    fn of(motion: &DAffine3) -> Screw {
        let x = motion.matrix3.x_axis.normalize_or_zero();
        let z = x.cross(motion.matrix3.y_axis).try_normalize();
        let turn = z.map_or(DMat3::IDENTITY, |z| DMat3::from_cols(x, z.cross(x), z));
        let real = DQuat::from_mat3(&turn);
        let dual = DQuat::from_vec4(motion.translation.extend(0.0)) * real * 0.5;
        let stretch = (turn.transpose() * motion.matrix3).as_mat3().into();
        Screw { stretch, real: real.as_quat().into(), dual: dual.as_quat().into() }
    }

    /// Of q and -q, each screw gives the one on the side of `lead`, so that the blend goes the short way.
    fn blend(screws: &[Screw], lead: Vec4, influences: impl Iterator<Item = Influence>) -> Affine3A {
        let (mut stretch, mut real, mut dual) = (Mat3A::ZERO, Vec4::ZERO, Vec4::ZERO);
        for Influence { bone, weight } in influences {
            let screw = &screws[bone as usize];
            let signed = if screw.real.dot(lead) < 0.0 { -weight } else { weight };
            stretch += screw.stretch * weight;
            real += screw.real * signed;
            dual += screw.dual * signed;
        }
        let shrink = real.length_recip();
        let (real, dual) = (Quat::from_vec4(real * shrink), Quat::from_vec4(dual * shrink));
        let translation = Vec3A::from((dual * real.conjugate()).xyz()) * 2.0;
        Affine3A { matrix3: Mat3A::from_quat(real) * stretch, translation }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::shapes::Solid;

    #[test]
    fn sixteen_at_a_time_gives_the_bits_of_one_by_one() {
        let mesh = Solid::Sphere { segments: 50 }.mesh();
        let matrix = |bone: u8| {
            let way = Vec3::new(0.3, -1.1, 0.7) * f32::from(bone);
            Affine3A::from_scale_rotation_translation(way, Quat::from_scaled_axis(way), way)
        };
        let matrices: Vec<Affine3A> = (0..7).map(matrix).collect();
        let flat: Vec<_> = matrices.iter().map(linear::flattened).collect();
        for per_vertex in [4, 8] {
            // The first vertices follow a bone that is scaled to nothing.
            let influence =
                |n: u32| Influence { bone: if n < 40 { 0 } else { n * n % 7 }, weight: (n % 5) as f32 };
            let influences = (0..(mesh.positions.len() * per_vertex) as u32).map(influence).collect();
            let skin = Skin::new(Vec::new(), influences, per_vertex);
            let by_sixteens = |first: usize, positions: &mut [Vec3], normals: &mut [Vec3]| {
                linear::bend(&flat, (&skin.influences[first * per_vertex..], per_vertex), positions, normals)
            };
            let bent = |shortcut: Shortcut| moved(&mesh, shortcut, |vertex| skin.blend(&matrices, vertex));
            assert_eq!(bent(&by_sixteens).fingerprint(), bent(&|_, _, _| 0).fingerprint());
        }
    }
}
