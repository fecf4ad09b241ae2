//! The entries in the manual of the statements that belong to no other topic.

#[cfg(test)]
mod editor_grammar;

use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Statements");
    let mut add = |signature, doc, example| library.add(signature, doc, example).construct(Construct::Core);
    add(
        "scene(fps = 60, frames, duration, size = (1280, 720), background = #1d2029, samples = 4, shadows = true, \
         seed = 0, substeps = 1, gravity = (0, -9.81, 0), tone = neutral, flat = false)",
        "The film's settings: once, with constants. Give its length as `frames` or as `duration`. `tone` is \
         `neutral`, `filmic` or `none`. `flat` makes a 2D film: unlit, in the order drawn, with y from -1 to 1.",
        "scene(fps: 24, duration: 2s, background: white)\nduration * fps == 48",
    );
    add(
        "define",
        "Makes a function: `define name(a, b = default) = expression`, or with a block, whose value is its last line. \
         A function is a value too, as `x => 2 * x` is.",
        "define twice(x) = x + x\ntwice(4) == 8",
    );
    add(
        "param",
        "A constant that `--set` can override. With a range it may be a list of numbers, `anim optimize` searches it, and \
         a single number gets a slider in the window.",
        "param speed = 10 in 0..40\nspeed == 10",
    );
    add(
        "use",
        "`use \"file.anim\"` brings in another file's functions and values. With `(as: name)` they are `name.value` and `name.f(x)`.",
        "use \"shapes.anim\"",
    );
    add(
        "push",
        "Saves the pen, for the next `pop` in the same block to restore.",
        "push\ntranslate(0, 1, 0); sphere()\npop\ncube()",
    );
    add("pop", "Restores the pen that the last `push` saved.", "push; color(red); cube(); pop");
    library.language.table.commonest_statements = &[
        "node", "actor", "test", "use", "overlay", "shot", "rules", "skeleton", "joint", "morph", "skin",
        "lattice",
    ];
}
