//! Manual entries for the statements of the language, which the checker handles itself.

use crate::compiler::check::table::Table;

pub(crate) fn declare(table: &mut Table) {
    table.topic("Statements");
    let mut add = |signature, doc, example| table.add(signature, doc, example).construct();
    add(
        "scene(fps = 60, frames, duration, size = (1280, 720), background = #1d2029, samples = 4, shadows = true, \
         seed = 0, substeps = 1, gravity = (0, -9.81, 0))",
        "The film's settings: once, with constants. Give its length as `frames` or as `duration`.",
        "scene(fps: 24, duration: 2s, background: white)\nduration * fps == 48",
    );
    add(
        "define",
        "Makes a function: `define name(a, b = default) = expression`, or with a block, whose value is its last line.",
        "define twice(x) = x + x\ntwice(4) == 8",
    );
    add(
        "param",
        "A constant that `--set` can override. With a range it gets a slider in the window.",
        "param speed = 10 in 0..40\nspeed == 10",
    );
    add("use", "`use \"file.anim\"` brings in another file's functions and values.", "use \"shapes.anim\"");
    add(
        "push",
        "Saves the pen, for the next `pop` in the same block to restore.",
        "push\ntranslate(0, 1, 0); sphere()\npop\ncube()",
    );
    add("pop", "Restores the pen that the last `push` saved.", "push; color(red); cube(); pop");
    add(
        "node name(position = (0, 0, 0), rotation = euler(), scale = 1, pivot = (0, 0, 0), visible = true) { }",
        "A named `push` and `pop`, whose place can be read from anywhere. It turns and scales about `pivot`.",
        "node car(position: (2, 0, 0)) { node wheel(position: (1, 0, 0)) { sphere() } }\ncar.wheel.position == (3, 0, 0)",
    );
    add(
        "overlay",
        "Draws its block on the screen, over the scene. The origin is the centre, and the height runs from -1 to 1.",
        "overlay { translate(0, 0.8, 0); cube(0.1) }",
    );
    add(
        "shot(start, end) { }",
        "Draws its block only from `start` up to `end`, in seconds, on a clock that starts at 0.",
        "shot(0s, 2s) { cube(time) }\nshot(2s, 4s) { sphere(time) }",
    );
    add(
        "lattice(size, cells, move, cage = false) { }",
        "Bends what its block draws, by free-form deformation. A box of this `size` round the pen is divided into \
         `cells`, and `move` names a function from a corner of a cell to its new place. `cage` shows the lattice.",
        "define lean(p) = p + (p.y, 0, 0)\nnode box { lattice(1, 3, lean) { cube() } }\nbox.bounds.max ~= (1, 0.5, 0.5)",
    );
    add(
        "actor name(position, velocity, heading, mass = 1, life, max_speed, flat = false, count, rate) { }",
        "Something with a memory, moved by its `rules` and drawn by the rest of its block. With `count` or `rate` \
         (births per second) it is a population, which reads as a list.",
        "actor stone(position: (0, 5, 0)) {\n  rules { accelerate(gravity) }\n  sphere()\n}\nat(stone.position.y, time: 1s) < 0.2",
    );
    add(
        "state",
        "In an actor, a value that each individual keeps from step to step, read as `self.name`.",
        "actor clock { state ticks = 0; rules { self.ticks += 1 } }\nat(clock.ticks, frame: 7) == 7",
    );
    add(
        "rules",
        "In an actor, what each individual does on every step. It changes only `self`.",
        "actor dog(max_speed: 2) { rules { seek((5, 0, 0)) }; cube() }",
    );
    add(
        "test \"title\" (frame = 0, frames) { }",
        "Runs under `anim test`, at one `frame` or at each of a range of `frames`.",
        "test \"rises\" (frames: 1..60) { expect time > 0 }",
    );
    add(
        "expect",
        "In a test, fails it unless the condition holds. `a ~= b` holds within 1e-6, or `within` what is given.",
        "test \"close\" { expect pi ~= 3.14 within 0.01 }",
    );
}
