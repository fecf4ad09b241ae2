//! Takes soft bodies that may meet, and the rigid ones near them, through a tick in a few steps.

use glam::{DVec2, DVec3};

use super::body::{Outset, SoftBody};
use super::contact::{Contact, Memory, Other};
use super::mover::Mover;
use super::rigid_contacts::SoftAndShape;
use super::soft_contacts;
use super::solver::{Solid, Solver};
use super::surface::Surface;
use crate::base::random::combine_number;
use crate::engines::physics::engine::{Burden, Conditions};
use crate::engines::physics::{EARTH_GRAVITY, Twist};
use crate::geometry::Bounds;

/// In seconds. A wobble of 5 Hz is then 1% slow, and loses 3% of its size in a second.
const LONGEST_STEP: f64 = 1.0 / 240.0;
const MOST_STEPS: f64 = 16.0;
/// In one step, in radians.
const GREATEST_TURN: f64 = 0.15;
/// In one step, of things that may meet, in cells.
const GREATEST_TRAVEL: f64 = 0.5;
/// In cells: what a gap may close by in a step, beyond what the velocities say.
const MARGIN: f64 = 0.1;
/// Along its normal, a contact begins this many times as stiff as what it pushes. At 30, friction and pressure fail to agree.
const CONTACT_STIFFNESS: f64 = 3.0;
/// A contact is one of the last step's if the cosine between their normals is more than this.
const SAME_CONTACT: f64 = 0.9;

pub(super) struct Island<'a> {
    pub bodies: Vec<&'a mut SoftBody>,
    pub burdens: Vec<&'a [Burden]>,
    pub movers: Vec<Mover<'a>>,
    /// By body, the movers that it may meet, each with one of its shapes.
    pub shapes: Vec<Vec<(usize, usize)>>,
    /// The bodies that may meet, and each with itself.
    pub pairs: Vec<[usize; 2]>,
    pub conditions: Conditions,
}

