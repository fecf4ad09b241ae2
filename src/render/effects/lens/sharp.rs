//! The slice around the plane of focus, which each tile blurs by itself and lays between the far and the near ones.

use glam::IVec2;

use super::discs::{self, BEHIND, COLOR, Slice, note_reach};
use super::slices::{COVER, HIDDEN, PRESENCE};
use super::{Defocus, FIRST_FADE, Part, SHARP, blurred_share, unsharpness};
use crate::render::effects::field::Field;
use crate::render::effects::{add_scaled, inside, peak, scaled};
use crate::render::float_frame::{FloatFrame, FrameTile, TileRow, vectors_at};
use crate::render::grid::{TILE, Window};
use crate::render::lanes::*;
use crate::render::shade::LaneColor;

/// The rows above and below a tile from which light can reach it.
const APRON: usize = FIRST_FADE[1] as usize;
/// Khronos's.
const DESATURATION: f32 = 0.15;

/// A tile's slices with their aprons, by [`Part`].
#[derive(Default)]
pub(in crate::render::effects) struct SharpScratch([Field; 2]);

impl Defocus {
    /// Writes a tile's finished colours.
    pub fn finish<S: Simd>(
        &self,
        simd: S,
        frame: &FloatFrame,
        window: &Window,
        scratch: &mut SharpScratch,
        rows: &mut [TileRow<4>],
    ) {
        let (origin, size) = (window.origin.as_usizevec2(), window.size.as_usizevec2());
        let (tile, [solid, veil]) = (frame.tile_at(origin.x, origin.y), &mut scratch.0);
        let solid = self.slice(simd, frame, window, Part::Solid, solid);
        let veil = self.slice(simd, frame, window, Part::Veil, veil);
        let has_veil = veil.is_some() || !tile.veil.is_empty();
        for (y, row) in rows[..size.y].iter_mut().enumerate() {
            let [far, near] =
                [&self.far, &self.near].map(|side| side.sum().map(|sum| sum.doubled(origin.y + y)));
            kernel!(simd, {
                let (zero, one) = (floats(simd, 0.0), floats(simd, 1.0));
                for vector in 0..size.x.div_ceil(LANES) {
                    let x = origin.x + vector * LANES;
                    let (mut color, cover) = self.blurred(simd, tile, Part::Solid, &solid, x, y);
                    let near = match &near {
                        Some(near) if near.get::<S, 1>(simd, PRESENCE, x)[0].simd_gt(0.0).any_true() => {
                            Some(near)
                        }
                        _ => None,
                    };
                    if cover.simd_lt(1.0).any_true() {
                        let mut unknown = zero;
                        if let Some(near) = near {
                            unknown = blurred_share(-self.lens.radius_of(simd, tile, Part::Solid, x, y).0);
                            add_scaled(&mut color, near.get(simd, HIDDEN, x), (one - cover) * unknown);
                        }
                        if let Some(far) = &far {
                            add_scaled(&mut color, far.get(simd, COLOR, x), (one - cover) * (one - unknown));
                        }
                    }
                    if has_veil {
                        let (veil, _) = self.blurred(simd, tile, Part::Veil, &veil, x, y);
                        color = scaled(color, one - veil[3]);
                        add_scaled(&mut color, veil, one);
                    }
                    if let Some(near) = near {
                        color = scaled(color, one - near.get::<S, 1>(simd, COVER, x)[0]);
                        add_scaled(&mut color, near.get(simd, COLOR, x), one);
                    }
                    if self.pales && peak(&color).simd_gt(1.0).any_true() {
                        color = self.paled(simd, color, tile, x, y);
                    }
                    let [red, green, blue, alpha] = row;
                    red[vector].store(color[0]);
                    green[vector].store(color[1]);
                    blue[vector].store(color[2]);
                    alpha[vector].store(color[3]);
                }
            });
        }
    }

