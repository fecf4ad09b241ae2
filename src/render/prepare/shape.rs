//! A mesh laid out for the vector units: sixteen triangles to a packet, with no indices to follow.

use std::collections::HashSet;
use std::sync::OnceLock;

use glam::{Vec2, Vec3, Vec4};
use rayon::prelude::*;

use super::{creases, tangents};
use crate::geometry::Mesh;
use crate::render::lanes::{LANES, LaneRow};

pub(crate) struct PackedShape {
    /// Triangle `n` of the mesh is lane `n % 16` of packet `n / 16`.
    pub packets: Vec<Packet>,
    /// The boxes around the packets, sixteen at a time.
    pub boxes: Vec<Boxes>,
    pub has_colors: bool,
    pub has_uvs: bool,
    /// Some vertex is not opaque.
    pub translucent: bool,
    /// Some texture coordinate is outside 0..1. If none is, an image's edges do not bleed into each other.
    pub repeats: bool,
    wires: OnceLock<Vec<[u32; 2]>>,
    tangents: OnceLock<Vec<[Vec4; 3]>>,
    creases: OnceLock<Vec<[Vec3; 3]>>,
}

/// By corner, then axis. Spare lanes hold a triangle of no area.
#[derive(Default)]
pub(crate) struct Packet {
    pub positions: [[LaneRow; 3]; 3],
    pub normals: [[LaneRow; 3]; 3],
}

#[derive(Default)]
pub(crate) struct Boxes {
    pub center: [LaneRow; 3],
    /// From the centre to a corner.
    pub reach: [LaneRow; 3],
}

impl PackedShape {
    pub fn new(mesh: &Mesh) -> PackedShape {
        let runs = mesh.triangles.par_chunks(LANES).with_min_len(256);
        let packets: Vec<Packet> = runs.map(|triangles| Packet::new(mesh, triangles)).collect();
        let boxes = packets.par_chunks(LANES).with_min_len(64).map(Boxes::around).collect();
        PackedShape {
            packets,
            boxes,
            has_colors: !mesh.colors.is_empty(),
            has_uvs: !mesh.uvs.is_empty(),
            translucent: mesh.colors.iter().any(|color| color.w < 1.0),
            repeats: mesh.uvs.iter().any(|uv| (*uv - Vec2::splat(0.5)).abs().max_element() > 0.5001),
            wires: OnceLock::new(),
            tangents: OnceLock::new(),
            creases: OnceLock::new(),
        }
    }

    /// Those at the corners of each triangle of `mesh`, from which this was made.
    pub fn tangents(&self, mesh: &Mesh) -> &[[Vec4; 3]] {
        self.tangents.get_or_init(|| tangents::at_corners(mesh))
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

impl Packet {
    fn new(mesh: &Mesh, triangles: &[[u32; 3]]) -> Packet {
        let mut packet = Packet::default();
        for lane in 0..LANES {
            let triangle = triangles.get(lane).copied().unwrap_or([triangles[0][0]; 3]);
            for (corner, vertex) in triangle.into_iter().enumerate() {
                let (position, normal) = (mesh.positions[vertex as usize], mesh.normals[vertex as usize]);
                for axis in 0..3 {
                    packet.positions[corner][axis].0[lane] = position[axis];
                    packet.normals[corner][axis].0[lane] = normal[axis];
                }
            }
        }
        packet
    }

    pub fn position(&self, corner: usize, lane: usize) -> Vec3 {
        let [x, y, z] = &self.positions[corner];
        Vec3::new(x.0[lane], y.0[lane], z.0[lane])
    }
}

impl Boxes {
    fn around(packets: &[Packet]) -> Boxes {
        let mut boxes = Boxes::default();
        for (lane, packet) in packets.iter().enumerate() {
            for axis in 0..3 {
                let corners = packet.positions.each_ref().map(|corner| &corner[axis].0);
                let low = extreme(corners, |a, b| if a < b { a } else { b });
                let high = extreme(corners, |a, b| if a > b { a } else { b });
                boxes.center[axis].0[lane] = low.midpoint(high);
                // The margin covers the rounding of the test that reads it.
                boxes.reach[axis].0[lane] = (high - low) / 2.0 + 1e-6 * low.abs().max(high.abs());
            }
        }
        boxes
    }
}

/// Picks among 48 values, as a tree that the compiler can turn into vector code.
fn extreme([a, b, c]: [&[f32; LANES]; 3], pick: impl Fn(f32, f32) -> f32) -> f32 {
    let each: [f32; LANES] = std::array::from_fn(|n| pick(pick(a[n], b[n]), c[n]));
    let four: [f32; 4] =
        std::array::from_fn(|n| pick(pick(each[n], each[n + 4]), pick(each[n + 8], each[n + 12])));
    pick(pick(four[0], four[1]), pick(four[2], four[3]))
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
