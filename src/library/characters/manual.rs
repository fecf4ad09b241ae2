//! The manual of the `skeleton` construct.

use super::poses::with_arm;
use crate::compiler::check::table::Table;

pub(crate) fn declare(table: &mut Table) {
    table.topic("Skeletons");
    let mut add = |signature, doc, example| table.add(signature, doc, example).construct();
    add(
        "skeleton",
        "`skeleton name { ... }` holds joints, and its name is its rest pose. The block may loop, branch and call functions.",
        with_arm!("figure(arm)"),
    );
    add(
        "joint name(offset = (0, 0, 0), axis, limits, cone, twist, rotation = euler(), scale = 1, count = 1) { }",
        "A joint, at `offset` from its parent and turned by `rotation` at rest. With an `axis` it is a hinge, within \
         `limits`; otherwise its bone leans as far as `cone` and rolls within `twist`. Shapes in the block ride on it. \
         With `count` it is a chain of that many, each with the whole block.",
        "skeleton tail { joint link(offset: (0, 1, 0), cone: 30deg, count: 8) { sphere(0.4) } }\ntail.link[-1].position.y == 8",
    );
    add(
        "morph name(move)",
        "In a joint, a blend shape of the shapes that follow it there. `move` names a function from a point to where a \
         weight of 1 takes it.",
        "define stretch(p) = p * (1, 2, 1)\nskeleton egg { joint shell { morph tall(move: stretch); sphere() } }\nfigure(morph(egg, \"tall\", 0.5))",
    );
}
