//! FBX, binary or text. The ufbx library parses it; every node becomes a joint, and every take a clip.
//!
//! ufbx's own transforms are not used, as it works them out with the platform's sines, which differ between machines.

mod curves;
mod materials;
mod meshes;
mod nodes;
mod parsing;
mod shapes;

use std::path::Path;
use std::sync::Arc;

use glam::{DVec3, DVec4};
use ufbx::{CoordinateAxis, Element, ElementType, Props};

use self::curves::Take;
use self::nodes::Tree;
use super::model::{ReadError, ReadResult, Report};
use super::tally::Tally;
use crate::base::text_file::spelled;
use crate::engines::rig::{Clip, Model, Pose, Property, Skeleton};

/// What it costs to sample one node in one take, however still it is.
const NUMBERS_PER_TRACK: usize = 64;

/// The file being read, and how much has been made of it.
struct Reading<'a> {
    file: &'a Path,
    scene: &'a ufbx::Scene,
    tally: Tally,
}

impl Reading<'_> {
    fn fault(&self, element: &Element, message: impl Into<String>) -> ReadError {
        let kind = match element.type_ {
            ElementType::Node => "node",
            ElementType::Mesh => "mesh",
            ElementType::Material => "material",
            ElementType::AnimStack => "take",
            ElementType::BlendChannel | ElementType::BlendShape => "blend shape",
            _ => "object",
        };
        // A mesh often has no name but its node's.
        let mut named = std::iter::once(element).chain(element.instances.iter().map(|node| &node.element));
        let name = named.find(|it| !it.name.is_empty()).map(|it| format!("`{}`", spelled(&it.name)));
        ReadError::new(self.file, format!("{kind} {}", name.unwrap_or(element.typed_id.to_string())), message)
    }

    fn spend(&self, element: &Element, numbers: usize) -> ReadResult<()> {
        self.tally.spend(numbers).map_err(|message| self.fault(element, message))
    }
}

pub(super) fn read(file: &Path, bytes: &[u8], report: &mut Report) -> ReadResult<Model> {
    let scene = &*parsing::parse(file, bytes)?;
    let reading = Reading { file, scene, tally: Tally::default() };
    parsing::warn(&reading, report);

    let tree = Tree::of(&reading)?;
    let joints = tree.joints(&reading)?;
    let meshes::Surfaces { parts, morphs, channels } = meshes::read(&reading, &tree, report)?;
    let rest = Arc::new(Pose::rest(Arc::new(Skeleton::loaded(joints, morphs, parts))));

    let sampled = scene.anim_stacks.len().saturating_mul(tree.nodes.len() + channels.len());
    reading
        .tally
        .spend(sampled.saturating_mul(NUMBERS_PER_TRACK))
        .map_err(|it| ReadError::new(file, "", it))?;
    let mut clips = Vec::new();
    for stack in &scene.anim_stacks {
        let take = Take::of(&reading, stack)?;
        let mut keys = tree.keys(&reading, &take)?;
        keys.extend(shapes::keys(&reading, &take, &channels)?);
        keys.retain(|keys| keys.values != [at_rest(&rest, keys.property)]);
        let mut clip = Clip::new(spelled(&stack.element.name), rest.clone(), keys);
        clip.duration = take.duration();
        clips.push(Arc::new(clip));
    }
    // Programs leave an empty "Take 001" before the real one, and the first clip is what plays unless one is named.
    clips.sort_by_key(|clip| std::cmp::Reverse(clip.most_keys().min(2)));

    let settings = &scene.settings;
    let is_stated = settings.props.find_prop("UnitScaleFactor").is_some();
    let unit = Some(settings.unit_meters).filter(|unit| is_stated && unit.is_normal() && *unit > 0.0);
    Ok(Model { rest, clips, unit, up: direction(settings.axes.up) })
}

fn at_rest(rest: &Pose, property: Property) -> DVec4 {
    match property {
        Property::Offset(joint) => rest.joint(joint).offset.extend(0.0),
        Property::Rotation(joint) => rest.joint(joint).socket.rest.into(),
        Property::Scale(joint) => rest.joint(joint).scale.extend(0.0),
        Property::Weight(morph) => DVec4::X * rest.weights()[morph],
    }
}

fn direction(axis: CoordinateAxis) -> Option<DVec3> {
    let all = [DVec3::X, DVec3::NEG_X, DVec3::Y, DVec3::NEG_Y, DVec3::Z, DVec3::NEG_Z];
    all.get(axis as usize).copied()
}

fn vector(vector: ufbx::Vec3) -> DVec3 {
    DVec3::new(vector.x, vector.y, vector.z)
}

/// A property of one number has it in x.
fn property(props: &Props, name: &str) -> Option<DVec3> {
    props.find_prop(name).map(|prop| DVec3::new(prop.value_vec4.x, prop.value_vec4.y, prop.value_vec4.z))
}
