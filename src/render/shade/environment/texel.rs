//! Light of any brightness in eight bytes, and bilinear taps of it.

use glam::Vec3A;

use crate::render::lanes::*;
use crate::render::shade::texture::by_field;

/// Two floats, red and green, whose last eleven bits each hold half of blue. All three are good to a part in 4,000,
/// and two need no unpacking.
pub(super) type Texel = [u32; 2];

const SPARE: u32 = 0x7ff;
/// The bounds keep arithmetic from denormal numbers, which are slow, and from infinity.
const DARKEST: f32 = 1e-15;
pub(super) const BRIGHTEST: f32 = 1e12;

#[inline]
pub(super) fn pack(light: Vec3A) -> Texel {
    let light = light.max(Vec3A::splat(DARKEST)).min(Vec3A::splat(BRIGHTEST));
    let [red, green, blue] = light.to_array().map(f32::to_bits);
    [red & !SPARE | blue >> 21, green & !SPARE | blue >> 10 & SPARE]
}

#[inline]
pub(super) fn unpack([red, green]: Texel) -> Vec3A {
    Vec3A::from_array([red, green, red << 21 | (green & SPARE) << 10].map(f32::from_bits))
}

/// Blends the texel at `index` with the next and with the two below them.
#[inline(always)]
pub(super) fn bilinear<S: Simd>(
    simd: S,
    texels: &[Texel],
    index: Ints<S>,
    stride: Ints<S>,
    [across, down]: [Floats<S>; 2],
) -> Vectors<S> {
    let [a, b, c, d] = gather_pairs(simd, texels, index);
    let upper = mix(unpack_lanes(a, b), unpack_lanes(c, d), across);
    let [a, b, c, d] = gather_pairs(simd, texels, index + stride);
    mix(upper, mix(unpack_lanes(a, b), unpack_lanes(c, d), across), down)
}

/// The words of the texel at each index, and of the next.
#[inline(always)]
fn gather_pairs<S: Simd>(simd: S, texels: &[Texel], index: Ints<S>) -> [Floats<S>; 4] {
    let mut pairs = [[0.0; 4]; LANES];
    for (pair, &index) in pairs.iter_mut().zip(index.as_array()) {
        let index = index as u32 as usize;
        let both = &texels[index..index + 2];
        *pair = bytemuck::cast([both[0], both[1]]);
    }
    by_field(simd, &pairs)
}

#[inline(always)]
fn unpack_lanes<S: Simd>(red: Floats<S>, green: Floats<S>) -> Vectors<S> {
    let blue = red.bitcast::<Ints<S>>() << 21 | (green.bitcast::<Ints<S>>() & SPARE as i32) << 10;
    Vectors { x: red, y: green, z: blue.bitcast() }
}

/// Exactly `from` at 0 and `to` at 1, however much brighter the other is.
#[inline(always)]
pub(super) fn mix<S: Simd>(from: Vectors<S>, to: Vectors<S>, share: Floats<S>) -> Vectors<S> {
    from.scaled(floats(share.simd, 1.0) - share).plus(to.scaled(share))
}
