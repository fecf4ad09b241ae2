//! The built-in fonts, and strings laid out in them as glyphs or as contours.

use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex};

use ab_glyph::{Font, FontRef, GlyphId, OutlineCurve, Point};
use glam::Vec2;

use crate::base::Recent;
use crate::base::threads::lock;
use crate::vector::{Brush, Piece, Shape, polyline};

/// From one baseline to the next, in ems.
const LINE_HEIGHT: f32 = 1.25;
/// Of DejaVu Sans, in ems. Text is centred on its capitals, so it does not jump as its letters change.
const CAP_HEIGHT: f32 = 1493.0 / 2048.0;
/// How far a flattened curve may stray, in ems: a quarter of a pixel when one em fills 1080 rows.
const TOLERANCE: f32 = 0.25 / 1080.0;
const TAB_WIDTH: f32 = 2.0;

/// A longer string is a mistake, and would fill the memory with contours.
pub(crate) const MOST_CHARACTERS: usize = 20_000;

/// DejaVu Sans, whose licence is in `licenses/DejaVu.txt`.
pub(crate) static REGULAR: LazyLock<FontRef> = LazyLock::new(|| embedded(dejavu::sans::regular()));
pub(crate) static MONOSPACE: LazyLock<FontRef> = LazyLock::new(|| embedded(dejavu::sans_mono::regular()));
static BOLD: LazyLock<FontRef> = LazyLock::new(|| embedded(dejavu::sans::bold()));

fn embedded(bytes: &'static [u8]) -> FontRef<'static> {
    FontRef::try_from_slice(bytes).expect("the embedded font is valid")
}

/// Which part of each line lies at x = 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Align {
    Left,
    #[default]
    Center,
    Right,
}

impl Align {
    /// Where a line of this width starts.
    pub fn left(self, width: f32) -> f32 {
        match self {
            Align::Left => 0.0,
            Align::Center => -width / 2.0,
            Align::Right => -width,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct TextStyle {
    pub align: Align,
    pub bold: bool,
}

/// The contours of `string`, with its block of lines centred on y = 0. Strings in use are laid out once.
pub(crate) fn set(string: &str, style: TextStyle) -> Arc<Shape> {
    static CACHE: LazyLock<Mutex<Recent<(String, TextStyle), Arc<Shape>>>> =
        LazyLock::new(|| Mutex::new(Recent::new(32 << 20)));
    let cache = || lock(&CACHE);

    let key = (string.to_owned(), style);
    if let Some(contours) = cache().get(&key) {
        return contours;
    }
    let point = |point: Vec2| kurbo::Point::new(point.x.into(), point.y.into());
    let loops = lay_out(string, style).into_iter().flat_map(|it| polyline(it.into_iter().map(point), true));
    let contours = Arc::new(Shape::from(Piece::filled(loops.collect::<kurbo::BezPath>(), Brush::PEN)));
    let bytes = string.len() + 56 * contours.size();
    cache().insert(key, contours.clone(), bytes);
    contours
}

fn lay_out(string: &str, style: TextStyle) -> Vec<Vec<Vec2>> {
    let font = if style.bold { &*BOLD } else { &*REGULAR };
    let em = font.units_per_em().unwrap_or(1.0);
    let top = (string.matches('\n').count() as f32 * LINE_HEIGHT - CAP_HEIGHT) / 2.0;
    let mut contours = Vec::new();
    for (row, line) in string.split('\n').enumerate() {
        let (first, (glyphs, width)) = (contours.len(), set_line(font, line.chars()));
        for (glyph, room) in glyphs {
            if let Some(outline) = font.outline(glyph) {
                let place = |point: Point| Vec2::new(room.start + point.x / em, point.y / em);
                flatten(&outline.curves, place, &mut contours);
            }
        }
        let origin = Vec2::new(style.align.left(width), top - row as f32 * LINE_HEIGHT);
        contours[first..].iter_mut().flatten().for_each(|point| *point += origin);
    }
    contours
}

/// The glyphs of one line, each with its stretch of the baseline, and the line's width. Lengths are in ems.
pub(crate) fn set_line(
    font: &FontRef,
    line: impl Iterator<Item = char>,
) -> (Vec<(GlyphId, Range<f32>)>, f32) {
    let em = font.units_per_em().unwrap_or(1.0);
    let (mut glyphs, mut x, mut previous) = (Vec::new(), 0.0, None);
    for character in line {
        if character == '\t' {
            (x, previous) = ((f32::floor(x / TAB_WIDTH) + 1.0) * TAB_WIDTH, None);
        }
        if character.is_control() {
            continue;
        }
        let glyph = font.glyph_id(character);
        let start = x + previous.map_or(0.0, |previous| font.kern_unscaled(previous, glyph) / em);
        (x, previous) = (start + font.h_advance_unscaled(glyph) / em, Some(glyph));
        glyphs.push((glyph, start..x));
    }
    (glyphs, x)
}

fn flatten(curves: &[OutlineCurve], place: impl Fn(Point) -> Vec2, contours: &mut Vec<Vec<Vec2>>) {
    let mut contour: Vec<Vec2> = Vec::new();
    for curve in curves {
        // Every piece as a quadratic: TrueType has no cubics, so those need only be roughly right.
        let [start, control, end] = match *curve {
            OutlineCurve::Line(a, b) => [place(a), place(a).midpoint(place(b)), place(b)],
            OutlineCurve::Quad(a, b, c) => [a, b, c].map(&place),
            OutlineCurve::Cubic(a, b, c, d) => [place(a), place(b).midpoint(place(c)), place(d)],
        };
        if start == end {
            continue;
        }
        // Split in n, a parabola strays from its chords by a quarter of this, over n squared.
        let bend = (start - 2.0 * control + end).length();
        let pieces = (bend / (4.0 * TOLERANCE)).sqrt().ceil().max(1.0);
        contour.push(start);
        contour.extend((1..pieces as usize).map(|piece| {
            let t = piece as f32 / pieces;
            start.lerp(control, t).lerp(control.lerp(end, t), t)
        }));
        if end == contour[0] {
            contours.push(std::mem::take(&mut contour));
        }
    }
}
