//! Brings light of any strength into the range that a screen shows.

use glam::Vec3;

use crate::render::lanes::*;
use crate::scene::Tone;

/// Takes light that is not negative, and gives it from 0 to 1.
#[inline(always)]
pub(in crate::render) fn map<S: Simd>(tone: Tone, light: Vectors<S>) -> Vectors<S> {
    match tone {
        Tone::Neutral => neutral(light),
        Tone::None => Vectors { x: light.x.saturate(), y: light.y.saturate(), z: light.z.saturate() },
        Tone::Filmic => filmic(light),
    }
}

/// Khronos PBR Neutral, with the symbols of its specification.
#[inline(always)]
fn neutral<S: Simd>(c_in: Vectors<S>) -> Vectors<S> {
    const F90: f32 = 0.04;
    const K_S: f32 = 0.8 - F90;
    const K_D: f32 = 0.15;
    let one = floats(c_in.x.simd, 1.0);
    let x = c_in.x.at_most(c_in.y).at_most(c_in.z).at_most(2.0 * F90);
    let f = x - x * x * (0.25 / F90);
    let c = Vectors { x: c_in.x - f, y: c_in.y - f, z: c_in.z - f };
    let p = c.peak();
    let compressed = p.simd_gt(K_S);
    if compressed.all_false() {
        return c;
    }
    let p_n = one - one * ((1.0 - K_S) * (1.0 - K_S)) / (p + (1.0 - 2.0 * K_S));
    let white = p_n - p_n / ((p - p_n) * K_D + 1.0);
    let out = c.scaled((p_n - white) / p).plus(Vectors::of(white));
    out.or(compressed, c)
}

/// Stephen Hill's fit of the ACES reference and output transforms, at the exposure that three.js gives it.
#[inline(always)]
fn filmic<S: Simd>(light: Vectors<S>) -> Vectors<S> {
    const INTO: [Vec3; 3] = [
        Vec3::new(0.59719, 0.35458, 0.04823),
        Vec3::new(0.07600, 0.90834, 0.01566),
        Vec3::new(0.02840, 0.13383, 0.83777),
    ];
    const OUT: [Vec3; 3] = [
        Vec3::new(1.60475, -0.53108, -0.07367),
        Vec3::new(-0.10208, 1.10813, -0.00605),
        Vec3::new(-0.00327, -0.07276, 1.07602),
    ];
    let Vectors { x, y, z } = light.transformed(&INTO);
    let mut parts = [x, y, z];
    for part in &mut parts {
        let v = *part * (1.0 / 0.6);
        *part = (v * (v + 0.024_578_6) - 0.000_090_537) / (v * (v * 0.983_729 + 0.432_951) + 0.238_081);
    }
    let Vectors { x, y, z } = Vectors { x: parts[0], y: parts[1], z: parts[2] }.transformed(&OUT);
    Vectors { x: x.saturate(), y: y.saturate(), z: z.saturate() }
}
