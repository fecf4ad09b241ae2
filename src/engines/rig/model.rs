//! What a file of joints, meshes or motion holds.

use std::sync::Arc;

use glam::DVec3;

use super::editing::missing_joints;
use super::{Clip, Pose, Skeleton};
use crate::geometry::track::Repeat;

/// Bounds the memory that a file of very many nodes takes for its shown poses.
const MOST_SHOWN_JOINTS: usize = 100_000;

#[derive(Debug)]
pub(crate) struct Model {
    pub rest: Arc<Pose>,
    pub clips: Vec<Arc<Clip>>,
    /// The metres in one unit, if the file says.
    pub unit: Option<f64>,
    /// The axis that points up, if the file says.
    pub up: Option<DVec3>,
}

impl Model {
    /// Up to `most` poses, spread evenly over the time of all its clips.
    pub fn some_poses(&self, most: usize) -> Vec<Pose> {
        let total: f64 = self.clips.iter().map(|clip| clip.duration).sum();
        let count = most.min((60.0 * total) as usize + 1);
        let mut times = (0..count).map(|at| total * (at as f64 + 0.5) / count as f64).peekable();
        let (mut poses, mut start) = (Vec::new(), 0.0);
        for clip in &self.clips {
            while let Some(time) = times.next_if(|&time| time <= start + clip.duration) {
                poses.push(clip.sample(time - start, Repeat::Hold));
            }
            start += clip.duration;
        }
        poses
    }

    /// With the joints that its limbs lack, and [`Model::introduced`].
    pub fn completed(self) -> Model {
        let missing = missing_joints(&self.rest);
        if missing.is_empty() {
            return self.introduced();
        }
        let (skeleton, places) = self.rest.skeleton().extended(&missing);
        let rest = Pose::rest(Arc::new(skeleton));
        let moved = |pose: &Pose| {
            Arc::new(rest.changed(|locals, weights| {
                places.iter().zip(pose.locals()).for_each(|(&place, local)| locals[place] = *local);
                weights.copy_from_slice(pose.weights());
            }))
        };
        let clips =
            self.clips.iter().map(|clip| Arc::new(clip.renumbered(moved(clip.rest()), &places))).collect();
        Model { rest: moved(&self.rest), clips, ..self }.introduced()
    }

    /// Lets its skeleton see how it moves, so that a pose of it can be understood without the clips.
    pub(super) fn introduced(self) -> Model {
        let most = Skeleton::MOST_SHOWN.min(MOST_SHOWN_JOINTS / self.rest.locals().len().max(1));
        let shown = || self.some_poses(most).iter().map(|pose| pose.locals().to_vec()).collect();
        self.rest.skeleton().shown.get_or_init(shown);
        self
    }
}
