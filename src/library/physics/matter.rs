//! What the kinds of physics share: a weight, a place, a surface and a motor.

use crate::engines::physics::RigidTransform;
use crate::engines::physics::engine::{Motion, Motor, Owner, Surface, Weight};
use crate::library::prelude::*;
use crate::scene::Piece;

/// A motor's stiffness if it has a `target` and no other: it settles in about a fifth of a second.
const STIFFNESS: f64 = 1000.0;
/// A motor that has only a `speed` keeps to it with this damping. With no limit of its own, it can change its speed by this many
/// times that speed in a second, so that one that is blocked does not crush what is in its way.
const GRIP: f64 = 1e7;
const STALL: f64 = 3000.0;

pub(super) const MASS_OR_DENSITY: ([&str; 2], &str) =
    (["mass", "density"], "the mass follows from the density and the shapes: remove one of them");

record!(RigidTransform { position: DVec3, rotation: DQuat });
record!(Owner { actor: usize, id: usize });

pub(super) fn density() -> Property {
    Property::argument("density").or("1000").hidden()
}

pub(super) fn friction() -> Property {
    Property::argument("friction").or("0.5")
}

/// Only where it starts.
pub(super) fn first_rotation() -> Property {
    Property::argument("rotation").or("euler()").hidden()
}

pub(super) fn weight(row: &Row, density: Handle<f64>) -> Outcome<Weight> {
    if row.get(MASS) == MASS_FROM_SHAPES {
        row.positive(density, "500").map(Weight::Density)
    } else {
        row.positive(MASS, "2").map(Weight::Mass)
    }
}

pub(super) fn place(row: &Row, rotation: Handle<DQuat>) -> RigidTransform {
    RigidTransform { position: row.get(POSITION), rotation: row.get(rotation) }
}

pub(super) fn set_place(row: &mut Row, rotation: Handle<DQuat>, place: RigidTransform) {
    row.set(POSITION, place.position);
    row.set(rotation, place.rotation);
}

pub(super) fn motion(
    row: &Row,
    rotation: Handle<DQuat>,
    spin: Handle<DVec3>,
    engine: &Engine,
) -> Outcome<Motion> {
    let motion = Motion { place: place(row, rotation), velocity: row.get(VELOCITY), spin: row.get(spin) };
    let is_sound =
        engine.can_hold(motion.place.position, motion.velocity) && engine.can_hold(DVec3::ZERO, motion.spin);
    if is_sound { Ok(motion) } else { Err(row.blown_up()) }
}

pub(super) fn check_size(row: &Row, pieces: &[Piece], engine: &Engine) -> Outcome<()> {
    match pieces.iter().all(|piece| engine.can_shape(piece)) {
        true => Ok(()),
        false => Err(row.own_fault("this is too large to simulate").hint("keep its shapes within 1e6 of it")),
    }
}

/// `bounce` and `friction`.
pub(super) struct SurfaceFields([Handle<f64>; 2]);

impl SurfaceFields {
    pub fn declare(form: &mut Form) -> SurfaceFields {
        SurfaceFields([Property::argument("bounce"), friction()].map(|it| form.add(it)))
    }

    pub fn read(&self, row: &Row) -> Outcome<Surface> {
        Ok(Surface { bounce: row.share(self.0[0], "0.8")?, friction: row.not_negative(self.0[1], "0.5")? })
    }
}

pub(super) struct MotorFields {
    pub stiffness: Handle<f64>,
    pub damping: Handle<f64>,
}

impl MotorFields {
    pub fn declare(form: &mut Form) -> MotorFields {
        let [stiffness, damping] =
            ["stiffness", "damping"].map(|name| form.add(Property::argument(name).live()));
        MotorFields { stiffness, damping }
    }

    pub fn is_given(&self, row: &Row) -> bool {
        row.is_given(self.stiffness) || row.is_given(self.damping)
    }

    /// For each unit of the mass or inertia that it moves, so that a setting feels the same on any body. It has no limit.
    pub fn read(&self, row: &Row, has_target: bool, has_speed: bool) -> Outcome<Motor> {
        let stiffness = match row.is_given(self.stiffness) {
            true => row.not_negative(self.stiffness, "1000")?,
            false if has_target => STIFFNESS,
            false => 0.0,
        };
        let damping = match row.is_given(self.damping) {
            true => row.not_negative(self.damping, "10")?,
            false if has_speed && stiffness == 0.0 => GRIP,
            // It arrives as soon as it can without overshooting.
            false => 2.0 * stiffness.sqrt(),
        };
        Ok(Motor { stiffness, damping, most: f64::INFINITY })
    }
}

/// `max_torque` or `max_force`.
#[derive(Clone, Copy)]
pub(super) struct MotorLimit(Handle<f64>);

impl MotorLimit {
    pub fn declare(form: &mut Form, name: &'static str) -> MotorLimit {
        MotorLimit(form.add(Property::argument(name).live().giving_way()))
    }

    /// Scales a motor for what it moves, and limits it.
    pub fn on(self, row: &Row, motor: Motor, inertia: f64, speed: f64) -> Outcome<Motor> {
        let most = match row.is_given(self.0) {
            true => row.number(self.0, |most| most >= 0.0, "0 or more", "20")?,
            false if motor.damping == GRIP => STALL * inertia * speed.abs().max(1.0),
            false => f64::INFINITY,
        };
        Ok(Motor { most, ..motor.times(inertia) })
    }

    /// Fails if it is given to what has no motor.
    pub fn check(self, row: &Row, has_motor: bool) -> Outcome<()> {
        if has_motor || !row.has_argument(self.0) {
            return Ok(());
        }
        let fault = row.fault(self.0, format!("`{}` limits a motor, and there is none", row.name(self.0)));
        Err(fault.hint("give it a `target` or a `speed`; to limit what the rules give, `clamp` that"))
    }
}
