//! Cloth: a grid of points of one mass, solved by position-based dynamics in many small steps.
//!
//! The engine has cloth of its own, but at a speed that can be watched it stretches like rubber. Ours is stepped
//! just after the engine, against the bodies as they moved in that step, and then pushes them back.

mod air;
mod contacts;
mod layers;
mod mover;
mod sheet;
mod threads;

use std::sync::Arc;

use glam::DVec3;
use mover::MovingBody;
pub(crate) use sheet::{Sheet, smooth_mesh};

use super::engine::{Burden, Conditions, CoupledBodies, CoupledBody, During, Engine, Owner, Skin};
use super::{EARTH_GRAVITY, RigidTransform};
use crate::geometry::Bounds;

/// Contacts and the air are looked at once in so many small steps, which make a round.
const STEPS_IN_A_ROUND: usize = 4;
const MOST_ROUNDS: f64 = 64.0;
/// A pull crosses about one cell in a small step. At this many times the speed of a fall of the cloth's own length,
/// hanging cloth stretches by a few parts in a thousand.
const SPEED_OF_A_PULL: f64 = 10.0;
/// Pinned cloth takes this many times the rounds while it may have a body to bear, which would stretch it like rubber.
const ROUNDS_UNDER_LOAD: f64 = 3.0;
/// At worst, when it is crumpled.
const COST_OF_SELF_COLLISION: usize = 20;

/// What a cloth is made of. The first three run from 0, which does not give at all, to 1.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Fabric {
    /// The share by which it lengthens when it hangs from its top edge.
    pub stretch: f64,
    pub shear: f64,
    pub bend: f64,
    pub friction: f64,
    pub has_self_collision: bool,
}

#[derive(Clone)]
pub(crate) struct Cloth {
    pub sheet: Sheet,
    pub fabric: Fabric,
    pub mass: f64,
    pub points: Vec<DVec3>,
    pub velocities: Vec<DVec3>,
    /// Besides gravity.
    pub acceleration: DVec3,
    pub air: air::Air,
    /// By body near it, how hard the two pressed on each other in the last step.
    impulses: Vec<f64>,
    /// By point, its own share of the mass that moves with it; or 0 if it is pinned.
    freedoms: Vec<f64>,
    /// By point, what other solvers press on it with, over its own mass.
    pressures: Vec<DVec3>,
    triangles: Arc<[[u32; 3]]>,
    /// Each pinned point, and where it must be after the next step.
    pins: Vec<(usize, DVec3)>,
}

impl Conditions {
    /// Fabrics are described by how they hang on earth, whatever the scene's gravity.
    fn earth_gravity(self) -> f64 {
        EARTH_GRAVITY * self.metre
    }
}

impl Cloth {
    /// Of a light cotton, in kilograms a square metre.
    pub const USUAL_WEIGHT: f64 = 0.15;

    /// `seed` sets its gusts apart from those of others.
    pub fn new(sheet: Sheet, place: RigidTransform, fabric: Fabric, mass: f64, seed: u64) -> Cloth {
        let points: Vec<DVec3> = (0..sheet.len()).map(|at| place.apply(sheet.rippled(at, seed))).collect();
        let (velocities, freedoms) = (vec![DVec3::ZERO; points.len()], vec![1.0; points.len()]);
        let (acceleration, air) = (DVec3::ZERO, air::Air::new(seed));
        let (impulses, pins) = (Vec::new(), Vec::new());
        let halves = sheet.quads().flat_map(|[a, b, c, d]| [[a, c, b], [b, c, d]]);
        let (triangles, pressures) = (halves.map(|it| it.map(|at| at as u32)).collect(), Vec::new());
        Cloth {
            sheet,
            fabric,
            mass,
            points,
            velocities,
            acceleration,
            air,
            impulses,
            freedoms,
            pressures,
            triangles,
            pins,
        }
    }

