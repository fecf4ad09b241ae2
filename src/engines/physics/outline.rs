//! What cloth and fluids may ask of a body's shape.

use glam::DVec3;

/// A shape that can be asked how far things are from it, in its own space.
pub(crate) trait Outline: Send + Sync {
    /// `None` if it is further than `reach`, or just on the surface.
    fn gap_to_point(&self, point: DVec3, reach: f64) -> Option<Gap>;

    /// With the weights of the corners that give the triangle's nearest point.
    fn gap_to_triangle(&self, corners: [DVec3; 3], reach: f64) -> Option<(DVec3, Gap)>;
}

/// From a shape to something: negative inside it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    pub distance: f64,
    /// Out of the shape.
    pub normal: DVec3,
}
