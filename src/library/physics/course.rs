//! Follows a place that the script gives as a function of time, and tells its jumps from its motion.
//!
//! What depends only on the clock can be asked for at any moment, so a jump is what stays whole however finely time is cut.
//! What changes once a frame, as an actor, the mouse and `places[frame]` do, glides through the step, unless that change
//! stands out from those around it.

use crate::engines::physics::RigidTransform;
use crate::geometry::rotation::{angle_between, slerp};
use crate::library::prelude::*;

/// A turn counts for the way of a point this far out, in metres.
const ARM: f64 = 0.5;
/// A jump is this many times the strides beside it; and where only the past is known, at least this long.
const STANDS_OUT: f64 = 5.0;
const LEAST_JUMP: f64 = 0.2;
/// Before there is a past, it is taken to have been going this many metres a second.
const BRISK: f64 = 12.0;
/// A tick is searched if its stride is this many times the last. It holds a jump if this share of the stride is still in one
/// piece after so many halvings.
const SUSPECT: f64 = 1.2;
const WHOLE: f64 = 0.3;
const HALVINGS: usize = 8;
/// In frames.
const INSTANT: f64 = 1e-5;
/// Places are rounded to this, since their last bits depend on the frame rate and chaos would make much of them.
const GRAIN: f64 = 1.0 / (1u64 << 32) as f64;

/// What carrying something takes in one tick.
#[derive(Clone, Copy)]
pub(super) struct Passage {
    /// If it jumps: what takes each of its points, at once and with no motion, to where it goes on from.
    pub jump: Option<RigidTransform>,
    /// Where it is at the end of the tick.
    pub place: RigidTransform,
}

#[derive(Clone, Copy)]
pub(super) struct Course {
    place: RigidTransform,
    /// A tick earlier, as if it had not jumped.
    earlier: RigidTransform,
    /// If it is gliding through this step, to where.
    goal: Option<RigidTransform>,
    is_new: bool,
}

fn distance(a: RigidTransform, b: RigidTransform) -> f64 {
    a.position.distance(b.position) + ARM * angle_between(a.rotation, b.rotation)
}

impl Course {
    pub fn starting_at(place: RigidTransform) -> Course {
        Course { place: rounded(place), earlier: rounded(place), goal: None, is_new: true }
    }

    pub fn place(&self) -> RigidTransform {
        self.place
    }

    /// Goes on by a tick. `read` gives the place from fields that are [`When::Ahead`].
    pub fn follow(&mut self, row: &Row, read: impl Fn(&Row) -> RigidTransform) -> Passage {
        let (tick, reads) = (row.tick, row.look_ahead_reads());
        let (at, place) = (|frame: f64| row.at(frame, &read).map(rounded), rounded(read(row)));
        let left = (tick.count - tick.index) as f64;
        let mut is_jump = false;
        if tick.is_first() || self.is_new {
            let end = tick.frame_at(1.0);
            self.goal = if tick.is_last() { Some(place) } else { at(end) };
            self.goal =
                self.goal.filter(|goal| *goal != self.place && changes_by_frames(row, self.place, *goal, at));
            if let Some(goal) = self.goal {
                is_jump = match reads.intersects(Effects::STATE | Effects::INPUT) {
                    true => self.stands_out(goal, left, row.tick_length()),
                    false => is_alone(end, at),
                };
            }
        }
        let to = match self.goal {
            Some(goal) if is_jump => (1..left as usize).fold(goal, |to, _| self.stride_before(to)),
            Some(goal) if left > 1.0 => RigidTransform {
                position: self.place.position.lerp(goal.position, left.recip()),
                rotation: slerp(self.place.rotation, goal.rotation, left.recip()),
            },
            Some(goal) => goal,
            None => {
                is_jump = self.breaks(row, place, at);
                place
            }
        };
        self.go(to, is_jump)
    }

