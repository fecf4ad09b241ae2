//! Fitting a pose to the world around it: feet on the ground, and a head or a bone towards a point.

/// Puts a figure with one leg and a head before an example.
macro_rules! with_hopper {
    ($example:literal) => {
        concat!(
            "skeleton hopper {\n  joint hips(offset: (0, 2, 0)) {\n",
            "    joint thigh { joint knee(offset: (0, -1, 0.3)) { joint foot(offset: (0, -1, -0.3)) } }\n",
            "    joint head(offset: (0, 1, 0))\n  }\n}\n",
            $example
        )
    };
}

mod aiming;
mod ground;
mod spaces;

use crate::library::Library;

pub(super) fn declare(library: &mut Library) {
    let spaces = spaces::Spaces::new(library);
    library.heading("Directing");
    ground::declare(library, spaces);
    aiming::declare(library, spaces);
}
