//! Bodies that go where the script says: smoothly, or in a jump that strikes and stretches nothing.

use super::bodies::Body;
use super::{BodyId, Engine, minmod};
use crate::engines::physics::{JointKind, RigidTransform, Twist};

/// A free body that is put further than this many of its radii has jumped, and is not being led by hand.
const JUMP: f64 = 2.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Carriage {
    /// For the end of the next tick.
    pub goal: Option<RigidTransform>,
    /// Its mean velocity in the last tick, and what that had gained on the one before.
    pace: Twist,
    gain: Twist,
    /// Since the last tick.
    pub jump: Option<RigidTransform>,
}

impl Body {
    /// Its mean velocity through the next tick, if it is carried.
    pub(super) fn coming_pace(&self, dt: f64) -> Twist {
        self.carriage.goal.map_or_else(Twist::default, |goal| Twist::between(self.mover.place, goal, dt))
    }

    /// Sets a carried body going. Its speed changes smoothly through the tick if it has been doing so, or what rests on it
    /// would be jolted at each; but a sudden start does not overshoot.
    pub(super) fn set_off(&mut self, dt: f64) {
        let (pace, Carriage { pace: last, gain: last_gain, .. }) = (self.coming_pace(dt), self.carriage);
        let gain = Twist { linear: pace.linear - last.linear, angular: pace.angular - last.angular };
        let steady = |a: glam::DVec3, b: glam::DVec3| {
            glam::DVec3::from_array([0, 1, 2].map(|axis| minmod(a[axis], b[axis])))
        };
        let steady = Twist {
            linear: steady(gain.linear, last_gain.linear),
            angular: steady(gain.angular, last_gain.angular),
        };
        (self.carriage.pace, self.carriage.gain) = (pace, gain);
        (self.mover.velocity, self.mover.acceleration) = (pace, Twist::default());
        self.mover.velocity.add(steady, -0.5);
        self.mover.acceleration.add(steady, dt.recip());
    }

    /// Ends that tick.
    pub(super) fn arrive(&mut self, dt: f64) {
        let top_speed = self.mover.top_speed();
        self.mover.kick(dt);
        // No less than any island's copy of it has counted.
        let odometer = self.mover.odometer + top_speed.max(self.mover.top_speed()) * dt;
        self.mover.put(self.carriage.goal.take().unwrap_or(self.mover.place));
        self.mover.odometer = odometer;
    }
}

impl Engine {
    /// Has a carried body reach this place by the end of the next tick.
    pub fn carry(&mut self, id: BodyId, to: RigidTransform) {
        let body = self.body_mut(id);
        body.carriage.goal = Some(to).filter(|to| *to != body.mover.place);
    }

    /// Moves it at once, with no motion.
    pub(super) fn put(&mut self, id: BodyId, place: RigidTransform) {
        let body = self.body_mut(id);
        let jump = place.then(body.place().inverse());
        let (from, to) = (body.mover.place, RigidTransform { position: place.apply(body.pivot), ..place });
        body.mover.put(to);
        if !body.mover.is_free() || from.position.distance(to.position) > JUMP * body.form.radius {
            body.carriage.jump = Some(jump);
        }
        self.note_change(id);
    }

    /// Takes along with a body that has jumped all that is joined to it, unless that is also tied to something that stays.
    pub(super) fn spread_jumps(&mut self) {
        let mut jumps: Vec<_> = self.bodies.iter_mut().map(|body| body.carriage.jump.take()).collect();
        if jumps.iter().all(Option::is_none) {
            return;
        }
        let mut links = vec![Vec::new(); jumps.len()];
        for (kind, [a, b]) in self.joints.iter().filter_map(|joint| Some((joint.kind, joint.indices?))) {
            links[a].push((b, kind));
            links[b].push((a, kind));
        }
        let mut is_seen: Vec<bool> = jumps.iter().map(Option::is_some).collect();
        for (first, jump) in (0..jumps.len()).filter_map(|at| Some((at, jumps[at]?))).collect::<Vec<_>>() {
            // Rules that move one end of a coil mean to stretch it.
            let is_carrier = !self.bodies[first].mover.is_free();
            let holds = |kind| {
                kind != JointKind::Loose && (is_carrier || !matches!(kind, JointKind::Rope | JointKind::Coil))
            };
            let (mut group, mut done, mut is_tied) = (vec![first], 0, false);
            while let Some(&at) = group.get(done) {
                for &(other, _) in links[at].iter().filter(|(_, kind)| holds(*kind)) {
                    is_tied |= !self.bodies[other].mover.is_free() && jumps[other].is_none();
                    if self.bodies[other].mover.is_free() && !std::mem::replace(&mut is_seen[other], true) {
                        group.push(other);
                    }
                }
                done += 1;
            }
            for &at in group[1..].iter().filter(|_| !is_tied) {
                let Body { mover, still_for, .. } = &mut self.bodies[at];
                mover.put(jump.then(mover.place));
                mover.velocity = mover.velocity.turned(jump.rotation);
                (*still_for, jumps[at]) = (0.0, Some(jump));
            }
        }
    }
}
