//! Flat shapes as values, all that is worked out from them, and their pixels. Knows nothing of scenes or of text.

mod altering;
mod brush;
mod chords;
mod extrusion;
pub(crate) mod figures;
mod joins;
pub(crate) mod layout;
mod mapping;
mod measured;
pub(crate) mod morph;
mod painter;
mod reach;
mod regions;
mod ribbon;
mod sampling;
mod shape;
mod steps;
mod stroking;
mod writing_on;

pub(crate) use altering::fit_cubics;
pub(crate) use brush::{Beyond, Blend, Brush, Course, Gradient, Image, Ink, Rule};
pub(crate) use chords::{each_polygon, each_polyline};
pub(crate) use extrusion::{Allowance, Extrusion, Tint, Unextrudable};
pub(crate) use mapping::mapped_path;
pub(crate) use measured::{add_contour, norm, split};
pub(crate) use painter::{Painter, Painting};
pub(crate) use regions::Boolean;
pub(crate) use ribbon::{dashed, ribbon, stretch_of};
pub(crate) use sampling::weighted;
pub(crate) use shape::{Layer, Line, Mask, Part, Piece, Shape, Source, SourceKind, polyline};
pub(crate) use steps::{LUMINANCE, Step};
pub(crate) use stroking::Stroking;
