//! A constraint in the engine.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use glam::{DQuat, DVec3};

use super::body::Body;
use super::ragdoll::Ragdoll;
use super::{Birth, Member, Row};
use crate::engines::physics::engine::{BodyId, Engine, JointId, Motor, NewJoint};
use crate::engines::physics::{JointKind, RigidTransform};
use crate::exec::Outcome;

/// A motor's stiffness if it has a `target` and no other: it settles in about a fifth of a second.
const STIFFNESS: f64 = 1000.0;
/// A motor's damping if it has only a `speed`.
const GRIP: f64 = 100.0;
/// In radians a second: a coil with no `stiffness` bounces twice a second, whatever hangs on it.
const COIL_FREQUENCY: f64 = 2.0 * TAU;
/// The engine turns a hinge the shorter way, so it is never shown a target that is half a turn off.
const FURTHEST_TARGET: f64 = 0.9 * PI;

#[derive(Clone)]
pub(super) struct Joint {
    id: JointId,
    kind: JointKind,
    /// How its frames were turned at birth, which is what a ball joint's rotations are measured from.
    facing: DQuat,
    /// How far its two anchors can be pulled apart before the picture is plainly wrong.
    tolerance: f64,
}

impl Joint {
    pub fn new(kind: JointKind, birth: &mut Birth) -> Outcome<Joint> {
        let bodies = joined_bodies(kind, birth)?;
        let (row, engine) = (&mut birth.row, &mut birth.physics.engine);
        let [a, b] =
            bodies.map(|body| body.and_then(|body| engine.motion(body)).map(|motion| motion.place.position));
        let middle = b.or(a).ok_or_else(|| row.blown_up())?;
        let anchors = match kind {
            JointKind::Rope | JointKind::Coil => [end(row, "anchor", a, "a")?, end(row, "anchor_b", b, "b")?],
            _ => [row.given("anchor").unwrap_or(middle); 2],
        };
        if !anchors.iter().all(|anchor| engine.can_hold(*anchor, DVec3::ZERO)) {
            return Err(row
                .fault("anchor", "this is too far away to simulate")
                .hint("keep it near its bodies"));
        }
        let axis = match kind {
            JointKind::Ball if !row.is_given("axis") => (middle - anchors[0]).normalize_or(DVec3::Y),
            JointKind::Hinge | JointKind::Slider | JointKind::Ball => row.direction("axis")?,
            _ => DVec3::X,
        };
        let (limits, cone) = match kind {
            JointKind::Hinge | JointKind::Slider => (range(row, "limits", kind == JointKind::Hinge)?, None),
            JointKind::Ball => (range(row, "twist", true)?, cone(row)?),
            _ => (None, None),
        };
        let facing = DQuat::from_rotation_arc(DVec3::X, axis);
        let frames = anchors.map(|position| RigidTransform { position, rotation: facing });
        let id = engine.add_joint(NewJoint { kind, bodies, frames, limits, cone });
        // A `spawn` may have set it.
        let is_unset = |row: &Row, name| !row.has_argument(name) && row.get::<f64>(name) == 0.0;
        if matches!(kind, JointKind::Rope | JointKind::Coil) && is_unset(row, "length") {
            row.set("length", anchors[0].distance(anchors[1]));
        }
        if kind == JointKind::Coil && is_unset(row, "stiffness") {
            row.set("stiffness", engine.joint_mass(id) * COIL_FREQUENCY * COIL_FREQUENCY);
        }
        let is_driven = || ["target", "stiffness", "damping"].into_iter().any(|name| row.is_given(name));
        if kind == JointKind::Hinge && (is_driven() || row.is_given("speed"))
            || kind == JointKind::Ball && is_driven()
        {
            let axes = if kind == JointKind::Hinge { &DVec3::AXES[..1] } else { &DVec3::AXES[..] };
            let driven = axes.iter().map(|axis| engine.joint_inertia(id, *axis)).fold(0.0, f64::max);
            bodies.into_iter().flatten().for_each(|body| engine.steady(body, driven));
        }
        let joint = Joint { id, kind, facing, tolerance: engine.metre() + middle.distance(anchors[0]) };
        joint.drive(row, engine).inspect_err(|_| engine.remove_joint(id))?;
        Ok(joint)
    }

    fn drive(&self, row: &Row, engine: &mut Engine) -> Outcome<()> {
        let bounded = |name| row.number(name, |it| it.abs() <= 1e12, "within 1e12 of 0", "2");
        match self.kind {
            JointKind::Hinge => {
                let (angle, motor) = (row.get::<f64>("angle"), motor(row, row.is_given("speed"))?);
                let target = bounded("target")?.clamp(angle - FURTHEST_TARGET, angle + FURTHEST_TARGET);
                let inertia = engine.joint_inertia(self.id, DVec3::X);
                engine.drive_about(self.id, target, bounded("speed")?, motor.times(inertia));
            }
            JointKind::Slider => {
                let motor = motor(row, row.is_given("speed"))?.times(engine.joint_mass(self.id));
                engine.drive_along(self.id, bounded("target")?, bounded("speed")?, motor);
            }
            JointKind::Ball => {
                let (motor, target) = (motor(row, false)?, row.get::<DQuat>("target"));
                let motors = DVec3::AXES.map(|axis| motor.times(engine.joint_inertia(self.id, axis)));
                engine.drive_to(self.id, self.facing.conjugate() * target * self.facing, DVec3::ZERO, motors);
            }
            JointKind::Weld => {}
            JointKind::Rope => engine.set_rope_length(self.id, row.not_negative("length", "2")?),
            JointKind::Coil => {
                let (stiffness, damping) =
                    (row.not_negative("stiffness", "50")?, row.not_negative("damping", "1")?);
                engine.drive_along(
                    self.id,
                    row.not_negative("length", "2")?,
                    0.0,
                    Motor { stiffness, damping },
                );
            }
        }
        Ok(())
    }
}

