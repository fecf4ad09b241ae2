//! The inertia that a skin is given while fluid lies against it, here and in its own solver.
//!
//! Cloth is hundreds of times lighter than the water on it. Neither solver would converge on that, and a thread is only
//! as stiff as its points are hard to move. What is added has no weight, so it changes nothing at rest.

use glam::{DVec3, Vec3};
use wide::f32x4;

use super::WetSkin;
use crate::engines::physics::engine::Burden;
use crate::engines::physics::fluid::Units;
use crate::engines::physics::fluid::contacts::Backing;
use crate::engines::physics::fluid::kernel::vector;
use crate::engines::physics::fluid::movers::Knot;
use crate::engines::physics::fluid::part::Part;

/// The share of its mass that a point lends to the skin where it touches it.
const LENT: f64 = 0.5;
/// Pinned cloth has this many times as much again spread over all of it. That comes at once, since cloth that stretched
/// first and stiffened later would throw the water out.
const SPREAD: f64 = 2.0;
/// Or, under deep water, it comes to have this share of the mass that it bears.
const BORNE: f64 = 0.5;
/// The rates, per second, at which what is spread follows the load, and slows the cloth against its pins.
const FOLLOWING: f64 = 4.0;
const DAMPING: f64 = 20.0;

#[derive(Clone)]
pub(super) struct Inertia {
    /// By point, what it has had so far.
    added: Vec<f64>,
    /// Over the whole.
    spread: f64,
    /// The force of the fluid in the last step.
    load: f64,
}

impl Inertia {
    pub fn none(points: usize) -> Inertia {
        Inertia { added: vec![0.0; points], spread: 0.0, load: 0.0 }
    }

    /// At the end of a step.
    pub fn remember(&mut self, burdens: &[Burden], force: DVec3) {
        self.added.iter_mut().zip(burdens).for_each(|(added, burden)| *added = added.min(burden.mass));
        self.load = force.length();
    }
}

/// Adds the skins' points to the unknowns of a substep.
pub(in super::super) fn add_knots(
    skins: &mut [WetSkin],
    (parts, velocities): (&[Part], &[f32x4]),
    units: Units,
    dt: f64,
    knots: &mut Vec<Knot>,
) {
    let mut lent = vec![(0.0, DVec3::ZERO); skins.iter().map(WetSkin::len).sum()];
    for (place, contact) in parts.iter().flat_map(Part::coupled_contacts) {
        let Backing::Skin(corners) = contact.backing else { continue };
        let velocity = vector(velocities[place]).as_dvec3() * units.length;
        for (corner, weight) in corners.into_iter().zip(contact.arm.to_array()) {
            let (mass, sum) =
                (LENT * f64::from(weight * contact.mass) * units.mass, &mut lent[corner as usize]);
            *sum = (sum.0 + mass, sum.1 + velocity * mass);
        }
    }
    let pull = f64::from(parts[0].pace.pull) * parts[0].fluid.spacing;
    for skin in skins {
        let lent = &lent[knots.len()..][..skin.len()];
        skin.add_inertia(lent, pull, dt);
        for (at, burden) in skin.burdens.iter().enumerate() {
            let own = skin.shown.inverse_masses[at];
            let inverse_mass = own / (1.0 + own * burden.mass);
            let velocity = skin.shown.velocities[at] + burden.impulse * inverse_mass;
            knots.push(Knot {
                velocity: (velocity / units.length).as_vec3(),
                inverse_mass: (inverse_mass * skin.share * units.mass) as f32,
                impulse: Vec3::ZERO,
            });
        }
    }
}

impl WetSkin {
    /// `lent` has for each point a mass and its momentum.
    fn add_inertia(&mut self, lent: &[(f64, DVec3)], pull: f64, dt: f64) {
        let (skin, Inertia { added, spread, load }) = (&self.shown, &mut self.inertia);
        let pins = skin.inverse_masses.iter().zip(&skin.velocities).filter(|(inverse, _)| **inverse == 0.0);
        let drift =
            pins.clone().map(|(_, velocity)| velocity).sum::<DVec3>() / pins.clone().count().max(1) as f64;
        if !skin.is_solid && pins.count() > 0 {
            let touching: f64 = lent.iter().map(|(mass, _)| mass).sum();
            *spread += (BORNE * *load / pull - *spread) * (FOLLOWING * dt).min(1.0);
            *spread = spread.max(SPREAD * touching);
        }
        let each = *spread / lent.len() as f64;
        for (at, &(mass, momentum)) in lent.iter().enumerate() {
            let (burden, own, wanted) =
                (&mut self.burdens[at], skin.velocities[at], self.share * mass + each);
            // What is new comes with the velocity of what it stands for, or the skin would gain energy by it.
            let (new, around) =
                ((wanted - added[at]).max(0.0), if mass > 0.0 { momentum / mass } else { drift });
            burden.impulse += (around - own) * new + (drift - own) * (each * DAMPING * dt);
            burden.mass = burden.mass.max(wanted + self.grips[at]);
            added[at] += new;
        }
    }
}
