//! Reads VRM's table of which node is which bone of a human body.

use super::json::Json;
use super::nodes::Nodes;

/// Each bone by its name in VRM 1.0, with its joint, in the order of the joints. A bone with no node is left out.
pub(super) fn roles(root: &Json, nodes: &Nodes) -> Vec<(String, usize)> {
    let table = |extension: &str| root.get("extensions").get(extension).get("humanoid").get("humanBones");
    let mut bones = Vec::new();
    for table in ["VRMC_vrm", "VRMC_vrm_animation"].map(table) {
        let names = table.value.as_object().into_iter().flat_map(|table| table.keys());
        bones.extend(names.map(|name| (name.clone(), table.get(name))));
    }
    if bones.is_empty() {
        // Version 0 names the bones of a thumb as those of a finger.
        let renamed = |name: &str| {
            name.replace("ThumbProximal", "ThumbMetacarpal").replace("ThumbIntermediate", "ThumbProximal")
        };
        let listed = table("VRM").items().unwrap_or_default();
        bones.extend(listed.into_iter().map(|bone| (renamed(bone.get("bone").text()), bone)));
    }
    let joint = |bone: &Json| Some(nodes.joints[bone.get("node").follow("nodes").ok()?.0]);
    let mut roles: Vec<_> =
        bones.into_iter().filter_map(|(name, bone)| Some((name, joint(&bone)?))).collect();
    roles.sort_by_key(|&(_, joint)| joint);
    roles
}
