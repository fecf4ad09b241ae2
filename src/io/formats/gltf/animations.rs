//! Reads a glTF animation as a clip.

use std::sync::Arc;

use glam::DVec4;

use super::accessors::Buffers;
use super::dials::{Dials, pointer};
use super::extensions::Omissions;
use super::json::Json;
use super::nodes::Nodes;
use crate::engines::rig::{Clip, Interpolation, Keys, Pose, Property};
use crate::io::formats::model::ReadResult;

/// What a channel drives, and how many numbers each element of its output has.
type Driven = (Vec<Property>, usize);

fn of_node(nodes: &Nodes, node: usize, path: &str) -> Option<Driven> {
    let joint = *nodes.joints.get(node)?;
    match path {
        "translation" => Some((vec![Property::Offset(joint)], 3)),
        "rotation" => Some((vec![Property::Rotation(joint)], 4)),
        "scale" => Some((vec![Property::Scale(joint)], 3)),
        "weights" => Some((nodes.morphs[node].clone().map(Property::Weight).collect(), 1)),
        _ => None,
    }
}

/// `None` for what a pose does not hold.
fn of_pointer(pointer: &str, rest: &Pose, nodes: &Nodes, dials: &Dials) -> Option<Driven> {
    if let Some(own) = dials.at(pointer) {
        let weight = |dial: usize| Property::Weight(rest.skeleton().morphs.len() + dial);
        return Some((own.clone().map(weight).collect(), own.len()));
    }
    // The picture's shape gives a camera its width, and it sees at any depth.
    if ["/xmag", "/aspectRatio", "/znear", "/zfar"].iter().any(|end| pointer.ends_with(end)) {
        return Some((Vec::new(), 1));
    }
    let (node, path) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
    of_node(nodes, node.parse().ok()?, path)
}

pub(super) fn clip(
    animation: &Json,
    rest: &Arc<Pose>,
    (nodes, dials): (&Nodes, &Dials),
    buffers: &Buffers,
    omissions: &mut Omissions,
) -> ReadResult<Clip> {
    let (samplers, mut keys) = (animation.get("samplers"), Vec::new());
    for channel in animation.get("channels").items()? {
        let (target, pointer) = (channel.get("target"), pointer(&channel));
        let driven =
            match target.find("node") {
                Some(node) => {
                    let driven = of_node(nodes, node.follow("nodes")?.0, target.get("path").text());
                    Some(driven.ok_or_else(|| {
                        target.get("path").expected("translation, rotation, scale or weights")
                    })?)
                }
                None => of_pointer(pointer, rest, nodes, dials),
            };
        let Some((properties, width)) = driven else {
            omissions.add(match pointer.rsplit_once('/') {
                _ if pointer.starts_with("/materials/") => {
                    "the animation of materials (KHR_animation_pointer)".into()
                }
                Some((_, name)) => format!("the animation of `{name:.40}` (KHR_animation_pointer)"),
                None => "an animation of something that is no node".into(),
            });
            continue;
        };
        let sampler = samplers.at(channel.get("sampler").index_into(&samplers)?);
        let (interpolation, per_key) = match sampler.get("interpolation").text() {
            "" | "LINEAR" => (Interpolation::Linear, 1),
            "STEP" => (Interpolation::Step, 1),
            "CUBICSPLINE" => (Interpolation::Cubic, 3),
            _ => return Err(sampler.get("interpolation").expected("LINEAR, STEP or CUBICSPLINE")),
        };

        let times: Arc<[f64]> = buffers.array(&sampler.get("input"), 1..=1)?.numbers.into();
        if let Some(key) = times.array_windows().position(|[earlier, later]| later < earlier) {
            return Err(sampler.get("input").fault(format!("key {} comes before key {key}", key + 1)));
        }
        let mut output = buffers.array(&sampler.get("output"), width..=width)?;
        // Each part of a colour is a weight of its own.
        if matches!(properties.first(), Some(Property::Weight(_))) {
            output.width = 1;
        }
        let needed = times.len() * per_key * properties.len();
        if needed == 0 {
            continue;
        }
        let found = output.elements().len();
        if found != needed {
            let message = format!("it has {found} values, but its {} keys need {needed}", times.len());
            return Err(sampler.get("output").fault(message));
        }
        for (column, &property) in properties.iter().enumerate() {
            let value = |(index, numbers): (usize, &[f64])| {
                let value = DVec4::from_array(std::array::from_fn(|part| *numbers.get(part).unwrap_or(&0.0)));
                let is_slope = index % per_key != per_key / 2;
                if width == 4 && !is_slope { value.normalize_or(DVec4::W) } else { value }
            };
            let values =
                output.elements().skip(column).step_by(properties.len()).enumerate().map(value).collect();
            keys.push(Keys { property, interpolation, times: times.clone(), values });
        }
    }
    Ok(Clip::new(animation.get("name").text().to_owned(), rest.clone(), keys))
}
