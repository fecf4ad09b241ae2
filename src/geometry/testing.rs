//! What the property tests of this module share.

use glam::{DQuat, DVec3};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The same few cases on every run.
pub(super) fn seeded() -> ProptestConfig {
    ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

pub(super) fn any_vector() -> impl Strategy<Value = DVec3> {
    prop::array::uniform3(-3.0..3.0).prop_map(DVec3::from_array)
}

pub(super) fn any_rotation() -> impl Strategy<Value = DQuat> {
    any_vector().prop_map(DQuat::from_scaled_axis)
}
