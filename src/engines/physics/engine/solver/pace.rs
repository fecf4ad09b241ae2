//! How finely an island is solved. That depends on the state alone, so it is the same whenever the tick is taken.

use super::island::{Island, Solver};

/// An island with more free bodies than this is a heap.
const HEAP: usize = 60;
/// Sweeps cannot hold up a body that is this many times as heavy as another.
const UNEQUAL: f64 = 8.0;
/// In one substep, in radians: the turn of a body that is held or has corners, the phase of a spring, and that of the quiver
/// of a body that is pulled both ways, which need only be stable.
const MOST_TURN: f64 = 0.25;
const MOST_PHASE: f64 = 0.15;
const MOST_QUIVER: f64 = 1.0;
/// The share of that last rate that is left after a tick. Substeps that kept changing would let energy drift.
const QUIVER_KEPT: f64 = 0.999;
/// The most substeps in a tick, times the bodies that take them; and whatever their number.
const MOST_BODY_SUBSTEPS: f64 = 2000.0;
const MOST_SUBSTEPS: f64 = 128.0;
/// A substep is cut short for a landing with no bounce only if it would cover this share of the pair's size.
const HARD_LANDING: f64 = 0.1;

#[derive(Clone, Copy)]
pub(super) struct Care {
    /// In a tick of the usual length, at least.
    pub substeps: f64,
    /// Before Newton's method, and if that fails.
    pub sweeps: usize,
    pub spare_sweeps: usize,
    /// Times the finest tolerance.
    pub roughness: f64,
    /// For [`super::newton::Newton`].
    pub most_cost: usize,
    pub allowance: usize,
    /// How many more substeps may be cut short at an impact, and how many bounces may follow from one.
    pub cuts: usize,
    pub most_bounces: usize,
    pub is_heap: bool,
}

impl Care {
    pub fn for_island(island: &Island, is_crowded: bool) -> Care {
        let lightness = || island.movers[..island.free].iter().map(|mover| mover.inverse_mass);
        let is_unequal =
            lightness().fold(0.0, f64::max) > UNEQUAL * lightness().fold(f64::INFINITY, f64::min);
        let (joints, is_heap) = (island.joints.len(), island.free > HEAP || is_crowded);
        let fine = Care {
            substeps: 4.0,
            sweeps: 6,
            spare_sweeps: 30,
            roughness: 1.0,
            most_cost: 1500 + 12 * joints,
            allowance: 30_000 + 3000 * joints,
            cuts: 64,
            most_bounces: 400,
            is_heap,
        };
        let heap = Care { substeps: 2.0, spare_sweeps: 8, roughness: 30.0, cuts: 0, most_bounces: 3, ..fine };
        match (is_heap, joints > 0 || is_unequal) {
            (false, _) => fine,
            (true, true) => Care { substeps: if joints > 0 { 4.0 } else { 2.0 }, roughness: 3.0, ..heap },
            (true, false) => Care { allowance: 0, spare_sweeps: 0, ..heap },
        }
    }
}

impl Solver<'_, '_> {
    fn shortest_substep(&self, dt: f64) -> f64 {
        dt / (MOST_BODY_SUBSTEPS / self.island.free as f64)
            .clamp(2.0 * self.care.substeps, MOST_SUBSTEPS)
            .floor()
    }

    /// For the whole tick, as its joints need.
    pub fn longest_substep(&mut self, dt: f64) -> f64 {
        let Island { movers, joints, .. } = self.island;
        let mut rate = self.care.substeps / super::super::TICK;
        for joint in joints.iter_mut() {
            let movers = joint.slots.map(|slot| &movers[slot]);
            joint.quiver = joint.quiver_rate(movers).min(MOST_SUBSTEPS / dt).max(QUIVER_KEPT * joint.quiver);
            rate =
                rate.max(joint.quiver / MOST_QUIVER).max(joint.ringing_rate(movers, self.usual) / MOST_PHASE);
        }
        (dt / (dt * rate - 1e-6).ceil().max(1.0)).max(self.shortest_substep(dt))
    }

    /// Short enough that nothing passes through anything, and no longer than until the next impact.
    pub fn next_substep(&mut self, left: f64, dt: f64) -> f64 {
        let Island { movers, forms, pairs, joints, free } = &*self.island;
        let mut rate = self.usual.recip();
        for mover in movers[..*free].iter().filter(|mover| mover.sway > 0.0 || !joints.is_empty()) {
            rate = rate.max(mover.velocity.angular.length() / MOST_TURN);
        }
        let mut first_impact = f64::INFINITY;
        for pair in pairs.iter().filter(|pair| !pair.points.is_empty() || self.care.cuts > 0) {
            let (forms, movers) = (pair.slots.map(|slot| forms[slot]), pair.slots.map(|slot| &movers[slot]));
            let room = pair.clearance(movers).max(0.0) + pair.thickness / 2.0;
            rate = rate.max(pair.closing_speed(forms, movers) / room);
            if self.care.cuts > 0 && !pair.is_seam {
                let pull = (movers[0].acceleration.linear - movers[1].acceleration.linear).dot(pair.normal());
                for point in pair.points.iter().filter(|point| !pair.is_closed(point)) {
                    let (speed, way) = (self.approach(pair, point), point.gap - pair.tolerance() / 2.0);
                    let matters = pair.surface.bounce > 0.0 || speed * self.usual > HARD_LANDING * pair.size;
                    if matters && speed > self.least_impact(pair, point) {
                        first_impact =
                            first_impact.min(2.0 * way / (speed + (speed * speed + 2.0 * pull * way).sqrt()));
                    }
                }
            }
        }
        let even = left / (left * rate.min(self.shortest_substep(dt).recip()) - 1e-6).ceil().max(1.0);
        if first_impact < even {
            self.care.cuts -= 1;
        }
        even.min(first_impact.max(1e-6 * dt))
    }
}
