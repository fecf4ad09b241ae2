//! Swapping a motion's left and right.

use glam::{DQuat, DVec3};

use super::Take;
use super::ground::MovingFigure;
use super::poses::{carried, oriented};
use crate::engines::cheapest;
use crate::engines::rig::Pose;

/// Each joint's opposite, or itself. Shape decides this, since not every rig's names do.
fn opposites(rest: &Pose, body: &MovingFigure, left: DVec3) -> Vec<usize> {
    let skeleton = rest.skeleton();
    let centre = |joint| {
        let branch = skeleton.branch(joint);
        branch.clone().map(|joint| rest.position(joint)).sum::<DVec3>() / branch.len() as f64
            - rest.position(body.root)
    };
    let mut opposites: Vec<usize> = (0..rest.locals().len()).collect();
    for parent in skeleton.branch(body.root) {
        let mut free = skeleton.children(opposites[parent]).to_vec();
        for &child in skeleton.children(parent) {
            let image = centre(child).reflect(left);
            if let Some(best) = cheapest(0..free.len(), |&at| centre(free[at]).distance(image)) {
                opposites[child] = free.remove(best);
            }
        }
    }
    opposites
}

impl Take {
    /// Reflects in the plane through the origin that parts the rest pose's left from its right.
    pub fn mirrored(&self) -> Take {
        let body = MovingFigure::of(self);
        let left = body.anatomy.axes * DVec3::X;
        let opposites = opposites(&self.rest, &body, left);
        let inside = self.rest.skeleton().branch(body.root);
        self.mapped(|_, pose| {
            let turned = oriented(pose, |joint| {
                let other = opposites[joint];
                let change = pose.rotation(other) * self.rest.rotation(other).conjugate();
                let image = DQuat::from_vec4((-change.xyz().reflect(left)).extend(change.w));
                inside.contains(&joint).then(|| image * self.rest.rotation(joint))
            });
            let place = pose.position(body.root);
            carried(&turned, &[body.root], DQuat::IDENTITY, place.reflect(left) - place)
        })
    }
}
