//! Takes soft bodies through a tick, against the rigid ones as they have just moved. Those that may meet, or may push
//! the same body, make an island and are solved together.

use std::collections::BTreeMap;

use glam::DVec3;
use rayon::prelude::*;

use super::body::{Outset, SoftBody};
use super::contact::{Contact, Memory, Other};
use super::mover::Mover;
use super::rigid_contacts::SoftAndShape;
use super::soft_contacts::SoftPair;
use super::solver::{Rigid, Solid, Solver};
use super::surface::{Surface, meeting};
use crate::engines::physics::engine::{Burden, Conditions, CoupledBodies, During, Engine};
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
/// A contact begins this many times as stiff as what it pushes.
const CONTACT_STIFFNESS: f64 = 30.0;
/// A contact is one of the last step's if the cosine between their normals is more than this.
const SAME_CONTACT: f64 = 0.9;

struct Island<'a> {
    bodies: Vec<&'a mut SoftBody>,
    burdens: Vec<&'a [Burden]>,
    movers: Vec<Mover<'a>>,
    /// By body, the movers that it may meet, each with one of its shapes.
    shapes: Vec<Vec<(usize, usize)>>,
    /// The bodies that may meet, both ways round.
    pairs: Vec<[usize; 2]>,
    conditions: Conditions,
    /// The impulse between a body and each thing that it touched.
    touches: BTreeMap<(usize, Other), f64>,
}

/// Steps the soft bodies, and pushes the rigid ones back.
pub(crate) fn step_among_bodies(bodies: Vec<&mut SoftBody>, engine: &mut Engine) {
    let conditions = engine.conditions();
    let reaches: Vec<Bounds> = bodies.iter().map(|body| reach(body, conditions)).collect();
    let region = reaches.iter().fold(Bounds::EMPTY, |all, reach| all.union(*reach));
    let mut near = engine.bodies_near(region, During::LastStep, None);
    let mut islands = islands(bodies, &reaches, &near, engine);
    islands.par_iter_mut().for_each(Island::tick);
    let (mut outcomes, mut touches, mut soft_touches) = (Vec::new(), Vec::new(), Vec::new());
    for Island { bodies, movers, touches: own, .. } in islands {
        outcomes.extend(movers.iter().filter_map(|mover| Some((mover.index, mover.outcome()?))));
        for ((body, other), impulse) in own {
            match other {
                Other::Mover(mover) => touches.push((bodies[body].owner, movers[mover].index, impulse)),
                Other::Soft(other) if other != body => {
                    soft_touches.push(([bodies[body].owner, bodies[other].owner], impulse))
                }
                _ => {}
            }
        }
    }
    outcomes.into_iter().for_each(|(body, outcome)| outcome.give_to(&mut near.bodies[body], conditions));
    near.touches = touches;
    engine.push_back(&near);
    soft_touches.into_iter().for_each(|(owners, impulse)| engine.note_touch(owners, impulse));
}

/// Where a body could get to in the tick.
fn reach(body: &SoftBody, Conditions { dt, gravity, .. }: Conditions) -> Bounds {
    let range = body.velocity_range(dt);
    let speed = range.min.abs().max(range.max.abs()).length() + (gravity + body.acceleration).length() * dt;
    Bounds::of(body.points.iter().copied()).grown(1.5 * speed * dt + 0.5 * body.cell())
}

