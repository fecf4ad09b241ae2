//! Rigid bodies, constraints and ragdolls: their entries in the manual, and what their rules can do.

use std::sync::Arc;

use glam::{DAffine3, DVec3};

use crate::compiler::check::species::touch;
use crate::compiler::check::table::Table;
use crate::engines::rig::{Pose, Skinning};
use crate::exec::native::{Individual, Individuals};
use crate::exec::{Machine, Outcome};
use crate::geometry::shapes::{helix, slack_line};
use crate::ir::value::Typed;
use crate::scene::Canvas;

pub(crate) fn declare(table: &mut Table) {
    table.topic("Physics");
    declare_statements(table);
    super::deformables::declare(table);
    declare_pushes(table);
    declare_contacts(table);
    table.private("mark_drawing()").shape(Canvas::mark);
    table.private("draw_ragdoll(pose)").shape(draw_ragdoll);
    table.private("end_link(a, b, length, is_coil)").shape(draw_link);
}

fn declare_statements(table: &mut Table) {
    let mut add = |signature, doc, example| table.add(signature, doc, example).construct();
    add(
        "body name(position, rotation, velocity, spin, mass, density = 1000, bounce = 0, friction = 0.5, fixed = false, \
         ride, life, count, rate) { }",
        "An actor that falls, and collides as the shapes that it draws. With `ride: node` it follows that node, and \
         pushes what is in its way.",
        "body ground(fixed: true) { plane(10) }\nbody ball(position: (0, 2, 0)) { sphere(0.5) }\n\
         at(ball.position.y, time: 1s) ~= 0.5 within 0.01",
    );
    add(
        "hinge name(a, b, anchor, axis, limits, target, stiffness, damping, speed, life, count, rate) { }",
        "Lets body `b` only turn about an axis of body `a`, or of the world. It has an `.angle`, which a motor draws to \
         `target` or turns at `speed`.",
        "body door(position: (0.5, 1, 0)) { cube((1, 2, 0.1)) }\n\
         hinge pin(b: door, anchor: (0, 1, 0), axis: (0, 1, 0), target: 90deg)\n\
         at(pin.angle, time: 1s) ~= 90deg within 0.01",
    );
    add(
        "ball_joint name(a, b, anchor, axis, limits, target, stiffness, damping, twist, life, count, rate) { }",
        "Holds a point of two bodies together. The end of `limits` is how far `axis` may swing. It has a `.rotation`, \
         which a motor draws to `target`.",
        "body bob(position: (1, 2, 0)) { sphere(0.2) }\nball_joint top(b: bob, anchor: (0, 2, 0))\n\
         at(distance(bob.position, (0, 2, 0)), time: 0.5s) ~= 1 within 0.01",
    );
    add(
        "slider name(a, b, anchor, axis, limits, target, stiffness, damping, speed, life, count, rate) { }",
        "Lets body `b` only slide along an axis of body `a`, or of the world. It has an `.offset`, which a motor draws \
         to `target` or moves at `speed`.",
        "body lift { cube() }\nslider shaft(b: lift, axis: (0, 1, 0), limits: -1..0)\n\
         at(shaft.offset, time: 1s) ~= -1 within 0.01",
    );
    add(
        "weld name(a, b, anchor, life, count, rate) { }",
        "Holds two bodies as one, until it dies.",
        "body apple(position: (0, 2, 0)) { sphere(0.1) }\nweld stalk(b: apple, life: 1s)\n\
         at(apple.position.y, time: 0.5s) ~= 2 within 0.01",
    );
    add(
        "rope name(a, b, anchor, anchor_b, length, life, count, rate) { }",
        "Keeps a point of each body at most `length` apart. It draws itself, unless its block draws a shape.",
        "body weight(position: (0, 2, 0)) { sphere(0.2) }\nrope line(b: weight, anchor: (0, 3, 0), length: 2)\n\
         at(weight.position.y, time: 1s) ~= 1 within 0.01",
    );
    add(
        "coil name(a, b, anchor, anchor_b, length, stiffness, damping = 0, life, count, rate) { }",
        "A spring of this `length` at rest between a point of each body, with its `stiffness` in newtons a metre. It \
         draws itself, unless its block draws a shape.",
        "body weight(mass: 1) { sphere(0.2) }\ncoil hanger(b: weight, anchor: (0, 1, 0), stiffness: 100, damping: 20)\n\
         at(weight.position.y, time: 1s) ~= -0.0981 within 0.002",
    );
    add(
        "ragdoll name(pose, target, stiffness, damping, balance = 1, position, rotation, scale = 1, velocity, mass, \
         density = 1000, bounce = 0, friction = 0.5, life, count, rate) { }",
        "Makes a figure of bodies and joints, which falls limp or tracks a live `target` pose. Its `.pose` is in the world.",
        "skeleton arm { joint shoulder { joint elbow(offset: (1, 0, 0)) { joint wrist(offset: (1, 0, 0)) } } }\n\
         ragdoll dropped(arm)\nat(dropped.pose.wrist.position.y, time: 1s) ~= -4.9 within 0.05",
    );
}

