//! The part of the motion of some points that they make as one rigid whole.

use glam::{DMat3, DQuat, DVec3};

use super::matrix::inverse;
use crate::engines::physics::Twist;
use crate::engines::physics::outer;

pub(in crate::engines::physics) struct Whole<'a> {
    masses: &'a [f64],
    points: &'a [DVec3],
    /// Of mass.
    pub centre: DVec3,
    pub mass: f64,
    pub inverse_inertia: DMat3,
}

impl<'a> Whole<'a> {
    pub fn new(masses: &'a [f64], points: &'a [DVec3]) -> Whole<'a> {
        let (mass, weighed) = (masses.iter().sum::<f64>(), || points.iter().zip(masses));
        let centre =
            points[0] + weighed().map(|(point, mass)| (point - points[0]) * mass).sum::<DVec3>() / mass;
        let spread: DMat3 =
            weighed().map(|(point, mass)| outer((point - centre) * mass, point - centre)).sum();
        let trace = DVec3::splat(spread.x_axis.x + spread.y_axis.y + spread.z_axis.z);
        Whole { masses, points, centre, mass, inverse_inertia: inverse(DMat3::from_diagonal(trace) - spread) }
    }

    /// The rigid motion that has the same momentum and angular momentum as these motions of the points.
    pub fn motion(&self, motions: &[DVec3]) -> Twist {
        let (mut linear, mut angular) = (DVec3::ZERO, DVec3::ZERO);
        for ((point, mass), motion) in self.points.iter().zip(self.masses).zip(motions) {
            linear += motion * mass;
            angular += (point - self.centre).cross(motion * mass);
        }
        Twist { linear: linear / self.mass, angular: self.inverse_inertia * angular }
    }

    /// Bends straight moves of the points round with the turn that they make, so that the turn stretches nothing.
    pub fn curve(&self, moves: &mut [DVec3]) {
        let motion = self.motion(moves);
        let turn = DMat3::from_quat(DQuat::from_scaled_axis(motion.angular));
        for (point, moved) in self.points.iter().zip(moves) {
            let arm = point - self.centre;
            *moved = motion.linear + turn * (arm + *moved - motion.at(arm)) - arm;
        }
    }
}
