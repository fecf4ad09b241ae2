//! Models and clips as values.

use super::joints::{joint_names, listed};
use crate::engines::rig::{Clip, Model};
use crate::library::prelude::*;

impl Object for Model {
    fn describe(&self) -> String {
        let skeleton = self.rest.skeleton();
        let triangles: usize = skeleton.drawn_parts().map(|part| part.mesh.triangles.len()).sum();
        let clips = self
            .clips
            .iter()
            .map(|clip| format!("{} {}s", clip.name, show_number(clip.duration)).trim().into());
        let mut parts = vec![format!("{triangles} triangles"), listed("joint", joint_names(skeleton))];
        if !skeleton.morphs.is_empty() {
            parts.push(listed(
                "blend shape",
                skeleton.morphs.iter().map(|morph| morph.name.as_str().into()).collect(),
            ));
        }
        let (lights, cameras) = (&skeleton.fittings.lights, &skeleton.fittings.cameras);
        if !lights.is_empty() {
            parts.push(listed("light", lights.iter().map(|light| light.name.clone()).collect()));
        }
        if !cameras.is_empty() {
            parts.push(listed("camera", cameras.iter().map(|camera| camera.name.as_str().into()).collect()));
        }
        let space = space_clauses(self.unit, self.up);
        format!("model of {} and {}{space}", parts.join(", "), listed("clip", clips.collect()))
    }
}

pub(super) fn space_clauses(unit: Option<f64>, up: Option<DVec3>) -> String {
    unit.map(unit_clause).into_iter().chain(up.map(up_clause)).collect()
}

fn unit_clause(metres: f64) -> String {
    let names = [
        (1.0, "metres"),
        (0.01, "centimetres"),
        (0.001, "millimetres"),
        (0.0254, "inches"),
        (0.3048, "feet"),
    ];
    match names.iter().find(|(size, _)| (metres / size - 1.0).abs() < 1e-6) {
        Some((_, name)) => format!(", in {name}"),
        None => format!(", in units of {} m", show_number(metres)),
    }
}

fn up_clause(up: DVec3) -> String {
    let sign = if up.element_sum() < 0.0 { "-" } else { "" };
    format!(", with {sign}{} up", ["x", "y", "z"][up.abs().max_position()])
}

named!(Model: "model");

impl Object for Clip {
    fn describe(&self) -> String {
        let space = if self.name.is_empty() { "" } else { " " };
        format!("clip{space}{} of {}s", self.name, show_number(self.duration))
    }

    fn work(&self) -> usize {
        10 * self.most_keys() * self.rest().locals().len()
    }
}

named!(Clip: "clip");
