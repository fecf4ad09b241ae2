//! Motion blur: pictures averaged in linear light, as a camera's film would while its shutter is open.

use std::sync::LazyLock;

use rayon::prelude::*;

use crate::scene::{LIGHT_OF_LEVEL, Picture};

/// Pixels that one thread takes at a time.
const CHUNK: usize = 1 << 14;

/// The nearest sRGB level to each amount of light.
static LEVEL: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let borders: Vec<u32> = LIGHT_OF_LEVEL.windows(2).map(|pair| (pair[0] + pair[1]) / 2).collect();
    (0..1 << 16).map(|light| borders.partition_point(|&border| border < light) as u8).collect()
});

#[derive(Default)]
pub(crate) struct Exposure {
    size: (usize, usize),
    pictures: u32,
    /// Light times alpha, and alpha.
    sums: Vec<[u32; 4]>,
}

impl Exposure {
    /// More would overflow the sums.
    pub const MOST_PICTURES: u32 = 256;

    /// Every picture has the same size.
    pub fn add(&mut self, picture: &Picture) {
        self.size = (picture.width, picture.height);
        self.pictures += 1;
        self.sums.resize(picture.pixels.len(), [0; 4]);
        let light = &*LIGHT_OF_LEVEL;
        self.sums.par_chunks_mut(CHUNK).zip(picture.pixels.par_chunks(CHUNK)).for_each(|(sums, pixels)| {
            for (sum, pixel) in sums.iter_mut().zip(pixels) {
                let alpha = u32::from(pixel[3]);
                let with = |c: usize| sum[c] + light[usize::from(pixel[c])] * alpha;
                *sum = [with(0), with(1), with(2), sum[3] + alpha];
            }
        });
    }

    pub fn average(self) -> Picture {
        let level = &*LEVEL;
        let mean = |sum: &[u32; 4]| {
            let channel = |c: usize| level[(sum[c] / sum[3].max(1)) as usize];
            [channel(0), channel(1), channel(2), ((sum[3] + self.pictures / 2) / self.pictures) as u8]
        };
        let pixels = self.sums.par_iter().with_min_len(CHUNK).map(mean).collect();
        Picture { width: self.size.0, height: self.size.1, pixels }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn blur(pixels: &[[u8; 4]]) -> [u8; 4] {
        let mut exposure = Exposure::default();
        pixels.iter().for_each(|&pixel| exposure.add(&Picture::filled(1, 1, pixel)));
        exposure.average().pixels[0]
    }

    #[test]
    fn what_stands_still_is_unchanged() {
        for level in 0..=255 {
            let pixel = [level, 255 - level, 255, 255];
            assert_eq!(blur(&[pixel; Exposure::MOST_PICTURES as usize]), pixel);
        }
    }

    #[test]
    fn light_is_averaged_and_clear_pixels_add_no_colour() {
        // Half the light of white is 73.5% in sRGB.
        assert!(matches!(blur(&[[255; 4], [0, 0, 0, 255]]), [187 | 188, _, _, 255]));
        assert_eq!(blur(&[[200, 100, 0, 255], [0, 0, 255, 0]]), [200, 100, 0, 128]);
    }
}
