//! One soft body: its state, and what happens to it just before and just after a step is solved.
//!
//! Steps are implicit, so any stiffness is stable. The elastic force of a step is the mean of the last step's and of
//! that at the new places (Houbolt's method): slow wobbles keep their energy, and those too fast for a step die at once.

use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DMat3, DQuat, DVec3};

use super::SoftMesh;
use super::contact::{Memory, Other};
use super::elasticity::Material;
use super::matrix::inverse;
use super::whole::Whole;
use crate::engines::physics::engine::{Burden, Conditions, Motion, Owner, Skin};
use crate::engines::physics::outer;
use crate::engines::physics::{EARTH_GRAVITY, RigidTransform, Twist};
use crate::geometry::Bounds;
use crate::geometry::rotation::rotation_vector;

/// How far outside its points a body collides, in cells.
const THICKNESS: f64 = 0.01;
/// Sound crosses at most this many cells in a tick. Such a body is as good as rigid, and a stiffer one is lost in rounding.
const MOST_CELLS_IN_A_TICK: f64 = 3e4;
/// A body is stiff where sound crosses more cells than this in a step.
const STIFF: f64 = 3.0;
/// It then keeps its volume to a part in a thousand, and any nearer to 0.5 is only slower.
const GREATEST_POISSON: f64 = 0.499;
/// A body that stands on something wobbles mostly as a whole, and with what it bears, and neither of those is damped.
/// The rest of its motion is damped this much more for each of its own weights that presses on it.
const DAMPING_UNDER_LOAD: f64 = 5.0;
/// In seconds: how long a load takes to count, so that a bounce is no load.
const LOAD_MEMORY: f64 = 0.3;
/// In cells, by which some point must stray from an even stretch before the body can meet itself.
const LEAST_BEND: f64 = 0.3;
/// It sleeps when none of its points has been faster than this, in metres a second, for `TIME_TO_SLEEP` seconds.
const STILLNESS: f64 = 1e-4;
const TIME_TO_SLEEP: f64 = 0.25;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Substance {
    /// Young's modulus.
    pub stiffness: f64,
    pub poisson: f64,
    /// The rate, per second, at which wobbles die away.
    pub damping: f64,
    pub friction: f64,
    pub mass: f64,
}

#[derive(Clone)]
pub(crate) struct SoftBody {
    pub owner: Owner,
    pub mesh: Arc<SoftMesh>,
    pub points: Vec<DVec3>,
    /// Each is the mean over the last step, but in flight it has gravity's part up to the end of that.
    pub velocities: Vec<DVec3>,
    /// Besides gravity.
    pub acceleration: DVec3,
    pub(super) substance: Substance,
    pub(super) material: Material,
    pub(super) is_free: Arc<[bool]>,
    pins: Option<Pins>,
    /// The elastic force on each point in the last step.
    stresses: Vec<DVec3>,
    /// Its contacts that pressed in the last step, in order.
    pub(super) memories: Vec<Memory>,
    /// Whether nothing held or touched it in the last step.
    is_flying: bool,
    /// The square of the rate at which a pinned body swings back from where it is, in radians a second.
    springiness: f64,
    /// How many of its own weights have lately pressed on it, from all sides.
    load: f64,
    last_step: f64,
    /// Whether it may be deep in another soft body, as at birth.
    pub(super) is_tangled: bool,
    /// For how long, in seconds.
    still_for: f64,
    /// What its island was like in the last tick, as a hash, and what it touched there with what impulse.
    pub(super) surroundings: u64,
    pub(super) touches: BTreeMap<Other, f64>,
}

/// Places of the body's own space, in which the pinned points rest.
#[derive(Clone, Copy)]
struct Pins {
    now: RigidTransform,
    /// At the end of the tick.
    goal: RigidTransform,
    /// In the last step.
    velocity: Twist,
}

/// What a step of one body starts from. All are by point.
pub(super) struct Outset {
    /// With what other solvers have laid on them.
    pub masses: Vec<f64>,
    /// How far they would go with no contacts, and no elastic force from their new places.
    pub coasts: Vec<DVec3>,
    /// How far they will probably go; the pinned ones, exactly.
    pub guesses: Vec<DVec3>,
    /// The acceleration of the whole by what is not solved for.
    pull: DVec3,
}

