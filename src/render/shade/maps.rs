//! What varies across a surface: the colours of its vertices, and its images, as glTF 2.0 lays them on.

use std::sync::Arc;

use glam::{Affine2, Mat2, Vec2};

use super::records::{self, COLORED, FLAG_BITS, Fragments, MAPPED, REPEATS, TEXTURED};
use super::surface::Surface;
use super::{LaneColor, Materials, Records, Texture};
use crate::render::camera::View;
use crate::render::lanes::*;
use crate::scene::{Map, Slot, Wrap};

pub(crate) struct ShadedMap {
    pub image: Arc<Texture>,
    pub is_blocky: bool,
    pub(super) slot: Slot,
    wraps: [Wrap; 2],
    is_on_second_uvs: bool,
    transform: Affine2,
    strength: f32,
    replaced: [bool; 2],
}

/// A place in an image for each fragment, and how it changes from one pixel to the next, across and down.
#[derive(Clone, Copy)]
struct Coordinates<S: Simd> {
    at: [Floats<S>; 2],
    steps: [[Floats<S>; 2]; 2],
}

impl<S: Simd> Coordinates<S> {
    /// Both sets, for the `lanes`. They are of the pixel's centre, or the edges between triangles would show.
    #[inline(always)]
    fn of(
        records: &Records,
        ids: Ints<S>,
        lanes: Mask<S>,
        fragments: &Fragments<S>,
        view: &View,
    ) -> [Self; 2] {
        let (simd, mut centered) = (ids.simd, *fragments);
        (centered.x, centered.y) = (fragments.x.floor() + 0.5, fragments.y.floor() + 0.5);
        let planes =
            records.fetch(simd, lanes.select(ids + records::UVS, ids).as_array(), centered.x, centered.y);
        let (zero, one) = (floats(simd, 0.0), floats(simd, 1.0));
        let (scale, recede) = if view.perspective {
            (centered.depth().recip(), fragments.depth_slope())
        } else {
            (one, [zero; 2])
        };
        let mut sets = [Coordinates { at: [zero; 2], steps: [[zero; 2]; 2] }; 2];
        for plane in 0..4 {
            let (set, value) = (&mut sets[plane / 2], planes.value(plane) * scale);
            set.at[plane % 2] = value;
            for (axis, step) in set.steps.iter_mut().enumerate() {
                step[plane % 2] = (planes.slope(plane)[axis] - value * recede[axis]) * scale;
            }
        }
        sets
    }
}

#[inline(always)]
fn turned<S: Simd>(matrix: Mat2, [u, v]: [Floats<S>; 2]) -> [Floats<S>; 2] {
    [u * matrix.x_axis.x + v * matrix.y_axis.x, u * matrix.x_axis.y + v * matrix.y_axis.y]
}

impl ShadedMap {
    pub(super) fn new(map: &Map, image: Arc<Texture>) -> ShadedMap {
        let Map { slot, wraps, is_blocky, is_on_second_uvs, transform, strength, replaced, .. } = *map;
        ShadedMap { image, is_blocky, slot, wraps, is_on_second_uvs, transform, strength, replaced }
    }

    /// What turns a slope in a normal map into one along the mesh's own coordinates, whichever way the image is
    /// turned or flipped on them. Its v runs down, and a slope's y up.
    fn slope_turn(&self) -> Mat2 {
        let (matrix, flip) = (self.transform.matrix2.transpose(), Mat2::from_diagonal(Vec2::new(1.0, -1.0)));
        flip * Mat2::from_cols(matrix.x_axis.normalize_or(Vec2::X), matrix.y_axis.normalize_or(Vec2::Y))
            * flip
    }

    #[inline(always)]
    fn sample<S: Simd>(&self, simd: S, sets: &[Coordinates<S>; 2], tag: i32, lanes: Mask<S>) -> LaneColor<S> {
        let Coordinates { at, steps } = sets[usize::from(self.is_on_second_uvs)];
        let (Affine2 { matrix2, translation }, mut wraps) = (self.transform, self.wraps);
        for wrap in wraps.iter_mut().filter(|wrap| **wrap == Wrap::AsNeeded) {
            *wrap = if tag & REPEATS != 0 || self.transform != Affine2::IDENTITY {
                Wrap::Repeat
            } else {
                Wrap::Clamp
            };
        }
        let ([u, v], steps) = (turned(matrix2, at), [turned(matrix2, steps[0]), turned(matrix2, steps[1])]);
        self.image.sample(simd, [u + translation.x, v + translation.y], steps, wraps, self.is_blocky, lanes)
    }
}

impl Materials {
    /// Paint times vertex colour times texture, premultiplied, without the paint's own alpha.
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
            let (mut color, tag, one) = (fragments.paint(), fragments.tag(), floats(simd, 1.0));
            let colored = (tag & COLORED).simd_ne(0);
            if colored.any_true() {
                let scale = if view.perspective { one / fragments.depth() } else { one };
                let planes = records.fetch(simd, colored.select(ids + records::COLORS, ids).as_array(), x, y);
                let alpha = colored.select((planes.value(3) * scale).saturate(), one);
                for (channel, value) in color[..3].iter_mut().enumerate() {
                    *value *= colored.select((planes.value(channel) * scale).saturate().at_most(alpha), one);
                }
                color[3] = alpha;
            }

