//! Which extensions are read, and naming what the others would have shown.

use std::collections::BTreeSet;

use super::json::Json;
use crate::io::formats::model::{ReadError, ReadResult, Report};

const READ: [&str; 20] = [
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_draco_mesh_compression",
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_transform",
    "VRM",
    "VRMC_vrm",
];

/// They change nothing in a picture.
const UNSEEN: [&str; 13] = [
    "CESIUM_RTC",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_structural_metadata",
    "KHR_audio_emitter",
    "KHR_implicit_shapes",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_physics_rigid_bodies",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MSFT_lod",
];

/// Each only refines a material: what it adds, and the number that it does nothing without.
const REFINING: [(&str, &str, &str); 5] = [
    ("KHR_materials_anisotropy", "anisotropy", "anisotropyStrength"),
    ("KHR_materials_diffuse_transmission", "diffuse transmission", "diffuseTransmissionFactor"),
    ("KHR_materials_dispersion", "dispersion", "dispersion"),
    ("KHR_materials_iridescence", "iridescence", "iridescenceFactor"),
    ("KHR_materials_sheen", "sheen", "sheenColorFactor"),
];

/// Each gives a texture an image in another format.
const IMAGES: [(&str, &str); 4] = [
    ("EXT_texture_astc", "ASTC"),
    ("EXT_texture_avif", "AVIF"),
    ("KHR_texture_basisu", "KTX2"),
    ("MSFT_texture_dds", "DDS"),
];

/// The model is still worth seeing without these.
const OTHERS: [(&str, &str); 6] = [
    ("EXT_lights_image_based", "its environment"),
    ("KHR_materials_variants", "other variants of its materials"),
    ("KHR_materials_volume_scatter", "scattering"),
    ("VRMC_materials_mtoon", "toon shading"),
    ("VRMC_node_constraint", "constraints"),
    ("VRMC_springBone", "swinging bones"),
];

/// What the file has that would show, and is not read.
#[derive(Default)]
pub(super) struct Omissions(BTreeSet<String>);

impl Omissions {
    /// Those of its extensions. It is an error if the file needs one that is unknown.
    pub fn of(root: &Json) -> ReadResult<Omissions> {
        let is_listed = |name: &str| {
            let named = REFINING.iter().map(|it| it.0).chain(IMAGES.iter().chain(&OTHERS).map(|it| it.0));
            READ.into_iter().chain(UNSEEN).chain(named).any(|known| known == name)
        };
        if let Some(needed) = root.get("extensionsRequired").items()?.iter().find(|it| !is_listed(it.text()))
        {
            let name = needed.text();
            let message =
                format!("it needs the extension {name}, which Anim lacks; export it again without that");
            return Err(needed.fault(message));
        }
        let mut all = Omissions::default();
        for name in root.get("extensionsUsed").items()?.iter().map(Json::text) {
            match OTHERS.iter().find(|it| it.0 == name) {
                Some((_, what)) => all.add(format!("{what} ({name})")),
                None if !is_listed(name) => all.add(format!("the extension {name:.60}")),
                None => {}
            }
        }
        for material in root.get("materials").items()? {
            for (name, what, amount) in REFINING {
                let amount = material.get("extensions").get(name).get(amount).value;
                let mut numbers = amount.as_array().into_iter().flatten().chain([amount]);
                if numbers.any(|number| number.as_f64().is_some_and(|number| number != 0.0)) {
                    all.add(format!("{what} ({name})"));
                }
            }
        }
        for texture in root.get("textures").items()?.iter().filter(|texture| source(texture).is_none()) {
            for (name, format) in IMAGES.iter().filter(|it| texture.get("extensions").get(it.0).exists()) {
                all.add(format!("{format} textures ({name})"));
            }
        }
        Ok(all)
    }

    pub fn add(&mut self, what: impl Into<String>) {
        const MOST_NAMED: usize = 20;
        if self.0.len() < MOST_NAMED {
            self.0.insert(what.into());
        }
    }

    pub fn warn(self, root: &Json, report: &mut Report) {
        if !self.0.is_empty() {
            let list = Vec::from_iter(self.0).join(", ");
            report.warn(ReadError::new(root.file, "", format!("it is shown without {list}")));
        }
    }
}

/// The reference to a texture's image, if it has one of a kind that can be read.
pub(super) fn source<'a>(texture: &Json<'a>) -> Option<Json<'a>> {
    texture.find("source").or_else(|| texture.get("extensions").get("EXT_texture_webp").find("source"))
}
