//! Diffuse light as a quadratic in the normal: Ramamoorthi and Hanrahan, "An Efficient Representation for Irradiance
//! Environment Maps" (2001).

use glam::{Mat3, Vec3};

use super::cube::Patch;
use super::luminance;
use crate::render::lanes::*;

/// For red, green and blue, `q` and `b` in nᵀ q n + b · n.
#[derive(Clone, Copy)]
pub(super) struct Irradiance([(Mat3, Vec3); 3]);

impl Irradiance {
    pub const EVEN: Irradiance = Irradiance([(Mat3::IDENTITY, Vec3::ZERO); 3]);

    /// Up to the second harmonic, max(μ, 0) is 3/32 + μ/2 + 15μ²/32. The light keeps a share of its `saturation`.
    pub fn new(patches: &[Patch], saturation: f32) -> Irradiance {
        let sphere: f32 = patches.iter().map(|patch| patch.sum.w).sum();
        let mut channels = [(Mat3::ZERO, Vec3::ZERO); 3];
        for patch in patches {
            let (d, light) = (Vec3::from(patch.direction), patch.sum.truncate() * (4.0 / sphere));
            let light = Vec3::splat(luminance(light.into())).lerp(light, saturation);
            let square =
                Mat3::from_cols(d * d.x, d * d.y, d * d.z) * (15.0 / 32.0) + Mat3::IDENTITY * (3.0 / 32.0);
            for ((q, b), light) in channels.iter_mut().zip(light.to_array()) {
                (*q, *b) = (*q + square * light, *b + d * (0.5 * light));
            }
        }
        Irradiance(channels)
    }

    pub fn turned(&self, rotation: Mat3) -> Irradiance {
        Irradiance(self.0.map(|(q, b)| (rotation * q * rotation.transpose(), rotation * b)))
    }

    pub fn tinted(&self, tint: Vec3) -> Irradiance {
        Irradiance([0, 1, 2].map(|n| (self.0[n].0 * tint[n], self.0[n].1 * tint[n])))
    }

    #[inline(always)]
    pub fn at<S: Simd>(&self, normal: Vectors<S>) -> Vectors<S> {
        let [red, green, blue] = &self.0;
        Vectors { x: channel(red, normal), y: channel(green, normal), z: channel(blue, normal) }
    }
}

#[inline(always)]
fn channel<S: Simd>((q, b): &(Mat3, Vec3), Vectors { x, y, z }: Vectors<S>) -> Floats<S> {
    let first = x * q.x_axis.x + y * (2.0 * q.x_axis.y) + z * (2.0 * q.x_axis.z) + b.x;
    let second = y * q.y_axis.y + z * (2.0 * q.y_axis.z) + b.y;
    (x * first + y * second + z * (z * q.z_axis.z + b.z)).at_least(0.0)
}
