//! Reads the cameras and the lights on glTF's nodes.

use std::f64::consts::{FRAC_1_PI, FRAC_PI_4};

use super::dials::Dials;
use super::json::Json;
use crate::engines::rig::{Light, LightKind, Viewpoint};
use crate::io::formats::model::ReadResult;

const LIGHTS: &str = "KHR_lights_punctual";

/// Programs show a camera or a light under its node's name.
fn name<'a>(node: &Json<'a>, own: &Json<'a>) -> &'a str {
    node.find("name").unwrap_or(own.get("name")).text()
}

pub(super) fn camera(node: &Json, joint: usize, dials: &mut Dials) -> ReadResult<Option<Viewpoint>> {
    let Some(reference) = node.find("camera") else { return Ok(None) };
    let camera = reference.follow("cameras")?.1;
    let is_orthographic = camera.get("type").text() == "orthographic";
    let opening = match is_orthographic {
        true => dials.setting(&camera.get("orthographic").get("ymag"), 1.0)?,
        false => dials.setting(&camera.get("perspective").get("yfov"), FRAC_PI_4)?,
    };
    Ok(Some(Viewpoint { name: name(node, &camera).to_owned(), joint, is_orthographic, opening }))
}

pub(super) fn light(root: &Json, node: &Json, joint: usize, dials: &mut Dials) -> ReadResult<Option<Light>> {
    let Some(reference) = node.get("extensions").get(LIGHTS).find("light") else { return Ok(None) };
    let list = root.get("extensions").get(LIGHTS).get("lights");
    let light = list.at(reference.index_into(&list)?);
    let range =
        Some(light.get("range").number_or(0.0)?).filter(|&range| range > 0.0).unwrap_or(f64::INFINITY);
    let kind = match light.get("type").text() {
        "directional" => LightKind::Sun,
        "point" => LightKind::Lamp { range, angles: None },
        "spot" => {
            let inner = dials.setting(&light.get("spot").get("innerConeAngle"), 0.0)?;
            let outer = dials.setting(&light.get("spot").get("outerConeAngle"), FRAC_PI_4)?;
            LightKind::Lamp { range, angles: Some([inner, outer]) }
        }
        _ => return Err(light.get("type").expected("directional, point or spot")),
    };
    Ok(Some(Light {
        name: name(node, &light).into(),
        joint,
        kind,
        color: dials.settings(&light.get("color"), light.get("color").numbers_or([1.0; 3])?),
        intensity: dials.setting(&light.get("intensity"), 1.0)?,
        // White matte under π lux is as bright as the screen's white.
        gain: FRAC_1_PI,
        // Our own export says which lights cast them.
        shadows: light.get("extras").get("shadows").value.as_bool(),
        is_hidden: false,
    }))
}
