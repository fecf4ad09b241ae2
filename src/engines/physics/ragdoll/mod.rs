//! A figure as rigid bodies and joints, whose motors can track a pose. All poses here are in the world.

mod play;
mod segments;
mod skin_hulls;
mod tracking;

use std::sync::Arc;

use glam::{DQuat, DVec3};
use play::{JointPlay, Reference};
use segments::{place_of, segments};
pub(crate) use skin_hulls::SkinHulls;
pub(crate) use tracking::Effort;

use super::engine::{BodyId, Engine, Freedom, JointId, Motion, NewBody, NewJoint, Owner, Surface, Weight};
use super::{JointKind, RigidTransform};
use crate::engines::rig::editing::Anatomy;
use crate::engines::rig::{Pose, Skeleton, Turn};
use crate::geometry::Bounds;

/// No segment has less than this share of the mean mass: a light one between heavy ones would be torn apart.
const LIGHTEST: f64 = 0.3;

#[derive(Clone)]
pub(crate) struct Ragdoll {
    /// Parents first.
    limbs: Vec<LimbBody>,
    /// As it was born.
    first: Arc<Pose>,
    /// The pose that the motors last aimed at.
    aim: Arc<Pose>,
    /// The longest side of the box around its joints at birth.
    size: f64,
}

#[derive(Clone)]
struct LimbBody {
    joint: usize,
    parent: Option<usize>,
    body: BodyId,
    /// To its parent. That of a root holds nothing, and is there for its motor.
    link: JointId,
    is_hinge: bool,
    measure: Reference,
    /// The link's frame, in the joint's own space.
    facing: DQuat,
    /// Of it and all that hangs on it, about its joint.
    inertia: f64,
}

pub(crate) struct NewRagdoll {
    pub owner: Owner,
    pub pose: Arc<Pose>,
    pub velocity: DVec3,
    pub weight: Weight,
    pub surface: Surface,
}

#[derive(Debug)]
pub(crate) enum Unbuildable {
    NoSize,
    TooLarge,
    TooManyJoints,
}

/// A figure's pose in the world, with its roots free to turn any way.
pub(crate) fn in_world(pose: &Pose, skeleton: &Arc<Skeleton>, place: RigidTransform, scale: f64) -> Pose {
    Pose::rest(skeleton.clone()).changed(|locals, weights| {
        locals.copy_from_slice(pose.locals());
        weights.copy_from_slice(pose.weights());
        for root in skeleton.roots() {
            let local = &mut locals[root];
            local.offset = place.apply(local.offset * scale);
            local.turn = Turn { rotation: place.rotation * local.turn.rotation, angle: 0.0 };
            local.scale *= scale;
        }
    })
}

impl Ragdoll {
    pub const MOST_SEGMENTS: usize = 500;

    pub fn new(engine: &mut Engine, new: NewRagdoll) -> Result<Ragdoll, Unbuildable> {
        let NewRagdoll { owner, pose, velocity, weight, surface } = new;
        let anatomy = Anatomy::of(&pose.at_rest());
        let segments = segments(&pose, &anatomy);
        if segments.len() > Ragdoll::MOST_SEGMENTS {
            return Err(Unbuildable::TooManyJoints);
        }
        let is_sound = |joint| engine.can_hold(pose.position(joint), velocity);
        if !segments.iter().all(|segment| engine.can_shape(&segment.piece) && is_sound(segment.joint)) {
            return Err(Unbuildable::TooLarge);
        }
        let add = |segment: &segments::RigidSegment| {
            let motion = Motion { place: place_of(&pose, segment.joint), velocity, spin: DVec3::ZERO };
            let (pieces, weight) = (std::slice::from_ref(&segment.piece), Weight::Density(1.0));
            engine.add_body(NewBody { owner, pieces, motion, freedom: Freedom::Free, weight, surface })
        };
        let bodies: Vec<BodyId> = segments.iter().map_while(add).collect();
        if bodies.is_empty() || bodies.len() < segments.len() {
            bodies.into_iter().for_each(|body| engine.remove_body(body));
            return Err(Unbuildable::NoSize);
        }
        weigh(engine, &bodies, weight);

        let mut limbs = Vec::new();
        for (segment, &body) in segments.iter().zip(&bodies) {
            let (joint, parent) = (segment.joint, segment.parent);
            let branch = pose.skeleton().branch(joint);
            let carried = segments.iter().zip(&bodies).filter(|(other, _)| branch.contains(&other.joint));
            let inertia = carried.map(|(_, body)| engine.inertia_about(*body, pose.position(joint))).sum();
            let play = match parent {
                Some(_) => JointPlay::of(joint, &pose, &anatomy),
                None => JointPlay { axis: DVec3::X, cone: None, twist: None, measure: Reference::Aim },
            };
            let (facing, measure) = (DQuat::from_rotation_arc(DVec3::X, play.axis), play.measure);
            let is_hinge = parent.is_some() && play.cone.is_none();
            let kind = match (parent, is_hinge) {
                (None, _) => JointKind::Loose,
                (_, true) => JointKind::Hinge,
                (_, false) => JointKind::Ball,
            };
            let own = place_of(&pose, joint);
            let origin = match measure {
                Reference::Rest => own.rotation * from_rest(&pose, joint).conjugate(),
                _ => own.rotation,
            };
            let frames =
                [origin, own.rotation].map(|rotation| RigidTransform { rotation: rotation * facing, ..own });
            let bodies = [parent.map(|parent| bodies[parent]), Some(body)];
            let link =
                engine.add_joint(NewJoint { kind, bodies, frames, limits: play.twist, cone: play.cone });
            limbs.push(LimbBody { joint, parent, body, link, is_hinge, measure, facing, inertia });
        }

        engine.ignore_overlaps(&bodies);
        let size = Bounds::of(limbs.iter().map(|limb| pose.position(limb.joint))).size().max_element();
        Ok(Ragdoll { limbs, first: pose.clone(), aim: pose, size })
    }

