//! Colours, gradients and images as SVG.

use std::fmt::Write;
use std::sync::Arc;

use base64::Engine;
use kurbo::{Affine, Point, Shape as _};

use super::numbers::{matrix, number, precise};
use super::{Pass, Writer};
use crate::geometry::color::Color;
use crate::io::export::png;
use crate::scene::Picture;
use crate::vector::{Beyond, Blend, Brush, Course, Gradient, Image, Ink, Piece, Shape, stretch_of};

/// The most pixels each way of a gradient that is written as an image.
const SWEEP_SIDE: usize = 1024;
const WHITE: Color = Color { r: 1.0, g: 1.0, b: 1.0, a: 1.0 };

/// The attributes of a colour and of its opacity.
pub(super) fn solid(name: &str, opacity_name: &str, color: Color) -> String {
    let [r, g, b] = [color.r, color.g, color.b].map(|level| (level * 255.0).round() as u8);
    format!(" {name}=\"#{r:02x}{g:02x}{b:02x}\"{}", opacity(opacity_name, color.a))
}

fn opacity(name: &str, opacity: f64) -> String {
    if opacity < 1.0 { format!(" {name}=\"{}\"", number(opacity.max(0.0), 3)) } else { String::new() }
}

impl Pass {
    fn color(self, color: Color) -> Color {
        if self.is_white { Color { a: color.a, ..WHITE } } else { color }
    }
}

impl Writer {
    /// The attributes of a `fill` or a `stroke`.
    pub(super) fn brush(&mut self, name: &str, brush: &Brush, piece: &Piece, pass: Pass) -> String {
        let opacity_name = format!("{name}-opacity");
        let id = match &brush.ink {
            Ink::Solid { .. } => {
                return solid(name, &opacity_name, pass.color(brush.color(WHITE).unwrap_or(WHITE)));
            }
            Ink::Gradient(gradient) => self.gradient(gradient, piece, pass),
            Ink::Image(image) => self.pattern(image, pass),
        };
        format!(" {name}=\"url(#{id})\"{}", opacity(&opacity_name, brush.opacity))
    }

    fn gradient(&mut self, gradient: &Arc<Gradient>, piece: &Piece, pass: Pass) -> String {
        let transform = pass.transform * gradient.transform;
        let attributes = |names: &[&str], values: &[f64]| {
            let most = values.iter().fold(0.0, |most: f64, it| most.max(it.abs()));
            let each =
                names.iter().zip(values).map(|(name, it)| format!(" {name}=\"{}\"", precise(*it, most)));
            each.collect::<Vec<_>>().concat()
        };
        let (tag, mut rest) = match gradient.course {
            Course::Linear { from, to } => {
                ("linearGradient", attributes(&["x1", "y1", "x2", "y2"], &[from.x, from.y, to.x, to.y]))
            }
            Course::Radial { from: (focus, least), to: (Point { x, y }, radius) } => {
                let count = if focus == Point::new(x, y) && least == 0.0 { 3 } else { 6 };
                let values = [x, y, radius, focus.x, focus.y, least];
                ("radialGradient", attributes(&["cx", "cy", "r", "fx", "fy", "fr"], &values[..count]))
            }
            Course::Sweep { .. } => return self.sweep(gradient, piece, pass),
        };
        _ = write!(rest, " gradientUnits=\"userSpaceOnUse\" gradientTransform=\"{}\"", matrix(transform));
        rest += match gradient.beyond {
            Beyond::Hold => ">",
            Beyond::Repeat => " spreadMethod=\"repeat\">",
            Beyond::Mirror => " spreadMethod=\"reflect\">",
        };
        for (offset, color) in &gradient.stops {
            let color = solid("stop-color", "stop-opacity", pass.color(*color));
            _ = write!(rest, "<stop offset=\"{}\"{color}/>", number(*offset, 5));
        }
        self.define(tag, format!("{rest}</{tag}>"))
    }

