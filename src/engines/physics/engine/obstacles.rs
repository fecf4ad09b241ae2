//! What cloth and fluids, which the engine does not move, need to know of its bodies.

use glam::{DMat3, DVec3, Vec3};
use rapier3d::parry::query;
use rapier3d::prelude::{Aabb, Collider, ContactPair, Pose, RigidBody, SharedShape, Triangle};
use rapier3d::utils::AngularInertiaOps;

use super::{Engine, place};
use crate::engines::physics::{Gap, Outline, RigidTransform};
use crate::geometry::Bounds;

/// A body rests on another, as on the ground, if that is this many times as heavy.
const HEAVIER: f32 = 4.0;

impl Outline for SharedShape {
    fn gap_to_point(&self, point: DVec3, reach: f64) -> Option<Gap> {
        let point = point.as_vec3();
        let nearest = match self.as_trimesh() {
            Some(_) => self.project_local_point_with_max_dist(point, false, reach as f32)?,
            None => self.project_local_point(point, false),
        };
        let (way, distance) = (point - nearest.point).as_dvec3().normalize_and_length();
        let side = if nearest.is_inside { -1.0 } else { 1.0 };
        (distance > 0.0 && side * distance < reach)
            .then_some(Gap { distance: side * distance, normal: side * way })
    }

    fn gap_to_triangle(&self, [a, b, c]: [DVec3; 3], reach: f64) -> Option<(DVec3, Gap)> {
        let triangle = Triangle::new(Vec3::ZERO, (b - a).as_vec3(), (c - a).as_vec3());
        let at = Pose::from_translation(a.as_vec3());
        let touch = query::contact(&Pose::IDENTITY, &**self, &at, &triangle, reach as f32).ok()??;
        let (point, area) = (touch.point2.as_dvec3(), (b - a).cross(c - a));
        let weights =
            [(b, c), (c, a), (a, b)].map(|(from, to)| (from - point).cross(to - point).dot(area).max(0.0));
        let weights = DVec3::from_array(weights) / weights.iter().sum::<f64>();
        let gap = Gap { distance: touch.dist.into(), normal: touch.normal1.as_dvec3().try_normalize()? };
        (weights.is_finite() && gap.distance.is_finite()).then_some((weights, gap))
    }
}

/// A body's place, with its centre of mass for the origin.
pub(super) fn centred(body: &RigidBody) -> RigidTransform {
    let origin = place(body.position());
    RigidTransform { position: origin.apply(body.local_center_of_mass().as_dvec3()), ..origin }
}

pub(super) fn bounds(aabb: Aabb) -> Bounds {
    Bounds { min: aabb.mins.as_dvec3(), max: aabb.maxs.as_dvec3() }
}

/// In the world.
pub(super) fn inverse_inertia(body: &RigidBody) -> DMat3 {
    let inverse = body.mass_properties().effective_world_inv_inertia;
    let [x, y, z] = Vec3::AXES.map(|axis| inverse.transform_vector(axis).as_dvec3());
    DMat3::from_cols(x, y, z)
}

impl Engine {
    /// The body's shapes that come within `margin` of a region.
    pub(super) fn shapes_near(
        &self,
        body: &RigidBody,
        region: Bounds,
        margin: f64,
    ) -> impl Iterator<Item = &Collider> {
        let is_near = move |collider: &&Collider| bounds(collider.compute_aabb()).grown(margin).meets(region);
        body.colliders().iter().map(|collider| &self.world.colliders[*collider]).filter(is_near)
    }

    /// The directions in which what a body rested on pushed it in the last step.
    pub(super) fn supports(&self, body: &RigidBody) -> Vec<DVec3> {
        let mut supports = Vec::new();
        for &own in body.colliders() {
            let support = |pair: &ContactPair| {
                let (other, side) =
                    if pair.collider1 == own { (pair.collider2, -1.0) } else { (pair.collider1, 1.0) };
                let other = &self.world.bodies[self.world.colliders.get(other)?.parent()?];
                let (impulse, normal) = pair.max_impulse();
                let is_firm = !other.is_dynamic() || other.mass() > HEAVIER * body.mass();
                (impulse > 0.0 && is_firm).then(|| side * normal.as_dvec3())
            };
            supports.extend(self.world.narrow_phase.contact_pairs_with(own).filter_map(support));
        }
        supports
    }
}
