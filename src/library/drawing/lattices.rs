//! The `lattice` statement.

use crate::library::prelude::*;
use crate::scene::lattice::{Lattice, Unbendable};

type Move = Callback<DVec3, DVec3>;

pub(super) fn declare(library: &mut Library) {
    let open = Native::new(open).params(&["size", "cells", "move", "cage"]).marked(Traits::WANTS_FINITE);
    let ends = [open, Native::new(close)].map(|native| library.helper(native.with(Effects::DRAWS)));
    library.add("lattice(size, cells, move, cage = false) { }",
        "Bends what its block draws, by free-form deformation. A box of this `size` round the pen is divided into \
         `cells`, and `move` is a function from a corner of a cell to its new place. `cage` shows the lattice.",
        "define lean(p) = p + (p.y, 0, 0)\nnode box { lattice(1, 3, lean) { cube() } }\nbox.bounds.max ~= (1, 0.5, 0.5)",
    ).statement(move |context, declare, _| lattice(context, declare, ends));
}

fn lattice(
    context: &mut CheckContext,
    declare: &ast::Declare,
    [open, close]: [Helper; 2],
) -> Result<Expr, Diagnostic> {
    let (body, head) = (shape(declare, false, "lattice(size, cells, move) { ... }")?, declare.kind.span);
    let params = [("size", true), ("cells", true), ("move", true), ("cage", false)];
    let slots = bind("lattice", &params, &declare.args, head)?;
    let given = |param: usize| slots[param].map(|slot| &declare.args[slot].value);
    let [size, cells, function] = [0, 1, 2].map(|param| given(param).expect("it is required"));
    let args = vec![
        context.along_each_axis(size, "`size`"),
        context.along_each_axis(cells, "`cells`"),
        context.argument(function, &Accepts::Function(vec![Type::Vector], Type::Vector), "move"),
        given(3).map_or(Expr::bool(false, head), |cage| context.typed_argument(cage, Type::Bool, "cage")),
    ];
    let close = Expr::native(close, Vec::new(), head);
    Ok(context.enclosed(Expr::native(open, args, head), body, close))
}

fn open(context: &mut CallContext, size: DVec3, cells: DVec3, function: Move, has_cage: bool) -> Outcome<()> {
    if size.min_element() <= 0.0 {
        return Err(Fault::new("`size` must be more than 0 along x, y and z")
            .arg("size")
            .hint("give a number or three, such as `(4, 2, 1)`, even for a flat shape"));
    }
    let most = Lattice::MOST_CELLS;
    if cells.floor() != cells || cells.min_element() < 1.0 || cells.max_element() > f64::from(most) {
        return Err(Fault::new(format!("`cells` must be a whole number from 1 to {most} along x, y and z"))
            .arg("cells")
            .hint("give a number or three, such as `(1, 4, 1)` for a shape that bends only along y"));
    }
    let moved = |point: DVec3| match function.call(context, point)? {
        place if place.is_finite() => Ok(place),
        _ => {
            let point = point.to_array().map(show_number).join(", ");
            Err(Fault::new(format!("this function moves ({point}) to a place that is not finite"))
                .arg("move")
                .hint("look for a division by zero, or `sqrt` or `log` of a negative number"))
        }
    };
    let lattice = Lattice::new(size, cells.as_uvec3(), moved)?;
    context.canvas().open_lattice(lattice, has_cage);
    Ok(())
}

fn close(context: &mut CallContext) -> Outcome<()> {
    let (canvas, bender) = context.canvas_and_local();
    match canvas.close_lattice(bender) {
        Ok(points) => context.spend(points * Canvas::WORK_PER_POINT),
        Err(Unbendable::Text) => {
            Err(Fault::new("`lattice` cannot bend text").hint("draw it outside the block, or use a `label`"))
        }
        Err(Unbendable::Shape) => Err(Fault::new("`lattice` cannot bend a flat drawing")
            .hint("`extrude(shape, 0.01)` makes a mesh of a shape, which does bend")),
        Err(Unbendable::Mask) => {
            Err(Fault::new("`lattice` cannot bend a group's mask")
                .hint("put the `lattice` inside the `group`"))
        }
        Err(Unbendable::Volume) => {
            Err(Fault::new("`lattice` cannot bend smoke or a volume").hint("draw it outside the block"))
        }
        Err(Unbendable::TooFar) => Err(Fault::new("this lattice moves a point too far from the pen")
            .hint("make `move` gentler, or give a `size` that holds the shapes")),
    }
}
