//! The engine's bodies, as cloth meets them.

use std::collections::BTreeMap;

use rapier3d::prelude::{RigidBody, RigidBodyHandle};

use super::contacts::Drape;
use super::obstacles::{bounds, centred, inverse_inertia};
use super::{Engine, Owner, place, pose};
use crate::engines::physics::RigidTransform;
use crate::engines::physics::cloth::{Conditions, Mover, Obstacle, Obstacles};
use crate::geometry::Bounds;

/// Cloth that changes a body's velocity by less than this many metres a second in a step lets it sleep.
const FAINTEST_KICK: f64 = 1e-4;

/// Where the bodies were before a step.
pub(crate) struct Places(BTreeMap<(u32, u32), RigidTransform>);

/// Which body each mover is.
pub(crate) struct Movers(Vec<RigidBodyHandle>);

impl Engine {
    pub fn conditions(&self) -> Conditions {
        Conditions { dt: self.dt(), gravity: self.gravity(), metre: self.metre() }
    }

    pub fn places(&self) -> Places {
        Places(
            self.world.bodies.iter().map(|(handle, body)| (handle.into_raw_parts(), centred(body))).collect(),
        )
    }

    /// What passed through a region in the step just taken. Soft bodies push cloth, and are not pushed back.
    pub fn obstacles(&self, region: Bounds) -> (Obstacles, Movers) {
        let (mut obstacles, mut handles) = (Obstacles::default(), Vec::new());
        let mut bodies: Vec<_> = self.world.bodies.iter().filter(|(_, body)| body.is_enabled()).collect();
        bodies.sort_by_key(|(_, body)| (body.is_fixed(), body.is_kinematic()));
        for (handle, body) in bodies {
            let now = centred(body);
            let from = self
                .before
                .as_ref()
                .and_then(|before| before.0.get(&handle.into_raw_parts()))
                .copied()
                .unwrap_or(now);
            let count = obstacles.shapes.len();
            let near = self.shapes_near(body, region, from.position.distance(now.position));
            obstacles.shapes.extend(near.map(|collider| Obstacle {
                outline: Box::new(collider.shared_shape().clone()),
                bounds: bounds(collider.shape().compute_local_aabb()),
                offset: now.inverse().then(place(collider.position())),
                mover: handles.len(),
                friction: collider.friction().into(),
            }));
            if obstacles.shapes.len() > count {
                obstacles.movers.push(self.mover(body, from));
                handles.push(handle);
            }
        }
        (obstacles, Movers(handles))
    }

    fn mover(&self, body: &RigidBody, from: RigidTransform) -> Mover {
        let mut mover = Mover::new(from, centred(body), self.dt());
        if body.is_dynamic() && body.soft_body().is_none() {
            mover.inverse_mass = f64::from(body.mass()).recip();
            (mover.inverse_inertia, mover.supports) = (inverse_inertia(body), self.supports(body));
        }
        mover
    }

    /// Notes what a cloth touched, from the impulse that it had from each mover.
    pub fn note_drapes(&mut self, cloth: Owner, impulses: &[f64], movers: &Movers) {
        for (&impulse, handle) in impulses.iter().zip(&movers.0).filter(|(impulse, _)| **impulse > 0.0) {
            let body = Owner::unpacked(self.world.bodies[*handle].user_data);
            self.drapes.extend(body.map(|body| Drape { owners: [cloth, body], impulse }));
        }
    }

    /// Gives the bodies what cloth did to them.
    pub fn push_back(&mut self, obstacles: &Obstacles, movers: &Movers) {
        let faintest = FAINTEST_KICK * self.metre();
        for (Mover { kick, shift, supports, .. }, handle) in obstacles.movers.iter().zip(&movers.0) {
            let is_felt = kick.linear.length() > faintest || kick.angular.length() > FAINTEST_KICK;
            let body = &self.world.bodies[*handle];
            if is_felt || !body.is_sleeping() && *kick != Default::default() {
                let body = &mut self.world.bodies[*handle];
                let centre = shift.applied_to(centred(body));
                let origin = RigidTransform {
                    position: centre.apply(-body.local_center_of_mass().as_dvec3()),
                    ..centre
                };
                // One that rests on something would creep over it, whatever the friction.
                if supports.is_empty() {
                    body.set_position(pose(origin), is_felt);
                }
                body.set_linvel(body.linvel() + kick.linear.as_vec3(), is_felt);
                body.set_angvel(body.angvel() + kick.angular.as_vec3(), is_felt);
            }
        }
    }
}
