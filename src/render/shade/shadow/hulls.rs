//! Draws a small convex caster on a sun's page straight from the planes of its faces, with no triangles to set up.
//!
//! A ray is inside from the last face that it enters to the first that it leaves, if that comes later.

use glam::{IVec2, Vec2, Vec3};

use super::casters::Caster;
use crate::render::grid::{BLOCK, BLOCKS, GridRect, TILE, centers};
use crate::render::lanes::*;
use crate::render::prepare::Hull;
use crate::render::raster::raise;

/// In texels from its centre. Triangles are quicker for a larger one, as they skip blocks.
const LARGEST: f32 = 20.0;
/// Each face is moved out by this many texels, so that rounding lets no light between solids that touch.
const GROWTH: f32 = 1.0 / 256.0;
/// A face that is edge-on is given this slope.
const STEEPEST: f32 = 1e5;

/// Takes sun space to a page's texels.
#[derive(Clone, Copy)]
pub(super) struct PageFrame {
    pub center: Vec2,
    pub scale: f32,
}

impl PageFrame {
    #[inline(always)]
    pub fn suits(self, caster: &Caster) -> bool {
        caster.reach.x.max(caster.reach.y) * self.scale < LARGEST
    }
}

/// The blocks of this many hulls are listed together and drawn in one loop, as those of triangles are.
const GROUP: usize = 16;

/// Hulls that wait to be drawn.
#[derive(Default)]
pub(super) struct Hulls {
    placed: [PlacedHull; GROUP],
    count: usize,
    /// Each is a hull's place times [`BLOCKS`], plus a block.
    visits: Vec<i32>,
    visit_count: usize,
}

#[derive(Default)]
struct PlacedHull {
    /// For each face: its slopes, and its depth over the centre. That is given twice, for the faces that light enters
    /// and for those that it leaves, and is out of the way in the other.
    planes: [LaneRow; 4],
    faces: usize,
    /// In texels from the page's corner, and its depth.
    center: Vec3,
}

impl Hulls {
    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.count == GROUP
    }

    /// `normal_rows` turn the hull's normals into sun space.
    #[inline(always)]
    pub fn push<S: Simd>(
        &mut self,
        simd: S,
        frame: PageFrame,
        caster: &Caster,
        (hull, normal_rows): (&Hull, &[Vec3; 3]),
    ) {
        let center = (caster.center.truncate() - frame.center) * frame.scale + (TILE / 2) as f32;
        // Only the texels' centres count.
        let reach = (caster.reach.truncate() * frame.scale - 0.49).max(Vec2::ZERO);
        let Some(texels) = GridRect::touching(center - reach, center + reach, IVec2::splat(TILE as i32))
        else {
            return;
        };
        self.visits.resize(GROUP * BLOCKS + LANES, 0);
        self.visit_count +=
            texels.cells(BLOCK).list(simd, self.count * BLOCKS, &mut self.visits[self.visit_count..]);

        let normal = Vectors::load(simd, &hull.normals).transformed(normal_rows);
        let length = normal.x.abs() + normal.y.abs() + normal.z.abs();
        let per_z = normal.z.abs().at_least(length * STEEPEST.recip()).copysign(normal.z).recip();
        let start = -(hull.distances.load(simd) * frame.scale + length * GROWTH) * per_z;
        let (is_lit, far) = (per_z.simd_lt(0.0), floats(simd, f32::INFINITY));
        let placed = &mut self.placed[self.count % GROUP];
        store(
            &mut placed.planes,
            [normal.x * per_z, normal.y * per_z, is_lit.select(start, far), is_lit.select(-far, start)],
        );
        (placed.faces, placed.center) = (hull.count, center.extend(-caster.center.z * frame.scale));
        self.count += 1;
    }

    #[inline(always)]
    pub fn draw<S: Simd>(&mut self, simd: S, depths: &mut [LaneRow]) {
        let (depths, far) = (&mut depths[..BLOCKS], floats(simd, f32::INFINITY));
        for &visit in &self.visits[..self.visit_count] {
            let (PlacedHull { planes, faces, center }, block) =
                (&self.placed[visit as usize / BLOCKS % GROUP], visit as usize % BLOCKS);
            let ((x, y), mut enters, mut leaves) = (centers(simd, block), far, -far);
            let (x, y) = (x - center.x, y - center.y);
            // A spare lane repeats a face.
            for pair in 0..faces.div_ceil(2).min(LANES / 2) {
                for face in [2 * pair, 2 * pair + 1] {
                    let slope = x * planes[0].0[face] + y * planes[1].0[face];
                    enters = (slope + planes[2].0[face]).at_most(enters);
                    leaves = (slope + planes[3].0[face]).at_least(leaves);
                }
            }
            let old = depths[block].load(simd);
            depths[block].store(raise(old, enters + center.z, enters.simd_ge(leaves)));
        }
        (self.count, self.visit_count) = (0, 0);
    }
}
