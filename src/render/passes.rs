//! Draws all the tiles of a picture, on all threads: into a float frame, as depths alone, or as bytes.

use std::sync::Mutex;

use glam::IVec2;
use rayon::prelude::*;

use super::blend::Background;
use super::effects::Developed;
use super::float_frame::FloatFrame;
use super::grid::{TILE, Window, pattern};
use super::lanes::{Instructions, dispatch};
use super::shade::Shader;
use super::tile::{Output, Tile, TileBuffers, TileLayer, split};
use crate::base::threads::lock;

/// Boxed, as they are large and change hands for every tile.
pub(super) type SpareBuffers = Mutex<Vec<Box<TileBuffers>>>;

#[derive(Clone, Copy)]
pub(super) struct Passes<'a> {
    pub instructions: Instructions,
    pub buffers: &'a SpareBuffers,
}

/// What a layer is drawn on.
#[derive(Clone, Copy)]
pub(super) struct Ground {
    /// Per pixel.
    pub samples: u32,
    pub background: Background,
}

impl Passes<'_> {
    /// Gives `frame` the size of the layer's view, and its colours and depths. It gets spill if the shader spills, and
    /// its veil if `keeps_veil`.
    pub fn draw_frame(&self, layer: &TileLayer, ground: Ground, keeps_veil: bool, frame: &mut FloatFrame) {
        frame.resize(layer.shader.view.size);
        let outputs = frame.tiles.iter_mut().map(|tile| Output::Floats { tile, keeps_veil }).collect();
        self.draw_tiles(std::slice::from_ref(layer), ground, outputs);
    }

    /// Gives `frame` only the depths, at the pixels' centres, of opaque meshes and of the solid parts of cut-outs.
    pub fn draw_depths(&self, layer: &TileLayer, frame: &mut FloatFrame) {
        let Shader { view, materials, .. } = layer.shader;
        frame.resize(view.size);
        let layer = TileLayer { shader: Shader::unlit(view, materials), backdrop: None, ..*layer };
        let ground = Ground { samples: 1, background: Background::default() };
        self.draw_tiles(&[layer], ground, frame.tiles.iter_mut().map(Output::Depths).collect());
    }

    /// Draws `layers`, whose views have one size, over the frame `under` them or else over the background.
    pub fn draw_picture(
        &self,
        layers: &[TileLayer],
        ground: Ground,
        under: Option<&Developed>,
        pixels: &mut [[u8; 4]],
    ) {
        let tiles = split(pixels, layers[0].shader.view.size.x as usize);
        self.draw_tiles(layers, ground, tiles.map(|rows| Output::Bytes { rows, under }).collect());
    }

    fn draw_tiles(&self, layers: &[TileLayer], Ground { samples, background }: Ground, outputs: Vec<Output>) {
        let size = layers[0].shader.view.size;
        let columns = (size.x as usize).div_ceil(TILE);
        outputs.into_par_iter().with_max_len(1).enumerate().for_each(|(number, output)| {
            let origin = IVec2::new((number % columns * TILE) as i32, (number / columns * TILE) as i32);
            let tile =
                Tile { number, window: Window::new(origin, size, pattern(samples)), background, output };
            let spare = lock(self.buffers).pop();
            let mut buffers = spare.unwrap_or_default();
            dispatch!(self.instructions, simd => buffers.render(simd, layers, tile));
            lock(self.buffers).push(buffers);
        });
    }
}
