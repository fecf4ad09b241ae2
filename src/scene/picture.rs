//! A finished image.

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
