//! Solves all the rows at once, where taking them in turn would be slow: along a chain, or under a heavy load.
//!
//! It is the augmented Lagrangian method. Each round gives every row a stiff penalty about its present impulse, and finds the
//! velocities of least energy by Newton's method with a line search, much as MuJoCo does. Friction keeps the bound that it has
//! at the start of a round, so each round is convex, and their limit is Coulomb's law.

use glam::{DVec2, DVec3};

use super::super::mover::Mover;
use super::rows::{Law, Row, residual};
use super::sparse::{Block, Six, SparseMatrix, add_scaled, dot};
use crate::engines::physics::Twist;

/// A penalty, over the mass of the whole island. Each round divides the error by about this.
const PENALTY: f64 = 1e4;
/// Friction's is less, which rounds off the corner between sticking and slipping for the search.
const FRICTION_PENALTY: f64 = 1e2;
/// The most that it may be over the mass that its own row meets, for double precision.
const STIFFEST: f64 = 1e10;
const MOST_ROUNDS: usize = 6;
const MOST_STEPS: usize = 24;
const MOST_TRIALS: usize = 16;

/// For one island, in one tick.
#[derive(Default)]
pub(super) struct Newton {
    /// How many more products of blocks it may take, and the most for one factorisation.
    allowance: usize,
    most_cost: usize,
    /// Of the whole island, about its middle.
    mass: f64,
    moment: f64,
    links: Vec<[usize; 2]>,
    matrix: Option<SparseMatrix>,
    /// By free body.
    masses: Vec<Block>,
    /// By row; and the curvatures that `matrix` was factored with, if the rows have not changed since.
    terms: Vec<Term>,
    factored: Vec<DVec2>,
    /// By free body: the change of velocity so far in this round, and the next step.
    change: Vec<Six>,
    step: Vec<Six>,
    scratch: Vec<Six>,
}

/// A row in one round. Before its bounds, its impulse is `free`, less `slope` for each unit that its rate grows by.
#[derive(Clone, Copy, Default)]
struct Term {
    gradient: [Six; 2],
    free: f64,
    slope: f64,
    /// For friction, the radius of its disc.
    most: f64,
    /// How much its rate grows by over the whole of the next step.
    growth: f64,
    impulse: f64,
}

impl Newton {
    /// `movers` are the free ones.
    pub fn new(movers: &[Mover], most_cost: usize, allowance: usize) -> Newton {
        let mass: f64 = movers.iter().map(|it| it.inverse_mass.recip()).sum();
        let middle = movers.iter().map(|it| it.place.position / it.inverse_mass).sum::<DVec3>() / mass;
        let moment = |it: &Mover| {
            it.place.position.distance_squared(middle) / it.inverse_mass
                + it.inverse_moments.min_element().recip()
        };
        let (moment, masses) = (movers.iter().map(moment).sum(), vec![Block::default(); movers.len()]);
        Newton { allowance, most_cost, mass, moment, masses, ..Newton::default() }
    }

    /// Must be called when the rows are new, or differ in more than their targets.
    pub fn forget(&mut self) {
        self.terms.clear();
    }

    /// Says whether it could, within what it may spend. If not, the rows are no worse off.
    pub fn solve(&mut self, rows: &mut [Row], movers: &mut [Mover], tolerance: f64) -> bool {
        for round in 0..MOST_ROUNDS {
            if residual(rows, movers) < tolerance {
                break;
            }
            if self.terms.is_empty() && !self.prepare(rows, movers)
                || !self.take_round(rows, movers, tolerance)
            {
                return round > 1;
            }
        }
        true
    }

    fn prepare(&mut self, rows: &[Row], movers: &[Mover]) -> bool {
        if self.allowance == 0 {
            return false;
        }
        let free = self.masses.len();
        let mut links: Vec<[usize; 2]> =
            rows.iter().map(|row| row.slots).filter(|it| it[0].max(it[1]) < free).collect();
        links.dedup();
        if self.matrix.is_none() || !links.iter().all(|link| self.links.binary_search(link).is_ok()) {
            self.links.extend(links);
            self.links.sort_unstable();
            self.links.dedup();
            let is_hopeless = free + 2 * self.links.len() > self.most_cost;
            self.matrix =
                if is_hopeless { None } else { SparseMatrix::new(free, &self.links, self.most_cost) };
        }
        if self.matrix.is_none() {
            self.allowance = 0;
            return false;
        }
        for (block, mover) in self.masses.iter_mut().zip(movers) {
            for (axis, line) in mover.inertia().to_cols_array_2d().into_iter().enumerate() {
                block[axis][axis] = mover.inverse_mass.recip();
                block[3 + axis][3..].copy_from_slice(&line);
            }
        }
        self.factored.clear();
        self.terms.extend(rows.iter().map(|Row { jacobian, .. }| {
            let gradient =
                [six(-jacobian.linear, -jacobian.angular[0]), six(jacobian.linear, jacobian.angular[1])];
            Term { gradient, ..Term::default() }
        }));
        true
    }

