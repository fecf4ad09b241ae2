//! How a solver that the engine does not run meets its bodies. The solver takes [`Engine::bodies_near`], notes in those
//! what it does to them, and hands them to [`Engine::push_back`].

use glam::DVec3;

use super::bodies::Body;
use super::{BodyId, CoupledBody, CoupledShape, Engine, Freedom, Owner};
use crate::engines::physics::{RigidTransform, Twist};
use crate::geometry::Bounds;

/// A kick of less than this many metres a second lets a body sleep.
const FAINTEST_KICK: f64 = 1e-4;

/// Which of the engine's steps a solver takes for itself.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum During {
    /// Bodies go as they went. The free ones are listed first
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
    /// What may pass through a region during a tick.
    pub fn bodies_near(&self, region: Bounds, during: During, except: Option<BodyId>) -> CoupledBodies {
        let mut near = CoupledBodies::default();
        let mut all: Vec<&Body> =
            self.bodies.iter().filter(|body| !body.is_gone && except != Some(body.id)).collect();
        if during == During::LastStep {
            all.sort_by_key(|body| (body.freedom == Freedom::Fixed, body.freedom == Freedom::Carried));
        }
        for body in all {
            let (now, is_carried) = (body.mover.place, body.freedom == Freedom::Carried);
            let (start, velocity) = match during {
                During::LastStep if body.before == now => (now, Twist::default()),
                During::LastStep => (body.before, Twist::between(body.before, now, self.dt)),
                During::NextStep if is_carried => (now, body.coming_pace(self.dt)),
                During::NextStep => (now, body.mover.velocity),
            };
            let sway = (velocity.angular.length() * self.dt).min(2.0) * body.form.sway;
            let region = region.grown(2.0 * velocity.linear.length() * self.dt + sway);
            let (index, count) = (near.bodies.len(), near.shapes.len());
            let parts = body.form.parts.iter().filter(|part| part.bounds(now).meets(region));
            near.shapes.extend(parts.map(|part| CoupledShape::new(part, body, index)));
            if near.shapes.len() > count {
                near.bodies.push(self.with_mass(CoupledBody::immovable(body.id, start, velocity), body));
            }
        }
        near
    }

    /// Where the engine has a body now, in the terms of its `start`, and its velocity.
    pub fn state_of(&self, body: &CoupledBody) -> (RigidTransform, Twist) {
        let mover = &self.body(body.id).mover;
        (mover.place, mover.velocity)
    }

    /// Lets a body give way, if it is free to.
    fn with_mass(&self, mut coupled: CoupledBody, body: &Body) -> CoupledBody {
        if body.mover.is_free() {
            (coupled.inverse_mass, coupled.inverse_inertia) =
                (body.mover.inverse_mass, body.mover.inverse_inertia);
            (coupled.volume, coupled.supports) = (body.volume, body.supports.clone());
            let pull = self.gravity + body.load.linear * coupled.inverse_mass;
            let unblocked = |pull: DVec3, support: &DVec3| pull - support * pull.dot(*support).min(0.0);
            coupled.acceleration.linear = coupled.supports.iter().fold(pull, unblocked);
            coupled.acceleration.angular = coupled.inverse_inertia * body.load.angular;
        }
        coupled
    }

    /// Gives the bodies what a solver did to them.
    pub fn push_back(&mut self, near: &CoupledBodies) {
        for &(toucher, body, impulse) in &near.touches {
            let owner = self.body(near.bodies[body].id).owner;
            self.coupled_touches.extend(owner.map(|owner| ([toucher, owner], impulse)));
        }
        let (dt, faintest) = (self.dt, FAINTEST_KICK * self.metre);
        for CoupledBody { id, impulse, kick, shift, supports, velocity, ballast, .. } in
            near.bodies.iter().filter(|it| it.inverse_mass > 0.0)
        {
            let body = self.body_mut(*id);
            body.coupled_load.add(*impulse, dt.recip());
            if *ballast > 0.0 {
                let (times, was) = (ballast * body.mover.inverse_mass, body.mover.velocity);
                body.coupled_load.linear += (velocity.linear - was.linear) * (ballast / dt);
                body.coupled_load.angular +=
                    body.mover.inertia() * (velocity.angular - was.angular) * (times / dt);
                body.ballast += times;
            }
            body.mover.velocity.add(*kick, 1.0);
            // One that rests on something would creep over it, whatever the friction.
            if supports.is_empty() && *shift != Twist::default() {
                body.mover.put(shift.applied_to(body.mover.place));
            }
            let felt = kick.linear + impulse.linear * body.mover.inverse_mass;
            if felt.length() + kick.angular.length() * body.form.radius > faintest {
                body.still_for = 0.0;
            }
        }
    }
}
