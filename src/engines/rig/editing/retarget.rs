//! Putting a motion on another skeleton. Each joint turns from its rest as its driver does, once the two rest
//! poses have been brought into line.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::anatomy::Anatomy;
use super::ground::MovingFigure;
use super::poses::{carried, oriented};
use super::series::quantile;
use super::{Matching, Take};
use crate::engines::rig::{Pose, roll_about};
use crate::geometry::rotation::rotation_between;

/// For each of the target's joints, the turn that takes it from its own rest pose to the source's, as from an
/// A-pose to a T-pose. `facing` turns the source's rest pose to face as the target's does.
fn alignments(source: &Pose, matching: &Matching, facing: DQuat) -> Vec<DQuat> {
    let target = &matching.target;
    let mut turns = vec![DQuat::IDENTITY; target.locals().len()];
    for (from, to) in &matching.limbs {
        let (own, wanted) = (to.bones(target), from.bones(source).map(|bone| facing * bone));
        let upper = rotation_between(own[0], wanted[0]);
        let lower = rotation_between(upper * own[1], wanted[1]) * upper;
        turns[target.skeleton().branch(to.upper)].fill(upper);
        turns[target.skeleton().branch(to.middle)].fill(lower);
        if matching.to.legs.iter().any(|leg| leg.end == to.end) {
            // Feet splay with their legs, but are level from heel to toe however the shin leans.
            let front = matching.to.axes * DVec3::Z;
            turns[target.skeleton().branch(to.end)]
                .fill(DQuat::from_axis_angle(front, roll_about(front, lower)));
        }
    }
    turns
}

/// The height that the lowest joint of the feet comes down to.
fn floor(poses: &[Arc<Pose>], anatomy: &Anatomy, up: DVec3) -> f64 {
    let lowest = |pose: &Arc<Pose>| {
        let feet = anatomy.legs.iter().flat_map(|leg| pose.skeleton().branch(leg.end));
        feet.map(|joint| pose.position(joint).dot(up)).fold(f64::INFINITY, f64::min)
    };
    quantile(poses.iter().map(lowest), 0.2)
}

impl Take {
    pub fn retargeted(&self, matching: &Matching) -> Take {
        let Matching { target, from, to, drivers, .. } = matching;
        let (body, up) = (MovingFigure::of(self), to.axes * DVec3::Y);
        let facing = to.axes * from.axes.conjugate();
        let space = facing * rotation_between(body.up, from.axes * DVec3::Y);
        let alignments = alignments(&self.rest, matching, facing);

        let has_legs = !from.legs.is_empty() && !to.legs.is_empty();
        let leg = |anatomy: &Anatomy, rest| {
            anatomy.legs.iter().map(|leg| leg.length(rest)).sum::<f64>() / anatomy.legs.len() as f64
        };
        let scale = if has_legs { leg(to, target) / leg(from, &self.rest) } else { to.height / from.height };
        let root = (0..drivers.len()).find_map(|joint| Some((drivers[joint]?, joint)));

        let mut take = self.mapped(|_, pose| {
            let turned = oriented(target, |joint| {
                let change = pose.rotation(drivers[joint]?) * self.rest.rotation(drivers[joint]?).conjugate();
                Some(space * change * facing.conjugate() * alignments[joint] * target.rotation(joint))
            });
            let Some((driver, root)) = root else { return turned };
            let shift = if has_legs {
                space * pose.position(driver) * scale - turned.position(root)
            } else {
                space * (pose.position(driver) - self.rest.position(driver)) * scale
            };
            carried(&turned, &[root], DQuat::IDENTITY, shift)
        });
        take.rest = target.clone();
        let Some((_, root)) = root.filter(|_| has_legs) else { return take };

        // A figure that stands on the ground at rest shows how high its feet's joints are above their soles.
        let at_rest = floor(std::slice::from_ref(target), to, up);
        let is_standing = (-0.02..0.15).contains(&(at_rest / to.height));
        let wanted = if is_standing { at_rest } else { scale * floor(&self.poses, from, body.up) };
        let lift = up * (wanted - floor(&take.poses, to, up));
        take.mapped(|_, pose| carried(pose, &[root], DQuat::IDENTITY, lift))
    }
}
