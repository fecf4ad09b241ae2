//! The statements that join two bodies.

use std::f64::consts::{PI, TAU};
use std::ops::Range;

use super::joined;
use super::joined::joined_body;
use super::matter::{MotorFields, MotorLimit};
use crate::engines::physics::engine::{JointId, Motor, NewJoint, Owner};
use crate::engines::physics::{JointKind, RigidTransform};
use crate::geometry::shapes::{helix, slack_line};
use crate::library::prelude::*;

/// In radians a second: a coil with no `stiffness` bounces twice a second, whatever hangs on it.
const COIL_FREQUENCY: f64 = 2.0 * TAU;
const POPULATION: [&str; 3] = ["life", "count", "rate"];

pub(super) fn declare(library: &mut Library) {
    library.add("hinge name(a, b, anchor, axis, limits, target, stiffness, damping, speed, life, count, rate, max_torque, strength) { }",
        "Lets body `b` only turn about an axis of body `a`, or of the world. It has an `.angle`, which a motor draws to \
         `target` or turns at `speed`, an `.angle_rate`, and as every constraint has, a `.load`.",
        "body door(position: (0.5, 1, 0)) { cube((1, 2, 0.1)) }\n\
         hinge pin(b: door, anchor: (0, 1, 0), axis: (0, 1, 0), target: 90deg)\n\
         at(pin.angle, time: 1s) ~= 90deg within 0.01",).simulated::<Joint>();
    library.add("ball_joint name(a, b, anchor, axis, limits, target, stiffness, damping, twist, life, count, rate, max_torque, strength) { }",
        "Holds a point of two bodies together. The end of `limits` is how far `axis` may swing. It has a `.rotation`, \
         which a motor draws to `target`.",
        "body bob(position: (1, 2, 0)) { sphere(0.2) }\nball_joint top(b: bob, anchor: (0, 2, 0))\n\
         at(distance(bob.position, (0, 2, 0)), time: 0.5s) ~= 1 within 0.01",).simulated::<Joint>();
    library.add("slider name(a, b, anchor, axis, limits, target, stiffness, damping, speed, life, count, rate, max_force, strength) { }",
        "Lets body `b` only slide along an axis of body `a`, or of the world. It has an `.offset`, which a motor draws \
         to `target` or moves at `speed`, and an `.offset_rate`.",
        "body lift { cube() }\nslider shaft(b: lift, axis: (0, 1, 0), limits: -1..0)\n\
         at(shaft.offset, time: 1s) ~= -1 within 0.01",).simulated::<Joint>();
    library
        .add(
            "weld name(a, b, anchor, life, count, rate, strength) { }",
            "Holds two bodies as one, until it dies.",
            "body apple(position: (0, 2, 0)) { sphere(0.1) }\nweld stalk(b: apple, life: 1s)\n\
         at(apple.position.y, time: 0.5s) ~= 2 within 0.01",
        )
        .simulated::<Joint>();
    library.add("rope name(a, b, anchor, anchor_b, length, life, count, rate, strength) { }",
        "Keeps a point of each body at most `length` apart. It draws itself, unless its block draws a shape.",
        "body weight(position: (0, 2, 0)) { sphere(0.2) }\nrope line(b: weight, anchor: (0, 3, 0), length: 2)\n\
         at(weight.position.y, time: 1s) ~= 1 within 0.01",).simulated::<Joint>();
    library.add("coil name(a, b, anchor, anchor_b, length, stiffness, damping = 0, life, count, rate, strength) { }",
        "A spring of this `length` at rest between a point of each body, with its `stiffness` in newtons a metre. It \
         draws itself, unless its block draws a shape.",
        "body weight(mass: 1) { sphere(0.2) }\ncoil hanger(b: weight, anchor: (0, 1, 0), stiffness: 100, damping: 20)\n\
         at(weight.position.y, time: 1s) ~= -0.0981 within 0.002",).simulated::<Joint>();
    library.private("end_link(a, b, length, is_coil)").shape(draw_link);
}