    /// For the tick that is about to be taken, in which its pins go to their places.
    pub fn skin(&self, owner: Owner, dt: f64) -> Skin {
        let (mut velocities, lightness) = (self.velocities.clone(), self.points.len() as f64 / self.mass);
        self.pins.iter().for_each(|&(at, goal)| velocities[at] = (goal - self.points[at]) / dt);
        Skin {
            owner,
            points: self.points.clone(),
            velocities,
            inverse_masses: self.freedoms.iter().map(|freedom| freedom * lightness).collect(),
            triangles: self.triangles.clone(),
            is_solid: false,
            thickness: self.sheet.thickness(),
            friction: self.fabric.friction,
            burdens: Vec::new(),
        }
    }

    /// Takes these on in place of those that it had.
    fn bear(&mut self, burdens: &[Burden], dt: f64) {
        let (own, count) = (self.mass / self.points.len() as f64, self.points.len());
        let burden = |at: usize| burdens.get(at).copied().unwrap_or_default();
        self.freedoms = (0..count).map(|at| own / (own + burden(at).mass)).collect();
        self.pressures = (0..count).map(|at| burden(at).impulse / (own * dt)).collect();
        self.pins.iter().for_each(|(at, _)| self.freedoms[*at] = 0.0);
    }

    /// Has these points reach these places by the end of the next step, and stay there.
    pub fn pin(&mut self, pins: impl IntoIterator<Item = (usize, DVec3)>) {
        self.pins = pins.into_iter().collect();
        self.pins.iter().for_each(|(at, _)| self.freedoms[*at] = 0.0);
    }

    /// Moves, and adds to the velocity of, the points that are not pinned.
    pub fn nudge(&mut self, shift: DVec3, kick: DVec3) {
        for (at, &freedom) in self.freedoms.iter().enumerate() {
            self.points[at] += shift * freedom;
            self.velocities[at] += kick * freedom;
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.points[..]) + size_of_val(&self.velocities[..]) + size_of_val(&self.freedoms[..])
    }

    /// Where it could get to in this time.
    pub fn reach(&self, dt: f64) -> Bounds {
        let pins = self.pins.iter().map(|(at, goal)| goal.distance_squared(self.points[*at]) / (dt * dt));
        let speed =
            self.velocities.iter().map(|it| it.length_squared()).chain(pins).fold(0.0, f64::max).sqrt();
        Bounds::of(self.points.iter().copied()).grown(2.0 * (speed * dt + self.sheet.diagonal()))
    }

    /// About what a step costs, in points taken through a round.
    pub fn effort(&self, conditions: Conditions) -> usize {
        let layers = if self.fabric.has_self_collision { COST_OF_SELF_COLLISION } else { 1 };
        self.points.len() * self.rounds(&[], conditions) as usize * layers
    }

    fn rounds(&self, bodies: &[CoupledBody], conditions: Conditions) -> f64 {
        let falling_speed = (2.0 * conditions.earth_gravity() * self.sheet.size.max_element()).sqrt();
        let step = self.sheet.cell().min_element() / (SPEED_OF_A_PULL * falling_speed);
        // However coarse it is, it must not go far between two looks for contacts.
        let rounds = (conditions.dt / step.min(1.0 / 720.0) / STEPS_IN_A_ROUND as f64).ceil();
        let is_loaded = !self.pins.is_empty() && bodies.iter().any(|body| body.inverse_mass > 0.0);
        (rounds * if is_loaded { ROUNDS_UNDER_LOAD } else { 1.0 }).clamp(1.0, MOST_ROUNDS)
    }

    /// Moves the points as if nothing held them together.
    fn coast(&mut self, gravity: DVec3, h: f64) {
        for (at, point) in self.points.iter_mut().enumerate() {
            let gain = (gravity + self.acceleration + self.pressures[at]) * (self.freedoms[at] * h);
            *point += (self.velocities[at] + gain) * h;
        }
    }
}

