//! What an actor's rules can do.

use glam::DVec3;

use crate::compiler::check::table::Table;

pub(crate) fn declare(table: &mut Table) {
    table.topic("Actors");
    table
        .add(
            "accelerate(a)",
            "Adds to the actor's acceleration for this step.",
            "actor stone { rules { accelerate(gravity) } }\nat(stone.velocity.y, time: 1s) ~= -9.81",
        )
        .script::<(DVec3,), ()>("self.acceleration += a");
    table
        .add(
            "force(f)",
            "Accelerates the actor by `f` over its mass.",
            "actor cart(mass: 2) { rules { force((4, 0, 0)) } }\nat(cart.velocity.x, time: 1s) ~= 2",
        )
        .script::<(DVec3,), ()>("self.acceleration += f / self.mass");
    table
        .add(
            "die()",
            "Removes the individual at the end of this step. A single actor stays readable, with `.alive` false.",
            "actor fly { rules { if frame == 3 { die() } } }\nat(fly.alive, frame: 4) == false",
        )
        .script::<(), ()>("self.alive = false");
    table
        .add(
            "spawn(population, position, velocity, heading, mass, life)",
            "Adds an individual to a population at the end of this step. It can set these and any `state`, by name.",
            "actor egg(count: 0)\nactor hen { rules { if frame % 10 == 0 { spawn(egg, position: self.position) } } }\n\
             at(count(egg), frame: 25) == 3",
        )
        .raw(crate::compiler::check::spawn::spawn);
}
