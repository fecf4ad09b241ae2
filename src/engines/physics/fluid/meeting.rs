//! Where two fluids meet. A point counts the other's among its neighbours by the room that they take up and not by
//! their mass, as in Solenthaler and Pajarola's method, so the pressure is right across any step in density.

use glam::Vec3;
use rayon::prelude::*;
use wide::f32x4;

use super::kernel::{REACH, lanes, spline, sum, vector};
use super::neighbours::MOST_NEIGHBOURS;
use super::part::Part;
use super::slab::{Link, Slab};
use super::viscosity::{PER_WEIGHT, eddies};

/// Points under pressure jam, and a drop of oil would stay where it is in water. So where fluids touch, the lighter is
/// helped past the heavier, with this many times the acceleration that holds them up for each unit of the kernel.
const PARTING: f32 = 18.0;
/// That stops at this speed, in units of √(spacing × acceleration), so that it throws nothing.
const FASTEST_PARTING: f32 = 0.7;
/// All of that is given when the densities differ by this share.
const PLAIN_CONTRAST: f32 = 0.04;

/// Two points of different fluids that feel each other.
pub(super) struct Pair {
    parts: [usize; 2],
    places: [usize; 2],
    /// From the first to the second.
    way: Vec3,
    /// The kernel's, at their distance over the mean of their spacings.
    weight: f32,
    slope: f32,
}

/// Adds to each row the other fluids' points near it.
pub(super) fn link(parts: &mut [Part]) -> Vec<Pair> {
    let mut pairs = Vec::new();
    for b in 1..parts.len() {
        for a in 0..b {
            let both = if parts[a].size <= parts[b].size { [a, b] } else { [b, a] };
            pairs.append(&mut find_pairs(parts, both));
        }
    }
    let mut links: Vec<(usize, usize, f32, Link)> = Vec::with_capacity(2 * pairs.len());
    for pair in &pairs {
        for (own, other, way) in [(0, 1, pair.way), (1, 0, -pair.way)] {
            let (ours, theirs) = (&parts[pair.parts[own]], &parts[pair.parts[other]]);
            // So a flat face of the other fluid adds as much as one of its own would, whatever the spacings.
            let mean = ours.size.midpoint(theirs.size);
            let room = (theirs.size / mean) * (theirs.size / mean);
            let link = Link {
                gradient: lanes(way * (room * pair.slope * ours.size / mean)),
                other: theirs.places.start + pair.places[other],
                lightness: (ours.fluid.point_mass() / theirs.fluid.point_mass()) as f32,
            };
            links.push((pair.parts[own], pair.places[own], room * pair.weight, link));
        }
    }
    links.sort_by_key(|link| (link.0, link.1));
    for of_row in links.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let (part, place) = (&mut parts[of_row[0].0], of_row[0].1);
        let slab = part.slab_of(place);
        part.sorted.slabs[slab].add_links(place, of_row.iter().map(|link| (link.2, link.3)));
    }
    pairs
}

/// The first part is the finer, so all that its points feel of the second is in the cells around them there.
fn find_pairs(parts: &[Part], both: [usize; 2]) -> Vec<Pair> {
    let [fine, coarse] = both.map(|at| &parts[at]);
    let (mean, region) = (fine.size.midpoint(coarse.size), coarse.bounds.grown(2.0 * coarse.fluid.spacing));
    if !region.meets(fine.bounds) {
        return Vec::new();
    }
    let reach = REACH * mean / coarse.size;
    let of_slab = |slab: &Slab| {
        let (mut pairs, mut cell, mut runs) = (Vec::new(), u64::MAX, Default::default());
        for place in slab.points.clone() {
            let position = fine.sorted.points[place].position;
            if region.distance_squared(position) > 0.0 {
                continue;
            }
            let (local, first) = (coarse.local(position), pairs.len());
            let key = coarse.sorted.cells.key(local);
            if key != cell {
                (cell, runs) = (key, coarse.sorted.cells.around(key));
            }
            for other in runs.iter().cloned().flatten() {
                let offset = coarse.sorted.positions.at(other) - local;
                if offset.length_squared() >= reach * reach || pairs.len() - first == MOST_NEIGHBOURS {
                    continue;
                }
                let is_hidden =
                    fine.contacts(place).iter().any(|it| it.hides(offset * coarse.size / fine.size))
                        || coarse.contacts(other).iter().any(|it| it.hides(-offset));
                if !is_hidden {
                    let (weight, slope) = spline(offset.length() * coarse.size / mean);
                    let way = offset.normalize_or(Vec3::Y);
                    pairs.push(Pair { parts: both, places: [place, other], way, weight, slope });
                }
            }
        }
        pairs
    };
    fine.sorted.slabs.par_iter().flat_map_iter(of_slab).collect()
}

/// Applies the friction between the fluids, and helps the lighter up.
pub(super) fn rub_and_part(pairs: &[Pair], parts: &[Part], velocities: &mut [f32x4], dt: f32) {
    for pair in pairs {
        let [a, b] = pair.parts.map(|at| &parts[at]);
        let (i, j) = (a.places.start + pair.places[0], b.places.start + pair.places[1]);
        // As a share of the mass that the two have against each other.
        let lightness = (a.fluid.point_mass() / b.fluid.point_mass()) as f32;
        let (to_a, to_b) = (1.0 / (1.0 + lightness), lightness / (1.0 + lightness));

        let [thick_a, thick_b] = [a, b].map(|part| part.kinematic_viscosity().max(eddies(part.pace.pull)));
        let grip = 4.0 * thick_a * thick_b / (thick_a + thick_b) * dt / PER_WEIGHT * pair.slope * pair.slope;
        let closing = sum((velocities[j] - velocities[i]) * lanes(pair.way));
        let change = pair.way * (closing * grip / (1.0 + grip))
            + parting(pair, [a, b], vector(velocities[i] - velocities[j])) * dt;
        velocities[i] += lanes(change * to_a);
        velocities[j] -= lanes(change * to_b);
    }
}

/// The acceleration of a pair's first point past its second, which it is passing at this velocity.
fn parting(pair: &Pair, [a, b]: [&Part; 2], velocity: Vec3) -> Vec3 {
    let contrast = ((b.fluid.density - a.fluid.density) / b.fluid.density.max(a.fluid.density)) as f32;
    let support = a.sorted.points[pair.places[0]].support.midpoint(b.sorted.points[pair.places[1]].support);
    let Some(way) = (support * contrast).try_normalize() else { return Vec3::ZERO };
    let pull = (support.length() / a.fluid.spacing as f32).min(a.pace.pull) * a.size;
    let haste = velocity.dot(way) / (FASTEST_PARTING * (pull * a.size.midpoint(b.size)).sqrt());
    // Most for one that has all the way to go, and nothing for one that is past.
    let need = (contrast.abs() / PLAIN_CONTRAST).min(1.0) * (1.0 + way.dot(pair.way));
    way * (PARTING * pull * pair.weight * need * (1.0 - haste).clamp(0.0, 1.0))
}
