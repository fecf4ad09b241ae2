//! Reads a glTF material and its extensions.

use glam::{DVec3, Vec3};

use super::accessors::Buffers;
use super::json::Json;
use super::textures::{Alpha, Textures};
use crate::io::formats::model::{ReadResult, Report};
use crate::scene::{Finish, Material, Slot};

/// Stands for the infinite index at which a surface reflects just its specular colour.
const ENDLESS_IOR: f32 = 1e4;

pub(super) struct Coating {
    pub color: [f32; 4],
    pub material: Material,
    pub alpha: Alpha,
    /// Which `TEXCOORD_n` the mesh's first and second texture coordinates are, as far as its maps need them.
    pub uv_sets: Vec<usize>,
}

fn share(json: Json, default: f64) -> ReadResult<f32> {
    Ok(json.number_or(default)?.clamp(0.0, 1.0) as f32)
}

fn color(json: Json, default: f64) -> ReadResult<Vec3> {
    Ok(DVec3::from(json.numbers_or([default; 3])?).as_vec3().max(Vec3::ZERO))
}

fn extension<'a>(material: &Json<'a>, name: &str) -> Json<'a> {
    material.get("extensions").get(&format!("KHR_materials_{name}"))
}

/// A `material` that is absent gives glTF's default one.
pub(super) fn coating(
    material: &Json,
    textures: &mut Textures,
    buffers: &Buffers,
    report: &mut Report,
) -> ReadResult<Coating> {
    let (metal, glossy) =
        (material.get("pbrMetallicRoughness"), extension(material, "pbrSpecularGlossiness"));
    let (source, prefix) = if glossy.exists() { (&glossy, "diffuse") } else { (&metal, "baseColor") };
    let [factor, paint] = ["Factor", "Texture"].map(|part| source.get(&format!("{prefix}{part}")));
    let mut own_color = factor.numbers_or([1.0; 4])?.map(|part| part.clamp(0.0, 1.0) as f32);
    let cutoff = material.get("alphaCutoff").number_or(0.5)? as f32;
    let alpha = match material.get("alphaMode").text() {
        "BLEND" => Alpha::Kept,
        "MASK" => Alpha::Mask((255.0 * cutoff / own_color[3]).ceil() as u16),
        _ => Alpha::Opaque,
    };
    if alpha != Alpha::Kept {
        own_color[3] = if matches!(alpha, Alpha::Mask(256..)) { 0.0 } else { 1.0 };
    }

    let unlit = extension(material, "unlit").exists();
    let (mut finish, mut wanted) = (Finish::default(), vec![(paint, Slot::Color, alpha)]);
    if !unlit {
        finish = self::finish(material)?;
        let others = lit_maps(material).into_iter();
        wanted.extend(others.map(|(info, slot)| {
            (info, slot, if slot == Slot::Specular { Alpha::Kept } else { Alpha::Opaque })
        }));
    }
    let gloss = share(glossy.get("glossinessFactor"), 1.0)?;
    if glossy.exists() && !unlit {
        // This is the same model exactly: no metal, and a head-on reflection that is given outright.
        let specular_color = color(glossy.get("specularFactor"), 1.0)?.min(Vec3::ONE);
        finish = Finish { roughness: 1.0 - gloss, metal: 0.0, ior: ENDLESS_IOR, specular_color, ..finish };
        let both = glossy.get("specularGlossinessTexture");
        wanted.retain(|(_, slot, _)| *slot != Slot::RoughnessAndMetal);
        wanted.push((both.clone(), Slot::SpecularColor, Alpha::Opaque));
        wanted.push((both, Slot::RoughnessAndMetal, Alpha::Gloss((255.0 * gloss).round() as u8)));
    }

    // The boundary of a volume has an inside, whatever the file says of its sides.
    let is_one_sided = material.get("doubleSided").value != true || finish.is_solid;
    let (mut made, mut uv_sets) =
        (Material { finish, unlit, is_one_sided, ..Material::default() }, Vec::new());
    for (info, slot, alpha) in wanted.into_iter().filter(|(info, ..)| info.exists()) {
        let Some((mut map, set)) = textures.map(&info, (slot, alpha), buffers, report)? else { continue };
        if !uv_sets.contains(&set) {
            if uv_sets.len() == 2 {
                report.warn(
                    info.fault("a texture is left out: a material can go by only two sets of coordinates"),
                );
                continue;
            }
            uv_sets.push(set);
        }
        map.is_on_second_uvs = set != uv_sets[0];
        if matches!(alpha, Alpha::Gloss(_)) {
            made.finish.roughness = 1.0;
        }
        made = made.with(map);
    }
    Ok(Coating { color: own_color, material: made, alpha, uv_sets })
}

fn finish(material: &Json) -> ReadResult<Finish> {
    let metal = material.get("pbrMetallicRoughness");
    let [specular, volume, coat] = ["specular", "volume", "clearcoat"].map(|name| extension(material, name));
    let strength = extension(material, "emissive_strength").get("emissiveStrength").number_or(1.0)?;
    let ior = extension(material, "ior").get("ior").number_or(1.5)? as f32;
    let glass = share(extension(material, "transmission").get("transmissionFactor"), 0.0)?;
    let is_solid = glass > 0.0 && volume.get("thicknessFactor").number_or(0.0)? > 0.0;
    // It is the colour that white light has after that distance.
    let left = color(volume.get("attenuationColor"), 1.0)?.clamp(Vec3::splat(1e-6), Vec3::ONE);
    let distance = volume.get("attenuationDistance").number_or(0.0)? as f32;
    let absorbs = is_solid && distance > 0.0;
    Ok(Finish {
        roughness: share(metal.get("roughnessFactor"), 1.0)?,
        metal: share(metal.get("metallicFactor"), 1.0)?,
        specular: share(specular.get("specularFactor"), 1.0)?,
        specular_color: color(specular.get("specularColorFactor"), 1.0)?,
        ior: if ior == 0.0 { ENDLESS_IOR } else { ior.clamp(1.0, ENDLESS_IOR) },
        emit: color(material.get("emissiveFactor"), 0.0)?.min(Vec3::splat(1e6))
            * strength.clamp(0.0, 1e6) as f32,
        glass,
        is_solid,
        absorption: if absorbs {
            left.map(|part| -libm::logf(part) / distance.max(1e-12))
        } else {
            Vec3::ZERO
        },
        coat: share(coat.get("clearcoatFactor"), 0.0)?,
        coat_roughness: share(coat.get("clearcoatRoughnessFactor"), 0.0)?,
        ..Finish::default()
    })
}

/// Where each map but the paint would be, those that show most first.
fn lit_maps<'a>(material: &Json<'a>) -> [(Json<'a>, Slot); 10] {
    let [specular, glass, coat] = ["specular", "transmission", "clearcoat"].map(|it| extension(material, it));
    [
        (material.get("normalTexture"), Slot::Normals),
        (material.get("pbrMetallicRoughness").get("metallicRoughnessTexture"), Slot::RoughnessAndMetal),
        (material.get("emissiveTexture"), Slot::Emit),
        (glass.get("transmissionTexture"), Slot::Glass),
        (material.get("occlusionTexture"), Slot::Occlusion),
        (specular.get("specularTexture"), Slot::Specular),
        (specular.get("specularColorTexture"), Slot::SpecularColor),
        (coat.get("clearcoatTexture"), Slot::Coat),
        (coat.get("clearcoatRoughnessTexture"), Slot::CoatRoughness),
        (coat.get("clearcoatNormalTexture"), Slot::CoatNormals),
    ]
}
