//! Models and clips as values.

use super::joints::{joint_names, listed};
use crate::engines::rig::{Clip, Model};
use crate::library::prelude::*;

impl Object for Model {
    fn describe(&self) -> String {
        let skeleton = self.rest.skeleton();
        let triangles: usize = skeleton.parts.iter().map(|part| part.mesh.triangles.len()).sum();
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
        format!("model of {} and {}", parts.join(", "), listed("clip", clips.collect()))
    }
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
