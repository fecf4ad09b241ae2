//! The scene's materials, and the colour of a surface before any light falls on it.

use std::sync::Arc;

use super::records::{COLORED, FLAG_BITS, REPEATS, TEXTURED};
use super::{LaneColor, Records, Texture};
use crate::render::camera::View;
use crate::render::lanes::*;
use crate::render::prepare::Cache;
use crate::scene::{Picture, Scene, Wrap};

pub(crate) struct Materials(Vec<ShadedMaterial>);

pub(crate) struct ShadedMaterial {
    pub unlit: bool,
    pub wire: bool,
    pub additive: bool,
    pub texture: Option<Arc<Texture>>,
    pub is_blocky: bool,
    /// Shine, specular and glow.
    finish: [f32; 3],
}

impl Materials {
    pub fn new(scene: &Scene, textures: &mut Cache<Picture, Texture>) -> Materials {
        let images: Vec<_> =
            scene.materials.iter().filter_map(|material| material.texture().cloned()).collect();
        let mut textures = textures.frame(&images, Texture::new).into_iter();
        let materials = scene.materials.iter().map(|material| ShadedMaterial {
            unlit: material.unlit,
            wire: material.wire,
            additive: material.additive,
            texture: material.texture().and_then(|_| textures.next()),
            is_blocky: material.maps.iter().any(|map| map.is_blocky),
            finish: [32.0, 0.15 * material.finish.specular, material.finish.glow],
        });
        Materials(materials.collect())
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> &ShadedMaterial {
        &self.0[index as usize]
    }

    /// The shine, specular and glow of the fragments with these tags.
    #[inline(always)]
    pub(super) fn finish<S: Simd>(&self, simd: S, tags: &LaneRow<i32>) -> [Floats<S>; 3] {
        let finish = |lane: usize| self.get((tags.0[lane] >> FLAG_BITS) as u32).finish;
        if tags.load(simd).simd_eq(tags.0[0]).all_true() {
            let [shine, specular, glow] = finish(0);
            return [floats(simd, shine), floats(simd, specular), floats(simd, glow)];
        }
        let mut rows = [LaneRow::<f32>::default(); 3];
        for lane in 0..LANES {
            [rows[0].0[lane], rows[1].0[lane], rows[2].0[lane]] = finish(lane);
        }
        load(simd, &rows)
    }

    /// Paint times vertex colour times texture, without the paint's own alpha.
    #[inline(never)]
    pub(super) fn albedo<S: Simd>(
        &self,
        simd: S,
        records: &Records,
        ids: &[i32; LANES],
        [x, y]: [Floats<S>; 2],
        view: &View,
    ) -> LaneColor<S> {
        kernel!(simd, {
            let (fragments, ids) = (records.fetch(simd, ids, x, y), Ints::load_array_ref(simd, ids));
            let mut color = fragments.paint();
            let (tag, one) = (fragments.tag(), floats(simd, 1.0));
            let scale = if view.perspective { one / fragments.depth() } else { one };
            let colored = (tag & COLORED).simd_ne(0);
            if colored.any_true() {
                let planes = records.fetch(simd, colored.select(ids + LANES as i32, ids).as_array(), x, y);
                let alpha = colored.select((planes.value(3) * scale).saturate(), one);
                for (channel, value) in color[..3].iter_mut().enumerate() {
                    *value *= colored.select((planes.value(channel) * scale).saturate().at_most(alpha), one);
                }
                color[3] = alpha;
            }

            // A texture is read at the pixel's centre, or the edges between triangles would show in it.
            let (x, y, mut centered) = (x.floor() + 0.5, y.floor() + 0.5, fragments);
            (centered.x, centered.y) = (x, y);
            let scale = if view.perspective { one / centered.depth() } else { one };
            let mut waiting = (tag & TEXTURED).simd_ne(0);
            while waiting.any_true() {
                let first = tag[first_lane(waiting)];
                let lanes = waiting & tag.simd_eq(first);
                waiting &= !lanes;
                let material = self.get((first >> FLAG_BITS) as u32);
                let Some(texture) = &material.texture else { continue };
                let planes = records.fetch(simd, lanes.select(ids + 2 * LANES as i32, ids).as_array(), x, y);
                let (u, v) = (planes.value(0) * scale, planes.value(1) * scale);
                let mut steps = [[one; 2]; 2];
                for (axis, step) in steps.iter_mut().enumerate() {
                    let recede =
                        if view.perspective { fragments.depth_slope()[axis] } else { floats(simd, 0.0) };
                    *step = [
                        (planes.slope(0)[axis] - u * recede) * scale,
                        (planes.slope(1)[axis] - v * recede) * scale,
                    ];
                }
                let wrap = if first & REPEATS != 0 { Wrap::Repeat } else { Wrap::Clamp };
                let texel = texture.sample(simd, [u, v], steps, [wrap; 2], material.is_blocky, lanes);
                for (value, texel) in color.iter_mut().zip(texel) {
                    *value *= lanes.select(texel, one);
                }
            }
            color
        })
    }
}
