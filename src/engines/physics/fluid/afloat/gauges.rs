//! Upright lines of probes, which tell what the fluid would be like where something is if that were not there.

use glam::{DVec3, Vec3};

use super::{SHARPEST, Water};
use crate::engines::physics::engine::{CoupledShape, Gap};
use crate::engines::physics::fluid::Solids;
use crate::engines::physics::fluid::kernel::vector;
use crate::geometry::Bounds;

/// So many stand round something that the points cannot enter.
const RING: usize = 12;
/// In spacings from its outermost samples: clear of the dip that the surface makes beside it, or nearer if a wall is there.
const CLEARANCES: [f64; 3] = [3.0, 2.0, 1.4];
/// One that is nearer than this stands in a slot, where the points cannot find their level.
const CRAMPED: f64 = 1.6;
/// A ring is blurred over this many spacings. Shorter waves are of the body's own making, and to follow them would rock it
/// harder and harder.
const RIPPLES: f64 = 5.0;
/// Those that stand in something small are this many spacings apart, if it is not too long for the most of them.
const APART: f64 = 1.5;
const MOST_GAUGES: usize = 16;
const MOST_PROBES: f64 = 32.0;
/// How fast the blurred fluid fills space, for each spacing below a flat surface.
const FILL_SLOPE: f64 = 0.58;
/// A pool's surface may be this steep, and this many spacings out of true besides.
const STEEPEST: f64 = 0.3;
const ROUGHNESS: f64 = 0.75;

/// The means over some space, in which what is dry counts as zero.
#[derive(Clone, Copy, Default)]
pub(super) struct Reading {
    pub wet: f64,
    /// The force on a unit of volume.
    pub buoyancy: DVec3,
    /// These two fade out over a spacing, so that spray has some.
    pub density: f64,
    pub viscosity: f64,
    /// Of what fluid there is.
    pub velocity: DVec3,
    /// The density that is lost for each unit of height, where the surface is.
    pub waterline: f64,
}

struct Gauge {
    /// At the lower end.
    foot: DVec3,
    /// From the bottom up; `None` in or behind something solid.
    probes: Vec<Option<Reading>>,
}

pub(super) struct Gauges {
    gauges: Vec<Gauge>,
    up: DVec3,
    /// The height that each probe stands for.
    step: f64,
    /// Of what they measure.
    height: f64,
    /// Gauges that are within this distance of a point count about the same there.
    blur: f64,
    spacing: f64,
}

/// Of a point at this offset in spacings. Those of a full space add up to 1.
pub(super) fn weight(offset: Vec3) -> f64 {
    let bump = f64::from(1.0 - offset.length_squared() / 4.0);
    315.0 / (512.0 * std::f64::consts::PI) * bump * bump * bump
}

/// The share of that weight which lies in front of a wall this many spacings away.
fn in_front(distance: f64) -> f64 {
    let (x, square) = ((distance / 2.0).clamp(-1.0, 1.0), (distance * distance / 4.0).min(1.0));
    0.5 + x * (315.0 + square * (-420.0 + square * (378.0 + square * (-180.0 + square * 35.0)))) / 256.0
}

