//! Reads a glTF document as a model: every node is a joint, and every primitive on one is a part.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use glam::{DAffine3, DMat4, DQuat, DVec3, DVec4};

use super::accessors::Buffers;
use super::dials::Dials;
use super::extensions::Omissions;
use super::json::Json;
use super::meshes::{Primitive, primitive};
use super::metering::metered;
use super::textures::Textures;
use super::{animations, container, fittings, humanoid};
use crate::engines::rig::{
    Bone, Fittings, Joint, Light, Model, Morph, Part, Pose, Setting, Skeleton, Sketch, Skin, Target,
    make_unique,
};
use crate::io::formats::model::{ReadResult, Report};
use crate::scene::nodes::scale_and_rotation;

/// What became of each node of the file.
pub(super) struct Nodes {
    pub joints: Vec<usize>,
    pub morphs: Vec<Range<usize>>,
}

pub(crate) fn read(file: &Path, bytes: &[u8], report: &mut Report) -> ReadResult<Model> {
    let (document, binary) = container::open(file, bytes, report)?;
    let root = Json::root(file, &document);
    let version = root.get("asset").get("version");
    if !version.text().starts_with("2.") {
        return Err(version.expected("version \"2.0\" of glTF"));
    }
    let mut omissions = Omissions::of(&root)?;
    let buffers =
        Buffers::new(container::buffers(&root, binary, report)?, root.get("bufferViews").items()?.len());

    let list = root.get("nodes").items()?;
    let order = depth_first(&root, &list)?;
    let mut nodes = Nodes { joints: vec![0; list.len()], morphs: vec![0..0; list.len()] };
    let mut joints = Vec::new();
    for visit in &order {
        nodes.joints[visit.node] = joints.len();
        joints.push(joint(&list[visit.node], visit.parent.map(|parent| nodes.joints[parent]))?);
    }

    let (mut morphs, mut parts, mut fittings) = (Vec::new(), Vec::new(), Fittings::default());
    let (mut meshes, mut textures, mut dials) = (BTreeMap::new(), Textures::default(), Dials::new(&root)?);
    let mut hidden = vec![false; list.len()];
    for visit in order.iter().filter(|visit| visit.is_shown) {
        let (node, joint) = (&list[visit.node], nodes.joints[visit.node]);
        let visible = node.get("extensions").get("KHR_node_visibility").get("visible");
        let [switch] = dials.settings(&visible, [f64::from(visible.value != false)]);
        let is_hidden =
            matches!(switch, Setting::Fixed(0.0)) || visit.parent.is_some_and(|parent| hidden[parent]);
        hidden[visit.node] = is_hidden;
        fittings.switches.extend(matches!(switch, Setting::Dial(_)).then_some((joint, switch)));
        fittings.cameras.extend(fittings::camera(node, joint, &mut dials)?);
        let light = fittings::light(&root, node, joint, &mut dials)?;
        fittings.lights.extend(light.map(|light| Light { is_hidden, ..light }));

        let Some(mesh) = node.find("mesh") else { continue };
        let (index, mesh) = mesh.follow("meshes")?;
        if let Entry::Vacant(entry) = meshes.entry(index) {
            let read = |json: &Json| {
                let named = (json, mesh.get("name").text());
                primitive(named, &buffers, &mut textures, &mut omissions, report).transpose()
            };
            let primitives = mesh.get("primitives").items()?;
            entry.insert(primitives.iter().filter_map(read).collect::<ReadResult<Vec<_>>>()?);
        }
        let primitives: &[Primitive] = &meshes[&index];
        let first = morphs.len();
        for number in 0..primitives.iter().map(|primitive| primitive.displacements.len()).max().unwrap_or(0) {
            let rest = node.find("weights").unwrap_or(mesh.get("weights")).at(number).number_or(0.0)?;
            let name = mesh.get("extras").get("targetNames").at(number).text().to_owned();
            morphs.push(Morph { name, number, rest });
        }
        nodes.morphs[visit.node] = first..morphs.len();
        let copies = copies(node, &buffers)?;
        for (primitive, &transform) in primitives.iter().flat_map(|it| std::iter::repeat(it).zip(&copies)) {
            buffers.spend(node, size_of::<Part>() / size_of::<f64>() + 8 * primitive.displacements.len())?;
            let target = |(number, displacement): (usize, &Arc<_>)| Target {
                morph: first + number,
                stage: None,
                displacement: Arc::clone(displacement),
            };
            let skin = node.find("skin").filter(|_| !primitive.influences.is_empty());
            let part = Part {
                joint,
                transform,
                targets: primitive.displacements.iter().enumerate().map(target).collect(),
                skin: skin.map(|skin| self::skin(&skin, primitive, &nodes, &buffers)).transpose()?,
                is_hidden,
                ..primitive.part.clone()
            };
            match primitive.marks.clone() {
                Some(marks) => fittings.sketches.push(Sketch { part, marks }),
                None => parts.push(part),
            }
        }
    }
    make_unique(fittings.cameras.iter_mut().map(|camera| &mut camera.name));
    fittings.dials.clone_from(&dials.rests);

    let mut skeleton = Skeleton::loaded(joints, morphs, parts);
    (skeleton.roles, skeleton.fittings) = (humanoid::roles(&root, &nodes), Arc::new(fittings));
    if !skeleton.fittings.lights.is_empty() {
        let lights =
            metered(&Pose::rest(Arc::new(skeleton.clone())), root.get("asset").get("generator").text());
        Arc::make_mut(&mut skeleton.fittings).lights = lights;
    }
    let rest = Arc::new(Pose::rest(Arc::new(skeleton)));
    let clip = |animation: &Json| {
        animations::clip(animation, &rest, (&nodes, &dials), &buffers, &mut omissions).map(Arc::new)
    };
    let clips = root.get("animations").items()?.iter().map(clip).collect::<Result<_, _>>()?;
    omissions.warn(&root, report);
    Ok(Model { rest, clips, unit: Some(1.0), up: Some(DVec3::Y) })
}

