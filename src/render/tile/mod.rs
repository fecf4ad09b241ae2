//! Takes one tile through the stages, from its lists to its pixels.

mod groups;

use self::groups::Outside;
use super::blend::{
    Backdrop, Background, Figures, Ink, Layers, SpriteJob, Sprites, TileColors, Translucent, Volumes,
};
use super::effects::{Developed, EffectScratch};
use super::float_frame::FrameTile;
use super::grid::{TILE, Window};
use super::lanes::*;
use super::prepare::{Assets, Binned, BinnedSolid, Members, ScreenFigure, Segment};
use super::raster::{Setup, TileJob, Visibility, rank};
use super::shade::{Records, ShadeScratch, Shader, Shading};
use crate::base::prefetch;
use crate::scene::DrawList;

/// The world or the overlay. Each has its own depths.
#[derive(Clone, Copy)]
pub(super) struct TileLayer<'a> {
    pub assets: &'a Assets<'a>,
    /// What is in no group.
    pub list: &'a DrawList,
    pub members: Option<&'a Members<'a>>,
    pub binned: &'a Binned,
    pub shader: Shader<'a>,
    pub backdrop: Option<&'a Backdrop>,
}

impl TileLayer<'_> {
    /// Where there is no glass, the picture of what is behind glass is the whole picture.
    fn drawn_already(&self, tile: usize) -> Option<&FrameTile> {
        let (frame, _) = self.shader.beyond.refraction?.behind?;
        (!self.binned.has_deep_glass(tile)).then(|| &frame.tiles[tile])
    }

    /// The least and the greatest depth of the volumes in a tile.
    fn volume_depths(&self, window: &Window) -> Option<(f32, f32)> {
        let each = self.shader.volumes.iter().filter(|volume| volume.touches(window));
        each.map(|volume| volume.depths).reduce(|all, own| (all.0.min(own.0), all.1.max(own.1)))
    }

    /// Whether something that is not opaque all over may be so in places.
    fn is_cut_out(&self, solid: &BinnedSolid) -> bool {
        let instance = &self.list.instances[solid.instance as usize];
        instance.paint.color[3] >= 1.0
            && !self.assets.materials.get(instance.paint.material).additive
            && self.assets.has_holes(instance)
    }
}

/// The buffers that a thread reuses from tile to tile.
#[derive(Default)]
pub(super) struct TileBuffers {
    packets: Vec<usize>,
    setup: Setup,
    visibility: Visibility,
    records: Records,
    scratch: ShadeScratch,
    translucent: Translucent,
    ink: Ink,
    figures: Figures,
    sprites: Sprites,
    volumes: Volumes,
    layers: Layers,
    outsides: Vec<Outside>,
    colors: TileColors,
    effects: EffectScratch,
}

pub(super) struct Tile<'a> {
    pub number: usize,
    pub window: Window,
    pub background: Background,
    pub output: Output<'a>,
}

pub(super) enum Output<'a> {
    /// Its part of each row of a picture. It starts from the frame `under` it, if any, in place of the background.
    Bytes {
        rows: Vec<&'a mut [[u8; 4]]>,
        under: Option<&'a Developed<'a>>,
    },
    Floats {
        tile: &'a mut FrameTile,
        keeps_veil: bool,
    },
    Depths(&'a mut FrameTile),
}

/// Deals rows of `width` pixels out to the tiles, in the order of their numbers.
pub(super) fn split<P>(pixels: &mut [P], width: usize) -> impl Iterator<Item = Vec<&mut [P]>> {
    let (columns, mut tiles) = (width.div_ceil(TILE), Vec::new());
    tiles.resize_with(columns * pixels.len().div_ceil(width * TILE), || Vec::with_capacity(TILE));
    for (y, row) in pixels.chunks_mut(width).enumerate() {
        for (tile, part) in tiles[y / TILE * columns..].iter_mut().zip(row.chunks_mut(TILE)) {
            tile.push(part);
        }
    }
    tiles.into_iter()
}

