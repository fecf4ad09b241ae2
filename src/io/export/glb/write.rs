//! Turns a recording into glTF nodes and skins.

use std::collections::BTreeSet;

use glam::{DAffine3, DMat4};
use serde_json::{Value, json};

use super::animation::Animation;
use super::builder::{GlbBuilder, Item};
use super::document::{Document, Usage};
use super::forms::{Forms, Look};
use super::looks::Looks;
use super::snapshot::{Content, NUMBERS, ROTATION, SCALE, TRANSLATION, lamp_name};
use super::track::{GlbTrack, is_near};
use super::variants::{Variant, Variants, Weights};
use super::viewing;
use crate::engines::rig::{Bone, Skin};

pub(super) struct GlbWriter<'a> {
    builder: &'a GlbBuilder,
    pub document: Document,
    pub animation: Animation,
    pub lost: BTreeSet<&'static str>,
    looks: Looks,
    variants: Variants,
    /// The nodes of variants, as JSON, which come after those of the items.
    extra_nodes: Vec<String>,
}

impl GlbBuilder {
    /// The file, unless it is too large for the format, and what it could not hold. `aspect` is the picture's width
    /// over its height. Each item becomes the node of the same index.
    pub fn finish(self, fps: f64, aspect: f64) -> (Option<Vec<u8>>, Vec<&'static str>) {
        let mut writer = GlbWriter {
            builder: &self,
            document: Document::default(),
            animation: Animation::new(self.frames() as f64, fps),
            lost: self.lost.clone(),
            looks: Looks::default(),
            variants: Variants::default(),
            extra_nodes: Vec::new(),
        };
        let items = &self.items;
        // A skinned mesh goes where its joints take it.
        let is_skinned =
            |item: &Item| matches!(&item.content, Content::Shape(look) if look.part.skin.is_some());
        let (mut children, mut roots) = (vec![Vec::new(); items.len()], Vec::new());
        for (index, item) in items.iter().enumerate() {
            let parent = item.parent.filter(|_| !is_skinned(item));
            parent.map_or(&mut roots, |parent| &mut children[parent]).push(index);
        }
        for (index, (item, mut children)) in items.iter().zip(children).enumerate() {
            let numbers = &item.tracks[NUMBERS];
            let mut node = match &item.content {
                Content::Node(name) => json!({"name": **name}),
                Content::Figure(_) => json!({"name": "figure"}),
                Content::Joint(skeleton, joint) => json!({"name": skeleton.joints()[*joint].name}),
                Content::Camera => {
                    json!({"name": "camera", "camera": viewing::camera(&mut writer, numbers, aspect as f32)})
                }
                Content::Sun(sun) => {
                    json!({"name": "sun", "extensions": viewing::sun(&mut writer, sun, numbers)})
                }
                Content::Lamp(lamp) => {
                    let light = viewing::lamp(&mut writer, lamp, numbers, item.squared_reach);
                    json!({"name": lamp_name(lamp), "extensions": light})
                }
                Content::Shape(_) => json!({}),
            };
            if let Some(forms) = &item.forms {
                children.extend(writer.shape((index, &mut node), forms, numbers));
            }
            if !children.is_empty() {
                node["children"] = json!(children);
            }
            if !is_skinned(item) {
                writer.transform((index, &mut node), item);
            }
            writer.document.add("nodes", node);
        }

        let GlbWriter { mut document, animation, extra_nodes, lost, .. } = writer;
        extra_nodes.into_iter().for_each(|node| _ = document.add("nodes", node));
        document.add("scenes", if roots.is_empty() { json!({}) } else { json!({"nodes": roots}) });
        animation.finish(&mut document);
        (document.into_glb(), lost.into_iter().collect())
    }
}

/// A node's index, and its JSON.
type JsonNode<'a> = (usize, &'a mut Value);

