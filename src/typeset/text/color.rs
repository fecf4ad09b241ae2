//! The glyphs of OpenType's COLR table, versions 0 and 1, as shapes with inks and layers.

use std::sync::Arc;

use kurbo::{Affine, BezPath, Point, Rect, Shape as _};
use skrifa::color::{self, ColorPainter, ColorStop, CompositeMode, Extend, Transform};
use skrifa::raw::types::BoundingBox;
use skrifa::{FontRef, GlyphId, MetadataProvider};

use super::face::Cut;
use super::glyphs::outline;
use crate::geometry::color::Color;
use crate::vector::{Beyond, Blend, Brush, Course, Gradient, Ink, Layer, Mask, Piece, Rule, Shape};

/// In one glyph, masks included. The most intricate flags have a few hundred.
const MOST_PIECES: usize = 10_000;
/// The index that stands for the text's own colour.
const FOREGROUND: u16 = 0xffff;
/// More than any glyph covers, in ems.
const EVERYWHERE: Rect = Rect::new(-4.0, -4.0, 8.0, 4.0);

/// In ems.
pub(super) fn layers(cut: &Cut, font: &FontRef, glyph: GlyphId) -> Option<Shape> {
    let palettes = font.color_palettes();
    let of_record = |it: &color::Color| {
        Color::from_slice(&[it.red, it.green, it.blue, it.alpha].map(|byte| f64::from(byte) / 255.0))
    };
    let palette = palettes.get(0).map_or(Vec::new(), |it| it.colors().iter().map(of_record).collect());
    let (transforms, open) = (vec![Affine::scale(cut.unit)], vec![Open::default()]);
    let mut painter = Painter { cut, font, palette, transforms, open, pieces: 0 };
    font.color_glyphs().get(glyph)?.paint(&cut.location, &mut painter).ok()?;
    let shape = painter.open.swap_remove(0).shape;
    let is_finite = shape.pieces().all(|piece| piece.transform.is_finite());
    (is_finite && painter.pieces <= MOST_PIECES).then_some(shape)
}

/// A clip or a layer that is being drawn in.
#[derive(Default)]
struct Open {
    shape: Shape,
    /// In ems.
    clip: Option<BezPath>,
    is_box: bool,
    mode: Option<CompositeMode>,
}

struct Painter<'a> {
    cut: &'a Cut,
    font: &'a FontRef<'a>,
    palette: Vec<Color>,
    /// To ems; the last is in force.
    transforms: Vec<Affine>,
    /// The first is the glyph itself.
    open: Vec<Open>,
    pieces: usize,
}

impl Painter<'_> {
    fn transform(&self) -> Affine {
        self.transforms[self.transforms.len() - 1]
    }

    fn shape(&mut self) -> &mut Shape {
        &mut self.open.last_mut().expect("the first is never closed").shape
    }

    fn close(&mut self) -> Open {
        if self.open.len() > 1 { self.open.pop().unwrap_or_default() } else { Open::default() }
    }

    fn outline(&self, glyph: GlyphId) -> BezPath {
        if self.pieces > MOST_PIECES {
            return BezPath::new();
        }
        self.transform() * outline(self.font, glyph, (&self.cut.location).into())
    }

    /// `path` is in ems, and `to_ems` is the brush's way there.
    fn add(&mut self, path: BezPath, brush: &color::Brush, to_ems: Affine) {
        self.pieces += 1;
        if self.pieces <= MOST_PIECES && !path.is_empty() && path.is_finite() {
            let piece = Piece::filled(path, self.brush(brush, to_ems));
            self.shape().parts.push(piece.into());
        }
    }

    fn color(&self, index: u16, alpha: f32) -> Color {
        let color = self.palette.get(usize::from(index)).copied().unwrap_or(Color::from_slice(&[1.0; 4]));
        Color { a: color.a * f64::from(alpha).clamp(0.0, 1.0), ..color }
    }

    fn brush(&self, brush: &color::Brush, to_ems: Affine) -> Brush {
        let point = |it: skrifa::raw::types::Point<f32>| Point::new(it.x.into(), it.y.into());
        let (course, stops, extend, transform) = match *brush {
            color::Brush::Solid { palette_index: FOREGROUND, alpha } => {
                return Brush { opacity: f64::from(alpha).clamp(0.0, 1.0), ..Brush::PEN };
            }
            color::Brush::Solid { palette_index, alpha } => {
                return Brush::solid(self.color(palette_index, alpha));
            }
            color::Brush::LinearGradient { p0, p1, color_stops, extend } => {
                (Course::Linear { from: point(p0), to: point(p1) }, color_stops, extend, to_ems)
            }
            color::Brush::RadialGradient { c0, r0, c1, r1, color_stops, extend } => {
                let (from, to) = ((point(c0), r0.max(0.0).into()), (point(c1), r1.max(0.0).into()));
                (Course::Radial { from, to }, color_stops, extend, to_ems)
            }
            // skrifa's angles run clockwise.
            color::Brush::SweepGradient { c0, start_angle, end_angle, color_stops, extend } => {
                let [from, to] = [start_angle, end_angle].map(|degrees| f64::from(degrees).to_radians());
                // Equal angles are a sharp edge.
                let course =
                    Course::Sweep { center: Affine::FLIP_Y * point(c0), from, to: to.max(from + 1e-4) };
                (course, color_stops, extend, to_ems * Affine::FLIP_Y)
            }
        };
        let stop =
            |it: &ColorStop| (f64::from(it.offset).clamp(0.0, 1.0), self.color(it.palette_index, it.alpha));
        let beyond = match extend {
            Extend::Repeat => Beyond::Repeat,
            Extend::Reflect => Beyond::Mirror,
            _ => Beyond::Hold,
        };
        let gradient = Gradient { course, stops: stops.iter().map(stop).collect(), beyond, transform };
        Brush::of(Ink::Gradient(Arc::new(gradient)))
    }
}

