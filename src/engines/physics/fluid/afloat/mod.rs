//! Floating and sinking.
//!
//! Points under pressure jam as sand does, so they would bear a stone that should sink, and they cannot feel what is
//! smaller than they are. So what lies in a pool gets Archimedes' buoyancy and the drag of its shape, from gauges that
//! read the fluid around it, and only a share of the points' own push. That share is all of it where the pool is not
//! calm, or is not all round: under a jet, behind a dam, or for a boat. The points pass through what is small.

mod gauges;
mod hull;

use gauges::{Gauges, Reading};
use glam::{DMat3, DVec3};
use hull::Sample;
pub(super) use hull::{Hull, SMALL, hulls, middle_side};
use wide::f32x4;

use super::contacts::Backing;
use super::kernel::{lanes, vector};
use super::part::Part;
use super::{Solids, Units};
use crate::engines::physics::engine::CoupledBody;
use crate::engines::physics::{crossing, outer};

/// Of a flat face. A ball, which fills half its box, comes to 0.6 by the same rule.
const DRAG: f64 = 0.95;
/// The waves that bobbing makes damp it by this many times density × area × √(acceleration × height).
const WAVE_DAMPING: f64 = 0.5;
/// The least share of the points' push that something feels, for each spacing of its thickness. Jammed points bear a few
/// spacings' depth of fluid, and this leaves that far less than any weight that should matter.
const LEAST_SHARE: f64 = 0.004;
/// Points that pass a surface this fast, in units of √(spacing × acceleration), are flowing and not jammed.
const FLOWING: f64 = 2.5;
/// Something goes from dry to wet over at least this many spacings.
const SHARPEST: f64 = 0.2;

/// The fluids of a substep, as what lies in them meets them.
pub(super) struct Water<'a> {
    pub parts: &'a [Part],
    pub velocities: &'a mut [f32x4],
    pub units: Units,
    /// The coarsest.
    pub spacing: f64,
    pub gravity: DVec3,
    pub dt: f64,
}

/// What resists a body's motion: the impulse, and how that falls as its velocity and spin rise.
struct Resistance {
    impulse: DVec3,
    moment: DVec3,
    linear: DMat3,
    /// The moment by the velocity.
    mixed: DMat3,
    angular: DMat3,
}

