//! The camera and the lights, in world space.

use glam::{DVec3, Vec3};

use super::draw_list::Items;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Camera {
    pub position: DVec3,
    pub target: DVec3,
    /// Roughly up; it may be parallel to the line of sight.
    pub up: DVec3,
    pub projection: Projection,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Projection {
    /// `fov` is vertical.
    Perspective {
        fov: f64,
    },
    Orthographic {
        height: f64,
    },
}

impl Projection {
    /// How much of the world the picture's height takes in, at a distance from the camera.
    pub fn height_at(self, distance: f64) -> f64 {
        match self {
            Projection::Perspective { fov } => 2.0 * distance * libm::tan(fov / 2.0),
            Projection::Orthographic { height } => height,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Lighting {
    /// With no suns and no lamps, the renderer supplies its default light.
    pub suns: Items<Sun>,
    pub lamps: Items<Lamp>,
    /// `None` leaves it to the renderer.
    pub ambient: Option<f32>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sun {
    /// The way the light travels, of unit length.
    pub direction: DVec3,
    /// Linear light.
    pub color: Vec3,
}

/// A point light. It does not fade with distance, so it works at any scale.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lamp {
    pub position: DVec3,
    /// Linear light.
    pub color: Vec3,
}
