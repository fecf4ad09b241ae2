//! Friction between neighbours, along the line that joins them so that it spares a spin, and against surfaces.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};
use wide::f32x4;

use super::kernel::{RADIUS, WALL_REACH, lanes, vector};
use super::movers::Movers;
use super::octet::{self, GRADIENT_UNIT};
use super::part::{Part, by_slab};
use super::sharing::share;
use super::slab::Slab;

/// The kinematic viscosity that comes of weighting each pair by its gradient squared: Σ |∇W|² r² / 30.
pub(super) const PER_WEIGHT: f32 = 0.0175;
/// The most viscosity × time that one pass can apply without overshooting.
const MOST_PER_PASS: f32 = 0.05;
const MOST_PASSES: f32 = 40.0;
/// Stands for the eddies that are smaller than a spacing, in units of √(spacing³ × acceleration).
const EDDY_VISCOSITY: f32 = 0.02;
/// The drag of a surface on the points beside it, as a share of speed².
const SKIN_FRICTION: f32 = 0.01;

pub(super) struct Viscosity {
    level: Level,
    passes: usize,
    dt: f32,
    /// Viscosity × time for one pass, in the fluid and at a surface.
    within: f32,
    beside: f32,
    /// The spacing, in the units of the velocities.
    size: f32,
}

/// In spacings² per second, for a `pull` in spacings per second².
pub(super) fn eddies(pull: f32) -> f32 {
    EDDY_VISCOSITY * pull.sqrt()
}

impl Part {
    /// In spacings² per second.
    pub fn kinematic_viscosity(&self) -> f32 {
        (self.fluid.viscosity / self.fluid.density / (self.fluid.spacing * self.fluid.spacing)) as f32
    }
}

impl Viscosity {
    pub fn new(part: &Part, dt: f32) -> Viscosity {
        let (kinematic, eddies) = (part.kinematic_viscosity(), eddies(part.pace.pull));
        let within = kinematic.max(eddies) * dt;
        let passes = (within / MOST_PER_PASS).ceil().clamp(1.0, MOST_PASSES);
        let within = (within / passes).min(MOST_PER_PASS);
        let beside = kinematic.max(eddies / 2.0) * dt / passes;
        Viscosity {
            level: part.level,
            passes: passes as usize,
            dt: dt / passes,
            within,
            beside,
            size: part.size,
        }
    }

    pub fn apply(&self, slabs: &[Slab], velocities: &mut [f32x4], movers: &mut Movers) {
        let mut next = vec![f32x4::ZERO; velocities.len()];
        for _ in 0..self.passes {
            share(slabs.iter().zip(by_slab(slabs, &mut next)), |(slab, next)| {
                dispatch!(self.level, simd => self.diffuse(simd, slab, velocities, next));
                let firm = (0..slab.rows.len()).filter(|row| !slab.rows[*row].is_coupled);
                self.drag(slab, firm, next, &mut Movers::default());
            });
            velocities.copy_from_slice(&next);
            for slab in slabs {
                self.drag(slab, slab.coupled.iter().copied(), &mut velocities[slab.points.clone()], movers);
            }
        }
    }

    #[inline(always)]
    fn diffuse<S: Simd>(&self, simd: S, slab: &Slab, velocities: &[f32x4], next: &mut [f32x4]) {
        let window = &velocities[slab.window.clone()];
        for (index, row) in slab.rows.iter().enumerate() {
            let (own, mut change) = (window[slab.own(index)], f32x16::splat(simd, 0.0));
            for (gradients, others) in
                slab.gradients[row.octets.clone()].iter().zip(&slab.others[row.octets.clone()])
            {
                let theirs = octet::gather::<_, false>(simd, window, others);
                for (gradients, theirs) in gradients.load(simd).into_iter().zip(theirs) {
                    let (gradients, slips) = (
                        gradients * GRADIENT_UNIT,
                        theirs - f32x16::block_splat(own.to_array().simd_into(simd)),
                    );
                    change += gradients * octet::spread_sums(gradients * slips);
                }
            }
            // In a pile there are so many neighbours that the full amount would overshoot.
            let weight =
                (self.within / PER_WEIGHT).min(if row.excess > 0.2 { 1.0 / row.stiffness } else { f32::MAX });
            next[index] = own + octet::total(change) * weight;
        }
    }

    fn drag(
        &self,
        slab: &Slab,
        rows: impl Iterator<Item = usize>,
        velocities: &mut [f32x4],
        movers: &mut Movers,
    ) {
        for index in rows {
            let (row, velocity) = (&slab.rows[index], &mut velocities[index]);
            for contact in &slab.contacts[row.contacts.clone()] {
                let nearness = ((WALL_REACH - contact.distance) / (WALL_REACH - RADIUS) * 2.0).min(1.0);
                let slip = (contact.surface_velocity(movers) - vector(*velocity))
                    .reject_from_normalized(contact.normal);
                let speed = slip.length();
                if nearness > 0.0 && speed > 1e-6 {
                    let grip =
                        nearness * (self.beside / RADIUS + SKIN_FRICTION * speed / self.size * self.dt);
                    let impulse = slip / (1.0 / grip + 1.0 + contact.compliance(slip / speed, movers));
                    *velocity += lanes(impulse);
                    contact.react(impulse, movers);
                }
            }
        }
    }
}
