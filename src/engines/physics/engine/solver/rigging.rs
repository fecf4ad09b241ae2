//! What holds a body, as a solver that pushes it must know it: its joints and contacts, and the bodies behind them.
//!
//! It is a rough copy of an island for one tick, with no bounces and no new contacts. It moves nothing in the engine.

use glam::{DMat3, DVec3};

use super::super::collision::Clipper;
use super::super::joints::Joint;
use super::super::mover::Mover;
use super::super::{CoupledBody, Engine, Freedom};
use super::measures::{MEASURES, Measure, Role};
use super::newton::{Newton, gradient_of, mass_of};
use super::rows::{Jacobian, Law, Row, sweep};
use super::sparse::{Block, SparseMatrix};
use crate::engines::physics::Twist;
use crate::engines::physics::groups::Groups;

/// An island is not copied if to factor its matrix takes more products of blocks than this.
const MOST_COST: usize = 400;
/// In metres a second.
const TOLERANCE: f64 = 1e-4;
/// If Newton's method fails.
const SWEEPS: usize = 8;
/// A row that holds is as stiff as this many times the mass that it meets.
const FIRM: f64 = 1e7;

pub(crate) struct Rigging {
    /// By slot, with the free ones first.
    movers: Vec<Mover>,
    free: usize,
    shared: Vec<Shared>,
    joints: Vec<Joint>,
    /// Those of contacts come first, and last through the tick.
    rows: Vec<Row>,
    contact_rows: usize,
    /// For each point of contact, its first row and its gap.
    gaps: Vec<(usize, f64)>,
    matrix: SparseMatrix,
    newton: Newton,
    tolerance: f64,
    time: f64,
}

/// A body that the other solver has too.
struct Shared {
    slot: usize,
    index: usize,
    /// How much of that solver's impulse it has had.
    felt: Twist,
}

/// The velocity that a body gains from an impulse, and its spin from an angular one; and its spin from the first.
#[derive(Clone, Copy)]
pub(crate) struct Mobility {
    pub linear: DMat3,
    pub angular: DMat3,
    pub mixed: DMat3,
}

impl Mobility {
    pub fn unheld(body: &CoupledBody) -> Mobility {
        let linear = DMat3::IDENTITY * body.inverse_mass;
        Mobility { linear, angular: body.inverse_inertia, mixed: DMat3::ZERO }
    }
}

impl Engine {
    /// One for each island that holds a wanted body, by its index among these.
    pub fn riggings(&self, bodies: &[CoupledBody], is_wanted: impl Fn(usize) -> bool) -> Vec<Rigging> {
        if !(0..bodies.len()).any(&is_wanted) {
            return Vec::new();
        }
        let joints = self.joints.iter().filter(|joint| !joint.is_gone).map(|joint| joint.bodies);
        let count = joints.clone().count();
        let ends = joints.chain(self.pairs.iter().map(|pair| pair.key.bodies));
        let is_free = |at: &usize| self.bodies[*at].mover.is_free();
        let is_near = |link: usize| link < count || self.pairs[link - count].is_live;
        let links: Vec<(usize, [usize; 2])> = (ends.enumerate().filter(|(link, _)| is_near(*link)))
            .filter_map(|(link, [a, b])| Some((link, [self.find(a)?, self.find(b)?])))
            .filter(|(_, ends)| ends.iter().any(is_free))
            .collect();
        let mut groups = Groups::new(self.bodies.len());
        for (_, ends) in links.iter().filter(|(_, ends)| ends.iter().all(is_free)) {
            groups.join(*ends);
        }
        let wanted = (0..bodies.len()).filter(|at| is_wanted(*at));
        let mut leaders: Vec<usize> = wanted.map(|at| groups.leader(self.index(bodies[at].id))).collect();
        leaders.sort_unstable();
        leaders.dedup();
        let mut islands = vec![Vec::new(); leaders.len()];
        for (link, ends @ [a, b]) in links {
            if let Ok(at) = leaders.binary_search(&groups.leader(if is_free(&a) { a } else { b })) {
                islands[at].push((link, ends));
            }
        }
        let joints: Vec<&Joint> = self.joints.iter().filter(|joint| !joint.is_gone).collect();
        let islands = islands.iter().filter(|links| !links.is_empty());
        islands.filter_map(|links| self.rigging(links, &joints, bodies)).collect()
    }

