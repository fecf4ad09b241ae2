//! Writes materials, and their textures, samplers and images.

use std::borrow::Cow;
use std::collections::HashMap;

use glam::{Affine2, Vec2, Vec3};
use serde_json::{Value, json};

use super::document::{Document, Usage};
use super::forms::{Look, address};
use crate::geometry::Mesh;
use crate::io::export::png;
use crate::scene::{Finish, Map, Material, Slot, Wrap};

/// The numbers that glTF has from OpenGL.
const NEAREST: u32 = 9728;
const LINEAR: u32 = 9729;
const TRILINEAR: u32 = 9987;
const CLAMP: u32 = 33071;
const MIRROR: u32 = 33648;
const REPEAT: u32 = 10497;

/// How much of what is behind it a picture lets through.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cover {
    Whole,
    /// Each pixel is either opaque or clear.
    Holed,
    Partial,
}

#[derive(Default)]
pub(super) struct Materials {
    /// By the picture's address, which stays its own while the recording holds it, and its replaced channels.
    images: HashMap<(usize, [bool; 2]), (usize, Cover)>,
}

impl Materials {
    /// Returns its index.
    pub fn add(&mut self, document: &mut Document, look: &Look) -> usize {
        let (mesh, material) = (&*look.part.mesh, &look.finish.material);
        let color = look.finish.color.map(|part| part.clamp(0.0, 1.0));
        let Finish { roughness, metal, .. } = material.finish;
        let mut json = json!({
            "pbrMetallicRoughness": {"baseColorFactor": color, "metallicFactor": metal, "roughnessFactor": roughness},
            "doubleSided": !mesh.closed && !material.is_one_sided,
        });
        let is_used = |map: &&Map| !mesh.uvs.is_empty() && (map.slot == Slot::Color || !material.unlit);
        let mut maps: Vec<Map> = material.maps.iter().filter(is_used).cloned().collect();
        if material.unlit {
            *extension(&mut json, "unlit") = json!({});
        } else {
            write_finish(&mut json, material, Vec3::from_slice(&color), mesh);
            let paint = maps.iter().find(|map| map.slot == Slot::Color).filter(|_| glows_only(material));
            maps.extend(paint.cloned().map(|paint| Map { slot: Slot::Emit, ..paint }));
        }
        let is_partial = color[3] < 1.0 || mesh.colors.iter().any(|color| color.w < 1.0);
        let mut cover = if is_partial { Cover::Partial } else { Cover::Whole };
        for map in &maps {
            let (image, own) = self.image(document, map);
            cover = if map.slot == Slot::Color { cover.max(own) } else { cover };
            *place_of(&mut json, map.slot) = texture_info(document, map, image, mesh);
        }
        match cover {
            Cover::Whole => {}
            Cover::Holed => json["alphaMode"] = json!("MASK"),
            Cover::Partial => json["alphaMode"] = json!("BLEND"),
        }
        for name in json["extensions"].as_object().into_iter().flat_map(|all| all.keys()) {
            document.uses(name);
        }
        document.add_once("materials", json)
    }

    fn image(&mut self, document: &mut Document, map: &Map) -> (usize, Cover) {
        *self.images.entry((address(&map.picture), map.replaced)).or_insert_with(|| {
            let mut picture = Cow::Borrowed(&*map.picture);
            for channel in [1, 2].into_iter().filter(|channel| map.replaced[channel - 1]) {
                picture.to_mut().pixels.iter_mut().for_each(|pixel| pixel[channel] = u8::MAX);
            }
            let of_pixel = |pixel: &[u8; 4]| match pixel[3] {
                255 => Cover::Whole,
                0 => Cover::Holed,
                _ => Cover::Partial,
            };
            let cover = picture.pixels.iter().map(of_pixel).max().unwrap_or(Cover::Whole);
            let (mut bytes, alpha) = (Vec::new(), cover != Cover::Whole);
            let writer = png::encoder(&mut bytes, (picture.width, picture.height), alpha).write_header();
            // Writing to memory fails only for a picture of no pixels, which no loader gives.
            let _ =
                writer.and_then(|mut writer| writer.write_image_data(&png::channels(&picture.pixels, alpha)));
            let view = document.view(&bytes, Usage::Other);
            (document.add("images", json!({"bufferView": view, "mimeType": "image/png"})), cover)
        })
    }
}

/// Whether all that it gives off is its own colour.
fn glows_only(material: &Material) -> bool {
    material.finish.glow > 0.0 && material.finish.emit == Vec3::ZERO && material.map(Slot::Emit).is_none()
}

/// Whether its glow varies over the mesh in a way that glTF's emission cannot.
pub(super) fn loses_glow(material: &Material, mesh: &Mesh) -> bool {
    let has_pattern = material.texture().is_some() || material.map(Slot::Emit).is_some();
    let is_lost = !mesh.colors.is_empty() || has_pattern && !glows_only(material);
    is_lost && material.finish.glow > 0.0 && !material.unlit
}

