//! The box that holds a fluid, from the inside. From the outside it is a body like any other.

use glam::{DQuat, DVec3};

use super::kernel::RADIUS;
use super::{Fluid, Point};
use crate::engines::physics::engine::BodyId;
use crate::engines::physics::{RigidTransform, Twist};
use crate::geometry::Bounds;

/// In its own space it stands on y = 0, centred on the y axis. The lid lets points in, but not out.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tank {
    pub size: DVec3,
    pub place: RigidTransform,
    /// Of its origin, in the coming step.
    pub velocity: Twist,
    pub body: Option<BodyId>,
}

impl Tank {
    /// In its own space.
    pub fn walls(&self) -> Bounds {
        Bounds { min: self.size * DVec3::new(-0.5, 0.0, -0.5), max: self.size * DVec3::new(0.5, 1.0, 0.5) }
    }

    /// Round it, in the world.
    pub(super) fn bounds(&self) -> Bounds {
        Bounds::of(self.walls().corners().map(|corner| self.place.apply(corner)))
    }

    /// Where a point of the world is in its own space.
    #[inline]
    pub fn local(&self, point: DVec3) -> DVec3 {
        let RigidTransform { position, rotation } = self.place;
        if rotation == DQuat::IDENTITY { point - position } else { rotation.conjugate() * (point - position) }
    }

    pub fn contains(&self, point: DVec3) -> bool {
        self.walls().distance_squared(self.local(point)) == 0.0
    }

    /// Whether a point is inside it, or above its mouth.
    pub fn is_under(&self, point: DVec3) -> bool {
        let local = self.local(point);
        self.walls().distance_squared(local.with_y(local.y.min(0.0))) == 0.0
    }

    pub fn velocity_at(&self, point: DVec3) -> DVec3 {
        self.velocity.at(point - self.place.position)
    }

    /// Has it reach this place in `dt`.
    pub fn head_for(&mut self, place: RigidTransform, dt: f64) {
        self.velocity = Twist::between(self.place, place, dt);
    }

    pub(super) fn after(self, dt: f64) -> Tank {
        let motion = Twist { linear: self.velocity.linear * dt, angular: self.velocity.angular * dt };
        Tank { place: motion.applied_to(self.place), ..self }
    }

    pub(super) fn is_under_lid(&self, local: DVec3, spacing: f64) -> bool {
        local.y <= self.size.y - 0.499 * spacing
    }

    /// The nearest place to `to` that it allows a point which was at `from` in its own space.
    #[inline]
    pub fn keep(&self, from: DVec3, to: DVec3, spacing: f64) -> DVec3 {
        let (walls, margin, local) = (self.walls(), f64::from(RADIUS) * spacing, self.local(to));
        let highest =
            if self.is_under_lid(from, spacing) { walls.max } else { walls.max.with_y(f64::INFINITY) };
        let kept = local.min(highest - margin).max(walls.min + margin);
        if kept == local { to } else { self.place.apply(kept) }
    }
}

impl Fluid {
    /// The nearest place to a point that is not beside or under its own tank.
    pub fn kept_in_tank(&self, point: DVec3) -> DVec3 {
        self.tank.map_or(point, |tank| tank.keep(DVec3::MAX, point, self.spacing))
    }

    /// Whether a tank holds one of its points.
    #[inline]
    pub fn is_held(&self, point: &Point, tank: &Tank) -> bool {
        self.owns(tank) || tank.contains(point.position)
    }

    #[inline]
    pub(super) fn owns(&self, tank: &Tank) -> bool {
        self.tank.is_some_and(|own| own.body == tank.body)
    }
}
