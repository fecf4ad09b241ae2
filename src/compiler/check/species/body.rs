//! The form of `body`.

use glam::{DQuat, DVec3};

use super::{Form, Property};
use crate::exec::Species;

pub(super) const MASS_OR_DENSITY: ([&str; 2], &str) =
    (["mass", "density"], "the mass follows from the density and the shapes: remove one of them");

pub(super) fn form() -> Form {
    let mut properties = vec![
        Property::of_actor("position"),
        Property::new::<DQuat>("rotation").or("euler()").writable().blended(),
        Property::of_actor("velocity"),
        Property::new::<DVec3>("spin").writable().blended(),
        Property::of_actor("mass"),
        Property::new::<f64>("density").or("1000").hidden(),
        Property::new::<f64>("bounce"),
        Property::new::<f64>("friction").or("0.5"),
        Property::new::<bool>("fixed"),
        Property::ride(),
        Property::result::<DVec3>("center_of_mass").blended(),
        // What the rules have added up in this step.
        Property::result::<DVec3>("torque").hidden().kept(),
    ];
    properties.extend(Property::of_population().into_iter().chain(Property::of_contacts()));
    let rivals = vec![
        MASS_OR_DENSITY,
        (["fixed", "ride"], "a body that rides a node is already not moved by anything else: remove `fixed`"),
    ];
    Form {
        species: Species::Body,
        properties,
        rivals,
        needs_shapes: true,
        drawing: ["rotate(self.rotation)", ""],
    }
}
