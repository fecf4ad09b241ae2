//! A small anti-aliased 2D painter, for plots, contact sheets and the player's controls.
//!
//! Places are from the top left corner, so the first pixel's centre is (0.5, 0.5). Colours are sRGB with straight
//! alpha, and blend as such, which is what makes small text look right. Whatever falls outside the picture, or is
//! not finite, is left out.
//!
//! What is drawn is gathered into one shape, which is painted when the paper is dropped. The paper must be opaque under it.

use std::cell::RefCell;
use std::f32::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::sync::Arc;

use glam::{Vec2, vec2};
use kurbo::{Affine, BezPath, Point, Stroke};
use unicode_segmentation::UnicodeSegmentation;

use crate::geometry::color;
use crate::scene::Picture;
use crate::typeset::text::{self, Align, Font, Setting};
use crate::vector::{Brush, Painter, Painting, Piece, Shape, polyline};

/// No picture has room for a line with more characters.
const LONGEST_LINE: usize = 2000;

pub(crate) type Color = [u8; 4];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Rect {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
}

impl Rect {
    pub fn new(x: f32, y: f32, width: f32, height: f32) -> Rect {
        Rect { x, y, width, height }
    }

    pub fn right(self) -> f32 {
        self.x + self.width
    }

    pub fn bottom(self) -> f32 {
        self.y + self.height
    }

    pub fn middle(self) -> Vec2 {
        vec2(self.x + self.width / 2.0, self.y + self.height / 2.0)
    }
}

/// How one line of text is set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TextStyle {
    /// The em, in pixels, as in CSS.
    pub size: f32,
    pub color: Color,
    pub align: Align,
    pub is_monospace: bool,
}

/// The height of DejaVu's capitals and digits, in ems.
const CAPITAL_HEIGHT: f32 = 0.73;

impl TextStyle {
    pub fn new(size: f32, color: Color) -> TextStyle {
        TextStyle { size, color, align: Align::Left, is_monospace: false }
    }

    pub fn aligned(self, align: Align) -> TextStyle {
        TextStyle { align, ..self }
    }

    pub fn monospace(self) -> TextStyle {
        TextStyle { is_monospace: true, ..self }
    }

    pub fn width(self, text: &str) -> f32 {
        self.set(text).width as f32 * self.size
    }

    /// `text`, cut short with an ellipsis if it is wider than `width`.
    pub fn fit(self, text: &str, width: f32) -> String {
        if self.width(text) <= width {
            return text.to_owned();
        }
        let ends: Vec<usize> = text.grapheme_indices(true).take(LONGEST_LINE).map(|(at, _)| at).collect();
        let cut = |end: usize| format!("{}…", &text[..end]);
        let fitting = ends.partition_point(|end| self.width(&cut(*end)) <= width);
        cut(ends[..fitting].last().copied().unwrap_or(0))
    }

    fn set(self, text: &str) -> Arc<Setting> {
        let is_break = |it: char| it.is_control() || matches!(it, '\u{2028}' | '\u{2029}');
        let line: String =
            text.chars().take(LONGEST_LINE).map(|it| if is_break(it) { ' ' } else { it }).collect();
        let font = if self.is_monospace { Font::monospace() } else { Font::default() };
        text::setting(&line, &text::TextStyle { align: Align::Left, font, ..Default::default() })
    }
}

/// `top`, thinned to `coverage`, laid over `under`.
pub(crate) fn over(under: Color, top: Color, coverage: f32) -> Color {
    let alpha = (f32::from(top[3]) * coverage + 0.5) as u32;
    if alpha == 0 {
        return under;
    }
    if alpha >= 255 {
        return top;
    }
    let [top_share, under_share] = [alpha * 255, u32::from(under[3]) * (255 - alpha)];
    let sum = |i: usize| u32::from(top[i]) * top_share + u32::from(under[i]) * under_share;
    let blend = |total: u32| {
        let channel = |i: usize| ((sum(i) + total / 2) / total) as u8;
        [channel(0), channel(1), channel(2), ((total + 127) / 255) as u8]
    };
    // Dividing by a constant is several times as fast, and most paper is opaque.
    if under[3] == 255 { blend(255 * 255) } else { blend(top_share + under_share) }
}

pub(crate) struct Paper<'a> {
    picture: &'a mut Picture,
    /// Pixels to the unit in which shapes and text are measured.
    pub scale: f32,
    /// In pixels.
    unpainted: Shape,
}

