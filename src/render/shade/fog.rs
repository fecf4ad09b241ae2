//! Fog of one density, by the Beer-Lambert law. It acts after tone mapping, so that far things take
//! exactly its colour.

use glam::{Vec2, Vec3};

use super::LaneColor;
use crate::render::camera::View;
use crate::render::lanes::*;
use crate::scene::Fog;

#[derive(Clone, Copy)]
pub(crate) struct Haze {
    color: Vec3,
    /// The power of two that is left after a unit of eye space.
    per_unit: f32,
    start: f32,
    /// `None` without perspective.
    per_square_focal: Option<f32>,
}

impl Haze {
    pub fn new(fog: Fog, view: &View) -> Haze {
        let per_unit = (-std::f64::consts::LOG2_E * view.unit / fog.distance) as f32;
        let per_square_focal = view.perspective.then_some((view.focal * view.focal).recip() as f32);
        Haze { color: fog.color, per_unit, start: (fog.start / view.unit) as f32, per_square_focal }
    }

    /// The share that is left of what a pixel, from the picture's centre, sees at a depth.
    #[inline(always)]
    pub fn left<S: Simd>(&self, [x, y]: [Floats<S>; 2], depth: Floats<S>) -> Floats<S> {
        let distance = match self.per_square_focal {
            Some(scale) => ((x * x + y * y) * scale + 1.0).sqrt() / depth,
            None => -depth,
        };
        exp2((distance - self.start) * self.per_unit)
    }

    /// A premultiplied colour, of which so much is `left`. What is additive only fades.
    #[inline(always)]
    pub fn over<S: Simd>(&self, [red, green, blue, alpha]: LaneColor<S>, left: Floats<S>) -> LaneColor<S> {
        let (fog, Vec3 { x, y, z }) = (alpha - alpha * left, self.color);
        [red * left + fog * x, green * left + fog * y, blue * left + fog * z, alpha]
    }

    /// The same for one point.
    pub fn over_point(&self, color: [f32; 4], pixel: Vec2, depth: f32) -> [f32; 4] {
        let stretch = |scale: f32| (pixel.length_squared() * scale + 1.0).sqrt();
        let distance = self.per_square_focal.map_or(-depth, |scale| stretch(scale) / depth);
        let left = libm::exp2f((distance - self.start).max(0.0) * self.per_unit);
        (Vec3::from_slice(&color) * left + self.color * (color[3] - color[3] * left)).extend(color[3]).into()
    }
}
