//! What the points can push, besides each other: free bodies, and the points of skins.

use glam::{Mat3, Vec3};

use super::Units;
use super::contacts::{Backing, PointContact};
use crate::engines::physics::engine::{CoupledBody, Mobility};

/// In the units of a substep.
#[derive(Default)]
pub(super) struct Movers {
    pub bodies: Vec<FreeBody>,
    /// Those of one skin after those of another.
    pub knots: Vec<Knot>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct FreeBody {
    velocity: Vec3,
    spin: Vec3,
    /// Its [`Mobility`].
    linear: Mat3,
    angular: Mat3,
    mixed: Mat3,
    /// Since it was last handed over.
    impulse: Vec3,
    angular_impulse: Vec3,
    /// How much of the points' push it feels. To them it is that much heavier.
    pub share: f64,
}

/// A point of a skin.
#[derive(Clone, Copy, Debug)]
pub(super) struct Knot {
    pub velocity: Vec3,
    pub inverse_mass: f32,
    pub impulse: Vec3,
}

impl FreeBody {
    pub fn new(body: &CoupledBody, share: f64, units: Units) -> FreeBody {
        FreeBody::with(body, Mobility::unheld(body), 1.0, share, units)
    }

    /// It gives way so many `times` as much as the mobility says.
    pub fn with(
        body: &CoupledBody,
        mobility: Mobility,
        times: f64,
        share: f64,
        Units { length, mass }: Units,
    ) -> FreeBody {
        let scale = times * share * mass;
        FreeBody {
            velocity: (body.velocity.linear / length).as_vec3(),
            spin: body.velocity.angular.as_vec3(),
            linear: (mobility.linear * scale).as_mat3(),
            angular: (mobility.angular * (scale * length * length)).as_mat3(),
            mixed: (mobility.mixed * (scale * length)).as_mat3(),
            impulse: Vec3::ZERO,
            angular_impulse: Vec3::ZERO,
            share,
        }
    }

    pub fn hand_over(&mut self, body: &mut CoupledBody, Units { length, mass }: Units) {
        let unit = self.share * mass * length;
        body.push(self.impulse.as_dvec3() * unit, self.angular_impulse.as_dvec3() * (unit * length));
        (self.impulse, self.angular_impulse) = (Vec3::ZERO, Vec3::ZERO);
    }

    /// The velocity and the spin that it gains.
    #[inline]
    fn response(&self, impulse: Vec3, moment: Vec3) -> (Vec3, Vec3) {
        (
            self.linear * impulse + self.mixed.mul_transpose_vec3(moment),
            self.mixed * impulse + self.angular * moment,
        )
    }
}

impl PointContact {
    #[inline]
    pub fn surface_velocity(&self, movers: &Movers) -> Vec3 {
        match self.backing {
            Backing::Firm => self.velocity,
            Backing::Body(body) => {
                let free = &movers.bodies[body as usize];
                free.velocity + free.spin.cross(self.arm)
            }
            Backing::Skin(knots) => {
                (0..3).map(|at| movers.knots[knots[at] as usize].velocity * self.arm[at]).sum()
            }
        }
    }

    /// The speed that the surface gains from a unit impulse in a direction.
    #[inline]
    pub fn compliance(&self, direction: Vec3, movers: &Movers) -> f32 {
        match self.backing {
            Backing::Firm => 0.0,
            Backing::Body(body) => {
                let (free, moment) = (&movers.bodies[body as usize], self.arm.cross(direction));
                let (velocity, spin) = free.response(direction, moment);
                self.mass * (velocity.dot(direction) + spin.dot(moment))
            }
            Backing::Skin(knots) => {
                let inverse_masses = Vec3::from_array(knots.map(|at| movers.knots[at as usize].inverse_mass));
                self.mass * inverse_masses.dot(self.arm * self.arm)
            }
        }
    }

    /// Gives the surface the opposite of an impulse that it gave the point.
    #[inline]
    pub fn react(&self, impulse: Vec3, movers: &mut Movers) {
        let impulse = impulse * self.mass;
        match self.backing {
            Backing::Firm => {}
            Backing::Body(body) => {
                let (free, moment) = (&mut movers.bodies[body as usize], self.arm.cross(impulse));
                free.impulse -= impulse;
                free.angular_impulse -= moment;
                let (velocity, spin) = free.response(impulse, moment);
                free.velocity -= velocity;
                free.spin -= spin;
            }
            Backing::Skin(knots) => {
                for (at, weight) in knots.into_iter().zip(self.arm.to_array()) {
                    let knot = &mut movers.knots[at as usize];
                    knot.impulse -= impulse * weight;
                    knot.velocity -= impulse * (weight * knot.inverse_mass);
                }
            }
        }
    }
}
