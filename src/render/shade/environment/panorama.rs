//! An image or a sky, filtered for every roughness, and kept from frame to frame.

use std::sync::Arc;

use glam::Vec3;

use super::atmosphere::Dome;
use super::cube::{Cube, OnCube, PackedCubes, Patch};
use super::irradiance::Irradiance;
use super::prefilter::prefilter;
use super::sheet::{Graticule, Rows, Sheet};
use super::shown::Enlargements;
use super::sun;
use super::texel::mix;
use crate::render::lanes::*;
use crate::render::prepare::Cache;
use crate::scene::{EnvironmentSource, HdrPicture, Picture, Sky, Sun};

/// The most that a polished surface shows of an image. More would only sparkle where it curves.
const SHARPEST: (usize, usize) = (2048, 1024);
/// An image's light is gathered from this many points, which are closer than the finest cube's nodes.
const GATHERED: (usize, usize) = (1024, 512);
/// The cubes' sizes, for values of α that double up to 1. A sky is smooth, and may be made anew for each frame.
const IMAGE_SIZES: [usize; 7] = [128, 96, 64, 32, 24, 16, 16];
const SKY_SIZES: [usize; 6] = [24, 16, 12, 8, 6, 6];
/// The eye discounts the blue of a sky's light, and in a real place walls and trees dilute it.
const SKY_SATURATION: f32 = 0.55;
/// As in a film, things at night are lit this much more than so dark a sky could, so that they still show.
const NIGHT_LIFT: f32 = 1.5;

pub(super) struct Panorama {
    pub sharp: Sharp,
    /// For values of α that double up to 1.
    pub cubes: Vec<Cube>,
    packed: PackedCubes,
    pub irradiance: Irradiance,
    /// The rest lacks its light.
    pub sun: Option<Sun>,
    pub enlargements: Enlargements,
}

pub(super) enum Sharp {
    Image(Sheet),
    Sky(Dome),
}

#[derive(Default)]
pub(crate) struct Panoramas {
    pictures: Cache<Picture, Panorama>,
    hdrs: Cache<HdrPicture, Panorama>,
    sky: Option<(Sky, Arc<Panorama>)>,
}

impl Panoramas {
    /// Even light needs none.
    pub(super) fn of(&mut self, source: &EnvironmentSource) -> Option<Arc<Panorama>> {
        let (mut pictures, mut hdrs) = (&[][..], &[][..]);
        let mut of_sky = None;
        match source {
            EnvironmentSource::Even(_) => {}
            EnvironmentSource::Picture(picture) => pictures = std::slice::from_ref(picture),
            EnvironmentSource::Hdr(hdr) => hdrs = std::slice::from_ref(hdr),
            EnvironmentSource::Sky(sky) => {
                self.sky.take_if(|(last, _)| last != sky);
                of_sky =
                    Some(self.sky.get_or_insert_with(|| (*sky, Arc::new(Panorama::of_sky(sky)))).1.clone());
            }
        }
        let of_picture = self.pictures.frame(pictures, |picture| Panorama::of_image(picture, false)).pop();
        let of_hdr = self.hdrs.frame(hdrs, |hdr| Panorama::of_image(hdr, true)).pop();
        of_sky.or(of_picture).or(of_hdr)
    }
}

impl Panorama {
    fn of_image(image: &impl Rows, may_have_sun: bool) -> Panorama {
        let mut sheet = Sheet::of(image, SHARPEST);
        let sun = may_have_sun.then(|| sun::take_out(&mut sheet)).flatten();
        let ((width, height), small) = (GATHERED, &Sheet::of(&sheet, GATHERED));
        let graticule = &Graticule::new(width, height);
        let patches = (0..height).flat_map(|y| {
            (0..width).map(move |x| {
                let light = small.at((x as f32 + 0.5) / width as f32, (y as f32 + 0.5) / height as f32);
                Patch {
                    direction: graticule.direction(x, y),
                    sum: light.extend(1.0) * graticule.solid_angle(y),
                }
            })
        });
        Panorama::new(Cube::gathering(IMAGE_SIZES[0], patches), &IMAGE_SIZES, 1.0, Sharp::Image(sheet), sun)
    }

    fn of_sky(sky: &Sky) -> Panorama {
        let dome = Dome::new(sky);
        let (finest, sun) = (Cube::from_fn(SKY_SIZES[0], |direction| dome.at(direction)), dome.sun);
        let lift = Vec3::splat(1.0 + NIGHT_LIFT * dome.night);
        let panorama = Panorama::new(finest, &SKY_SIZES, SKY_SATURATION, Sharp::Sky(dome), sun);
        Panorama { irradiance: panorama.irradiance.tinted(lift), ..panorama }
    }

    fn new(finest: Cube, sizes: &[usize], saturation: f32, sharp: Sharp, sun: Option<Sun>) -> Panorama {
        let patches = finest.patches(sizes[sizes.len() - 1]);
        let (cubes, irradiance) =
            (prefilter(finest, &patches, &sizes[1..]), Irradiance::new(&patches, saturation));
        Panorama {
            sharp,
            packed: PackedCubes::new(&cubes),
            cubes,
            irradiance,
            sun,
            enlargements: Enlargements::default(),
        }
    }

    #[inline(never)]
    pub fn reflection<S: Simd>(&self, simd: S, direction: Vectors<S>, roughness: Floats<S>) -> Vectors<S> {
        kernel!(simd, {
            let (roughness, last) = (roughness.saturate(), self.cubes.len() - 1);
            // α, in units of the finest cube's.
            let width = roughness * roughness * (1 << last) as f32;
            let level = log2(width.at_least(1.0)).at_most(last as f32);
            let (finer, place) = (level.floor(), OnCube::new(simd, direction));
            let mut light = self.packed.at(simd, place, finer.to_int());
            if level.simd_gt(finer).any_true() {
                light = mix(light, self.packed.at(simd, place, level.ceil().to_int()), level - finer);
            }
            if width.simd_lt(1.0).any_true() {
                // The tail of GGX grows with the square of α.
                light = mix(self.sharp.towards(simd, direction), light, (width * width).at_most(1.0));
            }
            light
        })
    }
}

impl Sharp {
    #[inline(never)]
    pub fn towards<S: Simd>(&self, simd: S, direction: Vectors<S>) -> Vectors<S> {
        kernel!(simd, {
            match self {
                Sharp::Image(sheet) => sheet.towards(simd, direction),
                Sharp::Sky(dome) => dome.towards(simd, direction),
            }
        })
    }
}
