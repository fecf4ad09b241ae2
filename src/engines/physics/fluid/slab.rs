//! A slice of the fluid that one thread works on: its points' neighbours, contacts and densities.

use std::ops::Range;

use wide::f32x4;

use super::Point;
use super::cells::Cells;
use super::contacts::{Backing, ContactFinder, ContactKind, PointContact};
use super::kernel::{REST_DENSITY, WALL_REACH, lanes, spline, sum, sums};
use super::neighbours::{Candidates, Near};

/// Neighbours further apart than this attract each other, and nearer ones repel.
const EASY_DISTANCE: f32 = 1.0;

#[derive(Default)]
pub(super) struct Slab {
    /// Its places in the order of the cells, and those of all its points' neighbours.
    pub points: Range<usize>,
    pub window: Range<usize>,
    /// One for each point.
    pub rows: Vec<DensityRow>,
    pub quads: Vec<Quad>,
    pub contacts: Vec<PointContact>,
    pub links: Vec<Link>,
    /// The rows that touch a free body, a skin or another fluid.
    pub coupled: Vec<usize>,
    candidates: Candidates,
}

pub(super) struct DensityRow {
    pub quads: Range<usize>,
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
}

/// Four neighbours. Spare lanes have no gradient.
#[derive(Clone, Copy)]
pub(super) struct Quad {
    /// Of the row's density, by each neighbour's position.
    pub gradients: [f32x4; 4],
    /// Their places in the window.
    pub others: [u32; 4],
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
    pub fn build(&mut self, cells: &Cells, points: &[Point], positions: &[f32x4], mut finder: ContactFinder) {
        self.rows.clear();
        self.quads.clear();
        self.contacts.clear();
        self.links.clear();
        self.coupled.clear();
        let (mut near, window) = (Candidates::NONE_NEAR, &positions[self.window.clone()]);
        cells.for_each(self.points.clone(), |cell, around| {
            self.candidates.gather(around, positions, self.window.start);
            finder.enter_cell(&points[cell.clone()]);
            for place in cell {
                let first_contact = self.contacts.len();
                let from_walls = finder.find(&points[place], &mut self.contacts);
                let mut count = self.candidates.within_reach(positions[place], &mut near);
                for contact in &self.contacts[first_contact..] {
                    count = keep_in_front(contact, positions[place], window, &mut near[..count]);
                }
                self.add_row(place - self.window.start, window, &mut near, count, first_contact, from_walls);
            }
        });
    }

    fn add_row(
        &mut self,
        own: usize,
        window: &[f32x4],
        near: &mut Near,
        count: usize,
        first_contact: usize,
        from_walls: f32,
    ) {
        near[count..count + 4].fill(own as u32);
        let (position, first_quad) = (window[own], self.quads.len());
        let [mut density, mut squares, mut gradient, mut cohesion] = [f32x4::ZERO; 4];
        for &others in near[..count.next_multiple_of(4)].as_chunks::<4>().0 {
            let [a, b, c, d] = others;
            let (a, b) = (window[a as usize] - position, window[b as usize] - position);
            let (c, d) = (window[c as usize] - position, window[d as usize] - position);
            let distance = sums([a * a, b * b, c * c, d * d]).sqrt().fast_max(f32x4::splat(1e-6));
            let (weight, slope) = spline(distance);
            density += weight;
            squares += distance.simd_gt(f32x4::splat(1e-6)) & (slope * slope);
            let scale = slope / distance;
            let [sa, sb, sc, sd] = scale.to_array();
            let gradients = [a * sa, b * sb, c * sc, d * sd];
            gradient -= (gradients[0] + gradients[1]) + (gradients[2] + gradients[3]);
            let [pa, pb, pc, pd] = (scale * (f32x4::splat(EASY_DISTANCE) - distance)).to_array();
            cohesion += (a * pa + b * pb) + (c * pc + d * pd);
            self.quads.push(Quad { gradients, others });
        }
        // The spare lanes held the point itself, which must count once.
        let spare = (count.next_multiple_of(4) - count) as f32 * sum(spline(f32x4::ZERO).0) / 4.0;
        let contacts = &self.contacts[first_contact..];
        for contact in contacts {
            gradient -= lanes(contact.normal * contact.slope);
        }
        let is_coupled = contacts.iter().any(|contact| contact.backing != Backing::Firm);
        if is_coupled {
            self.coupled.push(self.rows.len());
        }
        self.rows.push(DensityRow {
            quads: first_quad..self.quads.len(),
            contacts: first_contact..self.contacts.len(),
            links: 0..0,
            is_coupled,
            excess: sum(density) - spare + from_walls - REST_DENSITY,
            gradient,
            stiffness: sum(squares) + sum(gradient * gradient),
            cohesion,
            impulse: 0.0,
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

    #[inline(always)]
    pub fn links_of(&self, row: &DensityRow) -> &[Link] {
        &self.links[row.links.start as usize..row.links.end as usize]
    }

    /// The place in the window of a row's point.
    #[inline(always)]
    pub fn own(&self, row: usize) -> usize {
        self.points.start - self.window.start + row
    }
}

/// Drops the neighbours on the other side of a thin wall. Returns how many are left.
fn keep_in_front(contact: &PointContact, position: f32x4, window: &[f32x4], near: &mut [u32]) -> usize {
    let is_tank = matches!(contact.kind, ContactKind::Wall | ContactKind::Lid);
    if is_tank || !(0.0..WALL_REACH).contains(&contact.distance) {
        return near.len();
    }
    let (normal, mut kept) = (lanes(contact.normal), 0);
    for index in 0..near.len() {
        near[kept] = near[index];
        kept += usize::from(sum((window[near[index] as usize] - position) * normal) >= -contact.distance);
    }
    kept
}
