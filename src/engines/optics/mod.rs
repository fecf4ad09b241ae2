//! Optical capture: what calibrated cameras see of a point, and the point that their views give back.

mod pinhole;
mod silhouette;
mod triangulation;

pub(crate) use pinhole::Pinhole;
pub(crate) use silhouette::Silhouette;
pub(crate) use triangulation::{Fix, Sighting, triangulate};
