//! A scene in, pixels out. Knows nothing of the language or of time.
//!
//! The folders are the stages: [`camera`] and [`prepare`] run once for the picture, then every [`tile`] goes
//! through [`raster`], [`shade`] and [`blend`] on one thread. The same scene gives the same bits on any
//! processor and any number of threads.

mod blend;
mod camera;
mod float_frame;
mod grid;
mod lanes;
mod prepare;
mod raster;
mod shade;
mod srgb;
#[cfg(test)]
mod tests;
mod tile;

use std::sync::Mutex;

pub(crate) use camera::{DefaultView, Survey, bottoms, picture_axes, project, tops};
pub(crate) use float_frame::{FloatFrame, FloatStep};
use glam::IVec2;
use rayon::prelude::*;

use self::blend::Background;
use self::camera::View;
use self::grid::{TILE, Window};
use self::lanes::Instructions;
use self::prepare::{Assets, Binned, Cache, PackedShape, with_arrows_flat};
use self::shade::{Atlas, Lights, Materials, Shader, SparePages, Texture};
use self::tile::{Tile, TileBuffers, TileLayer, TileRows, split};
use crate::base::threads::lock;
use crate::geometry::Mesh;
use crate::scene::{Camera, Picture, Scene, Tone};

/// In the debug build of a program that uses the library, the inlined kernels would overflow a thread's own stack.
const UNOPTIMISED_STACK_BYTES: usize = 64 << 20;

/// What [`Settings::samples`] may be.
pub(crate) const SAMPLE_COUNTS: &[u32] = &[1, 2, 4, 8, 16];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Settings {
    /// From 1 to 8192, as is the height.
    pub width: usize,
    pub height: usize,
    /// Per pixel: one of [`SAMPLE_COUNTS`].
    pub samples: u32,
    pub shadows: bool,
    pub tone: Tone,
    /// sRGB and alpha, from 0 to 1.
    pub background: [f32; 4],
}

/// Holds buffers, and meshes and images in their prepared form; never anything of another frame's picture.
#[derive(Default)]
pub(crate) struct Renderer {
    instructions: Instructions,
    shapes: Cache<Mesh, PackedShape>,
    textures: Cache<Picture, Texture>,
    pages: SparePages,
    world: Binned,
    overlay: Binned,
    floats: FloatFrame,
    buffers: Mutex<Vec<Box<TileBuffers>>>,
}

impl Renderer {
    /// Draws `scene` as `camera` sees it, whatever camera the scene names, and resizes `out` to fit.
    pub fn render(&mut self, scene: &Scene, camera: &Camera, settings: &Settings, out: &mut Picture) {
        self.render_with(scene, camera, settings, None, out);
    }

    /// With a `step`, the world goes to a float frame, and the overlay and the labels are drawn over what the step
    /// leaves there. Without one, each tile goes straight to bytes, which is faster.
    pub fn render_with(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        step: Option<FloatStep>,
        out: &mut Picture,
    ) {
        (out.width, out.height) = (settings.width, settings.height);
        out.pixels.resize(settings.width * settings.height, [0; 4]);
        if !out.pixels.is_empty() {
            // Entering the pool once spares each parallel step its own hand-over.
            rayon::scope(|_| self.draw(scene, camera, settings, step, out));
        }
    }

    fn draw(
        &mut self,
        scene: &Scene,
        camera: &Camera,
        settings: &Settings,
        step: Option<FloatStep>,
        out: &mut Picture,
    ) {
        let size = IVec2::new(settings.width as i32, settings.height as i32);
        let (view, overlay) = (View::new(camera, size), View::overlay(size));
        let shapes = self.shapes.frame(&scene.meshes, PackedShape::new);
        let assets = &Assets { scene, shapes, materials: Materials::new(scene, &mut self.textures) };
        let pin = |label: &crate::scene::Label| project(camera, settings.width, settings.height, label.point);
        let labels: Vec<_> = scene.labels.iter().filter_map(|label| Some((label, pin(label)?))).collect();
        let world = &*with_arrows_flat(scene, &view);
        self.world.fill(assets, world, &[], &view);
        self.overlay.fill(assets, &scene.overlay, &labels, &overlay);

        let (lights, materials) = (Lights::new(&scene.lighting, &view), &assets.materials);
        let casting_sun = lights.first_sun.filter(|_| settings.shadows);
        let atlas = casting_sun.and_then(|sun| Atlas::new(assets, &view, sun, &self.pages));
        let lit = Shader { view: &view, materials, lights: Some(&lights), atlas: atlas.as_ref() };
        let unlit = Shader { view: &overlay, materials, lights: None, atlas: None };
        let layers = [
            TileLayer { assets, list: world, binned: &self.world, shader: lit },
            TileLayer { assets, list: &scene.overlay, binned: &self.overlay, shader: unlit },
        ];
        let bytes = split(&mut out.pixels, settings.width).map(TileRows::Bytes).collect();
        let Some(step) = step else { return self.draw_tiles(&layers, settings, None, bytes) };

        let mut floats = std::mem::take(&mut self.floats);
        floats.width = settings.width;
        floats.pixels.resize(settings.width * settings.height, [0.0; 4]);
        let light = split(&mut floats.pixels, settings.width).map(TileRows::Floats).collect();
        self.draw_tiles(&layers[..1], settings, None, light);
        step(&mut floats);
        self.draw_tiles(&layers[1..], settings, Some(&floats), bytes);
        self.floats = floats;
    }

    /// Draws `layers` over the frame `under` them, or else over the background.
    fn draw_tiles(
        &self,
        layers: &[TileLayer],
        settings: &Settings,
        under: Option<&FloatFrame>,
        tiles: Vec<TileRows>,
    ) {
        let size = IVec2::new(settings.width as i32, settings.height as i32);
        let (pattern, background) = (grid::pattern(settings.samples), Background::new(settings.background));
        let columns = settings.width.div_ceil(TILE);
        tiles.into_par_iter().with_max_len(1).enumerate().for_each(|(number, rows)| {
            let origin = IVec2::new((number % columns * TILE) as i32, (number / columns * TILE) as i32);
            let tile = Tile { number, window: Window::new(origin, size, pattern), background, under, rows };
            let spare = lock(&self.buffers).pop();
            let mut buffers = spare.unwrap_or_default();
            let render = || match self.instructions {
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx512(simd) => buffers.render(simd, layers, tile),
                #[cfg(target_arch = "x86_64")]
                Instructions::Avx2(simd) => buffers.render(simd, layers, tile),
                #[cfg(target_arch = "x86_64")]
                Instructions::Sse2(simd) => buffers.render(simd, layers, tile),
                #[cfg(all(test, feature = "scalar-twin"))]
                Instructions::Scalar(simd) => buffers.render(simd, layers, tile),
                #[cfg(not(target_arch = "x86_64"))]
                Instructions::Other(level) => {
                    fearless_simd::dispatch!(level, simd => buffers.render(simd, layers, tile))
                }
            };
            if env!("ANIM_OPT_LEVEL") == "0" {
                stacker::grow(UNOPTIMISED_STACK_BYTES, render)
            } else {
                render()
            }
            lock(&self.buffers).push(buffers);
        });
    }
}
