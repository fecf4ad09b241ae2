//! A flat drawing as a value: curves with their colours, in parts that can be counted, named and morphed.

use std::ops::Range;
use std::sync::Arc;

use kurbo::{Affine, BezPath, Point, Rect, Shape as _};

use super::{Blend, Brush, Rule};

/// Its y is up. Parts are drawn in order.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Shape {
    pub parts: Vec<Part>,
    /// Each comes after its parent. Some may have no pieces.
    pub layers: Vec<Layer>,
    /// The y that its first line of writing stands on, by which a row lines it up. Text, formulas and code set it.
    pub baseline: Option<f64>,
    /// A box that counts as its own when it is laid out. A counter keeps one, since its ink changes with its digits.
    pub kept: Option<Rect>,
}

/// What a script counts as one thing: a drawing call, an element of an SVG, a grapheme, a symbol or a token.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Part {
    /// A space has none, and a colour emoji many.
    pub pieces: Vec<Piece>,
    pub source: Option<Source>,
    /// The ids of an SVG element and of the groups round it.
    pub names: Vec<Arc<str>>,
    /// The same for the same glyph or token, whatever its place, size and colour.
    pub likeness: Option<u64>,
    /// In a morph that is under way, its source at the farther end. A search by source looks in both.
    pub other_source: Option<Source>,
    /// The items of the rows and columns that it was put in, from the inside out.
    pub items: Vec<Item>,
}

/// One of the shapes that a row, a column or a grid was made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Item {
    pub index: usize,
    pub baseline: Option<f64>,
}

/// The stretch of a string that a part was set from.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Source {
    pub whole: Arc<str>,
    /// In bytes.
    pub range: Range<usize>,
    pub kind: SourceKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SourceKind {
    Text,
    Formula,
    Code,
}

/// One path, filled and then stroked. Its width, dashes and inks are in the path's own space, as in SVG.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Piece {
    pub path: Arc<BezPath>,
    /// From the path's space to the shape's.
    pub transform: Affine,
    pub fill: Option<Brush>,
    pub rule: Rule,
    pub line: Option<Line>,
    /// The innermost that it is in.
    pub layer: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Line {
    pub brush: Brush,
    /// A width of 0 is a thin line at any size.
    pub style: kurbo::Stroke,
}

/// Neighbouring pieces that are composed first, and then laid on what is behind as one.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layer {
    pub parent: Option<usize>,
    /// From the space of its clip and its mask to the shape's.
    pub transform: Affine,
    pub opacity: f64,
    pub blend: Blend,
    pub clip: Option<(Arc<BezPath>, Rule)>,
    pub mask: Option<Mask>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mask {
    pub shape: Arc<Shape>,
    /// Its brightness lets things through, as in SVG, and not only its opacity.
    pub is_by_luminance: bool,
}

impl Default for Layer {
    fn default() -> Layer {
        let (transform, blend) = (Affine::IDENTITY, Blend::Normal);
        Layer { parent: None, transform, opacity: 1.0, blend, clip: None, mask: None }
    }
}

impl Piece {
    pub fn filled(path: impl Into<Arc<BezPath>>, brush: Brush) -> Piece {
        Piece { path: path.into(), fill: Some(brush), ..Piece::default() }
    }

    pub fn stroked(path: impl Into<Arc<BezPath>>, brush: Brush, style: kurbo::Stroke) -> Piece {
        Piece { path: path.into(), line: Some(Line { brush, style }), ..Piece::default() }
    }

    /// Its path in the shape's space.
    pub fn placed(&self) -> BezPath {
        self.transform * &*self.path
    }

    pub fn brushes_mut(&mut self) -> impl Iterator<Item = &mut Brush> {
        self.fill.iter_mut().chain(self.line.iter_mut().map(|line| &mut line.brush))
    }
}

impl From<Piece> for Part {
    fn from(piece: Piece) -> Part {
        Part { pieces: vec![piece], ..Part::default() }
    }
}

impl From<Piece> for Shape {
    fn from(piece: Piece) -> Shape {
        Shape::of(vec![piece.into()])
    }
}

impl Shape {
    /// Of parts that are in no layer.
    pub fn of(parts: Vec<Part>) -> Shape {
        Shape { parts, ..Shape::default() }
    }

