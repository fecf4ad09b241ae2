//! The form of `ragdoll`.

use std::sync::Arc;

use glam::DQuat;

use super::{Form, Property, When};
use crate::engines::rig::Pose;
use crate::exec::Species;

pub(super) fn form() -> Form {
    let number = Property::new::<f64>;
    let mut properties = vec![
        Property::new::<Arc<Pose>>("pose").required().when(When::Start).blended(),
        Property::new::<Arc<Pose>>("target").when(When::Ahead).hidden(),
        number("stiffness").live(),
        number("damping").live(),
        number("balance").or("1").live(),
        Property::of_actor("position"),
        Property::new::<DQuat>("rotation").or("euler()").hidden(),
        number("scale").or("1").hidden(),
        Property::of_actor("velocity"),
        Property::of_actor("mass").read_only(),
        number("density").or("1000").hidden(),
        number("bounce"),
        number("friction").or("0.5"),
    ];
    properties.extend(Property::of_population().into_iter().chain(Property::of_contacts()));
    let drawing = ["translate(-self.position); mark_drawing()", "draw_ragdoll(self.pose)"];
    Form {
        species: Species::Ragdoll,
        properties,
        rivals: vec![super::body::MASS_OR_DENSITY],
        needs_shapes: false,
        drawing,
    }
}
