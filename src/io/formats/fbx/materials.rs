//! Turns FBX's many shaders into the nearest material that the renderer has, and finds their textures.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Affine2, DVec3, Vec2, Vec3};
use ufbx::{MaterialMap, ShaderType, Texture, WrapMode};

use super::{Reading, property};
use crate::base::Files;
use crate::io::formats::layers::{Channel, Layer, Maps};
use crate::io::formats::model::Report;
use crate::io::formats::{file, image};
use crate::scene::{Finish, Material, Picture, Slot};

#[derive(Clone)]
pub(super) struct Coating {
    pub color: [f32; 4],
    pub material: Material,
    /// It names one for its paint, whether or not that was found.
    pub has_texture: bool,
    /// The names of the sets that are the mesh's first and second texture coordinates, as far as its maps need them.
    pub uv_sets: Vec<String>,
}

#[derive(Default)]
pub(super) struct Coatings {
    /// By the material's number.
    made: BTreeMap<u32, Coating>,
    /// By the file's number. `None` could not be read.
    pictures: BTreeMap<u32, Option<Arc<Picture>>>,
    maps: Maps,
}

/// From 0 to 1. A map of one number is a grey.
fn value(map: &MaterialMap) -> Option<DVec3> {
    let ufbx::Vec4 { x, y, z, .. } = map.value_vec4;
    let value = if map.value_components == 1 { DVec3::splat(x) } else { DVec3::new(x, y, z) };
    (map.has_value && value.is_finite()).then(|| value.clamp(DVec3::ZERO, DVec3::ONE))
}

/// The image behind a map: of several layers, the lowest.
fn texture(map: &MaterialMap) -> Option<&Texture> {
    let given = map.texture.as_deref().filter(|_| map.texture_enabled)?;
    given.file_textures.iter().map(|it| &**it).find(|it| it.has_file && is_named(it))
}

/// Blender writes a folder for an image that it has lost.
fn is_named(texture: &Texture) -> bool {
    !texture.content.is_empty() || file_name(texture).contains(char::is_alphanumeric)
}

/// The colour's image in a game's own shader, which only the name of its slot tells.
fn own_paint(material: &ufbx::Material) -> Option<&Texture> {
    let is_paint = |slot: &&ufbx::MaterialTexture| {
        let name = slot.material_prop.to_lowercase();
        ["diffuse", "albedo", "basecolor", "base_color", "maintex"].iter().any(|word| name.contains(word))
    };
    material
        .textures
        .iter()
        .filter(is_paint)
        .flat_map(|slot| &slot.texture.file_textures)
        .find(|it| it.has_file)
}

/// Maya varies the colour of transparency, and 3ds Max its factor. Blender gives the colour another use, but like most
/// others also states the result.
fn opacity(material: &ufbx::Material) -> f64 {
    let (fbx, pbr) = (&material.fbx, &material.pbr);
    let mean = |map| value(map).map(|color| color.element_sum() / 3.0);
    let stated = material.element.props.props.iter().find(|prop| prop.name == "Opacity");
    let opacity = if material.shader_type == ShaderType::BlenderPhong || is_physical(material) {
        mean(&pbr.opacity).unwrap_or(1.0)
    } else if let Some(stated) = stated {
        stated.value_vec4.x
    } else {
        1.0 - mean(&fbx.transparency_color).unwrap_or(1.0) * mean(&fbx.transparency_factor).unwrap_or(0.0)
    };
    // Programs disagree on which way round these go, but none means a surface to be invisible.
    if opacity > 0.0 { opacity.min(1.0) } else { 1.0 }
}

fn is_physical(material: &ufbx::Material) -> bool {
    material.features.pbr.enabled
}

fn share(map: &MaterialMap) -> Option<f32> {
    value(map).map(|value| value.x as f32)
}

/// The finish, but for what textures do to it. Only a physical shader's transmission is glass: a Phong shader's is its
/// transparency.
fn finish(material: &ufbx::Material) -> Finish {
    let (pbr, features, plain) = (&material.pbr, &material.features, Finish::default());
    let is_blenders = material.shader_type == ShaderType::BlenderPhong;
    let has_highlight = features.specular.enabled || is_physical(material);
    let mut finish = Finish {
        roughness: share(&pbr.roughness).filter(|_| has_highlight).unwrap_or(1.0),
        metal: share(&pbr.metalness).unwrap_or(0.0),
        emit: value(&pbr.emission_color).unwrap_or_default().as_vec3() * emission_factor(material),
        ..plain
    };
    let highlight = value(&pbr.specular_color).unwrap_or(DVec3::ONE).as_vec3();
    if is_physical(material) && !is_blenders {
        let ior = Some(pbr.specular_ior.value_vec4.x as f32).filter(|ior| (1.0..=10.0).contains(ior));
        finish.ior = ior.filter(|_| pbr.specular_ior.has_value).unwrap_or(plain.ior);
        (finish.specular, finish.specular_color) = (share(&pbr.specular_factor).unwrap_or(1.0), highlight);
        finish.glass = share(&pbr.transmission_factor).unwrap_or(0.0);
        finish.is_solid = finish.glass > 0.0 && !features.thin_walled.enabled;
        finish.coat = share(&pbr.coat_factor).unwrap_or(0.0);
        finish.coat_roughness = share(&pbr.coat_roughness).unwrap_or(0.0);
    } else if !is_blenders && pbr.specular_color.has_value && pbr.specular_color.texture.is_none() {
        let brightness = highlight.max_element() * share(&pbr.specular_factor).unwrap_or(1.0);
        finish.specular = Finish::specular_of_brightness(brightness);
    }
    finish
}

