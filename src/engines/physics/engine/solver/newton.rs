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
/// Rows with bounds start at this share of that unless they are nearly solved, and stiffen by so much in each round. The
/// search would otherwise meet their corners one at a time.
const GENTLE: f64 = 3e-4;
const STIFFENING: f64 = 20.0;
/// In tolerances.
const NEARLY_SOLVED: f64 = 100.0;
/// The most that it may be over the mass that its own row meets, for double precision.
const STIFFEST: f64 = 1e10;
/// The products of blocks that it may take in a tick; and more for each body, and for each joint.
const ALLOWANCE: (usize, usize, usize) = (20_000, 2000, 20_000);
const MOST_ROUNDS: usize = 10;
const MOST_STEPS: usize = 16;
const MOST_TRIALS: usize = 16;

/// For one island, in one tick.
#[derive(Default)]
pub(super) struct Newton {
    /// How many more products of blocks it may take.
    allowance: usize,
    /// Of the whole island, about its middle.
    mass: f64,
    moment: f64,

    matrix: Option<SparseMatrix>,
    /// By free body.
    masses: Vec<Block>,
    /// By row; and the curvatures that `matrix` was factored with, if the rows have not changed since.
    terms: Vec<Term>,
    factored: Vec<DVec2>,
    curvatures: Vec<DVec2>,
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
    /// For friction, the impulse that the last step foresaw. It keeps the row stiff along a slip that may yet stop, as in Chan,
    /// Golub and Mulet's primal-dual method (1999).
    foreseen: f64,
}

impl Term {
    fn add_to(&self, impulses: &mut [Six], row: &Row, impulse: f64) {
        for (slot, gradient) in row.slots.iter().zip(&self.gradient) {
            impulses.get_mut(*slot).into_iter().for_each(|it| add_scaled(it, gradient, impulse));
        }
    }

    fn rate(&self, velocities: &[Six], row: &Row) -> f64 {
        let part =
            |side: usize| velocities.get(row.slots[side]).map_or(0.0, |it| dot(&self.gradient[side], it));
        part(0) + part(1)
    }
}

impl Newton {
    /// `movers` are the free ones.
    pub fn new(movers: &[Mover], matrix: Option<SparseMatrix>, joints: usize) -> Newton {
        if matrix.is_none() {
            return Newton::default();
        }
        let mass: f64 = movers.iter().map(|it| it.inverse_mass.recip()).sum();
        let middle = movers.iter().map(|it| it.place.position / it.inverse_mass).sum::<DVec3>() / mass;
        let moment = |it: &Mover| {
            it.place.position.distance_squared(middle) / it.inverse_mass
                + it.inverse_moments.min_element().recip()
        };
        let (moment, masses) = (movers.iter().map(moment).sum(), vec![Block::default(); movers.len()]);
        let allowance = ALLOWANCE.0 + ALLOWANCE.1 * movers.len() + ALLOWANCE.2 * joints;
        Newton { allowance, matrix, mass, moment, masses, ..Newton::default() }
    }

    /// Must be called when the rows are new, or differ in more than their targets.
    pub fn forget(&mut self) {
        self.terms.clear();
    }

    /// Says whether it could, within what it may spend. If not, the rows are no worse off.
    pub fn solve(&mut self, rows: &mut [Row], movers: &mut [Mover], tolerance: f64) -> bool {
        let (mut share, mut is_solved, mut was_stiffest, mut last) = (None, false, false, f64::INFINITY);
        for _ in 0..if self.allowance > 0 { MOST_ROUNDS } else { 0 } {
            let error = residual(rows, movers);
            // Rows that repeat one another may not quite agree, and then no round can do better.
            if error < tolerance || is_solved && was_stiffest && error > 0.99 * last {
                return true;
            }
            last = error;
            if self.allowance == 0 {
                return false;
            }
            if self.terms.is_empty() {
                self.prepare(rows, movers);
            }
            let stiffness =
                share.unwrap_or(if error < NEARLY_SOLVED * tolerance { GENTLE * STIFFENING } else { GENTLE });
            (is_solved, was_stiffest) =
                (self.take_round(rows, movers, stiffness, tolerance), stiffness == 1.0);
            share = Some(if is_solved { (stiffness * STIFFENING).min(1.0) } else { stiffness / STIFFENING });
        }
        is_solved
    }

    /// Where joints make a loop, some of their rows repeat others, and their impulses can grow without end while cancelling out.
    /// This puts in their place the least that have the same effect. It moves nothing.
    pub fn relieve(&mut self, rows: &mut [Row]) {
        let Some(matrix) =
            self.matrix.as_ref().filter(|_| !self.terms.is_empty() && !self.factored.is_empty())
        else {
            return;
        };
        let is_held = |row: &Row| row.law == Law::Firm && row.low == f64::NEG_INFINITY;
        self.step.fill([0.0; 6]);
        for (row, term) in rows.iter().zip(&self.terms).filter(|(row, _)| is_held(row)) {
            term.add_to(&mut self.step, row, row.impulse);
        }
        matrix.solve(&mut self.step, &mut self.scratch);
        for (row, term) in rows.iter_mut().zip(&self.terms).filter(|(row, _)| is_held(row)) {
            row.impulse = term.slope * term.rate(&self.step, row);
        }
    }

