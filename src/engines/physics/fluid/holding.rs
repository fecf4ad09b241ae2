//! Steadies the free bodies through the solve of a substep, where they may be far lighter than the fluid on them.
//!
//! Their joints and contacts have a turn after each sweep. Until the next, a body gives way only as those allow, so a light
//! pail on the ground is as firm as the ground. And a very light one is made heavier, or each point would knock it into the
//! others. The momentum which that takes from the points in one sweep is given back in the next.

use super::contacts::Backing;
use super::movers::{FreeBody, Movers};
use super::part::Part;
use super::{Solids, Units};
use crate::engines::physics::Twist;

/// No body is lighter than this share of the points beside it. At a tenth of that, the load of a hanging pail shivers by 40%.
const LEAST_MASS: f64 = 0.2;

pub(super) struct Holding {
    units: Units,
    /// By body: the mass of the points beside it, times the share of their push that it feels.
    wet: Vec<f64>,
    light: Vec<LightBody>,
}

struct LightBody {
    index: usize,
    /// How many times as heavy it has been made.
    times: f64,
    /// Its velocity before the solve, and after the last sweep.
    first: Twist,
    last: Twist,
}

impl Holding {
    pub fn begin(parts: &[Part], movers: &mut Movers, solids: &mut Solids, units: Units, dt: f64) -> Holding {
        let mut holding = Holding { units, wet: vec![0.0; movers.bodies.len()], light: Vec::new() };
        for (_, contact) in parts.iter().flat_map(Part::coupled_contacts) {
            if let Backing::Body(body) = contact.backing {
                holding.wet[body as usize] +=
                    f64::from(contact.mass) * units.mass * movers.bodies[body as usize].share;
            }
        }
        for rigging in &mut solids.riggings {
            rigging.begin(dt);
            rigging.hold(&mut solids.near.bodies);
        }
        for (index, body) in solids.near.bodies.iter_mut().enumerate() {
            let times = LEAST_MASS * holding.wet[index] * body.inverse_mass;
            if times > 1.0 {
                body.scale_inertia(times, body.velocity);
                holding.light.push(LightBody { index, times, first: body.velocity, last: body.velocity });
            }
        }
        holding.reweigh(solids);
        holding.refresh(movers, solids);
        holding
    }

    /// Between two sweeps.
    pub fn take_turn(&mut self, movers: &mut Movers, solids: &mut Solids) {
        self.hand_over(movers, solids);
        for LightBody { index, times, last, .. } in &mut self.light {
            let body = &mut solids.near.bodies[*index];
            let (gained, share) =
                (body.momentum_since(std::mem::replace(last, body.velocity)), 1.0 - times.recip());
            body.push(gained.linear * share, gained.angular * share);
        }
        if !self.light.is_empty() {
            self.hand_over(movers, solids);
        }
        self.refresh(movers, solids);
    }

    /// Also moves the bodies.
    pub fn end(self, movers: &mut Movers, solids: &mut Solids, dt: f64) {
        self.hand_over(movers, solids);
        self.light
            .iter()
            .for_each(|it| solids.near.bodies[it.index].scale_inertia(it.times.recip(), it.first));
        self.reweigh(solids);
        solids.riggings.iter_mut().for_each(|rigging| rigging.advance(dt));
        solids.near.bodies.iter_mut().for_each(|body| body.advance(dt));
    }

    fn reweigh(&self, solids: &mut Solids) {
        if !self.light.is_empty() {
            solids.riggings.iter_mut().for_each(|rigging| rigging.reweigh(&solids.near.bodies));
        }
    }

    fn hand_over(&self, movers: &mut Movers, solids: &mut Solids) {
        let bodies = &mut solids.near.bodies;
        bodies.iter_mut().zip(&mut movers.bodies).for_each(|(body, free)| free.hand_over(body, self.units));
        let wet = solids.riggings.iter_mut().filter(|rigging| rigging.bodies().any(|at| self.wet[at] > 0.0));
        wet.for_each(|rigging| rigging.hold(bodies));
    }

    /// Shows the points how the bodies now move and give way.
    fn refresh(&self, movers: &mut Movers, solids: &mut Solids) {
        let (bodies, units) = (&solids.near.bodies, self.units);
        for (free, body) in movers.bodies.iter_mut().zip(bodies) {
            *free = FreeBody::new(body, free.share, units);
        }
        for rigging in &mut solids.riggings {
            // Bodies that move together must share their mass, or the points would overshoot by pushing each.
            let times = rigging.bodies().filter(|at| self.wet[*at] > 0.0).count() as f64;
            let Some(mobilities) = (times > 0.0).then(|| rigging.mobilities()).flatten() else { continue };
            for (at, mobility) in rigging.bodies().zip(mobilities) {
                if times * mobility.linear.diagonal().element_sum() <= 3.0 * bodies[at].inverse_mass {
                    movers.bodies[at] =
                        FreeBody::with(&bodies[at], mobility, times, movers.bodies[at].share, units);
                }
            }
        }
    }
}
