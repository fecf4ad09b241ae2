//! The joints of a heap, as in a pile of ragdolls. They keep one set of rows through its small steps, as its contacts do, but are firm.

use super::island::Solver;
use super::island::Stage;
use super::measures::{MEASURES, Role};
use super::rows::{Law, sweep};
use glam::DVec3;

/// The share of a joint's error that one small step undoes.
const MENDING: f64 = 0.1;

impl Solver<'_, '_> {
    /// Makes the rows, with the impulses that the last forces would give in a small step of `h`. Gives the rate that each is to have.
    pub fn add_heap_joints(&mut self, h: f64) -> Vec<f64> {
        self.add_joint_rows(Stage::Places, h);
        for (row, &(at, number)) in self.rows.iter_mut().zip(&self.joint_rows) {
            row.impulse = (self.island.joints[at].forces[number] * h).max(row.low).min(row.high);
        }
        self.rows.iter().map(|row| row.target).collect()
    }

    /// With the speed that undoes their errors.
    pub fn pull_together(&mut self, speeds: &[f64], h: f64) {
        for ((row, speed), &(value, role)) in self.rows.iter_mut().zip(speeds).zip(&self.joint_values) {
            if role == Role::Hold || role == Role::Stop && value < 0.0 {
                row.target = speed - MENDING * value / h;
            } else if role == Role::Stop {
                row.target = speed - value / h;
            }
        }
        sweep(&mut self.rows[self.exact_rows..self.joint_rows.len()], &mut self.island.movers);
        self.solve_joints();
        if self.break_under_blow() {
            self.solve_joints();
        }
    }

    /// Follows their errors through a small step, and has the next sweep take that speed out again.
    pub fn follow_heap_joints(&mut self, speeds: &[f64], h: f64) {
        for ((row, speed), (value, role)) in self.rows.iter_mut().zip(speeds).zip(&mut self.joint_values) {
            let rate = row.rate(&self.island.movers);
            *value += (rate - if *role == Role::Stop { *speed } else { 0.0 }) * h;
            match (*role, &mut row.law) {
                (Role::Drive(motor), Law::Soft { rest, .. }) => *rest = -h * motor.stiffness * *value,
                (Role::Stop, _) => row.target = speed - value.max(0.0) / h,
                _ => row.target = *speed,
            }
        }
    }

    /// `totals` are the rows' impulses in the whole substep.
    pub fn keep_heap_joints(&mut self, totals: &[f64], h: f64) {
        for joint in &mut self.island.joints {
            (joint.load, joint.forces) = (DVec3::ZERO, [0.0; MEASURES]);
        }
        for ((row, total), &(at, number)) in self.rows.iter().zip(totals).zip(&self.joint_rows) {
            let joint = &mut self.island.joints[at];
            joint.forces[number] = row.impulse / h;
            joint.load += row.jacobian.linear * (total / self.h);
            joint.impulse += row.jacobian.linear * total;
        }
        for joint in &mut self.island.joints {
            joint.pushes = joint.forces.map(|force| force * self.h / 2.0);
        }
        self.note_tensions();
    }
}
