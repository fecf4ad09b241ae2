//! The surroundings as the background shows them: with their sun, and in more detail than a reflection needs.

use std::f32::consts::PI;
use std::sync::{Arc, OnceLock};

use glam::Vec3;

use super::Surroundings;
use super::cube::{OnCube, PackedCubes};
use super::panorama::{Panorama, Sharp};
use super::prefilter::blurred;
use super::sheet::{Rows, Sheet};
use super::texel::mix;
use crate::render::camera::View;
use crate::render::lanes::*;
use crate::scene::{Environment, EnvironmentSource, Sun};

/// The tangent of half the angle of the lens through which an orthographic camera sees the sky. Its own rays would
/// all see one point.
const STAND_IN_LENS: f32 = 0.414;
/// How many times the light that it gives a disc shows. The true ratio would drown a picture in bloom.
const DISC_BRIGHTNESS: f32 = 24.0;
/// Along an edge of the cube; each cell holds one star, most of them too faint to see.
const STAR_CELLS: f32 = 56.0;

/// What showing an image takes. Each is made when it is first wanted.
#[derive(Default)]
pub(super) struct Enlargements {
    /// The image at its own size, at half of that, and so on.
    sheets: [OnceLock<Arc<Sheet>>; 16],
    /// The panorama's cubes, so finely divided that their cells do not show.
    cubes: [OnceLock<Arc<PackedCubes>>; 8],
}

#[derive(Clone)]
pub(super) enum Shown {
    Even,
    Sky,
    /// The sum of some parts, each with its share.
    Image(Vec<(Part, f32)>),
}

#[derive(Clone)]
pub(super) enum Part {
    Sharp(Arc<Sheet>),
    /// With the α by which it is blurred.
    Blurred(Arc<PackedCubes>, f32),
}

impl Shown {
    pub fn new(environment: &Environment, panorama: Option<&Panorama>, view: &View) -> Shown {
        match (&environment.source, panorama) {
            (EnvironmentSource::Picture(image), Some(panorama)) => {
                Shown::of(&**image, panorama, environment.blur, view)
            }
            (EnvironmentSource::Hdr(image), Some(panorama)) => {
                Shown::of(&**image, panorama, environment.blur, view)
            }
            (EnvironmentSource::Sky(_), _) => Shown::Sky,
            _ => Shown::Even,
        }
    }

    fn of(image: &impl Rows, panorama: &Panorama, blur: f32, view: &View) -> Shown {
        let (made, last) = (&panorama.enlargements, panorama.cubes.len() - 1);
        let (width, (across, down)) = (blur * blur * (1 << last) as f32, image.size());
        let (mut parts, softness) = (Vec::new(), (width * width).min(1.0));
        // A texel is about a pixel wide, unless a blur too slight for the cubes makes it wider.
        let texel = Surroundings::focal(view).recip().max(2.0 * blur * blur);
        let halvings = libm::log2f(texel * down as f32 / PI).clamp(0.0, 15.0);
        for (level, share) in between(halvings, 1.0 - softness) {
            let size = ((across >> level).max(1), (down >> level).max(1));
            parts.push((
                Part::Sharp(made.sheets[level].get_or_init(|| Arc::new(Sheet::of(image, size))).clone()),
                share,
            ));
        }
        for (level, share) in between(libm::log2f(width.max(1.0)).min(last as f32), softness) {
            let smooth = made.cubes[level].get_or_init(|| {
                let cube = &panorama.cubes[level];
                let (size, variance) = ((4 * cube.size).min(192), cube.spacing() * cube.spacing() / 10.0);
                Arc::new(PackedCubes::new(&[blurred(&blurred(cube, size, variance, 0), size, variance, 1)]))
            });
            parts.push((Part::Blurred(smooth.clone(), 1.0 / (1 << (last - level)) as f32), share));
        }
        Shown::Image(parts)
    }
}

/// The whole numbers on either side of `level`, with their parts of a `whole`, if they have any.
fn between(level: f32, whole: f32) -> impl Iterator<Item = (usize, f32)> {
    let (lower, rise) = (level as usize, level.fract());
    [(lower, whole * (1.0 - rise)), (lower + 1, whole * rise)].into_iter().filter(|&(_, share)| share > 0.0)
}

impl Surroundings {
    /// Whether it takes the place of the background.
    pub fn is_shown(&self) -> bool {
        self.shown.is_some()
    }

    /// Whether it is one colour.
    pub fn is_even(&self) -> bool {
        self.panorama.is_none()
    }

    /// In eye space.
    pub fn up(&self) -> Vec3 {
        self.from_eye[1]
    }

    /// The focal length in pixels with which a view sees it.
    pub fn focal(view: &View) -> f32 {
        if view.perspective { view.focal as f32 } else { view.size.y as f32 / 2.0 / STAND_IN_LENS }
    }