impl<'a> Paper<'a> {
    pub fn new(picture: &'a mut Picture) -> Paper<'a> {
        Paper { picture, scale: 1.0, unpainted: Shape::default() }
    }

    pub fn rect(&mut self, Rect { x, y, width, height }: Rect, color: Color) {
        if width > 0.0 && height > 0.0 {
            let corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)];
            self.add(Piece::filled(polyline(corners.map(|it| point(it.into())), true), brush(color)));
        }
    }

    pub fn rounded_rect(&mut self, rect: Rect, radius: f32, color: Color) {
        let half = vec2(rect.width, rect.height) / 2.0;
        let radius = radius.min(half.min_element());
        if radius * self.scale < 0.5 {
            return self.rect(rect, color);
        }
        let mut path = BezPath::new();
        path.move_to(point(vec2(rect.right(), rect.y + half.y)));
        for side in [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y] {
            let centre = vec2(rect.x, rect.y) + half + (half - radius) * (side + side.perp());
            let at = |out: f32, on: f32| centre + (side * out + side.perp() * on) * radius;
            path.line_to(point(at(1.0, 0.0)));
            // A parabola for each eighth of a turn, steered by where the circle's tangents meet.
            for (control, end) in [
                (at(1.0, SQRT_2 - 1.0), at(FRAC_1_SQRT_2, FRAC_1_SQRT_2)),
                (at(SQRT_2 - 1.0, 1.0), at(0.0, 1.0)),
            ] {
                path.quad_to(point(control), point(end));
            }
        }
        self.add(Piece::filled(path, brush(color)));
    }

    pub fn disc(&mut self, centre: Vec2, radius: f32, color: Color) {
        let square = Rect::new(centre.x - radius, centre.y - radius, 2.0 * radius, 2.0 * radius);
        self.rounded_rect(square, radius, color);
    }

    /// A square on its corner: the mark of a key.
    pub fn diamond(&mut self, centre: Vec2, radius: f32, color: Color) {
        let corners = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y].map(|side| point(centre + side * radius));
        self.add(Piece::filled(polyline(corners, true), brush(color)));
    }

    /// With round ends.
    pub fn line(&mut self, from: Vec2, to: Vec2, width: f32, color: Color) {
        self.polyline(&[from, to], width, color);
    }

    /// With round ends and joins. No pixel is painted twice, and a point that is not finite leaves a gap.
    pub fn polyline(&mut self, points: &[Vec2], width: f32, color: Color) {
        let size = vec2(self.picture.width as f32, self.picture.height as f32) / self.scale;
        let (mut path, mut last) = (BezPath::new(), None);
        for [from, to] in
            points.array_windows().filter_map(|ends| clipped(*ends, Vec2::splat(-width), size + width))
        {
            if last.replace(to) != Some(from) {
                path.move_to(point(from));
            }
            path.line_to(point(to));
        }
        // kurbo's ends and joins are round unless it is told otherwise.
        self.add(Piece::stroked(path, brush(color), Stroke::new(width.into())));
    }

    /// Lays `picture` over the paper, with its top left corner at the pixel (`x`, `y`).
    pub fn blit(&mut self, picture: &Picture, x: isize, y: isize) {
        self.paint();
        for (row, pixels) in picture.pixels.chunks(picture.width.max(1)).enumerate() {
            for (column, &pixel) in pixels.iter().enumerate() {
                self.blend(x + column as isize, y + row as isize, pixel);
            }
        }
    }

    /// One line of text. `at` is its left end, middle or right end, half way up the capitals. Returns its
    /// width.
    pub fn text(&mut self, text: &str, at: Vec2, style: TextStyle) -> f32 {
        let (setting, at, size) = (style.set(text), at * self.scale, style.size * self.scale);
        let left = (f64::from(at.x) + style.align.left(setting.width * f64::from(size))).round();
        // A baseline between pixels would blur every letter.
        let baseline = (at.y + size * CAPITAL_HEIGHT / 2.0).round();
        let near = |place: f64, side: usize, reach: f64| (-reach..side as f64 + reach).contains(&place);
        let (size, baseline) = (f64::from(size), f64::from(baseline));
        if near(left, self.picture.width, (setting.width + 2.0) * size)
            && near(baseline, self.picture.height, 2.0 * size)
        {
            let top = baseline + size * setting.shape.baseline.unwrap_or(0.0);
            let mut shape =
                Shape::clone(&setting.shape).transformed(Affine::new([size, 0.0, 0.0, -size, left, top]));
            shape.pieces_mut().for_each(|piece| piece.fill = Some(brush(style.color)));
            self.unpainted.append(shape, None);
        }
        setting.width as f32 * style.size
    }

    fn blend(&mut self, x: isize, y: isize, color: Color) {
        let (x, y) = (x as usize, y as usize);
        if x < self.picture.width && y < self.picture.height {
            let pixel = &mut self.picture.pixels[y * self.picture.width + x];
            *pixel = over(*pixel, color, 1.0);
        }
    }

    fn add(&mut self, piece: Piece) {
        if piece.path.is_finite() {
            self.unpainted.parts.push(Piece { transform: Affine::scale(self.scale.into()), ..piece }.into());
        }
    }

    fn paint(&mut self) {
        thread_local! {
            // The window must not wait for the threads that render.
            static PAINTER: RefCell<Painter> = RefCell::new(Painter::on_this_thread());
        }
        let (shape, pen) = (std::mem::take(&mut self.unpainted), color::Color::from_slice(&[1.0; 4]));
        if !shape.parts.is_empty() {
            let painting = Painting { transform: Affine::IDENTITY, pen, thin: 1.0, background: None };
            PAINTER.with_borrow_mut(|painter| painter.paint(&shape, painting, self.picture));
        }
    }
}

