//! One substep: neighbours, then buoyancy, friction, weight and pressure, then motion.

use std::cell::Cell;

use fearless_simd::Level;
use glam::{DVec3, Vec3};
use wide::f32x4;

use super::afloat::{Hull, Water};
use super::holding::Holding;
use super::kernel::{WALL_REACH, lanes, vector};
use super::movers::{FreeBody, Movers};
use super::part::{Part, PartBuffers, by_slab};
use super::sharing::share;
use super::slab::Slab;
use super::viscosity::Viscosity;
use super::walls::{self, Path};
use super::{Point, Pool, Solids, Tank, Units, meeting, pressure, seepage, skins};
use crate::engines::physics::RigidTransform;
use crate::engines::physics::engine::CoupledBody;
use crate::geometry::Bounds;

/// Surface tension, relative to the fluid's weight. It holds a stream or a splash together.
const COHESION: f32 = 2.0;
/// A point's `support` is a mean over about this long, in units of √(spacing / acceleration): longer than the
/// shivers of the pressure, and far shorter than a wave.
const SUPPORT_TIME: f32 = 1.0;

struct Substep {
    parts: Vec<Part>,
    /// Of one part's points after another's.
    velocities: Vec<f32x4>,
    units: Units,
    gravity: DVec3,
    dt: f64,
}

/// Each of the pools must have points.
pub(super) fn take_substeps(
    level: Level,
    pools: &mut [&mut Pool],
    solids: &mut Solids,
    hulls: &[Option<Hull>],
    gravity: DVec3,
    dt: f64,
) {
    // Fresh memory for the neighbours would cost as much as finding them, so each thread keeps its own.
    thread_local!(static SPARE: Cell<Vec<PartBuffers>> = Cell::default());
    let mut spare = SPARE.take();
    for pool in pools.iter() {
        let own = pool.fluid.tank.filter(|own| solids.tanks.iter().all(|(tank, _)| tank.body != own.body));
        solids.tanks.extend(own.map(|tank| (tank, None)));
    }
    solids.skins.iter_mut().for_each(|skin| skin.catch_up(pools));
    let units = Units { length: pools[0].fluid.spacing, mass: pools[0].fluid.point_mass() };
    let is_alone = pools.len() == 1;
    let part = |pool: &mut &mut Pool| Part {
        level,
        fluid: pool.fluid,
        pace: pool.pace(gravity, dt, solids, is_alone),
        size: (pool.fluid.spacing / units.length) as f32,
        places: 0..0,
        bounds: Bounds::EMPTY,
        sorted: spare.pop().unwrap_or_default(),
    };
    let parts: Vec<Part> = pools.iter_mut().map(part).collect();
    let count = parts.iter().fold(1, |most, part| part.pace.substeps.max(most));
    let mut substep = Substep { parts, velocities: Vec::new(), units, gravity, dt: dt / count as f64 };
    let shares = (0..count).fold(Vec::new(), |_, _| substep.take(pools, solids, hulls));
    walls::lend_ballast(&substep.parts, pools, &mut solids.near.bodies, &shares);
    spare.extend(substep.parts.into_iter().rev().map(|part| part.sorted));
    SPARE.set(spare);
}

