//! The third stage: which triangle each sample of a tile sees.
//!
//! A tile transforms the packets that reach it by itself, so no triangle is stored for longer than the
//! tile takes, and instances and packets behind what it has drawn so far cost almost nothing.

mod clip;
mod ids;
mod setup;
mod triangles;
mod visibility;

use glam::{Vec3, Vec4};
pub(super) use ids::Ids;
pub(super) use setup::Setup;
pub(super) use visibility::{Depths, NOTHING, Probe, SavedSamples, Visibility, raise, rank};

use super::camera::View;
use super::grid::Window;
use super::lanes::*;
use super::prepare::{PackedShape, Packets, Placement};
use crate::geometry::Mesh;
use crate::scene::Instance;

/// One instance in one tile.
pub(super) struct TileJob<'a> {
    pub instance: &'a Instance,
    pub mesh: &'a Mesh,
    pub shape: &'a PackedShape,
    pub packets: &'a Packets,
    pub placement: &'a Placement,
    pub view: &'a View,
    pub window: &'a Window,
}

impl TileJob<'_> {
    /// Lists the packets whose boxes reach into the tile.
    #[inline(always)]
    pub fn list_packets<S: Simd>(&self, simd: S, found: &mut Vec<usize>) {
        found.clear();
        let count = self.packets.corners.len();
        if count <= 2 {
            return found.extend(0..count);
        }
        let sides = self.sides();
        for (group, boxes) in self.packets.boxes.iter().enumerate() {
            let (center, reach) = (Vectors::load(simd, &boxes.center), Vectors::load(simd, &boxes.reach));
            let mut inside = LANE.load(simd).simd_lt((count - group * LANES) as i32);
            for side in &sides {
                let normal = side.truncate();
                inside &= (center.along(normal) + reach.along(normal.abs())).simd_ge(-side.w);
            }
            for lane in Ones(bits(inside)) {
                found.push(group * LANES + lane);
            }
        }
    }

    /// The planes through the tile's sides in the mesh's own space, positive inside.
    #[inline(always)]
    fn sides(&self) -> [Vec4; 4] {
        let Placement { rows, offset, .. } = self.placement;
        let (x, y) = (rows[0].extend(offset.x), rows[1].extend(offset.y));
        let divisor = if self.view.perspective { rows[2].extend(offset.z) } else { Vec3::ZERO.extend(1.0) };
        let (min, max) = (self.window.corner - 0.25, self.window.corner + self.window.size.as_vec2() + 0.25);
        [x - divisor * min.x, divisor * max.x - x, y - divisor * min.y, divisor * max.y - y]
    }
}