    /// SVG has no gradient round a point, so it is painted as far as the piece reaches.
    fn sweep(&mut self, gradient: &Arc<Gradient>, piece: &Piece, pass: Pass) -> String {
        let scale = stretch_of(piece.transform);
        let margin = 4.0 / scale
            + piece.line.as_ref().map_or(0.0, |it| it.style.width * it.style.miter_limit.max(1.0));
        let area = piece.path.control_box().inflate(margin, margin);
        let [width, height] =
            [area.width(), area.height()].map(|side| ((side * scale) as usize).clamp(1, SWEEP_SIDE));
        let to_pixels = Affine::scale_non_uniform(width as f64 / area.width(), height as f64 / area.height())
            * Affine::translate(-area.origin().to_vec2());
        let piece = Piece::filled(area.to_path(0.1), Brush::of(Ink::Gradient(gradient.clone())));
        let picture = Shape::from(Piece { transform: to_pixels, ..piece }).picture((width, height));
        let image = Image {
            picture: Arc::new(picture),
            transform: to_pixels.inverse(),
            beyond: Beyond::Repeat,
            is_smooth: true,
        };
        self.pattern(&image, pass)
    }

    fn pattern(&mut self, image: &Image, pass: Pass) -> String {
        let (id, mut size) = (self.image(image, pass.is_white), (image.picture.width, image.picture.height));
        let mut tile = format!("<use xlink:href=\"#{id}\"{}/>", smoothing(image));
        if image.beyond == Beyond::Mirror {
            size = (2 * size.0, 2 * size.1);
            for (x, y) in [(-1, 1), (1, -1), (-1, -1)] {
                let (right, down) = (size.0 * usize::from(x < 0), size.1 * usize::from(y < 0));
                let flip = format!("matrix({x} 0 0 {y} {right} {down})");
                _ = write!(tile, "<use xlink:href=\"#{id}\" transform=\"{flip}\"{}/>", smoothing(image));
            }
        }
        let ((width, height), transform) = (size, matrix(pass.transform * image.transform));
        let rest = format!(
            " patternUnits=\"userSpaceOnUse\" width=\"{width}\" height=\"{height}\" \
             patternTransform=\"{transform}\">{tile}</pattern>"
        );
        self.define("pattern", rest)
    }

    /// The attributes of a `use` that shows it once.
    pub(super) fn placed_image(
        &mut self,
        image: &Image,
        alpha: f64,
        transform: Affine,
        is_white: bool,
    ) -> String {
        let (id, transform) = (self.image(image, is_white), matrix(transform * image.transform));
        format!(
            " xlink:href=\"#{id}\" transform=\"{transform}\"{}{}",
            opacity("opacity", alpha),
            smoothing(image)
        )
    }

    fn image(&mut self, image: &Image, is_white: bool) -> String {
        let key = (Arc::as_ptr(&image.picture).addr(), is_white);
        if let Some((id, _)) = self.images.get(&key) {
            return id.clone();
        }
        let Picture { width, height, ref pixels } = *image.picture;
        let whitened = is_white.then(|| Picture {
            width,
            height,
            pixels: pixels.iter().map(|it| [255, 255, 255, it[3]]).collect(),
        });
        let bytes = png::bytes(whitened.as_ref().unwrap_or(&image.picture)).unwrap_or_default();
        let digits = base64::engine::general_purpose::STANDARD.encode(bytes);
        let rest =
            format!(" width=\"{width}\" height=\"{height}\" xlink:href=\"data:image/png;base64,{digits}\"/>");
        let id = self.define("image", rest);
        self.images.insert(key, (id.clone(), image.picture.clone()));
        id
    }
}

fn smoothing(image: &Image) -> &'static str {
    if image.is_smooth {
        ""
    } else {
        " image-rendering=\"optimizeSpeed\" style=\"image-rendering:pixelated\""
    }
}

pub(super) fn blend(blend: Blend) -> &'static str {
    match blend {
        Blend::Normal => "normal",
        Blend::Multiply => "multiply",
        Blend::Screen => "screen",
        Blend::Overlay => "overlay",
        Blend::Darken => "darken",
        Blend::Lighten => "lighten",
        Blend::ColorDodge => "color-dodge",
        Blend::ColorBurn => "color-burn",
        Blend::HardLight => "hard-light",
        Blend::SoftLight => "soft-light",
        Blend::Difference => "difference",
        Blend::Exclusion => "exclusion",
        Blend::Hue => "hue",
        Blend::Saturation => "saturation",
        Blend::Color => "color",
        Blend::Luminosity => "luminosity",
        Blend::Add => "plus-lighter",
    }
}