fn affine(Transform { xx, yx, xy, yy, dx, dy }: Transform) -> Affine {
    Affine::new([xx, yx, xy, yy, dx, dy].map(f64::from))
}

impl ColorPainter for Painter<'_> {
    fn push_transform(&mut self, transform: Transform) {
        self.transforms.push(self.transform() * affine(transform));
    }

    fn pop_transform(&mut self) {
        self.transforms.truncate((self.transforms.len() - 1).max(1));
    }

    fn push_clip_glyph(&mut self, glyph: GlyphId) {
        self.open.push(Open { clip: Some(self.outline(glyph)), ..Open::default() });
    }

    fn push_clip_box(&mut self, BoundingBox { x_min, y_min, x_max, y_max }: BoundingBox<f32>) {
        let rect = Rect::new(x_min.into(), y_min.into(), x_max.into(), y_max.into());
        self.open.push(Open {
            clip: Some(self.transform() * rect.to_path(0.0)),
            is_box: true,
            ..Open::default()
        });
    }

    fn pop_clip(&mut self) {
        let Open { shape, clip: Some(clip), is_box, .. } = self.close() else { return };
        // Most glyphs have a box that cuts nothing, and a layer is slow to draw.
        let is_idle = is_box && shape.bounds().is_none_or(|all| clip.control_box().contains_rect(all));
        let layer = Layer { clip: Some((Arc::new(clip), Rule::NonZero)), ..Layer::default() };
        self.shape().append(if is_idle { shape } else { within(layer, shape) }, None);
    }

    fn fill(&mut self, brush: color::Brush) {
        let clip = self.open.iter().rev().find_map(|open| open.clip.as_ref());
        self.add(clip.map_or(EVERYWHERE, BezPath::control_box).to_path(0.0), &brush, self.transform());
    }

    fn fill_glyph(&mut self, glyph: GlyphId, of_brush: Option<Transform>, brush: color::Brush) {
        self.add(self.outline(glyph), &brush, self.transform() * of_brush.map_or(Affine::IDENTITY, affine));
    }

    fn push_layer(&mut self, mode: CompositeMode) {
        self.open.push(Open { mode: Some(mode), ..Open::default() });
    }

    fn pop_layer(&mut self) {
        let Open { shape: source, mode: Some(mode), .. } = self.close() else { return };
        let backdrop = std::mem::take(self.shape());
        // These use each shape twice.
        if matches!(mode, CompositeMode::SrcAtop | CompositeMode::DestAtop | CompositeMode::Xor) {
            self.pieces = self.pieces.saturating_mul(2);
        }
        if self.pieces <= MOST_PIECES {
            *self.shape() = composed(source, backdrop, mode);
        }
    }
}

fn within(layer: Layer, shape: Shape) -> Shape {
    let mut whole = Shape { layers: vec![layer], ..Shape::default() };
    whole.append(shape, Some(0));
    whole
}

/// Porter and Duff's operators are made of masks, which is exact where the masking shape is opaque.
fn composed(source: Shape, backdrop: Shape, mode: CompositeMode) -> Shape {
    use CompositeMode as Mode;
    let over = |top: Shape, mut under: Shape| {
        under.append(top, None);
        under
    };
    let masked = |shape: Shape, by: Shape, is_by_luminance: bool| {
        within(Layer { mask: Some(Mask { shape: Arc::new(by), is_by_luminance }), ..Layer::default() }, shape)
    };
    let outside = |shape: Shape, mut hole: Shape| {
        let [black, white] =
            [0.0, 1.0].map(|level| Brush::solid(Color::from_slice(&[level, level, level, 1.0])));
        hole.pieces_mut().for_each(|piece| piece.fill = Some(black.clone()));
        masked(shape, over(hole, Piece::filled(EVERYWHERE.to_path(0.0), white).into()), true)
    };
    let blend = match mode {
        Mode::Clear => return Shape::default(),
        Mode::Src => return source,
        Mode::Dest => return backdrop,
        Mode::DestOver => return over(backdrop, source),
        Mode::SrcIn => return masked(source, backdrop, false),
        Mode::DestIn => return masked(backdrop, source, false),
        Mode::SrcOut => return outside(source, backdrop),
        Mode::DestOut => return outside(backdrop, source),
        Mode::SrcAtop => return over(masked(source, backdrop.clone(), false), backdrop),
        Mode::DestAtop => return over(masked(backdrop, source.clone(), false), source),
        Mode::Xor => return over(outside(source.clone(), backdrop.clone()), outside(backdrop, source)),
        Mode::Plus => Blend::Add,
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
        Mode::Multiply => Blend::Multiply,
        Mode::HslHue => Blend::Hue,
        Mode::HslSaturation => Blend::Saturation,
        Mode::HslColor => Blend::Color,
        Mode::HslLuminosity => Blend::Luminosity,
        // A group, whose blends must not reach what is behind the glyph.
        _ if source.layers.iter().any(|layer| layer.blend != Blend::Normal) => Blend::Normal,
        _ => return over(source, backdrop),
    };
    over(within(Layer { blend, ..Layer::default() }, source), backdrop)
}
