//! Paints the whole window: the scene's picture, and the player's own parts over it.

mod controls;
mod panels;

use super::layout::fitted;
use super::state::Player;
use crate::io::export::paper::{Color, Paper};
use crate::io::export::theme::CURVES;
use crate::scene::Picture;

/// Beside a picture of another shape than the window.
const SURROUND: Color = [0x0b, 0x0c, 0x10, 255];
/// Behind controls, and behind what must be read.
const CONTROLS_BACKGROUND: Color = [0x10, 0x12, 0x17, 0xdc];
const TEXT_BACKGROUND: Color = [0x10, 0x12, 0x17, 255];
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
    let paper = &mut Paper::new(canvas);
    paper.scale = layout.scale;
    if player.are_controls_shown() {
        controls::paint(paper, &layout, player);
    }
    panels::paint(paper, &layout, player);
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
