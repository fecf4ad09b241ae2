//! Flat shapes as values, all that is worked out from them, and their pixels. Knows nothing of scenes or of text.

mod brush;
mod chords;
mod painter;
mod ribbon;
mod shape;

pub(crate) use brush::{Beyond, Blend, Brush, Course, Gradient, Image, Ink, Rule};
pub(crate) use chords::{each_polyline, polygons};
pub(crate) use painter::{Painter, Painting};
pub(crate) use ribbon::{ribbon, stretch_of};
pub(crate) use shape::{Layer, Line, Mask, Part, Piece, Shape, Source, SourceKind, polyline};
