//! Reads a glTF animation as a clip.

use std::sync::Arc;

use glam::DVec4;

use super::accessors::Buffers;
use super::json::Json;
use super::nodes::Nodes;
use crate::engines::rig::{Clip, Interpolation, Keys, Pose, Property};
use crate::io::formats::model::{ReadResult, Report};

pub(super) fn clip(
    animation: &Json,
    rest: &Arc<Pose>,
    nodes: &Nodes,
    buffers: &Buffers,
    report: &mut Report,
) -> ReadResult<Clip> {
    let (samplers, mut keys) = (animation.get("samplers"), Vec::new());
    for channel in animation.get("channels").items()? {
        let target = channel.get("target");
        let Some(node) = target.find("node") else {
            report.warn(target.fault("only the animation of nodes is read"));
            continue;
        };
        let node = node.follow("nodes")?.0;
        let (properties, width) = match target.get("path").text() {
            "translation" => (vec![Property::Offset(nodes.joints[node])], 3),
            "rotation" => (vec![Property::Rotation(nodes.joints[node])], 4),
            "scale" => (vec![Property::Scale(nodes.joints[node])], 3),
            "weights" => (nodes.morphs[node].clone().map(Property::Weight).collect(), 1),
            _ => return Err(target.get("path").expected("translation, rotation, scale or weights")),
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
        let output = buffers.array(&sampler.get("output"), width..=width)?;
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
