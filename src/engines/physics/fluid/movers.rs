//! What the points can push, besides each other: free bodies, and the points of skins.

use glam::{Mat3, Vec3};

use super::Units;
use super::contacts::{Backing, PointContact};
use crate::engines::physics::engine::CoupledBody;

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
    inverse_mass: f32,
    inverse_inertia: Mat3,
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
    pub fn new(body: &CoupledBody, share: f64, Units { length, mass }: Units) -> FreeBody {
        FreeBody {
            velocity: (body.velocity.linear / length).as_vec3(),
            spin: body.velocity.angular.as_vec3(),
            inverse_mass: (body.inverse_mass * (share * mass)) as f32,
            inverse_inertia: (body.inverse_inertia * (share * mass * length * length)).as_mat3(),
            impulse: Vec3::ZERO,
            angular_impulse: Vec3::ZERO,
            share,
        }
    }

    pub fn hand_over(&self, body: &mut CoupledBody, Units { length, mass }: Units) {
        let unit = self.share * mass * length;
        body.push(self.impulse.as_dvec3() * unit, self.angular_impulse.as_dvec3() * (unit * length));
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
                self.mass * (free.inverse_mass + moment.dot(free.inverse_inertia * moment))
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
                free.velocity -= impulse * free.inverse_mass;
                free.spin -= free.inverse_inertia * moment;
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
