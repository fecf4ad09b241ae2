//! The fourth stage: the colour of what each pixel sees, computed once for each distinct triangle in it.

mod environment;
mod lights;
mod materials;
mod queue;
mod records;
mod shadow;
mod texture;
pub(super) mod tone;

pub(super) use environment::{Panoramas, Surroundings};
use glam::{Vec2, Vec3};
pub(super) use lights::Lights;
pub(super) use materials::Materials;
pub(super) use queue::{Queue, Ticket};
pub(super) use records::{RecordStyle, Records};
pub(super) use shadow::{Atlas, SparePages};
pub(super) use texture::Texture;

use self::records::UNLIT;
use super::camera::View;
use super::effects::OcclusionMap;
use super::grid::{SUBPIXELS, Window};
use super::lanes::*;

/// Shading is a long chain of steps that each wait for the one before. Taking this many vectors through one
/// step before the next lets the processor overlap them.
const BATCH: usize = 8;

/// Linear light already multiplied by alpha, and alpha.
pub(super) type LaneColor<S> = [Floats<S>; 4];

/// Everything that shading reads, apart from the triangles.
pub(super) struct Shader<'a> {
    pub view: &'a View,
    pub materials: &'a Materials,
    /// With none, everything is unlit.
    pub lights: Option<&'a Lights>,
    pub atlas: Option<&'a Atlas<'a>>,
    /// Whether it also gives each fragment's spill.
    pub spills: bool,
    pub occlusion: Option<&'a OcclusionMap>,
}

impl<'a> Shader<'a> {
    pub fn unlit(view: &'a View, materials: &'a Materials) -> Shader<'a> {
        Shader { view, materials, lights: None, atlas: None, spills: false, occlusion: None }
    }
}

/// What one thread needs to shade.
#[derive(Default)]
pub(super) struct ShadeScratch {
    pub queue: Queue,
    surfaces: Box<[Surface; BATCH]>,
    shadows: shadow::ShadowScratch,
}

/// A shader at work in one tile.
pub(super) struct Shading<'a> {
    pub shader: &'a Shader<'a>,
    pub window: &'a Window,
    pub records: &'a Records,
    pub scratch: &'a mut ShadeScratch,
}

/// Sixteen fragments on their way through the steps. Directions are in eye space.
#[derive(Default)]
struct Surface {
    /// From the picture's centre.
    pixel: [LaneRow; 2],
    depth: LaneRow,
    /// How depth changes per pixel.
    slope: [LaneRow; 2],
    tag: LaneRow<i32>,
    albedo: [LaneRow; 4],
    normal: [LaneRow; 3],
    to_eye: [LaneRow; 3],
    shine: LaneRow,
    specular: LaneRow,
    /// The share of the first sun that arrives.
    sunlit: LaneRow,
    /// The light that is multiplied by the albedo, and that which is added to it.
    diffuse: [LaneRow; 3],
    highlight: [LaneRow; 3],
}

impl ShadeScratch {
    /// Lets go of everything that belongs to the frame.
    pub fn end_tile(&mut self) {
        self.shadows.pages.forget_pages();
    }
}

impl Shading<'_> {
    /// Colours everything in the queue.
    #[inline(never)]
    pub fn run<S: Simd>(&mut self, simd: S) {
        let (Shader { view, materials, lights, atlas, spills, .. }, records) = (self.shader, self.records);
        let (ShadeScratch { queue, surfaces, shadows }, lens, corner) =
            (&mut *self.scratch, Lens::new(view), self.window.corner);
        kernel!(simd, {
            for stream in queue.streams.iter_mut() {
                let vectors = stream.pad(simd);
                for first in (0..vectors).step_by(BATCH) {
                    let surfaces = &mut surfaces[..BATCH.min(vectors - first)];
                    let (ids, places) =
                        (&stream.ids.as_chunks().0[first..], &stream.places.as_chunks().0[first..]);
                    let mut unlit = ints(simd, UNLIT);
                    for ((surface, ids), places) in surfaces.iter_mut().zip(ids).zip(places) {
                        let (places, step) = (Ints::load_array_ref(simd, places), 1.0 / SUBPIXELS as f32);
                        let x = (places & 0xffff).to_float::<Floats<S>>() * step;
                        let y = (places >> 16).to_float::<Floats<S>>() * step;
                        // Each branch reads for itself: sixteen fields would not fit the registers where the two meet.
                        if records::are_alike(simd, ids) {
                            surface.read(&records.fetch_one(simd, ids[0], x, y), corner);
                            std::hint::black_box(());
                        } else {
                            surface.read(&records.fetch_each(simd, ids, x, y), corner);
                        }
                        unlit &= surface.tag.load(simd);
                    }
                    for (surface, ids) in surfaces.iter_mut().zip(ids) {
                        let (x, y) =
                            (surface.pixel[0].load(simd) - corner.x, surface.pixel[1].load(simd) - corner.y);
                        if records::is_decorated(surface.tag.load(simd)) {
                            store(&mut surface.albedo, materials.albedo(simd, records, ids, [x, y], view));
                        }
                    }
                    let lights = lights.filter(|_| unlit.simd_eq(0).any_true());
                    if let Some(lights) = lights {
                        lights.begin(simd, surfaces, materials, lens);
                        if let Some(atlas) = atlas {
                            shadow::cast(simd, atlas, shadows, surfaces, lens);
                        }
                        lights.add_direct(simd, surfaces, lens);
                    }
                    for (surface, vector) in surfaces.iter().zip(first..) {
                        for (channel, value) in
                            stream.colors.iter_mut().zip(surface.color(simd, lights.is_some()))
                        {
                            value.store_slice(&mut channel[vector * LANES..][..LANES]);
                        }
                        if *spills {
                            for (channel, value) in
                                stream.spill.iter_mut().zip(surface.spill(simd, lights.is_some()))
                            {
                                value.store_slice(&mut channel[vector * LANES..][..LANES]);
                            }
                        }
                    }
                }
            }
        });
    }
}

