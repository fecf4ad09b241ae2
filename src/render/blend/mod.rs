//! The fifth stage: everything that lets what is behind it show, which includes every smooth edge of a
//! stroke, a sprite or a letter.
//!
//! Each of these leaves layers in the blocks it touches. The layers are sorted pixel by pixel before they are
//! blended, so the order of drawing matters only within one plane.

mod backdrop;
mod colors;
mod extras;
mod figures;
mod layers;
mod outlines;
mod sprites;
mod strokes;
mod translucent;
mod volumes;

pub(super) use backdrop::Backdrop;
pub(super) use colors::{Background, TileColors};
pub(super) use figures::Figures;
pub(super) use layers::{Handing, Layers};
pub(super) use sprites::{SpriteJob, Sprites};
pub(super) use strokes::Ink;
pub(super) use translucent::Translucent;
pub(super) use volumes::Volumes;
