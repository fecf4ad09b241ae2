//! Shades the sharp edges of a plain solid as a little rounded, by bending the normals near them.

use glam::{DVec3, Vec3};

use super::{BEYOND_EDGES, DEEP, EASED, EDGES, RecordStyle, Records, UNLIT};
use crate::render::camera::View;
use crate::render::lanes::*;
use crate::render::prepare::{Assets, Placement};
use crate::render::raster::{Setup, TileJob};
use crate::render::shade::surface::Surface;
use crate::scene::Instance;

/// How far from a sharp edge the normals bend, as a share of a solid's least size.
const EASING: f64 = 0.022;
/// It begins to show at the first of these widths in pixels, and is whole at the second.
const EASING_PIXELS: (f32, f32) = (1.0, 2.5);

impl RecordStyle {
    /// With its sharp edges eased, if the light calls for that and it is large enough to show it.
    pub fn eased(
        mut self,
        assets: &Assets,
        instance: &Instance,
        view: &View,
        placement: &Placement,
    ) -> RecordStyle {
        if !assets.eases_edges
            || self.tag & (UNLIT | DEEP) != 0
            || (placement.pixels.max - placement.pixels.min).max_element() < 8
        {
            return self;
        }
        let (mesh, axes) = (assets.scene.mesh(instance), instance.transform.matrix3);
        let sizes =
            mesh.bounds.size() * DVec3::new(axes.x_axis.length(), axes.y_axis.length(), axes.z_axis.length());
        let width = sizes.min_element() * EASING;
        let pixels =
            (width * view.focal / view.unit) as f32 * if view.perspective { placement.nearest } else { 1.0 };
        if pixels > EASING_PIXELS.0 && !assets.shape(instance).creases(mesh).is_empty() {
            self.easing =
                (width as f32, ((pixels - EASING_PIXELS.0) / (EASING_PIXELS.1 - EASING_PIXELS.0)).min(1.0));
            self.tag |= EASED;
        }
        self
    }
}

impl Records {
    pub(super) fn push_edges<S: Simd>(
        &mut self,
        simd: S,
        setup: &Setup,
        packet: usize,
        job: &TileJob,
        style: &RecordStyle,
    ) {
        let (creases, corners) =
            (&job.shape.creases(job.mesh)[packet * LANES..], &job.packets.corners[packet]);
        let (width, strength) = style.easing;
        let to_widths = (job.instance.transform.matrix3 * f64::from(width).recip()).as_mat3();
        let mut distances = [[LaneRow([1.0; LANES]); 3]; 3];
        let mut beyond = [LaneRow::default(); LANES];
        for (lane, normals) in
            creases.iter().take(LANES).enumerate().filter(|(lane, _)| setup.backs >> lane & 1 == 0)
        {
            let points = [0, 1, 2].map(|corner| to_widths * corners.at(corner, lane));
            for (edge, normal) in normals.iter().enumerate().filter(|(_, normal)| **normal != Vec3::ZERO) {
                let [apex, from, to] = [0, 1, 2].map(|step| (edge + step) % 3);
                let height = (points[apex] - points[from]).reject_from(points[to] - points[from]).length();
                [distances[edge][apex].0[lane], distances[edge][from].0[lane], distances[edge][to].0[lane]] =
                    [height, 0.0, 0.0];
                let turned =
                    Vec3::from(style.normal_rows.map(|row| row.dot(*normal))).normalize_or_zero() * strength;
                turned.write_to_slice(&mut beyond[lane].0[3 * edge..]);
            }
        }
        self.push_attributes(simd, setup, job, &distances);
        self.skip();
        self.rows[self.count - 1] = beyond;
    }

    /// Bends the unit normals of fragments near sharp edges. `scale` undoes perspective.
    #[inline(never)]
    pub(in crate::render::shade) fn ease<S: Simd>(
        &self,
        simd: S,
        ids: &[i32; LANES],
        [x, y]: [Floats<S>; 2],
        scale: Floats<S>,
        surface: &mut Surface,
    ) {
        kernel!(simd, {
            let (ids, lanes) = (Ints::load_array_ref(simd, ids), surface.has(simd, EASED));
            let (edges, mut bends) =
                (self.fetch(simd, lanes.select(ids + EDGES, ids).as_array(), x, y), [x; 3]);
            for (edge, bend) in bends.iter_mut().enumerate() {
                *bend = lanes
                    .select((floats(simd, 1.0) - edges.value(edge) * scale).saturate(), floats(simd, 0.0));
            }
            let near = (bends[0] + bends[1] + bends[2]).simd_gt(0.0);
            if near.any_true() {
                let beyond = self.fetch(simd, near.select(ids + BEYOND_EDGES, ids).as_array(), x, y).fields;
                let mut normal = Vectors::load(simd, &surface.normal);
                for (edge, bend) in bends.into_iter().enumerate() {
                    let other =
                        Vectors { x: beyond[3 * edge], y: beyond[3 * edge + 1], z: beyond[3 * edge + 2] };
                    normal = normal.plus(other.scaled(bend * (bend + 1.0) * 0.5));
                }
                normal.normalized().or(near, Vectors::load(simd, &surface.normal)).store(&mut surface.normal);
            }
        });
    }
}