impl GlbWriter<'_> {
    fn transform(&mut self, (index, node): JsonNode, item: &Item) {
        let mut rests = [TRANSLATION, ROTATION, SCALE].map(|channel| item.tracks[channel].first().to_vec());
        if let Content::Joint(skeleton, joint) = &item.content {
            let joint = &skeleton.joints()[*joint];
            rests = [
                joint.offset.as_vec3().to_array().into(),
                joint.socket.rest.normalize().as_quat().to_array().into(),
                joint.scale.as_vec3().to_array().into(),
            ];
        }
        let defaults: [(&str, &[f32]); 3] =
            [("translation", &[0.0; 3]), ("rotation", &[0.0, 0.0, 0.0, 1.0]), ("scale", &[1.0; 3])];
        for (((path, default), rest), track) in defaults.into_iter().zip(rests).zip(&item.tracks) {
            self.property((index, node), path, track, [&rest, default]);
        }
    }

    fn property(
        &mut self,
        (index, node): JsonNode,
        path: &str,
        track: &GlbTrack,
        [rest, default]: [&[f32]; 2],
    ) {
        if !is_near(default, rest) {
            node[path] = json!(rest);
        }
        let width = if path == "weights" { 1 } else { rest.len() };
        let sampler = self.animation.sampler(&mut self.document, track, rest, width);
        self.animation.drive(sampler, index, path);
    }

    /// Gives the node the shape's mesh; or if it has several, returns the children that hold them.
    fn shape(&mut self, (index, node): JsonNode, forms: &Forms, numbers: &GlbTrack) -> Vec<usize> {
        let variants = self.variants.of(&forms.all, numbers, self.builder.frames() as f64);
        let is_shared =
            variants.iter().any(|variant| matches!(variant.weights, Weights::BlendShapes | Weights::Shear));
        let shared =
            is_shared.then(|| self.animation.sampler(&mut self.document, numbers, numbers.first(), 1));
        let shared = (numbers.first(), shared.flatten());
        if let [variant] = &variants[..] {
            self.variant((index, node), variant, shared);
            return Vec::new();
        }
        let child = |variant: &Variant| {
            let (index, mut node) = (self.builder.items.len() + self.extra_nodes.len(), json!({}));
            self.variant((index, &mut node), variant, shared);
            self.property((index, &mut node), "scale", &variant.shown, [variant.shown.first(), &[1.0; 3]]);
            self.extra_nodes.push(node.to_string());
            index
        };
        variants.iter().map(child).collect()
    }

    /// `shared` is the shape's numbers at the start, and their sampler.
    fn variant(&mut self, (index, node): JsonNode, variant: &Variant, shared: (&[f32], Option<usize>)) {
        let Look { part, figure, .. } = &variant.look;
        let figure = figure.and_then(|figure| self.builder.by_id.get(&figure).copied());
        let names = match (figure.map(|figure| &self.builder.items[figure].content), &variant.weights) {
            (Some(Content::Figure(skeleton)), Weights::BlendShapes) => {
                part.targets.iter().map(|target| skeleton.morphs[target.morph].name.as_str()).collect()
            }
            _ => Vec::new(),
        };
        node["mesh"] = json!(self.looks.mesh(&mut self.document, &variant.look, &names));
        if let Some((skin, figure)) = part.skin.as_deref().zip(figure) {
            node["skin"] = json!(self.skin(skin, figure));
        }
        match &variant.weights {
            Weights::None => {}
            Weights::Own(track) => self.property((index, node), "weights", track, [track.first(); 2]),
            Weights::BlendShapes | Weights::Shear => {
                if shared.0.iter().any(|&weight| weight != 0.0) {
                    node["weights"] = json!(shared.0);
                }
                self.animation.drive(shared.1, index, "weights");
            }
        }
    }

    /// A figure's joints are the items straight after it.
    fn skin(&mut self, skin: &Skin, figure: usize) -> usize {
        let matrix = |bind: DAffine3| {
            DMat4::from(if bind.is_finite() { bind } else { DAffine3::IDENTITY }).as_mat4().to_cols_array()
        };
        let matrices =
            self.document.floats(skin.bones.iter().map(|bone| matrix(bone.inverse_bind)), Usage::Other);
        let joints: Vec<usize> = skin.bones.iter().map(|Bone { joint, .. }| figure + 1 + joint).collect();
        self.document.add("skins", json!({"joints": joints, "inverseBindMatrices": matrices}))
    }
}