    /// The light that the background shows. `pixel` is the angle across one.
    #[inline(always)]
    pub fn shown<S: Simd>(&self, simd: S, direction: Vectors<S>, pixel: f32) -> Vectors<S> {
        let (Some(panorama), Some(shown)) = (&self.panorama, &self.shown) else {
            return Vectors::splat(simd, self.tint);
        };
        let (direction, mut light) =
            (direction.transformed(&self.from_eye), Vectors::splat(simd, Vec3::ZERO));
        if let Shown::Image(parts) = shown {
            for (part, share) in parts {
                let own = match part {
                    Part::Sharp(sheet) => sheet.towards(simd, direction),
                    Part::Blurred(cube, alpha) => {
                        let rest = cube.at(simd, OnCube::new(simd, direction), ints(simd, 0));
                        let Some(sun) = &panorama.sun else {
                            light = light.plus(rest.scaled(floats(simd, *share)));
                            continue;
                        };
                        rest.plus(blurred_sun(simd, sun, direction, *alpha))
                    }
                };
                light = light.plus(own.scaled(floats(simd, *share)));
            }
        } else if let Sharp::Sky(dome) = &panorama.sharp {
            light = dome.towards(simd, direction);
            if dome.night > 0.0 {
                light =
                    light.plus(stars(simd, direction, pixel).scaled(floats(simd, dome.night * dome.night)));
            }
            if let Some(sun) = &panorama.sun {
                light = with_disc(simd, light, sun, direction, pixel);
            }
        }
        self.tinted(light)
    }
}

/// A sun's light, spread over the lobe of [`super::prefilter`].
#[inline(always)]
fn blurred_sun<S: Simd>(simd: S, sun: &Sun, direction: Vectors<S>, alpha: f32) -> Vectors<S> {
    let square = (alpha * alpha + sun.size * sun.size / 32.0).min(1.0);
    let cosine = direction.along(-sun.direction.as_vec3()).saturate();
    let root = (-cosine + 1.0) * ((1.0 - square) / 2.0) + square;
    // Within 3% of the lobe's integral over π, and exact at both ends.
    let whole = 4.0 / (square * (1.0 + 3.0 * square / (0.45 + 0.55 * square.sqrt())));
    Vectors::splat(simd, sun.color / whole).scaled(cosine / (root * root))
}

/// Adds the disc of the sun or the moon, and a small glare about it. The horizon hides both.
#[inline(always)]
fn with_disc<S: Simd>(simd: S, sky: Vectors<S>, sun: &Sun, direction: Vectors<S>, pixel: f32) -> Vectors<S> {
    let offset = direction.plus(Vectors::splat(simd, sun.direction.as_vec3()));
    let (square, radius) = (offset.dot(offset), 2.0 * libm::sinf(sun.size / 4.0));
    let risen = (direction.y / pixel + 0.5).saturate();
    let near = floats(simd, radius * radius) / (square + (radius * radius + 1e-12));
    let glare = Vectors::splat(simd, sun.color).scaled(near * (direction.y * 60.0 + 1.0).saturate());
    let covered = ((-square.sqrt() + radius) / pixel + 0.5).saturate().at_most(2.0 * radius / pixel) * risen;
    // So bright an edge would be jagged if it rose evenly.
    let disc = Vectors::splat(simd, sun.color * DISC_BRIGHTNESS).scaled(covered * covered * covered);
    sky.plus(glare).plus(disc)
}

#[inline(always)]
fn stars<S: Simd>(simd: S, direction: Vectors<S>, pixel: f32) -> Vectors<S> {
    let place = OnCube::new(simd, direction);
    let (x, y) = (place.at[0] * STAR_CELLS, place.at[1] * STAR_CELLS);
    let mut hash: Ints<S> = ((place.face * 64.0 + y.floor()) * 64.0 + x.floor()).to_int();
    for _ in 0..3 {
        hash *= 0x2c1b_3c6d;
        hash ^= hash >> 15 & 0x1_ffff;
    }
    let mut random = [floats(simd, 0.0); 4];
    for (n, value) in random.iter_mut().enumerate() {
        *value = (hash >> (8 * n as u32) & 255).to_float::<Floats<S>>() * (1.0 / 255.0);
    }
    // In cells. A star is never much narrower than a pixel, or it would twinkle as the camera turns.
    let radius = (1.5 * pixel * STAR_CELLS / (PI / 2.0)).clamp(0.04, 0.25);
    let (across, down) = (x - x.floor() - 0.25 - random[0] * 0.5, y - y.floor() - 0.25 - random[1] * 0.5);
    let spot = ((across * across + down * down) * (-1.0 / (radius * radius)) + 1.0).at_least(0.0);
    let rank = random[2] * -60.0 + 61.0;
    let power = spot * spot * (0.06 / radius).min(1.0) * 2.0 / (rank * rank.sqrt().sqrt());
    let (cool, warm) =
        (Vectors::splat(simd, Vec3::new(0.7, 0.85, 1.0)), Vectors::splat(simd, Vec3::new(1.0, 0.9, 0.75)));
    mix(cool, warm, random[3]).scaled(power * (direction.y * 5.0).saturate())
}
