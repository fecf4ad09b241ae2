//! Turns FBX's many shaders into the nearest material that the renderer has, and finds their textures.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use glam::{Affine2, DVec3};
use ufbx::{MaterialMap, ShaderType, Texture};

use super::{Reading, property};
use crate::base::Files;
use crate::io::formats::model::Report;
use crate::io::formats::{file, image};
use crate::scene::{Finish, Map, Material, Picture, Slot};

#[derive(Clone)]
pub(super) struct Coating {
    pub color: [f32; 4],
    pub material: Material,
    /// It names one, whether or not that was found.
    pub has_texture: bool,
    pub uv_set: String,
    pub uv_transform: Affine2,
}

#[derive(Default)]
pub(super) struct Coatings {
    /// By the material's number.
    made: BTreeMap<u32, Coating>,
    /// By the files of the colour and of the transparency. `None` could not be read.
    pictures: BTreeMap<[Option<u32>; 2], Option<Arc<Picture>>>,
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

impl Coatings {
    pub fn read(&mut self, reading: &Reading, material: &ufbx::Material, report: &mut Report) -> Coating {
        if let Some(made) = self.made.get(&material.element.typed_id) {
            return made.clone();
        }
        let (fbx, pbr) = (&material.fbx, &material.pbr);
        let paint = texture(&pbr.base_color).or(texture(&fbx.diffuse_color)).or_else(|| own_paint(material));
        let mask =
            [&pbr.opacity, &fbx.transparency_color, &fbx.transparency_factor].into_iter().find_map(texture);
        let mut load = |texture: &Texture| {
            let warn = |reason| {
                reading.fault(
                    &material.element,
                    format!("the texture {} is left out: {reason}", file_name(texture)),
                )
            };
            picture(reading, texture, report).map_err(warn).map_err(|warning| report.warn(warning)).ok()
        };
        let files = [paint, mask].map(|texture| Some(texture?.file_index));
        let picture = self.pictures.entry(files).or_insert_with(|| {
            let paint = paint.and_then(&mut load);
            // One image for both means its alpha.
            if files[0] == files[1] { paint } else { masked(paint, mask.and_then(load)) }.map(Arc::new)
        });

        // A texture takes the colour's place, and what is left there is often black.
        let own = value(&pbr.base_color).or(value(&fbx.diffuse_color)).unwrap_or(DVec3::splat(0.8));
        let mut color = match (paint, &picture) {
            (Some(_), Some(_)) => DVec3::ONE,
            (Some(_), None) if own == DVec3::ZERO => DVec3::splat(0.8),
            _ => own,
        };
        // Light given off from only part of a texture is left out: the whole surface would glow.
        let emitted = value(&pbr.emission_color).unwrap_or_default()
            * value(&pbr.emission_factor).unwrap_or(DVec3::ONE);
        let is_partial = paint.is_some() || pbr.emission_color.texture.is_some();
        let mut glow = if is_partial { 0.0 } else { emitted.max_element() };
        if glow > color.max_element() {
            (color, glow) = (emitted, 1.0);
        }
        let roughness =
            value(&pbr.roughness).filter(|_| material.features.specular.enabled || is_physical(material));
        let alpha = if mask.is_some() { 1.0 } else { opacity(material) };

        let placing =
            |name| paint.or(mask).and_then(|it| property(&it.element.props, name)).map(DVec3::as_vec3);
        let coating = Coating {
            color: color.extend(alpha).as_vec4().into(),
            material: Material {
                finish: Finish {
                    glow: glow as f32,
                    roughness: roughness.map_or(1.0, |it| it.x as f32),
                    ..Finish::default()
                },
                ..Material::default()
            }
            .with(picture.clone().map(|it| Map::new(Slot::Color, it))),
            has_texture: paint.is_some(),
            uv_set: paint.or(mask).map(|it| it.uv_set.to_string()).unwrap_or_default(),
            uv_transform: Affine2::from_scale_angle_translation(
                placing("Scaling").map_or(glam::Vec2::ONE, |it| it.truncate()),
                placing("Rotation").unwrap_or_default().z.to_radians(),
                placing("Translation").unwrap_or_default().truncate(),
            ),
        };
        self.made.insert(material.element.typed_id, coating.clone());
        coating
    }
}

/// `paint` with the alpha of `mask`, or with its brightness if it has none. Without a mask it is opaque, since games
/// keep other things in alpha.
fn masked(paint: Option<Picture>, mask: Option<Picture>) -> Option<Picture> {
    let blank = |mask: &Picture| Picture { pixels: vec![[255; 4]; mask.pixels.len()], ..*mask };
    let mut paint = paint.or(mask.as_ref().map(blank))?;
    let has_alpha = mask.iter().flat_map(|mask| &mask.pixels).any(|pixel| pixel[3] < 255);
    let (width, height) = (paint.width, paint.height);
    for (at, pixel) in paint.pixels.iter_mut().enumerate() {
        pixel[3] = mask.as_ref().map_or(255, |mask| {
            let (x, y) = (at % width * mask.width / width, at / width * mask.height / height);
            mask.pixels[y * mask.width + x][if has_alpha { 3 } else { 1 }]
        });
    }
    Some(paint)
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
