//! Paints the surroundings where they take the place of the background.

use std::f32::consts::LOG2_E;

use glam::Vec3;

use super::TileColors;
use crate::render::camera::View;
use crate::render::grid::{BLOCKS, Window, centers};
use crate::render::lanes::*;
use crate::render::raster::Visibility;
use crate::render::shade::{Surroundings, tone};
use crate::scene::{Lighting, Tone};

/// The sky is seen through a level layer of fog this deep, in the world's units.
const FOG_DEPTH: f64 = 3.0;
/// The least optical depth of that layer, which keeps the horizon soft in any fog.
const THINNEST_FOG: f64 = 0.02;
/// The bloom of a real sun, thousands of times white, would drown the picture.
const MOST_SPILL: f32 = 60.0;

pub(crate) struct Backdrop {
    surroundings: Surroundings,
    focal: f32,
    exposure: f32,
    tone: Tone,
    /// Its colour, and its optical depth straight up.
    fog: Option<(Vec3, f32)>,
}

impl Backdrop {
    /// There is none unless the `surroundings`, which are as `view` sees them, are shown.
    pub fn new(
        surroundings: &Surroundings,
        lighting: &Lighting,
        view: &View,
        tone: Tone,
    ) -> Option<Backdrop> {
        surroundings.is_shown().then(|| Backdrop {
            surroundings: surroundings.clone(),
            focal: Surroundings::focal(view),
            exposure: lighting.exposure.unwrap_or(1.0),
            tone,
            fog: lighting.fog.map(|fog| (fog.color, (FOG_DEPTH / fog.distance).max(THINNEST_FOG) as f32)),
        })
    }

    /// Paints the blocks that opaque things do not wholly cover. If it `spills`, it gives them that too.
    pub fn paint<S: Simd>(
        &self,
        simd: S,
        window: &Window,
        visibility: &Visibility,
        spills: bool,
        colors: &mut TileColors,
    ) {
        kernel!(simd, {
            for block in 0..BLOCKS {
                let (x, y) = centers(simd, block);
                let mut signs = ints(simd, 0);
                for row in &visibility.ids(block)[..window.pattern.len()] {
                    signs |= row.load(simd);
                }
                if x[0] > window.size.x as f32 || y[0] > window.size.y as f32 || signs.simd_ge(0).all_true() {
                    continue;
                }
                let ray =
                    Vectors { x: x + window.corner.x, y: y + window.corner.y, z: floats(simd, self.focal) };
                let (direction, mut left) = (ray.normalized(), floats(simd, 1.0));
                let light = self.surroundings.shown(simd, direction, self.focal.recip());
                let light = light.scaled(floats(simd, self.exposure)).bounded();
                let mut color = tone::map(self.tone, light);
                if let Some((fog, depth)) = self.fog {
                    let rise = direction.along(self.surroundings.up()).at_least(1e-6);
                    left = exp2(floats(simd, -depth * LOG2_E) / rise);
                    color = color.scaled(left).plus(Vectors::splat(simd, fog).scaled(-left + 1.0));
                }
                if spills && colors.extras.are_kept() {
                    let peak = light.peak().at_least(1.0);
                    let spill = light.scaled((peak - 1.0).at_most(MOST_SPILL) / peak * left);
                    colors.extras.set_spill(block, [spill.x, spill.y, spill.z]);
                }
                if !self.surroundings.is_even() || self.fog.is_some() {
                    color = dithered(color, x + window.origin.x as f32, y + window.origin.y as f32);
                }
                colors.set(block, [color.x, color.y, color.z, floats(simd, 1.0)]);
            }
        });
    }
}

/// Moves a colour by less than half a step of sRGB, so that a slow gradient shows no bands. The pattern is
/// Jimenez's interleaved gradient noise.
#[inline(always)]
fn dithered<S: Simd>(color: Vectors<S>, x: Floats<S>, y: Floats<S>) -> Vectors<S> {
    let ramp = x * 0.067_110_56 + y * 0.005_837_15;
    let noise = (ramp - ramp.floor()) * 52.982_918;
    let steps = (noise - noise.floor() - 0.5) * (0.9 / 255.0);
    let mut channels = [color.x, color.y, color.z];
    for value in &mut channels {
        // Close to the slope of light against sRGB.
        let root = value.saturate().sqrt();
        *value += steps * root * (root.sqrt() + 1.3);
    }
    Vectors { x: channels[0], y: channels[1], z: channels[2] }
}
