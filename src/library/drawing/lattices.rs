//! The two ends of `lattice(size, cells, move) { shapes }`.

use std::sync::LazyLock;

use glam::DVec3;

use crate::exec::native::Callback;
use crate::exec::{Fault, Machine, Native, Outcome};
use crate::ir::Effects;
use crate::ir::value::show_number;
use crate::scene::Canvas;
use crate::scene::lattice::{Lattice, Unbendable};

type Move = Callback<DVec3, DVec3>;

pub(crate) static OPEN: LazyLock<Native> = LazyLock::new(|| Native {
    params: vec!["size", "cells", "move", "cage"],
    wants_finite: true,
    ..Native::new(open).with(Effects::DRAWS)
});

pub(crate) static CLOSE: LazyLock<Native> = LazyLock::new(|| Native::new(close).with(Effects::DRAWS));

fn open(machine: &mut Machine, size: DVec3, cells: DVec3, function: Move, has_cage: bool) -> Outcome<()> {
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
    let moved = |point: DVec3| match function.call(machine, point)? {
        place if place.is_finite() => Ok(place),
        _ => {
            let point = point.to_array().map(show_number).join(", ");
            Err(Fault::new(format!("this function moves ({point}) to a place that is not finite"))
                .arg("move")
                .hint("look for a division by zero, or `sqrt` or `log` of a negative number"))
        }
    };
    let lattice = Lattice::new(size, cells.as_uvec3(), moved)?;
    machine.canvas.open_lattice(lattice, has_cage);
    Ok(())
}

fn close(machine: &mut Machine) -> Outcome<()> {
    match machine.canvas.close_lattice(&mut machine.rigging.bender) {
        Ok(points) => machine.spend(points * Canvas::WORK_PER_POINT),
        Err(Unbendable::Text) => {
            Err(Fault::new("`lattice` cannot bend text").hint("draw it outside the block, or use a `label`"))
        }
        Err(Unbendable::TooFar) => Err(Fault::new("this lattice moves a point too far from the pen")
            .hint("make `move` gentler, or give a `size` that holds the shapes")),
    }
}