impl Gauges {
    /// For something that has these samples, each with its height. `None` if they are all dry.
    pub fn new(
        water: &Water,
        samples: &[(DVec3, f64)],
        is_small: bool,
        felt: &[usize],
        solids: &Solids,
    ) -> Option<Gauges> {
        let (up, spacing) = (water.up(), water.spacing);
        let (low, high) =
            samples.iter().fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), (at, height)| {
                (low.min(at.dot(up) - height / 2.0), high.max(at.dot(up) + height / 2.0))
            });
        let region = Bounds::of(samples.iter().map(|(at, _)| *at)).grown((CLEARANCES[0] + 3.0) * spacing);
        if samples.is_empty() || !water.parts.iter().any(|part| part.bounds.meets(region)) {
            return None;
        }
        // A ring goes deeper than a raft does, to find the pool under it.
        let below = if is_small { 0.0 } else { spacing };
        let span = (high - low + below).max(SHARPEST * spacing);
        let count = (span / (0.7 * spacing)).ceil().clamp(2.0, MOST_PROBES);
        let (step, base) = (span / count, (low - below).midpoint(high) - span / 2.0);
        let flat: Vec<DVec3> = samples.iter().map(|(at, _)| at + up * (base - at.dot(up))).collect();

        let is_tank = |body: usize| {
            solids.tanks.iter().any(|(tank, own)| *own == Some(body) && tank.is_under(samples[0].0))
        };
        let shapes = felt.iter().map(|at| &solids.near.shapes[*at]);
        let shapes: Vec<&CoupledShape> =
            shapes.filter(|it| it.bounds.meets(region) && !is_tank(it.body)).collect();
        let gauge = |(foot, inwards): (DVec3, DVec3)| {
            // Where there is less room than a ring would like, it stands nearer.
            let middle = foot + up * (span / 2.0);
            let tanks = solids.tanks.iter().filter(|(tank, _)| !is_small && tank.is_under(samples[0].0));
            let moved = tanks.fold(middle, |middle, (tank, _)| tank.keep(DVec3::MAX, middle, spacing));
            let foot = foot + (moved - middle).reject_from_normalized(up);
            let probe = |index: usize| {
                let spot = foot + up * (step * (index as f64 + 0.5));
                let open = openness(spot, inwards, samples[0].0, &shapes, solids, spacing)?;
                Some(water.probe(spot, open, step))
            };
            let probes: Vec<_> = (0..count as usize).map(probe).collect();
            probes.iter().any(Option::is_some).then_some(Gauge { foot, probes })
        };
        let (gauges, blur) = if is_small {
            (within(&flat, spacing).into_iter().filter_map(gauge).collect(), 0.5 * spacing)
        } else {
            (around(&flat, up, spacing, gauge), RIPPLES * spacing)
        };
        Some(Gauges { gauges, up, step, height: high - low, blur, spacing }).filter(|it| it.densest() > 0.0)
    }

    pub fn height(&self) -> f64 {
        self.height
    }

    pub fn densest(&self) -> f64 {
        self.gauges
            .iter()
            .flat_map(|it| it.probes.iter().flatten())
            .fold(0.0, |most, it| it.density.max(most))
    }

    pub fn wet_spots(&self) -> impl Iterator<Item = DVec3> {
        self.gauges.iter().flat_map(move |gauge| {
            let wet = gauge.probes.iter().enumerate().filter(|(_, it)| it.is_some_and(|it| it.density > 0.0));
            wet.map(move |(index, _)| gauge.foot + self.up * (self.step * (index as f64 + 0.5)))
        })
    }

    /// From 0 to 1, how surely they stand in one pool, which something holds up against this acceleration.
    pub fn trust(&self, pull: f64) -> f64 {
        let (mut held, mut levels) = (1.0_f64, Vec::new());
        for gauge in &self.gauges {
            let probes =
                || gauge.probes.iter().enumerate().filter_map(|(index, it)| Some((index as f64, (*it)?)));
            let lift =
                |it: Reading| if it.density > 0.0 { it.buoyancy.length() / it.density / pull } else { 0.0 };
            held = held.min(2.0 * probes().fold(0.0, |most, (_, it)| lift(it).max(most)));
            // What is solid at the top or at the bottom may hide the surface.
            let wet: f64 = probes().map(|(_, it)| it.wet).sum();
            let dry: f64 = probes().map(|(_, it)| 1.0 - it.wet).sum();
            levels.push((gauge.foot, wet * self.step, (gauge.probes.len() as f64 - dry) * self.step));
        }
        let mut excess = 0.0_f64;
        for (foot, least, _) in &levels {
            for (other, _, most) in &levels {
                excess = excess
                    .max((least - most) / (ROUGHNESS * self.spacing + STEEPEST * foot.distance(*other)));
            }
        }
        if levels.len() < 2 { 0.0 } else { held * (2.0 - excess).clamp(0.0, 1.0) }
    }

    /// Over this height about a point. The nearer gauges count for more.
    pub fn read(&self, point: DVec3, height: f64) -> Reading {
        let (mut sum, mut total, mut flowing) = (Reading::default(), 0.0, 0.0);
        for gauge in &self.gauges {
            let (offset, last) = (point - gauge.foot, gauge.probes.len() as f64);
            let (middle, half) = (offset.dot(self.up) / self.step, height / self.step / 2.0);
            let (from, to) = ((middle - half).clamp(0.0, last - 1e-3), (middle + half).clamp(1e-3, last));
            let apart = offset.reject_from_normalized(self.up).length_squared() / (self.blur * self.blur);
            for index in from as usize..to.ceil() as usize {
                // One that is in the floor reads as the next above it does.
                let Some(probe) = gauge.probes[index..].iter().take(2).flatten().next() else { continue };
                let share = (to.min(index as f64 + 1.0) - from.max(index as f64)) / (1.0 + apart);
                sum.wet += probe.wet * share;
                sum.buoyancy += probe.buoyancy * share;
                sum.density += probe.density * share;
                sum.viscosity += probe.viscosity * share;
                sum.velocity += probe.velocity * (probe.density * share);
                sum.waterline += probe.waterline * share;
                (total, flowing) = (total + share, flowing + probe.density * share);
            }
        }
        let (scale, flowing) = (1.0 / f64::max(total, 1e-100), f64::max(flowing, 1e-100));
        Reading {
            wet: sum.wet * scale,
            buoyancy: sum.buoyancy * scale,
            density: sum.density * scale,
            viscosity: sum.viscosity * scale,
            velocity: sum.velocity / flowing,
            waterline: sum.waterline * scale,
        }
    }
}

