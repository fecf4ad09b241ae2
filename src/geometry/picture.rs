//! A finished image.

use std::sync::LazyLock;

use glam::Vec3A;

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

/// Linear light of any brightness, in rows from the top left.
#[derive(Debug)]
pub(crate) struct HdrPicture {
    pub width: usize,
    pub height: usize,
    /// Radiance's RGBE: red, green and blue in 256ths, and a power of two plus 128 that they share.
    pub pixels: Vec<[u8; 4]>,
}

impl HdrPicture {
    #[inline]
    pub fn light([red, green, blue, power]: [u8; 4]) -> Vec3A {
        let scale = f32::from_bits(u32::from(power.saturating_sub(9)) << 23);
        Vec3A::new(red.into(), green.into(), blue.into()) * scale
    }

    /// In sRGB, with what is beyond white cut off.
    pub fn clipped(&self) -> Picture {
        static LEVEL_OF_LIGHT: LazyLock<Vec<u8>> = LazyLock::new(|| {
            let bounds: Vec<u32> = LIGHT_OF_LEVEL.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
            (0..=65535).map(|light| bounds.partition_point(|&bound| bound < light) as u8).collect()
        });
        let levels = &LEVEL_OF_LIGHT[..];
        let pixel = |&pixel: &[u8; 4]| {
            let [red, green, blue] = (HdrPicture::light(pixel) * 65535.0)
                .to_array()
                .map(|light| levels[usize::from(light as u16)]);
            [red, green, blue, 255]
        };
        Picture { width: self.width, height: self.height, pixels: self.pixels.iter().map(pixel).collect() }
    }
}
