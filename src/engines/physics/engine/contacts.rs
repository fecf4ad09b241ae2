//! What a body touched in the last step.

use glam::DVec3;
use rapier3d::parry::query::intersection_test;
use rapier3d::prelude::{Collider, ColliderHandle, ContactPair, RigidBody};

use super::{BodyId, Engine, Owner};

/// Surfaces this close are touching, in metres, even if they do not press on each other.
const GAP: f32 = 0.001;
/// A body rests on another, as on the ground, if that is this many times as heavy.
const HEAVIER: f32 = 4.0;

#[derive(Default)]
pub(crate) struct Touches {
    /// In order, and each once.
    pub owners: Vec<Owner>,
    /// The sizes of the impulses that kept them apart, summed.
    pub impulse: f64,
}

impl Engine {
    /// What `owner`, which has these bodies, touched. Contacts between its own are left out.
    pub fn touches(&self, owner: Owner, bodies: impl IntoIterator<Item = BodyId>) -> Touches {
        let mut touches = Touches::default();
        let colliders = bodies.into_iter().flat_map(|body| self.world.bodies[body.0].colliders());
        for &own in colliders {
            for pair in self.world.narrow_phase.contact_pairs_with(own).filter(|pair| self.is_touch(pair)) {
                let other = self.owner(if pair.collider1 == own { pair.collider2 } else { pair.collider1 });
                if other != Some(owner) {
                    touches.owners.extend(other);
                    touches.impulse += f64::from(pair.total_impulse_magnitude());
                }
            }
        }
        for (owners, impulse) in self.coupled_touches.iter().filter(|(owners, _)| owners.contains(&owner)) {
            touches.owners.extend(owners.iter().filter(|other| **other != owner));
            touches.impulse += impulse;
        }
        touches.owners.sort_unstable();
        touches.owners.dedup();
        touches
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

    /// How far a point is from a body's shapes: less than 0 inside them.
    pub fn distance_to(&self, body: BodyId, point: DVec3) -> f64 {
        let shapes = self.colliders(&self.world.bodies[body.0]);
        let distances = shapes.map(|it| it.shape().distance_to_point(it.position(), point.as_vec3(), false));
        distances.fold(f32::INFINITY, f32::min).into()
    }

    pub(super) fn overlap(&self, a: BodyId, b: BodyId) -> bool {
        let shapes = |body: BodyId| self.colliders(&self.world.bodies[body.0]);
        let meet =
            |a: &Collider, b: &Collider| intersection_test(a.position(), a.shape(), b.position(), b.shape());
        shapes(a).any(|a| shapes(b).any(|b| meet(a, b).is_ok_and(|it| it.intersecting)))
    }

    fn is_touch(&self, pair: &ContactPair) -> bool {
        let is_close =
            || pair.find_deepest_contact().is_none_or(|(_, it)| it.dist < GAP * self.metre() as f32);
        pair.has_any_active_contact() && (pair.total_impulse_magnitude() > 0.0 || is_close())
    }

    pub(super) fn owner(&self, collider: ColliderHandle) -> Option<Owner> {
        let parent = self.world.colliders.get(collider)?.parent()?;
        Owner::unpacked(self.world.bodies[parent].user_data)
    }
}
