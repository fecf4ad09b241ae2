//! Ground-truth ambient occlusion (Jimenez, Wu, Pesce and Jarabo, "Practical real-time strategies for accurate indirect
//! occlusion", 2016): in planes through the line of sight, find the horizon on each side, and integrate the sky below it.
//!
//! The sixteen texels of each 4×4 square look in different planes and at different distances, and a blur that spans
//! such a square then leaves no noise. Every fourth texel of a row looks the same way, so depths are kept as four
//! *phases*, from which those texels read a whole vector at any offset (Bavoil and Jansen, 2013).

use std::f32::consts::PI;

use glam::{IVec2, Vec2, Vec3};
use rayon::prelude::*;

use super::field::{Field, LineMut, each_line};
use crate::render::camera::View;
use crate::render::float_frame::FloatFrame;
use crate::render::lanes::*;
use crate::render::passes::Passes;
use crate::render::tile::TileLayer;
use crate::scene::{Camera, Occlusion};

/// Of the height of the view at the camera's target.
const USUAL_RADIUS: f64 = 0.2;
/// No texel looks farther than this share of the picture's height.
const MOST_REACH: f32 = 1.0 / 3.0;
/// A higher picture has a texel only for every second pixel, or third, and so on.
const MOST_ROWS: usize = 540;
const PHASES: usize = 4;
/// For each texel.
const PLANES: usize = 2;
/// Along each side of a plane, each longer than the last by one factor.
const STEPS: usize = 8;
/// Stands for the depth of nothing, without perspective; with it, its reciprocal does. Its square is finite.
const FAR: f32 = 1e12;

// The channels of a map that is being blurred.
/// The share of the sky that is hidden, and then the depth.
const SHADE: usize = 0;
/// Across, and then down.
const SLOPE: usize = 2;

/// How much of the light from all round reaches what each pixel sees.
#[derive(Default)]
pub(crate) struct OcclusionMap {
    frame: FloatFrame,
    /// A channel for each phase.
    depths: Field,
    blurred: [Field; 2],
    layout: Layout,
    /// Rows of shade and depth, in which the last texel and the last row are there twice.
    texels: Vec<[f32; 2]>,
}

/// Where the texels are, in eye space.
#[derive(Clone, Copy, Default)]
struct Layout {
    size: IVec2,
    /// The pixels from one texel to the next.
    pitch: f32,
    /// The first texel, in pixels from the picture's centre.
    corner: Vec2,
    /// In pixels. `None` without perspective.
    focal: Option<f32>,
    radius: f32,
    /// The empty texels before each row of depths, and after it.
    margin: usize,
}

/// A line through a texel, along which it looks both ways.
struct Plane {
    direction: Vec2,
    /// How far each step goes in texels, and the texel nearest to that.
    steps: [(f32, IVec2); STEPS],
}

impl OcclusionMap {
    pub(in crate::render) fn draw(
        &mut self,
        passes: Passes,
        layer: &TileLayer,
        camera: &Camera,
        occlusion: Occlusion,
    ) -> &OcclusionMap {
        let (view, instructions) = (layer.shader.view, passes.instructions);
        passes.draw_depths(layer, &mut self.frame);
        let usual = USUAL_RADIUS * camera.projection.height_at(camera.position.distance(camera.target));
        self.layout = Layout::new(view, occlusion.radius.unwrap_or(usual));
        let OcclusionMap { frame, depths, blurred: [first, second], layout, texels } = self;
        let (size, layout) = (layout.size.as_usizevec2(), &*layout);

        depths.resize((size.x.next_multiple_of(PHASES * LANES) + 2 * layout.margin) / PHASES, size.y, PHASES);
        depths.each_band(|band| band.for_each(|(y, mut line)| layout.take_depths(frame, y, &mut line)));
        for field in [&mut *first, &mut *second] {
            field.resize(size.x.next_multiple_of(PHASES * LANES), size.y, SLOPE + 2);
        }
        let search = Search { layout, depths, planes: &layout.planes() };
        each_line!(instructions, first, |simd, y, line| { search.row(simd, y, line) });
        // The second round evens out what the first leaves along edges, where it has only part of a square.
        for _ in 0..2 {
            each_line!(instructions, second, |simd, y, line| { layout.blur(simd, first, IVec2::X, y, line) });
            each_line!(instructions, first, |simd, y, line| { layout.blur(simd, second, IVec2::Y, y, line) });
        }

        texels.resize((size.x + 1) * (size.y + 1), [0.0; 2]);
        texels.par_chunks_mut(size.x + 1).with_min_len(16).enumerate().for_each(|(y, row)| {
            dispatch!(instructions, simd => finish(simd, first, occlusion.strength, y.min(size.y - 1), row));
        });
        self
    }

