//! Bounces, by Poisson's law: the impulse that stops an approach is given again, times the bounce.
//!
//! Only the pairs that are closing take part, and those that this sets closing follow in the next round, as in Smith and others'
//! "Reflections on simultaneous impact" (2012). So a blow passes down a row of balls, and what lands square does not turn.

use super::island::{Solver, Stage};

impl Solver<'_, '_> {
    /// Says whether anything did.
    pub fn bounce(&mut self) -> bool {
        for round in 0..self.care.most_bounces {
            let struck: Vec<usize> = (0..self.island.pairs.len()).filter(|at| self.is_struck(*at)).collect();
            if struck.is_empty() {
                return round > 0;
            }
            self.clear_rows();
            self.add_joint_rows(Stage::Impact);
            struck.iter().for_each(|at| self.add_closed_points(*at));
            let bouncing = self.contact_rows.len();
            for at in 0..self.island.pairs.len() {
                if self.is_backing(at) {
                    self.add_closed_points(at);
                }
            }
            self.solve();
            for &(at, _, first) in &self.contact_rows[..bouncing] {
                let row = &mut self.rows[first];
                row.add(self.island.pairs[at].surface.bounce * row.impulse, &mut self.island.movers);
                (row.low, row.high) = (row.impulse, row.high.max(row.impulse));
            }
            self.solve();
            self.keep_joint_impulses(Stage::Impact);
            self.keep_contact_impulses(Stage::Impact);
        }
        self.care.most_bounces > 0
    }

    fn is_struck(&self, at: usize) -> bool {
        let pair = &*self.island.pairs[at];
        let mut closed = pair.points.iter().filter(|point| pair.is_closed(point));
        pair.surface.bounce > 0.0
            && !pair.is_seam
            && closed.any(|point| self.approach(pair, point) > self.least_impact(pair, point))
    }

    /// Whether it has no bounce, and so holds what is struck as a floor holds an anvil.
    fn is_backing(&self, at: usize) -> bool {
        self.island.pairs[at].surface.bounce == 0.0 && !self.island.pairs[at].is_seam
    }

    fn add_closed_points(&mut self, at: usize) {
        for index in 0..self.island.pairs[at].points.len() {
            if self.island.pairs[at].is_closed(&self.island.pairs[at].points[index]) {
                self.add_point(at, index, 0.0, Stage::Impact);
            }
        }
    }
}
