//! Draws the instances that reach one page of the shadow map.

use glam::IVec2;

use super::casters::{Caster, stops_light};
use super::hulls::{Hulls, PageFrame};
use super::page::{Page, Veil};
use crate::geometry::coarse::Keeps;
use crate::render::camera::View;
use crate::render::grid::{BLOCKS, CENTER, Window, centers};
use crate::render::lanes::*;
use crate::render::prepare::{Assets, Placement, Sides};
use crate::render::raster::{Depths, Setup, TileJob, raise};
use crate::render::shade::{RecordStyle, Records};
use crate::scene::{Instance, Paint};

/// From this alpha on, a texel of something transparent counts as opaque.
const SOLID: f32 = 0.98;
/// The share of the light that clear glass lets on its way. A solid also scatters some.
const PASSES_SHEET: f32 = 0.92;
const PASSES_SOLID: f32 = 0.65;

/// What one thread needs to draw pages.
#[derive(Default)]
pub(super) struct PageDrawing {
    depths: Depths,
    hulls: Hulls,
    veil: Veil,
    veiled: bool,
    /// The group whose members are being drawn, and how much of the light they would stop were it opaque.
    group: Option<usize>,
    stopped_by_group: Vec<LaneRow>,
    setup: Setup,
    records: Records,
    packets: Vec<usize>,
}

impl PageDrawing {
    #[inline(always)]
    pub fn clear<S: Simd>(&mut self, simd: S, view: &View) {
        self.depths.clear(simd, CENTER, view.tolerance());
        (self.veiled, self.group) = (false, None);
    }

    /// Draws those of the casters `found` that are small hulls, and takes them off that list. Returns whether any is.
    #[inline(never)]
    pub fn take_hulls<S: Simd>(
        &mut self,
        simd: S,
        assets: &Assets,
        (casters, found): (&[Caster], &mut Vec<u32>),
        frame: PageFrame,
    ) -> bool {
        kernel!(simd, {
            let (count, mut left) = (found.len(), 0);
            for at in 0..count {
                let caster = &casters[found[at] as usize];
                if let Some(rows) = caster.normal_rows.as_ref().filter(|_| frame.suits(caster))
                    && let Some(hull) =
                        assets.shapes[caster.mesh as usize].hull(&assets.scene.meshes[caster.mesh as usize])
                {
                    self.hulls.push(simd, frame, caster, (hull, rows));
                    if self.hulls.is_full() {
                        self.hulls.draw(simd, &mut self.depths.rows);
                    }
                } else {
                    (found[left], left) = (found[at], left + 1);
                }
            }
            self.hulls.draw(simd, &mut self.depths.rows);
            found.truncate(left);
            left < count
        })
    }

    /// Returns whether any triangle of these `instances` of the world is in `view`.
    #[inline(always)]
    pub fn draw<S: Simd>(
        &mut self,
        simd: S,
        assets: &Assets,
        instances: impl Iterator<Item = u32>,
        view: &View,
    ) -> bool {
        let place = |index: u32| {
            let instance = &assets.scene.world.instances[index as usize];
            let (mesh, opaque) = (assets.scene.mesh(instance), stops_light(assets, instance));
            let mut placement = Placement::new(&mesh.bounds, &instance.transform, view)?;
            // A closed thing also shuts in a lamp that is inside it.
            let is_outside = !view.perspective || f64::from(placement.nearest) * view.near < 0.99;
            placement.sides = if mesh.closed && is_outside { Sides::Fronts } else { Sides::Both };
            Some((opaque, instance, placement))
        };
        let mut placed: Vec<_> = instances.filter_map(place).collect();
        // The members of a group go together.
        let group = |instance: &Instance| assets.nesting.group_of(instance.paint).map(|it| it.outermost);
        placed.sort_by(|a, b| {
            (b.0, group(a.1)).cmp(&(a.0, group(b.1))).then(b.2.nearest.total_cmp(&a.2.nearest))
        });

        let (window, mut drawn) = (&Window::new(IVec2::ZERO, view.size, CENTER), false);
        for (opaque, instance, placement) in &placed {
            if self.depths.hide(simd, window.blocks(placement.pixels), placement.nearest) {
                continue;
            }
            let (mesh, shape) = (assets.scene.mesh(instance), assets.shape(instance));
            let detail = if *opaque { assets.detail(instance, view, placement, Keeps::Form) } else { None };
            let packets = assets.packets(instance.mesh, detail);
            let job = TileJob { instance, mesh, shape, packets, placement, view, window };
            job.list_packets(simd, &mut self.packets);
            for index in 0..self.packets.len() {
                let packet = self.packets[index];
                if self.setup.load(simd, &packets.corners[packet], &job, &self.depths) {
                    if *opaque {
                        self.draw_opaque(simd)
                    } else {
                        self.draw_veil(simd, assets, &job, packet)
                    }
                    drawn = true;
                }
            }
        }
        drawn
    }

