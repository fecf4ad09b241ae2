//! The one adapter to rapier. Nothing outside this folder names it.

mod bodies;
mod contacts;
mod coupled_body;
mod coupled_shape;
mod coupling;
mod crowding;
mod joints;
mod shapes;
mod skins;
mod tank;

use std::collections::BTreeMap;

pub(crate) use bodies::{BodyId, Freedom, Motion, NewBody, Weight};
pub(crate) use coupled_body::CoupledBody;
pub(crate) use coupled_shape::{CoupledShape, Gap};
pub(crate) use coupling::{CoupledBodies, During};
use glam::DVec3;
pub(crate) use joints::{JointId, Motor, NewJoint};
use rapier3d::prelude::{
    Aabb, CoefficientCombineRule, ColliderBuilder, PhysicsPipeline, PhysicsWorld, Pose, RigidBodyBuilder,
    RigidBodyHandle,
};
pub(crate) use skins::{Burden, Skin};

use super::{EARTH_GRAVITY, RigidTransform};
use crate::geometry::Bounds;

/// Nothing sound is faster, in metres a second, even after a day of falling.
const GREATEST_SPEED: f64 = 1e6;
/// In metres. The squares of lengths must fit single precision.
const GREATEST_DISTANCE: f64 = 1e12;

pub(crate) struct Engine {
    world: PhysicsWorld,
    /// A fixed body with no shape, for joints that have one end in the world.
    world_anchor: RigidBodyHandle,
    shapes: shapes::ShapeCache,
    /// Whom other solvers found to touch in the last step, and with what impulse.
    coupled_touches: Vec<([Owner; 2], f64)>,
    /// Where the bodies were before the last step, if [`Engine::remember_places`] asked.
    before: BTreeMap<(u32, u32), RigidTransform>,
    wants_places: bool,
    /// In the order that they were shown in.
    pub skins: Vec<Skin>,
}

/// Whose a body is: the number of its actor, and its id among that actor's individuals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Owner {
    pub actor: usize,
    pub id: usize,
}

/// How something behaves in a contact.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Surface {
    pub bounce: f64,
    pub friction: f64,
}

/// What all that is stepped shares.
#[derive(Clone, Copy)]
pub(crate) struct Conditions {
    pub dt: f64,
    pub gravity: DVec3,
    /// About how many of the script's units make a metre.
    pub metre: f64,
}

impl Engine {
    pub fn new(gravity: DVec3, dt: f64) -> Engine {
        let mut world = PhysicsWorld { gravity: gravity.as_vec3(), ..PhysicsWorld::default() };
        let settings = &mut world.integration_parameters;
        settings.dt = dt as f32;
        // A script in centimetres has a hundred times the gravity, and needs tolerances to match.
        settings.length_unit = (gravity.length() / EARTH_GRAVITY).clamp(1.0, 1e4) as f32;
        settings.normalized_allowed_linear_error = 0.001;
        settings.normalized_max_linear_velocity = 2.0 * GREATEST_SPEED as f32;
        settings.warmstart_joints = true;
        let world_anchor = world.bodies.insert(RigidBodyBuilder::fixed());
        let (shapes, coupled_touches, before) = Default::default();
        Engine {
            world,
            world_anchor,
            shapes,
            coupled_touches,
            before,
            wants_places: false,
            skins: Vec::new(),
        }
    }

    pub fn dt(&self) -> f64 {
        self.world.integration_parameters.dt.into()
    }

    pub fn gravity(&self) -> DVec3 {
        self.world.gravity.as_dvec3()
    }

    /// About how many of the script's units make a metre.
    pub fn metre(&self) -> f64 {
        self.world.integration_parameters.length_unit.into()
    }

    pub fn conditions(&self) -> Conditions {
        Conditions { dt: self.dt(), gravity: self.gravity(), metre: self.metre() }
    }

    /// Whether something in this place and at this velocity can be simulated, and so has not blown up.
    pub fn can_hold(&self, position: DVec3, velocity: DVec3) -> bool {
        position.length() < GREATEST_DISTANCE && velocity.length() < GREATEST_SPEED * self.metre()
    }

    /// It uses rayon, and the bits do not depend on how many threads that has.
    pub fn step(&mut self) {
        self.before.clear();
        if std::mem::take(&mut self.wants_places) {
            for (handle, body) in self.world.bodies.iter() {
                self.before.insert(handle.into_raw_parts(), coupling::centred(body, body.position()));
            }
        }
        // A checkpoint has no copy of the pipeline's workspace, so no step may inherit anything through it.
        self.world.physics_pipeline = PhysicsPipeline::new();
        self.world.step();
        self.coupled_touches.clear();
    }

    /// About what a copy takes, without the points of what is soft.
    pub fn bytes(&self) -> usize {
        let PhysicsWorld { bodies, colliders, impulse_joints, narrow_phase, .. } = &self.world;
        let contacts = narrow_phase.contact_pairs().count();
        700 * (bodies.len() + colliders.len() + impulse_joints.len()) + 1200 * contacts
    }
}

impl Clone for Engine {
    fn clone(&self) -> Engine {
        let from = &self.world;
        let world = PhysicsWorld {
            gravity: from.gravity,
            integration_parameters: from.integration_parameters,
            physics_pipeline: PhysicsPipeline::new(),
            collision_pipeline: Default::default(),
            islands: from.islands.clone(),
            broad_phase: from.broad_phase.clone(),
            narrow_phase: from.narrow_phase.clone(),
            bodies: from.bodies.clone(),
            colliders: from.colliders.clone(),
            impulse_joints: from.impulse_joints.clone(),
            multibody_joints: from.multibody_joints.clone(),
            soft_bodies: from.soft_bodies.clone(),
            ccd_solver: from.ccd_solver.clone(),
        };
        let (world_anchor, shapes, coupled_touches) =
            (self.world_anchor, self.shapes.clone(), self.coupled_touches.clone());
        Engine {
            world,
            world_anchor,
            shapes,
            coupled_touches,
            before: BTreeMap::new(),
            wants_places: false,
            skins: Vec::new(),
        }
    }
}

impl Owner {
    /// Zero is left for what has no owner.
    fn packed(self) -> u128 {
        (self.actor as u128 + 1) << 64 | self.id as u128
    }

    fn unpacked(bits: u128) -> Option<Owner> {
        Some(Owner { actor: ((bits >> 64) as usize).checked_sub(1)?, id: bits as u64 as usize })
    }
}

impl Surface {
    /// A contact uses the larger bounce, and the mean of the frictions.
    fn applied_to(self, collider: ColliderBuilder) -> ColliderBuilder {
        let collider = collider.restitution(self.bounce as f32).friction(self.friction as f32);
        collider.restitution_combine_rule(CoefficientCombineRule::Max)
    }
}

fn bounds(aabb: Aabb) -> Bounds {
    Bounds { min: aabb.mins.as_dvec3(), max: aabb.maxs.as_dvec3() }
}

fn pose(place: RigidTransform) -> Pose {
    Pose::from_parts(place.position.as_vec3(), place.rotation.as_quat())
}

fn place(pose: &Pose) -> RigidTransform {
    RigidTransform { position: pose.translation.as_dvec3(), rotation: pose.rotation.as_dquat() }
}
