//! A slice of the fluid that one thread works on: its points' neighbours, contacts and densities.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, u32x16};
use glam::Vec3;
use wide::f32x4;

use super::Point;
use super::cells::Cells;
use super::contacts::{Backing, ContactFinder, ContactKind, PointContact};
use super::kernel::{REST_DENSITY, WALL_REACH, lanes, spline, splines, sum};
use super::neighbours::{Candidates, Near, Positions, squares};
use super::octet::{Gradients, Others};

/// Neighbours further apart than this attract each other, and nearer ones repel.
const EASY_DISTANCE: f32 = 1.0;

#[derive(Default)]
pub(super) struct Slab {
    /// Its places in the order of the cells, and those of all its points' neighbours.
    pub points: Range<usize>,
    pub window: Range<usize>,
    /// One for each point.
    pub rows: Vec<DensityRow>,
    /// One of each for eight neighbours.
    pub gradients: Vec<Gradients>,
    pub others: Vec<Others>,
    pub contacts: Vec<PointContact>,
    pub links: Vec<Link>,
    /// The rows that touch a free body, a skin or another fluid.
    pub coupled: Vec<usize>,
}

pub(super) struct DensityRow {
    pub octets: Range<usize>,
    pub contacts: Range<usize>,
    pub links: Range<u32>,
    pub is_coupled: bool,
    /// How much more dense it is here than at rest.
    pub excess: f32,
    /// Of the density, by the point's own position.
    pub gradient: f32x4,
    /// The sum of the squares of that and the neighbours' gradients.
    pub stiffness: f32,
    /// Towards the neighbours, where they are all on one side.
    pub cohesion: f32x4,
    pub impulse: f32,
    /// In a solve: the fastest that the density may rise, and the impulse for each unit of rate beyond that. Unless the
    /// row is coupled, its contacts are counted in these.
    pub allowed: f32,
    pub response: f32,
}

/// A neighbour in another fluid.
#[derive(Clone, Copy)]
pub(super) struct Link {
    /// Of the row's density, by the neighbour's position.
    pub gradient: f32x4,
    /// Its place among the velocities of all the parts.
    pub other: usize,
    /// The mass of the row's point over its own.
    pub lightness: f32,
}

impl Slab {
    /// `points` and `positions` are all the fluid's, in the order of the cells.
    pub fn build(
        &mut self,
        level: Level,
        cells: &Cells,
        points: &[Point],
        positions: &Positions,
        mut finder: ContactFinder,
    ) {
        self.rows.clear();
        self.gradients.clear();
        self.others.clear();
        self.contacts.clear();
        self.links.clear();
        self.coupled.clear();
        let (mut candidates, mut near) = (Candidates::new(), Near::new());
        dispatch!(level, simd => for (cell, around) in cells.of_slab(self.points.clone()) {
            candidates.gather(simd, (cell.clone(), &around), positions, self.window.start);
            finder.enter_cell(&points[cell.clone()]);
            for place in cell {
                candidates.within_reach(simd, (place - self.window.start) as u32, positions.at(place), &mut near);
                let first_contact = self.contacts.len();
                let from_walls = finder.find(&points[place], &mut self.contacts);
                self.contacts[first_contact..].iter().for_each(|contact| keep_in_front(contact, &mut near));
                self.add_row(simd, &near, first_contact, from_walls);
            }
        });
    }

    #[inline(always)]
    fn add_row<S: Simd>(&mut self, simd: S, near: &Near, first_contact: usize, from_walls: f32) {
        let (zero, octets) =
            (f32x16::splat(simd, 0.0), self.others.len()..self.others.len() + near.count.div_ceil(8));
        let (mut density, mut stiffness, mut slopes, mut pulls) = (zero, zero, [zero; 3], [zero; 3]);
        for first in (0..near.count).step_by(16) {
            let mut offsets = near.vectors(simd, first);
            let distance = squares(offsets).sqrt().max(1e-6);
            let (weight, slope) = splines(distance);
            density += weight;
            stiffness += distance.simd_gt(1e-6).select(slope * slope, zero);
            let scale = slope / distance;
            for offset in &mut offsets {
                *offset *= scale;
            }
            self.gradients.extend_from_slice(&Gradients::of_sixteen(&mut offsets));
            for axis in 0..3 {
                slopes[axis] -= offsets[axis];
                pulls[axis] -= offsets[axis] * (distance - EASY_DISTANCE);
            }
            let others = u32x16::from_slice(simd, &near.places[first..first + 16]) << 2;
            self.others.extend_from_slice(others.as_chunks().0);
        }
        self.gradients.truncate(octets.end);
        self.others.truncate(octets.end);
        let mut gradient = total(slopes);
        let contacts = &self.contacts[first_contact..];
        for contact in contacts {
            gradient -= lanes(contact.normal * contact.slope);
        }
        let is_coupled = contacts.iter().any(|contact| contact.backing != Backing::Firm);
        if is_coupled {
            self.coupled.push(self.rows.len());
        }
        self.rows.push(DensityRow {
            octets,
            contacts: first_contact..self.contacts.len(),
            links: 0..0,
            is_coupled,
            excess: density.reduce_sum() + spline(0.0).0 + from_walls - REST_DENSITY,
            gradient,
            stiffness: stiffness.reduce_sum() + sum(gradient * gradient),
            cohesion: total(pulls),
            impulse: 0.0,
            allowed: 0.0,
            response: 0.0,
        });
    }

    /// Gives the point at a place all its neighbours in other fluids, each with what it adds to the density.
    pub fn add_links(&mut self, place: usize, links: impl Iterator<Item = (f32, Link)>) {
        let (index, first) = (place - self.points.start, self.links.len() as u32);
        let row = &mut self.rows[index];
        row.stiffness -= sum(row.gradient * row.gradient);
        for (weight, link) in links {
            row.excess += weight;
            row.gradient -= link.gradient;
            row.stiffness += link.lightness * sum(link.gradient * link.gradient);
            self.links.push(link);
        }
        row.stiffness += sum(row.gradient * row.gradient);
        row.links = first..self.links.len() as u32;
        if !std::mem::replace(&mut row.is_coupled, true) {
            self.coupled.push(index);
        }
    }

    /// The place in the window of a row's point.
    #[inline(always)]
    pub fn own(&self, row: usize) -> usize {
        self.points.start - self.window.start + row
    }
}

#[inline(always)]
fn total<S: Simd>([x, y, z]: [f32x16<S>; 3]) -> f32x4 {
    lanes(Vec3::new(x.reduce_sum(), y.reduce_sum(), z.reduce_sum()))
}

/// Drops the neighbours on the other side of a thin wall.
#[inline(always)]
fn keep_in_front(contact: &PointContact, near: &mut Near) {
    let is_tank = matches!(contact.kind, ContactKind::Wall | ContactKind::Lid);
    if !is_tank && (0.0..WALL_REACH).contains(&contact.distance) {
        near.retain(|offset| offset.dot(contact.normal) >= -contact.distance);
    }
}
