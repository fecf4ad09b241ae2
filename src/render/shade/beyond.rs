//! The light that comes through glass and out of mirrors. It is of pictures that have been tone mapped, so it is
//! added afterwards, and the background keeps its colour in both.

use glam::{Vec2, Vec3, Vec4};

use super::records::{DEEP, FLAG_BITS, SPECIAL};
use super::surface::{Eye, Surface};
use super::{Pyramid, Refraction, Shader};
use crate::render::lanes::*;

/// How far a fragment may be from a mirror's plane and still be on it, in pixels at its own distance.
const ON_PLANE: f32 = 1.5;

/// The other pictures that a frame's surfaces show.
#[derive(Clone, Copy, Default)]
pub(crate) struct Beyond<'a> {
    pub mirrors: &'a [Mirror],
    pub refraction: Option<Refraction<'a>>,
}

/// The scene as a plane reflects it, pixel for pixel.
#[derive(Default)]
pub(crate) struct Mirror {
    /// In eye space, with a unit normal.
    pub plane: Vec4,
    /// Its last channel is the share of the way to each thing that lies after the mirror.
    pub picture: Pyramid,
}

/// What a surface gets from beyond itself.
#[derive(Default)]
pub(super) struct Sight {
    pub light: [LaneRow; 3],
    pub spill: [LaneRow; 3],
    /// The share of the pixel that that light stands for, having been through its own fog.
    pub share: LaneRow,
    /// The share of each channel that is left for blending to let through.
    pub passes: [LaneRow; 3],
}

/// Sets the surface's sight, and takes away the reflection of the surroundings where a mirror replaces it.
#[inline(never)]
pub(super) fn look<S: Simd>(simd: S, shader: &Shader, surface: &mut Surface, has_coat: bool) {
    let (eye, half) = (Eye::new(shader.view), shader.view.size.as_vec2() / 2.0);
    kernel!(simd, {
        let (black, zero, one) = (Vectors::splat(simd, Vec3::ZERO), floats(simd, 0.0), floats(simd, 1.0));
        let (mut light, mut spill, mut share, mut passes) = (black, black, zero, black);
        let uncoated = if has_coat { one - surface.coat_reflects(simd) } else { one };
        let clear = surface.enters.load(simd) * surface.substance.glass.load(simd) * uncoated;
        let (tag, mut waiting) = (surface.tag.load(simd), surface.has(simd, SPECIAL));
        while waiting.any_true() {
            let first = tag[first_lane(waiting)];
            let lanes = waiting & tag.simd_eq(first);
            waiting &= !lanes;
            let finish = &shader.materials.get((first >> FLAG_BITS) as u32).finish;
            let mut tint = Vectors::load(simd, &surface.albedo);
            match shader.beyond.refraction.filter(|_| first & DEEP != 0) {
                None => passes = tint.scaled(clear).or(lanes, passes),
                Some(refraction) => {
                    match refraction.look(simd, surface, (eye, shader.view.unit as f32), finish, lanes) {
                        Some(([x, y, z, alpha], left)) => {
                            tint = tint.times(left).scaled(clear);
                            let (shown, lost) = passed_on(Vectors { x, y, z }, tint.or(lanes, black));
                            (light, spill) = (light.plus(shown), spill.plus(lost));
                            share = lanes.select(tint.mean() * alpha, share);
                            passes = Vectors::of(tint.mean() * (one - alpha)).or(lanes, passes);
                        }
                        None => {
                            tint = Vectors::of(one)
                                .or(refraction.is_first_back(simd, surface, eye, lanes), tint);
                            passes = tint.scaled(clear).or(lanes, passes);
                        }
                    }
                }
            }
            let mut unmatched = lanes;
            for mirror in shader.beyond.mirrors.iter().filter(|_| finish.mirror > 0.0) {
                let on = unmatched & mirror.holds(simd, surface, eye);
                if on.any_true() {
                    let reflects = Vectors::load(simd, &surface.reflects).scaled(uncoated).or(on, black);
                    let (shown, lost) = passed_on(mirror.reflection(simd, surface, eye, half, on), reflects);
                    (light, spill) = (light.plus(shown), spill.plus(lost));
                    (share, unmatched) = (share + reflects.mean(), unmatched & !on);
                    black.or(on, Vectors::load(simd, &surface.highlight)).store(&mut surface.highlight);
                }
            }
        }
        light.store(&mut surface.sight.light);
        spill.store(&mut surface.sight.spill);
        surface.sight.share.store(share);
        passes.store(&mut surface.sight.passes);
    });
}