impl SoftBody {
    /// The share of a step's elastic force that comes from the points' new places.
    pub(super) const FRESH_SHARE: f64 = 0.5;

    pub fn new(
        owner: Owner,
        mesh: Arc<SoftMesh>,
        substance: Substance,
        Motion { place, velocity, spin }: Motion,
        pinned: &[usize],
        tick: f64,
    ) -> SoftBody {
        let points: Vec<DVec3> = mesh.solid.points.iter().map(|point| place.apply(*point)).collect();
        let mut is_free = vec![true; points.len()];
        pinned.iter().for_each(|at| is_free[*at] = false);
        let centre = Whole::new(&mesh.shares, &points).centre;
        let moving =
            |(point, is_free): (&DVec3, &bool)| (velocity + spin.cross(point - centre)) * f64::from(*is_free);
        let sound = MOST_CELLS_IN_A_TICK * mesh.solid.cell().min_element() / tick;
        let young = substance.stiffness.min(sound * sound * substance.mass / mesh.solid.volume);
        SoftBody {
            owner,
            velocities: points.iter().zip(&is_free).map(moving).collect(),
            acceleration: DVec3::ZERO,
            substance,
            material: Material::new(young, substance.poisson.min(GREATEST_POISSON)),
            is_free: is_free.into(),
            pins: (!pinned.is_empty()).then_some(Pins {
                now: place,
                goal: place,
                velocity: Twist::default(),
            }),
            stresses: vec![DVec3::ZERO; points.len()],
            memories: Vec::new(),
            is_flying: true,
            springiness: f64::INFINITY,
            load: 0.0,
            last_step: tick,
            is_tangled: true,
            still_for: 0.0,
            surroundings: 0,
            touches: BTreeMap::new(),
            points,
            mesh,
        }
    }

    /// Moves, and adds to the velocity of, the points that are not pinned.
    pub fn nudge(&mut self, shift: DVec3, kick: DVec3) {
        if [shift, kick] == [DVec3::ZERO; 2] {
            return;
        }
        (self.still_for, self.is_tangled) = (0.0, self.is_tangled || shift != DVec3::ZERO);
        for at in (0..self.points.len()).filter(|at| self.is_free[*at]) {
            self.points[at] += shift;
            self.velocities[at] += kick;
        }
    }

    /// Has the pins take the body's own space to this place by the end of the tick.
    pub fn carry(&mut self, goal: RigidTransform) {
        if let Some(pins) = self.pins.as_mut().filter(|pins| pins.goal != goal) {
            (pins.goal, self.still_for) = (goal, 0.0);
        }
    }

    /// Takes the whole of it elsewhere, as it is.
    pub fn jump(&mut self, jump: RigidTransform) {
        self.points.iter_mut().for_each(|point| *point = jump.apply(*point));
        self.velocities.iter_mut().chain(&mut self.stresses).for_each(|it| *it = jump.rotation * *it);
        self.memories.clear();
        (self.still_for, self.is_tangled) = (0.0, true);
        if let Some(Pins { now, velocity, .. }) = &mut self.pins {
            *now = jump.then(*now);
            *velocity = velocity.turned(jump.rotation);
        }
    }

    pub fn skin(&self) -> Skin {
        let inverse = |(share, is_free): (&f64, &bool)| f64::from(*is_free) / (share * self.substance.mass);
        Skin {
            owner: self.owner,
            points: self.points.clone(),
            velocities: self.velocities.clone(),
            inverse_masses: self.mesh.shares.iter().zip(&*self.is_free).map(inverse).collect(),
            triangles: self.mesh.solid.boundary.clone(),
            is_solid: true,
            thickness: self.thickness(),
            friction: self.substance.friction,
            burdens: Vec::new(),
        }
    }

    pub fn bytes(&self) -> usize {
        3 * size_of_val(&self.points[..]) + size_of_val(&self.memories[..])
    }

    pub(super) fn thickness(&self) -> f64 {
        THICKNESS * self.cell()
    }

    /// The least side of a cell.
    pub(super) fn cell(&self) -> f64 {
        self.mesh.solid.cell().min_element()
    }

    /// The speed of sound along a rod of it.
    fn sound(&self) -> f64 {
        (self.material.young * self.mesh.solid.volume / self.substance.mass).sqrt()
    }

    /// Whether a step of `h` takes many iterations, and needs its clumps.
    pub fn is_stiff(&self, h: f64) -> bool {
        self.sound() * h > STIFF * self.cell()
    }

