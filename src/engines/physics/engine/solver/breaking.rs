//! A joint breaks when its mean load over a tick passes its strength. Of several that are past it, only the worst does, since that
//! may relieve the rest.

use glam::DVec3;

use super::super::joints::Joint;
use super::island::Solver;
use super::rows::{Law, Row};

impl Solver<'_, '_> {
    /// Breaks a joint that the rows, as they have been solved, ask too much of, and takes back what it gave. So a blow goes on
    /// through what it shatters. Says whether the rows must be solved again.
    pub fn break_under_blow(&mut self) -> bool {
        if self.island.joints.iter().all(|joint| joint.strength == f64::INFINITY) {
            return false;
        }
        let mut impulses = self.borne();
        for (row, (at, _)) in self.rows.iter().zip(&self.joint_rows) {
            impulses[*at] += row.jacobian.linear * row.impulse;
        }
        let Some(broken) = self.break_worst(&impulses) else { return false };
        for (row, _) in self.rows.iter_mut().zip(&self.joint_rows).filter(|(_, (at, _))| *at == broken) {
            row.add(-row.impulse, &mut self.island.movers);
            *row = Row { low: 0.0, high: 0.0, law: Law::Firm, ..*row };
        }
        true
    }

    /// By joint, its impulse so far in this tick.
    pub fn borne(&self) -> Vec<DVec3> {
        self.island.joints.iter().map(|joint| joint.impulse - joint.impulse_before).collect()
    }

    /// Given the impulse of each, says which broke.
    pub fn break_worst(&mut self, impulses: &[DVec3]) -> Option<usize> {
        let excess = |joint: &Joint, impulse: &DVec3| impulse.length() / (joint.strength * self.dt);
        let every = self.island.joints.iter().zip(impulses).map(|(joint, impulse)| excess(joint, impulse));
        let (worst, _) = every
            .enumerate()
            .filter(|(at, excess)| *excess > 1.0 && !self.island.joints[*at].is_broken)
            .max_by(|a, b| a.1.total_cmp(&b.1))?;
        self.island.joints[worst].is_broken = true;
        Some(worst)
    }
}
