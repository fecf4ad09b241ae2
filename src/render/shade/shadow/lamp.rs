//! A lamp's shadow map: a cube of six faces around it, each with a level for every focal length that is a power of
//! two. A page's border runs on past the edge of its face, so no seam shows. *Lamp space* has the lamp at its origin,
//! the world's axes and the unit of eye space.

use std::sync::OnceLock;

use glam::{DMat3, DVec3, IVec2, Vec3, Vec4};

use super::atlas::PageKey;
use super::casters::{Caster, Casters, Ground};
use super::lookup::{Located, STEEPEST, level_and_radius, lifted};
use super::page::PITCH;
use crate::render::camera::View;
use crate::render::grid::TILE;
use crate::render::lanes::*;
use crate::render::prepare::Assets;
use crate::scene::Lamp;

/// The least and the greatest grain, as shares of the distance from the lamp. Below the first, `f32` could not tell
/// a surface from the point lifted off it.
const GRAINS: (f32, f32) = (1.0 / 32768.0, 1.0 / 8.0);

pub(super) struct LampMap {
    pub lamp: Lamp,
    /// In eye space.
    pub place: Vec3,
    /// The rows of the rotation from eye space.
    pub from_eye: [Vec3; 3],
    square_reach: f32,
    /// Its brightest channel, as shading has it.
    pub peak: f32,
    /// Found when a fragment first asks, as many lamps light nothing that is seen.
    casters: OnceLock<Casters>,
}

impl LampMap {
    pub fn new(lamp: &Lamp, view: &View, [square_reach, peak]: [f32; 2]) -> LampMap {
        let place = (view.rotation * (lamp.position - view.origin) / view.unit).as_vec3();
        let from_eye = [0, 1, 2].map(|row| view.rotation.col(row).as_vec3());
        LampMap { lamp: *lamp, place, from_eye, square_reach, peak, casters: OnceLock::new() }
    }

    /// `all` have the camera at their origin, and are otherwise as in lamp space.
    #[inline(never)]
    pub fn casters(&self, assets: &Assets, view: &View, all: &[Caster]) -> &Casters {
        self.casters.get_or_init(|| {
            let (position, origin) =
                (self.lamp.position, ((self.lamp.position - view.origin) / view.unit).as_vec3());
            let is_in_the_way = |caster: &Caster| {
                let gap = (caster.center.abs() - caster.reach).max(Vec3::ZERO).length_squared();
                let instance = &assets.scene.world.instances[caster.instance as usize];
                let is_bulb = gap == 0.0 && assets.materials.get(instance.paint.material).is_luminous();
                gap < self.square_reach && !is_bulb
            };
            let moved = all.iter().map(|caster| Caster { center: caster.center - origin, ..*caster });
            let lit_side = |faces: [DVec3; 3], center: DVec3| {
                let broadest =
                    faces.into_iter().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))?;
                Some(broadest * broadest.dot(position - center).signum())
            };
            let is_below = |ground: &Ground| ground.plane.dot(self.place.extend(1.0)) > 0.0;
            Casters::new(
                moved.filter(is_in_the_way).collect(),
                |reach| (reach * Vec3::new(reach.y, reach.z, reach.x)).max_element(),
                |instance| Ground::new(assets, instance, view, lit_side).filter(is_below),
            )
        })
    }

    #[inline(always)]
    pub fn locate<S: Simd>(&self, point: Vectors<S>, normal: Vectors<S>, grain: Floats<S>) -> Located<S> {
        let (simd, length) = (grain.simd, point.dot(point).sqrt());
        let (grain, cosine) =
            (grain.at_least(length * GRAINS.0), (-normal.dot(point) / length).at_least(1.0 / STEEPEST));
        let point = lifted(point, normal, cosine, grain.at_most(length * GRAINS.1));

        let (x, y, z) = (point.x.abs(), point.y.abs(), point.z.abs());
        let (is_x, is_y) = (x.simd_ge(y.at_least(z)), y.simd_ge(z));
        let (point, normal) = (along_axis(point, is_x, is_y), along_axis(normal, is_x, is_y));
        let (is_back, one) = (point.z.simd_lt(0.0), floats(simd, 1.0));
        let axis = is_x.select(ints(simd, 0), is_y.select(ints(simd, 1), ints(simd, 2)));
        let (sign, depth) = (is_back.select(-one, one), point.z.abs().recip());

        let grain = (grain * depth).at_least(GRAINS.0).at_most(GRAINS.1);
        let (level, radius, focal) = level_and_radius(grain);
        let steepness = -(cosine * length * focal).recip();
        Located {
            face: is_back.select(axis + 3, axis),
            level,
            radius,
            at: [point.x * sign * depth * focal, point.y * depth * focal],
            depth,
            slope: [normal.x * sign * steepness, normal.y * steepness],
            grain_across: grain * focal,
            grain_deep: grain * depth,
        }
    }

    /// What draws a page, and the planes through its sides in lamp space.
    pub fn page_view(&self, key: PageKey, eye: &View) -> (View, [Vec4; 4]) {
        let (axis, sign) = (usize::from(key.face % 3), if key.face < 3 { 1.0 } else { -1.0 });
        let [right, down, ahead] = [1, 2, 0].map(|step| DVec3::AXES[(axis + step) % 3]);
        let (right, ahead) = (right * sign, ahead * sign);
        let (focal, center) = (
            libm::scalbn(1.0, -key.level),
            (IVec2::new(key.column, key.row).as_dvec2() + 0.5) * PITCH as f64,
        );
        let rotation = DMat3::from_cols(right, down, ahead).transpose();
        let mut view = View::off_center(
            self.lamp.position,
            rotation,
            eye.unit,
            focal,
            center,
            IVec2::splat(TILE as i32),
        );
        // What is within the bulb, or just round it, is its fitting, and casts no shadow.
        view.near = view.near.max(self.lamp.size * 0.6 / eye.unit);
        let (min, max) = ((center - (TILE / 2 + 1) as f64) / focal, (center + (TILE / 2 + 1) as f64) / focal);
        let sides =
            [right - ahead * min.x, ahead * max.x - right, down - ahead * min.y, ahead * max.y - down];
        (view, sides.map(|normal| normal.as_vec3().extend(0.0)))
    }
}

/// Rolls the parts round, so that z is the one along a face's axis.
#[inline(always)]
fn along_axis<S: Simd>(Vectors { x, y, z }: Vectors<S>, is_x: Mask<S>, is_y: Mask<S>) -> Vectors<S> {
    Vectors { x: y, y: z, z: x }.or(is_x, Vectors { x: z, y: x, z: y }.or(is_y, Vectors { x, y, z }))
}
