//! Paints the whole window: the scene's picture, and the player's own parts over it.

mod controls;
mod panels;

use glam::Vec2;

use super::layout::fitted;
use super::state::Player;
use crate::io::export::paper::{Color, Paper, Rect, TextStyle};
use crate::io::export::theme::CURVES;
use crate::scene::Picture;

/// Beside a picture of another shape than the window.
const SURROUND: Color = [0x0b, 0x0c, 0x10, 255];
/// Behind controls, and behind what must be read.
const GLASS: Color = [0x10, 0x12, 0x17, 0xdc];
const SLATE: Color = [0x10, 0x12, 0x17, 255];
const GROOVE: Color = [255, 255, 255, 0x2c];
const HIGHLIGHT: Color = [255, 255, 255, 0x1a];
const ACCENT: Color = CURVES[2];
const CORNER: f32 = 10.0;

pub(super) fn window(canvas: &mut Picture, player: &Player) {
    (canvas.width, canvas.height) = (player.window.0.max(1), player.window.1.max(1));
    canvas.pixels.resize(canvas.width * canvas.height, SURROUND);
    match &player.shown {
        Some(shown) => centre(canvas, &shown.picture, shown.request.size == player.request().size),
        None => canvas.pixels.fill(SURROUND),
    }
    let layout = player.layout();
    let brush = &mut Brush { paper: Paper::new(canvas), scale: layout.scale };
    if player.are_controls_shown() {
        controls::paint(brush, &layout, player);
    }
    panels::paint(brush, &layout, player);
}

/// A picture made for a window of another size is stretched, until the right one comes.
fn centre(canvas: &mut Picture, picture: &Picture, is_right_size: bool) {
    let own = (picture.width, picture.height);
    let (width, height) = if is_right_size { own } else { fitted(own, (canvas.width, canvas.height)) };
    let (left, top) = ((canvas.width - width) / 2, (canvas.height - height) / 2);
    for (y, row) in canvas.pixels.chunks_mut(canvas.width).enumerate() {
        if !(top..top + height).contains(&y) {
            row.fill(SURROUND);
            continue;
        }
        let source = &picture.pixels[(y - top) * picture.height / height * picture.width..][..picture.width];
        row[..left].fill(SURROUND);
        row[left + width..].fill(SURROUND);
        match &mut row[left..left + width] {
            row if width == picture.width => row.copy_from_slice(source),
            row => row.iter_mut().enumerate().for_each(|(x, out)| *out = source[x * picture.width / width]),
        }
    }
}

/// Paper that is measured in points.
struct Brush<'a> {
    paper: Paper<'a>,
    scale: f32,
}

impl Brush<'_> {
    fn slab(&mut self, Rect { x, y, width, height }: Rect, corner: f32, color: Color) {
        let [x, y, width, height, corner] = [x, y, width, height, corner].map(|length| length * self.scale);
        self.paper.rounded_rect(Rect { x, y, width, height }, corner, color);
    }

    fn disc(&mut self, centre: Vec2, radius: f32, color: Color) {
        self.paper.disc(centre * self.scale, radius * self.scale, color);
    }

    /// A line through points that are given about `origin`.
    fn stroke(&mut self, origin: Vec2, points: &[(f32, f32)], width: f32, color: Color) {
        let points: Vec<Vec2> =
            points.iter().map(|point| (origin + Vec2::from(*point)) * self.scale).collect();
        self.paper.polyline(&points, width * self.scale, color);
    }

    /// Returns its width.
    fn text(&mut self, text: &str, at: Vec2, style: TextStyle) -> f32 {
        self.paper.text(text, at * self.scale, TextStyle { size: style.size * self.scale, ..style })
            / self.scale
    }
}

fn middle(area: Rect) -> Vec2 {
    Vec2::new(area.x + area.width / 2.0, area.y + area.height / 2.0)
}
