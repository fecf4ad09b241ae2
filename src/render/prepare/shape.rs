//! All that the renderer derives from one mesh. Most of it is made when first asked for.

use std::collections::HashSet;
use std::sync::OnceLock;

use glam::{Vec2, Vec3};

use super::hull::Hull;
use super::{Packets, creases};
use crate::geometry::coarse::{Keeps, Ladders, Level};
use crate::geometry::{Mesh, patches};

/// Its methods take the mesh that it was made from.
#[derive(Default)]
pub(crate) struct PackedShape {
    pub has_colors: bool,
    pub has_uvs: bool,
    /// Some vertex is not opaque.
    pub translucent: bool,
    /// Some texture coordinate is outside 0..1. If none is, an image's edges do not bleed into each other.
    pub repeats: bool,
    whole: OnceLock<Packets>,
    /// By what they keep, and then by level.
    coarse: [OnceLock<Box<[OnceLock<Packets>]>>; 3],
    /// A pose has these three from its mesh at rest.
    fingerprint: OnceLock<u64>,
    ladders: Ladders,
    patches: OnceLock<Vec<u8>>,
    hull: OnceLock<Option<Box<Hull>>>,
    wires: OnceLock<Vec<[u32; 2]>>,
    creases: OnceLock<Vec<[Vec3; 3]>>,
}

impl PackedShape {
    pub fn new(mesh: &Mesh) -> PackedShape {
        let is_outside = |uv: &Vec2| ((uv.x - 0.5).abs() > 0.5001) | ((uv.y - 0.5).abs() > 0.5001);
        PackedShape {
            has_colors: !mesh.colors.is_empty(),
            has_uvs: !mesh.uvs.is_empty(),
            translucent: mesh.colors.iter().any(|color| color.w < 1.0),
            repeats: mesh.uvs.iter().fold(false, |any, uv| any | is_outside(uv)),
            ..PackedShape::default()
        }
    }

    #[inline]
    pub fn whole(&self, mesh: &Mesh) -> &Packets {
        self.whole.get_or_init(|| Packets::whole(mesh, self.patches(mesh), false))
    }

    /// Makes the [`Self::whole`] on all threads. That cannot: a thread that waited might take up work that asks for it.
    pub fn pack_now(&self, mesh: &Mesh) {
        if self.whole.get().is_none() {
            _ = self.whole.set(Packets::whole(mesh, self.patches(mesh), true));
        }
    }

    /// The same for meshes that have the same levels.
    pub fn fingerprint(&self, mesh: &Mesh) -> u64 {
        match &mesh.posed.0 {
            Some((rest, _)) => rest.fingerprint(),
            None => *self.fingerprint.get_or_init(|| mesh.fingerprint()),
        }
    }

    pub fn levels<'a>(&'a self, mesh: &'a Mesh, keeps: Keeps) -> &'a [Level] {
        match &mesh.posed.0 {
            Some((rest, _)) => rest.levels(keeps),
            None => self.ladders.of(mesh, &[], keeps),
        }
    }

    pub fn coarse(&self, mesh: &Mesh, keeps: Keeps, levels: &[Level], level: usize) -> &Packets {
        let all =
            self.coarse[keeps as usize].get_or_init(|| levels.iter().map(|_| OnceLock::new()).collect());
        all[level].get_or_init(|| {
            Packets::coarse(mesh, &levels[level], (keeps != Keeps::Form).then(|| self.patches(mesh)))
        })
    }

    /// None are numbered if it has colours, which may change faster than one shade for a pixel would show.
    fn patches<'a>(&'a self, mesh: &'a Mesh) -> &'a [u8] {
        let known = mesh.posed.0.as_ref().map_or(&self.patches, |(rest, _)| &rest.patches);
        known.get_or_init(|| if self.has_colors { Vec::new() } else { patches(mesh) })
    }

    #[inline]
    pub fn hull(&self, mesh: &Mesh) -> Option<&Hull> {
        self.hull.get_or_init(|| Hull::of(mesh).map(Box::new)).as_deref()
    }

    /// See [`creases::beyond_edges`]. Empty if it has none, or is no plain solid.
    pub fn creases(&self, mesh: &Mesh) -> &[[Vec3; 3]] {
        let has_any =
            |edges: &Vec<[Vec3; 3]>| edges.as_flattened().iter().any(|normal| *normal != Vec3::ZERO);
        let is_plain = mesh.triangles.len() <= creases::MOST_TRIANGLES;
        self.creases
            .get_or_init(|| is_plain.then(|| creases::beyond_edges(mesh)).filter(has_any).unwrap_or_default())
    }

    /// The edges of a wireframe of `mesh`, from which this was made.
    pub fn wires(&self, mesh: &Mesh) -> &[[u32; 2]] {
        self.wires.get_or_init(|| wires(mesh))
    }
}

/// Each edge once, without the diagonals of quadrilaterals: the longest edge of two triangles in a row.
fn wires(mesh: &Mesh) -> Vec<[u32; 2]> {
    let at = |vertex: u32| mesh.positions[vertex as usize];
    let key = |[from, to]: [u32; 2]| {
        let [from, to] = [from, to].map(|vertex| (at(vertex) + 0.0).to_array().map(f32::to_bits));
        (from.min(to), from.max(to))
    };
    let edges = |[a, b, c]: [u32; 3]| [[a, b], [b, c], [c, a]];
    let longest = |triangle| {
        let mut edges = edges(triangle).map(|edge| (at(edge[0]).distance_squared(at(edge[1])), edge));
        edges.sort_by(|a, b| b.0.total_cmp(&a.0));
        (edges[0].0 > 1.00001 * edges[1].0).then(|| key(edges[0].1))
    };
    let diagonal = |pair: &[[u32; 3]]| longest(pair[0]).filter(|&edge| longest(pair[1]) == Some(edge));
    let mut seen: HashSet<_> = mesh.triangles.windows(2).filter_map(diagonal).collect();
    mesh.triangles.iter().copied().flat_map(edges).filter(|&edge| seen.insert(key(edge))).collect()
}
