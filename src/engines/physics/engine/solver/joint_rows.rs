//! The rows of joints.

use glam::DVec3;

use super::island::{Island, RECOVERY, Solver, Stage};
use super::measures::{MEASURES, Measure, Role, twist_angle};
use super::rows::{Law, Row};
use crate::engines::physics::{JointKind, Twist};

/// A stop this near is reached, in radians or in sizes of the joint.
const REACHED: f64 = 1e-6;
/// A joint that is out by more than this is mended before the tick, in steps of no more than that.
const BROKEN: f64 = 0.02;
const BROKEN_IN_A_HEAP: f64 = 0.5;
const LONGEST_MEND: f64 = 0.3;
const MOST_MENDS: usize = 24;

impl Solver<'_, '_> {
    /// What a measure's value is compared with.
    fn unit(&self, joint: usize, measure: &Measure) -> f64 {
        let joint = &self.island.joints[joint];
        if measure.jacobian.linear == DVec3::ZERO { 1.0 } else { joint.size }
    }

    fn measures(&self, joint: usize, found: &mut Vec<Measure>) {
        let joint = &self.island.joints[joint];
        found.clear();
        joint.measure(joint.slots.map(|slot| self.island.movers[slot].place), 0.0, |it| found.push(it));
    }

    /// Forces act for this `time`.
    pub fn add_joint_rows(&mut self, stage: Stage, time: f64) {
        let (mut measures, mut bounded) = (Vec::new(), Vec::new());
        for at in 0..self.island.joints.len() {
            let Island { joints, movers, .. } = &mut *self.island;
            if joints[at].is_broken {
                continue;
            }
            let slots = joints[at].slots;
            joints[at].share_limit(slots.map(|slot| &movers[slot]));
            self.measures(at, &mut measures);
            for measure @ &Measure { number, value, jacobian, speed, role } in &measures {
                let joint = &self.island.joints[at];
                let given = if stage == Stage::Velocities { joint.pushes[number] } else { 0.0 };
                let mut row =
                    Row { impulse: given, target: speed, ..Row::new(slots, jacobian, &self.island.movers) };
                let is_reached = value < REACHED * self.unit(at, measure) || joint.pushes[number] > 0.0;
                match role {
                    Role::Hold => {}
                    Role::Stop if stage == Stage::Places || is_reached => row.low = 0.0,
                    Role::Drive(motor) if stage != Stage::Impact => {
                        // A spring too stiff for the substep is damped, or it would blow up.
                        let is_wild = joint.drive.frequency * time > 0.5;
                        let damping =
                            motor.damping.max(if is_wild { motor.stiffness * 2.0 * time } else { 0.0 });
                        row.law =
                            Law::Soft { rest: given - time * motor.stiffness * value, grip: time * damping };
                        (row.low, row.high) = (given - time * motor.most, given + time * motor.most);
                    }
                    Role::Push(force) if stage != Stage::Impact => {
                        [row.low, row.high] = [given + time * force; 2]
                    }
                    _ => continue,
                }
                // Finding which limits hold is most of the work of Newton's method. A heap of ragdolls leaves that to the sweeps.
                if self.care.is_heap && self.care.has_ragdoll && row.low > f64::NEG_INFINITY {
                    bounded.push((row, (at, number), (value, role)));
                } else {
                    self.add_joint_row(row, (at, number), (value, role));
                }
            }
        }
        self.exact_rows = self.rows.len();
        bounded.into_iter().for_each(|(row, measure, value)| self.add_joint_row(row, measure, value));
    }

    fn add_joint_row(&mut self, row: Row, measure: (usize, usize), value: (f64, Role)) {
        self.rows.push(row);
        self.joint_rows.push(measure);
        self.joint_values.push(value);
    }

    pub fn warm_joints(&mut self) {
        for (row, &(at, number)) in self.rows.iter_mut().zip(&self.joint_rows) {
            let expected = match row.law {
                Law::Soft { rest, grip: 0.0 } => rest,
                _ => row.impulse + self.island.joints[at].forces[number] * self.h / 2.0,
            };
            row.add(expected.max(row.low).min(row.high) - row.impulse, &mut self.island.movers);
        }
    }

