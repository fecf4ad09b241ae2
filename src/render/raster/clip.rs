//! Sets up, one at a time and in 64 bits, the triangles that cross the near plane or reach far from the tile.

use glam::{DVec2, DVec3, I64Vec2, Vec2, Vec3};

use super::{Setup, TileJob};
use crate::render::grid::{BLOCK, GridRect, SUBPIXELS};
use crate::render::lanes::LaneRow;
use crate::render::prepare::{Corners, Sides};

/// Triangles are cut this many pixels from the picture's centre. An edge's value then changes by less than
/// 2^30 across a tile.
const GUARD: f64 = 15_000.0;

/// `clip` holds the corners as the lanes computed them, which keeps the edges shared with those watertight.
pub(super) fn load(setup: &mut Setup, packet: &Corners, lane: usize, clip: [Vec3; 3], job: &TileJob) {
    let (view, window) = (job.view, job.window);
    let (min, max) = (window.corner - 0.25, window.corner + window.size.as_vec2() + 0.25);
    let beyond = |side: &dyn Fn(Vec3, f32) -> bool| {
        clip.iter().all(|&corner| side(corner, if view.perspective { corner.z } else { 1.0 }))
    };
    if beyond(&|corner, w| corner.x < min.x * w)
        || beyond(&|corner, w| corner.x > max.x * w)
        || beyond(&|corner, w| corner.y < min.y * w)
        || beyond(&|corner, w| corner.y > max.y * w)
    {
        return;
    }

    // The planes come from the uncut triangle, as the inverse of the matrix of its homogeneous corners.
    let transform = view.clip_transform(&job.instance.transform);
    let exact = [0, 1, 2].map(|corner| transform.transform_point3(packet.at(corner, lane).as_dvec3()));
    let [a, b, c] = exact.map(|corner| {
        let divisor = view.divisor(corner);
        (corner.truncate() - window.corner.as_dvec2() * divisor).extend(divisor)
    });
    let determinant = a.dot(b.cross(c));
    let back = (determinant > 0.0) != job.placement.mirrored;
    if !determinant.is_normal() || job.placement.sides == if back { Sides::Fronts } else { Sides::Backs } {
        return;
    }
    let weights = [b.cross(c), c.cross(a), a.cross(b)].map(|weight| weight / determinant);
    let depths = exact.map(|corner| if view.perspective { 1.0 } else { -corner.z });
    let depth = (weights[0] * depths[0] + weights[1] * depths[1] + weights[2] * depths[2]).as_vec3();
    fill(&mut setup.depth, lane, &depth.to_array());
    fill(&mut setup.weights[0], lane, &weights[1].as_vec3().to_array());
    fill(&mut setup.weights[1], lane, &weights[2].as_vec3().to_array());
    setup.backs = setup.backs & !(1 << lane) | u32::from(back) << lane;

    let mut polygon = std::mem::take(&mut setup.polygon);
    polygon.clear();
    polygon.extend(clip.map(Vec3::as_dvec3));
    view.clipper(DVec2::splat(GUARD)).cut(&mut polygon);
    let range = polygon.iter().fold([f32::MAX, f32::MIN], |[low, high], &corner| {
        let depth = view.screen(corner).z as f32;
        [low.min(depth), high.max(depth)]
    });
    let snap = |corner: DVec3| {
        let pixel = corner.truncate().as_vec2() * (1.0 / view.divisor(corner) as f32);
        let steps = |pixel: Vec2| (pixel * SUBPIXELS as f32).map(f32::round_ties_even).as_i64vec2();
        steps(pixel.clamp(Vec2::splat(-GUARD as f32), Vec2::splat(GUARD as f32))) - steps(window.corner)
    };
    for last in 2..polygon.len() {
        let corners = [0, last - 1, last].map(|index| snap(polygon[index]));
        if let Some((edges, blocks)) = edges(corners, job) {
            let (batch, slot) = setup.slot();
            batch.lanes.0[slot] = lane as i32;
            fill(batch.edges.as_flattened_mut(), slot, edges.as_flattened());
            fill(&mut batch.blocks, slot, &[blocks.min.x, blocks.min.y, blocks.max.x, blocks.max.y]);
            fill(&mut batch.depth, slot, &depth.to_array());
            fill(&mut batch.range, slot, &range);
        }
    }
    setup.polygon = polygon;
}

fn fill<T: Copy>(rows: &mut [LaneRow<T>], lane: usize, values: &[T]) {
    rows.iter_mut().zip(values).for_each(|(row, value)| row.0[lane] = *value);
}

fn edges([a, b, c]: [I64Vec2; 3], job: &TileJob) -> Option<([[i32; 3]; 3], GridRect)> {
    let sign = (b - a).perp_dot(c - a).signum();
    let pixel = |corner: I64Vec2| corner.as_vec2() / SUBPIXELS as f32;
    let pixels = GridRect::touching(pixel(a.min(b).min(c)), pixel(a.max(b).max(c)), job.window.size)?;
    let edges = [(a, b), (b, c), (c, a)].map(|(from, to)| {
        let slope = (to - from).perp() * sign;
        let owns = slope.x > 0 || slope.x == 0 && slope.y > 0;
        // So far from the edge, its sign is the same all over the tile.
        let start = (-slope.dot(from) - i64::from(!owns)).clamp(-(1 << 30), 1 << 30);
        [slope.x as i32, slope.y as i32, start as i32]
    });
    (sign != 0).then_some((edges, pixels.cells(BLOCK)))
}
