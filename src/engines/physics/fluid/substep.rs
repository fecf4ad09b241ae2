//! One substep: neighbours, then friction, weight and pressure, then motion.

use std::cell::Cell;

use rayon::prelude::*;
use wide::f32x4;

use super::cells::Cells;
use super::contacts::{ContactFinder, FreeBody};
use super::kernel::{lanes, vector};
use super::pace::Pace;
use super::pressure::Pressure;
use super::slab::Slab;
use super::viscosity::Viscosity;
use super::{CoupledBodies, Fluid, Point};

/// Surface tension, relative to the fluid's weight. It holds a stream or a splash together.
const COHESION: f32 = 2.0;

/// Buffers, which nothing is read from before it is written. All are in the order of the cells.
#[derive(Default)]
struct SubstepBuffers {
    cells: Cells,
    slabs: Vec<Slab>,
    points: Vec<Point>,
    positions: Vec<f32x4>,
    velocities: Vec<f32x4>,
}

pub(super) fn take_substeps(fluid: &Fluid, points: &mut [Point], pace: &Pace, near: &mut CoupledBodies) {
    // Fresh memory for the neighbours would cost as much as finding them, so each thread keeps its own.
    thread_local!(static SPARE: Cell<SubstepBuffers> = Cell::default());
    let mut buffers = SPARE.take();
    (0..pace.substeps).for_each(|_| buffers.substep(fluid, points, pace, near));
    SPARE.set(buffers);
}

impl SubstepBuffers {
    fn substep(&mut self, fluid: &Fluid, points: &mut [Point], pace: &Pace, near: &mut CoupledBodies) {
        self.find_neighbours(fluid, points, pace, near);
        let (dt, per_length) = (pace.dt as f32, 1.0 / fluid.spacing);

        near.bodies.iter_mut().for_each(|body| body.velocity.add(body.acceleration, pace.dt));
        let mut bodies: Vec<FreeBody> = near.bodies.iter().map(|body| FreeBody::new(body, fluid)).collect();
        let kinematic = fluid.viscosity / fluid.density * per_length * per_length;
        let viscosity = Viscosity::new(kinematic as f32, pace.pull, dt);
        viscosity.apply(&self.slabs, &mut self.velocities, &mut bodies);

        for slab in &mut self.slabs {
            for (row, place) in slab.rows.iter_mut().zip(slab.points.clone()) {
                let point = &self.points[place];
                let weight = lanes(((pace.gravity + point.acceleration) * per_length).as_vec3());
                self.velocities[place] += (weight + row.cohesion * (COHESION * pace.pull)) * dt;
                row.impulse = point.pressure * dt;
            }
        }
        Pressure { dt, pull: pace.pull }.solve(&mut self.slabs, &mut self.velocities, &mut bodies);

        super::seepage::seep(fluid, &self.slabs, pace.gravity.normalize_or_zero(), near);
        for (body, free) in near.bodies.iter_mut().zip(&bodies) {
            free.hand_over(body, fluid);
            body.advance(pace.dt);
        }
        for slab in &self.slabs {
            for (row, place) in slab.rows.iter().zip(slab.points.clone()) {
                let point = &mut points[self.cells.index(place)];
                point.pressure = row.impulse / dt;
                point.velocity = vector(self.velocities[place]).as_dvec3() * fluid.spacing;
                point.position =
                    fluid.kept_in_tank(point.position, point.position + point.velocity * pace.dt);
            }
        }
    }

    fn find_neighbours(&mut self, fluid: &Fluid, points: &[Point], pace: &Pace, near: &CoupledBodies) {
        let per_length = 1.0 / fluid.spacing;
        let local = |point: &Point| ((point.position - pace.origin) * per_length).as_vec3();
        self.cells.sort(points.iter().map(local), pace.longest_axis);
        self.points.clear();
        self.positions.clear();
        self.velocities.clear();
        for place in 0..points.len() {
            let point = &points[self.cells.index(place)];
            self.points.push(*point);
            self.positions.push(lanes(local(point).clamp(glam::Vec3::splat(-1e9), glam::Vec3::splat(1e9))));
            self.velocities.push(lanes((point.velocity * per_length).as_vec3()));
        }
        let ranges = self.cells.slabs();
        self.slabs.resize_with(ranges.len(), Slab::default);
        self.slabs.par_iter_mut().zip(ranges).for_each(|(slab, (points, window))| {
            let finder = ContactFinder::new(fluid, near, pace.dt, &self.points[points.clone()]);
            (slab.points, slab.window) = (points, window);
            slab.build(&self.cells, &self.points, &self.positions, finder);
        });
    }
}