    pub fn bodies(&self) -> impl Iterator<Item = BodyId> {
        self.limbs.iter().map(|limb| limb.body)
    }

    /// The one that a joint is part of: its own, or else that of the nearest above it.
    pub fn body_of(&self, joint: usize) -> BodyId {
        let mut upwards = [joint].into_iter().chain(self.skeleton().ancestors(joint));
        upwards
            .find_map(|joint| self.limbs.iter().find(|limb| limb.joint == joint))
            .unwrap_or(&self.limbs[0])
            .body
    }

    pub fn body_near(&self, point: DVec3, engine: &Engine) -> BodyId {
        let distance = |body: &BodyId| engine.distance_to(*body, point);
        self.bodies().min_by(|a, b| distance(a).total_cmp(&distance(b))).expect("it has a body")
    }

    pub fn remove(&self, engine: &mut Engine) {
        for limb in &self.limbs {
            engine.remove_joint(limb.link);
            engine.remove_body(limb.body);
        }
    }

    pub fn skeleton(&self) -> &Arc<Skeleton> {
        self.first.skeleton()
    }

    pub fn mass(&self, engine: &Engine) -> f64 {
        self.bodies().map(|body| engine.mass(body)).sum()
    }

    /// The position and velocity of its centre of mass, or `None` if it has blown up.
    pub fn centre(&self, engine: &Engine) -> Option<[DVec3; 2]> {
        let (mut position, mut velocity, whole) = (DVec3::ZERO, DVec3::ZERO, self.mass(engine));
        for body in self.bodies() {
            position += engine.center_of_mass(body) * (engine.mass(body) / whole);
            velocity += engine.motion(body)?.velocity * (engine.mass(body) / whole);
        }
        Some([position, velocity])
    }

    /// Bones keep their lengths, however the joints have stretched. `None` if it has blown up.
    pub fn pose(&self, engine: &Engine) -> Option<Pose> {
        let places =
            self.bodies().map(|body| Some(engine.motion(body)?.place)).collect::<Option<Vec<_>>>()?;
        // What is too small to be a segment, such as a finger, follows the aim.
        Some(self.aim.changed(|locals, _| {
            for (limb, place) in self.limbs.iter().zip(&places) {
                let (joint, first) = (self.first.joint(limb.joint), &self.first);
                let upper = limb.parent.map(|parent| self.limbs[parent].joint);
                let between = self.skeleton().ancestors(limb.joint).take_while(|above| Some(*above) != upper);
                between.for_each(|above| locals[above] = first.locals()[above]);

                let carried = limb.parent.zip(upper).map_or(DQuat::IDENTITY, |(parent, upper)| {
                    places[parent].rotation * place_of(first, upper).rotation.conjugate()
                });
                let above = first.placed_parent(limb.joint);
                let rotation =
                    (carried * above.map_or(DQuat::IDENTITY, |it| it.rotation)).conjugate() * place.rotation;
                let local = &mut locals[limb.joint];
                if limb.parent.is_some() {
                    local.turn = joint.socket.at_rotation(rotation.normalize(), local.turn.angle);
                } else {
                    local.turn = Turn { rotation: rotation.normalize(), angle: 0.0 };
                    local.offset = above
                        .map_or(place.position, |it| it.transform.inverse().transform_point3(place.position));
                }
            }
        }))
    }
}

/// How a joint has turned from its rest, in its own space.
fn from_rest(pose: &Pose, joint: usize) -> DQuat {
    pose.joint(joint).socket.rest.conjugate() * pose.locals()[joint].turn.rotation
}

/// The bodies have a density of one.
fn weigh(engine: &mut Engine, bodies: &[BodyId], weight: Weight) {
    let volume: f64 = bodies.iter().map(|body| engine.mass(*body)).sum();
    let least = LIGHTEST * volume / bodies.len() as f64;
    let shares: Vec<f64> = bodies.iter().map(|body| engine.mass(*body).max(least)).collect();
    let scale = weight.of(volume) / shares.iter().sum::<f64>();
    bodies.iter().zip(shares).for_each(|(body, share)| engine.set_mass(*body, share * scale));
}