    /// A link is numbered among the `joints` and then the pairs, and has the indices of its bodies.
    fn rigging(
        &self,
        links: &[(usize, [usize; 2])],
        joints: &[&Joint],
        bodies: &[CoupledBody],
    ) -> Option<Rigging> {
        let key = |at: usize| (!self.bodies[at].mover.is_free(), at);
        let mut members: Vec<_> = links.iter().flat_map(|(_, ends)| ends.map(key)).collect();
        members.sort_unstable();
        members.dedup();
        let slots = |ends: [usize; 2]| ends.map(|at| members.partition_point(|it| *it < key(at)));
        let free = members.partition_point(|(is_firm, _)| !is_firm);
        let matrix = SparseMatrix::new(free, links.iter().map(|(_, ends)| slots(*ends)), MOST_COST)?;
        let mover = |&(_, at): &(bool, usize)| {
            let (body, mut mover) = (&self.bodies[at], self.bodies[at].mover);
            if body.freedom == Freedom::Carried {
                mover.velocity = body.coming_pace(self.dt);
            }
            mover.acceleration.linear = self.gravity + body.load.linear * mover.inverse_mass;
            Mover { torque: body.load.angular, ..mover }
        };
        let shared = |slot: usize| {
            let index = bodies.binary_search_by_key(&self.bodies[members[slot].1].id, |it| it.id).ok()?;
            Some(Shared { slot, index, felt: Twist::default() })
        };
        let mut rigging = Rigging {
            movers: members.iter().map(mover).collect(),
            free,
            shared: (0..free).filter_map(shared).collect(),
            joints: Vec::new(),
            rows: Vec::new(),
            contact_rows: 0,
            gaps: Vec::new(),
            matrix,
            newton: Newton::default(),
            tolerance: TOLERANCE * self.metre,
            time: 0.0,
        };
        let mut clipper = Clipper::default();
        for &(link, ends) in links {
            let (slots, Rigging { movers, rows, gaps, .. }) = (slots(ends), &mut rigging);
            if let Some(&joint) = joints.get(link) {
                rigging.joints.push(Joint { slots, calming: 0.0, ..joint.clone() });
                continue;
            }
            let mut pair = (*self.pairs[link - joints.len()]).clone();
            if pair.is_seam || ends.iter().any(|at| self.bodies[*at].is_reshaped) {
                continue;
            }
            let forms = ends.map(|at| &*self.bodies[at].form);
            pair.measure(forms, slots.map(|slot| &movers[slot]), self.dt, &mut clipper);
            for point in &pair.points {
                let arms = slots.map(|slot| point.position - movers[slot].place.position);
                let row = |way: DVec3| Row::new(slots, Jacobian::along(way, arms), movers);
                let (first, second) = pair.normal().any_orthonormal_pair();
                gaps.push((rows.len(), point.gap - pair.tolerance()));
                rows.push(Row { low: 0.0, ..row(pair.normal()) });
                rows.push(Row { law: Law::Friction(pair.surface.friction), ..row(first) });
                rows.push(Row { law: Law::Across, ..row(second) });
            }
        }
        rigging.contact_rows = rigging.rows.len();
        (!rigging.rows.is_empty() || !rigging.joints.is_empty()).then_some(rigging)
    }
}

impl Rigging {
    /// The indices of its bodies among the other solver's.
    pub fn bodies(&self) -> impl Iterator<Item = usize> {
        self.shared.iter().map(|it| it.index)
    }

    /// Starts a substep, from the impulses that held in the last.
    pub fn begin(&mut self, h: f64) {
        self.movers[..self.free].iter_mut().for_each(|mover| mover.kick(h));
        let last: Vec<f64> = self.rows.iter_mut().map(|row| std::mem::take(&mut row.impulse)).collect();
        self.rows.truncate(self.contact_rows);
        self.gaps.iter().for_each(|(row, gap)| self.rows[*row].target = -gap.max(0.0) / h);
        (0..self.joints.len()).for_each(|joint| self.add_joint_rows(joint, h));
        self.rows.iter_mut().zip(last).for_each(|(row, impulse)| row.add(impulse, &mut self.movers));
        self.renew_newton();
    }