    /// Brings light beyond white back as Khronos's neutral tone mapping does, so that a bright thing keeps its colour as
    /// it goes out of focus. Additive light that is sharp stays as it is.
    #[inline(always)]
    fn paled<S: Simd>(
        &self,
        simd: S,
        mut color: LaneColor<S>,
        tile: &FrameTile,
        x: usize,
        y: usize,
    ) -> LaneColor<S> {
        let (one, most) = (floats(simd, 1.0), peak(&color).at_least(1.0));
        let (radius, weight) = self.lens.radius_of(simd, tile, Part::Veil, x, y);
        let is_additive = peak(&vectors_at(simd, &tile.color[y], x)).simd_gt(1.0);
        let share = is_additive.select(unsharpness(radius) * weight, one);
        let kept = one / ((most - 1.0) * DESATURATION + 1.0);
        for value in &mut color[..3] {
            *value += (*value / most * kept + (one - kept) - *value) * share;
        }
        color
    }

    /// The colour and the cover of sixteen pixels of the slice, in row `y` of a tile.
    #[inline(always)]
    fn blurred<S: Simd>(
        &self,
        simd: S,
        tile: &FrameTile,
        part: Part,
        slice: &Option<Slice>,
        x: usize,
        y: usize,
    ) -> (LaneColor<S>, Floats<S>) {
        let nothing = ([floats(simd, 0.0); 4], floats(simd, 0.0));
        if let Some(slice) = slice {
            let Some(blurred) = slice.blur(simd, x % TILE, y + APRON) else { return nothing };
            return (blurred.color, blurred.cover);
        }
        let (radius, weight) = self.lens.radius_of(simd, tile, part, x, y);
        let cover = weight - weight * blurred_share(radius.abs());
        if cover.simd_gt(0.0).all_false() {
            return nothing;
        }
        (scaled(self.lens.source(simd, tile, part, x, y).color, cover), cover)
    }

    /// Fills `field` with the slice in and around a tile, unless it is all sharp there.
    fn slice<'a, S: Simd>(
        &self,
        simd: S,
        frame: &FloatFrame,
        window: &Window,
        part: Part,
        field: &'a mut Field,
    ) -> Option<Slice<'a>> {
        let is_soft = |n: i32| {
            let corner = window.origin + (IVec2::new(n % 3, n / 3) - 1) * TILE as i32;
            let is_there = corner.cmpge(IVec2::ZERO).all() && corner.cmplt(frame.size).all();
            is_there
                && self.ranges[frame.number_at(corner.x as usize, corner.y as usize)][part as usize].is_soft
        };
        if !(0..9).any(is_soft) {
            return None;
        }
        field.resize(TILE, TILE + 2 * APRON, discs::CHANNELS);
        let (origin, size) = (window.origin.as_usizevec2(), frame.size.as_usizevec2());
        kernel!(simd, {
            let zero = floats(simd, 0.0);
            for row in 0..field.height {
                let (mut line, y) = (field.line_mut(row), (origin.y + row).wrapping_sub(APRON));
                for at in (-(LANES as isize)..=TILE as isize).step_by(LANES) {
                    let x = origin.x.wrapping_add_signed(at);
                    if x >= size.x || y >= size.y {
                        line.set(COLOR, at, [zero; discs::CHANNELS]);
                        continue;
                    }
                    let (tile, inside) = (frame.tile_at(x, y), inside(simd, x, size.x));
                    let source = self.lens.source(simd, tile, part, x, y % TILE);
                    let share = inside - inside * blurred_share(source.radius.abs());
                    let ([red, green, blue, alpha], weight) =
                        (scaled(source.color, share), source.weight * share);
                    let radius = source.radius.at_least(-FIRST_FADE[1]).at_most(FIRST_FADE[1]);
                    let radius = radius.abs().simd_lt(SHARP).select(floats(simd, SHARP), radius);
                    line.set(COLOR, at, [red, green, blue, alpha, weight, radius]);
                    let behind = match part {
                        Part::Solid => inside * blurred_share(source.radius),
                        Part::Veil => inside - weight,
                    };
                    line.set(BEHIND, at, [behind]);
                }
                note_reach(simd, &mut line);
            }
        });
        Some(Slice { field, is_solid: part == Part::Solid, behind_color: None, span: APRON })
    }
}
