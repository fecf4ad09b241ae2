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
}

impl MovingBody<'_> {
    /// At the start of the step.
    pub fn new(body: &mut CoupledBody) -> MovingBody<'_> {
        MovingBody { place: body.start, velocity: body.velocity, moved: Twist::default(), body }
    }

    fn gained(&self) -> Twist {
        let (now, unhindered) = (self.velocity, self.body.velocity);
        Twist { linear: now.linear - unhindered.linear, angular: now.angular - unhindered.angular }
    }

    /// How a unit push at the end of an arm moves it, which is never into what it rests on.
    pub fn response(&self, arm: DVec3, direction: DVec3) -> Twist {
        let CoupledBody { supports, inverse_mass, inverse_inertia, .. } = &*self.body;
        let unblocked = |push: DVec3, support: &DVec3| {
            let pressure = (-push.dot(*support)).max(0.0);
            let sideways = push + *support * pressure;
            sideways - sideways.clamp_length_max(SUPPORT_FRICTION * pressure)
        };
        let linear = supports.iter().fold(direction, unblocked) * inverse_mass;
        // What holds it up mostly stops it tipping too, and the engine cannot say otherwise until the next step.
        let angular = if supports.is_empty() { *inverse_inertia * arm.cross(direction) } else { DVec3::ZERO };
        Twist { linear, angular }
    }

    pub fn give_way(&mut self, response: Twist, push: f64, h: f64) {
        self.moved.add(response, push);
        self.body.shift.add(response, push);
        self.velocity.add(response, push / h);
    }

    pub fn coast(&mut self, h: f64) {
        self.moved.add(self.velocity, h);
        self.body.shift.add(self.gained(), h);
    }

    pub fn end_round(&mut self) {
        self.place = std::mem::take(&mut self.moved).applied_to(self.place);
    }

    pub fn finish(self) {
        self.body.kick.add(self.gained(), 1.0);
    }
}
