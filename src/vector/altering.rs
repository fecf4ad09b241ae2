//! Altered copies of shapes: some of the parts, faded, with transforms worked in, or warped.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use kurbo::{Affine, BezPath, CubicBez, ParamCurve, PathSeg, Point, Rect};

use super::measured::{add_contour, norm, split};
use super::{Brush, Ink, Layer, Piece, Shape};

/// A function of a point, which may fail.
pub(crate) type Warp<'a, E> = &'a mut dyn FnMut(Point) -> Result<Point, E>;

/// How far a warped curve may be off, as a share of the warped shape's size: a tenth of a pixel on a full screen.
const WARP_TOLERANCE: f64 = 5e-5;
/// A curve as long as the shape is wide is first cut into this many, so that ripples are not stepped over.
const FIRST_CUTS: f64 = 7.0;
const MOST_HALVINGS: u32 = 8;

impl Brush {
    pub(super) fn transform(&mut self, by: Affine) {
        match &mut self.ink {
            Ink::Solid { .. } => {}
            Ink::Gradient(gradient) => Arc::make_mut(gradient).transform = by * gradient.transform,
            Ink::Image(image) => image.transform = by * image.transform,
        }
    }
}

impl Piece {
    /// With its transform worked into its path, inks and line. A stretched line becomes an even one.
    pub fn baked(&self) -> Piece {
        if self.transform == Affine::IDENTITY {
            return self.clone();
        }
        let mut piece = Piece { path: self.placed().into(), transform: Affine::IDENTITY, ..self.clone() };
        piece.brushes_mut().for_each(|brush| brush.transform(self.transform));
        if let Some(line) = &mut piece.line {
            let scale = self.transform.determinant().abs().sqrt();
            let style = &mut line.style;
            let lengths =
                [&mut style.width, &mut style.dash_offset].into_iter().chain(&mut style.dash_pattern);
            lengths.for_each(|length| *length *= scale);
        }
        piece
    }
}

impl Shape {
    /// Moves its curves and inks, while its lines keep their widths and dashes.
    pub fn stretched(&self, by: Affine) -> Shape {
        let mut shape = self.clone().transformed(by);
        let lined = shape.pieces_mut().zip(self.pieces()).filter(|(piece, _)| piece.line.is_some());
        for (piece, before) in lined {
            *piece = piece.baked();
            if let (Some(line), Some(before)) = (&mut piece.line, before.baked().line) {
                line.style = before.style;
            }
        }
        shape
    }

    /// The parts at these rising indices, with only the layers that they are in.
    pub fn subset(&self, indices: &[usize]) -> Shape {
        let mut shape = Shape::of(indices.iter().map(|&index| self.parts[index].clone()).collect());
        shape.baseline = self.baseline;
        let used: BTreeSet<usize> = shape.pieces().flat_map(|piece| self.layers_round(piece.layer)).collect();
        let places: BTreeMap<usize, usize> = used.iter().copied().zip(0..).collect();
        let renumbered = |layer: Option<usize>| layer.map(|layer| places[&layer]);
        shape.pieces_mut().for_each(|piece| piece.layer = renumbered(piece.layer));
        let kept = used.iter().map(|&layer| &self.layers[layer]);
        shape.layers =
            kept.map(|layer| Layer { parent: renumbered(layer.parent), ..layer.clone() }).collect();
        shape
    }

    /// Faded as one, so that its pieces do not show through each other.
    pub fn faded(mut self, opacity: f64) -> Shape {
        let inks = self.pieces_mut().flat_map(Piece::brushes_mut).count();
        if inks <= 1 || opacity == 1.0 {
            self.pieces_mut().flat_map(Piece::brushes_mut).for_each(|brush| brush.opacity *= opacity);
            return self;
        }
        let mut shape = Shape { layers: vec![Layer { opacity, ..Layer::default() }], ..Shape::default() };
        shape.append(self, Some(0));
        shape
    }

