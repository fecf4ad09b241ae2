//! One slab's share of a sweep of the pressure: satisfies each of its rows, and their contacts, in turn.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use wide::f32x4;

use super::contacts::PointContact;
use super::kernel::{RADIUS, lanes, sum, vector};
use super::movers::Movers;
use super::neighbours::MOST_NEIGHBOURS;
use super::octet::{self, GRADIENT_UNIT, Gradients, Others, SMALL_WINDOW, Vectors};
use super::part::Part;
use super::slab::{DensityRow, Link, Slab};

/// Each correction overshoots by this factor, which carries pressure to the bottom of a pool in fewer sweeps.
const OVERSHOOT: f32 = 1.4;
/// The share of an excess of density, or of an overlap, that one substep undoes.
const RECOVERY: f32 = 0.1;
/// The fastest that it is undone, in units of √(spacing × acceleration), so that a pile does not explode.
const FASTEST_RECOVERY: f32 = 0.5;
/// The share of its last pressure that a point starts with.
const WARM_START: f32 = 0.95;
/// Keeps a point with no neighbours from dividing by zero.
const LEAST_STIFFNESS: f32 = 1e-3;

/// What the rows of one fluid share.
#[derive(Clone, Copy)]
pub(super) struct Pressure {
    level: Level,
    /// In the units of the velocities: a spacing in a substep, and the fastest recovery.
    unit_rate: f32,
    fastest: f32,
}

#[derive(Clone, Copy)]
pub(super) enum Pass {
    /// Gives the last substep's impulses again.
    Start,
    Relax,
    /// The surfaces have the last word, so that nothing leaks however rough the rest is.
    KeepOff,
}

/// What a row reads and changes. Only one that is `COUPLED` gets more than its slab's window, which if `SMALL` is at
/// the start of more than [`SMALL_WINDOW`] velocities.
struct Visit<'a, S, const COUPLED: bool, const SMALL: bool> {
    simd: S,
    pressure: Pressure,
    gradients: &'a [Gradients],
    others: &'a [Others],
    contacts: &'a mut [PointContact],
    links: &'a [Link],
    velocities: &'a mut [f32x4],
    /// Where the window starts in those.
    start: usize,
    movers: &'a mut Movers,
}

impl Pressure {
    pub fn of(part: &Part, dt: f32) -> Pressure {
        let fastest = FASTEST_RECOVERY * part.pace.pull.sqrt() * part.size;
        Pressure { level: part.level, unit_rate: part.size / dt, fastest }
    }

    /// How fast a quantity may rise that is `excess` over its limit.
    #[inline(always)]
    fn allowed(self, excess: f32) -> f32 {
        let rate = -excess * self.unit_rate;
        select_unpredictable(excess > 0.0, at_least(RECOVERY * rate, -self.fastest), rate)
    }

    /// Visits the rows that are coupled, or those that are not. Returns by how much it changed their rates of density.
    pub fn visit<const COUPLED: bool, const SMALL: bool>(
        self,
        pass: Pass,
        slab: &mut Slab,
        (velocities, start): (&mut [f32x4], usize),
        movers: &mut Movers,
    ) -> f32 {
        let first = start + slab.own(0);
        let Slab { rows, coupled, gradients, others, contacts, links, .. } = slab;
        dispatch!(self.level, simd => {
            let (velocities, start) = if SMALL { (&mut velocities[..=SMALL_WINDOW], 0) } else { (velocities, start) };
            let (pressure, rows, others) = (self, &mut rows[..], &others[..gradients.len()]);
            let mut visit: Visit<_, COUPLED, SMALL> =
                Visit { simd, pressure, gradients, others, contacts, links, velocities, start, movers };
            let (mut total, mut gathered) = (0.0, [[f32x16::splat(simd, 0.0); 2]; MOST_NEIGHBOURS / 8]);
            for at in 0..if COUPLED { coupled.len() } else { rows.len() } {
                let index = coupled.get(at).filter(|_| COUPLED).map_or(at, |index| *index);
                let (row, own) = (&mut rows[index], first + index);
                match pass {
                    _ if row.is_coupled != COUPLED => {}
                    Pass::Start => visit.start(row, own),
                    Pass::Relax => {
                        total += visit.relax(row, own, &mut gathered);
                        visit.keep_off(row, own);
                    }
                    Pass::KeepOff => visit.keep_off(row, own),
                }
            }
            total
        })
    }
}