/// It may be over 1.
fn emission_factor(material: &ufbx::Material) -> f32 {
    let factor = &material.pbr.emission_factor;
    Some(factor.value_vec4.x as f32)
        .filter(|it| factor.has_value && it.is_finite())
        .map_or(1.0, |it| it.clamp(0.0, 1e6))
}

/// What would show, and is not read.
fn omissions(material: &ufbx::Material) -> Vec<&'static str> {
    let pbr = &material.pbr;
    let amounts = [
        (&pbr.specular_anisotropy, "anisotropy"),
        (&pbr.sheen_factor, "sheen"),
        (&pbr.subsurface_factor, "scattering"),
    ];
    let shown = amounts
        .into_iter()
        .filter(|(map, _)| share(map).is_some_and(|it| it > 0.0) || texture(map).is_some());
    let is_displaced = texture(&pbr.displacement_map).or(texture(&material.fbx.displacement)).is_some();
    shown.map(|(_, what)| what).chain(is_displaced.then_some("displacement")).collect()
}

impl Coatings {
    pub fn read(&mut self, reading: &Reading, material: &ufbx::Material, report: &mut Report) -> Coating {
        if let Some(made) = self.made.get(&material.element.typed_id) {
            return made.clone();
        }
        let omitted = omissions(material).join(", ");
        if !omitted.is_empty() {
            report.warn(reading.fault(&material.element, format!("it is shown without {omitted}")));
        }
        let (fbx, pbr, mut uv_sets) = (&material.fbx, &material.pbr, Vec::new());
        let mut layer = |texture: Option<&Texture>| {
            let texture = texture?;
            let warn = |reason| {
                let message = format!("the texture {} is left out: {reason}", file_name(texture));
                reading.fault(&material.element, message)
            };
            let load =
                || picture(reading, texture, report).map_err(|it| report.warn(warn(it))).ok().map(Arc::new);
            let picture = self.pictures.entry(texture.file_index).or_insert_with(load).clone()?;
            let set = texture.uv_set.to_string();
            if !uv_sets.contains(&set) && uv_sets.len() < 2 {
                uv_sets.push(set.clone());
            }
            let is_clamped = [texture.wrap_u, texture.wrap_v].map(|wrap| wrap == WrapMode::Clamp);
            let mut layer = Layer::new(picture, placing(texture), is_clamped);
            layer.map.is_on_second_uvs = uv_sets.get(1) == Some(&set);
            Some(layer)
        };
        let named = texture(&pbr.base_color).or(texture(&fbx.diffuse_color)).or_else(|| own_paint(material));
        let mask =
            [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor].into_iter().find_map(texture);
        // One image for both means its alpha.
        let is_one = named.map(|it| it.file_index) == mask.map(|it| it.file_index);
        let channel = if is_one { Channel::One(3) } else { Channel::Cover };
        let (paint, cover) = (layer(named), layer(mask).map(|it| Layer { channel, ..it }));
        let bumps = layer(texture(&pbr.normal_map).or(texture(&fbx.normal_map)).or(texture(&fbx.bump)));
        // A Phong shader's is a map of shininess. Blender puts roughness there as it is.
        let is_shine = !is_physical(material) && material.shader_type != ShaderType::BlenderPhong;
        let inverted = |layer: Layer| layer.adjusted(|it| 1.0 - it);
        let roughness = layer(texture(&pbr.roughness)).map(|it| if is_shine { inverted(it) } else { it });
        let roughness = roughness.or_else(|| layer(texture(&pbr.glossiness)).map(inverted));
        let [metal, emit, occlusion, specular, coat, coat_roughness, coat_bumps] = [
            &pbr.metalness,
            &pbr.emission_color,
            &pbr.ambient_occlusion,
            &pbr.specular_color,
            &pbr.coat_factor,
            &pbr.coat_roughness,
            &pbr.coat_normal,
        ]
        .map(|map| layer(texture(map)));
        let glass = layer(texture(&pbr.transmission_factor).filter(|_| is_physical(material)));

        // A texture takes a value's place, and what is left there is often black.
        let own = value(&pbr.base_color).or(value(&fbx.diffuse_color)).unwrap_or(DVec3::splat(0.8));
        let color = match (named, &paint) {
            (Some(_), Some(_)) => DVec3::ONE,
            (Some(_), None) if own == DVec3::ZERO => DVec3::splat(0.8),
            _ => own,
        };
        let mut finish = finish(material);
        for (layer, value) in [
            (&roughness, &mut finish.roughness),
            (&metal, &mut finish.metal),
            (&glass, &mut finish.glass),
            (&coat, &mut finish.coat),
            (&coat_roughness, &mut finish.coat_roughness),
        ] {
            *value = if layer.is_some() { 1.0 } else { *value };
        }
        if specular.is_some() {
            finish.specular_color = Vec3::ONE;
        }
        if pbr.emission_color.texture.is_some() {
            finish.emit = Vec3::splat(if emit.is_some() { emission_factor(material) } else { 0.0 });
        }
        let maps = &mut self.maps;
        // Exporters that copy the paint's colour there mean the paint to give off light, and not to be washed out.
        let glowing = paint.clone().filter(|_| emit.is_none() && finish.emit != Vec3::ZERO);
        let all = [
            maps.color(paint.as_ref(), cover.as_ref()),
            maps.single(Slot::Emit, emit.or(glowing).as_ref()),
            maps.normals(Slot::Normals, bumps.as_ref()),
            maps.roughness_and_metal(roughness.as_ref(), metal.as_ref()),
            maps.single(Slot::Occlusion, occlusion.as_ref()),
            maps.single(Slot::SpecularColor, specular.as_ref()),
            maps.single(Slot::Glass, glass.as_ref()),
            maps.single(Slot::Coat, coat.as_ref()),
            maps.single(Slot::CoatRoughness, coat_roughness.as_ref()),
            maps.normals(Slot::CoatNormals, coat_bumps.as_ref()),
        ];
        let coating = Coating {
            color: color.extend(if mask.is_some() { 1.0 } else { opacity(material) }).as_vec4().into(),
            material: all.into_iter().fold(Material { finish, ..Material::default() }, Material::with),
            has_texture: named.is_some(),
            uv_sets,
        };
        self.made.insert(material.element.typed_id, coating.clone());
        coating
    }
}

