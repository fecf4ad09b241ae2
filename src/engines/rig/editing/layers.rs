//! Splitting motion into its broad shape and its detail, and changing one without the other.

use std::sync::Arc;

use super::poses::{displaced, mean};
use super::series::{bell, ease};
use super::{Edited, Take};
use crate::engines::rig::Pose;

impl Take {
    /// The window narrows towards the ends, so that they and steady motion are kept.
    pub fn smoothed(&self, width: f64) -> Take {
        self.mapped(|at, pose| {
            let taps = bell(width, self.step(), at.min(self.last() - at));
            let both_sides =
                |&(away, weight)| [at - away, at + away].map(|at: usize| (&*self.poses[at], weight));
            let around = taps[1..].iter().flat_map(both_sides);
            mean(&std::iter::once((pose, taps[0].1)).chain(around).collect::<Vec<_>>())
        })
    }

    /// Passes through each key's pose at its time. There is at least one key, and their times rise.
    pub fn warped(&self, keys: &[(f64, Arc<Pose>)], blend: f64) -> Edited<Take> {
        keys.iter().try_for_each(|key| self.must_match(&key.1))?;
        let originals: Vec<Pose> = keys.iter().map(|key| self.at(key.0)).collect();
        let towards =
            |pose: &Pose, key: usize, amount| displaced(pose, &originals[key], &keys[key].1, amount);
        Ok(self.mapped(|at, pose| {
            let time = at as f64 * self.step();
            let next = keys.partition_point(|key| key.0 <= time);
            if next == 0 || next == keys.len() {
                let key = next.saturating_sub(1);
                return towards(pose, key, ease(1.0 - (time - keys[key].0).abs() / blend.max(self.step())));
            }
            let t = ease((time - keys[next - 1].0) / (keys[next].0 - keys[next - 1].0));
            towards(&towards(pose, next - 1, 1.0 - t), next, t)
        }))
    }

    /// Adds what smoothing would take from `capture`, which plays to and fro if it is the shorter.
    pub fn with_detail(&self, capture: &Take, weight: f64, width: f64, mask: &[bool]) -> Edited<Take> {
        self.must_match(&capture.rest)?;
        let (broad, span) = (capture.smoothed(width), capture.duration.max(f64::MIN_POSITIVE));
        Take::sampled(&self.rest, self.duration, self.usual_step().min(capture.usual_step()), |time| {
            let (pose, there) = (self.at(time), span - (time % (2.0 * span) - span).abs());
            let detailed = displaced(&pose, &broad.at(there), &capture.at(there), weight);
            pose.layered(&detailed, 1.0, false, Some(mask))
        })
    }
}
