//! How a surface takes the light: glTF's metal and roughness model, and the images that vary it.

use std::sync::Arc;

use glam::{Affine2, Vec3};

use super::Picture;

/// What a script's `specular` is for an ordinary surface, which reflects 4% head-on.
const ORDINARY_SPECULAR: f32 = 0.15;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Material {
    pub finish: Finish,
    /// The parts of the finish that the script has set, which then win over a model's own.
    pub given: Given,
    pub unlit: bool,
    pub wire: bool,
    pub additive: bool,
    /// Its shapes stand for a line along their y axis, and lie in any plane that holds that.
    pub is_line: bool,
    /// Its lettering turns to face the camera, and gives way to any earlier that it would cover.
    pub faces_camera: bool,
    /// The backs of its triangles are not seen, though they still stop light.
    pub is_one_sided: bool,
    /// At most one for each slot.
    pub maps: Vec<Map>,
}

/// Each means what it does in glTF 2.0 and its extensions. Colours are linear light.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Finish {
    pub roughness: f32,
    pub metal: f32,
    /// Multiplies what a surface that is no metal reflects. Over 1, it still brightens the head-on reflection.
    pub specular: f32,
    pub specular_color: Vec3,
    pub ior: f32,
    pub emit: Vec3,
    /// The script's multiplier of `emit`, which also reaches a model's own.
    pub strength: f32,
    /// How much of its own colour it gives off besides.
    pub glow: f32,
    /// glTF's transmission.
    pub glass: f32,
    /// Glass is the boundary of a solid, which bends light, and not a thin sheet.
    pub is_solid: bool,
    /// A unit of the world's length of solid glass leaves e to the minus this.
    pub absorption: Vec3,
    pub coat: f32,
    pub coat_roughness: f32,
    /// The share of the scene that a flat shape reflects head-on.
    pub mirror: f32,
    /// A sprite fades over this distance from a surface behind it, as a share of its own size.
    pub soft: f32,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub(crate) struct Given: u8 {
        const ROUGHNESS = 1;
        const METAL = 2;
        const SPECULAR = 4;
        const IOR = 8;
        const EMIT = 16;
        const GLASS = 32;
        const COAT = 64;
        const THIN = 128;
    }
}

/// What an image multiplies, and with which of its channels. Only the first three hold sRGB; the rest are plain numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Slot {
    /// The paint, alpha too.
    Color,
    Emit,
    SpecularColor,
    /// Red is to the image's right, green to its top, and blue out of the surface.
    Normals,
    /// Green and blue.
    RoughnessAndMetal,
    /// Red multiplies the light from all round.
    Occlusion,
    /// Alpha.
    Specular,
    /// Red.
    Glass,
    /// Red.
    Coat,
    /// Green.
    CoatRoughness,
    CoatNormals,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Wrap {
    /// Repeats if the mesh reaches beyond the image. If not, the image's edges do not bleed into each other.
    AsNeeded,
    Repeat,
    Clamp,
    Mirror,
}

/// An image laid on a surface.
#[derive(Clone, Debug)]
pub(crate) struct Map {
    pub slot: Slot,
    pub picture: Arc<Picture>,
    /// Across and down.
    pub wraps: [Wrap; 2],
    /// Its pixels show as squares when it is enlarged.
    pub is_blocky: bool,
    /// It goes by the mesh's second texture coordinates, if there are any.
    pub is_on_second_uvs: bool,
    /// From the mesh's texture coordinates to the image's.
    pub transform: Affine2,
    /// glTF's `scale` of a normal map, and `strength` of an occlusion map.
    pub strength: f32,
    /// Whether a script has replaced its roughness, and its metal, so that the channel counts as full.
    pub replaced: [bool; 2],
}

impl Default for Finish {
    fn default() -> Finish {
        Finish {
            roughness: 0.5,
            metal: 0.0,
            specular: 1.0,
            specular_color: Vec3::ONE,
            ior: 1.5,
            emit: Vec3::ZERO,
            strength: 1.0,
            glow: 0.0,
            glass: 0.0,
            is_solid: false,
            absorption: Vec3::ZERO,
            coat: 0.0,
            coat_roughness: 0.0,
            mirror: 0.0,
            soft: 0.0,
        }
    }
}

