//! One shape of a body, which another solver can ask how far things are from it.

use glam::{DQuat, DVec3};
use parry3d_f64::math::Pose;
use parry3d_f64::query::{self, Contact, PointProjection, Ray};
use parry3d_f64::shape::{Capsule, SharedShape, Triangle};

use super::bodies::Body;
use super::collision::Part;
use super::{CoupledBody, bounds};
use crate::engines::physics::RigidTransform;
use crate::engines::physics::triangle::weights_on;
use crate::geometry::Bounds;

pub(crate) struct CoupledShape {
    shape: SharedShape,
    /// The index of its body.
    pub body: usize,
    /// In the world, where the engine has it now.
    pub place: RigidTransform,
    pub bounds: Bounds,
    /// Its own space, in that of its body.
    pub offset: RigidTransform,
    pub own_bounds: Bounds,
    pub friction: f64,
}

/// From a shape to something: negative inside it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    pub distance: f64,
    /// Out of the shape.
    pub normal: DVec3,
}

impl Gap {
    /// From the nearest point of a surface. `None` if the point is just on that.
    pub fn to(point: DVec3, nearest: PointProjection) -> Option<Gap> {
        let (way, distance) = (point - nearest.point).normalize_and_length();
        let side = if nearest.is_inside { -1.0 } else { 1.0 };
        (distance > 0.0).then_some(Gap { distance: side * distance, normal: side * way })
    }

    pub fn turned(self, rotation: DQuat) -> Gap {
        Gap { normal: rotation * self.normal, ..self }
    }
}

impl CoupledShape {
    /// `index` is that of its body among the coupled ones.
    pub(super) fn new(part: &Part, body: &Body, index: usize) -> CoupledShape {
        CoupledShape {
            shape: part.shape.clone(),
            body: index,
            place: body.mover.place.then(part.place),
            bounds: part.bounds(body.mover.place),
            offset: part.place,
            own_bounds: bounds(part.shape.compute_local_aabb()),
            friction: body.surface.friction,
        }
    }

    /// In its own space. `None` if the point is further than `reach`, or just on the surface.
    pub fn gap_to_point(&self, point: DVec3, reach: f64) -> Option<Gap> {
        let nearest = match self.shape.as_trimesh() {
            Some(_) => self.shape.project_local_point_with_max_dist(point, false, reach)?,
            None => self.shape.project_local_point(point, false),
        };
        Gap::to(point, nearest).filter(|gap| gap.distance < reach)
    }

    /// In its own space, with the weights of the corners that give the triangle's nearest point.
    pub fn gap_to_triangle(&self, [a, b, c]: [DVec3; 3], reach: f64) -> Option<(DVec3, Gap)> {
        let triangle = Triangle::new(DVec3::ZERO, b - a, c - a);
        let at = Pose::from_translation(a);
        // The search is slow to settle on what is round, so a capsule is measured from its axis while that is clear.
        let from_axis = self.shape.as_capsule().and_then(|Capsule { segment, radius }| {
            let touch = query::contact(&Pose::IDENTITY, segment, &at, &triangle, reach + radius).ok()?;
            let is_clear = touch.is_none_or(|touch| touch.dist > 1e-3 * radius);
            is_clear.then(|| touch.map(|touch| Contact { dist: touch.dist - radius, ..touch }))
        });
        let touch = from_axis
            .or_else(|| query::contact(&Pose::IDENTITY, &*self.shape, &at, &triangle, reach).ok())??;
        let gap = Gap { distance: touch.dist, normal: touch.normal1.try_normalize()? };
        weights_on([a, b, c], touch.point2).zip(gap.distance.is_finite().then_some(gap))
    }

    /// In its own space: to the plane of the surface that a ray from a point outside meets within `reach`.
    pub fn gap_along(&self, point: DVec3, way: DVec3, reach: f64) -> Option<Gap> {
        let way = way.try_normalize()?;
        let ray = Ray::new(point, way);
        let hit = self.shape.cast_local_ray_and_get_normal(&ray, reach, true)?;
        let normal = hit.normal.try_normalize()?;
        let distance = hit.time_of_impact * normal.dot(way).abs();
        Some(Gap { distance, normal: normal * -normal.dot(way).signum() })
    }

    /// Whether one point can be near to several of its sides.
    pub fn is_concave(&self) -> bool {
        !self.shape.is_convex()
    }

    /// To a point of the world, if that is within `reach`.
    pub fn gap(&self, point: DVec3, reach: f64) -> Option<Gap> {
        let RigidTransform { position, rotation } = self.place;
        Some(self.gap_to_point(rotation.conjugate() * (point - position), reach)?.turned(rotation))
    }

    /// What it encloses, and the centre of that in its own space.
    pub fn volume_and_centre(&self) -> (f64, DVec3) {
        let properties = self.shape.mass_properties(1.0);
        (properties.mass(), properties.local_com)
    }

    /// How far its furthest corner is from a point.
    fn radius_about(&self, center: DVec3) -> f64 {
        (self.bounds.max - center).max(center - self.bounds.min).length()
    }

    /// No part of it moves faster than this.
    pub fn top_speed(&self, CoupledBody { start, velocity, .. }: &CoupledBody) -> f64 {
        velocity.linear.length() + velocity.angular.length() * self.radius_about(start.position)
    }

    /// Whether it can be within `reach` of a box, now that its body has advanced.
    pub fn is_near(&self, body: &CoupledBody, other: Bounds, reach: f64) -> bool {
        let reach = reach + 2.0 * body.turn.xyz().length() * self.radius_about(body.start.position);
        let moved = Bounds { min: self.bounds.min + body.travel, max: self.bounds.max + body.travel };
        moved.grown(reach).meets(other)
    }
}
