//! The equations of a natural spline: at each key, the acceleration is the same on both sides.
//!
//! A key has one unknown slope. A side that is missing (at an end) or was set by hand drops out of the key's
//! equation, which leaves no acceleration on the other side. A seam makes the system cyclic.

use std::ops::{Add, Mul, Sub};

use super::KeyTiming;
use super::numbers::HandSet;

pub(super) struct NaturalSystem {
    rows: Vec<SlopeRow>,
    has_seam: bool,
}

#[derive(Default)]
struct SlopeRow {
    /// The segments on either side whose slope at this key is the unknown.
    before: Option<usize>,
    after: Option<usize>,
    /// What the slopes of the previous key, this one and the next add to the jump in acceleration.
    previous: f64,
    own: f64,
    next: f64,
}

impl NaturalSystem {
    pub fn new(timing: &KeyTiming, hand_set: &HandSet) -> NaturalSystem {
        let row = |key| {
            let (before, after) = timing.segments_around(key);
            let is_free = |segment, end| hand_set.get(segment, end).is_none();
            let (before, after) = (before.filter(|&it| is_free(it, 1)), after.filter(|&it| is_free(it, 0)));
            if before.is_none() && after.is_none() {
                return SlopeRow { own: 1.0, ..SlopeRow::default() };
            }
            let stiffness =
                |segment: Option<usize>| segment.map_or(0.0, |segment| 2.0 / timing.span(segment));
            SlopeRow {
                before,
                after,
                previous: stiffness(before.filter(|&it| is_free(it, 0))),
                own: 2.0 * (stiffness(before) + stiffness(after)),
                next: stiffness(after.filter(|&it| is_free(it, 1))),
            }
        };
        let has_seam = timing.has_seam();
        NaturalSystem { rows: (0..timing.times.len() - usize::from(has_seam)).map(row).collect(), has_seam }
    }

    /// What to add to each key's slope to even out `accelerations`: those at a segment's start and end.
    pub fn solve<T>(&self, accelerations: impl Fn(usize) -> [T; 2]) -> Vec<T>
    where
        T: Copy + Default + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>,
    {
        let jump = |row: &SlopeRow| {
            let after = row.after.map_or(T::default(), |segment| accelerations(segment)[0]);
            after - row.before.map_or(T::default(), |segment| accelerations(segment)[1])
        };
        // Elimination writes each slope as `known + of_first * first slope + of_next * next slope`. The first
        // slope stands at both ends of the list, which is how the system closes if it is cyclic.
        let first_itself = (T::default(), 1.0, 0.0);
        let mut slopes = vec![first_itself];
        for row in &self.rows[1..] {
            let (known, of_first, of_next) = slopes[slopes.len() - 1];
            let scale = 1.0 / (row.own + row.previous * of_next);
            let known = (jump(row) - known * row.previous) * scale;
            slopes.push((known, -row.previous * of_first * scale, -row.next * scale));
        }
        slopes.push(first_itself);
        for key in (1..self.rows.len()).rev() {
            let ((known, of_first, of_next), next) = (slopes[key], slopes[key + 1]);
            slopes[key] = (known + next.0 * of_next, of_first + next.1 * of_next, 0.0);
        }
        let (row, previous, next) = (&self.rows[0], slopes[self.rows.len() - 1], slopes[1]);
        let first = (jump(row) - previous.0 * row.previous - next.0 * row.next)
            * (1.0 / (row.own + previous.1 * row.previous + next.1 * row.next));
        slopes.truncate(self.rows.len() + usize::from(self.has_seam));
        slopes.into_iter().map(|(known, of_first, _)| known + first * of_first).collect()
    }
}
