//! Solves one step of an island: finds the moves with the least energy of inertia, strain and contact together, by
//! Newton's method with a line search, and conjugate gradients for each direction.

use std::ops::Range;

use glam::{DMat3, DVec3};

use super::body::{Outset, SoftBody};
use super::clumps::ClumpSystem;
use super::contact::Contact;
use super::elasticity::Strain;
use super::matrix::{BlockMatrix, inverse};
use super::whole::Whole;
use crate::engines::physics::crossing;

const MOST_ITERATIONS: usize = 30;
/// In all of a step's iterations together.
const MOST_GRADIENTS: usize = 600;
/// A body is solved when its velocity is right to this share of what the step changes it by.
const TOLERANCE: f64 = 3e-3;

/// Contacts that are too deep are made this much stiffer, at most `MOST_STIFFENINGS` times.
const STIFFENING: f64 = 4.0;
const MOST_STIFFENINGS: usize = 5;
/// Of an iteration's whole step. Short of this, the pressures are far from what they will be.
const NEARLY_FULL: f64 = 0.7;

/// A soft body in a step.
pub(super) struct Solid<'a> {
    body: &'a SoftBody,
    outset: &'a Outset,
    /// Of its points among the moves.
    range: Range<usize>,
    /// Where the moves take them.
    places: Vec<DVec3>,
    pub strain: Strain,
    matrix: BlockMatrix<'a>,
    clumps: Option<ClumpSystem<'a>>,
}

/// A free rigid body in a step.
pub(super) struct Rigid {
    /// Of its travel among the moves. Its turn is next.
    pub at: usize,
    pub mass: f64,
    pub inertia: DMat3,
    pub coast: [DVec3; 2],
}

pub(super) struct Solver<'a> {
    pub solids: Vec<Solid<'a>>,
    pub rigids: Vec<Rigid>,
    pub contacts: Vec<Contact>,
    /// How far each point goes, and then how far each rigid body goes and turns.
    pub moves: Vec<DVec3>,
    pub h: f64,
    /// A change of velocity that is small, however still things are.
    pub least_change: f64,
}

/// The equations of one iteration, beyond what the solids hold.
#[derive(Default)]
struct Linearised {
    /// Each contact that is not open, and its tangent.
    tangents: Vec<(usize, DMat3)>,
    /// By move, the inverse of its diagonal block. Zero for what is not free.
    inverses: Vec<DMat3>,
    states: Vec<[bool; 2]>,
}

impl<'a> Solid<'a> {
    pub fn new(body: &'a SoftBody, outset: &'a Outset, first: usize) -> Solid<'a> {
        let (range, matrix) = (first..first + body.points.len(), BlockMatrix::new(&body.mesh.pattern));
        Solid {
            body,
            outset,
            range,
            places: body.points.clone(),
            strain: Strain::default(),
            matrix,
            clumps: None,
        }
    }
}

