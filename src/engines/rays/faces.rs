//! The triangles of a mesh, as rays meet them.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, Weak};

use glam::DVec3;

use super::Line;
use super::tree::Tree;
use crate::base::threads::lock;
use crate::geometry::{Bounds, Mesh};

/// Each triangle reaches this share beyond its edges, so that no ray slips between two.
const OVERLAP: f64 = 1e-9;

/// The tree of one mesh, built when a ray first comes near it.
#[derive(Default)]
pub(super) struct Faces(OnceLock<Tree>);

/// By the addresses of their meshes, which the weak references keep from being used again.
#[derive(Default)]
struct Known {
    faces: HashMap<usize, (Weak<Mesh>, Arc<Faces>)>,
    /// The triangles that have been added since the meshes that are gone were cleared out.
    added: usize,
}

static KNOWN: LazyLock<Mutex<Known>> = LazyLock::new(Mutex::default);

impl Faces {
    /// The same on every thread, for as long as the mesh lasts.
    pub fn of(mesh: &Arc<Mesh>) -> Arc<Faces> {
        let Known { faces, added } = &mut *lock(&KNOWN);
        if *added > faces.len() {
            faces.retain(|_, (mesh, _)| mesh.strong_count() > 0);
            *added = 0;
        }
        let new = || {
            *added += 1 + mesh.triangles.len();
            (Arc::downgrade(mesh), Arc::default())
        };
        faces.entry(Arc::as_ptr(mesh).addr()).or_insert_with(new).1.clone()
    }

    pub fn tree(&self, mesh: &Mesh) -> &Tree {
        let bounds = |face: usize| Bounds::of(corners(mesh, face));
        self.0.get_or_init(|| Tree::new((0..mesh.triangles.len()).map(bounds).collect()))
    }
}

fn corners(mesh: &Mesh, face: usize) -> [DVec3; 3] {
    let ([a, b, c], point) = (mesh.triangles[face], |corner: u32| mesh.positions[corner as usize].as_dvec3());
    [point(a), point(b), point(c)]
}

/// Where a line crosses a triangle, and the triangle's normal, by the method of Möller and Trumbore.
pub(super) fn crossing(mesh: &Mesh, face: usize, Line { from, direction }: Line) -> Option<(f64, DVec3)> {
    let [a, b, c] = corners(mesh, face);
    let (e1, e2, offset) = (b - a, c - a, from - a);
    let (normal, turn) = (e1.cross(e2), direction.cross(offset));
    let facing = normal.dot(direction);
    let (u, v) = (e2.dot(turn) / facing, -e1.dot(turn) / facing);
    // Along the triangle's plane, all that is left of `facing` is rounding.
    let is_across = facing * facing > 1e-24 * normal.length_squared() * direction.length_squared();
    (u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP && is_across)
        .then(|| (-normal.dot(offset) / facing, normal))
}
