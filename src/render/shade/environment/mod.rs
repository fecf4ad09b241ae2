//! Light from all round, by the split sum of Karis, "Real Shading in Unreal Engine 4" (2013).
//!
//! An image or a sky is filtered once into a [`Panorama`], in its own directions and at strength 1. [`Surroundings`]
//! is that as one view sees it.

mod atmosphere;
mod cube;
mod irradiance;
mod panorama;
mod prefilter;
mod sheet;
mod shown;
mod sun;
#[cfg(test)]
mod tests;
mod texel;

use std::sync::Arc;

use glam::{DMat3, Mat3, Vec3};

use self::irradiance::Irradiance;
use self::panorama::Panorama;
pub(crate) use self::panorama::Panoramas;
use self::shown::Shown;
use crate::render::camera::View;
use crate::render::lanes::*;
use crate::scene::{Environment, EnvironmentSource, Sun};

#[derive(Clone)]
pub(crate) struct Surroundings {
    /// With none, the light is even.
    panorama: Option<Arc<Panorama>>,
    shown: Option<Shown>,
    /// Multiplies the panorama's light.
    tint: Vec3,
    /// From the panorama's directions to the world's.
    rotation: DMat3,
    /// The rows of the matrix from eye space to the panorama's directions.
    from_eye: [Vec3; 3],
    /// In eye space, and tinted.
    irradiance: Irradiance,
}

impl Surroundings {
    pub fn new(environment: &Environment, view: &View, cache: &mut Panoramas) -> Surroundings {
        let panorama = cache.of(&environment.source);
        let color = if let EnvironmentSource::Even(color) = environment.source { color } else { Vec3::ONE };
        let shown = environment.is_shown.then(|| Shown::new(environment, panorama.as_deref(), view));
        let (tint, rotation) = (color * environment.strength, environment.rotation);
        Surroundings { panorama, shown, tint, rotation, from_eye: Vec3::AXES, irradiance: Irradiance::EVEN }
            .seen_from(view)
    }

    /// The same from another place, as for a mirror.
    pub fn seen_from(&self, view: &View) -> Surroundings {
        let to_eye: Mat3 = (view.rotation * self.rotation).as_mat3();
        let irradiance = self.panorama.as_ref().map_or(Irradiance::EVEN, |it| it.irradiance.turned(to_eye));
        let from_eye = [to_eye.x_axis, to_eye.y_axis, to_eye.z_axis];
        Surroundings { from_eye, irradiance: irradiance.tinted(self.tint), ..self.clone() }
    }

    /// The sky's sun or moon, or what was taken out of an image. [`Self::diffuse`] and [`Self::reflection`] lack it.
    pub fn sun(&self) -> Option<Sun> {
        let sun = self.panorama.as_ref()?.sun?;
        let (direction, color) = ((self.rotation * sun.direction).try_normalize()?, sun.color * self.tint);
        (color.max_element() > 0.0).then_some(Sun { direction, color, ..sun })
    }

    /// What a white matte surface shows: irradiance over π.
    #[inline(always)]
    pub fn diffuse<S: Simd>(&self, simd: S, normal: Vectors<S>) -> Vectors<S> {
        if self.panorama.is_some() { self.irradiance.at(normal) } else { Vectors::splat(simd, self.tint) }
    }

    /// The mean light over GGX's lobe about `direction`.
    #[inline(always)]
    pub fn reflection<S: Simd>(&self, simd: S, direction: Vectors<S>, roughness: Floats<S>) -> Vectors<S> {
        let Some(panorama) = &self.panorama else { return Vectors::splat(simd, self.tint) };
        self.tinted(panorama.reflection(simd, direction.transformed(&self.from_eye), roughness))
    }

    #[inline(always)]
    fn tinted<S: Simd>(&self, light: Vectors<S>) -> Vectors<S> {
        Vectors { x: light.x * self.tint.x, y: light.y * self.tint.y, z: light.z * self.tint.z }
    }
}

fn luminance(light: glam::Vec3A) -> f32 {
    light.x * 0.2126 + light.y * 0.7152 + light.z * 0.0722
}