fn islands<'a>(
    bodies: Vec<&'a mut SoftBody>,
    reaches: &[Bounds],
    near: &'a CoupledBodies,
    engine: &'a Engine,
) -> Vec<Island<'a>> {
    let (conditions, boxes) = (engine.conditions(), || reaches.iter().copied().enumerate().collect());
    let swept =
        near.shapes.iter().map(|it| it.bounds.grown(it.top_speed(&near.bodies[it.body]) * conditions.dt));
    let (pairs, shapes) = (meeting([boxes(), boxes()]), meeting([boxes(), swept.enumerate().collect()]));
    // Each body leads to an earlier one of its island. The free rigid bodies follow the soft ones.
    let mut leaders: Vec<usize> = (0..bodies.len() + near.bodies.len()).collect();
    let leader = |leaders: &mut [usize], mut at: usize| {
        while leaders[at] != at {
            leaders[at] = leaders[leaders[at]];
            at = leaders[at];
        }
        at
    };
    let pushed = shapes.iter().map(|&[body, shape]| (body, near.shapes[shape].body));
    let pushed =
        pushed.filter(|(_, it)| near.bodies[*it].inverse_mass > 0.0).map(|(a, b)| [a, bodies.len() + b]);
    for pair in pairs.iter().copied().chain(pushed) {
        let [a, b] = pair.map(|at| leader(&mut leaders, at));
        leaders[a.max(b)] = a.min(b);
    }
    // By body, its island and its number there.
    let (mut islands, mut homes): (Vec<Island>, Vec<(usize, usize)>) = Default::default();
    for (at, body) in bodies.into_iter().enumerate() {
        let home = homes.get(leader(&mut leaders, at)).map_or(islands.len(), |home| home.0);
        if home == islands.len() {
            let (bodies, burdens, movers, shapes, pairs, touches) = Default::default();
            islands.push(Island { bodies, burdens, movers, shapes, pairs, conditions, touches });
        }
        let island = &mut islands[home];
        homes.push((home, island.bodies.len()));
        island.burdens.push(engine.burdens_on(body.owner));
        island.shapes.push(Vec::new());
        island.bodies.push(body);
    }
    pairs.into_iter().for_each(|[a, b]| islands[homes[a].0].pairs.push([homes[a].1, homes[b].1]));
    let mut numbers = BTreeMap::new();
    for [body, shape] in shapes {
        let ((home, body), rigid) = (homes[body], near.shapes[shape].body);
        let (island, first) = (&mut islands[home], near.shapes.partition_point(|it| it.body < rigid));
        let mover = *numbers.entry((home, rigid)).or_insert_with(|| {
            let shapes = &near.shapes[first..near.shapes.partition_point(|it| it.body <= rigid)];
            island.movers.push(Mover::new(rigid, &near.bodies[rigid], shapes));
            island.movers.len() - 1
        });
        island.shapes[body].push((mover, shape - first));
    }
    islands
}

impl Island<'_> {
    fn tick(&mut self) {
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
                let (at, mass) = (travel_of(index), mover.body.inverse_mass.recip());
                let coast = [linear + mover.weight(conditions) * (h * h / mass), angular];
                rigids.push(Rigid { at, mass, inertia: mover.inertia, coast });
                mover.supports(index, at, h, &mut contacts);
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

    fn find_contacts(&self, outsets: &[Outset], firsts: &[usize], travel: f64) -> Vec<Contact> {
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
        for [own, other] in self.pairs.iter().map(|pair| pair.map(|at| &surfaces[at])) {
            let reach = 1.5 * travel + MARGIN * own.body.cell().min(other.body.cell());
            if own.index != other.index && own.bounds.grown(reach).meets(other.bounds) {
                SoftPair::new(own, other, reach).find(&mut found);
            }
        }
        found
    }

    /// Gives each contact its stiffness, and what it bore in the last step.
    fn prepare(&mut self, contacts: &mut [Contact], h: f64) {
        // How far a unit force on one point moves it in a step: by denting the body, and by moving the whole.
        let give = |body: &SoftBody| {
            let inertia = body.substance.mass / (h * h);
            (inertia / body.points.len() as f64 + body.material.young * body.cell()).recip() + inertia.recip()
        };
        let mover_give = |mover: usize| self.movers[mover].body.inverse_mass * h * h;
        for contact in contacts {
            contact.ease(h, self.conditions.metre);
            let own = give(self.bodies[contact.body]);
            contact.stiffness = CONTACT_STIFFNESS
                / match contact.other {
                    Other::Soft(other) => own + give(self.bodies[other]),
                    Other::Mover(mover) => own + mover_give(mover),
                    Other::Support(mover) => mover_give(mover).min(own),
                };
            let memories = &mut self.bodies[contact.body].memories;
            let first = memories.partition_point(|it| it.feature < contact.feature);
            let mut alike = memories[first..].iter_mut().take_while(|it| it.feature == contact.feature);
            if let Some(memory) = alike.find(|it| it.normal.dot(contact.normal) > SAME_CONTACT) {
                // No other contact may take it too.
                (contact.borne, memory.normal) = (memory.force, DVec3::ZERO);
                let pressure = contact.borne.dot(contact.normal).max(0.0);
                contact.stiffness =
                    contact.stiffness.max(pressure / contact.slack).min(contact.stiffness * 1e4);
                contact.borne = contact.borne.clamp_length_max(10.0 * contact.stiffness * contact.slack);
                contact.grip = contact.friction * pressure;
            }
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
                *self.touches.entry((body, other)).or_default() += answer.pressure * h;
            }
        }
        self.bodies.iter_mut().for_each(|body| body.memories.sort_by_key(|memory| memory.feature));
        pushes
    }
}
