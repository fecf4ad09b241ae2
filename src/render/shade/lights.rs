//! The lights in eye space, the default rig, and the lighting model: ambient, Lambert and Blinn-Phong.

use glam::{DVec3, Vec3};

use super::{BATCH, Lens, Materials, Surface};
use crate::render::camera::View;
use crate::render::lanes::*;
use crate::scene::{Lighting, Sun};

/// From above, the left and the front, so that the default view sees three tones on a cube, and its shadow.
const KEY: Sun = Sun::new(DVec3::new(0.42, -0.78, -0.4639), Vec3::new(0.80, 0.76, 0.70));
/// The default ambient light on what faces up and on what faces down.
const SKY: Vec3 = Vec3::new(0.25, 0.28, 0.34);
const GROUND: Vec3 = Vec3::new(0.13, 0.115, 0.105);
/// Goes with the default sun. It comes from the camera, so that no side of a thing is left dark.
const FILL: Vec3 = Vec3::splat(0.2);

pub(crate) struct Lights {
    /// Which way the light that casts shadows travels, in the world.
    pub first_sun: Option<DVec3>,
    /// The direction towards each, and its colour.
    suns: Vec<(Vec3, Vec3)>,
    /// The position of each, and its colour.
    lamps: Vec<(Vec3, Vec3)>,
    /// On an upright surface.
    ambient: Vec3,
    /// What facing `up` adds to the ambient light, and what facing the camera does.
    gradient: Option<(Vec3, Vec3)>,
    up: Vec3,
}

impl Lights {
    pub fn new(lighting: &Lighting, view: &View) -> Lights {
        let unset = lighting.suns.is_empty() && lighting.lamps.is_empty();
        let suns = if unset { &[KEY][..] } else { &lighting.suns };
        let towards = |sun: &Sun| (view.rotation * -sun.direction).normalize_or_zero().as_vec3();
        let place = |position: DVec3| (view.rotation * (position - view.origin) / view.unit).as_vec3();
        let fill = if unset { FILL } else { Vec3::ZERO };
        Lights {
            first_sun: suns.first().and_then(|sun| sun.direction.try_normalize()),
            suns: suns.iter().map(|sun| (towards(sun), sun.color)).collect(),
            lamps: lighting.lamps.iter().map(|lamp| (place(lamp.position), lamp.color)).collect(),
            ambient: lighting.ambient.map_or(SKY.midpoint(GROUND), Vec3::splat),
            gradient: lighting.ambient.is_none().then_some(((SKY - GROUND) / 2.0, fill)),
            up: view.rotation.y_axis.as_vec3(),
        }
    }

    /// Normalises the directions, and starts each surface's light from the ambient and its own glow.
    #[inline(always)]
    pub(super) fn begin<S: Simd>(
        &self,
        simd: S,
        surfaces: &mut [Surface],
        materials: &Materials,
        lens: Lens,
    ) {
        for surface in surfaces.iter_mut() {
            Vectors::load(simd, &surface.normal).normalized().store(&mut surface.normal);
            lens.to_eye(simd, surface).store(&mut surface.to_eye);
        }
        for surface in surfaces {
            let [shine, specular, glow] = materials.finish(simd, &surface.tag);
            let mut diffuse = Vectors::splat(simd, self.ambient).plus(Vectors { x: glow, y: glow, z: glow });
            if let Some((sky, fill)) = self.gradient {
                let normal = Vectors::load(simd, &surface.normal);
                let facing = normal.dot(Vectors::load(simd, &surface.to_eye)).at_least(0.0);
                diffuse = diffuse.plus(Vectors::splat(simd, sky).scaled(normal.along(self.up)));
                diffuse = diffuse.plus(Vectors::splat(simd, fill).scaled(facing));
            }
            diffuse.store(&mut surface.diffuse);
            Vectors::splat(simd, Vec3::ZERO).store(&mut surface.highlight);
            surface.shine.store(shine);
            surface.specular.store(specular);
            surface.sunlit.store(floats(simd, 1.0));
        }
    }

    /// Adds the suns and the lamps.
    #[inline(always)]
    pub(super) fn add_direct<S: Simd>(&self, simd: S, surfaces: &mut [Surface], lens: Lens) {
        let (mut powers, mut strengths) = ([floats(simd, 0.0); BATCH], [floats(simd, 0.0); BATCH]);
        for (number, &(place, color)) in self.suns.iter().chain(&self.lamps).enumerate() {
            let (color, mut gleams) = (Vectors::splat(simd, color), Mask::splat(simd, false));
            for ((surface, power), strength) in surfaces.iter_mut().zip(&mut powers).zip(&mut strengths) {
                let mut to_light = Vectors::splat(simd, place);
                if number >= self.suns.len() {
                    to_light =
                        to_light.plus(lens.position(simd, surface).scaled(floats(simd, -1.0))).normalized();
                }
                let (normal, to_eye) =
                    (Vectors::load(simd, &surface.normal), Vectors::load(simd, &surface.to_eye));
                let lambert = normal.dot(to_light).at_least(0.0);
                let arriving = if number == 0 { surface.sunlit.load(simd) } else { floats(simd, 1.0) };
                Vectors::load(simd, &surface.diffuse)
                    .plus(color.scaled(lambert * arriving))
                    .store(&mut surface.diffuse);

                // The square of the cosine to the half vector, which needs no square root.
                let sum = (lambert + normal.dot(to_eye)).at_least(0.0);
                *power = sum * sum / (to_light.dot(to_eye) * 2.0 + 2.0);
                // Fading it where the light grazes avoids a hard line at the edge of the dark side.
                *strength = surface.specular.load(simd) * (lambert * 16.0).at_most(1.0) * arriving;
                // As ln x <= x - 1, a highlight that fails this is under e^-11: far less than one 8-bit step.
                gleams |= strength.simd_gt(0.0) & ((*power - 1.0) * surface.shine.load(simd)).simd_gt(-22.0);
            }
            if gleams.all_false() {
                continue;
            }
            for (surface, power) in surfaces.iter().zip(&mut powers) {
                *power = log2(power.at_least(1e-30)) * (surface.shine.load(simd) * 0.5);
            }
            for ((surface, power), strength) in surfaces.iter_mut().zip(&powers).zip(&strengths) {
                let gleam = color.scaled(exp2(*power) * *strength);
                Vectors::load(simd, &surface.highlight).plus(gleam).store(&mut surface.highlight);
            }
        }
    }
}
