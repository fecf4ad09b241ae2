//! The one adapter to rapier. Nothing outside this folder names it.

mod bodies;
mod cloth;
mod contacts;
mod crowding;
mod fluid;
mod joints;
mod obstacles;
mod shapes;
mod soft;

use rapier3d::prelude::{
    CoefficientCombineRule, ColliderBuilder, PhysicsPipeline, PhysicsWorld, Pose, RigidBodyBuilder,
    RigidBodyHandle,
};

pub(crate) use bodies::{BodyId, Freedom, Motion, NewBody, Weight};
pub(crate) use joints::{JointId, Motor, NewJoint};

pub(crate) use soft::{Elasticity, NewSoft, SoftId};

use super::{EARTH_GRAVITY, RigidTransform};

/// Nothing sound is faster, in metres a second, even after a day of falling.
const GREATEST_SPEED: f64 = 1e6;
/// In metres. The squares of lengths must fit single precision.
const GREATEST_DISTANCE: f64 = 1e12;

pub(crate) struct Engine {
    world: PhysicsWorld,
    /// A fixed body with no shape, for joints that have one end in the world.
    backdrop: RigidBodyHandle,
    shapes: shapes::Cache,
    /// Those of the last step.
    drapes: Vec<contacts::Drape>,
    /// Where the bodies were before the last step, if [`Engine::remember_places`] asked.
    before: Option<cloth::Places>,
    wants_places: bool,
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

impl Engine {
    pub fn new(gravity: glam::DVec3, dt: f64) -> Engine {
        let mut world = PhysicsWorld { gravity: gravity.as_vec3(), ..PhysicsWorld::default() };
        let settings = &mut world.integration_parameters;
        settings.dt = dt as f32;
        // A script in centimetres has a hundred times the gravity, and needs tolerances to match.
        settings.length_unit = (gravity.length() / EARTH_GRAVITY).clamp(1.0, 1e4) as f32;
        settings.normalized_allowed_linear_error = 0.001;
        settings.normalized_max_linear_velocity = 2.0 * GREATEST_SPEED as f32;
        settings.warmstart_joints = true;
        settings.soft_bodies.fem.max_linear_iterations = 200;
        let backdrop = world.bodies.insert(RigidBodyBuilder::fixed());
        Engine {
            world,
            backdrop,
            shapes: shapes::Cache::default(),
            drapes: Vec::new(),
            before: None,
            wants_places: false,
        }
    }

    pub fn dt(&self) -> f64 {
        self.world.integration_parameters.dt.into()
    }

    pub fn gravity(&self) -> glam::DVec3 {
        self.world.gravity.as_dvec3()
    }

    /// About how many of the script's units make a metre.
    pub fn metre(&self) -> f64 {
        self.world.integration_parameters.length_unit.into()
    }

    /// Whether something in this place and at this velocity can be simulated, and so has not blown up.
    pub fn can_hold(&self, position: glam::DVec3, velocity: glam::DVec3) -> bool {
        position.length() < GREATEST_DISTANCE && velocity.length() < GREATEST_SPEED * self.metre()
    }

    /// Has the next step keep where the bodies were, for what is stepped after them.
    pub fn remember_places(&mut self) {
        self.wants_places = true;
    }

    /// It uses rayon, and the bits do not depend on how many threads that has.
    pub fn step(&mut self) {
        self.before = std::mem::take(&mut self.wants_places).then(|| self.places());
        // A checkpoint has no copy of the pipeline's workspace, so no step may inherit anything through it.
        self.world.physics_pipeline = PhysicsPipeline::new();
        self.world.step();
        self.drapes.clear();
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
        Engine {
            world,
            backdrop: self.backdrop,
            shapes: self.shapes.clone(),
            drapes: self.drapes.clone(),
            before: None,
            wants_places: false,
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
    fn coat(self, collider: ColliderBuilder) -> ColliderBuilder {
        collider
            .restitution(self.bounce as f32)
            .restitution_combine_rule(CoefficientCombineRule::Max)
            .friction(self.friction as f32)
    }
}

fn pose(place: RigidTransform) -> Pose {
    Pose::from_parts(place.position.as_vec3(), place.rotation.as_quat())
}

fn place(pose: &Pose) -> RigidTransform {
    RigidTransform { position: pose.translation.as_dvec3(), rotation: pose.rotation.as_dquat() }
}