struct Fields {
    kind: JointKind,
    bodies: [Handle<Owner>; 2],
    anchor: Handle<DVec3>,
    load: Handle<DVec3>,
    strength: Handle<f64>,
    own: OwnFields,
}

enum OwnFields {
    Line(Line),
    Ball(Ball),
    Weld,
    Link(Link),
}

/// Of a hinge or a slider. `travel` is its angle or its offset.
struct Line {
    axis: Handle<DVec3>,
    limits: Handle<Range<f64>>,
    target: Handle<f64>,
    motor: MotorFields,
    speed: Handle<f64>,
    travel: Handle<f64>,
    rate: Handle<f64>,
    effort: Handle<f64>,
    limit: MotorLimit,
}

struct Ball {
    axis: Handle<DVec3>,
    limits: Handle<Range<f64>>,
    target: Handle<DQuat>,
    motor: MotorFields,
    twist: Handle<Range<f64>>,
    rotation: Handle<DQuat>,
    torque: Handle<DVec3>,
    limit: MotorLimit,
}

/// Of a rope, or with a `spring`, of a coil.
struct Link {
    anchor_b: Handle<DVec3>,
    length: Handle<f64>,
    spring: Option<MotorFields>,
}

#[derive(Clone)]
struct Joint {
    id: JointId,
    /// How its frames were turned at birth, which is what a ball joint's rotations are measured from.
    facing: DQuat,
    /// How far its two anchors can be pulled apart before the picture is plainly wrong.
    tolerance: f64,
    /// Of the rules, in this tick.
    effort: DVec3,
}

impl Fields {
    /// What the rules push with, as [`Engine::set_effort`] takes it.
    fn effort(&self, row: &Row) -> DVec3 {
        match &self.own {
            OwnFields::Line(line) => DVec3::X * row.get(line.effort),
            OwnFields::Ball(ball) => row.get(ball.torque),
            _ => DVec3::ZERO,
        }
    }
}

impl Simulated for Joint {
    type Fields = Fields;

    const PHASE: Phase = Phase::Joint;

    fn declare(form: &mut Form) -> Fields {
        let bodies =
            ["a", "b"].map(|name| form.add(Property::argument(name).checked_by(joined_body).hidden()));
        let anchor = form.add(Property::argument("anchor").blended());
        let [hidden, live] =
            [Property::hidden, Property::live].map(|made| move |name| made(Property::argument(name)));
        let line = |form: &mut Form, [travel, rate, limit]: [&'static str; 3]| {
            OwnFields::Line(Line {
                axis: form.add(hidden("axis").required()),
                limits: form.add(hidden("limits")),
                target: form.add(live("target")),
                motor: MotorFields::declare(form),
                speed: form.add(live("speed")),
                travel: form.add(Property::result(travel).blended()),
                rate: form.add(Property::result(rate).blended().giving_way()),
                effort: form.add(Property::push("effort")),
                limit: MotorLimit::declare(form.inherit(&POPULATION), limit),
            })
        };
        let link = |form: &mut Form, is_coil: bool, drawing| {
            form.drawing = ["mark_drawing()", drawing];
            OwnFields::Link(Link {
                anchor_b: form.add(Property::argument("anchor_b").blended()),
                length: form.add(live("length").blended()),
                spring: is_coil.then(|| MotorFields::declare(form)),
            })
        };
        let ball = |form: &mut Form| {
            OwnFields::Ball(Ball {
                axis: form.add(hidden("axis")),
                limits: form.add(hidden("limits")),
                target: form.add(live("target").or("euler()")),
                motor: MotorFields::declare(form),
                twist: form.add(hidden("twist")),
                rotation: form.add(Property::result("rotation").blended()),
                torque: form.add(Property::push("torque")),
                limit: MotorLimit::declare(form.inherit(&POPULATION), "max_torque"),
            })
        };
        let (kind, own) = match form.word {
            "hinge" => (JointKind::Hinge, line(form, ["angle", "angle_rate", "max_torque"])),
            "slider" => (JointKind::Slider, line(form, ["offset", "offset_rate", "max_force"])),
            "ball_joint" => (JointKind::Ball, ball(form)),
            "rope" => (
                JointKind::Rope,
                link(form, false, "end_link(self.anchor, self.anchor_b, self.length, false)"),
            ),
            "coil" => {
                (JointKind::Coil, link(form, true, "end_link(self.anchor, self.anchor_b, self.length, true)"))
            }
            _ => (JointKind::Weld, OwnFields::Weld),
        };
        if matches!(own, OwnFields::Weld | OwnFields::Link(_)) {
            form.inherit(&POPULATION);
        }
        let load = form.add(Property::result("load").blended().giving_way());
        let strength = form.add(live("strength").giving_way());
        Fields { kind, bodies, anchor, load, strength, own }
    }

