//! Rigid bodies.

use glam::{DVec3, Vec3};
use rapier3d::prelude::{
    Collider, ColliderBuilder, MassProperties, Pose, RigidBody, RigidBodyBuilder, RigidBodyHandle, ShapeType,
};

use super::{Engine, Owner, Surface, place, pose};
use crate::engines::physics::RigidTransform;
use crate::scene::Piece;

/// A body sleeps only when it is this still, in metres and radians a second, so that no slow motion is lost.
const STILLNESS: (f32, f32) = (0.001, 0.005);
/// In radians a second.
const SLOWEST_ROLL: f32 = 0.5;
/// The most inertia that a motor moves, over that of the body that it turns.
const MOST_LEVERAGE: f64 = 10.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BodyId(pub(super) RigidBodyHandle);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Freedom {
    Free,
    Fixed,
    /// It goes where [`Engine::carry`] says, whatever is in the way.
    Carried,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Weight {
    Mass(f64),
    Density(f64),
}

impl Weight {
    /// The mass of something of this volume.
    pub fn of(self, volume: f64) -> f64 {
        match self {
            Weight::Mass(mass) => mass,
            Weight::Density(density) => density * volume,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Motion {
    pub place: RigidTransform,
    /// Of the centre of mass.
    pub velocity: DVec3,
    pub spin: DVec3,
}

pub(crate) struct NewBody<'a> {
    pub owner: Owner,
    /// In its own space.
    pub pieces: &'a [Piece],
    pub motion: Motion,
    pub freedom: Freedom,
    pub weight: Weight,
    pub surface: Surface,
}

impl Engine {
    /// Whether a piece is near enough to its body's origin for single precision.
    pub fn can_shape(&self, piece: &Piece) -> bool {
        let (bounds, transform) = (piece.mesh.bounds, piece.transform);
        let reach = transform.matrix3.abs() * bounds.min.abs().max(bounds.max.abs());
        bounds.is_empty() || (reach + transform.translation.abs()).cmple(DVec3::splat(1e6)).all()
    }

    /// `None` if no piece has any size.
    pub fn add_body(&mut self, new: NewBody) -> Option<BodyId> {
        let (mut colliders, mut masses, metre) = (Vec::new(), Vec::new(), self.metre() as f32);
        for piece in new.pieces {
            let Some(shape) = self.shapes.get(piece, new.freedom == Freedom::Free, metre) else { continue };
            let offset = Pose::from_translation(piece.transform.translation.as_vec3());
            masses.push(shape.mass.transform_by(&offset));
            for (within, part) in shape.parts {
                colliders.push(ColliderBuilder::new(part).position(offset * within));
            }
        }
        let mut mass: MassProperties = masses.into_iter().sum();
        if colliders.is_empty() || new.freedom == Freedom::Free && mass.mass() <= 0.0 {
            return None;
        }
        mass.set_mass(new.weight.of(mass.mass().into()) as f32, true);

        let Motion { place, velocity, spin } = new.motion;
        let body = match new.freedom {
            Freedom::Free => RigidBodyBuilder::dynamic().linvel(velocity.as_vec3()).angvel(spin.as_vec3()),
            Freedom::Fixed => RigidBodyBuilder::fixed(),
            Freedom::Carried => RigidBodyBuilder::kinematic_position_based(),
        };
        // Without fast rotation, small wheels slip.
        let body = body.pose(pose(place)).allow_fast_rotation(true).gyroscopic_forces_enabled(true);
        let mut body = body.additional_mass_properties(mass).user_data(new.owner.packed()).build();
        let activation = body.activation_mut();
        (activation.normalized_linear_threshold, activation.angular_threshold) = STILLNESS;
        let handle = self.world.bodies.insert(body);
        for collider in colliders {
            self.world.insert_collider(new.surface.applied_to(collider.density(0.0)), Some(handle));
        }
        self.world.bodies[handle].recompute_mass_properties_from_colliders(&self.world.colliders);
        Some(BodyId(handle))
    }

    /// How many concave meshes it has had to split, which is slow.
    pub fn splits(&self) -> usize {
        self.shapes.splits
    }

    /// Its joints go with it.
    pub fn remove_body(&mut self, body: BodyId) {
        self.world.remove_body(body.0);
    }

    /// `None` if it has blown up.
    pub fn motion(&self, body: BodyId) -> Option<Motion> {
        let body = &self.world.bodies[body.0];
        let (velocity, spin) = (self.velocity(body), body.angvel().as_dvec3());
        let place = place(body.position());
        // The engine disables a body whose numbers stop being finite.
        let is_sound = body.is_enabled() && self.can_hold(place.position, velocity) && spin.is_finite();
        is_sound.then_some(Motion { place, velocity, spin })
    }

    /// The engine follows a contact round with the body through a step, so to it a wheel is always just leaving the
    /// ground and falling back. That fall is left out.
    fn velocity(&self, body: &RigidBody) -> DVec3 {
        let (velocity, fall) = (body.linvel().as_dvec3(), self.gravity().length() * self.dt());
        let (&[only], true) = (body.colliders(), body.angvel().length() > SLOWEST_ROLL) else {
            return velocity;
        };
        let (shape, axis) =
            (self.world.colliders[only].shape(), self.world.colliders[only].rotation() * Vec3::Y);
        let rolls_on = |support: &DVec3| match shape.shape_type() {
            ShapeType::Ball => true,
            ShapeType::Cylinder | ShapeType::Capsule => axis.as_dvec3().dot(*support).abs() < 0.01,
            _ => false,
        };
        let is_falling_on = |support: &DVec3| (-fall..0.0).contains(&velocity.dot(*support));
        let ground = self.supports(body).into_iter().filter(rolls_on).find(is_falling_on);
        ground.map_or(velocity, |ground| velocity.reject_from_normalized(ground))
    }

    /// Changes only what differs, so that a body that is left alone can sleep.
    pub fn set_motion(&mut self, id: BodyId, motion: Motion) {
        let (wanted, velocity, spin) = (pose(motion.place), motion.velocity.as_vec3(), motion.spin.as_vec3());
        let body = &self.world.bodies[id.0];
        let is_moved = *body.position() != wanted;
        let is_pushed = body.is_dynamic() && (body.linvel(), body.angvel()) != (velocity, spin);
        if is_moved {
            self.world.bodies[id.0].set_position(wanted, true);
        }
        if is_pushed {
            let body = &mut self.world.bodies[id.0];
            body.set_linvel(velocity, true);
            body.set_angvel(spin, true);
        }
    }

    /// Has a carried body reach this place by the end of the next step.
    pub fn carry(&mut self, body: BodyId, to: RigidTransform) {
        self.world.bodies[body.0].set_next_kinematic_position(pose(to));
    }

    /// Sets what acts on it in each step from now on, besides gravity and contacts.
    pub fn set_load(&mut self, id: BodyId, force: DVec3, torque: DVec3) {
        let (force, torque, body) = (force.as_vec3(), torque.as_vec3(), &self.world.bodies[id.0]);
        if body.is_dynamic() && (body.user_force(), body.user_torque()) != (force, torque) {
            let body = &mut self.world.bodies[id.0];
            body.reset_forces(true);
            body.reset_torques(true);
            body.add_force(force, true);
            body.add_torque(torque, true);
        }
    }

    pub(super) fn colliders(&self, body: &RigidBody) -> impl Iterator<Item = &Collider> {
        body.colliders().iter().map(|collider| &self.world.colliders[*collider])
    }

    pub fn mass(&self, body: BodyId) -> f64 {
        self.world.bodies[body.0].mass().into()
    }

    /// Its inertia changes in proportion.
    pub fn set_mass(&mut self, body: BodyId, total: f64) {
        self.change_mass(body, |mass| mass.set_mass(total as f32, true));
    }

    fn change_mass(&mut self, body: BodyId, change: impl FnOnce(&mut MassProperties)) {
        let body = &mut self.world.bodies[body.0];
        let mut mass = body.mass_properties().local_mprops;
        change(&mut mass);
        body.set_additional_mass_properties(mass, true);
        body.recompute_mass_properties_from_colliders(&self.world.colliders);
    }

    pub fn center_of_mass(&self, body: BodyId) -> DVec3 {
        place(self.world.bodies[body.0].position()).apply(self.own_center_of_mass(body))
    }

    /// In its own space.
    pub fn own_center_of_mass(&self, body: BodyId) -> DVec3 {
        self.world.bodies[body.0].local_center_of_mass().as_dvec3()
    }

    /// About an axis through a point of the world, where that is greatest.
    pub fn inertia_about(&self, body: BodyId, point: DVec3) -> f64 {
        let own = self.world.bodies[body.0].mass_properties().local_mprops.principal_inertia().max_element();
        f64::from(own) + self.mass(body) * self.center_of_mass(body).distance_squared(point)
    }

    /// Makes a body hard enough to turn for a motor that moves this much inertia through it. The engine solves a
    /// motor against the body alone, and with far less there, the motor would lag and overshoot.
    pub fn steady(&mut self, body: BodyId, driven: f64) {
        if self.world.bodies[body.0].is_dynamic() && driven > 0.0 {
            let most = Vec3::splat((MOST_LEVERAGE / driven) as f32);
            self.change_mass(body, |mass| mass.inv_principal_inertia = mass.inv_principal_inertia.min(most));
        }
    }

    /// Has a body that could pass through something in the next step look that far ahead for contacts. The engine
    /// does as much unasked only against what is fixed.
    pub fn look_ahead(&mut self, id: BodyId) {
        let (body, dt) = (&self.world.bodies[id.0], self.dt() as f32);
        let thinnest =
            self.colliders(body).map(|it| it.shape().ccd_thickness()).fold(f32::INFINITY, f32::min);
        let travel = match body.is_kinematic() {
            true => body.next_position().translation.distance(body.translation()),
            false => body.linvel().length() * dt,
        };
        let reach = if travel > thinnest { 2.0 * travel } else { 0.0 };
        if reach != body.soft_ccd_prediction() {
            self.world.bodies[id.0].set_soft_ccd_prediction(reach);
        }
    }
}
