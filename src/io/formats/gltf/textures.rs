//! Reads a glTF texture as a map: its image, its sampler and its place on the mesh.

use std::collections::BTreeMap;
use std::sync::Arc;

use glam::{Affine2, DVec2};

use super::accessors::Buffers;
use super::container::fetch;
use super::extensions::source;
use super::json::Json;
use crate::io::formats::image;
use crate::io::formats::model::{ReadError, ReadResult, Report};
use crate::scene::{Map, Picture, Slot, Wrap};

const NEAREST: usize = 9728;
const CLAMP: usize = 33071;
const MIRROR: usize = 33648;

/// What becomes of an image's alpha. The renderer always blends, so the other modes are worked into the pixels.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Alpha {
    Opaque,
    /// The least 8-bit alpha that shows.
    Mask(u16),
    Kept,
    /// It is a glossiness, to be multiplied by this over 255, and the image is to hold the roughness instead.
    Gloss(u8),
}

/// Each image, as each use of it needs it. `None` could not be read.
#[derive(Default)]
pub(super) struct Textures(BTreeMap<(usize, Alpha), Option<Arc<Picture>>>);

impl Textures {
    /// The map that `info` describes, and the number of the `TEXCOORD_n` that it goes by.
    pub fn map(
        &mut self,
        info: &Json,
        (slot, alpha): (Slot, Alpha),
        buffers: &Buffers,
        report: &mut Report,
    ) -> ReadResult<Option<(Map, usize)>> {
        let texture = info.get("index").follow("textures")?.1;
        let Some(source) = source(&texture) else {
            // An image of another kind is named among what the file's extensions lose.
            if !texture.get("extensions").exists() {
                report.warn(texture.fault("a texture is left out: it names no image"));
            }
            return Ok(None);
        };
        let Some(picture) = self.picture(source.follow("images")?, alpha, buffers, report) else {
            return Ok(None);
        };
        let sampler = match texture.find("sampler") {
            Some(reference) => reference.follow("samplers")?.1,
            None => texture.get("sampler"),
        };
        let wrap = |axis: &str| {
            sampler.get(axis).whole_or(0).map(|number| match number {
                CLAMP => Wrap::Clamp,
                MIRROR => Wrap::Mirror,
                _ => Wrap::Repeat,
            })
        };
        let placing = info.get("extensions").get("KHR_texture_transform");
        let transform = Affine2::from_scale_angle_translation(
            DVec2::from(placing.get("scale").numbers_or([1.0; 2])?).as_vec2(),
            -placing.get("rotation").number_or(0.0)? as f32,
            DVec2::from(placing.get("offset").numbers_or([0.0; 2])?).as_vec2(),
        );
        let strength = match slot {
            Slot::Normals | Slot::CoatNormals => info.get("scale").number_or(1.0)?,
            Slot::Occlusion => info.get("strength").number_or(1.0)?.clamp(0.0, 1.0),
            _ => 1.0,
        };
        let map = Map {
            wraps: [wrap("wrapS")?, wrap("wrapT")?],
            is_blocky: sampler.get("magFilter").whole_or(0)? == NEAREST,
            transform,
            strength: strength as f32,
            ..Map::new(slot, picture)
        };
        Ok(Some((map, placing.get("texCoord").whole_or(info.get("texCoord").whole_or(0)?)?)))
    }

    fn picture(
        &mut self,
        (index, image): (usize, Json),
        alpha: Alpha,
        buffers: &Buffers,
        report: &mut Report,
    ) -> Option<Arc<Picture>> {
        let load = || {
            let bytes = match image.find("uri") {
                Some(uri) => fetch(&uri, report),
                None => buffers.view(&image.get("bufferView")).map(|(bytes, _)| bytes.to_vec()),
            };
            let picture = bytes.and_then(|bytes| image::decode(&bytes).map_err(|reason| image.fault(reason)));
            let warn =
                |fault: ReadError| report.warn(fault.reworded(|why| format!("a texture is left out: {why}")));
            picture.map(Arc::new).map_err(warn).ok()
        };
        let whole = self.0.entry((index, Alpha::Kept)).or_insert_with(load).clone()?;
        let adapt = || match alpha {
            Alpha::Opaque | Alpha::Mask(..=255) if !whole.has_alpha() => Some(whole.clone()),
            _ => {
                let no_room = |fault: ReadError| report.warn(fault);
                buffers.spend(&image, whole.pixels.len() / 16).map_err(no_room).ok()?;
                let pixels = whole.pixels.iter().map(|&pixel| adapted(pixel, alpha)).collect();
                Some(Arc::new(Picture { pixels, ..*whole }))
            }
        };
        self.0.entry((index, alpha)).or_insert_with(adapt).clone()
    }
}

fn adapted([r, g, b, own]: [u8; 4], alpha: Alpha) -> [u8; 4] {
    match alpha {
        Alpha::Kept => [r, g, b, own],
        Alpha::Mask(least) if u16::from(own) < least => [r, g, b, 0],
        Alpha::Mask(_) | Alpha::Opaque => [r, g, b, 255],
        Alpha::Gloss(factor) => {
            [255, 255 - ((u16::from(own) * u16::from(factor) + 127) / 255) as u8, 255, 255]
        }
    }
}
