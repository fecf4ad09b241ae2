//! Moving a shape's points through a function that keeps straight lines straight, as on a graph's log axes.

use std::sync::Arc;

use kurbo::{Affine, BezPath, CubicBez, ParamCurve, PathEl, Point, QuadBez};

use super::Shape;

/// How many straight lines a curve becomes.
const CHORDS: u32 = 24;

pub(crate) fn mapped_path(path: &BezPath, map: &dyn Fn(Point) -> Point) -> BezPath {
    let (mut mapped, mut from) = (BezPath::new(), Point::ZERO);
    for element in path.elements() {
        let mut add = |curve: CubicBez| {
            (1..=CHORDS)
                .for_each(|step| mapped.line_to(map(curve.eval(f64::from(step) / f64::from(CHORDS)))));
        };
        match *element {
            PathEl::QuadTo(a, b) => add(QuadBez::new(from, a, b).raise()),
            PathEl::CurveTo(a, b, c) => add(CubicBez::new(from, a, b, c)),
            PathEl::MoveTo(point) => mapped.move_to(map(point)),
            PathEl::LineTo(point) => mapped.line_to(map(point)),
            PathEl::ClosePath => mapped.close_path(),
        }
        from = element.end_point().unwrap_or(from);
    }
    mapped
}

impl Shape {
    /// Its lines keep their widths, and its inks go by `roughly`, which is the nearest that an affine transform gets.
    pub fn mapped(&self, map: &dyn Fn(Point) -> Point, roughly: Affine) -> Shape {
        let mut shape = self.stretched(roughly);
        for (piece, before) in shape.pieces_mut().zip(self.pieces()) {
            *piece = piece.baked();
            piece.path = Arc::new(mapped_path(&before.placed(), map));
        }
        for (layer, before) in shape.layers.iter_mut().zip(&self.layers) {
            let placed = |point: Point| map(before.transform * point);
            layer.transform = Affine::IDENTITY;
            layer.clip.iter_mut().for_each(|(clip, _)| *clip = Arc::new(mapped_path(clip, &placed)));
            let masks = layer.mask.iter_mut();
            masks.for_each(|mask| {
                mask.shape = Arc::new(mask.shape.mapped(&placed, roughly * before.transform))
            });
        }
        shape
    }
}