    fn add_joint_rows(&mut self, joint: usize, h: f64) {
        let (joint, movers) = (&self.joints[joint], &self.movers);
        let drifted = |slot: usize| movers[slot].place_after_drift(h);
        let mut coming = [0.0; MEASURES];
        joint.measure(joint.slots.map(drifted), self.time + h, |it| coming[it.number] = it.value);
        let places = joint.slots.map(|slot| movers[slot].place);
        joint.measure(places, self.time, |Measure { number, value, jacobian, speed, role }| {
            let row = Row::new(joint.slots, jacobian, movers);
            // It allows for the curves that the bodies go round, and leaves an error for the engine to mend.
            let keeping = |goal: f64| row.rate(movers) + (goal - coming[number]) / h;
            self.rows.push(match role {
                Role::Hold => Row { target: keeping(value), ..row },
                Role::Stop => Row { target: keeping(value.min(0.0)), low: 0.0, ..row },
                Role::Drive(motor) => {
                    let (rest, grip) =
                        (-h * motor.stiffness * value, h * (motor.damping + h * motor.stiffness));
                    let (law, high) = (Law::Soft { rest, grip }, h * motor.most);
                    Row { law, target: speed, low: -high, high, ..row }
                }
                Role::Push(force) => Row { low: h * force, high: h * force, ..row },
            });
        });
    }

    /// Takes what the bodies have been pushed with since it last did, and gives them the velocities that it allows.
    pub fn hold(&mut self, bodies: &mut [CoupledBody]) {
        for Shared { slot, index, felt } in &mut self.shared {
            let mut fresh = bodies[*index].impulse;
            fresh.add(std::mem::replace(felt, fresh), -1.0);
            self.movers[*slot].strike(fresh);
        }
        let (rows, movers, tolerance) = (&mut self.rows[..], &mut self.movers[..], self.tolerance);
        if !self.newton.solve(rows, movers, tolerance) {
            (0..SWEEPS).any(|_| sweep(rows, movers) < tolerance);
        }
        self.shared.iter().for_each(|it| bodies[it.index].velocity = movers[it.slot].velocity);
    }

    /// Takes the masses that the bodies have now, and all their impulses as felt.
    pub fn reweigh(&mut self, bodies: &[CoupledBody]) {
        for Shared { slot, index, felt } in &mut self.shared {
            let (body, mover) = (&bodies[*index], &mut self.movers[*slot]);
            mover.scale_inertia(mover.inverse_mass / body.inverse_mass);
            *felt = body.impulse;
        }
        for row in &mut self.rows {
            let Row { turns, weight, .. } = Row::new(row.slots, row.jacobian, &self.movers);
            (row.turns, row.weight) = (turns, weight);
        }
        self.renew_newton();
    }

    fn renew_newton(&mut self) {
        self.newton = Newton::new(&self.movers[..self.free], Some(self.matrix.clone()), self.joints.len());
    }

    /// How each of its [`Rigging::bodies`] gives way, while what holds now goes on holding and what slips, slipping.
    pub fn mobilities(&mut self) -> Option<Vec<Mobility>> {
        let masses: Vec<Block> = self.movers[..self.free].iter().map(mass_of).collect();
        self.matrix.reset(&masses);
        for (at, row) in self.rows.iter().enumerate() {
            let sticks = |first: usize| {
                let [normal, a, b] = [first - 1, first, first + 1].map(|at| &self.rows[at]);
                let most = if let Law::Friction(friction) = a.law { friction * normal.impulse } else { 0.0 };
                a.impulse * a.impulse + b.impulse * b.impulse < 0.99 * most * most
            };
            let stiffness = match row.law {
                Law::Friction(_) if sticks(at) => FIRM / row.weight,
                Law::Across if sticks(at - 1) => FIRM / row.weight,
                _ if row.impulse <= row.low || row.impulse >= row.high => continue,
                Law::Firm => FIRM / row.weight,
                Law::Soft { grip, .. } => grip.min(FIRM / row.weight),
                _ => continue,
            };
            self.matrix.add_square(row.slots, &gradient_of(row), stiffness);
        }
        let mut scratch = Vec::new();
        let is_sound = self.matrix.factor();
        let mobility = |it: &Shared| {
            let columns: [[f64; 6]; 6] = std::array::from_fn(|axis| {
                let mut velocities = vec![[0.0; 6]; self.free];
                velocities[it.slot][axis] = 1.0;
                self.matrix.solve(&mut velocities, &mut scratch);
                velocities[it.slot]
            });
            let block = |column: usize, line: usize| {
                let [x, y, z] = [0, 1, 2].map(|axis| DVec3::from_slice(&columns[column + axis][line..]));
                DMat3::from_cols(x, y, z)
            };
            Mobility { linear: block(0, 0), angular: block(3, 3), mixed: block(0, 3) }
        };
        is_sound.then(|| self.shared.iter().map(mobility).collect())
    }

    /// Ends the substep.
    pub fn advance(&mut self, h: f64) {
        for (row, gap) in &mut self.gaps {
            *gap += self.rows[*row].rate(&self.movers) * h;
        }
        self.movers.iter_mut().for_each(|mover| mover.drift(h));
        self.time += h;
    }
}
