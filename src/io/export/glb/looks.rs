//! Writes meshes, each once however many nodes use it.

use std::collections::HashMap;

use glam::Vec3;
use serde_json::{Value, json};

use super::document::{Document, Usage};
use super::forms::{Look, address};
use super::materials::Materials;
use crate::engines::rig::{Influence, Skin, Skinning};

/// Everything is known by its address, which stays its own while the recording holds it.
#[derive(Default)]
pub(super) struct Looks {
    geometries: HashMap<Vec<usize>, Value>,
    materials: Materials,
}

impl Looks {
    /// `names` are those of its morph targets, if they have any.
    pub fn mesh(&mut self, document: &mut Document, look: &Look, names: &[&str]) -> usize {
        let part = &look.part;
        let mut key = vec![address(&part.mesh), look.skinning as usize];
        key.extend(part.skin.iter().map(address));
        key.extend(part.targets.iter().map(|target| address(&target.displacement)));
        let mut primitive = self.geometries.entry(key).or_insert_with(|| geometry(document, look)).clone();
        primitive["material"] = json!(self.materials.add(document, look));
        let mut mesh = json!({"primitives": [primitive]});
        if !names.is_empty() {
            mesh["extras"] = json!({"targetNames": names});
        }
        document.add_once("meshes", mesh)
    }
}

/// A primitive, but for its material.
fn geometry(document: &mut Document, look: &Look) -> Value {
    let mesh = &look.part.mesh;
    let mut vectors = |vectors: &[Vec3]| document.floats(vectors.iter().map(Vec3::to_array), Usage::Vertices);
    let mut shape = |positions, normals, tangents: &[Vec3]| {
        let mut shape = json!({"POSITION": vectors(positions), "NORMAL": vectors(normals)});
        if !tangents.is_empty() {
            shape["TANGENT"] = json!(vectors(tangents));
        }
        shape
    };
    let mut attributes = shape(&mesh.positions, &mesh.normals, &[]);
    let moves = look.part.targets.iter().map(|target| &target.displacement);
    let targets: Vec<Value> =
        moves.map(|moved| shape(&moved.positions, &moved.normals, &moved.tangents)).collect();
    for (name, uvs) in [("TEXCOORD_0", &*mesh.uvs), ("TEXCOORD_1", &mesh.second_uvs)] {
        if !uvs.is_empty() {
            attributes[name] = json!(document.floats(uvs.iter().map(|uv| uv.to_array()), Usage::Vertices));
        }
    }
    if !mesh.tangents.is_empty() {
        attributes["TANGENT"] =
            json!(document.floats(mesh.tangents.iter().map(|it| it.to_array()), Usage::Vertices));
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