    #[inline(always)]
    fn draw_opaque<S: Simd>(&mut self, simd: S) {
        let rows = &mut self.depths.rows[..BLOCKS];
        for triangles in self.setup.batches() {
            for &visit in triangles.visits() {
                let block = triangles.block(simd, visit);
                let old = rows[block.index].load(simd);
                rows[block.index].store(raise(old, block.depth(0), block.covers(0)));
            }
        }
    }

    #[inline(always)]
    fn draw_veil<S: Simd>(&mut self, simd: S, assets: &Assets, job: &TileJob, packet: usize) {
        let PageDrawing { depths, veil, veiled, setup, records, stopped_by_group, .. } = self;
        // A group's shadow fades as one, as the group does. Those within it only thin their members.
        let group = assets.nesting.group_of(job.instance.paint);
        let (fade, thinning) = group.map_or((1.0, 1.0), |it| {
            let outermost = assets.nesting.groups[it.outermost].opacity;
            (outermost, it.net_opacity / outermost)
        });
        if let Some(group) = group.filter(|group| self.group != Some(group.outermost)) {
            self.group = Some(group.outermost);
            stopped_by_group.clear();
            stopped_by_group.resize(BLOCKS, LaneRow::default());
        }
        if !std::mem::replace(veiled, true) {
            veil.depths.clone_from(&depths.rows);
            veil.alphas.clear();
            veil.alphas.resize(BLOCKS, LaneRow::default());
        }
        let has_holes = assets.has_holes(job.instance);
        if has_holes {
            records.truncate(0);
            records.push(simd, setup, packet, job, &RecordStyle::new(assets, job.instance, job.view, false));
        }
        let (Paint { color: [red, green, blue, own], .. }, finish) =
            (job.instance.paint, assets.materials.get(job.instance.paint.material).finish);
        let passes = if finish.is_solid { PASSES_SOLID } else { PASSES_SHEET };
        let stops = own * (1.0 - finish.glass * (1.0 - finish.metal) * passes * (red + green + blue) / 3.0);
        for triangles in setup.batches() {
            for &visit in triangles.visits() {
                let block = triangles.block(simd, visit);
                let mut alpha = floats(simd, stops * thinning);
                if has_holes {
                    let (x, y) = centers(simd, block.index);
                    alpha *=
                        assets.materials.albedo(simd, records, &[block.lane(); LANES], [x, y], job.view)[3];
                }
                let (index, depth) = (block.index, block.depth(0));
                let (opaque, top, stopped) = (
                    depths.rows[index].load(simd),
                    veil.depths[index].load(simd),
                    veil.alphas[index].load(simd),
                );
                let seen = block.covers(0) & depth.simd_gt(opaque) & alpha.simd_gt(0.0);
                if fade < 1.0 {
                    let before = stopped_by_group[index].load(simd);
                    let more = seen.select(alpha.saturate() * (-before + 1.0), floats(simd, 0.0));
                    stopped_by_group[index].store(before + more);
                    alpha = more * fade / (-before * fade + 1.0);
                }
                let solid = alpha.simd_ge(SOLID);
                depths.rows[index].store(raise(opaque, depth, seen & solid));
                veil.depths[index].store(raise(top, depth, seen));
                veil.alphas[index]
                    .store(stopped + (seen & !solid).select(alpha - alpha * stopped, floats(simd, 0.0)));
            }
        }
    }

    /// Puts what was drawn on a page.
    #[inline(always)]
    pub fn finish<S: Simd>(&self, simd: S, page: &mut Page, view: &View) {
        page.fill(
            simd,
            &self.depths.rows,
            self.veiled.then_some(&self.veil),
            view.perspective.then_some(view.focal as f32),
        );
    }
}
