//! Chooses how many of its mesh's triangles an instance is drawn with.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use super::{Assets, PackedShape, Packets, Placement};
use crate::geometry::Mesh;
use crate::geometry::coarse::{Keeps, Level};
use crate::render::camera::View;
use crate::scene::{Instance, Scene};

/// Making the levels takes as long as drawing a mesh many times, and a script may make a new mesh on every frame.
const FEWEST_COPIES: usize = 24;
/// Fewer triangles leave nothing to gain, and more would hold up the first frame for seconds.
const TRIANGLES: std::ops::RangeInclusive<usize> = 64..=500_000;
/// If a square on its diagonal has more pixels than this for each triangle, no level would do.
const SPARSEST: f32 = 48.0;
/// The greatest error of a level, in pixels and in a shadow's texels. With its lifts, it strays about half as far.
const MOST_ERROR: [f32; 2] = [0.5, 0.6];

/// A level of a mesh, or `None` for the whole.
pub(crate) type Detail = Option<(Keeps, u8)>;

/// For each of the scene's meshes that may be drawn coarser, the first that is equal to it, whose levels serve both.
/// Addresses would not do: which meshes are shared depends on caches, and on how many threads drew them.
pub(super) fn originals(scene: &Scene, shapes: &[Arc<PackedShape>]) -> Vec<Option<u32>> {
    let mut counts = vec![0; scene.meshes.len()];
    let suits = |mesh: &Mesh| TRIANGLES.contains(&mesh.triangles.len());
    if scene.meshes.iter().any(|mesh| suits(mesh)) {
        scene.world.instances.iter().for_each(|instance| counts[instance.mesh as usize] += 1);
    }
    // Most meshes that are alone can be told so without reading them.
    let outline = |mesh: &Mesh| (mesh.triangles.len(), mesh.bounds.size().to_array().map(f64::to_bits));
    let outlines = scene.meshes.iter().map(|mesh| suits(mesh).then(|| outline(mesh.at_rest())));
    let likely = firsts_of_crowds(outlines.collect(), &counts);
    let fingerprint = |mesh: usize| likely[mesh].map(|_| shapes[mesh].fingerprint(&scene.meshes[mesh]));
    firsts_of_crowds((0..counts.len()).map(fingerprint).collect(), &counts)
}

/// For each key that has enough copies in all, where it first is.
fn firsts_of_crowds<Key: Hash + Eq>(keys: Vec<Option<Key>>, counts: &[usize]) -> Vec<Option<u32>> {
    let mut crowds = HashMap::new();
    for (place, key) in keys.iter().enumerate().filter_map(|(place, key)| Some((place, key.as_ref()?))) {
        crowds.entry(key).or_insert((place as u32, 0)).1 += counts[place];
    }
    let first = |(place, copies): (u32, usize)| (copies >= FEWEST_COPIES).then_some(place);
    keys.iter().map(|key| first(crowds[key.as_ref()?])).collect()
}

impl Assets<'_> {
    /// The coarsest level that looks the same in a view.
    #[inline]
    pub fn detail(&self, instance: &Instance, view: &View, placement: &Placement, keeps: Keeps) -> Detail {
        self.originals[instance.mesh as usize]?;
        let (mesh, axes) = (self.scene.mesh(instance), instance.transform.matrix3);
        let square =
            axes.x_axis.length_squared().max(axes.y_axis.length_squared()).max(axes.z_axis.length_squared());
        let pixels = (square.sqrt() * view.focal / view.unit) as f32
            * if view.perspective { placement.nearest } else { 1.0 };
        let area = mesh.bounds.size().length_squared() as f32 * pixels * pixels;
        let levels =
            (area < SPARSEST * mesh.triangles.len() as f32).then(|| self.levels(instance.mesh, keeps))?;
        let most = MOST_ERROR[usize::from(keeps == Keeps::Form)];
        let level = levels.iter().rposition(|level| level.error * mesh.posed.stretch() * pixels <= most)?;
        Some((keeps, level as u8))
    }

    fn levels(&self, mesh: u32, keeps: Keeps) -> &[Level] {
        let original = self.originals[mesh as usize].unwrap_or(mesh) as usize;
        self.shapes[original].levels(&self.scene.meshes[original], keeps)
    }

    #[inline]
    pub fn packets(&self, number: u32, detail: Detail) -> &Packets {
        let (mesh, shape) = (&self.scene.meshes[number as usize], &self.shapes[number as usize]);
        match detail {
            Some((keeps, level)) => shape.coarse(mesh, keeps, self.levels(number, keeps), level.into()),
            None => shape.whole(mesh),
        }
    }
}
