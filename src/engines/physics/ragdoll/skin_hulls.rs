//! A skinned mesh as something to collide with: a hull for each bone, which moves rigidly with it.

use std::sync::Arc;

use glam::DVec3;

use super::segments::{directions, padded_hull};
use crate::engines::rig::Skin;
use crate::geometry::Mesh;

/// What is added all round a hull, as a share of the mesh's size, so that none is flat.
const PADDING: f64 = 0.001;
const MOST_KEPT: usize = 64;

/// For each bone that moves anything, its number and its hull, in the mesh's space.
type Hulls = Arc<[(usize, Arc<Mesh>)]>;

#[derive(Default)]
pub(crate) struct SkinHulls {
    known: Vec<(Arc<Mesh>, Arc<Skin>, Hulls)>,
}

impl SkinHulls {
    pub fn of(&mut self, mesh: &Arc<Mesh>, skin: &Arc<Skin>) -> Hulls {
        if let Some((.., hulls)) =
            self.known.iter().find(|it| Arc::ptr_eq(&it.0, mesh) && Arc::ptr_eq(&it.1, skin))
        {
            return hulls.clone();
        }
        // By whole triangles, so that no gaps open between the hulls.
        let mut points: Vec<Vec<DVec3>> = vec![Vec::new(); skin.bones.len()];
        for corners in &mesh.triangles {
            if let Some(heaviest) = skin.influences(corners[0] as usize).next() {
                points[heaviest.bone as usize]
                    .extend(corners.map(|at| mesh.positions[at as usize].as_dvec3()));
            }
        }
        let (directions, padding) = (directions(), PADDING * mesh.bounds.size().max_element());
        let fleshed = points.iter().enumerate().filter(|(_, points)| !points.is_empty());
        let hulls: Hulls =
            fleshed.map(|(bone, points)| (bone, padded_hull(points, padding, &directions).mesh)).collect();
        self.known.truncate(MOST_KEPT);
        self.known.insert(0, (mesh.clone(), skin.clone(), hulls.clone()));
        hulls
    }
}
