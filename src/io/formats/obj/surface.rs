//! What an MTL material states, and the surface that its maker meant by that.
//!
//! The specification describes Phong shading. Blender writes its own physical numbers under the same keywords, and
//! an extension has more of them: Pr, Pm, Pc and Pcr.

use std::collections::BTreeMap;

use glam::Vec3;

use super::textures::{Pictures, Texture};
use crate::io::formats::layers::{Channel, Layer, Maps};
use crate::io::formats::model::{ReadError, Report};
use crate::scene::{Finish, Material, Slot};

/// The `Ns` that Blender writes for no roughness at all.
const BLENDERS_SHINE: f32 = 1000.0;

/// By keyword, in lower case. One number stands for a grey.
#[derive(Default)]
pub(super) struct Stated {
    pub is_blenders: bool,
    pub values: BTreeMap<&'static str, Vec3>,
    pub textures: BTreeMap<&'static str, Texture>,
    /// Warnings for if it is used.
    pub omissions: Vec<ReadError>,
}

impl Stated {
    fn number(&self, keyword: &str) -> Option<f32> {
        self.values.get(keyword).map(|value| value.x)
    }

    fn color(&self, keyword: &str) -> Option<Vec3> {
        self.values.get(keyword).map(|value| value.clamp(Vec3::ZERO, Vec3::ONE))
    }

    fn share(&self, keyword: &str) -> Option<f32> {
        self.color(keyword).map(|value| value.element_sum() / 3.0)
    }

    fn is_illum(&self, models: &[f32]) -> bool {
        self.number("illum").is_some_and(|model| models.contains(&model))
    }

    fn is_physical(&self) -> bool {
        let is_given =
            |keyword: &&str| self.values.contains_key(keyword) || self.textures.contains_key(keyword);
        self.is_blenders || ["pr", "pm", "map_pr", "map_pm"].iter().any(is_given)
    }

    fn opacity(&self) -> f32 {
        // Programs disagree on which way round `Tr` goes, but none means a surface to be invisible.
        let unclear = self.share("tr").filter(|&clear| clear < 1.0).map(|clear| 1.0 - clear);
        // Maya writes neither, and has the opacity in `Tf`.
        let mayas = self.share("tf").filter(|&it| it > 0.0 && self.is_illum(&[4.0]) && !self.is_physical());
        self.share("d").or(unclear).or(mayas).unwrap_or(1.0)
    }

    /// The colour and the finish, but for what textures do to them.
    fn plain(&self) -> (Vec3, Finish) {
        let (mut color, mut finish) = (self.color("kd").unwrap_or(Vec3::ONE), Finish::default());
        let (highlight, ior) =
            (self.color("ks"), self.number("ni").filter(|&ior| ior > 1.0).map(|it| it.min(10.0)));
        let roughness = |shine: f32| match self.is_blenders {
            true => 1.0 - (shine / BLENDERS_SHINE).clamp(0.0, 1.0).sqrt(),
            false => Finish::roughness_of_shine(shine),
        };
        finish.roughness = self.share("pr").or(self.number("ns").map(roughness)).unwrap_or(finish.roughness);
        finish.emit = self.values.get("ke").map_or(Vec3::ZERO, |emit| emit.max(Vec3::ZERO));
        (finish.coat, finish.coat_roughness) =
            (self.share("pc").unwrap_or(0.0), self.share("pcr").unwrap_or(0.0));
        if self.is_blenders {
            // A `Ks` of a half is the ordinary reflection, and metal is a mirror whose `Ka` says how much.
            finish.specular_color = highlight.map_or(Vec3::ONE, |it| 2.0 * it);
            finish.specular = f32::from(finish.specular_color != Vec3::ZERO);
            let metal = self.share("ka").filter(|_| self.is_illum(&[3.0, 6.0]));
            finish.metal = self.share("pm").or(metal).unwrap_or(0.0);
            finish.glass = self.share("tf").unwrap_or(0.0);
        } else if self.is_physical() {
            finish.metal = self.share("pm").unwrap_or(0.0);
            finish.glass = f32::from(self.is_illum(&[6.0, 7.0]));
        } else if self.is_illum(&[6.0, 7.0]) && self.opacity() == 1.0 && !self.textures.contains_key("map_kd")
        {
            // Some mean by `Tf` what gets through and some what is stopped, so only its hue is taken.
            let filter = self.color("tf").filter(|it| it.max_element() > 0.0).unwrap_or(Vec3::ONE);
            (color, finish.glass) = (filter / filter.max_element(), 1.0);
        } else if self.is_illum(&[0.0, 1.0]) {
            finish.specular = 0.0;
        } else if let Some(highlight) = highlight {
            let is_mirror = self.is_illum(&[3.0, 5.0, 8.0]) && !self.textures.contains_key("map_kd");
            if is_mirror && highlight.max_element() > color.max_element() {
                (color, finish.metal) = ((color + highlight).min(Vec3::ONE), 1.0);
            } else {
                finish.specular = Finish::specular_of_brightness(highlight.max_element());
                finish.specular_color = Some(highlight / highlight.max_element())
                    .filter(|it| it.is_finite())
                    .unwrap_or(Vec3::ONE);
            }
        }
        // Beside a Phong highlight, `Ni` is only for glass.
        finish.ior = ior.filter(|_| self.is_physical() || finish.glass > 0.0).unwrap_or(finish.ior);
        finish.is_solid = finish.glass > 0.0;
        (color, finish)
    }