    fn new(fields: &Fields, birth: &mut Birth) -> Outcome<Joint> {
        let Fields { kind, anchor, ref own, .. } = *fields;
        let anchor_b = if let OwnFields::Link(link) = own { link.anchor_b } else { anchor };
        let bodies = joined::bodies(birth, [(fields.bodies[0], anchor), (fields.bodies[1], anchor_b)])?;
        let (row, engine) = (&mut birth.row, &mut *birth.bodies);
        let [a, b] =
            bodies.map(|body| body.and_then(|body| engine.motion(body)).map(|motion| motion.place.position));
        if row.is_given(ACCELERATION) {
            let hint =
                "push one of its bodies in that body's rules; a `slider` takes a number, as in `force(2)`";
            return Err(row.own_fault("a constraint cannot be pushed with a vector").hint(hint));
        }
        let middle = b.or(a).ok_or_else(|| row.blown_up())?;
        let anchors = match own {
            OwnFields::Link(_) => [end(row, anchor, a, "a")?, end(row, anchor_b, b, "b")?],
            _ => [row.given(anchor).unwrap_or(middle); 2],
        };
        if !anchors.iter().all(|anchor| engine.can_hold(*anchor, DVec3::ZERO)) {
            return Err(row
                .fault(anchor, "this is too far away to simulate")
                .hint("keep it near its bodies"));
        }
        let (axis, limits, cone) = match own {
            OwnFields::Line(line) => {
                (direction(row, line.axis)?, range(row, line.limits, kind == JointKind::Hinge)?, None)
            }
            OwnFields::Ball(ball) => {
                let axis = if row.is_given(ball.axis) {
                    direction(row, ball.axis)?
                } else {
                    (middle - anchors[0]).normalize_or(DVec3::Y)
                };
                (axis, range(row, ball.twist, true)?, cone(row, ball.limits)?)
            }
            _ => (DVec3::X, None, None),
        };
        match own {
            OwnFields::Line(line) => line.limit.check(
                row,
                row.is_given(line.target) || row.is_given(line.speed) || line.motor.is_given(row),
            )?,
            OwnFields::Ball(ball) => {
                ball.limit.check(row, row.is_given(ball.target) || ball.motor.is_given(row))?
            }
            _ => {}
        }
        let facing = DQuat::from_rotation_arc(DVec3::X, axis);
        let frames = anchors.map(|position| RigidTransform { position, rotation: facing });
        let id = engine.add_joint(NewJoint { kind, bodies, frames, limits, cone });

        if let OwnFields::Link(Link { length, spring, .. }) = own {
            // A `spawn` may have set it.
            let is_unset = |row: &Row, field| !row.has_argument(field) && row.get::<f64>(field) == 0.0;
            if is_unset(row, *length) {
                row.set(*length, anchors[0].distance(anchors[1]));
            }
            if let Some(spring) = spring
                && is_unset(row, spring.stiffness)
            {
                row.set(spring.stiffness, engine.joint_mass(id) * COIL_FREQUENCY * COIL_FREQUENCY);
            }
        }
        let mut joint = Joint {
            id,
            facing,
            tolerance: engine.metre() + middle.distance(anchors[0]),
            effort: DVec3::ZERO,
        };
        joint.act(fields, row, engine).inspect_err(|_| engine.remove_joint(id))?;
        Ok(joint)
    }

