//! The scene's materials, in the form that the kernels read.

use std::sync::Arc;

use glam::Vec3;

use super::Texture;
use super::maps::ShadedMap;
use super::records::FLAG_BITS;
use super::surface::Surface;
use crate::render::lanes::*;
use crate::render::prepare::{Cache, pictures_of_shapes};
use crate::scene::{Finish, Map, Material, Picture, Scene, Slot};

pub(crate) struct Materials {
    each: Vec<ShadedMaterial>,
    /// The pictures that flat shapes are painted with, sorted by their addresses.
    of_shapes: Vec<(Arc<Picture>, Arc<Texture>)>,
}

pub(crate) struct ShadedMaterial {
    pub finish: Finish,
    pub unlit: bool,
    pub wire: bool,
    pub additive: bool,
    pub is_one_sided: bool,
    pub is_glass: bool,
    /// What multiplies the paint.
    pub texture: Option<ShadedMap>,
    /// All the others.
    pub(super) maps: Vec<ShadedMap>,
    /// In the order in which [`Materials::fill`] reads them.
    numbers: LaneRow,
}

/// Images with their mipmaps.
#[derive(Default)]
pub(crate) struct Textures {
    colors: Cache<Picture, Texture>,
    numbers: Cache<Picture, Texture>,
    of_shapes: Cache<Picture, Texture>,
}

impl Materials {
    pub fn new(scene: &Scene, textures: &mut Textures) -> Materials {
        let is_color = |map: &Map| map.slot <= Slot::SpecularColor;
        let pictures = |of_colors: bool| -> Vec<Arc<Picture>> {
            let maps = scene.materials.iter().flat_map(|material| &material.maps);
            maps.filter(|map| is_color(map) == of_colors).map(|map| map.picture.clone()).collect()
        };
        let mut colors = textures.colors.frame(&pictures(true), Texture::new).into_iter();
        let mut numbers = textures.numbers.frame(&pictures(false), Texture::of_numbers).into_iter();
        let exposure = scene.lighting.exposure.unwrap_or(1.0);
        let shaded = |material: &Material| {
            let prepared = |map: &Map| {
                Some(ShadedMap::new(map, if is_color(map) { colors.next() } else { numbers.next() }?))
            };
            let mut maps: Vec<ShadedMap> = material.maps.iter().filter_map(prepared).collect();
            let texture = maps.iter().position(|map| map.slot == Slot::Color).map(|at| maps.remove(at));
            let Material { mut finish, unlit, wire, additive, is_one_sided, .. } = *material;
            finish.glass = if material.is_glass() { finish.glass } else { 0.0 };
            maps.retain(|_| !unlit);
            let numbers = numbers_of(&finish, exposure);
            ShadedMaterial {
                finish,
                unlit,
                wire,
                additive,
                is_one_sided,
                is_glass: material.is_glass(),
                texture,
                maps,
                numbers,
            }
        };
        let of_shapes = pictures_of_shapes(scene);
        let prepared = textures.of_shapes.frame(&of_shapes, Texture::new);
        Materials {
            each: scene.materials.iter().map(shaded).collect(),
            of_shapes: of_shapes.into_iter().zip(prepared).collect(),
        }
    }

    pub fn of_shape(&self, picture: &Arc<Picture>) -> Option<Arc<Texture>> {
        let found = self.of_shapes.binary_search_by_key(&Arc::as_ptr(picture), |(own, _)| Arc::as_ptr(own));
        found.ok().map(|at| self.of_shapes[at].1.clone())
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> &ShadedMaterial {
        &self.each[index as usize]
    }

    /// Gives each fragment its material's numbers.
    #[inline(always)]
    pub(super) fn fill<S: Simd>(&self, simd: S, surface: &mut Surface) {
        let first = surface.tag.0[0] >> FLAG_BITS;
        let alike = (surface.tag.load(simd) >> FLAG_BITS).simd_eq(first).all_true().then_some(first);
        if alike.is_none() || alike != surface.substance.holds {
            surface.substance.holds = alike;
            self.read(simd, surface);
        }
    }

    #[inline(never)]
    fn read<S: Simd>(&self, simd: S, surface: &mut Surface) {
        kernel!(simd, {
            let (mut rows, substance) = ([floats(simd, 0.0); LANES], &mut surface.substance);
            substance.plain = substance.holds.and_then(|material| self.get(material as u32).plain());
            if let Some(material) = substance.holds {
                for (row, number) in rows.iter_mut().zip(self.get(material as u32).numbers.0) {
                    *row = floats(simd, number);
                }
            } else {
                for (row, tag) in rows.iter_mut().zip(surface.tag.0) {
                    *row = self.get((tag >> FLAG_BITS) as u32).numbers.load(simd);
                }
                rows = transpose(rows);
            }
            let [roughness, metal, r0, g0, b0, f90, red, green, blue, glow, coat, coat_roughness, glass, ..] =
                rows;
            substance.lobe.set(roughness);
            substance.metal.store(metal);
            store(&mut substance.f0, [r0, g0, b0]);
            substance.f90.store(f90);
            store(&mut substance.emit, [red, green, blue]);
            substance.glow.store(glow);
            substance.coat.store(coat);
            substance.coat_lobe.set(coat_roughness);
            substance.glass.store(glass);
        });
    }
}

fn numbers_of(finish: &Finish, exposure: f32) -> LaneRow {
    let Finish { roughness, metal, specular, ior, glow, coat, coat_roughness, glass, mirror, .. } = *finish;
    let plain = ((ior - 1.0) / (ior + 1.0)) * ((ior - 1.0) / (ior + 1.0));
    let f0 =
        ((finish.specular_color * plain).min(Vec3::ONE) * specular).clamp(Vec3::splat(mirror), Vec3::ONE);
    let f90 = if mirror > 0.0 { 1.0 } else { specular.min(1.0) };
    let (emit, glow) = (finish.emit * (finish.strength * exposure), glow * exposure);
    let numbers =
        [roughness, metal, f0.x, f0.y, f0.z, f90, emit.x, emit.y, emit.z, glow, coat, coat_roughness, glass];
    LaneRow(std::array::from_fn(|n| numbers.get(n).copied().unwrap_or(0.0)))
}

impl ShadedMaterial {
    /// See [`super::surface::Substance::plain`].
    fn plain(&self) -> Option<[f32; 2]> {
        let (Finish { metal, emit, glow, .. }, [_, _, f0, g0, b0, f90, ..]) = (self.finish, self.numbers.0);
        let is_plain = metal == 0.0 && emit == Vec3::ZERO && glow == 0.0 && [g0, b0] == [f0; 2];
        (is_plain && !self.is_special() && self.maps.is_empty()).then_some([f0, f90])
    }

    pub fn has_normal_map(&self) -> bool {
        self.maps.iter().any(|map| matches!(map.slot, Slot::Normals | Slot::CoatNormals))
    }

    /// Whether it needs more than the usual steps.
    pub fn is_special(&self) -> bool {
        !self.unlit && (self.is_glass || self.finish.coat > 0.0 || self.finish.mirror > 0.0)
    }

    /// Whether all of it gives off light, as a bulb does.
    pub fn is_luminous(&self) -> bool {
        self.finish.glow > 0.0
            || self.finish.emit != Vec3::ZERO && self.maps.iter().all(|map| map.slot != Slot::Emit)
    }
}
