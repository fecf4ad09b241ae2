//! usvg's colours, gradients, strokes and paths as ours.

use std::sync::Arc;

use kurbo::{Affine, BezPath, Cap, Join, PathEl, Point, Rect};
use usvg::tiny_skia_path::{self, PathSegment};

use super::document::Document;
use crate::geometry::color::Color;
use crate::vector::{Beyond, Blend, Course, Gradient, Ink, Rule};

/// Gives `currentColor` a value that the file does not use, by which it is known again. `None` if the file sets it.
pub(super) fn mark_the_pen(document: &mut Document, text: &str) -> Option<usvg::Color> {
    let is_used =
        document.elements.iter().flat_map(|it| &it.properties).any(|(_, value)| value == "currentColor");
    if !is_used || document.elements[0].get("color").is_some_and(|it| it != "inherit") {
        return None;
    }
    let text = text.to_ascii_lowercase();
    let blue = (1..=16).find(|blue| !text.contains(&format!("#0301{blue:02x}")))?;
    document.elements[0].set("color", format!("#0301{blue:02x}"));
    Some(usvg::Color::new_rgb(3, 1, blue))
}

pub(super) fn color(color: usvg::Color, opacity: f32) -> Color {
    let [r, g, b] = [color.red, color.green, color.blue].map(|level| f64::from(level) / 255.0);
    Color { r, g, b, a: opacity.into() }
}

pub(super) fn linear(gradient: &usvg::LinearGradient) -> Ink {
    let (from, to) = (point(gradient.x1(), gradient.y1()), point(gradient.x2(), gradient.y2()));
    match gradient.stops().last() {
        Some(last) if from == to => {
            Ink::Solid { color: color(last.color(), last.opacity().get()), of_pen: 0.0 }
        }
        _ => along(Course::Linear { from, to }, gradient),
    }
}

pub(super) fn radial(gradient: &usvg::RadialGradient) -> Ink {
    let from = (point(gradient.fx(), gradient.fy()), gradient.fr().get().into());
    along(
        Course::Radial { from, to: (point(gradient.cx(), gradient.cy()), gradient.r().get().into()) },
        gradient,
    )
}

fn along(course: Course, gradient: &usvg::BaseGradient) -> Ink {
    let stop = |stop: &usvg::Stop| (stop.offset().get().into(), color(stop.color(), stop.opacity().get()));
    let beyond = match gradient.spread_method() {
        usvg::SpreadMethod::Pad => Beyond::Hold,
        usvg::SpreadMethod::Reflect => Beyond::Mirror,
        usvg::SpreadMethod::Repeat => Beyond::Repeat,
    };
    let (stops, transform) = (gradient.stops().iter().map(stop).collect(), affine(gradient.transform()));
    Ink::Gradient(Arc::new(Gradient { course, stops, beyond, transform }))
}

pub(super) fn style(stroke: &usvg::Stroke) -> kurbo::Stroke {
    let cap = match stroke.linecap() {
        usvg::LineCap::Butt => Cap::Butt,
        usvg::LineCap::Round => Cap::Round,
        usvg::LineCap::Square => Cap::Square,
    };
    let join = match stroke.linejoin() {
        usvg::LineJoin::Miter | usvg::LineJoin::MiterClip => Join::Miter,
        usvg::LineJoin::Round => Join::Round,
        usvg::LineJoin::Bevel => Join::Bevel,
    };
    let dashes: Vec<f64> = stroke.dasharray().unwrap_or_default().iter().map(|&it| it.into()).collect();
    let period: f64 = dashes.iter().sum();
    let style = kurbo::Stroke::new(stroke.width().get().into()).with_caps(cap).with_join(join);
    let style = style.with_miter_limit(stroke.miterlimit().get().into());
    // The dasher walks to its offset a dash at a time, and only forwards.
    let offset = f64::from(stroke.dashoffset()).rem_euclid(period);
    if offset.is_finite() && period.is_finite() { style.with_dashes(offset, dashes) } else { style }
}

pub(super) fn rule(rule: usvg::FillRule) -> Rule {
    match rule {
        usvg::FillRule::NonZero => Rule::NonZero,
        usvg::FillRule::EvenOdd => Rule::EvenOdd,
    }
}

pub(super) fn blend(mode: usvg::BlendMode) -> Blend {
    use usvg::BlendMode as Mode;
    match mode {
        Mode::Normal => Blend::Normal,
        Mode::Multiply => Blend::Multiply,
        Mode::Screen => Blend::Screen,
        Mode::Overlay => Blend::Overlay,
        Mode::Darken => Blend::Darken,
        Mode::Lighten => Blend::Lighten,
        Mode::ColorDodge => Blend::ColorDodge,
        Mode::ColorBurn => Blend::ColorBurn,
        Mode::HardLight => Blend::HardLight,
        Mode::SoftLight => Blend::SoftLight,
        Mode::Difference => Blend::Difference,
        Mode::Exclusion => Blend::Exclusion,
        Mode::Hue => Blend::Hue,
        Mode::Saturation => Blend::Saturation,
        Mode::Color => Blend::Color,
        Mode::Luminosity => Blend::Luminosity,
        Mode::PlusLighter => Blend::Add,
    }
}

fn point(x: f32, y: f32) -> Point {
    Point::new(x.into(), y.into())
}

pub(super) fn affine(it: usvg::Transform) -> Affine {
    Affine::new([it.sx, it.ky, it.kx, it.sy, it.tx, it.ty].map(f64::from))
}

pub(super) fn rect(it: usvg::Rect) -> Rect {
    Rect::from_points(point(it.left(), it.top()), point(it.right(), it.bottom()))
}

pub(super) fn path(data: &tiny_skia_path::Path) -> BezPath {
    let at = |it: tiny_skia_path::Point| point(it.x, it.y);
    let element = |segment| match segment {
        PathSegment::MoveTo(to) => PathEl::MoveTo(at(to)),
        PathSegment::LineTo(to) => PathEl::LineTo(at(to)),
        PathSegment::QuadTo(a, to) => PathEl::QuadTo(at(a), at(to)),
        PathSegment::CubicTo(a, b, to) => PathEl::CurveTo(at(a), at(b), at(to)),
        PathSegment::Close => PathEl::ClosePath,
    };
    data.segments().map(element).collect()
}