    fn act(&mut self, fields: &Fields, row: &Row, engine: &mut Engine) -> Outcome<()> {
        let bounded = |field| row.number(field, |it| it.abs() <= 1e12, "within 1e12 of 0", "2");
        match &fields.own {
            OwnFields::Line(line) => {
                let motor = line.motor.read(row, row.is_given(line.target), row.is_given(line.speed))?;
                let (target, speed) = (bounded(line.target)?, bounded(line.speed)?);
                let inertia = match fields.kind {
                    JointKind::Hinge => engine.joint_inertia(self.id, DVec3::X),
                    _ => engine.joint_mass(self.id),
                };
                engine.drive(self.id, target, speed, line.limit.on(row, motor, inertia, speed)?);
            }
            OwnFields::Ball(ball) => {
                let (motor, target) =
                    (ball.motor.read(row, row.is_given(ball.target), false)?, row.get(ball.target));
                let [x, y, z] = DVec3::AXES
                    .map(|axis| ball.limit.on(row, motor, engine.joint_inertia(self.id, axis), 0.0));
                let motors = [x?, y?, z?];
                engine.drive_to(self.id, self.facing.conjugate() * target * self.facing, DVec3::ZERO, motors);
            }
            OwnFields::Weld => {}
            OwnFields::Link(Link { length, spring: None, .. }) => {
                engine.set_rope_length(self.id, row.not_negative(*length, "2")?)
            }
            OwnFields::Link(Link { length, spring: Some(spring), .. }) => {
                let stiffness = row.not_negative(spring.stiffness, "50")?;
                let motor =
                    Motor { stiffness, damping: row.not_negative(spring.damping, "1")?, most: f64::INFINITY };
                engine.drive(self.id, row.not_negative(*length, "2")?, 0.0, motor);
            }
        }
        if row.is_given(fields.strength) {
            engine.set_strength(self.id, row.not_negative(fields.strength, "500")?);
        }
        self.effort = fields.effort(row);
        engine.set_effort(self.id, self.effort);
        Ok(())
    }

    fn report(&mut self, fields: &Fields, row: &mut Row, engine: &Engine) -> Outcome<()> {
        let Some([a, b]) = engine.joint_frames(self.id).filter(|_| !engine.is_broken(self.id)) else {
            row.die();
            return Ok(());
        };
        let RigidTransform { position: mut gap, rotation: turn } = a.inverse().then(b);
        match &fields.own {
            OwnFields::Line(line) if fields.kind == JointKind::Hinge => {
                row.set(line.travel, engine.joint_angle(self.id));
                row.set(line.rate, engine.joint_velocity(self.id).angular.dot(a.rotation * DVec3::X));
            }
            OwnFields::Line(line) => {
                row.set(line.travel, std::mem::take(&mut gap.x));
                row.set(line.rate, engine.joint_velocity(self.id).linear.dot(a.rotation * DVec3::X));
            }
            OwnFields::Ball(ball) => row.set(ball.rotation, self.facing * turn * self.facing.conjugate()),
            OwnFields::Weld => {}
            OwnFields::Link(link) => {
                row.set(link.anchor_b, b.position);
                gap = DVec3::ZERO;
            }
        }
        if gap.length() > self.tolerance {
            let hint =
                "look for two things that pull it opposite ways, such as a fixed body and one that rides";
            return Err(row.own_fault("the simulation blew up: this joint has come apart").hint(hint));
        }
        row.set(fields.load, engine.joint_load(self.id));
        row.set(fields.anchor, a.position);
        row.set(POSITION, a.position);
        Ok(())
    }