    fn take_round(&mut self, rows: &mut [Row], movers: &mut [Mover], tolerance: f64) -> bool {
        self.begin_round(rows, movers);
        for done in 0..MOST_STEPS {
            self.find_impulses(rows, 0.0);
            if self.find_imbalance(rows, movers) < 0.1 * tolerance && done > 0 {
                for (mover, change) in movers.iter_mut().zip(&self.change) {
                    mover.velocity.add(twist(change), 1.0);
                }
                rows.iter_mut().zip(&self.terms).for_each(|(row, term)| row.impulse = term.impulse);
                return true;
            }
            if !self.factor(rows) {
                break;
            }
            self.take_step(rows);
        }
        false
    }

    fn begin_round(&mut self, rows: &[Row], movers: &[Mover]) {
        self.change.clear();
        self.change.resize(self.masses.len(), [0.0; 6]);
        for (at, row) in rows.iter().enumerate() {
            let whole = if row.jacobian.linear == DVec3::ZERO { self.moment } else { self.mass };
            let (penalty, error) =
                ((PENALTY * whole).min(STIFFEST / row.weight), row.rate(movers) - row.target);
            let about = |slope: f64, error: f64| (slope, row.impulse - slope * error);
            let (slope, free) = match row.law {
                Law::Firm => about(penalty, error),
                Law::Soft { rest, grip } if grip <= penalty => (grip, rest - grip * error),
                Law::Soft { rest, grip } => {
                    about(penalty / (1.0 + penalty / grip), error + (row.impulse - rest) / grip)
                }
                Law::Friction(friction) => {
                    self.terms[at].most = friction * rows[at - 1].impulse;
                    about(penalty * FRICTION_PENALTY / PENALTY, error)
                }
                Law::Across => about(self.terms[at - 1].slope, error),
            };
            self.terms[at] = Term { slope, free, growth: 0.0, ..self.terms[at] };
        }
    }

    /// For this share of the next step. Gives the work that they do along it, and how fast that falls with the share.
    fn find_impulses(&mut self, rows: &[Row], share: f64) -> (f64, f64) {
        let (mut work, mut fall) = (0.0, 0.0);
        let free = |term: &Term| term.free - term.slope * term.growth * share;
        for (at, row) in rows.iter().enumerate() {
            let term = self.terms[at];
            match row.law {
                Law::Across => {}
                Law::Friction(_) => {
                    let next = self.terms[at + 1];
                    let (wanted, growth) =
                        (DVec2::new(free(&term), free(&next)), DVec2::new(term.growth, next.growth));
                    let (length, mut given, mut bend) = (wanted.length(), wanted, growth.length_squared());
                    if length >= term.most {
                        let (part, way) = (
                            if term.most > 0.0 { term.most / length } else { 0.0 },
                            wanted.normalize_or_zero(),
                        );
                        (given, bend) = (wanted * part, part * way.perp_dot(growth) * way.perp_dot(growth));
                    }
                    [self.terms[at].impulse, self.terms[at + 1].impulse] = given.to_array();
                    fall += term.slope * bend;
                }
                _ => {
                    self.terms[at].impulse = free(&term).max(row.low).min(row.high);
                    let is_within = self.terms[at].impulse == free(&term);
                    fall += if is_within { term.slope * term.growth * term.growth } else { 0.0 };
                }
            }
            work += (self.terms[at].impulse - row.impulse) * term.growth;
        }
        (work, fall)
    }

    /// Leaves in `step` the impulse on each body that its change of velocity does not account for. Gives the most speed that
    /// that is worth.
    fn find_imbalance(&mut self, rows: &[Row], movers: &[Mover]) -> f64 {
        self.step.clear();
        self.step.extend(
            self.masses.iter().zip(&self.change).map(|(mass, change)| mass.map(|line| -dot(&line, change))),
        );
        for (row, term) in rows.iter().zip(&self.terms).filter(|(row, term)| row.impulse != term.impulse) {
            for (slot, gradient) in row.slots.iter().zip(&term.gradient) {
                self.step
                    .get_mut(*slot)
                    .into_iter()
                    .for_each(|it| add_scaled(it, gradient, term.impulse - row.impulse));
            }
        }
        let worth = |(left, mover): (&Six, &Mover)| {
            let Twist { linear, angular } = twist(left);
            (linear.length_squared() * mover.inverse_mass + angular.dot(mover.inverse_inertia * angular))
                * mover.inverse_mass
        };
        self.step.iter().zip(movers).map(worth).fold(0.0, f64::max).sqrt()
    }

