//! Tells a jump from motion in what rules assign, as when they send a runner back to the start.
//!
//! Rules may move a thing by assigning it on every step, so an assignment alone is no jump. One that stands out from
//! those of the steps around it is.

use glam::DVec3;

use super::Population;
use crate::ir::actor::slot;

/// How many steps on either side one is compared with.
pub(crate) const STEPS_AROUND: usize = 2;
/// A step of a random walk stands out this far from four others about once in 3,000.
const STANDS_OUT: f64 = 5.0;
/// Beside other jumps, it must be this many times all the rest.
const DWARFS: f64 = 30.0;
/// Between two steps that are alike, it need only differ from them by this many times their size. A count that wraps
/// at 3 does, and one that goes to and fro does not.
const BREAKS_STRIDE: f64 = 2.5;
/// So large that only steps which are all but equal count as alike.
const UNEVENNESS_WEIGHT: f64 = 1000.0;

/// What one step does to a value.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    /// All but what its velocity accounts for.
    pub assigned: DVec3,
    /// How far its velocity could take it. A bounce assigns no more than twice that.
    pub coasting: f64,
}

/// A position and a velocity.
#[derive(Clone, Copy)]
pub(crate) struct Motion {
    pub position: DVec3,
    pub velocity: DVec3,
}

impl Population {
    pub fn motion(&self, index: usize) -> Motion {
        Motion { position: self.vector(slot::POSITION, index), velocity: self.vector(slot::VELOCITY, index) }
    }
}

impl Change {
    pub fn by(assigned: DVec3) -> Change {
        Change { assigned, coasting: 0.0 }
    }

    pub fn of_motion(from: Motion, to: Motion, seconds: f64) -> Change {
        Change {
            assigned: to.position - from.position - to.velocity * seconds,
            coasting: from.velocity.length().max(to.velocity.length()) * seconds,
        }
    }
}

/// Whether the change at `index` is a jump, among those of steps that follow one another.
pub(crate) fn is_jump(changes: &[Change], index: usize) -> bool {
    let Change { assigned, coasting } = changes[index];
    let near = index.saturating_sub(STEPS_AROUND)..changes.len().min(index + STEPS_AROUND + 1);
    if assigned.length() <= 2.0 * coasting || near.len() == 1 && coasting == 0.0 {
        return false;
    }
    if let Some([before, _, after]) = index.checked_sub(1).and_then(|at| changes.get(at..at + 3)) {
        let (stride, unevenness) =
            (before.assigned.midpoint(after.assigned), before.assigned.distance(after.assigned));
        if assigned.distance(stride) > BREAKS_STRIDE * stride.length() + UNEVENNESS_WEIGHT * unevenness {
            return true;
        }
    }
    // One of the others may be a jump along another axis, as at the corner of a screen that wraps.
    let (mut most, mut longest, mut next_longest) = (DVec3::ZERO, 0.0f64, 0.0f64);
    for other in near.clone().filter(|at| *at != index).map(|at| changes[at].assigned) {
        most = most.max(other.abs());
        (longest, next_longest) =
            (longest.max(other.length()), next_longest.max(longest.min(other.length())));
    }
    assigned.abs().cmpgt(STANDS_OUT * most.max(DVec3::splat(next_longest))).any()
        || near.len() > 3 && assigned.length() > DWARFS * next_longest
}
