//! An onion skin: frames over one another, the earlier ones fainter.
//!
//! Averaging would wash everything out. Instead each pixel's usual colour is taken as the still scenery, and
//! only what differs from it in a frame is laid on top.

use glam::vec2;
use rayon::prelude::*;

use super::paper::{Color, Paper, TextStyle, over};
use super::theme;
use crate::scene::Picture;

const KEY_HEIGHT: usize = 40;
/// A difference this large, summed over the channels, is surely something that moved.
const DISTINCT: f32 = 24.0;

fn difference(a: Color, b: Color) -> u32 {
    (0..4).map(|c| u32::from(a[c].abs_diff(b[c]))).sum()
}

fn strength(index: usize, count: usize) -> f32 {
    if index + 1 == count { 1.0 } else { 0.22 + 0.45 * index as f32 / (count - 1) as f32 }
}

/// `frames` are labelled pictures of one size, in order, and at least one. A key is added below them.
pub(crate) fn onion_skin(frames: &[(String, Picture)], background: Color) -> Picture {
    let (width, height) = (frames[0].1.width, frames[0].1.height);
    let pixel = |i: usize| {
        let colors = || frames.iter().map(|(_, picture)| picture.pixels[i]);
        let spread = |&color: &Color| colors().map(|other| difference(color, other)).sum::<u32>();
        let first = frames[0].1.pixels[i];
        if colors().all(|color| color == first) {
            return first;
        }
        let scenery = colors().find(|&color| color == background).or_else(|| colors().min_by_key(spread));
        let scenery = scenery.unwrap_or(first);
        colors().enumerate().fold(scenery, |under, (index, color)| {
            let moved = (difference(color, scenery) as f32 / DISTINCT).min(1.0);
            over(under, color, moved * strength(index, frames.len()))
        })
    };
    let mut pixels: Vec<Color> = (0..width * height).into_par_iter().map(pixel).collect();
    pixels.resize(width * (height + KEY_HEIGHT), theme::PAGE);
    let mut skin = Picture { width, height: height + KEY_HEIGHT, pixels };
    draw_key(&mut skin, frames);
    skin
}

/// Each frame's label beside a disc of its strength, leaving some out if there is no room.
fn draw_key(skin: &mut Picture, frames: &[(String, Picture)]) {
    let (width, y) = (skin.width as f32, skin.height as f32 - KEY_HEIGHT as f32 / 2.0);
    let mut paper = Paper::new(skin);
    let style = TextStyle::new(14.0, theme::TEXT);
    let left =
        14.0 + paper.text("frame", vec2(14.0, y), TextStyle { color: theme::FAINT_TEXT, ..style }) + 16.0;
    let step = 34.0 + frames.iter().map(|(label, _)| style.width(label)).fold(0.0, f32::max);
    let room = ((width - left) / step) as usize;
    let stride = frames.len().div_ceil(room.max(1));
    for (slot, index) in ((frames.len() - 1) % stride..frames.len()).step_by(stride).take(room).enumerate() {
        let x = left + slot as f32 * step;
        paper.disc(vec2(x + 6.0, y), 6.0, over(theme::PAGE, theme::TEXT, strength(index, frames.len())));
        paper.text(&frames[index].0, vec2(x + 17.0, y), style);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moving_dot_grows_stronger_and_the_scenery_is_untouched() {
        let floor = [40, 40, 40, 255];
        let frame = |at: usize| {
            let mut picture = Picture::filled(5, 1, floor);
            picture.pixels[at] = [255; 4];
            (at.to_string(), picture)
        };
        let skin = onion_skin(&[0, 1, 2, 3].map(frame), [0, 0, 0, 255]);
        let row: Vec<u8> = skin.pixels[..5].iter().map(|pixel| pixel[0]).collect();
        assert!(row[0] > 70 && row[..4].is_sorted_by(|a, b| a < b), "{row:?}");
        assert_eq!(row[3..], [255, 40]);
    }
}
