//! Bounces, by Poisson's law: the impulse that stops an approach is given again, times the bounce.
//!
//! Only the pairs that are closing take part, and those that this sets closing follow in the next round, as in Smith and others'
//! "Reflections on simultaneous impact" (2012). So a blow passes down a row of balls, and what lands square does not turn.

use glam::DVec3;

use super::super::collision::Point;
use super::island::{Solver, Stage};
use super::rows::{Jacobian, Row};

impl Solver<'_, '_> {
    /// Says whether anything did.
    pub fn bounce(&mut self) -> bool {
        let has_turned = !self.care.is_heap && self.follow_bends();
        for round in 0..self.care.most_bounces {
            let struck: Vec<usize> = (0..self.island.pairs.len()).filter(|at| self.is_struck(*at)).collect();
            if struck.is_empty() {
                return round > 0 || has_turned;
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

    /// Turns what has come to the next facet of a curve, by an impulse half way between the two normals. That does no work, so a
    /// bowl or a loop takes no energy for being made of flat pieces.
    fn follow_bends(&mut self) -> bool {
        let mut has_turned = false;
        for at in 0..self.island.pairs.len() {
            let pair = &*self.island.pairs[at];
            let Some(last) = pair.bend else { continue };
            let is_due = |point: &&Point| {
                pair.is_closed(point) && self.approach(pair, point) > self.least_impact(pair, point)
            };
            let (sum, count) = pair
                .points
                .iter()
                .filter(is_due)
                .fold((DVec3::ZERO, 0.0), |(sum, count), it| (sum + it.position, count + 1.0));
            if count > 0.0 {
                let (movers, way) = (&mut self.island.movers, last.midpoint(pair.normal()));
                let arms = pair.slots.map(|slot| sum / count - movers[slot].place.position);
                let [across, mut between] =
                    [pair.normal(), way].map(|way| Row::new(pair.slots, Jacobian::along(way, arms), movers));
                let before = across.rate(movers);
                between.add(-before / between.weight, movers);
                let gain = (across.rate(movers) - before) / between.impulse;
                between.add(-across.rate(movers) / gain, movers);
                self.island.pairs[at].record(0, way * between.impulse);
                has_turned = true;
            }
        }
        has_turned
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
