//! A heap has too many contacts to solve exactly, and rigid ones that are only half solved make it shiver and creep.
//!
//! So its contacts are stiff, heavily damped springs, as in Catto's "soft step". A substep keeps one set of rows through
//! several small steps, each with one sweep that pushes overlaps apart and one that takes that speed out again.

use glam::DVec3;

use super::super::TICK;
use super::contact_rows::{fastest_escape, friction_rows};
use super::island::{Solver, Stage};
use super::rows::{Law, sweep};
use crate::engines::physics::Twist;

/// A small step is this share of the time that a body takes to fall by its own size; within so many to a tick.
const OF_A_FALL: f64 = 0.0145;
const SMALL_STEPS: (f64, f64) = (3.0, 32.0);
/// Of a contact's spring: its phase in a small step, and its damping as a share of the critical. Stiffer, and a pyramid of 20
/// rows never comes to rest.
const PHASE: f64 = 1.05;
const DAMPING: f64 = 10.0;
const BOUNCE_SWEEPS: usize = 2;
/// In a small step, a blow goes to and fro among balls no more often than this.
const MOST_PASSES: usize = 12;

/// A point through one substep.
struct Spring {
    row: usize,
    gap: f64,
    escape: f64,
    /// The speed that it is to part with if it meets, where its pair has several points.
    rebound: f64,
    /// Where it has only this one, its bounce; and the least speed of an impact.
    bounce: f64,
    least_impact: f64,
}

impl Solver<'_, '_> {
    pub fn substep_of_heap(&mut self) {
        let pairs = &self.island.pairs;
        let size = pairs.len() as f64 / pairs.iter().map(|pair| pair.size.recip()).sum::<f64>();
        let rate = ((self.pull / size).sqrt() / OF_A_FALL).clamp(SMALL_STEPS.0 / TICK, SMALL_STEPS.1 / TICK);
        let count = (rate * self.h - 1e-6).ceil().max(1.0);
        let h = self.h / count;
        self.look_for_jam();
        self.clear_rows();
        let speeds = self.add_heap_joints(h);
        let mut springs = self.springs(h);
        let (mut totals, mut means) =
            (vec![0.0; self.rows.len()], vec![Twist::default(); self.island.movers.len()]);
        let lively: Vec<usize> = (0..springs.len()).filter(|at| springs[*at].bounce > 0.0).collect();
        self.pass_blows(&springs, &lively, h, &mut totals);
        for _ in 0..count as usize {
            self.begin_small_step(h);
            self.push_apart(&springs, PHASE * rate, h);
            self.pull_together(&speeds, h);
            self.restrain();
            let (movers, rows) = (&mut self.island.movers[..], &mut self.rows[..]);
            means.iter_mut().zip(&*movers).for_each(|(mean, mover)| mean.add(mover.velocity, count.recip()));
            for Spring { row, gap, .. } in &mut springs {
                *gap += rows[*row].rate(movers) * h;
                (rows[*row].target, rows[*row].law) = (-gap.max(0.0) / h, Law::Firm);
            }
            self.follow_heap_joints(&speeds, h);
            self.pass_blows(&springs, &lively, h, &mut totals);
            sweep(&mut self.rows[self.exact_rows..], &mut self.island.movers);
            self.solve_joints();
            self.restrain();
            totals.iter_mut().zip(&self.rows).for_each(|(total, row)| *total += row.impulse);
        }
        self.keep_forces(&springs, h);
        self.keep_heap_joints(&totals, h);
        self.rows.iter_mut().zip(totals).for_each(|(row, total)| row.impulse = total);
        springs.retain(|spring| spring.rebound > 0.0 && self.rows[spring.row].impulse > 0.0);
        for Spring { row, rebound, .. } in std::iter::repeat_n(&springs, BOUNCE_SWEEPS).flatten() {
            self.rows[*row].target = *rebound;
            self.rows[*row].satisfy(&mut self.island.movers);
        }
        self.keep_contact_impulses(Stage::Impact);
        self.island.movers.iter_mut().zip(means).for_each(|(mover, mean)| mover.drift_at(mean, self.h));
        self.follow_joints();
    }

