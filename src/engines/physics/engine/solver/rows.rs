//! Constraints on velocities, one number at a time, and solving them by projected Gauss-Seidel.

use glam::{DVec2, DVec3};

use super::super::mover::Mover;
use crate::engines::physics::Twist;

/// A rate that is linear in two bodies' velocities: `linear · (v₁ - v₀) + angular₁ · ω₁ - angular₀ · ω₀`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Jacobian {
    pub linear: DVec3,
    pub angular: [DVec3; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub slots: [usize; 2],
    pub jacobian: Jacobian,
    /// What a unit impulse adds to each body's spin, and to the rate.
    pub turns: [DVec3; 2],
    pub weight: f64,
    pub target: f64,
    /// All that has been given, which stays within the bounds.
    pub impulse: f64,
    pub low: f64,
    pub high: f64,
    pub law: Law,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Law {
    /// The rate meets the target, if the bounds allow.
    Firm,
    /// The impulse is `rest - grip × (rate - target)`.
    Soft { rest: f64, grip: f64 },
    /// With the next row, it stops slipping with no more than this share of the impulse of the row before.
    Friction(f64),
    /// That next row.
    Across,
}

impl Jacobian {
    /// Of two points, at these arms from their bodies' origins, along a direction.
    pub fn along(direction: DVec3, arms: [DVec3; 2]) -> Jacobian {
        Jacobian { linear: direction, angular: arms.map(|arm| arm.cross(direction)) }
    }

    pub fn about(axis: DVec3) -> Jacobian {
        Jacobian { linear: DVec3::ZERO, angular: [axis; 2] }
    }

    #[inline(always)]
    pub fn rate(&self, a: &Twist, b: &Twist) -> f64 {
        self.linear.dot(b.linear - a.linear) + self.angular[1].dot(b.angular) - self.angular[0].dot(a.angular)
    }
}

impl Row {
    /// It holds the rate at zero, with any impulse.
    #[inline(always)]
    pub fn new(slots: [usize; 2], jacobian: Jacobian, movers: &[Mover]) -> Row {
        let [a, b] = slots.map(|slot| &movers[slot]);
        let turns = [a.inverse_inertia * jacobian.angular[0], b.inverse_inertia * jacobian.angular[1]];
        let weight = (a.inverse_mass + b.inverse_mass) * jacobian.linear.length_squared()
            + turns[0].dot(jacobian.angular[0])
            + turns[1].dot(jacobian.angular[1]);
        let (low, high, weight) = (f64::NEG_INFINITY, f64::INFINITY, weight.max(f64::MIN_POSITIVE));
        Row { slots, jacobian, turns, weight, target: 0.0, impulse: 0.0, low, high, law: Law::Firm }
    }

    #[inline(always)]
    pub fn rate(&self, movers: &[Mover]) -> f64 {
        self.jacobian.rate(&movers[self.slots[0]].velocity, &movers[self.slots[1]].velocity)
    }

    #[inline(always)]
    pub fn add(&mut self, impulse: f64, movers: &mut [Mover]) {
        self.impulse += impulse;
        for (side, impulse) in [(0, -impulse), (1, impulse)] {
            let mover = &mut movers[self.slots[side]];
            mover.velocity.linear += self.jacobian.linear * (impulse * mover.inverse_mass);
            mover.velocity.angular += self.turns[side] * impulse;
        }
    }

    /// It must not be one of friction.
    #[inline(always)]
    pub fn satisfy(&mut self, movers: &mut [Mover]) {
        let change = self.wanted(movers);
        if change != 0.0 {
            self.add(change, movers);
        }
    }

    /// What that would add.
    #[inline(always)]
    fn wanted(&self, movers: &[Mover]) -> f64 {
        let error = self.rate(movers) - self.target;
        let change = match self.law {
            Law::Soft { rest, grip } => (rest - grip * error - self.impulse) / (1.0 + grip * self.weight),
            _ => -error / self.weight,
        };
        (self.impulse + change).max(self.low).min(self.high) - self.impulse
    }
}

/// The same for a pair of friction rows. Both take one step size, or the force would not oppose the slip.
#[inline(always)]
fn wanted_friction(first: &Row, second: &Row, most: f64, movers: &[Mover]) -> DVec2 {
    let now = DVec2::new(first.impulse, second.impulse);
    if most <= 0.0 {
        return -now;
    }
    let slip = DVec2::new(first.rate(movers) - first.target, second.rate(movers) - second.target);
    (now - slip / first.weight.max(second.weight)).clamp_length_max(most) - now
}

/// Satisfies each row in turn. Gives the most that it changed a rate by.
pub(super) fn sweep(rows: &mut [Row], movers: &mut [Mover]) -> f64 {
    let mut most = 0.0_f64;
    let mut add = |row: &mut Row, impulse: f64, movers: &mut [Mover]| {
        if impulse != 0.0 {
            row.add(impulse, movers);
            most = most.max(impulse.abs() * row.weight);
        }
    };
    for at in 0..rows.len() {
        match rows[at].law {
            Law::Across => {}
            Law::Friction(friction) => {
                let change =
                    wanted_friction(&rows[at], &rows[at + 1], friction * rows[at - 1].impulse, movers);
                add(&mut rows[at], change.x, movers);
                add(&mut rows[at + 1], change.y, movers);
            }
            _ => {
                let change = rows[at].wanted(movers);
                add(&mut rows[at], change, movers);
            }
        }
    }
    most
}

/// The most that any rate is out by.
pub(super) fn residual(rows: &[Row], movers: &[Mover]) -> f64 {
    let of = |(at, row): (usize, &Row)| match row.law {
        Law::Across => 0.0,
        Law::Friction(friction) => {
            row.weight * wanted_friction(row, &rows[at + 1], friction * rows[at - 1].impulse, movers).length()
        }
        _ => row.weight * row.wanted(movers).abs(),
    };
    rows.iter().enumerate().map(of).fold(0.0, f64::max)
}