    pub(super) fn is_pinned(&self) -> bool {
        self.pins.is_some()
    }

    pub(super) fn is_sleepy(&self) -> bool {
        self.still_for > TIME_TO_SLEEP
    }

    /// Ends a tick in which contacts gave it this much impulse in all.
    pub(super) fn end_tick(&mut self, impulse: f64, Conditions { dt, gravity, metre }: Conditions) {
        let weight = self.substance.mass * gravity.length().max(EARTH_GRAVITY * metre);
        self.load += (impulse / (weight * dt) - self.load) * (dt / LOAD_MEMORY).min(1.0);
        let is_still = !self.is_flying && self.velocities.iter().all(|it| it.length() < STILLNESS * metre);
        self.still_for = if is_still { self.still_for + dt } else { 0.0 };
    }

    /// Whether it is bent enough to meet itself. However it is stretched or skewed as a whole, it cannot.
    pub(super) fn is_bent(&self) -> bool {
        let (shares, rest) = (&self.mesh.shares, &self.mesh.solid.points);
        let [centre, rest_centre] = [&self.points, rest].map(|points| Whole::new(shares, points).centre);
        let arms = || self.points.iter().zip(rest).map(|(now, rest)| (now - centre, rest - rest_centre));
        let (mut moved, mut spread) = (DMat3::ZERO, DMat3::ZERO);
        for ((now, rest), share) in arms().zip(shares) {
            (moved, spread) = (moved + outer(now, rest * share), spread + outer(rest, rest * share));
        }
        let even = moved * inverse(spread);
        arms().any(|(now, rest)| now.distance(even * rest) > LEAST_BEND * self.cell())
    }

    /// The box that holds the velocities of its points, now and as its pins are about to move.
    pub(super) fn velocity_range(&self, tick: f64) -> Bounds {
        let carried = self.pins.iter().flat_map(|pins| {
            self.mesh.solid.points.iter().map(move |at| (pins.goal.apply(*at) - pins.now.apply(*at)) / tick)
        });
        Bounds::of(self.velocities.iter().copied().chain(carried))
    }

    /// In radians a second.
    pub(super) fn spin(&self) -> f64 {
        Whole::new(&self.mesh.shares, &self.points).motion(&self.velocities).angular.length()
    }

    /// Begins a step of `h`, which with those after it has `time_left` to the end of the tick.
    pub(super) fn begin(
        &mut self,
        burdens: &[Burden],
        conditions: Conditions,
        h: f64,
        time_left: f64,
    ) -> Outset {
        let (mass, gravity) = (self.substance.mass, conditions.gravity + self.acceleration);
        let burden = |at: usize| burdens.get(at).copied().unwrap_or_default();
        let masses: Vec<f64> =
            self.mesh.shares.iter().enumerate().map(|(at, it)| it * mass + burden(at).mass).collect();
        let load = |at: usize| gravity * (self.mesh.shares[at] * mass) + burden(at).impulse / conditions.dt;
        let pull = (0..masses.len()).map(load).sum::<DVec3>() / masses.iter().sum::<f64>();
        let (steady, wobbles) = self.steady_and_wobbling();
        let kept = libm::exp(-2.0 * self.damping() * h);
        let head_start = if self.is_flying { pull * (h / 2.0) } else { DVec3::ZERO };
        let coast = |at: usize| {
            let force = load(at) + self.stresses[at] * (1.0 - Self::FRESH_SHARE);
            (self.velocities[at] - wobbles[at] * (1.0 - kept) - head_start + force * (h / masses[at])) * h
        };
        let coasts = (0..masses.len()).map(coast).collect();
        let (from, mut moved) = (steady.0, Twist::default());
        moved.add(steady.1, h);
        if let Some(pins) = &mut self.pins {
            let (linear, turn) =
                (pins.goal.position - from, pins.goal.rotation * pins.now.rotation.conjugate());
            moved = Twist::default();
            moved.add(Twist { linear, angular: rotation_vector(turn) }, h / time_left);
            pins.now = moved.applied_to(pins.now);
            pins.velocity = Twist { linear: moved.linear / h, angular: moved.angular / h };
        } else if self.is_flying {
            moved.linear += head_start * h;
        }
        let turn = DQuat::from_scaled_axis(moved.angular);
        let guess = |at: usize| match self.pins {
            Some(pins) if !self.is_free[at] => pins.now.apply(self.mesh.solid.points[at]) - self.points[at],
            _ => {
                let arm = self.points[at] - from;
                moved.linear + turn * (arm + wobbles[at] * (kept * h)) - arm
            }
        };
        Outset { guesses: (0..masses.len()).map(guess).collect(), masses, coasts, pull }
    }

