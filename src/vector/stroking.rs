//! A shape's curves as lines: a stretch of them, with dashes and arrowheads.

use std::ops::Range;

use kurbo::{BezPath, Cap, Point, Rect, Shape as _, Stroke};

use super::measured::{Measured, norm};
use super::shape::path_bounds;
use super::{Blend, Brush, Layer, Line, Part, Piece, Shape, polyline};

/// Half the width of an arrowhead, in its lengths.
const HEAD_SPREAD: f64 = 0.4;
/// How far the line goes on under a head, in its lengths, so that no seam shows.
const TUCK: f64 = 0.15;

pub(crate) struct Stroking {
    pub style: Stroke,
    /// As shares of the length of all the curves.
    pub stretch: Range<f64>,
    /// Whether each contour has a head at its start, and at its end.
    pub heads: [bool; 2],
    pub head_length: f64,
}

impl Line {
    /// At most how many dashes it makes of a path.
    pub fn dashes_along(&self, path: &BezPath) -> usize {
        let pattern = &self.style.dash_pattern;
        let period: f64 = pattern.iter().sum();
        if period <= 0.0 {
            return 0;
        }
        let length: f64 = Measured::contours(path).iter().map(Measured::length).sum();
        (length / period * pattern.len() as f64 / 2.0).min(1e12) as usize
    }
}

impl Shape {
    /// Its curves as lines in the pen's colour, with the same parts. Lengths are in the shape's space.
    pub fn stroked(&self, how: &Stroking) -> Shape {
        let mut shape = Shape { layers: self.unframed_layers(), baseline: self.baseline, ..Shape::default() };
        shape.layers.iter_mut().for_each(|layer| layer.blend = Blend::Normal);
        let is_plain =
            how.stretch == (0.0..1.0) && how.heads == [false; 2] && how.style.dash_pattern.is_empty();
        let paths = self.seamless_paths();
        let measure = |path: &BezPath| if is_plain { Vec::new() } else { Measured::contours(path) };
        let contours: Vec<Vec<Measured>> = paths.iter().map(measure).collect();
        let total = contours.iter().flatten().fold(0.0, |total, contour| total + contour.length());
        let (from, upto) = (how.stretch.start * total, how.stretch.end * total);

        let (mut contours, mut passed) = (paths.into_iter().zip(contours), 0.0);
        for part in &self.parts {
            let mut pieces = Vec::new();
            for (piece, (path, contours)) in part.pieces.iter().zip(&mut contours) {
                let first = pieces.len();
                if is_plain {
                    pieces.push(Piece::stroked(path, Brush::PEN, how.style.clone()));
                }
                for contour in contours {
                    let (start, end) = (passed, passed + contour.length());
                    passed = end;
                    let is_whole = from <= start && upto >= end && !how.stretch.is_empty();
                    if is_whole {
                        how.add(&contour, 0.0..contour.length(), &mut pieces);
                    } else if from.max(start) < upto.min(end) {
                        how.add(&contour, from.max(start) - start..upto.min(end) - start, &mut pieces);
                    }
                }
                pieces[first..].iter_mut().for_each(|it| it.layer = piece.layer);
            }
            shape.parts.push(part.with(pieces));
        }
        shape
    }

    /// Its layers, without the boxes that only frame their curves, as an SVG's does. Those would cut off half the width of
    /// a line along their sides.
    pub fn unframed_layers(&self) -> Vec<Layer> {
        let mut contents: Vec<Option<Rect>> = vec![None; self.layers.len()];
        for piece in self.pieces().filter(|piece| piece.layer.is_some()) {
            let Some(own) = path_bounds(&piece.path, piece.transform) else { continue };
            for layer in self.layers_round(piece.layer) {
                contents[layer] = Some(contents[layer].map_or(own, |all| all.union(own)));
            }
        }
        let unframed = |(layer, contents): (&Layer, Option<Rect>)| {
            let only_frames = |clip: &BezPath| {
                let (area, bounds) =
                    ((layer.transform * clip).area(), (layer.transform * clip).control_box());
                let roomy = bounds.inflate(1e-5 * bounds.width(), 1e-5 * bounds.height());
                area.abs() >= 0.999_999 * bounds.area() && contents.is_some_and(|it| roomy.contains_rect(it))
            };
            Layer { clip: layer.clip.clone().filter(|(clip, _)| !only_frames(clip)), ..layer.clone() }
        };
        self.layers.iter().zip(contents).map(unframed).collect()
    }
}