fn declare_pushes(table: &mut Table) {
    table
        .add(
            "impulse(j)",
            "Changes the velocity at once, by `j` over the mass.",
            "body puck(mass: 2) { rules { if frame == 0 { impulse((4, 0, 0)) } }; cube() }\n\
             at(puck.velocity.x, frame: 5) ~= 2",
        )
        .script::<(DVec3,), ()>("self.velocity += j / self.mass");
    table
        .add(
            "impulse(j, at)",
            "Strikes a body at a point of the world, which also sets it spinning.",
            "body bat(mass: 1) { rules { if frame == 0 { impulse((0, 0, 1), at: (1, 0, 0)) } }; cube((2, 0.1, 0.1)) }\n\
             at(bat.spin.y, frame: 1) < 0",
        )
        .generic::<(DVec3, DVec3)>(|checker, args, span| touch::turning(checker, "impulse_at", args, span));
    table
        .add(
            "force(f, at)",
            "Pushes a body at a point of the world, which also turns it.",
            "body raft(mass: 1) { rules { force((0, 1, 0), at: self.position + (1, 0, 0)) }; cube((2, 0.1, 2)) }\n\
             at(raft.spin.z, frame: 5) > 0",
        )
        .generic::<(DVec3, DVec3)>(|checker, args, span| touch::turning(checker, "force_at", args, span));
    table
        .add(
            "torque(t)",
            "Turns a body about the axis `t`, which is in the world, as hard as `t` is long.",
            "body top(mass: 6) { rules { torque((0, 1, 0)) }; cube() }\nat(top.spin.y, time: 0.5s) ~= 0.5 within 0.001",
        )
        .generic::<(DVec3,)>(|checker, args, span| touch::turning(checker, "add_torque", args, span));
    table.private("add_torque(t)").script::<(DVec3,), ()>("self.torque += t");
    table
        .private("force_at(f, at)")
        .script::<(DVec3, DVec3), ()>("force(f); self.torque += cross(at - self.center_of_mass, f)");
    table
        .private("impulse_at(j, at)")
        .script::<(DVec3, DVec3), ()>("impulse(j); self.torque += cross(at - self.center_of_mass, j) / dt");
}

fn declare_contacts(table: &mut Table) {
    table
        .add(
            "touching(other)",
            "Whether `self` touched this body, or any of this population, in the last step. With no argument, whether it \
             touched anything.",
            "body ground(fixed: true) { plane(10) }\n\
             body egg(position: (0, 1, 0)) { rules { if touching(ground) { die() } }; sphere(0.1) }\n\
             at(egg.alive, time: 0.6s) == false",
        )
        .generic::<(Option<Typed>,)>(touch::touching);
    table
        .add(
            "touching(one, other)",
            "The same for any body, from anywhere in the script.",
            "body ground(fixed: true) { plane(10) }\nbody box(position: (0, 0.6, 0)) { cube() }\n\
             at(touching(box, ground), time: 0.5s) == true",
        )
        .generic::<(Individual, Typed)>(touch::touching);
    table
        .add(
            "touched(population)",
            "Lists those of a population that `self` touched in the last step.",
            "body box(count: 3, position: (self.id - 1, 0.5, 0)) { cube(0.8) }\n\
             body tray(fixed: true) { state load = 0; rules { self.load = count(touched(box)) }; plane(10) }\n\
             at(tray.load, time: 0.5s) == 3",
        )
        .generic::<(Individuals,)>(touch::touched);
}

/// Unless its block drew it.
fn draw_ragdoll(machine: &mut Machine, pose: Arc<Pose>) -> Outcome<()> {
    if machine.canvas.drawn_since_mark() > 0 {
        return Ok(());
    }
    machine.canvas.pen.transform = DAffine3::IDENTITY;
    crate::library::characters::figures::figure(machine, pose, Skinning::Linear)
}

/// A rope or a coil between two points of the world, if its block drew nothing in its place.
fn draw_link(canvas: &mut Canvas, a: DVec3, b: DVec3, length: f64, is_coil: bool) {
    if canvas.drawn_since_mark() == 0 {
        canvas.pen.transform = DAffine3::IDENTITY;
        let points = if is_coil { helix(a, b, 0.06 * length) } else { slack_line(a, b, length) };
        canvas.stroke(points, None, Vec::new());
    }
}