impl Finish {
    /// The roughness whose highlight is as wide as that of a Blinn-Phong exponent (Walter et al. 2007).
    pub fn roughness_of_shine(shine: f32) -> f32 {
        (2.0 / (shine.max(0.0) + 2.0)).sqrt().sqrt()
    }

    /// [`Finish::specular`] for the brightness of a Blinn-Phong highlight. Past the ordinary it grows slowly, since a
    /// surface that reflects more also shows less of its colour.
    pub fn specular_of_brightness(brightness: f32) -> f32 {
        let ratio = brightness.max(0.0) / ORDINARY_SPECULAR;
        ratio.min(ratio.sqrt())
    }
}

impl Material {
    pub fn map(&self, slot: Slot) -> Option<&Map> {
        self.maps.iter().find(|map| map.slot == slot)
    }

    /// The picture that multiplies the paint.
    pub fn texture(&self) -> Option<&Arc<Picture>> {
        self.map(Slot::Color).map(|map| &map.picture)
    }

    pub fn is_glass(&self) -> bool {
        self.finish.glass > 0.0 && !(self.unlit || self.additive)
    }

    /// With this map in place of any other in its slot.
    pub fn with(mut self, map: impl Into<Option<Map>>) -> Material {
        if let Some(map) = map.into() {
            self.maps.retain(|other| other.slot != map.slot);
            self.maps.push(map);
        }
        self
    }

    /// A model's own material as a pen draws it: what the script has set wins, and the pen's images fill empty slots.
    pub fn under(&self, pen: &Material) -> Material {
        let (own, new) = (self.finish, pen.finish);
        let of = |part: Given| if pen.given.intersects(part) { new } else { own };
        let finish = Finish {
            roughness: of(Given::ROUGHNESS).roughness,
            metal: of(Given::METAL).metal,
            specular: of(Given::SPECULAR).specular,
            ior: of(Given::IOR).ior,
            emit: of(Given::EMIT).emit,
            glass: of(Given::GLASS).glass,
            is_solid: of(Given::GLASS | Given::THIN).is_solid,
            coat: of(Given::COAT).coat,
            strength: own.strength * new.strength,
            glow: own.glow.max(new.glow),
            mirror: own.mirror.max(new.mirror),
            ..own
        };
        let spare = pen.maps.iter().filter(|map| self.map(map.slot).is_none());
        Material {
            finish,
            given: self.given | pen.given,
            unlit: self.unlit || pen.unlit,
            wire: self.wire || pen.wire,
            additive: self.additive || pen.additive,
            maps: self.maps.iter().filter_map(|map| map.besides(pen.given)).chain(spare.cloned()).collect(),
            ..*self
        }
    }
}

impl Map {
    /// Once over the mesh's first texture coordinates.
    pub fn new(slot: Slot, picture: Arc<Picture>) -> Map {
        let (wraps, transform) = ([Wrap::AsNeeded; 2], Affine2::IDENTITY);
        Map {
            slot,
            picture,
            wraps,
            is_blocky: false,
            is_on_second_uvs: false,
            transform,
            strength: 1.0,
            replaced: [false; 2],
        }
    }

    /// What is left of it once a script has given some of what it varies.
    fn besides(&self, given: Given) -> Option<Map> {
        let varies = match self.slot {
            Slot::RoughnessAndMetal => Given::ROUGHNESS | Given::METAL,
            Slot::Emit => Given::EMIT,
            Slot::Specular => Given::SPECULAR,
            Slot::Glass => Given::GLASS,
            Slot::Coat => Given::COAT,
            _ => return Some(self.clone()),
        };
        let replaced = [Given::ROUGHNESS, Given::METAL].map(|part| (given & varies).contains(part));
        (!given.contains(varies)).then(|| Map { replaced, ..self.clone() })
    }
}

/// Pictures are told apart by where they are kept, which takes no time.
impl PartialEq for Map {
    fn eq(&self, other: &Map) -> bool {
        let rest = |it: &Map| {
            (it.slot, it.wraps, it.is_blocky, it.is_on_second_uvs, it.transform, it.strength, it.replaced)
        };
        Arc::ptr_eq(&self.picture, &other.picture) && rest(self) == rest(other)
    }
}
