//! One evaluated frame: what is drawn, by which lights, seen from where. Knows nothing of how it was
//! computed.

mod canvas;
mod draw_list;
pub(crate) mod lattice;
mod lettering;
pub(crate) mod nodes;
mod origins;
mod picture;
pub(crate) mod text;
mod view;

pub(crate) use canvas::{Canvas, INK, Pen, Piece};
pub(crate) use draw_list::{DrawList, Instance, Label, Material, Outline, Paint, Scene, Sprite, Stroke};
pub(crate) use lettering::Lettering;

pub(crate) use origins::Origins;
pub use picture::Picture;

pub(crate) use view::{Camera, Lamp, Lighting, Projection, Sun};
