//! Reads blend shapes. A channel is one weight, which passes through its in-between shapes on the way to the last.

use std::sync::Arc;

use glam::{DVec4, Vec3};
use ufbx::{BlendChannel, BlendDeformer};

use super::curves::{Quantity, Take};
use super::nodes::sampled;
use super::{Reading, vector};
use crate::base::text_file::spelled;
use crate::engines::rig::{Displacement, Keys, Morph, Property, Stage, Target};
use crate::geometry::Mesh;
use crate::io::formats::model::ReadResult;

pub(super) fn morph(deformer: &BlendDeformer, channel: &BlendChannel, number: usize) -> Morph {
    // Maya puts the deformer's name first, as in "blendShape1.smile".
    let name = &*channel.element.name;
    let own = name.strip_prefix(&*deformer.element.name).and_then(|rest| rest.strip_prefix('.'));
    let rest = if (channel.weight as f32).is_finite() { channel.weight } else { 0.0 };
    Morph { name: spelled(own.unwrap_or(name)), number, rest }
}

/// The shapes of a channel that move any of `mesh`. `points` says which of the file's points each vertex is.
pub(super) fn targets(
    reading: &Reading,
    (morph, channel): (usize, &BlendChannel),
    mesh: &Mesh,
    points: &[u32],
) -> ReadResult<Vec<Target>> {
    // A shape that is whole at a weight of nothing stands for the usual one, at 1.
    let weight =
        |key: &ufbx::BlendKeyframe| if key.target_weight.is_normal() { key.target_weight } else { 1.0 };
    let mut stops: Vec<f64> = channel.keyframes.iter().map(weight).chain([0.0]).collect();
    stops.sort_by(f64::total_cmp);
    stops.dedup();
    let stops: Arc<[f64]> = stops.into();

    let mut targets = Vec::new();
    for key in &channel.keyframes {
        let shape = &*key.shape;
        reading.spend(&channel.element, shape.num_offsets + points.len())?;
        let offset = |&point: &u32| {
            let at = shape.offset_vertices.binary_search(&point).ok()?;
            Some(vector(*shape.position_offsets.get(at)?) * *shape.offset_weights.get(at).unwrap_or(&1.0))
        };
        let positions: Vec<Vec3> =
            points.iter().map(|point| offset(point).unwrap_or_default().as_vec3()).collect();
        if !positions.iter().all(|offset| offset.is_finite()) {
            return Err(reading.fault(&channel.element, "it moves a point by what is not a finite number"));
        }
        if positions.iter().any(|&offset| offset != Vec3::ZERO) {
            reading.spend(&channel.element, 2 * points.len() + mesh.triangles.len())?;
            let own = stops.partition_point(|&stop| stop < weight(key));
            let stage = (*stops != [0.0, 1.0]).then(|| Stage { stops: stops.clone(), own });
            targets.push(Target {
                morph,
                stage,
                displacement: Arc::new(Displacement::of_positions(mesh, positions)),
            });
        }
    }
    Ok(targets)
}

/// `channels` has one for each of the model's morphs.
pub(super) fn keys(reading: &Reading, take: &Take, channels: &[&BlendChannel]) -> ReadResult<Vec<Keys>> {
    let keys = |(morph, channel): (usize, &&BlendChannel)| {
        let percent = [take.animated(&channel.element, "DeformPercent", Quantity::Plain)];
        let times = take.times(reading, &channel.element, &percent, Vec::new())?;
        let weights: Vec<DVec4> =
            times.iter().map(|&time| DVec4::X * (percent[0].at(time).x * 0.01)).collect();
        if !weights.iter().all(|weight| weight.as_vec4().is_finite()) {
            return Err(reading.fault(&channel.element, "its weight is not a finite number"));
        }
        Ok(sampled(Property::Weight(morph), &times.iter().map(|time| time - take.begin).collect(), weights))
    };
    channels.iter().enumerate().map(keys).collect()
}