impl Water<'_> {
    /// The share of the space about a point that is fluid.
    pub(super) fn fill(&self, point: DVec3) -> f64 {
        self.parts.iter().flat_map(|part| part.around(point)).map(|(_, offset)| weight(offset)).sum()
    }

    /// Over this height about a point, where this share of the space around is not solid.
    fn probe(&self, point: DVec3, open: f64, height: f64) -> Reading {
        let (mut sum, mut fill) = (Reading::default(), 0.0);
        for part in self.parts {
            for (place, offset) in part.around(point) {
                let (weight, point) = (weight(offset), &part.sorted.points[place]);
                let mass = weight * part.fluid.density;
                sum.buoyancy += point.support.as_dvec3() * mass;
                sum.density += mass;
                sum.viscosity += weight * part.fluid.viscosity;
                sum.velocity += vector(self.velocities[part.places.start + place]).as_dvec3() * mass;
                fill += weight;
            }
        }
        if fill < 1e-9 {
            return Reading::default();
        }
        let depth = (fill / open - 0.5) / FILL_SLOPE * self.spacing;
        let wet_at = |depth: f64, over: f64| (0.5 + depth / over.min(self.spacing)).clamp(0.0, 1.0);
        let (wet, blur) = (wet_at(depth, height), 0.5 * self.spacing);
        let sprayed = wet.max(fill / open).min(1.0) / fill;
        let crossing = wet_at(depth + height.min(self.spacing) / 2.0, blur)
            - wet_at(depth - height.min(self.spacing) / 2.0, blur);
        Reading {
            wet,
            buoyancy: sum.buoyancy * (wet / fill),
            density: sum.density * sprayed,
            viscosity: sum.viscosity * sprayed,
            velocity: sum.velocity * (self.units.length / sum.density),
            waterline: sum.density / fill * crossing / height,
        }
    }
}

