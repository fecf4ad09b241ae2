//! Reading nodes.

use glam::DVec3;

use crate::compiler::check::table::Table;
use crate::exec::{Fault, Machine, NodeRef};
use crate::ir::Effects;
use crate::scene::nodes::scale_and_rotation;

const READS: Effects = Effects::LIVE;

pub(crate) fn declare(table: &mut Table) {
    table.topic("Reading nodes");
    table
        .add(
            ".position(node)",
            "Where a node is in the world.",
            "node ball(position: (1, 2, 0)) { sphere() }\nball.position.y == 2",
        )
        .native(READS, |machine: &mut Machine, node: NodeRef| {
            machine.node_transform(node).map(|it| it.translation)
        });
    table
        .add(
            ".rotation(node)",
            "How a node is turned in the world.",
            "node top { rotate_y(1); cube() }\ntop.rotation ~= euler(y: 1)",
        )
        .native(READS, |machine: &mut Machine, node: NodeRef| {
            machine.node_transform(node).map(|it| scale_and_rotation(&it).1)
        });
    table
        .add(
            ".scale(node)",
            "How a node is scaled in the world, along each of its axes. A mirror shows as a negative x.",
            "node big(scale: 3) { cube() }\nbig.scale == (3, 3, 3)",
        )
        .native(READS, |machine: &mut Machine, node: NodeRef| {
            machine.node_transform(node).map(|it| scale_and_rotation(&it).0)
        });
    table
        .add(
            ".bounds(node)",
            "The box around all the vertices drawn inside a node, as `.min` and `.max`. A hidden node keeps its own.",
            "node box { cube(2) }\nbox.bounds.max == (1, 1, 1)",
        )
        .native(READS, |machine: &mut Machine, node: NodeRef| {
            let (bounds, triangles) =
                machine.measure_node(node, |inside| (inside.bounds(), inside.triangles()))?;
            machine.spend(triangles / 4).map(|()| bounds)
        });
    table
        .add(
            ".triangles(node)",
            "How many triangles are drawn inside a node.",
            "node box { cube() }\nbox.triangles == 12",
        )
        .native(READS, |machine: &mut Machine, node: NodeRef| {
            let is_hidden = machine.is_out_of_sight(node)?;
            if is_hidden { Ok(0.0) } else { machine.measure_node(node, |inside| inside.triangles() as f64) }
        });
    table
        .add(
            "to_world(node, point)",
            "Where a point of a node's own space is in the world.",
            "node arm(rotation: euler(z: 90deg)) { cube() }\nto_world(arm, (1, 0, 0)) ~= (0, 1, 0)",
        )
        .native(READS, |machine: &mut Machine, node: NodeRef, point: DVec3| {
            machine.node_transform(node).map(|it| it.transform_point3(point))
        });
    table
        .add(
            "to_local(node, point)",
            "Where a point of the world is in a node's own space.",
            "node arm(position: (5, 0, 0)) { cube() }\nto_local(arm, (6, 0, 0)) == (1, 0, 0)",
        )
        .native(READS, |machine: &mut Machine, node: NodeRef, point: DVec3| {
            match machine.node_transform(node)?.inverse() {
                inverse if inverse.is_finite() => Ok(inverse.transform_point3(point)),
                _ => {
                    Err(Fault::new("this node is scaled to nothing, so it has no space of its own")
                        .arg("node"))
                }
            }
        });
}