    /// Sets the rates that make the joints hold after the drift, though the bodies go round curves. Gives the most that one
    /// has changed by.
    pub fn aim_joints(&mut self, is_curved: bool) -> f64 {
        let (Island { joints, movers, .. }, h) = (&*self.island, self.h);
        let places: Vec<_> = movers.iter().map(|mover| mover.place_after_drift(h)).collect();
        let (mut most, mut values, mut measured) = (0.0_f64, [0.0; MEASURES], None);
        for ((row, &(at, number)), &(value, role)) in
            self.rows.iter_mut().zip(&self.joint_rows).zip(&self.joint_values)
        {
            if matches!(role, Role::Hold | Role::Stop) {
                if measured.replace(at) != Some(at) {
                    joints[at]
                        .measure(row.slots.map(|slot| places[slot]), h, |it| values[it.number] = it.value);
                }
                let error = if role == Role::Stop { value.min(0.0) } else { value };
                let (goal, rate) = (error * (1.0 - RECOVERY * h / self.usual), row.rate(movers));
                let target = if is_curved { rate + (goal - values[number]) / h } else { (goal - value) / h };
                if role == Role::Hold || target > rate || row.impulse > 0.0 {
                    most = most.max((target - row.target).abs());
                }
                row.target = target;
            }
        }
        most
    }

    /// After the drift.
    pub fn follow_joints(&mut self) {
        for joint in &mut self.island.joints {
            joint.limits.iter_mut().for_each(|limits| limits.end += joint.winding.change_in(self.h));
            joint.winding.speed += joint.winding.acceleration * self.h;
            if joint.kind == JointKind::Hinge {
                let [a, b] = [0, 1].map(|side| {
                    self.island.movers[joint.slots[side]].place.rotation * joint.frames[side].rotation
                });
                joint.angle = twist_angle(a.conjugate() * b, joint.angle);
            }
        }
    }

    pub fn keep_joint_impulses(&mut self, stage: Stage) {
        let (kept, gained) = ((1.0 - self.h / self.usual).max(0.0), self.usual.recip());
        for joint in &mut self.island.joints {
            match stage {
                Stage::Places => joint.pushes = [0.0; MEASURES],
                Stage::Velocities => {
                    (joint.load, joint.forces) = (joint.load * kept, joint.forces.map(|it| it * kept))
                }
                Stage::Impact => {}
            }
        }
        for (row, &(at, number)) in self.rows.iter().zip(&self.joint_rows) {
            let (joint, impulse) = (&mut *self.island.joints[at], row.jacobian.linear * row.impulse);
            match stage {
                Stage::Places => joint.pushes[number] = row.impulse,
                Stage::Velocities => {
                    joint.forces[number] += row.impulse * gained;
                    (joint.load, joint.impulse) = (joint.load + impulse * gained, joint.impulse + impulse);
                }
                Stage::Impact => joint.impulse += impulse,
            }
        }
    }

    /// Puts back together what the script has moved apart, without setting it in motion.
    pub fn mend_joints(&mut self) {
        let least = if self.care.is_heap { BROKEN_IN_A_HEAP } else { BROKEN };
        let (mut saved, mut last): (Vec<Twist>, _) = (Vec::new(), f64::INFINITY);
        for _ in 0..MOST_MENDS {
            self.clear_rows();
            self.add_joint_rows(Stage::Impact, 0.0);
            let mut worst = 0.0_f64;
            for ((row, &(at, _)), &(value, role)) in
                self.rows.iter_mut().zip(&self.joint_rows).zip(&self.joint_values)
            {
                let unit = if row.jacobian.linear == DVec3::ZERO { 1.0 } else { self.island.joints[at].size };
                worst = worst.max(if role == Role::Stop { -value } else { value.abs() } / unit);
                row.target = -value;
            }
            if worst < if saved.is_empty() { least } else { BROKEN / 100.0 } || worst > 0.999 * last {
                break;
            }
            last = worst;
            if saved.is_empty() {
                saved = self.island.movers.iter().map(|mover| mover.velocity).collect();
            }
            self.island.movers.iter_mut().for_each(|mover| mover.velocity = Twist::default());
            self.solve();
            let turn =
                self.island.movers.iter().map(|mover| mover.velocity.angular.length()).fold(0.0, f64::max);
            self.island.movers.iter_mut().for_each(|mover| mover.drift((LONGEST_MEND / turn).min(1.0)));
        }
        self.island.movers.iter_mut().zip(saved).for_each(|(mover, velocity)| mover.velocity = velocity);
    }
}
