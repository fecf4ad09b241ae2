//! A clip as poses that are evenly spaced in time.

use std::sync::Arc;

use glam::DVec4;

use super::poses::mixed;
use super::{Edited, refuse};
use crate::base::limits::CLIP;
use crate::engines::rig::{Clip, Interpolation, Keys, Pose, Property};
use crate::geometry::track::Repeat;

const LONGEST_STEP: f64 = 1.0 / 60.0;
const SHORTEST_STEP: f64 = 1.0 / 240.0;

#[derive(Clone)]
pub(crate) struct Take {
    pub(super) rest: Arc<Pose>,
    /// At least two.
    pub(super) poses: Vec<Arc<Pose>>,
    pub(super) duration: f64,
}

/// How many steps of about `step` make up `duration`.
pub(super) fn steps_in(rest: &Pose, duration: f64, step: f64) -> Edited<usize> {
    let steps = (duration / step).round().max(1.0);
    if steps * rest.locals().len().max(1) as f64 > CLIP.get() as f64 {
        let most = CLIP.get() as f64 * step / rest.locals().len().max(1) as f64;
        return refuse(
            format!("an edited clip of this skeleton can last at most {most:.0}s"),
            CLIP.or_raise("make it shorter and play it with `repeat`"),
        );
    }
    Ok(steps as usize)
}

impl Take {
    /// Its poses fall on the clip's keys, if those are evenly spaced.
    pub fn of(clip: &Clip) -> Edited<Take> {
        Take::cut(clip, 0.0, clip.duration)
    }

    pub fn cut(clip: &Clip, start: f64, end: f64) -> Edited<Take> {
        let pose = |time: f64| clip.sample(start + time, Repeat::Hold);
        Take::sampled(clip.rest(), end - start, Take::step_for(clip), pose)
    }

    pub fn step_for(clip: &Clip) -> f64 {
        let spacing = clip.duration / (clip.most_keys().max(2) - 1) as f64;
        (spacing / (spacing / LONGEST_STEP - 0.01).ceil().max(1.0)).max(SHORTEST_STEP)
    }

    /// The times of the poses of a take of that length.
    pub fn times(rest: &Pose, duration: f64, step: f64) -> Edited<impl Iterator<Item = f64> + use<>> {
        let steps = steps_in(rest, duration, step)?;
        Ok((0..=steps).map(move |at| duration * at as f64 / steps as f64))
    }

    /// `poses` are of one skeleton, and one for each of [`Take::times`].
    pub fn new(rest: Arc<Pose>, poses: Vec<Arc<Pose>>, duration: f64) -> Take {
        Take { rest, poses, duration }
    }

    pub(super) fn sampled(
        rest: &Arc<Pose>,
        duration: f64,
        step: f64,
        at: impl Fn(f64) -> Pose,
    ) -> Edited<Take> {
        let poses = Take::times(rest, duration, step)?.map(at).map(Arc::new).collect();
        Ok(Take { rest: rest.clone(), poses, duration })
    }

    pub(super) fn last(&self) -> usize {
        self.poses.len() - 1
    }

    /// Never zero, even if the take has no length.
    pub(super) fn step(&self) -> f64 {
        if self.duration > 0.0 { self.duration / self.last() as f64 } else { LONGEST_STEP }
    }

    /// The step for a take that is made from this one, which may be a mere instant.
    pub(super) fn usual_step(&self) -> f64 {
        self.step().max(SHORTEST_STEP)
    }

    pub(super) fn at(&self, time: f64) -> Pose {
        let place = (time / self.step()).clamp(0.0, self.last() as f64);
        let before = (place as usize).min(self.last() - 1);
        mixed(&self.poses[before], &self.poses[before + 1], place - before as f64)
    }

    pub(super) fn mapped(&self, mut change: impl FnMut(usize, &Pose) -> Pose) -> Take {
        let poses = self.poses.iter().enumerate().map(|(at, pose)| Arc::new(change(at, pose))).collect();
        Take { rest: self.rest.clone(), poses, duration: self.duration }
    }

    /// From one pose to a later one, both included.
    pub(super) fn between(&self, first: usize, last: usize) -> Take {
        let duration = self.duration * (last - first) as f64 / self.last() as f64;
        Take { rest: self.rest.clone(), poses: self.poses[first..=last].to_vec(), duration }
    }

    pub(super) fn must_match(&self, other: &Pose) -> Edited<()> {
        if self.rest.skeleton().matches(other.skeleton()) {
            return Ok(());
        }
        refuse("these are of different skeletons", "put them on one with `retarget`")
    }

    pub fn clip(&self) -> Edited<Clip> {
        let times: Arc<[f64]> =
            (0..=self.last()).map(|at| self.duration * (at as f64 / self.last() as f64)).collect();
        let (mut keys, mut is_finite) = (Vec::new(), true);
        let mut key = |property, read: &dyn Fn(&Pose) -> DVec4| {
            let values: Vec<DVec4> = self.poses.iter().map(|pose| read(pose)).collect();
            is_finite &= values.iter().all(|value| value.is_finite());
            // The first is always keyed, since the keys give the clip its length.
            let rest = read(&self.rest);
            if keys.is_empty() || values.iter().any(|value| !value.abs_diff_eq(rest, 1e-12)) {
                let (interpolation, times) = (Interpolation::Linear, times.clone());
                keys.push(Keys { property, interpolation, times, values });
            }
        };
        for joint in 0..self.rest.locals().len() {
            key(Property::Rotation(joint), &|pose| pose.locals()[joint].turn.rotation.into());
            key(Property::Offset(joint), &|pose| pose.locals()[joint].offset.extend(0.0));
            key(Property::Scale(joint), &|pose| pose.locals()[joint].scale.extend(0.0));
        }
        for morph in 0..self.rest.weights().len() {
            key(Property::Weight(morph), &|pose| DVec4::X * pose.weights()[morph]);
        }
        if !is_finite {
            let hint = "look for a joint that is scaled to nothing, or a huge number";
            return refuse("the edited motion is not finite", hint);
        }
        Ok(Clip::new(String::new(), self.rest.clone(), keys))
    }
}