fn extension<'a>(material: &'a mut Value, name: &str) -> &'a mut Value {
    &mut material["extensions"][format!("KHR_materials_{name}")]
}

/// Writes what differs from glTF's defaults.
fn write_finish(json: &mut Value, material: &Material, color: Vec3, mesh: &Mesh) {
    let (finish, plain) = (material.finish, Finish::default());
    let emit = finish.emit * finish.strength + color * finish.glow;
    let strength = emit.max_element().max(1.0);
    if emit != Vec3::ZERO {
        json["emissiveFactor"] = json!((emit / strength).to_array());
    }
    if strength > 1.0 {
        extension(json, "emissive_strength")["emissiveStrength"] = json!(strength);
    }
    // The factor stops at 1, and the colour does not.
    let specular_color = finish.specular_color * finish.specular.max(1.0);
    if finish.specular < 1.0 {
        extension(json, "specular")["specularFactor"] = json!(finish.specular);
    }
    if specular_color != Vec3::ONE {
        extension(json, "specular")["specularColorFactor"] = json!(specular_color.to_array());
    }
    if finish.ior != plain.ior {
        extension(json, "ior")["ior"] = json!(finish.ior.max(1.0));
    }
    if finish.coat > 0.0 {
        *extension(json, "clearcoat") =
            json!({"clearcoatFactor": finish.coat, "clearcoatRoughnessFactor": finish.coat_roughness});
    }
    if finish.glass > 0.0 {
        extension(json, "transmission")["transmissionFactor"] = json!(finish.glass);
    }
    if finish.glass > 0.0 && finish.is_solid {
        let size = mesh.bounds.size();
        let volume = extension(json, "volume");
        volume["thicknessFactor"] = json!(size.min_element().max(1e-3 * size.max_element()));
        let most = finish.absorption.max_element();
        if most > 0.0 {
            volume["attenuationDistance"] = json!(1.0 / most);
            volume["attenuationColor"] = json!(finish.absorption.to_array().map(|it| libm::expf(-it / most)));
        }
    }
}

fn place_of(material: &mut Value, slot: Slot) -> &mut Value {
    match slot {
        Slot::Color => &mut material["pbrMetallicRoughness"]["baseColorTexture"],
        Slot::RoughnessAndMetal => &mut material["pbrMetallicRoughness"]["metallicRoughnessTexture"],
        Slot::Emit => &mut material["emissiveTexture"],
        Slot::Normals => &mut material["normalTexture"],
        Slot::Occlusion => &mut material["occlusionTexture"],
        Slot::Specular => &mut extension(material, "specular")["specularTexture"],
        Slot::SpecularColor => &mut extension(material, "specular")["specularColorTexture"],
        Slot::Glass => &mut extension(material, "transmission")["transmissionTexture"],
        Slot::Coat => &mut extension(material, "clearcoat")["clearcoatTexture"],
        Slot::CoatRoughness => &mut extension(material, "clearcoat")["clearcoatRoughnessTexture"],
        Slot::CoatNormals => &mut extension(material, "clearcoat")["clearcoatNormalTexture"],
    }
}

fn texture_info(document: &mut Document, map: &Map, image: usize, mesh: &Mesh) -> Value {
    let is_on_second = map.is_on_second_uvs && !mesh.second_uvs.is_empty();
    let uvs = if is_on_second { &mesh.second_uvs } else { &mesh.uvs };
    let is_beyond = |uv: &Vec2| (map.transform.transform_point2(*uv) - 0.5).abs().max_element() > 0.5001;
    let [across, down] = map.wraps.map(|wrap| match wrap {
        Wrap::AsNeeded if uvs.iter().any(is_beyond) => REPEAT,
        Wrap::AsNeeded | Wrap::Clamp => CLAMP,
        Wrap::Repeat => REPEAT,
        Wrap::Mirror => MIRROR,
    });
    let enlarging = if map.is_blocky { NEAREST } else { LINEAR };
    let sampler = json!({"magFilter": enlarging, "minFilter": TRILINEAR, "wrapS": across, "wrapT": down});
    let texture = json!({"source": image, "sampler": document.add_once("samplers", sampler)});
    let mut info = json!({"index": document.add_once("textures", texture)});
    if is_on_second {
        info["texCoord"] = json!(1);
    }
    match map.slot {
        _ if map.strength == 1.0 => {}
        Slot::Occlusion => info["strength"] = json!(map.strength),
        Slot::Normals | Slot::CoatNormals => info["scale"] = json!(map.strength),
        _ => {}
    }
    if map.transform != Affine2::IDENTITY {
        let (x, y) = (map.transform.matrix2.x_axis, map.transform.matrix2.y_axis);
        let along = x.try_normalize().or((-y.perp()).try_normalize()).unwrap_or(Vec2::X);
        document.uses("KHR_texture_transform");
        info["extensions"]["KHR_texture_transform"] = json!({
            "offset": map.transform.translation.to_array(),
            "rotation": -libm::atan2f(along.y, along.x),
            "scale": [x.dot(along), y.dot(along.perp())],
        });
    }
    info
}
