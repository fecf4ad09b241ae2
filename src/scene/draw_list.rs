//! Everything a frame draws, flat and in world space: the renderer's input.

use std::sync::Arc;

use glam::{DAffine3, DVec3, Vec2, Vec3, Vec4};

use super::{Camera, Lighting, Picture};
use crate::geometry::Mesh;

#[derive(Clone, Debug, Default)]
pub(crate) struct Scene {
    pub world: DrawList,
    /// Drawn over the world, unlit: the origin is the picture's centre and y runs from -1 to 1. At equal z,
    /// what is drawn later lies on top.
    pub overlay: DrawList,
    pub labels: Vec<Label>,
    pub camera: Option<Camera>,
    pub lighting: Lighting,
    /// What [`Instance::mesh`] indexes.
    pub meshes: Vec<Arc<Mesh>>,
    /// What [`Paint::material`] indexes.
    pub materials: Vec<Material>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct DrawList {
    pub instances: Vec<Instance>,
    pub strokes: Vec<Stroke>,
    pub sprites: Vec<Sprite>,
    pub outlines: Vec<Outline>,
}

impl DrawList {
    pub fn is_empty(&self) -> bool {
        self.instances.is_empty()
            && self.strokes.is_empty()
            && self.sprites.is_empty()
            && self.outlines.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Paint {
    /// Linear light, and alpha (not premultiplied).
    pub color: [f32; 4],
    pub material: u32,
    /// Counts up through the frame. Of two things in one plane, the later lies on top.
    pub order: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct Material {
    /// The Blinn-Phong exponent.
    pub shine: f32,
    pub specular: f32,
    /// Whether the script has given each of those two, which then wins over a model's own.
    pub is_given: [bool; 2],
    /// How much of its own colour it gives off, whatever the light.
    pub glow: f32,
    pub unlit: bool,
    pub wire: bool,
    pub additive: bool,
    /// Its shapes stand for a line along their y axis, and lie in any plane that holds that.
    pub is_line: bool,
    /// Multiplies the paint.
    pub texture: Option<Arc<Picture>>,
}

impl Default for Material {
    fn default() -> Material {
        Material {
            shine: 32.0,
            specular: 0.15,
            is_given: [false; 2],
            is_line: false,
            glow: 0.0,
            unlit: false,
            wire: false,
            additive: false,
            texture: None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instance {
    pub mesh: u32,
    pub transform: DAffine3,
    pub paint: Paint,
}

/// An unlit line through `points` that faces the camera, with round ends and joins.
#[derive(Clone, Debug)]
pub(crate) struct Stroke {
    pub points: Vec<DVec3>,
    /// In world units. `None` is a thin line of constant width on screen.
    pub width: Option<f64>,
    /// One per point, or none: linear light and alpha, which multiply the paint.
    pub colors: Vec<Vec4>,
    pub paint: Paint,
    /// It follows something through the world, so no lattice bends it.
    pub is_trail: bool,
}

/// An unlit disc that faces the camera, or a square if its material has a texture.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Sprite {
    pub position: Vec3,
    /// Its diameter in world units.
    pub size: f32,
    pub paint: Paint,
}

/// An unlit flat figure in the xy plane of `transform`, filled by the non-zero rule with exact coverage, so
/// that text is crisp at any size.
#[derive(Clone, Debug)]
pub(crate) struct Outline {
    pub contours: Arc<Vec<Vec<Vec2>>>,
    pub transform: DAffine3,
    pub paint: Paint,
    pub is_text: bool,
}

/// Text pinned to a point of the world: upright, of one size on screen, and never hidden.
#[derive(Clone, Debug)]
pub(crate) struct Label {
    /// In ems with y up, about the point.
    pub contours: Arc<Vec<Vec<Vec2>>>,
    pub point: DVec3,
    /// The height of an em, in overlay units.
    pub size: f32,
    pub paint: Paint,
}
