//! What is seen through solid or frosted glass, by Wyman's image-space refraction (2005).
//!
//! A ray bends where it enters, and again where a picture of the solids' far sides says that it leaves. It then goes
//! a little farther, and takes the colour there from a picture of the scene behind.

use glam::{IVec2, Vec3};

use super::surface::{Eye, Surface};
use super::{LaneColor, Pyramid};
use crate::render::float_frame::FloatFrame;
use crate::render::lanes::*;
use crate::render::raster::NOTHING;
use crate::scene::Finish;

/// How many times the way through a solid is refined.
const REFINEMENTS: usize = 3;
/// What a ray sees is taken to be this many times as far beyond the solid as it went within. Following it to the true
/// depth would tear the picture at every outline, since what lies behind a thing is not known.
const ONWARD: f32 = 1.5;
/// Glass of roughness 1 and index 1.5 blurs over this share of the picture's height.
const WIDEST_BLUR: f32 = 0.12;
/// What is seen is blurred by this share of how far it has been moved.
const SCATTER: f32 = 0.004;

/// The pictures that glass needs.
#[derive(Clone, Copy)]
pub(crate) struct Refraction<'a> {
    /// The depths of the nearest far sides of solids, with their inward normals for colours.
    pub backs: &'a FloatFrame,
    /// The scene without this glass but for those far sides, and its colours. `None` while that is being drawn.
    pub behind: Option<(&'a FloatFrame, &'a Pyramid)>,
}

/// A picture's size, with the way from eye space to its pixels.
#[derive(Clone, Copy)]
struct Screen {
    eye: Eye,
    size: IVec2,
}

impl Screen {
    /// Pixels from the top left, and depth.
    #[inline(always)]
    fn project<S: Simd>(self, point: Vectors<S>) -> ([Floats<S>; 2], Floats<S>) {
        let half = self.size.as_vec2() / 2.0;
        match self.eye.focal {
            Some(focal) => {
                let depth = point.z.at_least(1e-6).recip();
                ([point.x * depth * focal + half.x, point.y * depth * focal + half.y], depth)
            }
            None => ([point.x + half.x, point.y + half.y], -point.z),
        }
    }

    /// The z in eye space of a depth.
    #[inline(always)]
    fn distance<S: Simd>(self, depth: Floats<S>) -> Floats<S> {
        if self.eye.focal.is_some() { depth.at_least(1e-9).recip() } else { -depth }
    }

    #[inline(always)]
    fn pixels<S: Simd>(self, [x, y]: [Floats<S>; 2]) -> [Ints<S>; 2] {
        let last = (self.size - 1).as_vec2();
        [x.at_least(0.0).at_most(last.x).to_int(), y.at_least(0.0).at_most(last.y).to_int()]
    }

    #[inline(always)]
    fn depths<S: Simd>(self, frame: &FloatFrame, place: [Floats<S>; 2], lanes: Mask<S>) -> Floats<S> {
        let ([x, y], mut depths) = (self.pixels(place), LaneRow([NOTHING; LANES]));
        for lane in Ones(bits(lanes)) {
            depths.0[lane] = frame.depth_at(x[lane] as usize, y[lane] as usize);
        }
        depths.load(place[0].simd)
    }
}

