//! The records of what a mesh's vertices hold besides their normals.

use glam::{Mat3, Vec4};

use super::{COLORED, MAPPED, RecordStyle, Records, TEXTURED};
use crate::geometry::premultiplied;
use crate::render::lanes::*;
use crate::render::prepare::gather;
use crate::render::raster::{Setup, TileJob};

impl Records {
    pub(super) fn push_vertices<S: Simd>(
        &mut self,
        simd: S,
        setup: &Setup,
        packet: usize,
        job: &TileJob,
        style: &RecordStyle,
    ) {
        let (mesh, triangles) = (job.mesh, &job.packets.triangles(job.mesh)[packet * LANES..]);
        // All the poses of a skin have the same, and one copy stays in the cache.
        let rest = mesh.at_rest();
        if style.tag & COLORED == 0 {
            self.skip();
        } else {
            self.push_attributes(
                simd,
                setup,
                job,
                &at_vertices(triangles, |at| premultiplied(rest.colors[at])),
            );
        }
        if style.tag & (TEXTURED | MAPPED) != 0 {
            let (first, second) =
                (&rest.uvs[..], if rest.second_uvs.is_empty() { &rest.uvs } else { &rest.second_uvs[..] });
            self.push_attributes(
                simd,
                setup,
                job,
                &at_vertices(triangles, |at| (first[at], second[at]).into()),
            );
        }
        if style.has_tangents {
            let (tangents, [x, y, z]) = (&job.packets.tangents(mesh)[packet * LANES..], job.placement.rows);
            let per_focal = job.view.focal.recip() as f32;
            let to_eye = Mat3::from_cols(x * per_focal, y * per_focal, z).transpose();
            // From behind, a bump is a dent: the whole frame is turned inside out.
            let tangent = |lane: usize, corner: usize| {
                let (own, side) =
                    (tangents[lane][corner], if setup.backs >> lane & 1 == 0 { 1.0 } else { -1.0 });
                let sign = if job.placement.mirrored { -own.w } else { own.w };
                (to_eye * own.truncate()).normalize_or_zero().extend(sign) * side
            };
            self.push_attributes(simd, setup, job, &at_corners(triangles.len(), tangent));
        }
    }
}

/// The values at the corners of the first packet of some triangles: by component and then corner.
fn at_vertices(triangles: &[[u32; 3]], value: impl Fn(usize) -> Vec4) -> [[LaneRow; 3]; 4] {
    let mut rows = [[LaneRow::default(); 3]; 4];
    gather(triangles, value, |corner, part, quarter, values| {
        rows[part][corner].0.as_chunks_mut().0[quarter] = values
    });
    rows
}

/// The same by lane and corner, for at most `count` triangles.
fn at_corners(count: usize, value: impl Fn(usize, usize) -> Vec4) -> [[LaneRow; 3]; 4] {
    let mut rows = [[LaneRow::default(); 3]; 4];
    for lane in 0..count.min(LANES) {
        for corner in 0..3 {
            for (rows, part) in rows.iter_mut().zip(value(lane, corner).to_array()) {
                rows[corner].0[lane] = part;
            }
        }
    }
    rows
}
