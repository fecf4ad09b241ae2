//! The last step of shading: from a surface's light to the colour that is blended.

use glam::Vec3;

use super::queue::Stream;
use super::records::{COLORED, FLAG_BITS, SPECIAL, TEXTURED, UNLIT};
use super::surface::Surface;
use super::{Needs, Shader, tone};
use crate::render::lanes::*;

/// Reflected light spills no more than this. A highlight smaller than a pixel comes and goes as things move, and would
/// make the whole glow flash.
const BRIGHTEST_GLINT: f32 = 5.0;

/// Writes the colours of a batch that starts at this vector of its stream.
#[inline(always)]
pub(super) fn write<S: Simd>(
    simd: S,
    shader: &Shader,
    surfaces: &[Surface],
    needs: Needs,
    stream: &mut Stream,
    first: usize,
) {
    let (lights, haze) =
        (shader.lights.filter(|_| needs.is_lit), shader.lights.and_then(|lights| lights.haze));
    let is_special = lights.is_some() && needs.flags & SPECIAL != 0;
    let has_alpha = needs.flags & (COLORED | TEXTURED) != 0;
    kernel!(simd, {
        let (black, one) = (Vectors::splat(simd, Vec3::ZERO), floats(simd, 1.0));
        for (surface, vector) in surfaces.iter().zip(first..) {
            let (mut color, mut spill, mut hides) = (Vectors::load(simd, &surface.albedo), black, one);
            if let Some(lights) = lights {
                let light = surface.leaving(simd, needs.has_coat);
                let toned = tone::map(lights.tone, light);
                color = if needs.flags & UNLIT == 0 { toned } else { toned.or(surface.is_lit(simd), color) };
                if shader.spills {
                    // What gives off light glows even if the screen can show it.
                    let emitted = surface.emitted(simd).bounded();
                    let glint = beyond_white(light.minus(emitted).bounded());
                    let glint = glint.scaled((glint.peak() * BRIGHTEST_GLINT.recip() + 1.0).recip());
                    spill = emitted.plus(glint).or(surface.is_lit(simd), black);
                }
            } else if shader.shows_normals {
                let Vectors { x, y, z } = Vectors::load(simd, &surface.normal).normalized();
                put(&mut stream.colors, vector, [x, y, z, one]);
                continue;
            }
            let (mut own, cover) = (one, if has_alpha { surface.alpha.load(simd) } else { one });
            if is_special {
                let passes = Vectors::load(simd, &surface.sight.passes);
                hides -= passes.mean();
                own = (hides - surface.sight.share.load(simd)).at_least(0.0);
                let Vectors { x, y, z } = passes.minus(Vectors::of(passes.mean())).scaled(cover);
                put(&mut stream.tints, vector, [x, y, z]);
            }
            if let Some(haze) = &haze {
                let left = haze.left(load(simd, &surface.pixel), surface.depth.load(simd));
                // What is additive is shaded by itself, and only fades.
                own *= f32::from(!shader.materials.get((surface.tag.0[0] >> FLAG_BITS) as u32).additive);
                let [x, y, z, _] = haze.over([color.x, color.y, color.z, own], left);
                (color, spill) = (Vectors { x, y, z }, spill.scaled(left));
            }
            if is_special {
                color = color.plus(Vectors::load(simd, &surface.sight.light)).bounded();
                let beyond = beyond_white(color);
                (color, spill) =
                    (color.minus(beyond), spill.plus(beyond).plus(Vectors::load(simd, &surface.sight.spill)));
            }
            if has_alpha {
                (color, spill, hides) = (color.scaled(cover), spill.scaled(cover), hides * cover);
            }
            put(&mut stream.colors, vector, [color.x, color.y, color.z, hides]);
            if shader.spills {
                put(&mut stream.spill, vector, [spill.x, spill.y, spill.z]);
            }
        }
    });
}

/// It keeps the hue.
#[inline(always)]
fn beyond_white<S: Simd>(light: Vectors<S>) -> Vectors<S> {
    light.minus(light.scaled(light.peak().at_least(1.0).recip()))
}

#[inline(always)]
fn put<S: Simd, const N: usize, const LENGTH: usize>(
    channels: &mut [[f32; LENGTH]; N],
    vector: usize,
    values: [Floats<S>; N],
) {
    for (channel, value) in channels.iter_mut().zip(values) {
        value.store_slice(&mut channel[vector * LANES..][..LANES]);
    }
}
