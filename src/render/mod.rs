//! A scene in, pixels out. Knows nothing of the language or of time.
//!
//! The folders are the stages: [`camera`] and [`prepare`] run once for the picture, then every [`tile`] goes
//! through [`raster`], [`shade`] and [`blend`] on one thread. The same scene gives the same bits on any
//! processor and any number of threads.

mod blend;
mod camera;
mod detours;
mod effects;
mod facing;
mod flat;
mod float_frame;
mod grid;
mod lanes;
mod passes;
mod prepare;
mod raster;
mod shade;
mod sorting;
mod srgb;
#[cfg(test)]
mod tests;
mod tile;
mod volume;

pub(crate) use camera::{DefaultView, Survey, bottoms, picture_axes, project, tops};
pub(crate) use flat::{flat_frame, thin_width};
use glam::IVec2;

use self::blend::{Backdrop, Background};
use self::camera::View;
use self::detours::Detours;
use self::effects::{EffectBuffers, Effects, OcclusionMap};
use self::float_frame::FloatFrame;
use self::lanes::Instructions;
use self::passes::{Ground, Passes, SpareBuffers};
use self::prepare::{Assets, Binned, Cache, Glazing, PackedShape, Parted, Staging, with_arrows_flat};
use self::shade::{Atlas, Lights, Materials, Panoramas, Shader, SparePages, Surroundings, Textures};
use self::tile::TileLayer;
use self::volume::Placed;
use crate::geometry::Mesh;
use crate::scene::{Camera, Picture, Scene, Tone};
use crate::vector::Painter;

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
    pub is_flat: bool,
}

/// Holds buffers, and meshes and images in their prepared form; never anything of another frame's picture.
#[derive(Default)]
pub(crate) struct Renderer {
    instructions: Instructions,
    shapes: Cache<Mesh, PackedShape>,
    textures: Textures,
    panoramas: Panoramas,
    pages: SparePages,
    world: Binned,
    overlay: Binned,
    detours: Detours,
    floats: FloatFrame,
    effects: EffectBuffers,
    occlusion: OcclusionMap,
    buffers: SpareBuffers,
    painter: Painter,
}

impl Renderer {
    /// Draws `scene` as `camera` sees it, whatever camera the scene names, and resizes `out` to fit.
    pub fn render(&mut self, scene: &Scene, camera: &Camera, settings: &Settings, out: &mut Picture) {
        (out.width, out.height) = (settings.width, settings.height);
        out.pixels.resize(settings.width * settings.height, [0; 4]);
        if !out.pixels.is_empty() {
            // Entering the pool once spares each parallel step its own hand-over.
            rayon::scope(|_| self.draw(scene, camera, settings, out));
        }
    }

    fn draw(&mut self, scene: &Scene, camera: &Camera, settings: &Settings, out: &mut Picture) {
        if settings.is_flat {
            return flat::draw(&mut self.painter, scene, camera, settings, out);
        }
        let size = IVec2::new(settings.width as i32, settings.height as i32);
        let (view, overlay) = (View::new(camera, size), View::overlay(size));
        let shapes = self.shapes.frame(&scene.meshes, PackedShape::new);
        let assets =
            &Assets::new(scene, shapes, Materials::new(scene, &mut self.textures), self.instructions);
        let pin = |label: &crate::scene::Label| project(camera, settings.width, settings.height, label.point);
        let labels: Vec<_> = scene.labels.iter().filter_map(|label| Some((label, pin(label)?))).collect();
        let world = &*facing::with_lettering_facing(scene, with_arrows_flat(scene, &view), &view);
        let surroundings =
            scene.lighting.environment.as_ref().map(|it| Surroundings::new(it, &view, &mut self.panoramas));
        // A picture that is asked to be clear behind its things stays so.
        let backdrop = surroundings
            .as_ref()
            .filter(|_| settings.background[3] > 0.0)
            .and_then(|it| Backdrop::new(it, &scene.lighting, &view, settings.tone));
        let (lights, materials) =
            (Lights::new(&scene.lighting, surroundings, &view, settings.tone), &assets.materials);
        let glazing = Glazing::Deep { is_opaque: settings.background[3] >= 1.0 };
        let (in_world, on_overlay) = (
            Parted::new(assets, world, Vec::new(), None),
            Parted::new(assets, &scene.overlay, labels, Some(view)),
        );
        for (binned, parted, view, staging) in [
            (&mut self.world, &in_world, &view, Staging { haze: lights.haze, glazing }),
            (&mut self.overlay, &on_overlay, &overlay, Staging { haze: None, glazing: Glazing::Thin }),
        ] {
            binned.fill(assets, &parted.list, &parted.labels, view, staging);
            binned.fill_groups(assets, parted.members.as_ref(), view, staging);
        }

        let atlas = settings.shadows.then(|| Atlas::new(assets, &view, &lights, &self.pages));
        let effects = Effects::new(scene, camera, &view, settings.tone);
        let lit = Shader {
            lights: Some(&lights),
            atlas: atlas.as_ref(),
            spills: effects.any(),
            ..Shader::unlit(&view, materials)
        };
        let volumes = volume::light(scene, &in_world.volumes, &lit, self.instructions);
        let lit = Shader { volumes: &Placed::all(&volumes, &view), ..lit };
        let (list, members) = (&*in_world.list, in_world.members.as_ref());
        let mut world = TileLayer {
            assets,
            list,
            members,
            binned: &self.world,
            shader: lit,
            backdrop: backdrop.as_ref(),
        };
        let shader = Shader::unlit(&overlay, materials);
        let volumes = volume::light(scene, &on_overlay.volumes, &shader, self.instructions);
        let shader = Shader { volumes: &Placed::all(&volumes, &overlay), ..shader };
        let (list, members) = (&*on_overlay.list, on_overlay.members.as_ref());
        let overlay = TileLayer { assets, list, members, binned: &self.overlay, shader, backdrop: None };

        let passes = Passes { instructions: self.instructions, buffers: &self.buffers };
        let ground = Ground { samples: settings.samples, background: Background::new(settings.background) };
        if let Some(occlusion) = scene.lighting.occlusion.filter(|it| it.strength > 0.0) {
            world.shader.occlusion = Some(self.occlusion.draw(passes, &world, camera, occlusion));
        }
        world.shader.beyond = self.detours.draw(passes, &world, ground, &self.pages);
        if !effects.any() {
            return passes.draw_picture(&[world, overlay], ground, None, &mut out.pixels);
        }
        passes.draw_frame(&world, ground, effects.need_veil(), &mut self.floats);
        let developed = effects.develop(self.instructions, &self.floats, &mut self.effects);
        passes.draw_picture(&[overlay], ground, Some(&developed), &mut out.pixels);
    }
}
