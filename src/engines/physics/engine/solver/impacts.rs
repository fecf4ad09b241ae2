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
            self.backing(&struck).into_iter().for_each(|at| self.add_closed_points(at));
            self.solve(Stage::Places);
            for &(at, _, first) in &self.contact_rows[..bouncing] {
                let row = &mut self.rows[first];
                row.add(self.island.pairs[at].surface.bounce * row.impulse, &mut self.island.movers);
                (row.low, row.high) = (row.impulse, row.high.max(row.impulse));
            }
            self.solve(Stage::Places);
            self.keep_joint_impulses(Stage::Impact);
            self.keep_contact_impulses(Stage::Impact);
        }
        true
    }

    fn is_struck(&self, at: usize) -> bool {
        let pair = &*self.island.pairs[at];
        let mut closed = pair.points.iter().filter(|point| pair.is_closed(point));
        pair.surface.bounce > 0.0
            && !pair.is_seam
            && closed.any(|point| self.approach(pair, point) > self.least_impact(pair, point))
    }

    /// The pairs with no bounce, which hold what is struck as a floor holds an anvil. In a heap, only the nearest.
    fn backing(&self, struck: &[usize]) -> Vec<usize> {
        let (pairs, mut is_near) = (&self.island.pairs, vec![!self.care.is_heap; self.island.free]);
        for slot in struck.iter().flat_map(|at| pairs[*at].slots).filter(|slot| *slot < self.island.free) {
            is_near[slot] = true;
        }
        let backs = |at: &usize| {
            let pair = &pairs[*at];
            pair.surface.bounce == 0.0
                && !pair.is_seam
                && pair.slots.iter().any(|slot| is_near.get(*slot) == Some(&true))
        };
        (0..pairs.len()).filter(backs).collect()
    }

    fn add_closed_points(&mut self, at: usize) {
        for index in 0..self.island.pairs[at].points.len() {
            if self.island.pairs[at].is_closed(&self.island.pairs[at].points[index]) {
                self.add_point(at, index, 0.0, Stage::Impact);
            }
        }
    }
}
