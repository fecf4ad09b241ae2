//! Standing a model up: y up, facing +z, on the floor, and of a given height.

use std::sync::Arc;

use glam::{DQuat, DVec3};

use super::anatomy::Anatomy;
use super::series::quantile;
use super::{Edited, refuse};
use crate::engines::rig::{Joint, Model, Pose, Skeleton, Socket};
use crate::geometry::rotation::rotation_between;
use crate::geometry::track::Repeat;

/// How many poses the floor of a motion is found from.
const SAMPLES: usize = 24;
/// In heights. A motion whose floor or start is further than this from the rest's was recorded somewhere else.
const ELSEWHERE: f64 = 0.25;

/// A scale, a turn and then a shift.
type Placing = (f64, DQuat, DVec3);

/// The pose on `skeleton`, with its roots placed anew.
fn moved(pose: &Pose, skeleton: &Arc<Skeleton>, (scale, turn, shift): Placing) -> Pose {
    Pose::rest(skeleton.clone()).changed(|locals, weights| {
        locals.copy_from_slice(pose.locals());
        weights.copy_from_slice(pose.weights());
        for root in skeleton.roots() {
            let local = &mut locals[root];
            (local.offset, local.scale) = (turn * local.offset * scale + shift, local.scale * scale);
            local.turn.rotation = turn * local.turn.rotation;
        }
    })
}

impl Model {
    /// The turns that stand it along y and facing +z: at rest, and in its clips. Legs show that best, since files misstate it.
    pub fn righting_turns(&self) -> [DQuat; 2] {
        let anatomy = Anatomy::of(&self.rest);
        if anatomy.legs.len() < 2 {
            return [rotation_between(self.up.unwrap_or(DVec3::Y), DVec3::Y); 2];
        }
        let at_rest = anatomy.axes.conjugate();
        [at_rest, at_rest * rotation_between(anatomy.up, anatomy.axes * DVec3::Y)]
    }

    pub fn upright(&self, height: f64) -> Edited<Model> {
        let (anatomy, [turn, moving_turn]) = (Anatomy::of(&self.rest), self.righting_turns());
        let standing = anatomy.unfolded(&self.rest);
        let bounds = standing.bounds(turn);
        // A frame of motion that serves as a rest may crouch.
        let own_height = if anatomy.is_biped() && !anatomy.is_neutral(&self.rest) {
            let at_ease = anatomy.at_ease(&self.rest);
            let feet = anatomy.legs.iter().flat_map(|leg| at_ease.skeleton().branch(leg.end));
            at_ease.bounds(turn).max.y
                - feet.map(|joint| (turn * at_ease.position(joint)).y).fold(f64::INFINITY, f64::min)
        } else {
            bounds.size().y
        };
        let scale = height / own_height;
        if !(scale.is_finite() && scale > 0.0) {
            return refuse("this model has no height", "draw it with `scale` and `rotate`");
        }
        let middle = |pose: &Pose, turn: DQuat| match anatomy.hips {
            Some(hips) => turn * pose.position(hips),
            None => Some(pose.bounds(turn)).map_or(DVec3::ZERO, |it| it.min.midpoint(it.max)),
        };
        let foot = middle(&standing, turn).with_y(bounds.min.y);
        let at_rest = (scale, turn, -foot * scale);

        let in_motion = self.clips.first().filter(|_| anatomy.legs.len() > 1).map_or(at_rest, |first| {
            let turn = moving_turn;
            let floor = quantile(self.some_poses(SAMPLES).iter().map(|pose| pose.bounds(turn).min.y), 0.3);
            let start = middle(&first.sample(0.0, Repeat::Hold), turn).with_y(floor);
            // Bare bones have no soles to go by, and a rest of theirs seldom stands where the motion does.
            let is_elsewhere =
                start.distance(foot) * scale > ELSEWHERE * height || self.rest.skeleton().parts.is_empty();
            (scale, turn, -if is_elsewhere { start } else { foot } * scale)
        });

        let old = self.rest.skeleton();
        let placed = moved(&standing, old, at_rest);
        let joints = old.joints().iter().zip(placed.locals()).map(|(joint, local)| {
            let socket = Socket { rest: local.turn.rotation, ..joint.socket };
            Joint { offset: local.offset, scale: local.scale, socket, ..joint.clone() }
        });
        let mut skeleton = old.with_joints(joints.collect());
        Arc::make_mut(&mut skeleton.fittings).scale *= scale;
        let skeleton = Arc::new(skeleton);
        let clips = self.clips.iter().map(|clip| {
            Arc::new(clip.with_roots_moved(Arc::new(moved(clip.rest(), &skeleton, in_motion)), in_motion))
        });
        let (clips, unit) = (clips.collect(), self.unit.map(|unit| unit / scale));
        Ok(Model { rest: Arc::new(Pose::rest(skeleton)), clips, unit, up: Some(DVec3::Y) }.introduced())
    }
}
