//! The `actor` statement's entries in the manual, and what its rules can do.

use crate::exec::Spawn;
use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Statements");
    library.add("actor name(position, velocity, heading, mass = 1, life, max_speed, flat = false, count, rate, \
         clips, once, hold, blend = 0.25s, playing, pace = 1, scale = 1, turning = 270deg) { }",
        "Something with a memory, moved by its `rules` and drawn by the rest of its block. With `count` or `rate` \
         (births per second) it is a population, which reads as a list. With `clips`, a model's or a record of them, \
         it plays the one that `playing` names and is moved by it, and has a `pose`, a `progress` and `finished`. \
         Those listed in `once` hand back when they end, and those in `hold` stay.",
        "actor stone(position: (0, 5, 0)) {\n  rules { accelerate(gravity) }\n  sphere()\n}\nat(stone.position.y, time: 1s) < 0.2",
    ).construct(Construct::Core);
    library
        .add(
            "state",
            "In an actor, a value that each individual keeps from step to step, read as `self.name`.",
            "actor clock { state ticks = 0; rules { self.ticks += 1 } }\nat(clock.ticks, frame: 7) == 7",
        )
        .construct(Construct::Core);
    library
        .add(
            "rules",
            "In an actor, what each individual does on every step. It changes only `self`.",
            "actor dog(max_speed: 2) { rules { seek((5, 0, 0)) }; cube() }",
        )
        .construct(Construct::Core);
    let draw = |context: &mut CallContext, actor: usize, look: f64| {
        context.draw_actor(ActorId(actor), FunctionId(look as u32))
    };
    let everyone = |context: &mut CallContext, actor: usize| {
        context.population(ActorId(actor)).map(|it| it.everyone().clone())
    };
    library.provide(Core::DrawActor, Native::new(draw).with(Effects::DRAWS | Effects::READS_STATE));
    library.provide(Core::Everyone, Native::new(everyone).with(Effects::READS_STATE));
    library.provide(Core::Spawn, Native::new(spawn).with(Effects::ACTS));

    library.heading("Actors");
    library
        .add(
            "accelerate(a)",
            "Adds to the actor's acceleration for this step.",
            "actor stone { rules { accelerate(gravity) } }\nat(stone.velocity.y, time: 1s) ~= -9.81",
        )
        .script::<(DVec3,), ()>("self.acceleration += a");
    library
        .add(
            "force(f)",
            "Accelerates the actor by `f` over its mass.",
            "actor cart(mass: 2) { rules { force((4, 0, 0)) } }\nat(cart.velocity.x, time: 1s) ~= 2",
        )
        .script::<(DVec3,), ()>("self.acceleration += f / self.mass");
    library
        .add(
            "die()",
            "Removes the individual at the end of this step. A single actor stays readable, with `.alive` false.",
            "actor fly { rules { if frame == 3 { die() } } }\nat(fly.alive, frame: 4) == false",
        )
        .script::<(), ()>("self.alive = false");
    library
        .add(
            "spawn(population, position, velocity, heading, mass, life)",
            "Adds an individual to a population at the end of this step. It can set these and any `state`, by name.",
            "actor egg(count: 0)\nactor hen { rules { if frame % 10 == 0 { spawn(egg, position: self.position) } } }\n\
             at(count(egg), frame: 25) == 3",
        )
        .raw(|context, args, span| context.spawn(args, span).unwrap_or_else(|error| context.fail(error)).with(Effects::ACTS | Effects::SELF));
}

fn spawn(
    context: &mut CallContext,
    actor: usize,
    parent: usize,
    given: f64,
    fields: Vec<f64>,
    Rest(values): Rest,
) -> Outcome<()> {
    let (actor, mut row) = (ActorId(actor), Value::default());
    for (at, (field, value)) in fields.iter().zip(values).enumerate() {
        let (name, view) = (&context.actor(actor).fields[*field as usize].0, value.value.view());
        if !(view.is_finite() || name == "life" && view.nums == [f64::INFINITY]) {
            return Err(Fault::not_finite(&format!("`{name}`"), &value.ty, view).arg_at(4 + at));
        }
        row.push(view);
    }
    context.spawn(Spawn { actor, parent, given, fields, values: row })
}