impl TileBuffers {
    pub fn render<S: Simd>(&mut self, simd: S, layers: &[TileLayer], tile: Tile) {
        let Tile { number, window, background, mut output } = tile;
        if let (Output::Floats { tile, keeps_veil: false }, Some(drawn)) =
            (&mut output, layers[0].drawn_already(number))
        {
            return tile.copy_from(drawn);
        }
        self.colors.clear(background);
        match output {
            Output::Bytes { under, .. } => {
                self.colors.extras.clear(false, false);
                if let Some(frame) = under {
                    self.colors.read_floats(simd, frame.tile(simd, number, &window, &mut self.effects));
                }
            }
            Output::Floats { keeps_veil, .. } => self.colors.extras.clear(true, keeps_veil),
            Output::Depths(_) => self.colors.extras.clear(true, false),
        }
        let mut drawn = false;
        let shows = |layer: &&TileLayer| {
            layer.binned.any(number) || layer.backdrop.is_some() || layer.volume_depths(&window).is_some()
        };
        for layer in layers.iter().filter(shows) {
            match (layer.drawn_already(number), &output) {
                (Some(tile), Output::Bytes { .. }) => self.colors.read_floats(simd, &tile.color),
                _ => self.draw(simd, layer, number, &window, matches!(output, Output::Depths(_))),
            }
            drawn = true;
        }
        self.scratch.end_tile();
        match output {
            Output::Bytes { mut rows, under } if drawn || under.is_some() => {
                self.colors.write(simd, &mut rows)
            }
            Output::Bytes { rows, .. } => rows.into_iter().for_each(|row| row.fill(background.pixel)),
            Output::Floats { tile, .. } => self.colors.write_floats(simd, true, tile),
            Output::Depths(tile) => self.colors.write_floats(simd, false, tile),
        }
    }

    fn draw<S: Simd>(&mut self, simd: S, layer: &TileLayer, tile: usize, window: &Window, only_depth: bool) {
        let (binned, view) = (layer.binned, layer.shader.view);
        kernel!(simd, { self.visibility.clear(simd, window.pattern, view.tolerance()) });
        self.layers.clear(window.all_samples(), view.tolerance());
        self.layers.haze =
            layer.shader.lights.and_then(|lights| lights.haze).map(|haze| (haze, window.corner));
        self.layers.awaited = layer.volume_depths(window);
        self.records.truncate(0);

        let solids: Vec<&BinnedSolid> = binned.solids.of(tile).collect();
        self.draw_solids(simd, layer, &solids, window, only_depth);
        self.colors.extras.take_depths(simd, &self.visibility.depths);
        if only_depth {
            return self.layers.raise_depths(simd, &mut self.colors.extras);
        }

        if let Some(backdrop) = layer.backdrop {
            backdrop.paint(simd, window, &self.visibility, layer.shader.spills, &mut self.colors);
        }
        let segments: Vec<&Segment> = binned.segments.of(tile).collect();
        let figures: Vec<&ScreenFigure> = binned.figures.of(tile).map(|figure| &**figure).collect();
        self.draw_marks(simd, layer, &segments, &figures, window);
        self.draw_groups(simd, layer, tile, window);
        let TileBuffers { visibility, records, layers, .. } = self;
        let discs = &binned.discs;
        let (assets, keeps_veil) = (layer.assets, self.colors.keeps_veil());
        let sprites = discs.any(tile).then_some(SpriteJob { discs, tile, window, view, assets, visibility });
        if let Some(job) = sprites {
            self.sprites.begin(simd, job, keeps_veil, layers);
        }
        if layers.awaited.is_some() {
            self.volumes.draw(simd, &layer.shader, window, visibility, layers);
        }
        let mut shading = Shading { shader: &layer.shader, window, records, scratch: &mut self.scratch };
        self.colors.paint(simd, visibility, &mut shading, layers);
        if let Some(job) = sprites {
            self.sprites.finish(simd, job, &mut self.colors);
        }
    }

