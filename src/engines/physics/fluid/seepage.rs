//! Water gets under a box that lies on the floor, and points are too big to. So where a body's underside is dry, it is
//! given the pressure that is found round its foot.

use glam::{DVec3, Vec3};

use super::contacts::Backing;
use super::movers::Movers;
use super::part::Part;
use super::{CoupledBodies, Units};

/// In spacings: how near a point must be to wet a surface, and how high a body's foot is.
const WET: f32 = 0.8;
const FOOT: f64 = 1.5;
/// An underside that has this share of the points that would fit there is all wet.
const FULLY_WET: f64 = 0.6;
/// Makes water on two sides that meet, as in the corner of a tank, count as all round. On one side it counts for nothing.
const SURROUNDING: f32 = 3.5;

#[derive(Clone, Copy, Default)]
struct Wetting {
    /// The area of the points right under it, and all that any push it up by.
    under: f32,
    lift: f32,
    /// Over the points beside its foot: their area, their impulses and their normals.
    beside: f32,
    impulse: f32,
    normals: Vec3,
}

pub(super) fn seep(parts: &[Part], movers: &Movers, down: DVec3, units: Units, near: &mut CoupledBodies) {
    // By body, how far down its top and its bottom are from its centre.
    let mut spans = vec![(0.0_f64, 0.0_f64); near.bodies.len()];
    for shape in &near.shapes {
        let (centre, (top, bottom)) = (near.bodies[shape.body].start.position, &mut spans[shape.body]);
        let [low, high] = [shape.bounds.min, shape.bounds.max].map(|corner| (corner - centre) * down);
        (*top, *bottom) = (top.min(low.min(high).element_sum()), bottom.max(low.max(high).element_sum()));
    }
    let mut wettings = vec![Wetting::default(); spans.len()];
    let slabs = parts.iter().flat_map(|part| part.sorted.slabs.iter().map(|slab| (part.size, slab)));
    let coupled = slabs.flat_map(|(size, slab)| slab.coupled.iter().map(move |row| (size, slab, *row)));
    for (size, slab, row) in coupled {
        let (row, area) = (&slab.rows[row], size * size);
        for contact in slab.contacts[row.contacts.clone()].iter().filter(|contact| contact.distance < WET) {
            let Backing::Body(body) = contact.backing else { continue };
            let body = body as usize;
            let (wetting, facing) = (&mut wettings[body], contact.normal.dot(down.as_vec3()));
            let impulse = (contact.push + contact.slope * row.impulse) * contact.mass;
            wetting.under += area * f32::from(facing > 0.9);
            wetting.lift += facing.max(0.0) * impulse;
            // What is inside a pail cannot get under it.
            if facing.abs() < 0.5
                && contact.arm.reject_from_normalized(down.as_vec3()).dot(contact.normal) > 0.0
                && contact.arm.as_dvec3().dot(down) > spans[body].1 / units.length - FOOT * f64::from(size)
            {
                wetting.beside += area;
                wetting.impulse += impulse;
                wetting.normals += contact.normal * area;
            }
        }
    }
    for (((body, free), (top, bottom)), wetting) in
        near.bodies.iter_mut().zip(&movers.bodies).zip(spans).zip(wettings)
    {
        let footprint = body.volume / (bottom - top) / (units.length * units.length);
        if wetting.beside > 0.0 && bottom > top && f64::from(wetting.under) < FULLY_WET * footprint {
            let surrounded =
                (SURROUNDING * (1.0 - wetting.normals.length() / wetting.beside)).clamp(0.0, 1.0);
            let each = f64::from(surrounded * wetting.impulse / wetting.beside);
            let missing = (each * footprint - f64::from(wetting.lift)).max(0.0);
            body.push(-down * (free.share * missing * units.mass * units.length), DVec3::ZERO);
        }
    }
}