    /// Makes the rows, with the impulses that the last forces would give in `h`.
    fn springs(&mut self, h: f64) -> Vec<Spring> {
        self.add_contact_rows(Stage::Places);
        let mut springs = Vec::with_capacity(self.contact_rows.len());
        for &(at, index, row) in &self.contact_rows {
            let (pair, point) = (&*self.island.pairs[at], &self.island.pairs[at].points[index]);
            let approach = -self.rows[row].rate(&self.island.movers);
            let (least_impact, bounce) = (self.least_impact(pair, point), pair.surface.bounce);
            let (rebound, bounce) = match pair.points.len() {
                1 => (0.0, bounce),
                _ => (if approach > least_impact { bounce * approach } else { 0.0 }, 0.0),
            };
            let escape = fastest_escape(pair, self.metre);
            springs.push(Spring { row, gap: point.gap, escape, rebound, bounce, least_impact });
            self.rows[row].impulse = point.force * h;
            for row in friction_rows(&mut self.rows, row) {
                row.impulse = point.friction.dot(row.jacobian.linear) * h;
            }
        }
        springs
    }

    /// Bounces the points that would meet within `h`, two bodies at a time, so that a blow goes through a rack of balls. The
    /// impulses go straight to `totals`, since they say nothing of the forces that are to follow.
    fn pass_blows(&mut self, springs: &[Spring], lively: &[usize], h: f64, totals: &mut [f64]) {
        let movers = &mut self.island.movers[..];
        for pass in 0..MOST_PASSES {
            let mut has_struck = false;
            for at in 0..lively.len() {
                let spring = &springs[lively[if pass % 2 == 0 { at } else { lively.len() - 1 - at }]];
                let approach = -self.rows[spring.row].rate(movers);
                if approach > spring.least_impact && approach * h > spring.gap {
                    let mut blow = [self.rows[spring.row]; 3];
                    let friction = friction_rows(&mut self.rows, spring.row);
                    let blow = &mut blow[..=friction.len()];
                    blow[1..].copy_from_slice(friction);
                    blow.iter_mut().for_each(|row| row.impulse = 0.0);
                    let push = (1.0 + spring.bounce) * approach / blow[0].weight;
                    blow[0].add(push, movers);
                    (blow[0].low, blow[0].high) = (push, push);
                    sweep(blow, movers);
                    totals[spring.row..].iter_mut().zip(blow).for_each(|(total, row)| *total += row.impulse);
                    has_struck = true;
                }
            }
            if !has_struck {
                break;
            }
        }
    }

    /// Gives the bodies their weight, and the impulses of the last.
    fn begin_small_step(&mut self, h: f64) {
        let movers = &mut self.island.movers[..];
        movers.iter_mut().for_each(|mover| mover.kick(h));
        for row in self.rows.iter_mut().filter(|row| row.impulse != 0.0) {
            let last = std::mem::take(&mut row.impulse);
            row.add(last, movers);
        }
    }

    /// Friction takes no part. If it resisted the push, it would rock a tall stack until that fell.
    fn push_apart(&mut self, springs: &[Spring], frequency: f64, h: f64) {
        let (movers, rows) = (&mut self.island.movers[..], &mut self.rows[..]);
        let stiffness = frequency * frequency * h;
        let grip = (2.0 * DAMPING * frequency + stiffness) * h;
        for &Spring { row, gap, escape, .. } in springs {
            let row = &mut rows[row];
            (row.target, row.law) = match gap < 0.0 {
                true => {
                    ((-gap * stiffness / grip).min(escape), Law::Soft { rest: 0.0, grip: grip / row.weight })
                }
                false => (-gap / h, Law::Firm),
            };
            row.satisfy(movers);
        }
    }

    fn keep_forces(&mut self, springs: &[Spring], h: f64) {
        for (&(at, index, row), spring) in self.contact_rows.iter().zip(springs) {
            let (point, scale) =
                (&mut self.island.pairs[at].points[index], f64::from(spring.rebound == 0.0) / h);
            point.force = self.rows[row].impulse * scale;
            point.friction = friction_rows(&mut self.rows, row)
                .iter()
                .map(|it| it.jacobian.linear * it.impulse)
                .sum::<DVec3>()
                * scale;
            point.has_met = point.force > 0.0;
        }
    }
}
