//! One fluid's part in a substep: its points in the order of their cells, and the slabs that they make.

use std::ops::Range;

use fearless_simd::Level;
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use wide::f32x4;

use super::cells::Cells;
use super::contacts::{ContactFinder, PointContact};
use super::kernel::lanes;
use super::neighbours::Positions;
use super::pace::Pace;
use super::sharing::share;
use super::slab::Slab;
use super::{Fluid, POINTS_TO_A_TASK, Point, Pool, Solids, Units};
use crate::engines::physics::engine::CoupledShape;
use crate::geometry::Bounds;

/// Nothing is read from these before it is written.
#[derive(Default)]
pub(super) struct PartBuffers {
    pub cells: Cells,
    pub slabs: Vec<Slab>,
    pub points: Vec<Point>,
    pub positions: Positions,
    /// Those, before they are split by axis.
    locals: Vec<Vec3>,
}

pub(super) struct Part {
    pub level: Level,
    pub fluid: Fluid,
    pub pace: Pace,
    /// Its spacing, in the shared units.
    pub size: f32,
    /// Where its points are among the velocities of all the parts.
    pub places: Range<usize>,
    pub bounds: Bounds,
    pub sorted: PartBuffers,
}

/// Splits a list that has an item for each point into the slabs' parts of it.
pub(super) fn by_slab<'a, T>(slabs: &[Slab], mut items: &'a mut [T]) -> Vec<&'a mut [T]> {
    slabs.iter().map(|slab| items.split_off_mut(..slab.rows.len()).unwrap_or_default()).collect()
}

impl Part {
    /// Adds its points' velocities to those of the parts before it.
    pub fn sort(&mut self, pool: &Pool, units: Units, velocities: &mut Vec<f32x4>) {
        let (origin, per_length, per_unit) = (self.pace.origin, 1.0 / self.fluid.spacing, 1.0 / units.length);
        let local = |point: &Point| ((point.position - origin) * per_length).as_vec3();
        let PartBuffers { cells, points, positions, locals, .. } = &mut self.sorted;
        cells.sort(pool.points.par_iter().map(local), self.pace.longest_axis);
        self.places = velocities.len()..velocities.len() + pool.points.len();
        points.resize(pool.points.len(), Point::default());
        locals.resize(pool.points.len(), Vec3::ZERO);
        velocities.resize(self.places.end, f32x4::ZERO);
        let tasks = (points.chunks_mut(POINTS_TO_A_TASK))
            .zip(locals.chunks_mut(POINTS_TO_A_TASK))
            .zip(velocities[self.places.clone()].chunks_mut(POINTS_TO_A_TASK));
        let mut bounds = vec![Bounds::EMPTY; tasks.len()];
        share(tasks.zip(&mut bounds).enumerate(), |(task, (((points, locals), velocities), bounds))| {
            for (at, point) in points.iter_mut().enumerate() {
                *point = pool.points[cells.index(task * POINTS_TO_A_TASK + at)];
                locals[at] = local(point).clamp(Vec3::splat(-1e9), Vec3::splat(1e9));
                velocities[at] = lanes((point.velocity * per_unit).as_vec3());
            }
            *bounds = Bounds::of(points.iter().map(|point| point.position));
        });
        self.bounds = bounds.into_iter().fold(Bounds::EMPTY, Bounds::union);
        positions.set(locals.iter().copied());
    }

    /// `shapes` are those that points cannot pass through.
    pub fn find_neighbours(&mut self, solids: &Solids, shapes: &[&CoupledShape], units: Units, dt: f64) {
        let own = solids.tanks.iter().find(|(tank, _)| self.fluid.owns(tank)).and_then(|(_, body)| *body);
        let shapes: Vec<_> = shapes.iter().copied().filter(|shape| Some(shape.body) != own).collect();
        let PartBuffers { cells, slabs, points, positions, .. } = &mut self.sorted;
        let ranges = cells.slabs();
        slabs.resize_with(ranges.len(), Slab::default);
        share(slabs.iter_mut().zip(ranges), |(slab, (places, window))| {
            let finder =
                ContactFinder::new(&self.fluid, (solids, &shapes), units, dt, &points[places.clone()]);
            (slab.points, slab.window) = (places, window);
            slab.build(self.level, cells, points, positions, finder);
        });
    }

    /// A point of the world, as its `positions` are.
    pub fn local(&self, point: DVec3) -> Vec3 {
        ((point - self.pace.origin) / self.fluid.spacing).as_vec3()
    }

    /// The places of the points within two spacings of one of the world, and the offsets to them in spacings.
    pub fn around(&self, point: DVec3) -> impl Iterator<Item = (usize, Vec3)> {
        let local = self.local(point);
        let is_near = self.bounds.distance_squared(point) < 4.0 * self.fluid.spacing * self.fluid.spacing;
        let runs = is_near.then(|| self.sorted.cells.around(self.sorted.cells.key(local)));
        let offset = move |place: usize| (place, self.sorted.positions.at(place) - local);
        runs.into_iter().flatten().flatten().map(offset).filter(|(_, offset)| offset.length_squared() < 4.0)
    }

    /// The slab that a place is in.
    pub fn slab_of(&self, place: usize) -> usize {
        self.sorted.slabs.partition_point(|slab| slab.points.end <= place)
    }

    pub fn contacts(&self, place: usize) -> &[PointContact] {
        let slab = &self.sorted.slabs[self.slab_of(place)];
        &slab.contacts[slab.rows[place - slab.points.start].contacts.clone()]
    }

    /// Each contact with something that gives way, and its point's place among the velocities.
    pub fn coupled_contacts(&self) -> impl Iterator<Item = (usize, &PointContact)> {
        self.sorted.slabs.iter().flat_map(move |slab| {
            slab.coupled.iter().flat_map(move |&row| {
                let place = self.places.start + slab.points.start + row;
                slab.contacts[slab.rows[row].contacts.clone()].iter().map(move |contact| (place, contact))
            })
        })
    }
}