fn joined_bodies(kind: JointKind, birth: &Birth) -> Outcome<[Option<BodyId>; 2]> {
    let (row, physics) = (&birth.row, &*birth.physics);
    let find = |name, anchor| {
        let part = |owner| physics.member::<Ragdoll>(owner)?.part_at(row.given(anchor), &physics.engine);
        let found = row
            .given(name)
            .map(|owner| physics.member::<Body>(owner).map(|body| body.id).or_else(|| part(owner)));
        let missing = || row.fault(name, "this body has died").hint("join bodies only while they are alive");
        found.map(|body| body.ok_or_else(missing)).transpose()
    };
    let has_two_ends = matches!(kind, JointKind::Rope | JointKind::Coil);
    match [find("a", "anchor")?, find("b", if has_two_ends { "anchor_b" } else { "anchor" })?] {
        [None, None] => {
            Err(row.own_fault("this joins nothing").hint("name its bodies, as in `(a: frame, b: wheel)`"))
        }
        [a, b] if a == b => {
            Err(row.fault("b", "this joins a body to itself").hint("`a` and `b` must differ"))
        }
        bodies => Ok(bodies),
    }
}

/// One end of a rope or a coil, which is at its body's position unless the script says.
fn end(row: &Row, name: &str, body: Option<DVec3>, body_name: &str) -> Outcome<DVec3> {
    row.given(name).or(body).ok_or_else(|| {
        let hint = format!("give it a body as `{body_name}`, or a point of the world as `{name}`");
        row.own_fault("one end of this is tied to nothing").hint(hint)
    })
}

fn range(row: &Row, name: &str, is_angle: bool) -> Outcome<Option<Range<f64>>> {
    match row.given::<Range<f64>>(name) {
        Some(range) if range.start > range.end => {
            Err(row.fault(name, format!("`{name}` must go from low to high")).hint("swap its two ends"))
        }
        Some(range) if is_angle && range.end - range.start >= TAU => {
            let hint = "angles are radians unless written as `-45deg..45deg`; to turn freely, leave it out";
            Err(row.fault(name, format!("`{name}` must span less than a full turn")).hint(hint))
        }
        range => Ok(range),
    }
}

fn cone(row: &Row) -> Outcome<Option<f64>> {
    match row.given::<Range<f64>>("limits") {
        Some(range)
            if !(0.0..=PI).contains(&range.end) || range.start != 0.0 && range.start != -range.end =>
        {
            let hint = "write `limits: 0..30deg` to let it swing that far every way, up to half a turn";
            Err(row.fault("limits", "a ball joint's `limits` are a cone").hint(hint))
        }
        range => Ok(range.map(|range| range.end)),
    }
}

/// For each unit of the mass or inertia that it moves, so that a setting feels the same on any body.
pub(super) fn motor(row: &Row, has_speed: bool) -> Outcome<Motor> {
    let stiffness = match row.is_given("stiffness") {
        true => row.not_negative("stiffness", "1000")?,
        false if row.is_given("target") => STIFFNESS,
        false => 0.0,
    };
    let damping = match row.is_given("damping") {
        true => row.not_negative("damping", "10")?,
        false if has_speed && stiffness == 0.0 => GRIP,
        // It arrives as soon as it can without overshooting.
        false => 2.0 * stiffness.sqrt(),
    };
    Ok(Motor { stiffness, damping })
}

impl Member for Joint {
    fn act(&mut self, row: &Row, engine: &mut Engine) -> Outcome<()> {
        self.drive(row, engine)
    }

    fn report(&mut self, row: &mut Row, engine: &Engine) -> Outcome<()> {
        let Some([a, b]) = engine.joint_frames(self.id) else {
            row.die();
            return Ok(());
        };
        let RigidTransform { position: mut gap, rotation: turn } = a.inverse().then(b);
        match self.kind {
            JointKind::Hinge => {
                // It counts whole turns.
                let (last, wrapped) = (row.get::<f64>("angle"), 2.0 * libm::atan2(turn.x, turn.w));
                row.set("angle", wrapped + TAU * ((last - wrapped) / TAU).round());
            }
            JointKind::Slider => row.set("offset", std::mem::take(&mut gap.x)),
            JointKind::Ball => row.set("rotation", self.facing * turn * self.facing.conjugate()),
            JointKind::Weld => {}
            JointKind::Rope | JointKind::Coil => {
                row.set("anchor_b", b.position);
                gap = DVec3::ZERO;
            }
        }
        if gap.length() > self.tolerance {
            let hint = "take smaller steps, as with `scene(substeps: 8)`; look too for a very heavy body on a light one, \
                        or two things that pull it opposite ways";
            return Err(row.own_fault("the simulation blew up: this joint has come apart").hint(hint));
        }
        row.set("anchor", a.position);
        row.set("position", a.position);
        Ok(())
    }

    fn remove(&self, engine: &mut Engine) {
        engine.remove_joint(self.id);
    }
}