impl Substep {
    /// Returns the share of the points' push that each body has felt.
    fn take(&mut self, pools: &mut [&mut Pool], solids: &mut Solids, hulls: &[Option<Hull>]) -> Vec<f64> {
        let (units, dt) = (self.units, self.dt);
        let coarsest = self.parts.iter().fold(0.0, |most, part| part.fluid.spacing.max(most));
        self.velocities.clear();
        self.parts
            .iter_mut()
            .zip(&*pools)
            .for_each(|(part, pool)| part.sort(pool, units, &mut self.velocities));
        solids.skins.iter_mut().for_each(|skin| skin.prepare(coarsest, dt));
        let felt = solids.felt(hulls);
        let shapes: Vec<_> = felt.iter().map(|at| &solids.near.shapes[*at]).collect();
        self.parts.iter_mut().for_each(|part| part.find_neighbours(solids, &shapes, units, dt));
        let pairs = meeting::link(&mut self.parts);

        solids.near.bodies.iter_mut().for_each(|body| body.velocity.add(body.acceleration, dt));
        let (parts, velocities) = (&self.parts[..], &mut self.velocities[..]);
        let mut water = Water { parts, velocities, units, spacing: coarsest, gravity: self.gravity, dt };
        let shares = water.bear_bodies(hulls, &felt, solids);
        water.bear_skins(&felt, solids);
        let bodies =
            solids.near.bodies.iter().zip(&shares).map(|(body, share)| FreeBody::new(body, *share, units));
        let mut movers = Movers { bodies: bodies.collect(), knots: Vec::new() };
        let mut holding = Holding::begin(parts, &mut movers, solids, units, dt);
        skins::add_knots(&mut solids.skins, (parts, &self.velocities), units, dt, &mut movers.knots);

        for (part, pool) in self.parts.iter_mut().zip(&*pools) {
            let velocities = &mut self.velocities[part.places.clone()];
            Viscosity::new(part, dt as f32).apply(&part.sorted.slabs, velocities, &mut movers);
            weigh(part, ((self.gravity + pool.acceleration) / units.length).as_vec3(), velocities, dt as f32);
        }
        meeting::rub_and_part(&pairs, &self.parts, &mut self.velocities, dt as f32);
        pressure::solve(&mut self.parts, &mut self.velocities, &mut movers, dt as f32, |movers| {
            holding.take_turn(movers, solids)
        });

        seepage::seep(&self.parts, &movers, self.gravity.normalize_or_zero(), units, &mut solids.near);
        let before: Vec<RigidTransform> = solids.near.bodies.iter().map(CoupledBody::place).collect();
        holding.end(&mut movers, solids, dt);
        let mut knots = &movers.knots[..];
        for skin in &mut solids.skins {
            skin.advance(knots.split_off(..skin.len()).unwrap_or_default(), units, coarsest, dt);
        }
        let tanks: Vec<_> = solids.tanks.iter().map(|(tank, _)| (*tank, tank.after(dt))).collect();
        let shapes = solids.walls(hulls);
        let places = |body: usize| [before[body], solids.near.bodies[body].place()];
        for (at, pool) in pools.iter_mut().enumerate() {
            let mut points = std::mem::take(&mut self.parts[at].sorted.points);
            let part = &self.parts[at];
            share(
                part.sorted.slabs.iter().zip(by_slab(&part.sorted.slabs, &mut points)),
                |(slab, points)| {
                    let mut paths =
                        if shapes.is_empty() { Vec::new() } else { self.paths(part, slab, points) };
                    walls::stop(&mut paths, &solids.near, &shapes, places, part.fluid.spacing);
                    self.move_points((part, slab), points, pool.acceleration, &paths, &tanks, solids);
                },
            );
            for (place, point) in points.iter().enumerate() {
                pool.points[part.sorted.cells.index(place)] = *point;
            }
            self.parts[at].sorted.points = points;
        }
        solids.tanks.iter_mut().zip(tanks).for_each(|((tank, _), (_, moved))| *tank = moved);
        shares
    }

    /// In the world's units, those of a slab's points.
    fn velocities_of(&self, part: &Part, slab: &Slab) -> impl Iterator<Item = DVec3> {
        let own = &self.velocities[part.places.clone()][slab.points.clone()];
        own.iter().map(|velocity| vector(*velocity).as_dvec3() * self.units.length)
    }

    /// Where the velocities would take a slab's points.
    fn paths(&self, part: &Part, slab: &Slab, points: &[Point]) -> Vec<Path> {
        let distances =
            slab.rows.iter().map(|row| slab.contacts[row.contacts.clone()].first().map(|it| it.distance));
        let path = |((point, velocity), distance): ((&Point, DVec3), Option<f32>)| Path {
            from: point.position,
            to: point.position + velocity * self.dt,
            clearance: f64::from(distance.map_or(WALL_REACH, |it| it.min(WALL_REACH))) * part.fluid.spacing,
        };
        points.iter().zip(self.velocities_of(part, slab)).zip(distances).map(path).collect()
    }

    /// There are no `paths` if nothing could stop them. `tanks` are each as it was, and as it is after the substep.
    fn move_points(
        &self,
        (part, slab): (&Part, &Slab),
        points: &mut [Point],
        acceleration: DVec3,
        paths: &[Path],
        tanks: &[(Tank, Tank)],
        solids: &Solids,
    ) {
        let (dt, spacing, pull) = (self.dt, part.fluid.spacing, self.gravity + acceleration);
        let (per_time, per_impulse) = (1.0 / dt, 1.0 / (dt as f32 * part.size));
        let fresh = (dt as f32 * part.pace.pull.sqrt() / SUPPORT_TIME).min(1.0);
        for (index, (point, velocity)) in points.iter_mut().zip(self.velocities_of(part, slab)).enumerate() {
            let (was, support) = (*point, (velocity - point.velocity) * per_time - pull);
            *point = Point {
                position: paths.get(index).map_or(was.position + velocity * dt, |path| path.to),
                velocity,
                pressure: slab.rows[index].impulse * per_impulse,
                support: was.support.lerp(support.as_vec3(), fresh),
            };
            solids.skins.iter().for_each(|skin| skin.stop(was.position, point, spacing));
            for (tank, moved) in tanks.iter().filter(|(tank, _)| part.fluid.is_held(&was, tank)) {
                point.position = moved.keep(tank.local(was.position), point.position, spacing);
            }
        }
    }
}

/// Adds weight and cohesion, and starts each row from its last pressure.
fn weigh(part: &mut Part, pull: Vec3, velocities: &mut [f32x4], dt: f32) {
    let (weight, cohesion) = (lanes(pull), COHESION * part.pace.pull * part.size);
    let PartBuffers { slabs, points, .. } = &mut part.sorted;
    share(by_slab(slabs, velocities).into_iter().zip(slabs), |(velocities, slab)| {
        for ((row, velocity), point) in slab.rows.iter_mut().zip(velocities).zip(&points[slab.points.clone()])
        {
            *velocity += (weight + row.cohesion * cohesion) * dt;
            row.impulse = point.pressure * dt * part.size;
        }
    });
}