    /// Its colour in linear light with its alpha, and its material.
    pub fn surface(
        &self,
        pictures: &mut Pictures,
        maps: &mut Maps,
        report: &mut Report,
    ) -> ([f32; 4], Material) {
        self.omissions.iter().for_each(|warning| report.warn(warning.clone()));
        let mut layer = |keyword: &str, channel| self.textures.get(keyword)?.layer(channel, pictures, report);
        let file = |keyword: &str| self.textures.get(keyword).map(|texture| &texture.file);
        let cover =
            layer("map_d", if file("map_d") == file("map_kd") { Channel::One(3) } else { Channel::Cover });
        let mut layer = |keyword: &str| layer(keyword, Channel::Brightness);
        let ((mut color, mut finish), mut alpha) = (self.plain(), self.opacity());

        // In Blender a texture takes a value's place. Elsewhere it multiplies it, unless that would leave nothing.
        let paint = layer("map_kd");
        if paint.is_some() && (self.is_blenders || color == Vec3::ZERO) {
            color = Vec3::ONE;
        }
        if cover.is_some() && (self.is_blenders || alpha == 0.0) {
            alpha = 1.0;
        }
        let own_alpha = |paint: &Layer| Layer { channel: Channel::One(3), ..Layer::of(paint.map.clone()) };
        let cover = cover.or(paint.as_ref().map(own_alpha));
        let emit = layer("map_ke");
        if emit.is_some() && finish.emit == Vec3::ZERO {
            finish.emit = Vec3::ONE;
        }
        let (metal, shine) =
            (layer("map_pm").or_else(|| layer("map_refl")), self.number("ns").unwrap_or(100.0));
        let roughness = layer("map_pr").or_else(|| match self.is_blenders {
            true => layer("map_ns"),
            false => Some(layer("map_ns")?.adjusted(|it| Finish::roughness_of_shine(it * shine))),
        });
        let (coat, coat_roughness, specular) = (layer("map_pc"), layer("map_pcr"), layer("map_ks"));
        for (layer, value) in [
            (&roughness, &mut finish.roughness),
            (&metal, &mut finish.metal),
            (&coat, &mut finish.coat),
            (&coat_roughness, &mut finish.coat_roughness),
        ] {
            *value = if layer.is_some() { 1.0 } else { *value };
        }
        if specular.is_some() && self.is_blenders {
            (finish.specular, finish.specular_color) = (1.0, Vec3::splat(2.0));
        } else if specular.is_some() && self.color("ks").is_none_or(|it| it == Vec3::ZERO) {
            finish.specular = Finish::specular_of_brightness(1.0);
        }

        // Scans, whose light is in their texture, ask for no lighting. Without one, that would be a blank silhouette.
        let unlit = self.is_illum(&[0.0]) && paint.is_some();
        let all = [
            maps.color(paint.as_ref(), cover.as_ref()),
            maps.single(Slot::Emit, emit.as_ref()),
            maps.roughness_and_metal(roughness.as_ref(), metal.as_ref()),
            maps.normals(Slot::Normals, layer("norm").or_else(|| layer("bump")).as_ref()),
            maps.single(
                if self.is_blenders { Slot::Specular } else { Slot::SpecularColor },
                specular.as_ref(),
            ),
            maps.single(Slot::Occlusion, layer("map_ao").as_ref()),
            maps.single(Slot::Coat, coat.as_ref()),
            maps.single(Slot::CoatRoughness, coat_roughness.as_ref()),
        ];
        let material =
            all.into_iter().fold(Material { finish, unlit, ..Material::default() }, Material::with);
        (color.extend(alpha).into(), material)
    }
}
