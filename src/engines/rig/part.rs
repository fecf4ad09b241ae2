//! A painted mesh that belongs to a skeleton, and the shape that it takes in a pose.

use std::sync::Arc;

use glam::{DAffine3, Vec3};

use super::{Label, Pose, Skin, Skinning};
use crate::geometry::shapes::reshaped;
use crate::geometry::{Mesh, tangent_at};
use crate::scene::Material;

#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub mesh: Arc<Mesh>,
    /// It rides on this joint, unless it has a skin.
    pub joint: usize,
    /// From the mesh's space to the joint's.
    pub transform: DAffine3,
    pub skin: Option<Arc<Skin>>,
    pub targets: Vec<Target>,
    /// Linear light and alpha. `None` takes the colour of whoever draws it.
    pub color: Option<[f32; 4]>,
    /// Multiplies the alpha of either.
    pub opacity: f32,
    /// `None` takes the material of whoever draws it.
    pub material: Option<Material>,
    /// Only a loaded part has one.
    pub label: Option<Arc<Label>>,
    /// It is not drawn, but stays so that it can be shown again.
    pub is_hidden: bool,
}

/// A blend shape of one part.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    /// Which of the skeleton's morphs weighs it.
    pub morph: usize,
    /// `None` if it simply grows with that weight.
    pub stage: Option<Stage>,
    pub displacement: Arc<Displacement>,
}

/// One of the shapes that a weight passes through in turn.
#[derive(Clone, Debug)]
pub(crate) struct Stage {
    /// The weights at which each is whole, rising, with 0 among them for no shape at all. At least two.
    pub stops: Arc<[f64]>,
    pub own: usize,
}

impl Target {
    /// How much of it there is in a pose with those weights. Past the last stage, the last change goes on.
    pub fn amount(&self, weights: &[f64]) -> f64 {
        let weight = weights[self.morph];
        let Some(Stage { stops, own }) = &self.stage else { return weight };
        let next = stops.partition_point(|&stop| stop <= weight).clamp(1, stops.len() - 1);
        let fraction = (weight - stops[next - 1]) / (stops[next] - stops[next - 1]);
        match next.checked_sub(*own) {
            Some(0) => fraction,
            Some(1) => 1.0 - fraction,
            _ => 0.0,
        }
    }
}

/// What a weight of 1 adds to each vertex.
#[derive(Debug)]
pub(crate) struct Displacement {
    pub positions: Vec<Vec3>,
    pub normals: Vec<Vec3>,
    /// May be empty.
    pub tangents: Vec<Vec3>,
}

impl Displacement {
    /// Works out how the normals turn. Edges that are sharp or smooth in `mesh` stay so.
    pub fn of_positions(mesh: &Mesh, positions: Vec<Vec3>) -> Displacement {
        let welded = mesh.first_alike();
        let mut sums = vec![[Vec3::ZERO; 2]; positions.len()];
        for triangle in &mesh.triangles {
            let corners = triangle.map(|vertex| vertex as usize);
            for (amount, slot) in [(0.0, 0), (1.0, 1)] {
                let [a, b, c] = corners.map(|vertex| mesh.positions[vertex] + positions[vertex] * amount);
                corners.iter().for_each(|&vertex| sums[welded[vertex]][slot] += (b - a).cross(c - a));
            }
        }
        let turn = |&vertex: &usize| match sums[vertex].map(Vec3::try_normalize) {
            [Some(before), Some(after)] => after - before,
            _ => Vec3::ZERO,
        };
        Displacement { normals: welded.iter().map(turn).collect(), positions, tangents: Vec::new() }
    }
}

impl Part {
    /// A mesh that rides on `joint` as it is, and is painted by whoever draws it.
    pub fn plain(mesh: Arc<Mesh>, joint: usize) -> Part {
        let (transform, targets) = (DAffine3::IDENTITY, Vec::new());
        Part {
            mesh,
            joint,
            transform,
            skin: None,
            targets,
            color: None,
            opacity: 1.0,
            material: None,
            label: None,
            is_hidden: false,
        }
    }

    /// Follows its joints to their `places` in another skeleton.
    pub(super) fn renumber(&mut self, places: &[usize]) {
        self.joint = places[self.joint];
        let bones = self.skin.iter_mut().flat_map(|skin| &mut Arc::make_mut(skin).bones);
        bones.for_each(|bone| bone.joint = places[bone.joint]);
    }

    /// The mesh to draw, and the transform from it to the figure's space. What only rides is not copied.
    pub fn posed(&self, pose: &Pose, skinning: Skinning) -> (Arc<Mesh>, DAffine3) {
        let mesh = self.morphed(pose.weights());
        match &self.skin {
            Some(skin) => {
                let mut bent = skin.deform(&mesh, pose, skinning);
                if Arc::ptr_eq(&mesh, &self.mesh) {
                    bent.posed = skin.posed(&mesh, pose);
                }
                (Arc::new(bent), DAffine3::IDENTITY)
            }
            None => (mesh, pose.placed()[self.joint].transform * self.transform),
        }
    }

    /// Whether the pose turns its mesh inside out.
    pub fn is_mirrored(&self, pose: &Pose) -> bool {
        match &self.skin {
            Some(skin) => skin.is_mirrored(pose),
            None => (pose.placed()[self.joint].transform * self.transform).matrix3.determinant() < 0.0,
        }
    }

    pub fn morphed(&self, weights: &[f64]) -> Arc<Mesh> {
        let mut active = self.targets.iter().filter(|target| target.amount(weights) != 0.0).peekable();
        if active.peek().is_none() {
            return self.mesh.clone();
        }
        let (mut positions, mut normals) = (self.mesh.positions.clone(), self.mesh.normals.clone());
        let mut tangents = self.mesh.tangents.clone();
        for target in active {
            let (weight, displacement) = (target.amount(weights) as f32, &target.displacement);
            positions.iter_mut().zip(&displacement.positions).for_each(|(sum, term)| *sum += *term * weight);
            normals.iter_mut().zip(&displacement.normals).for_each(|(sum, term)| *sum += *term * weight);
            for (sum, term) in tangents.iter_mut().zip(&displacement.tangents) {
                *sum += (*term * weight).extend(0.0);
            }
        }
        normals.iter_mut().for_each(|normal| *normal = normal.normalize_or(Vec3::Y));
        tangents
            .iter_mut()
            .zip(&normals)
            .for_each(|(tangent, &normal)| *tangent = tangent_at(normal, *tangent));
        Arc::new(Mesh { tangents, ..reshaped(&self.mesh, positions, normals) })
    }
}
