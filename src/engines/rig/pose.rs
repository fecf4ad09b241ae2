//! A skeleton at one moment, as an immutable value. Forward kinematics runs when it is first asked for.

use std::sync::{Arc, OnceLock};

use glam::{DAffine3, DQuat, DVec3};

use super::editing::Anatomy;
use super::{Joint, Part, Skeleton, Skinning, Turn};
use crate::geometry::Bounds;
use crate::geometry::blend::Channel;
use crate::geometry::rotation::{rotation_vector, turned};

/// A joint in its parent's space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct LocalJoint {
    pub offset: DVec3,
    pub turn: Turn,
    pub scale: DVec3,
}

/// A joint in the figure's space.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PlacedJoint {
    pub transform: DAffine3,
    /// The product of the rotations above it, which stays a rotation whatever their scales.
    pub rotation: DQuat,
}

#[derive(Debug)]
pub(crate) struct Pose {
    skeleton: Arc<Skeleton>,
    locals: Vec<LocalJoint>,
    /// One for each of the skeleton's morphs, and then for each of its dials.
    weights: Vec<f64>,
    placed: OnceLock<Vec<PlacedJoint>>,
}

impl Pose {
    pub fn rest(skeleton: Arc<Skeleton>) -> Pose {
        let local =
            |it: &Joint| LocalJoint { offset: it.offset, turn: it.socket.at_angle(0.0), scale: it.scale };
        let locals = skeleton.joints().iter().map(local).collect();
        let morphs = skeleton.morphs.iter().map(|morph| morph.rest);
        let weights = morphs.chain(skeleton.fittings.dials.iter().copied()).collect();
        Pose { locals, weights, skeleton, placed: OnceLock::new() }
    }

    /// The rest pose of its skeleton.
    pub fn at_rest(&self) -> Pose {
        Pose::rest(self.skeleton.clone())
    }

    /// The same pose of a skeleton that differs only in its parts.
    pub fn on(&self, skeleton: Arc<Skeleton>) -> Pose {
        Pose {
            skeleton,
            locals: self.locals.clone(),
            weights: self.weights.clone(),
            placed: self.placed.clone(),
        }
    }

    pub fn joint(&self, joint: usize) -> &Joint {
        &self.skeleton.joints()[joint]
    }

    pub fn skeleton(&self) -> &Arc<Skeleton> {
        &self.skeleton
    }

    pub fn locals(&self) -> &[LocalJoint] {
        &self.locals
    }

    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    pub fn placed(&self) -> &[PlacedJoint] {
        self.placed.get_or_init(|| {
            let mut placed: Vec<PlacedJoint> = Vec::with_capacity(self.locals.len());
            for (joint, local) in self.skeleton.joints().iter().zip(&self.locals) {
                let mut rotation = local.turn.rotation;
                let mut transform =
                    DAffine3::from_scale_rotation_translation(local.scale, rotation, local.offset);
                if let Some(above) = joint.parent.map(|parent| placed[parent]) {
                    (transform, rotation) = (above.transform * transform, above.rotation * rotation);
                }
                placed.push(PlacedJoint { transform, rotation });
            }
            placed
        })
    }

    pub fn position(&self, joint: usize) -> DVec3 {
        self.placed()[joint].transform.translation
    }

    pub fn rotation(&self, joint: usize) -> DQuat {
        self.placed()[joint].rotation
    }

    pub fn placed_parent(&self, joint: usize) -> Option<PlacedJoint> {
        Some(self.placed()[self.joint(joint).parent?])
    }

    /// The box round its meshes, or else its bones, once it is turned by `turn`.
    pub fn bounds(&self, turn: DQuat) -> Bounds {
        let of_part = |part: &Part| {
            let (mesh, transform) = part.posed(self, Skinning::Linear);
            Bounds::of(
                mesh.positions.iter().map(|position| turn * transform.transform_point3(position.as_dvec3())),
            )
        };
        let sketches = self.skeleton.fittings.sketches.iter().map(|it| &it.part).filter(|it| !it.is_hidden);
        self.skeleton.drawn_parts().chain(sketches).map(of_part).reduce(Bounds::union).unwrap_or_else(|| {
            let mut ends: Vec<usize> =
                Anatomy::of(self).bones(&self.skeleton).into_iter().flat_map(<[usize; 2]>::from).collect();
            if ends.is_empty() {
                ends.extend(0..self.locals.len());
            }
            Bounds::of(ends.into_iter().map(|joint| turn * self.position(joint)))
        })
    }

