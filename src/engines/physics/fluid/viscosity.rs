//! Friction between neighbours, along the line that joins them so that it spares a spin, and against surfaces.

use rayon::prelude::*;
use wide::f32x4;

use super::kernel::{RADIUS, WALL_REACH, lanes, sums, vector};
use super::movers::Movers;
use super::part::Part;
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
        Viscosity { passes: passes as usize, dt: dt / passes, within, beside, size: part.size }
    }

    pub fn apply(&self, slabs: &[Slab], velocities: &mut [f32x4], movers: &mut Movers) {
        let mut next = vec![f32x4::ZERO; velocities.len()];
        for _ in 0..self.passes {
            let mut rest = &mut next[..];
            let parts: Vec<_> =
                slabs.iter().map_while(|slab| rest.split_off_mut(..slab.rows.len())).collect();
            slabs.par_iter().zip(parts).for_each(|(slab, next)| self.diffuse(slab, velocities, next));
            velocities.copy_from_slice(&next);
            slabs.iter().for_each(|slab| self.drag(slab, &mut velocities[slab.points.clone()], movers));
        }
    }

    fn diffuse(&self, slab: &Slab, velocities: &[f32x4], next: &mut [f32x4]) {
        let window = &velocities[slab.window.clone()];
        for (index, row) in slab.rows.iter().enumerate() {
            let (own, mut change) = (window[slab.own(index)], f32x4::ZERO);
            for quad in &slab.quads[row.quads.clone()] {
                let ([a, b, c, d], [ga, gb, gc, gd]) = (quad.others, quad.gradients);
                let [a, b, c, d] = sums([
                    ga * (window[a as usize] - own),
                    gb * (window[b as usize] - own),
                    gc * (window[c as usize] - own),
                    gd * (window[d as usize] - own),
                ])
                .to_array();
                change += (ga * a + gb * b) + (gc * c + gd * d);
            }
            // In a pile there are so many neighbours that the full amount would overshoot.
            let weight =
                (self.within / PER_WEIGHT).min(if row.excess > 0.2 { 1.0 / row.stiffness } else { f32::MAX });
            next[index] = own + change * weight;
        }
    }

    fn drag(&self, slab: &Slab, velocities: &mut [f32x4], movers: &mut Movers) {
        for (row, velocity) in slab.rows.iter().zip(velocities) {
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
