//! Triangles laid out for the vector units: sixteen to a packet, with no indices to follow.

use std::sync::{Arc, OnceLock};

use glam::{Mat4, Vec3, Vec4};
use rayon::prelude::*;

use super::tangents;
use crate::geometry::Mesh;
use crate::geometry::coarse::Level;
use crate::render::lanes::{LANES, LaneRow};

/// Those of a whole mesh, or of one of its coarser levels.
pub(crate) struct Packets {
    /// Triangle `n` is lane `n % 16` of packet `n / 16`.
    pub corners: Vec<Corners>,
    /// One for each packet, unless they are only for shadows.
    pub looks: Vec<Looks>,
    /// The boxes around the packets, sixteen at a time.
    pub boxes: Vec<Boxes>,
    /// How many patches the mesh has, if they are numbered.
    pub patches: i32,
    coarse: Option<Arc<[[u32; 3]]>>,
    tangents: OnceLock<Vec<[Vec4; 3]>>,
}

/// A vector at each corner of a packet's triangles: by corner, then axis. Spare lanes hold a triangle of no area.
#[derive(Default)]
pub(crate) struct Corners(pub [[LaneRow; 3]; 3]);

pub(crate) struct Looks {
    pub normals: Corners,
    pub patches: LaneRow<i32>,
}

#[derive(Default)]
pub(crate) struct Boxes {
    pub center: [LaneRow; 3],
    /// From the centre to a corner.
    pub reach: [LaneRow; 3],
}

impl Packets {
    /// On all threads, if the work `is_shared`.
    pub fn whole(mesh: &Mesh, patches: &[u8], is_shared: bool) -> Packets {
        let pack = |run: &[[u32; 3]]| (Corners::of(run, &mesh.positions), Looks::of(run, mesh, patches));
        let (corners, looks) = match is_shared {
            true => mesh.triangles.par_chunks(LANES).with_min_len(256).map(pack).unzip(),
            false => mesh.triangles.chunks(LANES).map(pack).unzip(),
        };
        Packets::new(corners, looks, patches, None)
    }

    /// With no `patches`, they are only for shadows.
    pub fn coarse(mesh: &Mesh, level: &Level, patches: Option<&[u8]>) -> Packets {
        let points: Vec<Vec4> = level.points(mesh).map(|point| Vec4::from((point, 0.0))).collect();
        let corners = level.lifted.chunks(LANES).map(|run| Corners::from_fn(run, |at| points[at])).collect();
        let runs = level.triangles.chunks(LANES);
        let looks = patches.map(|patches| runs.map(|run| Looks::of(run, mesh, patches)).collect());
        let (looks, patches) = (looks.unwrap_or_default(), patches.unwrap_or_default());
        Packets::new(corners, looks, patches, Some(level.triangles.clone()))
    }

    fn new(
        corners: Vec<Corners>,
        looks: Vec<Looks>,
        patches: &[u8],
        coarse: Option<Arc<[[u32; 3]]>>,
    ) -> Packets {
        let boxes = corners.chunks(LANES).map(Boxes::around).collect();
        let patches = patches.iter().copied().max().map_or(0, |last| i32::from(last) + 1);
        Packets { corners, looks, boxes, patches, coarse, tangents: OnceLock::new() }
    }

    /// Their vertices in `mesh`, from which they were made.
    pub fn triangles<'a>(&'a self, mesh: &'a Mesh) -> &'a [[u32; 3]] {
        self.coarse.as_deref().unwrap_or(&mesh.triangles)
    }

    /// Those at the corners of each triangle.
    pub fn tangents(&self, mesh: &Mesh) -> &[[Vec4; 3]] {
        self.tangents.get_or_init(|| tangents::at_corners(mesh, self.triangles(mesh)))
    }
}

impl Corners {
    fn of(triangles: &[[u32; 3]], vectors: &[Vec3]) -> Corners {
        Corners::from_fn(triangles, |vertex| vectors[vertex].extend(0.0))
    }

    #[inline(always)]
    fn from_fn(triangles: &[[u32; 3]], vector: impl Fn(usize) -> Vec4) -> Corners {
        let mut corners = Corners::default();
        gather(triangles, vector, |corner, axis, quarter, values| {
            if let Some(row) = corners.0[corner].get_mut(axis) {
                row.0.as_chunks_mut().0[quarter] = values;
            }
        });
        corners
    }

    pub fn at(&self, corner: usize, lane: usize) -> Vec3 {
        let [x, y, z] = &self.0[corner];
        Vec3::new(x.0[lane], y.0[lane], z.0[lane])
    }
}

/// Turns the `vector`s of a packet's vertices into lanes. `put` is given a corner, a part, a quarter of the lanes, and
/// their values.
#[inline(always)]
pub(crate) fn gather(
    triangles: &[[u32; 3]],
    vector: impl Fn(usize) -> Vec4,
    mut put: impl FnMut(usize, usize, usize, [f32; 4]),
) {
    let mut padded;
    let triangles: &[[u32; 3]; LANES] = match triangles.first_chunk() {
        Some(triangles) => triangles,
        None => {
            padded = [[triangles[0][0]; 3]; LANES];
            padded[..triangles.len()].copy_from_slice(triangles);
            &padded
        }
    };
    for (quarter, [a, b, c, d]) in triangles.as_chunks().0.iter().enumerate() {
        for corner in 0..3 {
            let at = |triangle: &[u32; 3]| vector(triangle[corner] as usize);
            let parts = Mat4::from_cols(at(a), at(b), at(c), at(d)).transpose().to_cols_array_2d();
            for (part, values) in parts.into_iter().enumerate() {
                put(corner, part, quarter, values);
            }
        }
    }
}

impl Looks {
    fn of(triangles: &[[u32; 3]], mesh: &Mesh, patches: &[u8]) -> Looks {
        let mut own = LaneRow::default();
        for (own, triangle) in own.0.iter_mut().zip(triangles) {
            *own = patches.get(triangle[0] as usize).map_or(0, |&patch| patch.into());
        }
        Looks { normals: Corners::of(triangles, &mesh.normals), patches: own }
    }
}

impl Boxes {
    fn around(packets: &[Corners]) -> Boxes {
        let mut boxes = Boxes::default();
        for (lane, packet) in packets.iter().enumerate() {
            for axis in 0..3 {
                let corners = packet.0.each_ref().map(|corner| &corner[axis].0);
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