    /// The share that reaches fragments at some pixels from the picture's centre. It comes from those of the four
    /// nearest texels that are at about the same depth, and is 1 if none is.
    #[inline(always)]
    pub(in crate::render) fn at<S: Simd>(
        &self,
        simd: S,
        pixel: [Floats<S>; 2],
        depth: Floats<S>,
    ) -> Floats<S> {
        let Layout { size, pitch, corner, radius, .. } = self.layout;
        let x = ((pixel[0] - corner.x) * pitch.recip()).at_least(0.0).at_most((size.x - 1) as f32);
        let y = ((pixel[1] - corner.y) * pitch.recip()).at_least(0.0).at_most((size.y - 1) as f32);
        let (column, row) = (x.to_int::<Ints<S>>(), y.to_int::<Ints<S>>());
        let (x, y) = (x - column.to_float::<Floats<S>>(), y - row.to_float::<Floats<S>>());
        let places = (row * (size.x + 1) + column).to_array();

        let per_depth = self.layout.texels_per_depth(depth);
        let per_limit = (self.layout.in_texels(depth, radius) * 0.25).at_least(16.0);
        let per_limit = floats(simd, 1.0) / per_limit;
        let (mut sum, mut total, mut likest) = (floats(simd, 0.0), floats(simd, 0.0), floats(simd, 0.0));
        for (below, weight) in [(0, -y + 1.0), (size.x as usize + 1, y)] {
            let mut pairs = [[0.0f32; 4]; LANES];
            for (pair, place) in pairs.iter_mut().zip(&places) {
                let place = (*place as usize).wrapping_add(below);
                let ([a, b], [c, d]) = (self.texels[place], self.texels[place.wrapping_add(1)]);
                *pair = [a, b, c, d];
            }
            let [a, b, c, d]: &[[f32; LANES]; 4] = bytemuck::cast_ref(&pairs);
            let first = Floats::load_array_ref(simd, a).deinterleave(Floats::load_array_ref(simd, b));
            let second = Floats::load_array_ref(simd, c).deinterleave(Floats::load_array_ref(simd, d));
            let (shades, depths) = (first.0.deinterleave(second.0), first.1.deinterleave(second.1));
            for (shade, other, across) in [(shades.0, depths.0, -x + 1.0), (shades.1, depths.1, x)] {
                let apart = ((other - depth) * per_depth).abs().at_most(1e6);
                let weight = (weight * across + 0.01) / (apart * apart + 16.0);
                (sum, total) = (sum + shade * weight, total + weight);
                likest = (-(apart * per_limit) + 2.0).at_least(likest);
            }
        }
        -(sum / total * likest.saturate()) + 1.0
    }
}

impl Layout {
    fn new(view: &View, radius: f64) -> Layout {
        let pitch = (view.size.y as usize).div_ceil(MOST_ROWS) as i32;
        let size = (view.size + pitch - 1) / pitch;
        Layout {
            size,
            pitch: pitch as f32,
            corner: 0.5 - view.size.as_vec2() / 2.0,
            focal: view.perspective.then_some(view.focal as f32),
            radius: (radius / view.unit) as f32,
            margin: ((size.y as f32 * MOST_REACH) as usize + 4).next_multiple_of(PHASES),
        }
    }