impl Refraction<'_> {
    /// Which fragments are on the nearest far side, whose colour the near side has accounted for.
    #[inline(always)]
    pub(super) fn is_first_back<S: Simd>(
        &self,
        simd: S,
        surface: &Surface,
        eye: Eye,
        lanes: Mask<S>,
    ) -> Mask<S> {
        let (screen, [dx, dy]) = (Screen { eye, size: self.backs.size }, load(simd, &surface.slope));
        let (place, depth) = screen.project(eye.position(simd, surface));
        let margin =
            (dx.abs() + dy.abs()) * 2.0 + if eye.focal.is_some() { depth * 2e-3 } else { floats(simd, 2.0) };
        (depth + margin).simd_ge(screen.depths(self.backs, place, lanes))
    }

    /// The colour that the `lanes` see, and what the glass has left of each channel. `unit` is that of eye space.
    #[inline(never)]
    pub(super) fn look<S: Simd>(
        &self,
        simd: S,
        surface: &Surface,
        (eye, unit): (Eye, f32),
        finish: &Finish,
        lanes: Mask<S>,
    ) -> Option<(LaneColor<S>, Vectors<S>)> {
        let (scene, colors) = self.behind?;
        kernel!(simd, {
            let (screen, start) = (Screen { eye, size: scene.size }, eye.position(simd, surface));
            let (mut place, mut left) = (screen.project(start).0, Vectors::splat(simd, Vec3::ONE));
            let mut blur = floats(simd, 0.0);
            if finish.is_solid {
                let (end, length) = self.follow(simd, surface, screen, finish.ior.min(1e3), lanes);
                let lost = Vectors::splat(simd, finish.absorption * (-unit * std::f32::consts::LOG2_E))
                    .scaled(length);
                // A ray that goes far has been bent much, and its neighbours land far from it.
                blur = ((end[0] - place[0]).abs() + (end[1] - place[1]).abs()) * SCATTER;
                (place, left) = (end, Vectors { x: exp2(lost.x), y: exp2(lost.y), z: exp2(lost.z) });
            }
            // With the index of air, even a rough surface scatters nothing.
            let width = (finish.ior * 2.0 - 2.0).min(1.0) * WIDEST_BLUR * scene.size.y as f32;
            Some((
                colors.read(simd, place, surface.substance.lobe.alpha.load(simd) * width + blur, lanes),
                left,
            ))
        })
    }

    /// The pixel at which each ray ends, and how far it went in the solid.
    #[inline(always)]
    fn follow<S: Simd>(
        &self,
        simd: S,
        surface: &Surface,
        screen: Screen,
        ior: f32,
        lanes: Mask<S>,
    ) -> ([Floats<S>; 2], Floats<S>) {
        let (scene, zero) = (self.behind.map_or(self.backs, |(scene, _)| scene), floats(simd, 0.0));
        let (start, sight) =
            (screen.eye.position(simd, surface), Vectors::load(simd, &surface.to_eye).scaled(zero - 1.0));
        let inside = bent(sight, Vectors::load(simd, &surface.normal), ior.recip());
        let (own_place, own_depth) = screen.project(start);
        let is_solid = lanes & screen.depths(self.backs, own_place, lanes).simd_gt(NOTHING);

        // A length is good if the ray is still over the solid there.
        let (mut tried, mut length, mut place, mut is_stopped) =
            (zero, zero, own_place, Mask::splat(simd, false));
        for _ in 0..=REFINEMENTS {
            let at = screen.project(start.plus(inside.scaled(tried))).0;
            let (back, thing) = (screen.depths(self.backs, at, is_solid), screen.depths(scene, at, is_solid));
            let is_in_the_way = thing.simd_gt(back) & thing.simd_le(own_depth);
            let reached =
                (screen.distance(is_in_the_way.select(thing, back)) - start.z) / inside.z.at_least(0.1);
            let is_good = back.simd_gt(NOTHING) & (reached.simd_ge(0.0) | tried.simd_eq(0.0));
            place = [is_good.select(at[0], place[0]), is_good.select(at[1], place[1])];
            is_stopped = is_good & is_in_the_way | !is_good & is_stopped;
            length = is_good.select(tried, length);
            tried = is_good.select(reached.at_least(0.0), (tried + length) * 0.5);
        }
        let outside = bent(inside, self.back_normals(screen, place, is_solid), ior);
        let exit = start.plus(inside.scaled(length));
        let mut onward = length * ONWARD;
        if screen.eye.focal.is_some() {
            // One that turns back stays in front of the camera.
            onward = onward.at_most(exit.z * 0.5 / (-outside.z).at_least(1e-6));
        }
        let (end, leaves) = (screen.project(exit.plus(outside.scaled(onward))).0, is_solid & !is_stopped);
        ([leaves.select(end[0], place[0]), leaves.select(end[1], place[1])], length)
    }

    /// Bilinear, as glass can enlarge them greatly. Where there is no solid they are zero.
    #[inline(always)]
    fn back_normals<S: Simd>(&self, screen: Screen, [x, y]: [Floats<S>; 2], lanes: Mask<S>) -> Vectors<S> {
        let (simd, x, y) = (x.simd, x - 0.5, y - 0.5);
        let mut sum = Vectors::splat(simd, Vec3::ZERO);
        for corner in 0..4u8 {
            let place = [x.floor() + f32::from(corner & 1), y.floor() + f32::from(corner >> 1)];
            let ([columns, rows], mut normals) = (screen.pixels(place), [LaneRow::<f32>::default(); 3]);
            for lane in Ones(bits(lanes)) {
                let color = self.backs.color_at(columns[lane] as usize, rows[lane] as usize);
                [normals[0].0[lane], normals[1].0[lane], normals[2].0[lane], _] = color;
            }
            let weight = ((place[0] - x).abs() - 1.0) * ((place[1] - y).abs() - 1.0);
            sum = sum.plus(Vectors::load(simd, &normals).scaled(weight));
        }
        sum.normalized()
    }
}

/// Snell's law for a ray against a normal, with the ratio of the two indices. One that cannot get out is reflected.
#[inline(always)]
fn bent<S: Simd>(ray: Vectors<S>, normal: Vectors<S>, ratio: f32) -> Vectors<S> {
    let cosine = (-ray.dot(normal)).at_least(0.0);
    let square = (cosine * cosine - 1.0) * (ratio * ratio) + 1.0;
    let through = ray
        .scaled(floats(cosine.simd, ratio))
        .plus(normal.scaled(cosine * ratio - square.at_least(0.0).sqrt()));
    through.or(square.simd_ge(0.0), ray.plus(normal.scaled(cosine * 2.0)))
}