    /// With every point of its curves, clips and masks moved. Inks stay where they were.
    pub fn warped<E>(&self, warp: Warp<E>) -> Result<Shape, E> {
        let Some(before) = self.bounds() else { return Ok(self.clone()) };
        // The size afterwards, from a few of its own points, as the function need not hold elsewhere.
        let mut after: Option<Rect> = None;
        let curves =
            self.pieces().flat_map(|piece| piece.path.segments().map(|curve| piece.transform * curve));
        for curve in curves.step_by(1 + self.size() / 64) {
            for t in [0.0, 0.4, 1.0] {
                let point = warp(curve.eval(t))?;
                after = Some(after.unwrap_or(Rect::from_points(point, point)).union_pt(point));
            }
        }
        let [size, new_size] = [before, after.unwrap_or(before)].map(|it| it.width().max(it.height()));
        self.warped_within(warp, size, WARP_TOLERANCE * if new_size > 0.0 { new_size } else { size })
    }

    fn warped_within<E>(&self, warp: Warp<E>, size: f64, tolerance: f64) -> Result<Shape, E> {
        let mut shape = Shape { baseline: None, ..self.clone() };
        shape.parts.iter_mut().for_each(|part| part.likeness = None);
        for piece in shape.pieces_mut() {
            *piece = piece.baked();
            piece.path = warped_path(&piece.path, warp, size, tolerance)?.into();
        }
        for layer in &mut shape.layers {
            let at = std::mem::take(&mut layer.transform);
            if let Some((clip, _)) = &mut layer.clip {
                *clip = warped_path(&(at * &**clip), warp, size, tolerance)?.into();
            }
            if let Some(mask) = &mut layer.mask {
                mask.shape =
                    Shape::clone(&mask.shape).transformed(at).warped_within(warp, size, tolerance)?.into();
            }
        }
        Ok(shape)
    }
}

fn warped_path<E>(path: &BezPath, warp: Warp<E>, size: f64, tolerance: f64) -> Result<BezPath, E> {
    let mut warped = BezPath::new();
    for (curves, is_closed) in split(path) {
        let mut fitted = Vec::new();
        for curve in curves {
            let reach = norm(curve.eval(0.5) - curve.start()) + norm(curve.end() - curve.eval(0.5));
            let cuts = ((FIRST_CUTS * reach / size).ceil().min(4.0 * FIRST_CUTS) as usize).max(1);
            fit_cubics(&mut |t| warp(curve.eval(t)), cuts, tolerance, &mut fitted)?;
        }
        add_contour(&mut warped, fitted, is_closed);
    }
    Ok(warped)
}

/// Adds cubics that follow a function from 0 to 1, starting from `cuts` even stretches. Each passes through four of its
/// points, and is halved until it passes near the three between them.
pub(crate) fn fit_cubics<E>(
    function: &mut dyn FnMut(f64) -> Result<Point, E>,
    cuts: usize,
    tolerance: f64,
    curves: &mut Vec<PathSeg>,
) -> Result<(), E> {
    for cut in 0..cuts {
        let mut at = |share: f64| function((cut as f64 + share) / cuts as f64);
        let mut waiting = vec![(0.0, 0, [at(0.0)?, at(1.0 / 3.0)?, at(2.0 / 3.0)?, at(1.0)?])];
        while let Some((start, halvings, [a, b, c, d])) = waiting.pop() {
            let span = 1.0 / f64::from(1 << halvings);
            let control = |end: Point, near: Point, far: Point, other: Point| {
                end + (3.0 * (near - end) - 1.5 * (far - end) + (other - end) / 3.0)
            };
            let cubic = CubicBez::new(a, control(a, b, c, d), control(d, c, b, a), d);
            let shares = [1.0 / 6.0, 0.5, 5.0 / 6.0];
            let mut between = [Point::ORIGIN; 3];
            for (point, share) in between.iter_mut().zip(shares) {
                *point = at(start + share * span)?;
            }
            let is_off =
                between.iter().zip(shares).any(|(&point, t)| norm(cubic.eval(t) - point) > tolerance);
            if is_off && halvings < MOST_HALVINGS {
                waiting.push((start + span / 2.0, halvings + 1, [between[1], c, between[2], d]));
                waiting.push((start, halvings + 1, [a, between[0], b, between[1]]));
            } else {
                // At a jump, a cubic would overshoot.
                curves.push(if is_off { kurbo::Line::new(a, d).into() } else { cubic.into() });
            }
        }
    }
    Ok(())
}