    /// For each texel of a square, its planes. Neighbours differ as much as they can, in Bayer's order.
    fn planes(&self) -> Vec<Plane> {
        const TURNS: [u8; 16] = [0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5];
        let reach = (self.size.y as f32 * MOST_REACH).max(2.0);
        let plane = |n: usize| {
            let turn = usize::from(TURNS[n / PLANES]) + n % PLANES * TURNS.len();
            let angle = PI * (turn as f32 + 0.5) / (PLANES * TURNS.len()) as f32;
            let (direction, start) =
                (Vec2::new(libm::cosf(angle), libm::sinf(angle)), (turn * 13 % 32) as f32 / 32.0);
            let steps = std::array::from_fn(|step| {
                let length = libm::powf(reach, (step as f32 + start) / STEPS as f32);
                (length, (direction * length).round().as_ivec2())
            });
            Plane { direction, steps }
        };
        (0..PLANES * TURNS.len()).map(plane).collect()
    }

    fn nothing(&self) -> f32 {
        if self.focal.is_some() { FAR.recip() } else { -FAR }
    }

    fn take_depths(&self, frame: &FloatFrame, y: usize, line: &mut LineMut) {
        let (pitch, nothing) = (self.pitch as usize, self.nothing());
        for phase in 0..PHASES {
            let (before, seen) = line.channel(phase).split_at_mut(self.margin / PHASES);
            let (seen, after) = seen.split_at_mut((self.size.x as usize + PHASES - 1 - phase) / PHASES);
            before.fill(nothing);
            after.fill(nothing);
            for (place, texel) in seen.iter_mut().enumerate() {
                let depth = frame.depth_at((place * PHASES + phase) * pitch, y * pitch);
                *texel = if depth > nothing { depth } else { nothing };
            }
        }
    }

    /// How many texels a `length` of eye space spans at some depths.
    #[inline(always)]
    fn in_texels<S: Simd>(&self, depth: Floats<S>, length: f32) -> Floats<S> {
        match self.focal {
            Some(focal) => depth * (length * focal / self.pitch),
            None => floats(depth.simd, length / self.pitch),
        }
    }

    /// Turns a small change of depth into a distance, measured in the widths of the texels there.
    #[inline(always)]
    fn texels_per_depth<S: Simd>(&self, depth: Floats<S>) -> Floats<S> {
        match self.focal {
            Some(focal) => floats(depth.simd, focal / self.pitch) / depth,
            None => floats(depth.simd, self.pitch.recip()),
        }
    }

    #[inline(always)]
    fn position<S: Simd>(&self, x: Floats<S>, y: Floats<S>, depth: Floats<S>) -> Vectors<S> {
        match self.focal {
            Some(focal) => {
                Vectors { x, y, z: floats(x.simd, focal) }.scaled(floats(x.simd, focal.recip()) / depth)
            }
            None => Vectors { x, y, z: -depth },
        }
    }

    /// Averages a row's shade over four texels' width `along` one axis, among those that lie near each one's plane.
    fn blur<S: Simd>(&self, simd: S, from: &Field, along: IVec2, y: usize, line: &mut LineMut) {
        kernel!(simd, {
            for x in line.vectors() {
                let (x, y) = (x as isize, y as isize);
                let [mut sum, depth, across, down] = from.line(y).get_all(simd, SHADE, x);
                let (slope, per_depth) =
                    (if along.x == 1 { across } else { down }, self.texels_per_depth(depth));
                let mut total = floats(simd, 1.0);
                for (step, weight) in [(-2, 0.5), (-1, 1.0), (1, 1.0), (2, 0.5)] {
                    let other = from.line(y + step * along.y as isize);
                    let [shade, other] = other.get_all(simd, SHADE, x + step * along.x as isize);
                    let apart = ((other - depth - slope * step as f32) * per_depth).abs();
                    let weight = (apart * -0.5 + 2.0).saturate() * weight;
                    (sum, total) = (sum + shade * weight, total + weight);
                }
                line.set(SHADE, x, [sum / total, depth, across, down]);
            }
        });
    }
}

