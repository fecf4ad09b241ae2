//! Changes the velocities so that no point is about to be too dense, or too near a surface.

use rayon::prelude::*;
use wide::f32x4;

use super::kernel::{RADIUS, lanes, sum, vector};
use super::movers::Movers;
use super::part::Part;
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

/// What the rows of one fluid share.
#[derive(Clone, Copy)]
struct Pressure {
    dt: f32,
    /// In spacings per second².
    pull: f32,
    /// The spacing, in the units of the velocities.
    size: f32,
}

/// What a row can change. Only one that is coupled gets more than its slab's window.
struct Unknowns<'a> {
    velocities: &'a mut [f32x4],
    /// Where the window starts in those.
    start: usize,
    movers: &'a mut Movers,
}

/// Each row's `impulse` starts as that of the last substep. `hold` gives what holds the movers its turn.
pub(super) fn solve(
    parts: &mut [Part],
    velocities: &mut [f32x4],
    movers: &mut Movers,
    dt: f32,
    mut hold: impl FnMut(&mut Movers),
) {
    sweep(parts, velocities, movers, dt, |_, slab, row, unknowns| {
        slab.rows[row].impulse *= WARM_START;
        apply(slab, row, slab.rows[row].impulse, unknowns);
        0.0
    });
    for done in 1..=MOST_SWEEPS {
        hold(movers);
        let change = sweep(parts, velocities, movers, dt, |pressure, slab, row, unknowns| {
            let change = pressure.relax(slab, row, unknowns);
            pressure.keep_off(slab, row, unknowns);
            change
        });
        if done >= FEWEST_SWEEPS && change * dt < TOLERANCE * velocities.len() as f32 {
            break;
        }
    }
    hold(movers);
    // The surfaces have the last word, so that nothing leaks however rough the rest is.
    for part in parts {
        let pressure = Pressure::of(part, dt);
        for slab in &mut part.sorted.slabs {
            let mut unknowns = Unknowns { velocities, start: part.places.start + slab.window.start, movers };
            (0..slab.rows.len()).for_each(|row| pressure.keep_off(slab, row, &mut unknowns));
        }
    }
}

impl Pressure {
    fn of(part: &Part, dt: f32) -> Pressure {
        Pressure { dt, pull: part.pace.pull, size: part.size }
    }

    /// How fast a quantity may rise that is `excess` over its limit.
    #[inline(always)]
    fn allowed(self, excess: f32) -> f32 {
        let rate = match excess > 0.0 {
            true => -(RECOVERY * excess / self.dt).min(FASTEST_RECOVERY * self.pull.sqrt()),
            false => -excess / self.dt,
        };
        rate * self.size
    }

    /// Satisfies one point's constraint. Returns by how much that changed the rate of its density.
    #[inline(always)]
    fn relax(self, slab: &mut Slab, index: usize, unknowns: &mut Unknowns) -> f32 {
        let (row, window) = (&slab.rows[index], &unknowns.velocities[unknowns.start..]);
        let mut rates = row.gradient * window[slab.own(index)];
        for quad in &slab.quads[row.quads.clone()] {
            let ([a, b, c, d], [ga, gb, gc, gd]) = (quad.others, quad.gradients);
            rates += (ga * window[a as usize] + gb * window[b as usize])
                + (gc * window[c as usize] + gd * window[d as usize]);
        }
        if row.is_coupled {
            slab.links_of(row)
                .iter()
                .for_each(|link| rates += link.gradient * unknowns.velocities[link.other]);
        }
        let (mut rate, mut stiffness) = (sum(rates), row.stiffness + 1e-3);
        for contact in &slab.contacts[row.contacts.clone()] {
            rate += contact.slope * contact.normal.dot(contact.surface_velocity(unknowns.movers));
            stiffness += contact.slope
                * contact.compliance(contact.normal, unknowns.movers)
                * row.contacts.len() as f32;
        }
        let change = (OVERSHOOT * (rate - self.allowed(row.excess)) / stiffness).max(-row.impulse);
        if change != 0.0 {
            slab.rows[index].impulse += change;
            apply(slab, index, change, unknowns);
        }
        change.abs() * stiffness
    }

    #[inline(always)]
    fn keep_off(self, slab: &mut Slab, index: usize, unknowns: &mut Unknowns) {
        let velocity = &mut unknowns.velocities[unknowns.start + slab.own(index)];
        for contact in slab.contacts[slab.rows[index].contacts.clone()].iter_mut().rev() {
            let closing = contact.normal.dot(contact.surface_velocity(unknowns.movers) - vector(*velocity));
            let excess = closing - self.allowed(RADIUS - contact.distance);
            let change =
                (excess / (1.0 + contact.compliance(contact.normal, unknowns.movers))).max(-contact.push);
            contact.push += change;
            *velocity += lanes(contact.normal * change);
            contact.react(contact.normal * change, unknowns.movers);
        }
    }
}

/// Pushes everything away from a point.
#[inline(always)]
fn apply(slab: &Slab, index: usize, impulse: f32, unknowns: &mut Unknowns) {
    let (row, scale) = (&slab.rows[index], f32x4::splat(impulse));
    let window = &mut unknowns.velocities[unknowns.start..];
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
            contact.react(contact.normal * (contact.slope * impulse), unknowns.movers);
        }
        for link in slab.links_of(row) {
            unknowns.velocities[link.other] -= link.gradient * (impulse * link.lightness);
        }
    }
}

/// Visits every row, and adds up the results in spacings. The even slabs of a fluid go at once, since no two of them
/// have a neighbour in common, and then the odd ones. Coupled rows go last, on one thread.
fn sweep(
    parts: &mut [Part],
    velocities: &mut [f32x4],
    movers: &mut Movers,
    dt: f32,
    visit: impl Fn(Pressure, &mut Slab, usize, &mut Unknowns) -> f32 + Sync,
) -> f32 {
    let mut total = 0.0;
    for part in parts {
        let pressure = Pressure::of(part, dt);
        for parity in 0..2 {
            let (mut rest, mut jobs) = (&mut velocities[part.places.clone()], Vec::new());
            let mut taken = 0;
            for slab in part.sorted.slabs.iter_mut().skip(parity).step_by(2) {
                let (window, after) = rest[slab.window.start - taken..].split_at_mut(slab.window.len());
                (rest, taken) = (after, slab.window.end);
                jobs.push((slab, window, 0.0));
            }
            jobs.par_iter_mut().for_each(|(slab, window, result)| {
                let mut unknowns = Unknowns { velocities: window, start: 0, movers: &mut Movers::default() };
                let mut total = 0.0;
                for row in 0..slab.rows.len() {
                    if !slab.rows[row].is_coupled {
                        total += visit(pressure, slab, row, &mut unknowns);
                    }
                }
                *result = total;
            });
            total += jobs.iter().map(|job| job.2).sum::<f32>() / part.size;
        }
        for slab in &mut part.sorted.slabs {
            let mut unknowns = Unknowns { velocities, start: part.places.start + slab.window.start, movers };
            for index in 0..slab.coupled.len() {
                total += visit(pressure, slab, slab.coupled[index], &mut unknowns) / part.size;
            }
        }
    }
    total
}