    fn prepare(&mut self, rows: &[Row], movers: &[Mover]) {
        self.masses.iter_mut().zip(movers).for_each(|(block, mover)| *block = mass_of(mover));
        self.factored.clear();
        self.terms.extend(rows.iter().map(|row| Term { gradient: gradient_of(row), ..Term::default() }));
    }

    fn take_round(&mut self, rows: &mut [Row], movers: &mut [Mover], stiffness: f64, tolerance: f64) -> bool {
        self.begin_round(rows, movers, stiffness);
        for done in 0..MOST_STEPS {
            self.find_impulses(rows, 0.0);
            if self.find_imbalance(rows, movers) < tolerance * if done < MOST_STEPS / 4 { 0.1 } else { 1.0 }
                && done > 0
            {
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

    fn begin_round(&mut self, rows: &[Row], movers: &[Mover], stiffness: f64) {
        self.change.clear();
        self.change.resize(self.masses.len(), [0.0; 6]);
        for (at, row) in rows.iter().enumerate() {
            let whole = if row.jacobian.linear == DVec3::ZERO { self.moment } else { self.mass };
            let is_plain = row.low == f64::NEG_INFINITY && matches!(row.law, Law::Firm | Law::Soft { .. });
            let whole = if is_plain { whole } else { whole * stiffness };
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
                    about(penalty, error)
                }
                Law::Across => about(self.terms[at - 1].slope, error),
            };
            self.terms[at] = Term { slope, free, growth: 0.0, foreseen: row.impulse, ..self.terms[at] };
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
            term.add_to(&mut self.step, row, term.impulse - row.impulse);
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
                    length if most > 0.0 => {
                        let (way, foreseen) =
                            (wanted / length, DVec2::new(terms[first].foreseen, terms[first + 1].foreseen));
                        let doubt = (1.0 - way.dot(foreseen) / most).max(0.0);
                        (if at == first { way.perp() } else { way * doubt.sqrt() })
                            * (slope * most / length).sqrt()
                    }
                    _ => DVec2::ZERO,
                }
            }
            _ if row.low < row.high && terms[at].impulse == terms[at].free => DVec2::X * terms[at].slope,
            _ => DVec2::ZERO,
        };
        self.curvatures.clear();
        self.curvatures.extend(rows.iter().enumerate().map(curvature));
        let Some(matrix) = &mut self.matrix else { return false };
        let is_known = self.curvatures == self.factored;
        self.allowance = self
            .allowance
            .saturating_sub(rows.len() / 2 + if is_known { 0 } else { matrix.cost + rows.len() / 2 });
        if is_known || self.allowance == 0 {
            return is_known;
        }
        self.factored.clone_from(&self.curvatures);
        matrix.reset(&self.masses);
        for (at, (row, curvature)) in
            rows.iter().zip(&self.factored).enumerate().filter(|it| *it.1.1 != DVec2::ZERO)
        {
            match row.law {
                Law::Friction(_) | Law::Across => {
                    let (mut gradient, first) = ([[0.0; 6]; 2], at - usize::from(row.law == Law::Across));
                    for (side, part) in gradient.iter_mut().enumerate() {
                        add_scaled(part, &terms[first].gradient[side], curvature.x);
                        add_scaled(part, &terms[first + 1].gradient[side], curvature.y);
                    }
                    matrix.add_square(row.slots, &gradient, 1.0);
                }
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
            term.growth = term.rate(&self.step, row);
        }
        for at in (0..rows.len()).filter(|at| rows[*at].law == Law::Across) {
            let (both, ways) = (&mut self.terms[at - 1..=at], &self.factored[at - 1..=at]);
            let (now, growth) =
                (DVec2::new(both[0].impulse, both[1].impulse), DVec2::new(both[0].growth, both[1].growth));
            let foreseen = now - ways[0] * ways[0].dot(growth) - ways[1] * ways[1].dot(growth);
            [both[0].foreseen, both[1].foreseen] = foreseen.clamp_length_max(both[0].most).to_array();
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

pub(super) fn mass_of(mover: &Mover) -> Block {
    let mut block = Block::default();
    for (axis, line) in mover.inertia().to_cols_array_2d().into_iter().enumerate() {
        block[axis][axis] = mover.inverse_mass.recip();
        block[3 + axis][3..].copy_from_slice(&line);
    }
    block
}

/// Of its rate, by each body's velocity.
pub(super) fn gradient_of(Row { jacobian, .. }: &Row) -> [Six; 2] {
    [six(-jacobian.linear, -jacobian.angular[0]), six(jacobian.linear, jacobian.angular[1])]
}

fn six(linear: DVec3, angular: DVec3) -> Six {
    [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z]
}

fn twist(six: &Six) -> Twist {
    Twist { linear: DVec3::from_slice(six), angular: DVec3::from_slice(&six[3..]) }
}