struct Search<'a> {
    layout: &'a Layout,
    depths: &'a Field,
    planes: &'a [Plane],
}

impl Search<'_> {
    fn row<S: Simd>(&self, simd: S, y: usize, line: &mut LineMut) {
        for x in (0..line.width).step_by(PHASES * LANES) {
            let [a, b, c, d] =
                [0, 1, 2, 3].map(|phase| self.texels(simd, IVec2::new((x + phase) as i32, y as i32)));
            kernel!(simd, {
                for channel in 0..SLOPE + 2 {
                    let (even, odd) = (a[channel].interleave(c[channel]), b[channel].interleave(d[channel]));
                    let (first, second) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
                    for (n, values) in [first.0, first.1, second.0, second.1].into_iter().enumerate() {
                        line.set(channel, (x + n * LANES) as isize, [values]);
                    }
                }
            });
        }
    }

    /// Of every fourth texel from `first` on.
    #[inline(always)]
    fn depths<S: Simd>(&self, simd: S, first: IVec2) -> Floats<S> {
        if first.y < 0 || first.y >= self.layout.size.y {
            return floats(simd, self.layout.nothing());
        }
        let place = self.layout.margin.wrapping_add_signed(first.x as isize);
        self.depths.line(first.y as isize).get(simd, place % PHASES, (place / PHASES) as isize)
    }

    /// The change of depth per texel, on whichever side the surface goes on straighter.
    #[inline(always)]
    fn slope<S: Simd>(&self, simd: S, first: IVec2, along: IVec2, depth: Floats<S>) -> Floats<S> {
        let (before, after) = (self.depths(simd, first - along), self.depths(simd, first + along));
        let (up_to, on) = (depth - before, after - depth);
        let bend_before = (up_to - (before - self.depths(simd, first - along * 2))).abs();
        let bend_after = (on - (self.depths(simd, first + along * 2) - after)).abs();
        // A thing one texel wide has a cliff on both sides, and is taken to face the eye.
        let slope =
            (bend_before + up_to.abs() * 0.01).simd_lt(bend_after + on.abs() * 0.01).select(up_to, on);
        let is_cliff = (slope * self.layout.texels_per_depth(depth)).abs().simd_gt(64.0);
        is_cliff.select(floats(simd, 0.0), slope)
    }

    /// All the channels of every fourth texel from `first` on.
    fn texels<S: Simd>(&self, simd: S, first: IVec2) -> [Floats<S>; SLOPE + 2] {
        let layout = self.layout;
        let planes = &self.planes
            [(first.y as usize % PHASES * PHASES + first.x as usize % PHASES) * PLANES..][..PLANES];
        kernel!(simd, {
            let (zero, depth) = (floats(simd, 0.0), self.depths(simd, first));
            let is_there = depth.simd_gt(layout.nothing());
            if is_there.all_false() {
                return [zero, depth, zero, zero];
            }
            let (across, down) =
                (self.slope(simd, first, IVec2::X, depth), self.slope(simd, first, IVec2::Y, depth));
            let pixel = layout.corner + first.as_vec2() * layout.pitch;
            let x = LANE.load(simd).to_float::<Floats<S>>() * (PHASES as f32 * layout.pitch) + pixel.x;
            let (y, dx, dy) =
                (floats(simd, pixel.y), across * layout.pitch.recip(), down * layout.pitch.recip());
            let (to_eye, normal) = match layout.focal {
                Some(focal) => (
                    Vectors { x: -x, y: -y, z: floats(simd, -focal) }.normalized(),
                    Vectors { x: dx * -focal, y: dy * -focal, z: dx * x + dy * y - depth }.normalized(),
                ),
                None => (
                    Vectors::splat(simd, Vec3::NEG_Z),
                    Vectors { x: -dx, y: -dy, z: floats(simd, -1.0) }.normalized(),
                ),
            };
            let (from_here, facing) =
                (layout.position(x, y, depth).scaled(floats(simd, -1.0)), normal.dot(to_eye));
            let reach = is_there.select(layout.in_texels(depth, layout.radius), zero).reduce_max();
            let (per_depth, per_square_radius) =
                (layout.texels_per_depth(depth), (layout.radius * layout.radius).recip());

            let mut shade = zero;
            for side in 0..2 * PLANES {
                let (plane, sign) = (&planes[side / 2], if side % 2 == 0 { 1 } else { -1 });
                let direction = plane.direction * sign as f32;
                let sideways = Vectors::splat(simd, direction.extend(0.0));
                let lean = normal.dot(sideways.plus(to_eye.scaled(-sideways.dot(to_eye))).normalized());
                // Horizons are cosines of the angle from the line of sight. The lowest is the surface's own plane.
                let lowest = -lean / (facing * facing + lean * lean + 1e-20).sqrt();
                let mut horizon = lowest;
                for &(length, offset) in plane.steps.iter().take_while(|step| step.0 < reach) {
                    let (offset, exact) = (offset * sign, direction * length);
                    // How far the texel stands out of that plane is carried over to the exact place on the line.
                    let rise = self.depths(simd, first + offset)
                        - (depth + across * offset.x as f32 + down * offset.y as f32);
                    let stands_out = (rise * per_depth).simd_gt(0.05 + 0.02 * length);
                    if stands_out.all_false() {
                        continue;
                    }
                    let other = (depth + across * exact.x + down * exact.y + rise).at_least(layout.nothing());
                    let to = layout
                        .position(x + exact.x * layout.pitch, y + exact.y * layout.pitch, other)
                        .plus(from_here);
                    let square = to.dot(to);
                    let nearness = (-(square * per_square_radius) + 1.0).saturate();
                    let cosine = lowest + (to.dot(to_eye) / square.sqrt() - lowest) * nearness;
                    horizon = stands_out.select(cosine.at_least(horizon), horizon);
                }
                if horizon.simd_gt(lowest).any_true() {
                    shade += sky_above(lowest, facing, lean) - sky_above(horizon, facing, lean);
                }
            }
            [
                is_there.select((shade * (1.0 / PLANES as f32)).at_least(0.0).at_most(2.0), zero),
                depth,
                across,
                down,
            ]
        })
    }
}