    /// Factors the energy's second derivative, unless it is as it was.
    fn factor(&mut self, rows: &[Row]) -> bool {
        let terms = &self.terms;
        // For a row of friction, the direction in its disc that it is stiff along, times the root of that stiffness.
        let curvature = |(at, row): (usize, &Row)| match row.law {
            Law::Friction(_) | Law::Across => {
                let first = if row.law == Law::Across { at - 1 } else { at };
                let (wanted, Term { slope, most, .. }) =
                    (DVec2::new(terms[first].free, terms[first + 1].free), terms[first]);
                match wanted.length() {
                    length if length < most => DVec2::AXES[at - first] * slope.sqrt(),
                    length if at == first && most > 0.0 => {
                        wanted.perp() / length * (slope * most / length).sqrt()
                    }
                    _ => DVec2::ZERO,
                }
            }
            _ if row.low < row.high && terms[at].impulse == terms[at].free => DVec2::X * terms[at].slope,
            _ => DVec2::ZERO,
        };
        let curvatures = || rows.iter().enumerate().map(curvature);
        let Some(matrix) = &mut self.matrix else { return false };
        let is_known = curvatures().eq(self.factored.iter().copied());
        self.allowance = self
            .allowance
            .saturating_sub(rows.len() / 2 + if is_known { 0 } else { matrix.cost + rows.len() / 2 });
        if is_known || self.allowance == 0 {
            return is_known;
        }
        self.factored.clear();
        self.factored.extend(curvatures());
        matrix.reset(&self.masses);
        for (at, (row, curvature)) in
            rows.iter().zip(&self.factored).enumerate().filter(|it| *it.1.1 != DVec2::ZERO)
        {
            match row.law {
                Law::Friction(_) => {
                    let mut gradient = [[0.0; 6]; 2];
                    for (side, part) in gradient.iter_mut().enumerate() {
                        add_scaled(part, &terms[at].gradient[side], curvature.x);
                        add_scaled(part, &terms[at + 1].gradient[side], curvature.y);
                    }
                    matrix.add_square(row.slots, &gradient, 1.0);
                }
                Law::Across => matrix.add_square(row.slots, &terms[at].gradient, curvature.length_squared()),
                _ => matrix.add_square(row.slots, &terms[at].gradient, curvature.x),
            }
        }
        let is_sound = matrix.factor();
        if !is_sound {
            self.factored.clear();
        }
        is_sound
    }

    /// Goes along Newton's direction as far as the energy falls.
    fn take_step(&mut self, rows: &[Row]) {
        self.matrix.iter().for_each(|matrix| matrix.solve(&mut self.step, &mut self.scratch));
        for (row, term) in rows.iter().zip(&mut self.terms) {
            let part = |side: usize| {
                self.step.get(row.slots[side]).map_or(0.0, |step| dot(&term.gradient[side], step))
            };
            term.growth = part(0) + part(1);
        }
        let (mut offset, mut inertia) = (0.0, 0.0);
        for ((mass, step), change) in self.masses.iter().zip(&self.step).zip(&self.change) {
            let momentum = mass.map(|line| dot(&line, step));
            (offset, inertia) = (offset + dot(&momentum, change), inertia + dot(&momentum, step));
        }
        let work: f64 =
            rows.iter().zip(&self.terms).map(|(row, term)| (term.impulse - row.impulse) * term.growth).sum();
        let (start, mut share, mut bracket) = (offset - work, 1.0, (0.0, f64::INFINITY));
        for _ in 0..MOST_TRIALS {
            let (work, fall) = self.find_impulses(rows, share);
            let slope = offset + inertia * share - work;
            if slope.abs() <= 0.01 * start.abs() {
                break;
            }
            bracket = if slope < 0.0 { (share, bracket.1) } else { (bracket.0, share) };
            let next = share - slope / (inertia + fall);
            share = if bracket.0 < next && next < bracket.1 {
                next
            } else {
                bracket.0.midpoint(bracket.1.min(2.0 * share))
            };
        }
        self.change.iter_mut().zip(&self.step).for_each(|(change, step)| add_scaled(change, step, share));
        self.terms.iter_mut().for_each(|term| term.free -= term.slope * term.growth * share);
    }
}

fn six(linear: DVec3, angular: DVec3) -> Six {
    [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]
}

fn twist(six: &Six) -> Twist {
    Twist { linear: DVec3::from_slice(six), angular: DVec3::from_slice(&six[3..]) }
}