    pub fn is_finite(&self) -> bool {
        self.placed().iter().all(|placed| placed.transform.is_finite())
            && self.weights.iter().all(|weight| weight.is_finite())
    }

    /// A copy with its joints and its morphs' weights changed.
    pub fn changed(&self, change: impl FnOnce(&mut [LocalJoint], &mut [f64])) -> Pose {
        let (mut locals, mut weights) = (self.locals.clone(), self.weights.clone());
        change(&mut locals, &mut weights);
        Pose { skeleton: self.skeleton.clone(), locals, weights, placed: OnceLock::new() }
    }

    /// Shifts every root.
    pub fn moved(&self, offset: DVec3) -> Pose {
        self.changed(|locals, _| self.skeleton.roots().for_each(|root| locals[root].offset += offset))
    }

    /// Lays `detail`, whose skeleton matches, over the joints and morphs that `mask` takes in. If `additive`,
    /// its departure from rest is added to this pose; otherwise it takes this pose's place.
    pub fn layered(&self, detail: &Pose, weight: f64, additive: bool, mask: Option<&[bool]>) -> Pose {
        let rest = detail.at_rest();
        let from = if additive { &rest } else { self };
        self.changed(|locals, weights| {
            for (index, (local, joint)) in locals.iter_mut().zip(self.skeleton.joints()).enumerate() {
                if mask.is_some_and(|mask| !mask[index]) {
                    continue;
                }
                let (from, to) = (from.locals[index], detail.locals[index]);
                local.offset += (to.offset - from.offset) * weight;
                local.scale += (to.scale - from.scale) * weight;
                local.turn = if joint.socket.freedom.is_hinge() {
                    joint.socket.at_angle(local.turn.angle + (to.turn.angle - from.turn.angle) * weight)
                } else {
                    let change = rotation_vector(from.turn.rotation.conjugate() * to.turn.rotation);
                    joint.socket.at_rotation(turned(local.turn.rotation, change * weight), 0.0)
                };
            }
            let mut taken_in = vec![mask.is_none(); weights.len()];
            for part in self.skeleton.parts.iter().filter(|part| mask.is_some_and(|mask| mask[part.joint])) {
                part.targets.iter().for_each(|target| taken_in[target.morph] = true);
            }
            for morph in (0..weights.len()).filter(|&morph| taken_in[morph]) {
                weights[morph] += (detail.weights[morph] - from.weights[morph]) * weight;
            }
        })
    }

    /// Appends what the numbers of [`Pose::flatten`] are.
    pub fn channels(&self, channels: &mut Vec<Channel>) {
        for joint in self.skeleton.joints() {
            channels.extend([Channel::Number; 6]);
            channels.push(if joint.socket.freedom.is_hinge() { Channel::Number } else { Channel::Rotation });
        }
        channels.extend(self.weights.iter().map(|_| Channel::Number));
    }

    pub fn flatten(&self, numbers: &mut Vec<f64>) {
        for (joint, local) in self.skeleton.joints().iter().zip(&self.locals) {
            numbers.extend(local.offset.to_array());
            numbers.extend(local.scale.to_array());
            if joint.socket.freedom.is_hinge() {
                numbers.push(local.turn.angle);
            } else {
                numbers.extend(local.turn.rotation.to_array());
            }
        }
        numbers.extend(&self.weights);
    }

    /// The pose of this skeleton that flattens to the start of `numbers`, brought within limits. Leaves the rest
    /// of them in `numbers`.
    pub fn rebuild(&self, numbers: &mut &[f64]) -> Pose {
        let mut take = |count: usize| {
            let (taken, rest) = numbers.split_at(count);
            *numbers = rest;
            taken
        };
        self.changed(|locals, weights| {
            for (local, joint) in locals.iter_mut().zip(self.skeleton.joints()) {
                local.offset = DVec3::from_slice(take(3));
                local.scale = DVec3::from_slice(take(3));
                local.turn = if joint.socket.freedom.is_hinge() {
                    joint.socket.at_angle(take(1)[0])
                } else {
                    joint.socket.at_rotation(DQuat::from_slice(take(4)), 0.0)
                };
            }
            weights.copy_from_slice(take(weights.len()));
        })
    }
}