    /// The same for a place that cannot be asked for again.
    pub fn follow_blindly(&mut self, to: RigidTransform, dt: f64) -> Passage {
        self.go(rounded(to), self.stands_out(to, 1.0, dt))
    }

    /// It goes on through a jump at the pace that it had.
    fn go(&mut self, place: RigidTransform, is_jump: bool) -> Passage {
        let from = if is_jump { self.stride_before(place) } else { self.place };
        let jump = is_jump.then(|| from.then(self.place.inverse()));
        (self.earlier, self.place, self.is_new) = (from, place, false);
        Passage { jump, place }
    }

    fn stride_before(&self, place: RigidTransform) -> RigidTransform {
        let rotation = (self.earlier.rotation * self.place.rotation.conjugate() * place.rotation).normalize();
        RigidTransform { position: place.position - (self.place.position - self.earlier.position), rotation }
    }

    /// Whether getting there in so many ticks is far beyond its pace.
    fn stands_out(&self, to: RigidTransform, ticks: f64, dt: f64) -> bool {
        let stride = if self.is_new { BRISK * dt } else { distance(self.earlier, self.place) };
        distance(self.place, to) > (STANDS_OUT * stride * ticks).max(LEAST_JUMP)
    }

    /// Whether there is a jump within the tick.
    fn breaks(&self, row: &Row, to: RigidTransform, at: impl Fn(f64) -> Option<RigidTransform>) -> bool {
        if distance(self.place, to) <= SUSPECT * distance(self.earlier, self.place) + 1e3 * GRAIN {
            return false;
        }
        // Bodies are seen as they are at the start of the tick, so all of their motion comes at once.
        let (mut frames, follows_bodies) =
            (row.tick.frames(), row.look_ahead_reads().contains(Effects::STATE));
        let from = follows_bodies.then(|| at(frames.start)).flatten().unwrap_or(self.place);
        if self.stands_out(from, 1.0, row.tick_length()) {
            return true;
        }
        let (mut ends, whole) = ([from, to], WHOLE * distance(self.place, to));
        (0..HALVINGS).all(|_| {
            let frame = frames.start.midpoint(frames.end);
            let Some(middle) = at(frame) else { return false };
            (ends, frames) = match distance(ends[0], middle) > distance(middle, ends[1]) {
                true => ([ends[0], middle], frames.start..frame),
                false => ([middle, ends[1]], frame..frames.end),
            };
            distance(ends[0], ends[1]) > whole
        })
    }
}

/// Whether much of a step's change comes at its very end, or it has no meaning between frames.
fn changes_by_frames(
    row: &Row,
    from: RigidTransform,
    to: RigidTransform,
    at: impl Fn(f64) -> Option<RigidTransform>,
) -> bool {
    let (end, reads) = (row.tick.frame_at(1.0), row.look_ahead_reads());
    let Some(almost) = at(end - INSTANT).filter(|_| !reads.contains(Effects::INPUT)) else { return true };
    // One step key is left to be found in its own tick, so that the frame rate makes no difference.
    distance(almost, to) > WHOLE * distance(from, to)
        && (reads.contains(Effects::STATE) || !is_alone(end, at))
}

/// Whether the change at this frame stands out from those at the frames before and after.
fn is_alone(end: f64, at: impl Fn(f64) -> Option<RigidTransform>) -> bool {
    let change = |frame: f64| {
        let before = at(frame - INSTANT).or_else(|| at(frame - 1.0));
        before.zip(at(frame)).filter(|_| frame > 0.0).map_or(0.0, |(a, b)| distance(a, b))
    };
    change(end) > STANDS_OUT * change(end - 1.0).max(change(end + 1.0))
}

/// Adding zero also takes the sign off one.
fn rounded(RigidTransform { position, rotation }: RigidTransform) -> RigidTransform {
    let rotation = DQuat::from_vec4((glam::DVec4::from(rotation) / GRAIN).round() * GRAIN + 0.0).normalize();
    RigidTransform { position: (position / GRAIN).round() * GRAIN + 0.0, rotation }
}