/// What shows of a `share` of a picture's light, and what spills. Through clear glass a bright thing looks as it does
/// without, and in a faint mirror its light beyond white brings it back up.
#[inline(always)]
fn passed_on<S: Simd>(light: Vectors<S>, share: Vectors<S>) -> (Vectors<S>, Vectors<S>) {
    let (peak, light) = (light.peak().at_least(1.0), light.times(share));
    // Tone mapping had left such a pixel a little under white.
    let shown = light.scaled((peak.at_most(2.0) * -0.08 + 1.08) / peak);
    let beyond = light.minus(shown);
    let regained = beyond.scaled((-share.peak() + 0.9).at_least(0.0));
    (shown.plus(regained), beyond.minus(regained))
}

impl Mirror {
    #[inline(always)]
    fn holds<S: Simd>(&self, simd: S, surface: &Surface, eye: Eye) -> Mask<S> {
        let position = eye.position(simd, surface);
        let pixel = if let Some(focal) = eye.focal { position.z / focal } else { floats(simd, 1.0) };
        (position.along(self.plane.truncate()) + self.plane.w).abs().simd_lt(pixel * ON_PLANE)
    }

    /// What stands on the mirror is sharp and still, and roughness and bumps tell more the farther a thing is from it.
    #[inline(always)]
    fn reflection<S: Simd>(
        &self,
        simd: S,
        surface: &Surface,
        eye: Eye,
        half: Vec2,
        lanes: Mask<S>,
    ) -> Vectors<S> {
        let ([x, y], focal) = (load(simd, &surface.pixel), eye.focal.unwrap_or(half.y * 2.0));
        // The pixel in which a thing meets its reflection also shows what is behind both, so the next one is read.
        let step = (self.plane.truncate().truncate() * -1.2).round();
        let place = [(x + half.x).floor() + (0.5 + step.x), (y + half.y).floor() + (0.5 + step.y)];
        let widest = surface.substance.lobe.alpha.load(simd) * focal;
        let tilt = Vectors::load(simd, &surface.normal).minus(Vectors::splat(simd, self.plane.truncate()));
        let is_plain = widest.simd_lt(0.05) & tilt.dot(tilt).simd_lt(1e-8);
        let [mut red, mut green, mut blue, after] = self.picture.read(simd, place, widest * 0.25, lanes);
        let again = lanes & !is_plain;
        if again.any_true() {
            // The ray that the bumps send back, reflected in the plane, is the way that the picture sees it.
            let (normal, level) =
                (Vectors::load(simd, &surface.normal), Vectors::splat(simd, self.plane.truncate()));
            let (to_eye, facing) = (Vectors::load(simd, &surface.to_eye), surface.facing.load(simd));
            let ray = normal.scaled(facing * 2.0).minus(to_eye);
            let change = ray.minus(level.scaled(ray.dot(level) * 2.0)).plus(to_eye).scaled(after * focal);
            let moved = [place[0] + change.x, place[1] + change.y];
            let [r, g, b, then] = self.picture.read(simd, moved, widest * after * 0.7, again);
            // A ray that is bent down still meets a thing that stands on the mirror, though the picture ends at its foot.
            let is_past_foot =
                (change.x * level.x + change.y * level.y).simd_gt(0.0) & then.simd_gt(after * 2.0 + 0.1);
            let again = again & !is_past_foot;
            (red, green, blue) = (again.select(r, red), again.select(g, green), again.select(b, blue));
        }
        Vectors { x: red, y: green, z: blue }
    }
}
