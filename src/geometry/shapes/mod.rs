//! The geometry of everything a script can draw.

mod cluster;
mod cords;
mod crossing;
mod faces;
mod isosurface;
mod l_system;
mod lathe;
mod marks;
mod polygon;
mod rims;
mod slice;
mod solid;
mod surface;
mod watertight;
mod weld;

pub(crate) use cluster::cluster;
pub(crate) use cords::{helix, slack_line};
pub(crate) use faces::{Shading, faceted, polyhedron, reshaped};
pub(crate) use isosurface::{CubeEdge, Field, cube_triangles};
pub(crate) use l_system::{Turtle, Walk, rewrite};
pub(crate) use marks::{arrow, flat_arrow, grid};
pub(crate) use polygon::polygon;
pub(crate) use rims::unit_circle;
pub(crate) use slice::{Planes, sliced};
pub(crate) use solid::{MeshCache, Solid};
pub(crate) use surface::{quads, surface};
pub(crate) use watertight::is_watertight;
pub(crate) use weld::{Welded, weld};