impl Drop for Paper<'_> {
    fn drop(&mut self) {
        self.paint();
    }
}

fn point(at: Vec2) -> Point {
    Point::new(at.x.into(), at.y.into())
}

fn brush(color: Color) -> Brush {
    Brush::solid(color::Color::from_slice(&color.map(|level| f64::from(level) / 255.0)))
}

/// The part of a segment that is in the box from `low` to `high`.
fn clipped(ends: [Vec2; 2], low: Vec2, high: Vec2) -> Option<[Vec2; 2]> {
    let [from, to] = ends.map(Vec2::as_dvec2);
    let [a, b] = [low, high].map(|corner| (corner.as_dvec2() - from) / (to - from));
    let (enters, leaves) = (a.min(b).max_element().max(0.0), a.max(b).min_element().min(1.0));
    let at = |share: f64| from.lerp(to, share).as_vec2().clamp(low, high);
    ((to - from).is_finite() && enters <= leaves).then(|| [at(enters), at(leaves)])
}

#[cfg(test)]
mod tests {
    use std::f32::consts::PI;

    use super::*;

    const WHITE: Color = [255; 4];

    /// The area that `paint` covers on black paper.
    fn area(paint: impl FnOnce(&mut Paper)) -> f32 {
        let mut picture = Picture::filled(100, 100, [0, 0, 0, 255]);
        paint(&mut Paper::new(&mut picture));
        picture.pixels.iter().map(|pixel| f32::from(pixel[0]) / 255.0).sum()
    }

    #[test]
    fn shapes_cover_their_areas() {
        let rect = Rect::new(10.3, 20.6, 40.5, 30.25);
        let (a, b) = (vec2(10.0, 20.0), vec2(70.0, 65.0));
        for (found, expected) in [
            (area(|paper| paper.rect(rect, WHITE)), 40.5 * 30.25),
            (area(|paper| paper.rounded_rect(rect, 10.0, WHITE)), 40.5 * 30.25 - (4.0 - PI) * 100.0),
            (area(|paper| paper.disc(vec2(50.2, 49.7), 20.0, WHITE)), PI * 400.0),
            (area(|paper| paper.diamond(vec2(50.2, 49.7), 20.0, WHITE)), 800.0),
            (area(|paper| paper.line(a, b, 4.0, WHITE)), 75.0 * 4.0 + PI * 4.0),
            (area(|paper| paper.polyline(&[a, b], 4.0, [255, 255, 255, 51])), (300.0 + PI * 4.0) / 5.0),
        ] {
            assert!((found / expected - 1.0).abs() < 0.01, "{found} is not {expected}");
        }
    }

    #[test]
    fn a_line_that_runs_back_over_itself_is_no_stronger() {
        let (mut picture, a, b) =
            (Picture::filled(100, 100, [0, 0, 0, 255]), vec2(10.0, 20.0), vec2(70.0, 65.0));
        Paper::new(&mut picture).polyline(&[a, b, a], 4.0, [255, 255, 255, 51]);
        assert_eq!(picture.pixels.iter().map(|pixel| pixel[0]).max(), Some(51));
    }

    #[test]
    fn what_is_off_the_paper_is_left_out() {
        for far in [-1e30, 1e30, f32::INFINITY, f32::NAN] {
            let painted = area(|paper| {
                paper.disc(vec2(far, 5.0), 3.0, WHITE);
                paper.rounded_rect(Rect::new(far, far, 9.0, 9.0), 2.0, WHITE);
                paper.line(vec2(far, 0.0), vec2(far, 50.0), 2.0, WHITE);
                paper.text("far", vec2(far, 50.0), TextStyle::new(14.0, WHITE));
            });
            assert_eq!(painted, 0.0);
        }
        assert_eq!(area(|paper| paper.blit(&Picture::filled(10, 10, WHITE), -5, 98)), 10.0);
    }

    #[test]
    fn a_line_shows_however_far_it_goes_and_may_have_gaps() {
        let line = |points: &[Vec2]| area(|paper| paper.polyline(points, 2.0, WHITE)).round();
        for far in [200.0, 1e9, 1e30] {
            assert_eq!(line(&[vec2(-5.0, 50.0), vec2(far, 50.0)]), 200.0);
        }
        let [a, b, c, d] = [(-5.0, 9.0), (105.0, 9.0), (9.0, 105.0), (9.0, -5.0)].map(Vec2::from);
        assert_eq!(line(&[a, b, Vec2::NAN, c, d]), 396.0);
    }

    #[test]
    fn long_text_is_cut_to_fit() {
        let style = TextStyle::new(14.0, WHITE);
        assert_eq!(style.fit("short", 100.0), "short");
        let cut = style.fit("distance(car.position, player.position)", 100.0);
        assert!(cut.starts_with("distance(") && cut.ends_with('…') && style.width(&cut) <= 100.0, "{cut}");
    }

    #[test]
    fn paint_keeps_its_colour_on_clear_paper() {
        assert_eq!(over([0; 4], [200, 100, 50, 255], 0.5), [200, 100, 50, 128]);
    }
}
