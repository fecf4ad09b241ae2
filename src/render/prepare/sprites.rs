//! Projects sprites.

use glam::{U16Vec2, Vec2};

use super::Bins;
use crate::render::camera::View;
use crate::render::grid::GridRect;
use crate::render::shade::{Haze, Materials};
use crate::scene::{DrawList, Paint};

/// A smaller sprite would twinkle as it passed between pixels, so it is drawn this large and fainter.
const LEAST_RADIUS: f32 = 1.0;

/// A sprite on the screen.
#[derive(Clone, Copy)]
pub(crate) struct Disc {
    pub center: Vec2,
    pub radius: f32,
    pub depth: f32,
    /// Its colour is multiplied by its alpha, which is then zero if it is additive.
    pub paint: Paint,
    corners: [U16Vec2; 2],
}

impl Disc {
    #[inline(always)]
    pub fn pixels(&self) -> GridRect {
        GridRect { min: self.corners[0].as_ivec2(), max: self.corners[1].as_ivec2() }
    }

    #[inline(always)]
    pub fn is_additive(&self) -> bool {
        self.paint.color[3] == 0.0
    }
}

pub(super) fn bin(
    bins: &mut Bins<Disc>,
    materials: &Materials,
    list: &DrawList,
    view: &View,
    haze: Option<Haze>,
) {
    let radius_per_size = (0.5 * view.focal / view.unit) as f32;
    bins.fill(view.size, list.sprites.len(), 4096, |index, batch| {
        let sprite = &list.sprites[index];
        let clip = view.clip(sprite.position.as_dvec3());
        let screen = view.screen(clip).as_vec3();
        let (center, depth) = (screen.truncate(), screen.z);
        let exact =
            sprite.size.abs() * if view.perspective { radius_per_size * depth } else { radius_per_size };
        let radius = if exact > LEAST_RADIUS { exact } else { LEAST_RADIUS };
        let [red, green, blue, alpha] = sprite.paint.color;
        let alpha = if alpha > 1.0 { 1.0 } else { alpha } * (exact / radius) * (exact / radius);
        if view.keeps(clip)
            && alpha > 0.0
            && radius < 1e9
            && let Some(pixels) = GridRect::touching(center - radius, center + radius, view.size)
        {
            let hides = if materials.get(sprite.paint.material).additive { 0.0 } else { alpha };
            let (color, pixel) =
                ([red * alpha, green * alpha, blue * alpha, hides], center - view.size.as_vec2() / 2.0);
            let paint = Paint {
                color: haze.map_or(color, |haze| haze.over_point(color, pixel, depth)),
                ..sprite.paint
            };
            let corners = [pixels.min.as_u16vec2(), pixels.max.as_u16vec2()];
            batch.push(&Disc { center, radius, depth, paint, corners }, pixels);
        }
    });
}
