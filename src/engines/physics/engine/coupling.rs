//! How a solver that the engine does not run meets its bodies. The solver takes [`Engine::bodies_near`], notes in those
//! what it does to them, and hands them to [`Engine::push_back`].

use glam::{DMat3, DVec3, Vec3};
use rapier3d::prelude::{Pose, RigidBody};
use rapier3d::utils::AngularInertiaOps;

use super::{BodyId, CoupledBody, CoupledShape, Engine, Owner, bounds, place, pose};
use crate::engines::physics::{RigidTransform, Twist};
use crate::geometry::Bounds;

/// A kick of less than this many metres a second lets a body sleep.
const FAINTEST_KICK: f64 = 1e-4;

/// Which of the engine's steps a solver takes for itself.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum During {
    /// Bodies go as they went, if [`Engine::remember_places`] came before that step. The free ones are listed first
    /// and the fixed ones last.
    LastStep,
    /// Bodies go as they are about to.
    NextStep,
}

/// A solver's own copy of the bodies near it.
#[derive(Default)]
pub(crate) struct CoupledBodies {
    pub bodies: Vec<CoupledBody>,
    /// In the order of their bodies.
    pub shapes: Vec<CoupledShape>,
    /// For [`Engine::touches`]: who pressed on which of the bodies, and with what impulse.
    pub touches: Vec<(Owner, usize, f64)>,
}

impl Engine {
    /// Has the next step keep where the bodies were, for what is stepped after them.
    pub fn remember_places(&mut self) {
        self.wants_places = true;
    }

    /// What may pass through a region during a step.
    pub fn bodies_near(&self, region: Bounds, during: During, except: Option<BodyId>) -> CoupledBodies {
        let (mut near, dt) = (CoupledBodies::default(), self.dt());
        let all = self.world.bodies.iter().map(|(handle, body)| (BodyId(handle), body));
        let mut all: Vec<_> = all.filter(|(id, body)| body.is_enabled() && except != Some(*id)).collect();
        if during == During::LastStep {
            all.sort_by_key(|(_, body)| (body.is_fixed(), body.is_kinematic()));
        }
        for (id, body) in all {
            let now = centred(body, body.position());
            let (start, foreseen) = match during {
                During::LastStep => (self.before.get(&id.0.into_raw_parts()).copied().unwrap_or(now), None),
                During::NextStep => (now, Some(self.coming_velocity(body, now))),
            };
            let margin =
                foreseen.map_or(start.position.distance(now.position), |it| 2.0 * it.linear.length() * dt);
            let (index, count) = (near.bodies.len(), near.shapes.len());
            let shapes =
                self.colliders(body).filter(|it| bounds(it.compute_aabb()).grown(margin).meets(region));
            near.shapes.extend(shapes.map(|collider| CoupledShape::new(collider, index, now)));
            if near.shapes.len() > count {
                let velocity = foreseen.unwrap_or_else(|| Twist::between(start, now, dt));
                near.bodies.push(self.with_mass(CoupledBody::immovable(id, start, velocity)));
            }
        }
        near
    }

    fn coming_velocity(&self, body: &RigidBody, now: RigidTransform) -> Twist {
        if body.is_kinematic() {
            Twist::between(now, centred(body, body.next_position()), self.dt())
        } else if body.is_dynamic() {
            Twist { linear: body.linvel().as_dvec3(), angular: body.angvel().as_dvec3() }
        } else {
            Twist::default()
        }
    }

    /// Lets a body give way, if it is free to.
    fn with_mass(&self, mut coupled: CoupledBody) -> CoupledBody {
        let body = &self.world.bodies[coupled.id.0];
        if body.is_dynamic() {
            let inverse = body.mass_properties().effective_world_inv_inertia;
            let [x, y, z] = Vec3::AXES.map(|axis| inverse.transform_vector(axis).as_dvec3());
            coupled.inverse_inertia = DMat3::from_cols(x, y, z);
            coupled.inverse_mass = f64::from(body.mass()).recip();
            coupled.volume = self.colliders(body).map(|it| f64::from(it.volume())).sum();
            coupled.supports = self.supports(body);
            let pull = self.gravity() + body.user_force().as_dvec3() * coupled.inverse_mass;
            let unblocked = |pull: DVec3, support: &DVec3| pull - support * pull.dot(*support).min(0.0);
            coupled.acceleration.linear = coupled.supports.iter().fold(pull, unblocked);
            coupled.acceleration.angular = coupled.inverse_inertia * body.user_torque().as_dvec3();
        }
        coupled
    }

    /// Gives the bodies what a solver did to them.
    pub fn push_back(&mut self, near: &CoupledBodies) {
        for &(toucher, body, impulse) in &near.touches {
            let owner = Owner::unpacked(self.world.bodies[near.bodies[body].id.0].user_data);
            self.coupled_touches.extend(owner.map(|owner| ([toucher, owner], impulse)));
        }
        for coupled in &near.bodies {
            self.spread_impulse(coupled);
            self.kick(coupled);
        }
    }

    /// For [`Engine::touches`]: two things that are not bodies pressed on each other.
    pub fn note_touch(&mut self, owners: [Owner; 2], impulse: f64) {
        self.coupled_touches.push((owners, impulse));
    }

    fn spread_impulse(&mut self, CoupledBody { id, impulse, .. }: &CoupledBody) {
        if impulse.linear != DVec3::ZERO {
            let (dt, body) = (self.dt(), &mut self.world.bodies[id.0]);
            body.add_force((impulse.linear / dt).as_vec3(), true);
            body.add_torque((impulse.angular / dt).as_vec3(), true);
        }
    }

    fn kick(&mut self, CoupledBody { id, kick, shift, supports, .. }: &CoupledBody) {
        let is_felt =
            kick.linear.length() > FAINTEST_KICK * self.metre() || kick.angular.length() > FAINTEST_KICK;
        if is_felt || !self.world.bodies[id.0].is_sleeping() && *kick != Twist::default() {
            let body = &mut self.world.bodies[id.0];
            // One that rests on something would creep over it, whatever the friction.
            if supports.is_empty() {
                let centre = shift.applied_to(centred(body, body.position()));
                let position = centre.apply(-body.local_center_of_mass().as_dvec3());
                body.set_position(pose(RigidTransform { position, ..centre }), is_felt);
            }
            body.set_linvel(body.linvel() + kick.linear.as_vec3(), is_felt);
            body.set_angvel(body.angvel() + kick.angular.as_vec3(), is_felt);
        }
    }
}

/// The place of a body that is `at` a pose, with its centre of mass for the origin.
pub(super) fn centred(body: &RigidBody, at: &Pose) -> RigidTransform {
    let origin = place(at);
    RigidTransform { position: origin.apply(body.local_center_of_mass().as_dvec3()), ..origin }
}
