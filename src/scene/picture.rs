//! A finished image.

use std::sync::LazyLock;

use crate::geometry::color::Color;

/// The light of each sRGB level, in sixteen bits: enough to tell every level from the next.
pub(crate) static LIGHT_OF_LEVEL: LazyLock<[u32; 256]> = LazyLock::new(|| {
    std::array::from_fn(|level| {
        (Color::from_slice(&[level as f64 / 255.0; 4]).to_linear()[0] * 65535.0 + 0.5) as u32
    })
});

/// Pixels in rows from the top left: 8-bit sRGB and alpha, not premultiplied.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Picture {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) pixels: Vec<[u8; 4]>,
}

impl Picture {
    pub(crate) fn filled(width: usize, height: usize, pixel: [u8; 4]) -> Picture {
        Picture { width, height, pixels: vec![pixel; width * height] }
    }

    /// Whether some pixel is not opaque.
    pub(crate) fn has_alpha(&self) -> bool {
        self.pixels.iter().any(|pixel| pixel[3] < 255)
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.height
    }

    /// Red, green, blue and alpha of every pixel, row by row from the top left.
    pub fn pixels(&self) -> &[[u8; 4]] {
        &self.pixels
    }
}
