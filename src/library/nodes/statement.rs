//! Opening, closing and finding nodes.

use std::sync::{Arc, LazyLock};

use glam::{DAffine3, DQuat, DVec3};

use crate::base::limits;
use crate::exec::{Fault, Machine, Native, NodeRef, Outcome};
use crate::ir::Effects;
use crate::scene::{Canvas, Pen};

pub(crate) static PUSH: LazyLock<Native> = LazyLock::new(|| Native::new(Canvas::push).with(Effects::DRAWS));

pub(crate) static POP: LazyLock<Native> = LazyLock::new(|| Native::new(Canvas::pop).with(Effects::DRAWS));

pub(crate) static CLOSE: LazyLock<Native> =
    LazyLock::new(|| Native::new(Canvas::close_node).with(Effects::DRAWS));

pub(crate) static OPEN: LazyLock<Native> = LazyLock::new(|| {
    let open = |canvas: &mut Canvas,
                name: Arc<str>,
                at: DVec3,
                turn: DQuat,
                scale: DVec3,
                pivot: DVec3,
                visible: bool| {
        if canvas.size() >= limits::SHAPES.get() {
            return Err(Fault::too_many_shapes());
        }
        canvas.open_node(name, !visible);
        let about_pivot = DAffine3::from_scale_rotation_translation(scale, turn, at + pivot);
        move_pen(canvas, DAffine3 { translation: about_pivot.transform_point3(-pivot), ..about_pivot })
    };
    let params = vec!["name", "position", "rotation", "scale", "pivot", "visible"];
    Native { params, wants_finite: true, opens_node: true, ..Native::new(open).with(Effects::DRAWS) }
});

/// Pushes, and puts the pen on the screen.
pub(crate) static OVERLAY: LazyLock<Native> = LazyLock::new(|| {
    let open = |canvas: &mut Canvas| {
        canvas.push();
        canvas.pen = Pen { transform: DAffine3::IDENTITY, is_on_overlay: true, ..canvas.pen };
    };
    Native::new(open).with(Effects::DRAWS)
});

pub(crate) static ROOT: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|machine: &mut Machine, name: f64, which: f64| machine.root_node(name as usize, which))
});

pub(crate) static NEWEST: LazyLock<Native> =
    LazyLock::new(|| Native::new(|machine: &mut Machine| machine.newest_node()).with(Effects::DRAWS));

pub(crate) static NOW: LazyLock<Native> = LazyLock::new(|| {
    let now = Native::new(|machine: &mut Machine, node: NodeRef, name: Arc<str>, then: f64| {
        machine.node_now(node, &name, then)
    });
    Native { follows_nodes: true, ..now.with(Effects::MOVING | Effects::LIVE) }
});

pub(crate) static CHILD: LazyLock<Native> = LazyLock::new(|| {
    Native::new(|machine: &mut Machine, node: NodeRef, name: Arc<str>, which: f64| {
        machine.child_node(node, &name, which)
    })
    .with(Effects::LIVE)
});

/// Finite transforms can still multiply to one that is not.
pub(crate) fn move_pen(canvas: &mut Canvas, by: DAffine3) -> Outcome<()> {
    canvas.transform(by);
    match canvas.pen.transform.is_finite() {
        true => Ok(()),
        false => Err(Fault::new("the pen's transform is not finite after this")
            .hint("look for a scale that keeps growing")),
    }
}
