//! The bodies near some cloth, as they move through one step and give way to it.

use glam::{DMat3, DQuat, DVec3};

use crate::engines::physics::{Outline, RigidTransform};
use crate::geometry::Bounds;
use crate::geometry::rotation::rotation_vector;

/// Between a body that cloth presses down and what it rests on.
const SUPPORT_FRICTION: f64 = 0.5;

#[derive(Default)]
pub(crate) struct Obstacles {
    pub movers: Vec<Mover>,
    /// Where cloth is squeezed between two, the later wins.
    pub shapes: Vec<Obstacle>,
}

pub(crate) struct Obstacle {
    pub outline: Box<dyn Outline>,
    /// In its own space.
    pub bounds: Bounds,
    /// Its own space, in that of its mover.
    pub offset: RigidTransform,
    pub mover: usize,
    pub friction: f64,
}

/// A body, whose own space has its centre of mass at the origin.
pub(crate) struct Mover {
    /// Zero if cloth cannot move it.
    pub inverse_mass: f64,
    pub inverse_inertia: DMat3,
    /// The directions in which what it rests on pushes it. Cloth cannot move it against those.
    pub supports: Vec<DVec3>,
    /// At the start of the round.
    pub(super) place: RigidTransform,
    first: RigidTransform,
    /// What takes it to where the engine put it.
    unhindered: Twist,
    pub(super) velocity: Twist,
    /// Since the start of the round.
    pub(super) moved: Twist,
    /// What the cloths stepped so far have added to its velocity, and to how far it goes in the step.
    pub kick: Twist,
    pub shift: Twist,
}

/// A motion, or a rate of motion, along and about the centre of mass.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Twist {
    pub linear: DVec3,
    pub angular: DVec3,
}

impl Twist {
    pub fn at(self, arm: DVec3) -> DVec3 {
        self.linear + self.angular.cross(arm)
    }

    pub fn applied_to(self, place: RigidTransform) -> RigidTransform {
        let rotation = (DQuat::from_scaled_axis(self.angular) * place.rotation).normalize();
        RigidTransform { position: place.position + self.linear, rotation }
    }

    fn add(&mut self, other: Twist, times: f64) {
        self.linear += other.linear * times;
        self.angular += other.angular * times;
    }
}

impl Mover {
    /// One that goes from one place to another in `dt`, whatever is in its way.
    pub fn new(from: RigidTransform, to: RigidTransform, dt: f64) -> Mover {
        let angular = rotation_vector(to.rotation * from.rotation.conjugate()) / dt;
        let (unhindered, none) =
            (Twist { linear: (to.position - from.position) / dt, angular }, Twist::default());
        Mover {
            inverse_mass: 0.0,
            inverse_inertia: DMat3::ZERO,
            supports: Vec::new(),
            place: from,
            first: from,
            unhindered,
            velocity: unhindered,
            moved: none,
            kick: none,
            shift: none,
        }
    }

    fn gained(&self) -> Twist {
        let (now, unhindered) = (self.velocity, self.unhindered);
        Twist { linear: now.linear - unhindered.linear, angular: now.angular - unhindered.angular }
    }

    /// How a unit push at the end of an arm moves it.
    pub(super) fn response(&self, arm: DVec3, direction: DVec3) -> Twist {
        let unblocked = |push: DVec3, support: &DVec3| {
            let pressure = (-push.dot(*support)).max(0.0);
            let sideways = push + *support * pressure;
            sideways - sideways.clamp_length_max(SUPPORT_FRICTION * pressure)
        };
        let linear = self.supports.iter().fold(direction, unblocked) * self.inverse_mass;
        // What holds it up mostly stops it tipping too, and the engine cannot say otherwise until the next step.
        let angular =
            if self.supports.is_empty() { self.inverse_inertia * arm.cross(direction) } else { DVec3::ZERO };
        Twist { linear, angular }
    }

    pub(super) fn give_way(&mut self, response: Twist, push: f64, h: f64) {
        self.moved.add(response, push);
        self.shift.add(response, push);
        self.velocity.add(response, push / h);
    }
}

impl Obstacles {
    /// Goes back to the start of the step.
    pub(super) fn start(&mut self) {
        self.movers
            .iter_mut()
            .for_each(|mover| (mover.place, mover.velocity) = (mover.first, mover.unhindered));
    }

    pub(super) fn coast(&mut self, h: f64) {
        for mover in &mut self.movers {
            mover.moved.add(mover.velocity, h);
            mover.shift.add(mover.gained(), h);
        }
    }

    pub(super) fn end_round(&mut self) {
        for Mover { place, moved, .. } in &mut self.movers {
            *place = std::mem::take(moved).applied_to(*place);
        }
    }

    pub(super) fn finish(&mut self) {
        self.movers.iter_mut().for_each(|mover| mover.kick.add(mover.gained(), 1.0));
    }
}
