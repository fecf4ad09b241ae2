//! Arc length, and its inverse: the place that a distance leads to.

use super::{Path, Spot};
use crate::geometry::blend::lerp;
use crate::geometry::roots::solve_rising;

/// A part of a span that is short enough for one quadrature to measure.
#[derive(Clone, Copy, Debug)]
pub(super) struct SpanPiece {
    span: usize,
    from: f64,
    to: f64,
    length: f64,
    /// From the start of the path to the end of this piece.
    reached: f64,
}

/// How far one piece's length may be off, as a share of its span's size.
const TOLERANCE: f64 = 1e-10;
/// Bounds the work at a cusp.
const SHORTEST_PIECE: f64 = 1e-12;

impl Path {
    pub fn length(&self) -> f64 {
        self.pieces().last().map_or(0.0, |piece| piece.reached)
    }

    /// For a `fraction` of the length in 0..1.
    pub(super) fn spot_along(&self, fraction: f64) -> Spot {
        if fraction == 1.0 {
            return Spot { span: self.span_count() - 1, t: 1.0 };
        }
        let (pieces, distance) = (self.pieces(), fraction * self.length());
        let Some(piece) = pieces.get(pieces.partition_point(|piece| piece.reached <= distance)) else {
            return Spot { span: self.span_count() - 1, t: 1.0 };
        };
        let span = self.span(piece.span);
        let left = (piece.length - (piece.reached - distance)).max(0.0);
        let covered = |share| {
            let t = lerp(piece.from, piece.to, share);
            (span.length_between(piece.from, t), span.speed(t) * (piece.to - piece.from))
        };
        let share =
            if fraction.is_nan() { fraction } else { solve_rising(covered, left, left / piece.length) };
        Spot { span: piece.span, t: lerp(piece.from, piece.to, share) }
    }

    /// In order, and without those of no length.
    fn pieces(&self) -> &[SpanPiece] {
        self.lengths.get_or_init(|| {
            let (mut pieces, mut reached) = (Vec::new(), 0.0);
            let mut unmeasured = Vec::new();
            for index in 0..self.span_count() {
                let span = self.span(index);
                if span.direction(0.0).is_none() {
                    continue;
                }
                let (size, far_out) = (span.polygon_length(), span.point_and_velocity(0.0).0.length());
                // Far from the origin, rounding sets the limit.
                let tolerance = TOLERANCE * size + f64::EPSILON * far_out;
                unmeasured.push((0.0, 1.0, span.length_between(0.0, 1.0)));
                while let Some((from, to, length)) = unmeasured.pop() {
                    let middle = (from + to) / 2.0;
                    let halves =
                        [(middle, to), (from, middle)].map(|(a, b)| (a, b, span.length_between(a, b)));
                    if (halves[0].2 + halves[1].2 - length).abs() > tolerance && to - from > SHORTEST_PIECE {
                        unmeasured.extend(halves);
                    } else if length > 0.0 {
                        reached += length;
                        pieces.push(SpanPiece { span: index, from, to, length, reached });
                    }
                }
            }
            pieces
        })
    }
}
