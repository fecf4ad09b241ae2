//! The engine's bodies, as a fluid meets them.

use glam::{DAffine3, DMat3, DQuat, DVec3};
use rapier3d::prelude::{RigidBody, RigidBodyHandle};

use super::obstacles::{bounds, centred, inverse_inertia};
use super::{BodyId, Engine, Freedom, Motion, NewBody, Owner, Surface, Weight, place};
use crate::engines::physics::RigidTransform;
use crate::engines::physics::fluid::{Body, Obstacle, Surroundings};
use crate::geometry::Bounds;
use crate::geometry::rotation::rotation_vector;
use crate::geometry::shapes::Solid;
use crate::scene::Piece;

/// The thickness of a tank's walls, over its least side.
const GLASS: f64 = 0.04;

/// Which of the engine's bodies each of the [`Surroundings`] is.
pub(crate) struct Swimmers(Vec<RigidBodyHandle>);

impl Engine {
    /// A floor and four walls, just outside `inside`.
    pub fn add_tank(&mut self, owner: Owner, inside: Bounds) -> Option<BodyId> {
        let (size, mesh) = (inside.max - inside.min, std::sync::Arc::new(Solid::Cube.mesh()));
        let thickness = GLASS * size.min_element();
        let pane = |outwards: DVec3| {
            let across = outwards.abs();
            let transform = DAffine3::from_scale_rotation_translation(
                size * (1.0 - across) + thickness * across,
                DQuat::IDENTITY,
                outwards * (size + thickness) / 2.0,
            );
            Piece { mesh: mesh.clone(), transform, solid: Some(Solid::Cube) }
        };
        let pieces = [DVec3::NEG_Y, DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z].map(pane);
        let place = RigidTransform { position: inside.min.midpoint(inside.max), rotation: DQuat::IDENTITY };
        self.add_body(NewBody {
            owner,
            pieces: &pieces,
            motion: Motion { place, velocity: DVec3::ZERO, spin: DVec3::ZERO },
            freedom: Freedom::Fixed,
            weight: Weight::Density(1.0),
            surface: Surface { bounce: 0.0, friction: 0.1 },
        })
    }

    /// What may pass through a region in the next step, but for the fluid's own tank.
    pub fn surroundings(&self, region: Bounds, tank: Option<BodyId>) -> (Surroundings, Swimmers) {
        let (mut surroundings, mut handles) = (Surroundings::default(), Vec::new());
        for (handle, body) in self.world.bodies.iter() {
            if !body.is_enabled() || tank == Some(BodyId(handle)) {
                continue;
            }
            let (seen, count) = (self.as_a_fluid_sees(body), surroundings.obstacles.len());
            let near = self.shapes_near(body, region, 2.0 * seen.velocity.length() * self.dt());
            surroundings.obstacles.extend(near.map(|collider| Obstacle {
                outline: Box::new(collider.shared_shape().clone()),
                place: place(collider.position()),
                bounds: bounds(collider.compute_aabb()),
                body: handles.len(),
            }));
            if surroundings.obstacles.len() > count {
                surroundings.bodies.push(seen);
                handles.push(handle);
            }
        }
        (surroundings, Swimmers(handles))
    }

    fn as_a_fluid_sees(&self, body: &RigidBody) -> Body {
        let fixed = Body { center: centred(body).position, ..Body::FIXED };
        if let Some(soft) = body.soft_body().and_then(|soft| self.world.soft_bodies.get(soft)) {
            // For the length of a step it is rigid, and does not turn.
            let (acceleration, inverse_mass) = (self.gravity(), f64::from(soft.mass()).recip());
            let is_pinned = soft.particles().iter().any(|particle| particle.is_pinned());
            let free = Body { acceleration, inverse_mass, inverse_inertia: DMat3::ZERO, ..fixed.clone() };
            return Body { velocity: body.linvel().as_dvec3(), ..if is_pinned { fixed } else { free } };
        }
        if body.is_kinematic() {
            let (now, next) = (place(body.position()), place(body.next_position()));
            let shift = next.apply(body.local_center_of_mass().as_dvec3()) - fixed.center;
            let turn = rotation_vector(next.rotation * now.rotation.conjugate());
            return Body { velocity: shift / self.dt(), spin: turn / self.dt(), ..fixed };
        }
        if !body.is_dynamic() {
            return fixed;
        }
        let (inverse_mass, inverse_inertia) = (f64::from(body.mass()).recip(), inverse_inertia(body));
        let pull = self.gravity() + body.user_force().as_dvec3() * inverse_mass;
        let unblocked = |pull: DVec3, support: DVec3| pull - support * pull.dot(support).min(0.0);
        Body {
            velocity: body.linvel().as_dvec3(),
            spin: body.angvel().as_dvec3(),
            acceleration: self.supports(body).into_iter().fold(pull, unblocked),
            spin_acceleration: inverse_inertia * body.user_torque().as_dvec3(),
            inverse_mass,
            inverse_inertia,
            volume: body.colliders().iter().map(|it| f64::from(self.world.colliders[*it].volume())).sum(),
            ..fixed
        }
    }

    /// Spreads what a fluid did to the bodies over the next step, as gravity is spread.
    pub fn take_pushes(&mut self, surroundings: &Surroundings, swimmers: &Swimmers) {
        let dt = self.dt();
        let pushed =
            surroundings.bodies.iter().zip(&swimmers.0).filter(|(seen, _)| seen.impulse != DVec3::ZERO);
        for (seen, &handle) in pushed {
            if let Some(soft) = self.world.bodies[handle].soft_body() {
                self.world.soft_bodies[soft]
                    .apply_impulse((seen.impulse * seen.inverse_mass).as_vec3(), true);
            } else {
                let body = &mut self.world.bodies[handle];
                body.add_force((seen.impulse / dt).as_vec3(), true);
                body.add_torque((seen.angular_impulse / dt).as_vec3(), true);
            }
        }
    }
}
