//! A body near some cloth, as it moves through one step and gives way to that.

use glam::DVec3;

use crate::engines::physics::engine::CoupledBody;
use crate::engines::physics::{RigidTransform, Twist};

/// Between a body that cloth presses down and what it rests on.
const SUPPORT_FRICTION: f64 = 0.5;

pub(super) struct MovingBody<'a> {
    /// Its velocity takes it to where the engine put it.
    pub body: &'a mut CoupledBody,
    /// At the start of the round.
    pub place: RigidTransform,
    pub velocity: Twist,
    /// Since the start of the round.
    pub moved: Twist,
    /// What the cloth has added to its velocity.
    gained: Twist,
}

impl MovingBody<'_> {
    /// At the start of the step.
    pub fn new(body: &mut CoupledBody, dt: f64) -> MovingBody<'_> {
        // Its weight comes on evenly, or cloth would be struck by it once a step.
        let mut velocity = body.velocity;
        velocity.linear -= body.acceleration.linear * (dt / 2.0);
        MovingBody { place: body.start, velocity, moved: Twist::default(), gained: Twist::default(), body }
    }

    pub fn is_loose(&self) -> bool {
        self.body.inverse_mass > 0.0
    }

    /// How a push and its moment move it, which is never into what it rests on.
    pub fn response(&self, push: Twist) -> Twist {
        let CoupledBody { supports, inverse_mass, inverse_inertia, .. } = &*self.body;
        let unblocked = |push: DVec3, support: &DVec3| {
            let pressure = (-push.dot(*support)).max(0.0);
            let sideways = push + *support * pressure;
            sideways - sideways.clamp_length_max(SUPPORT_FRICTION * pressure)
        };
        let linear = supports.iter().fold(push.linear, unblocked) * inverse_mass;
        // What holds it up mostly stops it tipping too, and the engine cannot say otherwise until the next step.
        let angular = if supports.is_empty() { *inverse_inertia * push.angular } else { DVec3::ZERO };
        Twist { linear, angular }
    }

    /// Adds to its velocity, as from the start of the small step that it has just taken.
    pub fn give_way(&mut self, response: Twist, impulse: f64, h: f64) {
        self.moved.add(response, impulse * h);
        self.body.shift.add(response, impulse * h);
        self.velocity.add(response, impulse);
        self.gained.add(response, impulse);
    }

    pub fn coast(&mut self, h: f64) {
        let half_gain = self.body.acceleration.linear * (h / 2.0);
        self.velocity.linear += half_gain;
        self.moved.add(self.velocity, h);
        self.velocity.linear += half_gain;
        self.body.shift.add(self.gained, h);
    }

    pub fn end_round(&mut self) {
        self.place = std::mem::take(&mut self.moved).applied_to(self.place);
    }

    pub fn finish(self) {
        self.body.kick.add(self.gained, 1.0);
    }
}
