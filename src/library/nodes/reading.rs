//! Reading nodes.

use crate::library::prelude::*;
use crate::scene::nodes::scale_and_rotation;

const READS: Effects = Effects::LIVE;

pub(super) fn declare(library: &mut Library) {
    library.heading("Reading nodes");
    library
        .add(
            ".position(node)",
            "Where a node is in the world.",
            "node ball(position: (1, 2, 0)) { sphere() }\nball.position.y == 2",
        )
        .native(READS, |context: &mut CallContext, node: NodeRef| {
            context.node_transform(node).map(|it| it.translation)
        });
    library
        .add(
            ".rotation(node)",
            "How a node is turned in the world.",
            "node top { rotate_y(1); cube() }\ntop.rotation ~= euler(y: 1)",
        )
        .native(READS, |context: &mut CallContext, node: NodeRef| {
            context.node_transform(node).map(|it| scale_and_rotation(&it).1)
        });
    library
        .add(
            ".scale(node)",
            "How a node is scaled in the world, along each of its axes. A mirror shows as a negative x.",
            "node big(scale: 3) { cube() }\nbig.scale == (3, 3, 3)",
        )
        .native(READS, |context: &mut CallContext, node: NodeRef| {
            context.node_transform(node).map(|it| scale_and_rotation(&it).0)
        });
    library
        .add(
            ".bounds(node)",
            "The box around all the vertices drawn inside a node, as `.min` and `.max`. A hidden node keeps its own.",
            "node box { cube(2) }\nbox.bounds.max == (1, 1, 1)",
        )
        .native(READS, |context: &mut CallContext, node: NodeRef| {
            let (bounds, triangles) =
                context.measure_node(node, |inside| (inside.bounds(), inside.triangles()))?;
            context.spend(triangles / 4).map(|()| bounds)
        });
    library
        .add(
            ".triangles(node)",
            "How many triangles are drawn inside a node.",
            "node box { cube() }\nbox.triangles == 12",
        )
        .native(READS, |context: &mut CallContext, node: NodeRef| {
            let is_hidden = context.is_out_of_sight(node)?;
            if is_hidden { Ok(0.0) } else { context.measure_node(node, |inside| inside.triangles() as f64) }
        });
    library
        .add(
            "to_world(node, point)",
            "Where a point of a node's own space is in the world.",
            "node arm(rotation: euler(z: 90deg)) { cube() }\nto_world(arm, (1, 0, 0)) ~= (0, 1, 0)",
        )
        .native(READS, |context: &mut CallContext, node: NodeRef, point: DVec3| {
            let plain = context.node_transform(node)?.transform_point3(point);
            context.node_space(node).map(|space| space.map_or(plain, |space| space.outward(point)))
        });
    library
        .add(
            "to_local(node, point)",
            "Where a point of the world is in a node's own space.",
            "node arm(position: (5, 0, 0)) { cube() }\nto_local(arm, (6, 0, 0)) == (1, 0, 0)",
        )
        .native(READS, |context: &mut CallContext, node: NodeRef, point: DVec3| {
            match context.node_transform(node)?.inverse() {
                inverse if inverse.is_finite() => {
                    let plain = inverse.transform_point3(point);
                    context.node_space(node).map(|space| space.map_or(plain, |space| space.inward(point)))
                }
                _ => {
                    Err(Fault::new("this node is scaled to nothing, so it has no space of its own")
                        .arg("node"))
                }
            }
        });
}