impl Water<'_> {
    /// Pushes the free bodies. Returns the share of the points' push that each body is still to feel. `felt` are the
    /// indices of the shapes that points cannot pass through.
    pub fn bear_bodies(&mut self, hulls: &[Option<Hull>], felt: &[usize], solids: &mut Solids) -> Vec<f64> {
        let rushes = self.rushes(hulls.len(), |backing| match backing {
            Backing::Body(body) => Some(body as usize),
            _ => None,
        });
        let mut shares = vec![1.0; hulls.len()];
        for (index, hull) in hulls.iter().enumerate() {
            let Some(hull) = hull else { continue };
            let body = &solids.near.bodies[index];
            let is_near = |part: &Part| {
                solids.near.shapes[hull.shapes.clone()]
                    .iter()
                    .any(|it| it.is_near(body, part.bounds, self.spacing))
            };
            if !self.parts.iter().any(is_near) {
                continue;
            }
            let samples = hull.samples(&solids.near, self.spacing, self.up());
            let spots: Vec<(DVec3, f64)> = samples.iter().map(|it| (it.position, it.height)).collect();
            let Some(gauges) = Gauges::new(self, &spots, hull.is_small, felt, solids) else { continue };
            if !hull.is_small {
                let holds = hull.holds(&solids.near, self.spacing);
                let is_flooded = || {
                    spots.iter().all(|(at, height)| gauges.read(*at, *height).wet > 0.9)
                        && holds.iter().all(|at| self.fill(*at) > 0.3)
                };
                if !holds.is_empty() && !is_flooded() {
                    continue;
                }
                shares[index] = self.share(&gauges, rushes[index], hull.thickness);
            }
            let part = if hull.is_small { 1.0 } else { 1.0 - shares[index] };
            if part > 0.0 {
                let drag = self.bear(&mut solids.near.bodies[index], hull, &samples, &gauges, part);
                if hull.is_small {
                    self.stir(&gauges, -drag);
                }
            }
        }
        shares
    }

    /// The same for the skins that have an inside, which are pushed at their points.
    pub fn bear_skins(&mut self, felt: &[usize], solids: &mut Solids) {
        let ends: Vec<usize> = solids
            .skins
            .iter()
            .scan(0, |end, it| {
                *end += it.len();
                Some(*end)
            })
            .collect();
        let rushes = self.rushes(ends.len(), |backing| match backing {
            Backing::Skin([knot, ..]) => Some(ends.partition_point(|end| *end <= knot as usize)),
            _ => None,
        });
        for (index, rush) in rushes.into_iter().enumerate() {
            let (skin, up) = (&solids.skins[index], self.up());
            if !skin.is_solid() {
                continue;
            }
            let spots: Vec<(DVec3, f64)> = skin.points.iter().map(|point| (*point, 0.0)).collect();
            let Some(gauges) = Gauges::new(self, &spots, skin.is_small, felt, solids) else { continue };
            let (areas, thickness) = skin.areas_and_thickness();
            let share = if skin.is_small { 0.0 } else { self.share(&gauges, rush, thickness) };
            let top = skin.points.iter().fold(f64::NEG_INFINITY, |top, point| point.dot(up).max(top));
            let skin = &mut solids.skins[index];
            skin.share = share;
            for (at, area) in areas.into_iter().enumerate() {
                let (point, depth) = (skin.points[at], top - skin.points[at].dot(up));
                let above = gauges.read(point + up * (depth / 2.0), depth.max(SHARPEST * self.spacing));
                let (here, size) = (gauges.read(point, SHARPEST * self.spacing), area.length());
                let slip = here.velocity - skin.velocities[at];
                // Half of the drag is on the side that leads, and half on the one that trails.
                let form = 0.25 * DRAG * here.density * slip.dot(area).abs();
                let stokes = 3.0 * here.viscosity * size / (thickness + self.spacing * SHARPEST);
                let bobbing =
                    WAVE_DAMPING * (self.pull() * thickness).sqrt() * here.density * area.dot(up).abs();
                let is_afloat = 1.0 - gauges.read(point + up * depth, SHARPEST * self.spacing).wet;
                let grip = (form + stokes + bobbing * is_afloat) * self.dt * (1.0 - share);
                let pressure = above.buoyancy.dot(up) * depth * (1.0 - share);
                skin.press(at, slip * grip - area * (pressure * self.dt), grip);
            }
        }
    }

    fn up(&self) -> DVec3 {
        -self.gravity.normalize_or(DVec3::NEG_Y)
    }

    fn pull(&self) -> f64 {
        f64::from(self.parts[0].pace.pull) * self.parts[0].fluid.spacing
    }

    /// For each of some surfaces, the mean fourth power of the speed of the points along it, over that of [`FLOWING`].
    fn rushes(&self, count: usize, surface: impl Fn(Backing) -> Option<usize>) -> Vec<f64> {
        let mut sums = vec![(0.0, 0.0); count];
        let scale = self.units.length * self.units.length / (FLOWING * FLOWING * self.spacing * self.pull());
        for (place, contact) in self.parts.iter().flat_map(Part::coupled_contacts) {
            if let Some(at) = surface(contact.backing) {
                let square =
                    f64::from(vector(self.velocities[place]).distance_squared(contact.velocity)) * scale;
                sums[at] = (sums[at].0 + square * square, sums[at].1 + 1.0);
            }
        }
        sums.into_iter().map(|(sum, count): (f64, f64)| sum / count.max(1.0)).collect()
    }

    fn share(&self, gauges: &Gauges, rush: f64, thickness: f64) -> f64 {
        let least = (LEAST_SHARE * thickness / self.spacing).min(1.0);
        1.0 - gauges.trust(self.pull()) * (1.0 - least) / (1.0 + rush * rush)
    }

    /// Gives a body a part of its buoyancy and its drag. Returns the impulse of the drag.
    fn bear(
        &self,
        body: &mut CoupledBody,
        hull: &Hull,
        samples: &[Sample],
        gauges: &Gauges,
        part: f64,
    ) -> DVec3 {
        let (centre, up, time) = (body.start.position + body.travel, self.up(), self.dt * part);
        let volume: f64 = samples.iter().map(|sample| sample.volume).sum();
        let mut before = body.velocity;
        before.add(body.acceleration, -self.dt);
        // What is very light would leap out of a sharper surface in one substep.
        let leap = 2.0 * self.pull() * self.dt * self.dt * gauges.densest() * volume * body.inverse_mass;
        let blur = leap.max(SHARPEST * self.spacing);
        let readings: Vec<Reading> =
            samples.iter().map(|it| gauges.read(it.position, it.height.max(blur))).collect();
        for (sample, reading) in samples.iter().zip(&readings) {
            let impulse = reading.buoyancy * (sample.volume * time);
            body.push(impulse, (sample.position - centre).cross(impulse));
        }

        let wave_speed = (self.pull() * gauges.height().max(blur)).sqrt();
        let mut resistance = Resistance::NONE;
        for (sample, reading) in samples.iter().zip(&readings) {
            let arm = sample.position - centre;
            let speed = reading.velocity.distance(before.at(arm));
            let stokes = 3.0 * std::f64::consts::PI * reading.viscosity * hull.girth / volume;
            let by_axis = (0.5 * DRAG * reading.density * speed) / sample.sides + stokes;
            let grip = sample.axes
                * DMat3::from_diagonal(by_axis * (sample.volume * time))
                * sample.axes.transpose();
            resistance.add(arm, grip, reading.velocity - body.velocity.at(arm));
            if reading.waterline > 0.0 {
                // Against the velocity that it had: it may bear a load that is not among its accelerations.
                let grip = WAVE_DAMPING * wave_speed * reading.waterline * sample.volume * time;
                let slip = reading.velocity - before.at(arm);
                resistance.add(arm, outer(up, up) * grip, slip);
            }
        }
        resistance.apply(body)
    }

    /// Spreads an impulse over the points around some gauges.
    fn stir(&mut self, gauges: &Gauges, impulse: DVec3) {
        let mut near = Vec::new();
        for (spot, part) in
            gauges.wet_spots().flat_map(|spot| self.parts.iter().map(move |part| (spot, part)))
        {
            let weighed = |(place, offset)| {
                (part.places.start + place, gauges::weight(offset), part.fluid.point_mass())
            };
            near.extend(part.around(spot).map(weighed));
        }
        let (mass, most) =
            near.iter().fold((0.0, 0.0), |(all, most), it| (all + it.1 * it.2, it.1.max(most)));
        if mass > 0.0 {
            // A few points cannot stop a heavy thing, and must not be flung off faster than it goes.
            let limit = self.spacing / self.dt * 0.25 / most;
            let change = ((impulse / mass).clamp_length_max(limit) / self.units.length).as_vec3();
            near.into_iter().for_each(|(at, weight, _)| self.velocities[at] += lanes(change * weight as f32));
        }
    }
}