    fn correct(&mut self, fields: &Fields, row: &mut Row, engine: &mut Engine) {
        engine.jolt(self.id, fields.effort(row) - self.effort, engine.dt() / 2.0);
    }

    fn nudge(&self, fields: &Fields, row: &mut Row, shift: DVec3, speed: DVec3, engine: &Engine) {
        let unit = if fields.kind == JointKind::Slider { engine.usual_size() } else { 1.0 };
        match &fields.own {
            OwnFields::Line(line) => {
                row.change(line.travel, |it| it + shift.x * unit);
                row.change(line.rate, |it| it + speed.x * unit);
            }
            OwnFields::Ball(ball) => {
                row.change(ball.rotation, |it| DQuat::from_scaled_axis(shift) * it);
            }
            _ => {}
        }
    }

    fn pulls(&self, fields: &Fields, row: &Row, engine: &Engine) -> [DVec3; 2] {
        let give = match fields.kind {
            JointKind::Slider => (engine.joint_mass(self.id) * engine.usual_size()).recip(),
            JointKind::Hinge => engine.joint_give(self.id, DVec3::X),
            _ => DVec3::AXES.iter().map(|axis| engine.joint_give(self.id, *axis)).fold(0.0, f64::max),
        };
        [fields.effort(row) * give, DVec3::ZERO]
    }

    fn remove(&self, engine: &mut Engine) {
        engine.remove_joint(self.id);
    }
}

fn direction(row: &Row, axis: Handle<DVec3>) -> Outcome<DVec3> {
    row.get(axis)
        .try_normalize()
        .ok_or_else(|| row.fault(axis, "`axis` has no direction").hint("for example, `axis: (0, 1, 0)`"))
}

/// One end of a rope or a coil, which is at its body's position unless the script says.
fn end(row: &Row, anchor: Handle<DVec3>, body: Option<DVec3>, body_name: &str) -> Outcome<DVec3> {
    row.given(anchor).or(body).ok_or_else(|| {
        let name = row.name(anchor);
        let hint = format!("give it a body as `{body_name}`, or a point of the world as `{name}`");
        row.own_fault("one end of this is tied to nothing").hint(hint)
    })
}

fn range(row: &Row, field: Handle<Range<f64>>, is_angle: bool) -> Outcome<Option<Range<f64>>> {
    let name = row.name(field);
    match row.given(field) {
        Some(range) if range.start > range.end => {
            Err(row.fault(field, format!("`{name}` must go from low to high")).hint("swap its two ends"))
        }
        Some(range) if is_angle && range.end - range.start >= TAU => {
            let hint = "angles are radians unless written as `-45deg..45deg`; to turn freely, leave it out";
            Err(row.fault(field, format!("`{name}` must span less than a full turn")).hint(hint))
        }
        range => Ok(range),
    }
}

fn cone(row: &Row, limits: Handle<Range<f64>>) -> Outcome<Option<f64>> {
    match row.given(limits) {
        Some(range)
            if !(0.0..=PI).contains(&range.end) || range.start != 0.0 && range.start != -range.end =>
        {
            let hint = "write `limits: 0..30deg` to let it swing that far every way, up to half a turn";
            Err(row.fault(limits, "a ball joint's `limits` are a cone").hint(hint))
        }
        range => Ok(range.map(|range| range.end)),
    }
}

/// A rope or a coil between two points of the world, if its block drew nothing in its place.
fn draw_link(canvas: &mut Canvas, a: DVec3, b: DVec3, length: f64, is_coil: bool) {
    if canvas.count_since(canvas.bookmark) == 0 {
        canvas.pen.transform = DAffine3::IDENTITY;
        let points = if is_coil { helix(a, b, 0.06 * length) } else { slack_line(a, b, length) };
        canvas.stroke(points, None);
    }
}
