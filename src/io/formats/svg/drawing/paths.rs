//! A path with its fill and its stroke, as pieces.

use std::sync::Arc;

use kurbo::{Affine, BezPath, Join, PathEl, PathSeg, Rect, Shape as _};
use usvg::Paint;

use super::{Drawer, Place};
use crate::io::formats::svg::sketch::Sketch;
use crate::io::formats::svg::{Flaw, inks};
use crate::vector::{Brush, Ink, Line, Piece, Shape, norm};

/// In one file. Each is stroked anew in every frame.
const MOST_DASHES: f64 = 1e6;

impl Drawer<'_> {
    pub(super) fn path(&mut self, source: &usvg::Path, place: Place) -> Result<Sketch, Flaw> {
        if !source.is_visible() {
            return Ok(Sketch::default());
        }
        // The uses of one clip or mask share their curves.
        let known = self.paths.entry(std::ptr::from_ref(source.data()).addr());
        let path = known.or_insert_with(|| Arc::new(inks::path(source.data()))).clone();
        let mut piece = Piece { path, transform: place.transform, ..Piece::default() };
        let is_a_line = matches!(piece.path.elements(), [PathEl::MoveTo(_), PathEl::LineTo(_)]);
        if let Some(fill) = source.fill().filter(|_| !is_a_line) {
            piece.fill = self.brush(fill.paint(), fill.opacity().get(), place)?;
            piece.rule = inks::rule(fill.rule());
        }
        let mut reach = (piece.transform * &*piece.path).bounding_box();
        if let Some(stroke) = source.stroke()
            && let Some(brush) = self.brush(stroke.paint(), stroke.opacity().get(), place)?
        {
            let style = self.dashed(inks::style(stroke), &piece.path, place);
            piece.line = Some(Line { brush, style });
            let is_unscaled =
                self.element(place).and_then(|it| it.get("vector-effect")) == Some("non-scaling-stroke");
            if is_unscaled && !place.is_aside {
                piece = unscaled(piece, self.setting.viewport.zoom);
            }
            reach = stroked_reach(&piece, reach, Some(source).filter(|_| !is_unscaled));
            self.count_dashes(&piece, place)?;
        }
        let pieces = match (&piece.fill, &piece.line, source.paint_order()) {
            (None, None, _) => return Ok(Sketch::default()),
            (Some(_), Some(_), usvg::PaintOrder::StrokeAndFill) => {
                vec![Piece { fill: None, ..piece.clone() }.into(), Piece { line: None, ..piece }.into()]
            }
            _ => vec![piece.into()],
        };
        Ok(self.sketch(Shape::of(pieces), Some(reach)))
    }

    fn brush(&mut self, paint: &Paint, opacity: f32, place: Place) -> Result<Option<Brush>, Flaw> {
        let pen = self.setting.pen;
        let stops = match paint {
            Paint::LinearGradient(gradient) => gradient.stops(),
            Paint::RadialGradient(gradient) => gradient.stops(),
            _ => &[],
        };
        if stops.iter().any(|stop| Some(stop.color()) == pen) {
            self.warn(place, "in a gradient, `currentColor` is black, and not the pen's colour");
        }
        let ink = match paint {
            Paint::Color(color) if Some(*color) != pen => {
                Ink::Solid { color: inks::color(*color, 1.0), of_pen: 0.0 }
            }
            Paint::Color(_) if place.is_aside => {
                Ink::Solid { color: inks::color(usvg::Color::black(), 1.0), of_pen: 0.0 }
            }
            Paint::Color(_) => Brush::PEN.ink,
            Paint::LinearGradient(gradient) => inks::linear(gradient),
            Paint::RadialGradient(gradient) => inks::radial(gradient),
            Paint::Pattern(pattern) => match self.pattern(pattern, place)? {
                Some(ink) => ink,
                None => return Ok(None),
            },
        };
        Ok(Some(Brush { ink, opacity: opacity.into() }))
    }

    /// With its dashes measured by the element's `pathLength`, if it has one.
    fn dashed(&self, style: kurbo::Stroke, path: &BezPath, place: Place) -> kurbo::Stroke {
        let stated = self.element(place).and_then(|it| it.get("pathLength")?.parse::<f64>().ok());
        let Some(stated) = stated.filter(|it| *it > 0.0 && !style.dash_pattern.is_empty()) else {
            return style;
        };
        let accuracy = 1e-7 * rough_length(path);
        let scale = f64::from(path.perimeter(accuracy) as f32) / stated;
        if scale.is_normal() { kurbo::Stroke { width: style.width, ..scaled(style, scale) } } else { style }
    }

    fn count_dashes(&mut self, piece: &Piece, place: Place) -> Result<(), Flaw> {
        let Some(pattern) = piece.line.as_ref().map(|it| &it.style.dash_pattern).filter(|it| !it.is_empty())
        else {
            return Ok(());
        };
        let rounds = rough_length(&piece.path) / pattern.iter().sum::<f64>();
        self.dashes += (rounds + 1.0) * (pattern.len() / 2) as f64;
        if self.dashes <= MOST_DASHES {
            return Ok(());
        }
        Err(self.flaw(
            place,
            format!("it has more than {MOST_DASHES} dashes; make this `stroke-dasharray` longer"),
        ))
    }
}

/// Through its control points, so never too short.
fn rough_length(path: &BezPath) -> f64 {
    let length = |segment: PathSeg| {
        let curve = segment.to_cubic();
        [curve.p1 - curve.p0, curve.p2 - curve.p1, curve.p3 - curve.p2].map(norm)
    };
    path.segments().flat_map(length).sum()
}

fn scaled(mut style: kurbo::Stroke, scale: f64) -> kurbo::Stroke {
    style.width *= scale;
    style.dash_offset *= scale;
    style.dash_pattern.iter_mut().for_each(|length| *length *= scale);
    style
}

/// The same, with its line measured in the file's pixels, whatever transforms it.
fn unscaled(mut piece: Piece, zoom: f64) -> Piece {
    let transform = piece.transform;
    for brush in piece.brushes_mut() {
        match &mut brush.ink {
            Ink::Solid { .. } => {}
            Ink::Gradient(gradient) => Arc::make_mut(gradient).transform = transform * gradient.transform,
            Ink::Image(image) => image.transform = transform * image.transform,
        }
    }
    let path = Arc::new(piece.placed());
    let line = piece.line.map(|line| Line { style: scaled(line.style, 1.0 / zoom), ..line });
    Piece { path, transform: Affine::IDENTITY, line, ..piece }
}

/// A box round a piece with its line, given that round its curves.
fn stroked_reach(piece: &Piece, curves: Rect, source: Option<&usvg::Path>) -> Rect {
    let Some(Line { style, .. }) = &piece.line else { return curves };
    let mitre = if style.join == Join::Miter { style.miter_limit } else { 1.0 };
    let cap = if style.end_cap == kurbo::Cap::Square { std::f64::consts::SQRT_2 } else { 1.0 };
    let ([a, b, c, d, ..], most) = (piece.transform.as_coeffs(), style.width / 2.0 * mitre.max(cap));
    let generous = curves.inflate(most * (a * a + c * c).sqrt(), most * (b * b + d * d).sqrt());
    let stroked = source.and_then(usvg::Path::stroke_bounding_box);
    stroked.map_or(generous, |it| generous.intersect(piece.transform.transform_rect_bbox(inks::rect(it))))
}
