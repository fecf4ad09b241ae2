//! Takes one tile through the stages, from its lists to its pixels.

use super::FloatFrame;
use super::blend::{Background, Coverage, Ink, Layers, SpriteJob, Sprites, TileColors, Translucent};
use super::grid::{TILE, Window};
use super::lanes::*;
use super::prepare::{Assets, Binned, BinnedSolid};
use super::raster::{Setup, TileJob, Visibility, rank};
use super::shade::{Records, ShadeScratch, Shader, Shading};
use crate::scene::DrawList;

/// The world or the overlay. Each has its own depths.
pub(super) struct TileLayer<'a> {
    pub assets: &'a Assets<'a>,
    pub list: &'a DrawList,
    pub binned: &'a Binned,
    pub shader: Shader<'a>,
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
    coverage: Coverage,
    sprites: Sprites,
    layers: Layers,
    colors: TileColors,
}

pub(super) struct Tile<'a, 'b> {
    pub number: usize,
    pub window: Window,
    pub background: Background,
    /// What it starts from, in place of the background.
    pub under: Option<&'a FloatFrame>,
    pub rows: TileRows<'b>,
}

/// A tile's part of each row of a picture, or of a float frame.
pub(super) enum TileRows<'a> {
    Bytes(Vec<&'a mut [[u8; 4]]>),
    Floats(Vec<&'a mut [[f32; 4]]>),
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
        self.colors.clear(tile.background);
        if let Some(frame) = tile.under {
            self.colors.read_floats(frame, &tile.window);
        }
        let mut drawn = tile.under.is_some();
        for layer in layers.iter().filter(|layer| layer.binned.any(tile.number)) {
            self.draw(simd, layer, tile.number, &tile.window);
            drawn = true;
        }
        self.scratch.end_tile();
        match tile.rows {
            TileRows::Bytes(mut rows) if drawn => self.colors.write(simd, &mut rows),
            TileRows::Bytes(rows) => rows.into_iter().for_each(|row| row.fill(tile.background.pixel)),
            TileRows::Floats(mut rows) => self.colors.write_floats(&mut rows),
        }
    }

    fn draw<S: Simd>(&mut self, simd: S, layer: &TileLayer, tile: usize, window: &Window) {
        let (binned, view, materials) = (layer.binned, layer.shader.view, layer.shader.materials);
        kernel!(simd, { self.visibility.clear(simd, window.pattern, view.tolerance()) });
        self.layers.clear(window.all_samples(), view.tolerance());
        self.records.truncate(0);

        // Opaque things go first and from the front, so that they hide as much as they can.
        let solids: Vec<&BinnedSolid> = binned.solids.of(tile).collect();
        let turn = |(index, solid): (usize, &&BinnedSolid)| {
            u64::from(!solid.opaque) << 63 | u64::from(!rank(solid.placement.nearest)) << 31 | index as u64
        };
        let mut turns: Vec<u64> = solids.iter().enumerate().map(turn).collect();
        turns.sort_unstable();
        for turn in turns {
            self.draw_solid(simd, layer, solids[turn as usize % (1 << 31)], window);
        }

        let TileBuffers { visibility, records, layers, .. } = self;
        if binned.segments.any(tile) {
            let segments = binned.segments.of(tile);
            self.ink.draw(simd, segments, window, (visibility, records), view.perspective, layers);
        }
        for figure in binned.figures.of(tile) {
            let additive = materials.get(figure.paint.material).additive;
            self.coverage.draw(simd, figure, additive, window, visibility, layers);
        }
        let discs = &binned.discs;
        let sprites = discs.any(tile).then_some(SpriteJob { discs, tile, window, materials, visibility });
        if let Some(job) = sprites {
            self.sprites.begin(simd, job, layers);
        }
        let mut shading = Shading { shader: &layer.shader, window, records, scratch: &mut self.scratch };
        self.colors.paint(simd, visibility, &mut shading, layers);
        if let Some(job) = sprites {
            self.sprites.finish(simd, job, &mut self.colors);
        }
    }

    fn draw_solid<S: Simd>(&mut self, simd: S, layer: &TileLayer, solid: &BinnedSolid, window: &Window) {
        let TileBuffers { packets, setup, visibility, records, translucent, .. } = self;
        let (instance, placement) = (&layer.list.instances[solid.instance as usize], &solid.placement);
        let (mesh, shape) =
            (&layer.assets.scene.meshes[solid.mesh as usize], &layer.assets.shapes[solid.mesh as usize]);
        let job = TileJob { instance, mesh, shape, placement, view: layer.shader.view, window };
        let (order, before) = (solid.style.paint.order, records.count());
        kernel!(simd, {
            if visibility.depths.hide(simd, window.blocks(placement.pixels), placement.nearest) {
                return;
            }

            job.packets(simd, packets);
            for &packet in packets.iter() {
                if !setup.load(simd, &job.shape.packets[packet], &job, &visibility.depths) {
                    continue;
                }
                let shows = if solid.opaque {
                    visibility.draw(simd, setup, order)
                } else {
                    translucent.draw(simd, setup, visibility, records.count() * LANES, order)
                };
                if shows {
                    records.push(simd, setup, packet, &job, &solid.style);
                    if solid.opaque {
                        visibility.orders.resize(records.count(), order);
                    }
                }
            }
        });
        if !solid.opaque {
            let mut shading = Shading { shader: &layer.shader, window, records, scratch: &mut self.scratch };
            translucent.finish(simd, &instance.paint, &mut shading, &mut self.layers);
            records.truncate(before);
        }
    }
}