/// The feet of gauges in something small.
fn within(flat: &[DVec3], spacing: f64) -> Vec<(DVec3, DVec3)> {
    let apart = (Bounds::of(flat.iter().copied()).size().length() / MOST_GAUGES as f64).max(APART * spacing);
    // Each stands in the middle of the samples that it reads for.
    let mut groups: Vec<(DVec3, DVec3, f64)> = Vec::new();
    for &point in flat {
        match groups.iter_mut().find(|(first, ..)| first.distance(point) < apart) {
            Some((_, sum, count)) => (*sum, *count) = (*sum + point, *count + 1.0),
            None => groups.push((point, point, 1.0)),
        }
    }
    groups.into_iter().map(|(_, sum, count)| (sum / count, DVec3::ZERO)).collect()
}

/// A ring of gauges. `gauge` is given a foot, and the way back to what it stands beside.
fn around(
    flat: &[DVec3],
    up: DVec3,
    spacing: f64,
    gauge: impl Fn((DVec3, DVec3)) -> Option<Gauge>,
) -> Vec<Gauge> {
    let ((east, north), middle) = (up.any_orthonormal_pair(), flat.iter().sum::<DVec3>() / flat.len() as f64);
    let stand = |index: usize| {
        let (sine, cosine) = libm::sincos(std::f64::consts::TAU * index as f64 / RING as f64);
        let way = east * cosine + north * sine;
        let reach = flat.iter().fold(0.0, |most, point| (point - middle).dot(way).max(most));
        CLEARANCES.into_iter().find_map(|clearance| {
            let out = reach + clearance * spacing;
            gauge((middle + way * out, -way * out.min((clearance + 0.6) * spacing)))
        })
    };
    let has_room = |it: &Gauge| flat.iter().all(|point| point.distance(it.foot) > CRAMPED * spacing);
    let (mut gauges, cramped): (Vec<_>, Vec<_>) = (0..RING).filter_map(stand).partition(has_room);
    if gauges.len() < 2 {
        gauges.extend(cramped);
    }
    gauges
}

/// The share of the space about a probe that is not solid. `None` if it is in something, or outside a tank that `inner`
/// is in, or if a wall lies a little way `inwards` of it.
fn openness(
    spot: DVec3,
    inwards: DVec3,
    inner: DVec3,
    shapes: &[&CoupledShape],
    solids: &Solids,
    spacing: f64,
) -> Option<f64> {
    let mut gaps = Vec::new();
    for (tank, _) in solids.tanks.iter().filter(|(tank, _)| tank.is_under(inner)) {
        let (walls, local) = (tank.walls(), tank.local(spot));
        let (above, below) = (local - walls.min, walls.max - local);
        let sides = [
            (above.x, DVec3::X),
            (above.y, DVec3::Y),
            (above.z, DVec3::Z),
            (below.x, DVec3::NEG_X),
            (below.z, DVec3::NEG_Z),
        ];
        let near = sides.into_iter().filter(|(distance, _)| *distance < 2.0 * spacing);
        gaps.extend(near.map(|(distance, normal)| Gap { distance, normal: tank.place.rotation * normal }));
    }
    let reach = inwards.length().max(2.0 * spacing);
    for shape in shapes {
        let body = &solids.near.bodies[shape.body];
        let point = body.place().then(shape.offset).inverse();
        let (local, turn) = (point.apply(spot), point.rotation.conjugate());
        if shape.own_bounds.distance_squared(local) < reach * reach
            && let Some(gap) = shape.gap_to_point(local, reach).map(|gap| gap.turned(turn))
        {
            if body.inverse_mass == 0.0 && inwards.dot(gap.normal) < -gap.distance.max(0.7 * inwards.length())
            {
                return None;
            }
            gaps.push(gap);
        }
    }
    gaps.extend(solids.skins.iter().filter_map(|skin| skin.gap(spot, 2.0 * spacing)));
    gaps.sort_by(|a, b| a.distance.total_cmp(&b.distance));
    // A floor on a floor is counted once.
    let is_new = |index: &usize| gaps[..*index].iter().all(|it| it.normal.dot(gaps[*index].normal) < 0.9);
    let open = (0..gaps.len()).filter(is_new).map(|index| in_front(gaps[index].distance / spacing)).product();
    gaps.first().is_none_or(|nearest| nearest.distance > -0.2 * spacing).then_some(open)
}