fn placing(texture: &Texture) -> Affine2 {
    let part = |name| property(&texture.element.props, name).map(DVec3::as_vec3);
    Affine2::from_scale_angle_translation(
        part("Scaling").map_or(Vec2::ONE, Vec3::truncate),
        part("Rotation").unwrap_or_default().z.to_radians(),
        part("Translation").unwrap_or_default().truncate(),
    )
}

fn names(texture: &Texture) -> impl Iterator<Item = &str> {
    [&*texture.relative_filename, &*texture.absolute_filename].into_iter().filter(|name| !name.is_empty())
}

fn file_name(texture: &Texture) -> &str {
    names(texture).next().and_then(|name| name.rsplit(['/', '\\']).next()).unwrap_or_default()
}

/// The error is a clause about the image.
fn picture(reading: &Reading, texture: &Texture, report: &mut Report) -> Result<Picture, String> {
    // Of the textures that name one file, only one holds it.
    let shared = reading.scene.texture_files.get(texture.file_index as usize).map(|file| &file.content);
    let held = shared.into_iter().chain([&texture.content]).find(|content| !content.is_empty());
    let mut from_file =
        |ending| image::decode(&report.read(&find(report.files, reading.file, texture, ending))?);
    // Packs often name a PSD or a TIFF, and come with a PNG.
    held.map_or_else(|| from_file(None), |content| image::decode(content))
        .or_else(|reason| from_file(Some("png")).or(Err(reason)))
}

/// Looks where the model says, and then where programs and stores put textures, perhaps for a file with another
/// `ending`. If it is nowhere, this is the place beside the model.
fn find(files: &dyn Files, model: &Path, texture: &Texture, ending: Option<&str>) -> PathBuf {
    let ended = |name: &str| match ending.zip(name.rsplit_once('.')) {
        Some((ending, (stem, _))) => format!("{stem}.{ending}"),
        None => name.to_owned(),
    };
    let name = ended(file_name(texture));
    let own_folder = format!("{}.fbm", model.file_stem().unwrap_or_default().to_string_lossy());
    let folders = [&own_folder, "textures", "texture", "../textures", "../texture", ".."];
    let places = names(texture).map(ended).chain(folders.map(|folder| format!("{folder}/{name}")));
    let mut paths = places.map(|place| file::beside(files, model, &place));
    paths.find(|path| files.is_file(path)).unwrap_or_else(|| model.with_file_name(name))
}