    fn draw_solids<S: Simd>(
        &mut self,
        simd: S,
        layer: &TileLayer,
        solids: &[&BinnedSolid],
        window: &Window,
        only_depth: bool,
    ) {
        // Opaque things go first and from the front, so that they hide as much as they can.
        let turn = |(index, solid): (usize, &&BinnedSolid)| {
            u64::from(!solid.opaque) << 63 | u64::from(!rank(solid.placement.nearest)) << 31 | index as u64
        };
        let mut turns: Vec<u64> = solids.iter().enumerate().map(turn).collect();
        turns.sort_unstable();
        for (at, &turn) in turns.iter().enumerate() {
            if let Some(&next) = turns.get(at + 1) {
                let next = std::ptr::from_ref(solids[next as usize % (1 << 31)]).cast::<[u8; 64]>();
                (0..=size_of::<BinnedSolid>() / 64).for_each(|line| prefetch(next.wrapping_add(line)));
            }
            let solid = solids[turn as usize % (1 << 31)];
            if !only_depth || solid.opaque || layer.is_cut_out(solid) {
                self.draw_solid(simd, layer, solid, window, only_depth);
            }
        }
    }

    fn draw_marks<S: Simd>(
        &mut self,
        simd: S,
        layer: &TileLayer,
        segments: &[&Segment],
        figures: &[&ScreenFigure],
        window: &Window,
    ) {
        let TileBuffers { visibility, records, layers, .. } = self;
        if !segments.is_empty() {
            let perspective = layer.shader.view.perspective;
            self.ink.draw(simd, segments.iter().copied(), window, (visibility, records), perspective, layers);
        }
        for figure in figures {
            let additive = layer.shader.materials.get(figure.paint.material).additive;
            self.figures.draw(simd, figure, additive, window, visibility, layers);
        }
    }

    fn draw_solid<S: Simd>(
        &mut self,
        simd: S,
        layer: &TileLayer,
        solid: &BinnedSolid,
        window: &Window,
        only_depth: bool,
    ) {
        let TileBuffers { packets, setup, visibility, records, translucent, .. } = self;
        let (instance, placement) = (&layer.list.instances[solid.instance as usize], &solid.placement);
        let (mesh, shape) =
            (&layer.assets.scene.meshes[solid.mesh as usize], &layer.assets.shapes[solid.mesh as usize]);
        let view = layer.shader.view;
        let (order, before) = (solid.style.paint.order, records.count());
        kernel!(simd, {
            if visibility.depths.hide(simd, window.blocks(placement.pixels), placement.nearest) {
                return;
            }

            let own = layer.assets.packets(solid.mesh, solid.detail);
            let job = TileJob { instance, mesh, shape, packets: own, placement, view, window };
            job.list_packets(simd, packets);
            let finish = &layer.shader.materials.get(solid.style.paint.material).finish;
            visibility.numbering.begin_instance(own.patches, solid.style.is_plain(), finish);
            for &packet in packets.iter() {
                if !setup.load(simd, &own.corners[packet], &job, &visibility.depths) {
                    continue;
                }
                let shows = if solid.opaque {
                    visibility.draw(simd, setup, order, (&own.looks[packet], view.perspective))
                } else {
                    translucent.draw(simd, setup, visibility, records.count() * LANES, order)
                };
                if shows && !(only_depth && solid.opaque) {
                    records.push(simd, setup, packet, &job, &solid.style);
                    if solid.opaque {
                        visibility.orders.resize(records.count(), order);
                    }
                }
            }
            if records.count() > before && solid.opaque {
                visibility.numbering.end_instance(own.patches);
            }
        });
        if !solid.opaque {
            let mut shading = Shading { shader: &layer.shader, window, records, scratch: &mut self.scratch };
            translucent.finish(simd, &instance.paint, &mut shading, &mut self.layers);
            records.truncate(before);
        }
    }
}