            let mut waiting = (tag & TEXTURED).simd_ne(0);
            if waiting.all_false() {
                return color;
            }
            let sets = Coordinates::of(records, ids, waiting, &fragments, view);
            while waiting.any_true() {
                let first = tag[first_lane(waiting)];
                let lanes = waiting & tag.simd_eq(first);
                waiting &= !lanes;
                let Some(texture) = &self.get((first >> FLAG_BITS) as u32).texture else { continue };
                for (value, texel) in color.iter_mut().zip(texture.sample(simd, &sets, first, lanes)) {
                    *value *= lanes.select(texel, one);
                }
            }
            color
        })
    }

    /// Applies the other maps to fragments at these places in the tile, which have their unit normals and their
    /// materials' numbers.
    #[inline(never)]
    pub(super) fn vary<S: Simd>(
        &self,
        simd: S,
        records: &Records,
        ids: &[i32; LANES],
        [x, y]: [Floats<S>; 2],
        view: &View,
        surface: &mut Surface,
    ) {
        kernel!(simd, {
            let (fragments, ids) = (records.fetch(simd, ids, x, y), Ints::load_array_ref(simd, ids));
            let (tag, mut waiting) = (fragments.tag(), surface.has(simd, MAPPED));
            let sets = Coordinates::of(records, ids, waiting, &fragments, view);
            let mut frame = [Vectors::load(simd, &surface.normal); 3];
            while waiting.any_true() {
                let first = tag[first_lane(waiting)];
                let (lanes, material) = (waiting & tag.simd_eq(first), self.get((first >> FLAG_BITS) as u32));
                waiting &= !lanes;
                if material.has_normal_map() {
                    let planes =
                        records.fetch(simd, lanes.select(ids + records::TANGENTS, ids).as_array(), x, y);
                    let (tangent, one) = (planes.normal(), floats(simd, 1.0));
                    frame[0] = tangent.minus(frame[2].scaled(tangent.dot(frame[2]))).normalized();
                    frame[1] =
                        frame[2].cross(frame[0]).scaled(planes.value(3).simd_lt(0.0).select(-one, one));
                }
                for map in &material.maps {
                    apply(simd, map, map.sample(simd, &sets, first, lanes), lanes, &frame, surface);
                }
            }
            let substance = &mut surface.substance;
            (substance.holds, substance.plain) = (None, None);
            substance.lobe.set(substance.lobe.roughness.load(simd));
            substance.coat_lobe.set(substance.coat_lobe.roughness.load(simd));
        });
    }
}

/// `frame` is the tangent, the bitangent and the normal.
#[inline(always)]
fn apply<S: Simd>(
    simd: S,
    map: &ShadedMap,
    [red, green, blue, alpha]: LaneColor<S>,
    lanes: Mask<S>,
    frame: &[Vectors<S>; 3],
    surface: &mut Surface,
) {
    let substance = &mut surface.substance;
    match map.slot {
        Slot::Color => {}
        Slot::Emit | Slot::SpecularColor => {
            let rows = if map.slot == Slot::Emit { &mut substance.emit } else { &mut substance.f0 };
            let per_alpha = alpha.at_least(1e-6).recip();
            for (row, part) in rows.iter_mut().zip([red, green, blue]) {
                multiply(row, part * per_alpha, lanes);
            }
        }
        Slot::Normals | Slot::CoatNormals => {
            let rows = if map.slot == Slot::Normals { &mut surface.normal } else { &mut surface.coat_normal };
            let [x, y] = turned(map.slope_turn() * map.strength, [red * 2.0 - 1.0, green * 2.0 - 1.0]);
            let normal = frame[0].scaled(x).plus(frame[1].scaled(y)).plus(frame[2].scaled(blue * 2.0 - 1.0));
            normal.normalized().or(lanes, Vectors::load(simd, rows)).store(rows);
        }
        Slot::RoughnessAndMetal => {
            if !map.replaced[0] {
                multiply(&mut substance.lobe.roughness, green, lanes);
            }
            if !map.replaced[1] {
                multiply(&mut substance.metal, blue, lanes);
            }
        }
        Slot::Occlusion => multiply(&mut surface.openness, (red - 1.0) * map.strength + 1.0, lanes),
        Slot::Specular => {
            for row in substance.f0.iter_mut().chain([&mut substance.f90]) {
                multiply(row, alpha, lanes);
            }
        }
        Slot::Glass => multiply(&mut substance.glass, red, lanes),
        Slot::Coat => multiply(&mut substance.coat, red, lanes),
        Slot::CoatRoughness => multiply(&mut substance.coat_lobe.roughness, green, lanes),
    }
}

#[inline(always)]
fn multiply<S: Simd>(row: &mut LaneRow, factor: Floats<S>, lanes: Mask<S>) {
    let old = row.load(factor.simd);
    row.store(lanes.select(old * factor, old));
}
