//! Turns glTF's physically based materials into the nearest that the renderer has.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine2, DVec2, Vec2};

use super::accessors::Buffers;
use super::container::fetch;
use super::json::Json;
use crate::io::formats::image;
use crate::io::formats::model::{ReadError, ReadResult, Report};
use crate::scene::{Finish, Map, Material, Picture, Slot};

const CLAMP: usize = 33071;
const MIRROR: usize = 33648;

/// What becomes of alpha. The renderer always blends, so the other modes are worked into the colours.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Alpha {
    Opaque,
    /// The least 8-bit alpha of a texture that shows.
    Mask(u16),
    Blend,
}

pub(super) struct Coating {
    pub color: [f32; 4],
    pub material: Material,
    pub alpha: Alpha,
    pub is_double_sided: bool,
    /// Which `TEXCOORD_n` the texture goes by.
    pub uv_set: usize,
    uv_transform: Affine2,
    wraps: [usize; 2],
}

impl Coating {
    /// The renderer's textures repeat. A mirrored one is doubled, and a clamped one is held to its edges here.
    pub fn uv(&self, uv: Vec2) -> Vec2 {
        let mut uv = self.uv_transform.transform_point2(uv);
        let Some(texture) = self.material.texture() else { return uv };
        for (axis, pixels) in [texture.width, texture.height].into_iter().enumerate() {
            let margin = 0.5 / pixels as f32;
            match self.wraps[axis] {
                CLAMP => uv[axis] = uv[axis].clamp(margin, 1.0 - margin),
                MIRROR => uv[axis] /= 2.0,
                _ => {}
            }
        }
        uv
    }
}

/// Each image, as each use of it needs it. `None` could not be read.
#[derive(Default)]
pub(super) struct Textures(BTreeMap<(usize, Alpha, [bool; 2]), Option<Arc<Picture>>>);

impl Textures {
    pub fn read(&mut self, material: &Json, buffers: &Buffers, report: &mut Report) -> ReadResult<Coating> {
        let (metal, extensions) = (material.get("pbrMetallicRoughness"), material.get("extensions"));
        let glossy = extensions.find("KHR_materials_pbrSpecularGlossiness");
        let (source, prefix, roughness) = match &glossy {
            Some(glossy) => (glossy, "diffuse", 1.0 - glossy.get("glossinessFactor").number_or(1.0)?),
            None => (&metal, "baseColor", metal.get("roughnessFactor").number_or(1.0)?),
        };
        let [color, texture] = ["Factor", "Texture"].map(|part| source.get(&format!("{prefix}{part}")));
        let mut color = color.numbers_or([1.0; 4])?.map(|part| part.clamp(0.0, 1.0) as f32);
        let cutoff = material.get("alphaCutoff").number_or(0.5)? as f32;
        let alpha = match material.get("alphaMode").text() {
            "BLEND" => Alpha::Blend,
            "MASK" => Alpha::Mask((255.0 * cutoff / color[3]).ceil() as u16),
            _ => Alpha::Opaque,
        };
        if alpha != Alpha::Blend {
            color[3] = if matches!(alpha, Alpha::Mask(256..)) { 0.0 } else { 1.0 };
        }

        // Light given off from only part of a texture is left out: the whole surface would glow.
        let emitted =
            material.get("emissiveFactor").numbers_or([0.0; 3])?.map(|part| part.clamp(0.0, 1.0) as f32);
        let is_partial = material.get("emissiveTexture").exists();
        let mut glow = if is_partial { 0.0 } else { emitted.into_iter().fold(0.0, f32::max) };
        if glow > color[..3].iter().copied().fold(0.0, f32::max) {
            color[..3].copy_from_slice(&emitted);
            glow = 1.0;
        }

        let placing = texture.get("extensions").get("KHR_texture_transform");
        let offset = DVec2::from(placing.get("offset").numbers_or([0.0; 2])?).as_vec2();
        let scale = DVec2::from(placing.get("scale").numbers_or([1.0; 2])?).as_vec2();
        let angle = -placing.get("rotation").number_or(0.0)? as f32;
        let uv_transform = Affine2::from_scale_angle_translation(scale, angle, offset);
        let uv_set = placing.get("texCoord").whole_or(texture.get("texCoord").whole_or(0)?)?;
        let (mut wraps, mut picture) = ([0; 2], None);
        if texture.exists() {
            let texture = texture.get("index").follow("textures")?.1;
            if let Some(sampler) = texture.find("sampler") {
                let sampler = sampler.follow("samplers")?.1;
                wraps = [sampler.get("wrapS").whole_or(0)?, sampler.get("wrapT").whole_or(0)?];
            }
            picture = self.picture(&texture, alpha, wraps.map(|wrap| wrap == MIRROR), buffers, report)?;
        }

        let unlit = extensions.get("KHR_materials_unlit").exists();
        let is_double_sided = material.get("doubleSided").value == true;
        let material = Material {
            finish: Finish { glow, roughness: roughness as f32, ..Finish::default() },
            unlit,
            ..Material::default()
        }
        .with(picture.map(|it| Map::new(Slot::Color, it)));
        Ok(Coating { color, material, alpha, is_double_sided, uv_set, uv_transform, wraps })
    }

    fn picture(
        &mut self,
        texture: &Json,
        alpha: Alpha,
        mirrored: [bool; 2],
        buffers: &Buffers,
        report: &mut Report,
    ) -> ReadResult<Option<Arc<Picture>>> {
        let webp = || texture.get("extensions").get("EXT_texture_webp").find("source");
        let Some(source) = texture.find("source").or_else(webp) else {
            report.warn(texture.fault("a texture that is not PNG, JPEG or WebP is left out"));
            return Ok(None);
        };
        let (index, image) = source.follow("images")?;
        let load = || {
            let bytes = match image.find("uri") {
                Some(uri) => fetch(&uri, report),
                None => buffers.view(&image.get("bufferView")).map(|(bytes, _)| bytes.to_vec()),
            };
            let picture = bytes.and_then(|bytes| image::decode(&bytes).map_err(|reason| image.fault(reason)));
            let warn =
                |fault: ReadError| report.warn(fault.reworded(|why| format!("a texture is left out: {why}")));
            picture.map(|picture| Arc::new(adapted(picture, alpha, mirrored))).map_err(warn).ok()
        };
        Ok(self.0.entry((index, alpha, mirrored)).or_insert_with(load).clone())
    }
}

fn adapted(mut picture: Picture, alpha: Alpha, mirrored: [bool; 2]) -> Picture {
    for [.., own] in &mut picture.pixels {
        *own = match alpha {
            Alpha::Blend => *own,
            Alpha::Mask(least) if u16::from(*own) < least => 0,
            Alpha::Mask(_) | Alpha::Opaque => 255,
        };
    }
    if mirrored[0] {
        let rows = picture.pixels.chunks_exact(picture.width);
        picture.pixels = rows.flat_map(|row| row.iter().chain(row.iter().rev())).copied().collect();
        picture.width *= 2;
    }
    if mirrored[1] {
        let upside_down: Vec<_> =
            picture.pixels.chunks_exact(picture.width).rev().flatten().copied().collect();
        picture.pixels.extend(upside_down);
        picture.height *= 2;
    }
    picture
}
