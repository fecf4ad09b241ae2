//! Incompressible liquids made of points, by smoothed-particle hydrodynamics.
//!
//! Each point has one constraint, that the density around it does not pass the rest density. These are solved
//! for velocities together with the contacts, the way a rigid-body engine solves a stack: by projected
//! Gauss-Seidel, starting from the last pressures. Free bodies, the points of skins and the other fluids within
//! reach are unknowns of the same solve.
//!
//! Inside a substep, numbers are single precision. A fluid's positions are in its own spacings, and its impulses in its
//! own points' mass. Velocities, and all else that fluids share, are in the [`Units`] of the first.

mod afloat;
mod cells;
mod contacts;
mod holding;
mod kernel;
mod meeting;
mod movers;
mod neighbours;
mod octet;
mod pace;
mod part;
mod pressure;
mod relaxing;
mod seepage;
mod sharing;
mod skins;
mod slab;
mod source;
mod substep;
mod surface;
mod tank;
#[cfg(test)]
mod tests;
mod viscosity;
mod walls;

use std::sync::Arc;

use afloat::Hull;
use fearless_simd::Level;
use glam::{DVec3, Vec3};
pub(crate) use skins::SkinMemory;
use skins::WetSkin;
pub(crate) use source::{Spout, Surroundings};
pub(crate) use tank::Tank;
use walls::{Clinger, Walls};

use super::engine::{CoupledBodies, During, Engine, Rigging};
use crate::geometry::Bounds;