    pub fn pieces(&self) -> impl Iterator<Item = &Piece> {
        self.parts.iter().flat_map(|part| &part.pieces)
    }

    pub fn pieces_mut(&mut self) -> impl Iterator<Item = &mut Piece> {
        self.parts.iter_mut().flat_map(|part| &mut part.pieces)
    }

    /// Counts its parts and curves, as a measure of the work of going through it.
    pub fn size(&self) -> usize {
        self.parts.len() + self.pieces().map(|piece| piece.path.elements().len()).sum::<usize>()
    }

    pub fn transformed(mut self, by: Affine) -> Shape {
        self.pieces_mut().for_each(|piece| piece.transform = by * piece.transform);
        self.layers.iter_mut().for_each(|layer| layer.transform = by * layer.transform);
        // A line that is turned has no one height.
        let [_, slope, _, stretch, _, rise] = by.as_coeffs();
        let items = self.parts.iter_mut().flat_map(|part| &mut part.items).map(|item| &mut item.baseline);
        for baseline in items.chain([&mut self.baseline]) {
            *baseline = baseline.filter(|_| slope == 0.0).map(|y| stretch * y + rise);
        }
        self.kept = self.kept.map(|kept| by.transform_rect_bbox(kept));
        self
    }

    /// Adds `other` on top, with what is in no layer of its own put in the layer `within`.
    pub fn append(&mut self, mut other: Shape, within: Option<usize>) {
        let first = self.layers.len();
        let renumbered = |layer: Option<usize>| layer.map(|layer| first + layer).or(within);
        other.pieces_mut().for_each(|piece| piece.layer = renumbered(piece.layer));
        other.layers.iter_mut().for_each(|layer| layer.parent = renumbered(layer.parent));
        self.parts.append(&mut other.parts);
        self.layers.append(&mut other.layers);
        self.baseline = self.baseline.or(other.baseline);
        self.kept = self.kept.into_iter().chain(other.kept).reduce(|all, one| all.union(one));
    }

    /// A layer and those round it, from the inside out.
    pub fn layers_round(&self, layer: Option<usize>) -> impl Iterator<Item = usize> {
        std::iter::successors(layer, |&at| self.layers[at].parent)
    }

    /// The box round its curves, without their widths, and within its clips and masks. `None` if nothing shows.
    pub fn bounds(&self) -> Option<Rect> {
        self.bounds_by(|piece| path_bounds(&piece.path, piece.transform))
    }

    /// The same, given the box round a piece.
    pub fn bounds_by(&self, measure: fn(&Piece) -> Option<Rect>) -> Option<Rect> {
        let mut limits: Vec<Option<Rect>> = Vec::with_capacity(self.layers.len());
        for layer in &self.layers {
            let clip = layer.clip.iter().map(|(path, _)| path_bounds(path, layer.transform));
            let mask =
                layer.mask.iter().map(|it| Some(layer.transform.transform_rect_bbox(it.shape.bounds()?)));
            let outer = layer.parent.map_or(Some(EVERYWHERE), |parent| limits[parent]);
            limits.push(clip.chain(mask).fold(outer, |all, one| overlap(all?, one?)));
        }
        let seen = |piece: &Piece| {
            let limit = piece.layer.map_or(Some(EVERYWHERE), |layer| limits[layer])?;
            overlap(limit, measure(piece)?)
        };
        self.pieces().filter_map(seen).reduce(|all, one| all.union(one))
    }
}

const EVERYWHERE: Rect = Rect::new(f64::NEG_INFINITY, f64::NEG_INFINITY, f64::INFINITY, f64::INFINITY);

pub(super) fn path_bounds(path: &BezPath, transform: Affine) -> Option<Rect> {
    let each = path.segments().map(|segment| (transform * segment).bounding_box());
    each.reduce(|all, one| all.union(one))
}

fn overlap(a: Rect, b: Rect) -> Option<Rect> {
    a.overlaps(b).then(|| a.intersect(b))
}

/// Straight lines from each point to the next.
pub(crate) fn polyline(points: impl IntoIterator<Item = Point>, is_closed: bool) -> BezPath {
    let mut path = BezPath::new();
    for point in points {
        if path.elements().is_empty() { path.move_to(point) } else { path.line_to(point) }
    }
    if is_closed && !path.elements().is_empty() {
        path.close_path();
    }
    path
}
