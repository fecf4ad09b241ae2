//! Bounces, by Poisson's law: the impulse that stops an approach is given again, times the bounce.
//!
//! Only the pairs that are closing take part, and those that this sets closing follow in the next round, as in Smith and others'
//! "Reflections on simultaneous impact" (2012). So a blow passes down a row of balls, and what lands square does not turn.

use super::island::{Solver, Stage};
use super::rows::{Jacobian, Row};

/// A face lands square if its corners are all this near, as a share of the pair's size.
const SQUARE: f64 = 2e-3;
/// The tolerance of a bounce, as a share of the usual. Any spin that it leaves tilts the next, and so grows.
const FINENESS: f64 = 1e-3;

impl Solver<'_, '_> {
    /// Says whether anything did.
    pub fn bounce(&mut self) -> bool {
        let has_turned = !self.care.is_heap && self.follow_bends();
        for round in 0..self.care.most_bounces {
            let struck: Vec<usize> = (0..self.island.pairs.len())
                .filter(|at| self.island.pairs[*at].surface.bounce > 0.0 && self.is_met(*at))
                .collect();
            if struck.is_empty() {
                return round > 0 || has_turned;
            }
            self.clear_rows();
            self.add_joint_rows(Stage::Impact, 0.0);
            struck.iter().for_each(|at| self.add_closed_points(*at, SQUARE));
            let bouncing = self.contact_rows.len();
            self.add_backing(&struck);
            self.solve_finely();
            while self.break_under_blow() {
                self.solve_finely();
            }
            for &(at, _, first) in &self.contact_rows[..bouncing] {
                let row = &mut self.rows[first];
                row.add(self.island.pairs[at].surface.bounce * row.impulse, &mut self.island.movers);
                (row.low, row.high) = (row.impulse, row.high.max(row.impulse));
            }
            self.solve_finely();
            self.keep_joint_impulses(Stage::Impact);
            self.keep_contact_impulses(Stage::Impact);
        }
        self.care.most_bounces > 0
    }

    /// Turns what has come to the next facet of a curve, as by a perfect bounce off the plane half way between that and the way
    /// it was going. So a bowl or a loop takes no energy for being made of flat pieces.
    fn follow_bends(&mut self) -> bool {
        let bent: Vec<usize> = (0..self.island.pairs.len())
            .filter(|at| self.island.pairs[*at].bend.is_some() && self.is_met(*at))
            .collect();
        if bent.is_empty() {
            return false;
        }
        self.clear_rows();
        self.add_joint_rows(Stage::Impact, 0.0);
        for &at in &bent {
            let (pair, movers) = (&*self.island.pairs[at], &self.island.movers);
            let midway = pair.bend.iter().fold(pair.normal(), |normal, last| (normal + last).normalize());
            for (index, point) in pair.points.iter().enumerate().filter(|(_, point)| pair.is_closed(point)) {
                let is_striking = self.approach(pair, point) > self.least_impact(pair, point);
                let way = if is_striking { midway } else { pair.normal() };
                let hub = pair.hub(point, pair.slots.map(|slot| &movers[slot]));
                let row = Row::new(
                    pair.slots,
                    Jacobian::along(way, pair.slots.map(|slot| hub - movers[slot].place.position)),
                    movers,
                );
                self.contact_rows.push((at, index, self.rows.len()));
                self.rows.push(Row { target: (-row.rate(movers)).max(0.0), low: 0.0, ..row });
            }
        }
        self.add_backing(&bent);
        self.solve();
        self.keep_joint_impulses(Stage::Impact);
        self.keep_contact_impulses(Stage::Impact);
        bent.into_iter().for_each(|at| self.island.pairs[at].bend = None);
        true
    }

    fn solve_finely(&mut self) {
        let usual = self.tolerance;
        self.tolerance *= FINENESS;
        self.solve();
        self.tolerance = usual;
    }

    fn is_met(&self, at: usize) -> bool {
        let pair = &*self.island.pairs[at];
        let mut closed = pair.points.iter().filter(|point| pair.is_closed(point));
        !pair.is_seam && closed.any(|point| self.approach(pair, point) > self.least_impact(pair, point))
    }

    /// Of the other pairs, those with no bounce, which hold what is struck as a floor holds an anvil.
    fn add_backing(&mut self, struck: &[usize]) {
        for at in (0..self.island.pairs.len()).filter(|at| struck.binary_search(at).is_err()) {
            if self.island.pairs[at].surface.bounce == 0.0 && !self.island.pairs[at].is_seam {
                self.add_closed_points(at, 0.0);
            }
        }
    }

    /// With those whose gaps are under this share of its size.
    fn add_closed_points(&mut self, at: usize, near: f64) {
        for index in 0..self.island.pairs[at].points.len() {
            let (pair, point) = (&*self.island.pairs[at], &self.island.pairs[at].points[index]);
            if pair.is_closed(point) || point.gap < near * pair.size {
                self.add_point(at, index, 0.0, Stage::Impact);
            }
        }
    }
}