/// Where there is little to do for each point, fewer than this are not worth a thread's while.
const POINTS_TO_A_TASK: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fluid {
    /// Between neighbouring points at rest. Each stands for a cube of this side.
    pub spacing: f64,
    pub density: f64,
    /// In pascal seconds.
    pub viscosity: f64,
    /// Its own, which none of its points is ever outside.
    pub tank: Option<Tank>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Point {
    pub position: DVec3,
    pub velocity: DVec3,
    /// Where the next solve starts from. Zero for a new point.
    pub pressure: f32,
    /// The acceleration that what is around it has lately given it: in a still pool, the opposite of gravity.
    pub support: Vec3,
}

/// A fluid and its points.
#[derive(Clone)]
pub(crate) struct Pool {
    pub fluid: Fluid,
    pub points: Vec<Point>,
    /// Besides gravity.
    pub acceleration: DVec3,
    /// In spacings, as its pressure has lately told. Zero for a new pool.
    pub depth: f64,
    /// These two last from its step until [`Pool::follow_walls`].
    pub walls: Option<Arc<Walls>>,
    pub clingers: Vec<Clinger>,
}

/// All that is not fluid, near some that is.
struct Solids {
    near: CoupledBodies,
    /// What holds those.
    riggings: Vec<Rigging>,
    /// Each with the index of its body among those.
    tanks: Vec<(Tank, Option<usize>)>,
    skins: Vec<WetSkin>,
}

/// A spacing, and the mass of a point.
#[derive(Clone, Copy)]
struct Units {
    length: f64,
    mass: f64,
}

/// Pools that can meet in this step, or that can reach the same skin.
struct Group {
    pools: Vec<usize>,
    skins: Vec<usize>,
    reach: Bounds,
}

impl Fluid {
    pub fn point_mass(&self) -> f64 {
        self.density * self.point_volume()
    }

    pub fn point_volume(&self) -> f64 {
        self.spacing * self.spacing * self.spacing
    }
}

impl Solids {
    /// The shapes that points cannot pass through.
    fn felt(&self, hulls: &[Option<Hull>]) -> Vec<usize> {
        let is_felt = |body: usize| hulls[body].as_ref().is_none_or(|hull| !hull.is_small);
        (0..self.near.shapes.len()).filter(|at| is_felt(self.near.shapes[*at].body)).collect()
    }

    /// The same, less those of tanks, which keep their own points in.
    fn walls(&self, hulls: &[Option<Hull>]) -> Vec<usize> {
        let is_tank = |body: usize| self.tanks.iter().any(|(_, own)| *own == Some(body));
        self.felt(hulls).into_iter().filter(|at| !is_tank(self.near.shapes[*at].body)).collect()
    }
}

impl Pool {
    fn is_finite(&self) -> bool {
        self.points.iter().all(|point| point.position.is_finite() && point.velocity.is_finite())
    }

    /// Where it could be felt in this time.
    fn reach(&self, dt: f64) -> Bounds {
        let (bounds, speed) = bounds_and_top_speed(&self.points);
        bounds.grown(2.0 * (speed * dt + self.fluid.spacing))
    }
}

/// Takes a step before the bodies and the skins do, and pushes them. `memories` are what the last step left there.
pub(crate) fn step(pools: &mut [&mut Pool], memories: &mut Vec<SkinMemory>, engine: &mut Engine) {
    let (dt, earlier) = (engine.dt(), std::mem::take(memories));
    let tanks: Vec<Tank> = pools.iter().filter_map(|pool| pool.fluid.tank).collect();
    for group in groups(pools, engine) {
        let near = engine.bodies_near(group.reach, During::NextStep, None);
        let is_near = |tank: &&Tank| tank.bounds().meets(group.reach);
        let tanks = tanks.iter().filter(is_near).map(|tank| (*tank, near.index_of(tank.body))).collect();
        let skins = group.skins.iter().map(|&at| WetSkin::new(&engine.skins[at], &earlier, dt)).collect();
        let members = pools.iter_mut().enumerate().filter(|(at, _)| group.pools.binary_search(at).is_ok());
        let mut members: Vec<&mut Pool> = members.map(|(_, pool)| &mut **pool).collect();
        let coarsest = members.iter().fold(0.0, |most, pool| pool.fluid.spacing.max(most));
        let hulls = afloat::hulls(&near, coarsest);
        let riggings = engine.riggings(&near.bodies, |at| hulls[at].as_ref().is_some_and(|it| !it.is_small));
        let mut solids = Solids { near, riggings, tanks, skins };
        substep::take_substeps(Level::new(), &mut members, &mut solids, &hulls, engine.gravity(), dt);
        let shapes = solids.walls(&hulls);
        if members.iter().all(|pool| pool.is_finite()) {
            engine.push_back(&solids.near);
            for (at, skin) in group.skins.into_iter().zip(solids.skins) {
                memories.push(skin.finish(&mut engine.skins[at], dt));
            }
            let walls = Arc::new(Walls { near: solids.near, shapes });
            members.iter_mut().for_each(|pool| pool.walls = Some(walls.clone()));
        }
    }
    for pool in pools {
        pool.fluid.tank = pool.fluid.tank.map(|tank| tank.after(dt));
    }
}

fn groups(pools: &[&mut Pool], engine: &Engine) -> Vec<Group> {
    let skins: Vec<Bounds> = engine.skins.iter().map(|skin| skins::reach(skin, engine.dt())).collect();
    let mut groups: Vec<Group> = Vec::new();
    for (at, pool) in pools.iter().enumerate().filter(|(_, pool)| !pool.points.is_empty()) {
        let reach = pool.reach(engine.dt());
        let skins: Vec<usize> = (0..skins.len()).filter(|skin| skins[*skin].meets(reach)).collect();
        let mut group = Group { pools: vec![at], skins: skins.clone(), reach };
        let is_met = |it: &mut Group| {
            it.reach.meets(reach) || it.skins.iter().any(|at| skins.binary_search(at).is_ok())
        };
        for other in groups.extract_if(.., is_met) {
            group.pools.extend(other.pools);
            group.skins.extend(other.skins);
            group.reach = group.reach.union(other.reach);
        }
        group.pools.sort();
        group.skins.sort();
        group.skins.dedup();
        groups.push(group);
    }
    groups
}

fn bounds_and_top_speed(points: &[Point]) -> (Bounds, f64) {
    // Plain comparisons, since `max` takes several times as long over its care for NaN.
    let (mut bounds, mut most) = (Bounds::EMPTY, 0.0);
    for Point { position, velocity, .. } in points {
        bounds = Bounds { min: position.min(bounds.min), max: position.max(bounds.max) };
        most = if velocity.length_squared() > most { velocity.length_squared() } else { most };
    }
    (bounds, most.sqrt())
}

/// The middle of most of the points, however far a few have strayed. There must be at least one.
fn median(positions: impl Iterator<Item = DVec3> + Clone) -> DVec3 {
    DVec3::from_array([0, 1, 2].map(|axis| {
        let mut parts: Vec<f64> = positions.clone().map(|position| position[axis]).collect();
        let middle = parts.len() / 2;
        *parts.select_nth_unstable_by(middle, f64::total_cmp).1
    }))
}