impl Solver<'_> {
    pub fn solve(&mut self) {
        let (mut system, mut forces) = (Linearised::default(), vec![DVec3::ZERO; self.moves.len()]);
        let (mut energy, mut gradients_left, mut stiffenings) =
            (self.measure(&mut forces), MOST_GRADIENTS, 0);
        let mut are_grips_fresh = false;
        for iteration in 0..MOST_ITERATIONS {
            let (mut residual, mut states) = self.with_contacts(&forces);
            let tolerances = self.tolerances();
            let is_within = |system: &Linearised, solver: &Self, residual: &[DVec3], share: f64| {
                solver.is_within(residual, &solver.precondition(system, residual), &tolerances, share)
            };
            if iteration > 0 && states == system.states && is_within(&system, self, &residual, 1.0) {
                if !are_grips_fresh {
                    are_grips_fresh = true;
                    self.regrip(iteration);
                    continue;
                }
                if stiffenings == MOST_STIFFENINGS || !self.stiffen() {
                    break;
                }
                stiffenings += 1;
                (residual, states) = self.with_contacts(&forces);
            }
            system = self.linearise(states);
            if is_within(&system, self, &residual, 1e-6) {
                continue;
            }
            let direction = self.direction(&system, residual, &tolerances, &mut gradients_left);
            let length = self.best_length(&direction, &forces);
            energy = self.advance(&direction, length, energy, &mut forces);

            are_grips_fresh = length > NEARLY_FULL;
            if are_grips_fresh {
                self.regrip(iteration);
            }
            if gradients_left == 0 {
                break;
            }
        }
    }

    /// Has friction follow the pressures.
    fn regrip(&mut self, iteration: usize) {
        for contact in &mut self.contacts {
            let grip = contact.friction * contact.answer(contact.relative(&self.moves)).pressure;
            // Grips and pressures that have not agreed by now are swinging about each other.
            contact.grip = if iteration < 6 || grip == 0.0 { grip } else { grip.midpoint(contact.grip) };
        }
    }

    /// The energy of inertia and strain, and their forces.
    fn measure(&mut self, forces: &mut [DVec3]) -> f64 {
        let (mut energy, rate) = (0.0, (self.h * self.h).recip());
        for Solid { body, outset, range, places, strain, .. } in &mut self.solids {
            let (moves, forces) = (&self.moves[range.clone()], &mut forces[range.clone()]);
            // From the first point, so that rounding does not grow with the distance from the origin.
            for ((place, point), moved) in places.iter_mut().zip(&body.points).zip(moves) {
                *place = (point - body.points[0]) + moved;
            }
            strain.measure(&body.mesh, body.material, places);
            energy += SoftBody::FRESH_SHARE * strain.energy;
            for at in (0..moves.len()).filter(|at| body.is_free[*at]) {
                let (lag, stiffness) = (outset.coasts[at] - moves[at], outset.masses[at] * rate);
                energy += 0.5 * stiffness * lag.length_squared();
                forces[at] = lag * stiffness - strain.gradient[at] * SoftBody::FRESH_SHARE;
            }
        }
        for &Rigid { at, mass, inertia, coast } in &self.rigids {
            let lags = [coast[0] - self.moves[at], coast[1] - self.moves[at + 1]];
            (forces[at], forces[at + 1]) = (lags[0] * (mass * rate), inertia * lags[1] * rate);
            energy += 0.5 * dot(&lags, &forces[at..]);
        }
        energy
    }

    /// The forces with those of the contacts, and the states of the contacts.
    fn with_contacts(&self, forces: &[DVec3]) -> (Vec<DVec3>, Vec<[bool; 2]>) {
        let mut forces = forces.to_vec();
        let states = self.contacts.iter().map(|contact| {
            let answer = contact.answer(contact.relative(&self.moves));
            contact.spread(answer.force, &mut forces);
            contact.state(&answer)
        });
        let states = states.collect();
        (forces, states)
    }

    /// Each body's moves, and the energy that its error may have.
    fn tolerances(&self) -> Vec<(Range<usize>, f64)> {
        let allowed = |mass: f64, change: f64| {
            TOLERANCE * TOLERANCE * (mass * self.least_change * self.least_change + change)
        };
        let solids = self.solids.iter().map(|Solid { body, outset, range, .. }| {
            let changes = self.moves[range.clone()].iter().zip(&body.velocities).zip(&outset.masses);
            let change =
                changes.map(|((moved, before), mass)| mass * before.distance_squared(moved / self.h)).sum();
            (range.clone(), allowed(body.substance.mass, change))
        });
        let rigids = self.rigids.iter().map(|&Rigid { at, mass, coast, .. }| {
            (at..at + 2, allowed(mass, mass * ((self.moves[at] - coast[0]) / self.h).length_squared()))
        });
        solids.chain(rigids).collect()
    }

    fn is_within(
        &self,
        forces: &[DVec3],
        moves: &[DVec3],
        tolerances: &[(Range<usize>, f64)],
        share: f64,
    ) -> bool {
        tolerances
            .iter()
            .all(|(range, most)| dot(&forces[range.clone()], &moves[range.clone()]) <= share * most)
    }

    /// If any contact is too deep, has all bear what they now do, and stiffens those.
    fn stiffen(&mut self) -> bool {
        let is_deep = |contact: &Contact| contact.depth(contact.relative(&self.moves)) > contact.slack;
        let is_any_deep = self.contacts.iter().any(is_deep);
        for contact in self.contacts.iter_mut().filter(|_| is_any_deep) {
            contact.borne = contact.answer(contact.relative(&self.moves)).force;
            contact.stiffness *= if is_deep(contact) { STIFFENING } else { 1.0 };
        }
        is_any_deep
    }

    fn linearise(&mut self, states: Vec<[bool; 2]>) -> Linearised {
        let tangent =
            |(at, it): (usize, &Contact)| Some((at, it.tangent(&it.answer(it.relative(&self.moves)))?));
        let tangents: Vec<(usize, DMat3)> = self.contacts.iter().enumerate().filter_map(tangent).collect();
        let (mut diagonal, rate) = (vec![DMat3::ZERO; self.moves.len()], (self.h * self.h).recip());
        for Solid { body, outset, places, strain, matrix, clumps, .. } in &mut self.solids {
            matrix.set_to_diagonal(outset.masses.iter().map(|mass| mass * rate));
            strain.add_stiffness(&body.mesh, body.material, SoftBody::FRESH_SHARE, matrix);
            *clumps = body.is_stiff(self.h).then(|| {
                let mut clumps = ClumpSystem::new(&body.mesh.clumps, places);
                for row in (0..places.len()).filter(|row| body.is_free[*row]) {
                    clumps.add(row, row, matrix.diagonal(row));
                    let beside = matrix.beside(row).filter(|(column, _)| body.is_free[*column]);
                    beside.for_each(|(column, block)| clumps.add(row, column, *block));
                }
                clumps
            });
        }
        for &(index, tangent) in &tangents {
            let contact = &self.contacts[index];
            for (a, weight) in contact.weighted_points() {
                diagonal[a] += tangent * (weight * weight);
                let solid = self.solids.partition_point(|solid| solid.range.end <= a);
                if let Solid { body, range, clumps: Some(clumps), .. } = &mut self.solids[solid] {
                    let is_free = |at: usize| range.contains(&at) && body.is_free[at - range.start];
                    for (b, other) in
                        contact.weighted_points().filter(|(b, _)| a <= *b && is_free(a) && is_free(*b))
                    {
                        clumps.add(a - range.start, b - range.start, tangent * (weight * other));
                    }
                }
            }
            if let Some((at, arm)) = contact.lever {
                diagonal[at] += tangent;
                diagonal[at + 1] -= crossing(arm) * tangent * crossing(arm);
            }
        }
        let mut inverses = vec![DMat3::ZERO; self.moves.len()];
        for Solid { body, range, matrix, clumps, .. } in &mut self.solids {
            for (row, at) in range.clone().enumerate().filter(|(row, _)| body.is_free[*row]) {
                inverses[at] = inverse(diagonal[at] + matrix.diagonal(row));
            }
            clumps.iter_mut().for_each(ClumpSystem::factor);
        }
        for &Rigid { at, mass, inertia, .. } in &self.rigids {
            inverses[at] = inverse(diagonal[at] + DMat3::IDENTITY * (mass * rate));
            inverses[at + 1] = inverse(diagonal[at + 1] + inertia * rate);
        }
        Linearised { tangents, inverses, states }
    }

    /// Roughly the moves that would answer these forces.
    fn precondition(&self, system: &Linearised, forces: &[DVec3]) -> Vec<DVec3> {
        let mut moves: Vec<DVec3> =
            system.inverses.iter().zip(forces).map(|(inverse, force)| *inverse * *force).collect();
        for Solid { body, range, clumps, .. } in &self.solids {
            clumps
                .iter()
                .for_each(|it| it.solve(&forces[range.clone()], &body.is_free, &mut moves[range.clone()]));
        }
        moves
    }

    /// The forces of inertia and strain that would resist these moves.
    fn resistance(&self, moves: &[DVec3]) -> Vec<DVec3> {
        let (mut forces, rate) = (vec![DVec3::ZERO; moves.len()], (self.h * self.h).recip());
        for Solid { range, matrix, .. } in &self.solids {
            matrix.multiply(&moves[range.clone()], &mut forces[range.clone()]);
        }
        for &Rigid { at, mass, inertia, .. } in &self.rigids {
            (forces[at], forces[at + 1]) = (moves[at] * (mass * rate), inertia * moves[at + 1] * rate);
        }
        forces
    }

    /// By preconditioned conjugate gradients.
    fn direction(
        &self,
        system: &Linearised,
        mut residual: Vec<DVec3>,
        tolerances: &[(Range<usize>, f64)],
        gradients_left: &mut usize,
    ) -> Vec<DVec3> {
        let (mut direction, mut way) =
            (vec![DVec3::ZERO; residual.len()], self.precondition(system, &residual));
        let first = dot(&residual, &way);
        let mut error = first;
        while *gradients_left > 0 {
            *gradients_left -= 1;
            let mut forces = self.resistance(&way);
            for (contact, tangent) in
                system.tangents.iter().map(|(at, tangent)| (&self.contacts[*at], tangent))
            {
                contact.spread(*tangent * contact.relative(&way), &mut forces);
            }
            let length = error / dot(&way, &forces);
            if !(length > 0.0 && length.is_finite()) {
                break;
            }
            direction.iter_mut().zip(&way).for_each(|(sum, way)| *sum += way * length);
            residual.iter_mut().zip(&forces).for_each(|(left, force)| *left -= force * length);
            let answer = self.precondition(system, &residual);
            let earlier = std::mem::replace(&mut error, dot(&residual, &answer));
            // Far from the answer the equations will change, and are not worth solving well.
            if error < 1e-5 * first
                || error < 1e-2 * first && self.is_within(&residual, &answer, tolerances, 0.05)
            {
                break;
            }
            way.iter_mut().zip(answer).for_each(|(way, answer)| *way = answer + *way * (error / earlier));
        }
        direction
    }

    /// How far along a direction the energy is least, if only the contacts are not linear.
    fn best_length(&self, direction: &[DVec3], forces: &[DVec3]) -> f64 {
        let (start, curvature) = (-dot(forces, direction), dot(direction, &self.resistance(direction)));
        let lines: Vec<_> =
            self.contacts.iter().map(|it| (it, it.relative(&self.moves), it.relative(direction))).collect();
        let slope = |length: f64| {
            let pushes =
                lines.iter().map(|(contact, from, way)| contact.answer(from + way * length).force.dot(*way));
            start + curvature * length - pushes.sum::<f64>()
        };
        let (mut low, mut high) = ((0.0, slope(0.0)), (1.0, slope(1.0)));
        let flat = -0.01 * low.1;
        if high.1 <= flat || flat <= 0.0 {
            return 1.0;
        }
        for round in 0..40 {
            let share = if round % 2 == 0 { low.1 / (low.1 - high.1) } else { 0.5 };
            let length = low.0 + (high.0 - low.0) * share;
            match slope(length) {
                slope if slope.abs() < flat => return length,
                slope if slope < 0.0 => low = (length, slope),
                slope => high = (length, slope),
            }
        }
        high.0
    }

    /// Goes along a direction as far as lowers the energy, and measures that again.
    fn advance(&mut self, direction: &[DVec3], mut length: f64, energy: f64, forces: &mut [DVec3]) -> f64 {
        let of_contacts = |solver: &Self| -> f64 {
            solver.contacts.iter().map(|contact| contact.answer(contact.relative(&solver.moves)).energy).sum()
        };
        let (start, before) = (self.moves.clone(), energy + of_contacts(self));
        let places: Vec<Vec<DVec3>> = self.solids.iter().map(|solid| solid.places.clone()).collect();

        for _ in 0..8 {
            self.moves.iter_mut().zip(direction).for_each(|(moved, way)| *moved = way * length);
            for (solid, places) in self.solids.iter().zip(&places).filter(|(it, _)| !it.body.is_pinned()) {
                Whole::new(&solid.outset.masses, places).curve(&mut self.moves[solid.range.clone()]);
            }
            self.moves.iter_mut().zip(&start).for_each(|(moved, start)| *moved += start);
            let energy = self.measure(forces);
            if energy + of_contacts(self) <= before * (1.0 + 1e-12) {
                return energy;
            }
            length *= 0.4;
        }
        self.moves = start;
        self.measure(forces)
    }
}

fn dot(a: &[DVec3], b: &[DVec3]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a.dot(*b)).sum()
}
