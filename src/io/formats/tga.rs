//! Reads Truevision TGA, in which many games keep their textures.

use super::image::{check_size, from_samples};
use crate::scene::Picture;

const HEADER_BYTES: usize = 18;

/// It has no signature, but few other files start as one of full colour or of grey does.
pub(super) fn is_tga(bytes: &[u8]) -> bool {
    matches!(
        (bytes.get(1..3), bytes.get(16)),
        (Some([0, 2 | 10]), Some(24 | 32)) | (Some([0, 3 | 11]), Some(8))
    )
}

/// The error is a clause that starts with "it".
pub(super) fn decode(bytes: &[u8]) -> Result<Picture, String> {
    let cut_short = || "it is a TGA that is cut short".to_owned();
    let (header, rest) = bytes.split_first_chunk::<HEADER_BYTES>().ok_or_else(cut_short)?;
    let [width, height] = [12, 14].map(|at| usize::from(u16::from_le_bytes([header[at], header[at + 1]])));
    check_size(width, height)?;
    let (channels, has_runs, layout) = (usize::from(header[16] / 8), header[2] > 8, header[17]);

    let mut data = rest.get(usize::from(header[0])..).ok_or_else(cut_short)?;
    let (mut samples, size) = (Vec::new(), width * height * channels);
    while samples.len() < size {
        // A packet is one pixel to repeat, or several as they are.
        let (pixels, repeats) =
            match has_runs.then(|| data.split_off_first().ok_or_else(cut_short)).transpose()? {
                None => (width * height, 1),
                Some(&packet) if packet < 128 => (usize::from(packet) + 1, 1),
                Some(&packet) => (1, usize::from(packet) - 127),
            };
        let packet = data.split_off(..pixels * channels).ok_or_else(cut_short)?;
        (0..repeats).for_each(|_| samples.extend_from_slice(packet));
    }

    let mut picture = from_samples(width, height, channels, &samples[..size]);
    // A fourth channel that is all zero is only padding.
    let is_opaque = picture.pixels.iter().all(|pixel| pixel[3] == 0);
    for pixel in &mut picture.pixels {
        *pixel = [pixel[2], pixel[1], pixel[0], if is_opaque { 255 } else { pixel[3] }];
    }
    let (starts_right, starts_low) = (layout & 0x10 != 0, layout & 0x20 == 0);
    if starts_low {
        picture.pixels.reverse();
    }
    if starts_low != starts_right {
        picture.pixels.chunks_exact_mut(width).for_each(<[_]>::reverse);
    }
    Ok(picture)
}
