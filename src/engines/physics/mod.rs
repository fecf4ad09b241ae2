//! Matter in motion: rigid bodies and what joins them, ragdolls, cloth, soft bodies and fluids. Knows nothing of the
//! language.

pub(crate) mod cloth;
pub(crate) mod engine;
pub(crate) mod fluid;
mod outline;

pub(crate) mod ragdoll;
pub(crate) mod soft;

use glam::{DAffine3, DQuat, DVec3};

use outline::{Gap, Outline};

const EARTH_GRAVITY: f64 = 9.81;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum JointKind {
    Hinge,
    Ball,
    Slider,
    Weld,
    Rope,
    Coil,
}

/// Where something rigid is, and how it is turned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct RigidTransform {
    pub position: DVec3,
    pub rotation: DQuat,
}

impl RigidTransform {
    pub fn apply(self, point: DVec3) -> DVec3 {
        self.position + self.rotation * point
    }

    /// `inner`, which is relative to this, relative to the world.
    pub fn then(self, inner: RigidTransform) -> RigidTransform {
        RigidTransform {
            position: self.apply(inner.position),
            rotation: (self.rotation * inner.rotation).normalize(),
        }
    }

    pub fn inverse(self) -> RigidTransform {
        let rotation = self.rotation.conjugate();
        RigidTransform { position: rotation * -self.position, rotation }
    }
}

impl From<RigidTransform> for DAffine3 {
    fn from(place: RigidTransform) -> DAffine3 {
        DAffine3::from_rotation_translation(place.rotation, place.position)
    }
}
