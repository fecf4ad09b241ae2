//! What pieces and parts are told apart by: hashes of their paths, kinds, sizes and colours, and their boxes.

use std::collections::BTreeMap;
use std::sync::Arc;

use kurbo::{BezPath, ParamCurve, PathEl, PathSeg, Rect};

use crate::base::random::{combine, combine_number};
use crate::vector::measured::norm;
use crate::vector::{Ink, Piece};

/// What is known of each path, by its address, so that a glyph is gone through once however often it is used.
#[derive(Default)]
pub(super) struct Paths(BTreeMap<usize, (u64, Rect)>);

impl Paths {
    /// A hash of its content, and the box round its control points. It must outlive this.
    pub fn facts(&mut self, path: &Arc<BezPath>) -> (u64, Rect) {
        *self.0.entry(Arc::as_ptr(path).addr()).or_insert_with(|| {
            let add = |hash: u64, element: &PathEl| match *element {
                PathEl::MoveTo(p) => numbers(combine(hash, 1), &[p.x, p.y]),
                PathEl::LineTo(p) => numbers(combine(hash, 2), &[p.x, p.y]),
                PathEl::QuadTo(p, q) => numbers(combine(hash, 3), &[p.x, p.y, q.x, q.y]),
                PathEl::CurveTo(p, q, r) => numbers(combine(hash, 4), &[p.x, p.y, q.x, q.y, r.x, r.y]),
                PathEl::ClosePath => combine(hash, 5),
            };
            (path.elements().iter().fold(0, add), path.control_box())
        })
    }

    /// Roughly, in their shape's space. `None` if they have no curves.
    pub fn bounds(&mut self, pieces: &[Piece]) -> Option<Rect> {
        let drawn = pieces.iter().filter(|piece| piece.path.elements().len() > 1);
        drawn
            .map(|piece| piece.transform.transform_rect_bbox(self.facts(&piece.path).1))
            .reduce(|a, b| a.union(b))
    }
}

pub(super) fn numbers(hash: u64, numbers: &[f64]) -> u64 {
    numbers.iter().copied().fold(hash, combine_number)
}

/// Each of its hashes includes the one before.
#[derive(Clone, Copy, Default)]
pub(super) struct Look {
    pub bounds: Rect,
    /// The same for all triangles, or all ellipses, that are filled and stroked alike.
    pub family: u64,
    /// The same for copies, however they are moved, turned and mirrored.
    pub congruence: u64,
    pub colored: u64,
}

impl Look {
    pub fn of(pieces: &[Piece], bounds: Rect) -> Look {
        let (mut family, mut colors, mut length, mut area) = (0, 0, 0.0, 0.0);
        for piece in pieces {
            let mut counts = [0, 0, u64::from(piece.fill.is_some()), u64::from(piece.line.is_some())];
            let mut swept = 0.0;
            for segment in piece.path.segments() {
                let segment = piece.transform * segment;
                let points =
                    [segment.start(), segment.eval(0.5), segment.end()].map(|it| it - bounds.center());
                counts[usize::from(matches!(segment, PathSeg::Line(_)))] += u64::from(points[0] != points[1]);
                length += norm(points[1] - points[0]) + norm(points[2] - points[1]);
                swept += points[0].cross(points[1]) + points[1].cross(points[2]);
            }
            area += if piece.fill.is_some() { swept.abs() } else { 0.0 };
            family = counts.into_iter().fold(family, combine);
            colors = combine(colors, color_of(piece));
        }
        let congruence = [length, area].into_iter().map(rounded).fold(family, combine);
        Look { bounds, family, congruence, colored: combine(congruence, colors) }
    }

    pub fn size(&self) -> f64 {
        norm(self.bounds.size().to_vec2())
    }

    /// The same for a copy in the same place.
    pub fn placed(&self) -> u64 {
        let center = (self.bounds.center().to_vec2() * (997.0 / self.size().max(1e-100))).round();
        numbers(self.congruence, &[center.x, center.y])
    }

    /// How ill one would turn into the other. `frames` are the boxes round all that each is among.
    pub fn unlikeness([a, b]: [&Look; 2], frames: [Rect; 2]) -> f64 {
        let [(first, own), (second, other)] = [(a, frames[0]), (b, frames[1])].map(|(look, frame)| {
            let scale = 1.0 / norm(frame.size().to_vec2()).max(1e-100);
            ((look.bounds.center() - frame.center()) * scale, look.bounds.size().to_vec2() * scale)
        });
        (first - second).hypot2() + (own - other).hypot2() + if a.family == b.family { 0.0 } else { 0.05 }
    }
}

/// A hash of its solid colours.
pub(super) fn color_of(piece: &Piece) -> u64 {
    let brushes = piece.fill.iter().chain(piece.line.iter().map(|line| &line.brush));
    brushes.fold(0, |hash, brush| match brush.ink {
        Ink::Solid { color, of_pen } => numbers(hash, &[color.r, color.g, color.b, of_pen]),
        _ => combine(hash, 1),
    })
}

/// To the nearest number of 12 bits.
fn rounded(number: f64) -> u64 {
    (u64::from((number as f32).to_bits()) + (1 << 10)) >> 11
}
