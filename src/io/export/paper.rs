//! A small anti-aliased 2D painter, for plots, contact sheets and the player's controls.
//!
//! Places are in pixels from the top left corner, so the first pixel's centre is (0.5, 0.5). Colours are
//! sRGB with straight alpha, and blend as such, which is what makes small text look right. Whatever falls
//! outside the picture, or is not finite, is left out.

use std::ops::Range;
use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, Glyph, ScaleFont, point};
use glam::{Vec2, vec2};

use crate::scene::{Picture, text};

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

    fn corners(self) -> (Vec2, Vec2) {
        (vec2(self.x, self.y), vec2(self.right(), self.bottom()))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Align {
    Left,
    Center,
    Right,
}

/// How one line of text is set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TextStyle {
    /// The em, in pixels, as in CSS.
    pub size: f32,
    pub color: Color,
    pub align: Align,
    pub monospace: bool,
}

static MONOSPACE: LazyLock<FontRef<'static>> =
    LazyLock::new(|| FontRef::try_from_slice(dejavu::sans_mono::regular()).expect("the font is built in"));

/// The height of DejaVu's capitals and digits, in ems.
const CAPITAL_HEIGHT: f32 = 0.73;

impl TextStyle {
    pub fn new(size: f32, color: Color) -> TextStyle {
        TextStyle { size, color, align: Align::Left, monospace: false }
    }

    pub fn aligned(self, align: Align) -> TextStyle {
        TextStyle { align, ..self }
    }

    pub fn monospace(self) -> TextStyle {
        TextStyle { monospace: true, ..self }
    }

    pub fn width(self, text: &str) -> f32 {
        self.lay_out(text).1
    }

    /// `text`, cut short with an ellipsis if it is wider than `width`.
    pub fn fit(self, text: &str, width: f32) -> String {
        let (glyphs, whole) = self.lay_out(text);
        if whole <= width {
            return text.to_owned();
        }
        let room = width - self.width("…");
        let end = |glyph: &Glyph| glyph.position.x + self.font().as_scaled(glyph.scale).h_advance(glyph.id);
        let kept = glyphs.iter().take_while(|glyph| end(glyph) <= room).count();
        text.chars().take(kept).chain(['…']).collect()
    }

    fn font(self) -> &'static FontRef<'static> {
        if self.monospace { &MONOSPACE } else { text::font() }
    }