impl Island<'_> {
    pub fn tick(&mut self) {
        let surroundings = self.surroundings();
        // A free body has to go on feeling its load.
        let is_free = |other: &Other| matches!(other, Other::Mover(at) if self.movers[*at].is_free());
        let is_same = |body: &SoftBody| Some(body.surroundings) == surroundings;
        if self
            .bodies
            .iter()
            .all(|body| body.is_sleepy() && is_same(body) && !body.touches.keys().any(is_free))
        {
            return self.bodies.iter_mut().for_each(|body| body.velocities.fill(DVec3::ZERO));
        }
        self.bodies.iter_mut().for_each(|body| body.touches.clear());
        let (dt, mut steps) = (self.conditions.dt, self.conditions.dt / LONGEST_STEP);
        let spread = self.spread_of_velocities();
        for body in &self.bodies {
            let travel =
                if self.bodies.len() + self.movers.len() > 1 { spread * dt / body.cell() } else { 0.0 };
            steps = steps.max(body.spin() * dt / GREATEST_TURN).max(travel / GREATEST_TRAVEL);
        }
        let steps = (steps - 0.01).ceil().clamp(1.0, MOST_STEPS);
        for step in 0..steps as usize {
            self.step(dt / steps, dt * step as f64 / steps);
        }
        let mut impulses: Vec<f64> = self.bodies.iter().map(|body| body.touches.values().sum()).collect();
        for (other, impulse) in self.bodies.iter().flat_map(|body| &body.touches) {
            if let Other::Soft(other) = other {
                impulses[*other] += impulse;
            }
        }
        for (body, impulse) in self.bodies.iter_mut().zip(impulses) {
            body.end_tick(impulse, self.conditions);
            body.surroundings = surroundings.unwrap_or(0);
        }
    }

    /// A hash of all that acts on the bodies, unless some of it is in motion.
    fn surroundings(&self) -> Option<u64> {
        let is_calm = self.burdens.iter().all(|it| it.is_empty())
            && self.movers.iter().all(|mover| mover.body.velocity == Twist::default());
        let bodies = self
            .bodies
            .iter()
            .flat_map(|it| [it.acceleration, DVec3::new(it.owner.actor as f64, it.owner.id as f64, 0.0)]);
        let shapes =
            self.movers.iter().flat_map(|mover| mover.shapes).flat_map(|it| [it.bounds.min, it.bounds.max]);
        is_calm.then(|| bodies.chain(shapes).flat_map(|it| it.to_array()).fold(1, combine_number))
    }

    /// No two things in it close on each other faster than this.
    fn spread_of_velocities(&self) -> f64 {
        let mut range = Bounds::EMPTY;
        for (body, shapes) in self.bodies.iter().zip(&self.shapes) {
            range = range.union(body.velocity_range(self.conditions.dt));
            let Bounds { min, max } = Bounds::of(body.points.iter().copied());
            for mover in shapes.iter().map(|(mover, _)| &self.movers[*mover]) {
                range = range.union(mover.velocity_range(min.midpoint(max), min.distance(max) / 2.0));
            }
        }
        range.size().length()
    }

    /// A step of `h` that begins `time` into the tick.
    fn step(&mut self, h: f64, time: f64) {
        let (conditions, travel) = (self.conditions, self.spread_of_velocities() * h);
        let begin = |(body, burdens): (&mut &mut SoftBody, &&[Burden])| {
            body.begin(burdens, conditions, h, conditions.dt - time)
        };
        let outsets: Vec<Outset> = self.bodies.iter_mut().zip(&self.burdens).map(begin).collect();
        self.movers.iter_mut().for_each(|mover| mover.begin(h, time + h - conditions.dt / 2.0));
        let (mut moves, mut firsts) = (Vec::new(), vec![0]);
        for outset in &outsets {
            moves.extend(&outset.guesses);
            firsts.push(moves.len());
        }
        let travel_of = |mover: usize| firsts[outsets.len()] + 2 * mover;
        let mut contacts =
            self.find_contacts(&outsets, &firsts, travel + conditions.gravity.length() * h * h);
        let mut is_near = vec![false; self.movers.len()];
        for contact in &contacts {
            if let Other::Mover(mover) = contact.other {
                is_near[mover] = true;
            }
        }
        let mut rigids = Vec::new();
        for (index, mover) in self.movers.iter().enumerate() {
            let Twist { linear, angular } = mover.coast;
            moves.extend([linear, angular]);
            if mover.is_free() && is_near[index] {
                rigids.push(mover.hold(index, travel_of(index), h, conditions.gravity, &mut contacts));
            }
        }
        self.prepare(&mut contacts, h);

        let solids = self
            .bodies
            .iter()
            .zip(&outsets)
            .zip(&firsts)
            .map(|((body, outset), first)| Solid::new(body, outset, *first));
        let least_change = 0.3 * EARTH_GRAVITY * conditions.metre * h;
        let mut solver = Solver { solids: solids.collect(), rigids, contacts, moves, h, least_change };
        solver.solve();
        let energies: Vec<f64> = solver.solids.iter().map(|solid| solid.strain.energy).collect();
        let Solver { contacts, moves, .. } = solver;

        let pushes = self.remember(&contacts, &moves, h);
        for (index, body) in self.bodies.iter_mut().enumerate() {
            let range = firsts[index]..firsts[index + 1];
            body.finish(&outsets[index], &moves[range.clone()], &pushes[range], energies[index], h);
        }
        for (index, mover) in self.movers.iter_mut().enumerate() {
            let twist =
                |of: &[DVec3]| Twist { linear: of[travel_of(index)], angular: of[travel_of(index) + 1] };
            mover.finish(twist(&moves), twist(&pushes), h);
        }
    }

    fn find_contacts(&mut self, outsets: &[Outset], firsts: &[usize], travel: f64) -> Vec<Contact> {
        let surface = |at: usize| Surface::new(self.bodies[at], at, firsts[at], &outsets[at].guesses);
        let (surfaces, mut found): (Vec<Surface>, _) =
            ((0..outsets.len()).map(surface).collect(), Vec::new());
        for (surface, shapes) in surfaces.iter().zip(&self.shapes) {
            for &(index, shape) in shapes {
                let (mover, at) = (&self.movers[index], firsts[outsets.len()] + 2 * index);
                let reach = 1.5 * travel + MARGIN * surface.body.cell();
                SoftAndShape::new(surface, &mover.shapes[shape], mover, (index, at), reach).find(&mut found);
            }
        }
        let mut tangled = vec![false; surfaces.len()];
        for [own, other] in self.pairs.iter().map(|pair| pair.map(|at| &surfaces[at])) {
            let reach = 1.5 * travel + MARGIN * own.body.cell().min(other.body.cell());
            let can_meet = if own.index == other.index {
                own.body.is_bent()
            } else {
                own.bounds.grown(reach).meets(other.bounds)
            };
            if can_meet {
                tangled[own.index] |= soft_contacts::find(own, other, reach, &mut found);
            }
        }
        self.bodies.iter_mut().zip(tangled).for_each(|(body, is_tangled)| body.is_tangled = is_tangled);
        found
    }

    /// Gives each contact its stiffness, and what it bore in the last step.
    fn prepare(&mut self, contacts: &mut [Contact], h: f64) {
        // How far a unit force on one point moves it in a step: by denting its body, and by moving the whole.
        let gives = |body: &SoftBody| {
            let inertia = body.substance.mass / (h * h);
            DVec2::new(inertia / body.points.len() as f64 + body.material.young * body.cell(), inertia)
                .recip()
        };

        for contact in contacts {
            contact.ease(h, self.conditions.metre);
            let own = gives(self.bodies[contact.body]);
            let rigid = |mover: usize| DVec2::Y * (self.movers[mover].body.inverse_mass * h * h);
            let gives = match contact.other {
                Other::Soft(other) => own + gives(self.bodies[other]),
                Other::Mover(mover) => own + rigid(mover),
                Other::Support(mover) => own.with_y(own.y.min(rigid(mover).y)),
            };
            let mut stiffness = gives.element_sum().recip();
            let memories = &mut self.bodies[contact.body].memories;
            let first = memories.partition_point(|it| it.feature < contact.feature);
            let mut alike = memories[first..].iter_mut().take_while(|it| it.feature == contact.feature);
            if let Some(memory) = alike.find(|it| it.normal.dot(contact.normal) > SAME_CONTACT) {
                // No other contact may take it too.
                (contact.borne, memory.normal) = (memory.force, DVec3::ZERO);
                let pressure = contact.borne.dot(contact.normal).max(0.0);
                // A hard, light body may be bearing something far heavier.
                stiffness = stiffness.max(pressure / contact.slack).min(gives.x.recip());
                contact.grip = contact.friction * pressure;
            }
            (contact.stiffness, contact.shear_stiffness) = (CONTACT_STIFFNESS * stiffness, stiffness);
        }
    }

    /// Notes what the contacts bore, and gives their forces on the soft bodies and those bodies' on the rigid ones.
    fn remember(&mut self, contacts: &[Contact], moves: &[DVec3], h: f64) -> Vec<DVec3> {
        let mut pushes = vec![DVec3::ZERO; moves.len()];
        self.bodies.iter_mut().for_each(|body| body.memories.clear());
        for contact @ &Contact { body, feature, other, normal, .. } in contacts {
            let relative = contact.relative(moves);
            let answer = contact.answer(relative);
            if answer.pressure > 0.0 {
                self.bodies[body].memories.push(Memory { feature, normal, force: answer.force });
            }
            if !matches!(other, Other::Support(_))
                && (answer.pressure > 0.0 || contact.depth(relative) > -contact.slack)
            {
                contact.spread(answer.force, &mut pushes);
                if other != Other::Soft(body) {
                    *self.bodies[body].touches.entry(other).or_default() += answer.pressure * h;
                }
            }
        }
        self.bodies.iter_mut().for_each(|body| body.memories.sort_by_key(|memory| memory.feature));
        pushes
    }
}
