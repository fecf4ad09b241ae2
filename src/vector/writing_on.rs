//! A shape part of the way through being written: one part after another is traced, and then filled.

use kurbo::{BezPath, Stroke};

use super::measured::Measured;
use super::{Ink, Line, Part, Piece, Shape, norm};

/// The least share of the whole time that a part takes, however many there are, so that each can be seen to grow.
const LEAST_SHARE: f64 = 0.15;
/// The width of the line that traces writing, against the mean size of its letters.
const PENCIL: f64 = 0.025;

/// How far a thing has got when the whole is at `upto`. Its share of the time is `own`, and that of those before it is
/// `before`. Each starts before the last has ended.
fn turn(before: f64, own: f64, upto: f64) -> f64 {
    (upto - (1.0 - LEAST_SHARE) * before) / (LEAST_SHARE + (1.0 - LEAST_SHARE) * own)
}

/// About the diagonal of the box round it.
fn extent(part: &Part) -> f64 {
    let boxes = part.pieces.iter().map(|piece| piece.transform.transform_rect_bbox(piece.path.control_box()));
    boxes.reduce(|all, one| all.union(one)).map_or(0.0, |all| norm(all.size().to_vec2()))
}

/// From 0 at `start` to 1 at `end`.
fn between(start: f64, end: f64, t: f64) -> f64 {
    ((t - start) / (end - start)).clamp(0.0, 1.0)
}

impl Shape {
    /// For an `upto` between 0 and 1.
    pub fn written(&self, upto: f64) -> Shape {
        let letters = self.parts.iter().filter(|part| part.source.is_some() && !part.pieces.is_empty());
        let letter = letters.clone().map(extent).sum::<f64>() / letters.count() as f64;
        // Among writing, a large figure takes longer than a letter, or a graph's numbers would take all the time.
        let weight = |part: &Part| match part.source {
            _ if part.pieces.is_empty() => 0.0,
            None if letter.is_normal() => (extent(part) / letter).sqrt().clamp(1.0, 20.0),
            _ => 1.0,
        };
        let (total, mut before) = (self.parts.iter().map(weight).sum::<f64>(), 0.0);
        let mut shape = Shape { layers: self.layers.clone(), baseline: self.baseline, ..Shape::default() };
        for part in &self.parts {
            let (share, each) = (weight(part) / total, 1.0 / part.pieces.len() as f64);
            let (own, mut pieces) = (turn(before, share, upto), Vec::new());
            let pencil = if part.source.is_some() && letter.is_normal() { PENCIL * letter } else { 0.0 };
            for (index, piece) in part.pieces.iter().enumerate() {
                match turn(index as f64 * each, each, own) {
                    t if t >= 1.0 => pieces.push(piece.clone()),
                    t if t > 0.0 => write(piece, t, pencil, &mut pieces),
                    _ => {}
                }
            }
            before += share;
            shape.parts.push(part.with(pieces));
        }
        shape
    }
}

/// `width` is that of the tracing line in the shape's space, or 0 for a thin one.
fn write(piece: &Piece, t: f64, width: f64, pieces: &mut Vec<Piece>) {
    let Some(fill) = &piece.fill else {
        return pieces.extend(piece.line.clone().map(|line| traced(piece, line, t)));
    };
    let mut inside = Piece { line: None, ..piece.clone() };
    // A picture has no outline worth tracing.
    let is_picture = matches!(fill.ink, Ink::Image(_));
    let filled = if is_picture { t } else { between(0.45, 0.95, t) };
    if filled > 0.0 {
        inside.brushes_mut().for_each(|brush| brush.opacity *= filled);
        pieces.push(inside);
    }
    let pencil = || {
        let mut brush = fill.clone();
        brush.opacity *= 1.0 - between(0.65, 1.0, t);
        let width = Some(width / piece.transform.determinant().abs().sqrt()).filter(|it| it.is_finite());
        (!is_picture).then(|| Line { brush, style: Stroke::new(width.unwrap_or(0.0)) })
    };
    pieces.extend(piece.line.clone().or_else(pencil).map(|line| traced(piece, line, between(0.0, 0.6, t))));
}

/// The first `share` of a piece's length, as a line.
fn traced(piece: &Piece, line: Line, share: f64) -> Piece {
    let whole = Piece { fill: None, line: Some(line), ..piece.clone() };
    if share >= 1.0 {
        return whole;
    }
    let contours = Measured::contours(&piece.path);
    let mut left = share * contours.iter().map(Measured::length).sum::<f64>();
    let mut path = BezPath::new();
    for contour in contours {
        if left > 0.0 {
            contour.add_stretch(&mut path, 0.0..left);
        }
        left -= contour.length();
    }
    Piece { path: path.into(), ..whole }
}
