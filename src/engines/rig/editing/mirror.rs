//! Swapping a motion's left and right.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::Take;
use super::anatomy::Kind;
use super::ground::MovingFigure;
use super::poses::{oriented, placed};
use crate::engines::cheapest;
use crate::engines::rig::Pose;
use crate::geometry::rotation::rotation_between;

/// Each joint's opposite, or itself. Their places in an even stance decide this, since not every rig's names do.
/// What is held in one hand has no opposite, and is left as it is.
fn opposites(stance: &Pose, body: &MovingFigure) -> Vec<Option<usize>> {
    let (skeleton, root, left) = (stance.skeleton(), body.root, body.anatomy.axes * DVec3::X);
    let counts = |joint: &usize| body.anatomy.labels.kinds[*joint] != Kind::Prop;
    let centre = |joint| {
        let branch = skeleton.branch(joint).filter(counts);
        branch.clone().map(|joint| stance.position(joint)).sum::<DVec3>() / branch.count() as f64
            - stance.position(root)
    };
    let mut opposites = vec![None; stance.locals().len()];
    skeleton.ancestors(root).chain([root]).for_each(|joint| opposites[joint] = Some(joint));
    for pair in [&body.anatomy.legs, &body.anatomy.arms].into_iter().filter(|pair| pair.len() == 2) {
        for (a, b) in pair[0].joints().into_iter().zip(pair[1].joints()) {
            (opposites[a], opposites[b]) = (Some(b), Some(a));
        }
    }
    for parent in 0..opposites.len() {
        let Some(other) = opposites[parent] else { continue };
        let unpaired = |parent: usize| -> Vec<(usize, DVec3)> {
            let children = skeleton.children(parent).iter().copied().filter(counts);
            children.filter(|&child| opposites[child].is_none()).map(|child| (child, centre(child))).collect()
        };
        let (children, mut free) = (unpaired(parent), unpaired(other));
        for (child, centre) in children {
            free.retain(|&(candidate, _)| opposites[candidate].is_none());
            let best = cheapest(&free, |(_, other)| other.distance(centre.reflect(left)));
            if let Some(&(best, _)) = best.filter(|_| opposites[child].is_none()) {
                (opposites[child], opposites[best]) = (Some(best), Some(child));
            }
        }
    }
    opposites
}

/// An estimated stance keeps the performer's habits, such as a dropped shoulder. This one has each bone the image of its opposite.
fn evened(stance: &Pose, opposites: &[Option<usize>], left: DVec3) -> Pose {
    let bone = |joint: usize| {
        stance
            .joint(joint)
            .parent
            .map_or(DVec3::ZERO, |parent| stance.position(joint) - stance.position(parent))
    };
    oriented(stance, |joint| {
        let children = stance.skeleton().children(joint).iter();
        let pairs: Vec<[DVec3; 2]> =
            children.filter_map(|&child| Some([child, opposites[child]?].map(bone))).collect();
        let turn = match pairs[..] {
            [[own, other]] => {
                rotation_between(own, own.normalize_or_zero() + other.reflect(left).normalize_or_zero())
            }
            _ if opposites[joint] == Some(joint) => rotation_between(
                pairs.iter().map(|[own, other]| (own - other) * (own - other).dot(left)).sum(),
                left,
            ),
            _ => DQuat::IDENTITY,
        };
        Some(turn * stance.rotation(joint))
    })
}

impl Take {
    /// Reflects in the plane through the origin that parts the left of the figure's axes from their right.
    pub fn mirrored(&self) -> Take {
        let body = MovingFigure::of(self);
        let (anatomy, skeleton) = (&body.anatomy, self.rest.skeleton());
        let left = Some(anatomy.axes * DVec3::X)
            .filter(|left| left.dot(body.up).abs() < 0.5)
            .unwrap_or(body.upright * DVec3::X);
        let mut stance =
            if anatomy.is_biped() { Arc::new(anatomy.at_ease(&self.rest)) } else { self.rest.clone() };
        let opposites = opposites(&stance, &body);
        if anatomy.is_estimated {
            stance = Arc::new(evened(&stance, &opposites, anatomy.axes * DVec3::X));
        }
        let mut is_carried = vec![false; opposites.len()];
        anatomy
            .riders
            .iter()
            .map(|rider| rider.joint)
            .chain([body.root])
            .for_each(|joint| is_carried[joint] = true);
        let inside = skeleton.branch(body.root);
        let turns: Vec<bool> = (0..opposites.len())
            .map(|joint| {
                inside.contains(&joint) || anatomy.hips.is_some() && anatomy.is_of_body(skeleton, joint)
            })
            .collect();

        let reflected =
            |turn: DQuat, across: DVec3| DQuat::from_vec4((-turn.xyz().reflect(across)).extend(turn.w));
        // The motion may be reflected in another plane than the one that the stance is even about.
        let between_planes =
            DQuat::from_vec4(left.extend(0.0)) * DQuat::from_vec4((anatomy.axes * DVec3::NEG_X).extend(0.0));
        self.mapped(|_, pose| {
            let image = |joint: usize| {
                let other = opposites[joint]?;
                let change = pose.rotation(other) * stance.rotation(other).conjugate();
                Some((
                    pose.position(other).reflect(left),
                    reflected(change, left) * between_planes * stance.rotation(joint),
                ))
            };
            let turned = oriented(pose, |joint| image(joint).filter(|_| turns[joint]).map(|image| image.1));
            let wanted = (0..opposites.len()).map(|joint| image(joint).filter(|_| is_carried[joint]));
            placed(&turned, &wanted.collect::<Vec<_>>())
        })
    }
}