/// The cosine-weighted sky from the line of sight down to a horizon, for a normal that has `facing` along that line and
/// `lean` towards the horizon.
#[inline(always)]
fn sky_above<S: Simd>(horizon: Floats<S>, facing: Floats<S>, lean: Floats<S>) -> Floats<S> {
    let cosine = horizon.at_least(-1.0).at_most(1.0);
    let (square_sine, size) = (-(cosine * cosine) + 1.0, cosine.abs());
    // The arc cosine, to within 7e-5 (Abramowitz and Stegun 4.4.45).
    let acute = (-size + 1.0).sqrt()
        * (((size * -0.018_729_3 + 0.074_261) * size - 0.212_114_4) * size + 1.570_728_8);
    let angle = cosine.simd_lt(0.0).select(-acute + PI, acute);
    (facing * square_sine + lean * (angle - square_sine.sqrt() * cosine)) * 0.5
}

/// Makes a row of the finished map.
fn finish<S: Simd>(simd: S, from: &Field, strength: f32, y: usize, texels: &mut [[f32; 2]]) {
    let (line, width) = (from.line(y as isize), texels.len() - 1);
    kernel!(simd, {
        for (vector, texels) in texels[..width].chunks_mut(LANES).enumerate() {
            let [shade, depth] = line.get_all(simd, SHADE, (vector * LANES) as isize);
            let open = exp2(log2((-shade + 1.0).at_least(1e-6)) * strength);
            let (low, high) = shade.simd_gt(0.0).select(-open + 1.0, floats(simd, 0.0)).interleave(depth);
            let pairs: [[f32; 2]; LANES] = bytemuck::cast([low.to_array(), high.to_array()]);
            texels.copy_from_slice(&pairs[..texels.len()]);
        }
    });
    texels[width] = texels[width - 1];
}
