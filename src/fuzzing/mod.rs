//! Looks for panics. `targets` is what the `.ci/fuzz/` crate calls with mutated files; `generated` is a test that
//! writes well-typed scripts. Neither is part of a normal build.

#[cfg(test)]
mod generated;
#[cfg(test)]
mod regressions;
mod targets;
mod trial;

#[cfg(fuzzing)]
pub use targets::{
    acclaim, bvh, c3d, csv, fbx, font, gltf, json, obj, picture, recording, script, svg, table, trc,
};
#[cfg(fuzzing)]
pub use trial::lower_limits;

#[cfg(fuzzing)]
#[global_allocator]
static ALLOCATOR: crate::base::limits::memory::Meter = crate::base::limits::memory::Meter;
