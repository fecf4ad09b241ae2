//! Writes the camera and the lights.

use std::f32::consts::FRAC_PI_2;
use std::f64::consts::PI;

use serde_json::{Value, json};

use super::track::GlbTrack;
use super::write::GlbWriter;
use crate::scene::{Lamp, Sun};

const LIGHTS: &str = "/extensions/KHR_lights_punctual/lights";
const POINTED_AT: &str =
    "changes to a light's strength or the lens, for players that lack KHR_animation_pointer";

/// `lens` has the camera's numbers.
pub(super) fn camera(writer: &mut GlbWriter, lens: &GlbTrack, aspect: f32) -> usize {
    let GlbWriter { document, animation, lost, .. } = writer;
    let distances = || lens.keys().map(|(_, numbers)| numbers[2].max(1e-3));
    let (near, far) =
        (distances().fold(f32::MAX, f32::min) / 100.0, distances().fold(0.0, f32::max) * 1000.0);
    let is_perspective = lens.first()[0] > 0.0;
    if lens.keys().any(|(_, numbers)| (numbers[0] > 0.0) != is_perspective) {
        lost.insert("a change between perspective and orthographic");
    }
    let (kind, column, sizes) = match is_perspective {
        true => ("perspective", 0, &[("yfov", 1.0)][..]),
        false => ("orthographic", 1, &[("xmag", aspect / 2.0), ("ymag", 0.5)][..]),
    };
    let mut camera = json!({"type": kind, kind: {"znear": near, "zfar": far}});
    if is_perspective {
        camera[kind]["aspectRatio"] = json!(aspect);
    }
    let index = document.count("cameras");
    for (name, factor) in sizes {
        let size =
            |numbers: &[f32]| if numbers[column] > 0.0 { numbers[column] } else { lens.first()[column] };
        let track = lens.map(|numbers| vec![factor * size(numbers)]);
        lost.extend((!track.is_still()).then_some(POINTED_AT));
        camera[kind][name] = json!(track.first()[0]);
        animation.point(document, &track, format!("/cameras/{index}/{kind}/{name}"));
    }
    document.add("cameras", camera)
}

pub(super) fn sun(writer: &mut GlbWriter, sun: &Sun, numbers: &GlbTrack) -> Value {
    light(writer, (json!({"type": "directional"}), sun.shadows), numbers, 1.0)
}

pub(super) fn lamp(writer: &mut GlbWriter, lamp: &Lamp, numbers: &GlbTrack, squared_reach: f64) -> Value {
    let mut json = json!({"type": if lamp.cone.is_some() { "spot" } else { "point" }});
    if lamp.range.is_finite() && lamp.range > 0.0 {
        json["range"] = json!(lamp.range);
    }
    let index = writer.document.count("lights");
    for (at, name) in
        lamp.cone.iter().flat_map(|_| ["innerConeAngle", "outerConeAngle"].into_iter().enumerate())
    {
        // glTF wants the inner to be less than the outer, and that no more than a right angle.
        let angle = numbers.map(|numbers| {
            let outer = numbers[4].clamp(1e-4, FRAC_PI_2.next_down());
            vec![[numbers[3].min(0.999 * outer), outer][at]]
        });
        json["spot"][name] = json!(angle.first()[0]);
        writer.lost.extend((!angle.is_still()).then_some(POINTED_AT));
        writer.animation.point(&mut writer.document, &angle, format!("{LIGHTS}/{index}/spot/{name}"));
    }
    light(writer, (json, (!lamp.shadows).then_some(false)), numbers, squared_reach)
}

/// Gives the extensions of the light's node. Its intensity is the most that it ever has, and its colour dims.
///
/// A white surface that faces a light of strength 1 shows as white, which in glTF takes π lux. There every lamp fades
/// with the square of the distance, so it is given that brightness at `squared_reach`. glTF says nothing of shadows.
fn light(
    writer: &mut GlbWriter,
    (mut json, shadows): (Value, Option<bool>),
    numbers: &GlbTrack,
    squared_reach: f64,
) -> Value {
    let light = numbers.map(|numbers| numbers[..3].to_vec());
    let GlbWriter { document, animation, lost, .. } = writer;
    let peak = light.keys().flat_map(|(_, color)| color).fold(0.0, |peak: f32, part| peak.max(*part));
    let color =
        light.map(|color| color.iter().map(|part| (part / peak.max(1e-30)).clamp(0.0, 1.0)).collect());
    let intensity = PI * f64::from(peak) * squared_reach;
    // For a player that cannot change it, a light that starts dark is shown at its brightest.
    let sum = |color: &&[f32]| color.iter().sum::<f32>();
    let brightest = color.keys().map(|(_, color)| color).max_by(|a, b| sum(a).total_cmp(&sum(b)));
    let still = Some(color.first()).filter(|first| sum(first) > 0.0).or(brightest);
    (json["color"], json["intensity"]) = (json!(still), json!(intensity));
    if let Some(shadows) = shadows {
        json["extras"] = json!({"shadows": shadows});
    }
    let index = document.add("lights", json);
    if !color.is_still() {
        lost.insert(POINTED_AT);
    }
    animation.point(document, &color, format!("{LIGHTS}/{index}/color"));
    document.uses("KHR_lights_punctual");
    json!({"KHR_lights_punctual": {"light": index}})
}