struct Visit {
    node: usize,
    parent: Option<usize>,
    /// It is in the scene that the file shows.
    is_shown: bool,
}

/// Every node once, parents first and the shown scene before the rest.
fn depth_first(root: &Json, list: &[Json]) -> ReadResult<Vec<Visit>> {
    let mut children = vec![Vec::new(); list.len()];
    let mut parents = vec![None; list.len()];
    for (parent, node) in list.iter().enumerate() {
        for reference in node.get("children").items()? {
            let child = reference.follow("nodes")?.0;
            if let Some(other) = parents[child].replace(parent) {
                return Err(reference.fault(format!("nodes[{child}] is already a child of nodes[{other}]")));
            }
            children[parent].push(child);
        }
    }
    let scene = match root.find("scene") {
        Some(scene) => scene.follow("scenes")?.1,
        None => root.get("scenes").at(0),
    };
    let mut is_listed = vec![!scene.exists(); list.len()];
    for reference in scene.get("nodes").items()? {
        is_listed[reference.follow("nodes")?.0] = true;
    }

    let mut tops: Vec<usize> = (0..list.len()).filter(|&node| parents[node].is_none()).collect();
    tops.sort_by_key(|&node| !is_listed[node]);
    let mut waiting: Vec<(usize, bool)> = tops.into_iter().rev().map(|node| (node, false)).collect();
    let (mut order, mut is_reached) = (Vec::new(), vec![false; list.len()]);
    while let Some((node, is_under_shown)) = waiting.pop() {
        let is_shown = is_under_shown || is_listed[node];
        is_reached[node] = true;
        order.push(Visit { node, parent: parents[node], is_shown });
        waiting.extend(children[node].iter().rev().map(|&child| (child, is_shown)));
    }
    // What no top reaches hangs from a loop, which going up for long enough must enter.
    let stray = is_reached.iter().position(|reached| !reached);
    match std::iter::successors(stray, |&node| parents[node]).nth(list.len()) {
        Some(node) => Err(list[node].fault("it is its own child or ancestor")),
        None => Ok(order),
    }
}