impl Part {
    /// The same part, with other pieces.
    pub fn with(&self, pieces: Vec<Piece>) -> Part {
        Part { pieces, ..self.clone() }
    }
}

impl Stroking {
    /// Adds the line along a stretch of one contour, and its heads.
    fn add(&self, contour: &Measured, mut shown: Range<f64>, pieces: &mut Vec<Piece>) {
        let mut style = self.style.clone();
        let mut heads = BezPath::new();
        let count = self.heads.iter().filter(|&&has| has).count();
        if count > 0 {
            // An arrow that is too short for its heads shrinks as a whole.
            let room = (shown.end - shown.start) / count as f64;
            let length = self.head_length.min(room / 1.5);
            if length <= 0.0 {
                return;
            }
            style.width *= length / self.head_length;
            let ends =
                [(&mut shown.start, 1.0, &mut style.start_cap), (&mut shown.end, -1.0, &mut style.end_cap)];
            for ((end, inwards, cap), _) in ends.into_iter().zip(self.heads).filter(|(_, has)| *has) {
                let (corners, back) = head(contour, *end, inwards, length, room);
                heads.extend(polyline(corners, true));
                *end += inwards * back * (1.0 - TUCK);
                if style.dash_pattern.is_empty() {
                    *cap = Cap::Butt;
                }
            }
        }

        let period: f64 = style.dash_pattern.iter().sum::<f64>() * (1 + style.dash_pattern.len() % 2) as f64;
        if period > 0.0 {
            // A whole number of dashes goes round a closed contour, so that none is odd.
            let turns = contour.length() / period;
            let fit = if contour.is_closed && turns >= 1.0 { turns / turns.round() } else { 1.0 };
            style.dash_pattern.iter_mut().for_each(|dash| *dash *= fit);
            // Dashes stay where they are while the stretch moves.
            style.dash_offset = (shown.start + style.dash_offset * fit).rem_euclid(period * fit);
        }

        let mut path = BezPath::new();
        contour.add_stretch(&mut path, shown);
        match pieces.last_mut() {
            _ if path.is_empty() => {}
            Some(Piece { path: last, line: Some(line), layer: None, .. }) if line.style == style => {
                std::sync::Arc::make_mut(last).extend(path);
            }
            _ => pieces.push(Piece::stroked(path, Brush::PEN, style)),
        }
        if count > 0 {
            pieces.push(Piece::filled(heads, Brush::PEN));
        }
    }
}

/// The corners of a head whose tip is at a distance along a contour, and how far from there the contour leaves its base.
/// The base is centred on the contour, so the head sits squarely on a tight curve, and swings smoothly round a corner.
fn head(contour: &Measured, tip_at: f64, inwards: f64, length: f64, room: f64) -> ([Point; 3], f64) {
    let tip = contour.point(tip_at);
    let behind = |back: f64| contour.point(tip_at + inwards * back) - tip;
    let (mut near, mut far) = (length, room.min(2.0 * length));
    if norm(behind(near)) < length * (1.0 - 1e-9) {
        for _ in 0..16 {
            let middle = near.midpoint(far);
            *(if norm(behind(middle)) < length { &mut near } else { &mut far }) = middle;
        }
    }
    let (base, aside) = (tip + behind(near), behind(near).turn_90() * HEAD_SPREAD);
    ([tip, base - aside, base + aside], near)
}
