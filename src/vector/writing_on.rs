//! A shape part of the way through being written: one part after another is traced, and then filled.

use kurbo::{BezPath, Stroke};

use super::measured::Measured;
use super::{Ink, Line, Piece, Shape};

/// The least share of the whole time that a part takes, however many there are, so that each can be seen to grow.
const LEAST_SHARE: f64 = 0.15;

/// How far one of `count` things has got when the whole is at `upto`. Each starts before the last has ended.
fn turn(index: usize, count: usize, upto: f64) -> f64 {
    let lag = (1.0 - LEAST_SHARE) / count as f64;
    (upto - index as f64 * lag) / (LEAST_SHARE + lag)
}

/// From 0 at `start` to 1 at `end`.
fn between(start: f64, end: f64, t: f64) -> f64 {
    ((t - start) / (end - start)).clamp(0.0, 1.0)
}

impl Shape {
    /// For an `upto` between 0 and 1.
    pub fn written(&self, upto: f64) -> Shape {
        let count = self.parts.iter().filter(|part| !part.pieces.is_empty()).count();
        let mut shape = Shape { layers: self.layers.clone(), baseline: self.baseline, ..Shape::default() };
        let mut index = 0;
        for part in &self.parts {
            let (own, mut pieces) = (turn(index, count, upto), Vec::new());
            for (index, piece) in part.pieces.iter().enumerate() {
                match turn(index, part.pieces.len(), own) {
                    t if t >= 1.0 => pieces.push(piece.clone()),
                    t if t > 0.0 => write(piece, t, &mut pieces),
                    _ => {}
                }
            }
            index += usize::from(!part.pieces.is_empty());
            shape.parts.push(part.with(pieces));
        }
        shape
    }
}

fn write(piece: &Piece, t: f64, pieces: &mut Vec<Piece>) {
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
        (!is_picture).then(|| Line { brush, style: Stroke::new(0.0) })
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