impl<S: Simd, const COUPLED: bool, const SMALL: bool> Visit<'_, S, COUPLED, SMALL> {
    #[inline(always)]
    fn start(&mut self, row: &mut DensityRow, own: usize) {
        row.allowed = self.pressure.allowed(row.excess);
        row.response = OVERSHOOT / (row.stiffness + LEAST_STIFFNESS);
        for contact in self.contacts[row.contacts.clone()].iter().filter(|_| !COUPLED) {
            row.allowed -= contact.slope * contact.normal.dot(contact.velocity);
        }
        row.impulse *= WARM_START;
        let (impulse, window) = (row.impulse, &mut self.velocities[self.start..]);
        if impulse != 0.0 {
            for (gradients, others) in
                self.gradients[row.octets.clone()].iter().zip(&self.others[row.octets.clone()])
            {
                let velocities = octet::gather::<_, SMALL>(self.simd, window, others);
                octet::push::<_, SMALL>(
                    (velocities, gradients.load(self.simd)),
                    impulse * GRADIENT_UNIT,
                    window,
                    others,
                );
            }
            self.push_rest(row, own, impulse);
        }
    }

    /// Satisfies one point's constraint. Returns by how much that changed the rate of its density. `gathered` keeps its
    /// neighbours' velocities from reading them to writing them.
    #[inline(always)]
    fn relax(&mut self, row: &mut DensityRow, own: usize, gathered: &mut [Vectors<S>]) -> f32 {
        let (gradients, others) = (&self.gradients[row.octets.clone()], &self.others[row.octets.clone()]);
        let (gathered, mut rates) = (&mut gathered[..others.len()], f32x16::splat(self.simd, 0.0));
        for at in 0..gathered.len() {
            gathered[at] = octet::gather::<_, SMALL>(self.simd, &self.velocities[self.start..], &others[at]);
            let [first, second] = gradients[at].load(self.simd);
            rates += first * gathered[at][0] + second * gathered[at][1];
        }
        let mut rate = sum(octet::total(rates) * GRADIENT_UNIT + row.gradient * self.velocities[own]);
        let (mut stiffness, mut response) = (row.stiffness + LEAST_STIFFNESS, row.response);
        if COUPLED {
            rate += row
                .links_in(self.links)
                .iter()
                .map(|it| sum(it.gradient * self.velocities[it.other]))
                .sum::<f32>();
            for contact in &self.contacts[row.contacts.clone()] {
                rate += contact.slope * contact.normal.dot(contact.surface_velocity(self.movers));
                stiffness += contact.slope
                    * contact.compliance(contact.normal, self.movers)
                    * row.contacts.len() as f32;
            }
            response = OVERSHOOT / stiffness;
        }
        let change = at_least((rate - row.allowed) * response, -row.impulse);
        if change != 0.0 {
            for at in 0..gathered.len() {
                let both = (gathered[at], gradients[at].load(self.simd));
                octet::push::<_, SMALL>(
                    both,
                    change * GRADIENT_UNIT,
                    &mut self.velocities[self.start..],
                    &others[at],
                );
            }
            row.impulse += change;
            self.push_rest(row, own, change);
        }
        change.abs() * stiffness
    }

    /// Gives an impulse of a row to its own point, and to all it touches but its neighbours in the fluid.
    #[inline(always)]
    fn push_rest(&mut self, row: &DensityRow, own: usize, impulse: f32) {
        self.velocities[own] -= row.gradient * impulse;
        if COUPLED {
            for contact in &self.contacts[row.contacts.clone()] {
                contact.react(contact.normal * (contact.slope * impulse), self.movers);
            }
            for link in row.links_in(self.links) {
                self.velocities[link.other] -= link.gradient * (impulse * link.lightness);
            }
        }
    }

    #[inline(always)]
    fn keep_off(&mut self, row: &DensityRow, own: usize) {
        if row.contacts.is_empty() {
            return;
        }
        let velocity = &mut self.velocities[own];
        for contact in self.contacts[row.contacts.clone()].iter_mut().rev() {
            let surface = if COUPLED { contact.surface_velocity(self.movers) } else { contact.velocity };
            let mut excess = contact.normal.dot(surface - vector(*velocity))
                - self.pressure.allowed(RADIUS - contact.distance);
            if COUPLED {
                excess /= 1.0 + contact.compliance(contact.normal, self.movers);
            }
            let change = at_least(excess, -contact.push);
            contact.push += change;
            *velocity += lanes(contact.normal) * change;
            if COUPLED {
                contact.react(contact.normal * change, self.movers);
            }
        }
    }
}

impl DensityRow {
    #[inline(always)]
    fn links_in<'a>(&self, links: &'a [Link]) -> &'a [Link] {
        &links[self.links.start as usize..self.links.end as usize]
    }
}

/// Quicker than `max`, and the next row has to wait for it.
#[inline(always)]
fn at_least(number: f32, least: f32) -> f32 {
    if number > least { number } else { least }
}