    /// The rigid motion about a point that it had in the last step, and what each point's velocity has besides.
    fn steady_and_wobbling(&self) -> ((DVec3, Twist), Vec<DVec3>) {
        let (centre, motion) = self.pins.map_or_else(
            || {
                let whole = Whole::new(&self.mesh.shares, &self.points);
                let mut motion = whole.motion(&self.velocities);
                // The velocities are chords of the turn, whose lengths go as its sine.
                let sine = motion.angular.length() * self.last_step;
                motion.angular *= if sine > 1e-6 { libm::asin(sine.min(1.0)) / sine } else { 1.0 };
                (whole.centre, motion)
            },
            |pins| (pins.now.position, pins.velocity),
        );
        let back = DQuat::from_scaled_axis(motion.angular * -self.last_step);
        let wobble = |(point, velocity): (&DVec3, &DVec3)| {
            let arm = point - centre;
            velocity - motion.linear - (arm - back * arm) / self.last_step
        };
        ((centre, motion), self.points.iter().zip(&self.velocities).map(wobble).collect())
    }

    fn damping(&self) -> f64 {
        match self.pins {
            // Any more than critical damping would make it slower to settle.
            Some(_) => self.substance.damping.min(self.springiness.sqrt()),
            None if self.is_flying => self.substance.damping,
            None => {
                let critical = PI * self.sound() / self.mesh.solid.bounds().size().max_element();
                (self.substance.damping * DAMPING_UNDER_LOAD * self.load)
                    .min(critical)
                    .max(self.substance.damping)
            }
        }
    }

    /// Ends a step in which the points made these moves, under these forces from contacts.
    pub(super) fn finish(&mut self, outset: &Outset, moves: &[DVec3], pushes: &[DVec3], energy: f64, h: f64) {
        self.is_flying = !self.is_pinned() && pushes.iter().all(|push| *push == DVec3::ZERO);
        // Found from the motion, since in a stiff body the least error in the places is a great force.
        let gain = |at: usize| (moves[at] - outset.coasts[at]) / (h * h) - pushes[at] / outset.masses[at];
        let mut gains: Vec<DVec3> = (0..moves.len()).map(gain).collect();
        let mut moves = moves.to_vec();
        if !self.is_pinned() {
            // Its own forces neither push nor turn it as a whole.
            let whole = Whole::new(&outset.masses, &self.points);
            for (at, gain) in gains.iter_mut().enumerate() {
                *gain += self.stresses[at] * ((1.0 - Self::FRESH_SHARE) / outset.masses[at]);
            }
            let error = whole.motion(&gains);
            for (at, gain) in gains.iter_mut().enumerate() {
                let error = error.at(self.points[at] - whole.centre);
                *gain -= error;
                self.stresses[at] = *gain * outset.masses[at];
                self.velocities[at] = moves[at] / h - error * if self.is_flying { h } else { 0.0 };
            }
            if self.is_flying {
                moves.iter_mut().for_each(|it| *it -= error.linear * (h * h));
                self.velocities.iter_mut().for_each(|it| *it += outset.pull * (h / 2.0));
            }
        } else {
            for (at, gain) in gains.iter().enumerate() {
                let stress = self.stresses[at] * (1.0 - Self::FRESH_SHARE) + gain * outset.masses[at];
                self.stresses[at] = if self.is_free[at] { stress } else { DVec3::ZERO };
                self.velocities[at] = moves[at] / h;
            }
        }
        self.points.iter_mut().zip(moves).for_each(|(point, moved)| *point += moved);
        if let Some(pins) = self.pins {
            let places = self.points.iter().zip(&self.mesh.solid.points).zip(&outset.masses);
            let spread: f64 =
                places.map(|((now, rest), mass)| mass * now.distance_squared(pins.now.apply(*rest))).sum();
            self.springiness = 2.0 * energy / spread.max(f64::MIN_POSITIVE);
        }
        self.last_step = h;
    }
}
