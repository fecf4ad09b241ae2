//! Coarser copies of a mesh, for where it is too small on the screen to need all its triangles.
//!
//! They use only the mesh's own vertices, so one set serves all the poses of a skin.

mod collapse;
mod order;
mod quadric;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use glam::{Vec3, Vec3A};

use self::collapse::Collapsing;
use super::Mesh;
use super::mesh::stirred;

/// Each level has this share of the triangles of the one before.
const STEP: f32 = 0.82;
/// The least share of the mesh's area that a level has, by what it keeps. With less, what is thin or tiny would fade.
const LEAST_AREA: [f64; 3] = [0.85, 0.93, 0.93];

/// What a level must stay true to, besides what the earlier kinds do.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Keeps {
    Form,
    /// Normals and colours.
    Shading,
    Texture,
}

#[derive(Debug)]
pub(crate) struct Level {
    /// Neighbours are together.
    pub triangles: Arc<[[u32; 3]]>,
    /// The vertices that they use, in order. Each has how far it is moved along its normal, to give back the volume
    /// that was cut off.
    pub lifts: Vec<(u32, f32)>,
    /// The same triangles, by their places in that list.
    pub lifted: Vec<[u32; 3]>,
    /// About how far its surface, or what is on it, is from where the mesh has it.
    pub error: f32,
}

impl Level {
    /// What `lifted` refers to, in its mesh or in a pose of that.
    #[inline]
    pub fn points(&self, mesh: &Mesh) -> impl Iterator<Item = Vec3A> {
        let stretch = mesh.posed.stretch();
        self.lifts.iter().map(move |&(vertex, lift)| {
            Vec3A::from(mesh.positions[vertex as usize])
                + Vec3A::from(mesh.normals[vertex as usize]) * (lift * stretch)
        })
    }
}

fn area(points: &[Vec3], triangles: &[[u32; 3]]) -> f64 {
    let corners = triangles.iter().map(|triangle| triangle.map(|at| points[at as usize].as_dvec3()));
    corners.map(|[a, b, c]| (b - a).cross(c - a).length() / 2.0).sum()
}

/// The levels of one mesh, from the finest. Each kind is made when it is first asked for.
#[derive(Debug, Default)]
pub(crate) struct Ladders([OnceLock<Vec<Level>>; 3]);

impl Ladders {
    pub fn of(&self, mesh: &Mesh, sway: &[Vec3], keeps: Keeps) -> &[Level] {
        self.0[keeps as usize].get_or_init(|| {
            let (mut collapsing, mut levels) = (Collapsing::new(mesh, sway, keeps), Vec::new());
            let least = area(&mesh.positions, &mesh.triangles) * LEAST_AREA[keeps as usize];
            while collapsing.reduce(STEP) {
                let level = collapsing.level();
                if area(&level.points(mesh).map(Vec3::from).collect::<Vec<_>>(), &level.lifted) < least {
                    break;
                }
                levels.push(level);
            }
            levels
        })
    }
}

/// A mesh that a skin bends, with what all its poses share.
#[derive(Debug)]
pub(crate) struct Rest {
    pub mesh: Arc<Mesh>,
    /// For each vertex, a blend of its bones' own directions. Where this curves, so will the mesh in some pose.
    sway: Vec<Vec3>,
    fingerprint: OnceLock<u64>,
    ladders: Ladders,
    pub patches: OnceLock<Vec<u8>>,
}

impl Rest {
    pub fn new(mesh: Arc<Mesh>, sway: Vec<Vec3>) -> Rest {
        let (fingerprint, ladders, patches) = Default::default();
        Rest { mesh, sway, fingerprint, ladders, patches }
    }

    pub fn fingerprint(&self) -> u64 {
        let sway = self.sway.iter().flat_map(Vec3::to_array).map(f32::to_bits);
        *self.fingerprint.get_or_init(|| sway.fold(self.mesh.fingerprint(), stirred))
    }

    pub fn levels(&self, keeps: Keeps) -> &[Level] {
        self.ladders.of(&self.mesh, &self.sway, keeps)
    }
}

/// What a mesh is a pose of, if anything, and the most that lengths have grown. A clone, which may be changed, forgets.
#[derive(Debug, Default)]
pub(crate) struct Posed(pub Option<(Arc<Rest>, f32)>);

impl Posed {
    #[inline]
    pub fn stretch(&self) -> f32 {
        self.0.as_ref().map_or(1.0, |(_, stretch)| *stretch)
    }
}

impl Clone for Posed {
    fn clone(&self) -> Posed {
        Posed(None)
    }
}
