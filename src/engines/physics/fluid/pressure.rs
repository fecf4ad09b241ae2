//! Changes the velocities so that no point is about to be too dense, or too near a surface.

use rayon::prelude::*;
use wide::f32x4;

use super::contacts::FreeBody;
use super::kernel::{RADIUS, lanes, sum, vector};
use super::slab::Slab;

/// Each correction overshoots by this factor, which carries pressure to the bottom of a pool in fewer sweeps.
const OVERSHOOT: f32 = 1.4;
/// The share of an excess of density, or of an overlap, that one substep undoes.
const RECOVERY: f32 = 0.1;
/// The fastest that it is undone, in units of √(spacing × acceleration), so that a pile does not explode.
const FASTEST_RECOVERY: f32 = 0.5;
/// The share of its last pressure that a point starts with.
const WARM_START: f32 = 0.95;
/// Sweeps stop when the mean change of density that one makes is less than this.
const TOLERANCE: f32 = 0.0005;
const FEWEST_SWEEPS: usize = 2;
const MOST_SWEEPS: usize = 12;

#[derive(Clone, Copy)]
pub(super) struct Pressure {
    pub dt: f32,
    /// In spacings per second².
    pub pull: f32,
}

impl Pressure {
    /// Each row's `impulse` starts as that of the last substep.
    pub fn solve(self, slabs: &mut [Slab], velocities: &mut [f32x4], bodies: &mut [FreeBody]) {
        sweep(slabs, velocities, bodies, |slab, row, window, bodies| {
            slab.rows[row].impulse *= WARM_START;
            apply(slab, row, slab.rows[row].impulse, window, bodies);
            0.0
        });
        for done in 1..=MOST_SWEEPS {
            let change = sweep(slabs, velocities, bodies, |slab, row, window, bodies| {
                let change = self.relax(slab, row, window, bodies);
                self.keep_off(slab, row, window, bodies);
                change
            });

            if done >= FEWEST_SWEEPS && change * self.dt < TOLERANCE * velocities.len() as f32 {
                break;
            }
        }
        // The surfaces have the last word, so that nothing leaks however rough the rest is.
        for slab in slabs {
            let window = &mut velocities[slab.window.clone()];
            (0..slab.rows.len()).for_each(|row| self.keep_off(slab, row, window, bodies));
        }
    }

    /// How fast a quantity may rise that is `excess` over its limit.
    #[inline(always)]
    fn allowed(self, excess: f32) -> f32 {
        match excess > 0.0 {
            true => -(RECOVERY * excess / self.dt).min(FASTEST_RECOVERY * self.pull.sqrt()),
            false => -excess / self.dt,
        }
    }

    /// Satisfies one point's constraint. Returns by how much that changed the rate of its density.
    #[inline(always)]
    fn relax(self, slab: &mut Slab, index: usize, window: &mut [f32x4], bodies: &mut [FreeBody]) -> f32 {
        let row = &slab.rows[index];
        let mut rates = row.gradient * window[slab.own(index)];
        for quad in &slab.quads[row.quads.clone()] {
            let ([a, b, c, d], [ga, gb, gc, gd]) = (quad.others, quad.gradients);
            rates += (ga * window[a as usize] + gb * window[b as usize])
                + (gc * window[c as usize] + gd * window[d as usize]);
        }
        let (mut rate, mut stiffness) = (sum(rates), row.stiffness + 1e-3);
        for contact in &slab.contacts[row.contacts.clone()] {
            rate += contact.slope * contact.normal.dot(contact.surface_velocity(bodies));
            stiffness +=
                contact.slope * contact.compliance(contact.normal, bodies) * row.contacts.len() as f32;
        }
        let change = (OVERSHOOT * (rate - self.allowed(row.excess)) / stiffness).max(-row.impulse);
        if change != 0.0 {
            slab.rows[index].impulse += change;
            apply(slab, index, change, window, bodies);
        }
        change.abs() * stiffness
    }

    #[inline(always)]
    fn keep_off(self, slab: &mut Slab, index: usize, window: &mut [f32x4], bodies: &mut [FreeBody]) {
        let velocity = &mut window[slab.own(index)];
        for contact in slab.contacts[slab.rows[index].contacts.clone()].iter_mut().rev() {
            let closing = contact.normal.dot(contact.surface_velocity(bodies) - vector(*velocity));
            let excess = closing - self.allowed(RADIUS - contact.distance);
            let change = (excess / (1.0 + contact.compliance(contact.normal, bodies))).max(-contact.push);
            contact.push += change;
            *velocity += lanes(contact.normal * change);
            contact.react(contact.normal * change, bodies);
        }
    }
}

/// Pushes everything away from a point.
#[inline(always)]
fn apply(slab: &Slab, index: usize, impulse: f32, window: &mut [f32x4], bodies: &mut [FreeBody]) {
    let (row, scale) = (&slab.rows[index], f32x4::splat(impulse));
    for quad in &slab.quads[row.quads.clone()] {
        let ([a, b, c, d], [ga, gb, gc, gd]) = (quad.others, quad.gradients);
        window[a as usize] -= ga * scale;
        window[b as usize] -= gb * scale;
        window[c as usize] -= gc * scale;
        window[d as usize] -= gd * scale;
    }
    window[slab.own(index)] -= row.gradient * scale;
    if row.is_coupled {
        for contact in &slab.contacts[row.contacts.clone()] {
            contact.react(contact.normal * (contact.slope * impulse), bodies);
        }
    }
}

/// Visits every row, and adds up the results. The even slabs go at once, since no two of them have a neighbour
/// in common, and then the odd ones. Rows that touch a free body go last, on one thread.
fn sweep(
    slabs: &mut [Slab],
    velocities: &mut [f32x4],
    bodies: &mut [FreeBody],
    visit: impl Fn(&mut Slab, usize, &mut [f32x4], &mut [FreeBody]) -> f32 + Sync,
) -> f32 {
    let mut total = 0.0;
    for parity in 0..2 {
        let (mut rest, mut jobs) = (&mut *velocities, Vec::new());
        let mut taken = 0;
        for slab in slabs.iter_mut().skip(parity).step_by(2) {
            let (window, after) = rest[slab.window.start - taken..].split_at_mut(slab.window.len());
            (rest, taken) = (after, slab.window.end);
            jobs.push((slab, window, 0.0));
        }
        jobs.par_iter_mut().for_each(|(slab, window, result)| {
            let mut total = 0.0;
            for row in 0..slab.rows.len() {
                if !slab.rows[row].is_coupled {
                    total += visit(slab, row, window, &mut []);
                }
            }
            *result = total;
        });
        total += jobs.iter().map(|job| job.2).sum::<f32>();
    }
    for slab in slabs {
        let window = &mut velocities[slab.window.clone()];
        for index in 0..slab.coupled.len() {
            total += visit(slab, slab.coupled[index], window, bodies);
        }
    }
    total
}
