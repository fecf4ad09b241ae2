//! Light from all round, which comes from too far away to depend on where a thing is.

use std::sync::Arc;

use glam::{DMat3, Vec3};

use super::{HdrPicture, Picture};

#[derive(Clone, Debug)]
pub(crate) struct Environment {
    pub source: EnvironmentSource,
    /// Multiplies its light.
    pub strength: f32,
    /// Turns its own directions into the world's. In its own, up is +y, and an image's middle or a sky's sun is
    /// towards -z.
    pub rotation: DMat3,
    /// Whether it takes the place of the background.
    pub is_shown: bool,
    /// It is shown as a mirror of this roughness would show it.
    pub blur: f32,
}

#[derive(Clone, Debug)]
pub(crate) enum EnvironmentSource {
    /// Linear light.
    Even(Vec3),
    /// Equirectangular, as is the next.
    Picture(Arc<Picture>),
    Hdr(Arc<HdrPicture>),
    Sky(Sky),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sky {
    /// The sun's angle above the horizon. Past a right angle it comes down on the other side.
    pub height: f64,
    /// From 0 to 1.
    pub haze: f32,
    /// The share of light that the ground reflects.
    pub ground: Vec3,
    /// The angle across the sun and the moon.
    pub size: f32,
}
