//! Compares a picture with a reference, and shows where they differ.

use std::convert::Infallible;

use super::paper::Color;
use super::sheet::{Cell, Layout};
use crate::scene::Picture;

/// Two pixels are alike if no channel differs by more than this many of its 255 levels.
const UNSEEN: u32 = 3;

/// Colours count for as much as they are opaque, so all clear pixels are alike.
fn differ(a: Color, b: Color) -> bool {
    let shown = |color: Color, c: usize| u32::from(if c == 3 { 255 } else { color[c] }) * u32::from(color[3]);
    a != b && (0..4).any(|c| shown(a, c).abs_diff(shown(b, c)) > UNSEEN * 255)
}

/// The pictures have the same size.
pub(crate) fn differing_pixels(expected: &Picture, actual: &Picture) -> usize {
    expected.pixels.iter().zip(&actual.pixels).filter(|&(&a, &b)| differ(a, b)).count()
}

/// The two side by side, and then the differing pixels in magenta over a dim copy.
pub(crate) fn difference_picture(expected: &Picture, actual: &Picture) -> Picture {
    let mark = |(&a, &b): (&Color, &Color)| {
        let grey =
            ((u32::from(b[0]) + 2 * u32::from(b[1]) + u32::from(b[2])) * u32::from(b[3]) / 255 / 12) as u8;
        if differ(a, b) { [255, 0, 255, 255] } else { [grey + 20, grey + 20, grey + 20, 255] }
    };
    let marked =
        Picture { pixels: expected.pixels.iter().zip(&actual.pixels).map(mark).collect(), ..*actual };
    let cells = [
        (expected.clone(), "expected", String::new()),
        (actual.clone(), "actual", String::new()),
        (marked, "difference", format!("{} pixels", differing_pixels(expected, actual))),
    ];
    let cell = |(picture, caption, note): (_, &str, _)| {
        Ok::<_, Infallible>(Cell { picture, caption: caption.into(), note })
    };
    let Ok(sheet) =
        Layout { cells: 3, columns: 3, size: (actual.width, actual.height) }.draw(cells.map(cell));
    sheet
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_differences_that_show_count() {
        assert!(!differ([100, 100, 100, 255], [103, 97, 100, 255]));
        assert!(differ([100, 100, 100, 255], [100, 100, 104, 255]));
        assert!(!differ([255, 0, 0, 0], [0, 255, 0, 0]));
        assert!(differ([0, 0, 0, 255], [0, 0, 0, 0]));
    }
}
