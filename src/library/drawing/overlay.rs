//! The `overlay` statement.

use crate::library::prelude::*;

pub(super) fn declare(library: &mut Library) {
    library.heading("Statements");
    let open = library.helper(Native::new(open).with(Effects::DRAWS));
    library.add("overlay",
        "Draws its block on the screen, over the scene. The origin is the centre, and the height runs from -1 to 1.",
        "overlay { translate(0, 0.8, 0); cube(0.1) }",
    ).statement(move |context, declare, span| {
let (body, head) = (shape(declare, false, "overlay { ... }")?, declare.kind.span);
context.options("overlay", [], &declare.args, span);
context.note_overlay(span);
Ok(context.enclosed(Expr::native(open, Vec::new(), head), body, context.core(Core::Pop, Vec::new(), head))) });
}

fn open(canvas: &mut Canvas) {
    canvas.push();
    canvas.pen = Pen { transform: DAffine3::IDENTITY, is_on_overlay: true, is_in_graph: false, ..canvas.pen };
}