impl Surface {
    #[inline(always)]
    fn read<S: Simd>(&mut self, fragments: &records::Fragments<S>, corner: Vec2) {
        store(&mut self.pixel, [fragments.x + corner.x, fragments.y + corner.y]);
        self.depth.store(fragments.depth());
        store(&mut self.slope, fragments.depth_slope());
        self.tag.store(fragments.tag());
        store(&mut self.albedo, fragments.paint());
        fragments.normal().store(&mut self.normal);
    }

    #[inline(always)]
    fn is_lit<S: Simd>(&self, simd: S) -> Mask<S> {
        (self.tag.load(simd) & UNLIT).simd_eq(0)
    }

    /// Its light beyond white.
    #[inline(always)]
    fn spill<S: Simd>(&self, simd: S, lit: bool) -> [Floats<S>; 3] {
        let (albedo, mut spill) = (load(simd, &self.albedo), [floats(simd, 0.0); 3]);
        for (channel, value) in spill.iter_mut().enumerate().filter(|_| lit) {
            let light = albedo[channel] * self.diffuse[channel].load(simd)
                + self.highlight[channel].load(simd) * albedo[3];
            *value = self.is_lit(simd).select((light - albedo[3]).at_least(0.0), *value);
        }
        spill
    }

    #[inline(always)]
    fn color<S: Simd>(&self, simd: S, lit: bool) -> LaneColor<S> {
        let mut color = load(simd, &self.albedo);
        let alpha = color[3];
        if lit {
            for (channel, value) in color[..3].iter_mut().enumerate() {
                let light =
                    *value * self.diffuse[channel].load(simd) + self.highlight[channel].load(simd) * alpha;
                *value = self.is_lit(simd).select(light.at_least(0.0).at_most(alpha), *value);
            }
        }
        color
    }
}

/// Takes fragments back from the screen to eye space.
#[derive(Clone, Copy)]
struct Lens {
    /// In pixels. `None` without perspective.
    focal: Option<f32>,
}

impl Lens {
    fn new(view: &View) -> Lens {
        Lens { focal: view.perspective.then_some(view.focal as f32) }
    }

    #[inline(always)]
    fn position<S: Simd>(self, simd: S, surface: &Surface) -> Vectors<S> {
        let ([x, y], depth) = (load(simd, &surface.pixel), surface.depth.load(simd));
        match self.focal {
            Some(focal) => Vectors { x, y, z: floats(simd, focal) }.scaled((depth * focal).recip()),
            None => Vectors { x, y, z: -depth },
        }
    }

    #[inline(always)]
    fn to_eye<S: Simd>(self, simd: S, surface: &Surface) -> Vectors<S> {
        let [x, y] = load(simd, &surface.pixel);
        match self.focal {
            Some(focal) => Vectors { x: -x, y: -y, z: floats(simd, -focal) }.normalized(),
            None => Vectors::splat(simd, Vec3::NEG_Z),
        }
    }

    /// The normal of the triangle itself on the side that is seen, of any length.
    #[inline(always)]
    fn facet<S: Simd>(self, simd: S, surface: &Surface) -> Vectors<S> {
        let ([x, y], [dx, dy]) = (load(simd, &surface.pixel), load(simd, &surface.slope));
        match self.focal {
            Some(focal) => {
                Vectors { x: dx * -focal, y: dy * -focal, z: dx * x + dy * y - surface.depth.load(simd) }
            }
            None => Vectors { x: -dx, y: -dy, z: floats(simd, -1.0) },
        }
    }
}
