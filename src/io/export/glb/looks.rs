//! Writes meshes, materials and textures, each once however many nodes use it.

use std::collections::HashMap;

use glam::Vec3;
use serde_json::{Value, json};

use super::document::{Document, Usage};
use super::forms::{Look, address};
use crate::engines::rig::{Influence, Skin, Skinning};
use crate::io::export::png;
use crate::scene::Picture;

/// The number that glTF has from OpenGL for this filter.
const NEAREST: u32 = 9728;

/// Everything is known by its address, which stays its own while the recording holds it.
#[derive(Default)]
pub(super) struct Looks {
    geometries: HashMap<Vec<usize>, Value>,
    textures: HashMap<(usize, bool), usize>,
    /// By their JSON.
    written: HashMap<String, usize>,
}

impl Looks {
    /// `names` are those of its morph targets, if they have any.
    pub fn mesh(&mut self, document: &mut Document, look: &Look, names: &[&str]) -> usize {
        let part = &look.part;
        let mut key = vec![address(&part.mesh), look.skinning as usize];
        key.extend(part.skin.iter().map(address));
        key.extend(part.targets.iter().map(|target| address(&target.displacement)));
        let mut primitive = self.geometries.entry(key).or_insert_with(|| geometry(document, look)).clone();
        let material = self.material(document, look);
        primitive["material"] = json!(self.once(document, "materials", material));
        let mut mesh = json!({"primitives": [primitive]});
        if !names.is_empty() {
            mesh["extras"] = json!({"targetNames": names});
        }
        self.once(document, "meshes", mesh)
    }

    fn once(&mut self, document: &mut Document, list: &'static str, item: Value) -> usize {
        *self.written.entry(item.to_string()).or_insert_with(|| document.add(list, item))
    }

    fn material(&mut self, document: &mut Document, look: &Look) -> Value {
        let (mesh, material) = (&look.part.mesh, &look.finish.material);
        let color = look.finish.color.map(|part| part.clamp(0.0, 1.0));
        let (roughness, glow) = (material.finish.roughness, material.finish.glow);
        let is_blocky = material.map(crate::scene::Slot::Color).is_some_and(|map| map.is_blocky);
        let mut json = json!({
            "pbrMetallicRoughness": {"baseColorFactor": color, "metallicFactor": 0, "roughnessFactor": roughness},
            "doubleSided": !mesh.closed,
        });
        let texture = material.texture().filter(|_| !mesh.uvs.is_empty());
        if glow > 0.0 {
            json["emissiveFactor"] = color[..3].iter().map(|part| (part * glow).min(1.0)).collect();
        }
        if let Some(picture) = texture {
            let index = *self
                .textures
                .entry((address(picture), is_blocky))
                .or_insert_with(|| add_texture(document, picture, is_blocky));
            json["pbrMetallicRoughness"]["baseColorTexture"] = json!({"index": index});
            if glow > 0.0 {
                json["emissiveTexture"] = json!({"index": index});
            }
        }
        let color_has_alpha = color[3] < 1.0 || mesh.colors.iter().any(|color| color.w < 1.0);
        if color_has_alpha || texture.is_some_and(|picture| picture.has_alpha()) {
            json["alphaMode"] = json!("BLEND");
        }
        if material.unlit {
            document.uses("KHR_materials_unlit");
            json["extensions"] = json!({"KHR_materials_unlit": {}});
        }
        json
    }
}

fn add_texture(document: &mut Document, picture: &Picture, is_blocky: bool) -> usize {
    let (mut bytes, alpha) = (Vec::new(), picture.has_alpha());
    let writer = png::encoder(&mut bytes, (picture.width, picture.height), alpha).write_header();
    // Writing to memory fails only for a picture of no pixels, which no loader gives.
    let _ = writer.and_then(|mut writer| writer.write_image_data(&png::channels(&picture.pixels, alpha)));
    let view = document.view(&bytes, Usage::Other);
    let image = document.add("images", json!({"bufferView": view, "mimeType": "image/png"}));
    let mut texture = json!({"source": image});
    if is_blocky {
        texture["sampler"] = json!(document.add("samplers", json!({"magFilter": NEAREST})));
    }
    document.add("textures", texture)
}

/// A primitive, but for its material.
fn geometry(document: &mut Document, look: &Look) -> Value {
    let mesh = &look.part.mesh;
    let mut vectors = |vectors: &[Vec3]| document.floats(vectors.iter().map(Vec3::to_array), Usage::Vertices);
    let mut shape = |positions, normals| json!({"POSITION": vectors(positions), "NORMAL": vectors(normals)});
    let mut attributes = shape(&mesh.positions, &mesh.normals);
    let moves = look.part.targets.iter().map(|target| &target.displacement);
    let targets: Vec<Value> = moves.map(|moved| shape(&moved.positions, &moved.normals)).collect();
    if !mesh.uvs.is_empty() {
        attributes["TEXCOORD_0"] =
            json!(document.floats(mesh.uvs.iter().map(|uv| uv.to_array()), Usage::Vertices));
    }
    if !mesh.colors.is_empty() {
        let colors = mesh.colors.iter().map(|color| color.to_array().map(|part| part.clamp(0.0, 1.0)));
        attributes["COLOR_0"] = json!(document.floats(colors, Usage::Vertices));
    }
    if let Some(skin) = &look.part.skin {
        let vertices: Vec<_> =
            (0..mesh.positions.len()).map(|vertex| influences(skin, vertex, look.skinning)).collect();
        for set in 0..vertices.iter().map(Vec::len).max().unwrap_or(0).div_ceil(4) {
            let four = |all: &Vec<Influence>| {
                [0, 1, 2, 3].map(|slot| all.get(4 * set + slot).copied().unwrap_or_default())
            };
            let joints = vertices.iter().map(|all| four(all).map(|influence| influence.bone as u16));
            attributes[format!("JOINTS_{set}")] = json!(document.joints(joints));
            let weights = vertices.iter().map(|all| four(all).map(|influence| influence.weight));
            attributes[format!("WEIGHTS_{set}")] = json!(document.floats(weights, Usage::Vertices));
        }
    }
    let mut primitive = json!({"attributes": attributes, "indices": document.indices(&mesh.triangles)});
    if !targets.is_empty() {
        primitive["targets"] = targets.into();
    }
    primitive
}

/// glTF allows a vertex to name each bone only once.
fn influences(skin: &Skin, vertex: usize, skinning: Skinning) -> Vec<Influence> {
    if skinning == Skinning::Rigid {
        let heaviest = skin.influences(vertex).take(1);
        return heaviest.map(|influence| Influence { weight: 1.0, ..influence }).collect();
    }
    let mut merged: Vec<Influence> = Vec::new();
    for influence in skin.influences(vertex) {
        match merged.iter_mut().find(|other| other.bone == influence.bone) {
            Some(other) => other.weight += influence.weight,
            None => merged.push(influence),
        }
    }
    merged
}
