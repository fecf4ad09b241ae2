//! One evaluated frame: what is drawn, by which lights, seen from where. Knows nothing of how it was
//! computed.

mod art;
mod canvas;
mod draw_list;
mod environment;
mod flatten;
mod fragment;
pub(crate) mod graph;
pub(crate) mod lattice;
mod lettering;
mod material;
mod nesting;
pub(crate) mod nodes;
mod origins;
mod primitives;
mod view;
mod volume;

pub(crate) use art::{Art, Grouping, bounds_of};
pub(crate) use canvas::{Canvas, INK, Pen, Piece, SHAPE_COLOR};
pub(crate) use draw_list::{DrawCursor, DrawList, Label, Paint, Scene};
pub(crate) use environment::{Environment, EnvironmentSource, Sky};
pub(crate) use fragment::{Fragment, Mark, Shape};
pub(crate) use lettering::Lettering;
pub(crate) use material::{Finish, Given, Map, Material, Slot, Wrap};
pub(crate) use nesting::{Nesting, Ungroupable};
pub(crate) use origins::Origins;
pub(crate) use primitives::{Instance, Sprite, Stroke};
pub(crate) use view::{Bloom, Camera, Cone, Focus, Fog, Lamp, Lighting, Occlusion, Projection, Sun};
pub(crate) use volume::{Volume, VolumeLook, Voxels};

pub(crate) use crate::geometry::color::Tone;
pub use crate::geometry::picture::Picture;
pub(crate) use crate::geometry::picture::{HdrPicture, LIGHT_OF_LEVEL};