impl Resistance {
    const NONE: Resistance = Resistance {
        impulse: DVec3::ZERO,
        moment: DVec3::ZERO,
        linear: DMat3::ZERO,
        mixed: DMat3::ZERO,
        angular: DMat3::ZERO,
    };

    /// `grip` turns the fluid's velocity past a part of the body into an impulse.
    fn add(&mut self, arm: DVec3, grip: DMat3, slip: DVec3) {
        let cross = crossing(arm);
        let (impulse, mixed) = (grip * slip, cross * grip);
        self.impulse += impulse;
        self.moment += arm.cross(impulse);
        self.linear += grip;
        self.mixed += mixed;
        self.angular -= mixed * cross;
    }

    /// By the backward Euler method, so that no drag is too strong. Returns the impulse.
    fn apply(&self, body: &mut CoupledBody) -> DVec3 {
        let (inverse_mass, inverse_inertia) = (body.inverse_mass, body.inverse_inertia);
        let yielding = (DMat3::IDENTITY + self.linear * inverse_mass).inverse() * inverse_mass;
        let angular = self.angular - self.mixed * yielding * self.mixed.transpose();
        let moment = self.moment - self.mixed * (yielding * self.impulse);
        let moment = (DMat3::IDENTITY + angular * inverse_inertia).inverse() * moment;
        let impulse =
            yielding * (self.impulse - self.mixed.transpose() * (inverse_inertia * moment)) / inverse_mass;
        body.push(impulse, moment);
        impulse
    }
}