    /// A glyph for each character, along a baseline from the origin, and the width of them all.
    fn lay_out(self, text: &str) -> (Vec<Glyph>, f32) {
        let font = self.font();
        let font = font.as_scaled(self.size * font.height_unscaled() / font.units_per_em().unwrap_or(1.0));
        let mut glyphs: Vec<Glyph> = Vec::new();
        let mut x = 0.0;
        for character in text.chars() {
            let mut glyph = font.scaled_glyph(if character.is_control() { ' ' } else { character });
            x += glyphs.last().map_or(0.0, |previous| font.kern(previous.id, glyph.id));
            glyph.position.x = x;
            x += font.h_advance(glyph.id);
            glyphs.push(glyph);
        }
        (glyphs, x)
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
}

impl<'a> Paper<'a> {
    pub fn new(picture: &'a mut Picture) -> Paper<'a> {
        Paper { picture }
    }

    pub fn rect(&mut self, rect: Rect, color: Color) {
        let (low, high) = rect.corners();
        self.fill(low, high, color, |p| {
            ((p + 0.5).min(high) - (p - 0.5).max(low)).max(Vec2::ZERO).element_product()
        });
    }

    pub fn rounded_rect(&mut self, rect: Rect, radius: f32, color: Color) {
        let (low, high) = rect.corners();
        let (centre, half) = ((low + high) / 2.0, (high - low) / 2.0);
        let radius = radius.min(half.min_element());
        if radius < 0.5 {
            return self.rect(rect, color);
        }
        self.fill(low, high, color, |p| {
            radius + 0.5 - ((p - centre).abs() - half + radius).max(Vec2::ZERO).length()
        });
    }

    pub fn disc(&mut self, centre: Vec2, radius: f32, color: Color) {
        self.fill(centre - radius - 0.5, centre + radius + 0.5, color, |p| radius + 0.5 - p.distance(centre));
    }

    /// A square on its corner: the mark of a key.
    pub fn diamond(&mut self, centre: Vec2, radius: f32, color: Color) {
        let inside = |p: Vec2| (radius - (p - centre).abs().element_sum()) * std::f32::consts::FRAC_1_SQRT_2;
        self.fill(centre - radius - 1.0, centre + radius + 1.0, color, |p| inside(p) + 0.5);
    }

    /// With round ends.
    pub fn line(&mut self, from: Vec2, to: Vec2, width: f32, color: Color) {
        self.polyline(&[from, to], width, color);
    }

    /// With round ends and joins. No pixel is painted twice, and a point that is not finite leaves a gap.
    pub fn polyline(&mut self, points: &[Vec2], width: f32, color: Color) {
        let reach = width / 2.0 + 0.5;
        let mut covered: Vec<(usize, f32)> = Vec::new();
        for pair in points.windows(2) {
            let (a, along) = (pair[0], pair[1] - pair[0]);
            if !along.is_finite() {
                continue;
            }
            let length_squared = along.length_squared().max(1e-12);
            for y in cells(a.y.min(pair[1].y) - reach, a.y.max(pair[1].y) + reach, self.picture.height) {
                // Only the stretch of the segment that passes within reach of this row matters.
                let row = y as f32 + 0.5;
                let x_at = |y: f32| a.x + along.x * ((y - a.y) / along.y).clamp(0.0, 1.0);
                let (x0, x1) =
                    if along.y == 0.0 { (a.x, pair[1].x) } else { (x_at(row - reach), x_at(row + reach)) };
                for x in cells(x0.min(x1) - reach, x0.max(x1) + reach, self.picture.width) {
                    let offset = vec2(x as f32 + 0.5, row) - a;
                    let nearest = along * (offset.dot(along) / length_squared).clamp(0.0, 1.0);
                    let coverage = (reach - offset.distance(nearest)).min(width);
                    if coverage > 0.0 {
                        covered.push((y * self.picture.width + x, coverage.min(1.0)));
                    }
                }
            }
        }
        covered.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        covered.dedup_by_key(|(index, _)| *index);
        for (index, coverage) in covered {
            self.picture.pixels[index] = over(self.picture.pixels[index], color, coverage);
        }
    }

    /// Lays `picture` over the paper, with its top left corner at (`x`, `y`).
    pub fn blit(&mut self, picture: &Picture, x: isize, y: isize) {
        for (row, pixels) in picture.pixels.chunks(picture.width.max(1)).enumerate() {
            for (column, &pixel) in pixels.iter().enumerate() {
                self.blend(x + column as isize, y + row as isize, pixel, 1.0);
            }
        }
    }

    /// One line of text. `at` is its left end, middle or right end, half way up the capitals. Returns its
    /// width.
    pub fn text(&mut self, text: &str, at: Vec2, style: TextStyle) -> f32 {
        let (glyphs, width) = style.lay_out(text);
        let left = match style.align {
            Align::Left => at.x,
            Align::Center => at.x - width / 2.0,
            Align::Right => at.x - width,
        };
        // A baseline between pixels would blur every letter.
        let baseline = (at.y + style.size * CAPITAL_HEIGHT / 2.0).round();
        let near =
            |place: f32, size: usize| (-2.0 * style.size..size as f32 + 2.0 * style.size).contains(&place);
        for mut glyph in glyphs {
            glyph.position = point(left.round() + glyph.position.x, baseline);
            if !near(glyph.position.x, self.picture.width) || !near(baseline, self.picture.height) {
                continue;
            }
            let Some(outline) = style.font().outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, coverage| {
                self.blend(
                    corner.x as isize + x as isize,
                    corner.y as isize + y as isize,
                    style.color,
                    coverage.min(1.0),
                );
            });
        }
        width
    }

    fn blend(&mut self, x: isize, y: isize, color: Color, coverage: f32) {
        let (x, y) = (x as usize, y as usize);
        if x < self.picture.width && y < self.picture.height {
            let pixel = &mut self.picture.pixels[y * self.picture.width + x];
            *pixel = over(*pixel, color, coverage);
        }
    }

    /// Paints the pixels between two corners, each by the `coverage` at its centre.
    fn fill(&mut self, low: Vec2, high: Vec2, color: Color, coverage: impl Fn(Vec2) -> f32) {
        for y in cells(low.y, high.y, self.picture.height) {
            for x in cells(low.x, high.x, self.picture.width) {
                let pixel = &mut self.picture.pixels[y * self.picture.width + x];
                *pixel = over(*pixel, color, coverage(vec2(x as f32 + 0.5, y as f32 + 0.5)).clamp(0.0, 1.0));
            }
        }
    }
}

/// Those of `count` rows or columns that the stretch from `low` to `high` touches.
fn cells(low: f32, high: f32, count: usize) -> Range<usize> {
    if low < high { low as usize..(high.ceil() as usize).min(count) } else { 0..0 }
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
            (area(|paper| paper.polyline(&[a, b, a], 4.0, [255, 255, 255, 51])), (300.0 + PI * 4.0) / 5.0),
        ] {
            assert!((found / expected - 1.0).abs() < 0.01, "{found} is not {expected}");
        }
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
