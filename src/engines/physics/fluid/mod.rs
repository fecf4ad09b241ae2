//! An incompressible liquid made of points, by smoothed-particle hydrodynamics.
//!
//! Each point has one constraint, that the density around it does not pass the rest density. These are solved
//! for velocities together with the contacts, the way a rigid-body engine solves a stack: by projected
//! Gauss-Seidel, starting from the last pressures. Free bodies are unknowns of the same solve, so a light one
//! floats steadily.
//!
//! Inside a substep, numbers are single precision, a length is in spacings and a point's mass is 1.

mod cells;
mod contacts;
mod kernel;
mod neighbours;
mod pace;
mod pressure;
mod seepage;
mod slab;
mod source;
mod substep;
mod surface;
mod viscosity;

use glam::DVec3;
pub(crate) use source::{Spout, Surroundings};
use substep::take_substeps;

use super::engine::{BodyId, CoupledBodies, During, Engine};
use crate::geometry::Bounds;

/// What stays the same for all of a fluid's life.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fluid {
    /// Between neighbouring points at rest. Each stands for a cube of this side.
    pub spacing: f64,
    pub density: f64,
    /// In pascal seconds.
    pub viscosity: f64,
    /// Its size. It stands on y = 0, centred on the y axis. The lid lets points in, but not out.
    pub tank: Option<DVec3>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Point {
    pub position: DVec3,
    pub velocity: DVec3,
    /// Besides gravity.
    pub acceleration: DVec3,
    /// Where the next solve starts from. Zero for a new point.
    pub pressure: f32,
}

impl Fluid {
    pub fn point_mass(&self) -> f64 {
        self.density * self.point_volume()
    }

    pub fn point_volume(&self) -> f64 {
        self.spacing * self.spacing * self.spacing
    }

    pub fn walls(&self) -> Option<Bounds> {
        let size = self.tank?;
        Some(Bounds { min: size * DVec3::new(-0.5, 0.0, -0.5), max: size * DVec3::new(0.5, 1.0, 0.5) })
    }

    /// Takes a step before the bodies do, and pushes all but its own tank. Returns whether it held together.
    pub fn step_among_bodies(&self, points: &mut [Point], tank: Option<BodyId>, engine: &mut Engine) -> bool {
        if points.is_empty() {
            return true;
        }
        let (bounds, speed) = bounds_and_top_speed(points);
        let reach = bounds.grown(2.0 * (speed * engine.dt() + self.spacing));
        let mut near = engine.bodies_near(reach, During::NextStep, tank);
        let pace = self.pace(points, engine.gravity(), engine.dt(), &near);
        take_substeps(self, points, &pace, &mut near);
        let has_held = points.iter().all(|point| point.position.is_finite() && point.velocity.is_finite());
        if has_held {
            engine.push_back(&near);
        }
        has_held
    }
}

fn bounds_and_top_speed(points: &[Point]) -> (Bounds, f64) {
    let speed = points.iter().fold(0.0, |most, point| point.velocity.length_squared().max(most)).sqrt();
    (Bounds::of(points.iter().map(|point| point.position)), speed)
}

/// The middle of most of the points, however far a few have strayed. There must be at least one.
fn median(positions: impl Iterator<Item = DVec3> + Clone) -> DVec3 {
    DVec3::from_array([0, 1, 2].map(|axis| {
        let mut parts: Vec<f64> = positions.clone().map(|position| position[axis]).collect();
        let middle = parts.len() / 2;
        *parts.select_nth_unstable_by(middle, f64::total_cmp).1
    }))
}