/// Steps the cloths against the bodies as they have just moved, and pushes those back. Cloths with self-collision are
/// stepped together, and collide with one another.
pub(crate) fn step_among_bodies(mut cloths: Vec<(Owner, &mut Cloth)>, engine: &mut Engine) {
    let conditions = engine.conditions();
    cloths.iter_mut().for_each(|(owner, cloth)| cloth.bear(engine.burdens_on(*owner), conditions.dt));
    let region = cloths.iter().fold(Bounds::EMPTY, |all, (_, cloth)| all.union(cloth.reach(conditions.dt)));
    let mut near = engine.bodies_near(region, During::LastStep, None);
    let (mut layered, mut lone): (Vec<_>, Vec<_>) =
        cloths.iter_mut().map(|(_, cloth)| &mut **cloth).partition(|cloth| cloth.fabric.has_self_collision);
    for group in lone.chunks_mut(1).chain([&mut layered[..]]).filter(|group| !group.is_empty()) {
        step_together(group, &mut near, conditions);
    }
    for (owner, cloth) in cloths {
        cloth.bear(&[], conditions.dt);
        let pressed = cloth.impulses.iter().enumerate().filter(|(_, impulse)| **impulse > 0.0);
        near.touches.extend(pressed.map(|(body, impulse)| (owner, body, *impulse)));
    }
    engine.push_back(&near);
}

fn step_together(cloths: &mut [&mut Cloth], near: &mut CoupledBodies, conditions: Conditions) {
    let rounds = cloths.iter().map(|cloth| cloth.rounds(&near.bodies, conditions)).fold(1.0, f64::max);
    let mut movers: Vec<MovingBody> = near.bodies.iter_mut().map(MovingBody::new).collect();
    let (round, h) = (conditions.dt / rounds, conditions.dt / rounds / STEPS_IN_A_ROUND as f64);
    let threads: Vec<_> = cloths.iter().map(|cloth| threads::Threads::new(cloth, conditions, h)).collect();
    let winds: Vec<_> = cloths.iter_mut().map(|cloth| cloth.advance_air(conditions.dt)).collect();
    let mut earlier: Vec<Vec<DVec3>> = cloths.iter().map(|cloth| cloth.points.clone()).collect();
    for cloth in cloths.iter_mut() {
        cloth.impulses = vec![0.0; movers.len()];
        for &(at, goal) in &cloth.pins {
            cloth.velocities[at] = (goal - cloth.points[at]) / conditions.dt;
        }
    }
    for _ in 0..rounds as usize {
        let mut contacts = Vec::new();
        for ((cloth, wind), threads) in cloths.iter_mut().zip(&winds).zip(&threads) {
            cloth.drag(wind, round, conditions.metre);
            threads.damp_bending(cloth);
            contacts.push(contacts::Contacts::find(cloth, &near.shapes, &movers, round, conditions));
        }
        let layers = layers::SelfContacts::find(cloths, round);
        for _ in 0..STEPS_IN_A_ROUND {
            for ((cloth, earlier), threads) in cloths.iter_mut().zip(&mut earlier).zip(&threads) {
                earlier.copy_from_slice(&cloth.points);
                cloth.coast(conditions.gravity, h);
                threads.pull(cloth, earlier);
            }
            layers.separate(cloths, &earlier);
            movers.iter_mut().for_each(|mover| mover.coast(h));
            for ((cloth, earlier), contacts) in cloths.iter_mut().zip(&earlier).zip(&mut contacts) {
                contacts.resolve(cloth, earlier, &mut movers, h);
                let moves = cloth.points.iter().zip(earlier).map(|(now, earlier)| now - earlier);
                for (velocity, moved) in cloth.velocities.iter_mut().zip(moves) {
                    *velocity = moved * h.recip();
                }
            }
        }
        movers.iter_mut().for_each(MovingBody::end_round);
    }
    movers.into_iter().for_each(MovingBody::finish);
    for cloth in cloths {
        cloth.pins.iter().for_each(|&(at, goal)| cloth.points[at] = goal);
    }
}