fn joint(node: &Json, parent: Option<usize>) -> ReadResult<Joint> {
    let (scale, rotation, offset) = match node.find("matrix") {
        Some(matrix) => {
            let transform = DAffine3::from_mat4(DMat4::from_cols_array(&matrix.numbers_or([0.0; 16])?));
            let (scale, rotation) = scale_and_rotation(&transform);
            (scale, rotation, transform.translation)
        }
        None => (
            node.get("scale").numbers_or([1.0; 3])?.into(),
            DQuat::from_vec4(DVec4::from(node.get("rotation").numbers_or([0.0; 4])?).normalize_or(DVec4::W)),
            node.get("translation").numbers_or([0.0; 3])?.into(),
        ),
    };
    let mut joint = Joint { scale, ..Joint::free(node.get("name").text(), parent, offset) };
    joint.socket.rest = rotation;
    Ok(joint)
}

/// Where each copy of a node's mesh lies in the node.
fn copies(node: &Json, buffers: &Buffers) -> ReadResult<Vec<DAffine3>> {
    let attributes = node.get("extensions").get("EXT_mesh_gpu_instancing").get("attributes");
    let read = |name: &str, width: usize| match attributes.find(name) {
        Some(attribute) => buffers.array(&attribute, width..=width).map(|array| array.numbers),
        None => Ok(Vec::new()),
    };
    let (scales, rotations, offsets) = (read("SCALE", 3)?, read("ROTATION", 4)?, read("TRANSLATION", 3)?);
    let (scales, rotations, offsets) = (scales.as_chunks().0, rotations.as_chunks().0, offsets.as_chunks().0);
    let count = scales.len().max(rotations.len()).max(offsets.len()).max(1);
    buffers.spend(node, 12 * count)?;
    let copy = |at: usize| {
        DAffine3::from_scale_rotation_translation(
            scales.get(at).map_or(DVec3::ONE, |&scale| scale.into()),
            DQuat::from_vec4(
                rotations.get(at).map_or(DVec4::W, |&it| DVec4::from_array(it).normalize_or(DVec4::W)),
            ),
            offsets.get(at).map_or(DVec3::ZERO, |&offset| offset.into()),
        )
    };
    Ok((0..count).map(copy).collect())
}

fn skin(reference: &Json, primitive: &Primitive, nodes: &Nodes, buffers: &Buffers) -> ReadResult<Arc<Skin>> {
    let skin = reference.follow("skins")?.1;
    let joints = skin.get("joints").items()?;
    let mut matrices = vec![DAffine3::IDENTITY; joints.len()];
    if let Some(given) = skin.find("inverseBindMatrices") {
        let matrix = |numbers| DAffine3::from_mat4(DMat4::from_cols_slice(numbers));
        matrices = buffers.array(&given, 16..=16)?.elements().map(matrix).collect();
        if matrices.len() < joints.len() {
            let message = format!("it has {} matrices for {} joints", matrices.len(), joints.len());
            return Err(given.fault(message));
        }
    }
    let count = joints.len();
    if let Some(stray) = primitive.influences.iter().map(|it| it.bone).find(|&bone| bone as usize >= count) {
        let message = format!("a vertex follows joint {stray}, but there are {count}, counted from 0");
        return Err(skin.get("joints").fault(message));
    }
    buffers.spend(reference, primitive.influences.len())?;
    let bone = |(joint, inverse_bind): (&Json, DAffine3)| {
        Ok(Bone { joint: nodes.joints[joint.follow("nodes")?.0], inverse_bind })
    };
    let bones = joints.iter().zip(matrices).map(bone).collect::<ReadResult<_>>()?;
    let per_vertex = primitive.influences.len() / primitive.part.mesh.positions.len();
    Ok(Arc::new(Skin::new(bones, primitive.influences.clone(), per_vertex)))
}
