//! A font's glyphs as shapes in ems, each made once: outlines, emboldened if need be, and bitmaps.

use std::sync::{Arc, LazyLock, Mutex};

use kurbo::{Affine, BezPath, Diagonal2, Join, PathEl, Point, Rect, Shape as _};
use skrifa::bitmap::{BitmapData, BitmapFormat, BitmapStrikes, Origin};
use skrifa::instance::{LocationRef, Size};
use skrifa::outline::{DrawSettings, OutlinePen};
use skrifa::raw::TableProvider;
use skrifa::{FontRef, GlyphId, MetadataProvider};

use super::color;
use super::face::Cut;
use crate::base::Recent;
use crate::base::threads::lock;
use crate::vector::{Beyond, Brush, Image, Ink, Part, Piece, Shape};

pub(super) enum Glyph {
    /// In the pen's colour. It runs anticlockwise round what it fills, so glyphs that overlap can be filled as one.
    Plain(Arc<BezPath>),
    Colored(Shape),
}

pub(super) fn glyph(cut: &Cut, id: u32) -> Arc<Glyph> {
    type Glyphs = Recent<(u64, u32), Arc<Glyph>>;
    static CACHE: LazyLock<Mutex<Glyphs>> = LazyLock::new(|| Mutex::new(Recent::new(64 << 20)));
    if let Some(known) = lock(&CACHE).get(&(cut.key, id)) {
        return known;
    }
    let (font, glyph) = (cut.face.tables(), GlyphId::new(id));
    let colored =
        cut.face.is_colored.then(|| color::layers(cut, &font, glyph).or_else(|| bitmap(cut, &font, glyph)));
    let (size, made) = match colored.flatten() {
        Some(shape) => (bytes(&shape), Glyph::Colored(shape)),
        None => {
            let path = plain(cut, &font, glyph);
            (size_of_val(path.elements()), Glyph::Plain(Arc::new(path)))
        }
    };
    let made = Arc::new(made);
    lock(&CACHE).insert((cut.key, id), made.clone(), size);
    made
}

/// About what a shape holds.
pub(super) fn bytes(shape: &Shape) -> usize {
    let of_piece = |piece: &Piece| {
        let pixels = match &piece.fill {
            Some(Brush { ink: Ink::Image(image), .. }) => size_of_val(image.picture.pixels()),
            _ => 0,
        };
        size_of::<Piece>() + size_of_val(piece.path.elements()) + pixels
    };
    shape.parts.len() * size_of::<Part>() + shape.pieces().map(of_piece).sum::<usize>()
}

/// In the font's units. That of a damaged glyph is empty.
pub(super) fn outline(font: &FontRef, glyph: GlyphId, location: LocationRef) -> BezPath {
    let mut pen = Pen(BezPath::new());
    let settings = DrawSettings::unhinted(Size::unscaled(), location);
    let is_drawn = font.outline_glyphs().get(glyph).is_some_and(|it| it.draw(settings, &mut pen).is_ok());
    if is_drawn && pen.0.is_finite() { pen.0 } else { BezPath::new() }
}

fn plain(cut: &Cut, font: &FontRef, glyph: GlyphId) -> BezPath {
    let mut path = outline(font, glyph, (&cut.location).into());
    if cut.thickening > 0.0 && !path.is_empty() {
        let by = cut.thickening / cut.unit;
        let thick = kurbo::expand_path(&path, Diagonal2::new(by, by), Join::Miter, 4.0, 0.5);
        // kurbo's last bits depend on the platform.
        let rounded =
            |point: Point| Point::new((point.x * 64.0).round() / 64.0, (point.y * 64.0).round() / 64.0);
        let element = |element| match element {
            PathEl::MoveTo(a) => PathEl::MoveTo(rounded(a)),
            PathEl::LineTo(a) => PathEl::LineTo(rounded(a)),
            PathEl::QuadTo(a, b) => PathEl::QuadTo(rounded(a), rounded(b)),
            PathEl::CurveTo(a, b, c) => PathEl::CurveTo(rounded(a), rounded(b), rounded(c)),
            PathEl::ClosePath => PathEl::ClosePath,
        };
        if thick.is_finite() {
            path = thick.iter().map(element).collect();
        }
    }
    if path.area() < 0.0 {
        path = path.reverse_subpaths();
    }
    Affine::scale(cut.unit) * path
}

/// In ems.
pub(super) fn cap_height(font: &FontRef) -> Option<f64> {
    let drawn =
        font.charmap().map('H').map(|glyph| outline(font, glyph, LocationRef::default()).control_box().y1);
    let stated = font.os2().ok().and_then(|table| table.s_cap_height()).map(f64::from);
    let em = f64::from(font.head().ok()?.units_per_em());
    drawn.into_iter().chain(stated).map(|height| height / em).find(|height| (0.2..2.0).contains(height))
}

/// Its bitmaps in colour, if it has any.
pub(super) fn strikes<'a>(font: &FontRef<'a>) -> Option<BitmapStrikes<'a>> {
    [BitmapFormat::Sbix, BitmapFormat::Cbdt]
        .into_iter()
        .find_map(|format| BitmapStrikes::with_format(font, format))
}

/// The largest that the font has.
fn bitmap(cut: &Cut, font: &FontRef, glyph: GlyphId) -> Option<Shape> {
    let found = strikes(font)?.glyph_for_size(Size::unscaled(), glyph)?;
    let BitmapData::Png(png) = found.data else { return None };
    let picture = Arc::new((cut.face.decode)(png).ok()?);
    let (width, height) = (picture.width() as f64, picture.height() as f64);
    let top = f64::from(found.inner_bearing_y)
        + if found.placement_origin == Origin::BottomLeft { height } else { 0.0 };
    let transform =
        Affine::translate((f64::from(found.bearing_x) * cut.unit, f64::from(found.bearing_y) * cut.unit))
            * Affine::scale_non_uniform(1.0 / f64::from(found.ppem_x), 1.0 / f64::from(found.ppem_y))
            * Affine::translate((f64::from(found.inner_bearing_x), top))
            * Affine::FLIP_Y;
    let frame = transform.transform_rect_bbox(Rect::new(0.0, 0.0, width, height)).to_path(0.0);
    let image = Image { picture, transform, beyond: Beyond::Hold, is_smooth: true };
    transform.is_finite().then(|| Piece::filled(frame, Brush::of(Ink::Image(image))).into())
}

struct Pen(BezPath);

impl Pen {
    /// A damaged font may draw before it has moved.
    fn add(&mut self, element: PathEl) {
        if !self.0.elements().is_empty() {
            self.0.push(element);
        }
    }
}

fn point(x: f32, y: f32) -> Point {
    Point::new(x.into(), y.into())
}

impl OutlinePen for Pen {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(point(x, y));
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.add(PathEl::LineTo(point(x, y)));
    }

    fn quad_to(&mut self, ax: f32, ay: f32, x: f32, y: f32) {
        self.add(PathEl::QuadTo(point(ax, ay), point(x, y)));
    }

    fn curve_to(&mut self, ax: f32, ay: f32, bx: f32, by: f32, x: f32, y: f32) {
        self.add(PathEl::CurveTo(point(ax, ay), point(bx, by), point(x, y)));
    }

    fn close(&mut self) {
        // Fonts keep single points to hang marks on, and those are not part of the drawing.
        match self.0.elements().last() {
            Some(PathEl::MoveTo(_)) => _ = self.0.pop(),
            _ => self.add(PathEl::ClosePath),
        }
    }
}
